"""Opens a project's repository, on the embedded server or any other, and translates the driver's errors."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from crawler.core import cancelling
from crawler.core.errors import DatabaseError
from crawler.inputs import receipts
from crawler.inputs.settings import DatabaseSettings
from crawler.store import queries
from crawler.store.migrations import migrate
from crawler.store.server import poolers
from crawler.store.server.embedded.binaries import OLDEST_MAJOR
from crawler.store.server.embedded.data_directory import USER
from crawler.store.server.embedded.server import EmbeddedServer

URL_VARIABLE = "ONTOCRAWL_DATABASE_URL"
EMBEDDED = "embedded"  # as the url: use the embedded server even if the variable is set
RECONNECT_SECONDS = 300  # for which a crawl, and each machine that has joined it, waits for a lost server

Connection = psycopg.Connection[tuple[Any, ...]]

_RECOVERY_SECONDS = 60
_NEARLY_FULL_BYTES = 20 << 20  # a little over one file of the write-ahead log
_NO_SPACE = re.compile("No space left|quota exceeded|could not write init file")  # the last comes with no cause
_FREE_SPACE = "Free some space on its disk, then run the command again."
# Without these, a connection that the network has silently cut would hang for hours.
_KEEPALIVES = {"keepalives_idle": 20, "keepalives_interval": 5, "keepalives_count": 4, "tcp_user_timeout": 40_000}


class ConnectionLostError(DatabaseError):
    """The server cannot be reached just now."""


@dataclass(frozen=True)
class Address:
    """Where a repository is."""

    url: str
    schema: str

    @property
    def conninfo(self) -> str:
        try:
            given = conninfo_to_dict(self.url)
        except psycopg.ProgrammingError:  # its message would repeat the password
            given = None
        if given is None or _has_split_login(self.url, given):
            raise DatabaseError(
                f"The database URL cannot be read. Write [database] url or {URL_VARIABLE} like "
                "postgresql://user:password@host:5432/name, with special characters percent-encoded."
            )
        defaults: dict[str, Any] = {"connect_timeout": 10, "application_name": "ontocrawl"} | _KEEPALIVES
        return make_conninfo("", **defaults | given | {"client_encoding": "utf8"})

    @property
    def shown(self) -> str:
        """The server and database, with no login."""
        parts = conninfo_to_dict(self.conninfo)
        return f"{parts.get('host', 'localhost')}:{parts.get('port', 5432)}/{parts.get('dbname', '')}"

    @property
    def search_path_option(self) -> str:
        name = '"' + self.schema.replace('"', '""') + '"'
        return "-csearch_path=" + re.sub(r"([\\ ])", r"\\\1", f"{name},public")

    @property
    def client_url(self) -> str:
        """A URL with which any client finds the views."""
        parts = conninfo_to_dict(self.conninfo)
        if "options" in parts or "://" not in self.url or parts.get("user") == self.schema == USER:
            return self.url
        return f"{self.url}{'&' if '?' in self.url else '?'}options={quote(self.search_path_option, safe='')}"

    @property
    def session_setup(self) -> sql.Composed:
        return sql.SQL(queries.beside(__file__)["setup"]).format(schema=sql.Identifier(self.schema))


def _has_split_login(url: str, parts: Mapping[str, object]) -> bool:
    """A bare / or @ in a password makes the driver take the rest for the host or database, which messages show."""
    login_and_place = url.partition("://")[2].partition("?")[0]
    is_misread = "/" in login_and_place.rpartition("@")[0] or login_and_place.count("@") > 1
    return is_misread or not re.fullmatch(r"[\d, ]*", str(parts.get("port", "")))


def plain_url(url: str) -> str:
    """Without the driver's name, which SQLAlchemy's users add."""
    return re.sub(r"^(postgres(?:ql)?)\+\w+://", r"\1://", url.strip())


class Database:
    def __init__(self, project: Path, settings: DatabaseSettings) -> None:
        url = "" if settings.url == EMBEDDED else os.environ.get(URL_VARIABLE) or settings.url
        self.project = project
        self._url = plain_url(url)
        self._schema = settings.schema_name
        self.embedded = None if url else EmbeddedServer(project)

    @property
    def address(self) -> Address:
        """For the embedded server, this is known only once it has run."""
        return Address(self.embedded.url if self.embedded else self._url, self._schema)

    @property
    def place(self) -> str:
        return str(self.embedded.data_folder) if self.embedded else f"{self.address.shown}, schema {self._schema}"

    @property
    def copy_name(self) -> str:
        return receipts.copy_name(self.project, is_embedded=bool(self.embedded))

    def check_url(self) -> None:
        """Raises DatabaseError if the URL cannot be read. It makes no connection."""
        if not self.embedded:
            _ = self.address.conninfo

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        try:
            with self.embedded.in_use() if self.embedded else contextlib.nullcontext():
                yield
        except DatabaseError as error:
            # A server on a full disk fails in many ways, and may be unable to log why.
            if not self.embedded or "Free some space" in str(error) or not _is_full(self.embedded.data_folder):
                raise
            raise type(error)(
                f"The database in {self.place} failed, and its disk is full. All that was committed is kept. "
                f"{_FREE_SPACE}"
            ) from error

    @contextlib.contextmanager
    def open(self) -> Iterator[Connection]:
        """A connection in autocommit mode to the repository, which is created or migrated if need be."""
        patience = _RECOVERY_SECONDS if self.embedded else 0
        with self.in_use(), connect(self.address, patience, checks_pooler=not self.embedded) as connection:
            if is_reader(connection):
                with _as_reader():
                    yield connection
                return
            migrate(connection, self.address.conninfo, self._schema, self.address.session_setup)
            if one_row(connection, queries.beside(__file__)["awaits_ontologies"])[0]:
                from crawler.store.repository.concepts import read_awaited_ontologies

                read_awaited_ontologies(connection, self.project)
            yield connection


def is_reader(connection: Connection) -> bool:
    """Whether the role may read the repository's views, but not its tables."""
    return bool(one_row(connection, queries.beside(__file__)["is_reader"])[0])


@contextlib.contextmanager
def _as_reader() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.InsufficientPrivilege:
        raise DatabaseError(
            "This role may only read the repository's views, which is too little for this command. "
            "Query them with 'ontocrawl sql', which can also call search(), or connect as the repository's owner."
        ) from None


def _is_full(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        return shutil.disk_usage(next(filter(Path.exists, [folder, *folder.parents]))).free < _NEARLY_FULL_BYTES
    return False


@contextlib.contextmanager
def connect(address: Address, patience: float = 0, *, checks_pooler: bool = False) -> Iterator[Connection]:
    """`patience` is for a server that may be recovering from a crash."""
    deadline = time.monotonic() + patience
    while True:
        try:
            connection = psycopg.connect(address.conninfo, autocommit=True)
            break
        except (psycopg.Error, UnicodeError) as error:
            problem = f"Cannot connect to the database at {address.shown}: {first_line(error)}."
            if _NO_SPACE.search(str(error)):
                raise DatabaseError(f"{problem} {_FREE_SPACE}") from None
            if time.monotonic() >= deadline or "authentication" in str(error):
                advice = f"Start that server, or correct [database] url or {URL_VARIABLE}."
                raise ConnectionLostError(f"{problem} {advice}") from None
        time.sleep(0.1)
    with translated_errors(address), contextlib.closing(connection):
        _check_server(connection, address)
        if checks_pooler:
            _check_pooler(connection, address)
        connection.execute(address.session_setup)
        with cancelling.interruptible(connection.cancel_safe) if cancelling.only_reads() else contextlib.nullcontext():
            yield connection


def _check_server(connection: Connection, address: Address) -> None:
    if connection.info.server_version < OLDEST_MAJOR * 10_000:
        raise DatabaseError(f"The server at {address.shown} is too old. Use PostgreSQL {OLDEST_MAJOR} or later.")
    if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise DatabaseError(
            f"The database at {address.shown} is in {encoding}, which cannot hold every page. "
            "Create one with ENCODING 'UTF8'."
        )


def _check_pooler(connection: Connection, address: Address) -> None:
    if not poolers.keeps_its_session(connection, address.conninfo):
        raise DatabaseError(
            f"{address.shown} is a connection pooler in transaction or statement mode, and Ontocrawl keeps locks and "
            "settings in its sessions. Nothing was changed. Put the pooler in session mode (pool_mode = session), "
            f"or give the server's own address in [database] url or {URL_VARIABLE}."
        )


@contextlib.contextmanager
def translated_errors(address: Address) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        message = f"The database at {address.shown} failed: {first_line(error)}. All that was committed is kept."
        if isinstance(error, psycopg.errors.DiskFull) or _NO_SPACE.search(str(error)):
            message += f" {_FREE_SPACE}"
        elif isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
            message += " This server or role is read-only. Use the primary server, as a role that may write."
        if _is_lost(error):
            raise ConnectionLostError(message) from error
        raise DatabaseError(message) from error


def _is_lost(error: psycopg.Error) -> bool:
    if error.sqlstate is None:
        return isinstance(error, psycopg.OperationalError)
    return error.sqlstate.startswith(("08", "57P", "25P03"))


def first_line(error: Exception) -> str:
    line = str(error).strip().partition("\n")[0]
    return re.sub(r"^.*failed: (?:FATAL: +)?", "", line).rstrip(".")


def one_row(connection: Connection, query: Any, parameters: Any = None) -> tuple[Any, ...]:
    (row,) = connection.execute(query, parameters).fetchall()
    return row
