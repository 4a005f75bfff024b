"""`compile` on a project whose ontology and tables have both changed."""

import shutil

import pytest

from crawler import InputError, Project
from crawler.core.tables import read_synonyms, read_weights

SETTINGS = '[domains.cricket]\nontology = "o.ttl"\nweights = "w.csv"\nsyntable = "s.csv"\n'


class Desk:
    """A project with the terms bat (synonym: blade), ball and bail."""

    def __init__(self, folder):
        self.folder, self.weights_file, self.syntable = folder, folder / "w.csv", folder / "s.csv"
        (folder / "ontocrawl.toml").write_text(SETTINGS)
        self.compile()

    def compile(self, *, synonyms=("blade",), **changes):
        """A weight of None takes the concept out of the ontology."""
        weights = {"bat": 0.5, "ball": 0.2, "bail": 0.9} | changes
        lines = ["@prefix : <https://example.org/o#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> ."]
        lines += [f":{name} a skos:Concept ; :weight {each} ." for name, each in weights.items() if each is not None]
        lines += [f':bat skos:altLabel "{name}" .' for name in synonyms]
        (self.folder / "o.ttl").write_text("\n".join(lines))
        return Project(self.folder).compile()[0]

    def edit(self, path, old, new):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    @property
    def weights(self):
        return {term.term: term.weight for term in read_weights(self.weights_file, pytest.fail)}

    @property
    def synonyms(self):
        return {row.synonym for row in read_synonyms(self.syntable)}

    @property
    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*.csv")}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def test_untouched_rows_follow_the_ontology(desk):
    report = desk.compile(bat=0.6, ball=None, stump=1, synonyms=["willow"])
    assert (desk.weights, desk.synonyms) == ({"bat": 0.6, "bail": 0.9, "stump": 1}, {"willow"})
    assert [report[key] for key in ("added", "removed", "reweighted", "edits_kept")] == [1, 1, 1, 0]


def test_an_edited_weight_wins_every_time(desk):
    desk.edit(desk.weights_file, "ball,0.2", "ball,0.7")
    for weight in (0.2, 0.3, 0.3, None, 0.4):
        assert desk.compile(ball=weight)["edits_kept"] == 1
        assert "ball,0.7,set by the curator" in desk.weights_file.read_text()


def test_deletions_win_every_time(desk):
    desk.edit(desk.weights_file, "ball,0.2,stated in the ontology\n", "")
    desk.edit(desk.syntable, "bat,blade\n", "")
    for weight in (0.2, 0.3, 0.4):
        desk.compile(ball=weight, bat=weight, synonyms=["blade", "willow"])
        assert (desk.weights, desk.synonyms) == ({"bail": 0.9, "bat": weight}, {"willow"})


def test_additions_win_over_the_ontologys_own(desk):
    desk.edit(desk.weights_file, "bat,", "Stumps,0.1,mine\nbat,")
    desk.edit(desk.syntable, "bat,blade", "bat,blade\nball,cherry")
    desk.compile(stump=1, ball=None)
    assert desk.weights == {"bail": 0.9, "Stumps": 0.1, "bat": 0.5, "ball": 0.2}
    assert desk.synonyms == {"blade", "cherry"}


def test_a_deleted_term_gets_no_new_synonyms(desk):
    desk.edit(desk.weights_file, "bat,", "# bat,")
    desk.compile(synonyms=["blade", "willow"])
    assert ("bat" in desk.weights, "willow" in desk.synonyms) == (False, False)


def test_saving_from_a_spreadsheet_is_no_edit(desk):
    desk.weights_file.write_bytes("Term;Weight\r\nBall;0,20\r\nBat;0,5\r\nBail;0,9\r\n".encode("utf-16"))
    before = desk.files
    assert desk.compile()["edits_kept"] == 0
    assert desk.files == before
    desk.compile(bat=0.6)
    assert list(desk.weights.items()) == [("Ball", 0.2), ("Bat", 0.6), ("Bail", 0.9)]


def test_the_curators_notes_survive(desk):
    desk.weights_file.write_text("term,weight,reason,,by\nbat,0.5,my reason,ask,Asha\nball,0.2,,,,unsure\n")
    desk.syntable.write_text("term,synonym,source\nbat,blade,Wisden\n")
    desk.compile(bat=0.6, synonyms=["blade", "willow"])
    assert desk.weights_file.read_text().splitlines() == [
        "term,weight,reason,,by",
        "bat,0.6,my reason,ask,Asha",
        "ball,0.2,stated in the ontology,,,unsure",
    ]
    assert desk.syntable.read_text() == "term,synonym,source\nbat,blade,Wisden\nbat,willow,\n"


def test_missing_tables_are_written_afresh(desk):
    before = desk.files
    desk.weights_file.unlink()
    desk.syntable.unlink()
    desk.compile()
    assert desk.files == before


def test_without_a_base_every_row_is_the_curators(desk):
    shutil.rmtree(desk.folder / ".compiled")
    desk.compile(bat=0.6, ball=None, stump=1)
    assert desk.weights == {"bail": 0.9, "bat": 0.5, "ball": 0.2, "stump": 1}


@pytest.mark.parametrize(("cell", "stated"), [("heavy", 0.6), ("0.2", '"heavy"')])
def test_a_bad_table_or_ontology_changes_nothing(desk, cell, stated):
    desk.edit(desk.weights_file, "0.2", cell)
    before = desk.files
    with pytest.raises(InputError, match="not a number"):
        desk.compile(bat=stated)
    assert desk.files == before


@pytest.mark.parametrize(("own", "shared"), [("w.csv", "s.csv"), ("s.csv", "w.csv")])
def test_two_ontologies_cannot_share_a_table(desk, own, shared):
    other = SETTINGS.replace("cricket", "other").replace("o.ttl", "other.ttl").replace(own, "other.csv")
    (desk.folder / "ontocrawl.toml").write_text(SETTINGS + other)
    with pytest.raises(InputError, match=f"{shared}: two ontologies would compile into this file"):
        desk.compile()


def test_tables_that_the_settings_do_not_name_are_warned_of(desk, caplog):
    (desk.folder / "ontocrawl.toml").write_text('[domains.cricket]\nontology = "o.ttl"\n')
    desk.compile()
    assert (desk.folder / "weight_tables" / "o.weights.csv").exists()
    assert 'weights = "weight_tables/o.weights.csv"' in caplog.text
