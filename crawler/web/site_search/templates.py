"""How a query becomes the address of a result page."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

from crawler.core import urls
from crawler.web.extract.tree.links import codec_of

# These stand in a template for its parameters. They are letters, so that normalising the URL leaves them alone.
TERMS, PAGE, INDEX = "OntocrawlTerms", "OntocrawlPage", "OntocrawlIndex"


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
        return next(values, None) if ours.path == theirs.path else None
