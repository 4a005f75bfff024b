"""The word vectors of many short texts at once, which costs far less than one at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crawler.text import words
from crawler.text.vectors import BLOCK_END_ROW, DIMENSIONS, vectors_for

Vectors = NDArray[np.float32]

_MOST_TOKENS = 40  # of one text
_TEXTS_AT_ONCE = 512


def sums_of(texts: Sequence[str], language: str) -> Vectors:
    """A row for each text: the sum of its words' vectors."""
    sums = np.zeros((len(texts), DIMENSIONS), np.float32)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        lines = "\n".join([text.replace("\n", " ") for text in texts[start : start + _TEXTS_AT_ONCE]])
        lines = lines.replace("\0", " ")  # `fold` would end a block there
        rows, table = vectors_for(language).read(words.folded_chunks(lines))
        ends = np.flatnonzero(rows == BLOCK_END_ROW)
        firsts = np.append(0, ends[:-1] + 1)
        # All first tokens are added at once, then all second ones, and so on. The longest texts come first.
        order = np.argsort(firsts - ends)
        firsts, lengths = firsts[order], (ends - firsts)[order]
        part = np.zeros((len(ends), DIMENSIONS), np.int16)
        for place, count in enumerate((-lengths).searchsorted(-np.arange(min(lengths[0], _MOST_TOKENS))).tolist()):
            part[:count] += table.vectors(rows.take(firsts[:count] + place))
        sums[start + order] = part
    return sums


def shortened(vectors: Vectors, slack: float = 1e-6) -> Vectors:
    """To length 1, or to less where a vector is short beside the slack."""
    scaled: Vectors = vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + np.float32(slack))[:, None]
    return scaled
