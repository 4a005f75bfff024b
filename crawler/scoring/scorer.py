"""A page's relevance value in every domain, term by term."""

import bisect
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crawler.core import urls
from crawler.core.records import Document, Domain
from crawler.scoring import balanced
from crawler.scoring.matcher import Hit, Matcher
from crawler.text import words


class TermCount(NamedTuple):
    """A matched term. Its contribution is its weight times its strength, which no weight affects."""

    domain: int
    term: int
    occurrences: int
    strength: float


@dataclass(frozen=True, slots=True)
class Scores:
    """The lists `rel_vals` and `relevant` run in the order of the domains."""

    rel_vals: list[float]
    relevant: list[bool]
    counts: list[TermCount]
    hits_by_line: dict[int, list[Hit]]  # boilerplate aside; for judging a link by the text around it


class Scorer:
    def __init__(self, domains: Sequence[Domain]) -> None:
        self.domains = domains
        self.weights = [[term.weight for term in domain.tables.terms] for domain in domains]
        self.matcher = Matcher([domain.tables for domain in domains])

    def hits(self, text: str) -> list[Hit]:
        return self.matcher.find(words.Folded(text))

    def score(self, document: Document, url: str | None) -> Scores:
        """Without a URL there is no extension, and only the content decides."""
        text = words.Folded(f"{document.title}\n{document.text}")
        layout = _Layout(text.caseless, document.boilerplate)

        tallies: dict[tuple[int, int], list[int]] = {}  # anywhere, in the content, in the opening, in the title
        hits_by_line: dict[int, list[Hit]] = {}
        for hit in self.matcher.find(text):
            tally = tallies.setdefault(hit[1:], [0, 0, 0, 0])
            tally[0] += 1
            line = bisect.bisect(layout.line_starts, hit.start) - 1
            if line >= 0 and line in layout.boilerplate:
                continue
            tally[1] += 1
            if line < 0:
                tally[3] += 1
            else:
                tally[2] += hit.start < layout.opening_end
                hits_by_line.setdefault(line, []).append(hit)

        counts = []
        contributions: list[list[float]] = [[] for _ in self.domains]
        for (domain, term), (occurrences, in_content, in_opening, in_title) in tallies.items():
            strength = float(occurrences)
            if self.domains[domain].scoring == "balanced":
                strength = balanced.strength(in_content, in_opening, in_title, layout.content_tokens)
            counts.append(TermCount(domain, term, occurrences, strength))
            contributions[domain].append(self.weights[domain][term] * strength)
        rel_vals = [round(math.fsum(parts), 6) + 0.0 for parts in contributions]
        return Scores(rel_vals, self._route(rel_vals, url), counts, hits_by_line)

    def _route(self, rel_vals: list[float], url: str | None) -> list[bool]:
        host = urls.classify_host(urls.host_of(url)) if url else None
        return [
            rel_val > domain.rel_lmt and (host is None or host.is_among(domain.extensions))
            for domain, rel_val in zip(self.domains, rel_vals, strict=True)
        ]


class _Layout:
    """Where the lines, the content and its opening lie in a folded page whose first block is the title."""

    def __init__(self, caseless: str, boilerplate: frozenset[int]) -> None:
        title, *lines, _ = caseless.split(words.BLOCK_END)
        gap = len(words.BLOCK_END)
        self.line_starts = list(itertools.accumulate((len(line) + gap for line in lines), initial=len(title) + gap))
        # A page of nothing but menus is judged by its menus.
        self.boilerplate = boilerplate if len(boilerplate) < len(lines) else frozenset()
        self.opening_end = len(caseless)
        self.content_tokens = 0
        for number, line in enumerate(lines):
            if number not in self.boilerplate:
                tokens = line.count(" ")
                left = balanced.OPENING_TOKENS - self.content_tokens
                if 0 <= left < tokens:
                    rest = line.split(" ", left + 1)[-1]
                    self.opening_end = self.line_starts[number] + len(line) - len(rest) - 1
                self.content_tokens += tokens
