"""How often a term turns up in ordinary language."""

import functools
import gzip
import importlib.util
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgpack

from crawler.text import plurals
from crawler.text.words import without_vowel_marks

# Tried in this order, and only when English does not fit.
_LANGUAGES = {
    "en": "English", "de": "German", "fr": "French", "es": "Spanish", "pt": "Portuguese", "it": "Italian",
    "nl": "Dutch", "sv": "Swedish", "pl": "Polish", "cs": "Czech", "fi": "Finnish", "tr": "Turkish",
    "id": "Indonesian", "ru": "Russian", "uk": "Ukrainian", "el": "Greek", "ar": "Arabic", "he": "Hebrew",
    "hi": "Hindi", "bn": "Bengali", "ta": "Tamil", "zh": "Chinese", "ja": "Japanese", "ko": "Korean",
}  # fmt: skip
# Only for a domain that names them.
_MORE_LANGUAGES = {
    "bg": "Bulgarian", "ca": "Catalan", "da": "Danish", "fa": "Persian", "fil": "Filipino", "hu": "Hungarian",
    "is": "Icelandic", "lt": "Lithuanian", "lv": "Latvian", "mk": "Macedonian", "ms": "Malay", "nb": "Norwegian",
    "ro": "Romanian", "sh": "Serbo-Croatian", "sk": "Slovak", "sl": "Slovene", "ur": "Urdu", "vi": "Vietnamese",
}  # fmt: skip
_NAMES = _LANGUAGES | _MORE_LANGUAGES
_LIST_NAMES = {"no": "nb", "nn": "nb", "bs": "sh", "hr": "sh", "sr": "sh", "tl": "fil"}
_SAMPLE = 10_000  # terms, from which a vocabulary's language is told
_WELL_KNOWN = 1e-6
_ENDINGS = 20
_UNLISTED = 1e-7
_SAME_LANGUAGE = 0.8  # on the Zipf scale. Every list has the commoner words of other languages, but lower down
_PHRASE_RARITY = 0.1  # cautious: a phrase of everyday words, such as "long on", often turns up in another sense


class Commonness:
    """Word frequencies in each term's own language.

    That is one of `languages`. Where none of them has a list, it is the one that knows most of the vocabulary.
    """

    def __init__(self, vocabulary: Iterable[str], languages: Iterable[str] = ()) -> None:
        self.codes = tuple(filter(None, map(_list_for, languages))) or (_likeliest(vocabulary),)
        self.language = " and ".join(map(_NAMES.__getitem__, self.codes))

    def language_of(self, term: str) -> str:
        """Its name in English."""
        return _NAMES[self._code_of(term)]

    def _code_of(self, term: str) -> str:
        if len(self.codes) == 1:
            return self.codes[0]
        return max(self.codes, key=lambda code: sorted(_in_any_number(word, code) for word in _words(term, code)))

    def frequency(self, term: str, phrase_rarity: float = _PHRASE_RARITY) -> float:
        """Occurrences per word of text: those of the term's rarest word, times `phrase_rarity` for each further one."""
        code = self._code_of(term)
        frequencies = [self._in_any_form(word, code) for word in _words(term, code)]
        return min(frequencies, default=0.0) * phrase_rarity ** (len(frequencies) - 1)

    def _in_any_form(self, word: str, code: str) -> float:
        return _in_any_number(word, code)

    def zipf(self, term: str) -> float:
        """The log10 of its occurrences in a billion words: "team" has 5.8, "cover" 5.1 and "wicket" 3.9."""
        return math.log10(max(self.frequency(term), 1e-9) * 1e9)


def _likeliest(vocabulary: Iterable[str]) -> str:
    terms = list(vocabulary)
    words = {word for term in terms[:: len(terms) // _SAMPLE + 1] for word in _words(term, "en")}

    def known(frequencies: Mapping[str, float]) -> int:
        return sum(frequencies.get(word, 0.0) >= _WELL_KNOWN for word in words)

    english = _frequencies("en", "best")
    is_jargon = sum(word in english for word in words) >= 0.85 * len(words)  # English, but rare
    if known(english) >= (0.5 if is_jargon else 0.6) * len(words):
        return "en"
    return max(_LANGUAGES, key=lambda each: known(_frequencies(each, "small")))


@functools.lru_cache(maxsize=1 << 17)  # a vocabulary uses the same words again and again
def _in_any_number(word: str, code: str) -> float:
    """The term "oceans" also matches "ocean", which is far commoner."""
    frequencies, key = _frequencies(code, "best"), plurals.singular(word)
    forms = {word, key, key + "s", key + "es", key[:-1] + "ies", key[:-2] + "en"}
    return math.fsum(frequencies[form] for form in forms if form in frequencies and plurals.singular(form) == key)


def everyday_words(language: str | None) -> Mapping[str, float]:
    """The frequencies of a language's commoner words, by its tag; English if there is no list for it."""
    return _frequencies(_list_for((language or "").partition("-")[0]) or "en", "small")


def has_list(code: str) -> bool:
    return _list_for(code) is not None


def all_words(code: str) -> Mapping[str, float]:
    return _frequencies(_list_for(code) or "en", "best")


def listed_words(code: str, size: str) -> list[str]:
    """The words of the "small" or the "best" list, the commonest first. None if the language has no list."""
    name = _list_for(code)
    return list(itertools.chain.from_iterable(_bands(name, size))) if name else []


def common_endings(code: str) -> list[str]:
    """What most often turns one of a language's commonest words into another."""
    listed = listed_words(code, "small")[:3_000]
    starts = {start for word in listed if len(word) > 4 for start in (word, word[:-1])}
    endings = Counter(word[-length:] for word in listed for length in (1, 2, 3) if word[:-length] in starts)
    return [ending for ending, _ in endings.most_common(_ENDINGS)]


def languages_of(name: str, codes: tuple[str, ...]) -> tuple[str, ...]:
    """Which of a domain's languages a name is in: those where its words are about as common as in any."""
    if len(codes) < 2:
        return codes
    fits = {}
    for code in codes:
        if listed := _list_for(code):
            frequencies = _frequencies(listed, "small")
            fits[code] = sum(math.log10(frequencies.get(word, _UNLISTED)) for word in _words(name, listed))
    least = max(fits.values(), default=0.0) - _SAME_LANGUAGE
    return tuple(code for code in codes if fits.get(code, least) >= least)


def _list_for(code: str) -> str | None:
    name = _LIST_NAMES.get(code, code)
    return name if name in _NAMES else None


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


def _words(term: str, code: str) -> list[str]:
    """As the lists have them."""
    if code == "tr":
        term = term.replace("I", "ı").replace("İ", "i")
    if term.isascii() and "'" not in term:
        return term.lower().replace("-", " ").split()
    word = r"[^\s'-]+" if code in ("ca", "fr", "it") else r"[^\s-]+"  # "l'eau" is two
    return re.findall(word, without_vowel_marks(term.casefold()).replace("’", "'"))


def _folder() -> Path:
    """The files of the pinned wordfreq are read directly, since importing it would add a second to most commands."""
    package = importlib.util.find_spec("wordfreq")
    return Path((package and package.origin) or "").with_name("data")


def _bands(language: str, size: str) -> list[list[str]]:
    large, small = (_folder() / f"{each}_{language}.msgpack.gz" for each in ("large", "small"))
    _, *bands = msgpack.unpackb(gzip.decompress((large if size == "best" and large.exists() else small).read_bytes()))
    return list(bands)


@functools.cache
def _frequencies(language: str, size: str) -> Mapping[str, float]:
    frequencies: dict[str, float] = {}
    for centibels, words in enumerate(_bands(language, size)):
        frequencies.update(zip(words, itertools.repeat(10 ** (-centibels / 100))))
    return frequencies
