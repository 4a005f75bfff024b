"""An ontology file to a weight table and a syntable."""

import math
from pathlib import Path

from crawler.core.commonness import Commonness
from crawler.core.errors import InputError
from crawler.core.records import Synonym, Tables, Term
from crawler.core.tables import MAX_TERM_LENGTH, Warn, is_one_synonym, term_key
from crawler.ontology.concepts import Concept, read_concepts
from crawler.ontology.syntax import read_graph
from crawler.ontology.weights import automatic_weight, levels

STATED = "stated in the ontology"


def compile_tables(path: Path, warn: Warn) -> Tables:
    concepts = [concept for concept in read_concepts(read_graph(path), path, warn) if _can_match(concept.name)]
    if not concepts:
        raise InputError(f"{path}: no label in this ontology can serve as a term. Give its concepts short labels.")
    level_of = levels(concepts)
    deepest = max(level_of.values())
    scale = _scale(concepts)
    ordinary = Commonness(concept.name for concept in concepts)

    def weigh(name: str, concept: Concept) -> Term:
        if concept.stated_weight is not None:
            return Term(name, concept.stated_weight, STATED)
        weight, reason = automatic_weight(name, level_of[concept.iri], deepest, ordinary)
        return Term(name, round(weight * scale, 2), reason)

    terms: dict[str, Term] = {}
    for concept in concepts:
        term, key = weigh(concept.name, concept), term_key(concept.name)
        terms[key] = min(term, terms.get(key, term), key=lambda rival: (rival.reason != STATED, -rival.weight))

    synonyms: dict[tuple[str, str], Synonym] = {}
    lighter: dict[str, Term] = {}
    for concept in concepts:
        owner = terms[term_key(concept.name)]
        for name in concept.synonyms:
            key = term_key(name)
            if not _can_match(name) or not is_one_synonym(name) or key == term_key(owner.term):
                continue
            synonyms.setdefault((owner.term, key), Synonym(owner.term, name))
            # "Fit" would otherwise count as much as "seizure", on every page about clothes.
            alone = weigh(name, concept)
            if owner.reason != STATED and alone.weight < owner.weight / 2:
                lighter.setdefault(key, alone._replace(reason=f"synonym of {owner.term} but {alone.reason}"))

    return Tables(
        tuple(sorted((lighter | terms).values(), key=lambda term: (-term.weight, term.term.casefold(), term.term))),
        tuple(sorted(synonyms.values(), key=lambda row: (row.term.casefold(), row.synonym.casefold(), row))),
    )


def _can_match(name: str) -> bool:
    return len(name) <= MAX_TERM_LENGTH and any(map(str.isalnum, name))


def _scale(concepts: list[Concept]) -> float:
    """Automatic weights follow stated ones that run to 10 or 100."""
    heaviest = max((concept.stated_weight or 0 for concept in concepts), default=0)
    return 10.0 ** round(math.log10(heaviest)) if heaviest > 1 else 1.0
