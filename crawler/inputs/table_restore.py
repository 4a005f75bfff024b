"""Takes a table's rows back to those of an earlier copy, cell by cell: notes, order and format stay as they are now."""

from pathlib import Path
from typing import NamedTuple

from crawler.core.errors import InputError
from crawler.core.records import Synonym
from crawler.inputs import tables
from crawler.inputs.sheets.reading import Edits, Layout, Row, Sheet, read_sheet
from crawler.inputs.sheets.xlsx_edits import edited_workbook
from crawler.inputs.table_edits import edited_csv, synonym_cells, synonym_edits
from crawler.inputs.tables import WEIGHT_TABLE, term_key


class Restored(NamedTuple):
    data: bytes
    changes: list[str]  # in words, one for each term or synonym


def restore_rows(data: bytes, earlier: bytes, path: Path, layout: Layout) -> Restored:
    """Raises InputError if the file is too damaged to be changed in place. A faulty row is no obstacle."""
    if data == earlier:
        return Restored(data, [])
    sheet, old = read_sheet(path, layout, data), read_sheet(path, layout, earlier)
    edits, changes = (_weight_edits if layout is WEIGHT_TABLE else _synonym_edits)(sheet, old)
    if changes:
        data = (edited_workbook if sheet.title else edited_csv)(data, sheet, edits)
    if _meaning(read_sheet(path, layout, data), layout) != _meaning(old, layout):
        raise InputError(f"{path}: its rows cannot be put back one by one.")
    return Restored(data, changes)


def _meaning(sheet: Sheet, layout: Layout) -> set[tuple[str, float | str]]:
    exact = [row for row in sheet.rows if tables.is_exact(row, sheet)]
    if layout is WEIGHT_TABLE:
        terms = tables.terms_in(sheet, lambda _: None, is_english=False)  # so that no row hides another
        return {*((term.term, term.weight) for term in terms), *((row.cells["term"], "exact") for row in exact)}
    synonyms = [each for row in sheet.rows for each in tables.synonyms_in(row, sheet)]
    return {*synonyms, *(("", each.synonym) for row in exact for each in tables.synonyms_in(row, sheet))}


def _weights(sheet: Sheet) -> dict[int, float | None]:
    """By line; None where it cannot be read."""
    has_decimal_commas, weights = tables.has_decimal_commas(sheet), dict[int, float | None]()
    for row in sheet.rows:
        try:
            weights[row.line] = tables.weight_in(row, sheet, has_decimal_commas=has_decimal_commas)
        except InputError:
            weights[row.line] = None
    return weights


def _weight_edits(sheet: Sheet, old: Sheet) -> tuple[Edits, list[str]]:
    weights, old_weights = _weights(sheet), _weights(old)
    # Each old row is paired with a row of today: an equal one, else one of its term, else one of the same words.
    partners: dict[int, Row] = {}
    spare = list(sheet.rows)
    for likeness in (lambda term, weight: (term, weight), lambda term, _: term, lambda term, _: term_key(term)):
        waiting: dict[object, list[Row]] = {}
        for row in spare:
            waiting.setdefault(likeness(row.cells["term"], weights[row.line]), []).append(row)
        for was in old.rows:
            if was.line not in partners and (alike := waiting.get(likeness(was.cells["term"], old_weights[was.line]))):
                partners[was.line] = alike.pop(0)
        spare = [row for rows in waiting.values() for row in rows]

    edits, changes, above = Edits(), [], sheet.header_line
    for was in old.rows:
        term, weight, now = was.cells["term"], old_weights[was.line], partners.get(was.line)
        if weight is None:
            raise InputError(f"{old.place(was)}: this weight cannot be read.")
        cell = int(weight) if was.cells["weight"].lstrip("-").isdigit() else weight
        if now is None:
            edits.inserted.setdefault(above, []).append(_cells(was) | {"weight": cell})
            changes.append(f"'{term}' comes back, with weight {weight:g}")
            continue
        above = now.line
        if weights[now.line] != weight:
            reason = {"reason": was.cells["reason"]} if "reason" in old.columns else {}
            edits.changed[now.line] = {"weight": cell, **reason}
            changes.append(f"'{term}' goes from {now.cells['weight'] or 'no weight'} back to {weight:g}")
        if now.cells["term"] != term:
            edits.changed.setdefault(now.line, {})["term"] = term
            changes.append(f"'{now.cells['term']}' is spelt '{term}' again")
    edits.deleted = {row.line for row in spare}
    changes += [f"'{row.cells['term']}' is taken out" for row in sheet.rows if row.line in edits.deleted]
    return edits, changes


def _synonym_edits(sheet: Sheet, old: Sheet) -> tuple[Edits, list[str]]:
    listed: dict[int, list[Synonym]] = {}
    for row in sheet.rows:
        try:
            listed[row.line] = tables.synonyms_in(row, sheet)
        except InputError:
            continue
    lines = {each: line for line, synonyms in listed.items() for each in synonyms}
    wanted = {each for was in old.rows for each in tables.synonyms_in(was, old)}
    edits = synonym_edits(sheet, [row for row in sheet.rows if row.line in listed], list(wanted & lines.keys()))
    changes = [f"the synonym '{each.synonym}' of '{each.term}' is taken out" for each in lines if each not in wanted]
    for row in sheet.rows:
        if row.line not in listed:
            edits.deleted.add(row.line)
            changes.append(f"the faulty row of '{row.cells['term']}' is taken out")
    above = sheet.header_line
    for was in old.rows:
        synonyms = tables.synonyms_in(was, old)
        above = next((lines[each] for each in synonyms if each in lines), above)
        if missing := [each for each in synonyms if each not in lines]:
            edits.inserted.setdefault(above, []).append(_cells(was) | synonym_cells(old, missing))
            changes += [f"the synonym '{each.synonym}' of '{each.term}' comes back" for each in missing]
    return edits, changes


def _cells(row: Row) -> dict[str, object]:
    numbers = {name: float(cell.text) for name, cell in row.typed.items() if cell.is_number}
    return {**row.cells, **numbers, "term": row.cells["term"]}
