"""What a sample of pages says of a domain's terms, and of terms that it might have."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import ahocorasick_rs

from crawler.core import urls
from crawler.core.records import Document, Domain, Tables, Term
from crawler.inputs.tables import term_key
from crawler.scoring.matcher import Matcher
from crawler.scoring.scorer import Scorer
from crawler.store.repository.samples import SampledPage
from crawler.text import words
from crawler.text.frequencies import Commonness

_RARE, _EVERYDAY = 3.8, 5.8  # on the Zipf scale
_DECISIVE_RATIO = 200  # a term this many times likelier on a relevant page earns the full weight


class Suggestion(NamedTuple):
    kind: str
    term: str
    related: str | None
    weight: float
    score: float
    relevant_share: float | None
    irrelevant_share: float | None
    reason: str
    relation: str = ""  # to the related term: synonym, broader or narrower


class Spread(NamedTuple):
    """How many of the relevant pages hold a term, and how many of the others."""

    relevant: int
    of_relevant: int
    irrelevant: int
    of_irrelevant: int

    @property
    def shares(self) -> tuple[float | None, float | None]:
        return (
            round(self.relevant / self.of_relevant, 4) if self.of_relevant else None,
            round(self.irrelevant / self.of_irrelevant, 4) if self.of_irrelevant else None,
        )

    @property
    def ratio(self) -> float:
        """How many times likelier a relevant page is to hold it."""
        return (self.relevant / max(self.of_relevant, 1)) / ((self.irrelevant + 0.5) / (self.of_irrelevant + 1))

    @property
    def strength(self) -> float:
        """From 0 to 1, how surely the term marks a relevant page."""
        decisive = max(2, min(_DECISIVE_RATIO, self.of_irrelevant))
        return min(1, math.log(max(self.ratio, 1), decisive)) * self.relevant / (self.relevant + 1)

    def __str__(self) -> str:
        others = f"{self.irrelevant:,} of {self.of_irrelevant:,} others"
        return f"in {self.relevant:,} of {self.of_relevant:,} relevant pages and {others}"


@dataclass(frozen=True, slots=True)
class SampledText:
    host: str
    content: str  # the title and the text, boilerplate aside; kept only for a relevant page
    folded: str  # the same, for every page
    rel_val: float
    verdict: bool | None
    is_relevant: bool


class Evidence:
    """The pages are scored afresh, so that edits count before a rescore. Extensions say nothing of words."""

    def __init__(self, domain: Domain, sample: Iterable[SampledPage]) -> None:
        self.domain, self.terms = domain, domain.tables.terms
        self.pages: list[SampledText] = []
        self.contributions: list[dict[int, float]] = [{} for _ in self.terms]  # for each term, by page
        scorer = Scorer([domain])
        for number, (url, document, verdict) in enumerate(sample):
            scores = scorer.score(document, None)
            is_relevant = scores.relevant[0] if verdict is None else verdict
            content = _content(document)
            kept = content if is_relevant else ""
            self.pages.append(
                SampledText(urls.host_of(url), kept, words.fold(content), scores.rel_vals[0], verdict, is_relevant)
            )
            for count in scores.counts:
                if count.strength:
                    self.contributions[count.term][number] = self.terms[count.term].weight * count.strength
        self.relevant = {number for number, page in enumerate(self.pages) if page.is_relevant}

        heaviest = sorted((term.weight for term in self.terms if term.weight > 0), reverse=True)[:5]
        self.scale = math.fsum(heaviest) / len(heaviest) if heaviest else 1.0
        self._names = [*(term.term for term in self.terms), *(row.synonym for row in domain.tables.synonyms)]
        self._case_counts = not words.all_in_capitals([term.term for term in self.terms])
        self._matcher = Matcher([Tables(tuple(Term(name, 1) for name in self._names))])
        self._lengths = [term_key(name, case_counts=False).count(" ") for name in self._names]

    @functools.cached_property
    def _ordinary(self) -> Commonness:
        return Commonness(term.term for term in self.terms)

    def zipf(self, term: str) -> float:
        return self._ordinary.zipf(term)

    def rarity(self, term: str) -> float:
        """From 0 for an everyday word to 1 for a rare one."""
        return min(1.0, max(0.0, (_EVERYDAY - self.zipf(term)) / (_EVERYDAY - _RARE)))

    def weight(self, share: float) -> float:
        """A share of the table's top weights, in round figures."""
        step = 10.0 ** round(math.log10(self.scale)) / 20
        return float(f"{max(round(self.scale * share / step), 1) * step:.3g}")

    def spread(self, holders: Iterable[int]) -> Spread:
        held = set(holders)
        relevant = len(held & self.relevant)
        return Spread(relevant, len(self.relevant), len(held) - relevant, len(self.pages) - len(self.relevant))

    def is_known(self, name: str) -> bool:
        """Whether one term or synonym already matches all of it."""
        folded = words.fold(name)
        caseless = words.without_case(folded)
        return self._claims(folded, caseless).get(0) == len(caseless) - len(words.BLOCK_END)

    def holders(self, candidates: Sequence[str]) -> list[list[int]]:
        """For each candidate, the pages on which it would match, were it alone added to the tables."""
        meanings: dict[str, list[tuple[int, tuple[str, ...]]]] = {}
        for place, name in enumerate(candidates):
            if pattern := words.term_pattern(name, case_counts=self._case_counts):
                for spelling in pattern.spellings:
                    meanings.setdefault(spelling, []).append((place, pattern.capitals))
        result: list[list[int]] = [[] for _ in candidates]
        if not meanings:
            return result
        automaton, owners = ahocorasick_rs.AhoCorasick(list(meanings), store_patterns=False), list(meanings.values())
        for number, page in enumerate(self.pages):
            folded = page.folded
            caseless = words.without_case(folded)
            claims, held = self._claims(folded, caseless), set()
            for found, start, end in automaton.find_matches_as_indexes(caseless, overlapping=True):
                if end - 1 > claims.get(start, 0):
                    for place, capitals in owners[found]:
                        if not capitals or folded[start : end - 1] in capitals:
                            held.add(place)
            for place in held:
                result[place].append(number)
        return result

    def _claims(self, folded: str, caseless: str) -> dict[int, int]:
        """By the offset of a token that the tables match, the end that a new match from there would have to pass."""
        claims = {}
        for hit in self._matcher.find(folded, caseless):
            end = caseless.index(" ", hit.start + 1)
            for _ in range(self._lengths[hit.term] - 1):
                claims[end] = len(caseless)  # the leftmost match wins
                end = caseless.index(" ", end + 1)
            claims[hit.start] = end
        return claims


def _content(document: Document) -> str:
    return f"{document.title}\n{document.main_text}"
