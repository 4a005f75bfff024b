"""What a worker does before it has the frontier lock, and after it has let go."""

import asyncio
import contextlib

import pytest

from crawler.commands.workspace import Workspace
from crawler.core.urls import key_of
from crawler.store.frontier.batch import Batch, LinkEvidence, Outcome, Redirect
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
