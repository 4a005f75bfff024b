"""GET with `requests`, outside the event loop: bounded in size and time, under the check on private addresses."""

import contextlib
import os
import queue
import socket
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import requests
import urllib3

from crawler.core import urls
from crawler.web.fetch.client import FetchError, PrivateAddressError, allowed_addresses
from crawler.web.fetch.proxies import Proxies, proxy_problem
from crawler.web.fetch.rate_limit import RateLimiter
from crawler.web.fetch.responses import Response
from crawler.web.fetch.tls import with_browser_ciphers

_MAX_REDIRECTS = 10


class RequestError(FetchError):
    """Its text is the cause, to be put in a sentence."""

    def __init__(self, cause: str, advice: str = "Check its address.") -> None:
        super().__init__(cause)
        self.advice = advice


@dataclass(frozen=True)
class BlockingClient:
    headers: Mapping[str, str]
    proxies: Proxies
    trusted_host: str | None  # the only one that may have a private address
    seconds: float  # for all the requests of one `get`
    max_bytes: int
    limiter: RateLimiter = field(default_factory=lambda: RateLimiter(0))

    def get(self, url: str, next_url: Callable[[Response], str | None]) -> Response:
        """The first response for which `next_url` names no other URL, with its body decoded. Raises FetchError."""
        deadline = time.monotonic() + self.seconds
        for _ in range(_MAX_REDIRECTS + 1):
            if (target := urls.normalise(url)) is None:
                raise RequestError("only http and https URLs can be requested")
            time.sleep(pause := self.limiter.pause(host := urls.host_of(target)))
            deadline += pause
            try:
                response = self._in_time(target, _login(url), deadline)
            finally:
                self.limiter.note_request(host)
            if response.is_redirect and not response.location:
                raise RequestError("it redirects, but only http and https URLs can be requested")
            if (following := next_url(response)) is None:
                return response
            url = following
        raise RequestError("it redirects too often")

    def _in_time(self, url: str, login: tuple[str, str] | None, deadline: float) -> Response:
        """The timeout of `requests` is for each read, so it would never end a slow drip. A late thread ends itself."""
        proxy = self.proxies.for_url(url)
        outcome: queue.SimpleQueue[Response | Exception] = queue.SimpleQueue()

        def work() -> None:
            try:
                outcome.put(self._request(url, login, proxy, deadline))
            except Exception as error:
                outcome.put(error)

        threading.Thread(target=work, daemon=True).start()
        try:
            result = outcome.get(timeout=max(0.0, deadline - time.monotonic()))
        except queue.Empty:
            result = TimeoutError()
        if isinstance(result, Response):
            return result
        raise self._translate(result, url, proxy)

    def _request(self, url: str, login: tuple[str, str] | None, proxy: str | None, deadline: float) -> Response:
        headers = {**self.headers, "Accept-Encoding": "gzip", "Host": url.split("/")[2]}
        # With no Session, .netrc is never read and no redirect is followed.
        request = requests.Request("GET", url, {k: v.encode() for k, v in headers.items()}, auth=login).prepare()
        with contextlib.ExitStack() as stack:
            answer = stack.enter_context(self._send(request, self._addresses(urls.host_of(url), proxy), proxy, stack))
            body = bytearray()
            for chunk in [] if answer.is_redirect else answer.iter_content(1 << 16):
                body += chunk
                if len(body) > self.max_bytes:
                    raise RequestError(f"its answer is over {self.max_bytes >> 20} MiB")
                if time.monotonic() > deadline:
                    raise TimeoutError
            fields = tuple((name.encode(), value.encode("latin-1")) for name, value in answer.headers.items())
            return Response(url, answer.status_code, fields, bytes(body))

    def _addresses(self, host: str, proxy: str | None) -> list[str]:
        """Where to connect. A proxy resolves the name itself."""
        names = allowed_addresses([host], host == self.trusted_host)
        if proxy:
            return names
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
        return allowed_addresses([str(entry[4][0]) for entry in found], host == self.trusted_host)

    def _send(
        self, request: requests.PreparedRequest, addresses: list[str], proxy: str | None, stack: contextlib.ExitStack
    ) -> requests.Response:
        """To the first address that takes a connection."""
        adapter = _Adapter(None if proxy else addresses[0])
        stack.callback(adapter.close)
        named = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE")
        verify = named or ssl.get_default_verify_paths().cafile or True
        timeout, proxies = (self.seconds / len(addresses), self.seconds), {"all": proxy} if proxy else {}
        try:
            return adapter.send(request, stream=True, timeout=timeout, verify=verify, proxies=proxies)
        except requests.ConnectionError as error:
            # To urllib3, a refused connection is a kind of ConnectTimeoutError.
            is_unsent = isinstance(getattr(error.args[0], "reason", None), urllib3.exceptions.ConnectTimeoutError)
            if is_unsent and addresses[1:]:
                return self._send(request, addresses[1:], proxy, stack)
            raise

    def _translate(self, error: Exception, url: str, proxy: str | None) -> Exception:
        """Our words for a library's error. Its own may hold the proxy's login."""
        match error:
            case PrivateAddressError():
                return RequestError(f"it leads to the private address {urls.host_of(url)}")
            case requests.exceptions.ProxyError() if proxy:
                return RequestError("the connection through the proxy failed", proxy_problem(proxy, "no connection"))
            case TimeoutError() | requests.Timeout():
                cause = f"there was no whole answer in {self.seconds:g} seconds"
                return RequestError(cause, "Try again, or raise [fetch] timeout.")
            case requests.exceptions.SSLError():
                return RequestError("the TLS handshake failed", "Check its address and certificate.")
            case OSError() | ValueError() | urllib3.exceptions.HTTPError():
                return RequestError("the connection failed", "Check its address, and that it is running.")
        return error


def _login(url: str) -> tuple[str, str] | None:
    """Only the first URL of a chain can hold one, since normalising drops it."""
    with contextlib.suppress(ValueError):
        if any(login := requests.utils.get_auth_from_url(url)):
            return login
    return None


class _Adapter(requests.adapters.HTTPAdapter):
    """Connects to an address that has been checked, so a second DNS answer cannot differ. TLS goes by the name.

    With no address, a proxy makes the connection.
    """

    def __init__(self, address: str | None) -> None:
        super().__init__()
        self._address = address

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        place, tls = super().build_connection_pool_key_attributes(*args, **kwargs)
        if place["scheme"] == "https":
            tls = {**tls, "ssl_context": with_browser_ciphers(urllib3.util.create_urllib3_context())}
        if self._address is None:
            return place, tls
        return {**place, "host": self._address}, {**tls, "server_hostname": place["host"]}
