"""An ontology file, in whatever syntax its content shows, as one RDF graph."""

import codecs
import json
import re
from pathlib import Path

from crawler.core.errors import InputError
from crawler.inputs.files import decode_saved
from crawler.ontology import horned
from crawler.ontology.graphs import BASE, OWL, RDF, Graph, invalid
from crawler.ontology.json_ld import FindContext, read_json_ld
from crawler.ontology.obo import is_obo_graphs, read_obo, read_obo_graphs
from crawler.ontology.owl_xml import read_owl_xml, with_entities_expanded
from crawler.ontology.rdf import read_rdf_xml, read_turtle
from crawler.ontology.xml_outline import outline_of

_XML_START = re.compile(rb"\s*+(?:<[?!]|<[\w.:-]+\s)")
_XML_DECLARATION = re.compile(rb"\s*<\?xml\s[^>]*\?>")
_OTHER_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["'](?!utf-8)""", re.IGNORECASE)
_WEB_PAGE = re.compile(rb"\s*+(?:<\?xml[^>]*>\s*)?<(?:!doctype )?html\b", re.IGNORECASE)
_LEADING_COMMENTS = re.compile(rb"(?:\s|[#!].*)*+")
_JSON_START = re.compile(rb"\s*+\[?\s*\{")
_OWL_STARTS = {
    horned.FUNCTIONAL: re.compile(rb"(?:Prefix|Ontology)\s*\("),
    horned.MANCHESTER: re.compile(rb"(?:Prefix|Ontology|Class|Individual|(?:Object|Data|Annotation)Property):[\s<:]"),
}
_OBO_START = re.compile(rb"\[(?:Term|Typedef|Instance)\]|[a-z][\w-]*:[ \t]+\S")
_OBO_MARK = re.compile(rb"^\s?(?:format-version:|\[Term\])", re.MULTILINE)


def read_graph(data: bytes, path: Path, find_context: FindContext, *, base: str = BASE, whole: bool = False) -> Graph:
    """Without `whole`, axioms that only a reasoner needs may be missing."""
    data = _as_utf8(data, path)
    if not data or data.isspace():
        raise InputError(f"{path}: this ontology file is empty. Save the ontology again.")
    if _WEB_PAGE.match(data):
        raise InputError(f"{path}: this file is a web page, not an ontology. Download the raw file instead.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: this file is a Git LFS pointer, not an ontology. Run 'git lfs pull'.")
    if _XML_START.match(data):
        return _read_xml(data, path, base, whole)
    if _JSON_START.match(data):
        document = _json(data, path)
        if is_obo_graphs(document):
            return read_obo_graphs(document, path, base)
        return read_json_ld(document, path, base, find_context)
    start = comments.end() if (comments := _LEADING_COMMENTS.match(data)) else 0
    for syntax, pattern in _OWL_STARTS.items():
        if pattern.match(data, start):
            is_split = syntax == horned.FUNCTIONAL and not whole  # a batch has blank nodes of its own
            graph = Graph()
            for text in horned.functional_batches(data.decode()) if is_split else [data.decode()]:
                graph.update(_by_horned(text, syntax, path, base))
            return graph
    if _OBO_START.match(data, start) and _OBO_MARK.search(data):
        return read_obo(data, path, base)
    return read_turtle(data, path, base)


def _as_utf8(data: bytes, path: Path) -> bytes:
    """Most files are that already, and a large one is not to be copied."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), 1 << 20):
            decoder.decode(data[start : start + (1 << 20)], final=start + (1 << 20) >= len(data))
        is_utf8 = b"\0" not in data and not data.endswith(b"\x1a")
    except UnicodeDecodeError:
        is_utf8 = False
    if not is_utf8:
        data = decode_saved(data, path, "ontology").encode(errors="replace")
    data = data.replace(codecs.BOM_UTF8, b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (declared := _XML_DECLARATION.match(data)) and (data[:1].isspace() or _OTHER_ENCODING.match(data)):
        # The declaration would be refused or misleading. Its line breaks stay, for the messages.
        return b"".join([b"\n" * declared[0].count(b"\n"), memoryview(data)[declared.end() :]])
    return data


def _json(data: bytes, path: Path) -> object:
    try:
        return json.loads(data, strict=False)
    except json.JSONDecodeError as error:
        raise invalid(path, "JSON", error.msg.removesuffix(" at").lower(), error.lineno) from None
    except (RecursionError, ValueError):
        raise invalid(path, "JSON", "it is nested too deeply, or a number is too long") from None


def _read_xml(data: bytes, path: Path, base: str, whole: bool) -> Graph:
    outline = outline_of(data, path)
    if outline.root != OWL.Ontology or RDF.about in outline.attributes:
        return read_rdf_xml(data, outline, path, base)
    graph = read_owl_xml(data, path, base)
    if whole:
        graph.update(_by_horned(with_entities_expanded(data), horned.OWL_XML, path, base))
    return graph


def _by_horned(text: str, syntax: horned.Syntax, path: Path, base: str) -> Graph:
    data = horned.to_rdf_xml(text, syntax, path)
    return read_rdf_xml(data, outline_of(data, path), path, base)
