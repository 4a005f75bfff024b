"""Site search, against a small catalogue behind the test proxy."""

import signal
import uuid
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.support.projects import wait_until
from tests.support.servers import page, redirect, reply

SITE = "http://shelf.example.org"
FORM = '<form action="/find"><input type="search" name="q"><input type="hidden" name="in" value="all"></form>'
MENU = '<nav><a href="/">Home</a> <a href="/about">About</a></nav>'
DESCRIPTION = '<link rel="search" type="application/opensearchdescription+xml" href="/osd.xml">'
# The first twelve are on cricket, and the next three on hockey.
TEXTS = [f"wicket {n}" for n in range(9)] + [f"googly {n}" for n in range(3)] + [f"puck {n}" for n in range(3)]
TEXTS += [f"cake {n}" for n in range(20)]


def articles(*numbers, site=SITE):
    return {f"{site}/a/{number}" for number in numbers}


class Shelf:
    """Four results a page. A test replaces `home` or `results`, or adds to `web.pages`."""

    def __init__(self, web, texts=TEXTS):
        self.web, self.texts, self.home = web, texts, FORM + MENU
        web.fallback = self._answer

    def _answer(self, request):
        _, _, path, query, _ = urlsplit(request.url)
        if path.startswith("/a/"):
            return page(self.texts[int(path[3:])], "/find?q=cake&in=all")
        if path == "/find":
            asked = dict(parse_qsl(query))
            hits, number = [n for n, text in enumerate(self.texts) if asked["q"] in text], int(asked.get("page", 1))
            return self.results(asked["q"], number, hits[4 * number - 4 : 4 * number], len(hits) > 4 * number)
        return reply(f"<title>Shelf</title>{self.home}") if path == "/" else reply(status=404)

    def results(self, query, number, hits, has_more, head='<meta name="robots" content="noindex">'):
        rows = "".join(f'<li><a href="/a/{hit}?highlight={query}">{self.texts[hit]}</a>' for hit in hits)
        more = f'<a href="?{urlencode({"q": query, "page": number + 1})}">Next</a>' * has_more
        return reply(f'{head}{MENU}{FORM}<a href="?q={query}&sort=date">By date</a><ul>{rows}</ul>{more}')

    def queries(self):
        return [url.partition("?")[2] for url in self.web.requested() if "/find" in url]


@pytest.fixture
def shelf(web, project):
    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\ngoogly,1\ncake,-1\n")
    project.set(search_hosts=[SITE])
    return Shelf(web)


def endings(summary):
    return {each.ending for each in summary.status.site_searches}


def test_a_search_reaches_what_no_link_does(project, shelf):
    output = project.run("crawl").stdout
    assert "Crawl complete: 15 pages" in output
    assert "for cricket: 2 queries on 4 result pages gave 12 results, 12 of them relevant" in output
    assert "It ended because the terms dried up." in project.run("status").stdout
    assert project.repository() == set(project.column("SELECT url FROM pages")) == articles(*range(15))
    assert sorted(shelf.queries()) == [
        *("q=googly&in=all", "q=puck&in=all", "q=wicket&in=all", "q=wicket&page=2", "q=wicket&page=3")
    ]
    assert project.urls()[f"{SITE}/find?q=cake&in=all"].startswith("skipped: a link into the site's search")

    explanation = project.api.explain(f"{SITE}/a/8")
    assert explanation.queries == ["wicket"]
    assert explanation.why.endswith("It was found by a site search for 'wicket'.")
    assert "result page 2 of the site's search for 'wicket'" in project.api.explain(f"{SITE}/find?q=wicket&page=2").why

    assert project.api.evaluate("adaptive", max_pages=6)  # a replay meets pages before it has met every result page

    shelf.web.log.clear()
    assert project.crawl().ending == "complete"
    assert not shelf.web.log


def test_it_is_off_by_default_and_its_pages_go_with_it(project, shelf):
    project.crawl(f"{SITE}/", search_hosts=[])
    assert not shelf.queries()
    project.crawl(search_hosts=["shelf.example.org"])  # the seed tells the scheme
    assert project.repository() == articles(*range(15))
    assert not shelf.web.tunnels
    assert not project.crawl(search_hosts=[]).status.site_searches
    assert not project.repository()


def test_a_host_with_a_port_needs_no_seed(project, shelf, web):
    summary = project.crawl(search_hosts=[f"127.0.0.1:{web.port}"], fetch={"proxy": ""})
    assert project.repository() == articles(*range(15), site=web.url)
    assert not summary.warnings


@pytest.mark.slow
def test_a_bare_host_that_has_no_https_is_searched_over_http(project, shelf):
    assert project.crawl(search_hosts=["shelf.example.org"]).ending == "complete"
    assert shelf.web.tunnels
    assert project.repository() == articles(*range(15))


def test_a_feed_is_paged_by_its_description_one_link_from_home(project, shelf, web):
    shelf.home = '<a href="/about">About</a> <a href="/tools">Search the shelf</a>'
    web.pages[f"{SITE}/tools"] = reply(DESCRIPTION)
    template = f'<Url type="application/rss+xml" template="{SITE}/find?q={{searchTerms}}&amp;page={{startPage?}}"/>'
    kind = {"Content-Type": "application/opensearchdescription+xml"}
    web.pages[f"{SITE}/osd.xml"] = reply(f"<OpenSearchDescription>{template}</OpenSearchDescription>", headers=kind)
    shelf.results = lambda _query, _number, hits, _has_more: reply(
        f"<rss>{''.join(f'<item><link>{SITE}/a/{hit}</link></item>' for hit in hits)}</rss>",
        headers={"Content-Type": "application/rss+xml"},
    )
    project.crawl()
    assert project.repository() == articles(*range(15))
    assert f"{SITE}/about" not in web.requested()


def test_redirects_a_single_hit_and_a_404_for_no_results(project, shelf, web):
    web.pages[f"{SITE}/find?q=puck&in=all"] = redirect("/a/12")
    web.pages[f"{SITE}/find?q=googly&in=all"] = reply(status=404)
    web.pages[f"{SITE}/find?q=wicket&in=all"] = redirect("/find?q=wicket&page=1")
    assert endings(project.crawl()) == {"the terms dried up"}
    assert project.repository() == articles(*range(9), 12)
    assert project.api.explain(f"{SITE}/a/12").queries == ["puck"]
    assert web.requested().count(f"{SITE}/a/12") == 1


def test_what_keeps_a_site_from_being_searched_is_said(project, web):
    shelf = Shelf(web)
    shelf.results = lambda *found: Shelf.results(shelf, *found, head='<meta name="robots" content="nofollow">')
    web.pages["http://banned.example.org/robots.txt"] = reply("User-agent: *\nDisallow: /find")
    web.pages["http://posting.example.org/"] = reply(FORM.replace("<form", '<form method="post"'))
    web.pages["http://gone.example.org/"] = reply(status=404)
    hosts = [f"http://{name}.example.org/" for name in ("banned", "denied", "gone", "posting", "shelf")]
    summary = project.crawl(search_hosts=hosts, deny_hosts=["denied.example.org"])
    banned, denied, gone, posting, unfollowed = (each.in_words for each in summary.status.site_searches[::2])
    assert banned == f"{hosts[0]} was not searched: its search could not be used: disallowed by robots.txt."
    assert denied.endswith("host is in deny_hosts.")
    assert gone.endswith("could not be read: HTTP 404.")
    assert "no search was found" in posting
    assert unfollowed.endswith("its result pages say nofollow.")
    assert {url for url in web.requested() if "shelf" not in url} == {hosts[0], hosts[2], hosts[3]}
    assert not project.repository()


def test_a_search_box_beside_a_login_form_is_used(project, shelf):
    shelf.home = f'<form action="/in"><input name="user"><input type="password" name="word"></form>{FORM}'
    shelf.results = lambda *found: Shelf.results(shelf, *found, head=shelf.home)
    project.crawl()
    assert project.repository() == articles(*range(15))


def test_a_redirect_makes_no_page_of_a_result_page(project, shelf, web):
    web.pages[f"{SITE}/a/0"] = page("wicket", "/tag", "/visit")
    web.pages[f"{SITE}/tag"] = redirect("/find?q=wicket+1")
    web.pages[f"{SITE}/visit"] = redirect("/find?q=wicket+2", headers={"Set-Cookie": "seen=1"})
    shelf.results = lambda *found: Shelf.results(shelf, *found, head="")
    project.crawl()
    project.api.crawl(refresh_all=True)
    assert set(project.column("SELECT url FROM pages")) == articles(*range(15))


def test_a_broken_description_gives_way_to_the_form(project, shelf, web):
    shelf.home += DESCRIPTION
    web.pages[f"{SITE}/osd.xml"] = reply('<OpenSearchDescription><Url template="/old?q={searchTerms}"/>')
    web.pages[f"{SITE}/old?q=puck"] = reply(status=400)  # and 404 for the other queries
    project.crawl()
    assert project.repository() == articles(*range(15))


def test_budgets_hold_and_a_later_run_goes_on(project, shelf):
    summary = project.crawl(max_pages=6)
    assert (summary.reason, len(shelf.web.requested()), endings(summary)) == ("max_pages", 6, {None})
    summary = project.crawl(max_pages=100, max_result_pages=3)
    assert "max_result_pages" in summary.status.site_searches[0].ending
    assert project.repository() == articles(*range(8), *range(9, 15))
    project.crawl(max_result_pages=300)
    assert project.repository() == articles(*range(15))
    assert len(set(shelf.web.requested())) == len(shelf.web.requested())


def test_the_summary_counts_a_round_that_max_pages_cut_short(project, shelf):
    cricket, hockey = project.crawl(max_pages=9).status.site_searches
    assert cricket.result_pages + hockey.result_pages == len(shelf.queries()) == 3
    assert (cricket.queries, cricket.results, hockey.queries, hockey.results) == (2, 7, 1, 3)
    assert cricket.relevant + hockey.relevant == len(project.repository()) == 5


def test_later_result_pages_that_robots_txt_bans_are_named(project, shelf, web):
    web.pages[f"{SITE}/robots.txt"] = reply("User-agent: *\nDisallow: /*page=")
    cricket, hockey = project.crawl().status.site_searches
    assert cricket.ending.endswith("up, but 1 query had more results than could be read: disallowed by robots.txt")
    assert hockey.ending == "the terms dried up"
    assert not any("page=" in each for each in shelf.queries())


@pytest.mark.slow
@pytest.mark.parametrize(
    "expired", [None, reply(status=403), reply("Please search again.")], ids=["kept", "403", "200"]
)
def test_a_token_that_changes_with_every_load_repeats_no_query_until_it_expires(project, shelf, web, expired):
    valid, answer = set(), web.fallback

    def with_tokens(request):
        if expired and "/find" in request.url and request.url[-32:] not in valid:
            return expired
        valid.add(token := uuid.uuid4().hex)
        shelf.home = f'<form action="/find"><input name="q"><input type="hidden" name="t" value="{token}"></form>'
        shelf.results = lambda query, number, hits, has_more: reply(
            "".join(f'<li><a href="/a/{hit}">Paper</a>' for hit in hits)
            + f'<a href="?q={query}&page={number + 1}&t={token}">Next</a>' * has_more
        )
        return answer(request)

    web.fallback = with_tokens
    project.crawl()
    first = shelf.queries()
    web.log.clear()
    valid.clear()
    shelf.texts = [*TEXTS, "puck 3"]
    assert endings(project.api.crawl(refresh_all=True)) == {"the terms dried up"}
    assert project.repository() == articles(*range(15), 35)
    assert len(set(shelf.queries()) - set(first)) == (len(first) if expired else 0)
    web.log.clear()
    project.crawl()
    assert not web.log


def test_rescore_then_crawl_equals_a_fresh_crawl(project, shelf):
    project.crawl()
    (project.path / "cricket.csv").write_text("term,weight\ngoogly,1\ncake,1\n")
    project.api.rescore()
    assert project.repository() == articles(*range(9, 15))
    project.crawl()
    assert project.repository() == articles(*range(9, 35))
    assert set(project.column("SELECT url FROM pages WHERE reachable")) == articles(*range(9, 35))


def test_new_weights_lose_no_page(project, shelf):
    (project.path / "cricket.csv").write_text("term,weight\nwicket,9\ngoogly,1\n")
    project.crawl(max_result_pages=1)
    assert project.repository() == articles(*range(4), 12, 13, 14)
    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\ngoogly,90\n")
    project.api.crawl(rescore=True)
    assert project.repository() == articles(*range(4), *range(9, 15))


def test_pages_that_leave_with_a_term_are_reported_and_return_with_it(project, shelf, web):
    shelf.texts = ["wicket googly", "wicket, a googly", "googly"]
    web.pages[f"{SITE}/find?q=googly&in=all"] = shelf.results("googly", 1, [0, 2], False)
    project.crawl()
    (project.path / "cricket.csv").write_text("term,weight\ngoogly,1\n")
    warnings = project.run("crawl", "--rescore").stderr
    assert "found 1 relevant page only by words that are no longer terms: 'wicket'" in warnings
    assert project.repository() == articles(0, 2)
    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\ngoogly,1\n")
    project.api.crawl(rescore=True)
    assert project.repository() == articles(0, 1, 2)


def test_no_page_leaves_because_others_were_forgotten(project, shelf):
    shelf.texts = [f"wicket {n}" for n in range(20)]
    project.crawl()
    project.api.forget(*articles(*range(12)))  # the query now looks dry before its last pages
    project.crawl()
    assert project.repository() == articles(*range(12, 20))


def test_a_refresh_finds_new_results_and_keeps_the_old(project, shelf):
    project.crawl()
    shelf.texts = TEXTS + [f"puck {n}" for n in range(3, 9)]
    shelf.web.pages[f"{SITE}/find?q=wicket&in=all"] = reply("Nothing found.")
    assert project.api.crawl(refresh_all=True).ending == "complete"
    assert project.repository() == articles(*range(15), *range(35, 41))
    assert project.api.explain(f"{SITE}/a/0").queries == ["wicket"]


@pytest.mark.slow
def test_several_workers_keep_the_pace_and_resume_after_a_kill(project, shelf, web):
    project.set(workers=3, fetch={"delay": 0.2})
    process = project.start("crawl")
    wait_until(lambda: len(web.log) > 9)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert project.crawl().ending == "complete"
    assert project.repository() == articles(*range(15))
    assert min(web.gaps("shelf.example.org")) > 0.18
    assert len(web.requested()) <= len(set(web.requested())) + 1


@pytest.mark.slow
@pytest.mark.timeout(900)  # four crawls of some 700 requests each
def test_most_of_a_topic_is_found_for_a_fifth_of_the_requests(new_project, shared_data):
    from benchmarks import scoring_f1, site_search

    catalogue = site_search.Articles()
    for topic in catalogue.topics(scoring_f1.four_topics()):
        project = new_project()
        variant = site_search.VARIANTS["All words, by BM25"]
        measure = catalogue.search(project.api, topic, variant, project.settings["database"])
        assert min(measure.of_labelled, measure.of_accepted) >= 0.8, topic.name
        assert measure.requests < 0.2, topic.name
