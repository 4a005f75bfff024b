"""The worker processes of an import. A worker that dies costs at most the capture that killed it."""

import contextlib
import pickle
import selectors
import signal
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, cast

from crawler.core.errors import CrawlError
from crawler.core.messages import warn
from crawler.engine.importing.tasks import Task
from crawler.engine.supervisor.process_pool import WorkerProcess
from crawler.store.frontier import imports
from crawler.store.frontier.control import Control

_ATTEMPTS = 2  # for a capture, since something else may have killed the worker that was reading it
_MAX_FRUITLESS_DEATHS = 5  # for each worker
_POLL_SECONDS = 0.1


class ImportPool:
    def __init__(self, control: Control, run: int, records: imports.RecordList, *, only_relevant: bool) -> None:
        self._control, self._run, self._records, self._only_relevant = control, run, records, only_relevant
        self._selector = selectors.DefaultSelector()
        self._processes: dict[int, WorkerProcess] = {}
        self._idle: list[int] = []
        self._in_hand: dict[int, list[Task]] = {}  # by worker
        self._returned: list[list[Task]] = []  # by workers that died
        self._deaths: Counter[int] = Counter()  # by the place of the capture that was being read
        self._fruitless_deaths = 0
        self.done = 0  # captures

    def add_worker(self) -> None:
        worker, address = self._control.register_worker(self._run), self._control.address
        config = {"url": address.url, "schema": address.schema, "worker": worker, "only_relevant": self._only_relevant}
        self._processes[worker] = child = WorkerProcess(config, module="crawler.engine.importing.worker")
        self._selector.register(cast(IO[bytes], child.process.stdout), selectors.EVENT_READ, worker)

    def work_through(self, batches: Iterator[list[Task]], on_wait: Callable[[], None]) -> None:
        """Returns once every capture has its fate. The next batch is read from the files while the workers are busy."""
        waiting = next(batches, None)
        while waiting or self._returned or self._in_hand:
            if self._idle and self._returned:
                self._send(self._idle.pop(), self._returned.pop())
            elif self._idle and waiting:
                self._send(self._idle.pop(), waiting)
                waiting = next(batches, None)
            else:
                for key, _ in self._selector.select(_POLL_SECONDS):
                    self._receive(key.data)
                on_wait()

    def settle(self, fates: dict[int, str]) -> None:
        if fates:
            self._records.set_fates(fates)
            self.done += len(fates)

    def _send(self, worker: int, batch: list[Task]) -> None:
        tasks, committed = [], {}
        for task, last in zip(batch, self._records.last_visits([task.due.url for task in batch]), strict=True):
            if (last.captured_at, last.precedence) == (task.due.captured_at, task.due.precedence):
                # Its worker died between the commit and the answer.
                committed[task.due.place] = imports.PAGE if last.state == "fetched" else imports.REDIRECT
            else:
                tasks.append(task._replace(last_visit=last))
        self.settle(committed)
        self._in_hand[worker] = tasks
        pipe, data = cast(IO[bytes], self._processes[worker].process.stdin), memoryview(pickle.dumps(tasks))
        with contextlib.suppress(BrokenPipeError):  # its death is noticed when its answer is due
            while data:
                data = data[pipe.write(data) :]

    def _receive(self, worker: int) -> None:
        child = self._processes[worker]
        pipe = cast(IO[bytes], child.process.stdout)
        try:
            with open(pipe.fileno(), "rb", closefd=False) as buffered:  # only one answer is ever on its way
                answer = pickle.load(buffered)
        except (EOFError, pickle.UnpicklingError):
            self._replace(worker)
            return
        if isinstance(answer, str):
            raise CrawlError(answer)
        child.pass_on_warnings()
        self.settle(answer)
        if self._in_hand.pop(worker, None):
            self._fruitless_deaths = 0
        self._idle.append(worker)

    def _replace(self, worker: int) -> None:
        child, tasks = self._processes.pop(worker), self._in_hand.pop(worker, [])
        self._idle = [each for each in self._idle if each != worker]
        self._selector.unregister(cast(IO[bytes], child.process.stdout))
        child.process.wait()  # it has closed its output. Killed on its way out, it would not show why it ended
        _, url, cause = child.reap()
        self._control.release_dead_worker(self._run, worker)
        if culprit := next((task for task in tasks if task.due.url == url), None):
            verb = "hung" if child.process.returncode == -signal.SIGALRM else "crashed"
            cause = f"{url} {verb} the parser"
            self._deaths[culprit.due.place] += 1
            if self._deaths[culprit.due.place] >= _ATTEMPTS:
                self.settle({culprit.due.place: f"it {verb} the parser"})
                tasks.remove(culprit)
        else:
            self._fruitless_deaths += 1
            if self._fruitless_deaths >= _MAX_FRUITLESS_DEATHS * (len(self._processes) + 1):
                raise CrawlError(f"Workers keep dying ({cause}). Stored pages are kept.")
        warn(f"A worker died ({cause}), and another takes its place.", extra={"event": "worker_died"})
        if tasks:
            self._returned.append(tasks)
        self.add_worker()

    def close(self) -> None:
        """What has not been committed is read again by the next import."""
        self._selector.close()
        for child in self._processes.values():
            child.reap()
        self._processes.clear()
