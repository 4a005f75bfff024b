"""The names of an ontology's concepts in one language."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rdflib import Graph, Literal, URIRef
from rdflib.term import Node

from crawler.core.errors import InputError, suggestion
from crawler.ontology import labels
from crawler.ontology.properties import Properties
from crawler.text.languages import tags_in

_LITERAL_FORM = URIRef("http://www.w3.org/2008/05/skos-xl#literalForm")


class Namer:
    def __init__(self, graph: Graph, properties: Properties, nodes: Sequence[Node], language: str, path: Path) -> None:
        self._graph, self._properties = graph, properties
        every_label = [label for node in nodes for label in self.literals(node, properties.labels)]
        self._main = _main_language(Counter(_language(label.language) for label in every_label))
        self._tags = tags_in(language)
        self.languages = list(dict.fromkeys(map(_language, self._tags))) or [self._main]  # in order of preference
        self.language = " or ".join(self.languages)
        if self._main not in self.languages:
            synonyms = [label for node in nodes for label in self.literals(node, properties.synonyms)]
            known = {_language(label.language) or self._main for label in every_label + synonyms} | {self._main}
            if known.isdisjoint(self.languages):
                raise InputError(f"{path}: no label has the language '{language}'. {suggestion(language, known)}")
        self._style = labels.style_of([str(label) for label in self._in_language(every_label)])

    def literals(self, node: Node, properties: Iterable[Node]) -> list[Literal]:
        """Property by property; within one, in an order that does not depend on the file's."""
        result = []
        for each in properties:
            found = [
                form
                for value in self._graph.objects(node, each)
                for form in ([value] if isinstance(value, Literal) else self._graph.objects(value, _LITERAL_FORM))
                if isinstance(form, Literal)
            ]
            result += sorted(found, key=lambda value: (not value.language, (value.language or "").lower(), str(value)))
        return result

    def texts(self, node: Node, properties: Iterable[Node]) -> list[str]:
        """Language by language; the very tag that was asked for comes before its regional variants."""
        found = self._in_language(self.literals(node, properties))
        if self._tags:
            found.sort(key=lambda value: (value.language or "").lower() not in self._tags)
            found.sort(key=lambda value: self.languages.index(_language(value.language) or self._main))
        return list(map(str, found))

    def _in_language(self, values: Iterable[Literal]) -> list[Literal]:
        return [value for value in values if (_language(value.language) or self._main) in self.languages]

    def names(self, node: Node) -> list[str]:
        """The preferred name, then the synonyms."""
        properties = self._properties
        written = self.texts(node, properties.labels)
        lists = self.texts(node, properties.synonyms)
        others = [name for each in lists for part in labels.listed(each) for name in labels.names(part)]
        if not written and self._main not in self.languages and not others:
            found = self.literals(node, properties.labels)
            if not any(label.language for label in found):  # a name that is the same in every language
                written = list(map(str, found))
        preferred = [name for label in written for name in labels.names(label, self._style)]
        if not preferred:
            last_resort = self.texts(node, properties.last_resort_labels)
            preferred = [name for each in last_resort for name in labels.names(each)]
        if not preferred and self._main in self.languages and (from_iri := labels.from_iri(str(node))):
            preferred = [from_iri]
        return list(dict.fromkeys(preferred + others))

    def labels_in_any_language(self, node: Node) -> list[str]:
        properties = [*self._properties.labels, *self._properties.last_resort_labels]
        return [*self.texts(node, properties), *map(str, self.literals(node, properties))]


def _main_language(labels_by_language: Counter[str]) -> str:
    """English, unless another language has over four times as many labels."""
    english = labels_by_language["en"] + labels_by_language[""]
    commonest = max(sorted(labels_by_language), key=labels_by_language.__getitem__, default="en")
    return commonest if labels_by_language[commonest] > 4 * english else "en"


def _language(tag: str | None) -> str:
    return (tag or "").lower().partition("-")[0]
