"""What harvesters see: each page that is or has been in the repository, with the date of its last change."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from crawler.store import queries
from crawler.store.repository.exports import OPENING_LENGTH, Description, description, terms_by_id
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)
_MANY_CHANGES = 1_000


class Entry(NamedTuple):
    id: int
    datestamp: datetime
    domains: list[str]  # empty: deleted
    all_domains: list[str]  # those too that it has left


class Range(NamedTuple):
    """The entries after (datestamp, id) in that order, up to a time, that are or have been in a domain."""

    datestamp: datetime
    id: int
    until: datetime
    domain: str | None


def update(connection: Connection) -> None:
    """Quick if the repository has not changed."""
    if not connection.execute(_SQL["signature_if_due"]).rowcount:
        return
    with connection.transaction():
        connection.execute(_SQL["lock_for_update"])
        for (signature,) in connection.execute(_SQL["signature_if_due"]):  # another may have done it meanwhile
            started = time.monotonic()
            if connection.execute(_SQL["update"]).rowcount >= _MANY_CHANGES:
                connection.execute("ANALYZE _catalogue")
            connection.execute(_SQL["note_update"], [signature, time.monotonic() - started])


@contextlib.contextmanager
def reading(connection: Connection) -> Iterator[datetime]:
    """Holds updates off, and yields a time: every change that is not yet in the catalogue will get a later date."""
    with connection.transaction():
        connection.execute(_SQL["lock_for_reading"])
        yield one_row(connection, "SELECT clock_timestamp()")[0]


def namespace(connection: Connection) -> str:
    return str(one_row(connection, "SELECT name FROM _oai_namespace")[0])


def earliest(connection: Connection) -> datetime:
    moment: datetime = one_row(connection, _SQL["earliest"])[0]
    return moment


def count(connection: Connection, wanted: Range) -> int:
    return int(one_row(connection, _SQL["count"], wanted._asdict())[0])


def entries(connection: Connection, wanted: Range, limit: int) -> list[Entry]:
    return [Entry(*row) for row in connection.execute(_SQL["entries"], wanted._asdict() | {"limit": limit})]


def entry(connection: Connection, page_id: int) -> Entry | None:
    return next((Entry(*row) for row in connection.execute(_SQL["entry"], [page_id])), None)


def descriptions(connection: Connection, wanted: Sequence[Entry]) -> dict[int, Description]:
    """Of those that are not deleted."""
    domains = {each.id: each.domains for each in wanted if each.domains}
    rows = connection.execute(_SQL["pages"], [OPENING_LENGTH, list(domains)], binary=True).fetchall()
    if not rows:
        return {}
    version = rows[0][-3]  # a rescore changes all pages at once
    terms = terms_by_id(connection, version, list({term_id for row in rows for term_id in row[-2]}))
    return {page: description(facts, domains[page], ids, strengths, terms) for page, *facts, _, ids, strengths in rows}
