"""Scrapy spiders that score as we do, and write JSON Lines. Run by benchmarks.speed, with NAME WEB PROJECT OUT.

The settings follow Scrapy's advice for broad crawls. The proxy is in the environment.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

from benchmarks.speed_webs import WEBS, Web
from crawler.core.records import Document
from crawler.inputs.settings import read_settings
from crawler.scoring.domains import read_domains
from crawler.scoring.scorer import Scorer
from crawler.web.extract.html import read_html

SETTINGS = {
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    "CONCURRENT_REQUESTS": 100,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "DOWNLOAD_DELAY": 0,
    "REACTOR_THREADPOOL_MAXSIZE": 20,
    "LOG_LEVEL": "ERROR",
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "DEPTH_PRIORITY": 1,
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "CLOSESPIDER_TIMEOUT": 600,
}
_VISIBLE_TEXT = "//body//text()[not(parent::script or parent::style)]"
_METADATA = ("date", "author", "description", "sitename")


class Stock(scrapy.Spider):
    """As the tutorial would have it: selectors, a link extractor and the duplicate filter."""

    name = "stock"

    def __init__(self, web: Web, scorer: Scorer) -> None:
        super().__init__(start_urls=web.seeds, allowed_domains=web.hosts)
        self.scorer, self.extractor = scorer, LinkExtractor(allow_domains=web.hosts)

    def parse(self, response: HtmlResponse) -> Iterator[Any]:
        text = " ".join(response.xpath(_VISIBLE_TEXT).getall())
        yield self.item(response, Document(response.css("title::text").get(""), text))
        yield from response.follow_all(self.extractor.extract_links(response))

    def item(self, response: HtmlResponse, document: Document) -> dict[str, Any]:
        scores = self.scorer.score(document, response.url)
        return {"url": response.url, "title": document.title, "text": document.text, "rel_vals": scores.rel_vals}


class XPath(Stock):
    """XPath straight on the lxml tree, and no request object for a URL that it has seen."""

    name = "xpath"

    def __init__(self, web: Web, scorer: Scorer) -> None:
        super().__init__(web, scorer)
        self.seen, self.is_in_scope = set(web.seeds), web.scope.match

    def parse(self, response: HtmlResponse) -> Iterator[Any]:
        root = response.selector.root
        text = " ".join(root.xpath(_VISIBLE_TEXT, smart_strings=False))
        yield self.item(response, Document(root.findtext(".//title") or "", text))
        references = {each.partition("#")[0] for each in root.xpath("//a/@href", smart_strings=False)}
        yield from self.requests(_resolved(response.url, references))

    def requests(self, urls: Iterable[str]) -> Iterator[scrapy.Request]:
        for url in urls:
            if url not in self.seen and self.is_in_scope(url):
                self.seen.add(url)
                yield scrapy.Request(url, dont_filter=True)


def _resolved(base: str, references: Iterable[str]) -> Iterator[str]:
    for reference in references:
        try:
            yield urljoin(base, reference)
        except ValueError:
            continue


class SameParser(XPath):
    name = "same-parser"

    def parse(self, response: HtmlResponse) -> Iterator[Any]:
        document = read_html(response.text, response.url)
        yield self.item(response, document)
        yield from self.requests(link.url for link in document.links)


class Trafilatura(Stock):
    """What a user would write to get our output: the main text, with dates and authors."""

    name = "trafilatura"

    def parse(self, response: HtmlResponse) -> Iterator[Any]:
        import trafilatura  # here, so that the other spiders do not pay for loading it

        found = trafilatura.bare_extraction(response.text, url=response.url, with_metadata=True)
        fields = found.as_dict() if found else {}
        document = Document(fields.get("title") or "", fields.get("text") or "")
        yield self.item(response, document) | {name: fields.get(name) for name in _METADATA}
        yield from response.follow_all(self.extractor.extract_links(response))


def main(name: str, web: str, project: str, out: str) -> None:
    scorer = Scorer(read_domains(Path(project), read_settings(Path(project)), print))
    feeds = {out: {"format": "jsonlines", "overwrite": True}}
    process = CrawlerProcess(SETTINGS | {"FEEDS": feeds, "DEPTH_LIMIT": WEBS[web].max_depth})
    process.crawl({each.name: each for each in (Stock, XPath, SameParser, Trafilatura)}[name], WEBS[web], scorer)
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
