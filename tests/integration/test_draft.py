"""Weight tables drafted from keywords and example pages."""

import json
import tomllib

import pytest

from crawler import InputError, Project
from crawler.analysis.centroid import draft_terms
from crawler.analysis.segments import segment
from crawler.inputs.tables import read_weights
from tests.support.projects import ontocrawl
from tests.support.servers import page, reply

BEES = (
    "The beekeeper opens the hive and looks for the queen bee. A hive holds one queen bee and many drones. "
    "Bees bring nectar to the hive, where the beekeeper takes the honey. Drones gather no nectar and make no honey."
)
MORE_BEES = "In spring a swarm leaves the hive with its queen bee, and a beekeeper can catch it. Nectar becomes honey."
TAX = (
    "Every taxpayer files a return with the revenue office. The revenue office checks each deduction, and a taxpayer "
    "who claims a false deduction pays a surcharge. An auditor may ask the taxpayer for receipts for that deduction."
)
MIXED = f"""<title>Notes</title><nav><a href="/">Sitemap</a> <a href="/c">Webshop</a></nav>
<h1>Notes</h1><h2>Keeping bees</h2><p>{BEES}</p><h2>paying tax, sadly.</h2><p>{TAX}</p>"""


@pytest.fixture
def prepared(tmp_path):
    return Project(tmp_path / "new project")


@pytest.fixture
def mixed(tmp_path):
    (tmp_path / "mixed.html").write_text(MIXED)
    return tmp_path / "mixed.html"


def weights(rows):
    return {row["term"]: row["weight"] for row in rows}


def drafted(keywords, *examples):
    return {term.term: term for term in draft_terms(keywords, examples)}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_words_and_phrases_that_the_examples_share_weigh_most():
    terms = drafted([], BEES, MORE_BEES)
    assert terms["hive"].reason == "4 times in 2 of 2 examples; rare in English"
    assert terms["queen bee"].weight > terms["hive"].weight > terms["swarm"].weight
    assert not terms.keys() & {"the", "and", "with", "queen"}  # every "queen" is part of the phrase


def test_terms_are_counted_as_the_matcher_counts_them():
    terms = drafted([], "Batsmen and a batsman's LBW. C++ or .NET. Wicket. Keeper. See https://zebra.example/quagga")
    assert [term.reason[:5] for name, term in terms.items() if name.lower() in ("batsman", "batsmen")] == ["twice"]
    assert {"LBW", "C++", ".NET"} <= terms.keys()
    assert not {name.lower() for name in terms} & {"wicket keeper", "zebra", "quagga"}


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("Der Imker öffnet den Bienenstock, und der Imker sieht, dass die Königin nicht mehr da ist.", "Imker", "und"),
        ("蜜蜂在花园里采集花蜜。我们的蜜蜂把花蜜变成蜂蜜。蜜蜂是一种昆虫。", "蜜蜂", "我们"),
    ],
)
def test_other_languages_are_weighed_against_their_own_words(text, wanted, unwanted):
    terms = drafted([], text)
    assert terms[wanted].weight > 0.8
    assert unwanted not in terms


def test_keywords_alone_make_a_project(prepared, caplog):
    rows = prepared.draft("bee keeping", keywords=["apiary, queen bee", "Apiaries", "water", "wax smoke frames"])
    assert weights(rows).keys() == {"apiary", "queen bee", "water", "wax smoke frames"}
    assert 1 == weights(rows)["apiary"] > weights(rows)["water"] >= 0.5
    assert "'wax smoke frames' matches only as that whole phrase" in caplog.text
    saved = read_weights(prepared.path / "weight_tables/bee_keeping.weights.csv", pytest.fail)
    assert [term._asdict() for term in saved] == rows
    assert "# delay = 1.0" in (prepared.path / "ontocrawl.toml").read_text()


def test_example_urls_become_seeds_and_the_draft_finds_its_subject(project, web, mixed):
    web.pages |= {"http://a.org/": page(BEES, "/tax", "/more"), "http://a.org/tax": page(TAX)}
    web.pages["http://a.org/more"] = page(MORE_BEES)
    settings = project.path / "ontocrawl.toml"
    settings.write_text("# my remark\n" + settings.read_text())
    project.api.draft("bees", examples=["HTTP://A.org", mixed], skip="2.2")
    assert settings.read_text().startswith("# my remark\n")
    assert tomllib.loads(settings.read_text())["domains"]["bees"]["seeds"] == ["http://a.org/"]
    scores = project.api.score("http://a.org/more", "http://a.org/tax")
    assert [row["relevant"] for row in scores if row["domain"] == "bees"] == [True, False]

    project.api.forget("a.org")
    web.log.clear()
    with pytest.raises(InputError, match="forgotten"):
        project.api.draft("wasps", examples="http://a.org/more")
    assert web.log == []


def test_settings_without_a_domain_give_the_proxy(prepared, web):
    web.pages["http://a.org/"] = page(BEES)
    web.pages["http://a.org/robots.txt"] = reply("User-agent: *\nDisallow: /secret")
    prepared.path.mkdir()
    (prepared.path / "ontocrawl.toml").write_text(f'[fetch]\nproxy = "{web.url}"\ndelay = 0')
    with pytest.raises(InputError, match=r"disallowed by robots\.txt"):
        prepared.draft("bees", examples="http://a.org/secret")
    prepared.draft("bees", examples="http://a.org/")
    assert [row["domain"] for row in prepared.check()] == ["bees"]
    assert web.requested() == ["http://a.org/"]


def test_blocks_are_listed_and_chosen(prepared, mixed):
    rows = prepared.draft("bees", examples=mixed, text_blocks=True)
    assert [(row["block"], row["counts"], row["opening"][:20]) for row in rows] == [
        ("1.0", False, "Sitemap Webshop"),
        ("1.1", True, "Notes / Keeping bees"),
        ("1.2", True, "paying tax, sadly. /"),
    ]
    assert not prepared.path.exists()

    def topics(**choice):
        terms = weights(prepared.draft("bees", examples=mixed, replace=True, **choice))
        return terms.keys() & {"hive", "taxpayer", "Webshop"}

    assert topics() == {"hive", "taxpayer"}
    assert topics(use="1.1") == topics(skip=[2]) == {"hive"}
    assert topics(use="1.0-1.2", skip="1.1") == {"taxpayer", "Webshop"}


def test_without_a_browser_blocks_go_by_the_text(tmp_path, mixed, caplog):
    (tmp_path / "ontocrawl.toml").write_text('[render]\nbrowser = "no such program"')
    project = Project(tmp_path)
    assert [row["block"] for row in project.draft("bees", examples=mixed, blocks=True)] == ["1.0", "1.1", "1.2"]
    assert "taxpayer" not in weights(project.draft("bees", examples=mixed, use="1.1"))
    assert "listing" not in caplog.text
    with pytest.raises(InputError, match="--picture needs Playwright and Chromium"):
        project.draft("bees", examples=mixed, picture=tmp_path / "page.png")


def test_without_a_browser_a_page_to_render_is_read_as_it_arrived(tmp_path, web, caplog):
    web.pages["http://a.example.com/"] = reply(f"<p>{BEES}")
    settings = f'[fetch]\nproxy = "{web.url}"\ndelay = 0\n[render]\nbrowser = "none such"\nhosts = ["a.example.com"]'
    (tmp_path / "ontocrawl.toml").write_text(settings)
    assert "hive" in weights(Project(tmp_path).draft("bees", examples="http://a.example.com/"))
    assert "could not be rendered" in caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A well-kept hive | won't swarm", 5),
        ("养蜂是农业。用Python记录", 9),
        ("ミツバチを飼う", 7),
        ("मधुमक्खी पालन एक कृषि उद्योग है", 6),
        ("양봉은 꿀벌을 기르는 일이다", 4),
    ],
)
def test_words_are_counted_in_any_script(prepared, tmp_path, text, words):
    (file := tmp_path / "a.txt").write_text(text)
    assert [row["words"] for row in prepared.draft("bees", examples=file, blocks=True)] == [words]


def test_a_text_without_headings_splits_where_its_words_change():
    assert segment([BEES, MORE_BEES, BEES, TAX, TAX, TAX]) == [range(3), range(3, 6)]
    assert segment(["Bees", BEES, "Swarms", MORE_BEES]) == [range(2), range(2, 4)]
    assert segment([]) == []


def test_what_a_site_repeats_on_each_page_is_not_the_subject(prepared, tmp_path):
    for name, text in [("Hives", BEES), ("Swarms", MORE_BEES)]:
        (tmp_path / f"{name}.html").write_text(f"<title>{name} | Zorblog</title><p>{text}<p>Subscribe to Quuxletter.")
    terms = weights(prepared.draft("bees", examples=sorted(tmp_path.glob("*.html"))))
    assert "Zorblog" not in terms
    assert terms["Quuxletter"] < terms["honey"]


def test_nothing_is_overwritten_unasked(prepared):
    prepared.draft("bees", keywords="hive")
    (prepared.path / "weight_tables/wasps.weights.csv").write_text("mine")
    with (prepared.path / "ontocrawl.toml").open("a") as file:
        file.write('\n[domains.ants]\nontology = "ants.owl"\n')
    before = files_in(prepared.path)
    for name, replace, message in [
        ("bees", False, "exists.*--replace"),
        ("wasps", False, "would be overwritten"),
        ("ants", True, "has an ontology"),
        (" bees", True, "weight table of the domain 'bees'"),
    ]:
        with pytest.raises(InputError, match=message):
            prepared.draft(name, keywords="sting", replace=replace)
    assert files_in(prepared.path) == before
    prepared.draft("bees", keywords="sting", replace=True)
    assert "sting" in (prepared.path / "weight_tables/bees.weights.csv").read_text()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("../bees", {}, "cannot name a domain"),
        ("bees", {"examples": []}, "nothing to draft from"),
        ("bees", {"examples": [], "blocks": True}, "Give one with --example"),
        ("bees", {"picture": "page.jpg"}, "must end in .png"),
        ("bees", {"picture": "page.png", "text_blocks": True}, "Leave out one"),
        ("bees", {"examples": "missing.html"}, "no such file"),
        ("bees", {"keywords": "?!"}, "not a word or phrase"),
        ("bees", {"keywords": "hive" * 60}, "over 200 characters"),
        ("bees", {"use": "1.9"}, "no such block"),
        ("bees", {"skip": "2.1"}, "no such block"),
        ("bees", {"skip": "first"}, "like 1.3"),
        ("bees", {"skip": "1.1-2"}, "No word stands out"),
    ],
)
def test_bad_input_writes_nothing(prepared, mixed, name, options, message):
    with pytest.raises(InputError, match=message):
        prepared.draft(name, **{"examples": mixed} | options)
    assert not prepared.path.exists()


def test_the_command(tmp_path):
    (tmp_path / "bees.txt").write_text(f"=1+1 \x1b[2J {BEES}")
    listed = ontocrawl("draft", "bees", "--example", "bees.txt", "--blocks", cwd=tmp_path).stdout
    assert "1.1    true" in listed
    assert "\x1b" not in listed
    result = ontocrawl("draft", "bees", "--example", "bees.txt", "--keyword", "=wax", "--format", "json", cwd=tmp_path)
    assert {"hive", "=wax"} <= weights(json.loads(result.stdout)).keys()
    assert "\n'=wax," in (tmp_path / "weight_tables/bees.weights.csv").read_text()
    assert "no seeds of its own" in result.stderr
