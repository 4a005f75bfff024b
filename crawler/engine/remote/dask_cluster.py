"""Keeps an agent on each worker of an existing Dask cluster. Pages and leases never pass through Dask.

The calls go round Dask's task graph, which would keep their arguments on the scheduler and show them on its dashboard.
"""

import asyncio
import contextlib
import importlib.util
import logging
import re
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from crawler.core.errors import CrawlError, InputError
from crawler.engine.remote import dask_agent
from crawler.engine.remote.join import check_strategy_is_shared
from crawler.inputs.settings import Settings
from crawler.store.frontier.remote_workers import is_on_loopback
from crawler.store.server.database import Address

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1.0
_RETRY_SECONDS = 30
_SCHEDULER_SILENCE, _SCHEDULER_PATIENCE = 5, 60  # seconds until it is reported, and until the crawl gives up
_MOST_BY_DEFAULT = 8  # each needs a connection to the database
_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5})/?", re.ASCII)

log = logging.getLogger(__name__)
_dask_log = logging.getLogger("distributed")


@contextlib.contextmanager
def open_cluster(scheduler: str, settings: Settings) -> Iterator["DaskCluster"]:
    # Given no host, Dask would start a cluster of its own, or look up its address by way of a public one.
    if not (parts := _ADDRESS.fullmatch(scheduler := scheduler.strip())) or not 0 < int(parts[1]) < 2**16:
        raise InputError("--scheduler needs the host and port of a Dask scheduler, such as tcp://10.0.0.1:8786.")
    if importlib.util.find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask. In Ontocrawl's clone, run: pip install '.[dask]'")
    check_strategy_is_shared(settings.crawl.strategy)
    cluster = DaskCluster(scheduler.rstrip("/"), settings)
    try:
        cluster.connect()
        yield cluster
    finally:
        cluster.close()


class DaskCluster:
    """Dask is spoken to in a thread, so that a machine that does not answer holds up nothing else."""

    def __init__(self, scheduler: str, settings: Settings) -> None:
        self._scheduler, self._settings, self._token = scheduler, settings, uuid.uuid4().hex
        self._database: Address | None = None
        self._connected: Future[None] = Future()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._follow()), daemon=True)
        self._answered_at = time.monotonic()
        self.is_lost = False
        self._members: list[str] = []
        self._problems: dict[str, str] = {}  # by Dask worker, those that cannot take part
        self._told: set[tuple[str, str]] = set()
        self._dask_log_level = _dask_log.level

    def connect(self) -> None:
        self._thread.start()
        self._connected.result()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_CONNECT_SECONDS if self._connected.done() else 0)
        _dask_log.setLevel(self._dask_log_level)

    def send_to(self, database: Address | None) -> None:
        """Start agents from now on, or with None no more. They learn of the crawl's end from the database."""
        self._database = database

    def check(self, *, has_remote_workers: bool) -> None:
        """Raises CrawlError if nothing works for the crawl, and nothing will."""
        members, problems = self._members, dict(self._problems)
        self._check_scheduler(has_remote_workers=has_remote_workers)
        if not has_remote_workers and members and all(member in problems for member in members):
            raise CrawlError(f"No Dask worker can join the crawl. At {members[0]}: {problems[members[0]]}")
        for member, problem in problems.items() - self._told if has_remote_workers else ():
            self._told.add((member, problem))
            log.warning(f"The Dask worker at {member} is left out for now. {problem}")

    def _check_scheduler(self, *, has_remote_workers: bool) -> None:
        silence, name = time.monotonic() - self._answered_at, f"The Dask scheduler at {self._scheduler}"
        was_lost, self.is_lost = self.is_lost, silence > _SCHEDULER_SILENCE
        if self.is_lost and not was_lost:
            log.warning(
                f"{name} does not answer. If it has died, its workers commit their pages and stop. "
                "The crawl waits a minute for it to come back.",
                extra={"event": "scheduler_lost"},
            )
        elif was_lost and not self.is_lost:
            log.info(f"{name} answers again.")
        if silence > _SCHEDULER_PATIENCE and not has_remote_workers:
            raise CrawlError(
                f"{name} no longer answers, and no worker is left. Stored pages are kept. "
                "Start it and its workers again, then run the same command to resume."
            )

    async def _follow(self) -> None:
        while not self._closing.is_set():
            try:
                async with await self._client() as client:
                    if not self._connected.done():
                        self._connected.set_result(None)
                    await self._keep_agents(client)
            except Exception as error:  # Dask passes on whatever its transports raise
                if not self._connected.done():
                    cause = str(error.__cause__ or error).rpartition(": ")[2].rstrip(".") or "no answer"
                    problem = f"Cannot reach a Dask scheduler at {self._scheduler}: {cause}."
                    self._connected.set_exception(InputError(f"{problem} Start it, or correct --scheduler."))
                    return
                await asyncio.sleep(_POLL_SECONDS)

    async def _client(self) -> Any:
        import distributed

        if not self._connected.done():  # only now, since the import sets the level
            self._dask_log_level = _dask_log.level
            _dask_log.setLevel(logging.CRITICAL)  # it logs tracebacks of what is reported here
        dask: Any = distributed
        client = dask.Client(self._scheduler, asynchronous=True, set_as_default=False, timeout=_CONNECT_SECONDS)
        return await asyncio.wait_for(client, 2 * _CONNECT_SECONDS)

    async def _keep_agents(self, client: Any) -> None:
        calls: dict[str, asyncio.Task[None]] = {}
        due = 0.0
        try:
            while not self._closing.is_set():
                if (database := self._database) and time.monotonic() > due:
                    threads: dict[str, int] = await asyncio.wait_for(client.nthreads(), _CONNECT_SECONDS)
                    self._members, self._answered_at = sorted(threads), time.monotonic()
                    due = self._answered_at + _POLL_SECONDS
                    for member in [member for member, call in calls.items() if call.done() or member not in threads]:
                        calls.pop(member).cancel()
                        self._problems.pop(member, None)
                    for member in threads.keys() - calls.keys():
                        calls[member] = asyncio.create_task(self._call(client, member, threads[member], database))
                elif not database:
                    self._answered_at = time.monotonic()
                await asyncio.sleep(0.1)
        finally:
            for call in calls.values():
                call.cancel()

    async def _call(self, client: Any, member: str, threads: int, database: Address) -> None:
        crawl = self._settings.crawl
        workers = ("workers" in crawl.model_fields_set and crawl.workers) or min(threads, _MOST_BY_DEFAULT)
        config = dask_agent.AgentConfig(self._token, database.url, database.schema, self._settings.fetch.proxy, workers)
        try:
            problem = (await client.run(dask_agent.serve, config, workers=[member]))[member]
        except (OSError, KeyError):  # it has gone, or the scheduler has
            return
        except (ImportError, AttributeError):
            problem = "Ontocrawl is not installed there. Install the same release on every machine."
        except Exception as error:
            problem = f"Dask could not run Ontocrawl there ({type(error).__name__}); see that worker's log."
        if problem:
            if database.shown in problem and is_on_loopback(database):
                problem = (
                    f"It cannot reach the database at {database.shown}, which is a loopback address. The embedded "
                    "server serves only its own machine. Set [database] url to a server that the whole cluster reaches."
                )
            self._problems[member] = problem
            await asyncio.sleep(_RETRY_SECONDS)
