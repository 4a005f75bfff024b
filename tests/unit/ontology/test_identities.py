"""Which concepts the rows of a weight table stand for."""

from crawler.core.records import Tables, Term
from crawler.ontology.compiler import Options, compile_tables, read_selection
from crawler.ontology.identities import link_terms


def test_rows_that_only_their_spelling_keeps_apart_have_their_own_concepts():
    tables = Tables((Term("Windows", 1), Term("window", -1)))
    assert link_terms(tables, [["Windows"]]) == [(0, 0, True)]
    assert link_terms(tables, [["window"], ["Windows"]]) == [(1, 0, True), (0, 1, True)]


def test_a_label_has_a_better_claim_than_a_synonym_or_a_part():
    tables = Tables((Term("crime", 1), Term("fits", 1), Term("justice", 1), Term("seizure", 1)))
    names = [["crime and justice"], ["seizure", "fit"], ["Crime"], ["offence", "crime"]]
    assert sorted(link_terms(tables, names)) == [(0, 2, True), (1, 1, False), (2, 0, True), (3, 1, True)]


def test_a_key_word_stands_for_no_heading():
    assert link_terms(Tables((Term("strength", 1, "key word: common"),)), [["strength and conditioning"]]) == []


def test_a_synonym_of_one_namesake_counts_for_it_alone(tmp_path):
    (path := tmp_path / "o.ttl").write_text(
        """@prefix : <urn:x:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        :a skos:prefLabel "mercury (element)" ; skos:altLabel "hydrargyrum", "mercurius" .
        :b skos:prefLabel "mercury (planet)" ; skos:altLabel "mercurius" ."""
    )
    tables, outline = compile_tables(path, print), read_selection(path, print, Options())[0].outline()
    links = link_terms(tables, [entry.names for entry in outline])
    assert {(tables.terms[link.term].term, outline[link.concept].label) for link in links} == {
        ("mercury", "mercury (element)"),
        ("mercury", "mercury (planet)"),
        ("hydrargyrum", "mercury (element)"),
    }
    assert tables.synonyms == (("mercury", "mercurius"),)
    assert len({term.weight for term in tables.terms}) == 1
