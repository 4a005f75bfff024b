"""On seeded random link graphs, a crawl equals the reference whatever the order and the number of workers."""

import itertools
import random

import pytest

from crawler.strategies.registry import BUNDLED
from tests.support.reference import Reference, add_canonicals, add_hints, publish, random_web, stored, weigh_hints

CASES = list(itertools.product(range(4), ["adaptive"], [1, 3]))
CASES += [(1 + place % 3, name, 1 + place % 2) for place, name in enumerate(BUNDLED) if name != "adaptive"]
QUICK = {"adaptive", "breadth-first", "backlinks", "best-first", "shark"}


@pytest.mark.parametrize(
    ("tolerance", "strategy", "workers"),
    [pytest.param(*each, marks=() if each[1] in QUICK else pytest.mark.slow) for each in CASES],
)
def test_crawl_equals_the_reference(project, web, tolerance, strategy, workers):
    seed = CASES.index((tolerance, strategy, workers))
    nodes, seeds = random_web(seed, 150)
    if seed % 2:
        add_canonicals(nodes, seed)
    max_depth = random.Random(seed).choice([5, 8, 100])
    publish(nodes, web)
    web.latency = 0.01 * (workers - 1)  # long enough for every worker to take part
    expected = Reference(nodes, seeds, tolerance, max_depth).result()

    summary = project.crawl(*seeds, tolerance=tolerance, strategy=strategy, workers=workers, max_depth=max_depth)

    assert summary.ending == "complete"
    assert stored(project) == expected
    assert summary.pages == len(expected["pages"]), "a page was fetched that no followed link leads to"
    assert len(web.requested()) == len(set(web.requested()))


def test_the_random_webs_hold_what_they_should_test():
    results = [Reference(*random_web(seed, 150), 3, 100).result() for seed in range(8)]
    assert min(len(result["pages"]) for result in results) > 50
    assert {hops for result in results for *_, hops in result["rpag"]} >= {1, 2, 3, 4}
    assert {level for result in results for _, level in result["irre_table"]} == {1, 2, 3, 4}


@pytest.mark.parametrize("seed", [100, 101])
def test_changed_limits_and_seeds_give_what_a_fresh_crawl_would(project, web, seed):
    nodes, seeds = random_web(seed, 150)
    if seed % 2:
        add_canonicals(nodes, seed)
    publish(nodes, web)
    for some, tolerance, max_depth in [(seeds, 1, 4), (seeds, 3, 100), (seeds[:1], 0, 100), (seeds[1:], 2, 6)]:
        expected = Reference(nodes, some, tolerance, max_depth, web.requested()).result()
        project.crawl(*some, tolerance=tolerance, max_depth=max_depth)
        assert stored(project) == expected
    assert len(web.requested()) == len(set(web.requested()))


@pytest.mark.parametrize(("tolerance", "strategy", "workers"), [(1, "breadth-first", 1), (2, "adaptive", 3)])
def test_adaptive_tunnelling_equals_the_reference_when_switched_on_and_off(project, web, tolerance, strategy, workers):
    nodes, seeds = random_web(206 + 2 * tolerance, 150)
    add_hints(nodes, tolerance)
    weigh_hints(project)
    publish(nodes, web)
    web.latency = 0.01 * (workers - 1)
    project.set(seeds=seeds, tolerance=tolerance, strategy=strategy, workers=workers, max_depth=100)
    adaptive, fixed = (Reference(nodes, seeds, tolerance, 100, adaptive=each).level.keys() for each in (True, False))
    assert adaptive - fixed, "no near miss leads further"
    assert fixed - adaptive, "no hopeless path is given up"

    for is_on in [True, False, True]:
        expected = Reference(nodes, seeds, tolerance, 100, web.requested(), adaptive=is_on).result()
        summary = project.crawl(adaptive_tunnelling=is_on)
        assert stored(project) == expected
        assert (summary.ending, summary.reason) == (("partial", "adaptive_tunnelling") if is_on else ("complete", None))
        project.set(workers=1)
    assert set(project.column("SELECT url FROM pages")) == adaptive | fixed
    assert len(web.requested()) == len(set(web.requested()))
