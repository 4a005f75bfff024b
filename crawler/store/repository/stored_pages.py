"""Stored pages as a strategy learns from them, and as a replay meets them."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from crawler.core.records import Document, Link, Metadata
from crawler.core.urls import key_of
from crawler.store import queries
from crawler.store.server.database import Connection, one_row

SQL = queries.beside(__file__)
_LATEST = {"nothing": 0, "titles": 10_000, "pages": 1_000}
_BATCH = 100


class Recalled(NamedTuple):
    url: str
    document: Document
    rel_vals: list[float]
    domains: list[int]  # those that it is relevant to
    depth: int
    level: int


class StoredOutcome(NamedTuple):
    state: str  # as in the table _url
    tried: bool
    target: str | None  # of its redirect
    pattern: int | None  # of its page
    listed: list[str] | None
    are_listings: list[bool] | None


def as_document(row: Sequence[Any]) -> Document:
    """Without its links."""
    title, text, boilerplate, language, reservations, authors, published, modified, *declared = row
    metadata = Metadata(published, modified, tuple(authors or ()), *declared)
    return Document(
        title, text, frozenset(boilerplate), language=language, metadata=metadata, reservations=frozenset(reservations)
    )


def as_recalled(row: Sequence[Any]) -> Recalled:
    url, title, language, nofollow, rel_vals, domains, depth, level, text, boilerplate, targets, spans = row
    places = struct.iter_unpack("<3I", spans or b"")
    links = [Link(targets[place], start, end) for place, start, end in places if targets[place]]
    document = Document(title, text or "", frozenset(boilerplate or ()), links, language, nofollow=nofollow)
    return Recalled(url, document, rel_vals, domains, depth, 0 if domains else level)


def recall(connection: Connection, ids: Sequence[int], *, is_whole: bool) -> Iterator[Recalled]:
    """Those of these pages that are stored, in this order. Unless whole, they have no text or links."""
    step = _BATCH if is_whole else len(ids) + 1
    for start in range(0, len(ids), step):
        wanted = {"ids": list(ids[start : start + step]), "is_whole": is_whole}
        yield from map(as_recalled, connection.execute(SQL["recall"], wanted).fetchall())


def latest(connection: Connection, kind: str) -> Iterator[Recalled]:
    """The oldest first."""
    ids = [row[0] for row in connection.execute(SQL["latest"], [_LATEST[kind]])]
    return recall(connection, ids[::-1], is_whole=kind == "pages")


def outcome(connection: Connection, url: str) -> StoredOutcome | None:
    return next((StoredOutcome(*row) for row in connection.execute(SQL["outcome"], [key_of(url)])), None)


def count_pages(connection: Connection) -> int:
    return int(one_row(connection, SQL["count_pages"])[0])


def tried(connection: Connection) -> list[tuple[int, bool, list[int]]]:
    """Each URL that counts against max_pages, in the order of the commits: its id, if it is a page, its domains."""
    return connection.execute(SQL["tried"]).fetchall()
