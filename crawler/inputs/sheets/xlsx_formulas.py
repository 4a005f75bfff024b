"""Which of a workbook's formulas use some cells. Only a spreadsheet can work their values out again."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from crawler.inputs.sheets.xlsx import filled_cells

Place = tuple[str, int, int]  # a sheet's title, a row and a column
_Range = tuple[str, range, range]
_ALL = range(1, 1 << 21)


def formulas_using(book: Any, changed: Collection[Place]) -> set[Place]:
    """Directly or through other formulas. One whose references cannot be followed is taken to use them."""
    waiting = {
        (sheet.title, cell.row, cell.column): _references(book, sheet.title, getattr(cell.value, "text", cell.value))
        for sheet in book.worksheets
        for cell in filled_cells(sheet)
        if cell.data_type == "f"
    }
    found, latest = set[Place](), set(changed)
    while latest:
        latest = {
            place for place, used in waiting.items() if used is None or any(_meets(each, latest) for each in used)
        }
        found |= latest
        waiting = {place: used for place, used in waiting.items() if place not in latest}
    return found


def _meets(area: _Range, places: set[Place]) -> bool:
    title, rows, columns = area
    if len(rows) == len(columns) == 1:
        return (title, rows[0], columns[0]) in places
    return any(sheet == title and row in rows and column in columns for sheet, row, column in places)


def _references(book: Any, title: str, formula: object) -> list[_Range] | None:
    from openpyxl.formula.tokenizer import TokenizerError

    if not isinstance(formula, str) or re.search(r"\b(?:INDIRECT|OFFSET)\(", formula, re.IGNORECASE):
        return None
    try:
        return list(_ranges(book, title, formula))
    except (TokenizerError, ValueError, LookupError):  # a name, or a column of a table
        return None


def _ranges(book: Any, title: str, formula: str) -> Iterator[_Range]:
    from openpyxl.formula.tokenizer import Token, Tokenizer
    from openpyxl.utils.cell import range_boundaries

    for token in Tokenizer(formula).items:
        if token.subtype == Token.RANGE:
            sheet, _, cells = token.value.rpartition("!")
            left, top, right, bottom = range_boundaries(cells)
            if not top and ":" not in cells:  # a short name reads as a column
                raise ValueError(cells)
            yield (
                book[sheet.strip("'").replace("''", "'")].title if sheet else title,
                range(top, bottom + 1) if top and bottom else _ALL,
                range(left, right + 1) if left and right else _ALL,
            )
