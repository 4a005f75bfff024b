"""Word vectors, in which words of like meaning point in like directions.

They come from the pinned wordllama, whose files are read directly: importing it is slow, and sets up logging.
Results are whole numbers, so that sums over them are the same on every machine.
"""

import functools
import importlib.util
import itertools
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crawler.text import frequencies, words

Floats = NDArray[np.float64]

DIMENSIONS = 256
WHITENING = Path(__file__).with_name("whitening")  # written by scripts/fit-whitening

_WORD_LENGTH = 400  # of a typical vector: its components then fill a byte
_HALF_WEIGHT_AT = 1e-3  # a word of this frequency counts half
_COMMON_WORDS = 3_000
_LONGEST_WORD = 30
_LAST_LATIN_LETTER = "\u024f"
_CACHED_WORDS = 100_000


@functools.cache
def vectors_for(language: str) -> "WordVectors":
    return WordVectors(language)


def unit(vectors: NDArray[np.number]) -> Floats:
    """Along the last axis. Zero stays zero."""
    floats = vectors.astype(np.float64)
    scaled: Floats = floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1e-12)
    return scaled


def tokens_of(text: str) -> list[str]:
    """In the form that `WordVectors` takes: that of `words.Folded.caseless`."""
    return words.without_case(words.fold(text)).split()


def folded_frequencies(language: str, count: int) -> dict[str, float]:
    """Of a language's commonest words, in the form that `tokens_of` gives. The commonest come first."""
    found: dict[str, float] = {}
    for word, frequency in itertools.islice(frequencies.everyday_words(language).items(), count):
        for token in filter(str.isalpha, tokens_of(word)):
            found[token] = found.get(token, 0.0) + frequency
    return found


def weight_for(frequency: float) -> float:
    return _HALF_WEIGHT_AT / (_HALF_WEIGHT_AT + frequency)


def directions(tokens: Sequence[str]) -> Floats:
    """The model's own unit vectors. A word takes a capital where the model knows it better so, as it does names."""
    pieces_of, embedding = _model()
    pieces = [min(pieces_of(token), pieces_of(token.capitalize()), key=len) for token in tokens]
    starts = list(itertools.accumulate(map(len, pieces[:-1]), initial=0))
    return unit(np.add.reduceat(embedding[list(itertools.chain.from_iterable(pieces))].astype(np.float64), starts))


@functools.cache
def _model() -> tuple[Callable[[str], list[int]], NDArray[np.float16]]:
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    package = importlib.util.find_spec("wordllama")
    folder = Path((package and package.origin) or "").parent
    encode = Tokenizer.from_file(str(folder / "tokenizers" / "l2_supercat_tokenizer_config.json")).compile().encode
    (embedding,) = load_file(folder / "weights" / "l2_supercat_256.safetensors").values()
    return lambda word: encode(word, add_special_tokens=False).ids, embedding


class WordVectors:
    """For one language. What all its words share is taken out, and a common word's vector is short."""

    def __init__(self, language: str) -> None:
        whitening = np.load(WHITENING / f"{language}.npy").astype(np.float64)
        self._mean, self._matrix = whitening[0], whitening[1:] * _WORD_LENGTH
        self.common = folded_frequencies(language, _COMMON_WORDS)
        self._cache = np.zeros((_CACHED_WORDS + 1, DIMENSIONS), np.int8)  # the first row is for all non-words
        self._rows: dict[str, int] = {}
        self._lock = threading.Lock()

    def of_tokens(self, tokens: Sequence[str]) -> NDArray[np.int8]:
        """A row for each of up to 100,000 tokens. It is zero for numbers, punctuation and other scripts."""
        with self._lock:
            if len(self._rows) + len(tokens) > _CACHED_WORDS:
                self._rows.clear()
            unseen = dict.fromkeys(itertools.filterfalse(self._rows.__contains__, tokens))
            self._add(list(filter(_is_word, unseen)))
            return self._cache.take(list(map(self._rows.get, tokens, itertools.repeat(0))), axis=0)

    def _add(self, new: list[str]) -> None:
        for start in range(0, len(new), 2_000):
            part, first = new[start : start + 2_000], len(self._rows) + 1
            weights = np.array([weight_for(self.common.get(token, 0.0)) for token in part])
            vectors = (directions(part) - self._mean) @ self._matrix * weights[:, None]
            self._cache[first : first + len(part)] = vectors.round().clip(-127, 127)
            self._rows.update(zip(part, itertools.count(first)))

    def of_text(self, text: str) -> Floats:
        """The unit vector of a few words, such as a term or a link's name."""
        counts = Counter(tokens_of(text)[:_CACHED_WORDS])
        return unit(np.array(list(counts.values()), np.float64) @ self.of_tokens(list(counts)))


def _is_word(token: str) -> bool:
    return token.isalpha() and len(token) <= _LONGEST_WORD and (token.isascii() or max(token) <= _LAST_LATIN_LETTER)
