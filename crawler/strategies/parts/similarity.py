"""How like each domain's weighted terms a text is, in the vector space model."""

import functools
import math
from collections import Counter
from collections.abc import Iterable, Sequence

from crawler.core.records import Document, Link
from crawler.scoring.matcher import Matcher
from crawler.scoring.scorer import Scorer
from crawler.strategies.base import Page
from crawler.strategies.parts.link_relevance import Evidence, LinkScorer, anchor_of
from crawler.text import words
from crawler.text.frequencies import everyday_words

_STOP_WORD = 1e-3  # occurrences per word of ordinary text


class Cosine:
    """Of a text's term frequencies, stop words aside, and the weight table. A synonym counts for its term."""

    def __init__(self, scorer: Scorer, link_scorer: LinkScorer) -> None:
        self._link_scorer = link_scorer
        self._matcher: Matcher = scorer.matcher
        self._values: Sequence[Sequence[float]] = scorer.weights
        self._table_lengths = [self._length(weights) or 1.0 for weights in scorer.weights]
        self.of_phrase = functools.lru_cache(maxsize=50_000)(self._of_text)

    def _length(self, vector: Iterable[float]) -> float:
        return math.hypot(*vector)

    def of_page(self, page: Page) -> Evidence:
        """For the domains that may claim its links, even where the likeness is 0."""
        likeness = self._of_text(f"{page.document.title}\n{page.document.text}", page.document.language)
        return {domain: likeness.get(domain, 0.0) for domain in self._link_scorer.of_page(page.scores, page.domain)}

    def of_anchor(self, document: Document, link: Link) -> Evidence:
        return self.of_phrase(anchor_of(document, link), document.language)

    def _of_text(self, text: str, language: str | None) -> Evidence:
        folded = words.Folded(text)
        found: dict[int, Counter[int]] = {}
        for (domain, term), count in Counter(hit[1:] for hit in self._matcher.find(folded)).items():
            found.setdefault(domain, Counter())[term] = count
        if not found:
            return {}
        stop_words = _stop_words(language)
        counts = Counter(folded.caseless.split()).items()
        length = self._length(count for word, count in counts if word[-1].isalnum() and word not in stop_words)
        return {
            domain: sum(self._values[domain][term] * count for term, count in terms.items())
            # Synonyms, and terms that are stop words, can make the terms alone the longer vector.
            / (self._table_lengths[domain] * max(length, self._length(terms.values())))
            for domain, terms in found.items()
        }


@functools.lru_cache(maxsize=100)
def _stop_words(language: str | None) -> frozenset[str]:
    common = " ".join(word for word, frequency in everyday_words(language).items() if frequency >= _STOP_WORD)
    return frozenset(words.without_case(words.fold(common)).split())
