"""The word vectors of many short texts at once, which costs far less than one at a time."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crawler.text import words
from crawler.text.vectors import DIMENSIONS, vectors_for

Vectors = NDArray[np.float32]

_MOST_TOKENS = 40  # of one text
_TEXTS_AT_ONCE = 256


def sums_of(texts: Sequence[str], language: str) -> Vectors:
    """A row for each text: the sum of its words' vectors."""
    sums = np.zeros((len(texts), DIMENSIONS), np.float32)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        lines = "\n".join([text.replace("\n", " ") for text in texts[start : start + _TEXTS_AT_ONCE]])
        lines = lines.replace("\0", " ")  # `fold` would end a block there
        *blocks, _ = words.without_case(words.fold(lines)).split(words.BLOCK_END)
        tokens = [block.split()[:_MOST_TOKENS] for block in blocks]
        rows = vectors_for(language).of_tokens(list(itertools.chain.from_iterable(tokens))).astype(np.float32)
        bounds = itertools.pairwise(itertools.accumulate(map(len, tokens), initial=0))
        for place, (first, last) in enumerate(bounds, start):
            if first < last:
                np.add.reduce(rows[first:last], out=sums[place])
    return sums


def shortened(vectors: Vectors, slack: float = 1e-6) -> Vectors:
    """To length 1, or to less where a vector is short beside the slack."""
    scaled: Vectors = vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + np.float32(slack))[:, None]
    return scaled
