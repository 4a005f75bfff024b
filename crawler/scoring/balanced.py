"""The balanced formula and its default limit. docs/explanation/scoring.md explains both.

The functions take arrays as well as numbers, so that benchmarks.fit_scoring fits the very code that scores.
"""

import heapq
import math
import re
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

from crawler.core.records import Domain, Tables, Term
from crawler.text.frequencies import Commonness

FORMULA = 2  # raise it with any change of a score, since stored scores and pinned limits go by it
OPENING_TOKENS = 150
NEGATIVE_FACTOR = 5  # a neighbouring subject shares many terms with the domain, and few of its own are listed

_PADDING_TOKENS = 60  # so that one match does not make a very short page dense
_MAIN_SHARE = 0.25
_PHRASE_RARITY = 0.001  # most phrases in an ontology are hardly ever written just so
_LATIN_WORD = re.compile(r"\b[A-Za-z\u00c0-\u024f]+\b")  # nothing else has a word vector

Numbers = Any  # a float, or an array of them


class Constants(NamedTuple):
    """Fitted by benchmarks.fit_scoring."""

    limit: float = 1.13
    limit_by_rarity: float = 0.0271
    half_limit_terms: float = 7.85
    plain_limit_by_reach: float = 0.218
    least_factor: float = 0.432
    factor_by_fit: float = 1.51
    meaning: float = 2.69
    exponent: float = 1.02
    exponent_by_rarity: float = 0.523
    exponent_by_reach: float = 1.69
    exponent_by_breadth: float = 2.65
    exponent_by_length: float = 0.631


FITTED = Constants()


def is_outdated(domain: Domain) -> bool:
    """Its stored scores are by an earlier formula, which nothing can compute any more."""
    return domain.scoring == "balanced" and domain.formula != FORMULA


def strength(in_content: Numbers, in_opening: Numbers, in_title: Numbers, tokens: Numbers) -> Numbers:
    """What a term earns on a page for each unit of its weight, from 0 to 2, before the page's meaning is considered."""
    opening = tokens - (tokens > OPENING_TOKENS) * (tokens - OPENING_TOKENS)
    evidence = 48 * in_content / (tokens + _PADDING_TOKENS)
    evidence += (32 * in_opening**0.5 + 40 * (in_title > 0)) / (opening + _PADDING_TOKENS)
    return 2 * evidence / (evidence + 1)


def scale_of(terms: Sequence[Term]) -> float:
    """The weight of a table's heavy terms, which no single weight decides. 0 if none is above 0."""
    heaviest, *others = [weight for weight in heapq.nlargest(5, (term.weight for term in terms)) if weight > 0] or [0]
    heavy = [weight for weight in others if weight >= others[0] * _MAIN_SHARE]
    return max(statistics.fmean(heavy or [heaviest]), heaviest / 4)


def main_terms(terms: Sequence[Term]) -> list[str]:
    """Those that say what the domain is about. How their weights differ plays no part in that."""
    least = scale_of(terms) * _MAIN_SHARE * (1 - 1e-9)
    return [term.term for term in terms if term.weight > 0 and term.weight >= least]


class Profile(NamedTuple):
    """What kind of table a domain has. Specialist terms are rare, and those of a broad subject have a wide reach."""

    scale: float
    terms: int  # the main ones, as for the rest
    rarity: float
    reach: float
    languages: tuple[str, ...]  # the domain's own, or else the likeliest; none if most terms have no Latin word

    def default_limit(self, by: Constants = FITTED, *, has_meaning: bool) -> float:
        """Most pages of a broad subject have few of its terms, so with no meaning to find them the limit is lower."""
        size = self.terms / (self.terms + by.half_limit_terms)
        easing = 0 if has_meaning else by.plain_limit_by_reach * max(self.reach, 0)
        return by.limit * self.scale * size * math.exp(by.limit_by_rarity * self.rarity - easing)

    def exponent(self, by: Constants = FITTED) -> float:
        """The higher it is, the more plainly a page must be on the subject before that alone counts."""
        return by.exponent * math.exp(by.exponent_by_rarity * self.rarity - by.exponent_by_reach * self.reach)


def profile_of(tables: Tables) -> Profile:
    """Rarity and reach are about 0 for a typical table, and stay within the range that was fitted."""
    if not (terms := main_terms(tables.terms)):
        return Profile(0.0, 0, 0.0, 0.0, ())
    ordinary = Commonness(terms, tables.languages)
    frequencies = [ordinary.frequency(term, _PHRASE_RARITY) for term in terms]
    rarity = statistics.fmean(math.log(2e-6 / (frequency + 1e-7)) for frequency in frequencies)
    reach = math.log((math.fsum((min(frequency, 1e-3) / 1e-5) ** 0.7 for frequency in frequencies) + 0.5) / 36)
    has_words = 2 * sum(map(bool, map(_LATIN_WORD.search, terms))) >= len(terms)
    languages = (tables.languages or ordinary.codes) if has_words else ()
    return Profile(scale_of(tables.terms), len(terms), max(rarity, -3.0), max(-2.5, min(reach, 2.0)), languages)


def factor(fit: Numbers, trust: Numbers, by: Constants = FITTED) -> Numbers:
    """By which the strengths of a domain's positive terms are multiplied on a page."""
    return 1 + trust * (by.least_factor + by.factor_by_fit * fit - 1)


def negative_factor(domain: Domain) -> int:
    """By which the strengths of its negative terms are multiplied on every page."""
    return NEGATIVE_FACTOR if domain.scoring == "balanced" else 1


def meaning_strength(
    fit: Numbers, trust: Numbers, tokens: Numbers, exponent: Numbers, breadth: Numbers, by: Constants = FITTED
) -> Numbers:
    """What a page earns by its meaning alone, in default limits. It must fit better if long, or for a narrow domain."""
    power = (exponent / breadth**by.exponent_by_breadth * ((tokens + 100) / 200) ** by.exponent_by_length).clip(0.4, 8)
    return trust * (by.meaning * fit**power - 0.2).clip(0)
