"""Fetches a few URLs outside a crawl, as politely as a crawl would, and stores nothing."""

import asyncio
import contextlib
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from crawler.core import cancelling, urls
from crawler.core.errors import InputError
from crawler.core.records import Document
from crawler.inputs.scope import DISALLOWED, FORGOTTEN, Scope
from crawler.inputs.settings import FetchSettings
from crawler.web.extract import documents, empty_pages
from crawler.web.extract.interstitials import interstitial, interstitial_redirect
from crawler.web.fetch import redirects, robots
from crawler.web.fetch.client import Client, FetchError, FinalFetchError, ProxyError, WantsBody
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.rate_limit import RateLimiter
from crawler.web.fetch.responses import Response

_FAILURES_IN_A_ROW = 3  # or a dead host would cost a timeout for each of its URLs
_MOST_PAGE_REDIRECTS = 5  # by script or meta refresh

Page = TypeVar("Page")
_Result = TypeVar("_Result")

FetchPart = Callable[[str, Mapping[str, str]], Awaitable[Response]]
"""Takes the URL of a part of a page, and request headers. Returns a success, or raises FetchError."""


class _Moved(NamedTuple):
    target: str


def refusal(scope: Scope, url: str, *, is_link: bool = False) -> str | None:
    """Only a link must pass `allow_hosts` and `extensions`; any other URL is treated as a seed."""
    if (reason := scope.refusal(url)) and (is_link or reason == FORGOTTEN):
        return reason
    return scope.ban(urls.host_of(url)) or ("it matches deny_patterns" if scope.is_denied(url) else None)


def run_to_end(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Ctrl-C or a job's Cancel ends it early."""
    loop = asyncio.new_event_loop()
    # In a thread, since a notebook already runs an event loop in the calling one.
    with contextlib.closing(loop), ThreadPoolExecutor(1) as thread:
        task = loop.create_task(work)
        try:
            running = thread.submit(loop.run_until_complete, task)
            with cancelling.interruptible(lambda: task.cancelling() or loop.call_soon_threadsafe(task.cancel)):
                return running.result()
        except ProxyError as error:
            raise InputError(str(error)) from None
        finally:
            loop.call_soon_threadsafe(task.cancel)  # Ctrl-C must not wait for the rest


class BatchFetcher(Generic[Page]):
    """One request at a time to each host, and different hosts at once.

    `parse` makes a page of a response, its document and its media type. `stored` is asked before every request, and
    its page saves the request.
    """

    def __init__(
        self,
        settings: FetchSettings,
        scope: Scope,
        parse: Callable[[Response, Document, str], Page],
        stored: Callable[[str], Page | None] = lambda _: None,
    ) -> None:
        self.limiter = RateLimiter(settings.delay)
        self._settings, self._scope, self._parse, self._stored = settings, scope, parse, stored
        self._rules: dict[str, robots.Robots | str] = {}  # or why they could not be read
        self._failures: Counter[str] = Counter()
        self._locks: dict[str, asyncio.Lock] = {}  # by host for requests, and by origin for its robots.txt

    def read(self, addresses: Iterable[str], links: Container[str] = ()) -> dict[str, Page | FetchError]:
        """Each URL's page, or why it gave none. Those in `links` are held to the rules for links at every hop."""
        return run_to_end(self._read_all(list(dict.fromkeys(addresses)), links))

    @contextlib.asynccontextmanager
    async def fetching_parts(self) -> AsyncIterator[FetchPart]:
        """For what a browser asks for on behalf of the pages read. The rules are those for a rendered seed."""

        async def get(url: str, headers: Mapping[str, str]) -> Response:
            if reason := self._scope.refusal(url, 0):
                raise FetchError(reason)
            return await self._get(client, url, dict(headers), lambda _: True)

        async def fetch(url: str, headers: Mapping[str, str]) -> Response:
            try:
                response = await redirects.follow(await get(url, headers), get)
            except (BodyError, ProxyError) as error:
                raise FetchError(str(error)) from None
            if not response.is_success:
                raise FetchError(f"HTTP {response.status}")
            return response

        self._locks = defaultdict(asyncio.Lock)
        async with Client(self._settings, self._scope.may_be_private) as client:
            yield fetch

    async def _read_all(self, addresses: list[str], links: Container[str]) -> dict[str, Page | FetchError]:
        self._locks = defaultdict(asyncio.Lock)
        slots = asyncio.Semaphore(self._settings.concurrency)
        pages: dict[str, Page | FetchError] = {}

        async def read_host(own: list[str]) -> None:
            async with slots:
                for url in own:
                    try:
                        pages[url] = await self._read(client, parser, url, url in links)
                    except (FetchError, BodyError) as error:
                        pages[url] = FetchError(str(error))

        by_host = defaultdict(list)
        for url in addresses:
            by_host[urls.host_of(url)].append(url)
        with ThreadPoolExecutor(1) as parser:  # so that a slow page does not use up other requests' time
            async with Client(self._settings, self._scope.may_be_private) as client:
                try:
                    async with asyncio.TaskGroup() as group:
                        for own in by_host.values():
                            group.create_task(read_host(own))
                except ExceptionGroup as errors:
                    raise errors.exceptions[0] from None
        return {url: pages[url] for url in addresses}

    async def _read(self, client: Client, parser: ThreadPoolExecutor, url: str, is_link: bool) -> Page:
        stored: Page | None = None

        async def needs_request(url: str) -> bool:
            nonlocal stored
            if reason := refusal(self._scope, url, is_link=is_link):
                raise FetchError(reason)
            stored = self._stored(url)
            return stored is None

        for _ in range(_MOST_PAGE_REDIRECTS):
            if await needs_request(url):
                first = await self._get(client, url, {})
                response = await redirects.follow(first, partial(self._get, client), needs_request)
            if stored is not None:
                return stored
            page = await asyncio.wrap_future(parser.submit(self._page_of, response))
            if not isinstance(page, _Moved):
                return page
            if reason := interstitial_redirect(url, page.target):
                raise FetchError(reason)
            url = page.target
        raise FetchError("too many redirects")

    async def _get(
        self, client: Client, url: str, headers: dict[str, str], wants_body: WantsBody = documents.wants_body
    ) -> Response:
        rules = await self._rules_of(client, urls.origin_of(url))
        if not rules.allows(url):
            raise FetchError(DISALLOWED)
        request = partial(client.get, url, wants_body, headers=headers)
        response = await self._rate_limited(urls.host_of(url), rules.crawl_delay, request)
        if response.is_redirect and response.location and (reason := interstitial_redirect(url, response.location)):
            raise FetchError(reason)
        return response

    def _page_of(self, response: Response) -> Page | _Moved:
        if not response.is_success:
            raise FetchError(interstitial(response, None) or f"HTTP {response.status}")
        if not documents.wants_body(response):
            raise FetchError(documents.why_unwanted(response))
        document, kind = documents.read_response(response)
        if reason := interstitial(response, document):
            raise FetchError(reason)
        if kind in (documents.HTML, documents.XHTML) and (target := empty_pages.examine(response, document).redirect):
            return _Moved(target)
        return self._parse(response, document, kind)

    async def _rules_of(self, client: Client, origin: str) -> robots.Robots:
        async def get(url: str) -> Response:
            request = partial(client.get, url, lambda _: True, limit=robots.MAX_BYTES, may_cut=True)
            return await self._rate_limited(urls.host_of(url), 0, request)

        async with self._locks[origin]:
            if origin not in self._rules:
                try:
                    self._rules[origin] = robots.Robots(await robots.download(origin, self._scope, get))
                except FetchError as error:
                    self._rules[origin] = f"robots.txt could not be read: {error}"
        if isinstance(rules := self._rules[origin], str):
            raise FetchError(rules)
        return rules

    async def _rate_limited(
        self, host: str, crawl_delay: float, request: Callable[[], Awaitable[Response]]
    ) -> Response:
        async with self._locks[host]:
            if self._failures[host] >= _FAILURES_IN_A_ROW:
                raise FetchError(f"its host failed {_FAILURES_IN_A_ROW} times in a row")
            await asyncio.sleep(self.limiter.pause(host, crawl_delay))
            try:
                response = await request()
            except FetchError as error:
                self._failures[host] += not isinstance(error, FinalFetchError)
                raise
            finally:
                self.limiter.note_request(host)
            self._failures[host] = self._failures[host] + 1 if response.status in (429, 503) else 0
            if response.is_worth_retrying:
                self.limiter.back_off(host, response.retry_after)
            return response
