"""Lists the forms in which scoring finds the words of some tables, so that search can find the same."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler.core.records import Tables
from crawler.scoring.inflected import HEAD, InflectedNames, without_umlauts
from crawler.scoring.matcher import names_of
from crawler.text import dictionaries
from crawler.text.compounds import compounds_of
from crawler.text.frequencies import common_endings, listed_words
from crawler.text.inflection import LONGEST_WORD, inflection_of

_MANY_WORDS = 3_000  # for larger tables only a language's commoner words are tried
_LONG_LIST = 200_000  # a language with a shorter list of frequencies has its dictionary tried too
_MAYBE_IRREGULAR = 3_000  # the commonest words
_MAYBE_COMPOUND = 300_000
_AGGLUTINATIVE = ("az", "et", "eu", "fi", "hu", "ka", "ml", "ta", "tr")  # their endings pile up
_MOST_GUESSED = 1_000  # words that the dictionary lacks


class WordForm(NamedTuple):
    word: str
    form: str
    is_compound: bool
    place: int  # lower for a commoner form


def names_digest(tables: Sequence[Tables]) -> str:
    """Equal for tables with the same forms, and empty for English."""
    names = [
        (each.languages, each.matching, each.exact, [term.term for term in each.terms], each.synonyms)
        for each in tables
        if each.languages
    ]
    return hashlib.sha256(repr(names).encode()).hexdigest() if names else ""


def word_forms(tables: Sequence[Tables]) -> Iterator[WordForm]:
    finders: dict[str, InflectedNames[None]] = {}
    for name in (name for each in tables if each.languages for name in names_of(each)):
        for code in name.inflected_in:
            if code not in finders:
                finders[code] = InflectedNames(code)
            finders[code].add(name.text, None)
    for code, finder in finders.items():
        for row in _forms_in(code, finder):
            yield row
            if "ı" in row.form:  # search does not know that the capital of ı is I
                yield row._replace(form=row.form.replace("ı", "i"))
                yield row._replace(form=row.form[0].replace("ı", "i") + row.form[1:])


def _forms_in(code: str, finder: InflectedNames[None]) -> list[WordForm]:
    words = sorted(word for word in finder.words() if word.isalpha())
    is_large = len(words) > _MANY_WORDS
    listed = listed_words(code, "small" if is_large else "best")
    if len(listed) < _LONG_LIST and not is_large:
        listed += dictionaries.dictionary(code)
    inflection = inflection_of(code)
    rows: dict[tuple[str, str], WordForm] = {}

    def try_forms(candidates: Sequence[str], *, as_head: bool = False) -> None:
        for candidate in candidates:
            spellings = [candidate]
            if inflection.capitalises_nouns:  # the lists are in lower case, and have ss for ß
                spellings = [candidate.capitalize(), candidate.replace("ss", "ß").capitalize()]
            for spelling in dict.fromkeys(spellings):
                for word, distance in finder.words_for(spelling, as_head=as_head):
                    row = WordForm(inflection.lower(word), inflection.lower(spelling), distance >= HEAD, len(rows))
                    rows.setdefault(row[:2], row)

    for word in words:
        lower = inflection.lower(word)
        rows.setdefault((lower, lower), WordForm(lower, lower, False, 0))
    longest_ending = 12 if code in _AGGLUTINATIVE else 5
    starts = sorted((_start(word), len(word) + longest_ending) for word, _ in rows)
    try_forms(listed[:_MAYBE_IRREGULAR] + _starting_with(dict(starts), listed))
    known = dictionaries.dictionary(code)
    unlisted = [word for word in words if inflection.lower(word) not in known and word.capitalize() not in known]
    unlisted = [inflection.lower(word) for word in unlisted[:_MOST_GUESSED]]
    endings = common_endings(code)
    try_forms([start + ending for word in unlisted for start in (word, word[:-1]) for ending in ["", *endings]])
    if not is_large:
        try_forms([prefix + form for _, form in rows for prefix in inflection.prefixes])
    if compounds_of(code) and not is_large:
        heads = {without_umlauts(form)[::-1]: LONGEST_WORD for _, form in rows if len(form) > 2}
        backwards = _starting_with(heads, [word[::-1] for word in listed[:_MAYBE_COMPOUND]])
        try_forms([word[::-1] for word in backwards], as_head=True)
    return list(rows.values())


def _start(word: str) -> str:
    """What its regular forms share."""
    return without_umlauts(word[: max(3, len(word) - (3 if len(word) > 7 else 2))])


def _starting_with(starts: dict[str, int], listed: list[str]) -> list[str]:
    """Each start has the greatest length of a word for it. The result is in the order of the list."""
    openings = {start[:3] for start in starts}
    return [
        word
        for word, plain in zip(listed, without_umlauts("\n".join(listed)).split("\n"), strict=False)
        if plain[:3] in openings
        and any(len(word) <= starts.get(plain[:length], 0) for length in range(3, len(plain) + 1))
    ]
