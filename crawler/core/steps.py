"""Tells the user what a long piece of work is doing."""

import contextlib
import contextvars
import threading
import time
from collections.abc import Iterator

from crawler.core.messages import inform

QUIET_SECONDS = 2.0
_REPEAT_SECONDS = 10.0


@contextlib.contextmanager
def step(doing: str) -> Iterator[None]:
    """Says nothing about a step that is soon over."""
    started, ended = time.monotonic(), threading.Event()

    def report() -> None:
        wait = QUIET_SECONDS
        while not ended.wait(wait):
            inform(f"{doing} ({time.monotonic() - started:.0f} s)")
            wait = _REPEAT_SECONDS

    # The workbench finds a message's job by the context.
    thread = threading.Thread(target=contextvars.copy_context().run, args=[report], daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
