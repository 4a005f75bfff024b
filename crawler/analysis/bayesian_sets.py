"""Bayesian sets (Ghahramani and Heller) for items with binary features."""

from collections.abc import Iterable, Sequence

import numpy as np

_PRIOR_STRENGTH = 2.0


def bayesian_set_scores(
    items: Iterable[list[int]], in_query: Sequence[float], query_size: float, means: Sequence[float]
) -> list[float]:
    """The log of each item's score, less the constant that all share. An item is the numbers of its features.

    For each feature, `in_query` says how many of the query's `query_size` members have it; they may count in part.
    `means` gives the share of all possible items that has it, strictly between 0 and 1.
    """
    counts, mean = np.asarray(in_query, dtype=float), np.asarray(means, dtype=float)
    alpha, beta = _PRIOR_STRENGTH * mean, _PRIOR_STRENGTH * (1 - mean)
    gains = np.log1p(counts / alpha) - np.log1p((query_size - counts) / beta)
    return [float(gains[item].sum()) for item in items]
