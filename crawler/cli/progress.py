"""The progress of a crawl or an import, while it runs."""

import contextlib
import logging
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict

from crawler.cli import logs
from crawler.cli.output import harmless, note
from crawler.core.messages import count
from crawler.core.results import ImportProgress, Progress

_LOG_SECONDS = 5


def _in_words(progress: Progress | ImportProgress) -> list[str]:
    if isinstance(progress, ImportProgress):
        return [progress.in_words]
    pace = f"{count(progress.pages, 'page')}, {progress.pages_per_second:.1f} pages/s, frontier {progress.frontier:,}"
    return [pace, "harvest rate: " + ", ".join(f"{name} {rate:.1%}" for name, rate in progress.harvest_rates.items())]


@contextlib.contextmanager
def live_progress() -> Iterator[Callable[[Progress | ImportProgress], None]]:
    """On a terminal, one line that is redrawn; in a log, a new line every few seconds."""
    is_terminal = sys.stderr.isatty() and not logs.is_json()
    due, lines_drawn = 0.0, 0

    def erase() -> None:
        nonlocal lines_drawn
        sys.stderr.write("\x1b[F\x1b[2K" * lines_drawn + "\r\x1b[2K" if lines_drawn else "")
        lines_drawn = 0

    def show(progress: Progress | ImportProgress) -> None:
        nonlocal due, lines_drawn
        parts = _in_words(progress)
        if is_terminal:
            erase()
            width = shutil.get_terminal_size().columns - 1
            lines = [line for part in parts for line in textwrap.wrap(harmless(part), width, max_lines=10)]
            note("\n".join(lines))
            lines_drawn = len(lines)
        elif time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            logs.event("progress", **asdict(progress)) if logs.is_json() else note("; ".join(parts))

    def make_room(_: logging.LogRecord) -> bool:
        erase()
        return True

    for handler in logs.log.handlers:
        handler.addFilter(make_room)
    try:
        yield show
    finally:
        erase()
