"""Folds text into the form in which terms are matched.

Folded text is a run of tokens, each behind one separator character. A token is a word (case-folded, normalised and
singular) or one punctuation mark. The separator is a space, or records that the word was written in capitals.
"""

import bisect
import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

from crawler.text import plurals

BLOCK_END = " \n"
_CAPITALS = "\x01"
_CAPITALS_WITH_S = "\x02"  # tells DNS from DN and DNs, which all fold to "dn"
_BLOCK_CHUNK = "\0"

_SHORT_TERM_LETTERS = 5
_MAX_SPELLINGS = 16
_MAX_CACHED_CHUNKS = 100_000
_MAX_CACHED_LENGTH = 40

# Scripts without spaces, and Korean with its attached particles: each character is a token.
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]&&[\p{L}\p{N}]]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"


def _token_pattern(letter: str, alphabetic: str, marks: str) -> str:
    return rf"""
    (?P<word>
        (?: (?<![\w.)\]]) \. (?={alphabetic}) )?                # .NET
        {letter}+
        (?: (?<=[nN]) '[tT]\b | \+\+ | [+\#]+ (?!{letter}) )?   # won't, C++, C#
    )
    (?: '[sS] (?!{letter}) | (?<=[sS]) ' (?!{letter}) )?        # possessives
    | - | (?<={letter}) – (?={letter})                          # a hyphen is a space
    | (?P<other> \S {marks} )
    """


_TOKEN = regex.compile(_token_pattern(_LETTER, r"\p{L}", r"\p{M}*"), regex.VERBOSE | regex.V1)
_ASCII_TOKEN = re.compile(_token_pattern("[A-Za-z0-9]", "[A-Za-z]", ""), re.VERBOSE | re.ASCII)  # several times quicker
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u00ad\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff", "")
    | dict.fromkeys("\u200b\x00\x01\x02", " ")
    | dict.fromkeys("’ʼ＇", "'")
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("™℠", "®")  # normalising would glue them to the word as letters
    | {"♯": "#"}
)


# Hebrew's points and accents, Arabic's vowel signs, and the tatweel that only stretches a word.
_VOWEL_MARKS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]")
_HEBREW_OR_ARABIC = re.compile("[\u0591-\u06ff\ufb1d-\ufdff\ufe70-\ufefc]")


def without_vowel_marks(word: str) -> str:
    return _VOWEL_MARKS.sub("", word) or word


def may_have_vowel_marks(text: str) -> bool:
    return bool(_HEBREW_OR_ARABIC.search(text))


def _split(chunk: str) -> list[tuple[str, str]]:
    """Each token is a word or else another character. A hyphen is neither."""
    if chunk.isascii() and chunk.isalnum():
        return [(chunk, "")]
    return _TOKEN.findall(unicodedata.normalize("NFKC", chunk.translate(_TYPOGRAPHY)))


def _tokens(chunk: str) -> list[tuple[str, str, str]]:
    """The (separator, lower-case word, key) of each token."""
    return [_word_token(word) if word else (" ", other, other) for word, other in _split(chunk) if word or other]


def _word_token(word: str) -> tuple[str, str, str]:
    if word.isascii():
        lower = word.lower()
    else:
        lower = without_vowel_marks(unicodedata.normalize("NFKC", word.casefold()).replace("i\u0307", "i"))
    if len(word) > 2 and word[-1] == "s" and word[:-1].isupper():
        return _CAPITALS, lower[:-1], lower[:-1]
    key = plurals.singular(lower)
    if not word.isupper():
        return " ", lower, key
    return (_CAPITALS if key == lower else _CAPITALS_WITH_S), lower, key


def _fold_word(word: str) -> str:
    if word.islower() and word.isascii():
        return " " + plurals.singular(word)
    separator, _, key = _word_token(word)
    return separator + key


class _FoldedChunks(dict[str, str]):
    """Folds each whitespace-free chunk once, since nearly all of a page's chunks have been seen before."""

    def __init__(self, fold_word: Callable[[str], str]) -> None:
        self._fold_word = fold_word

    def __missing__(self, chunk: str) -> str:
        if chunk.isascii() and chunk.isprintable():
            if chunk.isalnum():
                folded = self._fold_word(chunk)
            elif chunk[-1] in ",.:" and chunk[:-1].isalnum():
                folded = f"{self[chunk[:-1]]} {chunk[-1]}"
            else:
                folded = "".join(
                    [
                        (self[word] if word.isalnum() else self._fold_word(word)) if word else other and f" {other}"
                        for word, other in _ASCII_TOKEN.findall(chunk)
                    ]
                )
        elif chunk == _BLOCK_CHUNK:
            folded = BLOCK_END
        elif 1 < len(chunk) <= _MAX_CACHED_LENGTH and chunk[-1] in ',.;:)"!?¶”':
            folded = self[chunk[:-1]] + " " + chunk[-1]
        elif 1 < len(chunk) <= _MAX_CACHED_LENGTH and chunk[0] in '("“':
            folded = " " + chunk[0] + self[chunk[1:]]
        else:
            folded = "".join(
                [self._fold_word(word) if word else other and f" {other}" for word, other in _split(chunk)]
            )
        if len(chunk) <= _MAX_CACHED_LENGTH:
            if len(self) >= _MAX_CACHED_CHUNKS:
                self.clear()
            self[chunk] = folded
        return folded


_fold_chunk = _FoldedChunks(_fold_word).__getitem__
_split_chunk = _FoldedChunks(" ".__add__).__getitem__


def _chunks(text: str) -> list[str]:
    return text.replace("\n", f" {_BLOCK_CHUNK} ").split()


def folded_chunks(text: str) -> list[str]:
    """The folded text in pieces of whole tokens. A piece that recurs is the same object, so it is quick to look up."""
    return [*map(_fold_chunk, _chunks(text)), BLOCK_END]


def fold(text: str) -> str:
    """Fold text whose blocks are lines. Each block ends in BLOCK_END."""
    return "".join(folded_chunks(text))


def written_tokens(text: str) -> list[str]:
    """The tokens that `fold` finds, with their own case and endings."""
    return "".join(map(_split_chunk, _chunks(text))).split(" ")[1:]


def without_case(folded: str) -> str:
    """Folded text with plain spaces for separators, and so the same offsets."""
    return folded.replace(_CAPITALS, " ").replace(_CAPITALS_WITH_S, " ")


class Folded:
    """A text in the forms that matching reads. Offsets are those of a token's separator in `folded`."""

    def __init__(self, text: str, folded: str | None = None) -> None:
        self._text = text
        self.folded = folded or fold(text)
        self.caseless = without_case(self.folded)

    @functools.cached_property
    def written(self) -> list[str]:
        return written_tokens(self._text + "\n")

    @functools.cached_property
    def starts(self) -> list[int]:
        """The offset of each token."""
        return list(itertools.accumulate([len(token) + 1 for token in self.caseless.split(" ")[1:]], initial=0))

    def number_at(self, offset: int) -> int:
        return bisect.bisect_left(self.starts, offset)

    def before(self, offset: int) -> Iterator[tuple[str, bool]]:
        """The folded tokens before an offset, the nearest first, each with whether it is in capitals."""
        while offset > 0:
            end, offset = offset, self.caseless.rindex(" ", 0, offset)
            yield self.caseless[offset + 1 : end], self.folded[offset] != " "

    def after(self, offset: int) -> Iterator[tuple[str, bool]]:
        while (end := self.caseless.find(" ", offset + 1)) > 0:
            yield self.caseless[offset + 1 : end], self.folded[offset] != " "
            offset = end
        yield "\n", False


@dataclass(frozen=True, slots=True)
class TermPattern:
    """How a term looks in folded text. Patterns with the same `key` are the same term."""

    spellings: tuple[str, ...]  # each is found in `without_case(folded)`, with a space at both ends
    capitals: tuple[str, ...]  # for a short term in capitals: what `folded` itself must hold there

    @property
    def key(self) -> str:
        return self.capitals[0] if self.capitals else self.spellings[0][:-1]


@functools.lru_cache(maxsize=1 << 15)  # compiling asks several times about each name
def term_pattern(term: str, *, case_counts: bool = True) -> TermPattern | None:
    """None if the term has no word or symbol in it."""
    tokens = [token for chunk in term.split() for token in _tokens(chunk)]
    if not tokens:
        return None
    if case_counts and is_short_in_capitals(term):
        written = [separator + key for separator, _, key in tokens]
        plural = [*written[:-1], _CAPITALS + tokens[-1][1]]  # differs only for DNSs and its like
        capitals = tuple(dict.fromkeys(["".join(written), "".join(plural)]))
        return TermPattern(tuple(dict.fromkeys(without_case(form) + " " for form in capitals)), capitals)
    choices = [_keys(word, key) for _, word, key in tokens]
    spellings = itertools.islice(itertools.product(*choices), _MAX_SPELLINGS)
    return TermPattern(tuple(f" {' '.join(keys)} " for keys in spellings), ())


@functools.lru_cache(maxsize=1 << 16)
def _keys(word: str, key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([key, *plurals.keys(word)]))


def pattern_key(term: str, *, case_counts: bool = True) -> str:
    """The `key` of the term's pattern, or nothing. It takes a tenth of the time that the pattern does."""
    folded = "".join(map(_fold_chunk, term.replace(_BLOCK_CHUNK, " ").split()))
    if _CAPITALS not in folded and _CAPITALS_WITH_S not in folded:
        return folded
    return folded if case_counts and is_short_in_capitals(term) else without_case(folded)


def is_short_in_capitals(term: str) -> bool:
    stem = term[:-1] if len(term) > 2 and term.endswith("s") else term
    return stem.isupper() and sum(map(str.isalpha, stem)) <= _SHORT_TERM_LETTERS


def all_in_capitals(terms: list[str]) -> bool:
    return "".join(terms).isupper()


def tidy(text: str) -> str:
    """A term as it is stored and shown: composed, on one line, with single spaces."""
    if text.isascii() and "\0" not in text:
        return " ".join(text.split())
    return " ".join(unicodedata.normalize("NFC", text.replace("\u200b", " ").replace("\0", " ")).split())
