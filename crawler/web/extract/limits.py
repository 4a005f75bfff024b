"""Limits that cut a document short without refusing it, and the remark that says so."""

from collections.abc import Iterable
from dataclasses import replace

from crawler.core import urls
from crawler.core.records import Document, Link

MAX_LINKS = 20_000  # different URLs
MAX_TITLE_LENGTH = 1_000


def within_limits(document: Document, references: Iterable[str]) -> Document:
    """`references` are the document's link addresses as written, the unusable ones included."""
    title, links, remarks = document.title, document.links, []
    if len(links) > MAX_LINKS:
        links, dropped = _first_links(links)
        if dropped:
            remarks.append(f"links to more than {MAX_LINKS:,} URLs; the last {dropped:,} were left out")
    if too_long := len(set(filter(urls.is_too_long, references))):
        remarks.append(f"links longer than {urls.MAX_URL_LENGTH:,} characters were left out: {too_long:,}")
    if len(title) > MAX_TITLE_LENGTH:
        title = title[:MAX_TITLE_LENGTH].rstrip()
        remarks.append(f"title cut at {MAX_TITLE_LENGTH:,} characters")
    if not remarks and links is document.links:
        return document
    return replace(document, title=title, links=links, remark="; ".join(remarks) or None)


def _first_links(links: list[Link]) -> tuple[list[Link], int]:
    """The links that are kept, and the number of URLs lost. Past the limit, each new URL keeps one link."""
    kept = links[:MAX_LINKS]
    seen = {link.url for link in kept}
    for link in links[MAX_LINKS:]:
        if link.url not in seen:
            seen.add(link.url)
            if len(seen) <= MAX_LINKS:
                kept.append(link)
    return kept, max(0, len(seen) - MAX_LINKS)
