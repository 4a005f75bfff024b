"""The concepts in an RDF graph: classes, individuals and SKOS concepts, with their names and hierarchy."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rdflib import OWL, RDF, RDFS, SKOS, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from crawler.core.errors import InputError
from crawler.core.tables import Warn, parse_weight
from crawler.ontology import labels

_SKOS_XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
_CONCEPT_TYPES = (OWL.Class, RDFS.Class, SKOS.Concept, OWL.NamedIndividual)
_NOT_CONCEPT_TYPES = (OWL.Ontology, SKOS.ConceptScheme, SKOS.Collection, _SKOS_XL.Label)
_BUILT_IN = (str(OWL), str(RDF), str(RDFS), str(SKOS), str(_SKOS_XL), "http://www.w3.org/2001/XMLSchema#")
_LABEL_PROPERTIES = (SKOS.prefLabel, _SKOS_XL.prefLabel, RDFS.label)

# Ontologies define their own annotation properties, so these are known by name and not by IRI.
_SYNONYM_NAME = re.compile(
    r"(?:has)?(?:exact)?(?:synonyms?|abbreviation|acronym)|(?:alt|alternative|alternate|hidden)(?:label|term|name)"
    r"|iao0000118"
)
_WEIGHT_NAME = re.compile(r"(?:has|term|crawl|relevance)?weight")
_OBSOLETE_NAME = re.compile(r"(?:is)?(?:deprecated|obsolete|retired)")
_OBSOLETE_LABEL = re.compile(r"(?:obsolete|deprecated)[ _:]|.*[(\[](?:obsolete|deprecated)[)\]]$", re.IGNORECASE)


@dataclass(frozen=True)
class Concept:
    iri: str
    name: str
    synonyms: tuple[str, ...]
    parents: frozenset[str]
    stated_weight: float | None


def read_concepts(graph: Graph, path: Path, warn: Warn) -> list[Concept]:
    """Concepts in IRI order. Obsolete ones are left out; so, with a warning, are those that have no name."""
    for imported in sorted(map(str, graph.objects(None, OWL.imports))):
        warn(f"{path}: the import {imported} is not read; only this file's own concepts are compiled.")
    reader = _Reader(graph, path)
    concepts, nameless = [], []
    for node in reader.nodes:
        if reader.is_obsolete(node):
            continue
        if names := reader.names(node):
            concepts.append(Concept(str(node), names[0], tuple(names[1:]), reader.parents(node), reader.weight(node)))
        else:
            nameless.append(node)
    if not concepts:
        raise InputError(f"{path}: this file has no named class, individual or SKOS concept. Check that it is whole.")
    if nameless:
        warn(f"{path}: left out {len(nameless)} concepts with no usable label, such as {nameless[0]}.")
    return concepts


class _Reader:
    def __init__(self, graph: Graph, path: Path) -> None:
        self._graph, self._path = graph, path
        self.nodes = self._concept_nodes()
        self._synonym_properties = [
            *self._properties(_SYNONYM_NAME),
            *(each for each in graph.subjects(RDFS.subPropertyOf, SKOS.altLabel)),
        ]
        # A data property called weight is a mass.
        self._weight_properties = [
            each for each in self._properties(_WEIGHT_NAME) if (each, RDF.type, OWL.DatatypeProperty) not in graph
        ]
        self._obsolete_properties = self._properties(_OBSOLETE_NAME)
        plain_labels = [str(label) for node in self.nodes for label in self._literals(node, _LABEL_PROPERTIES)]
        # One "JavaScript" is a name; an ontology whose labels have no spaces at all was labelled with identifiers.
        self._labels_are_identifiers = not any(" " in label for label in plain_labels) and (
            3 * sum(map(labels.is_camel_case, plain_labels)) >= len(plain_labels)
        )
        self._language = _main_language(
            Counter(
                _language(label.language) for node in self.nodes for label in self._literals(node, _LABEL_PROPERTIES)
            )
        )

    def _concept_nodes(self) -> list[URIRef]:
        graph = self._graph
        found: set[Node] = {node for kind in _CONCEPT_TYPES for node in graph.subjects(RDF.type, kind)}
        for relation in (RDFS.subClassOf, SKOS.broader, SKOS.narrower):
            found.update(node for pair in graph.subject_objects(relation) for node in pair)
        found.update(graph.subjects(SKOS.prefLabel))
        kinds = {node for node in found if not str(node).startswith(_BUILT_IN)}
        found.update(member for kind in kinds for member in graph.subjects(RDF.type, kind))
        found.difference_update(node for kind in _NOT_CONCEPT_TYPES for node in graph.subjects(RDF.type, kind))
        found.difference_update(graph.predicates(unique=True))
        return sorted(node for node in found if isinstance(node, URIRef) and not str(node).startswith(_BUILT_IN))

    def _properties(self, pattern: re.Pattern[str]) -> list[Node]:
        def is_called(predicate: Node) -> bool:
            names = [labels.local_name(str(predicate)), *map(str, self._graph.objects(predicate, RDFS.label))]
            return any(pattern.fullmatch(re.sub(r"[\W_]", "", name).lower()) for name in names)

        return sorted(filter(is_called, self._graph.predicates(unique=True)), key=str)

    def _literals(self, node: Node, properties: Iterable[Node]) -> Iterator[Literal]:
        """Property by property; within one, in an order that does not depend on the file's."""
        for each in properties:
            values = [self._graph.value(v, _SKOS_XL.literalForm) or v for v in self._graph.objects(node, each)]
            found = [value for value in values if isinstance(value, Literal)]
            yield from sorted(found, key=lambda value: (not value.language, (value.language or "").lower(), str(value)))

    def _in_language(self, node: Node, properties: Iterable[Node]) -> list[str]:
        wanted = (self._language, "")
        return [str(value) for value in self._literals(node, properties) if _language(value.language) in wanted]

    def names(self, node: URIRef) -> list[str]:
        """The preferred name, then the synonyms."""
        preferred = [
            name
            for label in self._in_language(node, _LABEL_PROPERTIES)
            for name in labels.names(label, is_identifier=self._labels_are_identifiers)
        ]
        if not preferred and (from_iri := labels.from_iri(node)):
            preferred = [from_iri]
        others = [name for label in self._in_language(node, self._synonym_properties) for name in labels.names(label)]
        return list(dict.fromkeys(preferred + others))

    def is_obsolete(self, node: URIRef) -> bool:
        marks = self._literals(node, self._obsolete_properties)
        return (
            any(str(mark).strip().lower() not in ("false", "0", "no", "") for mark in marks)
            or (node, RDF.type, OWL.DeprecatedClass) in self._graph
            or any(labels.local_name(iri) == "ObsoleteClass" for iri in (node, *self.parents(node)))
            or any(_OBSOLETE_LABEL.match(label) for label in self._in_language(node, _LABEL_PROPERTIES))
        )

    def parents(self, node: URIRef) -> frozenset[str]:
        graph = self._graph
        above = [*graph.objects(node, RDFS.subClassOf), *graph.objects(node, SKOS.broader)]
        above += [*graph.subjects(SKOS.narrower, node), *graph.objects(node, RDF.type)]
        # "A is a B that ..." puts A under B.
        for definition in [*graph.objects(node, OWL.equivalentClass), *graph.objects(node, RDFS.subClassOf)]:
            for parts in graph.objects(definition, OWL.intersectionOf):
                with contextlib.suppress(ValueError):  # a list that loops
                    above += graph.items(parts)
        return frozenset(str(parent) for parent in above if isinstance(parent, URIRef) and parent != node)

    def weight(self, node: URIRef) -> float | None:
        values = self._literals(node, self._weight_properties)
        weights = {parse_weight(str(value), str(node), str(self._path)) for value in values}
        if len(weights) > 1:
            raise InputError(f"{self._path}: {node} has {len(weights)} different weights. Keep one.")
        return weights.pop() if weights else None


def _main_language(labels_by_language: Counter[str]) -> str:
    """English, unless another language has over four times as many labels."""
    english = labels_by_language["en"] + labels_by_language[""]
    commonest = max(sorted(labels_by_language), key=labels_by_language.__getitem__, default="en")
    return commonest if labels_by_language[commonest] > 4 * english else "en"


def _language(tag: str | None) -> str:
    return (tag or "").lower().partition("-")[0]
