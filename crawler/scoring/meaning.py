"""How far a page is about a domain's subject, by word vectors.

A page that is near a domain may be nearer still to something else. So the common subjects in subjects/ compete for
the page, and the domain gets each one's share as far as it resembles that subject.
"""

import functools
import heapq
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.core.records import Domain, Meaning, Term
from crawler.scoring import balanced
from crawler.text.vectors import DIMENSIONS, NO_WORD_ROW, Floats, Rows, WordTable, unit, vectors_for

# All that scoring needs of a page's meaning. It is stored, so that new weights need not read the text again.
SUMMARY = np.dtype([("tokens", "<u4"), ("trust", "u1"), ("vector", "i1", DIMENSIONS)])
Summaries = NDArray[np.void]

MOST_TOKENS = 20_000  # of a page, that are read

_LENGTH = 400  # of a stored unit vector
_MOST_TERMS = 2_000
_SHARPNESS = 25  # how strongly the nearest subject wins
_OWN_CLAIM = 0.12  # the domain's own vector competes too, for pages that no subject describes
_SOME_LIKENESS, _FULL_LIKENESS = 0.35, 0.45
_NO_SUBJECT = 0.2  # a page that is no nearer than this to any subject is mostly about none
_TYPICAL_SUBJECTS = 3  # that a table spans
_WORDS_SHOWN = 8
_AGAIN = 1 << 29  # marks the rows of the opening, to count them apart
_LEAST_AND_GREATEST = np.array([-1, 2 * _AGAIN], np.int32)  # so that every run of one row has two ends


class PageWords(NamedTuple):
    """A page's tokens as rows of a table, of the content at most MOST_TOKENS."""

    title: Rows
    content: Rows
    table: WordTable

    def weighed(self) -> tuple[Rows, Floats]:
        """Rows, some more than once, and their weights. Each repeat adds less. The title and opening count again."""
        opening, title = self.content[: balanced.OPENING_TOKENS], self.title[: balanced.OPENING_TOKENS]
        keys = np.concatenate([self.content, opening | _AGAIN, _LEAST_AND_GREATEST])
        keys.sort()
        ends = (keys[1:] != keys[:-1]).nonzero()[0]
        counts = np.concatenate([ends[1:] - ends[:-1], np.ones(len(title))])
        return np.concatenate([keys[ends[1:]] & _AGAIN - 1, title]), np.rint(16 * np.sqrt(counts))


def summarise(page: PageWords) -> tuple[int, int, Floats]:
    """The fields of a SUMMARY."""
    rows, weights = page.weighed()
    # The weights are whole, so sums are exact while they fit the type. The smaller one is twice as quick.
    exact = np.float32 if 127 * weights.sum() < 2**24 else np.float64
    vector = _stored(weights.astype(exact) @ page.table.vectors(rows).astype(exact))
    # Running text in the language is mostly its common words. Vectors say little of anything else.
    sample = np.concatenate([page.title, page.content[:: len(page.content) // 400 + 1]])
    common_share = np.count_nonzero(page.table.are_common(sample)) / (np.count_nonzero(sample != NO_WORD_ROW) + 4)
    return len(page.content), round(255 * min(1.0, max(0.0, 4 * float(common_share) - 1))), vector


def _stored(vectors: NDArray[np.floating]) -> Floats:
    rounded: Floats = (unit(vectors) * _LENGTH).round().clip(-127, 127)
    return rounded


def languages_of(domains: Sequence[Domain]) -> list[str]:
    """A page has one summary for each, in this order."""
    return sorted({domain.meaning.language for domain in domains if domain.meaning})


def vector_of(terms: Sequence[Term], language: str) -> Floats:
    """The unit vector of a table."""
    sample = heapq.nsmallest(
        _MOST_TERMS, balanced.main_terms(terms), key=lambda term: (zlib.crc32(term.encode()), term)
    )
    return unit(sum(map(vectors_for(language).of_text, sample), np.zeros(DIMENSIONS)))


@functools.cache
def common_subjects(language: str) -> Floats:
    vectors, text = vectors_for(language), (Path(__file__).with_name("subjects") / f"{language}.txt").read_text("utf-8")
    lines = [line.split() for line in text.splitlines() if not line.startswith("#")]
    return _stored(np.array([np.sum([vectors.of_text(word) for word in line], axis=0) for line in lines]))


class Subject:
    """What one domain is about."""

    def __init__(self, terms: Sequence[Term], meaning: Meaning, others: Floats | None = None) -> None:
        self.meaning, self.vector = meaning, vector_of(terms, meaning.language)
        self.others = common_subjects(meaning.language) if others is None else others
        likeness = (self.others @ _stored(self.vector) / _LENGTH**2).clip(0)
        spanned = float(likeness @ likeness / max(likeness.max(), _SOME_LIKENESS) ** 2)
        self.breadth = max(spanned / _TYPICAL_SUBJECTS, 0.1)
        self.shares = (likeness / max(likeness.max(), _FULL_LIKENESS)) ** 2  # that it gets of each of the others

    def telling_words(self, page: PageWords) -> list[str]:
        """The page's tokens that pull it furthest toward the domain and the subjects like it."""
        rows, weights = page.weighed()
        rows, which = np.unique(rows, return_inverse=True)
        vectors = page.table.vectors(rows)
        toward = unit(unit(self.shares @ self.others + _OWN_CLAIM * _stored(self.vector)) + self.vector)
        pulls = vectors @ toward * np.bincount(which, weights) * (unit(vectors) @ toward > 0.15)
        best = heapq.nlargest(_WORDS_SHOWN, zip(pulls.tolist(), [page.table.words[row] for row in rows], strict=True))
        return [token for pull, token in best if pull > 0]


class Effect(NamedTuple):
    """What meaning does to pages' values. Each has a row for a page and a column for a domain."""

    fits: Floats  # from 0, for a page about something else, to 1
    factors: Floats  # of the positive terms' strengths
    contributions: Floats  # of meaning alone


class SubjectGroup:
    """Subjects with the same common subjects around them. One product serves all, and none affects another."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        others, own = subjects[0].others, _stored(np.array([each.vector for each in subjects]))
        self._candidates = np.vstack([others, own]).T.astype(np.float32)  # sums of bytes' products stay exact
        self._shares = np.array([each.shares for each in subjects]).T
        self._weights = np.array([each.meaning.weight for each in subjects])
        self._exponents = np.array([each.meaning.exponent for each in subjects])
        self._breadths = np.array([each.breadth for each in subjects])

    def effect(self, pages: Summaries) -> Effect:
        cosines = (pages["vector"].astype(np.float32) @ self._candidates).astype(np.float64) / _LENGTH**2
        odds = np.exp(_SHARPNESS * (cosines - _NO_SUBJECT))
        others, own = odds[:, : len(self._shares)], _OWN_CLAIM * odds[:, len(self._shares) :]
        fits = (others @ self._shares + own) / (others.sum(axis=1, keepdims=True) + own + 1)
        trust, tokens = pages["trust"][:, None] / 255, pages["tokens"][:, None]
        strengths = balanced.meaning_strength(fits, trust, tokens, self._exponents, self._breadths)
        return Effect(fits, balanced.factor(fits, trust).round(3), self._weights * strengths.round(3))


class Subjects(dict[int, Subject]):
    """By the place of each domain that uses meaning."""

    def __init__(self, domains: Sequence[Domain]) -> None:
        used = [(place, each.tables.terms, each.meaning) for place, each in enumerate(domains) if each.meaning]
        super().__init__({place: Subject(terms, meaning) for place, terms, meaning in used})
        self._domains, self._groups = len(domains), []
        for language in languages_of(domains):
            places = [place for place, subject in self.items() if subject.meaning.language == language]
            self._groups.append((np.array(places), SubjectGroup([self[place] for place in places])))

    def effect(self, summaries: Summaries) -> Effect:
        """`summaries` has a row for a page and a column for each of `languages_of`."""
        whole = np.zeros((3, len(summaries), self._domains))
        whole[1] = 1
        for column, (places, group) in enumerate(self._groups):
            whole[:, :, places] = group.effect(summaries[:, column])
        return Effect(*whole)
