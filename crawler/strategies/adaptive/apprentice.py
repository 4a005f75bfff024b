"""Learns during a crawl which hosts, words and shapes of name go with relevance. The weight tables are its critic."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from crawler.strategies.parts.link_features import MOST_WORDS, SHAPES

Features = NDArray[np.int64]  # a `feature_row` for each link
Floats = NDArray[np.float64]

_CELLS = 1 << 20  # features share these by their hash, which bounds the memory
_DOMAIN_STRIDE = 0x9E3779B1
_HALF_LIFE = 50_000  # pages; fading also keeps the cells from filling up
# How many pages at the base rate a feature starts with. A site's first few pages say little of the rest.
_PRIOR_PAGES = np.array([20.0] + [5.0] * SHAPES + [1.0] * MOST_WORDS, np.float32)
_HOST, _SHAPE, _WORDS = 0.5, 0.2, 0.5
_MOST_FROM_WORDS = 3.0  # the words of a name are far from independent
_LINKS_AT_ONCE = 2_048  # so that the arrays between steps stay in the processor's cache


class Apprentice:
    """Naive Bayes for each domain."""

    def __init__(self, domains: int) -> None:
        self._pages, self._relevant_pages = 0.0, np.zeros(domains)
        self._seen, self._hits = np.zeros(_CELLS, np.float32), np.zeros(_CELLS, np.float32)

    def learn(self, features: Sequence[int], degrees: Mapping[int, float]) -> None:
        """`degrees` says, from 0 to 1, how surely the page is relevant to each domain."""
        cells = np.array([each for each in features if each])
        self._pages += 1
        self._seen[cells % _CELLS] += 1
        for domain, degree in degrees.items():
            self._relevant_pages[domain] += degree
            self._hits[(cells + domain * _DOMAIN_STRIDE) % _CELLS] += degree
        if self._pages > 2 * _HALF_LIFE:
            self._pages /= 2
            for counts in (self._relevant_pages, self._seen, self._hits):
                counts /= 2

    def base_rates(self, domains: NDArray[np.int64]) -> Floats:
        return (self._relevant_pages[domains] + 1) / (self._pages + 2)

    def log_odds(self, features: Features, domains: NDArray[np.int64]) -> Floats:
        """For each link, the log of the factor by which its features raise the odds of relevance to its domain."""
        log_odds = np.empty(len(features))
        for start in range(0, len(features), _LINKS_AT_ONCE):
            part = slice(start, start + _LINKS_AT_ONCE)
            log_odds[part] = self._log_odds(features[part], domains[part])
        return log_odds

    def _log_odds(self, features: Features, domains: NDArray[np.int64]) -> Floats:
        base = self.base_rates(domains).astype(np.float32)[:, None]
        seen = self._seen.take(features & _CELLS - 1) * (features > 0)
        hits = np.minimum(self._hits.take(features + domains[:, None] * _DOMAIN_STRIDE & _CELLS - 1), seen)
        ratios = np.log((hits / base + _PRIOR_PAGES) / ((seen - hits) / (1 - base) + _PRIOR_PAGES))
        words = np.einsum("ij->i", ratios[:, 1 + SHAPES :]).clip(-_MOST_FROM_WORDS, _MOST_FROM_WORDS)
        log_odds: Floats = (
            _HOST * ratios[:, 0] + _SHAPE * np.einsum("ij->i", ratios[:, 1 : 1 + SHAPES]) + _WORDS * words
        )
        return log_odds
