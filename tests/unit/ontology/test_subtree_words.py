"""The rest of an ontology shows which words belong to the chosen subtree."""

import pytest

from crawler.ontology.compiler import Options, compile_tables
from tests.unit.ontology.test_compiler import PREFIXES
from tests.unit.ontology.test_evidence import LACKS, concept, weights

ANIMALS = ["lion", "tiger", "bear", "wolf", "camel", "monkey", "elephant", "snake", "eagle", "whale"]


@pytest.fixture
def subtree(tmp_path):
    def run(inside, outside, language="en"):
        below = [each.replace(" .\n", " ; skos:broader :top .\n") for each in [*inside, *map(concept, ANIMALS)]]
        (tmp_path / "o.ttl").write_text(PREFIXES + ':top skos:prefLabel "zoo" .\n' + "".join(below + outside), "utf-8")
        return weights(compile_tables(tmp_path / "o.ttl", pytest.fail, Options(("zoo",), language)))

    return run


def others(definition=""):
    return [concept(f"{each} {kind}", definition=definition) for each in LACKS for kind in ("salt", "ore")]


def test_a_word_that_other_subjects_use_weighs_less(subtree):
    inside = [concept("enclosure"), concept("aviary")]
    alone, shared = subtree(inside, others()), subtree(inside, others("Kept in an enclosure at the zoo."))
    assert shared["enclosure"] < alone["enclosure"] / 2
    assert (shared["aviary"], shared["zoo"]) == (alone["aviary"], alone["zoo"])


def test_a_word_that_recurs_only_in_the_subtree_is_a_light_term(subtree):
    inside = [concept(name, definition="A mother with a tunnel and a coat.") for name in ("mole", "vole")]
    inside.append(concept("quoll", definition="It has a pouch."))
    found = subtree(inside, others("Dug from a tunnel."))
    assert 0.1 <= found["coat"] <= 0.3
    assert not {"tunnel", "pouch", "with"} & found.keys()
    assert "coat" not in subtree(inside, others()[:3])


def test_such_a_word_is_not_cut_from_a_compound(subtree):
    inside = [concept(name, definition="Lebt auf dem Baum im Wolkenwald.") for name in ("Koala", "Kusu")]
    found = subtree(inside, others(), "de")
    assert "Baum" in found
    assert "Wald" not in found
