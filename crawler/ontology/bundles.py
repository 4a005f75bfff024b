"""One file as graphs. An archive may hold a vocabulary in parts, or an ontology with its imports."""

import json
import re
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from crawler.ontology import archives
from crawler.ontology.graphs import OWL, RDF, Graph
from crawler.ontology.json_ld import FindContext
from crawler.ontology.syntax import read_graph

_CATALOG_ENTRY = re.compile(r"<(?:\w+:)?uri\s[^<>]*>")
_ATTRIBUTE = re.compile(r"""\b(name|uri)\s*=\s*["'](?:duplicate:)?([^"']*)""")


class Bundle(NamedTuple):
    graphs: list[Graph]  # the ontology's own, then those in the archive that it imports
    imports: list[str]  # the addresses of the others


def names_of(graph: Graph) -> set[str]:
    """The addresses by which it may be imported."""
    names = [*graph.subjects(RDF.type, OWL.Ontology), *(name for _, name in graph.pairs(OWL.versionIRI))]
    return {name.rstrip("/#") for name in names}


def read_bundle(data: bytes, path: Path, find_context: FindContext, *, base: str, whole: bool) -> Bundle:
    files = archives.unpack(data, path)

    def find_packed_context(address: str, named_by: str) -> Any:
        return _packed_context(files, address) or find_context(address, named_by)

    graphs = {
        name: read_graph(files[name], path / _shown(name), find_packed_context, base=base, whole=whole)
        for name in archives.ontologies_among(files, path)
    }
    by_iri = {iri: name for name, graph in graphs.items() for iri in names_of(graph)}
    by_stem, catalog = {_stem(name): name for name in graphs}, _catalog(files)
    imported, missing = set(), set()
    for name, graph in graphs.items():
        for address in _imports(graph):
            iri = address.rstrip("/#")
            found = by_iri.get(iri) or by_stem.get(_stem(catalog.get(iri, iri)))
            if found and found != name:
                imported.add(found)
            else:
                missing.add(address)
    parts = [name for name in graphs if name not in imported] or list(graphs)  # all may import each other
    own = graphs.pop(parts[0])
    for name in parts[1:]:
        own.update(graphs.pop(name))
    return Bundle([own, *graphs.values()], sorted(missing))


def _imports(graph: Graph) -> list[str]:
    as_text = (value.text for values in graph.literals.get(OWL.imports, {}).values() for value in values)
    return [*(address for _, address in graph.pairs(OWL.imports)), *as_text]


def _catalog(files: dict[str, bytes]) -> dict[str, str]:
    """From an address to a file, as Protégé records it."""
    texts = (data.decode(errors="replace") for name, data in files.items() if archives.is_catalog(name))
    entries = (dict(_ATTRIBUTE.findall(entry)) for text in texts for entry in _CATALOG_ENTRY.findall(text))
    return {entry["name"].rstrip("/#"): entry["uri"] for entry in entries if len(entry) == 2}


def _packed_context(files: dict[str, bytes], address: str) -> Any:
    for name in (name for name in files if name and PurePosixPath(name).name == PurePosixPath(address).name):
        try:
            document = json.loads(files[name])
        except (ValueError, RecursionError):
            continue
        if isinstance(document, dict) and "@context" in document:
            return document
    return None


def _stem(name: str) -> str:
    return archives.stem_of(Path(unquote(name)))


def _shown(name: str) -> str:
    return "".join(filter(str.isprintable, name))
