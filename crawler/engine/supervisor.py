"""One run of a crawl: starts the workers, watches for the end, and stops them."""

import contextlib
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawler.core.errors import OntocrawlError
from crawler.core.results import Ending, Progress
from crawler.core.settings import Settings, without_login
from crawler.engine.crew import Crew
from crawler.store import reports
from crawler.store.control import Control
from crawler.store.database import Address

_POLL_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 60
_REPORT_SECONDS = 0.5
_REPORTING_SHARE = 0.02  # of the time; counting a large frontier is not free
_RATE_WINDOW = 10


class RunResult(NamedTuple):
    ending: Ending
    reason: str | None
    pages: int


def supervise(
    control: Control, address: Address, settings: Settings, on_progress: Callable[[Progress], None] | None
) -> RunResult:
    recorded = settings.model_dump(include={"crawl", "fetch"})
    recorded["fetch"]["proxy"] = without_login(settings.fetch.proxy)
    recorded["crawl"]["seeds"] = list(map(without_login, settings.crawl.seeds))
    with _caught_signals() as signals:
        run = control.begin_run(recorded)
        crew = Crew(control, run, address, settings.fetch.proxy)
        meter = _Meter(control, run, on_progress)
        try:
            try:
                ending, reason = _watch(control, crew, settings, meter, signals)
            finally:
                crew.stop(is_impatient=lambda: len(signals) > 1)
        except BaseException as error:
            with contextlib.suppress(Exception):  # the database may be what failed
                control.end_run(run, "interrupted", str(error) if isinstance(error, OntocrawlError) else "failed")
            raise
        if ending == "partial" and _natural_ending(control) == ("complete", None):
            ending, reason = "complete", None
        pages = control.end_run(run, ending, reason)
    control.analyze()
    return RunResult(ending, reason, pages)


def _watch(
    control: Control, crew: Crew, settings: Settings, meter: "_Meter", signals: list[int]
) -> tuple[Ending, str | None]:
    started = time.monotonic()
    if ending := _natural_ending(control):
        return ending
    for _ in range(settings.crawl.workers):
        crew.hire()
    while not signals:
        time.sleep(_POLL_SECONDS)
        crew.replace_dead()
        meter.report()
        if ending := _natural_ending(control):
            return ending
        if 0 < settings.crawl.max_time < time.monotonic() - started:
            return "partial", "max_time"
    return "interrupted", None


def _natural_ending(control: Control) -> tuple[Ending, str | None] | None:
    """A worker commits its links and gives up its leases in one step, so one look at the database is enough."""
    outlook = control.outlook()
    if outlook.is_busy:
        return None
    if outlook.seconds_until_work is None:
        return ("partial", "max_pages") if outlook.has_queued else ("complete", None)
    if outlook.seconds_until_work > _LONGEST_WAIT_SECONDS:
        return "waiting", f"the next host is ready in {outlook.seconds_until_work:.0f} seconds"
    return None


@contextlib.contextmanager
def _caught_signals() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM are noted and not raised, so that they cannot land in the middle of a step."""
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in numbers}
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class _Meter:
    def __init__(self, control: Control, run: int, on_progress: Callable[[Progress], None] | None) -> None:
        self._connection, self._run, self._on_progress = control.connection, run, on_progress
        self._readings = deque([(time.monotonic(), 0)], maxlen=_RATE_WINDOW)
        self._due = 0.0

    def report(self) -> None:
        now = time.monotonic()
        if self._on_progress is None or now < self._due:
            return
        pages, frontier, harvest_rates = reports.progress(self._connection, self._run)
        self._due = now + max(_REPORT_SECONDS, (time.monotonic() - now) / _REPORTING_SHARE)
        then, pages_then = self._readings[0]
        self._readings.append((now, pages))
        self._on_progress(Progress(pages, (pages - pages_then) / (now - then), frontier, harvest_rates))
