"""The one command that may change a repository's rules, start runs and release workers."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb

from crawler.core.errors import InputError
from crawler.core.urls import classify_host, host_of, key_of
from crawler.inputs.scope import DISALLOWED, Scope
from crawler.inputs.settings import Settings
from crawler.scoring.shares import Share
from crawler.store import queries
from crawler.store.frontier import suspects
from crawler.store.frontier.batch import MAX_ATTEMPTS
from crawler.store.frontier.compaction import Compactor, add_up_tally
from crawler.store.repository import changes, search_index
from crawler.store.repository.labels import resolve_labels
from crawler.store.server import readers
from crawler.store.server.database import Connection, Database, one_row, translated_errors
from crawler.store.server.ownership import claim

_SQL = queries.beside(__file__)
_LOOKS_APART, _LONGEST_LOOK_AWAY = 30, 2.0
_SCOPE_BATCH = 10_000
_FEWEST_SILENT_HOSTS = 3  # that suggest our own outage more than mistyped seeds
_LOCK_PATIENCE_SECONDS = 2  # the server takes a moment to notice that a killed command has gone


class Outlook(NamedTuple):
    is_busy: bool
    seconds_until_work: float | None  # None: nothing more can be leased
    has_queued: bool


class Grant(NamedTuple):
    """A run's own budget."""

    tried_before: int
    max_new_pages: int | None  # None: the settings decide


@contextlib.contextmanager
def take_control(database: Database) -> Iterator["Control"]:
    with database.in_use(), contextlib.ExitStack() as connections:
        control = Control(database, connections)
        claim(control.connection, database)
        readers.grant_missing_rights(control.connection)
        control.connection.execute(_SQL["close_abandoned_runs"])
        suspects.requeue_undecided(control.connection)
        yield control
        if not control.was_interrupted:  # whoever pressed Ctrl-C is not kept waiting
            search_index.update_for_readers(control.connection)


class Control:
    def __init__(self, database: Database, connections: contextlib.ExitStack) -> None:
        self.database, self._connections = database, connections
        self._session: tuple[Any, ...] = (None, None)
        self.was_interrupted = False
        self._compactor, self._is_busy_until = Compactor(), 0.0
        self._connect()

    def _connect(self) -> None:
        self._connections.close()
        self.connection = connection = self._connections.enter_context(self.database.open())
        self.address = self.database.address
        connection.execute(_SQL["end_own_session"], self._session)
        self._session = one_row(connection, _SQL["own_session"])
        readers.end_locking_sessions(connection)
        deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
        while not one_row(connection, _SQL["take_control"])[0]:
            if time.monotonic() > deadline:
                raise InputError(
                    "A crawl, or another command that changes this repository, is already running. "
                    "Wait for it or stop it; 'ontocrawl status' shows a crawl's progress."
                )
            time.sleep(0.1)
        connection.execute(queries.frontier_functions())

    def reconnect(self) -> None:
        """Call once the workers have stopped."""
        with self.translating_errors():
            self._connect()
            self._release_all()

    def _release_all(self) -> None:
        self._is_busy_until = 0.0
        self.connection.execute("SELECT pg_temp.release_workers(ARRAY(SELECT id FROM _worker))")

    def translating_errors(self) -> contextlib.AbstractContextManager[None]:
        return translated_errors(self.address)

    @contextlib.contextmanager
    def change(self) -> Iterator[None]:
        with self.connection.transaction():
            self.connection.execute("SELECT pg_temp.lock_frontier()")
            yield

    def apply(
        self, settings: Settings, seeds: Mapping[str, int], scope: Scope, *, has_new_scores: bool, retry_failed: bool
    ) -> int:
        """Within `change`: make paths and the frontier those of these settings. `seeds` gives each one's domain.

        Returns how many fewer relevant pages are reached with new seeds or limits.
        """
        connection = self.connection
        rules = settings.crawl.model_dump() | settings.fetch.model_dump() | settings.refresh.model_dump()
        has_stale_paths, has_new_limits, has_new_guard, old_scope = one_row(
            connection, _SQL["set_rules"], rules | {"scope": scope.digest}
        )
        connection.execute(_SQL["start_afresh"])
        has_new_seeds = self._set_seeds(seeds)
        if retry_failed:
            connection.execute("UPDATE _host SET failures = 0 WHERE failures > 0")
            self._reopen("failed", stays_counted=True)
        if has_new_guard:
            self._reopen("trapped")
        lost = 0
        if has_new_seeds or has_new_limits or has_stale_paths or has_new_scores:
            self.analyze()
            before = self._ask("count_reached") if has_new_seeds or has_new_limits else 0
            connection.execute("SELECT pg_temp.recompute_paths()")
            lost = before and max(0, before - self._ask("count_reached"))
        if has_new_seeds or retry_failed or has_new_guard or old_scope != scope.digest:
            self._apply_scope(scope)
        connection.execute(_SQL["count_tried"])
        return lost

    def _reopen(
        self, condition: str, *, keeps_reason: bool = False, stays_counted: bool = False, **values: object
    ) -> bool:
        query = sql.SQL(_SQL["reopen"]).format(condition=sql.SQL(_SQL[condition]))
        values |= {"keeps_reason": keeps_reason, "stays_counted": stays_counted}
        if has_reopened := self.connection.execute(query, values).rowcount > 0:
            self.connection.execute(_SQL["count_tried"])
        return has_reopened

    def _reopen_early_failures(self, *, keeps_reason: bool = False) -> bool:
        """Until some site had answered, nothing showed that this machine reaches the web."""
        has_reopened = self._reopen("failed_before_any_answer", keeps_reason=keeps_reason)
        self.connection.execute(_SQL["close_early_failures"])
        return has_reopened

    def retry_what_we_failed(self) -> None:
        """Before a run: the URLs whose failure may have been our own."""
        self._reopen("failed_by_bug")
        self.connection.execute(_SQL["revisit_after_bug"])
        self._reopen_early_failures()

    def excuse_failures(self) -> bool:
        """After a run in which several sites were asked and none answered. Returns whether that is so."""
        with self.change():
            if self._ask("has_had_answer") or self._ask("count_failed_hosts") < _FEWEST_SILENT_HOSTS:
                return False
            return self._reopen_early_failures(keeps_reason=True)

    def find_more_work(self) -> bool:
        """For when the frontier has run dry. Whether it is worth another look."""
        with self.change():
            had_early_failures = self._ask("has_had_answer") and self._reopen_early_failures()
            return any([self._settle_paths(), self._reopen("unread_seeds"), had_early_failures])

    def _ask(self, query: str) -> Any:
        return one_row(self.connection, _SQL[query])[0]

    def _settle_paths(self) -> bool:
        if were_stale := bool(one_row(self.connection, "SELECT has_stale_paths FROM _crawl")[0]):
            self.analyze()
            self.connection.execute("SELECT pg_temp.recompute_paths()")
            self.connection.execute("UPDATE _worker SET heartbeat = clock_timestamp()")  # they were kept waiting
        return were_stale

    def queue_revisits(self, *, everything: bool) -> None:
        self.connection.execute(_SQL["queue_revisits"], [everything])
        self._reopen("worth_another_try", stays_counted=True, everything=everything, disallowed=DISALLOWED)

    def tidy_up(self, command: str | None = "crawl") -> None:
        """After workers have stopped: settle the paths, and note in the history what has entered and left."""
        with self.change():
            self._release_all()
            suspects.requeue_undecided(self.connection)
            if not self._settle_paths():
                self.analyze()
            self.log_membership(command)
            add_up_tally(self.connection)

    def log_membership(self, command: str | None = None) -> None:
        """With the name of the command that is ending, this makes a build."""
        resolve_labels(self.connection)
        self.connection.execute(_SQL["log_membership"])
        changes.record(self.connection, command)

    def _set_seeds(self, seeds: Mapping[str, int]) -> bool:
        if {row[0] for row in self.connection.execute("SELECT id FROM _seed")} == set(map(key_of, seeds)):
            return False
        hosts = [(key_of(host), host, *classify_host(host)) for host in set(map(host_of, seeds))]
        rows = [(key_of(url), url, key_of(host_of(url)), domain) for url, domain in seeds.items()]
        self.connection.execute("DELETE FROM _seed")
        if seeds:  # a project that imports its pages needs none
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

    def count_tried(self) -> int:
        return int(self._ask("count_tried"))

    def limit_tried(self, most: int) -> None:
        with self.change():
            self.connection.execute("UPDATE _crawl SET max_pages = %s", [most])

    def unfinished_grant(self) -> tuple[Grant | None, bool]:
        """The last run's, if that ended with work and budget left, and whether it was interrupted."""
        row = self.connection.execute(_SQL["unfinished_grant"]).fetchone()
        return (Grant(*row[:2]), row[2]) if row else (None, False)

    def begin_run(self, settings: Mapping[str, Any], grant: Grant | None = None, reason: str | None = None) -> int:
        changes.record_new_version(self.connection)
        query = "INSERT INTO _run (settings, reason, tried_before, max_new_pages) VALUES (%s, %s, %s, %s) RETURNING id"
        return int(one_row(self.connection, query, [Jsonb(settings), reason, *(grant or (None, None))])[0])

    def end_run(self, run: int, ending: str, reason: str | None) -> tuple[int, int, int]:
        """Returns the pages that the run stored, the URLs that it revisited, and how many of those had changed."""
        self._release_all()
        self.was_interrupted = ending == "interrupted"
        return one_row(self.connection, _SQL["end_run"], [ending, reason, run])

    def register_worker(self, run: int) -> int:
        return int(one_row(self.connection, "INSERT INTO _worker (run_id) VALUES (%s) RETURNING id", [run])[0])

    def record_crash(self, worker: int, url: str, cause: str) -> None:
        record_crash(self.connection, worker, url, cause)

    def release_dead_worker(self, run: int, worker: int) -> int:
        """Returns a count that grows while the run gets anything done."""
        with self.change():
            self.connection.execute("SELECT pg_temp.release_workers(ARRAY[%s::integer])", [worker])
            return int(one_row(self.connection, _SQL["count_dead_worker"], [run])[0])

    def compact(self) -> None:
        """Call often while workers run."""
        self._compactor.work(self.connection)

    def has_trapped(self) -> bool:
        return bool(self._ask("has_trapped"))

    def has_every_seed_failed(self) -> bool:
        return bool(self._ask("has_every_seed_failed"))

    def has_internal_errors(self) -> bool:
        return bool(self._ask("has_internal_errors"))

    def offline(self) -> tuple[float, str | None]:
        """For how many seconds no site has answered, and what the first failure was."""
        return one_row(self.connection, _SQL["offline"])

    def has_given_up_early(self) -> bool:
        """Under adaptive tunnelling, once the workers have stopped: whether the fixed tolerance would reach more."""
        with self.connection.transaction(force_rollback=True):
            reached = one_row(self.connection, _SQL["count_reached"])
            self.connection.execute(_SQL["spread_by_fixed_tolerance"])
            return one_row(self.connection, _SQL["count_reached"]) != reached

    def outlook(self) -> Outlook:
        """Looking is slow while a curator's transaction keeps dead leases in the index, and is then done less often."""
        if (started := time.monotonic()) < self._is_busy_until:
            return Outlook(True, None, True)
        outlook = Outlook(*one_row(self.connection, _SQL["outlook"]))
        if outlook.is_busy:
            self._is_busy_until = started + min(_LONGEST_LOOK_AWAY, _LOOKS_APART * (time.monotonic() - started))
        return outlook

    def analyze(self) -> None:
        """Without statistics, queries on freshly filled tables get plans meant for empty ones."""
        self.connection.execute(_SQL["analyze"])

    def reset(self) -> None:
        try:
            with self.connection.transaction():
                self.connection.execute("SET LOCAL lock_timeout = '5s'")
                self.connection.execute(_SQL["reset"])
                changes.record_break(self.connection)
        except psycopg.errors.LockNotAvailable:
            raise InputError("A SQL client has a transaction open on this repository. End it and try again.") from None


def record_crash(connection: Connection, worker: int, url: str, cause: str) -> None:
    connection.execute("SELECT pg_temp.record_crash(%s, %s, %s, %s)", [worker, key_of(url), cause, MAX_ATTEMPTS])


def has_urls(connection: Connection) -> bool:
    return bool(one_row(connection, "SELECT EXISTS (SELECT FROM _url WHERE state <> 'open')")[0])


def worker_settings(connection: Connection, worker: int) -> tuple[dict[str, Any], list[str]]:
    """The settings of the worker's run, and the hosts of the seeds."""
    (settings,) = one_row(
        connection, "SELECT r.settings FROM _run r JOIN _worker w ON w.run_id = r.id WHERE w.id = %s", [worker]
    )
    hosts = connection.execute(
        "SELECT DISTINCT h.host FROM _seed JOIN _url u USING (id) JOIN _host h ON h.id = u.host_id"
    )
    return settings, [row[0] for row in hosts]
