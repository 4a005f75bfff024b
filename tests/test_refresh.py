"""Revisiting pages."""

import random

import pytest

from tests.reference import Node, Reference, publish, random_web, stored
from tests.servers import in_turn, page, redirect, reply

SITE = "http://site.example.com"
DAY = 86_400


def interval(bench, path):
    (span,) = bench.column("SELECT due_at - checked_at FROM urls WHERE url = %s", SITE + path)
    return span.total_seconds() / DAY


def test_conditional_requests_and_intervals_that_follow_change(bench, web):
    date, visits = "Mon, 01 Jan 2024 00:00:00 GMT", iter(range(100))

    def unless(header, value, headers):
        return lambda request: (
            reply(status=304) if request.headers.get(header) == value else page(f"wicket {header}", headers=headers)
        )

    web.pages |= {
        f"{SITE}/": page("wicket", "/tagged", "/dated", "/busy"),
        f"{SITE}/tagged": unless("if-none-match", '"v1"', {"ETag": '"v1"'}),
        f"{SITE}/dated": unless("if-modified-since", date, {"Last-Modified": date}),
        f"{SITE}/busy": lambda _: page(f"wicket {next(visits)}"),
    }
    bench.crawl(f"{SITE}/", max_pages=4)
    summary = bench.project.crawl(refresh=True)
    assert (summary.ending, summary.revisited, summary.changed, summary.pages) == ("complete", 4, 1, 1)
    assert {"if-none-match", "if-modified-since"} <= {name for request in web.log[5:] for name in request.headers}
    assert bench.column("SELECT text FROM pages WHERE url = %s", f"{SITE}/busy") == ["wicket 1"]
    assert bench.rows("SELECT * FROM page_versions") == []

    assert "No page was due" in bench.run("crawl", "--refresh").stdout
    assert len(web.requested()) == 8
    bench.project.crawl(refresh_all=True)
    assert [interval(bench, path) for path in ("/", "/tagged", "/dated", "/busy")] == [2, 2, 2, 0.25]

    bench.project.sql("UPDATE _url SET checked_at = checked_at - interval '1 day'", write=True)
    bench.project.crawl(refresh=True)
    assert web.requested()[12:] == [f"{SITE}/busy"]


def test_pages_leave_and_return_and_the_history_shows_it(bench, web):
    names = ["gone", "dull", "moved", "hidden", "unlinked", "down"]
    web.pages |= {f"{SITE}/{name}": page(f"wicket {name}") for name in names}
    web.pages[f"{SITE}/"] = page("wicket", *names)
    bench.crawl(f"{SITE}/", refresh={"keep_versions": True})
    web.pages |= {
        f"{SITE}/": page("wicket", *(name for name in names if name != "unlinked")),
        f"{SITE}/gone": reply(status=410),
        f"{SITE}/dull": page("nothing"),
        f"{SITE}/moved": redirect("/new", 301),
        f"{SITE}/new": page("wicket moved"),
        f"{SITE}/hidden": page("wicket hidden", headers={"X-Robots-Tag": "noindex"}),
        f"{SITE}/down": reply(status=403),
    }
    bench.project.crawl(refresh=True)

    assert bench.repository() == {f"{SITE}/", f"{SITE}/new", f"{SITE}/down"}
    assert bench.urls()[f"{SITE}/down"] == "fetched: refresh failed: HTTP 403"
    assert dict(bench.rows("SELECT url, reason FROM history WHERE event = 'left'")) == {
        f"{SITE}/gone": "HTTP 410",
        f"{SITE}/dull": "no longer relevant",
        f"{SITE}/moved": "redirected",
        f"{SITE}/hidden": "noindex",
        f"{SITE}/unlinked": "unreachable",
    }
    versions = dict(bench.rows("SELECT url, text FROM page_versions"))
    assert (versions[f"{SITE}/gone"], versions[f"{SITE}/dull"]) == ("wicket gone", "wicket dull")

    web.pages |= {f"{SITE}/gone": page("wicket again"), f"{SITE}/down": page("wicket down")}
    bench.project.crawl(refresh_all=True)
    events = bench.column("SELECT event FROM history WHERE url = %s ORDER BY at", f"{SITE}/gone")
    assert events == ["entered", "gone", "left", "entered"]
    assert bench.urls()[f"{SITE}/down"] == "fetched"


def test_a_refresh_keeps_to_robots_txt_and_the_deny_lists(bench, web):
    web.pages |= {f"{SITE}/": page("wicket", "/a", "/b"), f"{SITE}/a": page("wicket a"), f"{SITE}/b": page("wicket b")}
    bench.crawl(f"{SITE}/")
    web.pages[f"{SITE}/robots.txt"] = reply("User-agent: *\nDisallow: /a")
    bench.project.sql("UPDATE _robots SET fetched_at = fetched_at - interval '1 day'", write=True)
    bench.set(deny_patterns=["/b$"]).project.crawl(refresh=True)
    assert web.requested()[3:] == [f"{SITE}/"]
    assert bench.repository() == {f"{SITE}/", f"{SITE}/b"}


def test_what_a_refresh_tries_again(bench, web):
    web.pages |= {
        f"{SITE}/robots.txt": in_turn(reply("User-agent: *\nDisallow: /banned"), reply("")),
        f"{SITE}/": page("wicket", "/banned", "/fickle", "/loop"),
        f"{SITE}/banned": page("wicket banned"),
        f"{SITE}/fickle": in_turn(
            page("wicket 1"), reply("<a/>", headers={"Content-Type": "text/xml"}), page("wicket 2")
        ),
        f"{SITE}/loop": in_turn(redirect("/loop"), page("wicket loop")),
    }
    bench.crawl(SITE)
    bench.project.sql("UPDATE _robots SET fetched_at = fetched_at - interval '1 day'", write=True)
    bench.set(deny_patterns=["loop"]).project.crawl(refresh=True)
    assert bench.repository() == {f"{SITE}/", f"{SITE}/banned"}
    bench.project.crawl(refresh_all=True)
    assert f"{SITE}/fickle" in bench.repository()
    assert web.requested().count(f"{SITE}/loop") == 1


@pytest.mark.parametrize("seed", range(200, 203))
@pytest.mark.slow
def test_a_refresh_of_a_changed_web_gives_what_a_fresh_crawl_would(bench, web, seed):
    nodes, seeds = random_web(seed, 150)
    publish(nodes, web)
    bench.crawl(*seeds, tolerance=2, max_depth=100, workers=2)
    chance, urls = random.Random(seed), list(nodes)
    for url in chance.sample([url for url in urls[1:] if url in web.requested()], 15):
        if chance.random() < 0.2:
            del nodes[url], web.pages[url]
        else:
            other = nodes[chance.choice(list(nodes))]
            target = other.redirect if other.redirect != url else None  # a loop is a failure, so its page would stay
            nodes[url] = Node(other.text, chance.sample(urls, 3), other.robots, target)
    publish(nodes, web)

    assert bench.project.crawl(refresh=True).ending == "complete"
    assert stored(bench) == Reference(nodes, seeds, 2, 100, web.requested()).result()
