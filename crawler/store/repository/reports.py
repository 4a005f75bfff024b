"""Read-only views of a repository, for the commands that show it."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence

from crawler.core.results import DomainStatus, Graph, Rows, Run, Status
from crawler.store import queries
from crawler.store.frontier import site_searches
from crawler.store.frontier.diagnosis import diagnose
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)
# As the view urls shows them.
SHOWN_STATES = {"open": "queued", "listed": "fetched"} | dict.fromkeys(["out_of_scope", "unread", "trapped"], "skipped")
_URL_STATES = ("fetched", "queued", "parked", "redirected", "failed", "skipped")


@contextlib.contextmanager
def snapshot(connection: Connection, *, reads_frontier: bool = False) -> Iterator[None]:
    """Figures that agree with one another, even during a crawl."""
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        if reads_frontier:
            connection.execute(_SQL["hold_busy_tables"])
        yield


def _tally(connection: Connection) -> Counter[str]:
    return Counter(dict(connection.execute(_SQL["tally"]).fetchall()))


def limits(connection: Connection) -> dict[str, float]:
    return dict(connection.execute(_SQL["limits"]).fetchall())


def _harvest_rates(connection: Connection, pages: int) -> dict[str, float]:
    return {name: count / max(pages, 1) for name, count in connection.execute(_SQL["relevant_counts"])}


def run_pages(connection: Connection, run: int) -> int:
    return int(one_row(connection, _SQL["run_pages"], [run])[0])


def progress(connection: Connection, run: int) -> tuple[int, int]:
    """The run's pages, and the size of the frontier."""
    with snapshot(connection):
        (run_pages,), urls = one_row(connection, _SQL["run_pages"], [run]), _tally(connection)
        return run_pages, urls["open"] - urls["parked"]


def harvest_rates(connection: Connection) -> dict[str, float]:
    with snapshot(connection):
        return _harvest_rates(connection, _tally(connection)["fetched"])


def status(connection: Connection, database: str) -> Status:
    with snapshot(connection, reads_frontier=True):
        tally, urls = _tally(connection), dict.fromkeys(_URL_STATES, 0)
        for name, count in tally.items():
            urls[SHOWN_STATES.get(name, name)] += count
        urls["queued"] -= urls["parked"]
        rates = _harvest_rates(connection, tally["fetched"])
        extensions: dict[str, dict[str, int]] = {name: {} for name in rates}
        run = last_run(connection)
        is_live = bool(run and run.ending is None)
        counted = connection.execute(_SQL["live_count"]).fetchall() if is_live else []
        for name, extension, pages, *_ in counted or connection.execute(_SQL["meta_domains"]):
            extensions[name][extension] = pages
        domains = [
            DomainStatus(name, limit, sum(extensions[name].values()), rates[name], extensions[name])
            for name, limit in limits(connection).items()
        ]
        age = max(0.0, counted[0][-1]) if counted else 0.0
        diagnosis = diagnose(connection, is_live=is_live)
        return Status(database, run, urls, domains, diagnosis, site_searches.report(connection), age)


def has_more_relevant_pages(connection: Connection, than: int) -> bool:
    return bool(one_row(connection, _SQL["has_more_relevant_pages"], [than])[0])


def store_live_count(connection: Connection, run: int) -> None:
    """For `status` to show while this run lasts."""
    connection.execute(_SQL["store_live_count"], [run])


def last_run(connection: Connection) -> Run | None:
    for started_at, ended_at, ending, reason, pages, is_live in connection.execute(_SQL["last_run"]):
        if ending is None and not is_live:
            return Run(started_at, None, "interrupted", "killed", pages)
        return Run(started_at, ended_at, ending, reason, pages)
    return None


def seed_problems(connection: Connection) -> list[str]:
    problems = []
    for url, state, reason, domain, rel_val, rel_lmt in connection.execute(_SQL["seed_problems"]):
        if state != "fetched":
            problems.append(f"Seed {url} gave no page: {reason}.")
        elif rel_val > rel_lmt:
            problems.append(f"Seed {url} is above the limit of {domain}, which does not allow its extension.")
        else:
            problems.append(f"Seed {url} missed every limit (nearest: {domain}, {rel_val:.3g} against {rel_lmt:g}).")
    return problems


def tree(connection: Connection, domains: Sequence[str]) -> Rows:
    columns = ["domain", "url", "parent_url", "depth", "rel_val", "title"]
    return Rows(columns, connection.execute(_SQL["tree"], [list(domains)]))


def graph(connection: Connection) -> Graph:
    with snapshot(connection):
        names = list(limits(connection))
        nodes = [
            (url, title, domains, dict(zip(names, rel_vals, strict=True)))
            for url, title, domains, rel_vals in connection.execute(_SQL["graph_nodes"])
        ]
        edges = Rows(["source_url", "target_url", "hops"], connection.execute(_SQL["graph_edges"]))
        return Graph(Rows(["url", "title", "domains", "rel_vals"], nodes), edges)
