"""Reads the files and URLs that a curator names on the command line."""

import mimetypes
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.records import Document
from crawler.inputs.files import read_bytes
from crawler.inputs.scope import Scope
from crawler.inputs.settings import Settings
from crawler.web.batch_fetcher import BatchFetcher
from crawler.web.extract import documents
from crawler.web.extract.headings import heading_lines
from crawler.web.fetch.client import FetchError
from crawler.web.fetch.content_coding import MAX_BODY_BYTES, TOO_LARGE, BodyError
from crawler.web.fetch.responses import Response


class GivenPage(NamedTuple):
    document: Document
    url: str | None  # after any redirects; None for a file
    headings: frozenset[str]


def read_given(sources: Sequence[str], settings: Settings, verb: str, forgotten: Iterable[str] = ()) -> list[GivenPage]:
    """`verb` says in messages what the pages are for, such as "score"."""
    addresses = {source: url for source in sources if (url := as_url(source))}
    pages = {source: _read_file(Path(source), verb) for source in sources if source not in addresses}
    if addresses:
        hosts = map(urls.host_of, addresses.values())
        scope = Scope(settings.crawl, hosts, allow_private=settings.fetch.allow_private).without(forgotten)
        fetched = BatchFetcher(settings.fetch, scope, _read_response).read(addresses.values())
        for source, url in addresses.items():
            if isinstance(page := fetched[url], FetchError):
                raise InputError(
                    f"{url}: cannot {verb} this URL: {page}. Check it, or save the page and {verb} the file."
                )
            pages[source] = page
    return [pages[source] for source in sources]


def as_url(source: str) -> str | None:
    """None for a file."""
    if "://" not in source:
        return None if os.path.exists(source) else urls.unmistakable(source)  # noqa: PTH110 (Path fails on long names)
    if url := urls.from_typed(source):
        return url
    raise InputError(f"{source}: this is not a web address. Write one like https://example.org/page, or name a file.")


def _read_file(path: Path, verb: str) -> GivenPage:
    body = read_bytes(path, "file")
    guess = mimetypes.guess_type(path.name)[0] or ""
    content_type = guess if guess in (documents.HTML, documents.XHTML, documents.PLAIN, documents.PDF) else ""
    if path.suffix.lower() == ".docx":  # not in every system's table of types
        content_type = documents.WORD
    try:
        if len(body) > MAX_BODY_BYTES:
            raise BodyError(TOO_LARGE)
        document, kind = documents.read_body(body, content_type, "http://file.invalid/")
        return GivenPage(document, None, _headings(body, content_type, kind))
    except BodyError as error:
        raise InputError(
            f"{path}: cannot {verb} this file: {error}. Give HTML, PDF, Word (.docx) or plain text."
        ) from None


def _read_response(response: Response, document: Document, kind: str) -> GivenPage:
    body = response.decompressed()
    return GivenPage(document, response.url, _headings(body, response.header("content-type"), kind))


def _headings(body: bytes, content_type: str, kind: str) -> frozenset[str]:
    return heading_lines(body, content_type) if kind == documents.HTML else frozenset()
