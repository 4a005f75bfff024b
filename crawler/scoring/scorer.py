"""A page's relevance value in every domain, term by term."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crawler.core import urls
from crawler.core.records import MEANING_TERM, Document, Domain
from crawler.scoring import balanced, meaning
from crawler.scoring.layout import Layout
from crawler.scoring.matcher import Hit, Matcher, with_lines
from crawler.text import words

STEPS = 10**8  # strengths are rounded to these parts of 1, so that rescoring can divide a factor out exactly


class TermCount(NamedTuple):
    """A matched term. Its contribution is its weight times its strength."""

    domain: int
    term: int
    occurrences: int
    strength: float


class Part(NamedTuple):
    """A row of `term_hits`."""

    term: str
    weight: float
    occurrences: int
    contribution: float


@dataclass(frozen=True, slots=True)
class Scores:
    """All lists but `counts` run in the order of the domains."""

    rel_vals: list[float]
    relevant: list[bool]
    counts: list[TermCount]
    hits_by_line: dict[int, list[Hit]]  # boilerplate aside; for judging a link by the text around it
    factors: Sequence[float] = ()  # by which meaning has multiplied the strengths of positive terms
    meanings: Sequence[float] = ()  # what meaning alone contributes
    summaries: bytes = b""  # one `meaning.SUMMARY` for each language


class Scorer:
    def __init__(self, domains: Sequence[Domain]) -> None:
        self.domains = domains
        self.weights = [[term.weight for term in domain.tables.terms] for domain in domains]
        self.matcher = Matcher([domain.tables for domain in domains])
        self._languages = meaning.languages_of(domains)

    @functools.cached_property
    def subjects(self) -> meaning.Subjects:
        return meaning.Subjects(self.domains)

    def hits(self, text: str) -> list[Hit]:
        return self.matcher.find(words.Folded(text))

    def score(self, document: Document, url: str | None) -> Scores:
        """Without a URL there is no extension, and only the content decides."""
        return self.score_layout(self.lay_out(document), url)

    def lay_out(self, document: Document) -> Layout:
        """The first half of `score`. Done for many pages in a row, it lets their new words get vectors all at once."""
        return Layout(document, self._languages)

    def score_layout(self, layout: Layout, url: str | None) -> Scores:
        counts, hits_by_line = self.count(layout)
        summaries = self.summaries(layout)
        _, (factors,), (meanings,) = (each.tolist() for each in self.subjects.effect(summaries))

        contributions = [[each] for each in meanings]
        for place, (domain, term, occurrences, strength) in enumerate(counts):
            if weight := self.weights[domain][term]:
                strength *= factors[domain] if weight > 0 else balanced.negative_factor(self.domains[domain])
                counts[place] = TermCount(domain, term, occurrences, strength)
            contributions[domain].append(weight * strength)
        rel_vals = [round(math.fsum(parts), 6) + 0.0 for parts in contributions]
        relevant = self._route(rel_vals, url)
        return Scores(rel_vals, relevant, counts, hits_by_line, factors, meanings, summaries.tobytes())

    def summaries(self, layout: Layout) -> meaning.Summaries:
        """One row, with a column for each language."""
        return np.array([list(map(meaning.summarise, layout.page_words.values()))], meaning.SUMMARY)

    def count(self, layout: Layout) -> tuple[list[TermCount], dict[int, list[Hit]]]:
        """With the strengths that spelling alone gives. Also returns the hits by line."""
        (tallies, hits_by_line), counts = self.tally(layout), []
        for (domain, term), (occurrences, in_content, in_opening, in_title) in tallies.items():
            strength = float(occurrences)
            if self.domains[domain].scoring == "balanced":
                strength = balanced.strength(in_content, in_opening, in_title, layout.content_tokens)
            counts.append(TermCount(domain, term, occurrences, round(strength * STEPS) / STEPS))
        return counts, hits_by_line

    def tally(self, layout: Layout) -> tuple[dict[tuple[int, int], list[int]], dict[int, list[Hit]]]:
        """By domain and term, the hits anywhere, in the content, in the opening and in the title. And by line."""
        tallies: dict[tuple[int, int], list[int]] = {}
        hits_by_line: dict[int, list[Hit]] = {}
        for line, hit in with_lines(layout.text, self.matcher.find(layout.text), first=-1):
            tally = tallies.setdefault(hit[1:], [0, 0, 0, 0])
            tally[0] += 1
            if line in layout.boilerplate:
                continue
            tally[1] += 1
            if line < 0:
                tally[3] += 1
            else:
                tally[2] += hit.start < layout.opening_end
                hits_by_line.setdefault(line, []).append(hit)
        return tallies, hits_by_line

    def parts(self, scores: Scores, place: int) -> list[Part]:
        """What makes up the value in one domain, the largest part first."""
        domain, parts = self.domains[place], []
        for count in scores.counts:
            if count.domain == place:
                term, weight, _ = domain.tables.terms[count.term]
                parts.append(Part(term, weight, count.occurrences, round(weight * count.strength, 9) + 0.0))
        if domain.meaning and scores.meanings[place]:
            parts.append(Part(MEANING_TERM, domain.meaning.weight, 0, round(scores.meanings[place], 9)))
        return sorted(parts, key=lambda part: (-abs(part.contribution), part.term))

    def _route(self, rel_vals: list[float], url: str | None) -> list[bool]:
        host = urls.classify_host(urls.host_of(url)) if url else None
        return [
            rel_val > domain.rel_lmt and (host is None or host.is_among(domain.extensions))
            for domain, rel_val in zip(self.domains, rel_vals, strict=True)
        ]
