"""A crawl that starts while a killed crawl's worker is still committing."""

from concurrent.futures import ThreadPoolExecutor

import psycopg

from tests.support.projects import wait_until
from tests.support.servers import page

SEED = "http://site.example.com/"
WAITING = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = '_frontier'::regclass AND NOT granted"


def test_it_waits_for_that_commit_without_a_deadlock(project, web):
    web.pages[SEED] = page("wicket")
    project.crawl(SEED)
    database = project.settings["database"]
    with (
        ThreadPoolExecutor(1) as pool,
        psycopg.connect(database["url"], options=f"-c search_path={database['schema']}") as worker,
    ):
        worker.execute("UPDATE _run SET ended_at = NULL, ending = NULL")
        worker.commit()
        worker.execute("SELECT pg_advisory_xact_lock_shared('_frontier'::regclass::oid::bigint)")
        crawl = pool.submit(project.run, "crawl")
        wait_until(lambda: worker.execute(WAITING).fetchone()[0])
        worker.execute("UPDATE _run SET pages = pages + 1")
        worker.commit()
        assert "Crawl complete" in crawl.result().stdout
