"""robots.txt as RFC 9309 reads it. Protego matches the paths; choosing the group is done here."""

import math
import re
from collections.abc import Awaitable, Callable

from protego import Protego

from crawler.core.scope import Scope
from crawler.core.urls import host_of
from crawler.web.bodies import BodyError, decompress
from crawler.web.client import AGENT, FetchError, FinalFetchError
from crawler.web.responses import LONGEST_WAIT, Response

DISALLOWED = "disallowed by robots.txt"
MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5

_LINE = re.compile(r"\s*(user[ _-]?agent|[\w-]+)\s*(?::|\s)\s*([^#]*)", re.IGNORECASE)
_PARTIAL_BOM = re.compile(rb"\A\xef(?:\xbb\xbf?)?")


class Robots:
    def __init__(self, body: bytes, agent: str = AGENT) -> None:
        self._rules = Protego.parse("\n".join(["User-agent: *", *_lines_for(agent.lower(), body)]))

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, "*")

    @property
    def crawl_delay(self) -> float:
        delay = self._rules.crawl_delay("*") or 0.0
        return 0.0 if math.isnan(delay) else min(max(delay, 0.0), LONGEST_WAIT)


async def download(origin: str, scope: Scope, get: Callable[[str], Awaitable[Response]]) -> bytes:
    """The origin's robots.txt; empty if it has none. Raises FetchError if the site may have one that we cannot read."""
    url: str | None = f"{origin}/robots.txt"
    for _ in range(MAX_REDIRECTS + 1):
        if url is None:
            break
        if reason := scope.ban(host_of(url)):
            raise FinalFetchError(f"it redirects to {host_of(url)}: {reason}")
        response = await get(url)
        if response.is_success:
            try:
                body = decompress(response.body, response.header("content-encoding"))
            except BodyError as error:
                raise FetchError(str(error)) from None
            return body if len(body) <= MAX_BYTES else body[:MAX_BYTES].rpartition(b"\n")[0]
        if response.status == 429 or response.status >= 500:
            raise FetchError(f"HTTP {response.status}")
        url = response.location if response.is_redirect else None
    return b""


def _lines_for(agent: str, body: bytes) -> list[str]:
    """The rules of the groups that name this agent, or failing that of those for all agents."""
    text = _PARTIAL_BOM.sub(b"", body).decode(errors="replace")
    groups: dict[str, list[str]] = {}
    current: set[str] = set()
    is_naming = False
    for line in re.split(r"\r\n?|\n", text):
        if not (match := _LINE.match(line)):
            continue
        key, value = match[1].lower(), match[2].strip()
        if key.startswith("user") and key.endswith("agent"):
            name = "*" if value.split()[:1] == ["*"] else re.split(r"[^a-z_-]", value.lower())[0]
            current = (current if is_naming else set()) | ({name} & {agent, "*"})
            is_naming = True
            for each in current:
                groups.setdefault(each, [])
        elif key.startswith(("allow", "dis", "dias", "crawl")):  # Protego forgives misspellings of "disallow"
            is_naming = False
            for each in current:
                groups[each].append(f"{key}: {value}")
    return groups.get(agent, groups.get("*", []))
