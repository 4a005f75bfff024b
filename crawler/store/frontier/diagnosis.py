"""Why a crawl is slow or stuck."""

from crawler.core.results import Diagnosis, LongTransaction, Outage, WaitingHost
from crawler.store import queries
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)
_MOST_HOSTS = 10
_SILENT_SECONDS = 10  # a heartbeat is due every two
_LONG_SECONDS = 5


def diagnose(connection: Connection, *, is_live: bool) -> Diagnosis:
    hosts, pace = one_row(connection, _SQL["pace"])
    workers, silent, dead = one_row(connection, _SQL["workers"], [_SILENT_SECONDS])
    transactions = connection.execute(_SQL["long_transactions"], [_LONG_SECONDS])
    return Diagnosis(
        hosts_with_work=hosts,
        pace_limit=pace,
        waiting_hosts=[WaitingHost(*row) for row in connection.execute(_SQL["waiting_hosts"], [_MOST_HOSTS])],
        errors=dict(connection.execute(_SQL["errors"]).fetchall()),
        workers=workers if is_live else 0,
        silent_workers=silent if is_live else 0,
        dead_workers=dead,
        long_transactions=[LongTransaction(*row) for row in transactions],
        outages=[Outage(*row) for row in connection.execute(_SQL["outages"], [_MOST_HOSTS])],
        needing_rendering=one_row(connection, _SQL["unrendered"])[0],
    )
