"""Roles that may read a repository's views and search it, and nothing else."""

import secrets
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from crawler.core.errors import DatabaseError, InputError
from crawler.core.messages import warn
from crawler.store import queries
from crawler.store.migrations import own_routines_and_types
from crawler.store.server.database import Address, Connection, first_line, one_row

_SQL = queries.beside(__file__)
_LONGEST_NAME_BYTES = 63  # PostgreSQL would cut a longer one short, and it might then be another's
_SHARED_PARAMETERS = ("sslmode", "channel_binding")  # the others name our login, or files on this machine


def check_name(name: str) -> None:
    if not isinstance(name, str) or not name.isprintable() or not name or name != name.strip():
        raise InputError(f"{name!r} cannot be a role's name. Give one such as 'reader'.")
    if len(name.encode()) > _LONGEST_NAME_BYTES:
        raise InputError(f"A role's name may take {_LONGEST_NAME_BYTES} bytes at most. Give a shorter one.")
    if name.startswith("pg_") or name in ("public", "none"):
        raise InputError(f"PostgreSQL reserves the name '{name}'. Give another.")


def readers(connection: Connection) -> dict[str, str | None]:
    """With each one's password, if we made the role."""
    return dict(connection.execute(_SQL["readers"]).fetchall())


def share(connection: Connection, address: Address, name: str, *, existing: bool, is_own_server: bool) -> str:
    """Returns the reader's URL. For a role that is a reader already, that is the same as before."""
    role, schema = sql.Identifier(name), sql.Identifier(address.schema)
    with connection.transaction():
        connection.execute("LOCK _reader")
        if name in (known := readers(connection)):
            password = known[name]
        elif existing:
            _check_existing(connection, name)
            password = None
        else:
            _create(connection, address, name)
            password = secrets.token_hex(16)
        if password:  # hashed here, so that the server's log cannot show it
            verifier = connection.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256")
            connection.execute(sql.SQL("ALTER ROLE {} LOGIN PASSWORD {}").format(role, verifier.decode()))
        connection.execute(_SQL["remember"], [name, password])
        connection.execute(sql.SQL("GRANT USAGE ON SCHEMA {} TO {}").format(schema, role))
        if name not in readers(connection):  # a GRANT that may not be given is only a warning
            raise DatabaseError(f"Only the owner of the schema '{address.schema}' can share it. Nothing was changed.")
        if not one_row(connection, _SQL["may_connect"], [name])[0]:
            connection.execute(sql.SQL("GRANT CONNECT ON DATABASE {} TO {}").format(_database(connection), role))
        grant_missing_rights(connection)
        if is_own_server:
            _close_public_rights(connection)
    url = _url(connection, address, name, password)
    if password:
        _try_login(url)
    return url


def _check_existing(connection: Connection, name: str) -> None:
    row = connection.execute(_SQL["may_write"], [name]).fetchone()
    if row is None:
        raise InputError(f"The server has no role '{name}'. Leave out --existing to make one.")
    if row[0]:
        raise InputError(f"The role '{name}' could change this repository, so it cannot be a reader. Give another.")


def _create(connection: Connection, address: Address, name: str) -> None:
    if connection.execute("SELECT FROM pg_roles WHERE rolname = %s", [name]).rowcount:
        raise InputError(
            f"The server already has a role '{name}', which is no reader of this repository. Nothing was changed. "
            "Give another name, or add --existing to let that role read, with the password that it has."
        )
    names = {"role": sql.Identifier(name), "schema": sql.Identifier(address.schema)}
    try:
        connection.execute(sql.SQL(_SQL["create"]).format(**names))
    except psycopg.errors.InsufficientPrivilege:
        raise DatabaseError(
            f"The role '{connection.info.user}' may not create roles at {address.shown}. Nothing was changed. Ask the "
            f"server's administrator to give it CREATEROLE, or to create the role '{name}', and then add --existing."
        ) from None


def grant_missing_rights(connection: Connection) -> None:
    """Call when views or functions may have been added."""
    for name in readers(connection):
        _run_each(connection, _SQL["missing_rights"], {"role": name, "ours": own_routines_and_types()})


def _close_public_rights(connection: Connection) -> None:
    """A right cannot be denied to one role. So it is taken from PUBLIC, and given to the roles that are no readers."""
    others = [sql.Identifier(name) for (name,) in connection.execute(_SQL["other_roles"])]
    for (right,) in connection.execute(_SQL["rights_to_close"]).fetchall():
        connection.execute(sql.SQL("REVOKE {} FROM PUBLIC").format(sql.SQL(right)))
        if others:
            connection.execute(sql.SQL("GRANT {} TO {}").format(sql.SQL(right), sql.SQL(", ").join(others)))


def end_locking_sessions(connection: Connection) -> None:
    """On a server that is not ours, any role may take the advisory locks that a crawl needs."""
    connection.execute(_SQL["end_locking_sessions"])


def _url(connection: Connection, address: Address, name: str, password: str | None) -> str:
    info, given = connection.info, conninfo_to_dict(address.conninfo)
    host = f"[{info.host}]" if ":" in info.host and "/" not in info.host else quote(info.host, safe="")
    login = quote(name, safe="") + (f":{password}" if password else "")
    parameters = {key: given[key] for key in _SHARED_PARAMETERS if key in given}
    if not password:  # the settings of such a role are not ours to change
        parameters["options"] = address.search_path_option
    query = f"?{urlencode(parameters, quote_via=quote)}" if parameters else ""
    return f"postgresql://{login}@{host}:{info.port}/{quote(info.dbname, safe='')}{query}"


def _try_login(url: str) -> None:
    try:
        psycopg.connect(url, connect_timeout=10).close()
    except psycopg.OperationalError as error:
        warn(
            f"The role is made, but it cannot log in from here: {first_line(error)}. "
            "Ask the server's administrator to admit it, in pg_hba.conf or the pooler's list of users."
        )


def revoke(connection: Connection, name: str) -> None:
    """A role that we made is dropped. Any other only loses its rights here."""
    role = sql.Identifier(name)
    with connection.transaction():
        connection.execute("LOCK _reader")
        if name not in (known := readers(connection)):
            others = f" Its readers are: {', '.join(known)}." if known else ""
            raise InputError(f"'{name}' is no reader of this repository. Nothing was changed.{others}")
        if is_ours := known[name] is not None:
            connection.execute(sql.SQL("ALTER ROLE {} NOLOGIN").format(role))
    if is_ours:  # after the commit, so that it cannot log in again
        connection.execute(_SQL["end_sessions"], [name])
    with connection.transaction():
        _run_each(connection, _SQL["rights_held"], {"role": name})
        connection.execute("DELETE FROM _reader WHERE name = %s", [name])
        if is_ours:
            _drop(connection, name)


def _drop(connection: Connection, name: str) -> None:
    role = sql.Identifier(name)
    try:
        with connection.transaction():
            connection.execute(sql.SQL("REVOKE CONNECT ON DATABASE {} FROM {}").format(_database(connection), role))
            connection.execute(sql.SQL("DROP ROLE {}").format(role))
    except psycopg.errors.DependentObjectsStillExist:
        warn(f"The role '{name}' can no longer log in. It was not dropped, since it has objects or rights elsewhere.")


def _database(connection: Connection) -> sql.Identifier:
    return sql.Identifier(one_row(connection, "SELECT current_database()")[0])


def _run_each(connection: Connection, query: Any, parameters: dict[str, Any]) -> None:
    for (statement,) in connection.execute(query, parameters).fetchall():
        connection.execute(statement)
