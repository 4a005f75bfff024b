"""Checkpoints of the repository, and what has changed between them.

A build is the checkpoint at the end of a command. An export records one too, so that the next knows what it held.
"""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import psycopg
from psycopg import sql

from crawler.core.errors import InputError
from crawler.core.results import Rows
from crawler.store import queries
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)


class Point(NamedTuple):
    """One end of a comparison. The empty repository has none of these."""

    at: datetime | None
    build: int | None
    version: int | None


def _ask(connection: Connection, name: str, parameters: Any = None) -> Any:
    return one_row(connection, _SQL[name], parameters)[0]


def record(connection: Connection, command: str | None = None) -> None:
    """With a command, the checkpoint is a build."""
    with connection.transaction():
        connection.execute(_SQL["lock"])
        connection.execute(_SQL["record"], {"command": command}, prepare=False)


def record_if_behind(connection: Connection) -> None:
    """For what a label, or a crawl that is running or was killed, has done since the last build."""
    if _ask(connection, "is_behind") and _ask(connection, "may_record"):
        record(connection)


def record_new_version(connection: Connection) -> None:
    """Before a crawl, so that the effect of new tables is known apart from the pages that it will fetch."""
    if _ask(connection, "has_new_version"):
        record(connection)


def record_break(connection: Connection) -> None:
    connection.execute(_SQL["record_break"])


def mark_upgrade_as_break(connection: Connection) -> None:
    """In the transaction that migrates a backup. What it records is dated now, but shows the backup's old state."""
    connection.execute(_SQL["mark_upgrade_as_break"])


def record_upgrade(connection: Connection) -> None:
    if one_row(connection, "SELECT version IS NOT NULL FROM _crawl")[0]:
        record(connection, "upgrade")
        connection.execute(_SQL["record_earlier_losses"])


@contextlib.contextmanager
def holding_off_others(recorder: Connection) -> Iterator[None]:
    recorder.execute(_SQL["lock_session"])
    try:
        yield
    finally:
        if not recorder.closed:
            recorder.execute(_SQL["unlock_session"])


def record_snapshot(reader: Connection, recorder: Connection) -> bool:
    """Records what the reader's transaction sees, and commits that at once. Returns False if the role may not write.

    The reader's snapshot must have been taken within `holding_off_others`.
    """
    if not _ask(recorder, "may_record"):
        return False
    (name,) = one_row(reader, "SELECT pg_export_snapshot()")
    with recorder.transaction():
        recorder.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        recorder.execute(sql.SQL("SET TRANSACTION SNAPSHOT {}").format(name))
        record(recorder)
    return True


def is_behind(connection: Connection) -> bool:
    return bool(_ask(connection, "is_behind"))


def next_since(connection: Connection) -> datetime:
    """Whatever the last checkpoint lacks will have changed since this time."""
    moment: datetime = _ask(connection, "next_since")
    return moment.astimezone(UTC)


def is_broken(connection: Connection, since: datetime) -> bool:
    return bool(_ask(connection, "is_broken", [since]))


def changed_since(connection: Connection, since: datetime, *, with_responses: bool) -> list[int]:
    return list(_ask(connection, "changed_since", {"since": since, "with_responses": with_responses}))


def may_have_left(connection: Connection, since: datetime, wanted: Mapping[str, Any]) -> list[tuple[int, str | None]]:
    """Pages that an earlier export with this filter may have held, and why each has left its domain, if it has."""
    return connection.execute(_SQL["may_have_left"], {"since": since, **wanted}).fetchall()


def ends(connection: Connection, before: str | None, after: str | None) -> list[Point]:
    try:
        return [Point(*row) for row in connection.execute(_SQL["ends"], [before, after])]
    except psycopg.errors.InvalidParameterValue as error:
        raise InputError(f"{error.diag.message_primary}.") from None


def between(connection: Connection, before: str | None, after: str | None, domains: Sequence[str]) -> Rows:
    columns = ["domain", "change", "url", "title", "rel_val_before", "rel_val", "reason"]
    wanted = {"before": before, "after": after, "domains": list(domains)}
    return Rows(columns, connection.execute(_SQL["changes"], wanted))


def builds(connection: Connection) -> Rows:
    return Rows(["build", "at", "command", "version", "pages"], connection.execute(_SQL["builds"]))


def domains(connection: Connection) -> list[str]:
    """Of every version."""
    return [name for (name,) in connection.execute(_SQL["domains"])]
