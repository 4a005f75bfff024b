"""Writes compiled tables into a curator's files. A three-way merge lets the curator's edits and deletions win."""

from pathlib import Path
from typing import NamedTuple

from crawler.core import workbooks
from crawler.core.files import read_bytes, write_whole
from crawler.core.records import Synonym, Tables, Term
from crawler.core.table_edits import has_table, read_tables, replace_rows
from crawler.core.tables import SYNTABLE, Warn, synonyms_csv, term_key, weights_csv

EDITED = "set by the curator"


class Compiled(NamedTuple):
    """What `compile` did for one ontology."""

    weights: Path
    syntable: Path
    terms: int
    synonyms: int
    added: int
    removed: int
    reweighted: int
    edits_kept: int


def base_of(path: Path) -> Path:
    """Where the last compiled form of a table is kept, to tell the curator's changes from the ontology's."""
    return path.parent / ".compiled" / path.name


def _bases(weights: Path, syntable: Path) -> tuple[Path, Path]:
    """A base is CSV under a CSV's name, so it still serves once the curator has saved the table as a workbook."""
    first, second = (
        base_of(path.with_suffix(".csv") if path.suffix.lower() in workbooks.SUFFIXES else path)
        for path in (weights, syntable)
    )
    return (
        (first, second) if first != second else (first.with_suffix(".weights.csv"), first.with_suffix(".syntable.csv"))
    )


def write_tables(new: Tables, weights: Path, syntable: Path, warn: Warn) -> Compiled:
    weights_base, syntable_base = _bases(weights, syntable)
    current, base = read_tables(weights, syntable, warn), read_tables(weights_base, syntable_base, lambda _: None)
    # A missing table is not a deletion of every row: it is written afresh.
    base = Tables(base.terms if current.terms else (), base.synonyms if has_table(syntable, SYNTABLE, weights) else ())
    merged = merge(base, current, new)
    # Reasons that the curator cleared are no cause to rewrite a file.
    terms = merged.terms if _differ(merged.terms, current.terms) else current.terms
    # The tables go first: after a crash, an old base only makes the ontology's changes look like edits.
    replace_rows(weights, syntable, Tables(terms, merged.synonyms))
    for path, data in [(weights_base, weights_csv(new.terms)), (syntable_base, synonyms_csv(new.synonyms))]:
        if not path.exists() or read_bytes(path, "table") != data:
            write_whole(path, data)

    before, after, compiled = (
        {key: term.weight for key, term in _by_key(each).items()} for each in (current, merged, new)
    )
    return Compiled(
        weights,
        syntable,
        terms=len(merged.terms),
        synonyms=len(merged.synonyms),
        added=len(after.keys() - before.keys()),
        removed=len(before.keys() - after.keys()),
        reweighted=sum(before[key] != after[key] for key in before.keys() & after.keys()),
        edits_kept=sum(after.get(key) != compiled.get(key) for key in after.keys() | compiled.keys())
        + len(_pairs(merged).keys() ^ {pair for pair in _pairs(new) if pair[0] in after}),
    )


def _differ(merged: tuple[Term, ...], current: tuple[Term, ...]) -> bool:
    return len(merged) != len(current) or any(
        old not in (new, new._replace(reason="")) for new, old in zip(merged, current, strict=True)
    )


def merge(base: Tables, current: Tables, new: Tables) -> Tables:
    """`current` with the changes from `base` to `new`, wherever the curator left a row as `base` had it."""
    base_terms, current_terms, new_terms = _by_key(base), _by_key(current), _by_key(new)
    base_pairs, current_pairs, new_pairs = _pairs(base), _pairs(current), _pairs(new)
    given_synonyms = {term for term, _ in current_pairs.keys() - base_pairs.keys()}

    terms: dict[str, Term] = {}
    for key, term in current_terms.items():
        was, now = base_terms.get(key), new_terms.get(key)
        if was is None or term.weight != was.weight:
            is_stale_reason = was is not None and term.reason == was.reason
            terms[key] = term._replace(reason=EDITED) if is_stale_reason else term
        elif now is not None:
            terms[key] = Term(
                now.term if term.term == was.term else term.term,
                now.weight,
                now.reason if term.reason in (was.reason, "", EDITED) else term.reason,
            )
        elif key in given_synonyms:
            terms[key] = term
    terms |= {key: term for key, term in new_terms.items() if key not in base_terms and key not in current_terms}

    synonyms = [
        row
        for pair, row in current_pairs.items()
        if pair not in base_pairs or pair in new_pairs or (pair[0] in terms and pair[0] not in new_terms)
    ]
    synonyms += [
        row
        for pair, row in new_pairs.items()
        if pair not in base_pairs and pair not in current_pairs and pair[0] in terms
    ]
    return Tables(tuple(terms.values()), tuple(synonyms))


def _by_key(each: Tables) -> dict[str, Term]:
    return {term_key(term.term): term for term in each.terms}


def _pairs(each: Tables) -> dict[tuple[str, str], Synonym]:
    return {(term_key(row.term), term_key(row.synonym)): row for row in each.synonyms}
