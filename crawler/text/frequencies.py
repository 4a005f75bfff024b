"""How often a term turns up in ordinary language."""

import functools
import gzip
import importlib.util
import itertools
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgpack

from crawler.text import plurals

# Tried in this order, and only when English does not fit.
_LANGUAGES = {
    "en": "English", "de": "German", "fr": "French", "es": "Spanish", "pt": "Portuguese", "it": "Italian",
    "nl": "Dutch", "sv": "Swedish", "pl": "Polish", "cs": "Czech", "fi": "Finnish", "tr": "Turkish",
    "id": "Indonesian", "ru": "Russian", "uk": "Ukrainian", "el": "Greek", "ar": "Arabic", "he": "Hebrew",
    "hi": "Hindi", "bn": "Bengali", "ta": "Tamil", "zh": "Chinese", "ja": "Japanese", "ko": "Korean",
}  # fmt: skip
_WELL_KNOWN = 1e-6
_PHRASE_RARITY = 0.1  # cautious: a phrase of everyday words, such as "long on", often turns up in another sense


class Commonness:
    """Word frequencies in the language that knows most of a vocabulary."""

    def __init__(self, vocabulary: Iterable[str]) -> None:
        words = {word for term in vocabulary for word in _words(term)}

        def known(frequencies: Mapping[str, float]) -> int:
            return sum(frequencies.get(word, 0.0) >= _WELL_KNOWN for word in words)

        code, english = "en", _frequencies("en", "best")
        is_jargon = sum(word in english for word in words) >= 0.85 * len(words)  # English, but rare
        if known(english) < (0.5 if is_jargon else 0.6) * len(words):
            code = max(_LANGUAGES, key=lambda each: known(_frequencies(each, "small")))
        self.language = _LANGUAGES[code]
        self._frequencies = _frequencies(code, "best")

    def frequency(self, term: str, phrase_rarity: float = _PHRASE_RARITY) -> float:
        """Occurrences per word of text: those of the term's rarest word, times `phrase_rarity` for each further one."""
        frequencies = [self._in_any_number(word) for word in _words(term)]
        return min(frequencies, default=0.0) * phrase_rarity ** (len(frequencies) - 1)

    def zipf(self, term: str) -> float:
        """The log10 of its occurrences in a billion words: "team" has 5.8, "cover" 5.1 and "wicket" 3.9."""
        return math.log10(max(self.frequency(term), 1e-9) * 1e9)

    def _in_any_number(self, word: str) -> float:
        """The term "oceans" also matches "ocean", which is far commoner."""
        key = plurals.singular(word)
        forms = {word, key, key + "s", key + "es", key[:-1] + "ies", key[:-2] + "en"}
        return math.fsum(self._frequencies.get(form, 0.0) for form in forms if plurals.singular(form) == key)


def everyday_words(language: str | None) -> Mapping[str, float]:
    """The frequencies of a language's commoner words, by its tag; English if there is no list for it."""
    code = (language or "").partition("-")[0]
    return _frequencies(code if code in _LANGUAGES else "en", "small")


def commonest_words(code: str, count: int) -> frozenset[str]:
    """At least so many, or none if there is no list for the language. Only the start of the list is read."""
    words: set[str] = set()
    if (path := _folder() / f"small_{code}.msgpack.gz").exists():
        with gzip.open(path) as file:
            bands = msgpack.Unpacker(file, read_size=16_384)
            bands.read_array_header()
            for band in itertools.islice(bands, 1, None):
                words.update(band)
                if len(words) >= count:
                    break
    return frozenset(words)


def is_english_word(word: str) -> bool:
    return _frequencies("en", "best").get(word.casefold(), 0.0) >= _WELL_KNOWN


def _words(term: str) -> list[str]:
    return re.findall(r"[^\s-]+", term.casefold().replace("’", "'"))


def _folder() -> Path:
    """The files of the pinned wordfreq are read directly, since importing it would add a second to most commands."""
    package = importlib.util.find_spec("wordfreq")
    return Path((package and package.origin) or "").with_name("data")


@functools.cache
def _frequencies(language: str, size: str) -> Mapping[str, float]:
    large, small = (_folder() / f"{each}_{language}.msgpack.gz" for each in ("large", "small"))
    _, *bands = msgpack.unpackb(gzip.decompress((large if size == "best" and large.exists() else small).read_bytes()))
    frequencies: dict[str, float] = {}
    for centibels, words in enumerate(bands):
        frequencies.update(zip(words, itertools.repeat(10 ** (-centibels / 100))))
    return frequencies
