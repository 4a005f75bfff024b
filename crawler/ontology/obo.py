"""The OBO format and OBO Graphs JSON, as the graph that their OWL form would give.

Real OBO files break the grammar in cross-references, dates and remarks, so strict parsers refuse them. Only the lines
that name concepts and place them are read here.
"""

import io
import itertools
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from crawler.ontology.graphs import (
    OBO,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    STANDARD_PREFIXES,
    Graph,
    Literal,
    Node,
    blank_prefix,
    invalid,
)

_KINDS = {"[Term]": OWL.Class, "[Instance]": OWL.NamedIndividual, "[Typedef]": OWL.ObjectProperty}
_TEXTS = {"name": RDFS.label, "comment": RDFS.comment, "is_obsolete": OWL.deprecated}
_LINKS = {
    "is_a": RDFS.subClassOf,
    "instance_of": RDF.type,
    "replaced_by": OBO.IAO_0100001,
    "equivalent_to": OWL.equivalentClass,
    "subset": OBO_IN_OWL.inSubset,
}
_RELATIONS = ("relationship", "intersection_of", "union_of", "inverse_of", "is_transitive", "property_value")
_SCOPES = {scope.upper(): f"{OBO_IN_OWL.iri}has{scope}Synonym" for scope in ("Exact", "Narrow", "Broad", "Related")}
_SYNONYMS = {"synonym": "RELATED"} | {f"{scope.lower()}_synonym": scope for scope in _SCOPES}
_WANTED = {"id", "def", *_TEXTS, *_LINKS, *_RELATIONS, *_SYNONYMS}

_TAG = re.compile(r"[\w-]+")
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*+)"\s*(EXACT|NARROW|BROAD|RELATED)?')
_REMARK = re.compile(r"""(?<!\s)\s++(?:!.*|\{[^{}=]++=[^{}]*+\}\s*(?:!.*)?$)""")  # a comment, or {qualifiers="..."}
_ESCAPE = re.compile(r"\\(.)")


def read_obo(data: bytes, path: Path, base: str) -> Graph:
    reader = _Stanzas(base)
    kind, lines, first = "", list[tuple[str, str]](), 1
    for number, line in enumerate(map(str.strip, io.TextIOWrapper(io.BytesIO(data), "utf-8")), start=1):
        tag, colon, value = line.partition(":")
        if colon and (tag in _WANTED or not kind) and tag[:1] != "[":
            lines.append((tag, value.lstrip()))
        elif line.startswith("[") and "]" in line:
            reader.add(kind, lines, path, first)
            kind, lines, first = line[: line.index("]") + 1], [], number
        elif line and line[0] not in "!#" and not (colon and _TAG.fullmatch(tag)):
            raise invalid(path, "OBO format", "this line has no tag and colon", number)
    reader.add(kind, lines, path, first)
    return reader.graph


class _Stanzas:
    def __init__(self, base: str) -> None:
        self.graph = Graph()
        self._base, self._blank = base, blank_prefix()
        self._prefixes = {**STANDARD_PREFIXES, "oboInOwl": OBO_IN_OWL.iri}
        self._local = f"{base}#"  # for names with no prefix

    def add(self, kind: str, lines: list[tuple[str, str]], path: Path, number: int) -> None:
        if not kind:
            self._add_header(lines)
        elif kind in _KINDS:
            if not (name := next((value for tag, value in lines if tag == "id"), "")):
                raise invalid(path, "OBO format", "this stanza has no id", number)
            self._add_stanza(self._iri(name.split()[0]), _KINDS[kind], lines)

    def _add_header(self, lines: list[tuple[str, str]]) -> None:
        for tag, (name, *rest) in ((tag, value.split()) for tag, value in lines if value):
            # An import is named by address, by file name or by an ontology's short name.
            if tag == "import":
                address = f"{OBO.iri}{name}.owl" if name.isalnum() else urljoin(self._base, name)
                self.graph.link(self._base, OWL.imports, name if "://" in name else address)
            elif tag == "ontology":
                self._local = f"{name}#" if "://" in name else f"{OBO.iri}{name}#"
                self.graph.link(name if "://" in name else f"{OBO.iri}{name}.owl", RDF.type, OWL.Ontology)
            elif tag == "idspace" and rest:
                self._prefixes[name] = rest[0]

    def _add_stanza(self, node: Node, kind: Node, lines: list[tuple[str, str]]) -> None:
        graph = self.graph
        graph.link(node, RDF.type, kind)
        operands: dict[str, list[Node]] = {}
        for tag, value in lines:
            if tag == "def" or tag in _SYNONYMS:
                if quoted := _QUOTED.match(value):
                    predicate = OBO.IAO_0000115 if tag == "def" else _SCOPES[quoted[2] or _SYNONYMS[tag]]
                    graph.describe(node, predicate, Literal("", _unescaped(quoted[1])))
            elif tag in _TEXTS:
                graph.describe(node, _TEXTS[tag], Literal("", _unescaped(_REMARK.sub("", value))))
            elif tag == "id" or not (words := _REMARK.sub("", value).split(maxsplit=1)):
                continue
            elif tag in _LINKS:
                is_subproperty = tag == "is_a" and kind == OWL.ObjectProperty
                graph.link(node, RDFS.subPropertyOf if is_subproperty else _LINKS[tag], self._iri(words[0]))
            elif tag in ("intersection_of", "union_of"):
                operands.setdefault(tag, []).append(self._expression(words))
            else:
                self._add_relation(node, kind, tag, words)
        for tag, members in operands.items():
            expression = self._new_blank(OWL.Class)
            graph.link(node, OWL.equivalentClass, expression)
            graph.link(expression, OWL.unionOf if tag == "union_of" else OWL.intersectionOf, self._list(members))

    def _add_relation(self, node: Node, kind: Node, tag: str, words: list[str]) -> None:
        if tag == "inverse_of":
            self.graph.link(node, OWL.inverseOf, self._iri(words[0]))
        elif tag == "is_transitive" and words[0] == "true":
            self.graph.link(node, RDF.type, OWL.TransitiveProperty)
        elif len(words) < 2:
            return
        elif quoted := _QUOTED.match(words[1]):
            self.graph.describe(node, self._iri(words[0]), Literal("", _unescaped(quoted[1])))
        elif tag == "relationship" and kind == OWL.Class:
            self.graph.link(node, RDFS.subClassOf, self._expression(words))
        elif words[1].split()[-1].startswith("xsd:"):
            self.graph.describe(node, self._iri(words[0]), Literal("", words[1].split()[0]))
        else:
            self.graph.link(node, self._iri(words[0]), self._iri(words[1].split()[0]))

    def _expression(self, words: list[str]) -> Node:
        """A class, or a relation and a class."""
        if len(words) == 1:
            return self._iri(words[0])
        restriction = self._new_blank(OWL.Restriction)
        self.graph.link(restriction, OWL.onProperty, self._iri(words[0]))
        self.graph.link(restriction, OWL.someValuesFrom, self._iri(words[1].split()[0]))
        return restriction

    def _list(self, members: list[Node]) -> Node:
        rest = RDF.nil
        for member in reversed(members):
            cell = self._new_blank(RDF.List)
            self.graph.link(cell, RDF.first, member)
            self.graph.link(cell, RDF.rest, rest)
            rest = cell
        return rest

    def _new_blank(self, kind: Node) -> Node:
        node = f"{self._blank}{len(self.graph.links[RDF.type])}"
        self.graph.link(node, RDF.type, kind)
        return node

    def _iri(self, name: str) -> Node:
        prefix, colon, rest = _unescaped(name).partition(":")
        if not colon:
            return sys.intern(self._local + prefix)
        if rest.startswith("//") or prefix == "urn":
            return sys.intern(f"{prefix}:{rest}")
        return sys.intern(self._prefixes.get(prefix, f"{OBO.iri}{prefix}_") + rest)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: " " if found[1] in "ntW" else found[1], text) if "\\" in text else text


_JSON_KINDS = {"CLASS": OWL.Class, "INDIVIDUAL": OWL.NamedIndividual, "PROPERTY": OWL.ObjectProperty}
_JSON_LINKS = {"is_a": RDFS.subClassOf, "type": RDF.type, "subPropertyOf": RDFS.subPropertyOf}


def is_obo_graphs(document: Any) -> bool:
    return isinstance(document, dict) and ("graphs" in document or ("nodes" in document and "@context" not in document))


def read_obo_graphs(document: Any, path: Path, base: str) -> Graph:
    reader = _JsonGraphs(base)
    try:
        for each in document.get("graphs", [document]):
            reader.add_graph(each)
    except KeyError as error:
        raise invalid(path, "OBO Graphs JSON", f"a node, edge or value has no {error}") from None
    except (TypeError, AttributeError):
        raise invalid(path, "OBO Graphs JSON", "a key has the wrong kind of value") from None
    return reader.graph


class _JsonGraphs(_Stanzas):
    def add_graph(self, content: Any) -> None:
        graph, nodes = self.graph, content.get("nodes") or []
        nodes.reverse()
        while nodes:  # each is freed once it is read
            self._add_node(nodes.pop())
        for edge in content.get("edges") or ():
            node, relation = self._iri(edge.get("sub") or edge["subj"]), edge["pred"]
            if relation in _JSON_LINKS:
                graph.link(node, _JSON_LINKS[relation], self._iri(edge["obj"]))
            elif OWL.Class in graph.targets(node, RDF.type):
                graph.link(node, RDFS.subClassOf, self._expression([relation, edge["obj"]]))
            else:
                graph.link(node, self._iri(relation), self._iri(edge["obj"]))
        for axiom in content.get("logicalDefinitionAxioms") or ():
            for genus in axiom.get("genusIds") or ():
                graph.link(self._iri(axiom["definedClassId"]), RDFS.subClassOf, self._iri(genus))
        for twins in content.get("equivalentNodesSets") or ():
            for one, other in itertools.pairwise(twins.get("nodeIds") or ()):
                graph.link(self._iri(one), OWL.equivalentClass, self._iri(other))

    def _add_node(self, content: Any) -> None:
        node, meta = self._iri(content["id"]), content.get("meta") or {}
        if kind := _JSON_KINDS.get((content.get("type") or "").upper(), content.get("lbl") and OWL.Class):
            self.graph.link(node, RDF.type, kind)
        texts = [(RDFS.label, content.get("lbl")), (OBO.IAO_0000115, (meta.get("definition") or {}).get("val"))]
        texts += [
            (OWL.deprecated, meta.get("deprecated")),
            *((RDFS.comment, each) for each in meta.get("comments") or ()),
        ]
        for each in meta.get("synonyms") or ():
            predicate = each.get("pred") or "hasRelatedSynonym"
            texts.append((self._iri(predicate) if ":" in predicate else OBO_IN_OWL.iri + predicate, each.get("val")))
        texts += [(self._iri(each["pred"]), each.get("val")) for each in meta.get("basicPropertyValues") or ()]
        for predicate, text in texts:
            if text is not None:
                self.graph.describe(node, predicate, Literal("", str(text)))
        for subset in meta.get("subsets") or ():
            self.graph.link(node, OBO_IN_OWL.inSubset, self._iri(subset))
