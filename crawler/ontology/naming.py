"""The names of an ontology's concepts in a domain's languages."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from crawler.core.errors import InputError, suggestion
from crawler.ontology import labels
from crawler.ontology.graphs import ANY_LANGUAGE, SKOS_XL, Graph, Literal, Node
from crawler.ontology.properties import Properties
from crawler.text.frequencies import everyday_words
from crawler.text.languages import tags_in

_SAMPLE = 2000  # names, from which a language is told
_UNTAGGED = ("", ANY_LANGUAGE)


class Namer:
    """`languages` are the codes of those that are read. A concept's preferred name is in the first that has one."""

    def __init__(self, graph: Graph, properties: Properties, nodes: Sequence[Node], language: str, path: Path) -> None:
        self._graph, self._properties = graph, properties
        self._labels = {node: self.literals(node, properties.labels) for node in nodes}
        every_label = [label for found in self._labels.values() for label in found]
        counts = Counter(_code(label.language) for label in every_label)
        main = _main_language(counts)
        self._iri_language = "en" if main == "en" or self._are_iris_english(nodes, main) else main
        self._tags = tags_in(language)
        self.languages = tuple(dict.fromkeys(map(_code, self._tags or [self._iri_language, main])))
        self.language = " or ".join(self.languages)
        if main not in self.languages and self._iri_language not in self.languages:
            if 2 * (counts[""] + counts[ANY_LANGUAGE]) < counts.total():
                self._check_known(nodes, {*counts, main}, language, path)
            elif not any(map(counts.get, self.languages)):  # the ontology does not say what language it is in
                main = self._iri_language = self.languages[0]
        self._reads_iris = main in self.languages or self._iri_language in self.languages
        self._untagged = self._likeliest([label.text for label in every_label if not label.language])
        # Beside a label with a tag, one without is in the ontology's own language.
        self._reads_all_untagged = main in self.languages and (main == "en" or counts[""] < counts[main])
        tags = {each.language for held in graph.literals.values() for values in held.values() for each in values}
        self._ranks = {tag: self._rank(tag) for tag in tags}
        self._codes = {tag: self._language_of(tag) for tag in tags}
        self._styles = {
            code: labels.style_of([each.text for each in every_label if self._codes[each.language] == code])
            for code in self.languages
        }

    def _check_known(self, nodes: Sequence[Node], known: set[str], language: str, path: Path) -> None:
        synonyms = (name for node in nodes for name in self.literals(node, self._properties.synonyms))
        if known.isdisjoint(self.languages) and not any(_code(name.language) in self.languages for name in synonyms):
            hint = suggestion(language, known - set(_UNTAGGED))
            raise InputError(f"{path}: no label has the language '{language}'. {hint}")

    def _are_iris_english(self, nodes: Sequence[Node], main: str) -> bool:
        """Authors who name classes in English often label them in their own language alone."""
        english, native = everyday_words("en"), everyday_words(main)

        def is_english(node: Node) -> bool:
            name = (labels.from_iri(node) or "").lower()
            words = [word for word in name.split() if len(word) > 2 and word.isalpha()]
            known = sum(english.get(word, -1) >= native.get(word, 0) for word in words)
            is_label = any(label.text.lower().replace(" ", "") == name.replace(" ", "") for label in self._labels[node])
            return 2 * known >= len(words) > 0 and not is_label

        sample = _sample(nodes)
        # One word before every number, as in concept_12, is no name.
        names = {re.sub(r"[\W\d_]", "", labels.local_name(node)) for node in sample if is_english(node)}
        return 5 * len(names) >= 2 * len(sample)

    def _likeliest(self, texts: Sequence[str]) -> str:
        """Of the languages that are read, the one in which most words of these texts are commonest."""
        if len(self.languages) == 1 or not texts:
            return self.languages[0]
        lists = {code: everyday_words(code) for code in self.languages}
        words = {word for text in _sample(texts) for word in text.lower().split()}
        votes = Counter(
            max(lists, key=lambda code: lists[code].get(word, 0))
            for word in words
            if any(word in each for each in lists.values())
        )
        return max(self.languages, key=votes.__getitem__)

    def literals(self, node: Node, properties: Iterable[Node]) -> list[Literal]:
        """Property by property; within one, in an order that does not depend on the file's."""
        graph, result = self._graph, list[Literal]()
        for each in properties:
            found = graph.literals[each].get(node, ()) if each in graph.literals else ()
            if each in graph.links:
                forms = (graph.values(label, SKOS_XL.literalForm) for label in graph.targets(node, each))
                found = [*found, *(form for some in forms for form in some)]
            result += sorted(found) if len(found) > 1 else found
        return result

    def labelled_with(self, pattern: re.Pattern[str]) -> set[Node]:
        return {node for node, found in self._labels.items() for label in found if pattern.search(label.text)}

    def texts(self, node: Node, properties: Iterable[Node]) -> list[str]:
        """Those in the languages, the best first."""
        found = self._wanted(self.literals(node, properties), with_untagged=self._reads_untagged(node))
        return [value.text for value in found]

    def _wanted(self, values: list[Literal], *, with_untagged: bool) -> list[Literal]:
        ranks = self._ranks
        found = [each for each in values if ranks[each.language] and (with_untagged or each.language)]
        return sorted(found, key=lambda each: ranks[each.language] or ()) if len(found) > 1 else found

    def _rank(self, tag: str) -> tuple[int, int] | None:
        """By language; then the very tag that was asked for, its regional variants, and no tag."""
        if not (code := self._language_of(tag)):
            return None
        place = len(self.languages) if tag == ANY_LANGUAGE else self.languages.index(code)
        return place, 2 if not tag else 0 if tag in self._tags else 1

    def _language_of(self, tag: str) -> str:
        """Empty if it is not read."""
        if tag in _UNTAGGED:
            return self.languages[0] if tag else self._untagged
        return code if (code := _code(tag)) in self.languages else ""

    def names(self, node: Node) -> list[str]:
        """The preferred name, then the synonyms."""
        return list(self.languages_by_name(node))

    def languages_by_name(self, node: Node) -> dict[str, str]:
        """The preferred name, then the synonyms, each with the code of its language."""
        properties = self._properties
        every_label = self._labels.get(node) or self.literals(node, properties.labels)
        with_untagged = self._reads_untagged(node)
        found: dict[str, str] = {}
        for label in self._wanted(every_label, with_untagged=with_untagged):
            code = self._codes[label.language]
            for name in labels.names(label.text, self._styles[code]):
                found.setdefault(name, code)
        if not found:
            for label in self._wanted(self.literals(node, properties.last_resort_labels), with_untagged=True):
                found |= dict.fromkeys(labels.names(label.text), self._codes[label.language])
        code = self._iri_language if self._iri_language in self.languages else self.languages[0]
        is_lacking = not found or (len(self.languages) > 1 and code == "en" and code not in found.values())
        if self._reads_iris and is_lacking and (from_iri := labels.from_iri(node)) and self._adds(from_iri, found):
            found = {from_iri: code} | found if code == self.languages[0] else found | {from_iri: code}
        with_untagged &= bool(found) or self._reads_iris
        for synonym in self._wanted(self.literals(node, properties.synonyms), with_untagged=with_untagged):
            for part in labels.listed(synonym.text):
                for name in labels.names(part):
                    found.setdefault(name, self._codes[synonym.language])
        return found

    def _adds(self, from_iri: str, names: Iterable[str]) -> bool:
        """Beside labels, an IRI counts only if it is another name, and not a code such as c12."""
        spelled = {name.lower() for name in names}
        return not spelled or (from_iri.lower() not in spelled and not re.search(r"\d", from_iri))

    def _reads_untagged(self, node: Node) -> bool:
        """False for a translated concept, whose untagged label stands beside one in each language that is read."""
        if self._reads_all_untagged:
            return True
        return not {_code(label.language) for label in self._labels.get(node, ())}.issuperset(["", *self.languages])

    def written_label(self, node: Node) -> str:
        """The preferred label, with nothing cut from it. Empty if the name comes from elsewhere."""
        found = self._wanted(self._labels.get(node, []), with_untagged=self._reads_untagged(node))
        texts = [label.text for label in found] or self.texts(node, self._properties.last_resort_labels)
        return labels.clean(texts[0]) if texts else ""

    def labels_in_any_language(self, node: Node) -> list[str]:
        properties = [*self._properties.labels, *self._properties.last_resort_labels]
        return [*self.texts(node, properties), *(label.text for label in self.literals(node, properties))]


def _main_language(labels_by_language: Counter[str]) -> str:
    """English, unless another language has over four times as many labels."""
    english = labels_by_language["en"] + labels_by_language[""]
    commonest = max(
        sorted(labels_by_language.keys() - {ANY_LANGUAGE}), key=labels_by_language.__getitem__, default="en"
    )
    return commonest if labels_by_language[commonest] > 4 * english else "en"


def _code(tag: str) -> str:
    return tag.partition("-")[0]


def _sample(items: Sequence[str]) -> Sequence[str]:
    return items[:: len(items) // _SAMPLE + 1]
