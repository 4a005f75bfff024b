"""How a worker's process is set up, in a crawl and in an import."""

import gc
import logging
import os


def log_to(descriptor: int) -> None:
    """The parent has that file open, and passes the warnings on."""
    logging.getLogger("crawler").addHandler(logging.StreamHandler(os.fdopen(descriptor, "a", encoding="utf-8")))


def collect_less_often() -> None:
    """Call it once the tables are loaded. Pages make many short-lived tuples and few cycles."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 50)
