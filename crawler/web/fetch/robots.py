"""robots.txt as RFC 9309 reads it. Protego matches the paths; choosing the group is done here."""

import codecs
import math
import re
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from urllib.parse import quote

from protego import Protego

from crawler.core.urls import host_of
from crawler.inputs.scope import Scope
from crawler.web.extract.interstitial_signs import CHALLENGE, MAINTENANCE
from crawler.web.extract.interstitials import interstitial, interstitial_redirect
from crawler.web.fetch import redirects
from crawler.web.fetch.client import AGENT, FetchError, FinalFetchError
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.responses import LONGEST_WAIT, Response

MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5
CONTENT_SIGNALS = frozenset(["search=no", "ai-input=no", "ai-train=no"])  # as reservations

_LINE = re.compile(r"\s*+(user[ _-]?agent|crawl[ _-]?delay|[\w-]++)(?:\s*+:|\s)\s*+([^#]*)", re.IGNORECASE)
_DISALLOW = ("disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw")
_SIGNAL = re.compile(r"(?<![\w-])(search|ai[_-]input|ai[_-]train)\s*+=\s*+(yes|no)(?![\w-])", re.IGNORECASE)
_FALSE_LINE_END = re.compile(r"[\v\f\x1c-\x1e\x85\u2028\u2029]")  # Protego would split a rule there
_PARTIAL_BOM = re.compile(rb"\A\xef(?:\xbb\xbf?)?")


class Robots:
    def __init__(self, body: bytes, agent: str = AGENT) -> None:
        lines = list(_lines(body))
        ours = _rules_for(agent.lower(), lines)
        self._rules = _parsed(f"{key}: {value}" for key, value in ours if key != "contentsignal")
        self._signals = _signal_rules(value for key, value in ours if key == "contentsignal")
        # As written: the caller resolves them.
        self.sitemaps = list(dict.fromkeys(value for key, value in lines if key in ("sitemap", "sitemaps") and value))
        # Roughly, in memory.
        self.bytes = 1_500 + sum(400 + 2 * len(value) for _, value in ours) + sum(map(sys.getsizeof, self.sitemaps))

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, "*")

    def reservations(self, url: str) -> frozenset[str]:
        """The uses that Content-Signal refuses for this URL."""
        return frozenset(f"{use}=no" for use, rules in self._signals.items() if not rules.can_fetch(url, "*"))

    @property
    def crawl_delay(self) -> float:
        delay = self._rules.crawl_delay("*") or 0.0
        return 0.0 if math.isnan(delay) else min(max(delay, 0.0), LONGEST_WAIT)


async def download(origin: str, scope: Scope, get: Callable[[str], Awaitable[Response]]) -> bytes:
    """The origin's robots.txt; empty if it has none. Raises FetchError if the site may have one that we cannot read."""

    async def get_unless_banned(url: str, _cookies: object = None) -> Response:
        if reason := scope.ban(host_of(url)):
            raise FinalFetchError(f"it redirects to {host_of(url)}: {reason}")
        return await get(url)

    first = await get_unless_banned(f"{origin}/robots.txt")
    try:
        response = await redirects.follow(first, get_unless_banned, most=MAX_REDIRECTS, most_alike=MAX_REDIRECTS)
        body = response.decompressed() if response.is_success else b""
    except redirects.RedirectError:
        return b""
    except BodyError as error:
        raise FetchError(str(error)) from None
    if response.status == 429 or response.status >= 500:
        raise FetchError(f"HTTP {response.status}", response.status, may_be_ours=response.is_gateway_error)
    body = body if len(body) <= MAX_BYTES else _whole_lines(body[:MAX_BYTES])
    if response.is_success and not _has_rules(body):
        for reason in interstitial(response, None), interstitial_redirect(first.url, response.url):
            if reason and reason.startswith((CHALLENGE, MAINTENANCE)):  # these pass, and may hide a real file
                raise FetchError(reason, response.status)
    return body


def _parsed(rules: Iterable[str]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *rules]))


def _signal_rules(values: Iterable[str]) -> dict[str, Protego]:
    """For each use that is refused somewhere. As for Allow and Disallow, the longest path decides."""
    answers: dict[str, dict[str, bool]] = {}
    for value in values:
        path = value.split()[0] if value.startswith(("/", "*")) else ""
        for use, answer in _SIGNAL.findall(value, len(path)):
            paths, scope = answers.setdefault(use.lower().replace("_", "-"), {}), path.rstrip(",") or "/"
            paths[scope] = paths.get(scope, True) and answer.lower() == "yes"
    return {
        use: _parsed(f"{'allow' if is_allowed else 'disallow'}: {path}" for path, is_allowed in paths.items())
        for use, paths in answers.items()
        if not all(paths.values())
    }


def _has_rules(body: bytes) -> bool:
    keys = {key for key, _ in _lines(body)}
    return "useragent" in keys and not keys.isdisjoint(("allow", "crawldelay", *_DISALLOW))


def _whole_lines(body: bytes) -> bytes:
    """Half a rule could allow more than the whole one."""
    return body[: max(body.rfind(b"\n"), body.rfind(b"\r"), 0)]


def _lines(body: bytes) -> Iterator[tuple[str, str]]:
    """Each line's key, in lower case and without separators, and its value."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = body.decode("utf-16", "replace")
    else:
        text = _PARTIAL_BOM.sub(b"", body).decode(errors="replace")
    for line in re.split(r"\r\n?|\n", text.replace("\0", "\ufffd")):
        if match := _LINE.match(line):
            value = _FALSE_LINE_END.sub(lambda end: quote(end[0]), match[2].strip())
            yield re.sub(r"[ _-]", "", match[1].lower()), value


def _rules_for(agent: str, lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The rules of the groups that name this agent, or failing that of those for all agents."""
    groups: dict[str, list[tuple[str, str]]] = {}
    ungrouped: list[tuple[str, str]] = []  # signals before any group can only be meant for all
    group: set[str] = set()
    last_named: set[str] = set()  # by the latest run of User-agent lines
    has_groups = has_rules = has_other = False
    for key, value in lines:
        if key == "useragent":
            name = "*" if value.split()[:1] == ["*"] else re.split(r"[^a-z_-]", value.lower())[0]
            named = {name} & {agent, "*"}
            group = named if has_rules else group | named
            last_named = named if has_rules or has_other else last_named | named
            has_groups, has_rules, has_other = True, False, False
            for each in named:
                groups.setdefault(each, [])
        elif key == "contentsignal" and not has_groups:
            ungrouped.append((key, value))
        elif key in ("crawldelay", "contentsignal"):
            has_other = True  # it ends no group (RFC 9309, 2.2.4), but is meant for the agents just above it
            for each in last_named:
                groups[each].append(("crawl-delay" if key == "crawldelay" else key, value))
        elif key in ("allow", *_DISALLOW):
            has_rules = True
            for each in group:
                groups[each].append((key, value))
    return ungrouped + groups.get(agent, groups.get("*", []))
