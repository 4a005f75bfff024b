"""The words that an ontology keeps using. They tell its subject, and in which sense it means an everyday word."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence

import regex

from crawler.ontology import labels
from crawler.ontology.concepts import Concept
from crawler.text import plurals
from crawler.text.base_forms import BaseForms
from crawler.text.frequencies import Commonness

_WORD = regex.compile(r"(?<![\w'’])\p{L}[\p{L}\p{M}]{2,30}(?![\w'’])")
_ADDRESS = regex.compile(r"://|www\.|@|\w:\w|_")
_PARTICIPLE_OR_ADVERB = regex.compile(r".*[^e]ed|.*(?:al|ent|ive|ous|ful|ed|ar|te)ly")  # "characterized by"
_DEFINITION_SHARE = 0.5  # a word in a definition counts for half of one in a label
_SMALL_ONTOLOGY = 50  # concepts; in a larger one, words also recur by chance
_KEY_RECURRENCE = 2
_KEY_LIFT = 10  # times as frequent as in ordinary text
_KEY_EVIDENCE = 80  # recurrence times lift
FUNCTION_WORD = 6.1  # on the Zipf scale
_FOREIGN_FUNCTION_WORD = 5.8  # lower, since the lists of generic words below are English
_KNOWN_WORD = 3.0
_COMMON = 10**-4.8  # Zipf 4.2

# The language of definitions and classifications, in any field.
_FRAMEWORK = frozenset(
    """
    class subclass superclass concept entity instance individual object thing item type kind form category term label
    ontology property attribute relation definition example refer denote describe describing represent representing
    comprise comprises include including involve involving consist consisting contain containing relating pertaining
    typically usually especially commonly generally specific specifically particular various multiple whereby wherein
    etc aspect other unspecified miscellaneous general using use such result resulting characteristic occur
    """.split()  # noqa: SIM905
)
# An ontology may have a concept of such a name, but cut from a longer one it says nothing of the subject.
_GENERIC = _FRAMEWORK | frozenset(
    """
    system method technique approach process procedure model theory analysis information phenomenon effect function
    structure feature factor element component unit level part area field topic issue subject study activity event
    basis amount quantity value variable extent degree combination combine variety range number style way purpose
    cause causing affect affecting lead leading provide providing allow allowing require requiring make making
    due via per within without between among through during against upon where whose either both often may non each
    less primary secondary major minor main short long small large high low upper lower early late normal common
    different similar certain respective single occurring duplicate note scope comment source
    """.split()  # noqa: SIM905
)


class Vocabulary:
    def __init__(self, concepts: Sequence[Concept], ordinary: Commonness, forms: BaseForms | None = None) -> None:
        self._ordinary, self._forms = ordinary, forms
        self._key = _key if self._forms is None else self._base_key
        self._in_labels: Counter[str] = Counter()
        self._in_definitions: Counter[str] = Counter()
        self._in_prose: set[str] = set()
        self._definitions = [concept.definition for concept in concepts]
        self._spellings: dict[str, set[str]] = {}
        keys_of = functools.cache(self._keys)  # of a chunk between spaces, most of which recur

        def keys(text: str) -> set[str]:
            return set(itertools.chain.from_iterable(map(keys_of, text.split())))

        for concept in concepts:
            self._in_labels.update(in_labels := keys(" ".join([concept.name, *concept.synonyms])))
            if concept.definition:
                self._in_prose |= (in_definition := keys(concept.definition))
                self._in_definitions.update(in_definition - in_labels)
        phrases = [concept.name for concept in concepts if " " in concept.name]
        self._heads = Counter(key for name in phrases for key in keys_of(name.rpartition(" ")[2])[:1])
        self._in_phrases = Counter(itertools.chain.from_iterable(map(keys_of, " ".join(phrases).split())))
        children = Counter(parent for concept in concepts for parent in concept.parents)
        self._branches = {
            self._key(name)
            for concept in concepts
            if children[concept.iri] > 1
            for name in (concept.name, *labels.parts(concept.name))
        }
        self._by_chance = math.sqrt(max(1.0, len(concepts) / _SMALL_ONTOLOGY))

    def _keys(self, chunk: str) -> tuple[str, ...]:
        words = _words(chunk)
        if forms := self._forms:  # "Mannschaftssport" uses two words, as "team sport" does
            words = [
                each for word in words for each in (word if word.isupper() else forms.of(word), *forms.parts(word))
            ]
            words = [word for word in words if not forms.is_verb(word)]
        for word in words:
            self._spellings.setdefault(self._key(word), set()).add(word if forms or word.isupper() else word.lower())
        return tuple(map(self._key, words))

    def _base_key(self, word: str) -> str:
        return (self._forms.of(word) if self._forms else word).lower()

    def concepts_with(self, word: str) -> int:
        key = self._key(word)
        return self._in_labels[key] + self._in_definitions[key]

    def recurrence(self, word: str) -> float:
        """1 for a word that the ontology uses no more than any other, and for a phrase."""
        key = self._key(word)
        if key in _FRAMEWORK:
            return 1.0
        return max(1.0, (self._in_labels[key] + _DEFINITION_SHARE * self._in_definitions[key]) / self._by_chance)

    def share_in_definitions(self, word: str) -> float:
        """Of the concepts that use the word, the share that are explained by it and not named by it."""
        return self._in_definitions[self._key(word)] / max(1, self.concepts_with(word))

    def is_modifier(self, word: str) -> bool:
        """True for a word that mostly qualifies other names, like "left" in "left atrium", and heads no branch."""
        key = self._key(word)
        return self._in_phrases[key] > 2 * self._heads[key] and key not in self._branches

    def is_building_block(self, word: str) -> bool:
        """True for a common word that only builds labels, like "deep" in "deep cover": alone it says little."""
        key = self._key(word)
        return (
            self._in_labels[key] > 1
            and key not in self._in_prose
            and key not in self._branches
            and self._ordinary.frequency(word, 1) > _COMMON
        )

    def key_words(self) -> list[str]:
        """Words that recur far more than in ordinary text, such as "quantum" among the phrases of physics."""
        total = self._in_labels.total() + self._in_definitions.total()
        words = map(_plainest, self._spellings.values())

        def is_key(word: str) -> bool:
            # The more often a word recurs, the less it need exceed its ordinary frequency to be no accident.
            recurrence, expected = self.recurrence(word), total * self._ordinary.frequency(word, 1)
            return (
                self._can_tell_subject(word)
                # Editors' notes repeat the ontology's own name, and prefixes such as DOID.
                and (
                    self._in_labels[self._key(word)] > 0
                    or (not word.isupper() and self._ordinary.zipf(word) >= _KNOWN_WORD)
                )
                and self.concepts_with(word) > expected * max(_KEY_LIFT, _KEY_EVIDENCE / recurrence)
            )

        return sorted(word for word in words if self.recurrence(word) >= _KEY_RECURRENCE and is_key(word))

    def defining_words(self) -> list[str]:
        """The words that definitions spell out. A word that was cut from a name or a compound is not among them."""
        chunks = {chunk for text in self._definitions for chunk in text.split()}
        keys = {self._key(word) for chunk in chunks for word in _words(chunk)}
        words = (_plainest(each) for key, each in self._spellings.items() if key in keys and self._in_definitions[key])
        return sorted(
            word
            for word in words
            if not word.isupper() and self._ordinary.zipf(word) >= _KNOWN_WORD and self._can_tell_subject(word)
        )

    def _can_tell_subject(self, word: str) -> bool:
        return (
            not is_generic(word)
            and self._ordinary.zipf(word) < (_FOREIGN_FUNCTION_WORD if self._forms else FUNCTION_WORD)
            and not self.is_building_block(word)
            and not _PARTICIPLE_OR_ADVERB.fullmatch(word)
        )


def _words(chunk: str) -> list[str]:
    return [] if _ADDRESS.search(chunk) else _WORD.findall(chunk)


def _plainest(spellings: set[str]) -> str:
    return min(spellings, key=lambda word: (len(word), word.isupper(), word))


def is_generic(word: str) -> bool:
    return _key(word) in _GENERIC


def _key(word: str) -> str:
    return plurals.singular(word.lower())
