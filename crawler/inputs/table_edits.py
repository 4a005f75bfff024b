"""Changes a curator's weight table and syntable in place: other rows, added columns and the format stay."""

import csv
import functools
import io
import re
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from crawler.core.errors import InputError
from crawler.core.messages import Warn
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs import tables
from crawler.inputs.files import decode_saved, detect_encoding, read_bytes
from crawler.inputs.sheets import xlsx
from crawler.inputs.sheets.reading import Edits, Layout, Row, Sheet, guard, read_sheet, sheet_in
from crawler.inputs.sheets.xlsx_edits import edited_workbook, with_new_sheet
from crawler.inputs.tables import SYNTABLE, WEIGHT_TABLE, TermFinder, term_key
from crawler.inputs.undo_copies import write_table
from crawler.text.words import all_in_capitals, tidy


def read_tables(weights: Path, syntable: Path | None, warn: Warn, languages: tuple[str, ...] = ()) -> Tables:
    """A table that is not there yet is empty. Of the names marked as exact, only the terms are given."""
    found = Tables(())
    if has_table(weights, WEIGHT_TABLE, syntable):
        found = tables.read_weight_table(weights, warn, is_english=not languages)
    synonyms = tables.read_synonyms(syntable) if syntable and has_table(syntable, SYNTABLE, weights) else ()
    return Tables(found.terms, synonyms, languages=languages, exact=found.exact)


def has_table(path: Path, layout: Layout, other: Path | None) -> bool:
    """A workbook that holds both tables may still lack the sheet for one."""
    return path.exists() and (path != other or sheet_in(read_bytes(path, layout.kind), path, layout) is not None)


def noted_rows(weights: Path, syntable: Path, languages: tuple[str, ...] = ()) -> Tables:
    """The rows that hold a note: a cell in a column of the curator's own, or a workbook's comment."""

    def has_note(row: Row, ours: Sequence[str]) -> bool:
        others = [cell for name, cell in row.cells.items() if name not in ours]
        return any(others) or any(cell.has_comment for cell in row.typed.values())

    terms, synonyms = [], []
    if has_table(weights, WEIGHT_TABLE, syntable):
        rows = read_sheet(weights, WEIGHT_TABLE).rows
        terms = [Term(row.cells["term"], 0) for row in rows if row.overflow or has_note(row, WEIGHT_TABLE.columns)]
    if has_table(syntable, SYNTABLE, weights):
        sheet = read_sheet(syntable, SYNTABLE)
        ours = ["term", *tables.synonym_columns(sheet)]
        synonyms = [each for row in sheet.rows if has_note(row, ours) for each in tables.synonyms_in(row, sheet)]
    return Tables(tuple(terms), tuple(synonyms), languages=languages)


def add_rows(
    weights: Path,
    syntable: Path | None,
    terms: Sequence[Term],
    synonyms: Sequence[Synonym],
    languages: tuple[str, ...] = (),
) -> None:
    """Add terms or change their weights, and add synonyms. A term that is there keeps its spelling."""
    current = read_tables(weights, syntable, lambda _: None, languages)
    exact = set(current.exact)
    loose = _key_for(
        [term for term in current.terms if term.term not in exact], current.terms, is_english=not languages
    )

    def key(name: str) -> str:
        return name if name in exact else loose(name)

    merged = {key(term.term): term for term in current.terms}
    for term in terms:
        old = merged.get(key(term.term), term._replace(term=tidy(term.term)))
        merged[key(term.term)] = Term(old.term, term.weight, term.reason or old.reason * (old.weight == term.weight))
    rows, pairs = list(merged.values()), list(current.synonyms)
    find, words_of = TermFinder(rows, is_english=not languages), functools.partial(term_key, is_english=not languages)
    known = {(find(row.term), words_of(row.synonym)) for row in pairs}
    for row in synonyms:
        if (place := find(row.term)) is None:
            raise InputError(f"{weights}: '{row.term}' is not a term, so it can have no synonym. Add it first.")
        if (place, words_of(row.synonym)) not in known:
            known.add((place, words_of(row.synonym)))
            pairs.append(Synonym(rows[place].term, tidy(row.synonym)))
    replace_rows(weights, syntable, Tables(tuple(rows), tuple(pairs), languages=languages))


def replace_rows(weights: Path, syntable: Path | None, wanted: Tables) -> None:
    """Make the files say exactly `wanted`. Surviving rows keep their place and notes, and new ones go at the end."""
    _check(weights, syntable, wanted)
    drafts: dict[Path, bytes] = {}  # nothing is written until both are ready

    def draft(path: Path, layout: Layout, rows: Sequence[Term | Synonym], edits_to: Callable[[Sheet], Edits]) -> None:
        data = drafts.get(path) or (read_bytes(path, layout.kind) if path.exists() else None)
        sheet = sheet_in(data, path, layout) if data else None
        if data and sheet:
            if (edits := edits_to(sheet)) != Edits():
                drafts[path] = (edited_workbook if sheet.title else edited_csv)(data, sheet, edits)
        elif data and not (xlsx.is_workbook(data) and weights == syntable):
            raise layout.missing_from(path)
        elif data or path.suffix.lower() in xlsx.SUFFIXES:
            drafts[path] = with_new_sheet(data, path, layout.title, [layout.columns, *rows])
        else:
            drafts[path] = tables.table_csv(layout, rows)

    draft(weights, WEIGHT_TABLE, wanted.terms, lambda sheet: _term_edits(sheet, wanted.terms, not wanted.languages))
    if syntable:
        cells = list(map(tables.escaped, wanted.synonyms))
        draft(syntable, SYNTABLE, cells, lambda sheet: synonym_edits(sheet, sheet.rows, wanted.synonyms))
    for path, data in drafts.items():
        write_table(path, data)


def _check(weights: Path, syntable: Path | None, wanted: Tables) -> None:
    """Whatever is written must read back."""
    if not wanted.terms:
        raise InputError(f"{weights}: this would leave the weight table with no terms. Keep at least one.")
    place = str(weights)
    for term in wanted.terms:
        tables.parse_weight(repr(float(term.weight)), tables.checked_term(term.term, place), place)
    if wanted.synonyms and syntable is None:
        raise InputError(f"{weights}: its domain has no syntable to hold synonyms. Give it one with the key syntable.")
    place = str(syntable)
    for row in wanted.synonyms:
        tables.checked_term(row.synonym, place)


def _key_for(current: Sequence[Term], others: Sequence[Term] = (), *, is_english: bool) -> Callable[[str], str]:
    case_counts = not all_in_capitals([term.term for term in [*current, *others]])
    return tables.key_within(current, case_counts=case_counts, is_english=is_english)


def _term_edits(sheet: Sheet, terms: Sequence[Term], is_english: bool) -> Edits:
    current = tables.terms_in(sheet, lambda _: None, is_english=is_english)
    key = _key_for(current, terms, is_english=is_english)
    # A new term may have the words of an exact one that stays.
    names = {term.term for term in terms}
    staying = {key(term.term): term.term for term in current if term.term in names}
    if beside := [term for term in terms if staying.get(key(term.term), term.term) != term.term]:
        key = _key_for([*current, *beside], terms, is_english=is_english)
    old, new = ({key(term.term): term for term in each} for each in (current, terms))
    edits, seen = Edits(), set()
    for row in sheet.rows:
        name = key(row.cells["term"])
        was, now = old.get(name), new.get(name)
        if was and now and "reason" not in sheet.columns:
            now = now._replace(reason="")
        if not was or not now or (was != now and name in seen):
            edits.deleted.add(row.line)
        elif was != now:
            cells = {"term": now.term, "weight": now.weight, "reason": now.reason}
            is_same = {"term": row.cells["term"] == now.term, "reason": was.reason == now.reason}
            is_same["weight"] = was.weight == now.weight and row.cells["term"] == was.term
            edits.changed[row.line] = {column: cell for column, cell in cells.items() if not is_same[column]}
        seen.add(name)
    edits.added += [term._asdict() for name, term in new.items() if name not in old]
    if not edits.changed and not edits.added and old.keys() == new.keys():
        return Edits()  # a row "Total" goes only once it is wrong
    if tables.has_decimal_commas(sheet):  # the rows that settled how to read 1,125 may be gone
        for row in sheet.rows:
            if row.line not in edits.deleted and re.fullmatch(r"-?\d+,\d{3}", row.cells["weight"]):
                edits.changed.setdefault(row.line, {}).setdefault("weight", new[key(row.cells["term"])].weight)
    return edits


def synonym_edits(sheet: Sheet, rows: Sequence[Row], synonyms: Sequence[Synonym]) -> Edits:
    """What makes these rows of the sheet list exactly `synonyms`."""
    edits, wanted, present = Edits(), set(synonyms), set()
    for row in rows:
        listed = tables.synonyms_in(row, sheet)
        present.update(listed)
        if (kept := [each for each in listed if each in wanted]) == listed:
            continue
        if kept and not row.overflow:
            edits.changed[row.line] = synonym_cells(sheet, kept)
        else:
            edits.deleted.add(row.line)
            edits.added += [{**row.cells, **synonym_cells(sheet, [each])} for each in kept]
    edits.added += [tables.escaped(row)._asdict() for row in dict.fromkeys(synonyms) if row not in present]
    return edits


def synonym_cells(sheet: Sheet, synonyms: Sequence[Synonym]) -> dict[str, object]:
    cleared = dict.fromkeys(tables.synonym_columns(sheet), "")
    return {**cleared, "synonym": tables.join_synonyms(each.synonym for each in synonyms)}


def edited_csv(data: bytes, sheet: Sheet, edits: Edits) -> bytes:
    lines = [line + "\n" for line in decode_saved(data, sheet.path, "table").removesuffix("\n").split("\n")]
    decimal_mark = "," if "weight" in sheet.columns and tables.has_decimal_commas(sheet) else "."

    def record(cells: list[str], values: Mapping[str, object]) -> str:
        cells += [""] * (len(sheet.columns) - len(cells))
        for name, value in values.items():
            if name in sheet.columns:
                cells[sheet.columns.index(name)] = _text(value, decimal_mark)
        out = io.StringIO()
        csv.writer(out, delimiter=sheet.delimiter, lineterminator="\n").writerow(cells)
        return out.getvalue()

    for row in sheet.rows:
        if row.line in edits.deleted or row.line in edits.changed:
            first = row.line - 1
            rest = (lines[number] for number in range(first, len(lines)))
            reader = csv.reader(rest, delimiter=sheet.delimiter, skipinitialspace=True)
            cells = next(reader)
            text = "" if row.line in edits.deleted else record(cells, edits.changed[row.line])
            lines[first : first + reader.line_num] = [text] + [""] * (reader.line_num - 1)
    # A row may span several lines, so what goes below it goes just above the next.
    starts = [*(row.line for row in sheet.rows), len(lines) + 1]
    for line, rows in sorted(edits.inserted.items()):
        lines[starts[bisect(starts, line)] - 2] += "".join(record([], values) for values in rows)
    return _encoded_like(data, "".join([*lines, *(record([], values) for values in edits.added)]))


def _text(value: object, decimal_mark: str) -> str:
    if isinstance(value, str):
        return tables.guard_comment(str(guard(value)))
    text = repr(value).replace(".", decimal_mark)
    return text + "0" if re.fullmatch(r"-?[1-9]\d*,\d{3}", text) else text  # 1,125 alone has two readings


def _encoded_like(old: bytes, text: str) -> bytes:
    if b"\r\n" in old.replace(b"\0", b""):
        text = text.replace("\n", "\r\n")
    encoding = (detect_encoding(old)["encoding"] or "").lower()
    if encoding in ("utf-16", "utf-32"):  # these codecs would write in the machine's byte order, not the file's
        return f"\ufeff{text}".encode(f"{encoding}-le" if old.startswith(b"\xff") else f"{encoding}-be")
    # A code page was only a guess and cannot hold every term. With the mark, Excel reads UTF-8.
    return text.encode("utf-8" if encoding in ("ascii", "utf-8") else "utf-8-sig")
