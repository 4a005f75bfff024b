"""`suggest`, on one small crawl that every test shares."""

import json
import math
import shutil

import nltk.data
import pytest
from rdflib import RDF, SKOS, Graph
from typer.testing import CliRunner

from crawler import InputError, Project, compile_ontology
from crawler.analysis.bayesian_sets import bayesian_set_scores
from crawler.analysis.collocations import recurring_terms
from crawler.cli.main import app
from crawler.inputs.labels import Label, write_labels
from crawler.inputs.table_edits import read_tables
from crawler.ontology import wordnet
from crawler.store.repository import samples
from tests.support.projects import ProjectFixture
from tests.support.servers import Web, page, redirect, reply

WEIGHTS = {"cricket": 1, "wicket": 1, "batsman": 1, "square leg": 1, "innings": 1, "bat": 0.5, "duck": 1, "wikket": 1}
MATCH = (
    "In cricket the batsman guards a wicket with a bat. Two umpires watch from square leg. An umpire gave him LBW. "
    "It was a hat trick, and then a hat trick. The weather was mild. {}"
)
TEXTS = {
    **{f"match{n}": MATCH.format(f"The innings had {n} yorkers." if n < 3 else f"Day {n}.") for n in range(6)},
    **{f"pond{n}": f"A duck and another duck, with {n} mallards. The weather was mild." for n in range(4)},
    **{f"town{n}": f"Town {n} has a market. The weather was mild, and lbw is a word." for n in range(14)},
    **{f"club{n}": f"Club {n} bowled a doosra." for n in range(3)},
}


def url(name):
    return f"http://{name}.example.org/"


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, postgres):
    with Web() as web:
        for name, text in TEXTS.items():
            menu = "<nav><a href='/'>Pavilion</a></nav>" if "match" in name else ""
            web.pages[url(name)] = reply(f"<body>{menu}<main><p>{text}</p></main></body>")
        web.pages[url("copy")] = web.pages[url("match0")]
        web.pages[url("moved")] = redirect(url("club0"))
        web.pages[url("rare")] = page("One googly.")
        project = ProjectFixture(
            tmp_path_factory.mktemp("suggest") / "project", {"url": postgres, "schema": "suggest"}, web.url
        )
        rows = "".join(f"{term},{weight},,mine\n" for term, weight in (WEIGHTS | {"googly": 0.25}).items())
        (project.path / "cricket.csv").write_text(f"term,weight,reason,note\n{rows}")
        (project.path / "synonyms.csv").write_text("term,synonym\nbatsman,batswoman\n")
        cricket = {"weights": "cricket.csv", "syntable": "synonyms.csv", "scoring": "classic", "limit": 1.5}
        project.settings["domains"] = {"cricket": cricket}
        project.crawl(*web.pages)
    return project.path


@pytest.fixture
def project(crawled, tmp_path):
    return Project(shutil.copytree(crawled, tmp_path / "project"))


@pytest.fixture
def no_wordnet(monkeypatch, tmp_path):
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDER", tmp_path / "nowhere")
    monkeypatch.setattr(nltk.data, "path", [])


def by_term(rows):
    return {row["term"]: row for row in rows}


def tables(project):
    found = read_tables(project.path / "cricket.csv", project.path / "synonyms.csv", pytest.fail)
    return {term.term: term for term in found.terms}, set(found.synonyms)


def files(project):
    return {path.name: path.read_bytes() for path in project.path.glob("[!.]*") if path.is_file()}


def replace_in_settings(project, old, new):
    path = project.path / "ontocrawl.toml"
    path.write_text(path.read_text().replace(old, new))


def test_bayesian_sets_give_the_ratio_of_predictive_to_prior_probability():
    in_query, size, means = [3, 0, 1], 3, [0.2, 0.5, 0.1]

    def log_ratio(item):
        after = [(2 * mean + count) / (2 + size) for mean, count in zip(means, in_query, strict=True)]
        return sum(math.log(after[j] / means[j] if j in item else (1 - after[j]) / (1 - means[j])) for j in range(3))

    items = [[0], [1], [0, 2], []]
    expected = [log_ratio(item) - log_ratio([]) for item in items]
    assert bayesian_set_scores(items, in_query, size, means) == pytest.approx(expected)


def test_collocations_keep_their_spelling_and_stop_at_punctuation():
    text = "A bird of prey, C++ and off-spin. Red. Kite, in Sri Lanka, 新幹線。" * 2
    found = recurring_terms([text, text], lambda _: False, 100)
    assert {"bird of prey", "Sri Lanka", "新幹線"} <= set(found)
    assert not {"Red Kite", "Lanka", "of", "A bird"} & set(found)


def test_missing_terms_are_counted_as_the_matcher_would(project):
    before = files(project)
    rows = by_term(project.suggest(kind="missing"))
    assert {"umpire", "hat trick", "LBW", "yorkers"} <= rows.keys()
    # Inside a term, inside a phrase, in a menu, on every page, and in the table.
    assert not {"leg", "square", "trick", "Pavilion", "weather", "wicket"} & rows.keys()
    assert rows["LBW"]["irrelevant_share"] == 0
    assert (rows["umpire"]["relevant_share"], rows["yorkers"]["relevant_share"]) == (0.6, 0.3)  # the copy counts once
    assert rows["umpire"]["score"] > rows["yorkers"]["score"]
    assert all(row["related"] in WEIGHTS and 0 < row["weight"] <= 1 for row in rows.values())
    assert files(project) == before


def test_labels_outweigh_the_relevance_value(project):
    before = by_term(project.suggest(kind="missing", top=50))
    assert ("mallards" in before, "bowled" in before) == (True, False)
    labels = [Label(url(name), "cricket", True) for name in ("moved", "club1", "club2", "unfetched")]
    labels += [Label(url(f"pond{n}"), "", False) for n in range(3)] + [Label(url("pond3"), "", excluded=True)]
    write_labels(project.path, labels)
    after = by_term(project.suggest(kind="missing", top=50))
    assert "mallards" not in after
    assert after["doosra"]["reason"] == "in 3 of 9 relevant pages and 0 of 18 others"


def test_a_weak_term_cannot_vouch_for_itself(project):
    rows = project.suggest(kind="weak")
    assert [(row["term"], row["reason"]) for row in rows] == [
        ("duck", "misleads: 4 of its 4 strongest pages are off the subject; it lifts 4 over the limit"),
        ("wikket", "never matches: 'wikket' is rare or misspelt"),
    ]
    write_labels(project.path, [Label(url(f"pond{n}"), "cricket", True) for n in range(4)])
    assert list(by_term(project.suggest(kind="weak"))) == ["wikket"]


def test_a_sample_is_bounded_and_calls_no_term_unmatched_by_chance(project, monkeypatch):
    monkeypatch.setattr(samples, "MAX_RELEVANT", 8)
    monkeypatch.setattr(samples, "MAX_OTHERS", 0)
    rows = project.suggest(kind="missing")
    assert rows == project.suggest(kind="missing")
    assert "of 8 relevant pages" in rows[0]["reason"]
    assert "googly" not in by_term(project.suggest(kind="weak"))


def test_wordnet_gives_the_sense_that_fits(project):
    if wordnet._root() is None:
        pytest.skip("WordNet is not installed")
    rows = by_term(project.suggest(kind="wordnet", top=None))
    assert (rows["cricket bat"]["related"], rows["cricket bat"]["reason"][:7]) == ("bat", "synonym")
    assert (rows["follow-on"]["reason"][:7], rows["cricket equipment"]["reason"][:8]) == ("hyponym", "hypernym")
    assert not {"chiropteran", "fruit bat", "mole cricket", "mallard", "pinch hitter"} & rows.keys()

    project.suggest(accept=["cricket bat", "follow-on", "cricket equipment"])
    assert ("bat", "cricket bat") in tables(project)[1]
    project.suggest(skos=project.path / "out.ttl")
    assert hierarchy(project.path / "out.ttl") == {("follow-on", "innings"), ("wicket", "cricket equipment")}


@pytest.mark.usefixtures("no_wordnet")
def test_the_command_without_wordnet(project, caplog):
    result = CliRunner().invoke(app, ["suggest", "--project", str(project.path), "--top", "1", "--format", "json"])
    assert [row["kind"] for row in json.loads(result.stdout)] == ["missing", "weak"]
    assert "wordnet-base" in result.stderr + caplog.text
    result = CliRunner().invoke(app, ["suggest", "cricket", "--project", str(project.path), "--accept", "duck"])
    assert "ontocrawl rescore" in result.stderr


@pytest.mark.usefixtures("no_wordnet")
@pytest.mark.parametrize("cache", [None, "[broken"])
def test_accepting_edits_the_tables(project, cache):
    proposed = by_term(project.suggest())["umpire"]["weight"]
    if cache:
        (project.path / ".suggested.json").write_text(cache)
        with pytest.raises(InputError, match=r"already in the tables.*add --weight"):
            project.suggest(accept="duck")
        assert tables(project)[0]["duck"].weight > 0, "it is weak, but no list has shown that"
        project.suggest(kind="weak")
    project.suggest(accept=["Umpires", "duck"])
    project.suggest(accept="=leg bye", weight=-0.5)
    project.suggest(accept="yorker", synonym_of="Googly")
    terms, synonyms = tables(project)
    assert [terms[name].weight for name in ("umpire", "duck", "=leg bye")] == [proposed, 0, -0.5]
    assert all(terms[name].reason.startswith("accepted suggestion") for name in ("umpire", "duck", "=leg bye"))
    assert ("googly", "yorker") in synonyms
    assert files(project)["cricket.csv"].count(b"mine") == len(WEIGHTS) + 1
    assert b"\n'=leg bye" in files(project)["suggestions.csv"]
    assert not {"umpire", "duck", "yorkers"} & by_term(project.suggest()).keys()


@pytest.mark.usefixtures("no_wordnet")
def test_an_old_list_does_not_overwrite_a_later_edit(project):
    project.suggest(kind="missing")
    project.suggest(accept="umpire", weight=0.125)
    with pytest.raises(InputError, match="is not weak"):
        project.suggest(accept="umpire")
    assert tables(project)[0]["umpire"].weight == 0.125


@pytest.mark.usefixtures("no_wordnet")
def test_a_rejected_term_is_not_offered_again(project):
    (project.path / "suggestions.csv").write_text("Domain;Term;Decision;Why\ncricket;LBW;Rejected;too short\n")
    before = tables(project)
    project.suggest(reject=["Hat-tricks", "wikket"])
    assert not {"LBW", "hat trick", "wikket"} & by_term(project.suggest()).keys()
    assert tables(project) == before
    assert b"too short" in files(project)["suggestions.csv"]


@pytest.mark.usefixtures("no_wordnet")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"domain": "criket"}, "Did you mean 'cricket'"),
        ({"kind": "week"}, "Did you mean 'weak'"),
        ({"top": -1}, "0 or more"),
        ({"weight": 1}, "Add --accept"),
        ({"accept": ["umpire", "zebra"]}, "'zebra' is not among the suggestions"),
        ({"accept": "wicket"}, "is not weak"),
        ({"accept": "x", "weight": math.nan}, "cannot be nan"),
        ({"accept": "x", "weight": 1, "synonym_of": "bat"}, "not both"),
        ({"accept": "x", "synonym_of": "zebra"}, "Accept it first"),
        ({"accept": "wicket", "synonym_of": "bat"}, "would count as itself"),
        ({"accept": "umpire", "reject": "umpires"}, "Choose one"),
        ({"reject": " "}, "cannot be a term"),
        ({"reject": "a\x1b[2J"}, "cannot be a term"),
        ({"reject": "x", "skos": "out.ttl"}, "one at a time"),
    ],
)
def test_bad_input_changes_nothing(project, arguments, message):
    before = files(project)
    with pytest.raises(InputError, match=message):
        project.suggest(**arguments)
    assert files(project) == before


def hierarchy(path):
    graph = Graph().parse(path)
    pairs = set(graph.subject_objects(SKOS.broader))
    assert pairs == {(lower, upper) for upper, lower in graph.subject_objects(SKOS.narrower)}
    assert all((node, RDF.type, SKOS.Concept) in graph for pair in pairs for node in pair)
    return {tuple(str(graph.value(node, SKOS.prefLabel)) for node in pair) for pair in pairs}


@pytest.mark.parametrize("name", ["out.ttl", "out.rdf"])
def test_skos_compiles_back_to_the_same_tables(project, name):
    for term, weight in {"C++": 1.125, 'a "b" <c> & d': -0.123456789, "東京": 0, "slip and gully": 1e-7}.items():
        project.suggest(accept=term, weight=weight)
    project.suggest(skos=project.path / name)
    terms, synonyms = tables(project)
    compiled = compile_ontology(project.path / name)
    assert {term[:2] for term in compiled.terms} == {term[:2] for term in terms.values()}
    assert set(compiled.synonyms) == synonyms


def test_skos_warns_of_a_term_that_would_not_compile_back(project, caplog):
    project.suggest(accept="pitch (surface)", weight=1)
    project.suggest(skos=project.path / "out.ttl")
    assert "such as 'pitch (surface)'" in caplog.text


def test_a_domain_with_only_an_ontology(project):
    ontology = project.path / "cricket.ttl"
    ontology.write_text("<urn:x:Googly> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <urn:x:Delivery> .")
    replace_in_settings(project, 'weights = "cricket.csv"\nsyntable = "synonyms.csv"', 'ontology = "cricket.ttl"')
    with pytest.raises(InputError, match="ontocrawl compile"):
        project.suggest(accept="umpire", weight=1)
    with pytest.raises(InputError, match="would replace it"):
        project.suggest(skos=ontology)
    project.suggest(skos=project.path / "out.ttl")
    assert hierarchy(project.path / "out.ttl") == {("googly", "delivery")}


@pytest.mark.usefixtures("no_wordnet")
def test_before_any_crawl(project, caplog):
    replace_in_settings(project, 'schema = "suggest"', 'schema = "suggest_nothing"')
    assert project.suggest() == []
    assert "Run 'ontocrawl crawl' first" in caplog.text
