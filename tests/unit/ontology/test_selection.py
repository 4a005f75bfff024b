"""Subtrees, languages, the habits of real labels, automatic weights, and the report of what was left out."""

import pytest

from crawler import InputError, Project, compile_ontology
from crawler.commands.setup.compile import compile_file
from crawler.ontology.compiler import Options
from tests.unit.ontology.test_compiler import PREFIXES

NEWS = """:n15 skos:prefLabel "sport"@en-GB, "Sport"@de ; skos:altLabel "games"@en .
:n16 skos:prefLabel "football"@en-GB, "soccer"@en-US, "Fußball"@de ; skos:broader :n15 .
:n17 skos:prefLabel "futsal"@en-GB ; skos:broader :n16 .
:n20 skos:prefLabel "weather"@en-GB, "Wetter"@de . :Wembley a :n16 ; rdfs:label "Wembley" .
:list a skos:Collection ; rdfs:label "Outdoors" ; skos:member :n20 .
:Isobar rdfs:subClassOf [ owl:onProperty :partOf ; owl:someValuesFrom :n20 ] .
"""


@pytest.fixture
def save(tmp_path):
    def write(turtle):
        (tmp_path / "o.ttl").write_text(PREFIXES + turtle, "utf-8")
        return tmp_path / "o.ttl"

    return write


@pytest.fixture
def weights(save):
    return lambda turtle, **options: {
        each.term: each.weight for each in compile_ontology(save(turtle), **options).terms
    }


def concepts(*labels):
    return "".join(f':k{number} skos:prefLabel "{label}" .' for number, label in enumerate(labels))


@pytest.mark.parametrize("top", ["football", "Footballs", "soccer", "Fußball", "https://example.org/o#n16", "o:n16"])
def test_a_subtree_is_named_by_label_or_iri(weights, caplog, top):
    assert weights(NEWS, subtree=top).keys() == {"football", "futsal", "Wembley"}
    assert not caplog.messages


def test_subtrees_join_and_hold_members_and_parts(weights):
    assert weights(NEWS, subtree=["futsal", "outdoors"]).keys() == {"futsal", "weather", "isobar"}


def test_the_top_of_a_subtree_names_the_subject(weights):
    assert weights(NEWS, subtree="sport")["sport"] > 2 * weights(NEWS)["sport"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subtree": "fotball"}, "no concept is called 'fotball'.* Did you mean 'football'"),
        ({"subtree": "https://example.org/o#n15x"}, "Did you mean 'https://example.org/o#n15'"),
        ({"subtree": "qqq"}, "The largest are: .*sport"),
        ({"language": "deu"}, "no label has the language 'deu'. Did you mean 'de'"),
        ({"language": "ja"}, "Choose from: de, en"),
    ],
)
def test_an_unknown_subtree_or_language_suggests_the_nearest(weights, options, message):
    with pytest.raises(InputError, match=message):
        weights(NEWS, **options)


def test_a_language_or_its_regional_form(save, weights, caplog):
    assert weights(NEWS, language="DE").keys() == {"Sport", "Fußball", "Wetter", "Wembley"}
    assert "no label in the language de: 1" in caplog.text
    assert ("soccer", "football") in compile_ontology(save(NEWS), language="en_US").synonyms
    assert ("football", "soccer") in compile_ontology(save(NEWS)).synonyms


@pytest.mark.parametrize(
    ("turtle", "names"),
    [
        (concepts("E10 Transfer", "E11 Modification", "01.2 - Wheat"), {"Transfer", "Modification", "Wheat"}),
        (concepts("B12 deficiency", "scurvy"), {"B12 deficiency", "scurvy"}),
        (concepts("WicketKeeper", "JavaScript", "leg bye"), {"wicket keeper", "WicketKeeper", "JavaScript", "leg bye"}),
        (concepts("LBW (leg before wicket)"), {"leg before wicket", "LBW"}),
        (concepts("magnetic resonance [MR] imaging"), {"magnetic resonance imaging", "MR imaging"}),
        (concepts("Zumba® Step"), {"Zumba Step"}),
        (':Googly a owl:Class ; :alsoKnownAs "bosie; wrong un" .', {"googly", "bosie", "wrong un"}),
        (':p rdfs:subPropertyOf skos:altLabel . :Googly a owl:Class ; :p "bosie" .', {"googly", "bosie"}),
        (':P90 rdfs:label "FULL_SYN" . :Googly a owl:Class ; :P90 "bosie" .', {"googly", "bosie"}),
        (':Q12345 a owl:Class ; <https://schema.org/name> "googly" .', {"googly"}),
        (':Googly a owl:Class ; rdfs:label "Trickwurf"@de . :b skos:prefLabel "bail" .', {"googly", "bail"}),
    ],
)
def test_the_habits_of_labels(save, turtle, names):
    tables = compile_ontology(save(turtle))
    assert {each.term for each in tables.terms} | {each.synonym for each in tables.synonyms} == names


@pytest.mark.parametrize(
    "mark",
    [
        "owl:deprecated true",
        "a owl:DeprecatedClass",
        ':retired "2020-01-01"',
        ':term_status "deprecated"',
        ":status <https://example.org/status/Withdrawn>",
        "<http://purl.org/dc/terms/isReplacedBy> :Bat",
        "rdfs:subClassOf :ObsoleteClass",
        'rdfs:label "club (deprecated)"',
    ],
)
def test_ways_to_be_obsolete(weights, mark):
    turtle = f':Bat a owl:Class ; owl:deprecated false ; :status "stable" . :Club a owl:Class ; {mark} .'
    assert weights(turtle).keys() == {"bat"}


def test_the_report_of_what_was_left_out(save, tmp_path, caplog):
    path = save(
        f""":Bat a owl:Class ; :hasBroadSynonym "tool" ; skos:altLabel "bat, cricket" . :Club a owl:DeprecatedClass .
        :X_00001 a owl:Class . :hits a owl:ObjectProperty . :c a owl:Class ; rdfs:label "bats" .
        :d a owl:Class ; rdfs:label "{"x" * 201}" ."""
    )
    rows = compile_file(path, tmp_path / "out", Options(), dropped=True)
    assert rows.columns == ["ontology", "iri", "label", "reason"]
    assert [(row["iri"].partition("#")[2], row["label"][:12], row["reason"]) for row in rows] == [
        ("Bat", "tool", "a broader synonym"),
        ("d", "x" * 12, "a label of over 200 characters"),
        ("hits", "hits", "a property"),
        ("X_00001", "", "no label"),
        ("Club", "club", "obsolete"),
        ("c", "bats", "the same words as another concept"),
    ]
    assert (caplog.messages, (tmp_path / "out").exists()) == ([], False)
    compile_file(path, tmp_path / "out", Options())
    (warning,) = caplog.messages
    assert "left out 4 (" in warning
    assert "no label: 1, obsolete: 1). 'ontocrawl compile --dropped'" in warning


def test_two_domains_take_subtrees_of_one_ontology(save, tmp_path):
    save(NEWS)
    (tmp_path / "ontocrawl.toml").write_text(
        '[domains.a]\nontology = "o.ttl"\nsubtree = ["sport"]\n'
        '[domains.b]\nontology = "o.ttl"\nsubtree = ["weather"]\nlanguage = "de"\n'
    )
    assert "outside the subtree" in {row["reason"] for row in Project(tmp_path).compile(dropped=True)}
    assert not (tmp_path / "weight_tables").exists()
    assert [row["terms"] for row in Project(tmp_path).compile()] == [4, 1]
    assert "Wetter" in (tmp_path / "weight_tables" / "o.b.weights.csv").read_text()


HEALTH = concepts(
    *("epidemic and pandemic", "medical test", "medical staff", "medical service", "India", "Trinidad and Tobago"),
    *("vaccine", "diet", "obesity", "stress & burnout"),
)


def test_headings_and_recurring_words_give_further_terms(weights):
    result = weights(HEALTH + ':old skos:prefLabel "burnout" ; owl:deprecated true . :k6 skos:definition "medical" .')
    assert {"epidemic and pandemic", "epidemic", "pandemic", "stress", "medical"} <= result.keys()
    assert not {"burnout", "Tobago", "test"} & result.keys()
    assert result["medical"] > 2 * weights(concepts("medical"))["medical"]


def test_an_ontology_that_states_weights_gets_no_further_terms(weights):
    assert len(weights(HEALTH + ":k0 :weight 1 .")) == 10


def test_places_are_light_unless_they_are_the_subject(weights):
    assert weights(HEALTH)["Trinidad and Tobago"] < 0.2 < 0.9 < weights(concepts("Fiji", "Tonga", "atoll"))["Fiji"]


def test_a_word_that_only_builds_labels_is_light_unless_it_heads_a_branch(weights):
    places = ["first", "second", "third", "fourth", "fly", "leg", "deep", "wide", "fine"]
    labels = ["slip", *(f"{place} slip" for place in places)]
    branch = ":k1 skos:broader :k0 . :k2 skos:broader :k0 ."
    assert weights(concepts(*labels))["slip"] < 0.3 < 0.8 < weights(concepts(*labels) + branch)["slip"]


def test_a_plural_is_as_common_as_its_singular(weights):
    assert weights(concepts("oceans"))["oceans"] == weights(concepts("ocean"))["ocean"]
