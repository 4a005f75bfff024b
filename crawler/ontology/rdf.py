"""RDF/XML, JSON-LD and the Turtle family as a graph.

pyoxigraph is quick but strict. What it refuses is mended and tried again, and at last given to rdflib, which forgives
more.
"""

import contextlib
import io
import json
import logging
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.sax import SAXParseException

import pyoxigraph
from pyoxigraph import RdfFormat

from crawler.ontology.graphs import (
    PROVENANCE,
    STANDARD_PREFIXES,
    XSD,
    Graph,
    Literal,
    blank_prefix,
    invalid,
    language_tag,
)
from crawler.ontology.xml_outline import Outline

if TYPE_CHECKING:
    import rdflib

_TURTLE = "Turtle or N-Triples"
_MAX_SECOND_OPINION = 20 << 20  # bytes of faulty Turtle; rdflib would take minutes to refuse more
_MAX_QUOTED_TRIPLES = 1000  # pyoxigraph frees nested ones recursively, and so can overflow its stack

_XML_NAMING = re.compile(rb"""(<!\[CDATA\[.*?\]\]>)|<[^<>!?]*?:(?:nodeID|ID|lang)\s*=[^<>]*>""", re.DOTALL)
_XML_NAME = re.compile(rb"""(?<=\s)([\w.-]+):(nodeID|ID|lang)\s*=\s*(["'])(.*?)\3""", re.DOTALL)
_TURTLE_TOKEN = re.compile(
    rb'''(?P<text> """(?:[^"\\]++|\\.|"(?!""))*+""" | \'\'\'(?:[^'\\]++|\\.|'(?!''))*+\'\'\'
                 | "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+' )
        (?: @ (?P<tag> (?:[\w@:/\x80-\xff-]|\.(?=[a-zA-Z]+[\s.,;]))*+ ) )?
    | <[^<>\s]*+> | \#[^\n]*+ | \\.
    | (?<![\w:-]) _: (?P<blank> (?:[^\s,;.()\[\]<>"'\#]|\.(?=\w))++ )''',
    re.VERBOSE | re.DOTALL,
)


def read_rdf_xml(data: bytes, outline: Outline, path: Path, base: str) -> Graph:
    if outline.is_plain:
        with contextlib.suppress(SyntaxError):
            return _parsed(outline.tidied(data), RdfFormat.RDF_XML, base)
        with contextlib.suppress(SyntaxError):
            return _parsed(_mended_xml(outline.tidied(data), with_ids=True), RdfFormat.RDF_XML, base)
    return _by_rdflib(_mended_xml(data, with_ids=False), "xml", "RDF/XML", path, base)


def read_turtle(data: bytes, path: Path, base: str) -> Graph:
    """Also N-Triples, TriG and N-Quads."""
    if data.count(b"<<(") <= _MAX_QUOTED_TRIPLES:
        with contextlib.suppress(SyntaxError):
            return _parsed(data, RdfFormat.TRIG, base)
        data = _TURTLE_TOKEN.sub(_mended_token, data)
        with contextlib.suppress(SyntaxError):
            return _parsed(data, RdfFormat.N_QUADS, base)
        # Editors take the standard prefixes as given. They join the first line, so that line numbers hold.
        data = "".join(f"@prefix {name}: <{iri}> . " for name, iri in STANDARD_PREFIXES.items()).encode() + data
        try:
            return _parsed(data, RdfFormat.TRIG, base)
        except SyntaxError as error:
            if len(data) > _MAX_SECOND_OPINION:
                raise invalid(path, _TURTLE, error.msg.partition(": ")[2][:200].rstrip("."), error.lineno) from None
    return _by_rdflib(data, "turtle", _TURTLE, path, base)


def read_inlined_json_ld(document: object, base: str) -> Graph:
    """Its contexts must all be in place, since rdflib would download them."""
    with contextlib.suppress(SyntaxError):
        return _parsed(json.dumps(document).encode(), RdfFormat.JSON_LD, base)
    from rdflib.plugins.parsers.jsonld import to_rdf

    with _rdflib_graph() as read:
        to_rdf(document, read, base, version=1.1)
        return _from_rdflib(read)


def _parsed(data: bytes, form: RdfFormat, base: str) -> Graph:
    """Most of the time of reading a large file is spent in this loop."""
    graph, blank, intern = Graph(), blank_prefix(), sys.intern
    links, literals = graph.links, graph.literals
    named_type, literal_type, blank_type = pyoxigraph.NamedNode, pyoxigraph.Literal, pyoxigraph.BlankNode
    last, subject, string = None, "", pyoxigraph.NamedNode(XSD.string)
    for quad in pyoxigraph.parse(io.BytesIO(data), form, base_iri=base, lenient=True):
        if (predicate := quad.predicate.value) in PROVENANCE:
            continue
        node: Any = quad.subject
        if node != last:
            last, subject = node, intern(node.value if type(node) is named_type else blank + node.value)
        value: Any = quad.object
        if (kind := type(value)) is literal_type:
            tag = value.language
            datatype = "" if tag is not None or value.datatype == string else intern(value.datatype.value)
            literal = Literal(language_tag(tag), value.value, datatype)
            literals.setdefault(predicate, {}).setdefault(subject, []).append(literal)
        elif kind is named_type or kind is blank_type:
            target = intern(value.value if kind is named_type else blank + value.value)
            links.setdefault(predicate, {}).setdefault(subject, []).append(target)
    return graph


def _mended_xml(data: bytes, *, with_ids: bool) -> bytes:
    """Language tags and node ids become valid. So may `rdf:ID`s, unless one stands on a statement."""

    def attribute(found: re.Match[bytes]) -> bytes:
        prefix, name, quote, value = found.groups()
        if name == b"nodeID":
            return b'%s:nodeID="n%s"' % (prefix, value.hex().encode())
        if (prefix, name) == (b"xml", b"lang") and b"&" not in value:
            return b'xml:lang="%s"' % language_tag(value.decode()).encode()
        return b"%s:about=%s#%s%s" % (prefix, quote, value, quote) if name == b"ID" and with_ids else found[0]

    return _XML_NAMING.sub(lambda tag: tag[1] or _XML_NAME.sub(attribute, tag[0]), data)


def _mended_token(found: re.Match[bytes]) -> bytes:
    if found["blank"]:
        return b"_:n" + found["blank"].hex().encode()
    if found["tag"] is None:
        return found[0]
    tag = language_tag(found["tag"].decode())
    return found["text"] + (f"@{tag}".encode() if tag else b"")


def _by_rdflib(data: bytes, form: str, syntax: str, path: Path, base: str) -> Graph:
    from rdflib.plugins.parsers.notation3 import BadSyntax

    line: int | None
    try:
        with _rdflib_graph() as read:
            return _from_rdflib(read.parse(data=data.decode(), format=form, publicID=base))
    except BadSyntax as error:
        why = re.search(r"Bad syntax \((.*)\) at", str(error))
        line, problem = error.lines + 1, why[1] if why else "bad syntax"
    except SAXParseException as error:
        line, problem = error.getLineNumber(), error.getMessage()
    except Exception as error:  # rdflib's parsers also fail with IndexError, AssertionError and more
        located = re.match(r".*?:(\d+):\d+: (.*)", str(error))
        line, problem = (int(located[1]), located[2]) if located else (None, "it is cut off or garbled")
    raise invalid(path, syntax, problem, line)


@contextlib.contextmanager
def _rdflib_graph() -> Iterator["rdflib.Graph"]:
    """An empty one to parse into. rdflib logs a traceback for each odd date or IRI, and none of them matters here."""
    import rdflib  # slow to load

    logger = logging.getLogger("rdflib")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield rdflib.Graph(store="SimpleMemory", bind_namespaces="none")  # the default store has more indexes
    finally:
        logger.setLevel(level)


def _from_rdflib(read: "rdflib.Graph") -> Graph:
    import rdflib

    graph, blank = Graph(), blank_prefix()

    def name(node: object) -> str:
        return sys.intern(f"{blank}{node}" if isinstance(node, rdflib.BNode) else str(node))

    for subject, predicate, value in read:
        if isinstance(value, rdflib.Literal):
            literal = Literal(language_tag(value.language), str(value), str(value.datatype or ""))
            graph.describe(name(subject), name(predicate), literal)
        else:
            graph.link(name(subject), name(predicate), name(value))
    return graph
