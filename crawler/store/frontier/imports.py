"""The list of an import's records, which lives in the database so that no archive is too large for memory."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from crawler.core.urls import hash_of
from crawler.store import queries
from crawler.store.frontier.batch import State
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)
_COLUMN_TYPES = "int8 int8 text text text timestamptz int8 text int8[] int8[] int8 bytea bool int8 int8".split()  # noqa: SIM905
_MOST_TRIES = 5  # captures of one URL, from the newest back, in case they turn out to give no page

# Fates. Any other is the reason for which a capture gave no page.
PAGE, REDIRECT = "page", "redirect"
UNCHANGED = "same as the stored page"
NOT_RELEVANT = "not relevant"
KNOWN = "no newer than what the repository has seen"
OLDER = "another capture of its URL is newer"
CUT = "truncated, and a whole page of its URL is known"
NO_ORIGINAL = "revisit whose original is in none of these files"
IDLE_REDIRECT = "redirect to no relevant page"
TAKEN = frozenset([PAGE, REDIRECT, UNCHANGED])
_FINAL = [*TAKEN, NOT_RELEVANT]  # after these, no older capture of the URL is tried

NO_SOURCE = -1
TRUNCATED = "truncated in the archive"  # starts the `reason` of such a page's URL


class Due(NamedTuple):
    """A capture that is to be read."""

    source: int  # the place of the record that has its body
    place: int
    url: str
    captured_at: datetime
    precedence: int
    message: bytes | None  # all of it if there is no source, and else a revisit's own head
    is_truncated: bool
    source_precedence: int | None  # shows that the file still has that record there


class LastVisit(NamedTuple):
    state: State | None = None  # None unless the URL has content
    digest: int | None = None
    was_tried: bool = False
    captured_at: datetime | None = None
    precedence: int | None = None


class Segment(NamedTuple):
    number: int | None
    total_length: int | None
    place: int
    length: int


class RecordList:
    """It lasts as long as the connection."""

    def __init__(self, connection: Connection, *, only_relevant: bool) -> None:
        self._connection = connection
        self._rules = {"only_relevant": only_relevant, "final": _FINAL, "most": _MOST_TRIES}
        self._rules |= {"known": KNOWN, "older": OLDER, "dropped": IDLE_REDIRECT, "cut": CUT, "truncated": TRUNCATED}
        connection.execute(_SQL["create_list"])

    def add(self, rows: Iterable[tuple[object, ...]]) -> None:
        """Each is a place, the key of a URL, any reason to refuse that URL, and the fields of an Entry."""
        with self._connection.cursor().copy(_SQL["list"]) as copy:
            copy.set_types(_COLUMN_TYPES)
            for row in rows:
                copy.write_row(row)

    def close(self, not_get: str) -> None:
        """Once every record is listed: rules out the captures that need not be read."""
        self._analyze()
        self._connection.execute(_SQL["resolve_revisits"])  # first, since a GET may revisit the answer to a POST
        self._connection.execute(_SQL["rule_out_other_methods"], [not_get])
        self._connection.execute(_SQL["rule_out_problems"], [NO_ORIGINAL])
        self._connection.execute(_SQL["rule_out_truncated"], self._rules)
        self._connection.execute(_SQL["rule_out_older"], self._rules)
        self._connection.execute(_SQL["adopt_unreached"], self._rules)

    def _analyze(self) -> None:
        self._connection.execute("ANALYZE archive_record (place, url_id, fate, kind, url, problem), _capture")

    def choose(self) -> int:
        """Begins a round, and returns the number of its captures. Each must be given a fate before the next."""
        self._analyze()
        self._connection.execute("TRUNCATE due")
        return self._connection.execute(_SQL["choose"], self._rules, prepare=False).rowcount

    def due(self) -> Iterator[Due]:
        """In the order of their sources."""
        last = (NO_SOURCE, -1)
        while rows := self._connection.execute(_SQL["due"], last).fetchall():
            yield from map(Due._make, rows)
            last = rows[-1][:2]

    def later_segments(self, first: int, *, too_large: int) -> list[Segment]:
        """`too_large` stands for the length of one that was not kept."""
        rows = self._connection.execute(_SQL["segments"], {"first": first, "too_large": too_large})
        return list(map(Segment._make, rows))

    def joined(self, segments: list[Segment]) -> bytes:
        return bytes(one_row(self._connection, _SQL["joined_segments"], [[each.place for each in segments]])[0])

    def last_visits(self, urls: list[str]) -> list[LastVisit]:
        ids = list(map(hash_of, urls))
        # Not prepared, or a plan made for empty tables would stay.
        rows = self._connection.execute(_SQL["last_visits"], [ids], prepare=False)
        found = {row[0]: LastVisit(*row[1:]) for row in rows}
        return [found.get(each, LastVisit()) for each in ids]

    def set_fates(self, fates: Mapping[int, str]) -> None:
        self._connection.execute(_SQL["set_fates"], {"places": list(fates), "fates": list(fates.values())})

    def finish(self) -> None:
        """Once a round has found nothing to read."""
        self._connection.execute(_SQL["drop_redirects"], self._rules)
        self._connection.execute(_SQL["rule_out_rest"], [OLDER])

    def count_fates(self) -> dict[str, int]:
        """The commonest first."""
        return dict(self._connection.execute(_SQL["fates"]).fetchall())


def drop_outdated_opinions(connection: Connection) -> None:
    connection.execute(_SQL["drop_opinions"])


def keep_workers_alive(connection: Connection) -> None:
    """They commit nothing while the files are listed, and `status` would call them silent."""
    connection.execute("UPDATE _worker SET heartbeat = clock_timestamp()")


def roots(connection: Connection) -> list[int]:
    return list(one_row(connection, _SQL["roots"])[0])


def exist(connection: Connection) -> bool:
    """Whether anything has been imported."""
    return bool(one_row(connection, _SQL["exist"])[0])
