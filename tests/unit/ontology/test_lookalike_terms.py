"""Words that are one term by the English plural rules, and two in fact."""

from pathlib import Path

import pytest

from crawler.commands.setup.compile import compile_ontology
from crawler.commands.tune.checked_edits import Edit, digest, save_edit
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs.settings import read_settings
from crawler.inputs.table_edits import add_rows, read_tables
from crawler.ontology.merge import write_tables
from crawler.scoring.domains import read_domains

GERMAN = ("de",)


def weights_in(path: Path) -> dict[str, float]:
    return {term.term: term.weight for term in read_tables(path, None, pytest.fail, GERMAN).terms}


def german_project(folder: Path, rows: str) -> Path:
    (folder / "ontocrawl.toml").write_text('[domains.d]\nweights = "w.csv"\nsyntable = "s.csv"\nlanguage = "de"\n')
    (folder / "s.csv").write_text("term,synonym\nKurs,Lehrgang\n")
    (folder / "w.csv").write_text(f"term,weight\n{rows}")
    return folder / "w.csv"


def test_compile_gives_each_its_row_and_keeps_the_edit_of_one(tmp_path: Path) -> None:
    def compiled(*labels: str) -> dict[str, float]:
        concepts = "".join(f'<urn:x:{label}> a s:Concept ; s:prefLabel "{label}"@de .\n' for label in labels)
        (tmp_path / "o.ttl").write_text(f"@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n{concepts}")
        compile_ontology(tmp_path / "o.ttl", tmp_path)
        return weights_in(tmp_path / "o.weights.csv")

    first = compiled("Kur", "Kurs")
    assert first.keys() == {"Kur", "Kurs"}
    add_rows(tmp_path / "o.weights.csv", None, [Term("Kur", 0.11)], [], GERMAN)
    second = compiled("Kur", "Kurs", "Sauna")
    assert second.keys() == {"Kur", "Kurs", "Sauna"}
    assert second["Kur"] == 0.11 != second["Kurs"]


def test_the_editors_change_one_row_and_leave_the_other(tmp_path: Path) -> None:
    path = german_project(tmp_path, "Kur,1\nKurs,0.5\nEis,0.3\n")
    edit = Edit(weights={"Kur": 0.9, "Ei": 0.2}, removed={"Eis"})
    save_edit(tmp_path, "d", edit, digest(tmp_path, read_settings(tmp_path), ["d"]))
    add_rows(path, tmp_path / "s.csv", [Term("Kurs", 0.4)], [Synonym("Kur", "Reha")], GERMAN)
    assert weights_in(path) == {"Kur": 0.9, "Kurs": 0.4, "Ei": 0.2}
    assert (tmp_path / "s.csv").read_text().split() == ["term,synonym", "Kurs,Lehrgang", "Kur,Reha"]


def test_the_synonyms_of_a_deleted_row_do_not_pass_to_the_other(tmp_path: Path) -> None:
    german_project(tmp_path, "Kur,1\n")
    warnings: list[str] = []
    [domain] = read_domains(tmp_path, read_settings(tmp_path), warnings.append)
    assert not domain.tables.synonyms
    assert "lacks 'Kurs'" in warnings[0]


def test_an_exact_row_above_a_compiled_one_stays_the_curators(tmp_path: Path) -> None:
    paths = tmp_path / "w.csv", tmp_path / "s.csv"
    write_tables(Tables((Term("window", 0.5), Term("door", 0.5))), *paths, pytest.fail)
    paths[0].write_text("term,weight,exact\nWindows,0.5,yes\nwindow,0.5,\ndoor,0.5,\n")
    write_tables(Tables((Term("window", 0.7), Term("door", 0.5))), *paths, pytest.fail)
    assert weights_in(paths[0]) == {"Windows": 0.5, "window": 0.7, "door": 0.5}


def test_a_term_added_beside_an_exact_one_gets_its_own_row(tmp_path: Path) -> None:
    (tmp_path / "ontocrawl.toml").write_text('[domains.d]\nweights = "w.csv"\n')
    path = tmp_path / "w.csv"
    path.write_text("term,weight,exact\nWindows,0.9,yes\nApple,0.8,yes\n")
    add_rows(path, None, [Term("window", 0.2), Term("Apple", 0.7)], [])
    save_edit(tmp_path, "d", Edit(weights={"apples": 0.1}), digest(tmp_path, read_settings(tmp_path), ["d"]))
    assert path.read_text().split()[1:] == ["Windows,0.9,yes", "Apple,0.7,yes", "window,0.2,", "apples,0.1,"]
