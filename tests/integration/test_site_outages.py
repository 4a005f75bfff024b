"""A refresh keeps a collection through outages, challenges and change."""

import itertools
import random

import pytest

from tests.support.projects import wait_until
from tests.support.servers import in_turn, page, redirect, reply

SITE = "http://site.example.com"
NAMES = ["".join(letters) for letters in itertools.product("bcdfg", "aeio", ["ll", "nt", "sk", "mp", "rd"])]
CHALLENGE = '<title>One moment</title><p>Checking.</p><script id="anubis_challenge" type="application/json">{}</script>'
LOGIN = '<title>Sign in</title><form><input name="user"><input type="password"></form>'


def article(name, *links):
    return page(f"A wicket for {name}ton", *links)


def publish(web, size=20):
    names = NAMES[:size]
    web.pages |= {f"{SITE}/": page("wicket", *names), f"{SITE}/robots.txt": reply("")}
    web.pages |= {f"{SITE}/{name}": article(name) for name in names}
    return [f"{SITE}/{name}" for name in names]


def stored(project):
    return project.rows(
        "SELECT url, text, message FROM repository JOIN _page USING (url) JOIN _response USING (id) ORDER BY 1"
    )


def go_down(web, answer):
    web.pages = {f"{SITE}/robots.txt": reply(""), f"{SITE}/login": reply(LOGIN), f"{SITE}/x": page("Elsewhere")}
    web.fallback = answer


OUTAGES = {
    "404": reply(status=404),
    "empty": reply(""),
    "maintenance": page("Wir sind gleich wieder da."),
    "on topic": lambda request: page(f"Rain has stopped play at the wicket. {request.url} #{request.started}"),
    "recognised": reply("<title>Down for maintenance</title><h1>Down for maintenance</h1>", status=503),
    "login": lambda request: redirect(f"/login?next={request.url}"),
    "moved alike": lambda request: redirect(f"/x?{len(request.url)}"),
    "dead ends": lambda request: (
        redirect(f"http://spare.example.com/{request.url[-4:]}") if SITE in request.url else reply(status=404)
    ),
    "not a page": reply("{}", headers={"Content-Type": "application/json"}),
}


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=[pytest.mark.slow] * (kind != "404")) for kind in OUTAGES])
def test_when_a_whole_site_goes_wrong_its_pages_stay_and_are_still_due(project, web, kind):
    publish(web)
    project.crawl(SITE)
    before, pages = stored(project), web.pages
    go_down(web, OUTAGES[kind])
    output = project.run("crawl", "--refresh").stdout
    assert "Outage at site.example.com" in output
    assert "21 URLs gave" in output
    assert (len(before), stored(project)) == (21, before)

    web.pages = pages
    summary = project.api.crawl(refresh=True)
    assert (summary.reason, summary.revisited, summary.changed, summary.status.diagnosis.outages) == (None, 21, 0, [])
    assert set(project.urls().values()) == {"fetched"}


def test_an_outage_that_lasts_ends_the_pages_but_keeps_their_text(project, web):
    publish(web)
    project.crawl(SITE)
    go_down(web, reply(status=404))
    for days, left in [(29, 21), (2, 21), (0, 0)]:
        project.api.crawl(refresh=True)
        assert len(project.repository()) == left
        project.api.sql("UPDATE _suspect SET outage_since = outage_since - %s * interval '1 day'", [days], write=True)
    assert len(project.rows("SELECT 1 FROM page_versions")) == 21


def test_one_due_page_is_not_lost_to_an_outage(project, web):
    urls = publish(web)
    project.crawl(SITE)
    project.api.crawl(refresh=True)
    project.api.sql("UPDATE _url SET checked_at = checked_at - interval '9 days' WHERE url = %s", urls[:1], write=True)
    go_down(web, reply(status=404))
    assert project.api.crawl(refresh=True).reason == "outage at 1 site"
    assert len(project.repository()) == 21


@pytest.mark.parametrize("failing", [range(15, 99), range(6)], ids=["begins late", "is soon over"])
def test_an_outage_during_part_of_a_refresh(project, web, failing):
    publish(web)
    project.crawl(SITE, fetch={"per_host": 1})
    pages, number = web.pages, itertools.count()
    go_down(web, lambda request: reply(status=404) if next(number) in failing else pages[request.url])
    assert project.api.crawl(refresh=True).revisited == 21
    assert len(project.repository()) == 21


def test_redirects_that_still_work_hide_no_outage(project, web):
    urls = publish(web)
    web.pages |= {f"{url}/": web.pages[url] for url in urls} | {url: redirect(f"{url}/", 301) for url in urls}
    project.crawl(SITE)
    web.pages = {url: answer for url, answer in web.pages.items() if not url.endswith("/")}
    assert project.api.crawl(refresh=True).reason == "outage at 1 site"
    assert len(project.repository()) == 21


def test_an_outage_of_most_of_a_larger_site(project, web):
    urls = publish(web, 100)
    project.crawl(SITE)
    web.pages |= dict.fromkeys(random.Random(0).sample(urls, 60), reply(status=404))
    project.set(fetch={"delay": 0.03}).api.crawl(refresh=True)
    assert len(project.repository()) == 101


def test_a_ban_of_a_whole_site_stops_the_requests_but_keeps_the_pages(project, web):
    publish(web)
    project.crawl(SITE)
    web.pages[f"{SITE}/robots.txt"] = reply("User-agent: *\nDisallow: /")
    project.api.sql("UPDATE _robots SET fetched_at = fetched_at - interval '2 days'", write=True)
    assert project.api.crawl(refresh=True).reason == "outage at 1 site"
    assert (len(project.repository()), len(web.requested())) == (21, 21)


def test_one_page_in_place_of_many_sites_replaces_none(project, web):
    web.pages |= {f"http://{name}.example.com/": article(name) for name in NAMES[:8]}
    project.crawl(*web.pages)
    web.pages, web.fallback = {}, page("Welcome aboard. Buy an hour of wireless.")
    assert project.api.crawl(refresh=True).reason == "outage at 8 sites"
    assert len(project.repository()) == 8


def test_a_site_that_moves_its_pages_is_followed(project, web):
    urls = publish(web)
    project.crawl(SITE)
    moves = {url: f"{SITE}/index.php?title={url[-4:]}" for url in urls}
    web.pages |= {new: web.pages[old] for old, new in moves.items()} | {old: redirect(moves[old]) for old in moves}
    assert project.api.crawl(refresh=True).reason is None
    assert project.repository() == {f"{SITE}/", *moves.values()}


def test_a_refresh_killed_during_an_outage_applies_nothing_later(project, web):
    publish(web)
    project.crawl(SITE, fetch={"per_host": 1})
    pages, missing = web.pages, reply(status=404)
    answers = in_turn(missing, missing, None)
    go_down(web, lambda request: answers(request) or (web.closing.wait(60) and missing))
    crawl = project.start("crawl", "--refresh")
    wait_until(lambda: len(project.rows("SELECT 1 FROM _suspect")) == 2)
    crawl.kill()
    crawl.wait()
    web.pages = pages
    assert project.api.crawl().ending == "complete"
    assert len(project.repository()) == 21


def test_real_changes_to_much_of_a_site_are_applied(project, web):
    urls = publish(web)
    project.crawl(SITE)
    web.pages |= dict.fromkeys(urls[:5], reply(status=404))
    web.pages |= {url: page(f"New wicket at {name}ham") for url, name in zip(urls[5:12], NAMES, strict=False)}
    web.pages |= {url: redirect(f"{url}/new", 301) for url in urls[12:]}
    web.pages |= {f"{url}/new": web.pages.get(f"{url}/new", article(url[-4:])) for url in urls[12:]}
    summary = project.api.crawl(refresh=True)
    assert (summary.reason, summary.revisited, summary.changed) == (None, 21, 20)
    assert project.repository() == {f"{SITE}/", *urls[5:12], *(f"{url}/new" for url in urls[12:])}
    assert {web.requested().count(url) for url in urls[5:]} == {2}


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (reply(CHALLENGE), "challenge"),
        (reply(CHALLENGE, status=404), "challenge"),
        (reply(CHALLENGE, status=503), "challenge"),
        (reply(status=403, headers={"cf-mitigated": "challenge"}), "challenge"),
        (reply(LOGIN), "login"),
        (redirect("/login?next=/a"), "login"),
    ],
)
def test_an_interstitial_fails_with_a_reason_and_replaces_nothing(project, web, answer, reason):
    web.pages |= {f"{SITE}/": page("wicket", "/a", "/b"), f"{SITE}/a": article("a"), f"{SITE}/b": answer}
    web.pages[f"{SITE}/login?next=/a"] = reply(LOGIN)
    project.crawl(SITE)
    before, web.pages[f"{SITE}/a"] = stored(project), answer
    project.api.crawl(refresh=True)
    states = project.urls()
    assert states[f"{SITE}/b"].startswith("failed")
    assert reason in states[f"{SITE}/b"]
    assert reason in states[f"{SITE}/a"]
    assert (stored(project), len(project.rows("SELECT 1 FROM pages"))) == (before, 2)
    assert web.requested().count(f"{SITE}/b") == 1


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))])
def test_a_changing_web_loses_no_live_page_and_no_text(project, web, seed):
    chance, fresh_words = random.Random(seed), (f"{a}{b}" for a, b in itertools.product(NAMES, NAMES))
    hosts = [f"http://{name}.example.com" for name in ("north", "south", "west")]
    live, down = {}, {}

    def add(url):
        text = f"{'wicket' if chance.random() < 0.8 else 'weather'} {next(fresh_words)}"
        if live:
            live[chance.choice(list(live))][1].append(url)
        live[url] = [text, chance.sample(list(live), min(2, len(live)))]

    def answer(request):
        if outage := down.get(f"http://{request.host}"):
            return outage(request) if callable(outage) else outage
        return page(live[request.url][0], *live[request.url][1]) if request.url in live else reply(status=404)

    def repository():
        return dict(project.rows("SELECT url, text FROM repository"))

    for _ in range(15):
        for host in hosts:
            add(f"{host}/{len(live)}")
    web.fallback = answer
    web.pages |= {f"{host}/robots.txt": reply("") for host in hosts} | {f"{host}/x": page("x") for host in hosts}
    project.crawl(*list(live)[:3], tolerance=2, adaptive_tunnelling=seed == 1, workers=2)
    ever, texts = repository(), set(repository().items())
    assert len(ever) > 20

    for round_ in range(5):
        down = {host: OUTAGES[chance.choice(list(OUTAGES))] for host in hosts if round_ < 4 and chance.random() < 0.35}
        for url in chance.sample(list(live), 4):
            live[url][0] = f"{chance.choice(['wicket', 'wicket', 'weather'])} {next(fresh_words)}"
        for url in chance.sample(list(live), 8):
            live[url][1].clear()
        for url in chance.sample(list(live), 2):
            del live[url]
        for _ in range(4):
            add(f"{chance.choice(hosts)}/{next(fresh_words)}")
        before = repository()
        assert project.api.crawl(refresh_all=True).ending == "complete"

        now = repository()
        for url in ever:
            if url.startswith(tuple(down)):
                assert now.get(url) == before.get(url) or url not in before
            elif url in live:
                assert (url in now) == live[url][0].startswith("wicket")
                assert now.get(url, live[url][0]).startswith(live[url][0])
            else:
                assert url not in now
        assert texts <= now.items() | set(project.rows("SELECT url, text FROM page_versions"))
        ever |= {url: text for url, text in now.items() if not text.startswith("Rain")}
        texts |= now.items()
    assert {(row["gained"], row["lost"]) for row in project.api.rescore(dry_run=True)} == {(0, 0)}
