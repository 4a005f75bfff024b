"""Which concepts become terms, and why the others do not."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from crawler.core.errors import InputError
from crawler.inputs.tables import term_key
from crawler.ontology import labels
from crawler.ontology.concepts import Concept, Dropped, Reader, concept_nodes, property_nodes
from crawler.ontology.graphs import RDFS, Graph, Node, is_named
from crawler.ontology.hierarchy import Entry
from crawler.ontology.properties import Properties

PROPERTY = "a property"
OUTSIDE = "outside the subtree"
BROAD = "a broader synonym"
_NO_CONCEPT = "this file has no named class, individual or SKOS concept. Check that it is whole."

# Upper ontologies and vocabularies for metadata: they frame any subject and name none.
_GENERAL = re.compile(
    r"https?://(?:www\.)?(?:purl\.obolibrary\.org/obo/(?:BFO|IAO|RO|COB|OMO)_|ifomis\.org/bfo|geneontology\.org/formats/"
    r"|ontologydesignpatterns\.org/(?:ont/dul|cp)/|loa(?:-cnr|\.istc\.cnr)\.it/|ontologyportal\.org/|purl\.org/nemo/gufo"
    r"|[\w./]*semanticarts[\w.]*/.*gist|commoncoreontologies\.org/|ontologyrepository\.com/CommonCore|schema\.org/"
    r"|semanticscience\.org/resource/|xmlns\.com/foaf/|purl\.org/(?:dc|vocab/vann|vocommons)/|creativecommons\.org/ns"
    r"|w3\.org/(?:ns/(?:prov|org|dcat|adms)#|2006/(?:time|vcard)|2003/(?:01/geo|11/swrl))|opengis\.net/ont/)"
)
_SMALL_IMPORTS = 200  # concepts
_WRAPPER = 10  # a file with fewer concepts than this only gathers its imports
_MOST_OTHERS = 2_000  # concepts


class Selection(NamedTuple):
    concepts: list[Concept]  # in IRI order
    dropped: list[Dropped]
    tops: frozenset[str]  # the IRIs that head the chosen subtrees
    between: Sequence[Entry] = ()  # left out for being obsolete or nameless, but above some that are not
    languages: Sequence[str] = ()  # of the names
    others: Sequence[Concept] = ()  # a sample of those outside the subtrees, with only their names and definitions

    def outline(self) -> list[Entry]:
        entries = [
            Entry(each.iri, each.label or each.name, (each.name, *each.synonyms), tuple(each.parents))
            for each in self.concepts
        ]
        known = {entry.iri for entry in (*entries, *self.between)}
        return [each._replace(parents=sorted(known.intersection(each.parents))) for each in (*entries, *self.between)]


def select(reader: Reader, own: Graph, subtree: Sequence[str]) -> Selection:
    below = _children(reader) if subtree or own is not reader.graph else {}
    tops = _tops(reader, below, subtree) if subtree else []
    if tops:
        inside = _with_descendants(tops, below)
        unwanted = {node: OUTSIDE for node in reader.nodes if node not in inside}
    else:
        unwanted = _borrowed(reader, own, below)
    concepts, dropped = [], [reader.dropped(node, PROPERTY) for node in property_nodes(reader.graph)]
    for node in reader.nodes:
        if reason := unwanted.get(node) or (reader.is_obsolete(node) and "obsolete"):
            dropped.append(reader.dropped(node, reason))
        elif concept := reader.concept(node):
            concepts.append(concept)
            broad = reader.namer.texts(node, reader.properties.broad_synonyms)
            dropped += [Dropped(str(node), labels.clean(name), BROAD) for name in broad]
        else:
            lack = f"no label in the language {reader.namer.language}"
            dropped.append(reader.dropped(node, lack if reader.namer.labels_in_any_language(node) else "no label"))
    if not concepts:
        if subtree:
            raise InputError(f"{reader.path}: every concept in this subtree is obsolete or has no label. Widen it.")
        raise InputError(f"{reader.path}: {_NO_CONCEPT}")
    between = _between(reader, concepts, unwanted)
    others = _sample(reader, list(unwanted)) if tops else []
    return Selection(concepts, dropped, frozenset(map(str, tops)), between, reader.namer.languages, others)


def possible_subtrees(reader: Reader, own: Graph) -> list[Entry]:
    """All that can head a subtree, with its names in every language. Its parents are those whose subtrees take it."""
    below = _children(reader)
    above: dict[Node, list[Node]] = {}
    for parent, children in below.items():
        for child in children:
            above.setdefault(child, []).append(parent)
    unwanted, found = _borrowed(reader, own, below), {}
    groups = {node for node in below if is_named(node)}.difference(reader.nodes)
    for node in [*reader.nodes, *groups]:
        if node not in unwanted and not reader.is_obsolete(node):
            names = [*reader.namer.names(node), *map(labels.clean, reader.namer.labels_in_any_language(node))]
            if names:
                found[node] = Entry(node, reader.namer.written_label(node) or names[0], [*dict.fromkeys(names)], ())
    if not found:
        raise InputError(f"{reader.path}: {_NO_CONCEPT}")

    def parents(node: Node) -> list[Node]:
        """Through those that are left out."""
        waiting, seen = [node], {node}
        for each in waiting:
            new = set(above.get(each, ())) - seen
            seen |= new
            waiting += [other for other in new if other not in found]
        return sorted(other for other in seen if other in found and other != node)

    return [entry._replace(parents=parents(node)) for node, entry in found.items()]


def _sample(reader: Reader, nodes: Sequence[Node]) -> list[Concept]:
    found = []
    for node in nodes[:: len(nodes) // _MOST_OTHERS + 1]:
        if not reader.is_obsolete(node) and (names := reader.namer.names(node)):
            definition = next(iter(reader.namer.texts(node, reader.properties.definitions)), "")
            found.append(Concept(node, names[0], tuple(names[1:]), frozenset(), None, definition))
    return found


def _between(reader: Reader, concepts: Sequence[Concept], unwanted: Collection[Node]) -> list[Entry]:
    """Without them, what lies below would lose all that lies above."""
    left_out = set(reader.nodes).difference(unwanted, (concept.iri for concept in concepts))
    found = {parent for concept in concepts for parent in concept.parents & left_out}
    waiting = list(found)
    for node in waiting:
        waiting += (new := (reader.parents(node) & left_out) - found)
        found |= new
    return [
        Entry(node, reader.dropped(node, "").label or labels.local_name(node), (), tuple(reader.parents(node)))
        for node in sorted(found)
    ]


def _children(reader: Reader) -> dict[Node, list[Node]]:
    below: dict[Node, list[Node]] = {}
    nodes: list[Node] = [*reader.nodes]
    seen = set(nodes)
    for node in nodes:
        above = reader.wholes(node)
        if is_named(node):
            above |= reader.parents(node) | reader.equivalents(node)
        for parent in above:
            below.setdefault(parent, []).append(node)
        nodes += above - seen  # collections nest
        seen |= above
    return below


def _with_descendants(tops: Iterable[Node], below: dict[Node, list[Node]]) -> set[Node]:
    found = set(tops)
    waiting = list(found)
    for node in waiting:
        new = set(below.get(node, ())) - found
        found |= new
        waiting += new
    return found


def _tops(reader: Reader, below: dict[Node, list[Node]], subtree: Sequence[str]) -> list[Node]:
    nodes = sorted({*reader.nodes, *(node for node in below if is_named(node))}, key=str)
    names = {node: reader.namer.names(node) for node in nodes}
    tops: list[Node] = []
    for wanted in map(str.strip, subtree):
        iri, key = wanted.strip("<>"), term_key(wanted, case_counts=False)
        # A prefixed name, such as medtop:15000000 or SYMP:0000462, goes by its ending.
        endings = (iri.replace(":", "_"), iri.partition(":")[2] if "/" not in iri else "")

        def says(texts: Iterable[str], key: str = key) -> bool:
            return any(term_key(text, case_counts=False) == key for text in texts)

        found = (
            [node for node in nodes if str(node) == iri]
            or [node for node in nodes if says(names[node][:1])]
            or [node for node in nodes if labels.local_name(str(node)) == endings[0]]
            or [node for node in nodes if says([*names[node], *reader.namer.labels_in_any_language(node)])]
            or [node for node in nodes if labels.local_name(str(node)) == endings[1]]
        )
        if not found:
            known = list(map(str, nodes)) if "://" in iri else [each[0] for each in names.values() if each]
            widest = sorted(filter(names.get, nodes), key=lambda node: -len(below.get(node, ())))
            hint = _nearest(iri, known) or f"The largest are: {', '.join(names[node][0] for node in widest[:8])}."
            raise InputError(f"{reader.path}: no concept is called '{wanted}', so it cannot head a subtree. {hint}")
        tops += found
    return tops


def _nearest(wanted: str, known: list[str]) -> str:
    spelled = {name.casefold(): name for name in known}
    containing = sorted((name for name in spelled if wanted.casefold() in re.split(r"\W+", name)), key=len)
    nearest = [*difflib.get_close_matches(wanted.casefold(), spelled, 1, 0.8), *containing]
    nearest = nearest or difflib.get_close_matches(wanted.casefold(), spelled, 1)
    return f"Did you mean '{spelled[nearest[0]]}'?" if nearest else ""


def _borrowed(reader: Reader, own: Graph, below: dict[Node, list[Node]]) -> dict[Node, str]:
    """The concepts that the ontology builds on, but that are not its subject."""
    stated = reader.nodes if own is reader.graph else concept_nodes(own, Properties(own))
    general = {node for node in reader.nodes if _GENERAL.match(node)}
    labelled = [node for node in stated if own.values(node, RDFS.label)]
    if len(general) == len(reader.nodes) or 10 * len(general.intersection(labelled)) > 9 * len(labelled) > 0:
        general = set()  # the upper ontology itself is being compiled
    unwanted = dict.fromkeys(general, "from an upper ontology or a general vocabulary")
    if own is reader.graph:
        return unwanted

    # Editors declare again each imported class that a file refers to, so a declaration does not make it the file's.
    described_elsewhere = reader.graph.described_beyond(own)
    native = [node for node in stated if node not in general and node not in described_elsewhere]
    families = set(map(_family, native))
    core = [node for node in reader.nodes if _family(node) in families and node not in general]
    kept = _with_descendants(core, below) | own.nodes()
    foreign = [node for node in reader.nodes if node not in kept and node not in general]
    if len(core) >= _WRAPPER and len(foreign) > _SMALL_IMPORTS:
        unwanted |= dict.fromkeys(foreign, "imported but not used")
    return unwanted


def _family(node: Node) -> str:
    """Equal for the modules of one ontology: the IRI's folder, and the prefix of a code such as SYMP_0000734."""
    folder, _, name = str(node).partition("#")[0].rpartition("/")
    code = re.fullmatch(r"([A-Za-z]+)_\d+", name)
    return f"{folder}/{code[1] if code else ''}"
