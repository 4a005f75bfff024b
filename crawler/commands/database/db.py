"""The `db` commands."""

import os
from pathlib import Path

from crawler.commands.arguments import PathLike
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.messages import inform, warn
from crawler.core.results import Rows
from crawler.inputs.settings import read_settings
from crawler.store.server.embedded.server import EmbeddedServer


def db_start(workspace: Workspace) -> str:
    database = workspace.database()
    with database.open():
        if database.embedded:
            database.embedded.hold()
        return database.address.client_url


def db_url(workspace: Workspace) -> str:
    database = workspace.database()
    with database.open():
        url = database.address.client_url
    if database.embedded and not database.embedded.is_running():
        warn("The embedded server is not running. Run 'ontocrawl db start' before you connect.")
    return url


def db_share(workspace: Workspace, name: str, *, existing: bool = False, revoke: bool = False) -> str | None:
    from crawler.store.repository.search_index import update_index
    from crawler.store.server import readers
    from crawler.store.server.ownership import claim

    readers.check_name(name)
    if existing and revoke:
        raise InputError("Give --existing or --revoke, not both.")
    with (database := workspace.database()).open() as connection:
        claim(connection, database)
        if revoke:
            readers.revoke(connection, name)
            return None
        server = database.embedded
        url = readers.share(connection, database.address, name, existing=existing, is_own_server=bool(server))
        update_index(connection)  # a read-only session could not
        if server:
            server.hold()
            inform(
                "The embedded server now stays up, for readers on this machine only. "
                "After 'ontocrawl db stop' or a restart of the machine, run 'ontocrawl db start'."
            )
        return url


def db_stop(workspace: Workspace) -> None:
    # Not through the settings: a server must be stoppable while they are broken or name another.
    server = EmbeddedServer(workspace.path)
    if not server.exists:
        read_settings(workspace.path)
        return
    server.release()
    if server.is_running():
        warn("The embedded server is still in use. It stops when the last command that uses it ends.")


def db_upgrade(workspace: Workspace) -> Rows:
    if not (server := workspace.database().embedded):
        raise InputError(
            "This project does not use the embedded server. Upgrade its server with PostgreSQL's own tools, "
            "or move the repository with 'ontocrawl db backup' and 'ontocrawl db restore'."
        )
    return Rows(["old_version", "new_version"], [server.upgrade()])


def db_reset(workspace: Workspace) -> None:
    from crawler.store.frontier.control import take_control

    with take_control(workspace.database()) as control:
        control.reset()


def db_backup(workspace: Workspace, file: PathLike) -> Rows:
    from crawler.store.server import backup

    with (database := workspace.database()).open() as connection:
        contents = backup.write_backup(connection, database.address, Path(file), is_own_server=bool(database.embedded))
    for warning in contents.warnings:
        warn(warning)
    return Rows(["file", "pages", "urls"], [(os.fspath(file), contents.pages, contents.urls)])


def db_restore(workspace: Workspace, file: PathLike, *, replace: bool = False) -> Rows:
    from crawler.store.frontier.control import has_urls, take_control
    from crawler.store.repository import takedowns
    from crawler.store.server import backup, erasing, readers

    with take_control(database := workspace.database()) as control:
        if has_urls(control.connection) and not replace:
            raise InputError("This repository is not empty. Add --replace to delete what it holds.")
        is_own_server = bool(database.embedded)
        may_load_forgotten_text = bool(takedowns.forgotten(control.connection))
        with backup.open_backup(control.address, Path(file)) as opened, control.change():
            control.reset()
            contents = backup.restore_backup(control.connection, opened, replace=replace, is_own_server=is_own_server)
            readers.grant_missing_rights(control.connection)
            control.analyze()
        if may_load_forgotten_text:
            erasing.erase_deleted_rows(control.connection, is_own_server=is_own_server)
    for warning in contents.warnings:
        warn(warning)
    return Rows(["file", "pages", "urls"], [(os.fspath(file), contents.pages, contents.urls)])
