"""Scores files and URLs without storing anything."""

import asyncio
import mimetypes
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.files import read_bytes
from crawler.core.records import Document, Domain
from crawler.core.results import Rows
from crawler.core.scope import Scope
from crawler.core.settings import Settings
from crawler.scoring.scorer import Scorer
from crawler.web import documents, robots
from crawler.web.bodies import MAX_BODY_BYTES, TOO_LARGE, BodyError
from crawler.web.client import Client, FetchError, ProxyError
from crawler.web.cookies import Cookies
from crawler.web.responses import MAX_REDIRECTS, Response

_LONGEST_PAUSE = 60


def score_sources(sources: Sequence[str], domains: Sequence[Domain], settings: Settings) -> Rows:
    addresses = {source: url for source in sources if (url := _as_url(source))}
    pages: dict[str, tuple[Document, str | None]] = {
        source: (_read_file(Path(source)), None) for source in sources if source not in addresses
    }
    if addresses:
        with ThreadPoolExecutor(1) as thread:  # a notebook already runs an event loop in the calling thread
            pages |= thread.submit(asyncio.run, _fetch_all(addresses, settings)).result()
    scorer = Scorer(domains)
    rows = []
    for source in sources:
        scores = scorer.score(*pages[source])
        for place, domain in enumerate(domains):
            hits = [(domain.tables.terms[count.term], count) for count in scores.counts if count.domain == place]
            hits.sort(key=lambda hit: (-abs(hit[0].weight * hit[1].strength), hit[0].term))
            terms = [
                {
                    "term": term.term,
                    "occurrences": count.occurrences,
                    "contribution": round(term.weight * count.strength, 9),
                }
                for term, count in hits
            ]
            rows.append((source, domain.name, scores.rel_vals[place], domain.rel_lmt, scores.relevant[place], terms))
    return Rows(["source", "domain", "rel_val", "rel_lmt", "relevant", "terms"], rows)


def _as_url(source: str) -> str | None:
    if "://" not in source:
        return None if Path(source).exists() else urls.unmistakable(source)
    if url := urls.from_typed(source):
        return url
    raise InputError(f"{source}: this is not a web address. Write one like https://example.org/page, or name a file.")


def _read_file(path: Path) -> Document:
    body = read_bytes(path, "file")
    kind = mimetypes.guess_type(path.name)[0]
    try:
        if len(body) > MAX_BODY_BYTES:
            raise BodyError(TOO_LARGE)
        known_kind = kind if kind in (documents.HTML, documents.XHTML, documents.PLAIN, documents.PDF) else ""
        return documents.read_body(body, known_kind or "", "http://file.invalid/")[0]
    except BodyError as error:
        raise InputError(f"{path}: cannot score this file: {error}. Give an HTML page, a PDF or plain text.") from None


async def _fetch_all(addresses: dict[str, str], settings: Settings) -> dict[str, tuple[Document, str]]:
    scope = Scope(settings.crawl, map(urls.host_of, addresses.values()), allow_private=settings.fetch.allow_private)
    pages = {}
    async with Client(settings.fetch, scope.may_be_private) as client:
        reader = _PoliteReader(client, scope, settings.fetch.delay)
        for source, url in addresses.items():
            try:
                response = await reader.read(url)
                pages[source] = (documents.read_response(response)[0], response.url)
            except ProxyError as error:
                raise InputError(str(error)) from None
            except (FetchError, BodyError) as error:
                raise InputError(
                    f"{url}: cannot score this URL: {error}. Check it, or save the page and score the file."
                ) from None
    return pages


class _PoliteReader:
    """Reads one URL at a time, with no database behind it."""

    def __init__(self, client: Client, scope: Scope, delay: float) -> None:
        self._client, self._scope, self._delay = client, scope, delay
        self._rules: dict[str, robots.Robots] = {}
        self._last_request: dict[str, float] = {}

    async def read(self, url: str) -> Response:
        cookies = Cookies()
        for _ in range(MAX_REDIRECTS + 1):
            if reason := self._scope.ban(urls.host_of(url)):
                raise FetchError(reason)
            if self._scope.is_denied(url):
                raise FetchError("it matches deny_patterns")
            rules = await self._rules_of(urls.origin_of(url))
            if not rules.allows(url):
                raise FetchError(robots.DISALLOWED)
            await self._pause(url, rules.crawl_delay)
            response = await self._client.get(
                url, partial(documents.is_readable, url=url), headers=cookies.headers(url)
            )
            if not response.is_redirect or not response.location:
                return _checked(response)
            cookies.keep(response)
            url = response.location
        raise FetchError("too many redirects")

    async def _rules_of(self, origin: str) -> robots.Robots:
        async def get(url: str) -> Response:
            await self._pause(url, 0)
            return await self._client.get(url, lambda _: True, limit=robots.MAX_BYTES, may_cut=True)

        if origin not in self._rules:
            try:
                self._rules[origin] = robots.Robots(await robots.download(origin, self._scope, get))
            except FetchError as error:
                raise FetchError(f"robots.txt could not be read: {error}") from None
        return self._rules[origin]

    async def _pause(self, url: str, crawl_delay: float) -> None:
        host = urls.host_of(url)
        if host in self._last_request:
            wait = self._last_request[host] + max(self._delay, crawl_delay) - time.monotonic()
            if wait > _LONGEST_PAUSE:
                raise FetchError(f"its host must be left alone for {wait:.0f} seconds")
            await asyncio.sleep(wait)
        self._last_request[host] = time.monotonic()


def _checked(response: Response) -> Response:
    if not response.is_success:
        raise FetchError(f"HTTP {response.status}")
    if not documents.is_readable(content_type := response.header("content-type"), response.url):
        raise FetchError(f"content type {documents.media_type(content_type)}")
    return response
