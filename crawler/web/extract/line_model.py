"""The model that picks the lines of the main text: two small neural networks, one after the other."""

import functools
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crawler.web.extract.layout import Layout
from crawler.web.extract.line_features import Booleans, Floats, Lines

WEIGHTS = Path(__file__).with_suffix(".json")

_MOST_LINES = 20_000  # the rest of a longer page is kept, which bounds the memory for features
_CAUTION = 0.45  # 0.5 would give the best expected F1, but a lost line costs a curator more than a stray one


class Network(NamedTuple):
    inner: Floats
    inner_bias: Floats
    outer: Floats
    outer_bias: Floats

    def chances(self, features: Floats) -> Floats:
        hidden = np.maximum(self.inner @ features + self.inner_bias[:, None], 0)
        chances: Floats = 0.5 + np.tanh((self.outer @ hidden + self.outer_bias) / 2) / 2
        return chances


@functools.cache
def networks() -> list[Network]:
    return [Network(*map(np.array, layers)) for layers in json.loads(WEIGHTS.read_text())]


def choose(layout: Layout, numbers: list[int], title: str) -> list[int]:
    """Those of these lines that are main text."""
    lines = Lines(layout, numbers[:_MOST_LINES], title)
    first, second = networks()
    features = lines.features()
    chances = second.chances(np.vstack([features, lines.context(first.chances(features))]))
    return [numbers[place] for place in np.flatnonzero(decide(lines, chances)).tolist()] + numbers[_MOST_LINES:]


def decide(lines: Lines, chances: Floats) -> Booleans:
    """The bar is lower on a page where the model is unsure of everything, such as a list of products."""
    order = np.argsort(-chances, kind="stable")
    sizes = lines.size[order]
    right = np.cumsum(sizes * chances[order])
    best_f1 = (2 * right / (np.cumsum(sizes) + right[-1])).max()
    return lines.completed(chances >= _CAUTION * best_f1)
