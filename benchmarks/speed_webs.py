"""The webs that benchmarks.speed crawls."""

import re
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.common import corpus, load_test_web
from benchmarks.rig import MANUAL_HOSTS, MANUALS, manuals

_INDEX = "http://index.example.com/"


class Web(NamedTuple):
    pages: Callable[[], dict[str, bytes]]
    seeds: list[str]
    hosts: list[str]  # with their subdomains
    max_depth: int

    @property
    def scope(self) -> re.Pattern[str]:
        """Matches the start of a URL on one of the hosts."""
        return re.compile(rf"https?://(?:[\w-]+\.)*(?:{'|'.join(map(re.escape, self.hosts))})/")


def modern_pages() -> dict[str, bytes]:
    """Real pages of 500 sites, and an index of them. What they link to is not there, so the crawl stops at them."""
    pages = {page["url"]: page["html"] for page in corpus("pages")}
    pages[_INDEX] = "".join(f'<p><a href="{url}">{url}</a>' for url in pages)
    respond = load_test_web().response
    return {url: respond(html.encode()) for url, html in pages.items()}


WEBS = {
    "manuals": Web(manuals, MANUALS, MANUAL_HOSTS, 1_000),
    "modern": Web(modern_pages, [_INDEX], ["example.com"], 1),
}
