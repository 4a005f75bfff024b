"""JSON-LD as a graph. Contexts are put in place here, because rdflib would download them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from crawler.core.errors import InputError
from crawler.ontology.graphs import OWL, RDFS, SKOS, STANDARD_PREFIXES, Graph, invalid, language_tag
from crawler.ontology.rdf import read_inlined_json_ld

# From a context's address, and that of the document that names it, to its JSON; None if it cannot be had.
FindContext = Callable[[str, str], Any]

_MAX_CONTEXTS = 100
_LANGUAGE_TAG = re.compile(r"(?!id$|uri$|url$)[a-z]{2,3}(?:-\w+)*")
_NAME_KEYS = ("prefLabel", "altLabel", "hiddenLabel", "label", "name", "definition")

# What published contexts nearly always say. Other keys fall into SKOS, which keeps their nested concepts.
_USUAL_CONTEXT = {
    "@vocab": SKOS.iri,
    **{"id": "@id", "uri": "@id", "type": "@type", "graph": "@graph"},
    **{"skos": SKOS.iri, "dct": "http://purl.org/dc/terms/", **STANDARD_PREFIXES},
    **{"label": RDFS.label, "Class": OWL.Class, "Ontology": OWL.Ontology},
    **{"NamedIndividual": OWL.NamedIndividual, "subClassOf": {"@id": RDFS.subClassOf, "@type": "@id"}},
    **{key: {"@type": "@id"} for key in ("broader", "narrower", "member", "inScheme", "topConceptOf", "hasTopConcept")},
}


def read_json_ld(document: Any, path: Path, base: str, find_context: FindContext) -> Graph:
    contexts = _Contexts(path, find_context)
    try:
        document = contexts.inlined(document, base)
        if contexts.are_guessed:
            document = _without_language_maps(document)
        graph = read_inlined_json_ld(document, base)
    except InputError:
        raise
    except Exception:  # rdflib meets a wrong shape with TypeError, AttributeError and more
        raise invalid(path, "JSON-LD", "a keyword has the wrong kind of value, or it is nested too deeply") from None
    if not graph and not contexts.are_given:
        raise InputError(
            f"{path}: this JSON has no @context and no graphs, so it is neither JSON-LD nor OBO Graphs. "
            "Use the ontology's OWL or OBO file."
        )
    return graph


class _Contexts:
    def __init__(self, path: Path, find: FindContext) -> None:
        self._path, self._find = path, find
        self._known: dict[str, list[Any]] = {}
        self.are_given = self.are_guessed = False

    def inlined(self, value: Any, base: str) -> Any:
        if isinstance(value, list):
            return [self.inlined(each, base) for each in value]
        if not isinstance(value, dict):
            return value
        result: dict[str, Any] = {
            key: self._context(each, base) if key == "@context" else self.inlined(each, base)
            for key, each in value.items()
            if key != "@import"
        }
        if isinstance(tag := result.get("@language"), str):
            result["@language"] = language_tag(tag) or None
        return result

    def _context(self, value: Any, base: str) -> list[Any]:
        self.are_given = True
        if isinstance(value, list):
            return [part for each in value for part in self._context(each, base)]
        if isinstance(value, str):
            return self._remote(urljoin(base, value), base)
        imported = self._context(value["@import"], base) if isinstance(value, dict) and "@import" in value else []
        return [*imported, self.inlined(value, base)]

    def _remote(self, address: str, named_by: str) -> list[Any]:
        if address not in self._known:
            if len(self._known) >= _MAX_CONTEXTS:
                raise invalid(self._path, "JSON-LD", f"it has over {_MAX_CONTEXTS} contexts")
            self._known[address] = []  # a context may name itself
            found = self._find(address, named_by)
            self.are_guessed |= found is None
            parts = [_USUAL_CONTEXT] if found is None else self._context(found["@context"], address)
            self._known[address] = list({id(part): part for part in parts}.values())
        return self._known[address]


def _without_language_maps(value: Any, key: str = "") -> Any:
    """Only the missing context could have said that `{"en": "bat"}` is a label by language."""
    if isinstance(value, list):
        return [_without_language_maps(each, key) for each in value]
    if not isinstance(value, dict) or key == "@context":
        return value
    if key in _NAME_KEYS and all(map(_LANGUAGE_TAG.fullmatch, value)):
        return [
            {"@value": text, "@language": language_tag(tag) or None}
            for tag, texts in value.items()
            for text in (texts if isinstance(texts, list) else [texts])
        ]
    return {name: _without_language_maps(each, name) for name, each in value.items()}
