"""Stores the ontologies' concepts and their links to the active terms, and finds a concept by its name."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crawler.core.collector import collector_paused
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Domain
from crawler.core.steps import step
from crawler.inputs.settings import read_settings
from crawler.ontology.hierarchy import Entry, OutlineCache, ancestors, read_outlines
from crawler.ontology.identities import is_key_word, link_terms, minted_iri
from crawler.store import queries
from crawler.store.repository import search_index, versions
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)
_COPY_CONCEPTS = "COPY _concept (id, is_key_word, domain, iri, label, names) FROM STDIN"


class Focus(NamedTuple):
    """A concept that a curator has named."""

    label: str
    own_terms: list[str]
    term_ids: list[int]  # of the concept and all below it


def store(connection: Connection, domains: Sequence[Domain], outlines: Mapping[str, OutlineCache]) -> None:
    """Call in a transaction, with the active domains. Only what has changed is written.

    A domain whose ontology cannot be read keeps the concepts that it has.
    """
    lost = connection.execute("SELECT domain FROM _ontology WHERE domain <> ALL (%s::text[])", [list(outlines)])
    _drop_outlines(connection, [name for (name,) in lost])
    _update(connection, domains, outlines)


@collector_paused()
def _update(connection: Connection, domains: Sequence[Domain], outlines: Mapping[str, OutlineCache]) -> None:
    stored: dict[str, str] = dict(connection.execute("SELECT domain, digest FROM _ontology").fetchall())
    for name, cache in outlines.items():
        if cache.digest != stored.get(name) and (outline := cache.load(warn)):
            with step(f"Storing the {len(outline):,} concepts of {name}"):
                _store_outline(connection, name, outline, cache.digest)
    _link(connection, domains)


def _drop_outlines(connection: Connection, domains: list[str]) -> None:
    if domains:
        connection.execute(_SQL["drop_ontologies"], {"domains": domains})


def _store_outline(connection: Connection, domain: str, outline: Sequence[Entry], digest: str) -> None:
    _drop_outlines(connection, [domain])
    connection.execute("INSERT INTO _ontology (domain, digest) VALUES (%s, %s)", [domain, digest])
    (first,) = one_row(connection, "SELECT greatest(max(id) + 1, 0) FROM _concept")
    cursor = connection.cursor()
    with cursor.copy(_COPY_CONCEPTS) as copy:
        for concept_id, entry in enumerate(outline, first):
            copy.write_row((concept_id, False, domain, entry.iri, entry.label, list(entry.names)))
    with cursor.copy("COPY _concept_ancestor (id, ancestor_id, distance) FROM STDIN") as copy:
        for concept_id, above in enumerate(ancestors(outline), first):
            copy.write("".join([f"{concept_id}\t{first + place}\t{steps}\n" for place, steps in above.items()]))


def _link(connection: Connection, domains: Sequence[Domain]) -> None:
    ontologies = connection.execute("SELECT domain, digest FROM _ontology ORDER BY 1").fetchall()
    tables = [
        (
            each.name,
            [(term.term, is_key_word(term)) for term in each.tables.terms],
            each.tables.synonyms,
            each.tables.languages,
        )
        for each in domains
    ]
    digest = hashlib.sha256(json.dumps([ontologies, tables]).encode()).hexdigest()
    if one_row(connection, "SELECT concept_digest FROM _crawl") == (digest,):
        return
    connection.execute(_SQL["drop_links"])
    with step("Linking the terms to their concepts"):
        for domain, first_id in zip(domains, versions.first_term_ids(domains), strict=False):
            _link_domain(connection, domain, first_id)
        connection.execute(_SQL["finish_links"])
    connection.execute("UPDATE _crawl SET concept_digest = %s", [digest])


def _link_domain(connection: Connection, domain: Domain, first_id: int) -> None:
    """A term that names no concept of the ontology becomes a concept of its own."""
    query = "SELECT id, names FROM _concept WHERE domain = %s ORDER BY id"
    concepts = connection.execute(query, [domain.name], binary=True).fetchall()
    links = link_terms(domain.tables, [names for _, names in concepts])
    rows = [(first_id + link.term, concepts[link.concept][0], link.is_main) for link in links]
    linked, cursor = {term_id for term_id, _, _ in rows}, connection.cursor()
    with cursor.copy(_COPY_CONCEPTS) as copy:
        for term_id, term in enumerate(domain.tables.terms, first_id):
            if term_id not in linked:
                iri, is_hidden = minted_iri(domain.name, term.term), bool(concepts) and is_key_word(term)
                copy.write_row((-1 - term_id, is_hidden, domain.name, iri, term.term, [term.term]))
                rows.append((term_id, -1 - term_id, True))
    with cursor.copy("COPY _term_concept (term_id, concept_id, is_main) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def old_outlines(connection: Connection) -> dict[str, list[Entry]]:
    """The hierarchy among terms that revision 0001 kept, with a concept for each term."""
    parents: dict[str, dict[str, list[str]]] = {}
    for domain, term, broader in connection.execute(_SQL["old_hierarchy"]):
        parents.setdefault(domain, {}).setdefault(term, []).append(minted_iri(domain, broader))
        parents[domain].setdefault(broader, [])
    return {
        domain: [Entry(minted_iri(domain, term), term, [term], above) for term, above in terms.items()]
        for domain, terms in parents.items()
    }


def store_old_outlines(connection: Connection, outlines: Mapping[str, Sequence[Entry]]) -> None:
    """For the migration. They serve until the ontologies are read."""
    if domains := versions.domains_in_force(connection):
        for domain, outline in outlines.items():
            _store_outline(connection, domain, outline, "of terms")
        _link(connection, domains)
        connection.execute("UPDATE _crawl SET awaits_ontologies = true")


def read_awaited_ontologies(connection: Connection, project: Path) -> None:
    """Gives a migrated repository its ontologies' own concepts. One that is missing waits for a crawl or a rescore."""
    try:
        settings = read_settings(project).domains
    except InputError:  # a machine that only joins crawls has no project
        return
    domains = versions.domains_in_force(connection)
    outlines = read_outlines(
        project, {each.name: settings[each.name] for each in domains if each.name in settings}, warn
    )
    with connection.transaction():
        if connection.execute("UPDATE _crawl SET awaits_ontologies = false WHERE awaits_ontologies").rowcount:
            _update(connection, domains, outlines)


def focus(connection: Connection, name: str, domain: str) -> Focus:
    """By a label, an IRI, a term or a synonym, and by preference in this domain. Call `update_names` first."""
    ids = search_index.concepts_chosen(connection, name, domain)
    label, term_ids, own_terms = one_row(connection, _SQL["focus"], {"ids": ids})
    return Focus(label, own_terms, term_ids)
