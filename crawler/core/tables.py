"""Reads and writes weight tables and syntables."""

import functools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from crawler.core.errors import InputError
from crawler.core.records import Synonym, Term
from crawler.core.sheets import Row, Sheet, read_sheet, to_csv
from crawler.core.words import all_in_capitals, term_pattern

MAX_TERM_LENGTH = 200
MAX_WEIGHT = 1e9

_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE)
_SYNONYM_SEPARATOR = re.compile(r"[;|]|,(?!\d{3})")
_WEIGHT_COLUMNS = ("term", "weight", "reason")

Warn = Callable[[str], None]
Notes = Mapping[str, Mapping[str, str]]  # by term, the cells of the columns that a curator added


def term_key(term: str, *, case_counts: bool = True) -> str:
    """Equal for terms that match the same words; empty for text that can match nothing."""
    pattern = term_pattern(term, case_counts=case_counts)
    return pattern.key if pattern else ""


class TermFinder:
    """Gives the place in a weight table of the term that a syntable names, in whatever case or number."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._exact = {term.term: place for place, term in enumerate(terms)}
        self._terms = terms

    @functools.cached_property
    def _loose(self) -> dict[str, int]:
        return {term_key(term.term, case_counts=False): place for place, term in enumerate(self._terms)}

    def __call__(self, name: str) -> int | None:
        return self._exact[name] if name in self._exact else self._loose.get(term_key(name, case_counts=False))


def read_weights(path: Path, warn: Warn) -> tuple[Term, ...]:
    sheet = read_sheet(path, "weight table", ["term", "weight"])
    case_counts = not all_in_capitals([row.cells["term"] for row in sheet.rows])
    terms: dict[str, tuple[Term, int]] = {}
    for row in sheet.rows:
        place = f"{path}, line {row.line}"
        term = Term(_checked_term(row.cells["term"], place), _weight(row, sheet, place), row.cells.get("reason", ""))
        key = term_key(term.term, case_counts=case_counts)
        earlier, line = terms.setdefault(key, (term, row.line))
        if earlier.weight == term.weight:
            continue
        if earlier.term.casefold() == term.term.casefold():
            raise InputError(f"{place}: '{term.term}' already has another weight on line {line}. Keep one of the rows.")
        warn(f"{place}: '{term.term}' matches the same words as '{earlier.term}' on line {line}; the heavier counts.")
        if term.weight > earlier.weight:
            terms[key] = (term, row.line)
    if not terms:
        raise InputError(f"{path}: this weight table has no terms. Add rows below the header.")
    return tuple(term for term, _ in terms.values())


def _checked_term(text: str, place: str) -> str:
    if len(text) > MAX_TERM_LENGTH:
        raise InputError(f"{place}: '{text[:40]}…' is over {MAX_TERM_LENGTH} characters. Shorten it.")
    if not term_key(text):
        raise InputError(f"{place}: this row has no term. Fill it in or delete the row.")
    return text


def _weight(row: Row, sheet: Sheet, place: str) -> float:
    term, cell = row.cells["term"], row.cells["weight"]
    after = [*list(row.cells.values())[list(row.cells).index("weight") + 1 :], *row.overflow]
    if sheet.delimiter == "," and row.overflow and after[0].isdigit() and cell.lstrip("+-").isdigit():
        raise InputError(f"{place}: the weight of '{term}' is split by a comma. Write it as {cell}.{after[0]}.")
    text = cell.replace("−", "-").replace("–", "-").removeprefix("'")
    is_percentage = text.endswith("%")
    text = text.removesuffix("%").strip()
    if not _NUMBER.fullmatch(text):
        problem = f"the weight '{cell}', which is not a number" if cell else "no weight"
        raise InputError(f"{place}: '{term}' has {problem}. Write a number such as 0.8.")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        readings = f"{text.replace(',', '')} or {text.replace(',', '.')}"
        raise InputError(f"{place}: the weight '{cell}' of '{term}' can be read in two ways. Write {readings}.")
    weight = float(text.replace(",", "."))
    if not math.isfinite(weight) or abs(weight) > MAX_WEIGHT:
        raise InputError(f"{place}: the weight of '{term}' is too large. Keep weights within ±{MAX_WEIGHT:,.0f}.")
    return round(weight / 100, 12) if is_percentage else weight


def read_notes(path: Path) -> Notes:
    rows = read_sheet(path, "weight table", ["term", "weight"]).rows
    return {
        row.cells["term"]: {name: cell for name, cell in row.cells.items() if name and name not in _WEIGHT_COLUMNS}
        for row in rows
    }


def read_synonyms(path: Path) -> tuple[Synonym, ...]:
    synonyms = []
    for row in read_sheet(path, "syntable", ["term", "synonym"]).rows:
        place = f"{path}, line {row.line}"
        term = _checked_term(row.cells["term"], place)
        for cell in (row.cells["synonym"], *row.overflow):
            names = filter(term_key, map(str.strip, _SYNONYM_SEPARATOR.split(cell)))
            synonyms += [Synonym(term, _checked_term(name, place)) for name in names]
    return tuple(dict.fromkeys(synonyms))


def is_one_synonym(text: str) -> bool:
    """False for text that a syntable's reader would take for a list."""
    return not _SYNONYM_SEPARATOR.search(text)


def weights_csv(terms: Iterable[Term], notes: Notes | None = None) -> bytes:
    notes = notes or {}
    added = list(dict.fromkeys(name for cells in notes.values() for name in cells))
    rows = [[*term, *(notes.get(term.term, {}).get(name, "") for name in added)] for term in terms]
    return to_csv([[*_WEIGHT_COLUMNS, *added], *rows]).encode()


def synonyms_csv(synonyms: Iterable[Synonym]) -> bytes:
    return to_csv([("term", "synonym"), *synonyms]).encode()
