"""Words and phrases that keep the company of a domain's terms, and are not in its tables."""

import math
from collections import Counter

import numpy as np

from crawler.analysis.bayesian_sets import bayesian_set_scores
from crawler.analysis.collocations import recurring_terms
from crawler.commands.suggest.term_statistics import Evidence, Suggestion
from crawler.inputs.tables import term_key

_SOURCE_PAGES = 200
_SOURCE_CHARACTERS = 3_000_000
_MAX_CANDIDATES = 8_000
_FUNCTION_WORD_ZIPF = 6.3
_EVERYDAY_ZIPF = 5.4
_LEAST_RATIO = 3
_HEAPS_EXPONENT = 0.6  # a text's vocabulary grows as this power of its length
_MOSTLY = 0.8
_MAX_SUGGESTIONS = 1_000


def missing_terms(evidence: Evidence) -> list[Suggestion]:
    if not evidence.relevant:
        return []
    names = _candidates(evidence)
    holders = evidence.holders(names)
    scores = bayesian_set_scores(holders, *_query(evidence), _vocabulary_shares(evidence))
    hosts = Counter(evidence.pages[number].host for number in evidence.relevant)
    nearest = _Nearest(evidence)
    suggestions = []
    for score, name, pages in sorted(zip(scores, names, holders, strict=True), key=lambda row: (-row[0], row[1])):
        spread = evidence.spread(pages)
        if spread.relevant < min(2, spread.of_relevant) or (spread.irrelevant and spread.ratio < _LEAST_RATIO):
            continue
        # A site's name and slogans mark its pages, not the subject.
        sites = {evidence.pages[number].host for number in pages if number in evidence.relevant}
        if len(sites) == 1 and hosts[sites.pop()] <= 0.8 * hosts.total():
            continue
        inside = nearest.inside(name)
        if inside and len(pages) >= _MOSTLY * nearest.pages_of[inside]:
            continue  # it would only count that term's pages again
        related = inside or nearest.by_pages(pages)
        weight = evidence.weight(spread.strength * (0.5 + 0.5 * evidence.rarity(name)))
        suggestions.append(Suggestion("missing", name, related, weight, round(score, 2), *spread.shares, str(spread)))
        if len(suggestions) == _MAX_SUGGESTIONS:
            break
    return suggestions


def _candidates(evidence: Evidence) -> list[str]:
    pages = [evidence.pages[number] for number in sorted(evidence.relevant)]
    sources = sorted(pages, key=lambda page: not page.verdict)[:_SOURCE_PAGES]
    texts = [page.content[: _SOURCE_CHARACTERS // len(sources)] for page in sources]
    found = recurring_terms(texts, lambda word: evidence.zipf(word) > _FUNCTION_WORD_ZIPF, _MAX_CANDIDATES)
    return [name for name in found if name.isupper() or evidence.zipf(name) < _EVERYDAY_ZIPF]


def _query(evidence: Evidence) -> tuple[list[float], float]:
    """How much of the table each page holds, and how much there is to hold.

    The further a page is below the limit, the likelier that a term has another sense there, and the less it counts.
    """
    counts, size = [0.0] * len(evidence.pages), 0.0
    for term, pages in zip(evidence.terms, evidence.contributions, strict=True):
        if term.weight > 0 and not evidence.relevant.isdisjoint(pages):
            share = min(1.0, term.weight / evidence.scale)
            size += share
            for number in pages:
                counts[number] += share
    size = max(size, 1.0)
    best, limit = max(counts[number] for number in evidence.relevant) or size, evidence.domain.rel_lmt
    for number, page in enumerate(evidence.pages):
        if page.verdict is not None:  # a labelled page is a perfect example or none, whatever terms it has
            counts[number] = best * page.verdict
        elif not page.is_relevant:
            counts[number] *= max(0.0, page.rel_val / limit) ** 2 if limit > 0 else 0.0
    return counts, size


def _vocabulary_shares(evidence: Evidence) -> list[float]:
    """The chance that each page holds a word picked at random: a long page says less by holding one."""
    sizes = [page.tokens**_HEAPS_EXPONENT for page in evidence.pages]
    whole = sum(page.tokens for page in evidence.pages) ** _HEAPS_EXPONENT
    return [size / (whole + 1) for size in sizes]


class _Nearest:
    """Finds the term that a candidate relates to."""

    def __init__(self, evidence: Evidence) -> None:
        used = [
            (term.term, pages)
            for term, pages in zip(evidence.terms, evidence.contributions, strict=True)
            if term.weight > 0 and pages
        ]
        self._names = [name for name, _ in used]
        self._keys = [term_key(name, case_counts=False) + " " for name in self._names]
        self.pages_of = {name: len(pages) for name, pages in used}
        self._pages = np.zeros((len(evidence.pages), len(used)), dtype=np.float32)
        for place, (_, pages) in enumerate(used):
            self._pages[list(pages), place] = 1 / math.sqrt(len(pages))

    def inside(self, phrase: str) -> str | None:
        key = term_key(phrase, case_counts=False) + " "
        return max(
            (term for term, part in zip(self._names, self._keys, strict=True) if part in key), key=len, default=None
        )

    def by_pages(self, pages: list[int]) -> str | None:
        likeness = self._pages[pages].sum(axis=0)
        return self._names[int(likeness.argmax())] if likeness.any() else None
