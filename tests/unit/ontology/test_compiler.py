"""Ontology files to weight tables and syntables."""

import json
import os
import socket
import subprocess
import sys

import pytest

from crawler import InputError, compile_ontology
from crawler.core.records import Synonym, Term
from crawler.inputs.tables import read_synonyms, read_weights
from tests.support.projects import SAMPLES

SYNTAXES = ["cricket.owl", "cricket.owx", "cricket.ttl"]
ALL_SYNTAXES = [*SYNTAXES, "cricket.nt", "cricket.jsonld", "cricket.ofn", "cricket.omn", "cricket.obo"]
PREFIXES = """@prefix : <https://example.org/o#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


def with_doctype(name, doctype):
    return sample(name).replace("?>\n", f"?>\n<!DOCTYPE root {doctype}>\n")


@pytest.fixture
def compiled(tmp_path):
    def run(content):
        (tmp_path / "o.owl").write_bytes(content.encode() if isinstance(content, str) else content)
        return compile_ontology(tmp_path / "o.owl")

    return run


@pytest.fixture
def weights(compiled):
    return lambda turtle: {term.term: term.weight for term in compiled(PREFIXES + turtle).terms}


@pytest.mark.parametrize("name", ALL_SYNTAXES)
def test_every_syntax_gives_the_same_tables(name, tmp_path):
    tables = compile_ontology(SAMPLES / name, tmp_path)
    assert tables.terms == (
        Term("Dhoni", 1.0, "rare in ordinary English (Zipf 3.0) and at level 3 of 3"),
        Term("wicket keeper", 0.95, "rare in ordinary English (Zipf 2.9) and at level 2 of 3"),
        Term("umpire", 0.4, "stated in the ontology"),
        Term("player", 0.05, "everyday in ordinary English (Zipf 5.5) and at level 1 of 3"),
        Term("pavilion café", -0.25, "stated in the ontology"),
    )
    assert tables.synonyms == (Synonym("umpire", "referee"), Synonym("wicket keeper", "stumper"))
    assert read_weights(tmp_path / "cricket.weights.csv", pytest.fail) == tables.terms
    assert read_synonyms(tmp_path / "cricket.syntable.csv") == tables.synonyms


@pytest.mark.parametrize("name", ALL_SYNTAXES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "ISO-8859-1"])
def test_the_encoding_and_the_file_name_do_not_matter(compiled, name, encoding):
    text = "\n" + sample(name).replace("?>", f' encoding="{encoding.removesuffix("-sig")}"?>')
    assert compiled(text.replace("\n", "\r\n").encode(encoding)) == compile_ontology(SAMPLES / name)


def test_skos(compiled):
    tables = compiled(
        PREFIXES
        + """:scheme a skos:ConceptScheme ; skos:prefLabel "My thesaurus" .
        :c1 skos:prefLabel "delivery"@en, "Wurf"@de ; skos:narrower :c2 .
        :c2 skos:prefLabel "googly"@en-GB ; skos:altLabel "bosie"@en, "Trickwurf"@de ; skos:hiddenLabel "googlie" .
        :c3 skos:broader :c2 ; xl:prefLabel [ a xl:Label ; xl:literalForm "doosra"@en ] ."""
    )
    assert {term.term: term.reason[-6:] for term in tables.terms} == {
        "delivery": "1 of 3",
        "googly": "2 of 3",
        "doosra": "3 of 3",
    }
    assert tables.synonyms == (Synonym("googly", "bosie"), Synonym("googly", "googlie"))


@pytest.mark.parametrize(
    ("turtle", "terms"),
    [
        (":LBWDecision a owl:Class . :silly_point a owl:Class .", {"LBW decision", "silly point"}),
        (':a a owl:Class ; rdfs:label "pitch (surface)" .', {"pitch"}),
        (':a a owl:Class ; rdfs:label "E10 Transfer of Custody"@de, "JavaScript engine" .', {"JavaScript engine"}),
        (':Bat a owl:Class . :b a owl:Class ; rdfs:label "obsolete club" .', {"bat"}),
        (":Bat rdfs:subClassOf owl:Thing, [ a owl:Restriction ] .", {"bat"}),
        (":Bat a owl:Class ; owl:equivalentClass [ owl:intersectionOf _:l ] . _:l rdf:rest _:l .", {"bat"}),
        (":Bat rdfs:subClassOf :Ball . :Ball rdfs:subClassOf :Bat .", {"bat", "ball"}),
        (':Bat a owl:Class ; rdfs:comment """Notes\nOntology: mine""" .', {"bat"}),
        (r':a a owl:Class ; rdfs:label "\uD842\uDFB7田" .', {"𠮷田"}),
    ],
)
def test_terms_from_odd_concepts(weights, turtle, terms):
    assert weights(turtle).keys() == terms


def test_an_ontology_in_another_language_may_have_a_stray_english_label(weights):
    names = ["Schläger", "Tor", "Spieler", "Mannschaft", "Schiedsrichter"]
    turtle = "".join(f':C{number} skos:prefLabel "{name}"@de .' for number, name in enumerate(names))
    result = weights(turtle + ':C0 skos:prefLabel "bat"@en .')
    assert result.keys() == set(names)
    assert result["Schläger"] > result["Spieler"]


def test_a_bracketed_acronym_is_a_synonym(compiled):
    tables = compiled(PREFIXES + ':a a owl:Class ; rdfs:label "leg before wicket (LBW)" .')
    assert tables.synonyms == (Synonym("leg before wicket", "LBW"),)


def test_a_concept_with_only_a_code_is_left_out_with_a_warning(weights, caplog):
    assert weights(":Bat a owl:Class . :SYMP_0000734 a owl:Class .").keys() == {"bat"}
    assert "left out 1 (no label: 1)" in caplog.text


def test_owl_xml_may_leave_the_default_prefix_undeclared(compiled):
    declaration = '<Declaration><Class abbreviatedIRI=":Bat"/></Declaration>'
    assert compiled(f'<Ontology xmlns="http://www.w3.org/2002/07/owl#">{declaration}</Ontology>').terms[0].term == "bat"


def test_rare_and_deep_terms_weigh_more(weights):
    result = weights(":Cover rdfs:subClassOf :Googly . :Wicket rdfs:subClassOf :Googly . :Doosra a :Googly .")
    assert result["wicket"] > 3 * result["cover"] > 0
    assert result["doosra"] > result["googly"]


def test_an_everyday_synonym_gets_a_light_row_of_its_own(weights):
    result = weights(':Seizure a owl:Class ; skos:altLabel "fit", "convulsion" .')
    assert result.keys() == {"seizure", "fit"}
    assert result["fit"] < result["seizure"] / 2


def test_stated_weights_set_the_scale_of_automatic_ones(weights):
    turtle = ':Bat a owl:Class ; :hasWeight 80 . :Ball a owl:Class ; :weight "0,5" . :Googly a owl:Class .'
    assert weights(turtle + ":Bail a owl:Class ; :weight 0 .") == {"googly": 100, "bat": 80, "ball": 0.5, "bail": 0}


def test_a_data_property_called_weight_is_a_mass(weights):
    assert weights(":weight a owl:DatatypeProperty . :Kookaburra a owl:NamedIndividual ; :weight 156 .") == {
        "kookaburra": 1
    }


def test_tables_are_the_same_in_every_process(tmp_path):
    # Rival labels, parents and spellings give set order every chance to show.
    rivals = "".join(
        f':C{n} rdfs:subClassOf :C{n // 2}, :C{n // 3} ; rdfs:label "slip {n}", "Slip-{n}", "gully {n % 7}" ;'
        f' skos:altLabel "cordon", "Cordons", "arc {n % 5}" .\n'
        for n in range(40)
    )
    script = "import crawler, sys; [crawler.compile_ontology(path, f'out{n}') for n, path in enumerate(sys.argv[1:])]"
    outputs = []
    for seed, order in [("1", 1), ("2", -1)]:
        folder = tmp_path / seed
        folder.mkdir()
        (folder / "o.ttl").write_text(PREFIXES + "\n".join(rivals.splitlines()[::order]))
        command = [sys.executable, "-c", script, "o.ttl", *(SAMPLES / name for name in SYNTAXES)]
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
        outputs.append({path.relative_to(folder): path.read_bytes() for path in folder.glob("out*/*.csv")})
    assert len(outputs[0]) == 8
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("name", SYNTAXES[:2])
def test_internal_entities_work(compiled, name):
    text = with_doctype(name, '[<!ENTITY ump "umpire">]').replace(">umpire<", ">&ump;<")
    assert compiled(text) == compile_ontology(SAMPLES / name)


@pytest.mark.parametrize("name", SYNTAXES[:2])
def test_external_entities_are_not_read(compiled, tmp_path, name):
    (tmp_path / "word.txt").write_text("umpire")
    doctype = f'[<!ENTITY ump SYSTEM "{(tmp_path / "word.txt").as_uri()}">]'
    with pytest.raises(InputError, match=r"line \d+: .*external entities are not read"):
        compiled(with_doctype(name, doctype).replace(">umpire<", ">&ump;<"))


@pytest.mark.parametrize("name", SYNTAXES)
def test_nothing_is_downloaded(compiled, caplog, name):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/more"
        text = with_doctype(name, f'SYSTEM "{url}.dtd"')
        text = text.replace("</owl:Ontology>", f'<owl:imports rdf:resource="{url}"/></owl:Ontology>')
        text = text.replace("</Ontology>", f"<Import>{url}</Import></Ontology>")
        text = text.replace("a owl:Ontology ;", f"a owl:Ontology ; owl:imports <{url}> ;")
        assert compiled(text) == compile_ontology(SAMPLES / name)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert f"the import {url} is not read" in caplog.text


BAD_FILES = {
    "empty": ("\n", ": .*is empty. Save"),
    "web page": ("<!DOCTYPE html><html>", ": .*web page.* Download the raw file"),
    "functional": ("Prefix(:=<https://example.org/>)\nOntology(\nClass(", ", line 3: .*not valid OWL functional"),
    "too deep": (f"Ontology(SubClassOf(:A {'ObjectComplementOf(' * 50_000}", ".*not valid OWL functional"),
    "manchester": ("Ontology: <https://example.org/>\nClass: x:Bat", ", line 2: .*Manchester syntax: undefined prefix"),
    "obo": ("format-version: 1.2\n\n[Term]\nid: A:1\nbat", ", line 5: .*not valid OBO format"),
    "json": ('{"@context": {},\n', ", line 2: .*not valid JSON"),
    "json-ld": ('{"@context": 5, "@id": []}', ": .*not valid JSON-LD"),
    "other json": ('{"terms": []}', ": .*no @context"),
    "pointer": ("version https://git-lfs.github.com/spec/v1", ": .*Git LFS pointer"),
    "bad xml": (
        "\n\n" + sample("cricket.owl").replace("</owl:Ontology>", "</Ontology>"),
        ", line 12: .*mismatched tag",
    ),
    "bad prefix": (sample("cricket.owx").replace("skos:", "sko:"), ": .*'sko' is missing or not declared"),
    "bad turtle": (PREFIXES + ":Bat a wl:Class .", ", line 4: .*not valid Turtle.*wl:"),
    "cut turtle": (PREFIXES + ":Bat a owl:Class", ": .*cut off"),
    "no concepts": (PREFIXES, ": .*no named class"),
    "no words": (PREFIXES + ':a a owl:Class ; rdfs:label "?" .', ": .*Give its concepts short labels"),
    "bad weight": (PREFIXES + ':Bat a owl:Class ; :weight "high" .', ": .*o#Bat.*not a number. Write"),
    "ambiguous weight": (PREFIXES + ':Bat a owl:Class ; :weight "1,000" .', ": .*o#Bat.*two ways"),
    "two weights": (PREFIXES + ":Bat a owl:Class ; :weight 1, 2 .", ": .*o#Bat has 2 different weights. Keep one"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_ontology_gets_one_clear_message(compiled, capfd, case):
    content, message = BAD_FILES[case]
    with pytest.raises(InputError, match=r"o\.owl" + message):
        compiled(content)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "name",
    [
        *("cricket-fielding.owl", "vast.owx", "iptc-mediatopic.ttl", "physh.ttl", "openactive.jsonld"),
        *("symp.owl", "symp-edit.owl", "symp.obo", "oeo-social.omn"),
    ],
)
def test_facts_about_real_ontologies(shared_data, name):
    expected = json.loads((shared_data / "ontologies" / "expected.json").read_text("utf-8"))[name]
    tables = compile_ontology(shared_data / "ontologies" / name)
    terms = {term.term.lower() for term in tables.terms}
    pairs = {(term.lower(), synonym.lower()) for term, synonym in tables.synonyms}
    assert set(expected["terms"]) <= terms
    assert set(map(tuple, expected["synonyms"])) <= pairs
    assert not set(expected["absent"]) & (terms | {synonym for _, synonym in pairs})
