"""Changes the rows of one sheet in a workbook, and leaves the rest as it is."""

import io
import re
import zipfile
import zlib
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from crawler.core.messages import first_and_more, warn
from crawler.inputs.sheets.reading import COMMENT, Edits, Sheet
from crawler.inputs.sheets.xlsx import filled_cells, is_workbook, open_workbook
from crawler.inputs.sheets.xlsx_formulas import formulas_using

# The parts of a workbook that openpyxl writes anew without loss, or that hold none of the curator's work.
_REWRITTEN = re.compile(
    r".*(/|\.rels|\.vml)|\[Content_Types]\.xml|docProps/.*|xl/(workbook|styles|sharedStrings|calcChain)\.xml"
    r"|xl/(comments|tables/|theme/|persons/|printerSettings/).*"
)
_FORMULA_CELL = re.compile(r'<c r="(\w+)"([^>]*)>(<f\b[^>]*/>|<f\b[^>]*>[^<]*</f>)<v\s*(?:/>|></v>)')


def with_new_sheet(data: bytes | None, path: Path, title: str, rows: Sequence[Sequence[object]]) -> bytes:
    import openpyxl

    book = open_workbook(data, path, "table", formulas=True) if data else openpyxl.Workbook()
    if not data:
        book.remove(book.worksheets[0])
    worksheet = book.create_sheet(title)
    worksheet.freeze_panes = "A2"
    worksheet.column_dimensions["A"].width = 32
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            _put(worksheet.cell(number, column), value)
    return _saved(book, data, path)


def edited_workbook(data: bytes, sheet: Sheet, edits: Edits) -> bytes:
    book = open_workbook(data, sheet.path, "table", formulas=True)
    worksheet = book[sheet.title]
    for span in list(worksheet.merged_cells.ranges):
        if span.min_row > sheet.header_line and span.max_row > span.min_row:  # its rows must be free to part
            worksheet.unmerge_cells(span.coord)
            for row in range(span.min_row + 1, span.max_row + 1):
                worksheet.cell(row, span.min_col).value = worksheet.cell(span.min_row, span.min_col).value

    def fill(line: int, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            if name in sheet.columns:
                _put(worksheet.cell(line, sheet.columns.index(name) + 1), value)

    for line, values in edits.changed.items():
        fill(line, values)
    _warn_of_stale_formulas(book, sheet, edits)
    end = max((cell.row for cell in filled_cells(worksheet)), default=0)
    # openpyxl does not adjust formulas or merged ranges to moved cells, so beside those a deleted row is left blank.
    may_move = all(span.max_row <= sheet.header_line for span in worksheet.merged_cells.ranges) and not any(
        cell.data_type == "f" for each in book.worksheets for cell in filled_cells(each)
    )
    for row, column in [place for place in worksheet._cells if place[0] in edits.deleted]:
        del worksheet._cells[row, column]
    added = list(edits.added)
    if may_move:
        deleted = sorted(edits.deleted)
        inserted = [line for line in sorted(edits.inserted) for _ in edits.inserted[line]]

        def moved(line: int) -> int:
            return line - bisect(deleted, line) + bisect(inserted, line - 1)

        _move_rows(worksheet, moved)
        for line, rows in edits.inserted.items():
            for below, values in enumerate(rows, moved(line) + 1):
                fill(below, values)
        end += len(inserted) - len(deleted)
    else:
        added += [values for rows in edits.inserted.values() for values in rows]
    for line, values in enumerate(added, end + 1):
        fill(line, values)
    for table in worksheet.tables.values():
        if re.match(rf"[A-Z]+{sheet.header_line}:", table.ref):
            table.ref = re.sub(r"\d+$", str(max(end + len(added), sheet.header_line + 1)), table.ref)
            if table.autoFilter:
                table.autoFilter.ref = table.ref
    return _saved(book, data, sheet.path)


def _warn_of_stale_formulas(book: Any, sheet: Sheet, edits: Edits) -> None:
    """Call while the rows are still where they were."""
    if "weight" not in sheet.columns:
        return
    columns = {name: number for number, name in enumerate(sheet.columns, 1)}
    changed = [(line, columns[name]) for line, values in edits.changed.items() for name in values if name in columns]
    changed += [(line, column) for line in edits.deleted for column in columns.values()]
    stale = formulas_using(book, [(sheet.title, *place) for place in changed])
    rows = [row for row in sheet.rows if (sheet.title, row.line, columns["weight"]) in stale]
    if kept := [f"'{row.cells['term']}' ({row.cells['weight']})" for row in rows if row.line not in edits.deleted]:
        warn(
            f"{sheet.path}: formulas use what this edit changes, and only a spreadsheet can work them out again. "
            f"So these weights stay as they were: {first_and_more(kept, 10)}. "
            "A weight that you set replaces its formula."
        )


def loses_parts(old: bytes, new: bytes) -> bool:
    """Whether `old` is a workbook with something that `new` lacks or has altered, other than its cells."""
    if not is_workbook(old):
        return False
    try:
        with zipfile.ZipFile(io.BytesIO(old)) as before, zipfile.ZipFile(io.BytesIO(new)) as after:
            kept = {part.CRC for part in after.infolist()}  # by content, since parts are numbered anew
            return any(
                # Sparklines and the newer kinds of validation and formatting are extensions of a sheet.
                not re.fullmatch(r"xl/worksheets/[^/]+", part.filename) or b"extLst>" in before.read(part)
                for part in before.infolist()
                if part.CRC not in kept and not _REWRITTEN.fullmatch(part.filename)
            )
    except (zipfile.BadZipFile, zlib.error):
        return True


def _move_rows(worksheet: Any, moved: Callable[[int], int]) -> None:
    cells = list(worksheet._cells.values())
    worksheet._cells.clear()
    for cell in cells:
        cell.row = moved(cell.row)
        worksheet._cells[cell.row, cell.column] = cell
        if cell.hyperlink:
            cell.hyperlink.ref = cell.coordinate


def _put(cell: Any, value: object) -> None:
    if isinstance(value, str):
        value = f"'{value}" if value.startswith(COMMENT) else value
        cell.value = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", value) or None
        if value:
            cell.data_type = "s"  # never a formula
    else:
        if cell.is_date:
            cell.number_format = "General"
        cell.value = value


def _saved(book: Any, original: bytes | None, path: Path) -> bytes:
    """openpyxl drops the values of formulas, which only a spreadsheet could compute again, so they are put back."""
    written, result = io.BytesIO(), io.BytesIO()
    book.save(written)
    if not original:
        return written.getvalue()
    values = open_workbook(original, path, "table", formulas=False)
    by_member = {sheet.path.lstrip("/"): values[sheet.title] for sheet in book.worksheets if sheet.title in values}
    with zipfile.ZipFile(written) as source, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, _with_values(content.decode(), by_member[name]) if name in by_member else content)
    return result.getvalue()


def _with_values(xml: str, saved: Any) -> str:
    def restored(found: re.Match[str]) -> str:
        cell = saved[found[1]]
        attributes = re.sub(r' t="\w+"', "", found[2])
        if isinstance(cell.value, int | float) and not isinstance(cell.value, bool):
            return f'<c r="{found[1]}"{attributes}>{found[3]}<v>{cell.value!r}</v>'
        if cell.data_type in ("s", "str"):
            return f'<c r="{found[1]}"{attributes} t="str">{found[3]}<v>{escape(cell.value or "", quote=False)}</v>'
        return found[0]

    return _FORMULA_CELL.sub(restored, xml)
