"""`sql`: the curator's own queries."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from crawler.commands.workspace import Workspace
from crawler.core.results import Rows
from crawler.store.server import readers, user_sql


def sql(
    workspace: Workspace,
    query: str,
    parameters: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    write: bool = False,
) -> Rows:
    database = workspace.database()
    with workspace.open_to_change() if write else database.open() as connection:
        if re.search(r"\bsearch\s*\(", query, re.IGNORECASE):  # a read-only query could not do this itself
            from crawler.store.repository.search_index import update_index

            update_index(connection)
        rows = user_sql.run_query(connection, database.address.schema, query, parameters, write=write)
        if write:
            with database.open() as fresh:  # the query may have changed the session's role or search path
                readers.grant_missing_rights(fresh)
        return rows


def sql_shell(workspace: Workspace, *, write: bool) -> int:
    database = workspace.database()
    with workspace.open_to_change() if write else database.open() as connection:
        status = user_sql.run_shell(database.address, write=write)
        if write:
            readers.grant_missing_rights(connection)
        return status
