"""Describes the tables, views and functions that a curator has added to the database, and makes them again."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb

from crawler.core.errors import InputError
from crawler.store import queries
from crawler.store.migrations import own_routines_and_types
from crawler.store.server.database import Connection, first_line, one_row

_SQL = queries.beside(__file__)
_SEARCH_PATH = re.compile(r"^ SET search_path TO .*", re.MULTILINE)
# Of a statement's errors, these are no fault of its object. A lost connection has no code.
_FATAL = ("08", "40", "53", "55P03", "57", "58", "XX")


class Definition(NamedTuple):
    key: str  # such as "TABLE notes"
    parent: str | None  # the key of what it belongs to
    stage: str  # "early": before the rows are loaded. "late": after. "always": after, even if the target has it
    statement: str
    removal: str | None = None  # drops it, if it would get in the way of replacing rows


class Table(NamedTuple):
    name: str  # as SQL writes it
    is_owned: bool
    definitions: dict[str, str]  # by column
    stored_columns: list[str] | None  # None: its partitions hold the rows

    @property
    def key(self) -> str:
        return f"TABLE {self.name}"

    def copy(self, direction: str) -> bytes:
        columns = sql.SQL(", ").join(map(sql.Identifier, self.stored_columns or [])).as_string()
        return f"COPY {self.name} {columns and f'({columns})'} {direction}".encode()


class Objects(NamedTuple):
    definitions: list[Definition]
    tables: list[Table]
    left_out: list[str]

    def moved(self, old_schema: str, new_schema: str) -> "Objects":
        """Only a function's own search path names its schema."""
        old, new = ("'" + name.replace("'", "''") + "'" for name in (old_schema, new_schema))

        def move(each: Definition) -> Definition:
            return each._replace(statement=_SEARCH_PATH.sub(lambda line: line[0].replace(old, new), each.statement, 1))

        return self._replace(definitions=list(map(move, self.definitions)))


def of_views(queries_by_name: dict[str, str]) -> Objects:
    def define(name: str, query: str) -> Definition:
        key = "VIEW " + (name if re.fullmatch("[a-z_][a-z0-9_]*", name) else sql.Identifier(name).as_string())
        return Definition(key, None, "early", f"CREATE VIEW {sql.Identifier(name).as_string()} AS {query}")

    return Objects([define(name, query) for name, query in queries_by_name.items()], [], [])


def describe(connection: Connection, *, is_own_server: bool) -> Objects:
    ours = own_routines_and_types()
    (schemas,) = one_row(connection, _SQL["schemas"], [is_own_server])
    (relations,) = one_row(connection, _SQL["relations"], [schemas, ours])
    tables = [Table(*row) for row in connection.execute(_SQL["tables"], [relations])]
    columns = Jsonb({table.name: ", ".join(table.definitions.values()) for table in tables})
    found = Objects([], tables, [])
    values = {"schemas": schemas, "relations": relations, "ours": ours, "columns": columns}
    for *fields, comment in connection.execute(_SQL["definitions"], values).fetchall():
        if not (each := Definition(*fields)).statement:
            found.left_out.append(each.key)
            continue
        found.definitions.append(each)
        if comment:
            key = f"COMMENT ON {each.key}"
            found.definitions.append(Definition(key, each.key, "late", f"{key} IS {comment}"))
    for name, ascends in connection.execute(_SQL["sequences"], [relations]).fetchall():
        value, is_called = one_row(connection, f"SELECT last_value, is_called FROM {name}")
        statement = sql.SQL(_SQL["advance_sequence"]).format(
            name=name,
            sequence=sql.SQL(name),
            value=value,
            is_called=is_called,
            is_behind=sql.SQL("<" if ascends else ">"),
        )
        key = f"SEQUENCE {name}"
        found.definitions.append(Definition(f"VALUE OF {key}", key, "always", statement.as_string()))
    return found


def restore(
    connection: Connection, saved: Objects, load: Callable[[Table], None], *, replace: bool, is_own_server: bool
) -> list[str]:
    """In a transaction: makes what is missing, and with `replace` refills the tables. Returns warnings."""
    current = describe(connection, is_own_server=is_own_server)
    connection.execute(_SQL["begin_restore"])
    maker = _Maker(connection, {each.key for each in current.definitions if each.stage != "always"})
    existing = {table.name: table for table in current.tables}
    wanted, warnings = saved.definitions, []
    owned = [table for table in saved.tables if table.name in existing and existing[table.name].is_owned]
    if refilled := {table.name for table in owned if replace or not _has_rows(connection, table)}:
        wanted = maker.remove_obstacles(current.definitions) + wanted
    maker.make(each for each in wanted if each.stage == "early")
    for table in saved.tables:
        if table.name not in existing:
            if table.key in maker.present and table.stored_columns is not None:
                load(table)
        elif table.name in refilled:
            if copy := _replace_rows(connection, table, existing[table.name], load):
                warnings.append(f"Your table {table.name} now has the backup's rows. Those that it had are in {copy}.")
        elif table.stored_columns is not None:
            advice = "" if replace else " --replace loads the backup's rows."
            warnings.append(f"Your table {table.name} was here already, and keeps its rows.{advice}")
    maker.make(wanted)
    warnings += maker.add_foreign_keys_unchecked(wanted)
    connection.execute(_SQL["end_restore"])
    if problems := [f"{key} ({problem})" for key, problem in maker.problems.items()]:
        warnings.append(f"These objects of yours could not be restored: {'; '.join(problems)}.")
    return warnings


class _Maker:
    def __init__(self, connection: Connection, present: set[str]) -> None:
        self._connection, self.present = connection, present
        self.problems: dict[str, str] = {}
        self._violated: set[str] = set()

    def remove_obstacles(self, definitions: list[Definition]) -> list[Definition]:
        """Drops the foreign keys, triggers and rules, and returns what makes them again."""
        obstacles = {each.key: each.removal for each in definitions if each.removal}
        for removal in obstacles.values():
            self._connection.execute(removal.encode())
        removed = [each for each in definitions if each.key in obstacles or each.parent in obstacles]
        self.present -= {each.key for each in removed}
        return removed

    def make(self, definitions: Iterable[Definition]) -> None:
        """One may need another, so this goes round until none is gained."""
        waiting = list(definitions)
        while len(left := [each for each in waiting if not self._make(each)]) < len(waiting):
            waiting = left

    def _make(self, definition: Definition) -> bool:
        if definition.key in self.present:
            return True
        if definition.parent and definition.parent not in self.present:
            return False
        try:
            with self._connection.transaction():
                self._connection.execute(definition.statement.encode(), prepare=True)  # prepared: a single statement
        except psycopg.Error as error:
            if (error.sqlstate or _FATAL[0]).startswith(_FATAL):
                raise
            if isinstance(error, psycopg.errors.ForeignKeyViolation):
                self._violated.add(definition.key)
            self.problems[definition.key] = error.diag.message_primary or ""
            return False
        self.present.add(definition.key)
        self.problems.pop(definition.key, None)
        return True

    def add_foreign_keys_unchecked(self, definitions: list[Definition]) -> list[str]:
        """A newer table may refer to rows that the backup lacks, and any table to a page that has been forgotten."""
        broken = {each.key: each for each in reversed(definitions) if each.key in self._violated - self.present}
        self.make(each._replace(statement=f"{each.statement} NOT VALID") for each in broken.values())
        self.make(each for each in definitions if each.parent in broken)
        return [f"Some rows break your {key}, so it holds only for new rows." for key in broken if key in self.present]


def _has_rows(connection: Connection, table: Table) -> bool:
    return bool(one_row(connection, f"SELECT EXISTS (SELECT FROM ONLY {table.name})")[0])


def _replace_rows(connection: Connection, saved: Table, current: Table, load: Callable[[Table], None]) -> str | None:
    """The table stays, with its grants and whatever is built on it. Returns the table that keeps the rows it lost."""
    copy = sql.Identifier(copy_name := one_row(connection, _SQL["free_name"], [saved.name])[0])
    name: Any = saved.name
    try:
        connection.execute(sql.SQL("CREATE TABLE {} AS TABLE ONLY {}").format(copy, sql.SQL(name)))
        connection.execute(f"DELETE FROM ONLY {name}".encode())
        has = {column for (column,) in connection.execute(_SQL["columns"], [name])}
        for column, definition in saved.definitions.items():
            if column not in has:
                connection.execute(f"ALTER TABLE {name} ADD {definition}".encode(), prepare=True)
        if saved.stored_columns is not None:
            load(saved)
    except (psycopg.DataError, psycopg.IntegrityError, psycopg.ProgrammingError) as error:
        raise InputError(
            f"The backup's rows do not fit your table {name} as it is now: {first_line(error)}. Nothing was changed. "
            "Rename or drop that table, and try again."
        ) from None
    columns = sql.SQL(", ").join(map(sql.Identifier, current.definitions))
    if one_row(connection, sql.SQL(_SQL["has_lost_rows"]).format(columns=columns, old=copy, new=sql.SQL(name)))[0]:
        return str(copy_name)
    connection.execute(sql.SQL("DROP TABLE {}").format(copy))
    return None
