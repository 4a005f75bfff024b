"""The best limit in view of some labels, and the pages whose labels would say most about it.

A page's chance of being relevant is taken to rise along an S-shaped curve with the logarithm of its value. Many such
curves are weighed: at first by how near they lie to an estimate made without labels, and then by how well they explain
the labels. The limit is the one of highest expected F1 over all the stored pages. F1 over the labelled pages alone
would mislead, since they are few and were chosen for being hard.
"""

import math
from typing import NamedTuple

import numpy as np

from crawler.analysis.fitting import FEWEST_OF_EACH, Floats, Mask, best_cut

# Chosen on the encyclopedia's corpora. benchmarks.calibrating reports the others as left out.
_LINEAR_BELOW = 0.06  # of the estimate: the scale is logarithmic above this, and still has room for 0
_MIDDLE, _MIDDLE_SPREAD = 0.3, 0.55  # where the chance is a half, from the estimate
_SLOPE, _SLOPE_SPREAD = 2.8, 0.35
_SLIPS = 0.01  # the share of labels that no curve explains
_OFFERED_RANGE = 0.7  # offers cover this much of the probability of where the best limit lies

_WORTHWHILE_GAIN = 0.003  # of expected F1
_NEAR_RATIO = 1.15  # without labels, a limit this near the estimate is as good
_DOUBTFUL_RATIO, _DOUBTFUL_SHARE, _DOUBTFUL_PAGES = 2.6, 0.4, 5
_GRID = 160


class Labelled(NamedTuple):
    values: Floats
    truth: Mask


class LimitModel:
    def __init__(self, unlabelled: Floats, estimate: float, limit: float, scale: float = 1) -> None:
        """`limit` is the present one. Each of the `unlabelled` values stands for `scale` stored pages."""
        self.unlabelled, self._estimate, self._limit, self._scale = unlabelled, estimate, limit, scale
        self._unit = _LINEAR_BELOW * (estimate or float(np.abs(unlabelled).max(initial=0)) or 1)
        self._places = self._place(unlabelled)

    def _place(self, values: Floats) -> Floats:
        return np.arcsinh(values / self._unit) - math.asinh(1 / _LINEAR_BELOW)

    def proposal(self, labelled: Labelled) -> float:
        """The present limit, unless another is clearly better."""
        if not len(labelled.values):
            is_near = self._limit / _NEAR_RATIO <= self._estimate <= self._limit * _NEAR_RATIO
            rounded = float(f"{self._estimate:.2g}") if self._estimate not in self.unlabelled else self._estimate
            is_alike = self.accepted(labelled, rounded) == self.accepted(labelled, self._limit)
            return self._limit if is_near or is_alike else rounded
        values, chances, counts = self._pages(labelled, self._curves(labelled))
        floor, ceiling = _gap(labelled)
        floor = max(floor, 0) if self._limit >= 0 and ceiling > 0 else floor
        best = best_cut(values, chances, counts, floor=floor, ceiling=ceiling)
        passes = counts * (values > self._limit)
        present = 2 * passes @ chances / max(passes.sum() + counts @ chances, 1e-9)
        is_good = floor <= self._limit < ceiling and present + _WORTHWHILE_GAIN >= best.f1
        return self._limit if is_good else best.limit

    def accepted(self, labelled: Labelled, limit: float) -> int:
        """How many stored pages lie above a limit."""
        return round(int((self.unlabelled > limit).sum()) * self._scale) + int((labelled.values > limit).sum())

    def looks_wrong(self, labelled: Labelled, proposal: float) -> bool:
        """Whether the present limit is far from the proposal, in value and in pages. Labels can vouch for it."""
        low, high = sorted([self._limit, proposal])
        most, fewest = self.accepted(labelled, low), self.accepted(labelled, high)
        is_far = high > _DOUBTFUL_RATIO * low
        return is_far and most - fewest >= max(_DOUBTFUL_PAGES * self._scale, _DOUBTFUL_SHARE * most)

    def offers(self, labelled: Labelled, count: int) -> list[int]:
        """Places in `unlabelled`. They cover the range in which the best limit may lie, as do the first few alone."""
        if not (count := min(count, len(self.unlabelled))):
            return []
        curves = self._curves(labelled)
        # The limit of highest F1 lies where a page's chance is half of that F1.
        chance = min(max(best_cut(*self._pages(labelled, curves)).f1 / 2, 0.1), 0.5)
        limits = curves.middles + math.log(chance / (1 - chance)) / curves.slopes
        order = limits.argsort()
        shares = 0.5 + _OFFERED_RANGE * (np.array([_halving(number) for number in range(1, count + 1)]) - 0.5)
        targets = np.interp(shares, curves.weights[order].cumsum(), limits[order])
        places, offered = self._places.copy(), []
        for target in targets:
            offered.append(int(np.abs(places - target).argmin()))
            places[offered[-1]] = np.inf
        return offered

    def _curves(self, labelled: Labelled) -> "_Curves":
        places = self._place(labelled.values)
        grid = np.linspace(places.min(initial=-3) - 1, places.max(initial=3) + 1, _GRID)
        middles, steepness = (each.ravel() for each in np.meshgrid(grid, np.arange(-2.0, 5.0)))
        slopes = _SLOPE * np.exp(_SLOPE_SPREAD * steepness)
        logs = _log_prior((middles - _MIDDLE) / _MIDDLE_SPREAD) + _log_prior(steepness)
        for place, is_relevant in zip(places, labelled.truth, strict=True):
            agreement = _s_curve(slopes * (place - middles) * (1 if is_relevant else -1))
            logs += np.log(_SLIPS + (1 - 2 * _SLIPS) * agreement)
        weights = np.exp(logs - logs.max())
        return _Curves(middles, slopes, weights / weights.sum())

    def _pages(self, labelled: Labelled, curves: "_Curves") -> tuple[Floats, Floats, Floats]:
        """Of all pages: the value, the chance of being relevant, and how many stored pages it stands for."""
        grid = np.linspace(self._places.min(initial=0), self._places.max(initial=1), _GRID)
        chances = _s_curve(curves.slopes * (grid[:, None] - curves.middles)) @ curves.weights
        return (
            np.append(self.unlabelled, labelled.values),
            np.append(np.interp(self._places, grid, chances), labelled.truth),
            np.append(np.full(len(self.unlabelled), self._scale), np.ones(len(labelled.values))),
        )


class _Curves(NamedTuple):
    middles: Floats
    slopes: Floats
    weights: Floats  # they sum to 1


def _s_curve(odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _log_prior(deviations: Floats) -> Floats:
    """Student's t, whose long tails let a few labels overrule an estimate that is far out."""
    return -3 * np.log1p(deviations**2 / 5)


def _gap(labelled: Labelled) -> tuple[float, float]:
    """The limits that agree with every label, if there are any, since a curator expects one of those."""
    relevant, others = labelled.values[labelled.truth], labelled.values[~labelled.truth]
    if min(len(relevant), len(others)) >= FEWEST_OF_EACH and others.max() < relevant.min():
        return float(others.max()), float(relevant.min())
    return -math.inf, math.inf


def _halving(number: int) -> float:
    """1/2, 1/4, 3/4, 1/8, 5/8 and so on."""
    digits = f"{number:b}"
    return int(digits[::-1], 2) / (1 << len(digits))
