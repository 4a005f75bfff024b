"""The first stage of a page's way: whether its URL may be requested, and the requests."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from crawler.core import urls
from crawler.core.records import Document
from crawler.engine.worker.downloader import Downloader
from crawler.engine.worker.host_slots import Slot
from crawler.engine.worker.renderer import Renderer
from crawler.engine.worker.results import EarlyResult, Failed, Retry, Unchanged
from crawler.engine.worker.robots_cache import RobotsCache, RobotsUnreadableError
from crawler.inputs.scope import DISALLOWED, Scope
from crawler.store.frontier.batch import LeasedUrl, Suspect
from crawler.store.frontier.session import Session
from crawler.web.extract import documents, sitemaps, traps
from crawler.web.extract.headers import with_headers
from crawler.web.extract.interstitials import interstitial_redirect
from crawler.web.fetch import redirects
from crawler.web.fetch.client import PrivateAddressError
from crawler.web.fetch.content_coding import MAX_BODY_BYTES
from crawler.web.fetch.responses import Response
from crawler.web.fetch.robots import CONTENT_SIGNALS, Robots

_QueryIn = Callable[[str], Awaitable[str | None]]  # the query that a URL puts to a site in search_hosts


class Answer(NamedTuple):
    response: Response  # the last one
    first_status: int


@dataclass
class Fetcher:
    downloader: Downloader
    robots: RobotsCache
    renderer: Renderer
    session: Session
    scope: Scope
    guards_traps: bool

    async def fetch(self, leased: LeasedUrl, slot: Slot, query_in: _QueryIn) -> Answer | sitemaps.Sitemap:
        """A robots.txt as a seed gives the sitemaps that it names."""
        if refusal := self.scope.refusal(leased.url, leased.depth):
            raise EarlyResult(Failed(leased.url, refusal, state="out_of_scope", tried=False))
        if trap := self._trap(leased):
            raise EarlyResult(Failed(leased.url, f"trap: {trap}", state="trapped", tried=False))
        if leased.is_released and (held := await self.session.held_answer(leased.url)):
            slot.end()  # robots.txt may yet need one
            return Answer(*held)

        rules = await self.robots.rules_for(leased.url, slot)
        if leased.depth == 0 and leased.url == f"{urls.origin_of(leased.url)}/robots.txt":
            named = [url for line in rules.sitemaps if (url := urls.normalise(line, leased.url))]
            return sitemaps.Sitemap([], list(dict.fromkeys(named)))
        if not rules.allows(leased.url):
            if leased.may_be_held:  # a site in maintenance may ban everything for a while
                raise EarlyResult(Suspect(leased.url, "a ban in robots.txt", final_url=leased.url))
            raise EarlyResult(Failed(leased.url, DISALLOWED, state="skipped", tried=False))
        if slot.has_ended:  # robots.txt used it
            raise EarlyResult(Retry())

        conditions = self._conditions(leased, rules)
        response = await self._get(leased, leased.url, conditions, slot)
        if response.status == 304 and conditions and _has_new_directives(leased, response):
            response = await self._get(leased, leased.url, {})
        if response.status == 304 and leased.is_revisit:
            raise EarlyResult(Unchanged(*response.validators))
        last = await self._follow(leased, response, query_in) if response.is_redirect else response
        return Answer(last, response.status)

    async def fetch_for_search(
        self, leased: LeasedUrl, address: str, slot: Slot, *, stops_at: Callable[[str], bool]
    ) -> Response:
        """A request of a site search. Redirects are followed at once, since the frontier would take them for pages."""
        if refusal := self.scope.refusal(address, 0):
            raise EarlyResult(Failed(leased.url, refusal, state="out_of_scope", tried=False))
        if not (await self.robots.rules_for(address, slot)).allows(address):
            raise EarlyResult(Failed(leased.url, DISALLOWED, state="skipped", tried=False))
        if slot.has_ended:
            raise EarlyResult(Retry())

        async def get(url: str, headers: dict[str, str]) -> Response:
            return await self.downloader.get(url, slot, _is_wanted_for_search, headers)

        async def may_follow(url: str) -> bool:
            return not (stops_at(url) or interstitial_redirect(address, url)) and await self._is_allowed(url, 0)

        return await redirects.follow(await get(address, {}), get, may_follow)

    async def content_signals(self, url: str) -> frozenset[str]:
        """For a URL that has been fetched."""
        return (await self.robots.rules_for(url, None)).reservations(url)

    def _trap(self, leased: LeasedUrl) -> str | None:
        if not self.guards_traps or leased.is_revisit or not leased.depth:
            return None
        if leased.is_from_repeat:
            return "its host keeps serving the same page; see max_repeats"
        return "the URL repeats itself; see max_repeats" if traps.is_growing(leased.url) else None

    def _conditions(self, leased: LeasedUrl, rules: Robots) -> dict[str, str]:
        if (
            not leased.is_revisit
            or leased.lacks_response
            or leased.is_outdated
            or self.renderer.always_wants(leased.url)
        ):
            return {}
        if leased.directives is not None and rules.reservations(leased.url) != CONTENT_SIGNALS.intersection(
            leased.directives
        ):
            return {}
        conditions = {"If-None-Match": leased.etag, "If-Modified-Since": leased.last_modified}
        return {name: value for name, value in conditions.items() if value}

    async def _get(self, leased: LeasedUrl, url: str, headers: dict[str, str], slot: Slot | None = None) -> Response:
        limit = sitemaps.MAX_BYTES if leased.depth == 0 and sitemaps.is_named_so(url) else MAX_BODY_BYTES
        return await self.downloader.get(url, slot, functools.partial(_is_wanted, leased), headers, limit=limit)

    async def _follow(self, leased: LeasedUrl, response: Response, query_in: _QueryIn) -> Response:
        """Most redirects hand their target to the frontier. One that may lead back here is followed at once."""
        to_interstitial = response.location and interstitial_redirect(leased.url, response.location)
        if not (response.headers("set-cookie") or leased.last_state == "fetched" or to_interstitial):
            return response
        get, may_follow = functools.partial(self._get, leased), functools.partial(self._may_follow, leased, query_in)
        return await redirects.follow(response, get, may_follow)

    async def _may_follow(self, leased: LeasedUrl, query_in: _QueryIn, url: str) -> bool:
        """If not, the frontier takes the URL over and records why."""
        if url == leased.url:
            return True
        if await self.session.is_stored(url) or await query_in(url):
            return False
        return await self._is_allowed(url, leased.depth)

    async def _is_allowed(self, url: str, depth: int) -> bool:
        if self.scope.refusal(url, depth):
            return False
        try:
            return (await self.robots.rules_for(url, None)).allows(url)
        except (RobotsUnreadableError, PrivateAddressError):
            return False


def directives_in_headers(response: Response) -> frozenset[str]:
    """Reservations, noindex and nofollow."""
    bare = with_headers(Document("", ""), response)
    return bare.reservations | {name for name in ("noindex", "nofollow") if getattr(bare, name)}


def _has_new_directives(leased: LeasedUrl, response: Response) -> bool:
    """A server adds a header without changing the page's validators."""
    return leased.directives is not None and not directives_in_headers(response).issubset(leased.directives)


def _is_wanted_for_search(response: Response) -> bool:
    """Pages, feeds and OpenSearch descriptions, which servers give all manner of types."""
    return not response.header("content-type").lower().startswith(("image/", "audio/", "video/", "application/pdf"))


def _is_wanted(leased: LeasedUrl, response: Response) -> bool | None:
    if leased.depth == 0 and sitemaps.may_be_one(response.header("content-type"), response.url):
        return True
    return documents.wants_body(response)
