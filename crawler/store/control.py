"""The one command that may change a repository's rules, start runs and dismiss workers."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import psycopg
from psycopg.types.json import Jsonb

from crawler.core.errors import InputError
from crawler.core.scope import Scope
from crawler.core.settings import Settings
from crawler.core.urls import classify_host, host_of, key_of
from crawler.scoring.routing import Share
from crawler.store import queries
from crawler.store.database import Connection, one_row

_SQL = queries.named("control")
_SCOPE_BATCH = 10_000
_LOCK_PATIENCE_SECONDS = 2  # the server takes a moment to notice that a killed command has gone


class Outlook(NamedTuple):
    is_busy: bool
    seconds_until_work: float | None  # None: nothing more can be leased
    has_queued: bool


class Control:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
        while not one_row(connection, _SQL["take_control"])[0]:
            if time.monotonic() > deadline:
                raise InputError("A crawl or rescore is already running on this repository. Wait for it, or stop it.")
            time.sleep(0.1)
        connection.execute(queries.frontier_functions())
        connection.execute(_SQL["close_abandoned_runs"])

    @contextlib.contextmanager
    def change(self) -> Iterator[None]:
        with self.connection.transaction():
            self.connection.execute("SELECT pg_temp.lock_frontier()")
            yield

    def apply(
        self, settings: Settings, seeds: Mapping[str, int], scope: Scope, *, has_new_scores: bool, retry_failed: bool
    ) -> None:
        """Within `change`: make paths and the frontier those of these settings. `seeds` gives each one's domain."""
        connection = self.connection
        rules = settings.crawl.model_dump() | settings.fetch.model_dump() | {"scope": scope.digest}
        has_new_limits, old_scope = one_row(connection, _SQL["set_rules"], rules)
        has_new_seeds = self._set_seeds(seeds)
        if retry_failed:
            connection.execute(_SQL["reopen_failed"])
        if has_new_seeds or has_new_limits or has_new_scores:
            self.analyze()
            connection.execute("SELECT pg_temp.recompute_paths()")
        if has_new_seeds or retry_failed or old_scope != scope.digest:
            self._apply_scope(scope)
        connection.execute(_SQL["count_tried"])

    def _set_seeds(self, seeds: Mapping[str, int]) -> bool:
        if {row[0] for row in self.connection.execute("SELECT id FROM _seed")} == set(map(key_of, seeds)):
            return False
        hosts = [(key_of(host), host, *classify_host(host)) for host in set(map(host_of, seeds))]
        rows = [(key_of(url), url, key_of(host_of(url)), domain) for url, domain in seeds.items()]
        self.connection.execute("DELETE FROM _seed")
        self.connection.execute("SELECT pg_temp.add_hosts(%s, %s, %s, %s)", queries.columns(hosts))
        self.connection.execute(_SQL["add_seeds"], queries.columns(rows))
        return True

    def _apply_scope(self, scope: Scope) -> None:
        with self.connection.cursor("unfetched_urls") as cursor:
            cursor.execute(_SQL["unfetched_urls"])
            while rows := cursor.fetchmany(_SCOPE_BATCH):
                changed = [(key, now) for key, url, depth, was in rows if (now := scope.refusal(url, depth)) != was]
                if changed:
                    self.connection.execute(_SQL["set_refusals"], queries.columns(changed))

    def set_shares(self, shares: Sequence[Share]) -> None:
        self.connection.execute("DELETE FROM _share")
        self.connection.cursor().executemany(
            "INSERT INTO _share (id, domain_id, extension, share) VALUES (%s, %s, %s, %s)",
            [(place, *share) for place, share in enumerate(shares)],
        )
        self.connection.execute(_SQL["assign_shares"])

    def begin_run(self, settings: Mapping[str, Any]) -> int:
        return int(
            one_row(self.connection, "INSERT INTO _run (settings) VALUES (%s) RETURNING id", [Jsonb(settings)])[0]
        )

    def end_run(self, run: int, ending: str, reason: str | None) -> int:
        """Returns the number of pages that the run stored."""
        self.connection.execute("SELECT pg_temp.dismiss(ARRAY(SELECT id FROM _worker))")
        return int(one_row(self.connection, _SQL["end_run"], [ending, reason, run])[0])

    def enlist_worker(self, run: int) -> int:
        return int(one_row(self.connection, "INSERT INTO _worker (run_id) VALUES (%s) RETURNING id", [run])[0])

    def dismiss_worker(self, worker: int) -> None:
        self.connection.execute("SELECT pg_temp.dismiss(ARRAY[%s::integer])", [worker])

    def silent_workers(self, seconds: float) -> set[int]:
        return {row[0] for row in self.connection.execute(_SQL["silent_workers"], [seconds])}

    def outlook(self) -> Outlook:
        return Outlook(*one_row(self.connection, _SQL["outlook"]))

    def analyze(self) -> None:
        """Without statistics, queries on freshly filled tables get plans meant for empty ones."""
        self.connection.execute(_SQL["analyze"])

    def reset(self) -> None:
        try:
            with self.connection.transaction():
                self.connection.execute("SET LOCAL lock_timeout = '5s'")
                self.connection.execute(_SQL["reset"])
        except psycopg.errors.LockNotAvailable:
            raise InputError("A SQL client has a transaction open on this repository. End it and try again.") from None


def worker_brief(connection: Connection, worker: int) -> tuple[dict[str, Any], list[str]]:
    """The settings of the worker's run, and the hosts of the seeds."""
    (settings,) = one_row(
        connection, "SELECT r.settings FROM _run r JOIN _worker w ON w.run_id = r.id WHERE w.id = %s", [worker]
    )
    hosts = connection.execute(
        "SELECT DISTINCT h.host FROM _seed JOIN _url u USING (id) JOIN _host h ON h.id = u.host_id"
    )
    return settings, [row[0] for row in hosts]
