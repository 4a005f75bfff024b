"""How a worker's process is set up, in a crawl and in an import."""

import asyncio
import gc
import logging
import os
import time

_PAUSE_SECONDS = 10.0  # between full collections
_SHARE = 0.005  # of the time, at most


def log_to(descriptor: int) -> None:
    """The parent has that file open, and passes the warnings on."""
    logging.getLogger("crawler").addHandler(logging.StreamHandler(os.fdopen(descriptor, "a", encoding="utf-8")))


def pace_collections(pause: float = _PAUSE_SECONDS) -> None:
    """Call it once the tables are loaded. Pages make many short-lived tuples and few cycles, so collecting can wait.

    But robots.txt rules and closed connections are old cycles, which at those thresholds would pile up for hours.
    """

    def collect() -> None:
        started = time.thread_time()
        gc.collect()
        loop.call_later(max(pause, (time.thread_time() - started) / _SHARE), collect)

    gc.freeze()
    gc.set_threshold(50_000, 10, 50)
    loop = asyncio.get_running_loop()
    loop.call_later(pause, collect)
