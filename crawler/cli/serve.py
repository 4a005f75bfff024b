"""The workbench, as a command."""

from typing import Annotated

import typer

from crawler.cli.common import Folder, Many, app, workspace_of
from crawler.cli.output import note, say


@app.command(epilog="Example: ontocrawl serve --port 8470")
def serve(
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free one.")] = 8470,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[Many, typer.Option(metavar="NAME", help="A name by which it is reached. Repeatable.")] = None,
    oai_only: Annotated[bool, typer.Option("--oai-only", help="Serve only OAI-PMH, with no token.")] = False,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    project: Folder = None,
) -> None:
    """Open the project in a browser: set up, monitor, tune, inspect and explore. An empty folder becomes a project."""
    from crawler.workbench.server import serve

    workspace = workspace_of(project)
    serve(workspace, host, port, allow_host or (), announce, oai_only=oai_only, open_browser=not no_browser)


def announce(address: str) -> None:
    if "?token=" in address:
        say(f"The workbench is at {address}")
        note("Whoever has this address can edit the project. Ctrl-C stops it.")
    else:
        say(f"OAI-PMH is at {address}")
        note("It needs no token. Ctrl-C stops it.")
