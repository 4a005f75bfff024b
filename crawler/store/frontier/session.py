"""A worker's connection. One transaction commits a batch and leases more URLs."""

import asyncio
import contextlib
import re
import struct
from collections import deque
from collections.abc import AsyncIterator, Collection
from typing import Any, LiteralString, NamedTuple

import psycopg
from psycopg import sql

from crawler.core import zstd
from crawler.core.records import Document
from crawler.core.urls import key_of
from crawler.store import queries
from crawler.store.frontier import commit
from crawler.store.frontier.batch import Batch, LeasedUrl, RobotsFile, SlotGrant
from crawler.store.repository import stored_pages
from crawler.store.server.database import Address, translated_errors
from crawler.web.fetch.responses import Response

_SQL = queries.beside(__file__)
_WORKER_EXPIRED = "OC001"
_DEADLOCK_RETRIES = 5
_ANSWERING = ("add_links", "acquire_slots", "leased_urls")
_MOST_KNOWN_HOSTS = 20_000
_ID = re.compile(r"-?[0-9]{1,19}")
_MOST_HEARD = 100  # between two commits, so that learning costs no more among many workers


class WorkerExpiredError(Exception):
    """This worker was silent for too long. Its URLs are another's now, and it may not commit."""


class Grant(NamedTuple):
    urls: list[LeasedUrl]
    slots: dict[str, SlotGrant]  # by host


class StoredPage(NamedTuple):
    document: Document  # without its links
    links: list[tuple[int, int, int]]  # the id of each one's URL, and its span
    content_hash: str
    is_relevant: bool
    is_outdated: bool  # an earlier release read it
    has_response: bool


@contextlib.asynccontextmanager
async def open_session(address: Address, worker: int, *, shares_pages: bool) -> AsyncIterator["Session"]:
    with translated_errors(address):
        connection = await psycopg.AsyncConnection.connect(address.conninfo, autocommit=True)
        try:
            for setup in (address.session_setup, _SQL["prepare_session"], queries.frontier_functions()):
                await connection.execute(setup)
            session = Session(connection, address, worker)
            if shares_pages:
                await session.share_pages()
            yield session
        finally:
            await connection.close()


class Session:
    def __init__(self, connection: psycopg.AsyncConnection[Any], address: Address, worker: int) -> None:
        self._connection, self._address = connection, address
        self._worker = worker
        self._busy = asyncio.Lock()
        self._known_hosts: set[str] = set()
        self._topic: str | None = None
        self._missed = Batch(pools_evidence=False)  # evidence for rows that another worker was changing
        self._heard_of: deque[int] = deque(maxlen=_MOST_HEARD)

    async def share_pages(self) -> None:
        """From now on, announce this worker's pages and hear of the others'."""
        self._topic = f"ontocrawl {key_of(self._address.schema)}"
        self._connection.add_notify_handler(self._hear)
        await self._connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(self._topic)))

    def _hear(self, notice: psycopg.Notify) -> None:
        if notice.pid != self._connection.info.backend_pid:
            # Any role that may connect can send one.
            ids = (int(word) for word in notice.payload.split() if _ID.fullmatch(word))
            self._heard_of.extend(each for each in ids if each.bit_length() < 64)

    async def others_pages(self, *, is_whole: bool) -> list[stored_pages.Recalled]:
        """Those heard of since the last call."""
        if not self._heard_of:
            return []
        wanted = {"ids": list(self._heard_of), "is_whole": is_whole}
        self._heard_of.clear()
        return list(map(stored_pages.as_recalled, await self._read(stored_pages.SQL["recall"], wanted)))

    async def robots(self, origin: str) -> tuple[RobotsFile, float] | None:
        """The stored robots.txt, and for how many more seconds it is good."""
        rows = await self._read(_SQL["robots"], [origin])
        return (RobotsFile(*rows[0][:4]), rows[0][4]) if rows else None

    async def origins_that_answered(self, most: int, apart_from: str | None) -> dict[str, str]:
        """With the kind of answer that each gave for its robots.txt."""
        return dict(await self._read(_SQL["origins_that_answered"], [apart_from, most]))

    async def is_stored(self, url: str) -> bool:
        return bool(await self._read(_SQL["is_stored"], [key_of(url)]))

    async def stored_page(self, url: str) -> StoredPage | None:
        for row in await self._read(_SQL["stored_page"], [key_of(url)]):
            is_relevant, is_outdated, has_response, content_hash, link_ids, spans, *columns = row
            links = [(link_ids[place], start, end) for place, start, end in struct.iter_unpack("<3I", spans)]
            return StoredPage(
                stored_pages.as_document(columns), links, content_hash.hex, is_relevant, is_outdated, has_response
            )
        return None

    async def held_answer(self, url: str) -> tuple[Response, int] | None:
        """A suspect's last response, and the status of its first."""
        for final_url, first_status, message in await self._read(_SQL["held_answer"], [key_of(url)]):
            return Response.from_message(final_url, zstd.decompress(message)), first_status
        return None

    async def search_templates(self, site: str) -> list[list[Any]] | None:
        """For an entry of search_hosts. None while its search is being sought."""
        return next((row[0] for row in await self._read(_SQL["search_templates"], [site])), None)

    async def _read(self, query: LiteralString, parameters: Any) -> list[tuple[Any, ...]]:
        async with self._busy:
            with translated_errors(self._address):
                return await (await self._connection.execute(query, parameters)).fetchall()

    async def commit_and_lease(self, batch: Batch, wanted_urls: int, wanted_hosts: Collection[str]) -> Grant:
        batch.take_over_evidence(self._missed)
        if batch.pools_evidence:
            batch.fold_in_reranked()
        async with self._busy:
            for _ in range(_DEADLOCK_RETRIES):
                try:
                    return await self._commit_and_lease(batch, wanted_urls, wanted_hosts)
                except (psycopg.errors.DeadlockDetected, psycopg.errors.UniqueViolation):  # a clash over a row
                    await self._connection.rollback()
                except psycopg.Error as error:
                    if error.sqlstate == _WORKER_EXPIRED:
                        raise WorkerExpiredError("it had expired") from None
                    raise
            return await self._commit_and_lease(batch, wanted_urls, wanted_hosts)

    async def _commit_and_lease(self, batch: Batch, wanted_urls: int, wanted_hosts: Collection[str]) -> Grant:
        if has_begun := bool(bulk := list(commit.bulk_queries(batch))):
            await self._connection.execute("BEGIN")
        for name, arguments in bulk:
            await self._connection.execute(_SQL[name], arguments)

        new_hosts = commit.hosts_in(batch).union(wanted_hosts) - self._known_hosts
        worker = {"worker": self._worker}
        calls = dict(commit.opening_calls(batch, self._worker, new_hosts, self._topic))
        locked = dict(commit.locked_calls(batch, self._worker))
        if wanted_hosts:
            locked["acquire_slots"] = worker | {"wanted": list(map(key_of, wanted_hosts))}
        if locked and "add_links" not in locked:
            calls["lock_among_workers"] = {}
        calls |= locked
        afterwards: dict[str, commit.Arguments] = {"await_disk": worker}
        if wanted_urls:
            calls["lease" if locked else "poll"] = worker | {"wanted": wanted_urls}
            afterwards["leased_urls"] = worker
        results = await self._call(calls | {"postpone_flush": {}}, afterwards, has_begun=has_begun)

        self._missed = batch.evidence_for(*results.get("add_links", [((), ())])[0])
        if len(self._known_hosts) > _MOST_KNOWN_HOSTS:
            self._known_hosts.clear()
        self._known_hosts |= new_hosts
        grants = {host: SlotGrant(*grant) for host, *grant in results.get("acquire_slots", [])}
        return Grant(
            [LeasedUrl(*row) for row in results.get("leased_urls", [])],
            {host: grants[key_of(host)] for host in wanted_hosts if key_of(host) in grants},
        )

    async def _call(
        self, calls: dict[str, commit.Arguments], afterwards: dict[str, commit.Arguments], *, has_begun: bool
    ) -> dict[str, list[tuple[Any, ...]]]:
        """In one message, COMMIT included, so that the frontier lock is never held while waiting for this process."""
        steps = {**({} if has_begun else {"BEGIN": None}), **calls, "COMMIT": None, **afterwards}
        statements = [
            name if given is None else f"SELECT * FROM pg_temp.{name}({', '.join(f'{each} => %s' for each in given)})"
            for name, given in steps.items()
        ]
        values = [value for given in steps.values() if given for value in given.values()]
        cursor = psycopg.AsyncClientCursor(self._connection)
        await cursor.execute(
            ";".join(statements).encode(), [_literal(value) if isinstance(value, list) else value for value in values]
        )
        results = {}
        for name in steps:
            if name in _ANSWERING:
                results[name] = await cursor.fetchall()
            cursor.nextset()
        return results


def _literal(values: list[Any]) -> str:
    """An array in PostgreSQL's text form, which the driver then quotes. Its own list adapter is slower."""
    return "{" + ",".join([_ELEMENT[type(value)](value) for value in values]) + "}"


_ELEMENT: dict[type, Any] = {
    int: str,
    bool: str,
    float: lambda number: f"{number:.7g}" if abs(number) > 1e-30 else "0",  # a real refuses tinier ones
    str: lambda text: '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"',
    bytes: lambda data: f'"\\\\x{data.hex()}"',
    type(None): lambda _: "NULL",
}
