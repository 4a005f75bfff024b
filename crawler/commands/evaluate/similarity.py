"""How like the curator's example pages a page is: the cosine of its tf-idf vector and their centroid.

The idf comes from ordinary language, so that a page's figure is the same whichever strategy fetched it.
"""

import functools
import math
from collections import Counter
from collections.abc import Mapping

from crawler.core.errors import InputError
from crawler.core.records import Document
from crawler.text import words
from crawler.text.frequencies import Commonness

_RAREST, _COMMONEST = 1e-6, 1e-3  # occurrences per word of text; a commoner word is on nearly every page


class Examples:
    def __init__(self, documents: Mapping[str, Document]) -> None:
        counts = {source: _word_counts(document) for source, document in documents.items()}
        self._ordinary = Commonness(word for word, _ in sum(counts.values(), Counter()).most_common(300))
        self._idf = functools.lru_cache(maxsize=200_000)(self._rarity)
        total: dict[str, float] = {}
        for source, each in counts.items():
            if not (vector := self._vector(each)):
                raise InputError(f"{source}: this example has no words to compare. Give a page with text on it.")
            total |= {word: total.get(word, 0.0) + weight for word, weight in vector.items()}
        self._centroid = _unit(total)

    def similarity(self, document: Document) -> float:
        vector = self._vector(_word_counts(document))
        return math.fsum(weight * self._centroid.get(word, 0.0) for word, weight in vector.items())

    def _rarity(self, word: str) -> float:
        return math.log(_COMMONEST / min(max(self._ordinary.frequency(word, 1.0), _RAREST), _COMMONEST))

    def _vector(self, counts: Counter[str]) -> dict[str, float]:
        return _unit({word: (1 + math.log(count)) * self._idf(word) for word, count in counts.items()})


def _word_counts(document: Document) -> Counter[str]:
    counts = Counter(words.without_case(words.fold(f"{document.title}\n{document.main_text}")).split())
    return Counter({word: count for word, count in counts.items() if word[0].isalpha()})


def _unit(vector: dict[str, float]) -> dict[str, float]:
    length = math.hypot(*vector.values())
    return {word: weight / length for word, weight in vector.items() if weight}
