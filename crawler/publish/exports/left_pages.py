"""The list of the pages that have left, which goes with an export of what has changed.

It is a file of its own, since a reader of the export would take one more row for a page.
"""

import contextlib
import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from crawler.core.errors import InputError
from crawler.inputs.sheets.reading import guard
from crawler.publish.exports.request import STANDARD_OUTPUT, suffix_of
from crawler.publish.exports.text import json_text, printable

_SUFFIXES = (".tsv", ".csv", ".jsonl", ".ndjson")
_OPEN_FILES = ("/dev/std", "/dev/fd/", "/proc/")
_HEADER = "url\treason\n"


def beside(export: Path) -> Path | None:
    """A pipe or device has no place beside it."""
    with contextlib.suppress(OSError):  # writing will report it
        is_stream = export.exists() and not (export.is_file() or export.is_dir())
        if not (is_stream or export == STANDARD_OUTPUT or str(export).startswith(_OPEN_FILES)):
            named = export.resolve() if export.name in ("", "..") else export
            return named.with_name(f"{named.name}.left.tsv") if named.name else None
    return None


def checked(path: Path, export: Path, *, is_incremental: bool) -> Path:
    if not is_incremental:
        raise InputError("--left lists the pages that have left since a time. Give --since too.")
    if path == STANDARD_OUTPUT or path.resolve() == export.resolve():
        raise InputError("--left needs a file of its own.")
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: the name for --left must end in .tsv, .csv or .jsonl.")
    return path


def lines(pages: Iterable[tuple[str, str]], path: Path) -> Iterator[str]:
    suffix = suffix_of(path)
    if suffix == ".tsv":
        yield _HEADER
        yield from (f"{url}\t{guard(' '.join(printable(reason).split()))}\n" for url, reason in pages)
    elif suffix == ".csv":
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(guard, row) for row in [("url", "reason"), *pages])
        yield printable(text.getvalue())
    else:
        yield from (json_text({"url": url, "reason": reason}) + "\n" for url, reason in pages)


def remove_earlier(path: Path) -> None:
    """A list that went with an earlier export of that name would be taken for this one's."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                is_ours = file.read(len(_HEADER)) == _HEADER.encode()
            if is_ours:
                path.unlink()
