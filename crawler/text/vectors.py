"""Word vectors, in which words of like meaning point in like directions.

They come from the pinned wordllama, whose files are read directly: importing it is slow, and sets up logging.
Results are whole numbers, so that sums over them are the same on every machine.
"""

import functools
import importlib.util
import itertools
import struct
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crawler.text import frequencies, words

Floats = NDArray[np.float64]
Rows = NDArray[np.int32]

DIMENSIONS = 256
WHITENING = Path(__file__).with_name("whitening")  # written by scripts/fit-whitening

_WORD_LENGTH = 400  # of a typical vector: its components then fill a byte
_HALF_WEIGHT_AT = 1e-3  # a word of this frequency counts half
_COMMON_WORDS = 3_000
_LONGEST_WORD = 30
_LAST_LATIN_LETTER = "\u024f"
_CACHED_WORDS, _CACHED_CHUNKS = 40_000, 80_000
_ROWS = _CACHED_WORDS + 25_000  # room for one more page
_LONGEST_CACHED = 60
_WORDS_AT_ONCE = 256  # so that the arrays between steps stay in the processor's cache

NO_WORD_ROW, BLOCK_END_ROW, OTHER_WORD_ROW = range(3)  # these rows are zero, and every later one is a word's own
_pack = struct.Struct("=i").pack
_NO_WORD = _pack(NO_WORD_ROW)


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
    sums = np.zeros((len(tokens), DIMENSIONS))
    for place in range(max(map(len, pieces))):  # all first pieces at once, then all second ones
        chosen = [number for number, own in enumerate(pieces) if len(own) > place]
        sums[chosen if place else slice(None)] += embedding.take([pieces[number][place] for number in chosen], axis=0)
    return unit(sums)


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
        self._table = WordTable(self)

    def read(self, chunks: Iterable[str]) -> tuple[Rows, "WordTable"]:
        """The row of each token, and the table that has it. `chunks` are as `words.folded_chunks` gives them."""
        if (table := self._table).is_full:
            table = self._table = WordTable(self)  # a new one, since a caller may still hold the old
        return table.rows_of(chunks), table

    def of_tokens(self, tokens: Iterable[str]) -> NDArray[np.int8]:
        """A row for each. It is zero for numbers, punctuation and other scripts."""
        rows, table = self.read([f" {token}" for token in tokens])
        return table.vectors(rows)

    def of_text(self, text: str) -> Floats:
        """The unit vector of a few words, such as a term or a link's name."""
        rows, table = self.read(words.folded_chunks(text))
        return unit(table.vectors(rows).sum(axis=0))

    def compute(self, tokens: Sequence[str]) -> Floats:
        """Their vectors, in whole numbers that fit a byte."""
        weights = [weight_for(self.common.get(token, 0.0)) * _is_word(token) for token in tokens]
        vectors = (directions(tokens) - self._mean) @ self._matrix
        vectors *= np.array(weights)[:, None]
        rounded: Floats = np.rint(vectors, out=vectors).clip(-127, 127)
        return rounded


class WordTable(dict[str, bytes]):
    """The words met so far, each with a row. As a dict, it has the rows of each chunk, as bytes that are quick to join.

    Vectors are worked out when one is asked for, and then for all new words at once, which is cheaper.
    """

    def __init__(self, source: WordVectors) -> None:
        super().__init__({words.BLOCK_END: _pack(BLOCK_END_ROW)})
        self._source, self._lock = source, threading.Lock()
        self.words = [""] * (OTHER_WORD_ROW + 1)
        self._vectors, self._is_common = np.zeros((_ROWS, DIMENSIONS), np.int8), np.zeros(_ROWS, np.bool_)
        self._filled = len(self.words)

    @property
    def is_full(self) -> bool:
        return len(self) > _CACHED_CHUNKS or len(self.words) > _CACHED_WORDS

    def rows_of(self, chunks: Iterable[str]) -> Rows:
        with self._lock:
            return np.frombuffer(b"".join(map(self.__getitem__, chunks)), np.int32)

    def __missing__(self, chunk: str) -> bytes:
        token = chunk[1:]
        if not (token.isalpha() and chunk[0] == " "):
            tokens = words.without_case(chunk).split()
            rows = b"".join([self[f" {each}"] if each.isalpha() else _NO_WORD for each in tokens])
        elif _is_word(token) or token in self._source.common:
            rows = _pack(len(self.words))
            self.words.append(token)
        else:
            rows = _pack(OTHER_WORD_ROW)
        if len(chunk) <= _LONGEST_CACHED:
            self[chunk] = rows
        return rows

    def vectors(self, rows: Rows) -> NDArray[np.int8]:
        self._fill()
        return self._vectors.take(rows, axis=0)

    def are_common(self, rows: Rows) -> NDArray[np.bool_]:
        self._fill()
        return self._is_common.take(rows)

    def _fill(self) -> None:
        with self._lock:
            if (more := len(self.words) - len(self._vectors)) > 0:
                self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
                self._is_common = np.pad(self._is_common, (0, more))
            while new := self.words[self._filled : self._filled + _WORDS_AT_ONCE]:
                rows = slice(self._filled, self._filled + len(new))
                self._vectors[rows] = self._source.compute(new)
                self._is_common[rows], self._filled = list(map(self._source.common.__contains__, new)), rows.stop


def _is_word(token: str) -> bool:
    return token.isalpha() and len(token) <= _LONGEST_WORD and (token.isascii() or max(token) <= _LAST_LATIN_LETTER)
