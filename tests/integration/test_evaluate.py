"""`evaluate`: replays against the real crawler, the measures, and what a live run leaves behind."""

import itertools
import json
import math
import random
import signal
import statistics
import uuid

import pytest
from typer.testing import CliRunner

from crawler import InputError
from crawler.analysis.word_model import WordModel
from crawler.cli.main import app
from crawler.commands.evaluate.replayed import StoredWeb
from crawler.commands.evaluate.runs import plan_trials
from crawler.commands.evaluate.similarity import Examples
from crawler.core.records import Document
from crawler.core.urls import key_of
from crawler.engine.plan import read_plan
from crawler.inputs.settings import read_settings
from crawler.store.frontier import scratch
from crawler.store.frontier.control import take_control
from crawler.store.repository import classifiers, stored_pages
from crawler.store.server.database import Database
from tests.support.projects import ProjectFixture, wait_until
from tests.support.servers import Web, page, redirect, reply

pytestmark = pytest.mark.slow

SITE = "http://a.example.org/"
FOND_OF_TEA = WordModel(-3.0, {"tea": (1.0, 9.0)})
SCRATCH = "SELECT nspname FROM pg_namespace WHERE nspname LIKE '%scratch%'"


def tangled_web():
    """One host with relevant and irrelevant pages, redirects, dead links, nofollow, bans and a sitemap."""
    chance, pages = random.Random(5), {}
    names = [*map(str, range(40)), "moved", "moved-twice", "dead", "secret", "denied", "picture", "sitemap.xml"]
    for number in range(40):
        links = "".join(
            f'<p><a href="/{name}">{chance.choice(["wicket", "puck", "more", "more", "more", "more"])}</a></p>'
            if number % 3 == 0
            else f'<p><a href="/{name}">more</a></p>'
            for name in chance.sample(names, 5)
        )
        head = '<meta name="robots" content="nofollow">' if number % 11 == 10 else ""
        words = chance.choice(["wicket", "wicket wicket", "puck", "tea", "tea"])
        pages[f"{SITE}{number}"] = page(f"{words} on page {number}{links}", head=head)
    listed = "".join(f"<url><loc>{SITE}{name}</loc></url>" for name in ("island", "7"))
    return pages | {
        f"{SITE}robots.txt": reply(f"User-agent: *\nDisallow: /secret\nSitemap: {SITE}sitemap.xml\n"),
        f"{SITE}sitemap.xml": reply(f"<urlset>{listed}</urlset>", headers={"Content-Type": "application/xml"}),
        f"{SITE}island": page("wicket island", "/moved", "/dead", "/secret", "/denied", "/picture", "/moved-twice"),
        f"{SITE}moved": redirect("/new"),
        f"{SITE}moved-twice": redirect("/moved"),
        f"{SITE}new": page("wicket anew", "/39"),
        f"{SITE}picture": reply("x", headers={"Content-Type": "image/png"}),
    }


def bench_at(folder, postgres, web):
    return ProjectFixture(folder / "project", {"url": postgres, "schema": f"test_{uuid.uuid4().hex}"}, web.url)


def replayed_pages(project, strategy, budget=1000):
    settings = read_settings(project.path)
    plan = read_plan(project.path, settings, print)
    with Database(project.path, settings.database).open() as connection:
        (trial,) = plan_trials(plan, settings.crawl, [strategy], budget, 1)
        return [step.page for step in StoredWeb(connection, plan, None).run(trial).steps]


@pytest.mark.parametrize(
    ("strategy", "settings"),
    [("best-first", {"shares": {"cricket/org": 3}}), ("breadth-first", {"adaptive_tunnelling": True, "tolerance": 1})],
)
def test_a_replay_requests_what_the_crawler_does_in_the_same_order(project, web, strategy, settings):
    web.pages = tangled_web()
    usual = {"shares": {}, "adaptive_tunnelling": False}
    settings = settings | {
        "strategy": strategy,
        "max_depth": 3,
        "sitemaps": True,
        "deny_patterns": ["denied"],
    }
    project.settings["domains"]["cricket"]["classifier_weight"] = 0.8
    with Database(project.path, read_settings(project.path).database).open() as connection:
        classifiers.save(connection, "cricket", "svm", FOND_OF_TEA, [], {})
    project.crawl(f"{SITE}0", f"{SITE}1", f"{SITE}3", fetch={"concurrency": 1}, **settings)
    stored = set(project.column("SELECT url FROM pages"))
    requested = [url for url in web.requested() if "moved" not in url]  # redirects are free

    assert {f"{SITE}{name}" for name in ("new", "dead", "picture", "island", "sitemap.xml")} < set(requested)
    assert len(requested) > 20
    order = [key_of(url) if url in stored else None for url in requested]
    assert replayed_pages(project, strategy) == order
    assert replayed_pages(project.set(**usual), strategy) != order
    project.settings["domains"]["cricket"]["classifier_weight"] = 0
    assert replayed_pages(project.set(**settings), strategy) != order


def test_a_replay_hides_links_out_of_scope_from_a_strategy_and_carries_its_notes_through_redirects(project, web):
    """The one fish of a dull page must not be spent on the denied link, and is too hungry to breed at `new`."""
    prose = 'Tea is served <a href="/denied">here</a> and <a href="/moved">there</a> on every afternoon of the week.'
    web.pages = {
        SITE: page(f'<nav><a href="/second">menu</a></nav><p>{prose}</p>'),
        f"{SITE}moved": redirect("/new"),
        f"{SITE}new": page("more tea", "/last"),
    }
    web.fallback = page("dull")
    settings = {"strategy": "fish", "strategy_options": {"width": 1, "depth": 1}, "deny_patterns": ["denied"]}
    project.crawl(SITE, fetch={"concurrency": 1}, **settings)
    assert replayed_pages(project, "fish") == [key_of(SITE + name) for name in ("", "new", "second", "last")]
    assert web.requested() == [SITE + name for name in ("", "moved", "new", "second", "last")]


@pytest.fixture(scope="module")
def stored_crawl(tmp_path_factory, postgres):
    """From the seed, breadth-first meets: tea, dead, moved (to one), unseen, puck, two, and then three."""
    with Web() as web:
        links = '<a href="/tea">a</a> <a href="/dead">b</a> <a href="/moved">c</a> <a href="/unseen">d</a> '
        links += '<a href="http://b.example.in/puck">e</a> <a href="/two">wicket</a>'
        web.pages = {
            SITE: page(f"wicket {links}"),
            f"{SITE}tea": page("darjeeling teapot"),
            f"{SITE}moved": redirect("/one"),
            f"{SITE}one": page("wicket googly"),
            f"{SITE}two": page("wicket yorker", "/three"),
            f"{SITE}three": page("wicket bouncer"),
            "http://b.example.in/puck": page("puck"),
        }
        project = bench_at(tmp_path_factory.mktemp("stored"), postgres, web)
        project.crawl(SITE, deny_patterns=["unseen"], fetch={"concurrency": 1})
    return project  # the web has gone, so a replay cannot use it


@pytest.fixture
def stored(stored_crawl):
    (stored_crawl.path / "labels.csv").unlink(missing_ok=True)
    return stored_crawl.set(deny_patterns=[], extensions=[], seeds=[SITE], strategy="adaptive", strategy_options={})


def by_domain(rows, *columns):
    return {row["domain"]: tuple(row[name] for name in columns) for row in rows}


def test_harvest_rates_and_links_that_were_never_requested(stored, caplog):
    rows = stored.api.evaluate("breadth-first", max_pages=5)
    assert by_domain(rows, "fetched", "relevant", "harvest_rate", "unknown_links") == {
        "cricket": (5, 2, 0.4, 1),
        "hockey": (5, 1, 0.2, 1),
        None: (5, 3, 0.6, 1),
    }
    assert "breadth-first were never requested" in caplog.text
    assert {row["precision"] for row in rows} == {row["recall"] for row in rows} == {None}

    curves = stored.api.evaluate("breadth-first", "best-first", max_pages=100, curves=True)
    found = {
        name: [row["relevant"] for row in curves if (row["strategy"], row["domain"]) == (name, "cricket")]
        for name in ("breadth-first", "best-first")
    }
    assert found["breadth-first"] == [1, 1, 1, 2, 2, 3, 4]
    assert found["best-first"][1] == 2


def test_a_replay_goes_by_todays_scope_and_tables(stored):
    stored.set(extensions=["org"], deny_patterns=["unseen"])
    (stored.path / "hockey.csv").write_text("term,weight\nteapot,1\nyorker,1\n")
    try:
        rows = stored.api.evaluate("breadth-first", max_pages=100)
    finally:
        (stored.path / "hockey.csv").write_text("term,weight\npuck,1\n")
    assert by_domain(rows, "fetched", "relevant", "unknown_links")["hockey"] == (6, 2, 0)


def test_a_replay_reads_only_the_pages_of_its_budget(stored, monkeypatch):
    read, real = [], stored_pages.recall
    monkeypatch.setattr(stored_pages, "recall", lambda db, ids, **how: (read.extend(ids), real(db, ids, **how))[1])
    stored.api.evaluate("breadth-first", max_pages=2)
    assert read == [key_of(SITE), key_of(f"{SITE}tea")]


def test_precision_counts_labelled_pages_and_recall_all_that_are_wanted(stored, tmp_path, caplog):
    said = {"moved": "yes", "one": "yes", "three": "yes", "unseen": "yes", "tea": "no", "": "no"}
    text = "url,domain,relevant\n" + "".join(f"{SITE}{name},cricket,{word}\n" for name, word in said.items())
    (stored.path / "labels.csv").write_text(text)
    rows = stored.api.evaluate("breadth-first", max_pages=6)
    measures = by_domain(rows, "labelled", "precision", "recall")
    assert measures["cricket"] == measures[None] == (3, 0.3333, 0.3333)
    assert measures["hockey"] == (None, None, None)
    assert "never stored: 1." in caplog.text

    (other := tmp_path / "wanted.csv").write_text(f"url;domain;relevant\n{SITE}moved;cricket;yes\n")
    rows = stored.api.evaluate("breadth-first", max_pages=6, labels=other)
    assert by_domain(rows, "labelled", "precision", "recall")["cricket"] == (1, None, 1)


def test_similarity_is_the_mean_over_the_pages_fetched(stored, tmp_path):
    (example := tmp_path / "tea.txt").write_text("The Darjeeling teapots")
    rows = stored.api.evaluate("breadth-first", max_pages=3, examples=example, curves=True)
    assert [row["similarity"] for row in rows if row["domain"] is None] == [0, 0.5, 0.5]


def test_rare_words_count_most_towards_similarity():
    examples = Examples({"a": Document("", "googly people"), "b": Document("", "yorker")})
    rare, common, none = (examples.similarity(Document("", text)) for text in ("googly", "people", "the 1999"))
    assert rare == pytest.approx(math.sqrt(0.5), abs=0.01)
    assert none == 0 <= common < 0.1


def test_repeats_give_the_mean_and_spread_over_seeds(stored):
    singly = []
    for seed in range(7, 12):
        stored.set(strategy="random", strategy_options={"seed": seed})
        singly.append(stored.api.evaluate("random", max_pages=3)[0]["harvest_rate"])
    stored.set(strategy_options={"seed": 7})
    rows = stored.api.evaluate("random", "best-first", max_pages=3, repeat=5)
    assert len(set(singly)) > 1
    assert (rows[0]["runs"], rows[-1]["runs"], rows[-1]["harvest_rate_sd"]) == (5, 1, None)
    assert rows[0]["harvest_rate"] == pytest.approx(statistics.mean(singly), abs=1e-3)
    assert rows[0]["harvest_rate_sd"] == pytest.approx(statistics.stdev(singly), abs=1e-3)


def test_the_command_prints_and_draws(stored, tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(app, ["evaluate", "--project", str(stored.path), *map(str, arguments)])
        assert result.exit_code == 0, result.exception
        return result.stdout

    table = run("--out", tmp_path / "curves.svg")
    assert table.split()[:6] == ["strategy", "domain", "fetched", "unknown_links", "relevant", "harvest_rate"]
    assert "(any)" in table
    assert all(words in (tmp_path / "curves.svg").read_text() for words in ("adaptive", "breadth-first", "any domain"))
    assert [row["fetched"] for row in json.loads(run("best-first", "--curves", "--format", "json"))] == [1, 2] * 3


def test_bad_input_is_refused_before_any_run(stored, project, web, tmp_path):
    (tmp_path / "empty.txt").write_text("1 2 3")
    (tmp_path / "odd.csv").write_text(f"url,domain,relevant\n{SITE},cricket,perhaps\n")
    (tmp_path / "other.csv").write_text(f"url,domain,relevant\n{SITE},golf,yes\n")
    project.set(seeds=[SITE])
    for strategies, options, message in [
        (["best-first", "adaptiv"], {}, "Did you mean 'adaptive'"),
        ([], {"repeat": 0}, "from 1 to 100"),
        ([], {"max_pages": 0}, "max_pages"),
        ([], {"out": tmp_path / "curves.csv"}, "must end in"),
        ([], {"out": tmp_path / "odd.csv" / "curves.png"}, "cannot be written"),
        ([], {"labels": tmp_path / "absent.csv"}, "absent.csv"),
        ([], {"labels": tmp_path / "odd.csv"}, "odd.csv.*neither yes nor no"),
        ([], {"labels": tmp_path / "other.csv"}, "no row judges a page for cricket"),
        ([], {"examples": [tmp_path / "empty.txt"]}, "no words"),
    ]:
        with pytest.raises(InputError, match=message):
            project.api.evaluate(*strategies, live=True, **options)
    with pytest.raises(InputError, match="no stored pages"):
        project.api.evaluate()
    with pytest.raises(InputError, match="No seed leads to a stored page"):
        stored.set(seeds=["http://c.example.org/"]).api.evaluate()
    assert web.log == []


def test_live_runs_keep_bans_and_pace_and_leave_nothing(project, web, tmp_path):
    web.pages = {
        f"{SITE}robots.txt": reply("User-agent: *\nCrawl-delay: 0.2\n"),
        SITE: page('wicket <a href="/banned">a</a> <a href="/tea">b</a> <a href="/moved">wicket</a>'),
        f"{SITE}tea": page("teapot"),
        f"{SITE}moved": redirect("/one"),
        f"{SITE}one": page("wicket googly"),
    }
    (project.path / "labels.csv").write_text(f"url,domain,relevant\n{SITE}moved,cricket,yes\n{SITE}tea,cricket,no\n")
    (example := tmp_path / "example.txt").write_text("teapot")
    project.set(seeds=[SITE], fetch={"concurrency": 1}).api.forget(f"{SITE}banned")
    rows = project.api.evaluate("breadth-first", "best-first", max_pages=2, live=True, examples=example)

    assert web.requested() == [SITE, f"{SITE}tea", SITE, f"{SITE}moved", f"{SITE}one"]
    assert min(web.gaps("a.example.org")) >= 0.2
    whole = [(row["harvest_rate"], row["precision"], row["recall"], row["similarity"]) for row in rows[2::3]]
    assert whole == [(0.5, 0, 0, 0.5), (1, 1, 1, 0)]
    assert project.rows("SELECT (SELECT count(*) FROM urls), (SELECT count(*) FROM runs)") == [(0, 0)]
    assert project.column(SCRATCH) == []


def test_a_live_run_has_the_projects_classifiers(stored):
    settings = read_settings(stored.path).database
    with take_control(Database(stored.path, settings)) as owner:
        classifiers.save(owner.connection, "hockey", "svm", FOND_OF_TEA, [], {})
        with scratch.scratch_repository(owner, stored.path, settings) as control:
            assert classifiers.model(control.connection, "hockey") == FOND_OF_TEA
            assert stored_pages.count_pages(control.connection) == 0


def test_a_host_that_asks_for_a_backoff_gets_it_in_the_next_run_and_crawl_too(project, web, caplog):
    web.pages[SITE] = reply(status=429, headers={"Retry-After": 600})
    rows = project.set(seeds=[SITE]).api.evaluate("breadth-first", "best-first", live=True)
    assert [request.url for request in web.log] == [f"{SITE}robots.txt", SITE]
    assert "The run of best-first ended before its budget did" in caplog.text
    assert {(row["fetched"], row["harvest_rate"]) for row in rows} == {(0, None)}
    assert project.api.crawl().ending == "waiting"
    assert len(web.log) == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_scratch_schema_goes_after_ctrl_c_and_is_swept_up_after_a_kill(project, web, number):
    counter = itertools.count()
    web.fallback = lambda _: page("wicket", f"/{next(counter)}")
    project.set(seeds=[SITE], max_depth=1000, fetch={"delay": 0.2})
    process = project.start("evaluate", "breadth-first", "--live")
    wait_until(web.requested)
    with pytest.raises(InputError, match="no stored pages"):
        project.api.evaluate()
    assert len(project.column(SCRATCH)) == 1  # one in use is not swept up

    process.send_signal(number)
    assert process.wait() == (130 if number == signal.SIGINT else -number)
    assert len(project.column(SCRATCH)) == (number == signal.SIGKILL)

    def is_swept_up():
        with pytest.raises(InputError, match="no stored pages"):
            project.api.evaluate()
        return not project.column(SCRATCH)

    wait_until(is_swept_up)
