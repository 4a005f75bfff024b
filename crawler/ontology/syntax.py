"""An ontology file, in whatever syntax its content shows, as one RDF graph. Nothing is downloaded."""

import contextlib
import io
import logging
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat
from xml.sax import SAXParseException

from rdflib import OWL, RDF, RDFS, XSD, BNode, Graph, Literal, URIRef
from rdflib.plugins.parsers.notation3 import BadSyntax

from crawler.core.errors import InputError
from crawler.core.files import decode_saved, read_bytes

# Relative names resolve against this and not the file's path, so that every machine compiles the same tables.
_BASE = "http://ontology.invalid/ontology"
_SAVE_AS = "Save it as RDF/XML, OWL/XML or Turtle (in Protégé: File, Save as)."

_XML_START = re.compile(r"<[?!]|<[\w.:-]+\s")
_XML_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*\?>")
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf-)([\w-]+)""", re.IGNORECASE)
_WEB_PAGE = re.compile(r"(?:<\?xml[^>]*>\s*)?<(?:!doctype )?html\b", re.IGNORECASE)
_OTHER_SYNTAXES = {
    "in OWL functional syntax": r"(?m)^(?:Prefix|Ontology)\s*\(",
    "in Manchester syntax": r"(?m)^(?:Prefix|Ontology): ",
    "in OBO format": r"(?m)^(?:format-version:|\[Term\])",
    "JSON": r"\A\[?\s*\{",
}
_NAMING_AXIOMS = frozenset(
    f"{{{OWL}}}{tag}"
    for tag in (
        "Prefix",
        "Import",
        "Declaration",
        "AnnotationAssertion",
        "SubAnnotationPropertyOf",
        "SubClassOf",
        "EquivalentClasses",
        "ClassAssertion",
    )
)


def read_graph(path: Path) -> Graph:
    text = _decode(path)
    start = text.lstrip()
    if not start:
        raise InputError(f"{path}: this ontology file is empty. Save the ontology again.")
    if _WEB_PAGE.match(start):
        raise InputError(f"{path}: this file is a web page, not an ontology. Download the raw file instead.")
    with _library_chatter_hidden():
        if _XML_START.match(start):
            # The text is already decoded, so the declaration goes; its line breaks stay, for the messages.
            return _read_xml(_XML_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text), path)
        try:
            return _parse(text, "turtle", "Turtle", path)
        except InputError:
            for syntax, pattern in _OTHER_SYNTAXES.items():
                if re.search(pattern, start):
                    raise InputError(f"{path}: this file is {syntax}. {_SAVE_AS}") from None
            raise


def _decode(path: Path) -> str:
    data = read_bytes(path, "ontology")
    if declared := _DECLARED_ENCODING.match(data):
        with contextlib.suppress(LookupError, UnicodeError):
            return data.decode(declared[1].decode())
    return decode_saved(data, path, "ontology")


def _read_xml(text: str, path: Path) -> Graph:
    # expat refuses external entities and runaway internal ones, before any other parser sees the text.
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        problem = expat.ErrorString(error.code)
        if problem == expat.errors.XML_ERROR_UNDEFINED_ENTITY:
            problem += " (external entities are not read)"
        raise InputError(f"{path}, line {error.position[0]}: this is not valid XML: {problem}. {_SAVE_AS}") from None
    if root.tag == f"{{{OWL}}}Ontology" and f"{{{RDF}}}about" not in root.attrib:
        return _read_owl_xml(root, path)
    return _parse(text, "xml", "RDF/XML", path)


def _parse(text: str, rdflib_format: str, syntax: str, path: Path) -> Graph:
    try:
        return Graph().parse(data=text, format=rdflib_format, publicID=_BASE)
    except BadSyntax as error:
        why = re.search(r"Bad syntax \((.*)\) at", str(error))
        place, problem = f", line {error.lines + 1}", why[1] if why else "bad syntax"
    except SAXParseException as error:
        place, problem = f", line {error.getLineNumber()}", error.getMessage()
    except Exception as error:  # rdflib's parsers also fail with IndexError, AssertionError and more
        located = re.match(r".*?:(\d+):\d+: (.*)", str(error))
        unlocated = str(error).rstrip("!") if "language tag" in str(error) else "it is cut off or garbled"
        place, problem = (f", line {located[1]}", located[2]) if located else ("", unlocated)
    raise InputError(f"{path}{place}: this is not valid {syntax}: {problem}. {_SAVE_AS}")


def _read_owl_xml(root: ElementTree.Element, path: Path) -> Graph:
    from owlready2 import OwlReadyOntologyParsingError, owlxml_2_ntriples

    # owlready2 trips over rules, keys and an ontology with no name; the compiler needs none of them.
    root.set("ontologyIRI", root.get("ontologyIRI") or _BASE)
    base = root.get("{http://www.w3.org/XML/1998/namespace}base") or root.attrib["ontologyIRI"]
    prefixes = {
        "": base if base.endswith(("#", "/")) else f"{base}#",
        "owl": str(OWL),
        "rdf": str(RDF),
        "rdfs": str(RDFS),
        "xsd": str(XSD),
    }
    defaults = [ElementTree.Element(f"{{{OWL}}}Prefix", name=name, IRI=iri) for name, iri in prefixes.items()]
    root[:] = [*defaults, *(axiom for axiom in root if axiom.tag in _NAMING_AXIOMS)]
    for axiom in root:
        axiom[:] = [part for part in axiom if part.tag != f"{{{OWL}}}Annotation"]
    graph = Graph()

    def node(name: str) -> BNode | URIRef:
        if name.startswith("_"):
            return BNode(name[2:])
        return URIRef(name if ":" in name else base.rpartition("/")[0] + "/" + name)

    def add_link(subject: str, predicate: str, target: str) -> None:
        graph.add((node(subject), node(predicate), node(target)))

    def add_value(subject: str, predicate: str, value: object, kind: str) -> None:
        graph.add((node(subject), node(predicate), Literal(str(value), lang=kind[1:] if kind[:1] == "@" else None)))

    try:
        owlxml_2_ntriples.parse(io.BytesIO(ElementTree.tostring(root)), add_link, add_value)
    except OwlReadyOntologyParsingError as error:
        cause = error.__cause__
        problem = f"{cause} is missing or not declared" if isinstance(cause, KeyError) else "an axiom is incomplete"
        raise InputError(f"{path}: this is not valid OWL/XML: {problem}. {_SAVE_AS}") from None
    return graph


@contextlib.contextmanager
def _library_chatter_hidden() -> Iterator[None]:
    """rdflib logs a traceback for each odd date or IRI, and none of them matters here."""
    logger = logging.getLogger("rdflib")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
