"""What became of each seed."""

from collections.abc import Iterable
from typing import NamedTuple

from crawler.core.urls import key_of
from crawler.store import queries
from crawler.store.server.database import Connection

_SQL = queries.beside(__file__)


class Outcome(NamedTuple):
    is_fetched: bool
    will_be_retried: bool
    reason: str | None


def outcomes(connection: Connection, urls: Iterable[str]) -> dict[str, Outcome]:
    """Of those that a crawl has tried."""
    return {url: Outcome(*row) for url, *row in connection.execute(_SQL["outcomes"], [list(map(key_of, urls))])}
