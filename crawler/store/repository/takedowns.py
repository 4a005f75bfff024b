"""Removes what a site owner has asked to have removed, and keeps it from coming back.

A name is a URL, which covers its other spellings, or a host, which covers its subdomains and itself without `www.`.
"""

import contextlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.core import spellings
from crawler.core.urls import key_of
from crawler.inputs.scope import FORGOTTEN
from crawler.store import queries
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)


class Purged(NamedTuple):
    pages: int
    former_urls: list[str]  # of pages that had moved; their versions went too
    copies: list[str]  # other URLs that hold the same text
    redirecting: list[str]  # other URLs that redirect to them, and hold versions with other text


def forgotten(connection: Connection) -> list[str]:
    return [row[0] for row in connection.execute("SELECT DISTINCT name FROM _forgotten ORDER BY name")]


def stamp(connection: Connection) -> object:
    """Changes whenever something is forgotten."""
    return one_row(connection, "SELECT max(at) FROM _forgotten")


def urls_of_sites(connection: Connection, sites: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Within a transaction: those with or without `www.`, and whether each is or has been a page."""
    if hosts := [key_of(prefix + site) for site in sites for prefix in ("", "www.")]:
        with connection.cursor("urls_of_sites") as cursor:
            cursor.itersize = 10_000
            yield from cursor.execute(_SQL["urls_of_hosts"], [hosts])


def host_keys(connection: Connection, hosts: list[str]) -> list[int]:
    """Of the known hosts that these cover."""
    return [row[0] for row in connection.execute(_SQL["hosts"], [hosts])]


def has_moved(connection: Connection, old_url: str, new_url: str) -> bool:
    return bool(one_row(connection, _SQL["has_moved"], {"old": key_of(old_url), "new": key_of(new_url)})[0])


def remember(connection: Connection, names: list[str], asked_as: str) -> None:
    connection.execute(_SQL["remember"], {"asked_as": asked_as, "names": names})


@contextlib.contextmanager
def kept_in_force(connection: Connection) -> Iterator[None]:
    """Around the loading of a backup, which must not bring back what has been forgotten since it was made."""
    bans, names = connection.execute(_SQL["bans"]).fetchall(), forgotten(connection)
    yield
    if bans:
        connection.execute(_SQL["restore_bans"], queries.columns(bans))
        purge(connection, names)


def lift(connection: Connection, name: str) -> int:
    """In any spelling. The next crawl's check of its scope queues the URLs again."""

    def key(each: str) -> object:
        return spellings.address(each) if "/" in each else spellings.site_of(each)

    rows = connection.execute("SELECT name FROM _forgotten UNION SELECT asked_as FROM _forgotten").fetchall()
    names = [each for (each,) in rows if key(each) == key(name)]
    return connection.execute("DELETE FROM _forgotten WHERE ARRAY[name, asked_as] && %s::text[]", [names]).rowcount


def purge(connection: Connection, names: list[str]) -> Purged:
    """With the frontier lock. The text stays in the server's files until `erasing.erase_deleted_rows`."""

    def column(query: str) -> list[str]:
        return [row[0] for row in connection.execute(_SQL[query])]

    addresses = {spellings.address(name) for name in names if "/" in name}
    known = urls_of_sites(connection, {each.site for each in addresses})
    urls = [key_of(url) for url, _ in known if spellings.address(url) in addresses]
    hosts = host_keys(connection, [name for name in names if "/" not in name])
    connection.execute(_SQL["mark"], {"urls": urls, "hosts": hosts})
    connection.execute(_SQL["mark_twins"])
    others = column("mark_former_urls"), column("copies"), column("redirecting_versions")
    (deleted,) = one_row(connection, _SQL["count_marked"])
    connection.execute(_SQL["delete_marked"])
    connection.execute(_SQL["close_marked"], [FORGOTTEN])
    connection.execute(_SQL["drop_marks"])
    connection.execute("SELECT pg_temp.recompute_paths()")
    return Purged(deleted, *others)
