"""A worker's memory on a web where nothing recurs. Run: python -m benchmarks.memory [PAGES]

Every page brings new words, anchors, URLs, hosts, robots rules and names of classes, so all the worker's caches fill.
"""

import random
import statistics
import string
import subprocess
import sys
import time

import psutil

from benchmarks.common import load_test_web
from benchmarks.rig import serving, starter_project
from tests.support.projects import COMMAND, workers_of

_PROSE = "The doctor said that this software is one of the best in the world, and the batsman agreed with them."


class NewWordsWeb:
    def __init__(self) -> None:
        self._respond = load_test_web().response

    def get(self, url: str) -> bytes:
        chance = random.Random(url)

        def word() -> str:
            return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(5, 12)))

        if url.endswith("/robots.txt"):
            rules = "".join(f"Disallow: /{word()}/\n" for _ in range(30))
            return self._respond(f"User-agent: *\n{rules}".encode(), headers={"Content-Type": "text/plain"})

        def words(count: int) -> str:
            forms = chance.choices(["{}", "{},", "({})", "{}é", "Z{}"], [6, 1, 1, 1, 1], k=count)
            return " ".join(form.format(word()) for form in forms)

        sites = [f"http://{word()}.example.com", *[""] * 14]
        links = "".join(
            f'<p>{words(3)} <a href="{site}/{word()}/{word()}-{word()}?{word()}">{words(3)}</a>' for site in sites
        )
        text = "".join(f'<p class="{word()}">{_PROSE} {words(20)}' for _ in range(3))
        return self._respond(f"<title>{words(5)}</title>{text}{links}".encode())


def main(pages: int) -> None:
    seeds, readings = [f"http://h{number}.example.com/" for number in range(100)], []
    with serving(NewWordsWeb) as server, starter_project(server.proxy, seeds=seeds, workers=1) as project:
        command = [*COMMAND, "crawl", "--max-pages", str(pages)]
        with subprocess.Popen(command, cwd=project.path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as crawl:
            fetched, workers = 0, set()
            while crawl.poll() is None:
                time.sleep(0.25)
                fetched += len(server.take_log())
                try:
                    for worker in workers_of(crawl):
                        readings.append((fetched, worker.memory_info().rss / 1e6))
                        workers.add(worker.pid)
                except psutil.NoSuchProcess:
                    continue
    tenths = [[size for done, size in readings if min(10 * done // pages, 9) == tenth] for tenth in range(10)]
    print("MB by tenth, highest:", ", ".join(f"{max(sizes):.0f}" for sizes in tenths))
    print("MB by tenth, median: ", ", ".join(f"{statistics.median(sizes):.0f}" for sizes in tenths))
    if crawl.returncode or fetched < pages or len(workers) != 1:
        raise SystemExit(
            f"The crawl ended with status {crawl.returncode}, {fetched:,} pages and {len(workers)} workers."
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
