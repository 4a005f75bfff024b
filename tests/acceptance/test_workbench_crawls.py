"""The crawl that the workbench begins: paused, stopped and orphaned."""

import contextlib
import signal

import psutil
import pytest
import requests

from crawler.workbench.crawl_process import Crawls
from tests.support.projects import is_gone, wait_until
from tests.support.servers import page, reply
from tests.support.workbench import SITE, Client, serving, small_project, words

pytestmark = pytest.mark.slow


@pytest.fixture
def held(tmp_path, postgres):
    """A project whose crawl cannot end by itself, and a function that waits until it is under way."""
    with small_project(tmp_path, postgres) as (project, web):
        web.fallback = lambda _: page("wicket", f"/endless/{len(web.log)}")
        project.set(seeds=[f"{SITE}/endless"], max_depth=1_000, fetch={"delay": 1})
        yield project, lambda: wait_until(lambda: f"{SITE}/endless" in web.requested())


def crawl_of(project):
    children = psutil.Process().children(recursive=True)
    return next(each for each in children if not is_gone(each) and {"crawl", str(project.path)} <= set(each.cmdline()))


def test_a_stop_during_a_pause_holds(held):
    project, under_way = held
    with serving(project) as address:
        client = Client(address)
        requests.post(f"{client.origin}/monitor/start")
        under_way()
        crawl = crawl_of(project)
        crawl.suspend()  # so that the pause lasts
        try:
            job = requests.post(f"{client.origin}/monitor/retrain").url.partition("job=")[2]
            wait_until(lambda: "Paused for a change" in requests.get(f"{client.origin}/monitor").text)
            requests.post(f"{client.origin}/monitor/stop")
        finally:
            crawl.resume()
        monitor = client.get(f"/jobs/{job}")
    assert "The next crawl to start" in words(monitor, "#messages")
    assert words(monitor, "#state h2") == "Stopped"
    assert project.column("SELECT ending FROM runs") == ["interrupted"]


def test_a_paused_crawl_resumes_with_its_flags(tmp_path, postgres):
    with small_project(tmp_path, postgres) as (project, web), contextlib.closing(Crawls(project.path)) as crawls:
        web.pages[f"{SITE}/back"] = reply(status=403)
        project.crawl(f"{SITE}/back")
        assert project.urls()[f"{SITE}/back"].startswith("failed")
        web.pages[f"{SITE}/back"] = page("wicket")
        crawls.start(None, ["--retry-failed"])
        with crawls.paused():  # before it has queued anything
            assert not crawls.running
        crawls.latest.wait()
        assert project.repository() == {f"{SITE}/back"}


def test_the_crawl_stops_cleanly_when_serve_is_killed(held):
    project, under_way = held
    server = project.start("serve", "--port", "0", "--no-browser")
    requests.post(Client(server.stdout.readline().split()[-1]).origin + "/monitor/start")
    under_way()
    crawl = crawl_of(project)
    server.kill()
    try:
        wait_until(lambda: is_gone(crawl), 60)
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            crawl.send_signal(signal.SIGKILL)
    assert project.column("SELECT ending FROM runs") == ["interrupted"]
