"""Work that may outlast a request: what the curator asks for, and the figures that pages wait for."""

import contextvars
import logging
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawler.core.cancelling import Cancellation, CancelledError
from crawler.core.errors import InputError, OntocrawlError

_KEPT = 100
_MOST_WARNINGS = 20
_WORKING_SHARE = 0.1  # of the time, for one figure that a crawl keeps changing
_RETRY_SECONDS = 5

log = logging.getLogger("crawler")
_current: contextvars.ContextVar["Job | None"] = contextvars.ContextVar("job", default=None)


class FieldError(InputError):
    """Messages by the name of the field that each belongs beside."""

    def __init__(self, messages: dict[str, str]) -> None:
        super().__init__("Nothing was changed. Correct what is marked below.")
        self.messages = messages


class Done(NamedTuple):
    """How an action ended well."""

    message: str
    then: str | None = None  # the page to go on to, if not the one that it came from
    undo: Callable[[], str] | None = None  # takes it back, and says what that did
    undo_name: str = "Undo"  # on its button


@dataclass
class Job:
    title: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    back: str = "/"
    form: dict[str, list[str]] = field(default_factory=dict)  # as typed, to be shown again unless it succeeds
    step: str = ""
    warnings: list[str] = field(default_factory=list)
    result: Any = None
    error: OntocrawlError | None = None
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    finished: threading.Event = field(default_factory=threading.Event)
    cancellation: Cancellation = field(default_factory=Cancellation)
    is_action: bool = False  # begun by the curator, who may cancel it
    is_undone: bool = False

    @property
    def is_running(self) -> bool:
        return not self.finished.is_set()

    @property
    def was_cancelled(self) -> bool:
        return isinstance(self.error, CancelledError)

    @property
    def can_be_undone(self) -> bool:
        return isinstance(self.result, Done) and self.result.undo is not None and not self.is_undone

    @property
    def seconds(self) -> float:
        return (self.ended or time.monotonic()) - self.started

    def start(self, work: Callable[[], Any]) -> None:
        threading.Thread(target=self.run, args=[work], daemon=True).start()

    def run(self, work: Callable[[], Any]) -> None:
        token = _current.set(self)
        try:
            with self.cancellation.watching():
                self.result = work()
        except OntocrawlError as error:
            self.error = error.with_traceback(None)
        except Exception:
            logging.getLogger("uvicorn.error").exception(self.title)
            self.error = OntocrawlError("This failed through a fault in Ontocrawl. The terminal has the details.")
        finally:
            _current.reset(token)
            self.ended = time.monotonic()
            self.finished.set()


def report(step: str) -> None:
    """Says how far this thread's job has got."""
    if job := _current.get():
        job.step = step


class Notes(logging.Filter):
    """On the `crawler` logger: what a job logs goes to its page, not to the terminal."""

    def filter(self, record: logging.LogRecord) -> bool:
        if (job := _current.get()) is None:
            return True
        if record.levelno < logging.WARNING:
            job.step = record.getMessage()
        elif len(job.warnings) < _MOST_WARNINGS and record.getMessage() not in job.warnings:
            job.warnings.append(record.getMessage())
        return False


class Actions:
    """The latest jobs that the curator began. Only one at a time may change anything."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._changing: Job | None = None

    @property
    def changing(self) -> Job | None:
        return self._changing if self._changing and self._changing.is_running else None

    def get(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def undoable(self, back: str) -> list[Job]:
        """Those that were begun on this page, newest first."""
        with self._lock:
            return [job for job in reversed(self._jobs.values()) if job.back == back and job.can_be_undone]

    def begin(self, job: Job, work: Callable[[], Done], *, changes: bool) -> None:
        job.is_action, job.cancellation.only_reads = True, not changes
        if changes and (other := self.changing):
            other.finished.wait(1)  # a quick one, such as the label before this
        with self._lock:
            self._jobs[job.id] = job
            if len(self._jobs) > _KEPT:
                del self._jobs[min(self._jobs.values(), key=lambda each: (each.is_running, each.can_be_undone)).id]
            if changes and (other := self.changing):
                job.error = InputError(f"Something else is being changed: {other.title}. Try again when that is done.")
                job.finished.set()
                return
            if changes:
                self._changing = job
            job.start(work)


@dataclass(frozen=True)
class Figure:
    """`value` is the latest known, or None. While `is_due`, a newer one is on its way."""

    value: Any
    is_due: bool
    job: Job


@dataclass
class _Entry:
    stamp: Hashable
    job: Job
    previous: Any = None


class Figures:
    """Results that are kept until their stamp changes, and then shown until the next one is ready."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    def get(
        self, key: Hashable, stamp: Hashable, title: str, work: Callable[[], Any], patience: float, *, is_moving: bool
    ) -> Figure:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None or _needs_renewing(entry, stamp, is_moving):
                entry = self._entries[key] = _Entry(stamp, Job(title), entry and entry.job.result)
                entry.job.start(work)
            self._entries.move_to_end(key)
            if len(self._entries) > _KEPT:
                self._entries.popitem(last=False)
        if entry.job.finished.wait(max(0.0, patience - entry.job.seconds)):
            return Figure(entry.job.result, entry.stamp != stamp, entry.job)
        return Figure(entry.previous, True, entry.job)


def _needs_renewing(entry: _Entry, stamp: Hashable, is_moving: bool) -> bool:
    if (ended := entry.job.ended) is None:
        return False
    rest = time.monotonic() - ended
    if entry.stamp == stamp:
        return entry.job.error is not None and rest > _RETRY_SECONDS
    return not is_moving or rest > entry.job.seconds / _WORKING_SHARE
