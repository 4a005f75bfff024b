"""How much a term says about its subject, where the ontology does not state it."""

import math
from collections.abc import Sequence

from crawler.ontology.concepts import Concept
from crawler.ontology.places import is_place
from crawler.ontology.vocabulary import Vocabulary
from crawler.text.frequencies import Commonness
from crawler.text.words import term_pattern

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
_FEW_CONCEPTS = 10  # too few to tell anything from their words


class Weigher:
    def __init__(self, concepts: Sequence[Concept], languages: Sequence[str] = ()) -> None:
        self._ordinary = Commonness((concept.name for concept in concepts), languages)
        self.has_vocabulary = len(concepts) >= _FEW_CONCEPTS
        self.vocabulary = Vocabulary(concepts if self.has_vocabulary else [], self._ordinary)
        self._levels = levels(concepts)
        self._deepest = max(self._levels.values())
        self._is_about_places = 2 * sum(is_place(concept.name) for concept in concepts) > len(concepts)

    def weigh(self, name: str, concept: Concept | None, *, is_subject: bool = False) -> tuple[float, str]:
        """A weight from 0 to 1, and the reason for it."""
        zipf = self._ordinary.zipf(name)
        if (pattern := term_pattern(name, case_counts=True)) and pattern.capitals and len(name) > 1:
            zipf = min(zipf, _COMMONEST_ACRONYM)
        alone = _rarity(zipf)
        word = "rare" if alone > 0.85 else "uncommon" if alone > 0.55 else "common" if alone > 0.25 else "everyday"
        reason = f"{word} in ordinary {self._ordinary.language_of(name)} (Zipf {zipf:.1f})"

        # No recurrence makes "the" or "one" a mark of the subject.
        gain = _RECURRENCE_GAIN * math.log10(self.vocabulary.recurrence(name)) if zipf < 6.1 else 0.0
        weight = _rarity(zipf - max(gain, _SUBJECT_GAIN * is_subject))
        if is_subject:
            return round(weight, 2), f"{reason} and names the subtree"
        if is_place(name) and not self._is_about_places:
            return round(max(_LIGHTEST, alone * _PLACE_FACTOR), 2), f"{reason} and the name of a place"
        if self.vocabulary.is_building_block(name):
            return round(max(_LIGHTEST, alone * _BLOCK_FACTOR), 2), f"{reason} and mostly a part of longer labels"
        if weight > alone or concept is None:
            reason += f" and used by {self.vocabulary.concepts_with(name)} concepts"
        if concept is not None:
            level, specific_level = self._levels[concept.iri], min(self._deepest, _FULLY_SPECIFIC_LEVEL)
            progress = min(1.0, (level - 1) / (specific_level - 1)) if specific_level > 1 else 1.0
            weight *= _TOP_LEVEL_FACTOR + (1 - _TOP_LEVEL_FACTOR) * progress
            reason += f" and at level {level} of {self._deepest}"
        return round(weight, 2), reason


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
