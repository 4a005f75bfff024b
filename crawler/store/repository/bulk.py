"""Stored pages in bulk: their term counts, their links and which domains they belong to."""

import contextlib
import operator
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from psycopg import sql

from crawler.analysis.former_links import with_former_links
from crawler.analysis.tunnelling import Integers, LinkGraph
from crawler.store import queries
from crawler.store.server.database import Address, Connection, connect, one_row

_SQL = queries.beside(__file__)
_COUNT_BATCH = 5_000


class Counts(NamedTuple):
    """One entry for each page and matched term. `page` is a place in the batch."""

    page: Integers
    term: Integers
    occurrences: Integers
    strength: NDArray[np.float64]


class PageFilter(NamedTuple):
    """Passes the pages that hold one of these terms, or lie above one of these limits, by the active ids."""

    terms: list[int]
    limits: list[float]


class CountBatch(NamedTuple):
    ids: Sequence[int]
    counts: Counts
    factors: Sequence[bytes]  # for `array_elements`; like the summaries, empty if an earlier release scored the page
    summaries: Sequence[bytes]


class Identity(NamedTuple):
    url: str
    content_hash: bytes
    noindex: bool
    canonical_id: int | None
    named_by: list[int]  # the copies of it that name it as canonical


@dataclass(frozen=True)
class Membership:
    """Where pages stand, by id. The dictionaries go by domain."""

    relevant: dict[str, dict[int, float]]
    members: dict[str, set[int]]
    reached: set[int]


def array_elements(arrays: Sequence[bytes], kind: str) -> tuple[NDArray[Any], Integers]:
    """All the elements of binary arrays, and the length of each array."""
    element = np.dtype([("size", ">i4"), ("value", f">{kind}")])
    lengths = np.fromiter(map(len, arrays), np.int64, len(arrays)) // element.itemsize
    return np.frombuffer(b"".join(arrays), element)["value"].astype(f"{kind[0]}8"), lengths


def count_batches(connection: Connection, page_filter: PageFilter | None) -> Iterator[CountBatch]:
    """Within a transaction. Changes made after this call are not seen."""
    cursor = connection.cursor("stored_counts", binary=True).execute(
        _SQL["counts"], {"all": page_filter is None} | (page_filter or PageFilter([], []))._asdict()
    )

    def batches() -> Iterator[CountBatch]:
        with cursor:
            while rows := cursor.fetchmany(_COUNT_BATCH):
                ids, terms, occurrences, strengths, factors, summaries = zip(*rows, strict=True)
                term, lengths = array_elements(terms, "i4")
                page = np.arange(len(ids)).repeat(lengths)
                counts = Counts(page, term, array_elements(occurrences, "i4")[0], array_elements(strengths, "f8")[0])
                yield CountBatch(ids, counts, factors, summaries)

    return batches()


def identities(connection: Connection, ids: Iterable[int]) -> dict[int, Identity]:
    rows = connection.execute(_SQL["identities"], [list(ids)], binary=True).fetchall()
    return {row[0]: Identity(*row[1:]) for row in rows}


class StoredLinks:
    """The stored links. A page's place in `ids`, which ascend, is its number in the graph."""

    def __init__(self, connection: Connection) -> None:
        rows = sorted(connection.execute(_SQL["graph"], binary=True).fetchall(), key=operator.itemgetter(0))
        page_ids, links = zip(*rows, strict=True) if rows else [(), ()]
        self.ids: Integers = np.array(page_ids, np.int64)
        self._aliases: dict[int, int] = dict(connection.execute(_SQL["aliases"], binary=True).fetchall())
        self._listings: dict[int, list[int]] = dict(connection.execute(_SQL["listings"], binary=True).fetchall())
        self._numbers = Numbering(self.ids, self._aliases)
        link_ids, lengths = array_elements(links, "i8")
        targets = self._numbers.of(link_ids)
        is_page = targets >= 0
        self._starts = np.append(0, is_page.cumsum())[np.append(0, lengths.cumsum())]
        self._targets = targets[is_page]
        self._former = connection.execute(_SQL["former_links"], binary=True).fetchall()
        self._links = (link_ids, lengths) if self._former else None
        self._next_hops = connection.execute(_SQL["next_hops"], binary=True).fetchall() if self._former else []

    def graph(self, seeds: Iterable[int]) -> LinkGraph:
        unread = dict(self._listings)
        starts_at = [self._aliases.get(seed, seed) for seed in seeds]
        for start in starts_at:
            starts_at += [self._aliases.get(listed, listed) for listed in unread.pop(start, [])]
        numbers = np.unique(self._numbers.of(np.array(starts_at, np.int64)))
        return LinkGraph(self._starts, self._targets, numbers[numbers >= 0])

    def graph_with_former_links(self, seeds: Iterable[int]) -> tuple[LinkGraph, Integers]:
        """The pages as they were follow the pages as they are. Also returns the cost of crossing each of those."""
        if self._links is None:
            return self.graph(seeds), np.zeros(0, np.int64)
        return with_former_links(self.ids, *self._links, self._former, self._next_hops, self._listings, seeds)


@contextlib.contextmanager
def web_meanwhile(connection: Connection, address: Address) -> Iterator[Future[StoredLinks]]:
    """Loads the links on a second connection, as this one's transaction sees them, while other work goes on."""
    (snapshot,) = one_row(connection, "SELECT pg_export_snapshot()")

    def load() -> StoredLinks:
        with connect(address) as second, second.transaction():
            second.execute(
                sql.SQL("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT {}").format(snapshot)
            )
            return StoredLinks(second)

    with ThreadPoolExecutor(1) as thread:
        yield thread.submit(load)


class Numbering:
    """From a URL's id to the number of its page, through any redirect; -1 if there is none."""

    def __init__(self, sorted_ids: Integers, aliases: dict[int, int]) -> None:
        self._index(sorted_ids, np.arange(len(sorted_ids)))
        keys = np.append(sorted_ids, np.array(list(aliases), np.int64))
        numbers = np.append(np.arange(len(sorted_ids)), self.of(np.array(list(aliases.values()), np.int64)))
        order = keys.argsort()
        self._index(keys[order], numbers[order])

    def _index(self, keys: Integers, numbers: Integers) -> None:
        """Ids are hashes, so their top bits say nearly where each stands, which is far quicker than bisecting."""
        self._keys, self._numbers = np.append(keys, 2**63 - 1), np.append(numbers, -1)
        self._half = 2 ** (len(keys).bit_length() + 1)
        self._shift = 63 - (len(keys).bit_length() + 1)
        self._firsts = keys.searchsorted(np.arange(-self._half, self._half) << self._shift)

    def of(self, ids: Integers) -> Integers:
        places = self._firsts[(ids >> self._shift) + self._half]
        short = np.flatnonzero(self._keys[places] < ids)
        while len(short):
            places[short] += 1
            short = short[self._keys[places[short]] < ids[short]]
        return np.where(self._keys[places] == ids, self._numbers[places], -1)


def membership(connection: Connection) -> Membership:
    rows = connection.execute(_SQL["relevant"], binary=True).fetchall()
    return Membership(
        {name: dict(zip(ids, rel_vals, strict=True)) for name, ids, rel_vals, _ in rows},
        {name: set(members) for name, *_, members in rows},
        set(connection.execute(_SQL["reached"], binary=True).fetchall()[0][0]),
    )


def rel_vals(connection: Connection) -> NDArray[np.float64]:
    """A row for each page, numbered as in `StoredLinks`, and a column for each domain. There must be a page."""
    rows = [row[0] for row in connection.execute(_SQL["rel_vals"], binary=True).fetchall()]
    return array_elements(rows, "f8")[0].reshape(len(rows), -1)


def rel_vals_by_page(connection: Connection, domain_id: int) -> dict[int, float]:
    return dict(connection.execute(_SQL["rel_vals_of_domain"], [domain_id], binary=True).fetchall())


def queued(connection: Connection) -> int:
    return int(one_row(connection, _SQL["queued"])[0])
