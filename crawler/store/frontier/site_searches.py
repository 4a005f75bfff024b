"""Queues the requests of site searches, and reads what came of them."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from psycopg.types.json import Jsonb

from crawler.core.results import SiteSearch
from crawler.core.site_requests import MARK, SiteRequest, site_request
from crawler.core.urls import classify_host, host_of, key_of
from crawler.store import queries
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)


class StoredAnswer(NamedTuple):
    state: str
    reason: str | None
    finding: dict[str, Any] | None
    result_ids: list[int]


def seeds_at(connection: Connection, hosts: Collection[str]) -> list[str]:
    """The shortest first."""
    return [url for (url,) in connection.execute(_SQL["seeds"], [list(map(key_of, hosts))]) if MARK not in url]


def requests_made(connection: Connection, root: str) -> dict[int, SiteRequest]:
    """For this site, by this run and earlier ones. The earliest first."""
    rows = connection.execute(_SQL["listed_requests"], [key_of(root)])
    return {key: request for key, url in rows if (request := site_request(url))}


def add_requests(connection: Connection, root: str, urls: Sequence[str], domain: int) -> None:
    """With the frontier lock. One that has been answered before is not sent again, but its results count again."""
    hosts = [(key_of(host), host, *classify_host(host)) for host in set(map(host_of, urls))]
    connection.execute("SELECT pg_temp.add_hosts(%s, %s, %s, %s)", queries.columns(hosts))
    ids, host_ids = list(map(key_of, urls)), [key_of(host_of(url)) for url in urls]
    values = {"root": key_of(root), "ids": ids, "urls": list(urls), "host_ids": host_ids, "domain": domain}
    connection.execute(_SQL["add_requests"], values)
    connection.execute("SELECT pg_temp.propagate_paths(%s::bigint[])", [ids])


def drop_requests(connection: Connection, root: str, made: Collection[int], dropped: Collection[int]) -> int:
    """With the frontier lock. Returns the number of relevant pages that only the dropped ones had found."""
    values = {"root": key_of(root), "all": list(made), "kept": [key for key in made if key not in dropped]}
    return int(one_row(connection, _SQL["drop_requests"], values)[0])


def unsettled(connection: Connection, ids: Collection[int]) -> set[int]:
    """Those that are still to be requested, or whose redirects' end is."""
    return {row[0] for row in connection.execute(_SQL["unsettled"], [list(ids)])}


def answer(connection: Connection, url: str) -> StoredAnswer:
    return StoredAnswer(*one_row(connection, _SQL["answer"], [key_of(url)]))


def has_stopped_working(connection: Connection, url: str) -> bool:
    """Whether a request or its latest revisit failed, or it has lost all its results."""
    return bool(one_row(connection, _SQL["has_stopped_working"], [key_of(url)])[0])


def results(connection: Connection, ids: Sequence[int], domain: int) -> list[tuple[str, bool, list[int]]]:
    """Of each: a key that its copies share, whether it is relevant to the domain, and the ids of its terms."""
    return connection.execute(_SQL["results"], {"ids": list(ids), "domain": domain}).fetchall()


def clear(connection: Connection) -> None:
    connection.execute("DELETE FROM _site_search")


def save(connection: Connection, search: SiteSearch, templates: Sequence[Sequence[object]] | None) -> None:
    connection.execute(_SQL["save"], asdict(search) | {"templates": None if templates is None else Jsonb(templates)})


def report(connection: Connection) -> list[SiteSearch]:
    return [SiteSearch(*row) for row in connection.execute(_SQL["report"])]


def queries_that_found(connection: Connection, url: str) -> list[SiteRequest]:
    return _requests(connection.execute(_SQL["requests_that_list"], {"id": key_of(url)}).fetchall())


def queries_sent_to(connection: Connection, address: str) -> list[SiteRequest]:
    return _requests(connection.execute(_SQL["requests_to"], [address + MARK]).fetchall())


def _requests(rows: list[tuple[Any, ...]]) -> list[SiteRequest]:
    return [request for (url,) in dict.fromkeys(rows) if (request := site_request(url)) and request.kind == "results"]
