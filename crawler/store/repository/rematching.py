"""For a migration that changes the rules of matching: finds the domains whose stored scores it makes stale."""

from dataclasses import replace

from crawler.core.messages import inform
from crawler.core.records import MATCHING, Tables
from crawler.scoring.balanced import is_outdated
from crawler.scoring.matcher import Matcher, names_of
from crawler.store.repository import versions
from crawler.store.server.database import Connection
from crawler.text import words

_TEXTS = "SELECT title || E'\\n' || text FROM _page JOIN _content USING (id)"


def adopt_matching(connection: Connection) -> None:
    """Within a transaction. A domain takes today's rules if they give every stored page the hits that it has.

    Any other keeps its version of the rules, and so counts as changed until rescored.
    """
    domains = versions.domains_in_force(connection)
    tables = [each for domain in domains for each in (domain.tables, replace(domain.tables, matching=MATCHING))]
    stale = {place for place, domain in enumerate(domains) if _has_vowel_marks(domain.tables)}
    if any(name.check for each in tables[1::2] for name in names_of(each)) or any(map(_may_meet_vowel_marks, tables)):
        stale |= _differing(connection, tables)
    connection.execute(
        "UPDATE _domain SET matching = %s WHERE version = (SELECT version FROM _crawl) AND id <> ALL (%s::smallint[])",
        [MATCHING, list(stale)],
    )
    stale.update(place for place, domain in enumerate(domains) if is_outdated(domain))
    if versions.has_pages(connection) and (names := ", ".join(domains[place].name for place in sorted(stale))):
        inform(f"Some stored pages now score differently in {names}. They keep their scores until 'ontocrawl rescore'.")


def _differing(connection: Connection, tables: list[Tables]) -> set[int]:
    """`tables` has each domain's under its own rules, and then under today's."""
    matcher, found = Matcher(tables), set[int]()
    vowelled = {place for place, each in enumerate(tables[::2]) if _may_meet_vowel_marks(each)}
    with connection.cursor("texts", binary=True) as cursor:
        for (text,) in cursor.execute(_TEXTS):
            hits: tuple[set[tuple[int, int, int]], ...] = (set(), set())
            for start, place, term in matcher.find(words.Folded(text)):
                hits[place % 2].add((place // 2, start, term))
            found.update(place for place, _, _ in hits[0] ^ hits[1])
            if vowelled and words.without_vowel_marks(text) != text:
                found |= vowelled
    return found


def _names(tables: Tables) -> str:
    return " ".join([*(term.term for term in tables.terms), *(row.synonym for row in tables.synonyms)])


def _has_vowel_marks(tables: Tables) -> bool:
    return words.without_vowel_marks(names := _names(tables)) != names


def _may_meet_vowel_marks(tables: Tables) -> bool:
    return words.may_have_vowel_marks(_names(tables))
