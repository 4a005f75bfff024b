"""An outage of our own, a stop or a bug blames no URL."""

import os
import signal
import threading

import pytest

from crawler.engine.supervisor import run
from tests.support.projects import wait_until
from tests.support.servers import HANG_UP, page, redirect, reply

pytestmark = pytest.mark.slow

HOSTS = [f"http://host{number}.example.com" for number in range(8)]
FAULTS = {
    "502": reply(status=502),
    "reset": HANG_UP,
    "403": reply(status=403),
    "500": reply(status=500),
    "portal": redirect("http://portal.example.net/login?continue=x"),
}


def serve(web, is_down, fault):
    def answer(request):
        if is_down():
            return fault
        if request.url.endswith("robots.txt"):
            return reply(status=404)
        return page(f"wicket {request.url}", *(f"/{number}" for number in range(7)))

    web.fallback = answer


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_crawl_that_loses_the_web_ends_waiting_and_the_next_finishes(project, web, monkeypatch, fault):
    monkeypatch.setattr(run, "_LONGEST_OFFLINE_SECONDS", 6)
    serve(web, lambda: len(web.log) > 30, fault)
    summary = project.crawl(*HOSTS, workers=2)
    assert (summary.ending, summary.status.urls["failed"]) == ("waiting", 0)
    assert summary.reason.startswith("no site answers")
    serve(web, lambda: False, fault)
    assert project.api.crawl().ending == "complete"
    assert len(project.repository()) == 64


@pytest.mark.parametrize("hosts", [HOSTS, HOSTS[:1]], ids=["many sites", "one site"])
def test_a_crawl_waits_until_the_web_is_back(project, web, hosts):
    is_back = threading.Event()
    timer = threading.Timer(9, is_back.set)  # longer than a URL's three attempts

    def is_down():
        if len(web.log) == 4 * len(hosts) and not timer.ident:
            timer.start()
        return len(web.log) >= 4 * len(hosts) and not is_back.is_set()

    serve(web, is_down, reply(status=502))
    assert project.crawl(*hosts, fetch={"concurrency": 1}).ending == "complete"
    assert len(project.repository()) == 8 * len(hosts)


@pytest.mark.parametrize(("hosts", "ending", "failed"), [(HOSTS, "waiting", 0), (HOSTS[:1], "partial", 1)])
def test_a_crawl_that_never_reaches_the_web(project, web, hosts, ending, failed):
    serve(web, lambda: True, reply(status=502))
    summary = project.crawl(*hosts)
    assert (summary.ending, summary.reason, summary.status.urls["failed"]) == (ending, "every seed failed", failed)
    serve(web, lambda: False, None)
    assert project.api.crawl().ending == "complete"
    assert len(project.repository()) == 8 * len(hosts)


def test_a_crawl_whose_every_seed_is_missing_says_so(project):
    assert "partial (every seed failed)" in project.set(seeds=HOSTS).run("crawl").stdout


def test_a_first_stop_lets_a_slow_request_finish(project, web):
    url, may_answer = f"{HOSTS[0]}/", threading.Event()
    web.pages[url] = lambda _: may_answer.wait(60) and page("wicket", "/next")
    crawl = project.set(seeds=[url]).start("crawl")
    wait_until(web.requested)
    os.killpg(crawl.pid, signal.SIGINT)
    threading.Timer(4, may_answer.set).start()
    assert "requests in flight" in crawl.communicate(timeout=60)[1]
    assert (project.repository(), web.requested()) == ({url}, [url])


BAD_SCORER = """
import sys
if sys.argv[0] == "-m":
    from crawler.scoring.scorer import Scorer
    score = Scorer.score_layout
    Scorer.score_layout = lambda self, document, url: 1 / 0 if url.endswith("/odd") else score(self, document, url)
"""


def test_a_bug_of_ours_is_logged_and_its_url_is_tried_again(project, web, tmp_path):
    site = HOSTS[0]
    web.pages |= {f"{site}/": page("wicket", "/odd"), f"{site}/odd": page("wicket odd")}
    (tmp_path / "sitecustomize.py").write_text(BAD_SCORER)
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    crawl = project.set(seeds=[site]).start("crawl", env=os.environ | {"PYTHONPATH": path})
    output, log = crawl.communicate(timeout=60)
    assert "partial (internal error)" in output
    assert all(part in log for part in (f"{site}/odd", "Traceback", "ZeroDivisionError"))
    assert project.api.crawl().ending == "complete"
    assert f"{site}/odd" in project.repository()


def test_links_past_the_limit_leave_a_remark(project, web):
    web.pages[f"{HOSTS[0]}/"] = page("wicket", *(f"/{number}" for number in range(20_005)))
    project.crawl(HOSTS[0], max_pages=1)
    assert "20,000" in project.column("SELECT reason FROM urls WHERE state = 'fetched'")[0]
