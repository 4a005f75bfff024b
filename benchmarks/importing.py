"""An import beside a crawl of the same pages, and an import's memory for a tenth of an archive and for all of it.

Run it as: python -m benchmarks.importing [MEGABYTES [ROUNDS]]. The defaults are 1000 and 3, and 0 leaves a part out.
"""

import contextlib
import gzip
import itertools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.common import ROOT, load_test_web
from benchmarks.rig import MANUAL_HOSTS, MANUALS, Cost, manuals, postgres_of, serving, starter_project
from crawler import Project


def member(url: str, message: bytes) -> bytes:
    head = f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2020-01-01T00:00:00Z\r\nWARC-Target-URI: {url}\r\n"
    return gzip.compress(b"%sContent-Length: %d\r\n\r\n%s\r\n\r\n" % (head.encode(), len(message), message), 3)


def command(project: Project, *arguments: object) -> list[str]:
    return [sys.executable, "-m", "crawler", *map(str, arguments), "--project", str(project.path)]


def timed(project: Project, *arguments: object) -> tuple[Cost, list[str]]:
    """In an empty repository. Also returns the pages that were stored."""

    def act() -> None:
        subprocess.run(command(project, *arguments), cwd=ROOT, check=True, capture_output=True)

    cost = Cost(project, act)
    pages = [row["url"] for row in project.sql("SELECT url FROM pages ORDER BY url")]
    project.db_reset()
    return cost, pages


def compare_with_crawl(folder: Path, rounds: int) -> None:
    archive, answers, workers = folder / "manuals.warc.gz", manuals(), os.cpu_count()
    costs: dict[str, list[Cost]] = {"crawl": [], "import": []}
    with serving(manuals) as server, starter_project(server.proxy, seeds=MANUALS, allow_hosts=MANUAL_HOSTS) as project:
        for _ in range(rounds):
            cost, pages = timed(project, "crawl", "--workers", workers)
            costs["crawl"].append(cost)
            archive.write_bytes(b"".join(member(url, answers[url]) for url in pages))
            cost, imported = timed(project, "import", archive, "--workers", workers)
            costs["import"].append(cost)
            if imported != pages:
                raise SystemExit(f"The crawl stored {len(pages)} pages, and the import {len(imported)}.")
    print(f"| {len(pages):,} pages | Pages a second | CPU ms a page | Of that, PostgreSQL |\n" + "|---" * 4 + "|")
    for name, runs in costs.items():
        speeds = [len(pages) / each.seconds for each in runs]
        cpu, database = (statistics.median(getattr(each, part) for each in runs) for part in ("cpu", "database"))
        print(
            f"| {name} | {statistics.median(speeds):.0f} ({min(speeds):.0f} to {max(speeds):.0f}) "
            f"| {1000 * cpu / len(pages):.1f} | {1000 * database / len(pages):.1f} |"
        )
    ratios = [crawl.seconds / imported.seconds for crawl, imported in zip(*costs.values(), strict=True)]
    print(f"Import ÷ crawl, in speed: {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})\n")


def endless_members() -> Iterator[bytes]:
    """The test web again and again. Each copy has hosts and titles of its own, so its pages and links are new."""
    testweb = load_test_web()
    articles = list(testweb.schools())
    for copy in itertools.count():
        for article in articles:
            markup = re.sub(r'(?<=href="http://)', f"c{copy}.", article["html"]).replace("<title>", f"<title>{copy} ")
            yield member(article["url"].replace("://", f"://c{copy}."), testweb.response(markup.encode()))


def write_archive(path: Path, size: float) -> None:
    with path.open("wb") as file:
        file.writelines(itertools.takewhile(lambda _: file.tell() < size, endless_members()))


def kilobytes(process: psutil.Process, measure: str) -> int:
    with contextlib.suppress(OSError):
        if found := re.search(rf"{measure}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            return int(found[1])
    return 0


def measure_memory(archive: Path) -> None:
    """Each process's peak. For PostgreSQL, the largest session's own memory, without the shared buffers."""
    with serving(dict) as web, starter_project(web.proxy) as project:
        project.status()
        server, peaks, started = postgres_of(project), [0, 0, 0], time.monotonic()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with psutil.Popen(command(project, "import", archive), cwd=ROOT, **quiet) as importer:
            while importer.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    now = [
                        kilobytes(importer, "VmHWM"),
                        max((kilobytes(each, "VmHWM") for each in importer.children()), default=0),
                        max(kilobytes(each, "RssAnon") for each in server.children()),
                    ]
                    peaks = list(map(max, peaks, now))
                time.sleep(0.2)
        if importer.returncode or web.take_log():
            raise SystemExit("The import failed, or made a request.")
        seconds, pages = time.monotonic() - started, project.status().urls["fetched"]
    memory = " | ".join(f"{each / 1000:.0f}" for each in peaks)
    print(f"| {archive.stat().st_size / 1e6:,.0f} MB | {pages:,} | {pages / seconds:.0f} | {memory} |", flush=True)


def main(megabytes: int = 1_000, rounds: int = 3) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if rounds:
            compare_with_crawl(Path(folder), rounds)
        if megabytes:
            print("| Archive | Pages | Pages a second | Command, MB | A worker, MB | A PostgreSQL session, MB |")
            print("|---" * 6 + "|")
            for size in (megabytes * 1e5, megabytes * 1e6):
                write_archive(archive := Path(folder) / "articles.warc.gz", size)
                measure_memory(archive)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
