"""`status` during a crawl that is too large for it to count."""

import threading
from concurrent.futures import ThreadPoolExecutor

from crawler import Project
from crawler.engine.supervisor import live_counts
from tests.support.projects import wait_until
from tests.support.servers import page

SITE = "http://site.example.com"


def test_status_shows_the_crawls_last_count_and_its_age_until_the_crawl_ends(project, web, monkeypatch):
    monkeypatch.setattr(live_counts, "_FEWEST_PAGES", 1)
    monkeypatch.setattr(live_counts, "_PAUSE_SECONDS", 0.05)
    go_on = threading.Event()
    web.pages = {
        f"{SITE}/": page("wicket", "/a", "/copy", "/last"),
        f"{SITE}/a": page("wicket a"),
        f"{SITE}/copy": page("wicket a"),
        f"{SITE}/last": lambda _: go_on.wait(60) and page("wicket last"),
    }
    project.set(seeds=[SITE]).api.status()

    def cricket():
        status = Project(project.path).status()
        return status.urls["fetched"], [each.extensions for each in status.domains], status.count_age > 0

    with ThreadPoolExecutor() as pool:
        crawl = pool.submit(project.api.crawl)
        try:
            wait_until(lambda: cricket() == (3, [{"com": 2}, {}], True))
            assert "pages were counted" in project.run("status").stdout
        finally:
            go_on.set()
        crawl.result()
    assert cricket() == (4, [{"com": 3}, {}], False)
