"""Stops a worker's requests when the database falls silent, before the supervisor can give its slots to another.

Each side measures by its own clock how long it has not heard from the other, so no two clocks need agree.
"""

import asyncio
import functools
import time
from collections.abc import Callable
from typing import Any

from crawler.inputs.settings import FetchSettings
from crawler.web.fetch.client import Client, WantsBody
from crawler.web.fetch.responses import Response

EXPIRY_SECONDS = 20  # the silence after which a worker expires
HOLD_SECONDS = 12.0  # the difference covers a heartbeat that is two seconds old, and closing the connections

# On Linux the monotonic clock stands still while the machine sleeps.
_now = functools.partial(time.clock_gettime, getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class CutOffError(Exception):
    """A request was dropped, since the database has not answered for too long. The URL is not at fault."""


class Heartbeat:
    def __init__(self) -> None:
        self._asked_at = self._renewed_at = _now() - HOLD_SECONDS
        self._renewed = asyncio.Event()
        self.requests: set[asyncio.Timeout] = set()

    @property
    def age(self) -> float:
        return _now() - self._renewed_at

    @property
    def is_good(self) -> bool:
        return self.age < HOLD_SECONDS

    def note_asked(self) -> None:
        self._asked_at = _now()

    def note_answered(self) -> None:
        """It counts from the question, since the answer may have been long on its way."""
        self._renewed_at = self._asked_at
        self._renewed.set()

    async def wait_until_good(self) -> None:
        while not self.is_good:
            self._renewed.clear()
            await self._renewed.wait()

    def abort_requests_if_stale(self) -> None:
        """Call every second or sooner."""
        while self.requests and not self.is_good:
            self.requests.pop().reschedule(0)


class FencedClient(Client):
    """Starts no request, and keeps none open, without a recent heartbeat."""

    def __init__(self, heartbeat: Heartbeat, settings: FetchSettings, may_be_private: Callable[[str], bool]) -> None:
        super().__init__(settings, may_be_private)
        self._heartbeat = heartbeat

    async def get(
        self, url: str, wants_body: WantsBody, *, on_sent: Callable[[], None] | None = None, **options: Any
    ) -> Response:
        def check() -> None:  # the process may have been held up since it began to connect
            if not self._heartbeat.is_good:
                raise CutOffError
            if on_sent:
                on_sent()

        await self._heartbeat.wait_until_good()
        self._heartbeat.requests.add(request := asyncio.timeout(None))
        try:
            async with request:
                return await super().get(url, wants_body, on_sent=check, **options)
        except TimeoutError:
            raise CutOffError from None
        finally:
            self._heartbeat.requests.discard(request)
