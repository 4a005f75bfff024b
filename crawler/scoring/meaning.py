"""How far a page is about a domain's subject, by word vectors.

A page that is near a domain may be nearer still to something else. So the common subjects in subjects/ compete for
the page, and the domain gets each one's share as far as it resembles that subject.
"""

import functools
import heapq
import math
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.core.records import Domain, Meaning, Term
from crawler.scoring import balanced
from crawler.text.vectors import DIMENSIONS, Floats, unit, vectors_for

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


class PageWords(NamedTuple):
    """Folded tokens, of the content at most MOST_TOKENS."""

    title: list[str]
    content: list[str]

    def weights(self) -> dict[str, float]:
        """Each repeat adds less, and the title and the opening count again."""
        counts = Counter(self.content)
        weights = dict(zip(counts, map(_root, counts.values()), strict=True))
        for token, count in Counter(self.content[: balanced.OPENING_TOKENS]).items():
            weights[token] += _root(count)
        for token in self.title[: balanced.OPENING_TOKENS]:
            weights[token] = weights.get(token, 0) + _root(1)
        return weights


@functools.cache
def _root(count: int) -> float:
    return float(round(16 * math.sqrt(count)))  # whole, so that sums are exact


def summarise(page: PageWords, language: str) -> Summaries:
    """An array of one."""
    vectors, weights = vectors_for(language), page.weights()
    vector = _stored(np.fromiter(weights.values(), np.float64, len(weights)) @ vectors.of_tokens(list(weights)))
    # Running text in the language is mostly its common words. Vectors say little of anything else.
    sample = list(filter(str.isalpha, page.title + page.content[:: len(page.content) // 400 + 1]))
    common_share = sum(map(vectors.common.__contains__, sample)) / (len(sample) + 4)
    trust = round(255 * min(1.0, max(0.0, 4 * common_share - 1)))
    return np.array([(len(page.content), trust, vector)], SUMMARY)


def _stored(vectors: Floats) -> Floats:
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


class Effect(NamedTuple):
    """What meaning does to pages' values in one domain."""

    factors: Floats  # of the positive terms' strengths
    contributions: Floats  # of meaning alone


class Subject:
    """What one domain is about."""

    def __init__(self, terms: Sequence[Term], meaning: Meaning, others: Floats | None = None) -> None:
        self.meaning, self.vector = meaning, vector_of(terms, meaning.language)
        others = common_subjects(meaning.language) if others is None else others
        own = _stored(self.vector)
        likeness = (others @ own / _LENGTH**2).clip(0)
        spanned = float(likeness @ likeness / max(likeness.max(), _SOME_LIKENESS) ** 2)
        self.breadth = max(spanned / _TYPICAL_SUBJECTS, 0.1)
        self._candidates = np.vstack([others, own]).T.astype(np.float32)  # sums of bytes' products stay exact
        self._claims = np.append(np.ones(len(others)), _OWN_CLAIM)
        self._shares = self._claims * np.append((likeness / max(likeness.max(), _FULL_LIKENESS)) ** 2, 1)

    def fits(self, pages: Summaries) -> Floats:
        """From 0, for a page about something else, to 1."""
        cosines = (pages["vector"].astype(np.float32) @ self._candidates).astype(np.float64) / _LENGTH**2
        odds = np.exp(_SHARPNESS * (cosines - _NO_SUBJECT))
        fits: Floats = odds @ self._shares / (odds @ self._claims + 1)
        return fits

    def effect(self, pages: Summaries) -> Effect:
        fits, trust = self.fits(pages), pages["trust"] / 255
        strengths = balanced.meaning_strength(fits, trust, pages["tokens"], self.meaning.exponent, self.breadth)
        return Effect(balanced.factor(fits, trust).round(3), self.meaning.weight * strengths.round(3))

    def telling_words(self, page: PageWords) -> list[str]:
        """The page's tokens that pull it furthest toward the domain and the subjects like it."""
        weights = page.weights()
        vectors = vectors_for(self.meaning.language).of_tokens(list(weights))
        toward = unit(unit(self._candidates @ self._shares) + self.vector)
        pulls = (vectors @ toward * list(weights.values()) * (unit(vectors) @ toward > 0.15)).tolist()
        best = heapq.nlargest(_WORDS_SHOWN, zip(pulls, weights, strict=True))
        return [token for pull, token in best if pull > 0]


def subjects_of(domains: Sequence[Domain]) -> dict[int, Subject]:
    """By the place of each domain that uses meaning."""
    return {place: Subject(each.tables.terms, each.meaning) for place, each in enumerate(domains) if each.meaning}
