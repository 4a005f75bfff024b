"""`sql` and the `db` commands: options and output."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from crawler.cli.common import Folder, Form, app, workspace_of
from crawler.cli.output import Format, print_rows, say
from crawler.core.errors import InputError

db = typer.Typer(
    rich_markup_mode=None, no_args_is_help=True, help="Hold, find, share, stop, move, upgrade or clear the database."
)
_Backup = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a zip archive.")]


@app.command(
    epilog='Example: ontocrawl sql "SELECT * FROM meta_domains"',
    context_settings={"ignore_unknown_options": True},  # a query may start with a -- comment
)
def sql(
    query: Annotated[str | None, typer.Argument(metavar="QUERY", help="With none, open a shell.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Allow changes, such as your own views.")] = False,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Query the repository."""
    from crawler.commands.database.sql import sql, sql_shell

    if query is None and form is Format.TABLE:
        raise typer.Exit(2 if sql_shell(workspace_of(project), write=write) else 0)
    print_rows(sql(workspace_of(project), sys.stdin.read() if query is None else query, write=write), form)


@db.command(epilog="Example: ontocrawl db start")
def start(project: Folder = None) -> None:
    """Keep the embedded server up for other SQL clients, and print its URL."""
    from crawler.commands.database.db import db_start

    say(db_start(workspace_of(project)))


@db.command(epilog='Example: psql "$(ontocrawl db url)"')
def url(project: Folder = None) -> None:
    """Print the database URL, with its password."""
    from crawler.commands.database.db import db_url

    say(db_url(workspace_of(project)))


@db.command(epilog="Example: ontocrawl db share analyst")
def share(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The role's name.")],
    existing: Annotated[bool, typer.Option("--existing", help="Use a role that the server already has.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="End the role's access and its sessions.")] = False,
    project: Folder = None,
) -> None:
    """Make a role that can only read the views and search, and print its URL."""
    from crawler.commands.database.db import db_share

    url = db_share(workspace_of(project), name, existing=existing, revoke=revoke)
    say(url or f"'{name}' can no longer read this repository.")


@db.command(epilog="Example: ontocrawl db stop")
def stop(project: Folder = None) -> None:
    """Stop the embedded server, once no command uses it."""
    from crawler.commands.database.db import db_stop

    db_stop(workspace_of(project))


@db.command(epilog="Example: ontocrawl db backup friday.zip")
def backup(file: _Backup, project: Folder = None, form: Form = Format.TABLE) -> None:
    """Write the whole repository to one file."""
    from crawler.commands.database.db import db_backup

    print_rows(db_backup(workspace_of(project), file), form)


@db.command(epilog="Example: ontocrawl db restore friday.zip")
def restore(
    file: _Backup,
    replace: Annotated[bool, typer.Option("--replace", help="Delete what the repository holds.")] = False,
    project: Folder = None,
    form: Form = Format.TABLE,
) -> None:
    """Load a backup into this project's database, embedded or not."""
    from crawler.commands.database.db import db_restore

    print_rows(db_restore(workspace_of(project), file, replace=replace), form)


@db.command(epilog="Example: ontocrawl db upgrade")
def upgrade(project: Folder = None) -> None:
    """Move the embedded server's data to the newest PostgreSQL on this machine."""
    from crawler.commands.database.db import db_upgrade

    (versions,) = db_upgrade(workspace_of(project))
    old, new = versions["old_version"], versions["new_version"]
    if old == new:
        say(f"The data is on PostgreSQL {old}, and no newer version was found.")
    else:
        say(f"The data has moved from PostgreSQL {old} to {new}.")


@db.command(epilog="Example: ontocrawl db reset --yes")
def reset(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    project: Folder = None,
) -> None:
    """Delete every stored page, URL and run. Your files and views stay."""
    from crawler.commands.crawl.status import status
    from crawler.commands.database.db import db_reset

    workspace = workspace_of(project)
    if not yes and not sys.stdin.isatty():
        raise InputError("This deletes every stored page. Add --yes to go ahead.")
    if not yes:
        found = status(workspace)
        typer.confirm(f"Delete {found.urls['fetched']:,} stored pages from {found.database}?", abort=True, err=True)
    db_reset(workspace)
    say("The repository is empty.")
