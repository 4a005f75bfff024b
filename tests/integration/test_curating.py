"""explain, label and tolerance."""

import json
import os

import pytest

from crawler import InputError
from crawler.core.records import Tables, Term
from crawler.inputs.labels import Label, read_labels, write_labels
from crawler.scoring.matcher import Matcher
from crawler.scoring.spans import spans_in
from crawler.store.repository import lookup
from tests.support.reference import Reference, publish, random_web
from tests.support.servers import page, redirect, reply

SITE = "http://site.example.com"


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ('A ("Wicket-keepers") pair, the wicket\'s end.', ["Wicket-keepers", "wicket's"]),
        ("post-wicket-era C++/wicket", ["wicket", "C++", "wicket"]),
        ("ﬁne ＷＩＣＫＥＴ - keeper", ["ＷＩＣＫＥＴ - keeper"]),
        ("私は野球が好き", ["野球"]),
    ],
)
def test_a_match_is_found_in_the_pages_own_spelling(line, found):
    matcher = Matcher([Tables(tuple(Term(term, 1) for term in ["wicket", "wicket keeper", "C++", "野球"]))])
    assert [line[span.start : span.end] for span in spans_in(line, matcher)] == found


def test_explain(project, web):
    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\nwicket keeper,2\n")
    web.pages |= {
        f"{SITE}/robots.txt": reply("User-agent: *\nDisallow: /secret"),
        f"{SITE}/": page("wicket", "/dull", "/secret", "/lost", "/copy", "/shy"),
        f"{SITE}/copy": page("wicket", *["/"] * 5),
        f"{SITE}/shy": page("puck", "/unasked", head='<meta name="robots" content="nofollow">'),
        f"{SITE}/dull": page("dull", "/old", "/duller"),
        f"{SITE}/duller": page("duller", "/far"),
        f"{SITE}/old": redirect("/new"),
        f"{SITE}/new": page("The Wicket-keeper took \x1b[2J two wickets.<nav>Wickets</nav>"),
    }
    project.crawl(SITE, tolerance=1)

    (result,) = json.loads(project.run("explain", "SITE.example.com/old#top", "--format", "json").stdout)
    assert (result["url"], result["redirected_from"]) == (f"{SITE}/new", f"{SITE}/old")
    assert [(step["url"], step["level"]) for step in result["path"]] == [
        (f"{SITE}/", 0),
        (f"{SITE}/dull", 1),
        (f"{SITE}/new", 0),
    ]
    cricket = result["domains"][0]
    assert sum(term["contribution"] for term in cricket["terms"]) == cricket["rel_val"] == 4
    assert [(each["text"], each["place"]) for each in cricket["terms"][0]["matches"]] == [
        ("wickets", "text"),
        ("Wickets", "boilerplate"),
    ]
    shown = project.run("explain", f"{SITE}/new").stdout
    assert "The [Wicket-keeper] took" in shown
    assert "\x1b" not in shown

    for path, state, words in [
        ("/far", "parked", f"{SITE}/duller, has level 2, beyond the tolerance of 1"),
        ("/unasked", "parked", "says nofollow"),
        ("/secret", "skipped", "robots.txt"),
        ("/lost", "failed", "HTTP 404"),
        ("/never", "unknown", "No stored page links to it"),
        ("/dull", "fetched", "relevant to no domain"),
    ]:
        explanation = project.api.explain(SITE + path)
        assert (explanation.state, words in explanation.why) == (state, True), explanation.why
    assert project.api.explain(f"{SITE}/copy").domains[0].why == f"relevant, but a duplicate of {SITE}/"
    project.crawl(max_depth=1)
    assert "has depth 1, and max_depth is 1" in project.api.explain(f"{SITE}/new").why
    with pytest.raises(InputError, match="not a web address"):
        project.api.explain("what")


def test_explain_reads_the_links_of_few_pages(project, web, monkeypatch):
    others, far = [f"{SITE}/{number}" for number in range(6)], "http://far.example.org/"
    web.pages |= {url: page(f"wicket {url}") for url in others} | {f"{SITE}/": page("wicket", *others, "/in/dull")}
    web.pages[f"{SITE}/in/dull"] = page("dull", far, "/in/near")
    project.crawl(SITE, tolerance=0, fetch={"concurrency": 1})
    assert f"The best page that links to it, {SITE}/in/dull," in project.api.explain(far).why

    monkeypatch.setattr(lookup, "MOST_LINKERS", 2)
    assert f"A page that links to it, {SITE}/in/dull, has level 1" in project.api.explain(far).why
    project.api.sql("UPDATE _url SET state = state", write=True)  # no longer written with its first linker
    assert f"A page that links to it, {SITE}/in/dull," in project.api.explain(f"{SITE}/in/near").why
    monkeypatch.setattr(lookup, "MOST_LINKERS", 0)
    assert "likeliest pages links to it. The SQL view links" in project.api.explain(far).why


@pytest.mark.parametrize("command", [["status"], ["sql", "SELECT 1"], ["explain", SITE]], ids=lambda words: words[0])
def test_quick_commands_load_little(project, web, command):
    web.pages[f"{SITE}/"] = page("wicket")
    project.crawl(SITE)
    log = project.run(*command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    unwanted = {"sqlalchemy", "crawler.engine", "crawler.ontology", "crawler.strategies", "crawler.web"}
    unwanted |= set() if "explain" in command else {"numpy", "regex", "crawler.scoring"}
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "psycopg" in loaded
    assert not loaded & unwanted


def test_labels_advise_exclusions_act_and_both_outlast_a_reset(project, web):
    web.pages |= {
        f"{SITE}/": page("wicket", "/old"),
        f"{SITE}/old": redirect("/new"),
        f"{SITE}/new": page("wicket puck"),
    }
    project.crawl(SITE)
    project.run("label", SITE, "--domain", "cricket", "--irrelevant", "--tag", "=odd", "--tag", "home")
    project.run("label", f"{SITE}/old", "--domain", "hockey", "--exclude")
    expected = [("cricket", f"{SITE}/"), ("cricket", f"{SITE}/new")]
    assert project.rows("SELECT domain, url FROM repository ORDER BY 2") == expected
    assert project.column("SELECT excluded FROM page_scores WHERE excluded IS NOT NULL") == ["curator"]
    assert [(row["tags"], row["agrees"]) for row in project.api.label(domain="cricket")] == [(["=odd", "home"], False)]
    assert ",=odd" not in (project.path / "labels.csv").read_text()

    project.api.db_reset()
    project.crawl()
    assert project.rows("SELECT domain, url FROM repository ORDER BY 2") == expected
    project.api.label(f"{SITE}/new", exclude=False)
    project.api.label(SITE, untag="=odd")
    assert project.rows("SELECT * FROM labels") == [(f"{SITE}/", "cricket", False, False, ["home"])]
    assert "Name a domain" in project.run("label", SITE, "--relevant", status=2).stderr


def test_a_label_file_from_a_spreadsheet_is_edited_in_place(tmp_path):
    rows = ["Checked in March", "URL;Domain;Relevance;Tags;Seen by", "http://example.org/a;cricket;TRUE;x, y;me"]
    (tmp_path / "labels.csv").write_text("\r\n".join([*rows, "http://example.org/later;cricket", ""]), "utf-16")
    assert read_labels(tmp_path) == [Label("http://example.org/a", "cricket", True, False, ("x", "y"))]
    write_labels(tmp_path, [Label("http://example.org/a", "cricket"), Label("http://example.org/b", "cricket", False)])
    assert (tmp_path / "labels.csv").read_text("utf-16").splitlines() == [
        *rows[:2],
        "http://example.org/a;cricket;;;me",
        "http://example.org/later;cricket",
        "http://example.org/b;cricket;no;;",
    ]
    with pytest.raises(InputError, match="no column 'excluded'"):
        write_labels(tmp_path, [Label("http://example.org/a", "", excluded=True)])
    (tmp_path / "labels.csv").write_text("url,domain,relevant\nhttp://example.org,cricket,maybe\n")
    with pytest.raises(InputError, match="line 2: 'maybe'"):
        read_labels(tmp_path)


@pytest.mark.slow
def test_tolerance_gives_what_each_crawl_would_have(project, web):
    nodes, seeds = random_web(9, 300)
    publish(nodes, web)
    with pytest.raises(InputError, match="no stored pages"):
        project.set(seeds=seeds).api.tolerance()
    project.crawl(tolerance=4, max_depth=7)
    results = [Reference(nodes, seeds, tolerance, 7).result() for tolerance in range(5)]
    expected = [(len(each["pages"]), len({url for _, url in each["repository"]})) for each in results]

    rows = json.loads(project.run("tolerance", "--format", "json", "--out", "plot.svg").stdout)
    assert [(row["fetched"], row["found"]) for row in rows] == expected
    (chosen,) = [row["tolerance"] for row in rows if row["recommended"]]
    assert expected[chosen - 1][1] < 0.95 * expected[-1][1] <= expected[chosen][1]
    assert f"recommended: tolerance {chosen}" in (project.path / "plot.svg").read_text()
    assert project.api.tolerance("hockey")[-1]["found"] == sum(
        name == "hockey" for name, _ in results[-1]["repository"]
    )
