"""Concepts as the rows of a weight table and a syntable."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from crawler.core.errors import InputError
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs.tables import MAX_TERM_LENGTH, term_key
from crawler.ontology import labels
from crawler.ontology.concepts import Concept, Dropped
from crawler.ontology.places import is_place
from crawler.ontology.selection import Selection
from crawler.ontology.weights import Weigher
from crawler.text.languages import codes_of

STATED = "stated in the ontology"
SAME_WORDS = "the same words as another concept"


def tabulate(selection: Selection, path: Path) -> tuple[Tables, list[Dropped]]:
    dropped = list(selection.dropped)
    concepts = []
    for concept in selection.concepts:
        if fault := _fault(concept.name):
            dropped.append(Dropped(concept.iri, concept.name, f"a label {fault}"))
        else:
            concepts.append(concept)
    if not concepts:
        raise InputError(f"{path}: no label in this ontology can serve as a term. Give its concepts short labels.")
    weigher, scale = Weigher(concepts, codes_of(selection.languages)), _scale(concepts)

    def weigh(name: str, concept: Concept | None) -> Term:
        if concept and concept.stated_weight is not None:
            return Term(name, concept.stated_weight, STATED)
        weight, reason = weigher.weigh(name, concept, is_subject=bool(concept and concept.iri in selection.tops))
        return Term(name, round(weight * scale, 2), reason)

    terms: dict[str, Term] = {}
    claims = [(weigh(concept.name, concept), concept) for concept in concepts]
    for term, concept in sorted(claims, key=lambda claim: (claim[0].reason != STATED, -claim[0].weight)):
        if terms.setdefault(term_key(term.term), term) is not term:
            dropped.append(Dropped(concept.iri, concept.name, SAME_WORDS))

    synonyms: dict[tuple[str, str], Synonym] = {}
    lighter: dict[str, Term] = {}
    for concept in concepts:
        owner = terms[term_key(concept.name)]
        for name in concept.synonyms:
            if fault := _fault(name):
                dropped.append(Dropped(concept.iri, name, f"a synonym {fault}"))
            elif (key := term_key(name)) != term_key(owner.term):
                synonyms.setdefault((owner.term, key), Synonym(owner.term, name))
                # "Fit" would otherwise count as much as "seizure", on every page about clothes.
                alone = weigh(name, concept)
                if owner.reason != STATED and alone.weight < owner.weight / 2:
                    lighter.setdefault(key, alone._replace(reason=f"synonym of {owner.term} but {alone.reason}"))

    rows = lighter | terms
    # An ontology that states weights was made for crawling, and its author has chosen its terms.
    if weigher.has_vocabulary and all(concept.stated_weight is None for concept in concepts):
        names = [name for concept in concepts for name in (concept.name, *concept.synonyms)]
        names += [name for each in dropped for name in labels.names(each.label)]
        taken = {term_key(name, case_counts=False) for name in names}
        for name, concept_of, origin in _implied(concepts, weigher):
            if not _fault(name) and (key := term_key(name, case_counts=False)) not in taken:
                taken.add(key)
                term = weigh(name, concept_of)
                rows[key] = term._replace(reason=f"{origin}: {term.reason}")

    return Tables(
        tuple(sorted(rows.values(), key=lambda term: (-term.weight, term.term.casefold(), term.term))),
        tuple(sorted(synonyms.values(), key=lambda row: (row.term.casefold(), row.synonym.casefold(), row))),
    ), dropped


def _implied(concepts: Sequence[Concept], weigher: Weigher) -> Iterator[tuple[str, Concept | None, str]]:
    """Pages hardly ever spell out a heading such as "epidemic and pandemic", but they use its words."""
    for concept in concepts:
        if not is_place(concept.name):
            for part in labels.parts(concept.name):
                yield part, concept, f"part of {concept.name}"
    for word in weigher.vocabulary.key_words():
        yield word, None, "key word"


def _fault(name: str) -> str | None:
    if len(name) > MAX_TERM_LENGTH:
        return f"of over {MAX_TERM_LENGTH} characters"
    return None if any(map(str.isalnum, name)) else "with no letter or digit"


def _scale(concepts: list[Concept]) -> float:
    """Automatic weights follow stated ones that run to 10 or 100."""
    heaviest = max((concept.stated_weight or 0 for concept in concepts), default=0)
    return 10.0 ** round(math.log10(heaviest)) if heaviest > 1 else 1.0
