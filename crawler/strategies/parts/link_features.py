"""What a link or page is called, as features that the apprentice can count."""

import functools
import itertools
import math
import re
import zlib
from typing import NamedTuple

from crawler.core.urls import host_of
from crawler.strategies.parts.link_relevance import path_words
from crawler.text.frequencies import everyday_words

MAX_LENGTH = 200
SHAPES, MOST_WORDS = 4, 11

_RAREST_WORD, _COMMONEST_WORD, _MORE_WORDS = -0.85, -0.05, 1.0  # "Europe" is linked from every subject
_DATE_OR_NUMBER = -0.35
_NAMES_LIST = 3.0  # such a page is seldom relevant itself, but it names many others
_RAREST = 3e-7  # the frequency of a word that the lists lack
_ENDING_LETTERS = 4  # "-urus" tells of dinosaurs that no table lists
_TOKEN = re.compile(r"\w+")
_WORD = re.compile(r"[^\W\d_]{3,}")
_NUMBER = re.compile(r"\b\d")
# In English, German, French, Spanish and Portuguese.
_LIST = re.compile(
    r"\b(list[aes]?|[ií]nd(ex|ice)|contents|glossary|category|timeline|overview"
    r"|inhalt(sverzeichnis)?|übersicht|kategorie|sommaire|catégorie|categor[ií]a|sumário)\b",
    re.IGNORECASE,
)
_STEP = re.compile(
    r"\W*(next|prev(ious)?|up|weiter|zurück|nächste|vorherige|suivante?|précédente?|siguiente|anterior|próxim[ao])"
    r"( (page|seite|página))?\W*",
    re.IGNORECASE,
)
_SITE_NAME = re.compile(r" [-|–—·:]+ .*")


class Name(NamedTuple):
    words: tuple[int, ...]
    shapes: tuple[int, ...]  # such as "two rare words with capitals", which is how a person's name looks
    score: float  # whatever the domain


def feature(text: str) -> int:
    """Never 0, and the same in every process."""
    return zlib.crc32(text.encode()) | 1 << 32


@functools.lru_cache(maxsize=8_000)
def words_in(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(itertools.chain(*map(_features_of_word, _WORD.findall(text[:MAX_LENGTH])))))


@functools.lru_cache(maxsize=8_000)
def _features_of_word(word: str) -> tuple[int, ...]:
    word = word.lower().removesuffix("s")
    return (feature(word), feature(f"-{word[-_ENDING_LETTERS:]}")) if len(word) > 6 else (feature(word),)


@functools.lru_cache(maxsize=8_000)
def name_of(text: str, language: str | None) -> Name | None:
    """None if the text has no word."""
    if not (tokens := _TOKEN.findall(text)):
        return None
    frequencies = everyday_words(language)
    rarities = [frequencies.get(token.lower(), _RAREST) for token in tokens]
    rarest, commonest = math.log10(min(rarities) * 1e9), math.log10(max(rarities) * 1e9)  # on the Zipf scale
    count, capitals = min(len(tokens), 4), tokens[0][0].isupper() + (len(tokens) > 1 and tokens[1][0].isupper())
    is_number = count <= 3 and _NUMBER.search(text) is not None
    specificity = _RAREST_WORD * rarest + _COMMONEST_WORD * commonest + _MORE_WORDS * math.log(count)
    shapes = _shapes(count, int(rarest), rarest > 3.5, commonest > 4.7, capitals, is_number)
    is_list = (_LIST.search(text) if len(tokens) <= 4 else _LIST.match(text)) is not None  # not just any headline
    return Name(words_in(text), shapes, specificity + _DATE_OR_NUMBER * is_number + _NAMES_LIST * is_list)


def is_step(anchor: str) -> bool:
    """It says "Next" or the like: its target is of a piece with its parent, and has no name here."""
    return _STEP.fullmatch(anchor) is not None


@functools.cache
def _shapes(
    count: int, zipf: int, is_common: bool, has_common: bool, capitals: int, is_number: bool
) -> tuple[int, ...]:
    whole = f"#{min(count, 3)} {is_common} {has_common} {capitals}"
    return tuple(map(feature, [f"#{count}", f"#zipf {zipf}", whole, f"#{is_number}"]))


_NO_NAME = Name((), _shapes(0, 6, True, True, 0, False), 6 * (_RAREST_WORD + _COMMONEST_WORD))


def name_in_url(url: str, language: str | None) -> Name:
    return name_of(path_words(url).removesuffix("index"), language) or _NO_NAME


def without_site_name(title: str) -> str:
    return _SITE_NAME.sub("", title[:MAX_LENGTH])


def name_in_title(title: str, language: str | None) -> Name:
    return name_of(without_site_name(title), language) or _NO_NAME


def feature_row(url: str, name: Name) -> tuple[int, ...]:
    """The host, the shapes and the words, filled up with zeros to one length."""
    words = tuple(dict.fromkeys(name.words + words_in(path_words(url))))[:MOST_WORDS]
    return (feature(f"/{host_of(url)}"), *name.shapes, *words, *(0,) * (MOST_WORDS - len(words)))
