"""CSV: a row for each page, in which a spreadsheet finds no formula."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Final

from crawler.inputs.sheets.reading import guard
from crawler.publish.exports.text import flat, printable, utc_seconds
from crawler.store.repository.exports import METADATA, Snapshot

_FACTS = ("host", "extension", "content_type", "language", "depth")
_LAST = ("text", "main_text", *METADATA)


def lines(snapshot: Snapshot) -> Iterator[str]:
    scores = [f"score_{name}" for name in snapshot.limits]
    yield _line(["url", "title", "domains", *scores, *_FACTS, "fetched_at", "tables_version", *_LAST])
    for page in snapshot.pages():
        facts = [*(getattr(page, name) for name in _FACTS), utc_seconds(page.fetched_at), snapshot.version]
        cells = [page.url, page.title, page.domains, *page.scores.values(), *facts]
        cells += [getattr(page, name) for name in _LAST]
        # All text is quoted, so that a reader that also splits at semicolons or tabs starts no cell inside it.
        yield _line(map(flat, cells), quotes_all_text=True)


def _line(cells: Iterable[object], *, quotes_all_text: bool = False) -> str:
    line = io.StringIO()
    quoting: Final = csv.QUOTE_NONNUMERIC if quotes_all_text else csv.QUOTE_MINIMAL
    csv.writer(line, quoting=quoting, lineterminator="\n").writerow(map(guard, cells))
    return printable(line.getvalue())
