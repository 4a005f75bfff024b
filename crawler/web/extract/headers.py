"""What a response's headers add to the document in its body."""

import re
from dataclasses import replace

from crawler.core.records import Document
from crawler.web.extract.languages import language_of
from crawler.web.extract.meta_robots import TDM_RESERVATION, robots_directives, settle_tdm
from crawler.web.extract.metadata.bylines import last_change
from crawler.web.extract.metadata.declared import only_url
from crawler.web.fetch.responses import Response

_LINK = re.compile(r'<([^<>]*+)>((?:[^<",]++|"[^"]*+")*+)')
_RELATION = re.compile(r';\s*+rel\s*+=\s*+(?:"([^"]*+)"|([^\s;]++))', re.IGNORECASE)


def with_headers(document: Document, response: Response) -> Document:
    """The last step in reading a document. It also settles what needs the whole text, such as the language."""
    robots, metadata = robots_directives(response.headers("x-robots-tag")), document.metadata
    if not metadata.canonical_url and (canonical_url := _canonical_url(response)):
        metadata = metadata._replace(canonical_url=canonical_url)
    language = language_of(document.language or response.header("content-language"), document.main_text)
    if not (metadata.published or metadata.modified) and (modified := last_change(document.text, language)):
        metadata = metadata._replace(modified=modified)
    return replace(
        document,
        language=language,
        noindex=document.noindex or robots.noindex,
        nofollow=document.nofollow or robots.nofollow,
        metadata=metadata,
        reservations=settle_tdm(document.reservations | robots.reservations, response.headers(TDM_RESERVATION)),
    )


def _canonical_url(response: Response) -> str | None:
    targets = (
        link[1]
        for value in response.headers("link")
        for link in _LINK.finditer(value)
        if (relation := _RELATION.search(link[2])) and "canonical" in (relation[1] or relation[2] or "").lower().split()
    )
    return only_url(targets, response.url)
