"""Which concepts the rows of a weight table stand for."""

from crawler.core.records import Tables, Term
from crawler.ontology.identities import link_terms


def test_rows_that_only_their_spelling_keeps_apart_have_their_own_concepts():
    tables = Tables((Term("Windows", 1), Term("window", -1)))
    assert link_terms(tables, [["Windows"]]) == [(0, 0, True)]
    assert link_terms(tables, [["window"], ["Windows"]]) == [(1, 0, True), (0, 1, True)]


def test_a_label_has_a_better_claim_than_a_synonym_or_a_part():
    tables = Tables((Term("crime", 1), Term("fits", 1), Term("justice", 1), Term("seizure", 1)))
    names = [["crime and justice"], ["seizure", "fit"], ["Crime"], ["offence", "crime"]]
    assert sorted(link_terms(tables, names)) == [(0, 2, True), (1, 1, False), (2, 0, True), (3, 1, True)]
