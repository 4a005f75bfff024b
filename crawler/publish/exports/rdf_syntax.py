"""Writes RDF one subject at a time. rdflib's writers need the whole graph in memory."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from crawler.publish.exports.text import XML_DECLARATION, printable, xml_text

PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "dcterms": "http://purl.org/dc/terms/",
    "schema": "https://schema.org/",
    "ontocrawl": "https://ontocrawl.example/vocabulary#",
}


class Iri(NamedTuple):
    text: str  # valid already: see iris.py


class Blank(NamedTuple):
    label: str


class Literal(NamedTuple):
    text: str
    datatype: str | None = None  # a prefixed name


Node = Iri | Blank | Literal
Statements = tuple[Iri | Blank, list[tuple[str, Node]]]  # a subject, with prefixed predicates and their objects


def expanded(name: str) -> Iri:
    prefix, _, rest = name.partition(":")
    return Iri(PREFIXES[prefix] + rest)


def turtle(subjects: Iterable[Statements]) -> Iterator[str]:
    yield "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items())
    for subject, pairs in subjects:
        said = " ;\n".join(f"    {predicate} {_written(node, str)}" for predicate, node in pairs)
        yield f"\n{_written(subject, str)}\n{said} .\n"


def n_triples(subjects: Iterable[Statements]) -> Iterator[str]:
    for subject, pairs in subjects:
        start = _written(subject, _in_full)
        yield "".join(f"{start} {_in_full(predicate)} {_written(node, _in_full)} .\n" for predicate, node in pairs)


def rdf_xml(subjects: Iterable[Statements]) -> Iterator[str]:
    namespaces = "".join(f'\n    xmlns:{prefix}="{iri}"' for prefix, iri in PREFIXES.items())
    yield f"{XML_DECLARATION}<rdf:RDF{namespaces}>\n"
    for subject, pairs in subjects:
        properties = "".join(f"    {_property(predicate, node)}\n" for predicate, node in pairs)
        yield f"<rdf:Description {_reference(subject, 'about')}>\n{properties}</rdf:Description>\n"
    yield "</rdf:RDF>\n"


@functools.cache
def _in_full(name: str) -> str:
    return f"<{expanded(name).text}>"


def _written(node: Node, spell: Callable[[str], str]) -> str:
    if isinstance(node, Iri):
        return f"<{node.text}>"
    if isinstance(node, Blank):
        return f"_:{node.label}"
    text = printable(node.text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{text}"^^{spell(node.datatype)}' if node.datatype else f'"{text}"'


def _reference(node: Iri | Blank, attribute: str) -> str:
    return f'rdf:{attribute}="{xml_text(node.text)}"' if isinstance(node, Iri) else f'rdf:nodeID="{node.label}"'


def _property(predicate: str, node: Node) -> str:
    if not isinstance(node, Literal):
        return f"<{predicate} {_reference(node, 'resource')}/>"
    datatype = f' rdf:datatype="{expanded(node.datatype).text}"' if node.datatype else ""
    return f"<{predicate}{datatype}>{xml_text(node.text)}</{predicate}>"
