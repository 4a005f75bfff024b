"""One run of a crawl: starts the workers, watches for the end, and stops them."""

import contextlib
import logging
import time
from collections import deque
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple

from crawler.core.errors import CrawlError, DatabaseError, OntocrawlError
from crawler.core.messages import count
from crawler.core.results import Ending, Progress
from crawler.engine.budget import Budget
from crawler.engine.classifier_blend import classifier_weights
from crawler.engine.remote.dask_cluster import DaskCluster
from crawler.engine.supervisor.live_counts import LiveCounter
from crawler.engine.supervisor.outages import OutageDetector
from crawler.engine.supervisor.process_pool import WorkerPool
from crawler.engine.supervisor.remote_monitor import RemoteMonitor
from crawler.engine.supervisor.signals import caught_signals
from crawler.engine.supervisor.site_search import SiteSearches
from crawler.inputs.logins import scrub_section
from crawler.inputs.settings import Settings, stop_grace, without_login
from crawler.store.frontier import suspects
from crawler.store.frontier.batch import INTERNAL_ERROR
from crawler.store.frontier.control import Control
from crawler.store.repository import reports
from crawler.store.server.database import RECONNECT_SECONDS, ConnectionLostError

_POLL_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 60
_LONGEST_OFFLINE_SECONDS = 65
_REPORT_SECONDS = 0.5
_REPORTING_SHARE = 0.02  # of the time; counting is slow while a curator's transaction keeps dead rows
_RATES_SHARE = 0.005  # likewise for harvest rates, which need a count of all relevant pages
_RATE_WINDOW = 10
_LONELY_SECONDS = _OFFLINE_NOTICE_SECONDS = 10

log = logging.getLogger(__name__)

_Verdict = tuple[Ending, str | None]


class RunResult(NamedTuple):
    ending: Ending
    reason: str | None
    pages: int
    revisited: int
    changed: int


def supervise(
    control: Control,
    settings: Settings,
    on_progress: Callable[[Progress], None] | None,
    *,
    budget: Budget | None = None,
    cluster: DaskCluster | None = None,
    may_only_watch: bool = False,
) -> RunResult:
    """With a `cluster` it starts no worker of its own. Nor with `workers = 0`, if it `may_only_watch`."""
    own_workers = 0 if cluster else max(settings.crawl.workers, 0 if may_only_watch else 1)
    budget = budget or Budget(settings.crawl.max_pages)
    with caught_signals() as signals:
        control.limit_tried(budget.most_tried - budget.reserved)
        run = control.begin_run(recorded_settings(settings), budget.grant)
        try:
            meter = _Meter(control, run, on_progress)
            return _Run(control, run, settings, budget, meter, signals, own_workers, cluster).run()
        except BaseException as error:
            with contextlib.suppress(Exception):  # the database may be what failed
                control.end_run(run, "interrupted", str(error) if isinstance(error, OntocrawlError) else "failed")
            if isinstance(error, DatabaseError):
                raise CrawlError(str(error)) from None
            raise


def recorded_settings(settings: Settings) -> dict[str, Any]:
    """As a run keeps them for its workers, without logins."""
    recorded = settings.model_dump(include={"crawl", "fetch", "render", "refresh"})
    recorded["fetch"]["proxy"] = without_login(settings.fetch.proxy)
    recorded["crawl"] = scrub_section(recorded["crawl"])
    recorded["classifier_weights"] = classifier_weights(settings)
    recorded["proxy_has_login"] = recorded["fetch"]["proxy"] != settings.fetch.proxy
    recorded["version"] = version("ontocrawl")
    return recorded


class _Run:
    def __init__(
        self,
        control: Control,
        run: int,
        settings: Settings,
        budget: Budget,
        meter: "_Meter",
        signals: list[int],
        own_workers: int,
        cluster: DaskCluster | None,
    ) -> None:
        self._control, self._run, self._settings, self._meter, self._signals = control, run, settings, meter, signals
        self._budget, self._has_reserve = budget, budget.reserved > 0
        self._grace = stop_grace(settings.fetch, settings.render)
        self._pool = WorkerPool(control, run, settings.fetch.proxy, own_workers, self._grace)
        self._only_watches = not own_workers
        self._outages, self._is_offline = OutageDetector(control, run, settings.refresh.max_outage), False
        self._remote_monitor, self._cluster = RemoteMonitor(control, run), cluster
        self._site_searches = SiteSearches(control, settings.crawl)
        self._counter = LiveCounter(control, run)
        self._started = time.monotonic()
        self._lonely_at: float | None = self._started + (_LONELY_SECONDS if cluster else 0)

    def run(self) -> RunResult:
        while True:
            try:
                with self._control.translating_errors():
                    try:
                        self._site_searches.start()
                        self._remote_monitor.open()
                        verdict = self._watch()
                        self._remote_monitor.close()
                    finally:
                        self._counter.cancel()
                        if self._cluster:
                            self._cluster.send_to(None)
                        self._pool.stop(self._is_impatient)
                    self._remote_monitor.drain(self._grace, self._is_impatient)
                    return self._finish(verdict)
            except ConnectionLostError as error:
                log.warning(f"{error} Reconnecting.", extra={"event": "database_lost"})
                self._reconnect()

    def _is_impatient(self) -> bool:
        return len(self._signals) > 1

    def _watch(self) -> _Verdict:
        while not (verdict := self._verdict()):
            self._pool.maintain()
            self._watch_remote_workers()
            time.sleep(_POLL_SECONDS)
            self._control.compact()
            self._site_searches.advance()
            self._counter.count_when_due()
            self._outages.judge_when_due()
            self._meter.report()
        if self._signals and self._control.outlook().is_busy:
            log.info("Stopping once the requests in flight have finished. A second Ctrl-C stops at once.")
        return verdict

    def _watch_remote_workers(self) -> None:
        self._remote_monitor.expire_silent()
        if self._cluster:
            self._cluster.send_to(self._control.address)
            if not self._is_offline:
                self._cluster.check(has_remote_workers=self._remote_monitor.has_remote_workers)
        if self._remote_monitor.has_remote_workers or (self._cluster and self._cluster.is_lost):
            self._lonely_at = time.monotonic() + _LONELY_SECONDS
        elif self._only_watches and self._lonely_at is not None and time.monotonic() >= self._lonely_at:
            self._lonely_at = None
            cure = "Add one to the Dask cluster" if self._cluster else "Run 'ontocrawl worker' on any machine"
            log.info(f"Waiting for workers. {cure}.")

    def _verdict(self) -> _Verdict | None:
        if self._signals:
            return "interrupted", None
        verdict = _natural_ending(self._control, self._budget)
        if verdict and (self._outages.judge() or self._control.find_more_work()):
            verdict = None  # a changed page that was held back has yet to give its links
        if verdict and self._site_searches.find_more_work():
            verdict = None
        seconds, max_time = time.monotonic() - self._started, self._settings.crawl.max_time
        if self._has_reserve and (verdict or 0 < max_time < 2 * seconds):  # revisits may not take all the time either
            self._control.limit_tried(self._budget.most_tried)
            self._has_reserve = False
            return None
        if verdict := verdict or self._offline_ending():
            return verdict
        return ("partial", "max_time") if 0 < max_time < seconds else None

    def _offline_ending(self) -> _Verdict | None:
        seconds, cause = self._control.offline()
        if cause and seconds > _OFFLINE_NOTICE_SECONDS and not self._is_offline:
            log.warning(
                f"No site answers ({cause}). Waiting, and counting it against no URL.", extra={"event": "offline"}
            )
        self._is_offline = cause is not None and seconds > _OFFLINE_NOTICE_SECONDS
        return ("waiting", f"no site answers: {cause}") if seconds > _LONGEST_OFFLINE_SECONDS else None

    def _finish(self, verdict: _Verdict) -> RunResult:
        self._site_searches.advance()  # so that a search that was cut short leaves its next requests in the frontier
        self._control.tidy_up()
        # The workers' last commits, or paths that a refresh has cut, may have left nothing to do after all.
        final = _natural_ending(self._control, self._budget)
        if verdict[0] != "interrupted" and final in [("complete", None), ("partial", "trap guard")]:
            verdict = final or verdict
        if verdict[0] == "complete":
            verdict = self._qualified_ending()
        return RunResult(*verdict, *self._control.end_run(self._run, *verdict))

    def _qualified_ending(self) -> _Verdict:
        """For a run that has emptied the frontier."""
        control = self._control
        if control.has_internal_errors():
            return "partial", INTERNAL_ERROR
        if control.has_every_seed_failed():
            return "waiting" if control.excuse_failures() else "partial", "every seed failed"
        if self._settings.crawl.adaptive_tunnelling and control.has_given_up_early():
            return "partial", "adaptive_tunnelling"
        outages = suspects.count_outages(control.connection, self._run)
        return "complete", f"outage at {count(outages, 'site')}" if outages else None

    def _reconnect(self) -> None:
        deadline = time.monotonic() + RECONNECT_SECONDS
        while True:
            try:
                self._control.reconnect()
                return
            except ConnectionLostError:
                if self._signals:
                    raise KeyboardInterrupt from None
                if time.monotonic() > deadline:
                    raise
            time.sleep(0.25)


def _natural_ending(control: Control, budget: Budget) -> _Verdict | None:
    """A worker commits its links and gives up its leases in one step, so one look at the database is enough."""
    outlook = control.outlook()
    if outlook.is_busy:
        return None
    if outlook.seconds_until_work is None:
        if outlook.has_queued:
            return "partial", budget.name
        return ("partial", "trap guard") if control.has_trapped() else ("complete", None)
    if outlook.seconds_until_work > _LONGEST_WAIT_SECONDS:
        return "waiting", f"the next host is ready in {outlook.seconds_until_work:.0f} seconds"
    return None


class _Meter:
    def __init__(self, control: Control, run: int, on_progress: Callable[[Progress], None] | None) -> None:
        self._control, self._run, self._on_progress = control, run, on_progress
        self._readings = deque([(time.monotonic(), 0)], maxlen=_RATE_WINDOW)
        self._due = self._rates_due = 0.0
        self._rates: dict[str, float] = {}

    def report(self) -> None:
        now = time.monotonic()
        if self._on_progress is None or now < self._due:
            return
        if now >= self._rates_due:
            self._rates = reports.harvest_rates(self._control.connection)
            self._rates_due = now + (time.monotonic() - now) / _RATES_SHARE
            now = time.monotonic()
        pages, frontier = reports.progress(self._control.connection, self._run)
        self._due = now + max(_REPORT_SECONDS, (time.monotonic() - now) / _REPORTING_SHARE)
        then, pages_then = self._readings[0]
        self._readings.append((now, pages))
        self._on_progress(Progress(pages, (pages - pages_then) / (now - then), frontier, self._rates))
