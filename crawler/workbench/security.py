"""What every request must pass before a page sees it, and the headers that every answer gets."""

import base64
import contextlib
import re
import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crawler.core.urls import address_of

TOKEN_VARIABLE = "ONTOCRAWL_TOKEN"
MAX_UPLOAD_MIB = 50
MAX_FORM_MIB = 2  # without files
IMPORT_PATH, MAX_ARCHIVES_MIB = "/setup/import", 10 * 1024

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_HOST = re.compile(r"([\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?", re.ASCII)


@dataclass(frozen=True)
class Policy:
    names: frozenset[str]  # besides those of loopback
    is_public: bool
    token: str | None  # None only for a server that publishes OAI-PMH alone


def is_loopback(host: str) -> bool:
    address = address_of(host)
    return address.is_loopback if address else host == "localhost"


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app, self._policy = app, policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-cache, private")
            await send(message)

        request = Request(scope)
        answer = self._foreign_host(request) or _cross_site(request) or self._without_token(request)
        await (answer or self._app)(scope, _limited(request, receive), send_with_headers)

    def _foreign_host(self, request: Request) -> Response | None:
        """A site can point its own name at this machine, but cannot pose as an address."""
        found = _HOST.fullmatch(request.headers.get("host", "").lower())
        host = found[1] if found else ""
        if host and (is_loopback(host) or host in self._policy.names or (self._policy.is_public and address_of(host))):
            return None
        return PlainTextResponse("This server does not go by that name. If it should, start it with --allow-host.", 400)

    def _without_token(self, request: Request) -> Response | None:
        if not (token := self._policy.token):
            return None

        def is_right(given: str) -> bool:
            return secrets.compare_digest(given.encode(errors="replace"), token.encode())

        if request.scope["path"] == "/" and is_right(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)  # which takes the token out of the address bar
            response.set_cookie(_cookie_name(request), token, httponly=True, secure=request.url.scheme == "https")
            return response
        if is_right(_authorization(request)) or is_right(request.cookies.get(_cookie_name(request), "")):
            return None
        if request.scope["path"] == "/oai":
            message = "Give the workbench's token as the password, or harvest from 'ontocrawl serve --oai-only'."
            return PlainTextResponse(message, 401, {"www-authenticate": 'Basic realm="Ontocrawl"'})
        message = "This workbench needs its token. Open the whole address that 'ontocrawl serve' printed."
        return PlainTextResponse(message, 401, {"www-authenticate": "Bearer"})


def _cookie_name(request: Request) -> str:
    """A host's ports share its cookies. Through a tunnel or proxy, two workbenches may differ in only one of these."""
    port_asked_for = request.headers["host"].rpartition("]")[2].partition(":")[2]
    return f"ontocrawl-{request.scope['server'][1]}-{port_asked_for}"


def _authorization(request: Request) -> str:
    """A bearer token, or the password of Basic authentication, which is all that many harvesters can send."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            return base64.b64decode(credentials).decode().partition(":")[2]
    return credentials if scheme.lower() == "bearer" else ""


def _cross_site(request: Request) -> Response | None:
    """Browsers say where a request comes from. Other clients say nothing, and carry no one else's authority."""
    headers = request.headers
    site, origin = headers.get("sec-fetch-site", "none"), headers.get("origin")
    is_foreign = site not in ("same-origin", "none") or (
        origin is not None and origin.partition("://")[2] != headers["host"].lower()
    )
    is_a_followed_link = request.method in ("GET", "HEAD") and headers.get("sec-fetch-dest", "document") == "document"
    if not is_foreign or is_a_followed_link or request.scope["path"] == "/oai":
        return None
    return PlainTextResponse("Another site sent this request, so it was refused. Use the workbench's own pages.", 403)


def _limited(request: Request, receive: Receive) -> Receive:
    """Counts the body as it comes, whatever length was declared."""
    has_files = request.headers.get("content-type", "").startswith("multipart/") and request.scope["path"] != "/oai"
    with_files = MAX_ARCHIVES_MIB if request.scope["path"] == IMPORT_PATH else MAX_UPLOAD_MIB
    mebibytes, received = with_files if has_files else MAX_FORM_MIB, 0

    def check(size: int) -> None:
        if size > mebibytes << 20:
            raise HTTPException(
                413, f"This is over the limit of {mebibytes} MiB. Send a smaller part, or zip an ontology first."
            )

    async def counted() -> Message:
        nonlocal received
        check(int(request.headers.get("content-length", 0)))
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return counted
