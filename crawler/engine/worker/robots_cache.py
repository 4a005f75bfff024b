"""Each origin's robots.txt: from this worker's memory, else from the database, else from the site."""

import time
from collections import OrderedDict
from typing import NamedTuple

from crawler.core.urls import host_of, origin_of
from crawler.engine.worker.connectivity import ConnectivityCheck, kind_of
from crawler.engine.worker.downloader import Downloader, backoff
from crawler.engine.worker.host_slots import HostSlots, Slot
from crawler.inputs.scope import Scope
from crawler.store.frontier.batch import RobotsFile
from crawler.store.frontier.session import Session
from crawler.web.fetch import robots
from crawler.web.fetch.client import FetchError, FinalFetchError, PrivateAddressError
from crawler.web.fetch.responses import Response

_MAX_FAILURES_OF_A_KNOWN_SITE = 8  # some 90 minutes: a short outage must not fail a large site's whole queue
_MOST_BYTES = 10_000_000
_FEWEST_ORIGINS = 128  # however large their files, since the database may not have these yet
_DAY = 86_400


class RobotsUnreadableError(Exception):
    """Nothing at this origin may be fetched for now."""

    def __init__(self, file: RobotsFile) -> None:
        super().__init__(f"robots.txt could not be read: {file.problem}")
        self.is_final = file.is_given_up


class _Cached(NamedTuple):
    rules: robots.Robots
    good_until: float


class RobotsCache:
    def __init__(
        self, downloader: Downloader, session: Session, slots: HostSlots, scope: Scope, connectivity: ConnectivityCheck
    ) -> None:
        self._downloader, self._session, self._slots = downloader, session, slots
        self._scope, self._connectivity = scope, connectivity
        self._cache: OrderedDict[str, _Cached] = OrderedDict()
        self._bytes = 0
        self._downloading: set[str] = set()
        self._fetched: dict[str, RobotsFile] = {}

    def take_fetched(self) -> dict[str, RobotsFile]:
        """The files that the database does not have yet."""
        fetched, self._fetched = self._fetched, {}
        return fetched

    async def rules_for(self, url: str, slot: Slot | None) -> robots.Robots:
        """The rules for the URL's origin. If they have to be fetched, that uses up the slot."""
        origin = origin_of(url)
        cached = self._cache.get(origin)
        if cached and cached.good_until > time.monotonic():
            self._cache.move_to_end(origin)
            return cached.rules
        file, seconds_left = await self._session.robots(origin) or (RobotsFile(None), 0.0)
        if seconds_left <= 0 and file.body is not None:
            file = RobotsFile(None, max_failures=_MAX_FAILURES_OF_A_KNOWN_SITE)
        elif seconds_left <= 0 and file.is_given_up:
            file = RobotsFile(None)
        if file.body is not None:
            cached = _Cached(robots.Robots(file.body), time.monotonic() + seconds_left)
        elif file.is_given_up:
            raise RobotsUnreadableError(file)
        elif origin in self._downloading:
            raise RobotsUnreadableError(RobotsFile(None, "it is still being fetched"))
        else:
            cached = await self._download(origin, slot, file)
        self._keep(origin, cached)
        return cached.rules

    def _keep(self, origin: str, cached: _Cached) -> None:
        if old := self._cache.pop(origin, None):
            self._bytes -= old.rules.bytes
        self._cache[origin] = cached
        self._bytes += cached.rules.bytes
        while self._bytes > _MOST_BYTES and len(self._cache) > _FEWEST_ORIGINS:
            self._bytes -= self._cache.popitem(last=False)[1].rules.bytes

    async def _download(self, origin: str, slot: Slot | None, file: RobotsFile) -> _Cached:
        self._downloading.add(origin)
        started_at, host, kinds = time.monotonic(), host_of(origin), list[str]()

        async def get(url: str) -> Response:
            response = await self._downloader.get(url, slot, lambda _: True, limit=robots.MAX_BYTES, may_cut=True)
            kinds.append(kind_of(response))
            if response.status in (401, 403, 407):  # from a proxy, it must not pass for a site with no rules
                await self._connectivity.confirm(kinds[-1], started_at, is_final=True, apart_from=host)
            return response

        try:
            body = await robots.download(origin, self._scope, get)
        except PrivateAddressError:
            raise
        except FetchError as error:
            failures = file.max_failures if isinstance(error, FinalFetchError) else file.failures + 1
            await self._connectivity.confirm_failure(error, host, started_at, is_final=failures >= file.max_failures)
            file = self._fetched[origin] = file._replace(problem=str(error), failures=failures)
            if not file.is_given_up:
                self._slots.back_off(host, backoff(failures), f"robots.txt: {error}")
            raise RobotsUnreadableError(file) from None
        finally:
            self._downloading.remove(origin)
        rules = robots.Robots(body)
        self._fetched[origin] = RobotsFile(body, crawl_delay=rules.crawl_delay, answer_kind=kinds[0])
        self._slots.back_off(host, rules.crawl_delay)
        return _Cached(rules, time.monotonic() + _DAY)
