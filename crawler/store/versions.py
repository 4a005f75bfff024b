"""The tables and limits in force, and the scores that follow from them."""

import itertools
from collections.abc import Callable, Sequence

from crawler.core.records import Document, Domain, Synonym, Tables, Term
from crawler.scoring.scorer import Scores
from crawler.store import queries
from crawler.store.batch import score_row
from crawler.store.database import Connection, one_row

_SQL = queries.named("versions")
_RESCORE_BATCH = 200


def first_term_ids(domains: Sequence[Domain]) -> list[int]:
    """Term ids run on across a version's domains."""
    return list(itertools.accumulate((len(domain.tables.terms) for domain in domains), initial=0))


def domains_in_force(connection: Connection) -> list[Domain]:
    domains = []
    for row in connection.execute(_SQL["domains_in_force"]):
        name, scoring, formula, rel_lmt, extensions, terms, weights, reasons, owners, synonyms = row
        tables = Tables(tuple(map(Term, terms, weights, reasons)), tuple(sorted(map(Synonym, owners, synonyms))))
        domains.append(Domain(name, tables, scoring, formula, rel_lmt, tuple(extensions)))
    return domains


def has_pages(connection: Connection) -> bool:
    return bool(one_row(connection, "SELECT EXISTS (SELECT FROM _page)")[0])


def put_in_force(connection: Connection, domains: Sequence[Domain]) -> None:
    """Call in a transaction that also rescores any stored pages."""
    (version,) = one_row(connection, "INSERT INTO _version DEFAULT VALUES RETURNING id")
    cursor = connection.cursor()
    with cursor.copy("COPY _domain (version, id, name, scoring, formula, rel_lmt, extensions) FROM STDIN") as copy:
        for place, each in enumerate(domains):
            copy.write_row((version, place, each.name, each.scoring, each.formula, each.rel_lmt, list(each.extensions)))
    with cursor.copy("COPY _term (version, id, domain_id, term, weight, reason) FROM STDIN") as copy:
        terms = [(place, *term) for place, each in enumerate(domains) for term in each.tables.terms]
        for term_id, term in enumerate(terms):
            copy.write_row((version, term_id, *term))
    with cursor.copy("COPY _synonym (version, domain_id, term, synonym) FROM STDIN") as copy:
        for place, each in enumerate(domains):
            for synonym in each.tables.synonyms:
                copy.write_row((version, place, *synonym))
    connection.execute(_SQL["renumber_frontier"], {"version": version})
    connection.execute("UPDATE _crawl SET version = %s", [version])


def rescore_pages(connection: Connection, domains: Sequence[Domain], score: Callable[[Document, str], Scores]) -> None:
    """Replace every stored score with one under the version in force."""
    offsets = first_term_ids(domains)
    connection.execute("DELETE FROM _score; DELETE FROM _relevant")
    with connection.cursor("stored_pages") as pages:
        pages.execute(_SQL["stored_pages"])
        while batch := pages.fetchmany(_RESCORE_BATCH):
            rows = [
                (page_id, *score_row(score(Document(title, text, frozenset(boilerplate)), url), offsets))
                for page_id, url, title, text, boilerplate in batch
            ]
            connection.execute(_SQL["store_scores"], queries.columns(rows))


def remember_repository(connection: Connection) -> None:
    """For `repository_changes`, later in the same transaction."""
    connection.execute(_SQL["remember_repository"])


def repository_changes(connection: Connection) -> list[tuple[str, int, int, int]]:
    """Each domain with its pages, and how many it has gained and lost."""
    return connection.execute(_SQL["repository_changes"]).fetchall()
