"""Strategies from other packages, in the real crawler; and what `adaptive` learns."""

import itertools
import os
import re
import subprocess
import sys

import pytest

from crawler import CrawlError, InputError
from crawler.commands.evaluate.simulator import SimulatedPage, Simulator
from crawler.engine.strategy_runner import StrategyRunner
from crawler.strategies import Page
from crawler.strategies.adaptive import link_scores
from crawler.strategies.registry import BUNDLED, find_strategy
from crawler.web.extract.html import read_html
from tests.integration.test_classic_strategies import CRICKET, url
from tests.support.projects import ROOT
from tests.support.servers import page

SITE = "http://site.example.com"
REFERENCE = (ROOT / "docs" / "reference" / "strategies.md").read_text()
MANUAL = (ROOT / "docs" / "howto" / "write-a-strategy.md").read_text()
OUTSIDE = """
import os

class Fickle(Strategy):
    def rank(self, page):
        page.document.links[:] = [link for link in page.document.links if "out" not in link.url]
        return {link.url: Rank(0, 5.0, note=page.note + 1) for link in page.document.links}

    def learn(self, page):
        print("More than a pipe holds." * 5_000)
        assert page.note == page.depth or "left-out" in page.url

    def rerank(self):
        return {"http://site.example.com/a": 1.0, "http://site.example.com/c": 9.0, "http://nowhere.example.com/": 9.0}

class Witness(ShortUrls):
    recalls = "pages"

    def learn(self, page):
        with open(os.path.join(os.path.dirname(__file__), f"{os.getpid()}.seen"), "a") as file:
            print(page.url, len(page.document.links), file=file)

class Broken(Strategy):
    def rank(self, page):
        return {link.url: Rank(0, float("nan")) for link in page.document.links}
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The manual's example, and some more, installed as pip would."""
    folder = tmp_path / "site-packages"
    (info := folder / "my_package-1.0.dist-info").mkdir(parents=True)
    (folder / "my_package.py").write_text(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1] + OUTSIDE)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-package\nVersion: 1.0\n")
    names = {"short-urls": "ShortUrls", "fickle": "Fickle", "witness": "Witness", "broken": "Broken", "odd": "Rank"}
    entries = "".join(f"{name} = my_package:{kind}\n" for name, kind in names.items())
    (info / "entry_points.txt").write_text(f"[ontocrawl.strategies]\n{entries}lost = no_such_module:Lost\n")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    yield folder
    sys.modules.pop("my_package", None)


def test_the_manuals_strategy_runs_with_its_option(project, web, package):
    web.pages[f"{SITE}/"] = page("wicket", "/bb", "/a", "/ccc")
    project.crawl(f"{SITE}/", strategy="short-urls", strategy_options={"per_letter": -1}, fetch={"concurrency": 1})
    assert web.requested()[1:] == [f"{SITE}/ccc", f"{SITE}/bb", f"{SITE}/a"]


def test_a_strategy_can_think_again_and_pass_on_notes_but_cannot_drop_a_link(project, web, package):
    web.pages[f"{SITE}/"] = page("wicket", "/left-out", "/a", "/b", "/c")
    web.fallback = page("dull")
    assert project.crawl(f"{SITE}/", strategy="fickle", fetch={"concurrency": 1}).ending == "complete"
    assert web.requested()[1:] == [f"{SITE}/{name}" for name in ("c", "b", "a", "left-out")]


@pytest.mark.slow
def test_workers_learn_from_earlier_runs_and_from_each_other(project, web, package):
    web.fallback = lambda request: page("wicket", f"{request.url}a", f"{request.url}b")
    project.crawl(f"{SITE}/", max_pages=3)
    web.latency = 0.1
    project.crawl(strategy="witness", workers=2, max_pages=80)
    first, second = ({*file.read_text().splitlines()} for file in package.glob("*.seen"))
    assert f"{SITE}/ 2" in first & second
    assert len(first | second) == 80
    assert len(first & second) > 20


def test_a_faulty_strategy_is_named_and_loses_nothing(project, web, package):
    web.pages[f"{SITE}/"] = page("wicket", "/a")
    with pytest.raises(CrawlError, match=r"strategy 'broken' failed on http://site.example.com/: .*not a number"):
        project.crawl(f"{SITE}/", strategy="broken")
    project.crawl(strategy="adaptive")
    assert project.urls().keys() == {f"{SITE}/", f"{SITE}/a"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"strategy": "short-url"}, "is unknown.*short-urls"),
        ({"strategy": "lost"}, "cannot be loaded from no_such_module:Lost"),
        ({"strategy": "odd"}, "is no subclass"),
        ({"strategy_options": {"seed": 1}}, "'adaptive' has no option 'seed'"),
        ({"strategy": "shark", "strategy_options": {"decai": 0.1}}, "no option 'decai'.*decay"),
        ({"strategy": "shark", "strategy_options": {"decay": "slow"}}, "decay should be like 0.5"),
        ({"strategy": "shark", "strategy_options": {"decay": 7}}, "decay should be from"),
    ],
)
def test_bad_settings_are_refused_before_a_crawl(project, package, keys, message):
    with pytest.raises(InputError, match=rf"ontocrawl.toml: \[crawl\] .*{message}"):
        project.set(seeds=[SITE], **keys).api.check()


@pytest.mark.parametrize("name", sorted(BUNDLED.keys() - {"adaptive"}))
def test_the_manual_gives_each_strategys_options(name):
    kind, row = find_strategy(name), re.findall(rf"^\|[^|]*`{name}`.*", REFERENCE, re.MULTILINE)[-1]
    assert re.findall(r"`(\w+) = (.*?)`", row) == [(key, str(value).lower()) for key, value in kind.defaults.items()]
    assert ("¹" in row) == kind.needs_one_worker


def anchors(*names):
    return "".join(f'<p>see <a href="{url(name.replace(" ", "/"))}">{name}</a>' for name in names)


def adaptive_order(seed, is_relevant):
    def fetch(address):
        found = read_html(seed if address == url("s") else "wicket" if is_relevant(address) else "dull", address)
        return SimulatedPage(found, CRICKET.score(found, address))

    return list(Simulator(fetch, StrategyRunner("adaptive", CRICKET, {}), 2, 10).requests({url("s"): 0}, 1))[1:]


@pytest.mark.parametrize("good", ["zorblax", "quixlot"])
def test_adaptive_corrects_votes_that_it_cast_before_it_had_learnt(good):
    names = [f"{word} x{number}" for number in range(12) for word in ("zorblax", "quixlot")]
    order = adaptive_order("wicket" + anchors(*names), lambda address: good in address)
    assert sum(good in address for address in order[:14]) >= 11


def test_adaptive_turns_to_the_neighbours_of_a_link_that_paid():
    names = [f"x{number}" for number in range(20)]
    order = adaptive_order("wicket" + anchors(*names), lambda address: int(address.rpartition("x")[2]) >= 10)
    first = next(place for place, address in enumerate(order) if int(address.rpartition("x")[2]) >= 10)
    assert first < 10, "a miss should make it skip the links beside it"
    assert sum(int(address.rpartition("x")[2]) >= 10 for address in order[first : first + 8]) >= 7


def test_adaptive_forgets_old_link_scores_and_goes_on(monkeypatch):
    monkeypatch.setattr(link_scores, "CAPACITY", 100)
    guide, numbers = StrategyRunner("adaptive", CRICKET, {}), itertools.count()
    for parent in range(12):
        found = read_html("wicket" + anchors(*(f"x{next(numbers)}" for _ in range(45))), SITE + "/")
        ranks = guide.rank(Page(url(f"p{parent}"), found, CRICKET.score(found, None), 0, 0, 0))
        assert len(ranks) == 45
        assert min(rank.priority for rank in ranks.values()) > 0
        assert len(guide.rerank()) <= 100


def test_adaptive_corrects_live_links_behind_many_that_led_to_no_page():
    guide, dead = StrategyRunner("adaptive", CRICKET, {}), [f"wicket {number}" for number in range(400)]

    def visit(name, markup):
        found = read_html(markup, url(name))
        guide.rank(Page(url(name), found, CRICKET.score(found, None), 0, 0, 0))
        return guide.rerank()

    visit("s", "wicket" + anchors(*dead, "the zorblax"))
    changes = [visit("zorblax/1", "wicket")]
    changes += [visit(f"other/{number}", "dull") for number in range(30)]
    assert any(each.get(url("the/zorblax"), 0) > 0 for each in changes)


@pytest.mark.slow
@pytest.mark.usefixtures("shared_data")
def test_adaptive_keeps_its_lead_on_the_test_web():
    report = subprocess.check_output([sys.executable, "-m", "benchmarks.harvest", "adaptive"], cwd=ROOT, text=True)
    one_worker, two_workers = map(float, report.splitlines()[-1].split("|")[-3:-1])
    assert min(one_worker, two_workers) > 0.52  # the next best strategy has about 0.40
