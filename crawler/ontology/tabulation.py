"""Concepts as the rows of a weight table and a syntable.

Each word or phrase gets one row, in one of the tables, so that deleting that row stops it counting.
"""

import functools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from crawler.core.errors import InputError
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs.tables import MAX_TERM_LENGTH, term_key
from crawler.ontology import labels
from crawler.ontology.concepts import Concept, Dropped
from crawler.ontology.places import is_place
from crawler.ontology.reasons import KEY_WORD, LIGHT_SYNONYM, PART
from crawler.ontology.selection import Selection
from crawler.ontology.vocabulary import FUNCTION_WORD, is_generic
from crawler.ontology.weights import Weighed, Weigher, is_short
from crawler.text import plurals
from crawler.text.languages import codes_of
from crawler.text.words import without_case

STATED = "stated in the ontology"
SAME_WORDS = "the same words as another concept"

_LIGHT = 0.5  # a synonym that weighs less than this share of its term gets a weight of its own
_LIGHT_IF_SHORT = 0.8
_SMALL_GAP, _NEGLIGIBLE = 0.35, 0.15  # weights
_ORDINARY_WORD, _EVERYDAY_WORD = 4.0, 5.6  # on the Zipf scale
_FEWEST_HEADINGS, _SHARE_OF_HEADINGS = 3, 0.04
_LIGHTEST_KEY_WORD = 0.1
_NO_NAME = re.compile(
    r"(?i:(?:(?:sub)?type|grade|stage) (?:\d\d?|[ivx]{1,4})?[a-z]?|n/a)|[Nn]one|[Uu]nknown|[Oo]thers?"
)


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
    languages = codes_of(selection.languages)
    weigher = Weigher(concepts, languages, selection.others)
    rows = _Rows(weigher, _scale(concepts), selection.tops, dropped, not languages)
    rows.add_synonyms(rows.add_concepts(concepts))
    # An ontology that states weights was made for crawling, and its author has chosen its terms.
    if rows.weigher.has_vocabulary and all(concept.stated_weight is None for concept in concepts):
        rows.add_implied(concepts)
    return Tables(
        tuple(sorted(rows.terms.values(), key=lambda term: (-term.weight, term.term.casefold(), term.term))),
        tuple(sorted(rows.synonyms.values(), key=lambda row: (row.term.casefold(), row.synonym.casefold(), row))),
    ), dropped


class _Rows:
    """Terms and synonyms, each under the key of its words. What gets no row is added to `dropped`."""

    def __init__(
        self, weigher: Weigher, scale: float, tops: frozenset[str], dropped: list[Dropped], is_english: bool
    ) -> None:
        self.weigher, self._scale, self._tops, self._dropped = weigher, scale, tops, dropped
        self.terms: dict[str, Term] = {}
        self.synonyms: dict[str, Synonym] = {}
        self._key = functools.partial(term_key, is_english=is_english)
        self._namesakes: dict[str, list[Concept]] = {}  # by term

    def add_concepts(self, concepts: Sequence[Concept]) -> list[tuple[Term, Concept]]:
        """Gives each concept with its term, the heaviest first, as that has the best claim to a shared synonym."""
        claims = [(self._weigh(concept), concept) for concept in concepts]
        owners = []
        for term, concept in sorted(claims, key=lambda claim: (claim[0].reason != STATED, -claim[0].weight)):
            if (owner := self.terms.setdefault(self._key(term.term), term)) is not term:
                self._dropped.append(Dropped(concept.iri, concept.name, SAME_WORDS))
            owners.append((owner, concept))
            self._namesakes.setdefault(owner.term, []).append(concept)
        return sorted(owners, key=lambda pair: (-pair[0].weight, pair[0].term))

    def _weigh(self, concept: Concept) -> Term:
        if concept.stated_weight is not None:
            return Term(concept.name, concept.stated_weight, STATED)
        is_subject = concept.iri in self._tops
        return self._term(concept.name, self.weigher.of_concept(concept.name, concept, is_subject=is_subject))

    def add_synonyms(self, owners: Sequence[tuple[Term, Concept]]) -> None:
        for owner, concept in owners:
            for name in concept.synonyms:
                if fault := _fault(name) or (owner.reason != STATED and self._vagueness(name, concept)):
                    self._dropped.append(Dropped(concept.iri, name, f"a synonym {fault}"))
                else:
                    self._add_synonym(name, owner, concept)

    def _vagueness(self, name: str, concept: Concept) -> str | None:
        """Why a synonym would mean something else on nearly every page: "22", "pm", or "He" for helium."""
        if _NO_NAME.fullmatch(name):
            return "that names nothing by itself"
        if len(name) > 4:
            return None
        is_word = name[-1].islower()
        if (
            name.isdigit()
            or (len(name) == 1 and name.lower() != name.upper())
            or (is_word and self.weigher.zipf(name) >= (_ORDINARY_WORD if len(name) == 2 else FUNCTION_WORD))
            or (is_word and len(name) == 2 and name == _initials(concept.name))
        ):
            return "too short to tell from other words"
        return None

    def _add_synonym(self, name: str, owner: Term, concept: Concept) -> None:
        if len(name) <= 4 and name == _initials(concept.name) and self.weigher.zipf(name) >= _ORDINARY_WORD:
            name = name.upper()  # "sad" for seasonal affective disorder
        key = self._key(name)
        if holder := self._holder(key):
            if holder != owner.term:
                self._dropped.append(Dropped(concept.iri, name, SAME_WORDS))
            return
        if owner.reason != STATED and not self.weigher.is_rare_phrase(name):
            is_subject = concept.iri in self._tops
            # "Fit" would otherwise count as much as "seizure", on every page about clothes.
            alone = self._term(name, self.weigher.of_synonym(name, concept, is_subject=is_subject))
            if _is_light(
                alone.weight / self._scale, owner.weight / self._scale, is_short(name, concept) and not is_subject
            ):
                self.terms[key] = alone._replace(reason=f"{LIGHT_SYNONYM} {owner.term} but {alone.reason}")
                return
        namesakes = self._namesakes[owner.term]
        if len(namesakes) > 1 and not all(key in map(self._key, each.synonyms) for each in namesakes):
            # Matches are stored by term, so "quicksilver" would otherwise count for the planet Mercury too.
            self.terms[key] = Term(name, owner.weight, f"{LIGHT_SYNONYM} {owner.term} but not of its namesake")
        else:
            self.synonyms[key] = Synonym(owner.term, name)

    def _holder(self, key: str) -> str | None:
        """The term whose row or synonym has these words already."""
        row = self.terms.get(key) or self.synonyms.get(key)
        return row.term if row else None

    def add_implied(self, concepts: Sequence[Concept]) -> None:
        """Pages hardly ever spell out a heading such as "epidemic and pandemic", but they use its words."""
        if not (implied := list(self._implied(concepts))):
            return
        taken = {without_case(key).partition("\n")[0] for rows in (self.terms, self.synonyms) for key in rows}
        taken.update(term_key(name, case_counts=False) for each in self._dropped for name in labels.names(each.label))
        for term in implied:
            key = term_key(term.term, case_counts=False)
            others = [] if " " in term.term else [f" {each}" for each in plurals.keys(term.term.lower())]
            if not _fault(term.term) and taken.isdisjoint([key, *others]):
                taken.add(key)
                self.terms[key] = term

    def _implied(self, concepts: Sequence[Concept]) -> Iterator[Term]:
        weigher = self.weigher
        for concept in _headings(concepts, self._tops):
            for part in labels.parts(concept.name):
                if concept.iri in self._tops:
                    weighed = weigher.of_concept(part, concept, is_subject=True)
                elif is_generic(part) or weigher.zipf(part) >= _EVERYDAY_WORD:
                    continue
                else:
                    weighed = weigher.of_part(part, concept)
                yield self._term(part, weighed, f"{PART} {concept.name}: ")
        for word, weighed in weigher.key_words():
            if weighed[0] >= _LIGHTEST_KEY_WORD:
                yield self._term(word, weighed, f"{KEY_WORD}: ")

    def _term(self, name: str, weighed: Weighed, origin: str = "") -> Term:
        return Term(name, round(round(weighed[0], 2) * self._scale, 2), origin + weighed[1])


def _is_light(alone: float, owner: float, is_short_word: bool) -> bool:
    if is_short_word:
        return alone < owner * _LIGHT_IF_SHORT
    # Of two fairly common names, such as soccer and football, neither is the safer.
    return alone < owner * _LIGHT and (owner - alone > _SMALL_GAP or alone < _NEGLIGIBLE)


def _headings(concepts: Sequence[Concept], tops: frozenset[str]) -> list[Concept]:
    """The concepts that join several subjects, those in `tops` first.

    Classifications have many. Where few labels hold an "and", each names one thing, as "clean and jerk" does.
    """
    joined = [concept for concept in concepts if labels.is_heading(concept.name)]
    is_habit = len(joined) >= max(_FEWEST_HEADINGS, _SHARE_OF_HEADINGS * len(concepts))
    found = [each for each in joined if (is_habit or each.iri in tops) and not is_place(each.name)]
    return sorted(found, key=lambda concept: concept.iri not in tops)


def _initials(name: str) -> str:
    return "".join(word[0] for word in re.findall(r"\w+", name.lower()))


def _fault(name: str) -> str | None:
    if len(name) > MAX_TERM_LENGTH:
        return f"of over {MAX_TERM_LENGTH} characters"
    return None if any(map(str.isalnum, name)) else "with no letter or digit"


def _scale(concepts: list[Concept]) -> float:
    """Automatic weights follow stated ones that run to 10 or 100."""
    heaviest = max((concept.stated_weight or 0 for concept in concepts), default=0)
    return 10.0 ** round(math.log10(heaviest)) if heaviest > 1 else 1.0
