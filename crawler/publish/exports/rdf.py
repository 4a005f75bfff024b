"""RDF: each page, linked to its domains and to the concepts that it mentions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from urllib.parse import quote

from crawler.publish.exports import rdf_syntax
from crawler.publish.exports.iris import PageIris, valid_iri
from crawler.publish.exports.rdf_syntax import Blank, Iri, Literal, Node, Statements, expanded
from crawler.publish.exports.text import utc_seconds, valid_language
from crawler.store.repository.exports import Description, Snapshot

# For a domain and its terms: the IRIs of each term that names concepts of its ontology.
ConceptFinder = Callable[[str, list[str]], Mapping[str, Sequence[str]]]

_MINTED = "https://ontocrawl.example/domains/"
_SYNTAXES = {".nt": rdf_syntax.n_triples} | dict.fromkeys([".rdf", ".xml", ".owl"], rdf_syntax.rdf_xml)


def lines(snapshot: Snapshot, suffix: str, find_concepts: ConceptFinder) -> Iterator[str]:
    """Readers go by the file's suffix, so the syntax does too."""
    return _SYNTAXES.get(suffix, rdf_syntax.turtle)(_statements(snapshot, find_concepts))


def _statements(snapshot: Snapshot, find_concepts: ConceptFinder) -> Iterator[Statements]:
    stamp: list[tuple[str, Node]] = [
        ("rdf:type", expanded("schema:Dataset")),
        ("ontocrawl:tablesVersion", Literal(str(snapshot.version), "xsd:integer")),
        ("dcterms:created", Literal(utc_seconds(snapshot.taken_at), "xsd:dateTime")),
    ]
    yield Blank("export"), stamp
    for name, limit in snapshot.limits.items():
        kind = ("rdf:type", expanded("ontocrawl:Domain"))
        yield _domain(name), [kind, ("rdfs:label", Literal(name)), ("ontocrawl:relLmt", _number(limit))]

    terms, page_iris = snapshot.terms().values(), PageIris(snapshot.lookalike_urls())
    known: dict[str, Mapping[str, Sequence[str]]] = {}
    mentioned: dict[tuple[str, str], list[Iri]] = {}
    for number, (page, scores) in enumerate(snapshot.descriptions(opening_length=0)):
        concepts: dict[Iri, None] = {}
        for domain, term, _ in page.mentions:
            if domain not in known:
                known[domain] = find_concepts(domain, [row.term for row in terms if row.domain == domain])
            if (domain, term) not in mentioned:
                own = [Iri(valid_iri(iri)) for iri in known[domain].get(term, ())]
                mentioned[domain, term] = own or [_minted(domain, term)]
            concepts.update(dict.fromkeys(mentioned[domain, term]))
        nodes = {name: Blank(f"score{number}_{place}") for place, name in enumerate(page.domains)}
        said = _facts(page, page_iris)
        said.extend(("ontocrawl:score", node) for node in nodes.values())
        said.extend(("schema:mentions", concept) for concept in concepts)
        yield Iri(page_iris.of(page.url)), said
        for name, node in nodes.items():
            yield node, [("ontocrawl:domain", _domain(name)), ("ontocrawl:relVal", _number(scores[name]))]

    for (domain, term), iris in sorted(mentioned.items()):
        about: list[tuple[str, Node]] = [("ontocrawl:term", Literal(term)), ("ontocrawl:domain", _domain(domain))]
        if term not in known[domain]:  # what an ontology's own concepts are is for it to say
            about += [("rdf:type", expanded("skos:Concept")), ("skos:prefLabel", Literal(term))]
        yield from ((iri, about) for iri in iris)


def _facts(page: Description, page_iris: PageIris) -> list[tuple[str, Node]]:
    declared = page.metadata
    texts = [
        ("identifier", page.url),
        ("title", page.title),
        ("format", page.content_type),
        ("language", valid_language(page.language)),
        ("description", declared.description),
        ("publisher", declared.site_name),
        *(("creator", author) for author in declared.authors),
        *(("rights", name) for name in page.reservations),
    ]
    dates = {"issued": declared.published, "modified": declared.modified}
    return [
        ("rdf:type", expanded("schema:WebPage")),
        *((f"dcterms:{name}", Literal(text)) for name, text in texts if text),
        *((f"dcterms:{name}", Literal(date.isoformat(), "xsd:date")) for name, date in dates.items() if date),
        *(("schema:url", Iri(page_iris.of(url))) for url in [declared.canonical_url] if url),
        ("ontocrawl:fetchedAt", Literal(utc_seconds(page.fetched_at), "xsd:dateTime")),
        *(("dcterms:subject", _domain(name)) for name in page.domains),
    ]


def _number(value: float) -> Literal:
    return Literal(repr(value), "xsd:double")


def _domain(name: str) -> Iri:
    return Iri(_MINTED + quote(name, safe=""))


def _minted(domain: str, term: str) -> Iri:
    return Iri(f"{_domain(domain).text}#{quote(term, safe='')}")
