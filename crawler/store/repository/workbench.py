"""What the workbench reads beyond the commands' reports, bounded or sampled wherever a page waits for it."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from crawler.core.results import Run
from crawler.core.urls import key_of
from crawler.store import queries
from crawler.store.repository import reports
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)


class CrawlState(NamedTuple):
    """Costs the same at any size."""

    version: int | None
    tried: int  # URLs that count against max_pages
    tolerance: int | None
    max_depth: int | None
    stamp: str  # differs whenever the repository may have changed
    pages: int
    queued: int
    run: Run | None

    @property
    def is_crawling(self) -> bool:
        return self.run is not None and self.run.ending is None


class Stretch(NamedTuple):
    """Some pages that were fetched one after another."""

    pages: int
    until: datetime
    harvest_rate: float
    mean_rel_val: float


class Reach(NamedTuple):
    depth: int
    parent_level: int
    pages: int
    relevant: int


class ListedPage(NamedTuple):
    id: int
    url: str
    title: str
    rel_val: float


class Branch(NamedTuple):
    url: str
    parent_url: str | None
    depth: int
    rel_val: float
    title: str


class Edge(NamedTuple):
    source_url: str
    target_url: str
    hops: int


class DeadSeed(NamedTuple):
    url: str
    reason: str


def crawl_state(connection: Connection) -> CrawlState:
    return CrawlState._make([*one_row(connection, _SQL["crawl_state"]), reports.last_run(connection)])


def _sample(share: float) -> dict[str, int]:
    return {"last_id": min(int(share * 2**64) - 2**63, 2**63 - 1)}


def series(connection: Connection, parts: int, share: float) -> dict[str, list[Stretch]]:
    """By domain, from about that share of the pages."""
    found: dict[str, list[Stretch]] = {}
    for name, *row in connection.execute(_SQL["series"], {"parts": parts} | _sample(share)):
        found.setdefault(name, []).append(Stretch(*row))
    return found


def dead_seeds(connection: Connection, most: int) -> list[DeadSeed]:
    """Seeds that were tried and gave no page, those with the commonest reason first."""
    return [DeadSeed(*row) for row in connection.execute(_SQL["dead_seeds"], [most])]


def reach(connection: Connection) -> list[Reach]:
    return [Reach(*row) for row in connection.execute(_SQL["reach"])]


def best_pages(connection: Connection, domain: str, most: int) -> list[ListedPage]:
    return [ListedPage(*row) for row in connection.execute(_SQL["best_pages"], {"domain": domain, "most": most})]


def rel_vals(connection: Connection, domain: str, share: float) -> list[float]:
    return [row[0] for row in connection.execute(_SQL["rel_vals"], {"domain": domain} | _sample(share)).fetchall()]


def term_pages(connection: Connection, domain: str, share: float) -> dict[str, int]:
    """On how many pages of the sample each term matches."""
    return dict(connection.execute(_SQL["term_pages"], {"domain": domain} | _sample(share)).fetchall())


def pages(connection: Connection, domain: str, urls: Sequence[str]) -> dict[str, ListedPage]:
    """Those that are stored."""
    return {page.url: page for page in pages_by_id(connection, domain, list(map(key_of, urls)))}


def pages_by_id(connection: Connection, domain: str, ids: list[int]) -> list[ListedPage]:
    """Those that are stored, in the order given."""
    found = {row[0]: ListedPage(*row) for row in connection.execute(_SQL["pages"], {"domain": domain, "ids": ids})}
    return [found[page] for page in ids if page in found]


def branch(connection: Connection, domain: str, url: str) -> Branch | None:
    """A page's row of the RPaT."""
    rows = connection.execute(_SQL["branch"], {"domain": domain, "url": url, "id": key_of(url)})
    return next((Branch(*row) for row in rows), None)


def edges_among(connection: Connection, ids: Sequence[int]) -> list[Edge]:
    return [Edge(*row) for row in connection.execute(_SQL["edges_among"], {"ids": list(ids)})]


def waiting_links(connection: Connection, url: str) -> tuple[int, int]:
    """How many of a page's links are queued, and how many parked."""
    return one_row(connection, _SQL["waiting_links"], [key_of(url)])


def hurry_links(connection: Connection, urls: Sequence[str]) -> int:
    """Within `Control.change`: sends these pages' queued links to the front. Returns how many."""
    return connection.execute(_SQL["hurry"], [list(map(key_of, urls))]).rowcount
