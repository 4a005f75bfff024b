"""Undo says what it will change, changes only that, and keeps a copy."""

import random
import tomllib

import openpyxl
import pytest

from crawler import InputError
from crawler.inputs.table_restore import restore_rows
from crawler.inputs.tables import SYNTABLE, WEIGHT_TABLE, read_synonyms, read_weights
from tests.support.servers import page
from tests.support.spreadsheets import cells, save_cells
from tests.support.workbench import SITE, Client, serving, words


@pytest.fixture
def crawled(project, web):
    web.pages |= {f"{SITE}/": page("wicket puck", "/spin"), f"{SITE}/spin": page("googly googly")}
    project.crawl(SITE)
    return project


@pytest.fixture
def client(crawled):
    with serving(crawled) as address:
        yield Client(address)


def files(project):
    return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}


def settings(project):
    return tomllib.loads((project.path / "ontocrawl.toml").read_text())


def weights(project):
    return dict(
        project.rows("SELECT term, weight FROM weight_versions WHERE version = (SELECT max(version) FROM page_scores)")
    )


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("noted", ["cricket", "hockey"])
def test_notes_made_after_an_edit_stay_and_the_edit_goes(crawled, suffix, noted):
    tables = {name: crawled.path / f"{name}{suffix}" for name in ("cricket", "hockey")}
    for name, path in tables.items():
        save_cells(path, cells(path.with_suffix(".csv")))
        crawled.settings["domains"][name]["weights"] = path.name
    crawled.set().api.rescore()
    save_cells(tables["cricket"], [["term", "weight"], ["wicket", "3"]])
    crawled.api.rescore()
    header, row = cells(tables[noted])
    save_cells(tables[noted], [[*header, "note"], [*row, "ask Li"]])
    crawled.api.rescore(undo=True)
    assert weights(crawled) == {"wicket": 1, "puck": 1}
    assert cells(tables[noted])[1][1:] == ["1", "ask Li"]


def test_undo_says_first_what_it_will_change_and_keeps_a_copy(crawled):
    (crawled.path / "cricket.csv").write_text(edited := "term,weight,note\nwicket,2,\ngoogly,1,from Li\n")
    crawled.settings["domains"]["hockey"]["limit"] = 4
    crawled.set().api.rescore()
    before = files(crawled)
    preview = crawled.run("rescore", "--undo", "--dry-run")
    assert (files(crawled), weights(crawled)["wicket"]) == (before, 2)
    assert f"lost {SITE}/spin" in " ".join(preview.stdout.split())
    done = crawled.run("rescore", "--undo")
    assert done.stdout == preview.stdout
    for change in ["'wicket' goes from 2 back to 1", "'googly' is taken out", "limit goes back to 0.5"]:
        assert change in preview.stderr
        assert done.stderr.index(change) < done.stderr.index("The files as they were are in undone/")
    (copy,) = crawled.path.glob("undone/*/cricket.csv")
    assert copy.read_text() == edited
    assert "postgresql:" not in copy.with_name("ontocrawl.toml").read_text()
    crawled.api.rescore(restore=2)
    assert (crawled.path / "cricket.csv").read_text() == edited


@pytest.mark.parametrize("is_applied", [False, True])
def test_one_domains_part_is_undone_alone(crawled, is_applied):
    (crawled.path / "cricket.csv").write_text("term,weight\nwicket,2\n")
    (crawled.path / "hockey.csv").write_text(hockey := "term,weight\npuck,3\n")
    if is_applied:
        crawled.api.rescore()
    crawled.api.rescore(undo=True, domain="cricket")
    assert (crawled.path / "hockey.csv").read_text() == hockey
    assert weights(crawled) == {"wicket": 1, "puck": 3 if is_applied else 1}
    with pytest.raises(InputError, match="changed hockey, not cricket"):
        crawled.api.rescore(undo=True, domain="cricket")
    crawled.api.rescore(undo=True)
    assert read_weights(crawled.path / "hockey.csv", print)[0].weight == weights(crawled)["puck"] == 1


def test_a_domain_that_undo_removed_comes_back_with_its_seeds_and_share(crawled):
    (crawled.path / "spin.csv").write_text("term,weight\ngoogly,1\n")
    crawled.settings["domains"]["spin"] = {"weights": "spin.csv"}
    crawled.set().api.rescore()
    crawled.settings["domains"]["spin"]["seeds"] = [f"{SITE}/later"]
    before = settings(crawled.set(shares={"spin": 2}))
    (undone,) = [row["undone"] for row in crawled.api.rescore(undo=True) if row["undone"]]
    assert undone == [
        f"ontocrawl.toml: the domain spin is removed, with its seeds: {SITE}/later",
        "ontocrawl.toml: the share 'spin' is removed",
    ]
    crawled.api.rescore(restore=2)
    assert settings(crawled) == before


@pytest.mark.parametrize("damage", [b"", b"PK\x03\x04 cut short", None])
def test_a_ruined_table_is_put_back_whole(crawled, damage):
    table = crawled.path / "cricket.csv"
    before = table.read_bytes()
    table.unlink() if damage is None else table.write_bytes(damage)
    crawled.api.rescore(undo=True)
    assert table.read_bytes() == before


def test_an_undo_that_cannot_reach_its_version_writes_nothing(crawled):
    ontology = crawled.path / "o.ttl"
    ontology.write_text(start := "@prefix owl: <http://www.w3.org/2002/07/owl#> . <#Googly> a owl:Class .")
    crawled.settings["domains"]["spin"] = {"ontology": "o.ttl"}
    crawled.set().api.rescore()
    ontology.write_text(f"{start} <#Doosra> a owl:Class .")
    (crawled.path / "cricket.csv").write_text("term,weight\nwicket,2\n")
    before = files(crawled)
    with pytest.raises(InputError, match="an ontology that has changed"):
        crawled.api.rescore(undo=True)
    written = {path for path, _ in files(crawled).items() ^ before.items()}
    assert written <= set(crawled.path.glob(".compiled/*.json"))  # any reading of a changed ontology renews its caches


def test_an_edit_of_newly_compiled_tables_is_undone_in_them(crawled):
    (crawled.path / "o.ttl").write_text("@prefix owl: <http://www.w3.org/2002/07/owl#> . <#Googly> a owl:Class .")
    crawled.settings["domains"]["spin"] = {"ontology": "o.ttl"}
    crawled.set().api.rescore()
    crawled.api.compile()
    header, row = cells(table := crawled.path / "weight_tables/o.weights.csv")
    save_cells(table, [[*header, "note"], ["googly", "7", "", "ask Li"]])
    crawled.api.rescore(undo=True)
    assert cells(table)[1] == [*row, "ask Li"]
    assert crawled.api.compile()[0]["edits_kept"] == 0


def test_two_tables_in_one_workbook_both_go_back(crawled):
    book = openpyxl.load_workbook(path := save_cells(crawled.path / "both.xlsx", [["term", "weight"], ["wicket", 1]]))
    first, second = book.active, book.create_sheet("synonyms")
    second.append(["term", "synonym"])
    second.append(["wicket", "stumps"])
    book.save(path)
    crawled.settings["domains"]["cricket"] |= {"weights": path.name, "syntable": path.name}
    crawled.set().api.rescore()
    first["B2"], second["B2"], book.create_sheet("plans")["A1"] = 2, "sticks", "ask Li"
    book.save(path)
    crawled.api.rescore(undo=True)
    assert [cells(path, title)[-1] for title in book.sheetnames] == [["wicket", "1"], ["wicket", "stumps"], ["ask Li"]]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("layout", [WEIGHT_TABLE, SYNTABLE], ids=["weights", "syntable"])
def test_any_edit_of_rows_is_taken_back_under_the_latest_notes(tmp_path, suffix, layout):
    path, chance = tmp_path / f"table{suffix}", random.Random(1)
    second, values = ("weight", "123") if layout is WEIGHT_TABLE else ("synonym", ["ball", "stump", "ball; stick"])

    def read():
        return {each[:2] for each in (read_weights(path, print) if layout is WEIGHT_TABLE else read_synonyms(path))}

    def write(note):
        terms = chance.sample(["bat", "bail", "crease", "over", "pitch", "yorker"], chance.randint(1, 6))
        save_cells(
            path, [["term", second, "note"], *([each, chance.choice(values), f"{note}\n{each}"] for each in terms)]
        )
        return terms

    for _ in range(25):
        old = write("old")
        earlier, wanted = path.read_bytes(), read()
        new = write("new")
        path.write_bytes(restore_rows(path.read_bytes(), earlier, path, layout).data)
        assert read() == wanted
        notes = {(row[0], "".join(row[2].split())) for row in cells(path)[1:] if row[0]}
        assert {(term, f"old{term}") for term in {*old} - {*new}} <= notes
        if layout is WEIGHT_TABLE:
            assert {(term, f"new{term}") for term in {*old} & {*new}} <= notes


def test_a_synonym_can_be_added_after_the_first_was_undone(crawled, client):
    saved = client.submit(client.get("/tune"), "#edit", {"synonyms:wicket": "googly"})
    applied = client.submit(saved, "form.decide")
    assert "cricket.syntable.csv: the file moves to undone/" in words(applied, "form.undo")
    undone = client.submit(applied, "form.undo")
    assert not list(crawled.path.glob("weight_tables/*.csv"))

    # The first release left such a file behind.
    (left := crawled.path / "weight_tables/cricket.syntable.csv").write_text("term,synonym\nwicket,googly\n")
    client.submit(undone, "#edit", {"synonyms:wicket": "stumps"})
    assert read_synonyms(crawled.path / settings(crawled)["domains"]["cricket"]["syntable"]) == (("wicket", "stumps"),)
    assert read_synonyms(left) == (("wicket", "googly"),)


def test_a_pages_undo_keeps_to_its_domain_and_to_what_it_showed(crawled, client):
    (crawled.path / "spin.csv").write_text("term,weight\ngoogly,1\n")
    crawled.settings["domains"]["spin"] = {"weights": "spin.csv"}
    crawled.set()
    saved = client.submit(client.get("/tune", domain="cricket"), "#edit", {"weight:wicket": "2"})
    assert words(saved, "form.undo li") == "cricket.csv: 'wicket' goes from 2.0 back to 1"
    assert not client.submit(saved, "form.undo").css("form.undo")
    assert (crawled.path / "cricket.csv").read_text() == "term,weight\nwicket,1\n"

    shown = client.get("/tune", domain="spin")
    crawled.settings["domains"]["spin"]["seeds"] = [f"{SITE}/later"]
    before = files(crawled.set())
    refused = client.submit(shown, "form.undo")
    assert "nothing was undone" in words(refused, "#messages")
    assert files(crawled) == before
    assert f"spin is removed, with its seeds: {SITE}/later" in words(refused, "form.undo")
    client.submit(refused, "form.undo")
    assert list(settings(crawled)["domains"]) == ["cricket", "hockey"]


def test_a_removed_domain_is_brought_back_from_another_page(crawled, client):
    before = settings(crawled)
    client.post("/setup/remove", {"domain": "hockey"})
    shown = client.get("/tune")
    assert words(shown, "form.undo button") == "Bring back hockey"
    client.submit(shown, "form.undo")
    assert settings(crawled) == before


def test_a_second_save_keeps_synonyms_changed_meanwhile(crawled, client):
    syntable = crawled.path / "synonyms.csv"
    syntable.write_text("term,synonym\nwicket,stumps\nwicket,sticks\nwicket,timber\n")
    crawled.settings["domains"]["cricket"]["syntable"] = syntable.name
    crawled.set()
    shown = client.get("/tune")
    syntable.write_text("term,synonym,note\nwicket,stumps,\nwicket,sticks,\nwicket,castle,from Li\n")
    refused = client.submit(shown, "#edit", {"synonyms:wicket": "stumps; timber; pegs"})
    with syntable.open("a") as file:
        file.write("wicket,poles,\n")
    client.submit(client.submit(refused, "#edit"), "#edit")
    assert [row[1:] for row in cells(syntable)[1:]] == [
        ["stumps", ""],
        ["castle", "from Li"],
        ["poles", ""],
        ["pegs", ""],
    ]
