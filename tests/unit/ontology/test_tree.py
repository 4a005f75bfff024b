"""The concept tree, what an uploaded file offers, and edits of a branch."""

import pytest

from crawler.commands.tune.branches import Branches
from crawler.core.records import Tables, Term
from crawler.ontology.compiler import Options, read_selection
from crawler.ontology.hierarchy import Entry
from crawler.ontology.overview import read_overview
from crawler.ontology.tree import ConceptTree


def tree_of(**parents):
    """A trailing digit tells namesakes apart."""
    return ConceptTree(
        Entry(iri, iri.rstrip("12"), [iri.rstrip("12")], above.split()) for iri, above in parents.items()
    )


def iris(tree, places):
    return [tree.entries[place].iri for place in places]


def test_a_concept_stands_under_its_nearest_parents_and_counts_once():
    tree = tree_of(scheme="", ball="scheme", ice="scheme", bandy="scheme ball ice")
    assert iris(tree, tree.children[tree.places["scheme"]]) == ["ball", "ice"]
    assert iris(tree, tree.path(tree.places["bandy"])) == ["scheme", "ball", "bandy"]
    assert tree.sizes[tree.places["scheme"]] == 4


def test_every_concept_of_a_cycle_can_be_reached():
    tree = tree_of(egg="hen", hen="egg", chick="hen egg", top="", left="top right", right="top left")
    assert iris(tree, tree.tops) == ["egg", "top"]
    assert len(tree.below(tree.tops)) == 6
    assert iris(tree, tree.path(tree.places["hen"])) == ["egg", "hen"]


def test_finding_ignores_case_and_accents_and_puts_whole_names_first():
    tree = tree_of(transport="", bus="transport", sportsman="", sport="", café="")
    assert iris(tree, tree.find("SPORT")) == ["sport", "sportsman", "transport"]
    assert iris(tree, tree.find("cafe")) == ["café"]


def test_a_branch_edit_spares_the_term_of_a_namesake_elsewhere():
    tree = tree_of(planet="", mercury1="planet", venus="planet", metal="", mercury2="metal")
    branches = Branches(tree, Tables(tuple(Term(name, 0.7) for name in ("planet", "mercury", "venus", "metal", "own"))))
    assert branches.dropping(tree.places["planet"]).removed == {"planet", "venus"}
    assert branches.reweighing(tree.places["metal"], lambda weight: weight * 0.1).weights == {"metal": 0.07}
    assert branches.loose_terms == 1


@pytest.mark.slow
@pytest.mark.parametrize(("file", "label"), [("iptc-mediatopic.ttl", "sport"), ("physh.ttl", "Nuclear Physics")])
def test_a_ticked_branch_is_what_the_compiler_takes(shared_data, file, label):
    path = shared_data / "ontologies" / file
    tree, languages = read_overview(path, pytest.fail)
    head = tree.find(label)[0]
    selection, _ = read_selection(path, pytest.fail, Options((tree.entries[head].iri,)))
    taken = {each.iri for each in selection.concepts} | selection.tops  # a scheme heads a branch, but is no concept
    assert taken == set(iris(tree, tree.below([head])))
    assert [each.code for each in languages if each.is_default] == ["en"]
    assert len(tree.children[tree.path(head)[-2]]) < 25
