"""Which words are forms of one another, in languages other than English.

A word of a term and a word of a page each get a set of keys, and match if they share one. The dictionary comes first,
since it joins only inflections. A stemmer also joins "Messe" and "Messer", so it decides only for a word that the
dictionary lacks.
"""

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from crawler.text import dictionaries, words
from crawler.text.languages import ENGLISH

LONGEST_WORD = 60
_SHORTEST_STEM = 4

# A key starts with its kind. A base form has no mark.
_SPELLING, _GENDER, _STEM, _STEM_OF_UNKNOWN_TERM = "=", "/", "~", "?"


class _Grammar(NamedTuple):
    """What the dictionaries leave out."""

    infinitives: str = ""  # their endings. The dictionary gives one base form, and for "été" that is "être"
    plurals: str = ""  # endings and their singulars. They replace the stemmer, which joins "casa" and "caso"
    elided: str = ""  # words that end in an apostrophe
    prefixes: str = ""  # articles and prepositions that are written with their noun
    endings: str = ""  # a pattern. It replaces the stemmer, which joins "Physik" and "Physiker"


_IBERIAN = "s: es: ces:z ones:ón"
_GRAMMARS = {
    "ar": _Grammar(prefixes="ال وال بال فال كال لل ولل و ب ل ف", endings="ها|هم|هن|كم|نا|ه|ك|ات"),
    "ca": _Grammar("ar er ir re", "s: os: es:a ques:ca gues:ga ons:ó", "l d m n s t"),
    "cs": _Grammar("at it et ět out"),
    "de": _Grammar("en ern eln", endings="e[mns]?|(?<=e[lr])n|s|(?:(?<=isch|lich)|(?<=ig|al|iv|är|ar|ll))er"),
    "es": _Grammar("ar er ir", _IBERIAN),
    "fr": _Grammar("er ir re", "s: ux:u aux:al", "l d j m n s t c qu jusqu lorsqu puisqu"),
    "gl": _Grammar("ar er ir", f"{_IBERIAN} ais:al"),
    "he": _Grammar(prefixes="ה ו ב ל כ ש מ וה וב ול שה שב של מה כש"),
    "it": _Grammar(
        "are ere ire", "i:o i:e i:io e:a chi:co ghi:go che:ca ghe:ga", "l d c un dell all nell sull dall quest quell"
    ),
    "nl": _Grammar("en", endings="en?|s"),
    "pl": _Grammar("ć"),
    "pt": _Grammar("ar er ir", "s: es: ões:ão ães:ão ais:al éis:el eis:el ns:m", "d"),
    "ru": _Grammar("ать ять еть ить ыть ти ться"),
    "tr": _Grammar("mak mek"),
    "uk": _Grammar("ти тися"),
}
_NEEDING_NO_RULES = (ENGLISH, "ja", "km", "ko", "lo", "my", "th", "vi", "zh")
_DOTLESS = str.maketrans("Iİ", "ıi")
_VARIANT_LETTERS: dict[str, Mapping[int, int | str]] = {
    "ar": str.maketrans("أإآٱ", "اااا"),
    "ru": str.maketrans("ё", "е"),
    "ro": str.maketrans("şţ", "șț"),
    "fr": str.maketrans({"œ": "oe", "æ": "ae"}),
}
_NO_UMLAUTS = str.maketrans("äöüÄÖÜ", "aouAOU")
_FEMININE = re.compile(r"(.+?)h?(?:as?|e)")


class Inflection:
    def __init__(self, code: str) -> None:
        grammar = _GRAMMARS.get(code, _Grammar())
        self.code = code
        self.elided = frozenset(grammar.elided.split())
        self._infinitives, self.prefixes = tuple(grammar.infinitives.split()), grammar.prefixes.split()
        self._plurals = [pair.partition(":")[::2] for pair in grammar.plurals.split()]
        self._dictionary = dictionaries.dictionary(code)
        self._stem = None if self._plurals else dictionaries.stemmer(code)
        if grammar.endings:
            self._stem = functools.partial(re.compile(f"(?:{grammar.endings})$").sub, "")
        self._variants = _VARIANT_LETTERS.get(code)
        self.capitalises_nouns = code in ("de", "lb")

    def of_text(self, word: str, *, trusts_stem: bool = True) -> set[str]:
        """The keys of a page's word, as it is written."""
        lower = self.lower(word)
        keys = {_SPELLING + self._plain(lower)}
        if _can_inflect(word):
            forms, bases = self._analyse(word, lower)
            keys |= forms | {_GENDER * self._changes_gender(lower, base) + base for base in bases}
            keys.update(filter(None, map(self._masculine, bases)) if self.code == "de" else ())
            if stem := self._stem_of(lower):
                # The dictionary has "Erneuerbarer", a noun, but not the adjective.
                is_known = bases and not (self.capitalises_nouns and word.islower() and all(map(str.istitle, bases)))
                keys.add((_STEM if trusts_stem and not is_known else _STEM_OF_UNKNOWN_TERM) + stem)
        return keys

    def of_term(self, word: str, *, is_alone: bool) -> set[str]:
        """The keys of a term's word. Only in a phrase may its gender change: "partita" is not "partito"."""
        lower = self.lower(word)
        plain = self._plain(lower)
        if not _can_inflect(word):
            return {_SPELLING + plain}
        keys, bases = self._analyse(word.capitalize() if is_alone else word, lower)
        if self.capitalises_nouns and any(map(str.istitle, bases)) and (is_alone or not word.islower()):
            # "Ringen" is also a verb, so it may be the sport, and not the plural of "Ring".
            keys |= set() if plain in bases and is_alone else {base for base in bases if not self.is_verb(base)}
        elif self.code == "ar":  # the dictionary often gives a verb of the same root, so only a sound plural follows it
            keys |= bases if plain.endswith(("ات", "ون", "ين")) else set()
        else:
            keys |= {
                base
                for base in bases
                if (plain.startswith(base) or not self.is_verb(base))
                and not (is_alone and self._changes_gender(lower, base))
            }
        if self._plurals and not is_alone:
            keys |= {_GENDER + key for key in keys}
        if stem := self._stem_of(lower):
            keys |= {_STEM + stem} if bases else {_STEM + stem, _STEM_OF_UNKNOWN_TERM + stem}
        return {_SPELLING + plain, *keys}

    def _analyse(self, word: str, lower: str) -> tuple[set[str], set[str]]:
        """The word with what rules make of it, and its base forms in the dictionary."""
        plain = self._plain(lower)
        if self.capitalises_nouns:
            other = self._dictionary.get(lower)
            noun = None if other and word.islower() else self._dictionary.get(lower.capitalize())
            bases = {base.replace("ß", "ss") for base in (noun, other) if base}
            if noun and len(noun) > 5 and noun.lower() == lower:  # some genitives, such as "Sports", are listed alone
                bases.add(plain.capitalize().removesuffix("s"))
            return {plain if other and not noun else plain.capitalize()}, bases
        base = self._base(lower)
        if base == plain:
            return {plain}, {plain}
        for prefix in self.prefixes:
            rest = lower.removeprefix(prefix)
            # The dictionary's own reading stands, unless the prefix is too long to be a coincidence.
            if 2 < len(rest) < len(lower) and (len(prefix) > 1 or not base):
                found = self._base(rest)
                if found or (len(rest) > _SHORTEST_STEM and not base):
                    return {plain, self._plain(rest)}, {found} if found else set()
        singulars = {
            plain.removesuffix(ending) + singular
            for ending, singular in self._plurals
            if plain.endswith(ending) and len(plain) > len(ending) + 2
        }
        return {plain} if base in singulars else {plain, *singulars}, {base} if base else set()

    def _masculine(self, base: str) -> str | None:
        """A "Ministerin" is a "Minister". Its plural tells it from "Termin"."""
        if base.endswith("in") and base + "nen" in self._dictionary:
            stems = (base[:-2], base[:-2].translate(_NO_UMLAUTS))  # Ärztin
            forms = [stem + ending for stem in stems for ending in ("", "e")]
            return next((each for each in forms if self._dictionary.get(each) == each), None)
        return None

    def _base(self, lower: str) -> str | None:
        base = self._dictionary.get(lower) or self._dictionary.get(lower.capitalize())
        return base and self._plain(self.lower(base))

    def lower(self, word: str) -> str:
        lower = words.without_vowel_marks(word.lower().replace("i\u0307", "i"))
        if self.code in ("tr", "az") and "I" in word:
            # A foreign word, such as "Internet", keeps its dot.
            dotless = word.translate(_DOTLESS).lower()
            is_foreign = dotless not in self._dictionary and (lower in self._dictionary or word in self._dictionary)
            return lower if is_foreign else dotless
        return lower

    def _plain(self, lower: str) -> str:
        return (lower.translate(self._variants) if self._variants else lower).casefold()

    def _stem_of(self, lower: str) -> str:
        stem = self._stem(lower.casefold()) if self._stem else ""
        return stem if len(stem) >= _SHORTEST_STEM else ""

    def is_verb(self, base: str) -> bool:
        return base.islower() and base.endswith(self._infinitives)

    def _changes_gender(self, lower: str, base: str) -> bool:
        feminine = _FEMININE.fullmatch(lower) if self._plurals else None
        return bool(feminine and base == feminine[1] + "o")


def _can_inflect(word: str) -> bool:
    return 1 < len(word) <= LONGEST_WORD and not word[-1].isdigit()


def has_rules(code: str) -> bool:
    """False for English, which has its own."""
    return code != ENGLISH and (code == "az" or dictionaries.has_dictionary(code) or bool(dictionaries.stemmer(code)))


def is_known(code: str) -> bool:
    return code in _NEEDING_NO_RULES or has_rules(code)


@functools.cache
def inflection_of(code: str) -> Inflection:
    return Inflection(code)
