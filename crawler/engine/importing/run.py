"""One run of an import: lists the archives' records, and has the newest capture of each URL read and stored."""

import contextlib
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from crawler.core import cancelling
from crawler.core.errors import OntocrawlError
from crawler.core.results import IMPORT, Ending, ImportProgress
from crawler.engine.importing.pool import ImportPool
from crawler.engine.importing.tasks import Archives
from crawler.engine.supervisor.run import recorded_settings
from crawler.engine.supervisor.signals import caught_signals
from crawler.inputs.scope import Scope
from crawler.inputs.settings import Settings
from crawler.store.frontier import imports
from crawler.store.frontier.control import Control
from crawler.store.repository import reports
from crawler.web.archives.files import Warc

_REPORT_SECONDS = 0.5
_SMALLEST_BATCH, _LARGEST_BATCH = 10, 100
_BATCHES_A_WORKER = 4  # at least, so that the workers end at about the same time
_BYTES_A_WORKER = 20_000  # starting a worker for less would take longer than the work


class ImportResult(NamedTuple):
    ending: Ending
    pages: int
    redirects: int
    damaged: int
    lost_bytes: int
    skipped: dict[str, int]


class _InterruptedError(Exception):
    """Ctrl-C or SIGTERM."""


class ImportRun:
    def __init__(
        self,
        control: Control,
        settings: Settings,
        warcs: Sequence[Warc],
        on_progress: Callable[[ImportProgress], None] | None,
        *,
        only_relevant: bool,
    ) -> None:
        self._control, self._on_progress = control, on_progress
        self._records = imports.RecordList(control.connection, only_relevant=only_relevant)
        self._archives = Archives(warcs, self._records, self._look_up)
        about = {"files": len(warcs), "only_relevant": only_relevant}
        self._run = control.begin_run(recorded_settings(settings) | {"import": about}, reason=IMPORT)
        self._pool = ImportPool(control, self._run, self._records, only_relevant=only_relevant)
        self._signals: list[int] = []
        self._chosen, self._report_at = 0, 0.0

    def run(self, scope: Scope, workers: int, *, is_behind: bool) -> ImportResult:
        """`is_behind` says that an earlier command left changes that no build has recorded."""
        control = self._control
        with caught_signals() as self._signals:
            try:
                ending = self._work(scope, workers)
                fates = self._records.count_fates()
                has_news = is_behind or ending == "interrupted" or not imports.TAKEN.isdisjoint(fates)
                imports.drop_outdated_opinions(control.connection)
                control.tidy_up("import" if has_news else None)
                pages, *_ = control.end_run(self._run, ending, IMPORT)
            except BaseException as error:
                with contextlib.suppress(Exception):  # the database may be what failed
                    reason = str(error) if isinstance(error, OntocrawlError) else "failed"
                    control.end_run(self._run, "interrupted", reason)
                raise
        fates.pop(imports.PAGE, None)
        redirects = fates.pop(imports.REDIRECT, 0)
        return ImportResult(ending, pages, redirects, self._archives.damaged, self._archives.lost_bytes, fates)

    def _work(self, scope: Scope, workers: int) -> Ending:
        try:
            with contextlib.closing(self._pool):
                for _ in range(min(workers, 1 + self._archives.size // _BYTES_A_WORKER)):
                    self._pool.add_worker()  # they load the tables while the files are listed
                self._archives.list_records(scope)
                # A URL whose newest capture gave no page has its next one read in the next round.
                while chosen := self._records.choose():
                    self._chosen += chosen
                    size = min(max(chosen // (_BATCHES_A_WORKER * workers), _SMALLEST_BATCH), _LARGEST_BATCH)
                    with contextlib.closing(self._archives.batches(size, self._pool.settle)) as batches:
                        self._pool.work_through(batches, self._look_up)
        except (_InterruptedError, cancelling.CancelledError):
            return "interrupted"
        self._records.finish()
        return "complete"

    def _look_up(self) -> None:
        """Called often, wherever the work may stop."""
        if self._signals:
            raise _InterruptedError
        if time.monotonic() < self._report_at:
            return
        cancelling.check()
        imports.keep_workers_alive(self._control.connection)
        self._control.compact()
        if self._on_progress:
            pages, listed = reports.run_pages(self._control.connection, self._run), self._archives.bytes_listed
            self._on_progress(ImportProgress(listed, self._archives.size, self._pool.done, self._chosen, pages))
        self._report_at = time.monotonic() + _REPORT_SECONDS
