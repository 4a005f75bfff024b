"""Renders a page in headless Chromium. The browser has no network: the caller answers each of its requests."""

import asyncio
import contextlib
import importlib.util
import os
import re
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from crawler.core import urls
from crawler.core.errors import CrawlError, InputError
from crawler.inputs.settings import RenderSettings
from crawler.web.fetch.content_coding import MAX_BODY_BYTES, TOO_LARGE, BodyError
from crawler.web.fetch.responses import Response

if TYPE_CHECKING:
    from playwright import async_api as playwright

MAX_REQUESTS = 100

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
# WebSockets, WebRTC and prefetches go round Playwright's routing. With these they lead nowhere.
_NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
]
_PAGES_AT_ONCE = 4
_QUIET_SECONDS = 1.0  # with no request and no change, a page is done
_RESTLESS_SECONDS = 5.0  # a clock or an animation changes for ever
_LAST_WORD_SECONDS = 5.0
_STATE = "document.readyState == 'complete' ? document.documentElement?.textContent.length ?? 0 : null"
_LOOK_SECONDS = 15.0  # to measure a page and take its picture
_FOR_SCRIPTS, _FOR_LOOKS = ("script", "xhr", "fetch"), ("stylesheet",)
_PASSED_HEADER = re.compile(r"accept|accept-language|authorization|origin|referer|x-.*|.*api.*")
_ALLOW_ORIGIN = "access-control-allow-origin"

Fetch = Callable[[str, Mapping[str, str], bool], Awaitable[Response | None]]
"""Takes a URL, request headers and whether it is a script. Returns the response after any redirects, or refuses."""

_Seen = TypeVar("_Seen")


class RenderError(Exception):
    """The page could not be rendered; the message says why."""


class BrowserCrashError(RenderError):
    """Trying again may help."""


class Rendered(NamedTuple):
    markup: str
    moves: list[str]  # where its scripts tried to send the visitor
    remark: str | None = None  # what a limit left out


def find_browser(settings: RenderSettings) -> str:
    if importlib.util.find_spec("playwright") is None:
        raise InputError("[render] needs Playwright. In Ontocrawl's clone, run: pip install '.[render]'")
    found = next(filter(None, map(shutil.which, [settings.browser] if settings.browser else _NAMES)), None)
    if found is None:
        problem = f"browser '{settings.browser}' is not a program" if settings.browser else "found no Chromium on PATH"
        raise InputError(f"[render] {problem}. Install one (Debian: apt install chromium), or set [render] browser.")
    return found


class Browser:
    """Starts with the first page that needs it, and again after a crash."""

    def __init__(self, settings: RenderSettings, user_agent: str) -> None:
        self._settings, self._user_agent = settings, user_agent
        self._driver: playwright.Playwright | None = None
        self._browser: playwright.Browser | None = None
        self._starting = asyncio.Lock()
        self._places = asyncio.Semaphore(_PAGES_AT_ONCE)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._driver:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._driver.stop(), _LAST_WORD_SECONDS)

    async def start(self) -> "playwright.Browser":
        """Unless it is running. Raises CrawlError."""
        from playwright import async_api as playwright

        async with self._starting:
            if self._browser is None or not self._browser.is_connected():
                self._driver = self._driver or await playwright.async_playwright().start()
                program = find_browser(self._settings)
                is_sandboxed = self._settings.sandbox and os.geteuid() != 0  # Chromium has no sandbox for root
                try:
                    self._browser = await self._driver.chromium.launch(
                        executable_path=program,
                        args=_NO_NETWORK,
                        chromium_sandbox=is_sandboxed,
                        timeout=1_000 * (self._settings.timeout + _LOOK_SECONDS),
                    )
                except playwright.Error as error:
                    fix = "Correct [render] browser"
                    if is_sandboxed and "sandbox" in error.message.lower():
                        fix = "This system allows it no sandbox; if you trust the sites, set [render] sandbox = false"
                    raise CrawlError(f"The browser {program} did not start. {fix}.") from None
            return self._browser

    async def render(self, response: Response, fetch: Fetch) -> Rendered:
        """Runs the page's scripts."""
        tab, seconds = _Tab(response, fetch, _FOR_SCRIPTS), self._settings.timeout
        try:
            async with self._context(tab, seconds + _LAST_WORD_SECONDS) as context:
                return await tab.load(context, seconds)
        except TimeoutError:
            raise RenderError(f"its scripts were still busy after {seconds:g} s") from None

    async def look(
        self,
        response: Response,
        fetch: Fetch,
        window: tuple[int, int],
        examine: Callable[["playwright.Page"], Awaitable[_Seen]],
    ) -> tuple[_Seen, str | None]:
        """Lays the page out with its styles, and runs none of its scripts. Also returns what a limit left out."""
        tab, seconds = _Tab(response, fetch, _FOR_LOOKS), self._settings.timeout
        options = {"java_script_enabled": False, "viewport": {"width": window[0], "height": window[1]}}
        try:
            async with self._context(tab, seconds + _LOOK_SECONDS, **options) as context:
                return await examine(await tab.load_styles(context, seconds)), tab.remark
        except TimeoutError:
            raise RenderError(f"the browser was still busy after {seconds + _LOOK_SECONDS:g} s") from None

    @contextlib.asynccontextmanager
    async def _context(self, tab: "_Tab", seconds: float, **options: Any) -> AsyncIterator["playwright.BrowserContext"]:
        from playwright import async_api as playwright

        async with self._places:
            browser, context = await self.start(), None
            try:
                async with asyncio.timeout(seconds):
                    context = await browser.new_context(
                        user_agent=self._user_agent, service_workers="block", accept_downloads=False, **options
                    )
                    yield context
            except playwright.Error:
                raise BrowserCrashError("the browser failed") from None
            finally:
                await tab.abandon()
                if context:
                    with contextlib.suppress(playwright.Error, TimeoutError):
                        await asyncio.wait_for(context.close(), _LAST_WORD_SECONDS)


class _Tab:
    """One page, in a browser context of its own."""

    def __init__(self, response: Response, fetch: Fetch, wanted: tuple[str, ...]) -> None:
        self._response, self._fetch, self._wanted = response, fetch, wanted
        self._moves: list[str] = []
        self._pending: set[asyncio.Future[Response | None]] = set()
        self._requests_left = MAX_REQUESTS
        self._last_request = time.monotonic()
        self._is_served = False
        self.remark: str | None = None
        self._failure: Exception | None = None

    async def _open(self, context: "playwright.BrowserContext") -> "playwright.Page":
        await context.route("**/*", self._route)
        page = await context.new_page()
        await page.goto(self._response.url, wait_until="commit", timeout=0)
        return page

    async def load_styles(self, context: "playwright.BrowserContext", seconds: float) -> "playwright.Page":
        deadline = time.monotonic() + seconds
        page = await self._open(context)
        while await page.evaluate("document.readyState") != "complete":
            if self._pending and time.monotonic() > deadline:
                await self.abandon()
                self.remark = f"its style sheets had not all come after {seconds:g} s"
            await asyncio.sleep(0.05)
        if self._failure:
            raise self._failure
        return page

    async def load(self, context: "playwright.BrowserContext", seconds: float) -> Rendered:
        deadline = time.monotonic() + seconds
        page = await self._open(context)
        size, changed_at = None, time.monotonic()
        while (now := time.monotonic()) < deadline and not self._failure:
            last_size, size = size, await page.evaluate(_STATE)
            if size is None or size != last_size:
                changed_at = now
            if self._pending:
                self._last_request = now
            idle = now - self._last_request
            if idle > _RESTLESS_SECONDS or min(idle, now - changed_at) > _QUIET_SECONDS:
                break
            await asyncio.sleep(0.1)
        if self._failure:
            raise self._failure
        markup = await page.content()
        if len(markup) > MAX_BODY_BYTES:
            raise RenderError(f"it grew {TOO_LARGE}")
        return Rendered(markup.encode(errors="replace").decode(), self._moves, self.remark)

    async def abandon(self) -> None:
        self._requests_left = 0
        for request in self._pending:
            request.cancel()
        await asyncio.gather(*self._pending, return_exceptions=True)

    async def _route(self, route: "playwright.Route") -> None:
        from playwright import async_api as playwright

        request = route.request
        url = urls.normalise(request.url)
        with contextlib.suppress(playwright.Error):  # the page may have closed meanwhile
            if request.is_navigation_request() and self._is_served:
                self._moves += [url] if url and request.method == "GET" else []
                await route.fulfill(status=204)  # leaves the page as it is
            elif request.is_navigation_request():
                self._is_served = True
                await _fulfil(route, self._response)
            elif url and (response := await self._ask(url, request)):
                await _fulfil(route, response)
            else:
                await route.abort("blockedbyclient")

    async def _ask(self, url: str, request: "playwright.Request") -> Response | None:
        if request.method != "GET" or request.resource_type not in self._wanted:
            return None
        if self._requests_left <= 0:
            askers = "scripts" if self._wanted == _FOR_SCRIPTS else "styles"
            self.remark = self.remark or f"its {askers} made more than {MAX_REQUESTS} requests; the rest were refused"
            return None
        self._requests_left -= 1
        is_script = request.resource_type == "script"
        headers = {name: value for name, value in request.headers.items() if _PASSED_HEADER.fullmatch(name)}
        self._pending.add(asking := asyncio.ensure_future(self._fetch(url, headers, is_script)))
        await asyncio.wait([asking])
        self._pending.discard(asking)
        self._last_request = time.monotonic()
        if isinstance(failure := None if asking.cancelled() else asking.exception(), Exception):
            self._failure = failure
        response = None if asking.cancelled() or failure else asking.result()
        # The browser never sees the redirect, so it cannot itself keep one origin's data from another's scripts.
        is_data = request.resource_type in ("xhr", "fetch")
        if response and is_data and urls.origin_of(response.url) != urls.origin_of(url):
            return response if response.header(_ALLOW_ORIGIN) in ("*", urls.origin_of(self._response.url)) else None
        return response


async def _fulfil(route: "playwright.Route", response: Response) -> None:
    try:
        body = response.decompressed()
    except BodyError:
        await route.abort()
        return
    names = ("content-type", _ALLOW_ORIGIN, "access-control-allow-credentials")
    # Left out, the second would be filled in by Playwright so as to allow every origin.
    headers = {_ALLOW_ORIGIN: "http://nowhere.invalid"} | {n: v for n in names if (v := response.header(n))}
    await route.fulfill(status=response.status, headers=headers, body=body)
