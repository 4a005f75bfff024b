"""OWL/XML as a graph of its names and hierarchy, by owlready2."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from crawler.ontology.graphs import OWL, STANDARD_PREFIXES, Graph, Literal, blank_prefix, invalid, language_tag

_DECLARATIONS = ("Prefix", "Import", "Declaration")
_ANNOTATIONS = ("AnnotationAssertion", "SubAnnotationPropertyOf")
_HIERARCHY = ("SubClassOf", "EquivalentClasses", "ClassAssertion")
_NAMING_AXIOMS = frozenset(f"{{{OWL.iri}}}{tag}" for tag in _DECLARATIONS + _ANNOTATIONS + _HIERARCHY)
_PREFIX, _ANNOTATION = f"{{{OWL.iri}}}Prefix", f"{{{OWL.iri}}}Annotation"
_BATCH_BYTES = 1 << 22  # a tree of the whole file would take ten times its size


def with_entities_expanded(data: bytes) -> str:
    return ElementTree.canonicalize(data.decode())


def read_owl_xml(data: bytes, path: Path, default_base: str) -> Graph:
    graph, prefixes = Graph(), list[Element]()
    for root, axioms in _batches(data):
        # owlready2 trips over rules, keys and an ontology with no name; the compiler needs none of them.
        batch = Element(root.tag, root.attrib, ontologyIRI=root.get("ontologyIRI") or default_base)
        base = root.get("{http://www.w3.org/XML/1998/namespace}base") or batch.attrib["ontologyIRI"]
        usual = {"": base if base.endswith(("#", "/")) else f"{base}#", **STANDARD_PREFIXES}
        batch.extend([*(Element(_PREFIX, name=name, IRI=iri) for name, iri in usual.items()), *prefixes])
        prefixes += [axiom for axiom in axioms if axiom.tag == _PREFIX]
        for axiom in axioms:
            if axiom.tag in _NAMING_AXIOMS:
                axiom[:] = [part for part in axiom if part.tag != _ANNOTATION]
                batch.append(axiom)
        _add(graph, batch, base, path)
    return graph


def _batches(data: bytes) -> Iterator[tuple[Element, list[Element]]]:
    parser: ElementTree.XMLPullParser[Element] = ElementTree.XMLPullParser(["start"])
    root = None
    for start in range(0, len(data), _BATCH_BYTES):
        parser.feed(data[start : start + _BATCH_BYTES])
        if is_last := start + _BATCH_BYTES >= len(data):
            parser.close()
        for *_, element in parser.read_events():
            root = element if root is None else root
        if isinstance(root, Element):
            finished = slice(None if is_last else -1)
            yield root, root[finished]
            del root[finished]


def _add(graph: Graph, batch: Element, base: str, path: Path) -> None:
    from owlready2 import OwlReadyOntologyParsingError, owlxml_2_ntriples

    blank = blank_prefix()

    def node(name: str) -> str:
        if name.startswith("_"):
            return blank + name
        return sys.intern(name if ":" in name else base.rpartition("/")[0] + "/" + name)

    def add_link(subject: str, predicate: str, target: str) -> None:
        graph.link(node(subject), node(predicate), node(target))

    def add_value(subject: str, predicate: str, value: object, kind: str) -> None:
        literal = Literal(language_tag(kind[1:] if kind[:1] == "@" else ""), str(value))
        graph.describe(node(subject), node(predicate), literal)

    try:
        owlxml_2_ntriples.parse(io.BytesIO(ElementTree.tostring(batch)), add_link, add_value)
    except OwlReadyOntologyParsingError as error:
        cause = error.__cause__
        problem = f"{cause} is missing or not declared" if isinstance(cause, KeyError) else "an axiom is incomplete"
        raise invalid(path, "OWL/XML", problem) from None
