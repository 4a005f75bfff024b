"""A limit and weights fitted to labelled pages, and how well each would do on pages not yet seen."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

FEWEST_OF_EACH = 3  # labels of each kind, for cross-validation

_FOLDS, _REPEATS = 5, 4
_FREEDOM = 1.0  # the inverse strength of the pull towards the curator's weights
_BASE_SCALE = 30.0  # so large that the pull leaves the curator's own score alone


class Quality(NamedTuple):
    precision: float
    recall: float
    f1: float


class Rule(NamedTuple):
    """`strengths` has a row for each page and a column for each term."""

    weights: Floats
    limit: float
    has_offset: bool = False  # the last column is no term, and its weight is not to be fitted

    def values(self, strengths: Floats) -> Floats:
        return np.round(strengths @ self.weights, 6)

    def predict(self, strengths: Floats) -> Mask:
        return self.values(strengths) > self.limit


class Cut(NamedTuple):
    limit: float
    f1: float


def quality(said: Mask, truth: Mask) -> Quality:
    hits, found, wanted = int((said & truth).sum()), int(said.sum()), int(truth.sum())
    return Quality(hits / max(found, 1), hits / max(wanted, 1), 2 * hits / max(found + wanted, 1))


def best_cut(
    values: Floats,
    chances: Floats,
    counts: Floats | None = None,
    *,
    floor: float = -math.inf,
    ceiling: float = math.inf,
) -> Cut:
    """The limit of highest F1, from `floor` to below `ceiling`. Of equals, the one in the widest gap between values.

    Each value stands for `counts` pages, which are relevant with these `chances`.
    """
    order = np.argsort(-values, kind="stable")
    ranked, counts = values[order], np.ones(len(values)) if counts is None else counts[order]
    hits, found = np.append(0, (chances[order] * counts).cumsum()), np.append(0, counts.cumsum())
    above = np.append(2 * max(ranked[0], floor, 1e-3), ranked).clip(max=ceiling)
    below = np.append(ranked, min(0.0, 2 * ranked[-1], ranked[-1] - 1e-3)).clip(min=floor)
    f1 = np.where(above > below, 2 * hits / np.maximum(found + hits[-1], 1e-9), -1)
    best = max(np.flatnonzero(f1 == f1.max()), key=lambda place: above[place] - below[place])
    return Cut(_plain_number_between(below[best], above[best]), float(f1[best]))


def fit_limit(strengths: Floats, truth: Mask, start: Rule) -> Rule:
    """The limit of highest F1 on these pages. It stays as it is unless another does better.

    It does not go below 0, where every page with none of the terms would be relevant.
    """
    values = start.values(strengths)
    best = best_cut(values, truth.astype(float), floor=0 if start.limit >= 0 else -math.inf)
    return start._replace(limit=best.limit) if best.f1 > quality(values > start.limit, truth).f1 + 1e-12 else start


def _plain_number_between(low: float, high: float) -> float:
    middle, leeway = (low + high) / 2, (high - low) / 4
    return next(near for digits in range(1, 18) if abs((near := float(f"{middle:.{digits}g}")) - middle) <= leeway)


def fit_weights(strengths: Floats, truth: Mask, start: Rule) -> Rule:
    """Logistic regression on the curator's score and on each term, so that a weight moves only on evidence."""
    from sklearn.linear_model import LogisticRegression  # slow to load, and a crawl's summary needs only `best_cut`

    base, terms = strengths @ start.weights, len(start.weights) - start.has_offset
    is_seen = (strengths != 0).sum(axis=0) >= 2
    is_seen[terms:] = False
    if not is_seen.any() or not base.std():
        return fit_limit(strengths, truth, start)
    typical = float(strengths[:, :terms][strengths[:, :terms] != 0].mean())
    base_factor = _BASE_SCALE / float(base.std())
    features = np.column_stack([base * base_factor, strengths[:, is_seen] / typical])
    slopes = LogisticRegression(C=_FREEDOM, solver="newton-cg", max_iter=500).fit(features, truth).coef_[0]
    heaviest = float(np.abs(start.weights[:terms]).max())
    # Where the curator's score says nothing or the opposite, the terms' own slopes must carry the scale.
    per_weight = max(slopes[0] * base_factor, np.abs(slopes[1:]).max() / typical / (2 * heaviest), 1e-12)
    change = np.zeros_like(start.weights)
    change[is_seen] = slopes[1:] / typical / per_weight
    digits = 2 - round(math.log10(heaviest))
    weights = np.where(np.abs(change) < 0.05 * heaviest, start.weights, np.round(start.weights + change, digits) + 0.0)
    return fit_limit(strengths, truth, start._replace(weights=weights))


def cross_validated_f1(
    fit: Callable[[Floats, Mask, Rule], Rule], strengths: Floats, truth: Mask, start: Rule
) -> float | None:
    """Each page is judged by a rule fitted without it. None if there are too few labels."""
    rarer = int(min(truth.sum(), (~truth).sum()))
    if rarer < FEWEST_OF_EACH:
        return None
    from sklearn.model_selection import RepeatedStratifiedKFold

    said, truths = [], []
    folds = RepeatedStratifiedKFold(n_splits=min(_FOLDS, rarer), n_repeats=_REPEATS, random_state=0)
    for seen, unseen in folds.split(strengths, truth):
        said.append(fit(strengths[seen], truth[seen], start).predict(strengths[unseen]))
        truths.append(truth[unseen])
    return quality(np.concatenate(said), np.concatenate(truths)).f1
