"""What the stored pages link to, and which link to them. Nothing here writes."""

import struct
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from crawler.core.records import Document, Link
from crawler.core.urls import key_of
from crawler.store import queries
from crawler.store.repository.stored_pages import as_document
from crawler.store.server.database import Connection

_SQL = queries.beside(__file__)


class CitingPage(NamedTuple):
    url: str
    is_hub: bool
    relevant_links: int
    strength: float  # that number, times its share of the page's links
    best_target: str


def page(connection: Connection, url: str) -> tuple[str, Document] | None:
    """The final URL, and the page without its links."""
    for final, nofollow, *columns in connection.execute(_SQL["page"], [key_of(url)]):
        return final, replace(as_document(columns), nofollow=nofollow)
    return None


def links(connection: Connection, url: str, *, only_untried: bool = False) -> list[Link]:
    for spans, targets, untried in connection.execute(_SQL["links"], [key_of(url)]):
        return [
            Link(targets[place], start, end)
            for place, start, end in struct.iter_unpack("<III", spans)
            if targets[place] and (untried[place] or not only_untried)
        ]
    return []


def final_urls(connection: Connection, addresses: Iterable[str]) -> list[str]:
    """Where those of these URLs that redirect end."""
    return [row[0] for row in connection.execute(_SQL["final_urls"], [list(map(key_of, addresses))])]


def citing(connection: Connection, domain: str, many: int, most: int) -> list[CitingPage]:
    """The `most` best hubs, which link to `many` relevant pages, and as many others that link to the best pages."""
    rows = connection.execute(_SQL["citing"], {"domain": domain, "many": many, "most": most})
    return [CitingPage(*row) for row in rows]


def backlinks(connection: Connection, url: str, domain: str, most: int) -> list[str]:
    rows = connection.execute(_SQL["backlinks"], {"id": key_of(url), "domain": domain, "most": most})
    return [row[0] for row in rows]
