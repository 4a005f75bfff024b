"""What is stored about single URLs and pages. It loads no numpy, so that `explain` starts quickly."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from crawler.core.records import MEANING_TERM, Document
from crawler.core.results import Step
from crawler.core.urls import key_of
from crawler.store import queries
from crawler.store.repository.neighbours import final_urls
from crawler.store.repository.stored_pages import as_document
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)
_TEXT_BATCH = 250

MOST_LINKERS = 10_000  # pages whose links are read; an index of links would cost every crawl dearly


class KnownUrl(NamedTuple):
    url: str
    state: str
    reason: str | None
    http_status: int | None
    is_reached: bool
    depth: int | None
    parent_level: int | None
    cost: int | None  # of the tunnel up to here, in quarter steps; None unless tunnelling is adaptive
    noindex: bool | None
    wait: timedelta


class Linker(NamedTuple):
    url: str
    depth: int | None
    level: int | None
    cost: int | None
    nofollow: bool


class StoredScore(NamedTuple):
    domain: str
    rel_val: float
    rel_lmt: float
    relevant: bool
    excluded: str | None
    version: int
    copy_kept: str | None


class Rules(NamedTuple):
    tolerance: int
    max_depth: int
    roots: list[int]  # the seeds and the imported pages
    is_unfinished: bool
    adaptive_tunnelling: bool


def known_url(connection: Connection, url: str) -> KnownUrl | None:
    return next((KnownUrl(*row) for row in connection.execute(_SQL["url"], [key_of(url)])), None)


def final_url(connection: Connection, url: str) -> str:
    """Where a URL's redirects are known to end."""
    return next(iter(final_urls(connection, [url])), url)


def path(connection: Connection, url: str) -> list[Step]:
    """The stored pages from a seed or an imported page to this URL."""
    return [Step(*row) for row in connection.execute(_SQL["path"], {"id": key_of(url)})]


def best_linker(connection: Connection, url: str) -> tuple[Linker | None, bool]:
    """Among the pages likeliest to link here; and whether those were all that are stored."""
    wanted = {"id": key_of(url), "folder": url.partition("?")[0].rpartition("/")[0] + "/", "most": MOST_LINKERS + 1}
    ids = [row[0] for row in connection.execute(_SQL["likely_linkers"], wanted, binary=True)]
    rows = connection.execute(_SQL["linkers"], wanted | {"pages": ids[:MOST_LINKERS]})
    return next((Linker(*row) for row in rows), None), len(ids) <= MOST_LINKERS


def scores(connection: Connection, url: str) -> dict[str, StoredScore]:
    return {row[0]: StoredScore(*row) for row in connection.execute(_SQL["scores"], {"id": key_of(url), "url": url})}


def parts(connection: Connection, url: str) -> list[tuple[str, str, float, int, float]]:
    """The page's rows of term_hits: domain, term, weight, occurrences and contribution."""
    return connection.execute(_SQL["parts"], {"id": key_of(url), "meaning": MEANING_TERM}).fetchall()


def documents(connection: Connection, ids: Sequence[int]) -> Iterator[tuple[int, str, Document]]:
    """The id, URL and document of those that are stored, in any order. The documents have no links."""
    for start in range(0, len(ids), _TEXT_BATCH):
        rows = connection.execute(_SQL["documents"], [list(ids[start : start + _TEXT_BATCH])], binary=True)
        for page_id, url, *columns in rows:
            yield page_id, url, as_document(columns)


def rules(connection: Connection) -> Rules:
    return Rules(*one_row(connection, _SQL["rules"]))
