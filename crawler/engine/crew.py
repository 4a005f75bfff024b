"""The worker processes of one run."""

import contextlib
import json
import os
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path

from crawler.core.errors import CrawlError
from crawler.store.control import Control
from crawler.store.database import Address

_SILENCE_SECONDS = 120  # a worker that has not been heard from for this long has hung
_MAX_DEATHS_A_MINUTE = 10
_STOP_SECONDS = 15


class Crew:
    def __init__(self, control: Control, run: int, address: Address, proxy: str) -> None:
        self._control, self._run = control, run
        self._orders = {"url": address.url, "schema": address.schema, "proxy": proxy}
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._deaths: list[float] = []

    def hire(self) -> None:
        worker = self._control.enlist_worker(self._run)
        environment = dict(os.environ)
        if (home := str(Path(__file__).parents[2])) not in sysconfig.get_paths().values():
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [home, os.environ.get("PYTHONPATH")]))
        # A new interpreter and not multiprocessing: a caller's script needs no main guard, and no connection is shared.
        self._processes[worker] = subprocess.Popen(
            [sys.executable, "-P", "-m", "crawler.engine.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=environment,
            process_group=0,  # Ctrl-C goes to the supervisor alone
        )
        _tell(self._processes[worker], json.dumps(self._orders | {"worker": worker}))

    def replace_dead(self) -> None:
        """Raises CrawlError if a worker met something that its successor would meet too."""
        for worker in self._control.silent_workers(_SILENCE_SECONDS) & self._processes.keys():
            self._processes[worker].kill()
        for worker, process in list(self._processes.items()):
            if process.poll() is None:
                continue
            del self._processes[worker]
            if message := process.communicate()[0].decode(errors="replace"):
                raise CrawlError(message)
            self._control.dismiss_worker(worker)
            self._deaths = [when for when in [*self._deaths, time.monotonic()] if when > time.monotonic() - 60]
            if len(self._deaths) > _MAX_DEATHS_A_MINUTE:
                raise CrawlError(
                    f"Workers keep dying, the last with status {process.returncode}. Stored pages are kept."
                )
            self.hire()

    def stop(self, is_impatient: Callable[[], bool]) -> None:
        """Let the workers commit what they have, then make sure that they are gone."""
        for process in self._processes.values():
            _tell(process, "")
        deadline = time.monotonic() + _STOP_SECONDS
        for process in self._processes.values():
            while process.poll() is None and time.monotonic() < deadline and not is_impatient():
                time.sleep(0.01)
            process.kill()
            process.communicate()
        self._processes.clear()


def _tell(process: subprocess.Popen[bytes], line: str) -> None:
    if process.stdin:
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(f"{line}\n".encode())
