"""The worker processes of one run."""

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

from crawler.core.errors import CrawlError
from crawler.engine import watchdog
from crawler.store.batch import MAX_ATTEMPTS
from crawler.store.control import Control

_SILENCE_SECONDS = 120  # a worker that has not been heard from for this long has hung
_MAX_FRUITLESS_DEATHS = 10  # for each worker
_STOP_SECONDS = 15

log = logging.getLogger(__name__)


class _Hand:
    """A worker process, and what it leaves behind."""

    def __init__(self, orders: dict[str, object]) -> None:
        environment = dict(os.environ)
        if (home := str(Path(__file__).parents[2])) not in sysconfig.get_paths().values():
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [home, os.environ.get("PYTHONPATH")]))
        try:
            self._slate, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
            watchdog.new_slate(self._slate.fileno())
            # Not multiprocessing: a caller's script needs no main guard, and no connection is shared.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "crawler.engine.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                bufsize=0,
                env=environment,
                pass_fds=[self._slate.fileno()],
                process_group=0,  # Ctrl-C goes to the supervisor alone
            )
        except OSError as error:
            raise CrawlError(f"Cannot start a worker: {error.strerror}. Stored pages are kept.") from None
        self.tell(json.dumps(orders | {"slate": self._slate.fileno()}))

    def tell(self, line: str) -> None:
        if self.process.stdin:
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.write(f"{line}\n".encode())

    def bury(self) -> tuple[str, str, str]:
        """Its fatal message, the URL that it was reading, and the cause of its end. The first two may be empty."""
        self.process.kill()
        message = self.process.communicate()[0].decode(errors="replace")
        with self._slate, self._errors:
            self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 2_000))
            last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
            status = self.process.returncode
            cause = f"signal {-status}" if status < 0 else last_words or f"status {status}"
            return message, watchdog.last_read(self._slate.fileno()), cause


class Crew:
    def __init__(self, control: Control, run: int, proxy: str) -> None:
        self._control, self._run, self._proxy = control, run, proxy
        self._hands: dict[int, _Hand] = {}
        self._fruitless_deaths, self._work_done = 0, -1

    def hire(self) -> None:
        worker, address = self._control.enlist_worker(self._run), self._control.address
        orders = {"url": address.url, "schema": address.schema, "proxy": self._proxy, "worker": worker}
        self._hands[worker] = _Hand(orders)

    def replace_dead(self) -> None:
        """Raises CrawlError if a worker met something that its successor would meet too."""
        for worker in self._control.silent_workers(_SILENCE_SECONDS) & self._hands.keys():
            self._hands[worker].process.kill()
        for worker, hand in list(self._hands.items()):
            if hand.process.poll() is None:
                continue
            message, url, cause = self._hands.pop(worker).bury()
            if message:
                raise CrawlError(message)
            if url:
                verb = "hung" if hand.process.returncode == -signal.SIGALRM else "crashed"
                self._control.blame(worker, url, f"set aside: it {verb} the parser", MAX_ATTEMPTS)
                cause = f"{url} {verb} the parser"
            work_done = self._control.dismiss_dead_worker(self._run, worker)
            log.warning(f"A worker died ({cause}), and another takes its place.", extra={"event": "worker_died"})
            self._fruitless_deaths = 0 if url or work_done != self._work_done else self._fruitless_deaths + 1
            self._work_done = work_done
            if self._fruitless_deaths >= _MAX_FRUITLESS_DEATHS * (len(self._hands) + 1):
                raise CrawlError(f"Workers keep dying ({cause}). Stored pages are kept.")
            self.hire()

    def stop(self, is_impatient: Callable[[], bool]) -> None:
        """Let the workers commit what they have, then make sure that they are gone."""
        for hand in self._hands.values():
            hand.tell("")
        deadline = time.monotonic() + _STOP_SECONDS
        for hand in self._hands.values():
            while hand.process.poll() is None and time.monotonic() < deadline and not is_impatient():
                time.sleep(0.01)
            hand.bury()
        self._hands.clear()
