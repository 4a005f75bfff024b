"""The model that picks the lines of the main text: a neural network with one hidden layer.

`python -m benchmarks.fit_main_text` writes its weights.
"""

import functools
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crawler.web.extract.main_text.line_features import Booleans, Floats, Lines
from crawler.web.extract.tree.layout import Layout

WEIGHTS = Path(__file__).with_suffix(".json")

_MOST_LINES = 20_000  # the rest of a longer page is kept, which bounds the memory for features
_COLUMNS = 96  # a larger product would wake a thread on every core, at many times the cost
_CAUTION = 0.45  # 0.5 would give the best expected F1, but a lost line costs a curator more than a stray one


class Network(NamedTuple):
    inner: Floats
    inner_bias: Floats
    outer: Floats
    outer_bias: Floats

    def chances(self, features: Floats) -> Floats:
        odds = np.empty(features.shape[1], np.float32)
        for start in range(0, len(odds), _COLUMNS):
            hidden = np.maximum(self.inner @ features[:, start : start + _COLUMNS] + self.inner_bias[:, None], 0)
            odds[start : start + _COLUMNS] = self.outer @ hidden
        chances: Floats = 0.5 + np.tanh((odds + self.outer_bias) / 2) / 2
        return chances


@functools.cache
def _network() -> Network:
    return Network(*(np.array(layer, np.float32) for layer in json.loads(WEIGHTS.read_text())))


def choose(layout: Layout, numbers: list[int]) -> list[int]:
    """Those of these lines that are main text."""
    lines = Lines(layout, numbers[:_MOST_LINES])
    chances = _network().chances(lines.features())
    return [numbers[place] for place in np.flatnonzero(decide(lines, chances)).tolist()] + numbers[_MOST_LINES:]


def decide(lines: Lines, chances: Floats) -> Booleans:
    """The bar is lower on a page where the model is unsure of everything, such as a list of products."""
    order = np.argsort(-chances, kind="stable")
    sizes = lines.size[order]
    right = np.cumsum(sizes * chances[order])
    best_f1 = (2 * right / (np.cumsum(sizes) + right[-1])).max()
    return lines.completed(chances >= _CAUTION * best_f1)
