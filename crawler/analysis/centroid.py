"""A weight table from keywords and example texts: their tf-idf centroid.

The idf comes from ordinary language. All examples are on the subject, so their own would punish its very words.
"""

import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import regex

from crawler.analysis.page_words import FUNCTION_WORD, LONGEST_WORD
from crawler.core.records import Tables, Term
from crawler.inputs.tables import term_key
from crawler.scoring.matcher import Matcher
from crawler.text import words
from crawler.text.frequencies import Commonness, is_english_word

_MAX_TERMS = 100  # as many as a curator will read
_LIGHTEST = 0.05
_PAGE_WORDS = 1_000  # of the ordinary page that the idf speaks of
_RAREST = 1e-6  # beyond this, a rarer word is no better a sign
_STYLE_LIFT = 5  # a change of style alone makes many words a few times commoner
_LEAST_COHESION = 0.25  # the share of its rarest word's occurrences that a phrase must account for
_TEXT_SIZES = (300, 3_000)  # from so many words on, a term must come twice, and three times

# The apparatus of citations and wikis: rare in speech, all over pages on any subject. A keyword can still name one.
_APPARATUS = frozenset("archived citation doi edit html isbn issn jstor pdf pmid retrieved s2cid".split())  # noqa: SIM905

_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}ー]]"
_WORD = regex.compile(
    rf"(?P<han>\p{{Han}}+)|[\p{{Katakana}}ー]+"
    rf"|(?:(?<!\S)\.(?=\p{{Lu}}))?{_LETTER}+(?:['’]{_LETTER}+)?(?:[+#]+(?!{_LETTER}))?",
    regex.V1,
)
_ADDRESS = regex.compile(r"(?<!\S)\S*?(?:://|www\.|\w@\w)\S*")
_POSSESSIVE = regex.compile(r"['’][sS]$")

_Key = tuple[str, ...]


def draft_terms(keywords: Sequence[str], examples: Sequence[str]) -> list[Term]:
    """Heaviest first, from 1 down. Each example is a text with one block a line."""
    usage = _Usage(examples)
    ordinary = Commonness([*keywords, *usage.commonest_words()])
    frequency = functools.cache(ordinary.frequency)
    named = {term_key(keyword, case_counts=False) for keyword in keywords}
    found = [term for term in usage.candidates(ordinary) if term_key(term, case_counts=False) not in named]

    def weigh(names: list[str]) -> tuple[dict[str, float], dict[str, list[int]]]:
        counts = _count([*keywords, *names], examples)
        vectors = {
            name: [
                _tf(count, frequency(name) * length)
                * _idf(frequency(name))
                * (1.0 if name in keywords else _form(name))
                for count, length in zip(row, usage.lengths, strict=True)
            ]
            for name, row in counts.items()
            if name in keywords or sum(row) >= usage.least_count
        }
        return _centroid(vectors), counts

    # A phrase takes its words' matches, so the words are counted again once the light phrases have gone.
    rough, _ = weigh(found)
    centroid, counts = weigh(sorted(rough.keys() - keywords, key=lambda name: (-rough[name], name))[:_MAX_TERMS])

    top = max(centroid.values(), default=0.0) or 1.0
    rarest_keyword = max((_idf(frequency(keyword)) for keyword in keywords), default=0.0) or 1.0
    terms = []
    for name, value in centroid.items():
        weight, reasons = value / top, [_evidence(counts[name])] if examples else []
        if name in keywords:  # the curator's word is never light, whatever the examples say
            weight = max(weight, 0.5 + 0.5 * _idf(frequency(name)) / rarest_keyword)
            reasons.insert(0, "keyword")
        if weight >= _LIGHTEST:
            terms.append(Term(name, round(weight, 2), "; ".join([*reasons, _rarity(frequency(name), ordinary)])))
    return sorted(terms, key=lambda term: (-term.weight, term.term))


def _idf(frequency: float) -> float:
    """From the chance that an ordinary page holds the term."""
    return -math.log(-math.expm1(-_PAGE_WORDS * max(frequency, _RAREST)))


def _tf(count: int, expected: float) -> float:
    """Only what ordinary prose does not explain counts, and under a root, as in balanced scoring."""
    return math.sqrt(max(0.0, count - _STYLE_LIFT * expected))


def _form(term: str) -> float:
    """Subjects are named by nouns. "Awarded" and "widely" mark a style of writing."""
    last = re.split(r"[ -]", term)[-1]
    is_adverb = last.endswith("ly") and len(last) > 5 and (is_english_word(last[:-2]) or last.endswith("ically"))
    is_participle = last.endswith("ed") and not last.endswith("eed") and len(last) > 5
    if last.islower() and (is_adverb or is_participle) and is_english_word(last):
        return 0.5 if last == term else 0.0
    return 1.0


def _centroid(vectors: dict[str, list[float]]) -> dict[str, float]:
    """The mean of unit vectors, times the share of examples with the term: what only one has is its own affair."""
    norms = [math.hypot(*column) or 1.0 for column in zip(*vectors.values(), strict=True)]
    return {
        name: math.fsum(value / norm for value, norm in zip(row, norms, strict=True)) * sum(map(bool, row))
        for name, row in vectors.items()
    }


def _count(names: list[str], examples: Sequence[str]) -> dict[str, list[int]]:
    """By the crawl's own matcher, so that a term which would never match is never drafted."""
    counts = {name: [0] * len(examples) for name in names}
    if names:
        matcher = Matcher([Tables(tuple(Term(name, 1.0) for name in names))])
        for place, text in enumerate(examples):
            for hit in matcher.find(words.Folded(text)):
                counts[names[hit.term]][place] += 1
    return counts


def _evidence(counts: list[int]) -> str:
    if not any(counts):
        return "in no example"
    times = {1: "once", 2: "twice"}.get(sum(counts), f"{sum(counts)} times")
    return f"{times} in " + (f"{sum(map(bool, counts))} of {len(counts)} examples" if counts[1:] else "the example")


def _rarity(frequency: float, ordinary: Commonness) -> str:
    bucket = "common" if frequency >= 1e-4 else "uncommon" if frequency >= 1e-5 else "rare"
    return f"{bucket} in {ordinary.language}"


class _Usage:
    """The words and runs of words in some texts, and how each is written."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._spellings: dict[_Key, Counter[str]] = defaultdict(Counter)
        self.lengths = []
        for text in texts:
            length = 0
            for key, spelling in _runs(text):
                self._spellings[key][spelling] += 1
                length += len(key) == 1
            self.lengths.append(length)
        self.least_count = 1 + sum(sum(self.lengths) >= size for size in _TEXT_SIZES)
        self._counts = Counter({key: spellings.total() for key, spellings in self._spellings.items()})

    def commonest_words(self) -> list[str]:
        """Enough to tell the language by."""
        single = Counter({key: count for key, count in self._counts.items() if len(key) == 1 and key[0].isalpha()})
        return [self._spelling(key) for key, _ in single.most_common(200)]

    def candidates(self, ordinary: Commonness) -> Iterator[str]:
        @functools.cache
        def is_content(word: str) -> bool:
            is_word = word.lstrip(".")[:1].isalpha() and 1 < len(word) <= LONGEST_WORD and "'" not in word
            return is_word and word not in _APPARATUS and ordinary.frequency(self._spelling((word,)), 1) < FUNCTION_WORD

        for key, count in self._counts.items():
            if count < self.least_count or not (is_content(key[0]) and is_content(key[-1])):
                continue
            spelling = self._spelling(key)
            if len(key) > 1:
                rarest = min(self._counts[word,] for word in key)
                is_joined = len(key) == 2 or len(key[1]) <= 2 or is_content(key[1])  # "laws of cricket"
                if is_joined and count >= max(min(self.least_count + 1, 3), _LEAST_COHESION * rarest):
                    yield spelling
            elif regex.match(r"\p{Han}", spelling):
                if ordinary.frequency(spelling, 1):  # only the word list knows where a Chinese word ends
                    yield spelling
            elif len(spelling) > 2 or not spelling.isascii() or spelling.isupper():  # not km, pp or Dr
                yield spelling

    def _spelling(self, key: _Key) -> str:
        """The usual one; in lower case unless it is a name, and in the singular unless that is rare."""
        spellings = self._spellings[key]
        usual = [each for each, count in spellings.most_common() if 5 * count >= spellings.total()] or list(spellings)
        best = min(usual, key=lambda each: (each.casefold().replace("-", " ") != " ".join(key), not each.islower()))
        is_name = best.isupper() or 10 * spellings[best.lower()] < spellings[best]
        return best if is_name else best.lower()


def _runs(text: str) -> Iterator[tuple[_Key, str]]:
    """Each run of up to three words that the matcher could find as a phrase, with its spelling."""
    for line in text.split("\n"):
        line = _ADDRESS.sub(".", words.tidy(line.replace("\u00ad", "")))
        run: list[tuple[str, int]] = []
        end = 0
        for match in _WORD.finditer(line):
            if han := match["han"]:
                pieces = (han[at : at + size] for size in (1, 2, 3, 4) for at in range(len(han) - size + 1))
                yield from (((piece,), piece) for piece in pieces)
                run = []
                continue
            word = _POSSESSIVE.sub("", match[0])
            run = [*(run[-2:] if line[end : match.start()] in (" ", "-") else []), (_key(word), match.start())]
            end = match.end()
            for first, (_, start) in enumerate(run):
                splits_compound = line[start - 1 : start] == "-" or line[end : end + 1] == "-"
                if start == match.start() or not splits_compound:  # not "handed batsman"
                    yield tuple(key for key, _ in run[first:]), line[start : match.start() + len(word)]


@functools.lru_cache(maxsize=50_000)
def _key(word: str) -> str:
    return "".join(words.without_case(words.fold(word)).split())
