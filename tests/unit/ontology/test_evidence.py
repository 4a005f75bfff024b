"""The compiler invents no evidence: fragments, inverted labels, short synonyms, derived words and deleted rows."""

import logging

import pytest

from crawler import Project, compile_ontology
from crawler.core.records import Document, Domain, Synonym, Tables, Term
from crawler.inputs.table_edits import read_tables, replace_rows
from crawler.inputs.tables import synonyms_csv, term_key, weights_csv
from crawler.ontology import labels
from crawler.scoring.scorer import Scorer
from tests.unit.ontology.test_compiler import PREFIXES

FILLERS = ["quokka", "wallaby", "wombat", "numbat", "bilby", "dingo", "echidna", "platypus", "possum", "bandicoot"]
LACKS = ["iron", "folate", "copper", "zinc", "cobalamin", "thiamine", "riboflavin", "pyridoxine", "kinase", "enolase"]


def concept(label, *synonyms, definition=""):
    statements = [f'skos:prefLabel "{label}"', *(f'skos:altLabel "{each}"' for each in synonyms)]
    statements += [f'skos:definition "{definition}"'] * bool(definition)
    return f":c{label.encode().hex()} {' ; '.join(statements)} .\n"


@pytest.fixture
def compiled(tmp_path):
    def run(*concepts):
        (tmp_path / "o.ttl").write_text(PREFIXES + "".join(concepts), "utf-8")
        compile_ontology(tmp_path / "o.ttl", tmp_path)
        return read_tables(tmp_path / "o.weights.csv", tmp_path / "o.syntable.csv", pytest.fail)

    return run


def score(tables, text):
    hits = Scorer([Domain("d", tables, "classic", 1, 0)]).score(Document(title="", text=text), None)
    return hits.rel_vals[0]


def weights(tables):
    return {term.term: term.weight for term in tables.terms}


@pytest.mark.parametrize(
    ("label", "synonym", "unrelated", "related"),
    [
        (
            "peroneal atrophy",
            "neuropathy, hereditary, type 2",
            "Hereditary peers met on Monday. Type 2 plugs fit this charger.",
            ["neuropathy, hereditary, type 2", "hereditary neuropathy type 2", "type 2 hereditary neuropathy"],
        ),
        ("peroneal atrophy", "neuropathy; hereditary; type 2", "Hereditary type 2", ["hereditary neuropathy type 2"]),
        ("myeloid leukaemia", "t(9;22)", "The bus runs (until March 22) daily.", ["the t(9;22) translocation"]),
        ("Neoplasms, Breast", "mastoncus", "chicken breast", ["A study of breast neoplasms.", "Neoplasms, Breast"]),
        ("quokka", "ALL", "ALL RIGHTS RESERVED BY THE BUS COMPANY", ["children with ALL"]),
        ("A stars", "A-type stars", "She is a star.", ["the spectra of A stars"]),
        ("project management", "pm", "The shop closes at 6 pm, or 7 PM.", []),
        ("helium", "He", "He left.", []),
        ("diabetes", "type II", "a Type II plug", []),
        ("diabetes", "N/A", "Price: n/a", []),
        ("trisomy", "21", "Bus 21", []),
        ("seasonal affective disorder", "sad", "a sad day", ["people with SAD"]),
        ("Cambridge (USA)", "Cambridge, Massachusetts", "made in the USA", ["Cambridge"]),
    ],
)
def test_a_name_counts_only_where_it_is_meant(compiled, label, synonym, unrelated, related):
    tables = compiled(concept(label, synonym))
    assert score(tables, unrelated) == 0
    assert [text for text in related if score(tables, text) > 0] == related


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("Leukemia, Myeloid, Acute", "Acute Myeloid Leukemia"),
        ("Korea, Republic of", "Republic of Korea"),
        ("Anemia, Hemolytic, due to drugs", "Hemolytic Anemia due to drugs"),
        ("Darwin, Charles, 1809-1882", "Charles Darwin"),
        ("Wounds and Injuries, Penetrating", "Penetrating Wounds and Injuries"),
        ("crime, law and justice", None),
        ("Atoms, ions, & molecules", None),
        ("small, conical teeth", None),
        ("Paris, France", None),
        ("Apple, Inc.", None),
        ("1,2-ethanediol", None),
    ],
)
def test_speaking_order(name, first):
    assert next(iter(labels.spoken(name)), None) == first


def test_an_inverted_label_may_hold_an_and_where_inversion_is_the_habit(compiled):
    tables = compiled(*map(concept, ["Neoplasms, Head and Neck", "Neoplasms, Breast", "Anemia, Aplastic"]))
    assert score(tables, "head and neck neoplasms") > 0


@pytest.mark.parametrize(
    ("heading", "parts"),
    [
        ("crime, law and justice", ["crime", "law", "justice"]),
        ("oil and gas industry", ["gas industry"]),
        ("paralysis of arm and leg", []),
        ("Solar system & its planets", ["Solar system"]),
        ("freedom of speech vs censorship", ["freedom of speech", "censorship"]),
        ("Kunst und Unterhaltung", ["Kunst", "Unterhaltung"]),
        ("Öl- und Gasindustrie", ["Gasindustrie"]),
    ],
)
def test_a_heading_gives_only_whole_names(heading, parts):
    assert labels.parts(heading) == parts


def test_a_lone_label_with_an_and_is_one_name(compiled):
    assert score(compiled(*map(concept, [*FILLERS, "clean and jerk", "rock and roll"])), "a jerk threw a rock") == 0


def test_the_wording_of_definitions_is_no_evidence(compiled):
    tables = compiled(*(concept(f"{each} anemia", definition=f"An anemia due to a lack of {each}.") for each in LACKS))
    assert score(tables, "The bus is due at noon.") == 0
    assert 0 < weights(tables)["anemia"] < weights(tables)["folate anemia"]


def test_the_words_that_build_labels_are_light(compiled):
    names = [f"{each} {words}" for each in FILLERS for words in ("information systems", "software", "methods")]
    found = weights(compiled(*map(concept, names), concept("left"), *(concept(f"left {each}") for each in LACKS)))
    assert not {"information", "system", "systems", "method", "methods"} & found.keys()
    assert max(found.get("software", 0), found["left"]) < 0.25


def test_a_short_synonym_weighs_what_it_says_alone(compiled):
    tables = compiled(concept("flatulence", "gas", "wind"), concept("atrial fibrillation", "AF", "AFib"))
    assert tables.synonyms == (Synonym("atrial fibrillation", "AFib"),)
    assert max(score(tables, word) for word in ("gas", "wind", "AF")) < 0.5


def test_one_word_for_a_phrase_weighs_what_it_says_alone(compiled):
    tables = compiled(concept("Falls and Exercise Management", "FaME"), concept("stock inventory", "supplies"))
    assert max(score(tables, "fame"), score(tables, "supplies")) < 0.8 < score(tables, "stock inventory")


def test_deleting_any_row_stops_its_words_counting(compiled):
    tables = compiled(
        concept("flatulence", "gas", "bloating"), concept("bloating", "tympanites"), concept("meteorism", "tympanites")
    )
    for row in (*tables.terms, *tables.synonyms):
        rest = Tables(*(tuple(each for each in rows if each != row) for rows in (tables.terms, tables.synonyms)))
        name = row.synonym if isinstance(row, Synonym) else row.term
        assert score(rest, name) == 0 < score(tables, name)


@pytest.mark.parametrize("name", ["symp.obo", "physh.ttl"])
def test_no_words_of_a_real_ontology_have_two_rows(shared_data, name):
    tables = compile_ontology(shared_data / "ontologies" / name)
    keys = [term_key(term.term) for term in tables.terms] + [term_key(row.synonym) for row in tables.synonyms]
    assert len(set(keys)) == len(keys)


# As the first release compiled the ontology of `recompiled`.
OLD = Tables(
    (Term("flatulence", 1.0, "rare"), Term("meteorism", 1.0, "rare"), Term("gas", 0.32, "synonym of flatulence but")),
    tuple(
        Synonym(*pair.split(":"))
        for pair in [
            *("flatulence:gas", "flatulence:tympanites", "meteorism:tympanites", "meteorism:AF"),
            *("meteorism:t(9", "meteorism:22)"),
        ]
    ),
)


@pytest.fixture
def recompiled(tmp_path):
    """Compiles twice over OLD, from which some terms and "term:synonym" rows are deleted, and some weights changed."""

    def run(*deleted, **changed):
        ontology = concept("flatulence", "gas", "tympanites") + concept("meteorism", "tympanites", "AF", "t(9;22)")
        (tmp_path / "o.ttl").write_text(PREFIXES + ontology)
        (tmp_path / "ontocrawl.toml").write_text('[domains.d]\nontology="o.ttl"\nweights="w.csv"\nsyntable="s.csv"\n')
        (tmp_path / ".compiled").mkdir()
        (tmp_path / ".compiled/w.csv").write_bytes(weights_csv(OLD.terms))
        (tmp_path / ".compiled/s.csv").write_bytes(synonyms_csv(OLD.synonyms))
        terms = [each._replace(weight=changed.get(each.term, each.weight)) for each in OLD.terms]
        edited = Tables(
            tuple(each for each in terms if each.term not in deleted),
            tuple(row for row in OLD.synonyms if ":".join(row) not in deleted),
        )
        paths, results = (tmp_path / "w.csv", tmp_path / "s.csv"), []
        replace_rows(*paths, edited)
        for _ in range(2):
            Project(tmp_path).compile()
            results.append(read_tables(*paths, pytest.fail))
        assert results[0] == results[1]
        return results[0]

    return run


@pytest.mark.parametrize(
    ("row", "word"), [("gas", "gas"), ("flatulence:gas", "gas"), ("meteorism:AF", "AF"), ("meteorism", "AF")]
)
def test_a_word_deleted_from_older_tables_is_in_neither_new_one(recompiled, row, word):
    assert score(recompiled(row), word) == 0


def test_a_shared_synonym_stays_where_the_curator_left_it(recompiled):
    assert Synonym("meteorism", "tympanites") in recompiled("flatulence:tympanites").synonyms


def test_a_synonym_that_gets_a_row_keeps_to_the_curators_lower_weight(recompiled):
    tables = recompiled(meteorism=0.1, gas=0.02)
    assert (score(tables, "AF"), score(tables, "gas")) == (0.1, 0.02)


def test_compile_shows_what_changes(recompiled, tmp_path, caplog):
    caplog.set_level(logging.INFO, "crawler")
    recompiled()
    assert "w.csv: added 1 term: 'AF' (0.39)." in caplog.messages
    assert "s.csv: added 1 synonym: 't(9;22)' (of 'meteorism')." in caplog.messages
    changes = (tmp_path / ".compiled/changes.w.csv").read_text().splitlines()
    assert {"change,term,synonym,old_weight,new_weight", "added,AF,,,0.39", "removed,meteorism,22),,"} <= set(changes)
