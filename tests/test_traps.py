"""Endless sites end, and large ones do not."""

import datetime
import random
import string

import pytest

from tests.servers import page, reply

SITE = "http://site.example.com"


def calendar(request):
    day = datetime.date.fromisoformat(request.url[-10:])
    others = [day + datetime.timedelta(days) for days in (-1, 1, 30)]
    return page(f"No wicket falls on {day:%A %d %B %Y}.", *(f"/day?d={other}" for other in others))


def soft_404(request):
    return page(f"Sorry, no wicket at {request.url}", "bats/", "balls/")


def prose(seed):
    chance = random.Random(seed)
    return "wicket " + " ".join("".join(chance.choices(string.ascii_lowercase, k=4)) for _ in range(8))


@pytest.mark.parametrize(("trap", "start"), [(calendar, "/day?d=2030-01-01"), (soft_404, "/missing/")])
def test_an_endless_site_on_topic_ends_by_repetition(bench, web, trap, start):
    web.fallback = trap
    web.pages |= {f"{SITE}/robots.txt": reply(status=404), f"{SITE}/": page("wicket home", start)}
    summary = bench.crawl(f"{SITE}/", max_depth=10**6, max_repeats=30)
    assert (summary.ending, summary.reason) == ("partial", "trap guard")
    assert 30 < summary.pages < 60
    assert "skipped: trap: its host keeps serving the same page; see max_repeats" in bench.urls().values()
    assert bench.crawl(max_repeats=0, max_pages=100).reason == "max_pages"


def test_a_growing_path_ends_though_its_pages_differ(bench, web):
    web.fallback = lambda request: page(prose(request.url), "more/news/")
    summary = bench.crawl(f"{SITE}/", max_depth=10**6)
    assert (summary.reason, summary.pages) == ("trap guard", 5)


def test_a_trap_does_not_use_up_the_budget_of_real_pages(bench, web):
    web.fallback = calendar
    web.pages[f"{SITE}/robots.txt"] = reply(status=404)
    web.pages |= {f"{SITE}/{n}": page(prose(n), f"/{n + 1}", "/day?d=2030-01-01") for n in range(30)}
    web.pages[f"{SITE}/30"] = page("wicket end")
    bench.crawl(f"{SITE}/0", max_depth=100, max_pages=80, fetch={"concurrency": 1})
    assert f"{SITE}/30" in bench.repository()


def test_a_large_site_is_not_cut_short(bench, web):
    """Forty pages of listings in a chain, each with its own articles and with forms that differ only in a number."""
    for n in range(40):
        links = [f"/{kind}/1/1/1/1/1/{n}-{m}" for m in range(5) for kind in ("article", "form")]
        web.pages[f"{SITE}/list/{n}"] = page(prose(n), *links, f"/list/{min(n + 1, 39)}")
        web.pages |= {
            SITE + link: page(prose(link) if "article" in link else f"Form {link}", "/list/0") for link in links
        }
    summary = bench.crawl(f"{SITE}/list/0", max_depth=100, max_repeats=30)
    assert (summary.ending, summary.pages) == ("complete", 440)
