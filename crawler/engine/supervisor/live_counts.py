"""Counts a large repository now and then during a crawl, so that `status` need not."""

import contextlib
import threading
import time

from crawler.core.errors import DatabaseError
from crawler.store.frontier.control import Control
from crawler.store.repository import reports
from crawler.store.server.database import Connection, connect, translated_errors

_FEWEST_PAGES = 20_000  # with fewer, status counts them itself
_PAUSE_SECONDS = 5.0
_SHARE = 0.02  # of the time


class LiveCounter:
    """It counts in a thread with its own connection, since that can take seconds and the supervisor must keep watch."""

    def __init__(self, control: Control, run: int) -> None:
        self._control, self._run = control, run
        self._due = 0.0
        self._connection: Connection | None = None

    def count_when_due(self) -> None:
        if time.monotonic() < self._due:
            return
        if reports.has_more_relevant_pages(self._control.connection, _FEWEST_PAGES):
            self._due = float("inf")
            threading.Thread(target=self._count, daemon=True).start()
        else:
            self._due = time.monotonic() + _PAUSE_SECONDS

    def _count(self) -> None:
        started = time.monotonic()
        # The supervisor reports a database that fails, and status can do without a count.
        with contextlib.suppress(DatabaseError), connect(self._control.address) as self._connection:
            reports.store_live_count(self._connection, self._run)
        self._connection = None
        self._due = time.monotonic() + max(_PAUSE_SECONDS, (time.monotonic() - started) / _SHARE)

    def cancel(self) -> None:
        if connection := self._connection:
            with contextlib.suppress(DatabaseError), translated_errors(self._control.address):
                connection.cancel_safe(timeout=1)
