"""The requests of a site search, as the frontier holds them.

Each is a URL with a fragment that says what it is for. No normalised URL has a fragment, so a worker knows one without
asking the database, and its address can also be an ordinary page of the crawl.
"""

import re
from typing import Literal, NamedTuple, cast
from urllib.parse import quote, unquote

from crawler.core import urls

MARK = "#site-search"
_LONG_VALUE = re.compile(r"=(?=[^&]*[0-9])[^&]{8,}")  # of a parameter, with a digit in it

# The root is the seed of a site's search, which lists its other requests and is never sent.
# A look is for a search box or an OpenSearch description.
Kind = Literal["root", "look", "results"]


class SiteRequest(NamedTuple):
    address: str
    kind: Kind
    query: str = ""
    page: int = 1

    @property
    def url(self) -> str:
        details = {"root": "", "look": "/look", "results": f"/results/{quote(self.query, safe='')}/{self.page}"}
        return self.address + MARK + details[self.kind]

    @property
    def without_tokens(self) -> "SiteRequest":
        """Equal for requests that differ only in what may be a token or a timestamp."""
        return self._replace(address=_LONG_VALUE.sub("=", self.address))


def site_request(url: str) -> SiteRequest | None:
    """None for any other URL."""
    address, mark, details = url.partition(MARK)
    if not mark:
        return None
    _, kind, *rest = (details or "/root").split("/")
    return SiteRequest(address, cast(Kind, kind), *((unquote(rest[0]), int(rest[1])) if rest else ("", 1)))


def root_of(entry: str) -> str:
    """The seed for an entry of search_hosts."""
    return SiteRequest(entry if "://" in entry else f"https://{entry}/", "root").url


def is_at_site(url: str, page: str) -> bool:
    """Whether a URL is on a page's host or a subdomain of it, with or without `www.`, and on the same port."""
    host, site = urls.host_of(url), urls.host_of(page).removeprefix("www.")
    return (host == site or host.endswith(f".{site}")) and port_of(url) == port_of(page)


def port_of(url: str) -> str:
    """With its colon. Empty for the scheme's own."""
    return url.split("/", 3)[2].removeprefix(urls.host_of(url))
