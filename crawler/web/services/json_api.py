"""Calls to a search service's JSON API: one at a time, rate-limited, and bounded in size and time."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

from crawler.core import cancelling, urls
from crawler.inputs.settings import FetchSettings
from crawler.web.fetch.blocking import BlockingClient, RequestError
from crawler.web.fetch.client import FetchError, user_agent
from crawler.web.fetch.proxies import Proxies
from crawler.web.fetch.rate_limit import RateLimiter
from crawler.web.fetch.responses import Response

MAX_BYTES = 8 << 20


class ServiceError(Exception):
    """The message gives the cause and what to do."""


class SearchHit(NamedTuple):
    url: str
    title: str


def found(url: object, title: object) -> SearchHit | None:
    """A service may put anything in these fields."""
    address = urls.normalise(url) if isinstance(url, str) else None
    return SearchHit(address, title if isinstance(title, str) else "") if address else None


def objects(value: object) -> list[dict[str, Any]]:
    """The JSON objects in what ought to be a list or a map of them."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict)]


class JsonClient:
    def __init__(self, settings: FetchSettings, limiter: RateLimiter) -> None:
        self._settings, self._limiter = settings, limiter

    def get(self, endpoint: str, parameters: Mapping[str, object]) -> tuple[int, dict[str, Any]]:
        """The status, and the body if it is a JSON object. A service that sends Retry-After is asked once more."""
        url, host = f"{endpoint}?{urlencode(parameters, errors='replace')}", urls.host_of(endpoint)
        settings = self._settings
        headers = {"User-Agent": user_agent(settings), "Accept": "application/json"}
        client = BlockingClient(headers, Proxies(settings.proxy), host, settings.timeout, MAX_BYTES, self._limiter)
        for _ in range(2):
            cancelling.check()
            try:
                response = client.get(url, _redirect_within_host)
            except RequestError as error:
                raise ServiceError(f"{error}. {error.advice}") from None
            except FetchError as error:  # from the limiter
                raise ServiceError(f"{error}. Try again later.") from None
            if not (response.is_worth_retrying and response.retry_after):
                break
            self._limiter.back_off(host, response.retry_after)
        return response.status, _as_object(response.body)


def _redirect_within_host(response: Response) -> str | None:
    target = response.location if response.is_redirect else None
    if target and urls.host_of(target) != urls.host_of(response.url):
        raise ServiceError(f"it redirects to {target.partition('?')[0]}. If that is the service, name it.")
    return target


def status_problem(status: int) -> str:
    if status == 429:
        return "it refuses more requests (HTTP 429). Try again later, or raise [fetch] delay."
    return f"it answered HTTP {status}. " + ("Try again later." if status >= 500 else "Check its address.")


def _as_object(body: bytes) -> dict[str, Any]:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}
