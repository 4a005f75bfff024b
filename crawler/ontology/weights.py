"""How much a term says about its subject, where the ontology does not state it."""

import math
from collections.abc import Sequence

from crawler.core.commonness import Commonness
from crawler.core.words import term_pattern
from crawler.ontology.concepts import Concept

# On the Zipf scale, the log10 of occurrences in a billion words: "team" is 5.7, "cover" 5.0, "wicket" 3.6.
_RARE, _EVERYDAY = 3.5, 5.4
_LIGHTEST = 0.05
# Frequencies ignore case, so they overrate IT and WHO.
_COMMONEST_ACRONYM = 4.2
# Cautious: a phrase of everyday words, such as "long on", often turns up in another sense.
_PHRASE_RARITY = 0.1
_TOP_LEVEL_FACTOR = 0.7
_FULLY_SPECIFIC_LEVEL = 3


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


def automatic_weight(name: str, level: int, deepest: int, ordinary: Commonness) -> tuple[float, str]:
    """A weight from 0 to 1, and the reason for it."""
    zipf = math.log10(max(ordinary.frequency(name, _PHRASE_RARITY), 1e-9) * 1e9)
    if (pattern := term_pattern(name)) and pattern.capitals and len(name) > 1:
        zipf = min(zipf, _COMMONEST_ACRONYM)
    rarity = min(1.0, max(_LIGHTEST, (_EVERYDAY - zipf) / (_EVERYDAY - _RARE)))
    specific_level = min(deepest, _FULLY_SPECIFIC_LEVEL)
    progress = min(1.0, (level - 1) / (specific_level - 1)) if specific_level > 1 else 1.0
    weight = rarity * (_TOP_LEVEL_FACTOR + (1 - _TOP_LEVEL_FACTOR) * progress)
    commonness = "rare" if rarity > 0.85 else "uncommon" if rarity > 0.55 else "common" if rarity > 0.25 else "everyday"
    reason = f"{commonness} in ordinary {ordinary.language} (Zipf {zipf:.1f}) and at level {level} of {deepest}"
    return round(weight, 2), reason
