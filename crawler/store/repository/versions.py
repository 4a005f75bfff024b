"""The active tables and limits, and the scores that follow from them."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from psycopg.types.json import Jsonb

from crawler.core.records import Broader, Domain, Meaning, Synonym, Tables, Term
from crawler.inputs.logins import scrub_file, scrub_section
from crawler.store import queries
from crawler.store.server.database import Connection, one_row

if TYPE_CHECKING:
    from crawler.store.frontier.batch import ScoreRow

_SQL = queries.beside(__file__)


class Sources(NamedTuple):
    """What a version was read from: each domain's settings, and its tables' files by name."""

    domains: dict[str, dict[str, Any]]
    files: dict[str, bytes]


class Version(NamedTuple):
    number: int
    previous: int | None
    sources: Sources


def first_term_ids(domains: Sequence[Domain]) -> list[int]:
    """Term ids run on across a version's domains."""
    return list(itertools.accumulate((len(domain.tables.terms) for domain in domains), initial=0))


def domains_in_force(connection: Connection) -> list[Domain]:
    return domains_of(connection, None)


def with_hierarchy(connection: Connection, domains: Sequence[Domain]) -> list[Domain]:
    """The active domains, for a strategy that may ask which terms are narrower than which."""
    pairs: dict[str, list[Broader]] = {domain.name: [] for domain in domains}
    for name, *pair in connection.execute("SELECT domain, term, broader_term FROM hierarchy"):
        pairs[name].append(Broader(*pair))
    return [replace(each, tables=replace(each.tables, hierarchy=tuple(sorted(pairs[each.name])))) for each in domains]


def domains_of(connection: Connection, version: int | None) -> list[Domain]:
    domains = []
    for name, scoring, formula, rel_lmt, extensions, *rest in connection.execute(_SQL["domains_of"], [version]):
        languages, exact, matching, *meaning, terms, weights, reasons, owners, synonyms = rest
        tables = Tables(
            tuple(map(Term, terms, weights, reasons)),
            tuple(sorted(map(Synonym, owners, synonyms))),
            languages=tuple(languages),
            exact=tuple(exact),
            matching=matching,
        )
        used = Meaning(*meaning) if meaning[0] else None
        domains.append(Domain(name, tables, scoring, formula, rel_lmt, tuple(extensions), used))
    return domains


def has_pages(connection: Connection) -> bool:
    return bool(one_row(connection, "SELECT EXISTS (SELECT FROM _page)")[0])


def put_in_force(connection: Connection, domains: Sequence[Domain]) -> None:
    """Call in a transaction that also rescores any stored pages."""
    version = new_version(connection)
    cursor = connection.cursor()
    columns = "version, id, name, scoring, formula, rel_lmt, extensions, languages, exact, matching"
    columns += ", meaning_language, meaning_weight, meaning_exponent"
    with cursor.copy(f"COPY _domain ({columns}) FROM STDIN") as copy:
        for place, each in enumerate(domains):
            rules = list(each.extensions), list(each.tables.languages), list(each.tables.exact), each.tables.matching
            meaning = each.meaning or (None, None, None)
            copy.write_row((version, place, each.name, each.scoring, each.formula, each.rel_lmt, *rules, *meaning))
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


def new_version(connection: Connection) -> int:
    return int(one_row(connection, "INSERT INTO _version (previous) SELECT version FROM _crawl RETURNING id")[0])


def version(connection: Connection, number: int | None) -> Version | None:
    """With no number, the active one."""
    for found, previous, domains, names, data in connection.execute(_SQL["version"], [number]):
        return Version(found, previous, Sources(domains, dict(zip(names, data, strict=True))))
    return None


def set_previous(connection: Connection, previous: int | None) -> None:
    connection.execute("UPDATE _version SET previous = %s WHERE id = (SELECT version FROM _crawl)", [previous])


def keep_sources(connection: Connection, sources: Sources, number: int | None = None) -> int:
    """Without their logins. With no number, for the active version. Returns the number."""
    domains = Jsonb({name: scrub_section(section) for name, section in sources.domains.items()})
    files = {"names": list(sources.files), "data": list(map(scrub_file, sources.files.values()))}
    return int(one_row(connection, _SQL["keep_sources"], {"version": number, "domains": domains} | files)[0])


def scrub_logins(connection: Connection) -> None:
    """Takes logins out of what revision 0001 stored."""
    for (number,) in connection.execute("SELECT id FROM _version WHERE domains IS NOT NULL").fetchall():
        if found := version(connection, number):
            keep_sources(connection, found.sources, number)
    for run, crawl in connection.execute("SELECT id, settings -> 'crawl' FROM _run").fetchall():
        if crawl and scrub_section(crawl) != crawl:
            connection.execute(_SQL["set_crawl_settings"], [Jsonb(scrub_section(crawl)), run])
    connection.execute("ANALYZE _version, _version_file, _run")  # statistics hold samples of the old values


def replace_scores(connection: Connection, batches: Iterable[Iterable[tuple[int, "ScoreRow"]]]) -> None:
    """With scores under the active version, for every stored page."""
    connection.execute("DELETE FROM _score; DELETE FROM _relevant")
    for batch in batches:
        connection.execute(_SQL["store_scores"], queries.columns((page, *row) for page, row in batch))
