"""Writes compiled tables into a curator's files. A three-way merge lets the curator's edits and deletions win."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from crawler.core.collector import collector_paused
from crawler.core.messages import Warn, count, some
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs.files import read_bytes, write_whole
from crawler.inputs.sheets import xlsx
from crawler.inputs.sheets.reading import parsing_once, to_csv
from crawler.inputs.table_edits import has_table, noted_rows, read_tables, replace_rows
from crawler.inputs.tables import SYNTABLE, key_within, synonyms_csv, term_key, weights_csv
from crawler.ontology.reasons import IMPLIED, LIGHT_SYNONYM

EDITED = "set by the curator"


class Change(NamedTuple):
    """Of one row of a table. A weight is None where the row is not there, and in a syntable."""

    change: str  # added, removed or reweighted
    term: str
    synonym: str = ""
    old_weight: float | None = None
    new_weight: float | None = None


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
    changes: list[Change]  # none for tables that were written afresh


class _Rows(NamedTuple):
    """Tables whose rows are filed under the words that they match."""

    terms: dict[str, Term]
    pairs: dict[tuple[str, str], Synonym]

    @classmethod
    def of(cls, tables: Tables, compiled: Iterable[Term] = ()) -> "_Rows":
        exact, words_of = set(tables.exact), functools.partial(term_key, is_english=not tables.languages)
        # Of "window" and the exact "Windows", the ontology's row is the one that it spells so, or else the inexact.
        spelt = {term.term for term in compiled} if exact else set()
        in_order = sorted(tables.terms, key=lambda term: (term.term not in spelt, term.term in exact))
        key = key_within(in_order, is_english=not tables.languages)
        keys = {term.term: key(term.term) for term in tables.terms}
        pairs = {(keys.get(row.term) or words_of(row.term), words_of(row.synonym)): row for row in tables.synonyms}
        return cls({keys[term.term]: term for term in tables.terms}, pairs)

    def without(self, other: "_Rows") -> "_Rows":
        if self is other:
            return _Rows({}, {})
        return _Rows(
            {key: term for key, term in self.terms.items() if key not in other.terms},
            {pair: row for pair, row in self.pairs.items() if pair not in other.pairs},
        )

    def joined(self, other: "_Rows") -> "_Rows":
        rest = other.without(self)
        return _Rows(self.terms | rest.terms, self.pairs | rest.pairs)

    def words(self) -> set[str]:
        return {*self.terms, *(word for _, word in self.pairs)}

    def names(self) -> list[str]:
        names = [*(term.term for term in self.terms.values()), *(row.synonym for row in self.pairs.values())]
        return list(dict.fromkeys(names))


def changes_file(weights: Path) -> Path:
    """Lists what the last compile that changed these tables did to them."""
    return base_of(weights.with_name(f"changes.{weights.stem}.csv"))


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


@collector_paused()
@parsing_once()
def write_tables(compiled: Tables, weights: Path, syntable: Path, warn: Warn) -> Compiled:
    bases, paths, new = bases_of(weights, syntable), (weights, syntable), _Rows.of(compiled)
    languages = compiled.languages
    # Reading a large table takes long, and a file that holds just what another does need not be read.
    as_csv = weights_csv(compiled.terms), synonyms_csv(compiled.synonyms)
    on_disk, base_on_disk = _contents(paths), _contents(bases)
    on_file = compiled if on_disk == as_csv else read_tables(*paths, warn, languages)
    current = new if on_file is compiled else _Rows.of(on_file, compiled.terms)
    if base_on_disk in (as_csv, on_disk):
        base = new if base_on_disk == as_csv else current
    else:
        base = _Rows.of(read_tables(*bases, lambda _: None, languages))
    has_syntable = has_table(syntable, SYNTABLE, weights)
    # Deleted rows that the ontology has dropped as well are remembered here, in case it takes them up again.
    weights_deleted, syntable_deleted = (path.with_name(f"deleted.{path.name}") for path in bases)
    if None in base_on_disk:
        base = base.joined(_assumed_base(bases, current, new if has_syntable else _Rows(new.terms, {}), weights, warn))
    base = base.joined(
        _Rows.of(read_tables(weights_deleted, syntable_deleted, lambda _: None, languages)).without(current)
    )
    # A missing table is not a deletion of every row: it is written afresh.
    base = _Rows(base.terms if current.terms else {}, base.pairs if has_syntable else {})
    may_lose_rows = any(current.without(new)) or any(base.without(new))
    merged = _merge(base, current, new, _Rows.of(noted_rows(*paths, languages) if may_lose_rows else Tables(())))
    if compiled.is_partial:
        whole = _merge(base, current, new, _lacking(current, new).joined(merged))
        if names := whole.without(merged).names():
            warn(
                f"{weights}: {some(names)} may come from what was not read, so no row was removed. "
                "Delete any that you no longer want."
            )
        merged = whole
    # Reasons that the curator cleared are no cause to rewrite a file.
    terms = tuple(merged.terms.values())
    terms = terms if _differ(terms, on_file.terms) else on_file.terms
    # The tables go first: after a crash, an old base only makes the ontology's changes look like edits.
    if not has_syntable or (terms, merged.pairs) != (on_file.terms, current.pairs):
        replace_rows(*paths, Tables(terms, tuple(merged.pairs.values()), languages=languages))
    dropped = base.without(new)
    deleted = dropped.without(current)
    _keep(weights_deleted, weights_csv(deleted.terms.values()) if deleted.terms else None)
    _keep(syntable_deleted, synonyms_csv(deleted.pairs.values()) if deleted.pairs else None)
    # A dropped row that stays in the table stays in the base, so that it follows the ontology if it comes back.
    if any(staying := dropped.without(dropped.without(merged))):
        next_base = new.joined(staying)
        as_csv = weights_csv(next_base.terms.values()), synonyms_csv(next_base.pairs.values())
    _keep(bases[0], as_csv[0])
    _keep(bases[1], as_csv[1])
    if changes := list(_changes(current, merged)) if current.terms else []:
        _keep(changes_file(weights), to_csv([Change._fields, *changes]).encode())
    return Compiled(
        weights,
        syntable,
        terms=len(merged.terms),
        synonyms=len(merged.pairs),
        added=len(merged.terms.keys() - current.terms.keys()),
        removed=len(current.terms.keys() - merged.terms.keys()),
        reweighted=sum(each.change == "reweighted" for each in changes),
        edits_kept=sum(_weight(merged, key) != _weight(new, key) for key in merged.terms.keys() | new.terms.keys())
        + len(merged.pairs.keys() ^ {pair for pair in new.pairs if pair[0] in merged.terms}),
        changes=changes,
    )


def _weight(rows: _Rows, key: str) -> float | None:
    return rows.terms[key].weight if key in rows.terms else None


def _lacking(current: _Rows, new: _Rows) -> _Rows:
    """The rows whose words are nowhere in `new`."""
    words = new.words()
    return _Rows(
        {key: term for key, term in current.terms.items() if key not in words},
        {pair: row for pair, row in current.pairs.items() if pair[1] not in words},
    )


def _changes(old: _Rows, new: _Rows) -> Iterator[Change]:
    gone, come = old.without(new), new.without(old)
    yield from (Change("removed", term.term, old_weight=term.weight) for term in gone.terms.values())
    yield from (Change("added", term.term, new_weight=term.weight) for term in come.terms.values())
    for key, term in new.terms.items():
        if (was := _weight(old, key)) not in (None, term.weight):
            yield Change("reweighted", term.term, "", was, term.weight)
    yield from (Change("removed", *row) for row in gone.pairs.values())
    yield from (Change("added", *row) for row in come.pairs.values())


def _contents(paths: tuple[Path, Path]) -> tuple[bytes | None, ...]:
    return tuple(read_bytes(path, "table") if path.exists() else None for path in paths)


def _assumed_base(bases: tuple[Path, Path], current: _Rows, new: _Rows, weights: Path, warn: Warn) -> _Rows:
    """Where a compiled table has lost its base, a row that it lacks may have been deleted, and so is not added."""
    alike = [(term, now) for key, term in current.terms.items() if (now := new.terms.get(key))]
    has_lost_terms = not bases[0].exists() and (
        any(term.reason == now.reason for term, now in alike)
        or 2 * sum(term.weight == now.weight for term, now in alike) > len(current.terms)
    )
    has_lost_synonyms = not bases[1].exists() and (
        has_lost_terms or 2 * len(current.pairs.keys() & new.pairs.keys()) > len(current.pairs)
    )
    assumed = _Rows(new.terms if has_lost_terms else {}, new.pairs if has_lost_synonyms else {})
    if names := assumed.without(current).names():
        warn(
            f"{weights}: {bases[0].parent.name}/ had no record of the last compile, so you are taken to have deleted "
            f"the {count(len(names), 'row')} that your tables lack: {some(names)}. "
            f"Copy any that you want from {bases[0].parent}."
        )
    return assumed


def _keep(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    elif not path.exists() or read_bytes(path, "table") != data:
        write_whole(path, data)


def _differ(merged: tuple[Term, ...], current: tuple[Term, ...]) -> bool:
    return len(merged) != len(current) or any(
        old not in (new, new._replace(reason="")) for new, old in zip(merged, current, strict=True)
    )


def _merge(base: _Rows, current: _Rows, new: _Rows, kept: _Rows) -> _Rows:
    """`current` with the changes from `base` to `new`, wherever the curator left a row as `base` had it.

    The rows of `kept` stay even if `new` drops them. An edit follows its word from one table to the other.
    """
    if not (any(base) or any(current)):
        return new
    own_pairs = (current.pairs.keys() - base.pairs.keys()) | kept.pairs.keys()
    terms = dict(_surviving_terms(base, current, new, {term for term, _ in own_pairs} | kept.terms.keys()))
    # A deleted term's synonyms stopped counting with it.
    counted = {word: owner for owner, word in current.pairs if owner in current.terms}
    deleted = base.words() - current.terms.keys() - counted.keys() if current.terms else set()
    for key, term in new.terms.items():
        if key in base.terms or key in current.terms:
            continue
        if term.reason.startswith(IMPLIED) and (key in deleted or (counted.get(key), key) in own_pairs):
            continue
        if term.reason.startswith(LIGHT_SYNONYM) and (owner := counted.get(key)) in base.terms:
            chosen = current.terms[owner].weight
            if chosen != base.terms[owner].weight and chosen < term.weight:
                term = Term(term.term, chosen, EDITED)
        terms[key] = term

    # A synonym that several terms had stays with the one that the curator left it to.
    passed_over = {word for owner, word in new.pairs.keys() & base.pairs.keys() if not _counts(current, owner, word)}
    pairs = {
        pair: row
        for pair, row in current.pairs.items()
        if pair in own_pairs
        or pair in new.pairs
        or (pair[0] in terms and (pair[0] not in new.terms or pair[1] in passed_over))
    }
    deleted &= base.terms.keys()
    for pair, row in new.pairs.items():
        if pair not in base.pairs and pair not in current.pairs and pair[0] in terms and pair[1] not in deleted:
            pairs[pair] = row
    return _Rows(terms, pairs)


def _counts(rows: _Rows, owner: str, word: str) -> bool:
    return owner in rows.terms and (owner, word) in rows.pairs


def _surviving_terms(base: _Rows, current: _Rows, new: _Rows, kept: set[str]) -> Iterator[tuple[str, Term]]:
    # Earlier versions gave a light synonym a row in each table. To delete either is to delete the word.
    unlisted = {word for _, word in base.pairs} - {word for _, word in current.pairs}
    for key, term in current.terms.items():
        was, now = base.terms.get(key), new.terms.get(key)
        if was is None or term.weight != was.weight:
            is_stale_reason = was is not None and term.reason == was.reason
            yield key, term._replace(reason=EDITED) if is_stale_reason else term
            continue
        has_own_reason = term.reason not in (was.reason, "", EDITED)
        if now and not (key in unlisted and was.reason.startswith(LIGHT_SYNONYM)):
            name = now.term if term.term == was.term else term.term
            yield key, Term(name, now.weight, term.reason if has_own_reason else now.reason)
        elif key in kept or has_own_reason:
            yield key, term
