"""`ontocrawl worker` on loopback, and the leases that let a crawl do without a silent one."""

import asyncio
import contextlib
import importlib.util
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import psycopg
import pytest

from crawler import CrawlError, DatabaseError, InputError, Project
from crawler.engine.remote import join
from crawler.engine.remote.dask_agent import AgentConfig
from crawler.engine.supervisor import remote_monitor
from crawler.engine.worker import heartbeat
from crawler.inputs.settings import FetchSettings, read_settings
from crawler.store.frontier import remote_workers
from crawler.store.frontier.batch import Batch
from crawler.store.frontier.control import take_control
from crawler.store.frontier.session import WorkerExpiredError, open_session
from crawler.store.server.database import Database, connect
from tests.acceptance.test_crashes import BAD_PARSER, SITE, finish, prepare, wait_for_requests
from tests.support.projects import is_gone, wait_until, workers_of
from tests.support.reference import stored
from tests.support.servers import HANG_UP, page, reply

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def control_of(project):
    with take_control(Database(project.path, read_settings(project.path).database)) as control:
        yield control


def begin_run(project, control, **changes):
    recorded = read_settings(project.path).model_dump() | {"version": version("ontocrawl"), "proxy_has_login": False}
    for key, value in changes.items():
        recorded[key] = recorded[key] | value if isinstance(value, dict) else value
    return control.begin_run(recorded)


def start_watching(project):
    crawl = project.start("crawl", "--workers", "0")
    assert "Waiting for workers" in next(line for line in crawl.stderr if "pages" not in line)
    return crawl


def test_workers_join_die_lose_their_connection_and_leave(project, web, postgres, tmp_path, monkeypatch):
    expected = prepare(project, web, latency=0.2)
    with_login = web.url.replace("://", "://curator:s3cret@")
    crawl = start_watching(project.set(fetch={"proxy": with_login}))
    assert workers_of(crawl) == []

    in_project = project.start("worker", "--workers", "1")
    wait_for_requests(web, 3)
    (first,) = workers_of(in_project)
    in_project.send_signal(signal.SIGINT)
    assert in_project.wait(60) == 130
    assert is_gone(first)
    assert project.rows("SELECT 1 FROM _worker UNION ALL SELECT 1 FROM _host WHERE holders <> '{}'") == []

    monkeypatch.setenv("ONTOCRAWL_DATABASE_URL", postgres)
    monkeypatch.setenv("https_proxy", with_login)
    schema = project.settings["database"]["schema"]
    without_files = project.start("worker", "--workers", "1", "--schema", schema, "--project", tmp_path)
    wait_for_requests(web, 3)
    workers_of(without_files)[0].kill()
    wait_until(lambda: project.column("SELECT dead_workers FROM runs") == [1])
    with psycopg.connect(postgres, autocommit=True) as connection:
        query = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE '%run_state WHERE id%'"
        wait_until(lambda: connection.execute(f"{query} AND pid <> pg_backend_pid()").rowcount)
    web.latency = 0

    finish(crawl)
    errors = without_files.communicate(timeout=60)[1]
    assert without_files.returncode == 0, errors
    for words in ["A worker died (signal 9)", "Reconnecting", "The crawl has ended: complete"]:
        assert words in errors
    assert stored(project) == expected
    assert all("proxy-authorization" in request.headers for request in web.log)
    assert "s3cret" not in errors + str(project.rows("SELECT settings FROM runs"))


def test_a_machine_that_loses_the_web_leaves_and_fails_no_url(project, web):
    dead, urls = "http://dead.example.com/", [f"{SITE}/{number}" for number in range(5)]
    pages = {f"{SITE}/robots.txt": reply(status=404), **dict.fromkeys(urls, page("wicket"))}
    web.fallback = HANG_UP

    def last_answer(_):
        web.pages.clear()
        return page("wicket", *urls, dead)

    web.pages |= pages | {f"{SITE}/": last_answer}
    crawl = start_watching(project.set(seeds=[SITE]))
    assert "reaches no site" in project.run("worker", "--workers", "1", status=1).stderr
    assert (
        project.rows("SELECT 1 FROM _frontier WHERE attempts > 0 UNION ALL SELECT 1 FROM _robots WHERE failures > 0")
        == []
    )

    web.pages |= pages
    project.run("worker", "--workers", "1")
    finish(crawl)
    states = project.urls()
    assert states.pop(dead).startswith("failed")
    assert states == dict.fromkeys([f"{SITE}/", *urls], "fetched")


def test_a_worker_says_why_it_cannot_join(project, postgres, tmp_path, monkeypatch):
    def refused(words, kind=InputError, api=project.api, **arguments):
        with pytest.raises(kind, match=words):
            api.worker(**arguments)

    refused("--database-url or ONTOCRAWL_DATABASE_URL", api=Project(tmp_path))
    refused("holds no repository")
    with psycopg.connect(postgres) as connection:
        query = "SELECT FROM pg_namespace WHERE nspname = %s"
        assert not connection.execute(query, [project.settings["database"]["schema"]]).rowcount
    refused("cannot be read", DatabaseError, database_url="postgresql://a:b@[")
    refused("from 1 to 64", workers=0)
    with control_of(project) as control:
        refused("No crawl is running")
        for words, changes in {
            "runs Ontocrawl 0.0.1": {"version": "0.0.1"},
            "'homemade' is not installed": {"crawl": {"strategy": "homemade"}},
            "runs in one worker": {"crawl": {"strategy": "ants"}},
            "needs a browser": {"render": {"empty_pages": True, "browser": "no-such-browser"}},
            "proxy needs a login": {"proxy_has_login": True},
        }.items():
            run = begin_run(project, control, **changes)
            refused(words)
            control.end_run(run, "interrupted", None)
        control.connection.execute("UPDATE _schema_version SET version_num = '9999'")
    refused("schema version 9999", DatabaseError)

    monkeypatch.delenv("ONTOCRAWL_DATABASE_URL", raising=False)
    project.set(database={"url": ""})
    refused("No crawl is running")
    assert not (project.path / ".ontocrawl").exists()


def test_a_worker_does_not_outlast_a_dead_supervisor(project, monkeypatch, caplog):
    monkeypatch.setattr(join, "ABANDONED_SECONDS", 0.3)
    caplog.set_level("INFO", "crawler")
    with ThreadPoolExecutor() as threads:
        with control_of(project) as control:
            begin_run(project, control)
            worker = threads.submit(project.api.worker)
            wait_until(lambda: "Joined" in caplog.text)
        with pytest.raises(CrawlError, match="supervisor has gone"):
            worker.result(60)


@contextlib.contextmanager
def remote_worker_with_a_lease(project):
    """Yields the supervisor's control, the run, and the address of a remote worker that has leased the seed."""
    project.set(seeds=[SITE], workers=0, fetch={"per_host": 1}).api.crawl(max_time=0.01)
    with control_of(project) as control:
        remote_workers.admit(control, run := begin_run(project, control))
        with remote_workers.open_registry(control.address, set()) as registry:
            address = remote_workers.RemoteAddress(
                control.address.url, control.address.schema, registry.register_worker(run)
            )
        assert len(asyncio.run(commit_and_lease(address)).urls) == 1
        yield control, run, address


async def commit_and_lease(address):
    async with open_session(address, address.worker, shares_pages=False) as session:
        return await session.commit_and_lease(Batch(pools_evidence=False), 1, ())


def test_a_silent_remote_worker_loses_its_leases_its_slots_and_the_lock(project, monkeypatch):
    monkeypatch.setattr(remote_monitor, "EXPIRY_SECONDS", 0.3)
    with remote_worker_with_a_lease(project) as (control, run, address), connect(address) as stuck:
        stuck.execute("BEGIN; SELECT pg_advisory_xact_lock('_frontier'::regclass::oid::bigint)")
        monitor = remote_monitor.RemoteMonitor(control, run)
        wait_until(lambda: monitor.expire_silent() or not control.outlook().is_busy)
        assert project.rows("SELECT holders, ready_at < clock_timestamp() FROM _host") == [([], True)]
        with pytest.raises(psycopg.OperationalError):
            stuck.execute("COMMIT")
        with pytest.raises(WorkerExpiredError):
            asyncio.run(commit_and_lease(address))


def test_a_new_crawl_spares_the_hosts_that_a_killed_ones_remote_workers_may_be_using(project):
    with remote_worker_with_a_lease(project):
        (last_beat,) = project.column("SELECT heartbeat FROM _worker")
    with control_of(project):
        (ready_at,) = project.column("SELECT ready_at FROM _host")
    assert (ready_at - last_beat).total_seconds() == heartbeat.EXPIRY_SECONDS


def test_no_request_starts_or_stays_open_without_a_good_lease(web, monkeypatch):
    web.latency = 200

    async def scenario():
        held = heartbeat.Heartbeat()
        async with heartbeat.FencedClient(held, FetchSettings(proxy=web.url, timeout=200), lambda _: False) as client:

            def request(path):
                return asyncio.create_task(client.get(f"{SITE}/{path}", lambda _: True))

            slow = request("slow")
            await asyncio.sleep(0.1)
            assert web.log == []
            held.note_asked()
            held.note_answered()
            await asyncio.to_thread(wait_until, web.requested)
            connecting = request("connecting")
            await asyncio.sleep(0)
            monkeypatch.setattr(heartbeat, "HOLD_SECONDS", 0)
            with pytest.raises(heartbeat.CutOffError):
                await connecting
            held.abort_requests_if_stale()
            with pytest.raises(heartbeat.CutOffError):
                await slow

    asyncio.run(scenario())
    assert web.requested() == [f"{SITE}/slow"]


def test_a_scheduler_that_cannot_be_used_is_refused_before_dask_is_loaded(project, monkeypatch):
    project.set(seeds=[SITE])
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "distributed" else find_spec(name))
    for address in ["", ":8786", "tcp://:8786", "scheduler", "inproc://a:1", "a:99999"]:
        with pytest.raises(InputError, match="host and port"):
            project.api.crawl(scheduler=address)
    with pytest.raises(InputError, match=r"pip install '.\[dask\]'"):
        project.api.crawl(scheduler="tcp://127.0.0.1:8786")


def test_dask_would_log_no_secret():
    assert "s3cret" not in repr(AgentConfig("token", "postgresql://a:s3cret@db/", "schema", "http://a:s3cret@proxy", 1))


def test_a_page_that_hangs_a_guests_parser_past_its_lease_is_still_blamed(project, web, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(BAD_PARSER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    replies = [page("hang"), page("crash"), page("crash")]
    web.pages |= {f"{SITE}/": page("wicket", "/poison"), f"{SITE}/poison": lambda _: replies.pop(0)}
    crawl = start_watching(project.set(seeds=[SITE], fetch={"timeout": heartbeat.EXPIRY_SECONDS + 4}))
    errors = project.run("worker", "--workers", "1").stderr
    assert "silent" not in finish(crawl)
    assert (errors.count("hung the parser"), errors.count("crashed the parser")) == (1, 2)
    assert project.urls()[f"{SITE}/poison"] == "failed: set aside: it crashed the parser"


def test_a_frozen_worker_is_replaced(project, web):
    expected = prepare(project, web, size=40)
    crawl = project.set(workers=1).start("crawl")
    wait_for_requests(web, 3)
    workers_of(crawl)[0].suspend()
    assert "it fell silent" in finish(crawl)
    assert stored(project) == expected


def test_a_worker_that_gets_no_answer_drops_its_request_and_carries_on_later(project, web, postgres):
    closed = []

    def endless():
        try:
            yield reply(headers={"Content-Length": 10**6})
            while not web.closing.wait(0.05):
                yield b" "
        finally:
            closed.append(True)

    replies = [endless(), page("wicket")]
    web.pages[f"{SITE}/"] = lambda _: replies.pop(0)
    crawl = project.set(seeds=[SITE], fetch={"timeout": 200}).start("crawl")
    wait_until(lambda: len(replies) == 1)
    with psycopg.connect(postgres) as blocker:
        frontier = f"{project.settings['database']['schema']}._frontier"
        blocker.execute("SELECT pg_advisory_xact_lock(%s::regclass::oid::bigint)", [frontier])
        wait_until(lambda: closed)
    assert "died" not in finish(crawl)
    assert project.urls() == {f"{SITE}/": "fetched"}
