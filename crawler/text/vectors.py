"""Word vectors, in which words of like meaning point in like directions.

They come from the pinned wordllama, whose files are read directly: importing it is slow, and sets up logging.
Results are whole numbers, so that sums over them are the same on every machine.
"""

import functools
import importlib.util
import itertools
import struct
import threading
from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
_CACHED_WORDS, _CACHED_CHUNKS = 80_000, 160_000
_ROWS = _CACHED_WORDS + 25_000  # room for one more page
_LONGEST_CACHED = 60

NO_WORD_ROW, BLOCK_END_ROW, OTHER_WORD_ROW = range(3)  # every later row is a word's own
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


def weight_for(frequency: Any) -> Any:
    """Of a number, or of an array of them."""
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


class Tokens(NamedTuple):
    """A text as rows of a table. All tokens without a vector share the first few rows, which are zero."""

    rows: NDArray[np.int32]
    vectors: NDArray[np.int8]
    is_common: NDArray[np.bool_]
    names: list[str]


class WordVectors:
    """For one language. What all its words share is taken out, and a common word's vector is short."""

    def __init__(self, language: str) -> None:
        whitening = np.load(WHITENING / f"{language}.npy").astype(np.float64)
        self._mean, self._matrix = whitening[0], whitening[1:] * _WORD_LENGTH
        self._common = folded_frequencies(language, _COMMON_WORDS)
        self._lock = threading.Lock()
        self._start_table()

    def _start_table(self) -> None:
        """With new arrays, since a caller may still hold the old ones."""
        self._rows = _RowsOfChunks(self._common)
        self._filled = len(self._rows.names)
        self._vectors, self._is_common = np.zeros((_ROWS, DIMENSIONS), np.int8), np.zeros(_ROWS, np.bool_)

    def read(self, chunks: Iterable[str]) -> Tokens:
        """`chunks` are pieces of folded text, as `words.folded_chunks` gives them."""
        with self._lock:
            if len(self._rows) > _CACHED_CHUNKS or self._filled > _CACHED_WORDS:
                self._start_table()
            rows = np.frombuffer(b"".join(map(self._rows.__getitem__, chunks)), np.int32)
            self._fill()
            return Tokens(rows, self._vectors, self._is_common, self._rows.names)

    def _fill(self) -> None:
        names = self._rows.names
        if (more := len(names) - len(self._vectors)) > 0:
            self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
            self._is_common = np.pad(self._is_common, (0, more))
        while new := names[self._filled : self._filled + 2_000]:
            rows = slice(self._filled, self._filled + len(new))
            frequencies = np.array([self._common.get(token, 0.0) for token in new])
            weights = weight_for(frequencies) * np.array(list(map(_is_word, new)))
            vectors = (directions(new) - self._mean) @ self._matrix
            vectors *= weights[:, None]
            self._vectors[rows] = np.rint(vectors, out=vectors).clip(-127, 127, out=vectors)
            self._is_common[rows], self._filled = frequencies > 0, rows.stop

    def of_tokens(self, tokens: Iterable[str]) -> NDArray[np.int8]:
        """A row for each. It is zero for numbers, punctuation and other scripts."""
        rows, vectors, _, _ = self.read([f" {token}" for token in tokens])
        return vectors.take(rows, axis=0)

    def of_text(self, text: str) -> Floats:
        """The unit vector of a few words, such as a term or a link's name."""
        rows, vectors, _, _ = self.read(words.folded_chunks(text))
        return unit(vectors.take(rows, axis=0).sum(axis=0))


class _RowsOfChunks(dict[str, bytes]):
    """For a piece of folded text, the rows of its tokens. As bytes, a whole page's are joined in one call."""

    def __init__(self, common: Container[str]) -> None:
        super().__init__({words.BLOCK_END: _pack(BLOCK_END_ROW)})
        self._common = common
        self.names = [""] * (OTHER_WORD_ROW + 1)

    def __missing__(self, chunk: str) -> bytes:
        token = chunk[1:]
        if not (token.isalpha() and chunk[0] == " "):
            tokens = words.without_case(chunk).split()
            rows = b"".join([self[f" {each}"] if each.isalpha() else _NO_WORD for each in tokens])
        elif _is_word(token) or token in self._common:
            rows = self[chunk] = _pack(len(self.names))
            self.names.append(token)
        else:
            rows = _pack(OTHER_WORD_ROW)
        if len(chunk) <= _LONGEST_CACHED:
            self[chunk] = rows
        return rows


def _is_word(token: str) -> bool:
    return token.isalpha() and len(token) <= _LONGEST_WORD and (token.isascii() or max(token) <= _LAST_LATIN_LETTER)
