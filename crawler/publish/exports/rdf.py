"""RDF: each page, linked to its domains and to the concepts that it mentions."""

import functools
from collections.abc import Iterator

from crawler.ontology.identities import minted_iri
from crawler.publish.exports import rdf_syntax
from crawler.publish.exports.iris import PageIris, valid_iri
from crawler.publish.exports.rdf_syntax import Blank, Iri, Literal, Node, Statements, expanded
from crawler.publish.exports.text import utc_seconds, valid_language
from crawler.store.repository.exports import Description, Snapshot

_SYNTAXES = {".nt": rdf_syntax.n_triples} | dict.fromkeys([".rdf", ".xml", ".owl"], rdf_syntax.rdf_xml)


def lines(snapshot: Snapshot, suffix: str) -> Iterator[str]:
    """Readers go by the file's suffix, so the syntax does too."""
    return _SYNTAXES.get(suffix, rdf_syntax.turtle)(_statements(snapshot))


def _statements(snapshot: Snapshot) -> Iterator[Statements]:
    stamp: list[tuple[str, Node]] = [
        ("rdf:type", expanded("schema:Dataset")),
        ("ontocrawl:tablesVersion", Literal(str(snapshot.version), "xsd:integer")),
        ("dcterms:created", Literal(utc_seconds(snapshot.taken_at), "xsd:dateTime")),
    ]
    yield Blank("export"), stamp
    for name, limit in snapshot.limits.items():
        kind = ("rdf:type", expanded("ontocrawl:Domain"))
        yield _domain(name), [kind, ("rdfs:label", Literal(name)), ("ontocrawl:relLmt", _number(limit))]

    page_iris, concepts = PageIris(snapshot.lookalike_urls()), snapshot.concepts()
    mentioned: set[tuple[str, str]] = set()
    for number, (page, scores) in enumerate(snapshot.descriptions(opening_length=0)):
        terms = [(domain, term) for domain, term, _ in page.mentions]
        mentioned.update(terms)
        iris = dict.fromkeys(iri for term in terms for iri in concepts[term])
        nodes = {name: Blank(f"score{number}_{place}") for place, name in enumerate(page.domains)}
        said = _facts(page, page_iris)
        tags, labels = snapshot.marks(page.url)
        said.extend(("schema:keywords", Literal(tag)) for tag in tags)
        said.extend((f"ontocrawl:labelled{label.title()}", _domain(name)) for name, label in labels.items() if label)
        said.extend(("ontocrawl:score", node) for node in nodes.values())
        said.extend(("schema:mentions", _concept(iri)) for iri in iris)
        yield Iri(page_iris.of(page.url)), said
        for name, node in nodes.items():
            yield node, [("ontocrawl:domain", _domain(name)), ("ontocrawl:relVal", _number(scores[name]))]

    for domain, term in sorted(mentioned):
        about: list[tuple[str, Node]] = [("ontocrawl:term", Literal(term)), ("ontocrawl:domain", _domain(domain))]
        if concepts[domain, term] == [minted_iri(domain, term)]:  # what an ontology's concepts are is for it to say
            about += [("rdf:type", expanded("skos:Concept")), ("skos:prefLabel", Literal(term))]
        yield from ((_concept(iri), about) for iri in concepts[domain, term])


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
    return Iri(minted_iri(name))


@functools.lru_cache(maxsize=100_000)
def _concept(iri: str) -> Iri:
    return Iri(valid_iri(iri))
