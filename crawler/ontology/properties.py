"""What an ontology's properties are for. Ontologies define their own, so they are known by name and not by IRI."""

import re
from collections.abc import Iterable

from crawler.ontology.graphs import OWL, RDF, RDFS, Graph, Node
from crawler.ontology.labels import local_name

# Names are compared in lower case, without spaces, punctuation or a leading "has".
_PREFERRED = r"pref(?:erred)?(?:label|name|term)"
_SYNONYM = (
    r"(?!broad).*synonyms?|abbreviations?|acronyms?|alias(?:es)?|aka|alsoknownas|alsocalled|nickname|fullsyn"
    r"|(?:.*alternative|alt|alternate|hidden|other|common|vernacular|short|variant)(?:label|term|name)s?|iao0000118"
)


class Properties:
    """Each list is in IRI order, and holds sub-properties too."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.used = {*graph.links, *graph.literals}
        declared = {each for naming in (OWL.onProperty, RDFS.subPropertyOf) for _, each in graph.pairs(naming)}
        self._names = {each: self._names_of(each) for each in self.used | declared}
        self.broad_synonyms = self._called(r"broad(?:er)?synonyms?")
        self.synonyms = [each for each in self._called(_SYNONYM) if each not in self.broad_synonyms]
        preferred = [each for each in self._called(_PREFERRED) if each not in self.synonyms]
        others = {*self.synonyms, *self.broad_synonyms, *preferred}
        self.labels = preferred + [each for each in self._with_descendants([RDFS.label]) if each not in others]
        self.last_resort_labels = self._called(r"name|title|label")
        self.definitions = self._called(r"definition|iao0000115|description|comment|scopenote")
        # A data property called weight is a mass.
        weights = self._called(r"(?:term|crawl|relevance)?weight")
        self.weights = [each for each in weights if OWL.DatatypeProperty not in graph.targets(each, RDF.type)]
        self.obsolete = self._called(r"(?:is)?(?:deprecated|obsolete|retired)")
        self.replaced = self._called(r"(?:is|term)?(?:replaced|superseded)by|iao0100001")
        self.status = self._called(r"(?:term|concept|curation)?status")
        self.broader = self._called(r"broader(?:transitive|generic|partitive|instantial|preferred)?")
        self.narrower = self._called(r"narrower(?:transitive|generic|partitive|instantial)?")
        self.part_of = self._called(r"(?:is)?partof|bfo0000050|in(?:scheme|discipline|facet|subset|group)|topconceptof")
        self.members = self._called(r"member|topconcept")

    def _names_of(self, node: Node) -> list[str]:
        names = [local_name(node), *(label.text for label in self._graph.values(node, RDFS.label))]
        return [re.sub(r"[\W_]", "", name).lower().removeprefix("has") for name in names]

    def _called(self, pattern: str) -> list[Node]:
        matches = re.compile(pattern).fullmatch
        return self._with_descendants(node for node, names in self._names.items() if any(map(matches, names)))

    def _with_descendants(self, tops: Iterable[Node]) -> list[Node]:
        found = list(dict.fromkeys(tops))
        seen = set(found)
        for each in found:
            found += (new := set(self._graph.subjects(RDFS.subPropertyOf, each)) - seen)
            seen |= new
        return sorted(found)
