"""Seed lists: text with a URL on each line, CSV or a workbook with a column of them, or bookmarks."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.inputs.bookmarks import read_bookmarks
from crawler.inputs.files import decode_saved, project_path, read_bytes
from crawler.inputs.sheets.reading import CODE_FENCE, Row, Sheet, find_in_grid, find_sheet
from crawler.inputs.sheets.xlsx import Cell, Grid, is_workbook, read_grids

_URL_COLUMNS = ("url", "seed", "link", "address")
_NEXT_URL = re.compile(r"""[\s,;|]+["'<]?(?=https?://)""", re.IGNORECASE)
_MOST_FAULTS_SHOWN = 100

_Part = TypeVar("_Part")
_Seed = TypeVar("_Seed")


class BadSeedsError(InputError):
    """All the faults of one or more lists, so that the curator can mend them in one go."""

    def __init__(self, faults: list[str]) -> None:
        self.faults = faults
        lines = [f"{len(faults):,} seeds cannot be read:"] * (len(faults) > 1) + faults[:_MOST_FAULTS_SHOWN]
        if more := len(faults[_MOST_FAULTS_SHOWN:]):
            lines.append(f"There are {more:,} more.")
        super().__init__("\n  ".join(lines))


def from_each(parts: Iterable[_Part], read: Callable[[_Part], Iterable[_Seed]]) -> list[_Seed]:
    """Goes on past a faulty part, and then raises one error for them all."""
    seeds: list[_Seed] = []
    faults: list[str] = []
    for part in parts:
        try:
            seeds += read(part)
        except InputError as error:
            faults += error.faults if isinstance(error, BadSeedsError) else [str(error)]
    if faults:
        raise BadSeedsError(list(dict.fromkeys(faults)))
    return seeds


def read_seeds(entry: str, folder: Path, place: str) -> list[str]:
    """The URLs behind one entry of a `seeds` setting, which `place` names in messages."""
    if "://" in entry:
        return [_seed(entry, place)]
    if not entry.strip() or re.search(r"[\x00-\x1f]", entry):
        raise InputError(f"{place}: {_shown(entry)!r} is neither a file nor a web address. In a path, write / for \\.")
    path = project_path(folder, entry)
    is_file = os.path.exists(path)  # noqa: PTH110 (Path.exists fails on long names)
    if not is_file and (urls.unmistakable(entry) or re.search(":.*@", entry)):
        return [_seed(entry, place)]
    return read_seed_list(path)


def read_seed_list(path: Path) -> list[str]:
    data = read_bytes(path, "seed list")
    if is_workbook(data):
        seeds = from_each(read_grids(data, path, "seed list"), lambda grid: _grid_seeds(grid, path))
    else:
        text = decode_saved(data, path, "seed list").replace("\u200b", "")
        bookmarks = read_bookmarks(text, path)
        seeds = _text_seeds(text, path) if bookmarks is None else bookmarks
    if not seeds:
        warn(f"{path}: this seed list has no URLs.")
    return seeds


def _grid_seeds(grid: Grid, path: Path) -> list[str]:
    """The column headed as URLs. Without one, each cell that is plainly a URL; a sheet with none holds notes."""
    for column in _URL_COLUMNS:
        if sheet := find_in_grid(grid, path, [column]):
            return _column_seeds(sheet, column)
    cells: list[tuple[Cell, str]] = []
    for number, row in grid.rows.items():
        place, first = f"{path}, sheet '{grid.title}', row {number}", next(iter(row.values()))
        if first.text.strip() and not first.text.startswith("#"):
            # Among addresses, a row without one is a mistake, and is named.
            chosen = [cell for cell in row.values() if _is_address(cell)] or ([first] if cells else [])
            cells += [(cell, place) for cell in chosen]
    return from_each(cells, lambda each: _cell_seeds(*each))


def _column_seeds(sheet: Sheet, column: str) -> list[str]:
    return from_each(
        sheet.rows, lambda row: _cell_seeds(row.typed[column], sheet.place(row)) if sheet.trusted(row, column) else ()
    )


def _is_address(cell: Cell) -> bool:
    text = cell.text.strip()
    return bool(re.match(r"\w+://", cell.link or text) or (text and not cell.is_number and urls.unmistakable(text)))


def _cell_seeds(cell: Cell, place: str) -> list[str]:
    # A link stays behind when its cell is typed over, so an address in view wins.
    text = cell.text if _is_address(cell._replace(link="")) else cell.link or cell.text
    return [url for line in text.replace("\u200b", "").split("\n") for url in _line_seeds(line, place, False)]


def _text_seeds(text: str, path: Path) -> list[str]:
    lines = [re.sub(r"(?:^|\s)#.*", "", line).strip() for line in text.split("\n")]
    sheet = _find_table(text, lines, path)
    if sheet and len(sheet.columns) > 1:
        return from_each(sheet.rows, lambda row: _row_seeds(row, sheet))
    first = sheet.header_line if sheet else 0
    may_have_columns = not sheet and path.suffix.lower() == ".csv"
    placed = (
        (line, f"{path}, line {number}")
        for number, line in enumerate(lines[first:], start=first + 1)
        if not line.startswith(CODE_FENCE) and not (sheet and line == lines[first - 1])
    )
    return from_each(placed, lambda each: _line_seeds(*each, may_have_columns))


def _find_table(text: str, uncommented: list[str], path: Path) -> Sheet | None:
    for column in _URL_COLUMNS:
        if sheet := find_sheet(text, path, [column]):
            above = uncommented[: sheet.header_line]
            if any("://" in line or urls.unmistakable(line) for line in above):
                continue
            # "# url,name" heads a table, but "# Seeds, by country" is a comment.
            fills_columns = all(sum(map(bool, row.cells.values())) > 1 for row in sheet.rows)
            if uncommented[sheet.header_line - 1] or (sheet.rows and fills_columns):
                return sheet
    return None


def _row_seeds(row: Row, sheet: Sheet) -> list[str]:
    place = sheet.place(row)
    column = next(name for name in _URL_COLUMNS if name in sheet.columns)
    if row.overflow and (column != sheet.columns[-1] or sheet.delimiter == "\t"):
        raise InputError(f"{place}: this row has more cells than the header. Quote any that holds {sheet.delimiter!r}.")
    cell = sheet.delimiter.join([row.cells[column], *row.overflow])  # an unquoted URL may itself hold the delimiter
    return [_seed(part, place) for part in _NEXT_URL.split(cell) if part]


def _line_seeds(line: str, place: str, may_have_columns: bool) -> list[str]:
    first, *cells = line.split("\t")
    seeds = []
    for cell in [first, *(cell for cell in cells if "://" in cell)]:
        for part in filter(None, _NEXT_URL.split(cell.strip().rstrip(",;"))):
            seeds.append(_seed(part, place))
            if re.fullmatch(r'"[^"]*"', part):
                continue
            if may_have_columns and re.search("[,;]", part):
                raise InputError(f"{place}: it is unclear where the URL ends. Add a header row with a column url.")
            if len(part.split()) > 1:
                raise InputError(
                    f"{place}: it is unclear where the URL ends. Put # before a remark, or %20 for a space."
                )
    return seeds


def _seed(text: str, place: str) -> str:
    url = urls.from_typed(text.strip("“”‘’"))
    if url is None or re.search("[,;]", urls.host_of(url)):
        raise InputError(f"{place}: '{_shown(text)}' is not a web address. Write one like https://example.org/page.")
    return url


def _shown(text: str) -> str:
    """In a faulty address, all before an @ may be a login."""
    return re.sub(r"(?s)\A([^@]*?://)?.*@", r"\1", text)[:80]
