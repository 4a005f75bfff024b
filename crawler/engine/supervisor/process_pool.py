"""The worker processes of one run on one machine."""

import contextlib
import json
import logging
import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import psutil

from crawler.core.errors import CrawlError
from crawler.engine.worker import watchdog
from crawler.engine.worker.heartbeat import EXPIRY_SECONDS
from crawler.store.server.database import Address

_BUSY_SECONDS = 120  # the longest that a worker may start, parse or compute with no sign of life
_MAX_FRUITLESS_DEATHS = 10  # for each worker
_COMMIT_SECONDS = 15  # at a stop, after the pages in flight
# Otherwise glibc hands each page's tree back to the system, and faults the same memory in for the next.
KEEP_FREED_MEMORY = {"MALLOC_TOP_PAD_": str(8 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}

log = logging.getLogger(__name__)


class WorkerRegistry(Protocol):
    """The database's list of workers, as the supervisor or another machine keeps it."""

    address: Address

    def register_worker(self, run: int) -> int | None: ...

    def record_crash(self, worker: int, url: str, cause: str) -> None: ...

    def release_dead_worker(self, run: int, worker: int) -> int: ...


class WorkerProcess:
    """A worker process, and what it leaves behind."""

    def __init__(self, config: dict[str, object], module: str = "crawler.engine.worker.main") -> None:
        environment = KEEP_FREED_MEMORY | dict(os.environ)
        if (home := str(Path(__file__).parents[3])) not in sysconfig.get_paths().values():
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [home, os.environ.get("PYTHONPATH")]))
        try:
            self._status_file, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
            self._log, self._log_size = tempfile.TemporaryFile(), 0  # noqa: SIM115
            watchdog.new_status_file(self._status_file.fileno())
            # Not multiprocessing: a caller's script needs no main guard, and no connection is shared.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                bufsize=0,
                env=environment,
                pass_fds=[self._status_file.fileno(), self._log.fileno()],
                process_group=0,  # Ctrl-C goes to the supervisor alone
            )
        except OSError as error:
            raise CrawlError(f"Cannot start a worker: {error.strerror}. Stored pages are kept.") from None
        self.tell(json.dumps(config | {"status_file": self._status_file.fileno(), "log": self._log.fileno()}))
        self._beat, self._cpu_seconds = 0, 0.0
        self._beat_at = self._stirred_at = time.monotonic()

    @property
    def has_started(self) -> bool:
        return watchdog.last_beat(self._status_file.fileno()) != 0

    def silence(self) -> float:
        """The seconds since it last showed a sign of life."""
        now, status_file = time.monotonic(), self._status_file.fileno()
        if (beat := watchdog.last_beat(status_file)) != self._beat:
            self._beat, self._beat_at, self._stirred_at = beat, now, now
        elif 1 < now - self._beat_at < _BUSY_SECONDS and (
            not beat or watchdog.last_read(status_file) or self._computes()
        ):
            self._stirred_at = now
        return now - self._stirred_at

    def _computes(self) -> bool:
        before = self._cpu_seconds
        with contextlib.suppress(psutil.Error):
            self._cpu_seconds = sum(psutil.Process(self.process.pid).cpu_times()[:2])
        return self._cpu_seconds > before

    def pass_on_warnings(self) -> None:
        if news := os.pread(self._log.fileno(), 1 << 16, self._log_size):
            self._log_size += len(news)
            log.warning(news.decode(errors="replace").rstrip(), extra={"event": "internal_error"})

    def tell(self, line: str) -> None:
        if self.process.stdin:
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.write(f"{line}\n".encode())

    def reap(self) -> tuple[str, str, str]:
        """Its fatal message, the URL that it was reading, and the cause of its end. The first two may be empty."""
        self.process.kill()
        message = self.process.communicate()[0].decode(errors="replace")
        with self._status_file, self._errors, self._log:
            self.pass_on_warnings()
            self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 2_000))
            last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
            status = self.process.returncode
            cause = f"signal {-status}" if status < 0 else last_words or f"status {status}"
            return message, watchdog.last_read(self._status_file.fileno()), cause


class WorkerPool:
    def __init__(
        self, registry: WorkerRegistry, run: int, proxy: str, size: int, grace: float, *, are_remote: bool = False
    ) -> None:
        self._registry, self._run, self._proxy, self._size, self._are_remote = registry, run, proxy, size, are_remote
        self._grace = grace
        self._processes: dict[int, WorkerProcess] = {}
        self._fruitless_deaths, self._work_done = 0, -1

    def maintain(self) -> None:
        """Keeps it at full size. Raises CrawlError if a worker met something that its successor would meet too."""
        self._reap_dead()
        for child in self._processes.values():
            child.pass_on_warnings()
        while len(self._processes) < self._size and (worker := self._registry.register_worker(self._run)):
            address = self._registry.address
            config = {"url": address.url, "schema": address.schema, "proxy": self._proxy, "worker": worker}
            self._processes[worker] = WorkerProcess(config | {"is_remote": self._are_remote})

    def lively(self) -> list[int]:
        return [worker for worker, child in self._processes.items() if child.silence() < EXPIRY_SECONDS / 4]

    def _reap_dead(self) -> None:
        for worker, child in list(self._processes.items()):
            if (is_running := child.process.poll() is None) and child.silence() < EXPIRY_SECONDS:
                continue
            has_started = child.has_started
            message, url, cause = self._processes.pop(worker).reap()
            cause = "it fell silent" if is_running else cause
            if message:
                raise CrawlError(message)
            if url:
                verb = "hung" if child.process.returncode == -signal.SIGALRM else "crashed"
                self._registry.record_crash(worker, url, f"set aside: it {verb} the parser")
                cause = f"{url} {verb} the parser"
            work_done = self._registry.release_dead_worker(self._run, worker)
            log.warning(f"A worker died ({cause}), and another takes its place.", extra={"event": "worker_died"})
            # Other machines' progress is no excuse for workers that cannot even start on this one.
            has_borne_fruit = url or (work_done != self._work_done and (has_started or not self._are_remote))
            self._fruitless_deaths = 0 if has_borne_fruit else self._fruitless_deaths + 1
            self._work_done = work_done
            if self._fruitless_deaths >= _MAX_FRUITLESS_DEATHS * self._size:
                raise CrawlError(f"Workers keep dying ({cause}). Stored pages are kept.")

    def stop(self, is_impatient: Callable[[], bool]) -> None:
        """Let the workers finish the pages in flight and commit, then make sure that they are gone."""
        for child in self._processes.values():
            child.tell("")
        deadline = time.monotonic() + self._grace + _COMMIT_SECONDS
        for child in self._processes.values():
            while child.process.poll() is None and time.monotonic() < deadline and not is_impatient():
                if child.silence() > _COMMIT_SECONDS:
                    break
                time.sleep(0.01)
            child.reap()
        self._processes.clear()
