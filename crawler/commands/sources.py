"""Reads the files and URLs that a curator names on the command line."""

import contextlib
import mimetypes
import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from crawler.core import urls
from crawler.core.boxes import PageView
from crawler.core.errors import InputError
from crawler.core.messages import inform, warn
from crawler.core.records import Document
from crawler.inputs.files import read_bytes
from crawler.inputs.scope import Scope
from crawler.inputs.settings import Settings
from crawler.web.batch_fetcher import BatchFetcher, FetchPart, run_to_end
from crawler.web.extract import documents
from crawler.web.extract.empty_pages import wants_rendering
from crawler.web.extract.interstitials import interstitial
from crawler.web.fetch.browser import RenderError
from crawler.web.fetch.client import FetchError
from crawler.web.fetch.content_coding import MAX_BODY_BYTES, TOO_LARGE, BodyError
from crawler.web.fetch.responses import Response
from crawler.web.views.viewer import FILE_URL, Outcome, render_pages, view_pages

_Outcome = TypeVar("_Outcome")


class GivenPage(NamedTuple):
    document: Document
    url: str | None  # after any redirects; None for a file
    html: Response | None  # None for any other type
    view: Outcome[PageView] | None = None  # where one was asked for


def read_given(
    sources: Sequence[str],
    settings: Settings,
    verb: str,
    forgotten: Iterable[str] = (),
    *,
    renders: bool = False,
    views: bool = False,
) -> list[GivenPage]:
    """`verb` says in messages what the pages are for, such as "score".

    With `renders`, the browser runs the scripts of the URLs that [render] covers. With `views`, it lays out the HTML.
    """
    fetcher = None
    addresses = {source: url for source in sources if (url := as_url(source))}
    pages = {source: _read_file(Path(source), verb) for source in sources if source not in addresses}
    if addresses:
        hosts = map(urls.host_of, addresses.values())
        scope = Scope(settings.crawl, hosts, allow_private=settings.fetch.allow_private).without(forgotten)
        fetcher = BatchFetcher(settings.fetch, scope, _read_response)
        fetched = fetcher.read(addresses.values())
        for source, url in addresses.items():
            if isinstance(page := fetched[url], FetchError):
                raise InputError(
                    f"{url}: cannot {verb} this URL: {page}. Check it, or save the page and {verb} the file."
                )
            pages[source] = page
    scripted = {
        source: page.html
        for source, page in pages.items()
        if renders and page.url and page.html and wants_rendering(settings.render, page.html, page.document)
    }
    for source, rendered in _browse(render_pages, scripted, settings, fetcher, "Rendering the examples.").items():
        pages[source] = _as_rendered(source, pages[source], rendered)
    shown = {source: page.html for source, page in pages.items() if views and page.html}
    notice = "Fetching style sheets, to lay out the examples."
    for source, view in _browse(view_pages, shown, settings, fetcher, notice).items():
        pages[source] = pages[source]._replace(view=view)
    return [pages[source] for source in sources]


def _as_rendered(source: str, plain: GivenPage, rendered: Outcome[Response]) -> GivenPage:
    try:
        if isinstance(rendered, RenderError):
            raise rendered
        response, remark = rendered
        page = _read_response(response, *documents.read_response(response))
    except (RenderError, BodyError) as error:
        warn(f"{source} is read as it arrived, since it could not be rendered: {error}.")
        return plain
    if reason := interstitial(response, page.document):
        raise InputError(f"{source}: cannot use this URL: {reason}. Check it, or save the page and use the file.")
    if remark:
        warn(f"{source} may be only partly rendered: {remark}.")
    return page


def _browse(
    work: Callable[[list[Response], Settings, FetchPart | None], Awaitable[list[_Outcome]]],
    pages: dict[str, Response],
    settings: Settings,
    fetcher: BatchFetcher[GivenPage] | None,
    notice: str,
) -> dict[str, _Outcome]:
    async def run() -> list[_Outcome]:
        async with fetcher.fetching_parts() if fetcher else contextlib.nullcontext() as fetch:
            return await work(list(pages.values()), settings, fetch)

    if not pages:
        return {}
    if fetcher:  # which is slow, at the hosts' pace
        inform(notice)
    return dict(zip(pages, run_to_end(run()), strict=True))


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
        document, kind = documents.read_body(body, content_type, FILE_URL)
        return _given(Response(FILE_URL, 200, ((b"content-type", content_type.encode()),), body), document, kind, None)
    except BodyError as error:
        raise InputError(
            f"{path}: cannot {verb} this file: {error}. Give HTML, PDF, Word (.docx) or plain text."
        ) from None


def _read_response(response: Response, document: Document, kind: str) -> GivenPage:
    return _given(response, document, kind, response.url)


def _given(response: Response, document: Document, kind: str, url: str | None) -> GivenPage:
    return GivenPage(document, url, response if kind in (documents.HTML, documents.XHTML) else None)
