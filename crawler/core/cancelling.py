"""Lets one thread cancel another's work, since Ctrl-C reaches only the main thread.

Work stops only where it has said that this is safe. Outside `Cancellation.watching`, nothing here has any effect.
"""

import contextlib
import contextvars
import threading
import time
from collections.abc import Callable, Iterator

from crawler.core.errors import OntocrawlError

_REPEAT_SECONDS = 0.05

_current: contextvars.ContextVar["Cancellation | None"] = contextvars.ContextVar("cancellation", default=None)


class CancelledError(OntocrawlError):
    """The work was given up at the user's wish."""


class Cancellation:
    def __init__(self, *, only_reads: bool = False) -> None:
        self.only_reads = only_reads  # if so, any of its queries may be interrupted
        self.is_asked = False
        self._interrupts: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def ask(self) -> None:
        if not self.is_asked:
            self.is_asked = True
            threading.Thread(target=self._keep_interrupting, daemon=True).start()

    def _keep_interrupting(self) -> None:
        """Once is not enough: PostgreSQL ignores a cancellation that arrives between two queries."""
        while self._interrupts:
            with self._lock:
                for interrupt in self._interrupts:
                    with contextlib.suppress(Exception):  # such as a lost connection, which the work will meet too
                        interrupt()
            time.sleep(_REPEAT_SECONDS)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """What this thread does within can be cancelled."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @contextlib.contextmanager
    def interrupting_by(self, interrupt: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._interrupts.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)


def check() -> None:
    """A safe place to stop."""
    if (cancellation := _current.get()) and cancellation.is_asked:
        raise CancelledError("Cancelled.")


def only_reads() -> bool:
    cancellation = _current.get()
    return cancellation is not None and cancellation.only_reads


@contextlib.contextmanager
def interruptible(interrupt: Callable[[], object]) -> Iterator[None]:
    """A stretch that may stop anywhere. Another thread calls `interrupt`, which must make the stretch fail soon."""
    cancellation = _current.get()
    with cancellation.interrupting_by(interrupt) if cancellation else contextlib.nullcontext():
        check()
        try:
            yield
        finally:
            check()
