"""One crawl on three hosts. Every Dask process stays inside their namespaces, and is told its address."""

import importlib.util
import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import psycopg
import pytest

from crawler.store.server.embedded import server as embedded
from tests.acceptance.test_crashes import finish
from tests.support.hosts import HUB, HubWeb, network
from tests.support.projects import ProjectFixture, is_gone, wait_until
from tests.support.reference import HOSTS, Reference, publish, random_web, stored
from tests.support.servers import reply

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not importlib.util.find_spec("distributed"), reason="the extra 'dask' is not installed"),
]

SCHEDULER, DELAY = f"tcp://{HUB}:8786", 0.1


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The hub, with a database, a web and a Dask scheduler, and three idle hosts."""
    monkeypatch.setitem(embedded._SETTINGS, "listen_addresses", f"127.0.0.1,{HUB}")
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    with network(3) as hosts, HubWeb() as web, (tmp_path / "dask.log").open("a") as log:
        output = {"stdout": log, "stderr": log}
        options = ["--host", HUB, "--port", "8786", "--no-dashboard", "--dashboard-address", f"{HUB}:8787"]
        scheduler = subprocess.Popen([sys.executable, "-m", "distributed.cli.dask_scheduler", *options], **output)

        def start_dask_worker(host, nanny="--no-nanny"):
            options = ["--host", host.address, "--no-dashboard", "--dashboard-address", f"{host.address}:0"]
            command = [sys.executable, "-m", "distributed.cli.dask_worker", SCHEDULER, nanny, "--nthreads", "1"]
            return host.start(*command, *options, **output)

        alone = ProjectFixture(tmp_path / "alone", {}, web.url)
        server, benches = embedded.EmbeddedServer(alone.path), [alone]
        try:
            with server.in_use() as url:
                with (server.data_folder / "pg_hba.conf").open("a") as rules:
                    rules.write("host all all 10.77.0.0/16 scram-sha-256\n")
                with psycopg.connect(url) as connection:
                    connection.execute("SELECT pg_reload_conf()")
                database = {"url": url.replace("127.0.0.1", HUB), "schema": "shared"}
                benches.insert(
                    0, ProjectFixture(tmp_path / "shared", database, web.url.replace("://", "://curator:s3cret@"))
                )
                yield SimpleNamespace(
                    hosts=hosts,
                    web=web,
                    alone=alone,
                    shared=benches[0],
                    scheduler=scheduler,
                    start_dask_worker=start_dask_worker,
                )
        finally:
            scheduler.kill()
            scheduler.wait()
            for project in benches:
                project.close()


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex((HUB, 8786)) == 0


class Snare:
    """Answers one request of each victim without end, so that it is struck with a lease, a turn and a request open."""

    def __init__(self, web):
        self._web, self._pages, self.victims, self.caught, self.callers = web, web.pages, set(), set(), []
        web.pages, web.fallback = {}, self._answer

    def _answer(self, request):
        self.callers.append(caller := self._web.caller.address)
        if caller in self.victims - self.caught:
            self.caught.add(caller)
            return self._drip()
        return self._pages.get(request.url, reply(status=404))

    def _drip(self):
        yield reply(headers={"Content-Length": 10**6})
        while not self._web.closing.wait(0.05):
            yield b" "


def test_a_crawl_on_three_hosts_outlives_one_killed_and_one_cut_off(site, tmp_path):
    (killed, cut, late), web, alone, shared = site.hosts, site.web, site.alone, site.shared
    nodes, seeds = random_web(11, 150)
    publish(nodes, web)
    for project in alone, shared:
        project.set(seeds=seeds, tolerance=3, max_depth=100)
    for host in killed, cut:
        site.start_dask_worker(host)
    misdirected = shared.start("crawl", "--scheduler", f"{HUB}:1")
    wait_until(is_listening)
    errors = alone.run("crawl", "--scheduler", SCHEDULER, status=1).stderr
    assert "The embedded server serves only its own machine" in errors
    assert alone.crawl().ending == "complete"
    (error,) = misdirected.communicate()[1].splitlines()
    assert (misdirected.returncode, error.startswith(f"Error: Cannot reach a Dask scheduler at {HUB}:1")) == (2, True)

    web.log.clear()
    snare = Snare(web)
    shared.set(fetch={"delay": DELAY, "per_host": 1, "timeout": 200})
    crawl = shared.start("crawl", "--scheduler", SCHEDULER)
    wait_until(lambda: len(web.log) > 15)
    snare.victims = {killed.web_address, cut.web_address}
    wait_until(lambda: snare.caught == snare.victims)
    killed.kill()
    cut.cut_off()
    site.start_dask_worker(late, "--nanny")

    errors = finish(crawl)
    assert errors.count("has been silent") == 2
    assert stored(shared) == stored(alone) == Reference(nodes, seeds, 3, 100).result()
    assert set(snare.callers) == {host.web_address for host in site.hosts}
    assert max(request.in_flight for request in web.log) == 1
    assert min(gap for host in HOSTS for gap in web.gaps(host)) >= DELAY
    assert all("proxy-authorization" in request.headers for request in web.log)

    log = tmp_path / "dask.log"
    wait_until(lambda: "The crawl has ended: complete" in log.read_text())
    for secret in ["s3cret", psycopg.conninfo.conninfo_to_dict(shared.settings["database"]["url"])["password"]]:
        assert secret not in log.read_text() + errors


def test_when_the_scheduler_dies_the_workers_end_cleanly_and_the_crawl_says_so(site, tmp_path):
    web, project = site.web, site.shared
    nodes, seeds = random_web(11, 400)
    publish(nodes, web)
    web.latency = 0.5  # so that requests are in flight
    project.set(seeds=seeds, tolerance=3, max_depth=100, fetch={"per_host": 1})
    started = [site.start_dask_worker(*each) for each in zip(site.hosts, ["--nanny", "--no-nanny"], strict=False)]
    wait_until(is_listening)
    crawl = project.start("crawl", "--scheduler", SCHEDULER)
    wait_until(lambda: len(web.log) > 10 and project.column("SELECT count(*) FROM _worker") == [2])
    processes = [each for process in started for each in psutil.Process(process.pid).children(recursive=True)]
    assert sum("crawler.engine.worker.main" in each.cmdline() for each in processes) == 2

    site.scheduler.kill()
    wait_until(lambda: all(map(is_gone, processes)))
    errors = crawl.communicate(timeout=120)[1]

    assert crawl.returncode == 1
    _, afterwards = errors.split(f"The Dask scheduler at {SCHEDULER} does not answer")
    assert errors.splitlines()[-1].startswith(f"Error: The Dask scheduler at {SCHEDULER} no longer answers")
    assert not [words for words in ("Traceback", "has been silent", "Add one") if words in afterwards]
    assert "crawler/" not in (tmp_path / "dask.log").read_text(), "a traceback of ours"
    ((ending, reason, dead_workers),) = project.rows("SELECT ending, reason, dead_workers FROM runs")
    assert (ending, "Dask scheduler" in reason, dead_workers) == ("interrupted", True, 0)

    web.latency = 0
    assert project.api.crawl().ending == "complete"
    assert stored(project) == Reference(nodes, seeds, 3, 100).result()
    assert len(web.requested()) == len(set(web.requested())), "a page in flight was lost"
