"""The graph into which every syntax is read. It takes a tenth of the time and memory of rdflib's."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crawler.core.errors import InputError

# Relative names resolve against this and not the file's path, so that every machine compiles the same tables.
BASE_FOLDER = "http://ontology.invalid/a/b/c/d/"
BASE = BASE_FOLDER + "ontology"
ANY_LANGUAGE = "mul"

Node = str  # an IRI, or "_:" and the name of a blank node


class Namespace:
    """`OWL.Class` is that term's IRI."""

    def __init__(self, iri: str) -> None:
        self.iri = iri

    def __getattr__(self, name: str) -> str:
        setattr(self, name, self.iri + name)
        return self.iri + name


OWL = Namespace("http://www.w3.org/2002/07/owl#")
RDF = Namespace("http://www.w3.org/1999/02/22-rdf-syntax-ns#")
RDFS = Namespace("http://www.w3.org/2000/01/rdf-schema#")
XSD = Namespace("http://www.w3.org/2001/XMLSchema#")
SKOS = Namespace("http://www.w3.org/2004/02/skos/core#")
SKOS_XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
OBO = Namespace("http://purl.obolibrary.org/obo/")
OBO_IN_OWL = Namespace("http://www.geneontology.org/formats/oboInOwl#")
STANDARD_PREFIXES = {"owl": OWL.iri, "rdf": RDF.iri, "rdfs": RDFS.iri, "xsd": XSD.iri}

# Half of a large OBO ontology says where its statements came from.
PROVENANCE = frozenset(
    [OWL.annotatedSource, OWL.annotatedProperty, OWL.annotatedTarget, OBO_IN_OWL.hasDbXref, OBO_IN_OWL.source]
)

_documents = itertools.count()


class Literal(NamedTuple):
    language: str  # as `language_tag` gives it
    text: str
    datatype: str = ""


def is_named(node: Node) -> bool:
    return not node.startswith("_:")


def blank_prefix() -> str:
    """Keeps the blank nodes of one document apart from those of another."""
    return f"_:{next(_documents)}:"


@functools.lru_cache(maxsize=1000)
def language_tag(written: str | None) -> str:
    """In lower case, and mended: `de_DE`, `deu` and `ger` are German. Empty for what is no tag."""
    tag = (written or "").strip().lower().replace("_", "-").rstrip("-")
    if not re.fullmatch(r"[a-z]{2,3}(?:-[a-z\d]+)*", tag):
        return ""
    code, dash, rest = tag.partition("-")
    if code in ("mul", "und", "zxx"):
        return ANY_LANGUAGE
    if len(code) == 3:
        from langcodes.data_dicts import LANGUAGE_REPLACEMENTS  # slow to load

        code = LANGUAGE_REPLACEMENTS.get(code, code).partition("-")[0]
    return code + dash + rest


class Graph:
    """Statements by predicate and then by subject. One that a file repeats is held twice."""

    def __init__(self) -> None:
        self.links: dict[Node, dict[Node, list[Node]]] = {}
        self.literals: dict[Node, dict[Node, list[Literal]]] = {}
        self._backwards: dict[Node, dict[Node, list[Node]]] = {}

    def __bool__(self) -> bool:
        return bool(self.links or self.literals)

    def link(self, subject: Node, predicate: Node, target: Node) -> None:
        self.links.setdefault(predicate, {}).setdefault(subject, []).append(target)
        self._backwards.pop(predicate, None)

    def describe(self, subject: Node, predicate: Node, literal: Literal) -> None:
        self.literals.setdefault(predicate, {}).setdefault(subject, []).append(literal)

    def update(self, other: "Graph") -> None:
        for subject, predicate, value in other:
            if isinstance(value, Literal):
                self.describe(subject, predicate, value)
            else:
                self.link(subject, predicate, value)

    def __iter__(self) -> Iterator[tuple[Node, Node, Node | Literal]]:
        for statements in (self.links, self.literals):
            for predicate, subjects in statements.items():
                yield from ((subject, predicate, value) for subject, values in subjects.items() for value in values)

    def targets(self, subject: Node, predicate: Node) -> Sequence[Node]:
        return self.links[predicate].get(subject, ()) if predicate in self.links else ()

    def values(self, subject: Node, predicate: Node) -> Sequence[Literal]:
        return self.literals[predicate].get(subject, ()) if predicate in self.literals else ()

    def subjects(self, predicate: Node, target: Node) -> Sequence[Node]:
        if predicate not in self._backwards:
            backwards = self._backwards[predicate] = {}
            for subject, each in self.pairs(predicate):
                backwards.setdefault(each, []).append(subject)
        return self._backwards[predicate].get(target, ())

    def pairs(self, predicate: Node) -> Iterator[tuple[Node, Node]]:
        return ((subject, each) for subject, targets in self.links.get(predicate, {}).items() for each in targets)

    def having(self, predicates: Iterable[Node]) -> set[Node]:
        """The subjects of any of these."""
        return {node for each in predicates for held in (self.links, self.literals) for node in held.get(each, ())}

    def members(self, head: Node) -> list[Node]:
        """Of an RDF list, even one that loops."""
        cells: dict[Node, None] = {}
        while head not in cells:
            cells[head] = None
            head = next(iter(self.targets(head, RDF.rest)), head)
        return [member for cell in cells for member in self.targets(cell, RDF.first)]

    def nodes(self) -> set[Node]:
        return {node for subject, _, value in self for node in (subject, value) if isinstance(node, str)}

    def described_beyond(self, part: "Graph") -> set[Node]:
        """The subjects of the statements that `part` lacks."""

        def beyond(whole: Mapping[Node, Mapping[Node, Sequence[object]]], some: Mapping[Node, object]) -> set[Node]:
            return {
                subject
                for predicate, subjects in whole.items()
                if isinstance(known := some.get(predicate, {}), dict)
                for subject, values in subjects.items()
                if not set(values).issubset(known.get(subject, ()))
            }

        return beyond(self.links, part.links) | beyond(self.literals, part.literals)


def invalid(path: Path, syntax: str, problem: str, line: int | None = None) -> InputError:
    place = f", line {line}" if line else ""
    return InputError(f"{path}{place}: this is not valid {syntax}: {problem}. Correct it, or save the ontology again.")
