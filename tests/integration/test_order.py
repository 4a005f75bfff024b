"""Which URL goes next: strategies and shares."""

from collections import Counter

import pytest

from tests.support.passages import OTHER_WORDS, weights_csv
from tests.support.servers import html, page, reply

ONE_AT_A_TIME = {"concurrency": 1}
SITE = "http://site.example.com"


def test_breadth_first_finishes_a_depth_before_the_next(project, web):
    web.fallback = lambda request: page(f"wicket {request.url}", f"{request.url}a", f"{request.url}b")
    project.crawl(f"{SITE}/", strategy="breadth-first", max_depth=3, fetch=ONE_AT_A_TIME)
    depths = [len(url) - len(f"{SITE}/") for url in web.requested()]
    assert depths == [0] + [1] * 2 + [2] * 4 + [3] * 8


@pytest.mark.parametrize("strategy", ["best-first", "adaptive"])
def test_a_telling_anchor_goes_first_whatever_its_host(project, web, strategy):
    dull = [f"{SITE}/{number}" for number in range(5)]
    web.pages[f"{SITE}/"] = reply(html("wicket", *dull) + '<a href="http://other.example.org/x">a wicket</a>')
    web.pages["http://other.example.org/robots.txt"] = reply("")
    web.pages["http://other.example.org/"] = page("dull")
    project.crawl("http://other.example.org/", f"{SITE}/", strategy=strategy, fetch=ONE_AT_A_TIME)
    assert web.requested()[2] == "http://other.example.org/x"


def links(*names):
    return "".join(f'<a href="/{name.replace(" ", "-")}">{name}</a> ' for name in names)


def test_adaptive_prefers_a_rare_name_and_doubts_what_irrelevant_pages_link_to(project, web):
    web.pages[f"{SITE}/"] = page(f"wicket {links('Europe', 'Zorblax', 'Quixlot')}")
    web.pages[f"{SITE}/dull"] = page(f"dull {links('Zorblax')}")
    project.crawl(f"{SITE}/", f"{SITE}/dull", fetch=ONE_AT_A_TIME)
    assert web.requested()[2:] == [f"{SITE}/Quixlot", f"{SITE}/Zorblax", f"{SITE}/Europe"]


@pytest.mark.parametrize("good", ["zorblax", "quixlot"])
def test_adaptive_learns_which_words_lead_to_relevant_pages_and_resumes_with_that(project, web, good):
    web.fallback = lambda request: page(f"wicket {request.url}" if good in request.url else "dull")
    project.crawl(*(f"{SITE}/{word}/{number}" for word in ("zorblax", "quixlot") for number in range(3)))
    web.pages[f"{SITE}/"] = page(f"wicket {links('zorblax', 'quixlot')}")
    project.crawl(f"{SITE}/", fetch=ONE_AT_A_TIME)
    assert web.requested()[7] == f"{SITE}/{good}"


def test_adaptive_ranks_by_meaning_and_resumes_with_what_stored_titles_mean(project, web):
    (project.path / "medicine.csv").write_text(weights_csv("medicine"))
    project.settings["domains"] = {"medicine": {"weights": "medicine.csv"}}
    web.fallback = lambda request: page("dull")
    web.pages[f"{SITE}/first"] = reply(f"<title>Psychiatry</title>{OTHER_WORDS}")
    project.crawl(f"{SITE}/first")
    web.pages[f"{SITE}/"] = page(f"doctor {links('saxophone', 'pneumonia', 'schizophrenia')}")
    project.crawl(f"{SITE}/", fetch=ONE_AT_A_TIME)
    assert web.requested()[2:] == [f"{SITE}/{name}" for name in ("schizophrenia", "pneumonia", "saxophone")]


def two_subjects(web):
    """Cricket's pages score far higher, so best-first alone would never turn to hockey."""

    def endless(request):
        text = "wicket " * 50 if "cricket" in request.host else "puck"
        return page(f"{text} {request.url}", *(f"{request.url}{letter}" for letter in "abc"))

    web.fallback = endless


def crawl_shares(project, web, hosts, shares):
    two_subjects(web)
    project.crawl(*(f"http://{host}/" for host in hosts), shares=shares, max_pages=120, fetch={"concurrency": 4})
    return Counter(project.column("SELECT host FROM pages"))


def test_an_easy_domain_does_not_starve_another(project, web):
    pages = crawl_shares(project, web, ["cricket.example.com", "ice.example.com"], {})
    assert pages["ice.example.com"] == pytest.approx(60, abs=8)


def test_shares_divide_the_effort_among_meta_domains(project, web):
    hosts = ["cricket.example.in", "cricket.example.com", "ice.example.com"]
    pages = crawl_shares(project, web, hosts, {"cricket/in": 4, "cricket": 1, "hockey": 1})
    assert [pages[host] for host in hosts] == pytest.approx([80, 20, 20], abs=8)


def test_a_share_of_zero_gets_only_what_is_left(project, web):
    two_subjects(web)
    seeds = ["http://cricket.example.com/", "http://ice.example.com/"]
    summary = project.crawl(*seeds, shares={"cricket": 0}, max_depth=2, fetch=ONE_AT_A_TIME)
    assert summary.pages == 26
    assert all("cricket" in url for url in web.requested()[-12:])
