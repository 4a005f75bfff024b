"""Sizes, and how long commands take, on a crawled project. Run: python -m benchmarks.large_repository PROJECT"""

import statistics
import sys
import time

from crawler import Project
from tests.support.projects import ontocrawl

TOP_PAGES = "SELECT url, rel_val FROM repository WHERE domain = '{}' ORDER BY rel_val DESC LIMIT 20"
SIZES = """
    SELECT relname, pg_total_relation_size(oid) AS bytes FROM pg_class
    WHERE relkind = 'r' AND relname IN (SELECT name FROM _own_relation) ORDER BY 2 DESC LIMIT 10
"""


def median_seconds(project: Project, *arguments: str) -> float:
    seconds = []
    for _ in range(5):
        started = time.monotonic()
        ontocrawl(*arguments, cwd=project.path)
        seconds.append(time.monotonic() - started)
    return statistics.median(seconds)


def measure(project: Project) -> None:
    status = project.status()
    largest = max(status.domains, key=lambda domain: domain.pages)
    print(f"{status.urls['fetched']:,} pages; in the repository:", {each.domain: each.pages for each in status.domains})
    print(
        "Bytes a page:", *(f"{row['relname']} {row['bytes'] // status.urls['fetched']}," for row in project.sql(SIZES))
    )
    top = TOP_PAGES.format(largest.domain)
    for arguments in [("--help",), ("sql", top), ("explain", project.sql(top)[0]["url"]), ("status",)]:
        print(f"ontocrawl {arguments[0]}: {median_seconds(project, *arguments):.2f} s", flush=True)
    print(f"ontocrawl calibrate: {median_seconds(project, 'calibrate', largest.domain):.2f} s", flush=True)
    # After a crawl was killed, the history's copy of the membership is not current, and cannot be counted in its place.
    (was,) = project.sql("SELECT is_logged FROM _crawl")
    project.sql("UPDATE _crawl SET is_logged = false", write=True)
    try:
        print(f"ontocrawl status, as after a killed crawl: {median_seconds(project, 'status'):.2f} s", flush=True)
    finally:
        project.sql("UPDATE _crawl SET is_logged = %s", [was["is_logged"]], write=True)


if __name__ == "__main__":
    with Project(sys.argv[1]) as given:
        measure(given)
