"""Seed candidates from search services and from links. The stand-ins answer as the services' documents say."""

import json
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest

from crawler import InputError
from crawler.commands.setup.seed_candidates import queries_for
from crawler.commands.setup.seed_lists import project_seeds
from crawler.core.records import Domain, Tables, Term
from crawler.inputs.settings import read_settings
from crawler.web.fetch import rate_limit
from crawler.web.services import json_api
from tests.support.servers import HANG_UP, in_turn, page, redirect, reply

SEARCH, WIKI = "http://search.example.org/", "http://wiki.example.org/"


def as_json(data, status=200):
    return reply(json.dumps(data), status, {"Content-Type": "application/json"})


def parameters(request):
    return dict(parse_qsl(urlsplit(request.url).query))


def serve(web, endpoint, answer):
    """Returns the list of the calls' parameters."""
    calls, other = [], web.fallback

    def route(request):
        if request.url.partition("?")[0] != endpoint:
            return other(request) if callable(other) else other
        calls.append(parameters(request))
        return answer(request) if callable(answer) else answer

    web.fallback = route
    return calls


def searxng(web, *pages):
    def answer(request):
        asked = parameters(request)
        results = [*pages, []][min(int(asked["pageno"]) - 1, len(pages))]
        return as_json({"query": asked["q"], "results": [{"url": url} for url in results], "unresponsive_engines": []})

    return serve(web, SEARCH + "search", answer)


def mediawiki(web, generate):
    def answer(request):
        asked = parameters(request)
        if asked.get("meta") == "siteinfo":
            general = {"server": "//wiki.example.org", "articlepath": "/wiki/$1", "script": "/index.php"}
            return as_json({"query": {"general": general}})
        if "titles" in asked:
            return as_json({"query": {"redirects": [{"from": asked["titles"], "to": f"{asked['titles']} (sport)"}]}})
        return as_json(generate(asked))

    return serve(web, WIKI + "api.php", answer)


def articles(*titles, **more):
    pages = [
        {"ns": 0, "title": title, "index": at, "fullurl": f"{WIKI}wiki/{title}"} for at, title in enumerate(titles)
    ]
    return {"batchcomplete": True, "query": {"pages": pages[::-1]}} | more


def external_links(asked, links):
    """Two at a time: those that start with the query, under its scheme. `links` has each title's URL."""
    start, place = f"//{asked['euquery']}", int(asked.get("eucontinue", 0))
    found = [
        {"ns": 0, "title": title, "url": url}
        for title, url in links.items()
        if url.removeprefix(f"{asked['euprotocol']}:").startswith(start)
    ]
    more = {"continue": {"eucontinue": place + 2, "continue": "-||"}} if found[place + 2 :] else {}
    return {"query": {"exturlusage": found[place : place + 2]}} | more


def publish(web, **texts):
    """A page at http://NAME.org/ for each. Returns their URLs."""
    web.pages |= {f"http://{name}.org/": page(f"{name} {text}") for name, text in texts.items()}
    return [f"http://{name}.org/" for name in texts]


def column(rows, name="url"):
    return [row[name] for row in rows]


def seeds(project):
    return project_seeds(project.path, read_settings(project.path))


def test_searxng_results_are_paged_scored_and_offered_best_first(project, web):
    a, b, c, seed = publish(web, a="wicket", b="nothing", c="wicket wicket", seed="wicket")
    web.pages |= {"http://old.org/": redirect(seed), "http://copy.org/": web.pages[a]}
    calls = searxng(web, [a, seed, None, "magnet:?x", b], [a, c, "http://old.org/", "http://copy.org/"])
    project.set(seeds=[seed], fetch={"contact": "mé@example.org"})
    rows = project.api.discover("cricket", searxng=SEARCH)
    assert [(row["url"], row["rel_val"], row["relevant"]) for row in rows] == [
        (c, 2, True),
        (a, 1, True),
        (b, 0, False),
    ]
    assert (rows[0]["source"], rows[0]["reason"]) == ("searxng", "result 4 for 'wicket'")
    assert calls == [{"q": "wicket", "format": "json", "pageno": number} for number in "123"]
    assert {request.headers["user-agent"].partition(" ")[2] for request in web.log} == {"(+mé@example.org)"}
    assert project.urls() == {}
    assert seeds(project) == [seed]


def test_the_budget_is_shared_among_queries_and_bounds_the_paging(project, web):
    calls = searxng(web, publish(web, a="", b="", c=""), publish(web, d=""))
    rows = project.api.discover("cricket", searxng=SEARCH + "search", queries=["x & y", "z"], max_pages=2)
    assert column(rows) == ["http://a.org/", "http://b.org/"]
    assert [(call["q"], call["pageno"]) for call in calls] == [("x & y", "1"), ("z", "1")]


def test_queries_pair_the_leading_term_with_the_next_heaviest():
    weights = {"googly": 1, "cricket": 0.8, "cricket bat": 0.9, "!wicket": 0.7, "insect": -1}
    domain = Domain("cricket", Tables(tuple(Term(*row) for row in weights.items())), "balanced", 1, 1)
    assert queries_for(domain) == ["cricket googly", "cricket bat", "cricket wicket"]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (reply("Forbidden", 403), "Add json to search: formats"),
        (as_json({"error": "No query"}, 400), "refuses the query: No query"),
        (reply("Too Many Requests", 429), r"limiter (?!.*delay).*HTTP 429.* pass list: pass_ip .* limiter\.toml"),
        (reply(status=429, headers={"Retry-After": "900"}), "left alone for 900 seconds"),
        (page("a home page"), "not SearXNG's JSON"),
        (reply("[" * 5_000), "not SearXNG's JSON"),
        (as_json({"results": [], "unresponsive_engines": [["brave", "timeout"]]}), r"brave \(timeout\)"),
        (reply("x" * 20_000), "its answer is over"),
        (redirect("http://elsewhere.org/"), "redirects to http://elsewhere.org/"),
        (redirect("/search"), "redirects too often"),
        (lambda _: [reply("{}")[:-1], HANG_UP], "connection failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failing_service_gets_one_message(project, web, monkeypatch, answer, message):
    monkeypatch.setattr(json_api, "MAX_BYTES", 10_000)
    serve(web, SEARCH + "search", answer)
    with pytest.raises(InputError, match=f"^Cannot use SearXNG at {SEARCH}: .*{message}"):
        project.api.discover("cricket", searxng=SEARCH)
    assert {request.host for request in web.log} == {"search.example.org"}


def test_a_dripping_answer_meets_the_deadline(project, web):
    def drip(_):
        yield reply(headers={"Content-Length": 10**6})
        while not web.closing.wait(0.02):
            yield b" "

    serve(web, SEARCH + "search", drip)
    with pytest.raises(InputError, match=r"no whole answer in 0\.3 seconds"):
        project.set(fetch={"timeout": 0.3}).api.discover("cricket", searxng=SEARCH)


def test_a_busy_service_is_asked_again_and_gets_no_netrc_login(project, web, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    busy = reply(status=429, headers={"Retry-After": "0.01"})
    serve(web, SEARCH + "search", in_turn(busy, as_json({"results": [{"url": publish(web, a="")[0]}]})))
    assert column(project.api.discover("cricket", searxng=SEARCH)) == ["http://a.org/"]
    assert not any("authorization" in request.headers for request in web.log)


def test_mediawiki_search_continues_and_outlasts_another_source(project, web, caplog):
    position = {"gsroffset": 2, "continue": "gsroffset||"}
    calls = mediawiki(
        web, lambda asked: articles("C") if "continue" in asked else articles("A", "B", **{"continue": position})
    )
    web.pages |= {f"{WIKI}wiki/{title}": page(f"{title} wicket") for title in "ABC"}
    rows = project.api.discover("cricket", mediawiki=WIKI + "wiki/Main_Page", searxng=SEARCH)
    assert column(rows, "reason") == [f"result {place} for 'wicket'" for place in (1, 2, 3)]
    assert calls[-1] == calls[-2] | {"gsroffset": "2", "continue": "gsroffset||"}
    assert "Cannot use SearXNG" in caplog.text


def test_mediawiki_backlinks_to_its_own_pages_and_to_others(project, web):
    def generate(asked):
        if asked.get("list") == "exturlusage":
            return external_links(asked, {"Cites": "http://a.org/x"})
        data = articles("Wicket", "Alias", "Dull") if asked["gbltitle"] == "Café cricket (sport)" else {}
        data["query"]["pages"][1]["redirect"] = True
        return data

    mediawiki(web, generate)
    web.pages |= {f"{WIKI}wiki/{title}": page(title) for title in ("Wicket", "Alias", "Dull", "Cites")}
    options = {"mediawiki": WIKI + "api.php", "backward": [WIKI + "wiki/Café_cricket", "http://a.org/x"]}
    assert column(project.api.discover("cricket", **options)) == [
        f"{WIKI}wiki/{t}" for t in ("Wicket", "Cites", "Dull")
    ]
    assert column(project.api.discover("cricket", max_pages=1, **options)) == [WIKI + "wiki/Wicket"]


@pytest.mark.parametrize("url", ["http://a.org/story-1", "https://www.a.org/story-1/", "a.org/story-1/index.html"])
def test_mediawiki_backlinks_are_to_that_page_in_any_spelling(project, web, caplog, url):
    others = [f"http://a.org/story-1{ending}" for ending in ("2", "/photos", "?page=2", ".pdf")]
    links = {f"Other {number}": other for number, other in enumerate(others)} | {
        "Plain": "http://a.org/story-1",
        "Secure": "https://a.org/story-1",
        "Either": "//a.org/story-1",
        "Folder": "https://www.a.org/story-1/",
        "Café (part)?": "http://a.org/story-1#part",
    }
    mediawiki(web, lambda asked: external_links(asked, links))
    names = [*list(links)[:-1], "Caf%C3%A9_(part)%3F"]
    web.pages |= {f"{WIKI}wiki/{name.replace(' ', '_')}": page(name) for name in names}
    found = column(project.api.discover("cricket", mediawiki=WIKI, backward=url))
    assert found == [f"{WIKI}wiki/{name}" for name in sorted(names[4:])]
    assert not caplog.text

    links = {str(number): f"http://a.org/story-1{number}" for number in range(11)}
    assert project.api.discover("cricket", mediawiki=WIKI, backward=url) == []
    assert "backlinks may be missing" in caplog.text


def test_mediawiki_errors_and_empty_answers(project, web):
    with pytest.raises(InputError, match="no MediaWiki API here"):
        project.api.discover("cricket", mediawiki=WIKI)
    error = {"error": {"code": "search-text-disabled", "info": "text search is disabled."}}
    mediawiki(web, in_turn(error, {"batchcomplete": True}))
    with pytest.raises(InputError, match=r"search-text-disabled: text search is disabled\. "):
        project.api.discover("cricket", mediawiki=WIKI)
    assert project.api.discover("cricket", mediawiki=WIKI) == []


def test_candidates_are_fetched_politely_and_a_bad_one_costs_no_other(project, web, caplog):
    good, gone, denied, seed = publish(web, good="wicket", gone="wicket", denied="wicket", seed="wicket")
    project.set(seeds=[seed], deny_hosts=["denied.org"], deny_patterns=["/login"])
    project.api.forget("gone.org", good + "private")
    web.pages |= {
        good + "robots.txt": reply("User-agent: *\nDisallow: /secret"),
        "http://moved.org/": redirect(gone),
        "http://broken.org/": lambda _: HANG_UP,
        "http://busy.org/1": reply(status=429, headers={"Retry-After": "900"}),
    }
    tried = ["http://moved.org/", "http://broken.org/", "http://busy.org/1", good + "404", good]
    barred = [gone, denied, good + "private", good + "login", good + "secret", f"{web.url}/", "http://busy.org/2"]
    searxng(web, [*tried, *barred])
    web.log.clear()
    assert column(project.api.discover("cricket", searxng=SEARCH)) == [good]
    assert {url for url in web.requested() if not url.startswith(SEARCH)} == set(tried)
    assert not {request.host for request in web.log} & {"gone.org", "denied.org", "127.0.0.1"}
    assert "Left out 2 URLs: forgotten." in caplog.text
    assert f"{good}404 gave no page: HTTP 404." in caplog.text


def test_a_retry_after_holds_for_the_next_command(project, web, caplog):
    project.api.forget("gone.org", missing_ok=True)  # so that there is a repository
    web.pages["http://busy.org/"] = reply(status=429, headers={"Retry-After": "900"})
    project.api.discover("cricket", accept="http://busy.org/")
    web.log.clear()
    project.api.discover("cricket", accept="http://busy.org/")
    assert "must be left alone" in caplog.text
    assert project.set(seeds=["http://busy.org/"]).api.crawl().ending == "waiting"
    assert web.log == []


def test_hosts_are_read_at_once_and_each_one_request_at_a_time(project, web):
    both = threading.Barrier(2, timeout=60)

    def meet(request):
        both.wait()
        return page(request.url)

    addresses = [f"http://{host}.org/{number}" for host in "ab" for number in (1, 2)]
    web.pages |= dict.fromkeys(addresses, meet)
    searxng(web, addresses)
    assert column(project.api.discover("cricket", searxng=SEARCH)) == addresses
    assert {request.in_flight for request in web.log} == {1}


def test_the_limiter_keeps_the_longer_delay_and_gives_up_on_a_very_slow_host(monkeypatch):
    monkeypatch.setattr(rate_limit, "time", type("Clock", (), {"monotonic": staticmethod(lambda: 0.0)}))
    hosts = rate_limit.RateLimiter(2)
    hosts.note_request("a")
    assert [hosts.pause("b"), hosts.pause("a"), hosts.pause("a", 50), hosts.pause("a", 50)] == [0, 2, 50, 50]
    with pytest.raises(rate_limit.FetchError, match="left alone for 50 seconds"):
        hosts.pause("a", 50)


def test_hubs_and_backlinks_are_the_default_and_stored_pages_are_not_fetched_again(project, web):
    site = "http://a.org/"
    web.pages |= {site + name: page(f"wicket {name}") for name in ("1", "2", "3", "new")}
    web.pages |= {
        site: page("start", "hub", "side", "1", "2"),
        site + "hub": page("a list", "1", "2", "moved", "3", "new", "alias"),
        site + "side": page("an aside", "3", "moved"),
        site + "moved": redirect(site + "1"),
        site + "alias": redirect(site + "2"),
    }
    with pytest.raises(InputError, match="no stored pages"):
        project.api.discover("cricket")
    project.crawl(site, site + "3", site + "moved", max_depth=1)
    before = project.urls()
    web.log.clear()
    rows = project.api.discover("cricket")
    assert [(row["url"], row["stored"], row["source"], row["reason"][:21]) for row in rows] == [
        (site + "2", True, "hub link", "linked from http://a."),
        (site + "new", False, "hub link", "linked from http://a."),
        (site + "hub", True, "hub", "links to 3 relevant p"),
        (site + "side", True, "backlink", "links to http://a.org"),
    ]
    assert column(project.api.discover("cricket", backward=site + "1")) == [site + "hub", site + "side"]
    assert column(project.api.discover("cricket", forward=site)) == [site + "2", site + "hub", site + "side"]
    assert sorted(web.requested()) == [site + "alias", site + "new"]
    assert project.urls() == before


def test_a_step_forward_tries_the_likeliest_links_within_scope(project, web):
    dull, best, outside = publish(web, dull="", best="wicket", outside="wicket")
    anchors = {dull: "about us", outside: "wicket", "/away": "wicket", "/wicket.png": "wicket", best: "the wicket"}
    web.pages["http://a.org/"] = page("<p>".join(f'see <a href="{url}">{text}</a>' for url, text in anchors.items()))
    web.pages["http://a.org/away"] = redirect(outside)
    project.set(allow_hosts=["a.org", "dull.org", "best.org"])
    assert column(project.api.discover("cricket", forward="http://a.org/", max_pages=2)) == [best]
    assert set(web.requested()) == {"http://a.org/", "http://a.org/away", best}


def test_add_and_accept_extend_the_domains_seeds(project, web, caplog):
    good, dull, rejected = publish(web, good="wicket", dull="", rejected="wicket")
    odd = "http://odd.org/?u=1,http://b.org/"
    web.pages[odd] = page("wicket")
    web.pages[good] = page("wicket", head='<title>url, \x1b http://c.org/\n"x</title>')
    (project.path / "labels.csv").write_text(f"url,domain,relevant\n{rejected},cricket,no\n")
    searxng(web, [good, dull, odd, rejected])
    assert column(project.api.discover("cricket", searxng=SEARCH, add=True), "added") == [True, True, False]
    assert seeds(project) == [good, odd]
    assert column(project.api.discover("cricket", searxng=SEARCH, add=True)) == [dull]
    assert column(project.api.discover("cricket", accept=[dull, good, "http://typo.org/"])) == [dull]
    assert seeds(project) == [good, dull, odd]
    assert "http://typo.org/ was not added: HTTP 404." in caplog.text
    assert read_settings(project.path).domains["hockey"].seeds == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"domain": None}, "Name a domain"),
        ({"queries": "wicket"}, "needs a service"),
        ({"searxng": "ftp://a.org/"}, "not a web address"),
        ({"searxng": SEARCH, "queries": " "}, "--query is empty"),
        ({"searxng": SEARCH, "max_pages": 0}, "from 1 to"),
        ({"accept": "http://denied.org/"}, "deny_hosts"),
        ({"mediawiki": "http://denied.org/"}, "deny_hosts"),
    ],
)
def test_bad_input_requests_nothing(project, web, options, message):
    with pytest.raises(InputError, match=message):
        project.set(deny_hosts=["denied.org"]).api.discover(**{"domain": "cricket"} | options)
    assert web.log == []


def test_the_command_with_a_local_service_and_no_repository(new_project, web):
    project = new_project(embedded=True)
    web.pages["http://a.org/"] = page("wicket", head="<title>=1+1 \x1b[2J</title>")
    results = [{"url": "http://a.org/"}, {"url": f"{web.url}/admin"}]
    serve(web, f"{web.url}/search", as_json({"results": results}))
    result = project.run("discover", "cricket", "--searxng", web.url, "--add")
    assert "http://a.org/  =1+1 \ufffd[2J  searxng" in result.stdout
    assert "Added 1 seed: " in result.stderr
    assert "Left out 1 URL: private address" in result.stderr
    assert not list(project.path.glob(".*"))
