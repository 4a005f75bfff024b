"""A loopback catalogue whose articles can be reached only through its search box, ten results a page."""

import contextlib
import html
import math
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from benchmarks.common import words_of

PAGE_SIZE = 10

_MENU = '<div><a href="/">Home</a> <a href="/about">About</a> <a href="/help">Help</a></div>'
_FORM = '<form action="/search"><input type="hidden" name="in" value="all"><input name="q"><button>Go</button></form>'
_DESCRIPTION = """<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
<Url type="application/rss+xml" template="{origin}/search?q={{searchTerms}}&amp;page={{startPage?}}&amp;as=rss"/>
</OpenSearchDescription>"""


class Variant(NamedTuple):
    match: Literal["all", "any", "phrase"]  # of a query's words
    order: Literal["bm25", "count", "title"]
    interface: Literal["next", "numbers", "feed"] = "next"


class Index:
    """Of the titles and texts of some articles. It knows no stems."""

    def __init__(self, articles: Sequence[tuple[str, str]]) -> None:
        self.titles = [title for title, _ in articles]
        self._texts, self._lengths = [], []
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        for number, (title, text) in enumerate(articles):
            words = words_of(f"{title} {text}")
            self._texts.append(f" {' '.join(words)} ")
            self._lengths.append(len(words))
            for word, count in Counter(words).items():
                self._counts[word][number] = count
        self._mean_length = sum(self._lengths) / len(articles)

    def search(self, query: str, variant: Variant) -> list[int]:
        words = words_of(query)
        postings = [self._counts.get(word, {}) for word in words] or [{}]
        hits = set(postings[0]).union(*postings) if variant.match == "any" else set(postings[0]).intersection(*postings)
        if variant.match == "phrase" and len(words) > 1:
            hits = {hit for hit in hits if f" {' '.join(words)} " in self._texts[hit]}

        def merit(hit: int) -> float:
            if variant.order != "bm25":
                return sum(each.get(hit, 0) for each in postings) if variant.order == "count" else 0
            damping = 1.2 * (0.25 + 0.75 * self._lengths[hit] / self._mean_length)
            held = (each for each in postings if hit in each)
            return sum(math.log(len(self.titles) / len(each)) * each[hit] / (each[hit] + damping) for each in held)

        return sorted(hits, key=lambda hit: (-merit(hit), self.titles[hit], hit))


class Catalogue:
    """`pages` are the articles' markup, whose links are removed."""

    def __init__(self, pages: Sequence[str], index: Index, variant: Variant) -> None:
        self._pages, self._index, self._variant = pages, index, variant
        self.requests: list[str] = []

    @contextlib.contextmanager
    def serving(self) -> Iterator[str]:
        """Gives its host and port."""
        catalogue = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                catalogue.requests.append(self.path)
                kind, body = catalogue._answer(self.path, f"http://{self.headers['Host']}")
                self.send_response(200 if body else 404)
                self.send_header("Content-Type", f"{kind}; charset=utf-8")
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()

    def _answer(self, target: str, origin: str) -> tuple[str, str]:
        path, asked = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        if path.startswith("/article/"):
            return "text/html", re.sub(r"</?a\b[^>]*>", "", self._pages[int(path.removeprefix("/article/"))])
        if path == "/opensearch.xml":
            return "application/opensearchdescription+xml", _DESCRIPTION.format(origin=origin)
        if path == "/search":
            return self._results(asked.get("q", ""), int(asked.get("page", 1)), origin)
        head = '<link rel="search" type="application/opensearchdescription+xml" href="/opensearch.xml">'
        box = head if self._variant.interface == "feed" else _FORM
        return "text/html", f"<title>Catalogue</title>{box}{_MENU}" * (path in ("/", "/about", "/help"))

    def _results(self, query: str, page: int, origin: str) -> tuple[str, str]:
        hits = self._index.search(query, self._variant)
        shown = [(hit, html.escape(self._index.titles[hit])) for hit in hits[(page - 1) * PAGE_SIZE :][:PAGE_SIZE]]
        if self._variant.interface == "feed":
            items = (f"<item><title>{title}</title><link>{origin}/article/{hit}</link></item>" for hit, title in shown)
            return "application/rss+xml", f"<rss><channel>{''.join(items)}</channel></rss>"

        def link(text: object, **more: object) -> str:
            return f'<a href="/search?{html.escape(urlencode({"q": query} | more))}">{text}</a> '

        last = math.ceil(len(hits) / PAGE_SIZE)
        pager = link("Next", page=page + 1) * (page < last)
        if self._variant.interface == "numbers":
            pager = "".join(link(each, page=each) for each in range(max(1, page - 3), min(last, page + 3) + 1))
        rows = "".join(f'<li><a href="/article/{hit}">{title}</a></li>' for hit, title in shown)
        content = f"{link('By date', sort='date')}<ol>{rows}</ol>{pager}" if shown else "<p>No results.</p>"
        return "text/html", f"<title>Results for {html.escape(query)}</title>{_MENU}{_FORM}{content}"
