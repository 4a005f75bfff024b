"""Single HTTP requests: no redirects followed, one deadline, bounded size, no private addresses unless allowed."""

import asyncio
import contextlib
import functools
import os
import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.metadata import version
from types import SimpleNamespace
from typing import Self

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from crawler.inputs.scope import PRIVATE_ADDRESS, is_private_name
from crawler.inputs.settings import FetchSettings
from crawler.web.fetch.content_coding import ACCEPT_ENCODING, MAX_BODY_BYTES
from crawler.web.fetch.lenient_http import LenientHandler
from crawler.web.fetch.proxies import Proxies, proxy_problem
from crawler.web.fetch.responses import Response
from crawler.web.fetch.tls import verifying_context

AGENT = "ontocrawl"
_PROXY_TRUST_SECONDS = 60  # a 407 so soon after another answer is the site's own
_MAX_HEADER_BYTES = 256 * 1024
_ERROR_PAGE_BYTES, _ERROR_PAGE_SECONDS = 64 * 1024, 2.0
_MAX_SNIFFED_BYTES = 256 * 1024  # compressed bytes may give nothing until a whole block has come

# Given a response with as much of its body as has come, says whether to download it, or None to see more of it first.
WantsBody = Callable[[Response], bool | None]


class FetchError(Exception):
    """There is no usable response; the message says why. Trying again may help."""

    def __init__(self, reason: str, status: int | None = None, *, may_be_ours: bool = False) -> None:
        super().__init__(reason)
        self.status = status
        self.may_be_ours = may_be_ours  # an outage of our own network or proxy would look the same


class FinalFetchError(FetchError):
    """Trying again would not help."""


class PrivateAddressError(FinalFetchError):
    """The host's name leads to a private address."""


class ProxyError(Exception):
    """The proxy is at fault, so the URL is not."""


def allowed_addresses(addresses: list[str], may_be_private: bool) -> list[str]:
    """Those of a host's addresses that may be connected to. Raises PrivateAddressError if there is none."""
    if allowed := [address for address in addresses if may_be_private or not is_private_name(address)]:
        return allowed
    raise PrivateAddressError(PRIVATE_ADDRESS)


class _GuardedResolver(AbstractResolver):
    """Checks the very addresses that will be connected to, so a second DNS answer cannot differ."""

    def __init__(self, may_be_private: Callable[[str], bool], resolver: AbstractResolver) -> None:
        self._may_be_private, self._resolver = may_be_private, resolver

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        answers = await self._resolver.resolve(host, port, family)
        allowed = allowed_addresses([answer["host"] for answer in answers], self._may_be_private(host))
        return [answer for answer in answers if answer["host"] in allowed]

    async def close(self) -> None:
        await self._resolver.close()


def user_agent(settings: FetchSettings) -> str:
    return f"{AGENT}/{version('ontocrawl')}" + (f" (+{settings.contact})" if settings.contact else "")


class Client:
    def __init__(
        self, settings: FetchSettings, may_be_private: Callable[[str], bool], resolver: AbstractResolver | None = None
    ) -> None:
        self._settings = settings
        self._proxies = Proxies(settings.proxy)
        self._proxy_trusted_until = 0.0
        guard = _GuardedResolver(may_be_private, resolver or aiohttp.ThreadedResolver())
        # The proxy may well have a private address, and it is the proxy that resolves the sites' names.
        self._direct, self._proxied = self._session(guard), self._session(aiohttp.ThreadedResolver())

    def _session(self, resolver: AbstractResolver) -> aiohttp.ClientSession:
        tracing = aiohttp.TraceConfig()
        tracing.on_request_headers_sent.append(_announce_sent)
        connector = aiohttp.TCPConnector(limit=0, resolver=resolver, ttl_dns_cache=300, ssl=verifying_context())
        handler = functools.partial(LenientHandler, loop=asyncio.get_running_loop())
        connector._factory = handler  # type: ignore[assignment]
        session = aiohttp.ClientSession(
            connector=connector,
            headers={
                "User-Agent": user_agent(self._settings),
                "Accept": "text/html,application/xhtml+xml,application/pdf;q=0.9,text/plain;q=0.9,*/*;q=0.1",
                "Accept-Encoding": ACCEPT_ENCODING,
            },
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,  # aiohttp would return half a stream as if it were whole
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=1_000,
            trace_configs=[tracing],
        )
        session._retry_connection = False  # a silent second request would break the host's rate limit
        return session

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._direct.close()
        await self._proxied.close()

    async def get(
        self,
        url: str,
        wants_body: WantsBody,
        *,
        headers: Mapping[str, str] | None = None,
        on_sent: Callable[[], None] | None = None,
        limit: int = MAX_BODY_BYTES,
        may_cut: bool = False,
    ) -> Response:
        """`wants_body` is asked about a success. A body over the limit is refused, or else cut."""
        proxy = self._proxies.for_url(url)
        try:
            async with (
                asyncio.timeout(self._settings.timeout),
                (self._proxied if proxy else self._direct).get(
                    URL(url, encoded=True),
                    allow_redirects=False,
                    proxy=proxy,
                    headers=headers,
                    trace_request_ctx={"on_sent": on_sent},
                ) as answer,
            ):
                if answer.status != 407:
                    self._proxy_trusted_until = time.monotonic() + _PROXY_TRUST_SECONDS
                elif proxy and url.startswith("http:") and time.monotonic() > self._proxy_trusted_until:
                    raise ProxyError(proxy_problem(proxy, "it wants a valid login"))
                head, body = Response(url, answer.status, tuple(answer.raw_headers), b""), b""
                if head.is_success and (start := await _wanted_start(answer, head, wants_body)) is not None:
                    body = await _read(answer, start, limit, may_cut)
                elif answer.status >= 400 and "html" in head.header("content-type").lower():
                    body = await _read_error_page(answer, min(_ERROR_PAGE_SECONDS, self._settings.timeout / 4))
                return replace(head, body=body)
        except TimeoutError:
            raise FetchError(f"timeout after {self._settings.timeout:g} s", may_be_ours=True) from None
        except (aiohttp.ClientError, OSError, UnicodeError, ValueError) as error:
            raise _translate(error, proxy) from None


async def _announce_sent(_session: aiohttp.ClientSession, context: SimpleNamespace, _params: object) -> None:
    if context.trace_request_ctx and (on_sent := context.trace_request_ctx["on_sent"]):
        on_sent()


async def _wanted_start(answer: aiohttp.ClientResponse, response: Response, wants_body: WantsBody) -> bytes | None:
    """What had to be read of the body to judge it, or None if it is not wanted."""
    while (is_wanted := wants_body(response)) is None and len(response.body) < _MAX_SNIFFED_BYTES:
        if not (chunk := await answer.content.readany()):
            break
        response = replace(response, body=response.body + chunk)
    return response.body if is_wanted else None


async def _read(answer: aiohttp.ClientResponse, start: bytes, limit: int, may_cut: bool) -> bytes:
    if may_cut and "Content-Encoding" in answer.headers:  # a cut stream could not be told from a broken one
        limit, may_cut = MAX_BODY_BYTES, False
    too_large = FinalFetchError(f"larger than {limit >> 20} MiB")
    if not may_cut and (answer.content_length or 0) > limit:
        raise too_large
    body = bytearray(start)
    async for chunk in answer.content.iter_any():
        body += chunk
        if len(body) > limit:
            if may_cut:
                break
            raise too_large
    return bytes(body)


async def _read_error_page(answer: aiohttp.ClientResponse, seconds: float) -> bytes:
    """As much as comes quickly, which is enough to recognise a challenge."""
    body = bytearray()
    with contextlib.suppress(TimeoutError, aiohttp.ClientError):
        async with asyncio.timeout(seconds):
            while len(body) < _ERROR_PAGE_BYTES and (chunk := await answer.content.readany()):
                body += chunk
    return bytes(body[:_ERROR_PAGE_BYTES])


def _translate(error: Exception, proxy: str | None) -> Exception:
    """Our words for a library's error. Its own may hold the proxy's login."""
    number = error.errno or 0 if isinstance(error, OSError) else 0
    cause = os.strerror(number) if number > 0 else "no answer"
    match error:
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientConnectorDNSError() if proxy:
            return ProxyError(proxy_problem(proxy, cause))
        case aiohttp.ClientHttpProxyError(status=407) if proxy:
            return ProxyError(proxy_problem(proxy, "it wants a valid login"))
        case aiohttp.ClientConnectorCertificateError():
            problem = getattr(error.certificate_error, "verify_message", "bad certificate")
            return FinalFetchError(f"TLS: {problem}", may_be_ours=True)
        case aiohttp.ClientHttpProxyError():
            reason = f"proxy answered HTTP {error.status}"
        case aiohttp.ClientSSLError():
            reason = "TLS: handshake failed"
        case aiohttp.ClientConnectorDNSError():
            reason = "DNS: name not found"
        case aiohttp.ClientPayloadError():
            reason = "body is cut off"
        case aiohttp.ServerDisconnectedError() | aiohttp.ClientConnectionResetError():
            reason = "connection: closed by the server"
        case aiohttp.ClientResponseError():
            reason = "response is not valid HTTP"
        case ValueError():
            return FinalFetchError("URL cannot be requested")
        case _:
            reason = f"connection: {cause.lower()}"
    return FetchError(reason, may_be_ours=True)
