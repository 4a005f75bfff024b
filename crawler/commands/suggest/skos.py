"""A domain's tables as a SKOS concept scheme."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

from rdflib import OWL, RDF, SKOS, XSD, Graph, Literal, Namespace, URIRef

from crawler.commands.suggest.decisions import Decision
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Domain
from crawler.inputs.files import write_whole
from crawler.inputs.tables import TermFinder
from crawler.ontology.compiler import compile_tables
from crawler.ontology.concepts import Reader
from crawler.ontology.imports import Loader
from crawler.text.languages import tags_in

_OURS = Namespace("urn:ontocrawl:")
_XML_SUFFIXES = (".rdf", ".xml", ".owl")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def decided_hierarchy(decisions: Iterable[Decision]) -> Iterator[tuple[str, str]]:
    """Pairs of a narrower and a broader term."""
    for each in decisions:
        if each.relation == "narrower":
            yield each.term, each.related
        elif each.relation == "broader":
            yield each.related, each.term


def stated_hierarchy(ontology: Path, language: str) -> Iterator[tuple[str, str]]:
    """Pairs of a narrower and a broader term."""
    _, graph = Loader(ontology, lambda _: None, False, "", whole=False).load()
    reader = Reader(graph, ontology, language)
    concepts = {concept.iri: concept for concept in map(reader.concept, reader.nodes) if concept}
    for concept in concepts.values():
        yield from ((concept.name, concepts[parent].name) for parent in concept.parents if parent in concepts)


def write_skos(domain: Domain, hierarchy: Iterable[tuple[str, str]], language: str, path: Path) -> None:
    graph = _graph(domain, hierarchy, language)
    is_xml = path.suffix.lower() in _XML_SUFFIXES
    if is_xml and (bad := sorted(str(text) for text in graph.objects() if _NOT_IN_XML.search(str(text)))):
        raise InputError(f"{path}: XML cannot hold the control character in {bad[0]!r}. Name a .ttl file.")
    write_whole(path, graph.serialize(format="xml" if is_xml else "turtle", encoding="utf-8"))
    if path.is_file():
        # The compiler tidies labels, and so takes "pitch (surface)" for "pitch".
        read_back = {term[:2] for term in compile_tables(path, lambda _: None).terms}
        if changed := [term.term for term in domain.tables.terms if term[:2] not in read_back]:
            warn(f"{path}: 'ontocrawl compile' would reword or drop {len(changed):,} terms, such as '{changed[0]}'.")


def _graph(domain: Domain, hierarchy: Iterable[tuple[str, str]], language: str) -> Graph:
    def label(text: str) -> Literal:
        return Literal(text, lang=tag if re.fullmatch(r"[A-Za-z]+(-[A-Za-z\d]+)*", tag) else None)

    tag = "" if len(tags_in(language)) > 1 else language.strip().replace("_", "-")  # tables do not say which is whose
    terms, find = domain.tables.terms, TermFinder(domain.tables.terms)
    scheme = _OURS[f"domain:{quote(domain.name, safe='')}"]
    nodes = [URIRef(f"{scheme}:{quote(term.term, safe='')}") for term in terms]
    graph = Graph()
    graph.bind("ontocrawl", _OURS)
    graph.add((_OURS.weight, RDF.type, OWL.AnnotationProperty))
    graph.add((scheme, RDF.type, SKOS.ConceptScheme))
    graph.add((scheme, SKOS.prefLabel, Literal(domain.name)))
    for node, term in zip(nodes, terms, strict=True):
        graph.add((node, RDF.type, SKOS.Concept))
        graph.add((node, SKOS.inScheme, scheme))
        graph.add((node, SKOS.prefLabel, label(term.term)))
        # rdflib would round a double to seven digits.
        graph.add((node, _OURS.weight, Literal(f"{Decimal(repr(term.weight)):f}", datatype=XSD.decimal)))
        if term.reason:
            graph.add((node, SKOS.editorialNote, Literal(term.reason)))
    for row in domain.tables.synonyms:
        if (place := find(row.term)) is not None and row.synonym != terms[place].term:
            graph.add((nodes[place], SKOS.altLabel, label(row.synonym)))
    for narrower, broader in ((find(lower), find(upper)) for lower, upper in hierarchy):
        if narrower is not None and broader is not None and narrower != broader:
            graph.add((nodes[narrower], SKOS.broader, nodes[broader]))
            graph.add((nodes[broader], SKOS.narrower, nodes[narrower]))
    for node in nodes:
        if (node, SKOS.broader, None) not in graph:
            graph.add((scheme, SKOS.hasTopConcept, node))
    return graph
