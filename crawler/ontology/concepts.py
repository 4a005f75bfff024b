"""The concepts in an RDF graph: classes, individuals and SKOS concepts, with their names and hierarchy."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crawler.core.errors import InputError
from crawler.inputs.tables import parse_weight
from crawler.ontology import labels
from crawler.ontology.graphs import OWL, RDF, RDFS, SKOS, SKOS_XL, XSD, Graph, Node
from crawler.ontology.naming import Namer
from crawler.ontology.properties import Properties

_CLASS_TYPES = (OWL.Class, RDFS.Class, OWL.DeprecatedClass)
_CONCEPT_TYPES = (*_CLASS_TYPES, SKOS.Concept, OWL.NamedIndividual)
_GROUP_TYPES = (OWL.Ontology, SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection, SKOS_XL.Label)
_PROPERTY_TYPES = (OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty, RDF.Property)
_BLANK_OR_BUILT_IN = ("_:", OWL.iri, RDF.iri, RDFS.iri, SKOS.iri, SKOS_XL.iri, XSD.iri)

_OBSOLETE_WORD = re.compile(r"obsolete|deprecated|retired", re.IGNORECASE)
_OBSOLETE_LABEL = re.compile(
    r"(?:obsolete|deprecated)[ _:]|[(\[](?:obsolete|deprecated|retired)[)\]]"
    r"|.*(?:[(\[](?:obsolete|deprecated|retired)[)\]]|\s[-–]\s(?:obsolete|deprecated))$",
    re.IGNORECASE,
)
_OBSOLETE_STATUS = re.compile(r"deprecated|obsolete|retired|superseded|withdrawn|archaic", re.IGNORECASE)
# "Retired" alone is a class of people, or a way to end an innings.
_OBSOLETE_PARENT = re.compile(
    r"(?:obsolete|deprecated|retired(?=.))[ _]?(?:class|concept|term|entity)?(?:e?s)?", re.IGNORECASE
)
# The properties that speak of an entry in the ontology even where it stands for a player or a ship.
_EDITORIAL = re.compile(
    r".*(?:owl#deprecated|(?:term|concept|curation)_?status|/IAO_\d+|/dc/terms/\w+|/adms#\w+)", re.I
)


@dataclass(frozen=True, slots=True)
class Concept:
    iri: str
    name: str
    synonyms: tuple[str, ...]
    parents: frozenset[str]
    stated_weight: float | None
    definition: str
    languages: tuple[str, ...] = ()  # the code of the name's, and then of each synonym's
    label: str = ""  # the preferred one as it is written, with any qualifier or code

    def language_of(self, name: str) -> str:
        """That of the preferred name for one that the ontology does not give. Empty if none is known."""
        names = (self.name, *self.synonyms)
        return self.languages[names.index(name) if name in names else 0] if self.languages else ""


class Dropped(NamedTuple):
    """Something in the ontology that is not in its tables."""

    iri: str
    label: str
    reason: str


def concept_nodes(graph: Graph, properties: Properties) -> list[Node]:
    """In IRI order."""
    found = _of_types(graph, _CONCEPT_TYPES) | graph.having([SKOS.prefLabel, SKOS_XL.prefLabel])
    for relation in (RDFS.subClassOf, *properties.broader, *properties.narrower):
        found.update(node for pair in graph.pairs(relation) for node in pair)
    found |= _of_types(graph, [node for node in found if not node.startswith(_BLANK_OR_BUILT_IN[1:])])
    found.difference_update(_of_types(graph, _GROUP_TYPES), properties.used, property_nodes(graph))
    return sorted(node for node in found if not node.startswith(_BLANK_OR_BUILT_IN))


def property_nodes(graph: Graph) -> list[Node]:
    return sorted(node for node in _of_types(graph, _PROPERTY_TYPES) if not node.startswith(_BLANK_OR_BUILT_IN))


def _of_types(graph: Graph, kinds: Sequence[Node]) -> set[Node]:
    return {node for kind in kinds for node in graph.subjects(RDF.type, kind)}


class Reader:
    """Answers questions about the concepts of one graph."""

    def __init__(self, graph: Graph, path: Path, language: str) -> None:
        self.graph, self.path = graph, path
        self.properties = properties = Properties(graph)
        self.nodes = concept_nodes(graph, properties)
        self.namer = Namer(graph, properties, self.nodes, language, path)
        self._parents = self._stated_parents()
        self._equivalents: dict[Node, set[Node]] = {}
        for one, other in graph.pairs(OWL.equivalentClass):
            if not one.startswith("_:") and not other.startswith("_:"):
                self._equivalents.setdefault(one, set()).add(other)
                self._equivalents.setdefault(other, set()).add(one)
        self._weighed = graph.having(properties.weights)
        self._obsolete = self._obsolete_nodes()

    def concept(self, node: Node) -> Concept | None:
        """None if it has no name."""
        if not (languages := self.namer.languages_by_name(node)):
            return None
        name, *synonyms = languages
        definition = next(iter(self.namer.texts(node, self.properties.definitions)), "")
        parents, weight = frozenset(self.parents(node)), self._weight(node) if node in self._weighed else None
        label = self.namer.written_label(node) or name
        return Concept(node, name, tuple(synonyms), parents, weight, definition, tuple(languages.values()), label)

    def dropped(self, node: Node, reason: str) -> Dropped:
        label = next(iter(self.namer.labels_in_any_language(node)), None) or labels.from_iri(node) or ""
        return Dropped(node, labels.clean(label), reason)

    def is_obsolete(self, node: Node) -> bool:
        return node in self._obsolete

    def parents(self, node: Node) -> set[Node]:
        """Equivalent classes share theirs."""
        if not (twins := self._equivalents.get(node)):
            return set(self._parents.get(node, ()))
        return {parent for each in (node, *twins) for parent in self._parents.get(each, ())} - {node, *twins}

    def equivalents(self, node: Node) -> set[Node]:
        return set(self._equivalents.get(node, ()))

    def wholes(self, node: Node) -> set[Node]:
        """What it is a part or a member of."""
        graph, properties = self.graph, self.properties
        found = {whole for each in properties.part_of for whole in graph.targets(node, each)}
        found.update(whole for each in properties.members for whole in graph.subjects(each, node))
        for restriction in graph.targets(node, RDFS.subClassOf):
            if any(each in properties.part_of for each in graph.targets(restriction, OWL.onProperty)):
                found.update(graph.targets(restriction, OWL.someValuesFrom))
        return found

    def _stated_parents(self) -> dict[Node, list[Node]]:
        graph, properties = self.graph, self.properties
        pairs = [graph.pairs(up) for up in (RDFS.subClassOf, RDF.type, *properties.broader)]
        pairs += [((child, node) for node, child in graph.pairs(down)) for down in properties.narrower]
        # "A is a B that ..." puts A under B.
        pairs.append(
            (node, part)
            for definition, parts in graph.pairs(OWL.intersectionOf)
            for relation in (OWL.equivalentClass, RDFS.subClassOf)
            for node in graph.subjects(relation, definition)
            for part in graph.members(parts)
        )
        parents: dict[Node, list[Node]] = {}
        for node, parent in itertools.chain(*pairs):
            if node != parent and not parent.startswith(_BLANK_OR_BUILT_IN):
                parents.setdefault(node, []).append(parent)
        return parents

    def _obsolete_nodes(self) -> set[Node]:
        graph, properties = self.graph, self.properties
        entries = _of_types(graph, [*_CLASS_TYPES, SKOS.Concept, *graph.subjects(RDFS.subClassOf, SKOS.Concept)])

        def is_thing(node: Node) -> bool:
            """An individual: that it is retired or was replaced is a fact about it, and it is still written about."""
            return node not in entries and bool(graph.targets(node, RDF.type))

        def marked(predicates: Sequence[Node], is_mark: Callable[[str], object]) -> Iterator[Node]:
            for each in predicates:
                for node in graph.having([each]):
                    marks = [*graph.targets(node, each), *(value.text for value in graph.values(node, each))]
                    if any(map(is_mark, marks)) and (_EDITORIAL.fullmatch(each) or not is_thing(node)):
                        yield node

        named_so = (node for node in self.nodes if _OBSOLETE_WORD.search(node))
        bins = {node for node in named_so if _OBSOLETE_PARENT.fullmatch(labels.local_name(node))}
        found = {
            *bins,
            *(node for node, parents in self._parents.items() if not bins.isdisjoint(parents)),
            *graph.subjects(RDF.type, OWL.DeprecatedClass),
            *marked(properties.obsolete, lambda mark: mark.strip().lower() not in ("false", "0", "no", "")),
            *marked(properties.replaced, lambda _: True),
            *marked(properties.status, lambda state: _OBSOLETE_STATUS.search(labels.local_name(state))),
        }
        for node in self.namer.labelled_with(_OBSOLETE_WORD):
            texts = [text for text in self.namer.texts(node, properties.labels) if _OBSOLETE_LABEL.match(text)]
            if any("retired" not in text.lower() or not is_thing(node) for text in texts):
                found.add(node)
        return found

    def _weight(self, node: Node) -> float | None:
        values = self.namer.literals(node, self.properties.weights)
        weights = {parse_weight(value.text, node, str(self.path)) for value in values}
        if len(weights) > 1:
            raise InputError(f"{self.path}: {node} has {len(weights)} different weights. Keep one.")
        return weights.pop() if weights else None
