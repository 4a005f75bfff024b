"""MediaWiki's Action API, for search and backlinks: https://www.mediawiki.org/wiki/API:Query"""

import functools
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from crawler.core import spellings, urls
from crawler.core.messages import warn
from crawler.web.services.json_api import JsonClient, SearchHit, ServiceError, found, objects, status_problem

_MAX_BATCHES = 5
_SEARCH_BATCH = 50
_LINK_BATCH = 250  # the most that backlinks allows when it looks through redirects
_EXTERNAL_BATCH = 500
_UNESCAPED = ";@$!*(),/~:"  # in the URL of an article
_QUERY = {"action": "query", "format": "json", "formatversion": 2}


class MediaWiki:
    """`url` is that of its api.php, or of the wiki if api.php is in a usual place."""

    def __init__(self, url: str, client: JsonClient) -> None:
        self._url, self._client = url.partition("?")[0], client

    def search(self, query: str) -> Iterator[SearchHit]:
        """Articles, best first."""
        # Left to itself, the built-in search engine looks only at titles.
        return self._pages({"generator": "search", "gsrsearch": query, "gsrwhat": "text", "gsrlimit": _SEARCH_BATCH})

    def backlinks(self, url: str) -> Iterator[SearchHit]:
        """The articles that link to a page of this wiki, or to any other URL."""
        if title := self._title(url):
            asked = self._query({"titles": title, "redirects": 1})
            for redirect in objects(_section(asked, "query").get("redirects")):
                title = str(redirect.get("to", title))
            links = {"gbltitle": title, "gblnamespace": 0, "gblredirect": 1, "gbllimit": _LINK_BATCH}
            yield from self._pages({"generator": "backlinks"} | links)
        else:
            yield from filter(None, map(self._article, dict.fromkeys(self._citing(url))))

    def _citing(self, url: str) -> Iterator[str]:
        """The titles of the articles that link to an outside URL, in any of its spellings.

        The wiki matches by prefix, so each link that it lists is checked. Older wikis search one scheme at a time.
        """
        wanted, is_whole = spellings.address(url), True
        for protocol in ("https", "http"):
            for prefix in _prefixes(url):
                asked = {"list": "exturlusage", "euquery": prefix, "euprotocol": protocol, "euprop": "title|url"}
                for data in self._batches(asked | {"eunamespace": 0, "eulimit": _EXTERNAL_BATCH}):
                    for link in objects(_section(data, "query").get("exturlusage")):
                        target = urls.normalise(str(link.get("url")), f"{protocol}://link.invalid/")  # it may be //host
                        if target and spellings.address(target) == wanted and isinstance(link.get("title"), str):
                            yield link["title"]
                is_whole &= not _section(data, "continue")
        if not is_whole:
            warn(f"The wiki has too many links that start like {url} to read them all, so backlinks may be missing.")

    def _article(self, title: str) -> SearchHit | None:
        endpoint, general = self._site
        name = quote(title.replace(" ", "_"), _UNESCAPED, errors="replace")
        path = str(general.get("articlepath", "/wiki/$1")).replace("$1", name)
        return found(urls.normalise(f"{general.get('server', '')}{path}", endpoint), title)

    def _batches(self, parameters: dict[str, Any]) -> Iterator[dict[str, Any]]:
        position: dict[str, Any] = {}
        for _ in range(_MAX_BATCHES):
            yield (data := self._query(parameters | position))
            if not (position := _section(data, "continue")):
                return

    def _pages(self, generator: dict[str, Any]) -> Iterator[SearchHit]:
        for data in self._batches(generator | {"prop": "info", "inprop": "url"}):
            pages = objects(_section(data, "query").get("pages"))  # with no results there is no "query" at all
            for page in sorted(pages, key=lambda page: index if isinstance(index := page.get("index"), int) else 0):
                # A flag is true in the second format, and an empty string in the first.
                is_article = page.get("redirect", False) is False and page.get("missing", False) is False
                if is_article and (article := found(page.get("fullurl"), page.get("title"))):
                    yield article

    def _title(self, url: str) -> str | None:
        """None if the URL is not one of the wiki's pages."""
        endpoint, general = self._site
        server = urls.normalise(str(general.get("server", "")), endpoint) or endpoint
        if urls.host_of(url) not in (urls.host_of(server), urls.host_of(endpoint)):
            return None
        parts = urlsplit(url)
        if titles := parse_qs(parts.query).get("title"):
            return titles[0]
        for prefix in (str(general.get("articlepath", "/wiki/$1")).partition("$1")[0], f"{general.get('script')}/"):
            if parts.path.startswith(prefix):
                return unquote(parts.path.removeprefix(prefix)).replace("_", " ")
        return None

    @functools.cached_property
    def _site(self) -> tuple[str, dict[str, Any]]:
        """The address of api.php, and the wiki's general settings."""
        origin, folder = urls.origin_of(self._url), self._url.partition("/index.php")[0].rstrip("/")
        guesses = [f"{origin}/w/api.php", f"{origin}/api.php"]
        if self._url.endswith("/api.php"):
            guesses = [self._url]
        elif folder != origin and "/wiki/" not in self._url:
            guesses.insert(0, f"{folder}/api.php")
        for endpoint in dict.fromkeys(guesses):
            status, data = self._client.get(endpoint, _QUERY | {"meta": "siteinfo"})
            is_elsewhere = status in (200, 404) and not data
            if not is_elsewhere and (general := _section(_section(_checked(status, data), "query"), "general")):
                return endpoint, general
        raise ServiceError(
            "there is no MediaWiki API here. Give the address of api.php, from its Special:Version page."
        )

    def _query(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return _checked(*self._client.get(self._site[0], parameters | _QUERY))


def _prefixes(url: str) -> list[str]:
    """What the URL's spellings start with, after the scheme."""
    host, (_, _, authority, rest) = urls.host_of(url), url.split("/", 3)
    path = rest if "?" in rest else "/".join(rest.split("/")[: len(spellings.address(url).segments) - 1])
    site = spellings.site_of(host)
    hosts = [site] if urls.address_of(host) else [site, f"www.{site}"]
    return [f"{each}{authority.removeprefix(host)}/{path.partition('*')[0]}" for each in hosts]  # * is a wildcard


def _checked(status: int, data: dict[str, Any]) -> dict[str, Any]:
    """Errors come as objects, mostly under HTTP 200."""
    if error := _section(data, "error"):
        fixes = {"readapidenied": "Only public wikis can be used.", "ratelimited": "Try again later."}
        fix = fixes.get(str(error.get("code")), "Check the query or page, or try again later.")
        raise ServiceError(f"it reports {error.get('code')!s:.60}: {str(error.get('info'))[:200].rstrip('.')}. {fix}")
    if status == 403:
        raise ServiceError("it refuses the request (HTTP 403). Set [fetch] contact: some wikis require it.")
    if status != 200:
        raise ServiceError(status_problem(status))
    if not data:
        raise ServiceError("its answer is not MediaWiki's JSON. Try again later.")
    return data


def _section(data: dict[str, Any], name: str) -> dict[str, Any]:
    return section if isinstance(section := data.get(name), dict) else {}
