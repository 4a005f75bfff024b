"""An ontology's hierarchy, from its file to the view."""

import pytest

from crawler import compile_ontology
from crawler.engine.plan import read_plan, with_hierarchy
from crawler.inputs.settings import read_settings
from crawler.ontology import compiler
from crawler.store.repository import versions
from crawler.store.server.database import Address, connect
from tests.support.servers import page

PREFIXES = """@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
CHAIN = ":Googly rdfs:subClassOf :Spin . :Spin rdfs:subClassOf :Delivery . :Wicket a owl:Class ."


@pytest.fixture
def sport(project):
    """The curator has deleted "spin", and respelt "delivery"."""
    (project.path / "sport.ttl").write_text(PREFIXES + CHAIN)
    (project.path / "sport.csv").write_text("term,weight\ngoogly,1\nDeliveries,1\nwicket,1\n")
    project.settings["domains"]["sport"] = {"ontology": "sport.ttl", "weights": "sport.csv"}
    return project.set(seeds=["http://site.example.com/"])


def planned(project, warn=pytest.fail):
    plan = read_plan(project.path, read_settings(project.path), warn)
    return with_hierarchy(plan, warn).domains[-1].tables.hierarchy


def test_classes_instances_and_skos_concepts_and_a_cycle(tmp_path):
    more = ":Lords a :Wicket . :Bail skos:broader :Stump . :Stump skos:broader :Bail ; skos:narrower :Groove ."
    (tmp_path / "o.ttl").write_text(PREFIXES + CHAIN + more)
    assert [" < ".join(pair).lower() for pair in compile_ontology(tmp_path / "o.ttl").hierarchy] == [
        "bail < stump",
        "googly < spin",
        "groove < stump",
        "lords < wicket",
        "spin < delivery",
        "stump < bail",
    ]


def test_a_domain_with_only_an_ontology(sport):
    del sport.settings["domains"]["sport"]["weights"]
    assert planned(sport.set()) == (("googly", "spin"), ("spin", "delivery"))


def test_a_new_hierarchy_reaches_the_view_and_the_workers_without_a_rescore(sport, web):
    web.fallback = lambda _: page("wicket")
    sport.crawl()
    assert sport.rows("TABLE hierarchy") == [("sport", "googly", "Deliveries")]

    (sport.path / "sport.ttl").write_text(PREFIXES + CHAIN.replace(":Delivery", ":Wicket"))
    sport.crawl()
    assert sport.rows("TABLE hierarchy") == [("sport", "googly", "wicket")]
    assert sport.column("SELECT count(*) FROM versions") == [1]
    with connect(Address(**sport.settings["database"])) as connection:
        domains = versions.with_hierarchy(connection, versions.domains_in_force(connection))
        assert domains[-1].tables.hierarchy == (("googly", "wicket"),)

    (sport.path / "sport.csv").write_text("term,weight\nspin,1\nwicket,1\n")
    sport.api.rescore()
    assert sport.rows("TABLE hierarchy") == [("sport", "spin", "wicket")]


@pytest.mark.parametrize("first_reader", [planned, lambda project: project.api.compile()])
def test_an_unchanged_ontology_is_read_once(sport, monkeypatch, first_reader):
    first_reader(sport)
    monkeypatch.setattr(compiler, "Loader", None)
    assert planned(sport)[0][0] == "googly"


def test_a_changed_import_or_a_damaged_cache_is_noticed(sport):
    (sport.path / "sport.ttl").write_text(PREFIXES + "<urn:o> a owl:Ontology ; owl:imports <part.ttl> .")
    (sport.path / "part.ttl").write_text(PREFIXES + CHAIN)
    assert planned(sport) == (("googly", "Deliveries"),)
    (sport.path / "part.ttl").write_text(PREFIXES + CHAIN.replace(":Delivery", ":Wicket"))
    assert planned(sport) == (("googly", "wicket"),)
    for cache in list((sport.path / ".compiled").iterdir()):
        cache.write_text("[]")
        assert planned(sport) == (("googly", "wicket"),)


def test_a_lost_ontology_is_only_a_warning(sport):
    before, warnings = planned(sport), []
    (sport.path / "sport.ttl").unlink()
    assert planned(sport, warnings.append) == before
    (warning,) = warnings
    assert "no such ontology" in warning
