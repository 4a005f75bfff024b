"""How a query becomes the address of a result page."""

import re
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

from crawler.core import urls
from crawler.web.extract.tree.links import codec_of

# These stand in a template for its parameters. They are letters, so that normalising the URL leaves them alone.
TERMS, PAGE, INDEX = "OntocrawlTerms", "OntocrawlPage", "OntocrawlIndex"

SEARCH_WORD = re.compile(
    r"(?<!re)search|such|cherch|busca|busq|búsq|pesquis|cerca|zoek|s[öø][kg]|szuka|hled|поиск|搜索|検索|검색"
    r"|\bfind|query|keyword",
    re.IGNORECASE,
)
QUERY_FIELDS = frozenset({"q", "s", "query", "search", "keys", "keyword", "keywords", "term", "terms", "lookfor"})

_RESULTS_PATH = re.compile(
    r".*/(?:[a-z]+[-_])?(?:search|results?|searchresults|suche|recherche|buscar)(?:\.\w+)?", re.I
)


class Template(NamedTuple):
    url: str  # normalised
    encoding: str | None  # in which the site wants a query
    merit: int  # the highest is tried first
    first_page: int = 1
    first_index: int = 1

    @property
    def has_pages(self) -> bool:
        return PAGE in self.url or INDEX in self.url

    @property
    def shown(self) -> str:
        return re.sub(f"{TERMS}|{PAGE}|{INDEX}", "…", self.url)

    def address(self, query: str, *, pages_before: int = 0, results_before: int = 0) -> str | None:
        """None if the site's character set cannot write the query."""
        try:
            encoded = query.encode(codec_of(self.encoding) or "utf-8")
        except (UnicodeError, LookupError):
            return None
        path, mark, parameters = self.url.partition("?")
        url = path.replace(TERMS, quote(encoded, safe="")) + mark + parameters.replace(TERMS, quote_plus(encoded))
        url = url.replace(PAGE, str(self.first_page + pages_before))
        return urls.normalise(url.replace(INDEX, str(self.first_index + results_before)))

    def query_in(self, url: str) -> str | None:
        """The query that a URL puts to this search, if it puts one."""
        ours, theirs = urlsplit(self.url), urlsplit(url)
        if ours.netloc.removeprefix("www.") != theirs.netloc.removeprefix("www."):
            return None
        if TERMS in ours.path:
            start = ours.path.partition(TERMS)[0]
            is_within = start != "/" and theirs.path.startswith(start)
            return unquote(theirs.path.removeprefix(start).partition("/")[0]) or None if is_within else None
        fields = {name for name, value in parse_qsl(ours.query) if TERMS in value}
        values = (value for name, value in parse_qsl(theirs.query) if name in fields)
        # A search often answers at more than its form's address: /search/, /search/page/2, or /results by a redirect.
        path = re.sub(r"(?:/page/[0-9]+)?/?$", "", theirs.path)
        is_there = path == ours.path.removesuffix("/") or _RESULTS_PATH.fullmatch(path)
        return next(values, None) if is_there and not lacks_mode(fields, ours.query, theirs.query) else None


def lacks_mode(fields: Collection[str], ours: str, theirs: str) -> bool:
    """Whether only the first of two query strings makes a script search, as in ?do=search&id=bat against ?id=bat."""
    if not fields or any(name in QUERY_FIELDS or SEARCH_WORD.search(name) for name in fields):
        return False
    modes = {pair for pair in parse_qsl(ours) if pair[0] not in fields and pair[1] == "search"}
    return not modes.issubset(parse_qsl(theirs))
