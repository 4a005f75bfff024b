"""Removes what a site owner has asked to have removed, and keeps it from coming back."""

from crawler.core.scope import FORGOTTEN
from crawler.store import queries
from crawler.store.database import Connection, one_row

_SQL = queries.named("forgetting")


def forgotten(connection: Connection) -> list[str]:
    """URLs, and hosts that cover their subdomains."""
    return [row[0] for row in connection.execute("SELECT name FROM _forgotten ORDER BY name")]


def remember(connection: Connection, names: list[str]) -> None:
    connection.execute(_SQL["remember"], [names])


def lift(connection: Connection, names: list[str]) -> int:
    """The next crawl's check of its scope queues the URLs again."""
    return connection.execute("DELETE FROM _forgotten WHERE name = ANY (%s)", [names]).rowcount


def purge(connection: Connection, names: list[str]) -> tuple[int, int]:
    """With the frontier lock. Returns the pages deleted, and the other pages that only they led to."""
    (reached,) = one_row(connection, _SQL["reachable_pages"])
    connection.execute(_SQL["mark"], {"names": names})
    deleted, were_reached = one_row(connection, _SQL["count_marked"])
    connection.execute(_SQL["delete_marked"])
    connection.execute(_SQL["close_marked"], [FORGOTTEN])
    connection.execute(_SQL["drop_marks"])
    connection.execute("SELECT pg_temp.recompute_paths()")
    return deleted, reached - were_reached - one_row(connection, _SQL["reachable_pages"])[0]


def release_space(connection: Connection) -> None:
    connection.execute("VACUUM _page, _content, _response, _old_page")
