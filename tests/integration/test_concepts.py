"""Concepts in the views, in search, in collections and in RDF, with their namesakes kept apart."""

import shutil
import uuid

import pytest
import rdflib

from crawler import InputError
from crawler.store.repository import search_index
from crawler.store.server.database import Address, connect
from tests.acceptance.test_docs import examples
from tests.support.projects import ProjectFixture
from tests.support.servers import Web, page

SITE, OWN, MINTED = "http://site.example.com", "http://cs.example/", "https://ontocrawl.example/domains/"
PREFIXES = f"@prefix : <{OWN}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
# By name: the labels, the preferred one first, and the parents.
CONCEPTS = {
    "computing": ("Computing", ""),
    "information": ("Information systems", "computing"),
    "networks": ("Networks", "computing"),
    "web": ("World Wide Web", "information"),
    "graph": ("World Wide Web (network structure)", "networks"),
    "email": ("Email", "web"),
    "spam": ("Spam", "email information"),
    "bowtie": ("Bow tie", "graph"),
    "os": ("Operating systems", "computing"),
    "kernel1": ("Kernels|nucleus", "os"),
    "kernel2": ("Kernels", "information"),
    "microkernel": ("Microkernel", "kernel1"),
    "gaussian": ("Gaussian", "kernel2"),
    "hen": ("Hen", "egg"),
    "egg": ("Egg", "hen"),
    "paging": ("Paging", "C0001234"),
    "unused": ("Punched cards", "computing"),
}
ONTOLOGY = PREFIXES + ":C0001234 skos:broader :os .\n"
for name, (texts, parents) in CONCEPTS.items():
    label, *others = texts.split("|")
    said = [f'skos:prefLabel "{label}"', *(f'skos:altLabel "{other}"' for other in others)]
    ONTOLOGY += f":{name} {' ; '.join(said + [f'skos:broader :{parent}' for parent in parents.split()])} .\n"
# The curator has deleted the broad concepts, renamed "Spam" and added "wicket".
TERMS = "World Wide Web,Email,junk mail,Bow tie,Kernels,Microkernel,Gaussian,Hen,Egg,Paging,Networks,wicket"
TEXTS = {
    "email": "Email and more email.",
    "spam": "Junk mail, spam and email.",
    "web": "The World Wide Web grew.",
    "bowtie": "A bow tie, a bow tie.",
    "kernel": "Kernels and kernels.",
    "micro": "A microkernel, a microkernel.",
    "gaussian": "Gaussian, Gaussian.",
    "hen": "A hen and a hen.",
    "course": "A puck course. It covers paging.",
    "dull": "Only one email.",
}


def describe(project, limit=1.5):
    (project.path / "cs.ttl").write_text(ONTOLOGY)
    rows = "".join(f"{term},{2 if term == 'World Wide Web' else 1},\n" for term in TERMS.split(","))
    (project.path / "cs.csv").write_text(f"term,weight,reason\n{rows}covers,0.1,key word: common\n")
    (project.path / "cs-synonyms.csv").write_text("term,synonym\njunk mail,spam\nKernels,nucleus\n")
    files = {"ontology": "cs.ttl", "weights": "cs.csv", "syntable": "cs-synonyms.csv"}
    project.settings["domains"]["cs"] = files | {"scoring": "classic", "limit": limit}
    return project.set()


@pytest.fixture(scope="module")
def library(tmp_path_factory, postgres):
    with Web() as web:
        web.pages |= {f"{SITE}/{name}": page(text) for name, text in TEXTS.items()}
        database = {"url": postgres, "schema": f"test_{uuid.uuid4().hex}"}
        project = describe(ProjectFixture(tmp_path_factory.mktemp("concepts") / "project", database, web.url))
        project.crawl(*web.pages)
    return project


def names(rows):
    return sorted(row["url"].rpartition("/")[2] for row in rows)


def mentioned(project, name):
    rows = project.rows("SELECT iri, occurrences, direct FROM page_concepts WHERE url = %s", f"{SITE}/{name}")
    assert len(rows) == len({iri for iri, *_ in rows})
    return {iri.removeprefix(OWN): tuple(rest) for iri, *rest in rows}


def test_each_concept_has_one_row_whatever_became_of_its_term(library):
    rows = library.rows("SELECT iri, label, term FROM concepts")
    found = {iri.removeprefix(OWN).removeprefix(MINTED): tuple(rest) for iri, *rest in rows}
    assert len(rows) == len(found)
    assert found.keys() == {*CONCEPTS, "C0001234", "cs#wicket", "cricket#wicket", "hockey#puck"}
    assert found["graph"] == ("World Wide Web (network structure)", "World Wide Web")
    assert found["web"] == ("World Wide Web", "World Wide Web")
    assert found["os"] == ("Operating systems", None)
    assert found["spam"] == ("Spam", "junk mail")
    assert found["hockey#puck"] == ("puck", "puck")


def test_ancestors_have_the_shortest_distance_and_cycles_end(library):
    def above(name):
        rows = library.rows("SELECT ancestor_iri, distance FROM concept_ancestors WHERE iri = %s", OWN + name)
        return sorted((iri.removeprefix(OWN), distance) for iri, distance in rows)

    assert above("email") == [("computing", 3), ("information", 2), ("web", 1)]
    assert above("spam") == [("computing", 2), ("email", 1), ("information", 1), ("web", 2)]
    assert above("hen") == [("egg", 1)]
    assert above("paging") == [("C0001234", 1), ("computing", 3), ("os", 2)]


def test_a_match_counts_once_for_each_concept_above_it(library):
    above = dict.fromkeys(["web", "information", "computing"], (3, False))
    assert mentioned(library, "spam") == {"spam": (2, True), "email": (3, True)} | above
    shared = dict.fromkeys(["os", "information", "computing"], (2, False))
    assert mentioned(library, "kernel") == {"kernel1": (2, True), "kernel2": (2, True)} | shared
    assert mentioned(library, "hen") == {"hen": (2, True), "egg": (2, False)}
    assert mentioned(library, "dull")["email"] == (1, True)


def test_the_manual_rolls_pages_up_with_one_group_by(library):
    query = examples("reference/concepts", "sql")[0].replace("'cricket'", "'cs'")
    assert library.rows(query)[:3] == [("Computing", 7, 0), ("Information systems", 5, 0), ("World Wide Web", 3, 1)]


@pytest.mark.parametrize(
    ("concept", "expected"),
    [
        ("Networks", "bowtie web"),
        ("world wide web", "email spam web"),
        ("World Wide Web (network structure)", "bowtie web"),
        (f"{OWN}kernel2", "gaussian kernel"),
        (f"<{OWN}kernel1>", "kernel micro"),
        ("cs:kernel1", "kernel micro"),
        ("nucleus", "kernel micro"),
        ("operating system", "course kernel micro"),
        ("junk mail", "spam"),
        ("egg", "hen"),
    ],
)
def test_search_takes_a_label_a_name_or_an_iri(library, concept, expected):
    assert names(library.api.search(concept=concept)) == expected.split()


@pytest.mark.parametrize(
    ("query", "expected"),
    [("networks", "bowtie web"), ("nucleus", "kernel micro"), ("operating systems", "kernel micro")],
)
def test_expansion_does_not_cross_between_namesakes(library, query, expected):
    assert names(library.api.search(query)) == expected.split()


@pytest.mark.parametrize(
    ("concept", "message"),
    [
        ("kernel", f"ambiguous.*<{OWN}kernel1> in cs, under Operating systems; Kernels <{OWN}kernel2>"),
        ("Netwoks", "neither a term.*Did you mean 'Networks'"),
        (f"{OWN}nothing", "neither a term"),
        ("'%\\\0", "neither a term"),
        ("punched cards", "No term stands for the concept Punched cards"),
    ],
)
def test_a_name_that_is_ambiguous_or_unknown_is_refused(library, concept, message):
    for ask in (library.api.search, lambda concept: library.api.collection("cs", concept=concept)):
        with pytest.raises(InputError, match=message):
            ask(concept=concept)


def test_a_name_in_several_domains_goes_by_the_domain_asked_for(library, caplog):
    library.api.search(concept="wicket", domain="cricket")
    assert not caplog.text
    library.api.search(concept="wicket")
    assert f"{MINTED}cricket#wicket" in caplog.text


def test_pages_of_one_domain_on_a_concept_of_another(library):
    (hit,) = library.api.search(domain="hockey", concept="Operating systems")
    assert (names([hit]), "«paging»" in hit["snippet"]) == (["course"], True)
    collection = library.api.collection("hockey", concept=f"{OWN}os")
    assert (names(collection.pages), collection.concept) == (["course"], "Operating systems")
    assert collection.pages[0]["terms"] == ["Paging", "puck"]
    assert names(library.api.collection("cs", concept="networks").pages) == ["bowtie", "web"]


def test_each_facet_chooses_as_many_pages_as_it_counts(library):
    with connect(Address(**library.settings["database"])) as connection:
        search_index.update_index(connection)
        rows = [
            row for row in search_index.facets(connection, search_index.Question(""), 30) if row["facet"] == "concept"
        ]
        for row in rows:
            found = search_index.search(connection, search_index.Question("", concept=row["value"]), None, 0)
            assert len(found) == row["pages"], row
    assert {row["value"] for row in rows if row["label"] == "Kernels"} == {f"{OWN}kernel1", f"{OWN}kernel2"}


def test_rdf_names_the_concepts_that_the_views_do(library, tmp_path):
    library.api.export(tmp_path / "pages.ttl", domain="cs")
    pairs = rdflib.Graph().parse(tmp_path / "pages.ttl").subject_objects(rdflib.SDO.mentions)
    direct = library.rows(
        "SELECT url, iri FROM page_concepts JOIN repository USING (url, domain) WHERE direct AND domain = 'cs'"
    )
    assert {(str(url), str(iri)) for url, iri in pairs} == set(direct)


def test_concepts_follow_rescore_undo_and_restore(new_project, web, tmp_path):
    project, restored = describe(new_project()), new_project()
    web.pages[f"{SITE}/spam"] = page(TEXTS["spam"])
    project.crawl(*web.pages)
    before, written = mentioned(project, "spam"), "SELECT DISTINCT xmin::text FROM _concept WHERE id >= 0"
    first_written = project.rows(written)
    assert project.api.search(concept="spam")

    table = project.path / "cs.csv"
    table.write_text(table.read_text().replace("Email,1,", "and,1,"))
    project.api.rescore()
    assert mentioned(project, "spam").items() >= {"email": (2, False), f"{MINTED}cs#and": (1, True)}.items()
    project.api.rescore(undo=True)
    assert mentioned(project, "spam") == before
    assert project.rows(written) == first_written

    project.api.db_backup(tmp_path / "backup.zip")
    restored.api.db_restore(tmp_path / "backup.zip")
    assert mentioned(restored, "spam") == before
    assert restored.api.search(concept="information systems")

    (project.path / "cs.ttl").write_text(ONTOLOGY + ":email skos:broader :networks .")
    project.api.rescore()
    assert project.api.search(concept="networks")
    (project.path / "cs.ttl").unlink()
    shutil.rmtree(project.path / ".compiled")
    project.api.rescore()
    assert "networks" in mentioned(project, "spam")
    del project.settings["domains"]["cs"]["ontology"]
    project.set().api.rescore()
    assert mentioned(project, "spam").keys() == {f"{MINTED}cs#junk%20mail", f"{MINTED}cs#Email"}


@pytest.mark.slow
def test_thousands_of_kinds_in_a_cycle(project, web):
    kinds = "".join(f':k{n} skos:prefLabel "kind{n}" ; skos:broader :hen .\n' for n in range(2_000))
    (describe(project).path / "cs.ttl").write_text(ONTOLOGY + kinds)
    (project.path / "cs.csv").write_text("term,weight\n" + "".join(f"kind{n},2\n" for n in range(2_000)))
    web.pages[f"{SITE}/"] = page("kind1999")
    project.crawl(*web.pages)
    assert len(project.api.search("egg")) == 1
