"""Tables in CSV files and workbooks, as people and spreadsheets save them."""

import contextlib
import csv
import functools
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from crawler.core.errors import InputError
from crawler.inputs.files import decode_saved, read_bytes
from crawler.inputs.sheets.xlsx import Cell, Grid, is_workbook, read_grids
from crawler.text.words import tidy

COMMENT = "# "
CODE_FENCE = "```"  # left around text that was pasted from Markdown

_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 30
_MAX_COLUMNS = 500
_SEPARATOR_HINT = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MAY_NEED_GUARD = re.compile(r'[\n,]"? *[=+@\t\r-]')

_parsed: ContextVar[dict[tuple[bytes, "Layout"], "Sheet | None"] | None] = ContextVar("parsed", default=None)


class Layout(NamedTuple):
    """A kind of table."""

    kind: str  # its name in messages
    title: str  # of its sheet in a workbook
    columns: tuple[str, ...]  # the first two are required

    def missing_from(self, path: Path) -> InputError:
        required = " and ".join(self.columns[:2])
        return InputError(f"{path}: this {self.kind} has no header row. Add one with the columns {required}.")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]  # by column name
    overflow: list[str]  # filled cells beyond the header's last column
    typed: dict[str, Cell] = field(default_factory=dict)  # what else a workbook knows of the cells


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: list[str]
    rows: list[Row]
    header_line: int
    delimiter: str = ""  # in a CSV file
    title: str = ""  # in a workbook

    def place(self, row: Row) -> str:
        return f"{self.path}, sheet '{self.title}', row {row.line}" if self.title else f"{self.path}, line {row.line}"

    def trusted(self, row: Row, column: str) -> str:
        """The cell, unless a spreadsheet has spoilt it."""
        if (cell := row.typed.get(column)) and cell.fault:
            raise InputError(f"{self.place(row)}: the {column} '{cell.text[:40]}' {cell.fault}.")
        return row.cells[column]


@dataclass
class Edits:
    """Changes to a sheet: rows by line, and cells by column name."""

    changed: dict[int, dict[str, object]] = field(default_factory=dict)
    deleted: set[int] = field(default_factory=set)
    added: list[dict[str, object]] = field(default_factory=list)  # at the end
    inserted: dict[int, list[dict[str, object]]] = field(default_factory=dict)  # below that line


def read_sheet(path: Path, layout: Layout, data: bytes | None = None) -> Sheet:
    """`data` stands in for what the file holds now."""
    if sheet := sheet_in(read_bytes(path, layout.kind) if data is None else data, path, layout):
        return sheet
    raise layout.missing_from(path)


@contextlib.contextmanager
def parsing_once() -> Iterator[None]:
    """Meanwhile, CSV files with the same bytes share their rows. A merge reads each table four times."""
    token = _parsed.set({})
    try:
        yield
    finally:
        _parsed.reset(token)


def sheet_in(data: bytes, path: Path, layout: Layout) -> Sheet | None:
    """The rows below the header that names the required columns, whatever the delimiter or sheet."""
    required = layout.columns[:2]
    if not is_workbook(data):
        if (known := _parsed.get()) is None:
            known = {}
        if (data, layout) not in known:
            known[data, layout] = find_sheet(decode_saved(data, path, layout.kind), path, required)
        return (sheet := known[data, layout]) and replace(sheet, path=path)
    found = [sheet for grid in read_grids(data, path, layout.kind) if (sheet := find_in_grid(grid, path, required))]
    found = [sheet for sheet in found if sheet.rows] or found[:1]
    found = [sheet for sheet in found if sheet.title.strip().lower() in (layout.title, layout.kind)] or found
    if len(found) > 1:
        raise InputError(
            f"{path}: the sheets '{found[0].title}' and '{found[1].title}' each hold a {layout.kind}. "
            f"Rename the one to use to '{layout.title}'."
        )
    return found[0] if found else None


def find_sheet(text: str, path: Path, required: Sequence[str]) -> Sheet | None:
    hint = _SEPARATOR_HINT.match(text)
    lines = text.split("\n")
    for number, line in enumerate(lines[: _MAX_TITLE_ROWS + 2], 1):
        for delimiter in hint[1] if hint else _DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            if columns := _header(cells, required, f"{path}, line {number}"):
                return Sheet(path, columns, _rows(lines, number, delimiter, columns, cells, path), number, delimiter)
    return None


def find_in_grid(grid: Grid, path: Path, required: Sequence[str]) -> Sheet | None:
    def texts(cells: dict[int, Cell]) -> list[str]:
        width = min(max(cells), _MAX_COLUMNS)
        return [cells[column].text if column in cells else "" for column in range(1, width + 1)]

    for number in list(grid.rows)[: _MAX_TITLE_ROWS + 2]:
        header = texts(grid.rows[number])
        if columns := _header(header, required, f"{path}, sheet '{grid.title}', row {number}"):
            sheet = Sheet(path, columns, [], number, title=grid.title)
            for line, cells in grid.rows.items():
                if line > number and (row := _row(line, texts(cells), columns, header)):
                    row.typed.update({name: cells[place] for place, name in enumerate(columns, 1) if place in cells})
                    sheet.rows.append(row)
            return sheet
    return None


def _header(cells: list[str], required: Sequence[str], place: str) -> list[str] | None:
    columns = [_column_name(cell, required) for cell in cells]
    if not set(required) <= set(columns):
        return None
    if doubled := [name for name in required if columns.count(name) > 1]:
        raise InputError(f"{place}: two columns are named {doubled[0]}. Rename one.")
    while not columns[-1]:
        columns.pop()
    return [name if name and name not in columns[:at] else f"column {at + 1}" for at, name in enumerate(columns)]


def _column_name(cell: str, required: Sequence[str]) -> str:
    name = tidy(cell)
    plain = re.sub(r"(?:\(s\)|s|[ _]?1)$", "", name.lower().strip("#*: "))
    return plain if plain in required else name.lower() if name.lower() in ("reason", "exact") else name


def _rows(lines: list[str], first: int, delimiter: str, columns: list[str], header: list[str], path: Path) -> list[Row]:
    lines = [line + "\n" for line in lines]
    reader = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True)
    rows = []
    line = first + 1
    try:
        for record in reader:
            if first + reader.line_num > line:  # a stray quotation mark would swallow the rows below it
                spanned = lines[line - 1 : first + reader.line_num]
                next(csv.reader(spanned, delimiter=delimiter, skipinitialspace=True, strict=True))
            if row := _row(line, record, columns, header):
                rows.append(row)
            line = first + reader.line_num + 1
    except csv.Error:
        raise InputError(f"{path}, line {line}: a quotation mark is never closed. Close or delete it.") from None
    return rows


def _row(line: int, record: list[str], columns: list[str], header: list[str]) -> Row | None:
    cells = list(map(tidy, record))
    if not any(cells) or _is_header_again(cells, header) or _is_comment(cells):
        return None
    cells = [_unguard(cell) if cell[:1] == "'" else cell for cell in cells]
    cells += [""] * (len(columns) - len(cells))
    return Row(line, dict(zip(columns, cells, strict=False)), list(filter(None, cells[len(columns) :])))


def _is_header_again(cells: list[str], header: list[str]) -> bool:
    return list(map(str.lower, filter(None, cells))) == _filled(*header)


@functools.lru_cache(maxsize=1)
def _filled(*header: str) -> list[str]:
    return [tidy(cell).lower() for cell in header if tidy(cell)]


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(COMMENT) or (cells[0].startswith(("#", CODE_FENCE)) and not any(cells[1:]))


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith((*_FORMULA_STARTS, COMMENT)) else cell


def guard(cell: object) -> object:
    """A spreadsheet must show text as text, never run it."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    def written(records: Iterable[Iterable[object]]) -> str:
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows(records)
        return out.getvalue()

    rows = list(rows)
    text = written(rows)  # guarding each cell takes several times as long as finding that none needs it
    return written(map(guard, row) for row in rows) if _MAY_NEED_GUARD.search(f"\n{text}") else text
