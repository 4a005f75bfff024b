"""`calibrate`, and the notice of a bad limit."""

import random

import pytest

from crawler import InputError
from crawler.analysis import limit_estimate
from crawler.inputs.labels import Label, write_labels
from crawler.store.repository import score_samples
from tests.support.passages import ON_SUBJECT, OTHER_SENSE, OTHER_WORDS, TABLES
from tests.support.servers import page
from tests.support.workbench import Client, serving, words

SITE = "http://site.example.com"


def publish_prose(project, web, pages=60, **keys):
    """A third of the pages are on cricket, and the others are partly on bats. Returns whether each is relevant."""
    chance, truths = random.Random(1), {f"{SITE}/{number}": number % 3 == 0 for number in range(pages)}
    others = " ".join([*OTHER_SENSE.values(), OTHER_WORDS]).split()
    for url, is_relevant in truths.items():
        own = (ON_SUBJECT if is_relevant else OTHER_SENSE)["cricket"].split()
        text = [*chance.sample(own, chance.randint(22, 34)), *chance.sample(others, chance.randint(0, 25))]
        web.pages[url] = page(" ".join(text + ["bat"] * (0 if is_relevant else chance.randint(0, 3))))
    (project.path / "cricket.csv").write_text("term,weight\n" + TABLES["cricket"].replace(", ", ",1\n") + ",1\n")
    project.settings["domains"] = {"cricket": {"weights": "cricket.csv", **keys}}
    project.set(seeds=list(truths))
    return truths


def relevant_of(truths):
    return {url for url in truths if truths[url]}


def test_a_bad_limit_is_noticed_and_mended_with_no_labels(project, web, monkeypatch):
    truths = publish_prose(project, web, limit=50)
    assert project.api.calibrate().recommended is None
    with pytest.raises(InputError, match="no stored pages"):
        project.api.calibrate(apply="limit")
    (doubt,) = project.api.crawl().doubtful_limits
    assert "cricket looks too high. At 50 it accepts 0 of" in doubt.in_words

    result = project.api.calibrate(apply="limit")
    current, proposed = result.proposals
    assert (result.recommended, current["pages"], proposed["f1"]) == ("limit", 0, None)
    assert (proposed["rel_lmt"], proposed["pages"]) == (doubt.proposed_limit, doubt.proposed_pages)
    assert {row["above_limit"] for row in result.borderline} == {True, False}
    assert project.api.calibrate().recommended == "current", "the edit counts before a rescore"
    assert project.api.crawl(rescore=True).doubtful_limits == []
    assert len(project.repository()) == proposed["pages"]
    assert len(project.repository() ^ relevant_of(truths)) <= 3

    monkeypatch.setattr(score_samples, "MOST_PAGES", 30)
    write_labels(project.path, [Label(url, "cricket", truths[url]) for url in list(truths)[:4]])
    sampled = project.api.calibrate()
    assert (sampled.relevant, sampled.irrelevant) == (2, 2)
    assert 14 <= sampled.proposals[0]["pages"] <= 28


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"meaning": False}, {"scoring": "classic", "limit": 2}])
def test_each_proposal_gives_what_it_promised(project, web, keys):
    """The curator wants the pages on bats, so that weights change their sign, and with them the domain's meaning."""
    truths = {url: not truth for url, truth in publish_prose(project, web, **keys).items()}
    project.api.crawl()
    write_labels(project.path, [Label(url, "cricket", truth) for url, truth in truths.items()])
    for name in ("limit", "weights"):
        result = project.api.calibrate(apply=name)
        (promised,) = (row for row in result.proposals if row["proposal"] == name)
        project.api.rescore()
        found = project.repository()
        hits = len(found & relevant_of(truths))
        assert (hits / len(found), hits / 40) == (promised["precision"], promised["recall"])
    assert promised["f1"] > result.proposals[1]["f1"]
    assert "scoring" in keys or min(row["fitted_weight"] for row in result.weights) < 0
    assert project.api.calibrate().proposals[0]["f1"] == promised["f1"]


@pytest.mark.slow
def test_a_classic_limit_is_judged_by_a_second_opinion(project, web, monkeypatch):
    truths = publish_prose(project, web, 120, scoring="classic", limit=40)
    printed = project.run("crawl").stdout
    assert "The limit of cricket looks too high" in printed
    assert "Run 'ontocrawl calibrate cricket'" in printed
    monkeypatch.setattr(limit_estimate, "SECOND_OPINION_PAGES", 80)
    project.api.calibrate(apply="limit")
    assert project.api.crawl(rescore=True).doubtful_limits == []
    found = project.repository()
    assert 2 * len(found & relevant_of(truths)) / (len(found) + 40) > 0.65, "accepting every page gives 0.5"


@pytest.mark.slow
def test_neither_copies_nor_refused_pages_are_offered(project, web):
    truths = publish_prose(project, web, 12, extensions=["com"])
    extra = {f"{SITE}/copy": web.pages[f"{SITE}/0"], "http://site.example.org/": page("The umpire and the bowler")}
    web.pages |= extra
    project.crawl(*truths, *extra)
    project.api.label(f"{SITE}/0", relevant=True)
    assert {row["url"] for row in project.api.calibrate(borderline=99).borderline} == set(list(truths)[1:])
    with pytest.raises(InputError, match="borderline must be"):
        project.api.calibrate(borderline=-1)


@pytest.mark.slow
def test_the_workbench_notices_a_bad_limit_and_leads_to_its_cure(project, web):
    truths = publish_prose(project, web, limit=50)
    project.api.crawl()
    with serving(project) as address:
        client = Client(address)
        notice = words(client.get("/monitor"), "#crawl-messages")
        assert "cricket looks too high" in notice
        assert "--" not in notice
        for _ in range(2):
            offered = [row["url"] for row in project.api.calibrate(borderline=5).borderline]
            listed = [each.text() for each in client.get("/inspect").css("#queue li small")]
            assert listed[:5] == [url.removeprefix("http://") for url in offered]
            for url in offered:
                client.post("/inspect/label", {"url": url, "mark": "relevant" if truths[url] else "irrelevant"})
        document = client.get("/tune")
        assert "your 10 labels" in words(document, "#proposal")
        limit = document.css_first("[data-limit]").attributes["data-limit"]
        client.submit(client.submit(document, "#edit", {"limit": limit}), "form.decide")
        assert words(client.get("/monitor"), "#crawl-messages") == ""
    assert project.repository() == relevant_of(truths)


@pytest.mark.slow
def test_calibrate_finds_a_misleading_term_and_its_proposals_hold_once_applied(project, web):
    chance, truths = random.Random(4), {f"{SITE}/{number}": number % 2 == 0 for number in range(70)}
    for url, is_relevant in truths.items():
        words = ["wicket"] * (chance.randint(2, 4) if is_relevant else chance.randint(0, 1))
        web.pages[url] = page(" ".join([url, *words, *["bat"] * chance.randint(0, 2 if is_relevant else 6)]))
    web.pages[f"{SITE}/"] = page("wicket", *truths)
    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\nbat,1\n")
    project.crawl(SITE, tolerance=1)
    with pytest.raises(InputError, match="too few labels"):
        project.api.calibrate("cricket", apply="weights")

    labelled = list(truths)[:60]
    write_labels(project.path, [Label(url, "cricket", truths[url]) for url in labelled])
    result = project.api.calibrate("cricket")
    current, limit, weights = result.proposals
    assert (current["recall"], result.recommended) == (1, "weights")
    assert current["f1"] < limit["f1"] < 0.9 < weights["cross_validated_f1"]
    assert not {row["url"] for row in result.borderline} & set(labelled)

    project.api.calibrate("cricket", apply="limit")
    project.api.rescore()
    found = [truths[url] for url in labelled if url in project.repository()]
    assert (sum(found) / len(found), sum(found) / 30) == (limit["precision"], limit["recall"])
    project.run("calibrate", "cricket", "--apply", "weights")
    project.api.rescore()
    assert project.repository() - {f"{SITE}/"} == {url for url in truths if truths[url]}
