"""What builds cost in time and disk, and how long comparisons take. Run: python -m benchmarks.history [PAGES [WEEKS]]

The pages and their changes are made up, and are put straight into a new repository.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from crawler import Project
from crawler.commands.workspace import Workspace
from crawler.core.records import Domain, Tables, Term
from crawler.store.repository import changes, versions
from crawler.store.server.database import Connection, one_row

_DOMAINS = [Domain(name, Tables((Term(name, 1),)), "classic", 1, 1) for name in ("a", "b", "c", "d")]
_HOST = "INSERT INTO _host (id, host, extension, suffix) VALUES (1, 'example.org', 'org', 'org')"
# Every page is relevant to one domain, and has a score in all four.
_ADD = """
    CREATE TEMPORARY TABLE new AS
    SELECT hashint8extended(n, 0) AS id, 'http://example.org/' || n AS url, n % 4 AS domain_id, ARRAY(
        SELECT round((random() + (d = n % 4)::integer)::numeric, 6)::float8 FROM generate_series(0, 3) d
    ) AS rel_vals
    FROM generate_series({first}, {last}) n;
    INSERT INTO _url (id, host_id, state, url) SELECT id, 1, 'fetched', url FROM new;
    INSERT INTO _page (id, host_id, content_hash, pattern, noindex, nofollow, url, title, content_type)
    SELECT id, 1, md5(url)::uuid, id, false, false, url, md5(url), 'text/html' FROM new;
    INSERT INTO _content (id, link_ids, link_spans, boilerplate, text)
    SELECT id, '{{}}', '', '{{}}', repeat(md5(url), 30) FROM new;
    INSERT INTO _path (id, depth, parent_level) SELECT id, 0, 0 FROM new;
    INSERT INTO _relevant (id, rel_val, domain_id) SELECT id, rel_vals[domain_id + 1], domain_id FROM new;
    INSERT INTO _score (id, version, rel_vals, term_ids, occurrences, strengths)
    SELECT id, 1, rel_vals, '{{}}', '{{}}', '{{}}' FROM new;
    DROP TABLE new;
"""
# One page in twenty gets a new text and new scores, and one in a hundred goes.
_REFRESH = """
    WITH edited AS (
        UPDATE _page SET content_hash = gen_random_uuid(), fetched_at = now() WHERE random() < 0.05 RETURNING id
    )
    UPDATE _score SET rel_vals = ARRAY(SELECT unnest(rel_vals) + 0.001) WHERE id IN (TABLE edited);
    WITH gone AS (DELETE FROM _page WHERE random() < 0.01 RETURNING id),
        scores AS (DELETE FROM _score WHERE id IN (TABLE gone))
    DELETE FROM _relevant WHERE id IN (TABLE gone);
"""


def _seconds(act: Callable[[], object]) -> float:
    started = time.monotonic()
    act()
    return time.monotonic() - started


def _measure(folder: Path, connection: Connection, pages: int, weeks: int) -> None:
    def size(table: str) -> float:
        return float(one_row(connection, "SELECT pg_total_relation_size(%s) / 1e6", [table])[0])

    def build() -> tuple[float, float]:
        connection.execute("VACUUM ANALYZE")
        before = size("_change")
        return _seconds(partial(changes.record, connection, "crawl")), size("_change") - before

    def show(name: str, seconds: float, megabytes: float | None = None) -> None:
        print(f"{name:40}{seconds:8.1f} s" + ("" if megabytes is None else f"{megabytes:8.2f} MB"), flush=True)

    versions.put_in_force(connection, _DOMAINS)
    connection.execute(_HOST)
    connection.execute(_ADD.format(first=1, last=pages).encode())
    show("the first build", *build())
    show("a build with no change", *build())
    project, weekly = Project(folder), []
    for week in range(weeks):
        since, first = changes.next_since(connection), pages + week * pages // 100
        connection.execute((_REFRESH + _ADD.format(first=first + 1, last=first + pages // 100)).encode())
        weekly.append(build())
    show("a weekly build, the median", *map(statistics.median, zip(*weekly, strict=True)))
    show("export --since, a week", _seconds(partial(project.export, folder / "x.jsonl", since=since)))
    show("changes, a week", _seconds(project.changes))
    show(f"changes, {weeks} weeks", _seconds(partial(project.changes, 1)))
    connection.execute("UPDATE _score SET rel_vals[1] = rel_vals[1] + 0.001")
    show("a build with every score of a domain new", *build())
    show("changes, for that", _seconds(project.changes))
    print(f"The last state takes {size('_page_state'):.0f} MB, and all changes {size('_change'):.0f} MB.")


def main(pages: int = 100_000, weeks: int = 8) -> None:
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "ontocrawl.toml").write_text('[domains.a]\nweights = "a.csv"\n')
        with Workspace(name).database().open() as connection:
            _measure(Path(name), connection, pages, weeks)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
