"""The dictionary form of a word and the parts of a compound, for counting words in a language other than English."""

import functools
import math
from collections.abc import Sequence

from crawler.text import dictionaries
from crawler.text.compounds import compounds_of
from crawler.text.frequencies import Commonness, all_words, common_endings, has_list
from crawler.text.inflection import has_rules, inflection_of


class BaseForms:
    def __init__(self, code: str) -> None:
        self._inflection, self._compounds = inflection_of(code), compounds_of(code)
        self._dictionary = dictionaries.dictionary(code)
        self.of = functools.cache(self._base)

    def _base(self, word: str) -> str:
        """One that matches the word, with a capital if it is a German noun. Otherwise the word itself."""
        inflection = self._inflection
        lower = inflection.lower(word)
        written = word if inflection.capitalises_nouns and word.istitle() else lower
        if written not in self._dictionary and lower in self._dictionary:  # it began a sentence
            written = lower
        base = self._dictionary.get(written)
        if base and (self.is_verb(base) or inflection.of_term(base, is_alone=True) & inflection.of_text(written)):
            return base
        return written

    def is_verb(self, base: str) -> bool:
        """Known only where nouns have capitals, since a noun may end as an infinitive does."""
        return self._inflection.capitalises_nouns and self._inflection.is_verb(base)

    def parts(self, word: str) -> list[str]:
        """The words that a compound is made of, and those that they are made of."""
        halves = self._compounds.split(word) if self._compounds else ()
        return [each for half in halves for each in (self.of(half), *self.parts(half))]


class CommonnessOfForms(Commonness):
    """Counts all of a word's regular forms, since all of them match: "Landes" is as common as "Land"."""

    def __init__(self, forms: BaseForms, code: str) -> None:
        super().__init__((), [code])
        self._forms, self._endings = forms, ["", *common_endings(code)]
        self._known: dict[str, float] = {}

    def _in_any_form(self, word: str, code: str) -> float:
        if word not in self._known:
            listed, base = all_words(code), self._base(word)
            starts = {word, base, base[:-1], base[:-2]}
            forms = {word, *(start + ending for start in starts for ending in self._endings)} & listed.keys()
            self._known[word] = math.fsum(listed[form] for form in forms if self._base(form) == base)
        return self._known[word]

    def _base(self, word: str) -> str:
        return self._forms.of(word.capitalize()).casefold()


def base_forms_of(languages: Sequence[str]) -> BaseForms | None:
    """None for English, for a language with no list of frequencies, and where the words are in several languages."""
    is_one = len(languages) == 1 and has_rules(languages[0]) and has_list(languages[0])
    return BaseForms(languages[0]) if is_one else None
