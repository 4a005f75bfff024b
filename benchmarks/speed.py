"""Ontocrawl beside Scrapy, on manuals and on modern pages. Run: python -m benchmarks.speed [ROUNDS [NAME...]]

A NAME is that of a web or a contender, and leaves out the others of its kind.

It needs the extra `benchmark`, and Debian's postgresql-doc and python3-doc. The contenders take turns. Each is confined
to one core, which Ontocrawl shares with its PostgreSQL; the web server has another. The runs on two cores share the
second with it. Pages a second run from the first request to the last. CPU time is that of the whole command, with its
start, and for Ontocrawl with a checkpoint.
"""

import os
import statistics
import subprocess
import sys
from typing import NamedTuple

from benchmarks.common import ROOT
from benchmarks.rig import Cost, Server, confine, rate, serving, starter_project
from benchmarks.speed_webs import WEBS
from crawler import Project
from crawler.engine.supervisor.process_pool import KEEP_FREED_MEMORY

OURS, ONE_WORKER, TWO_WORKERS = "ontocrawl", "two cores, one worker", "two cores, two workers"
WORKERS = {OURS: 1, ONE_WORKER: 1, TWO_WORKERS: 2}
CONTENDERS = [OURS, "stock", "xpath", "same-parser", "trafilatura", "floor", ONE_WORKER, TWO_WORKERS]
CORES = sorted(os.sched_getaffinity(0))


class Result(NamedTuple):
    speed: float
    cpu: float  # these two in ms a page
    database: float
    pages: int


def run(name: str, web: str, project: Project, server: Server, pages: set[str]) -> Result:
    feed = project.path / "pages.jsonl"
    if name in WORKERS:
        arguments = ["crawler", "crawl", "--project", project.path, "--workers", WORKERS[name]]
    else:
        arguments = (
            ["benchmarks.floor", web] if name == "floor" else ["benchmarks.spiders", name, web, project.path, feed]
        )
    confine(project, set(CORES[: 2 if name in (ONE_WORKER, TWO_WORKERS) else 1]))
    proxies = dict.fromkeys(["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"], server.proxy)
    environment = os.environ | proxies | KEEP_FREED_MEMORY  # the others gain from that setting too

    def act() -> None:
        command = [sys.executable, "-m", *map(str, arguments)]
        subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True)
        if name in WORKERS:
            project.sql("CHECKPOINT", write=True)

    cost, log = Cost(project, act), server.take_log()
    count = stored = len(pages & {url for _, url in log})
    if name in WORKERS:
        stored = project.status().urls["fetched"]
        project.db_reset()  # now, so that no vacuum runs in another's turn
    elif name != "floor":
        stored = feed.read_bytes().count(b"\n")
    if stored < count:
        raise SystemExit(f"{name} fetched {count} pages, but stored {stored}.")
    database = cost.database if name in WORKERS else 0.0
    return Result(
        rate(log) * count / len(log), 1000 * (cost.program + database) / count, 1000 * database / count, count
    )


def ratio(above: list[Result], below: list[Result]) -> str:
    """Of speeds within each round: the median, and the range."""
    ratios = [first.speed / second.speed for first, second in zip(above, below, strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def compare(web: str, rounds: int, names: list[str]) -> None:
    served, seeds, hosts, max_depth = WEBS[web]
    pages, crawl = set(served()), {"seeds": seeds, "allow_hosts": hosts, "max_depth": max_depth}
    results: dict[str, list[Result]] = {name: [] for name in [OURS, *names]}
    with serving(served) as server, starter_project(server.proxy, **crawl) as project:
        for _ in range(rounds):
            for name, runs in results.items():
                runs.append(run(name, web, project, server, pages))
    print(f"| {web} | Pages | Pages a second | Ours ÷ this | CPU ms a page | Of that, PostgreSQL |")
    print("|---" * 6 + "|")
    for name, runs in results.items():
        speeds, cpu, database, counts = zip(*runs, strict=True)
        print(
            f"| {name} | {min(counts)} | {statistics.median(speeds):.0f} ({min(speeds):.0f} to {max(speeds):.0f}) "
            f"| {ratio(results[OURS], runs)} | {statistics.median(cpu):.1f} | {statistics.median(database):.1f} |"
        )
    if ONE_WORKER in results and TWO_WORKERS in results:
        print(f"Two workers ÷ one, on two cores: {ratio(results[TWO_WORKERS], results[ONE_WORKER])}")


def main(rounds: int, names: list[str]) -> None:
    if unknown := set(names).difference(WEBS, CONTENDERS):
        raise SystemExit(f"{', '.join(sorted(unknown))}: choose from {', '.join([*WEBS, *CONTENDERS])}.")
    for web in [name for name in names if name in WEBS] or WEBS:
        compare(web, rounds, [name for name in names if name in CONTENDERS] or CONTENDERS)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5, sys.argv[2:])
