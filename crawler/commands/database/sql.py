"""`sql`: the curator's own queries."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crawler.commands.workspace import Workspace
from crawler.core.results import Rows
from crawler.store.server import readers, user_sql
from crawler.store.server.database import Address, Connection, connect, is_reader


def sql(
    workspace: Workspace,
    query: str,
    parameters: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    write: bool = False,
) -> Rows:
    database = workspace.database()
    with workspace.open_to_change() if write else database.open() as connection:
        if re.search(r"\bsearch(_suggestion)?\s*\(", query, re.IGNORECASE):  # a read-only query could not do this
            from crawler.store.repository.search_index import update_index

            if not is_reader(connection):
                update_index(connection)
        with _sharing_new_views(connection, database.address) if write else contextlib.nullcontext():
            return user_sql.run_query(connection, database.address.schema, query, parameters, write=write)


def sql_shell(workspace: Workspace, *, write: bool) -> int:
    database = workspace.database()
    with (
        workspace.open_to_change() if write else database.open() as connection,
        _sharing_new_views(connection, database.address) if write else contextlib.nullcontext(),
    ):
        return user_sql.run_shell(database.address, write=write)


@contextlib.contextmanager
def _sharing_new_views(connection: Connection, address: Address) -> Iterator[None]:
    has_readers = bool(readers.readers(connection))
    yield
    if has_readers:
        with connect(address) as fresh:  # a query may have changed its session's role or search path
            readers.grant_missing_rights(fresh)
