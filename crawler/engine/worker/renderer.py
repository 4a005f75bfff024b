"""Decides which pages go to the browser, and holds the browser's requests to the crawl's rules."""

import asyncio
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import replace

from crawler.core.records import Document
from crawler.core.urls import host_of
from crawler.engine.worker.downloader import Downloader
from crawler.engine.worker.host_slots import HostBackoffError
from crawler.engine.worker.robots_cache import RobotsCache, RobotsUnreadableError
from crawler.inputs.scope import Scope, is_covered
from crawler.inputs.settings import RenderSettings
from crawler.web.extract.empty_pages import wants_rendering
from crawler.web.fetch import redirects
from crawler.web.fetch.browser import Browser, Rendered
from crawler.web.fetch.client import FetchError, FinalFetchError
from crawler.web.fetch.cookies import Cookies
from crawler.web.fetch.responses import Response

_MAX_CACHED_BYTES = 50 * 1024 * 1024


class Renderer:
    def __init__(
        self, settings: RenderSettings, browser: Browser, downloader: Downloader, robots: RobotsCache, scope: Scope
    ) -> None:
        self._settings, self._browser, self._downloader, self._scope = settings, browser, downloader, scope
        self._robots = robots
        self._scripts: OrderedDict[str, Response] = OrderedDict()  # pages share them, and each costs a request

    def always_wants(self, url: str) -> bool:
        return is_covered(host_of(url), self._settings.hosts)

    def wants(self, response: Response, document: Document) -> bool:
        """For an HTML page."""
        return wants_rendering(self._settings, response, document)

    async def render(self, response: Response, depth: int) -> tuple[Rendered, dict[str, str]]:
        """Also returns, by host, why a request failed that might succeed another time."""
        cookies = Cookies()
        cookies.keep(response)
        faults: dict[str, str] = {}

        async def fetch(url: str, headers: Mapping[str, str], is_script: bool) -> Response | None:
            if is_script and url in self._scripts:
                self._scripts.move_to_end(url)
                return self._scripts[url]
            try:
                answer = await self._follow(url, headers, depth, cookies)
            except FinalFetchError:
                return None
            except (FetchError, HostBackoffError) as error:
                faults[host_of(url)] = str(error)
                return None
            if answer and answer.is_worth_retrying:
                faults[host_of(url)] = f"HTTP {answer.status}"
            elif answer and answer.is_success and is_script:
                self._remember(url, answer)
            return answer

        return await self._browser.render(response, fetch), faults

    async def _follow(self, url: str, headers: Mapping[str, str], depth: int, cookies: Cookies) -> Response | None:
        async def get(url: str, headers: Mapping[str, str]) -> Response:
            return await self._downloader.get(url, None, lambda _: True, headers)

        async def may_request(url: str) -> bool:
            return not self._scope.refusal(url, depth) and await self._robots_allow(url)

        if not await may_request(url):
            return None
        first = await get(url, {**headers, **cookies.headers(url)})
        response = await redirects.follow(first, get, may_request, cookies=cookies)
        if response.is_redirect:
            return None
        return response if response.is_success else replace(response, body=b"")  # it may be cut

    async def _robots_allow(self, url: str) -> bool:
        while True:  # the page's deadline ends this
            try:
                return (await self._robots.rules_for(url, None)).allows(url)
            except RobotsUnreadableError as error:
                if error.is_final:
                    return False
            await asyncio.sleep(0.25)

    def _remember(self, url: str, script: Response) -> None:
        self._scripts[url] = script
        while sum(len(each.body) + 10_000 for each in self._scripts.values()) > _MAX_CACHED_BYTES:
            self._scripts.popitem(last=False)
