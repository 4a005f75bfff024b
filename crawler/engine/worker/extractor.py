"""The second stage of a page's way: from a response to a document, or to the URLs of a sitemap or feed."""

import asyncio
from dataclasses import replace
from typing import NamedTuple

from crawler.core.records import Document, Link
from crawler.core.urls import host_of
from crawler.engine.worker.renderer import Renderer
from crawler.engine.worker.results import Failed
from crawler.engine.worker.watchdog import Watchdog
from crawler.store.frontier.batch import LeasedUrl
from crawler.web.extract import documents, empty_pages, sitemaps
from crawler.web.extract.headers import with_headers
from crawler.web.extract.html import read_html
from crawler.web.extract.interstitial_signs import MAINTENANCE
from crawler.web.extract.interstitials import interstitial, interstitial_redirect
from crawler.web.extract.metadata.declared import merged
from crawler.web.fetch.browser import BrowserCrashError, RenderError
from crawler.web.fetch.client import FetchError, FinalFetchError
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.responses import Response

NEEDS_RENDERING = "needs rendering"  # the store counts the reasons that begin so


class Extracted(NamedTuple):
    document: Document
    content_type: str
    rendering: str | None = None  # how that went, if it was tried, or else NEEDS_RENDERING


class Moved(NamedTuple):
    """The page is nothing but a script or a meta refresh that sends its reader on."""

    target: str


class _InterstitialError(Exception):
    """The site has sent a challenge, or a consent, login or maintenance page, in place of the page."""


class Extractor:
    def __init__(self, renderer: Renderer | None, watchdog: Watchdog, *, reads_sitemaps: bool = True) -> None:
        self._renderer, self._watchdog, self._reads_sitemaps = renderer, watchdog, reads_sitemaps
        self._file_readers = asyncio.Semaphore(2)

    async def extract(self, leased: LeasedUrl, response: Response) -> Extracted | Moved | sitemaps.Sitemap | Failed:
        """Raises FetchError if another attempt may do better."""
        try:
            return await self._extract(leased, response)
        except _InterstitialError as error:
            is_own = response.url == leased.url  # many URLs may lead to one login page, and cost no budget for it
            return Failed(leased.url, str(error), response.status, tried=is_own, is_interstitial=True)

    async def _extract(self, leased: LeasedUrl, response: Response) -> Extracted | Moved | sitemaps.Sitemap | Failed:
        url, status = response.url, response.status
        if url != leased.url:
            _refuse(interstitial_redirect(leased.url, url))
        if response.is_redirect:
            return Failed(url, "redirect has no web address as its target", status)
        if response.is_success and status not in (204, 205, 206):
            try:
                return await self._read(leased, response)
            except BodyError as error:
                with self._watchdog.reading(leased.url):
                    _refuse(interstitial(response, None))
                return Failed(url, str(error), status)
        with self._watchdog.reading(leased.url):
            reason = interstitial(response, None)
        if response.is_worth_retrying and (reason is None or (reason == MAINTENANCE and not leased.is_revisit)):
            raise FetchError(reason or f"HTTP {status}", status, may_be_ours=response.is_gateway_error)
        _refuse(reason)
        return Failed(url, f"HTTP {status}", status)

    async def _read(self, leased: LeasedUrl, response: Response) -> Extracted | Moved | sitemaps.Sitemap | Failed:
        url, content_type = response.url, response.header("content-type")
        file = None
        is_wanted = documents.wants_body(response)
        if is_wanted and documents.is_slow_to_read(response):  # other pages go on meanwhile
            async with self._file_readers:
                file = await asyncio.to_thread(documents.read_response, response)
        with self._watchdog.reading(leased.url):
            may_list = self._reads_sitemaps and leased.depth == 0
            if may_list and (listed := sitemaps.read_sitemap(response.decompressed(sitemaps.MAX_BYTES), url)):
                return listed
            if not is_wanted:
                _refuse(interstitial(response, None))
                is_unread = leased.depth != 0 and sitemaps.may_be_one(content_type, url)
                reason = documents.why_unwanted(response)
                return Failed(url, reason, response.status, "unread" if is_unread else "skipped")
            plain = Extracted(*(file or documents.read_response(response)))
            _refuse(interstitial(response, plain.document))  # before a browser could run a challenge's scripts
            if plain.content_type not in (documents.HTML, documents.XHTML):
                return plain
            found = empty_pages.examine(response, plain.document)
            if found.redirect and not (self._renderer and self._renderer.always_wants(url)):
                return Moved(found.redirect)
            plain = plain._replace(document=_with_links(plain.document, found.links))
            if not (self._renderer and self._renderer.wants(response, plain.document)):
                return plain._replace(rendering=NEEDS_RENDERING) if found.needs_rendering else plain
        return await self._render(self._renderer, leased, response, plain)

    async def _render(self, renderer: Renderer, leased: LeasedUrl, response: Response, plain: Extracted) -> Extracted:
        try:
            rendered, faults = await renderer.render(response, leased.depth)
        except RenderError as error:
            problem = _make_do(leased, f"not rendered: {error}", may_pass=isinstance(error, BrowserCrashError))
            return plain._replace(rendering=problem)
        with self._watchdog.reading(leased.url):
            document, rendering = read_html(rendered.markup, response.url), "rendered"
            headers, body = ((b"Content-Type", b"text/html; charset=utf-8"),), rendered.markup.encode(errors="replace")
            _refuse(interstitial(Response(response.url, response.status, headers, body), document))
        # Another site's fault is mostly a dead tracker's, and counts only if it shows.
        others = next(iter(faults.values()), None) if empty_pages.is_nearly_empty(document) else None
        if fault := faults.get(host_of(response.url), others):
            rendering = _make_do(leased, f"partly rendered: {fault}", may_pass=True)
        document = replace(
            document,
            links=document.links + [Link(url, 0, 0) for url in rendered.moves],
            language=document.language or plain.document.language,
            noindex=document.noindex or plain.document.noindex,
            nofollow=document.nofollow or plain.document.nofollow,
            remark=join_remarks(rendered.remark, document.remark),
            metadata=merged(document.metadata, plain.document.metadata),
            reservations=document.reservations | plain.document.reservations,
        )
        return Extracted(with_headers(document, response), plain.content_type, rendering)


def _with_links(document: Document, targets: tuple[str, ...]) -> Document:
    if not targets:
        return document
    known = {link.url for link in document.links}
    return replace(document, links=document.links + [Link(url, 0, 0) for url in targets if url not in known])


def _refuse(reason: str | None) -> None:
    if reason:
        raise _InterstitialError(reason)


def _make_do(leased: LeasedUrl, problem: str, *, may_pass: bool) -> str:
    """Returns the problem as a remark, unless another try or the stored page is better than what there is."""
    if may_pass and not leased.is_last_attempt:
        raise FetchError(problem)
    if leased.last_state == "fetched":
        raise FinalFetchError(problem)
    return problem


def join_remarks(*remarks: str | None) -> str | None:
    return "; ".join(filter(None, remarks)) or None
