"""Topics of the PostgreSQL and Python manuals, whose own sections say which pages are on them."""

import re
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from benchmarks.common import manual_pages
from benchmarks.scoring_f1 import Topics, graded_table

_UP = re.compile(r'accesskey="u" href="([^"#]+)|href="([^"#]+)" accesskey="U"')


def manual_topics(group: str) -> Topics:
    topics = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())[group]
    return {name: (list(map(_url_of, topic["sections"])), graded_table(topic)) for name, topic in topics.items()}


def _url_of(section: str) -> str:
    manual, path = section.split("/", 1)
    return f"http://{manual}.example.org/{path}.html"


def labelled_manuals() -> list[dict[str, Any]]:
    """Rows like the encyclopedia's. A page's subjects are its own URL and those of the sections that it lies in."""
    pages = {url: html.decode() for url, html in manual_pages()}
    parents = {url: urljoin(url, up[1] or up[2]) for url, html in pages.items() if (up := _UP.search(html))}

    def sections(url: str) -> list[str]:
        return [url, *sections(parents[url])] if url in parents else [url]

    return [{"url": url, "html": html, "subjects": sections(url)} for url, html in pages.items()]
