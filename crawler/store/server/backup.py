"""A repository as one file: a zip of a manifest and each table's COPY text.

Not pg_dump, which must match the server's version and cannot change a schema's name.
"""

import contextlib
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import quote

import psycopg
from psycopg import sql

from crawler.core.atomic_write import replacing
from crawler.core.errors import InputError
from crawler.store import queries
from crawler.store.migrations import known_revisions, migrating
from crawler.store.repository import changes, takedowns
from crawler.store.server import curator_objects
from crawler.store.server.curator_objects import Definition, Objects, Table
from crawler.store.server.database import Address, Connection, one_row

_SQL = queries.beside(__file__)
_MANIFEST = "ontocrawl.json"
_FORMAT = 1
_CHUNK_BYTES = 1 << 20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    TypeError,
    ValueError,
    psycopg.DataError,
    psycopg.IntegrityError,
    psycopg.errors.UndefinedColumn,
)


class Contents(NamedTuple):
    pages: int
    urls: int
    warnings: list[str]


def write_backup(connection: Connection, address: Address, path: Path, *, is_own_server: bool) -> Contents:
    """One moment's state, even during a crawl."""
    with replacing(path, private=True) as file, connection.transaction():
        connection.execute(_SQL["begin_snapshot"])
        objects = curator_objects.describe(connection, is_own_server=is_own_server)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            _write_manifest(archive, address, _write_rows(connection, archive, objects.tables), objects)
        left_out = ", ".join(objects.left_out)
        return _contents(
            connection, [f"The backup cannot hold these objects of yours: {left_out}."] if left_out else []
        )


def _write_rows(connection: Connection, archive: zipfile.ZipFile, curators: list[Table]) -> dict[str, list[str]]:
    """Returns the columns of our own tables."""
    tables: dict[str, list[str]] = dict(connection.execute(_SQL["tables"]).fetchall())
    sources: dict[str, bytes | sql.Composed] = {
        _entry(table): table.copy("TO STDOUT") for table in curators if table.stored_columns is not None
    }
    sources |= {f"{table}.tsv": _copy("COPY {} ({}) TO STDOUT", table, columns) for table, columns in tables.items()}
    for name, statement in sources.items():
        with connection.cursor().copy(statement) as rows, archive.open(name, "w", force_zip64=True) as entry:
            chunk = bytearray()
            for row in rows:
                chunk += row
                if len(chunk) > _CHUNK_BYTES:
                    entry.write(chunk)
                    chunk.clear()
            entry.write(chunk)
    return tables


def _write_manifest(archive: zipfile.ZipFile, address: Address, tables: dict[str, list[str]], objects: Objects) -> None:
    manifest = {
        "format": _FORMAT,
        "revision": known_revisions()[-1],
        "schema": address.schema,
        "tables": tables,
        "curator_tables": [each._asdict() for each in objects.tables],
        "curator_objects": [each._asdict() for each in objects.definitions],
    }
    archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))


def _entry(table: Table) -> str:
    return f"curator/{quote(table.name, safe='')}.tsv"


class Backup(NamedTuple):
    path: Path  # for messages
    archive: zipfile.ZipFile
    manifest: Any
    objects: Objects


@contextlib.contextmanager
def open_backup(address: Address, path: Path) -> Iterator[Backup]:
    """Yields the backup as this release would have written it. Call it with no transaction open on the repository."""
    with contextlib.ExitStack() as files:
        backup = _open(files, address, path, path)
        if backup.manifest["revision"] != known_revisions()[-1]:
            try:
                converted = files.enter_context(tempfile.TemporaryFile())
                _convert(address, backup, converted)
            except OSError as error:
                raise InputError(
                    f"{path}: cannot convert this older backup in {tempfile.gettempdir()}: {error.strerror}. "
                    "Nothing was changed. Free some space there, or set TMPDIR."
                ) from None
            except psycopg.errors.LockNotAvailable:
                raise InputError(
                    "A SQL client has a transaction open on this repository. End it and try again."
                ) from None
            backup = _open(files, address, path, converted)
        yield backup


def _open(files: contextlib.ExitStack, address: Address, path: Path, file: Path | IO[bytes]) -> Backup:
    with _reading(path):
        archive = files.enter_context(zipfile.ZipFile(file))
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] != _FORMAT or manifest["revision"] not in known_revisions():
            raise InputError(f"{path}: a newer Ontocrawl wrote this backup. Nothing was changed. Upgrade Ontocrawl.")
        if "views" in manifest:  # all that the first release kept of a curator's objects
            objects = curator_objects.of_views(dict(manifest["views"]))
        else:
            definitions = [Definition(**each) for each in manifest["curator_objects"]]
            objects = Objects(definitions, [Table(**each) for each in manifest["curator_tables"]], [])
            objects = objects.moved(manifest["schema"], address.schema)
        return Backup(path, archive, manifest, objects)


def _convert(address: Address, backup: Backup, file: IO[bytes]) -> None:
    """Loads the backup into a schema of its own revision and migrates that, so it ends as a live repository would.

    This happens in the repository's own schema, in a transaction that is rolled back. The curator's objects that
    cannot be made there, or that belong in another schema, are passed on as they are.
    """
    with (
        migrating(address.conninfo, address.schema, address.session_setup) as (connection, upgrade_to),
        connection.transaction(force_rollback=True),
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        connection.execute(_SQL["clear_schema"])
        upgrade_to(backup.manifest["revision"])
        _load(connection, backup)
        _restore_objects(connection, backup, replace=False, is_own_server=False)
        made = {each.key for each in curator_objects.describe(connection, is_own_server=False).definitions}
        upgrade_to("head")
        changes.mark_upgrade_as_break(connection)
        objects = curator_objects.describe(connection, is_own_server=False)
        tables = _write_rows(connection, archive, objects.tables)
        objects.definitions.extend(each for each in backup.objects.definitions if each.key not in made)
        for table in backup.objects.tables:
            if table.key not in made:
                objects.tables.append(table)
                if table.stored_columns is not None:
                    with archive.open(_entry(table), "w", force_zip64=True) as entry:
                        for chunk in _chunks(backup, _entry(table)):
                            entry.write(chunk)
        _write_manifest(archive, address, tables, objects)


def restore_backup(connection: Connection, backup: Backup, *, replace: bool, is_own_server: bool) -> Contents:
    """Into a repository that has been reset, within a transaction."""
    with takedowns.kept_in_force(connection):
        _load(connection, backup)
        changes.record_break(connection)
    return _contents(connection, _restore_objects(connection, backup, replace=replace, is_own_server=is_own_server))


def _restore_objects(connection: Connection, backup: Backup, *, replace: bool, is_own_server: bool) -> list[str]:
    def load(table: Table) -> None:
        _copy_in(connection, table.copy("FROM STDIN"), _chunks(backup, _entry(table)))

    try:
        with _reading(backup.path):
            return curator_objects.restore(
                connection, backup.objects, load, replace=replace, is_own_server=is_own_server
            )
    except psycopg.errors.LockNotAvailable:
        raise InputError("A SQL client has a transaction open on a table of yours. End it and try again.") from None


def _load(connection: Connection, backup: Backup) -> None:
    tables = [row[0] for row in connection.execute(_SQL["tables"])]
    for table in reversed(tables):  # some hold rows even in an empty repository
        connection.execute(sql.SQL("DELETE FROM {}").format(sql.Identifier(table)))
    with _reading(backup.path):
        for table in tables:
            statement = _copy("COPY {} ({}) FROM STDIN", table, backup.manifest["tables"][table])
            _copy_in(connection, statement, _chunks(backup, f"{table}.tsv"))
    connection.execute(_SQL["continue_numbering"])


def _chunks(backup: Backup, name: str) -> Iterator[bytes]:
    with _reading(backup.path), backup.archive.open(name) as entry:
        while chunk := entry.read(_CHUNK_BYTES):
            yield chunk


def _copy_in(connection: Connection, statement: bytes | sql.Composed, chunks: Iterator[bytes]) -> None:
    with connection.cursor().copy(statement) as rows:
        for chunk in chunks:
            rows.write(chunk)


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot read this backup: {error.strerror}.") from None
    except _DAMAGE:
        raise InputError(f"{path}: this is no Ontocrawl backup, or it is damaged. Nothing was changed.") from None


def _copy(template: Any, table: str, columns: list[str]) -> sql.Composed:
    return sql.SQL(template).format(sql.Identifier(table), sql.SQL(", ").join(map(sql.Identifier, columns)))


def _contents(connection: Connection, warnings: list[str]) -> Contents:
    pages, urls = one_row(connection, "SELECT (SELECT count(*) FROM _page), (SELECT count(*) FROM _url)")
    return Contents(pages, urls, warnings)
