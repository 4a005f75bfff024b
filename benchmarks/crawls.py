"""Crawls of the test web through `evaluate`, judged by the server's log and the web's own subject labels."""

import contextlib
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin

import psutil
import tomlkit

from benchmarks.common import DATA, load_test_web
from benchmarks.scoring_f1 import Topics
from crawler import Project
from crawler.inputs.tables import weights_csv
from crawler.store.server.embedded.server import EmbeddedServer

_HREF = re.compile(r'href="([^"#]+)')


class Topic(NamedTuple):
    name: str
    seeds: list[str]
    pages: frozenset[str]  # those on topic


class Crawled(NamedTuple):
    requested: list[str]  # in order, but for robots.txt
    cpu_seconds: float  # of the supervisor, the workers and PostgreSQL


class Laboratory:
    """A web of labelled pages, by default the test web, and a project that crawls it."""

    def __init__(self, project: Project, pages: Sequence[dict[str, Any]] = ()) -> None:
        testweb = load_test_web()
        self.project, self.pages = project, list(pages or testweb.schools())
        self._web = testweb.Web({page["url"]: testweb.response(page["html"].encode()) for page in self.pages})
        self._proxy = self._web.start()

    def topics(self, topics: Topics) -> list[Topic]:
        """Also writes their weight tables into the project."""
        given, found = json.loads((DATA / "testweb" / "topics" / "topics.json").read_text()), []
        for name, (subjects, tables) in topics.items():
            (self.project.path / f"{name}.csv").write_bytes(weights_csv(tables.terms))
            own = [page for page in self.pages if any(each.startswith(tuple(subjects)) for each in page["subjects"])]
            seeds = given[name]["seeds"] if name in given else _best_known(own)
            found.append(Topic(name, seeds, frozenset(page["url"] for page in own)))
        return found

    def set_up(self, topics: Sequence[Topic], *, domain: dict[str, Any] | None = None, **crawl: Any) -> None:
        """The test web's standard conditions: 8 requests in flight in all, no delay, and a tolerance of 3."""
        crawl = {"workers": 1, "tolerance": 3} | crawl
        domains = {each.name: {"weights": f"{each.name}.csv", "seeds": each.seeds} | (domain or {}) for each in topics}
        fetch = {"proxy": self._proxy, "delay": 0, "per_host": 8, "concurrency": 8 // crawl["workers"]}
        settings = {"crawl": crawl, "fetch": fetch, "database": {"url": "embedded"}, "domains": domains}
        (self.project.path / "ontocrawl.toml").write_text(tomlkit.dumps(settings))

    def crawl(self, strategy: str, budget: int) -> Crawled:
        self._web.requests.clear()
        before = self._cpu_seconds()
        self.project.evaluate(strategy, max_pages=budget, live=True)
        requested = [request.url for request in self._web.requests if not request.url.endswith("/robots.txt")]
        return Crawled(requested, self._cpu_seconds() - before)

    def _cpu_seconds(self) -> float:
        """The web's server is another thread of this process, and is left out."""
        pid = int((EmbeddedServer(self.project.path).data_folder / "postmaster.pid").read_text().split()[0])
        time.sleep(0.2)  # for the sessions that are ending to be counted with their parent
        seconds, postgres = time.thread_time() + sum(psutil.Process().cpu_times()[2:4]), psutil.Process(pid)
        for process in [postgres, *postgres.children()]:
            with contextlib.suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:4])
        return seconds


def _best_known(pages: list[dict[str, Any]]) -> list[str]:
    """Seeds for a topic that comes with none: its three pages that its other pages link to most."""
    links = Counter(urljoin(page["url"], href) for page in pages for href in set(_HREF.findall(page["html"])))
    return sorted((page["url"] for page in pages), key=lambda url: (-links[url], url))[:3]


@contextlib.contextmanager
def laboratory(pages: Sequence[dict[str, Any]] = ()) -> Iterator[Laboratory]:
    with tempfile.TemporaryDirectory() as folder:
        server = EmbeddedServer(Path(folder))
        try:
            with server.in_use():
                yield Laboratory(Project(folder), pages)
        finally:
            server.destroy()


def print_head(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
