"""What a sample of pages says of a domain's terms, and of terms that it might have."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from crawler.core import urls
from crawler.core.records import Document, Domain, Term
from crawler.scoring.balanced import scale_of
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
    text: str  # the title and the text, boilerplate aside
    tokens: int
    rel_val: float
    verdict: bool | None
    is_relevant: bool

    @property
    def content(self) -> str:
        return self.text if self.is_relevant else ""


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
            tokens = words.fold(content).count(" ")
            self.pages.append(SampledText(urls.host_of(url), content, tokens, scores.rel_vals[0], verdict, is_relevant))
            for count in scores.counts:
                if count.strength:
                    self.contributions[count.term][number] = self.terms[count.term].weight * count.strength
        self.relevant = {number for number, page in enumerate(self.pages) if page.is_relevant}

        self.scale = scale_of(self.terms) or 1.0
        self._case_counts = not words.all_in_capitals([term.term for term in self.terms])
        self._matcher = scorer.matcher

    @functools.cached_property
    def _ordinary(self) -> Commonness:
        return Commonness((term.term for term in self.terms), self.domain.tables.languages)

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
        text = words.Folded(name)
        return self._claims(text).get(0) == len(text.folded) - len(words.BLOCK_END)

    def holders(self, candidates: Sequence[str]) -> list[list[int]]:
        """For each candidate, the pages on which it would match, were it alone added to the tables."""
        result: list[list[int]] = [[] for _ in candidates]
        if not candidates:
            return result
        # With the domain's own terms, a list of acronyms is not taken for a table that is all in capitals.
        names = [*candidates, *(term.term for term in self.terms)] if self._case_counts else map(str.lower, candidates)
        matcher = Matcher([replace(self.domain.tables, terms=tuple(Term(name, 1) for name in names), synonyms=())])
        for number, page in enumerate(self.pages):
            text = words.Folded(page.text)
            claims = self._claims(text)
            for place in {hit.term for hit, end in matcher.find_overlapping(text) if end > claims.get(hit.start, 0)}:
                if place < len(candidates):
                    result[place].append(number)
        return result

    def _claims(self, text: words.Folded) -> dict[int, int]:
        """By the offset of a token that the tables match, the end that a new match from there would have to pass."""
        claims = {}
        for hit, end in self._matcher.find_with_ends(text):
            claims[hit.start] = end
            inner = hit.start
            while (inner := text.caseless.index(" ", inner + 1)) < end:
                claims[inner] = len(text.caseless)  # the leftmost match wins
        return claims


def _content(document: Document) -> str:
    return f"{document.title}\n{document.main_text}"
