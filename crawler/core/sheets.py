"""CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crawler.core.errors import InputError
from crawler.core.files import read_text
from crawler.core.words import tidy

COMMENT = "# "
CODE_FENCE = "```"  # left around text that was pasted from Markdown

_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 30
_SEPARATOR_HINT = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by column name
    overflow: list[str]  # filled cells beyond the header's last column


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[Row]
    delimiter: str
    header_line: int


def read_sheet(path: Path, kind: str, required: Sequence[str]) -> Sheet:
    """The rows below the header that names the `required` columns, whatever the delimiter."""
    sheet = find_sheet(read_text(path, kind), path, required)
    if sheet is None:
        raise InputError(f"{path}: this {kind} has no header row. Add one with the columns {' and '.join(required)}.")
    return sheet


def find_sheet(text: str, path: Path, required: Sequence[str]) -> Sheet | None:
    hint = _SEPARATOR_HINT.match(text)
    lines = text.split("\n")
    for number, line in enumerate(lines):
        for delimiter in hint[1] if hint else _DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            columns = [_column_name(cell, required) for cell in cells]
            if set(required) <= set(columns):
                if doubled := [name for name in required if columns.count(name) > 1]:
                    raise InputError(f"{path}, line {number + 1}: two columns are named {doubled[0]}. Rename one.")
                while not columns[-1]:
                    columns.pop()
                columns = [
                    name if name and name not in columns[:place] else f"column {place + 1}"
                    for place, name in enumerate(columns)
                ]
                return Sheet(columns, _rows(lines, number + 1, delimiter, columns, path), delimiter, number + 1)
        if number > _MAX_TITLE_ROWS:
            break
    return None


def _column_name(cell: str, required: Sequence[str]) -> str:
    name = tidy(cell)
    plain = re.sub(r"(?:\(s\)|s|[ _]?1)$", "", name.lower().strip("#*: "))
    return plain if plain in required else name.lower() if name.lower() == "reason" else name


def _rows(lines: list[str], first: int, delimiter: str, columns: list[str], path: Path) -> list[Row]:
    lines = [line + "\n" for line in lines]
    reader = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True)
    named_by = next(csv.reader([lines[first - 1][:10_000]], delimiter=delimiter, skipinitialspace=True))
    header = [tidy(cell).lower() for cell in named_by if tidy(cell)]
    rows = []
    line = first + 1
    try:
        for record in reader:
            if first + reader.line_num > line:  # a stray quotation mark would swallow the rows below it
                spanned = lines[line - 1 : first + reader.line_num]
                next(csv.reader(spanned, delimiter=delimiter, skipinitialspace=True, strict=True))
            cells = [tidy(cell) for cell in record]
            is_header_again = [cell.lower() for cell in cells if cell] == header
            if any(cells) and not is_header_again and not _is_comment(cells):
                cells = [_unguard(cell) for cell in cells]
                named = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
                rows.append(Row(line, named, [cell for cell in cells[len(columns) :] if cell]))
            line = first + reader.line_num + 1
    except csv.Error:
        raise InputError(f"{path}, line {line}: a quotation mark is never closed. Close or delete it.") from None
    return rows


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(COMMENT) or (cells[0].startswith(("#", CODE_FENCE)) and not any(cells[1:]))


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith((*_FORMULA_STARTS, COMMENT)) else cell


def _guard(cell: object) -> object:
    """A spreadsheet must show text as text, never run it."""
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return cell
    return f"'{cell}"


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([_guard(cell) for cell in row] for row in rows)
    return out.getvalue()
