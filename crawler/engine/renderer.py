"""Decides which pages go to the browser, and holds the browser's requests to the crawl's rules."""

import asyncio
import functools
from collections import OrderedDict
from collections.abc import Mapping

from crawler.core.records import Document
from crawler.core.scope import Scope, is_covered
from crawler.core.settings import RenderSettings
from crawler.core.urls import host_of
from crawler.engine.requester import Requester, RobotsUnreadableError
from crawler.web import documents
from crawler.web.bodies import decompress
from crawler.web.browser import Browser, Rendered
from crawler.web.client import FetchError
from crawler.web.cookies import Cookies
from crawler.web.responses import MAX_REDIRECTS, Response

NEARLY_EMPTY = 200  # characters outside the boilerplate
_MAX_CACHED_BYTES = 50 * 1024 * 1024


class Renderer:
    def __init__(self, settings: RenderSettings, browser: Browser, requester: Requester, scope: Scope) -> None:
        self._settings, self._browser, self._requester, self._scope = settings, browser, requester, scope
        self._scripts: OrderedDict[str, Response] = OrderedDict()  # a site's pages share them, and each costs a turn

    def wants(self, response: Response, document: Document, content_type: str) -> bool:
        if not self._settings.is_wanted or content_type not in (documents.HTML, documents.XHTML):
            return False
        if is_covered(host_of(response.url), self._settings.hosts):
            return True
        lines = enumerate(document.text.split("\n"))
        return (
            self._settings.empty_pages
            and sum(len(line) for number, line in lines if number not in document.boilerplate) < NEARLY_EMPTY
            and b"<script" in decompress(response.body, ", ".join(response.headers("content-encoding"))).lower()
        )

    async def render(self, response: Response, depth: int) -> Rendered:
        cookies = Cookies()
        cookies.keep(response)
        return await self._browser.render(response, functools.partial(self._fetch, depth, cookies))

    async def _fetch(
        self, depth: int, cookies: Cookies, url: str, headers: Mapping[str, str], is_script: bool
    ) -> Response | None:
        if is_script and url in self._scripts:
            self._scripts.move_to_end(url)
            return self._scripts[url]
        target = url
        for _ in range(MAX_REDIRECTS + 1):
            try:
                if self._scope.refusal(target, depth) or not await self._robots_allow(target):
                    return None
                response = await self._requester.get(
                    target, None, lambda _: True, {**headers, **cookies.headers(target)}
                )
            except FetchError:
                return None
            cookies.keep(response)
            if not response.is_redirect:
                if is_script and response.is_success:
                    self._remember(url, response)
                return response
            if response.location is None:
                break
            target, headers = response.location, {}
        return None

    async def _robots_allow(self, url: str) -> bool:
        while True:  # the page's deadline ends this
            try:
                return (await self._requester.robots_for(url, None)).allows(url)
            except RobotsUnreadableError as error:
                if error.is_final:
                    return False
            await asyncio.sleep(0.25)

    def _remember(self, url: str, script: Response) -> None:
        self._scripts[url] = script
        while sum(len(each.body) + 10_000 for each in self._scripts.values()) > _MAX_CACHED_BYTES:
            self._scripts.popitem(last=False)
