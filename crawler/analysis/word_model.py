"""A trained page classifier as plain data: a linear function of a page's tf-idf vector. It needs no library."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from crawler.core.records import Document
from crawler.text import words

_MAX_CHARACTERS = 10_000  # the opening tells the subject, and a long page must cost no more than a short one
_MAX_TITLE = 300
_TITLE_REPEATS = 3


def word_counts(document: Document) -> Counter[str]:
    """The folded words of the title and of the content's opening. Menus count only if there is nothing else."""
    text = f"{document.title[:_MAX_TITLE]}\n" * _TITLE_REPEATS + document.main_text[:_MAX_CHARACTERS]
    return Counter(words.without_case(words.fold(text)).split())


class WordModel(NamedTuple):
    bias: float
    words: Mapping[str, tuple[float, float]]  # each word's idf and weight

    def score(self, counts: Mapping[str, int]) -> float:
        """From 0 to 1; over 0.5 means relevant. A page with no known word gives no reason to think so."""
        total = squares = 0.0
        for word in counts.keys() & self.words.keys():
            idf, weight = self.words[word]
            value = (1 + math.log(counts[word])) * idf
            total += value * weight
            squares += value * value
        margin = self.bias + total / math.sqrt(squares) if squares else min(self.bias, 0.0)
        return round(0.5 + 0.5 * math.tanh(margin / 2), 6)
