"""CSV: a row for each page, in which a spreadsheet finds no formula."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Final

from crawler.core.messages import count, warn
from crawler.inputs.sheets.reading import guard
from crawler.publish.exports.text import flat, printable, utc_seconds
from crawler.store.repository.exports import METADATA, Snapshot

_FACTS = ("host", "extension", "content_type", "language", "depth")
_LAST = ("text", "main_text", *METADATA, "tags")
_LONGEST_CELL = 32_767  # Excel's limit, in UTF-16 units. It spills the rest of a longer cell into the rows below
_CUT = " […cut]"


def lines(snapshot: Snapshot, *, for_excel: bool) -> Iterator[str]:
    scores, labels = ([f"{kind}_{name}" for name in snapshot.limits] for kind in ("score", "label"))
    header = ["url", "title", "domains", *scores, *_FACTS, "fetched_at", "tables_version", *_LAST, *labels]
    # Without a byte order mark, Excel reads the file in the system's code page.
    yield "\ufeff" * for_excel + _line(map(guard, header))
    cut_pages = 0
    for page in snapshot.pages():
        facts = [*(getattr(page, name) for name in _FACTS), utc_seconds(page.fetched_at), snapshot.version]
        values = [page.url, page.title, page.domains, *page.scores.values(), *facts]
        values += [*(getattr(page, name) for name in _LAST), *page.labels.values()]
        whole = [guard(flat(value)) for value in values]
        cells = list(map(fitted, whole)) if for_excel else whole
        cut_pages += cells != whole
        # All text is quoted, so that a reader that also splits at semicolons or tabs starts no cell inside it.
        yield _line(cells, quotes_all_text=True)
    if cut_pages:
        warn(
            f"The text of {count(cut_pages, 'page')} is cut to the {_LONGEST_CELL:,} characters that Excel allows in a "
            "cell. For all of it, export to a name that ends in .csv.gz, .jsonl or .parquet."
        )


def fitted(cell: object) -> object:
    if not isinstance(cell, str) or len(cell) <= _LONGEST_CELL // 2:
        return cell
    units = cell[: _LONGEST_CELL + 1].encode("utf-16-le")
    if len(units) <= 2 * _LONGEST_CELL:
        return cell
    return units[: 2 * (_LONGEST_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT  # drops half an emoji


def _line(cells: Iterable[object], *, quotes_all_text: bool = False) -> str:
    line = io.StringIO()
    quoting: Final = csv.QUOTE_NONNUMERIC if quotes_all_text else csv.QUOTE_MINIMAL
    csv.writer(line, quoting=quoting, lineterminator="\n").writerow(cells)
    return printable(line.getvalue())
