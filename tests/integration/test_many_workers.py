"""Sixteen workers at once keep budgets, pace and paths exactly as one does."""

import random
import threading

import pytest

from tests.support.reference import Node, Reference, publish, random_web, stored

pytestmark = pytest.mark.slow

WORKERS, CONCURRENCY = 16, 2
GATES = [f"http://gate{number}.example.net/" for number in range(WORKERS * CONCURRENCY)]
# What the frontier keeps beside its rows, worked out again from them.
WRONG_HEADS = """
    WITH head AS (
        SELECT DISTINCT ON (host_id, lane) host_id, lane, priority, arrival FROM _frontier WHERE is_ready
        ORDER BY host_id, lane, priority DESC, arrival
    ), kept AS (SELECT host_id, lane, priority, arrival FROM _queue)
    (TABLE head EXCEPT TABLE kept) UNION ALL (TABLE kept EXCEPT TABLE head)
"""
WRONGLY_PARKED = "SELECT id FROM _frontier f WHERE parked = EXISTS (SELECT FROM _path t WHERE t.id = f.id)"
NOT_QUEUED = "SELECT url FROM _url WHERE (state = 'open') <> (id IN (SELECT id FROM _frontier))"


def crawl_with_all(project, web, nodes, seeds, fetch=(), **settings):
    """The first seeds are answered only once every worker is waiting for its share of them, so all take part."""
    barrier = threading.Barrier(len(GATES), timeout=200)

    def held(answer):
        def wait(_):
            barrier.wait()
            return answer

        return wait

    publish(nodes, web)
    web.pages |= {gate: held(web.pages[gate]) for gate in GATES}
    fetch = {"concurrency": CONCURRENCY, "timeout": 240, **dict(fetch)}
    summary = project.crawl(*GATES, *seeds, workers=WORKERS, max_depth=100, fetch=fetch, **settings)
    assert not barrier.broken
    assert project.column("SELECT dead_workers FROM _run") == [0]
    assert len(web.requested()) == len(set(web.requested()))
    assert [project.rows(query) for query in (WRONG_HEADS, WRONGLY_PARKED, NOT_QUEUED)] == [[], [], []]
    counted = {state: count for state, count in project.api.status().urls.items() if count}
    assert counted == dict(project.rows("SELECT state, count(*) FROM urls GROUP BY state"))
    return summary


def dense_web(hosts, size):
    """Relevant pages that link to the same few, so that workers keep finding one URL at the same moment."""
    chance = random.Random(0)
    urls = [f"http://h{number % hosts}.example.com/{number}" for number in range(size)]
    words = ["wicket", "puck"]
    return {url: Node(f"{chance.choice(words)} {url}", chance.sample(urls, 25)) for url in [*GATES, *urls]}


def test_the_budget_is_spent_to_the_page(project, web):
    nodes = dense_web(hosts=40, size=3_000)
    summary = crawl_with_all(project, web, nodes, [], max_pages=333, max_repeats=0)
    assert (summary.reason, summary.pages, len(web.requested())) == ("max_pages", 333, 333)

    summary = project.api.crawl(max_new_pages=101)
    assert (summary.reason, summary.pages, len(set(web.requested()))) == ("max_new_pages", 101, 434)


@pytest.mark.parametrize(("delay", "per_host", "latency"), [(0.2, 1, 0), (0, 3, 0.2)])
def test_every_hosts_pace_is_kept(project, web, delay, per_host, latency):
    nodes, web.latency = dense_web(hosts=4, size=160), latency
    summary = crawl_with_all(project, web, nodes, [], {"delay": delay, "per_host": per_host}, max_repeats=0)
    assert (summary.ending, summary.pages) == ("complete", len(nodes))
    assert min(gap for host in {request.host for request in web.log} for gap in web.gaps(host)) >= delay
    assert max(request.in_flight for request in web.log) == per_host


def test_levels_depths_and_graphs_are_those_of_one_worker(new_project, web):
    nodes, seeds = random_web(7, 1_200)
    chance, urls = random.Random(7), list(nodes)
    nodes |= {gate: Node(f"gate {gate}", chance.sample(urls, 1)) for gate in GATES}
    many, one = new_project(), new_project()

    summary = crawl_with_all(many, web, nodes, seeds, {"per_host": 16}, tolerance=2, max_repeats=0)
    publish(nodes, web)
    one.crawl(*GATES, *seeds, tolerance=2, max_depth=100, max_repeats=0)

    assert summary.ending == "complete"
    assert summary.pages > 500
    assert stored(many) == stored(one) == Reference(nodes, [*GATES, *seeds], 2, 100).result()
    assert many.urls() == one.urls()
