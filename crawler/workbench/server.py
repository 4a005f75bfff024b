"""Listens, and holds the database up until Ctrl-C."""

import contextlib
import os
import secrets
import signal
import socket
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence

import uvicorn

from crawler.commands.arguments import listed
from crawler.commands.setup.init import init, is_vacant
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.messages import inform, warn
from crawler.core.urls import ascii_name
from crawler.inputs.settings import FILE_NAME
from crawler.workbench.app import oai_app, workbench_app
from crawler.workbench.opening import open_in_browser
from crawler.workbench.security import TOKEN_VARIABLE, Policy, SecurityMiddleware, is_loopback
from crawler.workbench.state import AppState

_SHORTEST_TOKEN = 16


def serve(
    workspace: Workspace,
    host: str,
    port: int,
    names: str | Iterable[str],
    on_ready: Callable[[str], object] | None,
    *,
    oai_only: bool,
    open_browser: bool,
) -> None:
    with _listening(host, port) as listener, contextlib.ExitStack() as stack:
        address, port = listener.getsockname()[:2]
        policy = _policy(host, address, listed(names), oai_only=oai_only)
        if not oai_only and is_vacant(workspace.path):
            init(workspace, empty=True)
            inform(f"This folder was empty, so a new project begins in it: {workspace.path}")
        elif not oai_only and workspace.path.is_dir() and not (workspace.path / FILE_NAME).exists():
            raise InputError(
                f"{workspace.path} has other files, but no project. To begin one, serve a new, empty folder; you can "
                "upload your files in the browser. To begin one here, run 'ontocrawl init --empty' first."
            )
        database = workspace.database()
        stack.enter_context(_interruptible())
        stack.enter_context(database.in_use())
        with database.open():  # a database that cannot be used is reported now, not on the first page
            pass
        state = None if oai_only else stack.enter_context(contextlib.closing(AppState(workspace)))
        config = uvicorn.Config(
            SecurityMiddleware(workbench_app(state) if state else oai_app(workspace), policy),
            log_config=None,
            log_level="error",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        path = "/oai" if oai_only else f"/?token={policy.token}"
        url = f"http://{f'[{shown}]' if ':' in shown else shown}:{port}{path}"
        if on_ready:
            on_ready(url)
        if state and open_browser:
            open_in_browser(url, state.new_folder())
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise InputError(f"There is no port {port}. Give one from 1 to 65535, or 0 for any free one.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host.") from None


def _policy(host: str, address: str, names: Sequence[str], *, oai_only: bool) -> Policy:
    if odd := [name for name in names if not ascii_name(name) or "*" in name]:
        raise InputError(f"--allow-host {odd[0]}: this is not a host name. Write one like crawl.example.org.")
    is_public = not is_loopback(address)
    known = {ascii_name(name) or name for name in [host, *names, *[socket.gethostname()] * is_public]}
    token = None if oai_only else os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(24)
    if token and (len(token) < _SHORTEST_TOKEN or not token.replace("-", "").replace("_", "").encode().isalnum()):
        raise InputError(f"{TOKEN_VARIABLE} must have {_SHORTEST_TOKEN} or more letters, digits, - or _. Set another.")
    if is_public and token:
        warn("The token travels unencrypted. On a network that you do not trust, use an SSH tunnel or a TLS proxy.")
    return Policy(frozenset(known), is_public, token)


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """These signals all unwind as Ctrl-C does, so that a crawl is stopped and temporary files go."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] + [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)
    previous = {number: signal.signal(number, signal.default_int_handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
