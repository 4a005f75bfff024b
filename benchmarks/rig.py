"""What the speed benchmarks share: a web in another process, a project to crawl it, and a meter of CPU time."""

import contextlib
import multiprocessing
import os
import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from benchmarks.common import ROOT, load_test_web
from crawler import Project
from crawler.inputs.settings_editor import editing_settings
from crawler.inputs.tables import read_weights
from crawler.store.server.embedded.server import EmbeddedServer
from crawler.web.extract.html import read_html

MANUALS = ["http://postgres.example.org/index.html", "http://python.example.org/index.html"]
MANUAL_HOSTS = ["postgres.example.org", "python.example.org"]


def manuals() -> dict[str, bytes]:
    return {url: answer for url, answer in load_test_web().docs() if url.endswith(".html")}


class MadeUpWeb:
    """Pages without end, cut from the test web's articles. Each links to 11 new pages and 4 popular ones.

    Two in nine are longer and name terms of a starter domain, which makes them relevant. No link tells which.
    """

    HOSTS = 1_000

    def __init__(self) -> None:
        self._testweb = load_test_web()
        articles = [read_html(page["html"][:6_000], page["url"]) for page in self._testweb.schools()]
        self._titles = [each.title for each in articles]
        self._texts = [each.text[:2_000].replace("<", " ").replace("\n", "<p>") for each in articles]
        tables = [read_weights(path, print) for path in sorted((ROOT / "weight_tables").glob("*.weights.csv"))]
        self._terms = [[row.term for row in table if row.weight >= 0.5] for table in tables]

    @classmethod
    def url(cls, number: int) -> str:
        return f"http://h{number % cls.HOSTS}.example.com/page/{number}"

    def get(self, url: str) -> bytes | None:
        if not (name := url.rpartition("/")[2]).isdigit():
            return None
        chance, count = random.Random(int(name)), len(self._titles)
        article = chance.randrange(count)
        text = self._texts[article][:400]
        if chance.random() < 2 / 9:
            text = f"{', '.join(chance.sample(chance.choice(self._terms), 14))}<p>{self._texts[article]}"
        targets = [chance.getrandbits(40) for _ in range(11)] + [int(10 ** chance.uniform(0, 5)) for _ in range(4)]
        links = " ".join(f'<a href="{self.url(each)}">{self._titles[each % count]}</a>,' for each in targets)
        return self._testweb.response(f"<title>{self._titles[article]} {name}</title><p>{text}<p>See {links}".encode())


class _Log(list[tuple[float, str]]):
    def append(self, request: Any) -> None:
        super().append((request.time, request.url))


def _serve(pages: Callable[[], Any], latency: float, parent: Connection) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    web = load_test_web().Web(pages(), latency)
    web.requests = log = _Log()
    parent.send(web.start())
    while parent.recv():
        taken = log[:]  # the server's thread goes on adding to it
        del log[: len(taken)]
        parent.send([each for each in taken if not each[1].endswith("/robots.txt")])


class Server:
    def __init__(self, pipe: Connection, process: psutil.Process) -> None:
        self._pipe, self.process, self.proxy = pipe, process, pipe.recv()

    def take_log(self) -> list[tuple[float, str]]:
        """The time and URL of each request for a page since the last call."""
        self._pipe.send(True)
        return self._pipe.recv()


@contextlib.contextmanager
def serving(pages: Callable[[], Any], latency: float = 0.0) -> Iterator[Server]:
    """On the last core."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_serve, args=(pages, latency, theirs), daemon=True)
    process.start()
    try:
        yield Server(ours, psutil.Process(process.pid))
    finally:
        process.kill()


@contextlib.contextmanager
def starter_project(proxy: str, keep: Path | None = None, **crawl: Any) -> Iterator[Project]:
    """The four starter domains and every default, but for the pace and the limits on how far the crawl may go."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(keep or folder).init()
        with editing_settings(project.path) as settings:
            for domain in settings["domains"].values():
                del domain["seeds"]
            settings["crawl"].update({"tolerance": 1_000, "max_depth": 1_000, "max_time": 3_600} | crawl)
            settings["fetch"].update(proxy=proxy, delay=0, per_host=32)
            settings["database"]["url"] = "embedded"
        try:
            with project:
                yield project
        finally:
            EmbeddedServer(Path(folder)).destroy()


def postgres_of(project: Project) -> psutil.Process:
    return psutil.Process(int((EmbeddedServer(project.path).data_folder / "postmaster.pid").read_text().split()[0]))


def confine(project: Project, cores: set[int]) -> None:
    """This process, PostgreSQL, and whatever they start from now on."""
    server = postgres_of(project)
    for process in [psutil.Process(), server, *server.children()]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.cpu_affinity(list(cores))


class Cost:
    """Seconds on the clock, of CPU in this process's children, and of CPU in the project's PostgreSQL."""

    def __init__(self, project: Project, act: Callable[[], object]) -> None:
        before, started = self._used(project), time.monotonic()
        act()
        self.seconds = time.monotonic() - started
        time.sleep(0.3)  # until the server has reaped its sessions
        self.program, self.database = (now - then for now, then in zip(self._used(project), before, strict=True))
        self.cpu = self.program + self.database

    @staticmethod
    def _used(project: Project) -> tuple[float, float]:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), database_cpu_seconds(project)


def cpu_seconds(processes: list[psutil.Process]) -> float:
    """With that of the children that they have reaped."""
    total = 0.0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def database_cpu_seconds(project: Project) -> float:
    server = postgres_of(project)
    return cpu_seconds([server, *server.children()])


def rate(log: list[tuple[float, str]]) -> float:
    """Requests a second, from the first to the last."""
    return (len(log) - 1) / (log[-1][0] - log[0][0])
