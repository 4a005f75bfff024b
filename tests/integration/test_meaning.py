"""Scores that count a page's meaning, as they are stored, explained and worked out again."""

import pytest

from tests.support.passages import GERMAN_SPORT, ON_SUBJECT, OTHER_SENSE, OTHER_WORDS, weights_csv
from tests.support.servers import page

SITE = "http://site.example.com"
TEXTS = {"ward": OTHER_WORDS, "spiel": GERMAN_SPORT} | ON_SUBJECT | {f"not-{k}": v for k, v in OTHER_SENSE.items()}
SCORES = "SELECT url, domain, rel_val, relevant FROM page_scores ORDER BY 1, 2"
HITS = "SELECT url, domain, term, occurrences, round(contribution::numeric, 8) FROM term_hits ORDER BY 1, 2, 3"


@pytest.fixture
def crawled(project, web):
    web.pages |= {f"{SITE}/{name}": page(text) for name, text in TEXTS.items()}
    for name in ("cricket", "medicine"):
        (project.path / f"{name}.csv").write_text(weights_csv(name))
    project.settings["domains"] = {name: {"weights": f"{name}.csv"} for name in ("cricket", "medicine")}
    project.set(seeds=list(web.pages)).crawl()
    return project


def test_term_hits_sum_to_each_value_and_explain_names_the_words(crawled):
    sums = "SELECT url, domain, sum(contribution) FROM term_hits GROUP BY 1, 2"
    values = {(url, domain): value for url, domain, value, _ in crawled.rows(SCORES) if value}
    assert {(url, domain): total for url, domain, total in crawled.rows(sums)} == pytest.approx(values, abs=1e-6)
    assert crawled.column("SELECT term FROM term_hits WHERE url ~ 'ward' AND domain = 'medicine'") == ["(meaning)"]
    assert f"{SITE}/ward" in crawled.repository()
    assert f"{SITE}/not-cricket" not in crawled.repository()

    shown = crawled.run("explain", f"{SITE}/ward").stdout
    assert "(meaning)" in shown
    assert sum(word in shown for word in ("nurses", "antibiotics", "physician", "clinic", "illness", "medical")) >= 3


def test_the_setting_turns_meaning_off(crawled):
    crawled.settings["domains"]["medicine"]["meaning"] = False
    (medicine,) = (row for row in crawled.set().api.rescore(dry_run=True) if row["domain"] == "medicine")
    assert f"{SITE}/ward" in [change["url"] for change in medicine["changes"]]
    crawled.api.rescore()
    assert crawled.column("SELECT DISTINCT domain FROM term_hits WHERE term = '(meaning)'") == ["cricket"]
    assert f"{SITE}/ward" not in crawled.repository()


@pytest.mark.slow
def test_every_rescore_gives_what_a_fresh_crawl_would(crawled, new_project):
    table, domains = crawled.path / "cricket.csv", crawled.settings["domains"]
    (crawled.path / "sport.csv").write_text("term,weight\nSport,1\nFußball,1\nLiga,1\nVerein,1\nTrainer,-0.3\n")
    edits = [
        lambda: table.write_text(table.read_text().replace("bat,1", "bat,-0.7").replace("run,1", "run,0.1")),
        lambda: table.write_text(table.read_text().replace("bat,-0.7", "bat,3")),
        lambda: domains.update(a_sport={"weights": "sport.csv", "language": "de"}),
        lambda: domains.update(cricket=domains["cricket"] | {"meaning": False}, medicine={"weights": "cricket.csv"}),
    ]
    for edit in edits:
        before = crawled.rows(HITS)
        edit()
        preview = crawled.set().api.rescore(dry_run=True, top=None)
        assert crawled.api.rescore(top=None) == preview
        fresh = new_project()
        for each in crawled.path.glob("*.csv"):
            (fresh.path / each.name).write_bytes(each.read_bytes())
        fresh.settings |= {"domains": domains, "crawl": crawled.settings["crawl"]}
        fresh.crawl()
        assert crawled.rows(SCORES) == fresh.rows(SCORES)
        assert crawled.rows(HITS) == fresh.rows(HITS) != before


def test_forgetting_a_page_erases_its_vector(crawled):
    vectors = "SELECT count(*) FROM _score WHERE length(summaries) > 0"
    assert crawled.column(vectors) == [len(TEXTS)]
    crawled.run("forget", f"{SITE}/ward")
    assert crawled.column(vectors) == [len(TEXTS) - 1]
