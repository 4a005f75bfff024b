"""Results as a person reads them."""

import contextlib
import itertools
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from typing import Any

from crawler.cli.output import Format, harmless, note, print_rows, say
from crawler.core.results import Progress, Rows, Status, Summary
from crawler.publish.trees import walk

_LOG_SECONDS = 5
_MOST_WARNINGS = 10
_MOST_EXTENSIONS = 8
_MOST_TERMS = 8
_NEXT_STEPS = {
    "max_pages": "Raise max_pages to go on.",
    "max_time": "Run 'ontocrawl crawl' to go on.",
    "waiting": "Run 'ontocrawl crawl' again later.",
    "interrupted": "Run 'ontocrawl crawl' to resume.",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextlib.contextmanager
def live_progress() -> Iterator[Callable[[Progress], None]]:
    """On a terminal, one line that is redrawn; in a log, a new line every few seconds."""
    is_terminal = sys.stderr.isatty()
    due, lines_drawn = 0.0, 0

    def erase() -> None:
        sys.stderr.write("\x1b[F\x1b[2K" * lines_drawn + "\r\x1b[2K" if lines_drawn else "")

    def show(progress: Progress) -> None:
        nonlocal due, lines_drawn
        pace = (
            f"{count(progress.pages, 'page')}, {progress.pages_per_second:.1f} pages/s, frontier {progress.frontier:,}"
        )
        harvest = "harvest rate: " + ", ".join(f"{name} {rate:.1%}" for name, rate in progress.harvest_rates.items())
        if is_terminal:
            erase()
            lines = [pace, *textwrap.wrap(harmless(harvest), shutil.get_terminal_size().columns - 1, max_lines=10)]
            note("\n".join(lines))
            lines_drawn = len(lines)
        elif time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            note(f"{pace}; {harvest}")

    try:
        yield show
    finally:
        erase()


def show_summary(summary: Summary) -> None:
    reason = f" ({summary.reason})" if summary.reason else ""
    advice = _NEXT_STEPS.get(summary.reason or "") or _NEXT_STEPS.get(summary.ending, "")
    say(f"Crawl {summary.ending}{reason}: {count(summary.pages, 'page')} in {summary.seconds:.1f} s. {advice}".rstrip())
    _show_repository(summary.status)
    for warning in summary.warnings[:_MOST_WARNINGS]:
        note(f"Warning: {warning}")
    if len(summary.warnings) > _MOST_WARNINGS:
        note(f"Warning: {count(len(summary.warnings) - _MOST_WARNINGS, 'more seed')} gave no relevant page.")


def show_status(status: Status) -> None:
    say(f"Database: {status.database}")
    if run := status.last_run:
        reason = f" ({run.reason})" if run.reason else ""
        started = run.started_at.astimezone().strftime("%Y-%m-%d %H:%M:%S")
        say(f"Last run: {run.ending or 'running'}{reason}, {count(run.pages, 'page')}, started {started}")
        _show_repository(status)
    else:
        say("Nothing has been crawled yet. Run 'ontocrawl crawl'.")


def _show_repository(status: Status) -> None:
    say("URLs: " + ", ".join(f"{number:,} {state}" for state, number in status.urls.items()))
    say()
    rows = []
    for each in status.domains:
        extensions = [f"{name or '(none)'} {pages:,}" for name, pages in each.extensions.items()]
        shown = extensions[:_MOST_EXTENSIONS] + (["…"] if extensions[_MOST_EXTENSIONS:] else [])
        rows.append((each.domain, each.rel_lmt, each.pages, f"{each.harvest_rate:.1%}".rjust(12), shown))
    print_rows(Rows(["domain", "rel_lmt", "pages", "harvest rate", "meta-domains"], rows), Format.TABLE)


def show_scores(rows: Rows) -> None:
    def leading(row: dict[str, Any]) -> list[str]:
        terms = [f"{hit['term']} ×{hit['occurrences']} {hit['contribution']:+.2f}" for hit in row["terms"]]
        return terms[:_MOST_TERMS] + ([f"{len(terms) - _MOST_TERMS} more"] if terms[_MOST_TERMS:] else [])

    for number, (source, group) in enumerate(itertools.groupby(rows, key=lambda row: row["source"])):
        say(("\n" if number else "") + source)
        lines = [[*list(row.values())[1:-1], leading(row)] for row in group]
        print_rows(Rows(rows.columns[1:], lines), Format.TABLE)


def show_trees(rows: Rows) -> None:
    domain = None
    depths: dict[str, int] = {}
    for row, is_last in walk(rows):
        if row["domain"] != domain:
            say(("\n" if domain else "") + row["domain"])
            domain = row["domain"]
        depths[row["url"]] = row["depth"]
        hops = row["depth"] - depths[row["parent_url"]] if row["parent_url"] else 0
        trunk = "".join("   " if last else "│  " for last in is_last[:-1]) + ("└─ " if is_last[-1] else "├─ ")
        parts = [row["title"], row["url"], f"{row['rel_val']:.2f}", f"({hops} hops)" if hops > 1 else ""]
        say(trunk + "  ".join(filter(None, parts)))
    if not rows:
        note("There are no repository pages to show.")
