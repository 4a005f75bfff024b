"""Stored pages under other tables. Text is matched again only for the domains whose matches could differ."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.core.records import Domain
from crawler.core.urls import classify_host, host_of
from crawler.scoring.balanced import main_terms, negative_factor
from crawler.scoring.layout import Layout
from crawler.scoring.matcher import signature
from crawler.scoring.meaning import SUMMARY, Subjects, Summaries, languages_of, summarise
from crawler.scoring.scorer import STEPS, Scorer
from crawler.store.frontier.batch import ScoreRow, array_literal
from crawler.store.repository import bulk, lookup
from crawler.store.repository.bulk import CountBatch, Counts, PageFilter
from crawler.store.repository.versions import first_term_ids
from crawler.store.server.database import Connection


class Rescored(NamedTuple):
    """A batch of pages. The matrices have a row for each page and a column for each domain."""

    ids: Sequence[int]
    counts: Counts
    rel_vals: NDArray[np.float64]
    relevant: NDArray[np.bool_]
    factors: NDArray[np.float64]
    meanings: NDArray[np.float64]
    summaries: Summaries  # with a column for each language

    def rows(self) -> Iterator[tuple[int, ScoreRow]]:
        order = np.argsort(self.counts.page, kind="stable")
        bounds = self.counts.page[order].searchsorted(np.arange(len(self.ids) + 1)).tolist()
        columns = [column[order].tolist() for column in self.counts[1:]]
        for place, (rel_vals, relevant) in enumerate(zip(self.rel_vals.tolist(), self.relevant.tolist(), strict=True)):
            hits = [column[bounds[place] : bounds[place + 1]] for column in columns]
            domains = [domain for domain, is_relevant in enumerate(relevant) if is_relevant]
            effects = self.factors[place].tolist(), self.meanings[place].tolist()
            arrays = map(array_literal, [rel_vals, *hits, *effects])
            yield self.ids[place], ScoreRow._make([*arrays, self.summaries[place].tobytes(), array_literal(domains)])


def rescored(
    connection: Connection, old: Sequence[Domain], new: Sequence[Domain], *, only_hopeful: bool = False
) -> Iterator[Rescored]:
    """Within a transaction. `old` scored the stored pages; changes to the scores after this call are not seen.

    `only_hopeful` may leave out pages that cannot be relevant.
    """
    change = _Change(old, new)
    batches = bulk.count_batches(connection, change.page_filter() if only_hopeful else None)
    return (change.apply(connection, batch) for batch in batches)


class _Change:
    def __init__(self, old: Sequence[Domain], new: Sequence[Domain]) -> None:
        self._new, self._first_ids = new, first_term_ids(new)
        self._weights = np.array([term.weight for domain in new for term in domain.tables.terms])
        self._domain_of = np.arange(len(new)).repeat(np.diff(self._first_ids))
        self._subjects, self._languages = Subjects(new), languages_of(new)
        self._old, self._old_languages = old, languages_of(old)
        self._negative_factors, self._old_negative_factors = _negative_factors(new), _negative_factors(old)
        self._old_weights = np.array([term.weight for domain in old for term in domain.tables.terms])
        old_first_ids = first_term_ids(old)
        self._new_id_of = np.full(old_first_ids[-1], -1)
        self._old_domain_of = np.arange(len(old)).repeat(np.diff(old_first_ids))
        self._to_match = list(range(len(new)))
        for was, first in zip(old, old_first_ids, strict=False):
            for place, now in enumerate(new):
                if now.name == was.name and _counts_alike(was, now) and self._has_summaries(now):
                    self._to_match.remove(place)
                    ids = {term.term: n for n, term in enumerate(now.tables.terms, self._first_ids[place])}
                    for old_id, term in enumerate(was.tables.terms, first):
                        self._new_id_of[old_id] = ids.get(term.term, -1)
        self._scorer = Scorer([new[place] for place in self._to_match]) if self._to_match else None

    def _has_summaries(self, domain: Domain) -> bool:
        return domain.meaning is None or domain.meaning.language in self._old_languages

    def page_filter(self) -> PageFilter | None:
        """While meaning counts as it did, a page can rise above a limit only through a term that has gained weight."""
        new = {domain.name: domain for domain in self._new}
        if self._to_match or any(was.name in new and not _mean_alike(was, new[was.name]) for was in self._old):
            return None
        has_risen = (self._new_id_of >= 0) & (self._weights[self._new_id_of] > self._old_weights)
        limits = [float(new[was.name].rel_lmt) if was.name in new else math.inf for was in self._old]
        return PageFilter(np.flatnonzero(has_risen).tolist(), limits)

    def apply(self, connection: Connection, batch: CountBatch) -> Rescored:
        summaries = np.zeros((len(batch.ids), len(self._languages)), SUMMARY)
        if self._old_languages:
            stored = np.frombuffer(b"".join(batch.summaries), SUMMARY).reshape(len(batch.ids), -1)
            for column, language in enumerate(self._languages):
                if language in self._old_languages:
                    summaries[:, column] = stored[:, self._old_languages.index(language)]
        counts = self._kept_counts(batch)
        if fresh := self._match(connection, batch.ids, summaries):
            columns = zip(counts, zip(*fresh, strict=True), strict=True)
            counts = Counts(*(np.append(kept, np.array(added)) for kept, added in columns))

        _, factors, meanings = self._subjects.effect(summaries)
        of_counts = np.where(self._weights[counts.term] > 0, factors[counts.page, self._domain_of[counts.term]], 1)
        counts = counts._replace(strength=counts.strength * of_counts * self._negative_factors[counts.term])

        rel_vals = self._add_up(counts, meanings)
        relevant = rel_vals > np.array([domain.rel_lmt for domain in self._new])
        if choosy := [(place, domain.extensions) for place, domain in enumerate(self._new) if domain.extensions]:
            rows = np.flatnonzero(relevant.any(axis=1)).tolist()
            pages = bulk.identities(connection, (batch.ids[row] for row in rows))
            hosts = [classify_host(host_of(pages[batch.ids[row]].url)) for row in rows]
            for place, extensions in choosy:
                relevant[rows, place] &= np.array([host.is_among(extensions) for host in hosts], bool)
        return Rescored(batch.ids, counts, rel_vals, relevant, factors, meanings, summaries)

    def _kept_counts(self, batch: CountBatch) -> Counts:
        """Under the new ids, and with the strengths that spelling alone gives."""
        counts = Counts._make(column[self._new_id_of[batch.counts.term] >= 0] for column in batch.counts)
        used = self._old_negative_factors[counts.term]
        if self._old_languages:
            factors = bulk.array_elements(batch.factors, "f8")[0].reshape(len(batch.ids), -1)
            by_meaning = factors[counts.page, self._old_domain_of[counts.term]]
            used = np.where(self._old_weights[counts.term] > 0, by_meaning, used)
        return counts._replace(
            term=self._new_id_of[counts.term], strength=np.rint(counts.strength / used * STEPS) / STEPS
        )

    def _match(
        self, connection: Connection, ids: Sequence[int], summaries: Summaries
    ) -> list[tuple[int, int, int, float]]:
        """Counts as `_kept_counts` gives them. The summaries that were not stored are filled in."""
        if self._scorer is None:
            return []
        places, offsets = {each: n for n, each in enumerate(ids)}, [self._first_ids[each] for each in self._to_match]
        missing = [(column, each) for column, each in enumerate(self._languages) if each not in self._old_languages]
        found = []
        for page_id, _, document in lookup.documents(connection, ids):
            layout, place = Layout(document, [language for _, language in missing]), places[page_id]
            for column, language in missing:
                summaries[place, column] = summarise(layout.page_words[language])
            counts, _ = self._scorer.count(layout)
            found += [(place, offsets[each.domain] + each.term, each.occurrences, each.strength) for each in counts]
        return found

    def _add_up(self, counts: Counts, meanings: NDArray[np.float64]) -> NDArray[np.float64]:
        """To the last digit what the scorer gives: sums that could round the other way are redone as it does them."""
        size = meanings.size
        cells = np.append(counts.page * len(self._new) + self._domain_of[counts.term], np.arange(size))
        parts = np.append(self._weights[counts.term] * counts.strength, meanings)
        sums = np.bincount(cells, parts, size).astype(np.float64)
        error = 1e-6 * np.bincount(cells, np.abs(parts), size)
        rel_vals = np.round(sums, 6) + 0.0
        if len(doubtful := np.flatnonzero(np.abs(sums * 1e6 % 1 - 0.5) <= error)):
            order = cells.argsort()
            starts, ends = (cells[order].searchsorted(doubtful, side) for side in ("left", "right"))
            for cell, start, end in zip(doubtful, starts, ends, strict=True):
                rel_vals[cell] = round(math.fsum(parts[order[start:end]]), 6) + 0.0
        return rel_vals.reshape(meanings.shape)


def _negative_factors(domains: Sequence[Domain]) -> NDArray[np.float64]:
    """By term id. 1 for a term that is not negative."""
    return np.array(
        [negative_factor(each) if term.weight < 0 else 1.0 for each in domains for term in each.tables.terms]
    )


def _counts_alike(was: Domain, now: Domain) -> bool:
    if (was.scoring, was.formula) != (now.scoring, now.formula):
        return False
    return was.tables == now.tables or signature(was.tables) == signature(now.tables)


def _mean_alike(was: Domain, now: Domain) -> bool:
    if was.meaning != now.meaning:
        return False
    return not now.meaning or sorted(main_terms(was.tables.terms)) == sorted(main_terms(now.tables.terms))
