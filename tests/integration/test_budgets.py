"""The budget of one run."""

import pytest

from crawler import InputError
from tests.support.projects import wait_until
from tests.support.servers import page, reply

SITE = "http://site.example.com"


def publish(web, pages):
    paths = [f"/{number}" for number in range(pages)]
    web.pages[f"{SITE}/"] = page("wicket index", *paths)
    web.pages |= {SITE + path: page(f"wicket {path}") for path in paths}


def stored(project):
    return len(project.column("SELECT url FROM pages"))


@pytest.mark.slow
def test_each_refresh_adds_pages_within_its_own_budget(project, web):
    publish(web, 40)
    assert project.crawl(f"{SITE}/", max_pages=4).reason == "max_pages"

    summary = project.run("crawl", "--refresh").stdout
    assert "partial (max_new_pages)" in summary
    assert "budget of 4 new URLs" in summary
    assert stored(project) == 8
    assert (project.api.crawl().reason, stored(project)) == ("max_pages", 8)

    project.set(refresh={"max_new_pages": 2})
    assert (project.api.crawl(refresh=True).max_new_pages, stored(project)) == (2, 10)
    assert (project.api.crawl(refresh=True, max_pages=11).reason, stored(project)) == ("max_pages", 11)
    assert (project.api.crawl(max_new_pages=3).reason, stored(project)) == ("max_new_pages", 14)
    for bad in (-1, 1.5, 10**20):
        with pytest.raises(InputError, match="max_new_pages must be"):
            project.api.crawl(max_new_pages=bad)


def test_neither_old_links_nor_failed_urls_use_up_a_refresh(project, web):
    """The news is found only after a slow site's revisits, while another site's old links are ready at once."""
    news, gone = "http://news.example.org", "http://gone.example.org/"
    web.pages |= {f"{SITE}/": page("wicket", "/a"), f"{SITE}/a": page("wicket a", "/old"), gone: reply(status=403)}
    web.pages |= {f"{SITE}/old": page("wicket old"), f"{news}/": page("wicket news")}
    project.crawl(f"{SITE}/", f"{news}/", gone, max_pages=4, strategy="breadth-first")
    web.pages[f"{news}/story"] = page("wicket story")

    def late(_):
        web.closing.wait(0.7)
        return page("wicket news today", "/story")

    web.pages[f"{news}/"] = late
    project.api.crawl(refresh_all=True, max_new_pages=1)
    assert web.requested().count(gone) == 2
    assert project.repository() == {f"{SITE}/", f"{SITE}/a", f"{news}/", f"{news}/story"}


@pytest.mark.slow
@pytest.mark.parametrize("resume", [{"refresh": True}, {}])
def test_a_killed_refresh_is_resumed_with_what_it_had_left(project, web, resume):
    publish(web, 40)
    project.crawl(f"{SITE}/", max_pages=6)
    crawl = project.set(fetch={"delay": 0.3}).start("crawl", "--refresh")
    with project.api:
        wait_until(lambda: stored(project) > 7)
    crawl.kill()
    crawl.wait()
    assert project.set(fetch={"delay": 0}).api.crawl(**resume).reason == "max_new_pages"
    assert stored(project) == 12
    assert project.column("SELECT reason FROM runs ORDER BY started_at")[1] == "killed"
    project.api.crawl(refresh=True)
    assert stored(project) == 18
