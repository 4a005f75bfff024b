"""Writes compiled tables into a curator's files. A three-way merge lets the curator's edits and deletions win."""

from pathlib import Path
from typing import NamedTuple

from crawler.core.messages import Warn, count, some
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs.files import read_bytes, write_whole
from crawler.inputs.sheets import xlsx
from crawler.inputs.table_edits import has_table, noted_rows, read_tables, replace_rows
from crawler.inputs.tables import SYNTABLE, key_within, synonyms_csv, term_key, weights_csv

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


def bases_of(weights: Path, syntable: Path) -> tuple[Path, Path]:
    """A base is CSV under a CSV's name, so it still serves once the curator has saved the table as a workbook."""
    first, second = (
        base_of(path.with_suffix(".csv") if path.suffix.lower() in xlsx.SUFFIXES else path)
        for path in (weights, syntable)
    )
    return (
        (first, second) if first != second else (first.with_suffix(".weights.csv"), first.with_suffix(".syntable.csv"))
    )


def write_tables(new: Tables, weights: Path, syntable: Path, warn: Warn) -> Compiled:
    bases, current = bases_of(weights, syntable), read_tables(weights, syntable, warn)
    has_syntable = has_table(syntable, SYNTABLE, weights)
    # Deleted rows that the ontology has dropped as well are remembered here, in case it takes them up again.
    weights_deleted, syntable_deleted = (path.with_name(f"deleted.{path.name}") for path in bases)
    base = _joined(
        _read_base(bases, current, new if has_syntable else Tables(new.terms), weights, warn),
        _without(read_tables(weights_deleted, syntable_deleted, lambda _: None), current),
    )
    # A missing table is not a deletion of every row: it is written afresh.
    base = Tables(base.terms if current.terms else (), base.synonyms if has_syntable else ())
    merged = merge(base, current, new, noted_rows(weights, syntable))
    if new.is_partial:
        whole = merge(base, current, new, current)
        if names := _names(_without(whole, merged)):
            warn(
                f"{weights}: {some(names)} may come from what was not read, so no row was removed. "
                "Delete any that you no longer want."
            )
        merged = whole
    # Reasons that the curator cleared are no cause to rewrite a file.
    terms = merged.terms if _differ(merged.terms, current.terms) else current.terms
    # The tables go first: after a crash, an old base only makes the ontology's changes look like edits.
    replace_rows(weights, syntable, Tables(terms, merged.synonyms))
    dropped = _without(base, new)
    deleted = _without(dropped, current)
    _keep(weights_deleted, weights_csv(deleted.terms) if deleted.terms else None)
    _keep(syntable_deleted, synonyms_csv(deleted.synonyms) if deleted.synonyms else None)
    # A dropped row that stays in the table stays in the base, so that it follows the ontology if it comes back.
    next_base = _joined(new, _without(dropped, _without(dropped, merged)))
    _keep(bases[0], weights_csv(next_base.terms))
    _keep(bases[1], synonyms_csv(next_base.synonyms))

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


def _read_base(bases: tuple[Path, Path], current: Tables, new: Tables, weights: Path, warn: Warn) -> Tables:
    """Where a compiled table has lost its base, a row that it lacks may have been deleted, and so is not added."""
    base, compiled = read_tables(*bases, lambda _: None), _by_key(new)
    alike = [(term, now) for key, term in _by_key(current).items() if (now := compiled.get(key))]
    has_lost_terms = not bases[0].exists() and (
        any(term.reason == now.reason for term, now in alike)
        or 2 * sum(term.weight == now.weight for term, now in alike) > len(current.terms)
    )
    has_lost_synonyms = not bases[1].exists() and (
        has_lost_terms or 2 * len(_pairs(current).keys() & _pairs(new).keys()) > len(current.synonyms)
    )
    assumed = Tables(new.terms if has_lost_terms else (), new.synonyms if has_lost_synonyms else ())
    if names := _names(_without(assumed, current)):
        warn(
            f"{weights}: {bases[0].parent.name}/ had no record of the last compile, so you are taken to have deleted "
            f"the {count(len(names), 'row')} that your tables lack: {some(names)}. "
            f"Copy any that you want from {bases[0].parent}."
        )
    return _joined(base, assumed)


def _keep(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    elif not path.exists() or read_bytes(path, "table") != data:
        write_whole(path, data)


def _differ(merged: tuple[Term, ...], current: tuple[Term, ...]) -> bool:
    return len(merged) != len(current) or any(
        old not in (new, new._replace(reason="")) for new, old in zip(merged, current, strict=True)
    )


def merge(base: Tables, current: Tables, new: Tables, kept: Tables) -> Tables:
    """`current` with the changes from `base` to `new`, wherever the curator left a row as `base` had it.

    The rows of `kept` stay even if `new` drops them.
    """
    base_terms, current_terms, new_terms = _by_key(base), _by_key(current), _by_key(new)
    base_pairs, current_pairs, new_pairs = _pairs(base), _pairs(current), _pairs(new)
    own_pairs = (current_pairs.keys() - base_pairs.keys()) | _pairs(kept).keys()
    own_terms = {term for term, _ in own_pairs} | _by_key(kept).keys()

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
        elif key in own_terms or term.reason not in (was.reason, "", EDITED):
            terms[key] = term
    terms |= {key: term for key, term in new_terms.items() if key not in base_terms and key not in current_terms}

    synonyms = [
        row
        for pair, row in current_pairs.items()
        if pair in own_pairs or pair in new_pairs or (pair[0] in terms and pair[0] not in new_terms)
    ]
    synonyms += [
        row
        for pair, row in new_pairs.items()
        if pair not in base_pairs and pair not in current_pairs and pair[0] in terms
    ]
    return Tables(tuple(terms.values()), tuple(synonyms))


def _joined(first: Tables, second: Tables) -> Tables:
    rest = _without(second, first)
    return Tables(first.terms + rest.terms, first.synonyms + rest.synonyms)


def _without(each: Tables, other: Tables) -> Tables:
    if not (each.terms or each.synonyms):
        return each
    terms, pairs = _by_key(other), _pairs(other)
    return Tables(
        tuple(term for key, term in _by_key(each).items() if key not in terms),
        tuple(row for pair, row in _pairs(each).items() if pair not in pairs),
    )


def _names(each: Tables) -> list[str]:
    return list(dict.fromkeys([*(term.term for term in each.terms), *(row.synonym for row in each.synonyms)]))


def _by_key(each: Tables) -> dict[str, Term]:
    key = key_within(each.terms)
    return {key(term.term): term for term in each.terms}


def _pairs(each: Tables) -> dict[tuple[str, str], Synonym]:
    return {(term_key(row.term), term_key(row.synonym)): row for row in each.synonyms}
