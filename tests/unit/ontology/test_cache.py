"""A project compiles an ontology once, and again whenever the result could differ."""

import logging
import os
import shutil
import threading

import pytest

from crawler import Project
from crawler.core import steps
from crawler.inputs import tables
from crawler.inputs.settings import DomainSettings
from crawler.ontology import cache, compiler
from crawler.scoring.domains import read_domain
from tests.unit.ontology.test_compiler import PREFIXES
from tests.unit.ontology.test_imports import BASE, catalog, importing


def read(folder, warn=lambda _: None, **settings):
    return read_domain(folder, "a", DomainSettings(**{"ontology": "o.ttl"} | settings), warn)


def terms(folder, **settings):
    return {term.term for term in read(folder, **settings).tables.terms}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a").mkdir()
    own = ':Bat a owl:Class ; skos:altLabel "willow" ; rdfs:label "bat"@en, "Holz"@de . :X_00001 a owl:Class .'
    (tmp_path / "a" / "o.ttl").write_text(PREFIXES + importing(BASE, own))
    return tmp_path / "a"


def test_an_unchanged_ontology_is_compiled_once_and_what_was_left_out_is_told_once(folder, monkeypatch):
    first, second = [], []
    domain = read(folder, first.append)
    monkeypatch.setattr(compiler, "Loader", None)
    moved = folder.rename(folder.with_name("b"))
    assert repr(read(moved, second.append)) == repr(domain)
    assert ["left out" in message for message in first] == [True, False]
    assert second == [first[1].replace(str(folder), str(moved))], "the import is still missing"


def test_an_edit_that_keeps_size_and_time_is_noticed_even_in_a_copy(folder):
    assert terms(folder) == {"bat"}
    path = shutil.copytree(folder, folder.with_name("b")) / "o.ttl"
    before = path.stat()
    path.write_text(path.read_text().replace('"bat"', '"net"'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert terms(path.parent) == {"net"}


def test_imports_count_when_they_turn_up_change_or_are_redirected(folder):
    assert terms(folder) == {"bat"}
    for name, text, added in [
        ("base.ttl", PREFIXES + ":Bail a owl:Class .", "bail"),
        ("base.ttl", PREFIXES + ":Stump a owl:Class .", "stump"),
        ("other.ttl", PREFIXES + ":Googly a owl:Class .", "stump"),
        ("catalog-v001.xml", catalog(f'<uri name="{BASE}" uri="other.ttl"/>'), "googly"),
    ]:
        (folder / name).write_text(text)
        assert terms(folder) == {"bat", added}


def test_a_link_that_is_pointed_elsewhere_counts(folder):
    (folder / "new.ttl").write_text(PREFIXES + ":Bail a owl:Class .")
    for target, term in [("o.ttl", "bat"), ("new.ttl", "bail")]:
        (folder / "latest.ttl").unlink(missing_ok=True)
        (folder / "latest.ttl").symlink_to(target)
        assert terms(folder, ontology="latest.ttl") == {term}


def test_settings_and_the_program_count(folder, monkeypatch):
    assert read(folder, limit=7).rel_lmt == 7
    assert 0 < read(folder).rel_lmt < 7
    assert terms(folder, language="de") == {"Holz"}
    monkeypatch.setattr(cache, "_program", lambda: "another")
    monkeypatch.setattr(compiler, "Loader", None)
    with pytest.raises(TypeError):
        read(folder)


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-9], lambda text: text.replace('"bat"', '"net"'), lambda _: "[]"]
)
def test_a_damaged_cache_is_made_again(folder, damage):
    read(folder)
    for path in (folder / ".compiled").iterdir():
        path.write_text(damage(path.read_text()))
    assert terms(folder) == {"bat"}


def test_large_tables_are_read_once_until_they_are_edited(folder, monkeypatch):
    (folder / "w.csv").write_text("term,weight\n" + "".join(f"bat {number},1\n" for number in range(2000)))
    (folder / "s.csv").write_text("term,synonym\nbat 1,willow\n")
    files = {"weights": "w.csv", "syntable": "s.csv"}
    domain = read(folder, **files)
    with monkeypatch.context() as patch:
        patch.setattr(tables, "read_sheet", None)
        assert read(folder, **files) == domain
    (folder / "s.csv").write_text("term,synonym\nbat 1,blade\n")
    assert read(folder, **files).tables.synonyms == (("bat 1", "blade"),)


@pytest.mark.parametrize("odd", ["=sum, plain", "'=quoted", "# hash", "a\\\\, b"])
def test_compile_leaves_in_the_cache_what_reading_its_tables_gives(folder, monkeypatch, odd):
    concepts = "".join(f':c{n} skos:prefLabel "bat {n}" .' for n in range(2000))
    (folder / "o.ttl").write_text(f'{PREFIXES}{concepts} :c1 skos:altLabel "{odd} ash" . :d skos:prefLabel "{odd}" .')
    (folder / "ontocrawl.toml").write_text('[domains.a]\nontology = "o.ttl"\n')
    Project(folder).compile()
    files = {"weights": "weight_tables/o.weights.csv", "syntable": "weight_tables/o.syntable.csv"}
    with monkeypatch.context() as patch:
        patch.setattr(tables, "read_sheet", None)
        cached = read(folder, **files)
    shutil.rmtree(folder / ".compiled")
    assert cached == read(folder, **files)


def test_only_a_long_step_is_reported(folder, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "crawler")
    with steps.step("Soon over"):
        pass
    assert not caplog.messages
    told, messages, tabulate = threading.Event(), [], compiler.tabulate
    monkeypatch.setattr(steps, "QUIET_SECONDS", 0)
    monkeypatch.setattr(steps, "inform", lambda text: (messages.append(text), "step 3" in text and told.set()))
    monkeypatch.setattr(compiler, "tabulate", lambda *given: told.wait(30) and tabulate(*given))
    read(folder)
    assert any("o.ttl: step 3 of 3, weighing 1 concept (" in text for text in messages)
