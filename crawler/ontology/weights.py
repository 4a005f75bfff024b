"""How much a term says about its subject, where the ontology does not state it."""

import functools
import math
from collections.abc import Iterator, Sequence

from crawler.ontology.concepts import Concept
from crawler.ontology.places import is_place
from crawler.ontology.vocabulary import FUNCTION_WORD, Vocabulary, is_generic
from crawler.text.base_forms import CommonnessOfForms, base_forms_of
from crawler.text.frequencies import Commonness
from crawler.text.words import is_short_in_capitals

_RARE, _EVERYDAY = 3.8, 5.6  # on the Zipf scale
_LIGHTEST = 0.05
# Frequencies ignore case, so they overrate IT and WHO.
_COMMONEST_ACRONYM = 4.4
_RECURRENCE_GAIN = 2.0  # Zipf points for a word that the ontology uses ten times
_SUBJECT_GAIN = 1.5  # Zipf points for the name of the chosen subtree
_TOP_LEVEL_FACTOR = 0.9
_FULLY_SPECIFIC_LEVEL = 3
_PLACE_FACTOR = 0.15
_BLOCK_FACTOR = 0.4
_PART_FACTOR = 0.7
_HEAVIEST_KEY_WORD = 0.6
_LABEL_WORD_FACTOR = 0.5
_DEFINING_WORD_FACTOR = 0.5
_MANY_CONCEPTS = 400  # beyond this, an ontology's own names say more and more of what its key words would
_TWO_LETTERS = 4.9  # on the Zipf scale: PM and AF each stand for dozens of things
_MANY_SENSES = 4.4  # on the Zipf scale
_SHORT_WORD = 5  # letters
_MOST_LOOKED_UP = 20_000  # concepts; a dictionary is too slow for the words of more
_FEW_CONCEPTS = 10  # too few to tell anything from their words

Weighed = tuple[float, str]  # a weight from 0 to 1, and the reason for it


class Weigher:
    def __init__(
        self, concepts: Sequence[Concept], languages: Sequence[str] = (), others: Sequence[Concept] = ()
    ) -> None:
        """`others` are concepts outside the chosen subtrees. They show which words other subjects use too."""
        forms = base_forms_of(languages) if len(concepts) <= _MOST_LOOKED_UP else None
        names = (concept.name for concept in concepts)
        self._ordinary = CommonnessOfForms(forms, languages[0]) if forms else Commonness(names, languages)
        self.has_vocabulary = len(concepts) >= _FEW_CONCEPTS
        self.vocabulary = Vocabulary(concepts if self.has_vocabulary else [], self._ordinary, forms)
        self._elsewhere = Vocabulary(others, self._ordinary, forms) if others and self.has_vocabulary else None
        self._is_small_part = len(others) >= len(concepts)  # else a word may be missing from the others by chance
        self._key_word_factor = min(1.0, _MANY_CONCEPTS / len(concepts))
        self._word_zipf = functools.cache(self._ordinary.zipf)
        self._levels = levels(concepts)
        self._deepest = max(self._levels.values())
        self._is_about_places = 2 * sum(is_place(concept.name) for concept in concepts) > len(concepts)

    def of_concept(self, name: str, concept: Concept, *, is_subject: bool = False) -> Weighed:
        """For one of the concept's own names."""
        zipf = self.zipf(name)
        if is_subject:
            weight = _rarity(zipf - max(self._gain(name, zipf), _SUBJECT_GAIN))
            return weight, f"{self._how_common(name, zipf)} and names the subtree"
        if " " not in name and not concept.definition and self.vocabulary.is_building_block(name):
            return self._lightened(name, zipf, _BLOCK_FACTOR, "mostly a part of longer labels")
        gain = self._gain(name, zipf)
        if gain and zipf > _MANY_SENSES and (is_generic(name) or self.vocabulary.is_modifier(name)):
            gain = 0.0  # its uses are in other senses than this concept's
        return self._at_level(name, concept, zipf, gain)

    def of_synonym(self, name: str, concept: Concept, *, is_subject: bool) -> Weighed:
        """What it says alone. That the ontology often uses a short word does not tell in which sense a page does."""
        zipf = self.zipf(name)
        if len(name) == 2 and name.isupper():
            return self._at_level(name, concept, max(zipf, _TWO_LETTERS), 0.0)
        if is_short(name, concept) and not is_subject:
            return self._at_level(name, concept, zipf, 0.0)
        return self.of_concept(name, concept, is_subject=is_subject)

    def of_part(self, name: str, concept: Concept) -> Weighed:
        """For one side of a heading."""
        weight, reason = self._at_level(name, concept, self.zipf(name), 0.0)
        return (weight if " " in name else max(_LIGHTEST, weight * _PART_FACTOR)), reason

    def key_words(self) -> Iterator[tuple[str, Weighed]]:
        """Words that recur far more than in ordinary text, and then those that recur more than in other subjects."""
        recurring = self.vocabulary.key_words()
        for word in recurring:
            yield word, self._of_key_word(word)
        if self._elsewhere and self._is_small_part:
            for word in sorted(set(self.vocabulary.defining_words()).difference(recurring)):
                inside, outside = self.vocabulary.concepts_with(word), self._elsewhere.concepts_with(word)
                if inside > max(1, outside) and not is_place(word):
                    zipf = self.zipf(word)
                    weight = _DEFINING_WORD_FACTOR * min(_HEAVIEST_KEY_WORD, _rarity(zipf)) * self._key_word_factor
                    reason = f"{self._how_common(word, zipf)} and used by {inside} concepts and {outside} elsewhere"
                    yield word, (weight * inside / (inside + outside), reason)

    def _less_if_shared(self, name: str, weighed: Weighed) -> Weighed:
        """A word that the rest of the ontology uses too says less about the subtree."""
        if not self._elsewhere or " " in name or not (outside := self._elsewhere.concepts_with(name)):
            return weighed
        inside = self.vocabulary.concepts_with(name) + 1
        weight = max(_LIGHTEST, weighed[0] * math.sqrt(inside / (inside + outside)))
        return weight, f"{weighed[1]} and also used outside the subtree"

    def _of_key_word(self, word: str) -> Weighed:
        """Well below a concept. A word of definitions tells the subject; one that only builds labels need not."""
        zipf, share = self.zipf(word), self.vocabulary.share_in_definitions(word)
        if is_place(word) and not self._is_about_places:
            return self._lightened(word, zipf, _PLACE_FACTOR, "the name of a place")
        weight = min(_HEAVIEST_KEY_WORD, _rarity(zipf - self._gain(word, zipf) * min(1.0, 2 * share)))
        weight *= self._key_word_factor * (1.0 if share or zipf < _MANY_SENSES else _LABEL_WORD_FACTOR)
        return weight, f"{self._how_common(word, zipf)} and used by {self.vocabulary.concepts_with(word)} concepts"

    def is_rare_phrase(self, name: str) -> bool:
        """A quick test, which spares most synonyms of a large ontology from being weighed."""
        words = name.removeprefix("the ").split(" ")
        rarest = min(self._word_zipf(words[0]), self._word_zipf(words[-1])) if len(words) > 1 else math.inf
        return rarest - (len(words) - 1) <= _RARE and not is_place(name)

    def zipf(self, name: str) -> float:
        # An article makes no phrase rarer: "the runs" is hardly less common than "runs".
        zipf = self._ordinary.zipf(name.removeprefix("the "))
        return min(zipf, _COMMONEST_ACRONYM) if zipf > _COMMONEST_ACRONYM and is_acronym(name) else zipf

    def _gain(self, name: str, zipf: float) -> float:
        if " " in name or zipf >= FUNCTION_WORD:  # no recurrence makes "the" or "one" a mark of the subject
            return 0.0
        return _RECURRENCE_GAIN * math.log10(self.vocabulary.recurrence(name))

    def _at_level(self, name: str, concept: Concept, zipf: float, gain: float) -> Weighed:
        if is_place(name) and not self._is_about_places:
            return self._lightened(name, zipf, _PLACE_FACTOR, "the name of a place")
        weight, reason = _rarity(zipf - gain), self._how_common(name, zipf)
        if gain and weight > _rarity(zipf):
            reason += f" and used by {self.vocabulary.concepts_with(name)} concepts"
        level, specific_level = self._levels[concept.iri], min(self._deepest, _FULLY_SPECIFIC_LEVEL)
        if level < specific_level:
            weight *= _TOP_LEVEL_FACTOR + (1 - _TOP_LEVEL_FACTOR) * (level - 1) / (specific_level - 1)
        return self._less_if_shared(name, (weight, f"{reason} and at level {level} of {self._deepest}"))

    def _lightened(self, name: str, zipf: float, factor: float, why: str) -> Weighed:
        return max(_LIGHTEST, _rarity(zipf) * factor), f"{self._how_common(name, zipf)} and {why}"

    def _how_common(self, name: str, zipf: float) -> str:
        alone = _rarity(zipf)
        word = "rare" if alone > 0.85 else "uncommon" if alone > 0.55 else "common" if alone > 0.25 else "everyday"
        return f"{word} in ordinary {self._ordinary.language_of(name)} (Zipf {zipf:.1f})"


def is_acronym(name: str) -> bool:
    return len(name) > 1 and is_short_in_capitals(name)


def is_short(name: str, concept: Concept) -> bool:
    """True for a synonym that is likely to have other senses: a word of a few letters, or one word for a phrase."""
    is_word = name.isalpha() and not name.isupper() and not is_acronym(name)
    return is_word and (len(name) <= _SHORT_WORD or " " in concept.name)


def _rarity(zipf: float) -> float:
    return min(1.0, max(_LIGHTEST, (_EVERYDAY - zipf) / (_EVERYDAY - _RARE)))


def levels(concepts: Sequence[Concept]) -> dict[str, int]:
    """By IRI, the fewest steps down from a top concept, which has level 1."""
    known = {concept.iri for concept in concepts}
    children: dict[str, list[str]] = {}
    for concept in concepts:
        for parent in concept.parents & known:
            children.setdefault(parent, []).append(concept.iri)
    result = {concept.iri: 1 for concept in concepts if not concept.parents & known}
    layer = list(result)
    for parent in layer:
        for child in children.get(parent, []):
            if child not in result:
                result[child] = result[parent] + 1
                layer.append(child)
    return dict.fromkeys(known, 1) | result  # a cycle with no top has no depth to go by
