"""Real kills of real processes lose no committed page and duplicate none."""

import contextlib
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
import psycopg
import pytest

from crawler.store.server.embedded.server import EmbeddedServer
from tests.support.projects import ProjectFixture, is_gone, wait_until, workers_of
from tests.support.reference import Reference, publish, random_web, stored
from tests.support.servers import page

pytestmark = pytest.mark.slow

SITE = "http://site.example.com"


def prepare(project, web, size=150, latency=0.05):
    """Returns what an unbroken crawl would store."""
    nodes, seeds = random_web(11, size)
    publish(nodes, web)
    web.latency = latency
    project.set(seeds=seeds, tolerance=3, max_depth=100, workers=2, fetch={"per_host": 1})
    return Reference(nodes, seeds, 3, 100).result()


def wait_for_requests(web, more):
    goal = len(web.log) + more
    wait_until(lambda: len(web.log) >= goal)


def finish(crawl):
    output, errors = crawl.communicate(timeout=200)
    assert (crawl.returncode, output[:14]) == (0, "Crawl complete"), errors
    return errors


def postmaster(project):
    return psutil.Process(int((EmbeddedServer(project.path).data_folder / "postmaster.pid").read_text().split()[0]))


def test_twenty_kills_end_in_the_repository_of_an_unbroken_crawl(project, web):
    expected, chance = prepare(project, web, size=600), random.Random(3)
    project.set(workers=1)
    committed_at = {}
    for _ in range(20):
        crawl = project.start("crawl")
        if chance.random() < 0.8:
            wait_for_requests(web, chance.randint(1, 12))
        time.sleep(chance.uniform(0, 0.06) if workers_of(crawl) else chance.uniform(0.5, 2))
        workers, kills_all = workers_of(crawl), chance.random() < 0.5
        for process in [crawl, *(workers if kills_all else [])]:
            process.kill()
        assert crawl.wait() == -signal.SIGKILL, "the crawl ended before its twentieth kill"
        wait_until(lambda: all(map(is_gone, workers)))  # noqa: B023
        for url in project.column("SELECT url FROM urls WHERE http_status IS NOT NULL"):
            committed_at.setdefault(url, len(web.log))
    web.latency = 0
    finish(project.start("crawl"))

    assert stored(project) == expected
    assert len(committed_at) > 50
    assert [each.url for number, each in enumerate(web.log) if number >= committed_at.get(each.url, 10**9)] == []
    assert sum(project.column("SELECT pages FROM runs")) == len(expected["pages"])


def test_dead_workers_are_replaced(project, web):
    expected = prepare(project, web, latency=0.2)
    crawl = project.start("crawl", "--log-format", "json")
    for _ in range(2):
        wait_for_requests(web, 5)
        workers_of(crawl)[0].kill()
    wait_until(lambda: project.api.status().diagnosis.dead_workers == 2)
    web.latency = 0
    events = Counter(json.loads(line)["event"] for line in finish(crawl).splitlines())
    assert (events["worker_died"], events["ended"], events["progress"] > 0) == (2, 1, True)
    assert stored(project) == expected


def test_killing_the_supervisor_leaves_no_worker_even_in_a_slow_request(project, web):
    web.latency = 200
    crawl = project.set(seeds=[SITE], workers=2, fetch={"timeout": 200}).start("crawl")
    wait_until(lambda: web.log)
    workers = workers_of(crawl)
    crawl.kill()
    wait_until(lambda: all(map(is_gone, workers)))
    assert len(workers) == 2


def test_a_worker_that_was_given_up_cannot_commit(project, web):
    web.pages[f"{SITE}/"] = page("wicket from the past")
    web.pages[f"{SITE}/robots.txt"] = page("")
    web.latency = 1
    crawl = project.set(seeds=[SITE]).start("crawl")
    wait_until(web.requested)
    (worker,) = workers_of(crawl)
    worker.suspend()
    try:
        crawl.kill()
        web.pages[f"{SITE}/"] = page("wicket")
        project.crawl()
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            worker.resume()
    wait_until(lambda: is_gone(worker))
    assert project.rows("SELECT text FROM pages") == [("wicket",)]
    assert sum(project.column("SELECT pages FROM runs")) == 1


@pytest.mark.parametrize("victim", ["postmaster", "everything"])
def test_a_crawl_outlives_its_database_server(new_project, web, victim):
    project = new_project(embedded=True)
    expected = prepare(project, web)
    crawl = project.start("crawl")
    wait_for_requests(web, 20)
    server = postmaster(project)
    for process in [server] if victim == "postmaster" else [server.parent(), server, *server.children()]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    assert "Reconnecting" in finish(crawl)
    with project.api:
        assert stored(project) == expected
        assert project.rows("SELECT ending, pages FROM runs") == [("complete", len(expected["pages"]))]
    assert not EmbeddedServer(project.path).is_running()


def test_a_crawl_outlives_dropped_connections(project, web, postgres):
    name = project.settings["database"]["schema"]
    expected = prepare(project.set(database={"url": f"{postgres}?application_name={name}"}), web, latency=0.1)
    crawl = project.start("crawl")
    with psycopg.connect(postgres, autocommit=True) as connection:
        for which in ["ORDER BY backend_start DESC LIMIT 1", "ORDER BY backend_start LIMIT 1", ""]:
            wait_for_requests(web, 8)
            query = f"SELECT pid FROM pg_stat_activity WHERE application_name = %s {which}"
            assert connection.execute(f"SELECT pg_terminate_backend(pid) FROM ({query}) own", [name]).fetchall()
    web.latency = 0
    finish(crawl)
    assert stored(project) == expected


def test_a_full_disk_stops_the_crawl_with_its_cause_and_loses_nothing(web):
    with small_disk() as place, contextlib.closing(ProjectFixture(place / "project", {}, web.url)) as project:
        expected = prepare(project, web, latency=0)
        project.api.crawl(max_pages=10)
        with project.api:
            before = project.rows("SELECT url, fetched_at FROM pages")
            with contextlib.suppress(OSError), (place / "ballast").open("wb", buffering=0) as ballast:
                for _ in range(100_000):
                    ballast.write(bytes(4_096))
            crawl = project.start("crawl")
            errors = crawl.communicate(timeout=200)[1]
            (place / "ballast").unlink()
        assert crawl.returncode in (1, 2)
        assert "No space left" in errors
        assert "Traceback" not in errors
        with project.api:
            assert project.crawl().ending == "complete"
            assert set(before) <= set(project.rows("SELECT url, fetched_at FROM pages"))
            assert stored(project) == expected


@contextlib.contextmanager
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=120m,mode=711", "none", folder], capture_output=True
        ).returncode:
            pytest.skip("mounting a small disk needs root")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


# No known page does this to the parser, so the workers get one that does.
BAD_PARSER = """
import ctypes, sys
if "crawler.engine.worker.main" in sys.orig_argv:
    from crawler.web.extract import documents
    read_body = documents.read_body
    def fragile(body, *rest):
        if b"crash" in body:
            ctypes.string_at(0)
        if b"hang" in body:
            ctypes.PyDLL(None).sleep(1000)
        return read_body(body, *rest)
    documents.read_body = fragile
"""


@pytest.mark.parametrize(("word", "verb"), [("crash", "crashed"), ("hang", "hung")])
def test_a_page_that_kills_the_parser_is_set_aside(project, web, tmp_path, monkeypatch, word, verb):
    (tmp_path / "sitecustomize.py").write_text(BAD_PARSER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    web.pages |= {f"{SITE}/{n}": page(f"wicket {n}") for n in range(20)}
    web.pages |= {f"{SITE}/": page("wicket", "/poison", *map(str, range(20))), f"{SITE}/poison": page(word)}
    summary = project.crawl(SITE, fetch={"timeout": 10})
    assert (summary.ending, summary.pages) == ("complete", 21)
    assert project.urls()[f"{SITE}/poison"] == f"failed: set aside: it {verb} the parser"
    assert web.requested().count(f"{SITE}/poison") == 3
