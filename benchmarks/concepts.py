"""Storing and querying many concepts. Run: python -m benchmarks.concepts [CONCEPTS [PAGES]]

The ontology and the pages' term hits are made up, and are put straight into a new repository.
"""

import itertools
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from crawler import Project
from crawler.commands.workspace import Workspace
from crawler.core.records import Domain, Tables, Term
from crawler.inputs.settings import read_settings
from crawler.ontology.hierarchy import Entry, OutlineCache, read_outlines
from crawler.store.repository import concepts, search_index, versions
from crawler.store.server.database import Connection

IRI = "http://example.org/c"
_SETTINGS = '[domains.big]\nontology = "big.ttl"\nweights = "big.csv"\n'
# Each page has about 20 terms, and some terms are far commoner than others.
_PAGES = """
    INSERT INTO _host (id, host, extension, suffix) VALUES (1, 'example.org', 'org', 'org');
    INSERT INTO _page (id, host_id, content_hash, pattern, noindex, nofollow, url, title, content_type)
    SELECT n, 1, md5(n::text)::uuid, n, false, false, 'http://example.org/' || n, '', 'text/html'
    FROM generate_series(1, {pages}) n;
    INSERT INTO _content (id, link_ids, link_spans, boilerplate, text) SELECT id, '{{}}', '', '{{}}', 'text' FROM _page;
    INSERT INTO _path (id, depth, parent_level) SELECT id, 0, 0 FROM _page;
    INSERT INTO _relevant (id, rel_val, domain_id) SELECT id, 20, 0 FROM _page;
    INSERT INTO _score (id, version, rel_vals, term_ids, occurrences, strengths)
    SELECT id, 1, '{{20}}', array_agg(term), array_agg(1), array_agg(1.0)
    FROM (SELECT DISTINCT id, (({terms} - 1) * random() ^ 3)::integer AS term FROM _page, generate_series(1, 20)) hit
    GROUP BY id;
    ANALYZE;
"""
_QUERIES = {
    "one concept's ancestors": f"concept_ancestors WHERE iri = '{IRI}1000'",
    "one concept's descendants": f"concept_ancestors WHERE ancestor_iri = '{IRI}100'",
    "one page's concepts": "page_concepts WHERE url = 'http://example.org/7'",
    "a narrow concept's pages": f"page_concepts WHERE iri = '{IRI}1000'",
    "the same, in the repository": f"page_concepts JOIN repository USING (url, domain) WHERE iri = '{IRI}1000'",
    "a broad concept's pages": f"page_concepts WHERE iri = '{IRI}1'",
    "the view hierarchy": "hierarchy",
    "all pages by concept": "(SELECT iri, count(*) FROM page_concepts GROUP BY iri) counted",
}


def _outline(size: int) -> list[Entry]:
    """Five below each concept. One in ten has a second parent, and one in a hundred a namesake."""
    chance = random.Random(0)
    syllables = [first + second for first in "bdfgklmnprtv" for second in "aeiou"]
    names = [
        " ".join(map("".join, (four[:2], four[2:])))
        for four in itertools.islice(itertools.product(syllables, repeat=4), size)
    ]
    chance.shuffle(names)
    entries = []
    for number in range(size):
        parents = {(number - 1) // 5} if number else set()
        if number and chance.random() < 0.1:
            parents.add(chance.randrange(number // 5 + 1))
        name = names[number - (number % 100 == 99)]
        entries.append(Entry(f"{IRI}{number}", name, [name], [f"{IRI}{parent}" for parent in sorted(parents)]))
    return entries


def _time(name: str, act: Callable[[], object]) -> None:
    started = time.monotonic()
    act()
    print(f"{name:36}{time.monotonic() - started:8.2f} s", flush=True)


def _measure(folder: Path, connection: Connection, size: int, pages: int) -> None:
    outline, settings = _outline(size), read_settings(folder).domains
    OutlineCache(folder, settings["big"]).write(outline, [])
    terms = tuple(Term(name, 1) for name in dict.fromkeys(entry.label for entry in outline))

    def store(*more: Term) -> None:
        domains = [Domain("big", Tables((*terms, *more)), "classic", 1, 1)]
        with connection.transaction():
            concepts.store(connection, domains, read_outlines(folder, settings, print))

    versions.put_in_force(connection, [Domain("big", Tables((*terms, Term("extra", 1))), "classic", 1, 1)])
    _time("storing a new ontology", store)
    _time("with nothing changed", store)
    _time("with a term added", partial(store, Term("extra", 1)))
    connection.execute(_PAGES.format(pages=pages, terms=len(terms)).encode())
    for name, query in _QUERIES.items():
        _time(name, partial(connection.execute, f"SELECT count(*) FROM {query}".encode()))
    _time("the search index's names", partial(search_index.update_names, connection))
    _time("the search index's pages", partial(search_index.update_index, connection))
    project = Project(folder)
    for name, number in {"narrow": 1000, "broad": 1}.items():
        _time(f"search --concept, {name}", partial(project.search, concept=outline[number].label))
    _time("facets", partial(search_index.facets, connection, search_index.Question(""), 12))
    _time("sql 'SELECT 1'", partial(project.sql, "SELECT 1"))


def main(size: int = 200_000, pages: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "ontocrawl.toml").write_text(_SETTINGS)
        with Workspace(name).database().open() as connection:
            _measure(Path(name), connection, size, pages)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
