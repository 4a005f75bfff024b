"""Which URLs a crawl may request at all."""

import copy
import functools
import hashlib
import ipaddress
import re
from collections.abc import Iterable

from crawler.core import spellings, urls
from crawler.inputs.settings import CrawlSettings

PRIVATE_ADDRESS = "private address; see allow_private"
DISALLOWED = "disallowed by robots.txt"
FORGOTTEN = "forgotten"

_PRIVATE_ENDINGS = (".localhost", ".localdomain", ".local", ".internal", ".home.arpa")
_PUBLIC_IPV6 = ipaddress.IPv6Network("2000::/3")
_PROTOCOL_IPV4 = ipaddress.IPv4Network("192.0.0.0/24")  # some releases of Python take most of it for public


class Scope:
    """Seeds are exempt from `extensions` and `allow_hosts`; the deny lists hold for everything."""

    def __init__(self, settings: CrawlSettings, seed_hosts: Iterable[str], *, allow_private: bool) -> None:
        self._settings = settings
        self._seed_hosts = frozenset(seed_hosts)
        self._seed_sites = frozenset(map(spellings.site_of, self._seed_hosts))
        self._allow_private = allow_private
        self._patterns = [re.compile(pattern) for pattern in settings.deny_patterns]
        self._forgotten: frozenset[str] = frozenset()
        self._forgotten_pages: dict[str, set[spellings.Address]] = {}  # by site, so that few URLs are taken apart
        self._host_refusal = functools.lru_cache(maxsize=5_000)(self._judge_host)

    def without(self, forgotten: Iterable[str]) -> "Scope":
        """This scope, less these URLs in any spelling, and these hosts."""
        narrower = copy.copy(self)
        narrower._forgotten, narrower._forgotten_pages = frozenset(forgotten), {}
        for page in (spellings.address(name) for name in narrower._forgotten if "/" in name):
            narrower._forgotten_pages.setdefault(page.site, set()).add(page)
        narrower._host_refusal = functools.lru_cache(maxsize=5_000)(narrower._judge_host)
        return narrower

    @property
    def digest(self) -> str:
        """Changes whenever a URL's verdict might."""
        lists = self._settings.model_dump(include={"extensions", "allow_hosts", "deny_hosts", "deny_patterns"})
        parts = (lists, sorted(self._seed_hosts), sorted(self._forgotten), self._allow_private)
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def refusal(self, url: str, depth: int | None = None) -> str | None:
        """Why the URL may not be requested. At depth 0, a redirect within a seed's site counts as the seed."""
        host = urls.host_of(url)
        if (pages := self._forgotten_pages.get(spellings.site_of(host))) and spellings.address(url) in pages:
            return FORGOTTEN
        reason = self._host_refusal(host, depth == 0 and spellings.site_of(host) in self._seed_sites)
        if reason is None and self._patterns and self.is_denied(url):
            return "matches deny_patterns"
        return reason

    def is_denied(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._patterns)

    def may_be_private(self, host: str) -> bool:
        return self._allow_private or host in self._seed_hosts

    def ban(self, host: str) -> str | None:
        """Why no request at all, not even one for a robots.txt that has moved there, may go to this host."""
        if is_covered(host, self._forgotten) or f"www.{host}" in self._forgotten:
            return FORGOTTEN
        if is_covered(host, self._settings.deny_hosts):
            return "host is in deny_hosts"
        if is_private_name(host) and not self.may_be_private(host):
            return PRIVATE_ADDRESS
        return None

    def _judge_host(self, host: str, is_seed: bool) -> str | None:
        if (reason := self.ban(host)) or is_seed:
            return reason
        if self._settings.allow_hosts and not is_covered(host, self._settings.allow_hosts):
            return "host is not in allow_hosts"
        if not urls.classify_host(host).is_among(tuple(self._settings.extensions)):
            return "extension is not in extensions"
        return None


def is_private_name(host: str) -> bool:
    """Whether a host is known without DNS to lie outside the public internet."""
    address = urls.address_of(host)
    if address is None:
        return host == "localhost" or host.endswith(_PRIVATE_ENDINGS)
    if address.version == 6:
        carries_ipv4 = int(address) >> 32 in (0, 0xFFFF, 0x64FF9B << 64)  # compatible, mapped and NAT64 forms
        if carries_ipv4 or address.sixtofour:
            return is_private_name(str(address.sixtofour or ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)))
        if address not in _PUBLIC_IPV6:
            return True
    return not address.is_global or address.is_multicast or address in _PROTOCOL_IPV4


def is_covered(host: str, names: Iterable[str]) -> bool:
    return any(host == name or host.endswith(f".{name}") for name in names)
