"""Pace and robots.txt, judged by the server's own log."""

import email.utils
import time

import pytest

from tests.support.servers import in_turn, page, redirect, reply

SITE = "http://site.example.com"
HOSTS = [f"h{number}.example.com" for number in range(4)]


def robots(text):
    return reply(text, headers={"Content-Type": "text/plain"})


def busy_web(web, pages):
    """Hosts that link to one another's pages, to forbidden ones, and through redirects with and without cookies."""
    for host in HOSTS:
        web.pages[f"http://{host}/robots.txt"] = robots("User-agent: *\nDisallow: /private\n")
        for number in range(pages):
            links = [f"http://{other}/{kind}{number + 1}" for other in HOSTS for kind in ("", "private", "go", "jar")]
            web.pages[f"http://{host}/{number}"] = page(f"wicket {host} {number}", *links if number + 1 < pages else ())
            web.pages[f"http://{host}/go{number}"] = redirect(f"http://{HOSTS[0]}/private-too")
            web.pages[f"http://{host}/jar{number}"] = redirect(
                f"http://{HOSTS[1]}/{host}", headers={"Set-Cookie": "a=b"}
            )
    return [f"http://{host}/0" for host in HOSTS]


@pytest.mark.parametrize(("delay", "per_host", "latency"), [(0.2, 1, 0), (0.1, 2, 0.4), (0, 3, 0.2)])
def test_four_workers_keep_every_hosts_pace(project, web, delay, per_host, latency):
    seeds = busy_web(web, 5)
    web.latency = latency
    assert project.crawl(*seeds, workers=4, fetch={"delay": delay, "per_host": per_host}).pages == 20
    assert min(gap for host in HOSTS for gap in web.gaps(host)) >= delay
    assert max(request.in_flight for request in web.log) == per_host
    assert not [url for url in web.requested() if "private" in url]
    assert len(web.log) - len(web.requested()) == len(HOSTS), "one robots.txt for each host"
    assert project.urls()[f"http://{HOSTS[0]}/private-too"] == "skipped: disallowed by robots.txt"


def test_rules_that_a_worker_has_no_room_for_still_hold_and_are_not_fetched_again(project, web):
    sites = [f"http://h{number}.example.com" for number in range(200)]
    rules = "".join(f"Disallow: /section{number}/\n" for number in range(400))  # 30 MB in all, once parsed
    for site in sites:
        web.pages[f"{site}/robots.txt"] = robots(f"User-agent: *\n{rules}")
        web.pages[f"{site}/"] = page(f"wicket {site}", "/open", "/section399/closed")
        web.pages[f"{site}/open"] = page(f"open wicket {site}")
    assert project.crawl(*(f"{site}/" for site in sites), workers=1).pages == 400
    assert len(web.log) == 600


def test_crawl_delay_outweighs_a_shorter_delay(project, web):
    web.pages[f"{SITE}/robots.txt"] = robots(
        "User-agent: ontocrawl\nCrawl-delay: 0.4\nAllow: /\nUser-agent: *\nDisallow: /"
    )
    web.pages[f"{SITE}/"] = page("wicket", "/1", "/2", "/3")
    project.crawl(f"{SITE}/", workers=2)
    assert len(web.log) == 5
    assert min(web.gaps("site.example.com")) >= 0.4


def test_the_pace_holds_from_one_run_to_the_next(project, web):
    web.pages[f"{SITE}/"] = page("wicket", "/1")
    project.crawl(f"{SITE}/", max_pages=1, fetch={"delay": 2.5})
    project.crawl(max_pages=2)
    assert len(web.log) == 3
    assert min(web.gaps("site.example.com")) >= 2.5


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_pauses_the_host_for_all_workers(project, web, as_date):
    def refusal(_):
        web.pages[f"{SITE}/"] = page("wicket")
        wait = email.utils.formatdate(time.time() + 3, usegmt=True) if as_date else 2
        return reply(status=429, headers={"Retry-After": wait})

    web.pages[f"{SITE}/"] = refusal
    project.crawl(f"{SITE}/", f"{SITE}/other", workers=2, fetch={"per_host": 1})
    refused = [request.url for request in web.log].index(f"{SITE}/")
    assert web.gaps("site.example.com")[refused] >= 2
    assert project.repository() == {f"{SITE}/"}


def test_a_slow_host_holds_up_no_other(project, web):
    def stall(_):
        for _ in range(600):
            if len(web.requested()) > 20 or web.closing.wait(0.1):
                return page("wicket")
        return reply(status=404)

    web.pages["http://slow.example.org/"] = stall
    web.pages |= {f"{SITE}/{number}": page(f"wicket {number}", f"/{number + 1}") for number in range(20)}
    assert project.crawl("http://slow.example.org/", f"{SITE}/0", max_depth=30, fetch={"timeout": 90}).pages == 21


def test_robots_txt_is_per_scheme_host_and_port_and_is_followed_five_redirects(project, web):
    web.pages[f"{SITE}/robots.txt"] = redirect("http://cdn.example.org/r1")
    web.pages |= {f"http://cdn.example.org/r{n}": redirect(f"/r{n + 1}") for n in range(1, 5)}
    web.pages["http://cdn.example.org/r5"] = robots("# padding\n" * 50_000 + "User-agent: *\nDisallow: /a")
    web.pages[f"{SITE}:8080/robots.txt"] = reply(status=403)
    web.fallback = page("wicket")
    project.crawl(f"{SITE}/a", f"{SITE}:8080/a")
    assert project.urls() == {f"{SITE}/a": "skipped: disallowed by robots.txt", f"{SITE}:8080/a": "fetched"}


def test_robots_txt_is_read_again_after_a_day(project, web):
    web.pages[f"{SITE}/robots.txt"] = in_turn(robots(""), robots("User-agent: *\nDisallow: /"))
    web.fallback = page("wicket")
    project.crawl(f"{SITE}/1")
    project.crawl(f"{SITE}/2")
    project.api.sql("UPDATE _robots SET fetched_at = fetched_at - interval '1 day'", write=True)
    project.crawl(f"{SITE}/3")
    assert web.requested() == [f"{SITE}/1", f"{SITE}/2"]


def test_nothing_is_fetched_where_robots_txt_cannot_be_read(project, web):
    broken = {"five": reply(status=500), "busy": reply(status=429), "mute": lambda _: None}
    seeds = [f"http://{name}.example.com/" for name in broken]
    web.pages |= {f"http://{name}.example.com/robots.txt": answer for name, answer in broken.items()}
    web.pages |= {seed: page(f"wicket {seed}") for seed in seeds}
    project.crawl(*seeds)
    assert (web.requested(), len(web.log)) == ([], 9)
    assert all(state.startswith("failed: robots.txt could not be read") for state in project.urls().values())

    web.pages |= {f"{seed}robots.txt": robots("") for seed in seeds}
    project.run("crawl", "--retry-failed")
    assert project.repository() == set(seeds)


def test_requests_name_the_crawler_and_its_contact(project, web):
    project.crawl(f"{SITE}/", fetch={"contact": "curator@example.org"})
    (agent,) = {request.headers["user-agent"] for request in web.log}
    assert agent.startswith("ontocrawl/")
    assert "curator@example.org" in agent


@pytest.mark.slow
def test_a_site_that_has_worked_keeps_its_queue_through_an_outage_of_robots_txt(project, web):
    web.pages[f"{SITE}/robots.txt"] = in_turn(robots(""), *[reply(status=500)] * 3, robots(""))
    web.fallback = page("wicket")
    project.crawl(f"{SITE}/1")
    project.api.sql("UPDATE _robots SET fetched_at = fetched_at - interval '1 day'", write=True)
    assert project.crawl(f"{SITE}/2").pages == 1


def test_a_shorter_delay_takes_effect_at_once(project, web):
    web.pages[f"{SITE}/"] = page("wicket")
    assert project.crawl(SITE, fetch={"delay": 1000}).ending == "waiting"
    assert project.crawl(fetch={"delay": 0}).pages == 1


def test_the_longest_crawl_delay_among_a_hosts_origins_counts(project, web):
    web.pages[f"{SITE}/robots.txt"] = robots("User-agent: *\nCrawl-delay: 0.4")
    web.pages |= {
        f"{SITE}/": page("wicket", f"{SITE}:8080/"),
        f"{SITE}:8080/": page("wicket", f"{SITE}/1", f"{SITE}/2"),
    }
    project.crawl(SITE)
    assert len(web.log) == 6
    assert min(web.gaps("site.example.com")) >= 0.4


def test_a_redirect_into_a_resting_host_waits_in_the_frontier_at_no_cost(project, web):
    resting = "http://resting.example.org"
    web.pages[f"{resting}/"] = reply(status=403, headers={"Retry-After": 600})
    project.crawl(resting)
    web.pages |= {f"{SITE}/": redirect(f"{resting}/a", headers={"Set-Cookie": "a=b"}), f"{SITE}/good": page("wicket")}
    summary = project.crawl(SITE, f"{SITE}/good", fetch={"concurrency": 1})
    assert (summary.ending, summary.pages, project.urls()[f"{SITE}/"]) == ("waiting", 1, "queued")
    assert f"{resting}/a" not in web.requested()
