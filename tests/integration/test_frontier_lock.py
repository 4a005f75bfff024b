"""What a worker does before it has the frontier lock, and after it has let go."""

import asyncio
import contextlib
import random

import pytest

from crawler.commands.workspace import Workspace
from crawler.core.records import Document, Link
from crawler.core.urls import key_of
from crawler.scoring.scorer import Scores
from crawler.store import queries
from crawler.store.frontier.batch import Batch, HostReport, LinkEvidence, Outcome, Redirect, page_row, score_row
from crawler.store.frontier.control import take_control
from crawler.store.frontier.session import open_session
from crawler.store.server.database import connect, one_row
from tests.integration.test_many_workers import NOT_QUEUED, WRONG_HEADS
from tests.support.servers import page

SITE = "http://site.example.com"
LOCK = "SELECT pg_advisory_xact_lock('_queue'::regclass::oid::bigint)"
WAITING = "SELECT count(*) FROM pg_locks WHERE NOT granted AND pid = ANY (%s)"


@pytest.fixture
def run(project, web):
    """Runs a coroutine function with two workers' sessions and a connection, on a frontier of /a and /b."""
    web.pages[f"{SITE}/"] = page("wicket", "/a", "/b")
    project.crawl(SITE, max_pages=1)
    with take_control(Workspace(project.path).database()) as control, connect(control.address) as connection:
        run_id = control.begin_run({})

        async def with_sessions(act):
            async with contextlib.AsyncExitStack() as stack:
                opening = [
                    open_session(control.address, control.register_worker(run_id), shares_pages=False) for _ in "12"
                ]
                async with asyncio.timeout(60):
                    await act(*[await stack.enter_async_context(each) for each in opening], connection)

        yield lambda act: asyncio.run(with_sessions(act))
        assert project.rows(WRONG_HEADS) == project.rows(NOT_QUEUED) == []


def votes(**priorities):
    links = {f"{SITE}/{name}": LinkEvidence(None, 0, priority, 0, 0.0) for name, priority in priorities.items()}
    return Batch(pools_evidence=True, links=links)


def priority_of(connection, name):
    return one_row(connection, "SELECT priority FROM _frontier WHERE id = %s", [key_of(f"{SITE}/{name}")])[0]


async def commit_together(connection, *sessions_and_batches):
    """Each gets as far as it can without the lock before the next starts."""
    commits, pids = [], [session._connection.info.backend_pid for session, _ in sessions_and_batches]
    with connection.transaction():
        connection.execute(LOCK)
        for session, batch in sessions_and_batches:
            commits.append(asyncio.create_task(session.commit_and_lease(batch, 0, ())))
            while one_row(connection, WAITING, [pids])[0] < len(commits):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
    await asyncio.gather(*commits)


def test_a_poll_waits_for_the_lock_only_if_there_is_a_url_to_lease(run):
    async def act(session, _, connection):
        with connection.transaction():
            connection.execute(LOCK)
            assert (await session.commit_and_lease(votes(), 5, ())).urls == []  # max_pages is spent
        connection.execute("UPDATE _crawl SET max_pages = 2")
        assert len((await session.commit_and_lease(votes(), 5, ())).urls) == 1

    run(act)


def test_a_batch_is_flushed_before_its_worker_goes_on(run):
    async def act(session, _, connection):
        for number in range(30):  # the server also flushes by itself, five times a second
            (before,) = one_row(connection, "SELECT pg_current_wal_insert_lsn()")
            await session.commit_and_lease(votes(**{f"new{number}": 1.0}), 0, ())
            assert one_row(connection, "SELECT pg_current_wal_flush_lsn() > %s::pg_lsn", [before])[0]

    run(act)


def test_a_vote_for_a_row_that_another_holds_counts_with_the_next_batch(run):
    async def act(first, second, connection):
        with connection.transaction():
            connection.execute("SELECT FROM _frontier FOR UPDATE")
            await first.commit_and_lease(votes(a=1000.0), 0, ())
        assert priority_of(connection, "a") < 1000
        await second.commit_and_lease(votes(a=2000.0), 0, ())
        before = priority_of(connection, "a")
        for _ in range(2):
            await first.commit_and_lease(votes(), 0, ())
            assert priority_of(connection, "a") == pytest.approx(1.5 * before, rel=0.02)

    run(act)


@pytest.mark.parametrize("target", ["new", "b"])
@pytest.mark.parametrize("is_redirect_first", [False, True])
def test_a_redirect_and_a_link_to_one_url_meet_without_a_deadlock(run, monkeypatch, target, is_redirect_first):
    monkeypatch.setattr("crawler.store.frontier.session._DEADLOCK_RETRIES", 0)
    redirected = Batch(pools_evidence=True, redirects=[Redirect(f"{SITE}/a", f"{SITE}/{target}", None, 0, 1, 0.0)])
    redirected.finish(Outcome(f"{SITE}/a", "redirected", tried=False))

    async def act(first, second, connection):
        pairs = [(first, votes(**{target: 1000.0})), (second, redirected)]
        await commit_together(connection, *pairs[:: -1 if is_redirect_first else 1])
        query = "SELECT urgency, is_ready FROM _frontier WHERE id = %s"
        assert one_row(connection, query, [key_of(f"{SITE}/{target}")]) == (1, True)

    run(act)


def random_web(chance, size=40):
    """By URL, a redirect's target, or else whether the page is relevant and its links. No redirect leads to another."""
    urls = [f"{SITE}/{name}" for name in ("a", "b", *range(size))]
    pages = urls[: -size // 4]
    web = {url: (url in urls[:2] or chance.random() < 0.4, chance.sample(urls, 4)) for url in pages}
    return web | {url: chance.choice(pages) for url in urls[len(pages) :]}


def visit(batch, web, url, chance):
    if isinstance(target := web[url], str):
        if chance.random() < 0.5:  # the fetcher follows it at once
            visit(batch, web, target, chance)
        batch.finish(Outcome(url, "redirected", tried=False))
        batch.redirects.append(Redirect(url, target, None, 0, 1, 0.0))
        return
    is_relevant, links = web[url]
    row = page_row(url, Document(url, "", links=[Link(each, 0, 0) for each in links]), "text/html", 0, None)
    batch.pages[url] = row, score_row(Scores([0.0], [is_relevant], [], {}, [1.0], [0.0], b""), [])
    batch.finish(Outcome(url, "fetched"))
    batch.add_links({each: LinkEvidence(None, 0, chance.random(), 0, 0.0) for each in links})


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_batches_that_always_overlap_leave_the_paths_of_a_fresh_count(run, monkeypatch, seed):
    monkeypatch.setattr("crawler.store.frontier.session._DEADLOCK_RETRIES", 0)
    chance = random.Random(seed)
    web = random_web(chance)

    async def act(first, second, connection):
        connection.execute(queries.frontier_functions())
        connection.execute("UPDATE _crawl SET max_pages = 1000, per_host = 1000, delay = 0, tolerance = 1")
        connection.execute("UPDATE _crawl SET adaptive_tunnelling = false, max_depth = %s", [chance.choice([4, 99])])
        connection.execute("SELECT pg_temp.recompute_paths()")
        while True:
            pairs = []
            for session in chance.sample([first, second], 2):
                batch = Batch(pools_evidence=True)
                for leased in (await session.commit_and_lease(votes(), chance.randint(1, 3), ())).urls:
                    visit(batch, web, leased.url, chance)
                pairs += [(session, batch)] if batch else []
            if not pairs:
                break
            await commit_together(connection, *pairs)
            assert connection.execute(WRONG_HEADS).fetchall() == connection.execute(NOT_QUEUED).fetchall() == []
        assert one_row(connection, "SELECT count(*) FROM _path JOIN _url USING (id) WHERE state = 'open'") == (0,)
        assert one_row(connection, "SELECT count(*) > 5 FROM _page")[0]
        assert one_row(connection, "SELECT tried = (SELECT count(*) FROM _url WHERE tried) FROM _crawl")[0]
        paths = connection.execute("TABLE _path ORDER BY id").fetchall()
        connection.execute("SELECT pg_temp.recompute_paths()")
        assert connection.execute("TABLE _path ORDER BY id").fetchall() == paths

    run(act)


@pytest.mark.parametrize("is_shortcut_first", [False, True])
def test_a_page_whose_path_falls_while_it_is_committed_hands_on_the_shorter_one(run, is_shortcut_first):
    links = {"a": ["c"], "c": ["d"], "d": ["e"], "b": ["d"]}
    web = {f"{SITE}/{name}": (True, [f"{SITE}/{each}" for each in targets]) for name, targets in links.items()}

    def batch_of(name):
        visit(batch := Batch(pools_evidence=True), web, f"{SITE}/{name}", random.Random(0))
        return batch

    async def act(first, second, connection):
        for name in "ac":
            await first.commit_and_lease(batch_of(name), 0, ())
        pairs = [(first, batch_of("d")), (second, batch_of("b"))]
        await commit_together(connection, *pairs[:: -1 if is_shortcut_first else 1])
        assert one_row(connection, "SELECT depth FROM _path WHERE id = %s", [key_of(f"{SITE}/e")]) == (3,)

    run(act)


def test_a_host_is_free_again_if_its_delay_was_lifted_just_after_a_lease(run):
    async def act(first, second, connection):
        connection.execute("UPDATE _crawl SET max_pages = 10, delay = 0; UPDATE _host SET crawl_delay = 5")
        assert len((await first.commit_and_lease(votes(), 5, ())).urls) == 1
        connection.execute("UPDATE _host SET crawl_delay = 0")
        # A worker that is told of no delay reports no start.
        await first.commit_and_lease(Batch(True, hosts={"site.example.com": HostReport(ended=1)}), 0, ())
        assert len((await second.commit_and_lease(votes(), 5, ())).urls) == 1

    run(act)
