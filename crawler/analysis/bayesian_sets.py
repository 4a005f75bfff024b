"""Bayesian sets (Ghahramani and Heller) for items with binary features."""

from collections.abc import Sequence

import numpy as np

_PRIOR_STRENGTH = 2.0


def bayesian_set_scores(items: Sequence[Sequence[int]], in_query: Sequence[float], query_size: float) -> list[float]:
    """The log of each item's score, less the constant that all share. An item is the numbers of its features.

    `in_query` says for each feature how many of the query's `query_size` members have it. Members may count in part.
    """
    counts = np.asarray(in_query, dtype=float)
    features = [np.asarray(item, dtype=np.intp) for item in items]
    totals = np.zeros(len(counts))
    for item in features:
        totals[item] += 1
    mean = (totals + 0.5) / (len(items) + 1)  # never 0 or 1, whose logarithms would be infinite
    alpha, beta = _PRIOR_STRENGTH * mean, _PRIOR_STRENGTH * (1 - mean)
    gains = np.log1p(counts / alpha) - np.log1p((query_size - counts) / beta)
    return [float(gains[item].sum()) for item in features]
