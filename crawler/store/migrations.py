"""Brings a repository's schema to this release's version, and refuses a newer one."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from crawler.core.bundled import bundled
from crawler.core.errors import DatabaseError
from crawler.core.messages import warn

_MIGRATION_LOCK = 0x6F6E746F
_RELATIONS = """
    SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = current_schema() AND relkind IN ('r', 'p', 'v', 'm')
"""
_TAKE_CONTROL = "SELECT pg_try_advisory_xact_lock('_run'::regclass::oid::bigint)"  # the lock that a crawl holds
_CREATED = re.compile(r"^CREATE (?:OR REPLACE )?(?:TABLE|VIEW) (\w+)", re.MULTILINE)
_CREATED_ROUTINE_OR_TYPE = re.compile(
    r"^ *(?:CREATE (?:OR REPLACE )?(?:FUNCTION|PROCEDURE|AGGREGATE|TYPE|DOMAIN)"
    r"|ALTER (?:FUNCTION|TYPE)[^;]*?RENAME TO) (\w+)",
    re.MULTILINE,
)
_alembic_in_use = threading.Lock()  # it keeps its context in module variables


def known_revisions() -> list[str]:
    return sorted(path.name.partition("_")[0] for path in (bundled("schema") / "versions").glob("*.py"))


def own_routines_and_types() -> list[str]:
    """The names that tell ours from a curator's own, as the view _own_relation does for tables and views."""
    paths = [*bundled("schema").glob("*.sql"), *Path(__file__).with_name("repository").glob("*.sql")]
    scripts = "\n".join(path.read_text("utf-8") for path in paths)
    return sorted(set(_CREATED_ROUTINE_OR_TYPE.findall(scripts)))


def stored_revision(connection: psycopg.Connection[Any]) -> str | None:
    if connection.execute("SELECT to_regclass('_schema_version')").fetchone() == (None,):
        return None
    row = connection.execute("SELECT version_num FROM _schema_version").fetchone()
    return row[0] if row else None


def migrate(connection: psycopg.Connection[Any], url: str, schema: str, session_setup: sql.Composed) -> None:
    """`connection` has the schema as its search path. Loading Alembic is slow, so that is done only when needed."""
    revision, known = stored_revision(connection), known_revisions()
    if revision == known[-1]:
        return
    if revision is not None and revision not in known:
        raise DatabaseError(
            f"The repository in schema '{schema}' was written by a newer Ontocrawl (schema version {revision}; "
            f"this one knows up to {known[-1]}). Nothing was changed. Upgrade Ontocrawl."
        )
    from crawler.store.server.readers import grant_missing_rights  # it imports this module

    connection.execute("SELECT pg_advisory_lock(%s, hashtext(%s))", [_MIGRATION_LOCK, schema])
    try:
        # CREATE SCHEMA IF NOT EXISTS needs a right that the owner of an existing schema may lack.
        is_new = not connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [schema]).rowcount
        with migrating(url, schema, session_setup) as (session, upgrade_to):
            # Another command may have migrated while this one waited, and be crawling by now.
            if stored_revision(connection) in known[:-1] and session.execute(_TAKE_CONTROL).fetchone() != (True,):
                raise DatabaseError(
                    f"An older Ontocrawl is crawling into the repository in schema '{schema}', so it cannot be "
                    "migrated yet. Nothing was changed. Wait for that command or stop it."
                )
            if is_new:
                session.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(schema)))
            upgrade_to("head")
            grant_missing_rights(session)
    except (psycopg.errors.DuplicateTable, psycopg.errors.DuplicateFunction) as error:
        raise DatabaseError(
            f"The schema '{schema}' holds other things ({error.diag.message_primary}). Change [database] schema."
        ) from None
    finally:
        connection.execute("SELECT pg_advisory_unlock(%s, hashtext(%s))", [_MIGRATION_LOCK, schema])


@contextlib.contextmanager
def migrating(
    url: str, schema: str, session_setup: sql.Composed
) -> Iterator[tuple[psycopg.Connection[Any], Callable[[str], None]]]:
    """Yields a connection in a transaction, and a function that migrates the schema to a revision within it."""
    import sqlalchemy
    from alembic import command
    from alembic.config import Config

    def connect() -> psycopg.Connection[Any]:
        connection = psycopg.connect(url, autocommit=True)  # until the setup has run, an idle transaction may be ended
        connection.execute(session_setup)
        connection.autocommit = False
        return connection

    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=connect, poolclass=sqlalchemy.NullPool)
    try:
        with _alembic_in_use, engine.begin() as connection:
            driver: Any = connection.connection.driver_connection
            config = Config(attributes={"connection": connection, "schema": schema})
            config.set_main_option("script_location", str(bundled("schema")).replace("%", "%%"))
            yield driver, lambda revision: command.upgrade(config, revision)
    except sqlalchemy.exc.DBAPIError as error:
        raise (error.orig or error) from None


def run_scripts(revision: str) -> None:
    """For migrations: runs the revision's files in the schema folder, its tables and views first.

    Whatever they create is added to the view _own_relation, which tells our relations from a curator's own.
    """
    from alembic import op

    driver: Any = op.get_bind().connection.driver_connection
    paths = bundled("schema").glob(f"{revision}_*.sql")
    order = sorted(paths, key=lambda path: (not path.stem.endswith(("_tables", "_views")), path.name))
    scripts = [path.read_text("utf-8") for path in order]
    own = {"_schema_version", "_own_relation"}
    if driver.execute("SELECT to_regclass('_own_relation')").fetchone() != (None,):
        own |= {row[0] for row in driver.execute("SELECT name FROM _own_relation")}
        _free_names(driver, set(_CREATED.findall("\n".join(scripts))) - own)
    before = {row[0] for row in driver.execute(_RELATIONS)}
    for script in scripts:
        driver.execute(script)
    after = {row[0] for row in driver.execute(_RELATIONS)}
    own = (own | after - before) - (before - after)
    driver.execute(
        sql.SQL("CREATE OR REPLACE VIEW _own_relation (name) AS SELECT unnest({}::text[])").format(sorted(own))
    )


def _free_names(connection: psycopg.Connection[Any], wanted: set[str]) -> None:
    """Renames a curator's tables and views that have a name which a migration needs. Views on them keep working."""
    taken = {row[0] for row in connection.execute(_RELATIONS)}
    for name in sorted(wanted & taken):
        new_name = f"my_{name}"
        while new_name in taken:
            new_name = f"my_{new_name}"
        connection.execute(sql.SQL("ALTER TABLE {} RENAME TO {}").format(*map(sql.Identifier, [name, new_name])))
        warn(f"Ontocrawl now uses the name {name}, so yours is renamed to {new_name}.")
