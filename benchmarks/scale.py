"""What a crawl costs as things grow. Run: python -m benchmarks.scale domains|hosts|held|lock|large

`domains` needs Debian's wordnet-base and the manuals. The others crawl a made-up web of 1,000 hosts, with two workers.
`large` takes about half an hour.
"""

import argparse
import bisect
import contextlib
import random
import statistics
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil
import psycopg

from benchmarks import large_repository
from benchmarks.rig import (
    MANUAL_HOSTS,
    MANUALS,
    Cost,
    MadeUpWeb,
    cpu_seconds,
    database_cpu_seconds,
    manuals,
    rate,
    serving,
    starter_project,
)
from crawler import Project
from crawler.core.records import Term
from crawler.inputs.settings_editor import editing_settings
from crawler.inputs.tables import weights_csv
from tests.support.projects import COMMAND, workers_of

SEEDS = [MadeUpWeb.url(number) for number in range(MadeUpWeb.HOSTS)]
WORDNET_NOUNS = Path("/usr/share/wordnet/index.noun")
SETTLING_SECONDS = 30
# Every advisory lock that keeps others out, but for the two that mark a run as live and that nobody waits for.
IS_LOCK_HELD = """
    SELECT EXISTS (
        SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted AND mode = 'ExclusiveLock'
            AND objid <> '_run'::regclass::oid AND classid <> '_worker'::regclass::oid
    )
"""
LOOKS_A_SECOND = 100


def crawl(project: Project, *flags: object, meanwhile: Callable[[subprocess.Popen], None] | None = None) -> Cost:
    def run() -> None:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*COMMAND, "crawl", *map(str, flags)], cwd=project.path, **quiet) as process:
            if meanwhile:
                threading.Thread(target=meanwhile, args=[process], daemon=True).start()
        if process.returncode:
            raise SystemExit(f"The crawl failed with status {process.returncode}.")

    return Cost(project, run)


def rate_between(log: list[tuple[float, str]], start: float, end: float) -> float:
    return (bisect.bisect(log, (end,)) - bisect.bisect(log, (start,))) / (end - start)


def domains() -> None:
    """The terms are nouns drawn evenly from WordNet. Those of 50 domains cover over half of its nouns."""
    nouns = [line.split()[0].replace("_", " ") for line in WORDNET_NOUNS.read_text().splitlines() if line[0].isalpha()]
    chance, costs = random.Random(0), []
    with serving(manuals) as server:
        for count, size in [(4, 300), (50, 2_000)]:
            with starter_project(server.proxy, seeds=MANUALS, allow_hosts=MANUAL_HOSTS, workers=1) as project:
                for number in range(count):
                    terms = [Term(noun, chance.choice([0.1, 0.5, 0.9])) for noun in chance.sample(nouns, size)]
                    (project.path / f"{number}.csv").write_bytes(weights_csv(terms))
                with editing_settings(project.path) as settings:
                    settings["domains"] = {f"d{number}": {"weights": f"{number}.csv"} for number in range(count)}
                start = crawl(project, "--max-pages", 1).cpu
                project.db_reset()
                whole = crawl(project).cpu
                costs.append(1000 * (whole - start) / project.status().urls["fetched"])
                print(f"{count} domains of {size:,} terms: {costs[-1]:.1f} CPU ms a page, and {start:.1f} s to start")
    print(f"Ratio: {costs[1] / costs[0]:.2f}")


def hosts() -> None:
    rates = []
    for latency, pace in [(0.0, {}), (0.1, {"delay": 1, "per_host": 1})]:
        with serving(MadeUpWeb, latency) as server, made_up_project(server.proxy) as project:
            with editing_settings(project.path) as settings:
                settings["fetch"].update(pace)
            crawl(project, "--max-time", 70)
            log = server.take_log()
            rates.append(rate_between(log, log[0][0] + 20, log[-1][0] - 3))
    print(f"Pages a second: {rates[0]:.0f} unpaced, {rates[1]:.0f} with 100 ms of latency and a delay of 1 s")
    print(f"Share of the lower bound: {rates[1] / min(rates[0], MadeUpWeb.HOSTS):.2f}")


def held(seconds: int = 300) -> None:
    """The rates just before, during and just after a transaction that has read the views and keeps its snapshot."""
    times = []

    def hold(_crawl: subprocess.Popen) -> None:
        time.sleep(2 * SETTLING_SECONDS)
        with psycopg.connect(url) as connection:
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            for view in ("repository", "pages", "urls", "runs"):
                connection.execute(f"SELECT FROM {view} LIMIT 1")
            times.append(time.time())
            time.sleep(seconds)

    with serving(MadeUpWeb) as server, made_up_project(server.proxy) as project:
        url = project.db_url()
        crawl(project, "--max-time", seconds + 4 * SETTLING_SECONDS, meanwhile=hold)
        log, start, end = server.take_log(), times[0], times[0] + seconds
    before, after = (rate_between(log, each, each + SETTLING_SECONDS) for each in (start - SETTLING_SECONDS, end + 20))
    during, last = rate_between(log, start, end), rate_between(log, end - SETTLING_SECONDS, end)
    print(f"Pages a second: {before:.0f} before, {during:.0f} during, {last:.0f} at its end, {after:.0f} after")
    print(f"Share of the mean of before and after: {during / statistics.mean([before, after]):.2f}")


def lock(workers: int, seconds: int = 60) -> None:
    """Looks at the server's list of locks at random moments, so it counts every holder and needs no help from them.

    The time is by the clock. It includes any for which a holder waits for the disk, or for a core.
    """
    looks: list[tuple[float, bool]] = []

    def look(_crawl: subprocess.Popen) -> None:
        time.sleep(SETTLING_SECONDS)
        with psycopg.connect(url, autocommit=True) as connection:
            deadline = time.time() + seconds
            while time.time() < deadline:
                time.sleep(random.expovariate(LOOKS_A_SECOND))
                looks.append((time.time(), connection.execute(IS_LOCK_HELD).fetchall()[0][0]))

    with serving(MadeUpWeb) as server, made_up_project(server.proxy) as project:
        url = project.db_url()
        crawl(project, "--workers", workers, "--max-time", SETTLING_SECONDS + seconds + 5, meanwhile=look)
        pace = rate_between(server.take_log(), looks[0][0], looks[-1][0])
    share = statistics.mean(is_held for _, is_held in looks)
    print(f"{workers} workers, {pace:.0f} pages a second. A lock was held at {share:.1%} of {len(looks):,} looks")
    print(f"Milliseconds a page under a lock that all workers share: {1000 * share / pace:.2f}")


class _Reading(NamedTuple):
    at: float
    megabytes: float  # of the largest worker
    crawler: float  # these three are CPU seconds so far; this one of the workers and the supervisor
    database: float
    web: float


def large(pages: int, keep: Path | None) -> None:
    """The web server does the same work for every page, so its CPU time shows how the machine's own speed drifts."""
    readings: list[_Reading] = []
    status_seconds: list[float] = []

    def time_status(process: subprocess.Popen) -> None:
        with psycopg.connect(url, autocommit=True) as connection:
            query = "SELECT FROM runs WHERE pages >= %s"
            while process.poll() is None and not connection.execute(query, [0.9 * pages]).rowcount:
                time.sleep(1)
        seconds = large_repository.median_seconds(project, "status")
        if process.poll() is None:
            status_seconds.append(seconds)

    def watch(process: subprocess.Popen) -> None:
        threading.Thread(target=time_status, args=[process], daemon=True).start()
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, ValueError):
                workers = workers_of(process)
                size = max(each.memory_info().rss for each in workers) / 1e6
                ours = cpu_seconds([psutil.Process(process.pid), *workers])
                cpu = ours, database_cpu_seconds(project), cpu_seconds([server.process])
                readings.append(_Reading(time.time(), size, *cpu))
            time.sleep(min(1, pages / 100_000))

    with serving(MadeUpWeb) as server, made_up_project(server.proxy, keep) as project:
        url = project.db_url()
        cost = crawl(project, "--max-pages", pages, meanwhile=watch)
        log = server.take_log()
        tenths = [log[number * len(log) // 10 : (number + 1) * len(log) // 10] for number in range(10)]
        status = project.status()
        print(f"{len(log):,} pages in {cost.seconds:.0f} s; {sum(status.urls.values()):,} URLs known")
        print(f"CPU ms a page: {1000 * cost.cpu / len(log):.2f}, in PostgreSQL {1000 * cost.database / len(log):.2f}")
        print("| Tenth | Pages a second | A worker's MB | CPU ms a page: Ontocrawl | PostgreSQL | Web server |")
        costs = []
        for number, tenth in enumerate(tenths, 1):
            first, *_, last = within = [each for each in readings if tenth[0][0] <= each.at <= tenth[-1][0]]
            count = rate_between(log, first.at, last.at) * (last.at - first.at)
            costs.append([1000 * (now - then) / count for now, then in zip(last[2:], first[2:], strict=True)])
            cpu = " | ".join(f"{each:.2f}" for each in costs[-1])
            print(f"| {number} | {rate(tenth):.0f} | {max(each.megabytes for each in within):.0f} | {cpu} |")
        ours, database, web = (now / then for now, then in zip(costs[-1], costs[0], strict=True))
        print(f"Last tenth ÷ first, CPU a page: {sum(costs[-1][:2]) / sum(costs[0][:2]):.2f}", end="; ")
        print(f"Ontocrawl {ours:.2f}, PostgreSQL {database:.2f}, the web server {web:.2f}")
        print(f"Last tenth ÷ first, pages a second: {rate(tenths[-1]) / rate(tenths[0]):.2f}")
        print(f"A worker's memory at most: {max(each.megabytes for each in readings):.0f} MB")
        timed = f"{status_seconds[0]:.2f} s" if status_seconds else "not timed, since the crawl ended too soon"
        print(f"ontocrawl status during the last tenth, median of five: {timed}", flush=True)
        large_repository.measure(project)


def made_up_project(proxy: str, keep: Path | None = None) -> contextlib.AbstractContextManager[Project]:
    return starter_project(proxy, keep, seeds=SEEDS, max_pages=10**9, workers=2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["domains", "hosts", "held", "lock", "large"])
    parser.add_argument("--workers", type=int, default=2, help="of lock")
    parser.add_argument("--pages", type=int, default=500_000, help="of large")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep large's project there, for other benchmarks")
    given = parser.parse_args()
    with_options = {"lock": lambda: lock(given.workers), "large": lambda: large(given.pages, given.keep)}
    {"domains": domains, "hosts": hosts, "held": held, **with_options}[given.part]()
