"""The `ontocrawl crawl` process that the browser starts and stops."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from crawler.core.errors import InputError
from crawler.workbench import failed_start
from crawler.workbench.rendering import moment
from crawler.workbench.security import TOKEN_VARIABLE

_LOG_BYTES = 64_000  # read from its end
_MOST_WARNINGS = 12


class Account(NamedTuple):
    """What the process has said."""

    pages_per_second: float | None
    warnings: list[str]
    error: str | None


class CrawlProcess:
    def __init__(self, folder: Path, flags: Sequence[str], max_pages: int | None) -> None:
        self.flags, self.max_pages, self.is_stopping = flags, max_pages, False
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (a pipe would need a reader for as long as it runs)
        command = [sys.executable, "-P", "-m", "crawler.workbench.crawl_child", "crawl"]
        command += ["--project", str(folder), "--log-format", "json"]
        self._process = subprocess.Popen(
            [*command, *flags, *(["--max-pages", str(max_pages)] if max_pages else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            env={name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE},
            process_group=0,  # Ctrl-C in the terminal reaches it once, through the workbench
        )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        """As Ctrl-C does: the first lets requests finish, and a second does not wait for them."""
        if self.is_running:
            self.is_stopping = True
            self._process.send_signal(signal.SIGINT)

    def wait(self) -> None:
        self._process.wait()

    def close(self) -> None:
        self.stop()
        self.wait()
        if self._process.stdin:  # not sooner, or it would count as a second Ctrl-C
            self._process.stdin.close()
        self._log.close()

    def account(self, latest_run: datetime | None) -> Account:
        """Empty once a later run has begun."""
        status, events = self._process.poll(), list(self._events())
        if status is not None and latest_run and events and datetime.fromisoformat(events[-1]["time"]) < latest_run:
            return Account(None, [], None)
        rates = [each["pages_per_second"] for each in events if each["event"] == "progress"]
        warnings = dict.fromkeys(each["message"] for each in events if each["level"] == "warning")
        error = next((each["message"] for each in events if each["level"] == "error"), None)
        if status and not error and not self.is_stopping and not any(each["event"] == "ended" for each in events):
            error = f"The crawl died with status {status}. What it had stored is kept; resume it to go on."
        return Account(rates[-1] if rates else None, list(warnings)[:_MOST_WARNINGS], error)

    def failure(self) -> failed_start.Failure | None:
        errors = (each for each in self._events() if each["level"] == "error")
        return next((failed_start.Failure(datetime.fromisoformat(e["time"]), e["message"]) for e in errors), None)

    def _events(self) -> Iterator[dict[str, Any]]:
        with contextlib.suppress(ValueError, OSError):  # closed meanwhile
            descriptor = self._log.fileno()
            tail = os.pread(descriptor, _LOG_BYTES, max(0, os.fstat(descriptor).st_size - _LOG_BYTES))
            for line in tail.splitlines():
                if line.startswith(b'{"time"') and line.endswith(b"}"):
                    yield json.loads(line)


@dataclass
class Pause:
    was_running: bool
    resumes: bool  # until the curator presses Stop


class Crawls:
    """The latest crawl that this workbench began."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.latest: CrawlProcess | None = None
        self._pause: Pause | None = None
        self._lock, self._is_closed = threading.RLock(), False

    @property
    def running(self) -> CrawlProcess | None:
        crawl = self.latest
        return crawl if crawl and crawl.is_running else None

    @property
    def is_paused(self) -> bool:
        """Whether a crawl is to resume when the job at work has ended."""
        pause = self._pause
        return pause is not None and pause.resumes

    def account(self, latest_run: datetime | None) -> Account | None:
        """Of the latest crawl, or else of one that failed before the workbench restarted."""
        if crawl := self.latest:
            return crawl.account(latest_run)
        if (failure := failed_start.read(self._folder)) and not (latest_run and failure.time < latest_run):
            return Account(None, [], f"The last try failed ({moment(failure.time)}). {failure.message}")
        return None

    def start(self, max_pages: int | None, flags: Sequence[str] = ()) -> None:
        with self._lock:
            if self._is_closed:  # a job that was abandoned would leave this crawl behind
                raise InputError("The workbench has stopped. Serve it again, and resume the crawl.")
            if self.running:
                raise InputError("The crawl is already running.")
            if self.latest:
                self.latest.close()
            failed_start.delete(self._folder)
            self.latest = CrawlProcess(self._folder, flags, max_pages)

    def stop(self) -> bool:
        """Returns whether there was a crawl to stop, running or paused."""
        with self._lock:
            if self._pause and self._pause.resumes:  # it has had its Ctrl-C
                self._pause.resumes = False
                return True
            if crawl := self.running:
                crawl.stop()
            return crawl is not None

    def forget_failure(self) -> None:
        """For when the curator may have fixed its cause."""
        with self._lock:
            failed_start.delete(self._folder)
            if self.latest and not self.running and self.latest.account(None).error:
                self.latest.close()
                self.latest = None

    def check_can_resume(self, edited: Sequence[str]) -> None:
        """Before a pause. No crawl starts while the edits of some domain are still to be applied."""
        if edited and self.running:
            raise InputError(
                f"This restarts the crawl, but edits of {', '.join(edited)} are not yet applied. "
                "Apply or undo them under Tune, then try again."
            )

    @contextlib.contextmanager
    def paused(self) -> Iterator[Pause]:
        """Stops a running crawl, and afterwards resumes it with the budget and flags that it had."""
        with self._lock:
            crawl = self.running
            was_running = crawl is not None and not crawl.is_stopping
            pause = self._pause = Pause(was_running, resumes=was_running)
            if crawl and was_running:
                crawl.stop()
        try:
            if crawl:
                crawl.wait()
            yield pause
        finally:
            with self._lock:
                try:
                    if crawl and pause.resumes and not self.running:
                        self.start(crawl.max_pages, crawl.flags)
                finally:
                    self._pause = None

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        if self.latest:
            if failure := self.latest.failure():
                failed_start.write(self._folder, failure)
            self.latest.close()
