"""Reads and writes weight tables and syntables."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from crawler.core.errors import InputError
from crawler.core.messages import Warn
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs.sheets.reading import COMMENT, Layout, Row, Sheet, read_sheet, to_csv
from crawler.text.words import all_in_capitals, pattern_key, tidy, without_vowel_marks, written_tokens

MAX_TERM_LENGTH = 200
MAX_WEIGHT = 1e9

_PLAIN_NAME = re.compile(rf"[A-Za-z0-9][^,;|\\]{{0,{MAX_TERM_LENGTH - 1}}}")
_PLAIN_WEIGHT = re.compile(r"[0-9]\.[0-9]{1,2}")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE)
_GROUPED_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,. '’])\d{3}(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?")
_TWO_WAY_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|REF!|VALUE!|DIV/0!|N/A|ERROR!)")
_SEPARATOR = re.compile(r"[;|]|(?<!\d),|,(?!\d)")  # not the comma of 1,2-ethanediol
_BARE_SEPARATOR = re.compile(rf"(?<!\\)(?:{_SEPARATOR.pattern})")
_ESCAPE = re.compile(r"\\(?=[,;|])")
_SYNONYM_COLUMN = re.compile(r"synonym(?:[ _]?\d+)?", re.IGNORECASE)
# Spreadsheets write a tick box in their own language.
_YES = frozenset("yes y x true 1 exact ✓ ✔ ja wahr waar oui vrai sí sì si sim vero verdadero verdadeiro".split())  # noqa: SIM905
_NO = frozenset("no n false 0 - nein falsch nee onwaar non faux não falso".split())  # noqa: SIM905

WEIGHT_TABLE = Layout("weight table", "weights", ("term", "weight", "reason"))
SYNTABLE = Layout("syntable", "synonyms", ("term", "synonym"))


def term_key(term: str, *, case_counts: bool = True, is_english: bool = True) -> str:
    """Equal for terms that match the same words; empty for text that can match nothing.

    Outside English "Kurs" is not the plural of "Kur", so the key has a second line with the words' own endings.
    """
    key = pattern_key(term, case_counts=case_counts)
    return key if is_english or not key else key + "\n" + without_vowel_marks(" ".join(written_tokens(term)).lower())


def key_within(terms: Iterable[Term], *, case_counts: bool = True, is_english: bool = True) -> Callable[[str], str]:
    """`term_key`, but it tells apart those of a table's terms that only the mark `exact` keeps apart."""
    first: dict[str, str] = {}
    key_of = functools.partial(term_key, case_counts=case_counts, is_english=is_english)
    keys = {term.term: key_of(term.term) for term in terms}
    keys |= {name: name for name, key in keys.items() if first.setdefault(key, name) != name}
    return lambda name: keys.get(name) or key_of(name)


class TermFinder:
    """Gives the place in a weight table of the term that a syntable names, in whatever case or number.

    The terms in `exact` are found only as they are written.
    """

    def __init__(self, terms: Sequence[Term], *, is_english: bool = True, exact: Collection[str] = ()) -> None:
        self._exact = {term.term: place for place, term in enumerate(terms)}
        self._terms, self._marked = terms, set(exact)
        self._key = functools.partial(term_key, case_counts=False, is_english=is_english)

    @functools.cached_property
    def _loose(self) -> dict[str, int]:
        return {self._key(term.term): place for place, term in enumerate(self._terms) if term.term not in self._marked}

    def __call__(self, name: str) -> int | None:
        return self._exact[name] if name in self._exact else self._loose.get(self._key(name))


def read_weights(path: Path, warn: Warn) -> tuple[Term, ...]:
    return read_weight_table(path, warn).terms


def read_weight_table(path: Path, warn: Warn, *, is_english: bool = True) -> Tables:
    """The terms, and those of them that are marked as exact."""
    sheet = read_sheet(path, WEIGHT_TABLE)
    if terms := terms_in(sheet, warn, is_english=is_english):
        return Tables(terms, exact=tuple(row.cells["term"] for row in sheet.rows if is_exact(row, sheet)))
    raise InputError(f"{path}: this weight table has no terms. Add rows below the header.")


def has_decimal_commas(sheet: Sheet) -> bool:
    cells = (row.cells["weight"] for row in sheet.rows)
    return any("," in cell and re.fullmatch(r"-?(?:0,\d+|\d+,\d\d?)", cell) for cell in cells)


def is_exact(row: Row, sheet: Sheet) -> bool:
    """What the optional column `exact` says."""
    cell = row.cells.get("exact", "")
    if cell and cell.casefold() not in _YES | _NO:
        raise InputError(f"{sheet.place(row)}: the column exact has '{cell[:40]}'. Write yes, or leave it empty.")
    return cell.casefold() in _YES


def terms_in(sheet: Sheet, warn: Warn, *, is_english: bool = True) -> tuple[Term, ...]:
    """Rows that match the same words are one term."""
    case_counts = not all_in_capitals([row.cells["term"] for row in sheet.rows])
    terms: dict[str, tuple[Term, int]] = {}
    decimal_commas = has_decimal_commas(sheet)
    above: list[float] = []
    for row in sheet.rows:
        place = sheet.place(row)
        name = checked_term(sheet.trusted(row, "term"), place)
        term = Term(name, weight_in(row, sheet, has_decimal_commas=decimal_commas), row.cells.get("reason", ""))
        if row is sheet.rows[-1] and _is_total(term, above):
            warn(f"{place}: '{name}' is the sum of the weights above it, so it is not read as a term.")
            break
        above.append(term.weight)
        key = name if is_exact(row, sheet) else term_key(name, case_counts=case_counts, is_english=is_english)
        earlier, line = terms.setdefault(key, (term, row.line))
        if earlier.weight == term.weight:
            continue
        if earlier.term.casefold() == term.term.casefold():
            raise InputError(f"{place}: '{term.term}' already has another weight on line {line}. Keep one of the rows.")
        warn(f"{place}: '{term.term}' matches the same words as '{earlier.term}' on line {line}; the heavier counts.")
        if term.weight > earlier.weight:
            terms[key] = (term, row.line)
    return tuple(term for term, _ in terms.values())


def _is_total(last: Term, above: list[float]) -> bool:
    is_named_so = last.term.lower().rstrip(":") in ("total", "totals", "grand total", "sum")
    return is_named_so and len(above) > 2 and math.isclose(last.weight, math.fsum(above), rel_tol=1e-3)


def checked_term(text: str, place: str) -> str:
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InputError(f"{place}: '{text}' is a spreadsheet's error, not a term. Type the term again.")
    if len(text) > MAX_TERM_LENGTH:
        raise InputError(f"{place}: '{text[:40]}…' is over {MAX_TERM_LENGTH} characters. Shorten it.")
    if not _can_match(text):
        raise InputError(f"{place}: this row has no term. Fill it in or delete the row.")
    return text


def _can_match(text: str) -> bool:
    return (text[:1].isascii() and text[:1].isalnum()) or bool(term_key(text))


def weight_in(row: Row, sheet: Sheet, *, has_decimal_commas: bool) -> float:
    term, cell, place = row.cells["term"], sheet.trusted(row, "weight"), sheet.place(row)
    if _PLAIN_WEIGHT.fullmatch(cell) or ("weight" in row.typed and row.typed["weight"].is_number):
        return parse_weight(cell, term, place)
    following = sheet.columns[sheet.columns.index("weight") + 1 :]
    after = [*(row.cells[name] for name in following), *row.overflow]
    is_out_of_step = row.overflow or following[:1] == ["reason"]
    if sheet.delimiter == "," and is_out_of_step and after[0].isdigit() and cell.lstrip("+-").isdigit():
        raise InputError(f"{place}: the weight of '{term}' is split by a comma. Write it as {cell}.{after[0]}.")
    return parse_weight(cell, term, place, has_decimal_commas=has_decimal_commas)


def parse_weight(cell: str, term: str, place: str, *, has_decimal_commas: bool = False) -> float:
    """A number as people and spreadsheets of any country write it, unless it has two readings."""
    if _PLAIN_WEIGHT.fullmatch(cell):  # as nearly all are
        return float(cell)
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-").strip().removeprefix("'")
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)  # accountants' negatives
    is_percentage = text.endswith("%")
    text = text.removesuffix("%").strip()
    if two_way := _TWO_WAY_NUMBER.fullmatch(text):
        decimal_mark = "," if has_decimal_commas else "."
        if two_way[1] != decimal_mark:
            readings = f"{text.replace(two_way[1], '')} or {text.replace(two_way[1], decimal_mark)}"
            raise InputError(f"{place}: the weight '{cell}' of '{term}' can be read in two ways. Write {readings}.")
    elif grouped := _GROUPED_NUMBER.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    if not _NUMBER.fullmatch(text):
        problem = f"the weight '{cell[:40]}', which is not a number" if cell else "no weight"
        raise InputError(f"{place}: '{term}' has {problem}. Write a number such as 0.8.")
    weight = float(text.replace(",", "."))
    if abs(weight) > MAX_WEIGHT:
        raise InputError(f"{place}: the weight of '{term}' is too large. Keep weights within ±{MAX_WEIGHT:,.0f}.")
    return round(weight / 100, 12) if is_percentage else weight


def read_synonyms(path: Path) -> tuple[Synonym, ...]:
    return read_syntable(path).synonyms


def read_syntable(path: Path) -> Tables:
    """The synonyms, and those of them that are marked as exact."""
    sheet = read_sheet(path, SYNTABLE)
    synonyms = dict.fromkeys(synonym for row in sheet.rows for synonym in synonyms_in(row, sheet))
    exact = [each.synonym for row in sheet.rows if is_exact(row, sheet) for each in synonyms_in(row, sheet)]
    return Tables((), tuple(synonyms), exact=tuple(exact))


def synonym_columns(sheet: Sheet) -> list[str]:
    return list(filter(_SYNONYM_COLUMN.fullmatch, sheet.columns))


def synonyms_in(row: Row, sheet: Sheet) -> list[Synonym]:
    if sheet.columns == ["term", "synonym"] and sheet.delimiter and not row.overflow:
        term, synonym = row.cells.values()
        if _PLAIN_NAME.fullmatch(term) and _PLAIN_NAME.fullmatch(synonym):  # as in most rows of a large table
            return [Synonym(term, synonym)]
    place, columns = sheet.place(row), synonym_columns(sheet)
    term = checked_term(sheet.trusted(row, "term"), place)
    if sheet.delimiter and not row.cells["synonym"] and re.search("[,;|]", term):
        raise InputError(f"{place}: '{term}' is all in one cell. Put {sheet.delimiter!r} before the synonym.")
    cells: list[str] = []
    for column in columns:
        cell, typed = sheet.trusted(row, column), row.typed.get(column)
        cells += map(tidy, typed.text.split("\n")) if typed and "\n" in typed.text else [cell]  # a line for each
    if sheet.columns[-1] in columns:
        cells += row.overflow
    elif row.overflow and sheet.delimiter:
        raise InputError(f"{place}: this row has more cells than the header. Quote any cell that holds a list.")
    # Typed into a CSV file without quotation marks, an escaped delimiter still ends its cell.
    cells = "\n".join(filter(None, cells)).replace("\\\n", f"\\{sheet.delimiter or ','} ").split("\n")
    names = [name for cell in cells for name in split_synonyms(cell)]
    return [Synonym(term, checked_term(name, place)) for name in names if _can_match(name)]


def split_synonyms(cell: str) -> list[str]:
    """A backslash before a separator makes it a part of the synonym."""
    names = _BARE_SEPARATOR.split(cell)
    return [(_ESCAPE.sub("", name) if "\\" in name else name).strip() for name in names]


def join_synonyms(names: Iterable[str]) -> str:
    return "; ".join(_SEPARATOR.sub(r"\\\g<0>", name) for name in names)


def escaped(row: Synonym) -> Synonym:
    """The row as a file holds it."""
    return Synonym(row.term, join_synonyms([row.synonym])) if _SEPARATOR.search(row.synonym) else row


def reads_back(compiled: Tables) -> bool:
    """True if the CSV files of these tables, whose terms match different words, are sure to be read as they are."""
    names = [term.term for term in compiled.terms]
    every_name = "\n".join(["", *names, *(row.synonym for row in compiled.synonyms), ""])
    is_special = re.search(r"\\|\n(?:['#`]|synonym\n)", every_name, re.IGNORECASE)
    return not (is_special or all_in_capitals(names) or re.search("total|sum", names[-1], re.IGNORECASE))


def weights_csv(terms: Iterable[Term]) -> bytes:
    return table_csv(WEIGHT_TABLE, terms)


def synonyms_csv(synonyms: Iterable[Synonym]) -> bytes:
    return table_csv(SYNTABLE, map(escaped, synonyms))


def table_csv(layout: Layout, rows: Iterable[Term | Synonym]) -> bytes:
    guarded = ([guard_comment(row.term), *row[1:]] if row.term.startswith(COMMENT) else row for row in rows)
    return to_csv([layout.columns, *guarded]).encode()


def guard_comment(cell: str) -> str:
    return f"'{cell}" if cell.startswith(COMMENT) else cell
