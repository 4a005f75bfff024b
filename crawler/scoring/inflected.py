"""Finds names in any of their forms, by the rules of one language."""

import itertools
from collections.abc import Iterator
from typing import Generic, TypeVar

from crawler.text.compounds import SHORTEST_PART, compounds_of
from crawler.text.inflection import LONGEST_WORD, inflection_of
from crawler.text.words import Folded, written_tokens

Meaning = TypeVar("Meaning")

# How far a page's word is from a term's. The nearest reading wins.
SAME, INFLECTED, HEAD = 0, 1, 2

_MAX_CACHED_WORDS = 100_000

_Readings = tuple[tuple[int, int], ...]  # each is the number of a term's word, and the distance from it


class InflectedNames(Generic[Meaning]):
    """The names are a trie of numbered words. A page's word is looked up once, and then remembered."""

    def __init__(self, code: str) -> None:
        self._inflection, self._compounds = inflection_of(code), compounds_of(code)
        self._numbers: dict[tuple[str, bool], int] = {}  # by a word, and whether it is a whole name
        self._words: list[tuple[str, bool]] = []
        self._by_key: dict[str, list[int]] = {}
        self._head_starts: set[str] = set()
        self._steps: dict[tuple[int, int], int] = {}  # from a node and a word to a node; the root is 0
        self._meanings: dict[int, list[Meaning]] = {}
        self._known: dict[str, _Readings] = {}

    def add(self, name: str, meaning: Meaning) -> None:
        tokens = written_tokens(name)
        kept = [token for place, token in enumerate(tokens) if not (place and self._is_elided(tokens, place - 1))]
        node = 0
        for token in kept:
            node = self._steps.setdefault((node, self._number(token, len(kept) == 1)), len(self._steps) + 1)
        self._meanings.setdefault(node, []).append(meaning)

    def _number(self, word: str, is_alone: bool) -> int:
        number = self._numbers.setdefault((word, is_alone), len(self._words))
        if number == len(self._words):
            self._words.append((word, is_alone))
            for key in self._inflection.of_term(word, is_alone=is_alone):
                self._by_key.setdefault(key, []).append(number)
            if is_alone:
                self._head_starts.add(_start(word))
        return number

    def find(self, text: Folded) -> Iterator[tuple[int, int, int, list[Meaning]]]:
        """The start, end, distance and meanings of every match. Matches may overlap."""
        tokens, known = text.written, self._known
        readings = [known[token] if token in known else self._read(token) for token in tokens]
        for first in itertools.compress(itertools.count(), readings):
            place, nodes = first, [(0, SAME)]
            while nodes:  # the last token ends a block, and no name holds that
                nodes = [
                    (self._steps[node, word], max(so_far, distance))
                    for node, so_far in nodes
                    for word, distance in readings[place]
                    if (node, word) in self._steps
                ]
                if nodes and self._is_elided(tokens, place):  # "vitamine d'origine" has no "vitamine D"
                    place += 2
                    continue
                place += 1
                for node, distance in nodes:
                    if node in self._meanings:
                        yield text.starts[first], text.starts[place], distance, self._meanings[node]

    def _is_elided(self, tokens: list[str], place: int) -> bool:
        return (
            tokens[place].lower() in self._inflection.elided
            and place + 2 < len(tokens)
            and tokens[place + 1] == "'"
            and tokens[place + 2].isalpha()
        )

    def words(self) -> set[str]:
        return {word for word, _ in self._words}

    def words_for(self, token: str, *, as_head: bool) -> list[tuple[str, int]]:
        """The names' words that a page's word is a form of, or else ends in, each with its distance."""
        readings = self._heads(token) if as_head else self._forms(token)
        return [(self._words[number][0], distance) for number, distance in readings]

    def _read(self, token: str) -> _Readings:
        readings = self._forms(token)
        if len(token) <= LONGEST_WORD:
            readings += self._heads(token)
            if len(self._known) >= _MAX_CACHED_WORDS:
                self._known.clear()
            self._known[token] = readings
        return readings

    def _forms(self, token: str) -> _Readings:
        folded = token.casefold()
        return tuple(
            (number, SAME if self._words[number][0].casefold() == folded else INFLECTED)
            for number in self._numbers_for(self._inflection.of_text(token))
        )

    def _heads(self, token: str) -> _Readings:
        if self._compounds is None or not token.isalpha():
            return ()
        found: _Readings = ()
        for cut in range(SHORTEST_PART, len(token) - SHORTEST_PART + 1):
            if _start(token[cut:]) in self._head_starts:
                keys = self._inflection.of_text(token[cut:].capitalize(), trusts_stem=False)
                alone = [number for number in self._numbers_for(keys) if self._words[number][1]]
                if alone and self._compounds.is_head(token, cut):
                    found += tuple((number, HEAD + cut) for number in alone)
        return found

    def _numbers_for(self, keys: set[str]) -> set[int]:
        return {number for key in keys for number in self._by_key.get(key, ())}


def _start(word: str) -> str:
    """What a head's forms share. It spares most words the dictionary."""
    return without_umlauts(word[:SHORTEST_PART])


def without_umlauts(text: str) -> str:
    return text.lower().replace("ä", "a").replace("ö", "o").replace("ü", "u").replace("ß", "ss")
