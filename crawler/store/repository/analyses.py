"""Stored ranks, topics and map positions. Reading computes nothing, and lists only pages still in the repository."""

import contextlib
import struct
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

from crawler.core.records import Document
from crawler.core.results import Rows
from crawler.core.urls import key_of
from crawler.store import queries
from crawler.store.repository.reports import snapshot
from crawler.store.server.database import Connection

if TYPE_CHECKING:
    from crawler.analysis.ranking import RankedPage
    from crawler.analysis.related import Node
    from crawler.analysis.tunnelling import Integers

_SQL = queries.beside(__file__)

Kind = Literal["links", "topics"]
MEASURES = ("pagerank", "hub", "authority")
PAGE_COLUMNS = ["domain", "url", *MEASURES, "in_links", "out_links", "title"]
SITE_COLUMNS = ["domain", "host", "pages", *MEASURES]
TOPIC_COLUMNS = ["domain", "topic", "pages", "words", "example_url"]
POINT_COLUMNS = ["domain", "url", "topic", "strength", "x", "y", "title"]

_INT4 = 23  # the type's oid


class State(NamedTuple):
    computed_at: datetime
    stale: bool


def state(connection: Connection, domain: str, kind: Kind) -> State | None:
    """None if it has not been computed."""
    return next((State(*row) for row in connection.execute(_SQL["state"], [domain, kind])), None)


def top_pages(connection: Connection, domain: str, by: str, top: int | None) -> Rows:
    """`by` is one of MEASURES."""
    return Rows(PAGE_COLUMNS, connection.execute(_SQL["top_pages"], {"domain": domain, "by": by, "top": top}))


def top_sites(connection: Connection, domain: str, by: str, top: int | None) -> Rows:
    """The sums are over the pages of the time."""
    return Rows(SITE_COLUMNS, connection.execute(_SQL["top_sites"], {"domain": domain, "by": by, "top": top}))


def topics(connection: Connection, domain: str) -> Rows:
    """The counts are of the pages of the time."""
    return Rows(TOPIC_COLUMNS, connection.execute(_SQL["topics"], {"domain": domain}))


def map_points(connection: Connection, domain: str, most: int | None) -> Rows:
    """A fair sample, and the same one each time."""
    return Rows(POINT_COLUMNS, connection.execute(_SQL["map_points"], {"domain": domain, "most": most}))


def domains_of(connection: Connection, url: str) -> dict[str, int]:
    """The domains whose repositories hold this page or a copy of it, with the id of the one that each holds."""
    return dict(connection.execute(_SQL["domains_of"], [key_of(url)]).fetchall())


class StoredGraph:
    """A domain's graph as last analysed, a few pages at a time. Use it within `snapshot`, since numbers change."""

    def __init__(self, connection: Connection, domain: str) -> None:
        self._connection, self._domain = connection, domain

    def number(self, page_id: int) -> int | None:
        return next((row[0] for row in self._connection.execute(_SQL["number"], [page_id, self._domain])), None)

    def read(self, numbers: Collection[int], parents: int | None) -> dict[int, "Node"]:
        import numpy as np

        from crawler.analysis.related import Node

        wanted = {"domain": self._domain, "numbers": list(numbers), "parents": parents}
        return {  # in a binary array, each element follows its length
            number: Node(host, *(np.frombuffer(array, ">i4")[1::2].astype(np.int64) for array in arrays))
            for number, host, *arrays in self._connection.execute(_SQL["nodes"], wanted, binary=True, prepare=False)
        }

    def pages(self, numbers: Sequence[int], top: int | None) -> list[tuple[int, str, str]]:
        """The number, URL and title of the first that are in the repository."""
        wanted = {"domain": self._domain, "numbers": list(numbers), "top": top}
        return self._connection.execute(_SQL["numbered_pages"], wanted).fetchall()


@contextlib.contextmanager
def analysing(connection: Connection, kind: Kind) -> Iterator[None]:
    """One transaction in which to read the repository and save results. A crawl and readers may go on meanwhile."""
    with snapshot(connection):
        connection.execute(_SQL[f"lock_{kind}"])
        yield


def member_ids(connection: Connection, domain: str) -> list[int]:
    """Ids are hashes, so the first are a fair sample."""
    return [row[0] for row in connection.execute(_SQL["member_ids"], [domain], binary=True).fetchall()]


def openings(connection: Connection, ids: Sequence[int], characters: int) -> list[Document]:
    """The start of each of these stored pages, in the same order."""
    rows = connection.execute(_SQL["openings"], [characters, list(ids)], binary=True)
    found = {page: Document(title, text, language=language) for page, title, text, language in rows}
    return [found[page] for page in ids]


def save_ranks(connection: Connection, domain: str, pages: Iterable["RankedPage"]) -> None:
    _replace(connection, domain, "links")
    with connection.cursor().copy(_SQL["copy_ranks"]) as copy:
        copy.set_types(["int8"] * 2 + ["float8"] * 3 + ["int4"] * 3 + ["bytea", "bytea", "text"])
        for page in pages:
            copy.write_row((*page[:-2], _binary_array(page.children), _binary_array(page.parents), domain))
    connection.execute("ANALYZE _rank")


def save_topics(
    connection: Connection,
    domain: str,
    words: Sequence[list[str]],
    placements: Iterable[tuple[int, int, float, float, float]],
) -> None:
    """Topics are numbered from 1. A placement is a page's id, topic, strength, x and y."""
    _replace(connection, domain, "topics")
    connection.cursor().executemany(_SQL["save_topic"], [(domain, *each) for each in enumerate(words, 1)])
    with connection.cursor().copy(_SQL["copy_placements"]) as copy:
        copy.set_types(["int8", "int4", "float8", "float8", "float8", "text"])
        for placement in placements:
            copy.write_row((*placement, domain))
    connection.execute("ANALYZE _placement, _topic")


def _replace(connection: Connection, domain: str, kind: Kind) -> None:
    connection.execute(_SQL[f"clear_{kind}"], [domain])
    connection.execute(_SQL["stamp"], [domain, kind])


def _binary_array(values: "Integers") -> bytes:
    """The driver would take far longer over millions of elements."""
    elements = values.astype(">i4").repeat(2)
    elements[::2] = 4
    return struct.pack(">5i", 1, 0, _INT4, len(values), 1) + elements.tobytes()
