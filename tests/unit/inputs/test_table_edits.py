"""Changing a curator's tables in place."""

import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart
from openpyxl.comments import Comment

from crawler import InputError
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs import tables
from crawler.inputs.table_edits import add_rows, read_tables, replace_rows
from crawler.text.words import term_pattern
from tests.unit.inputs.test_workbooks import patched, workbook
from tests.unit.ontology.test_merge import SETTINGS, SmallProject


def rows(path, title):
    return [list(row) for row in openpyxl.load_workbook(path)[title].values]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_added_rows_keep_a_files_form(tmp_path, encoding):
    weights, syntable = tmp_path / "w.csv", tmp_path / "s.csv"
    start = 'My table\r\nBy;Weight;Term\r\n# kit\r\n"Asha\r\nRao";0,5;Bats\r\n'
    weights.write_bytes(f"{start}Li;0,2;café\r\n;1;bail\r\n;1,7;Total".encode(encoding))
    add_rows(weights, syntable, [Term("café", 1.125), Term("=googly", 0.9, "suggested")], [Synonym("bat", "blade")])
    assert weights.read_bytes() == f"{start}Li;1,1250;café\r\n;1;bail\r\n;0,9;'=googly\r\n".encode(encoding)
    add_rows(weights, syntable, [], [Synonym("BAT", "Blades"), Synonym("bail", "timber")])
    assert syntable.read_text() == "term,synonym\nBats,blade\nbail,timber\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_an_edit_keeps_the_byte_order(tmp_path, encoding):
    (tmp_path / "w.csv").write_text("\ufeffterm,weight\nbat,1\n", encoding)
    add_rows(tmp_path / "w.csv", None, [Term("bail", 2)], [])
    assert (tmp_path / "w.csv").read_text(encoding) == "\ufeffterm,weight\nbat,1\nbail,2\n"


def test_replaced_rows_keep_their_notes(tmp_path):
    weights, syntable = tmp_path / "w.csv", tmp_path / "s.csv"
    weights.write_text('term,weight,by\nbat,50%,Asha\nball,1,"Li\nWei"\nno ball,1,Sam\nno-balls,2,Jo\n')
    syntable.write_text('term,synonym,by\nbat,"blade, willow, wand",Asha\nball,cherry,Li\n')
    wanted = Tables((Term("bat", 0.5), Term("no ball", 3)), (Synonym("bat", "blade"), Synonym("bat", "wand")))
    replace_rows(weights, syntable, wanted)
    assert weights.read_text() == "term,weight,by\nbat,50%,Asha\nno ball,3,Sam\n"
    assert syntable.read_text() == "term,synonym,by\nbat,blade; wand,Asha\n"


@pytest.mark.parametrize(
    ("syntable", "term", "synonym", "message"),
    [
        (None, Term("bail", 1), Synonym("bat", "blade"), "no syntable"),
        ("s.csv", Term("bail", 1), Synonym("ball", "cherry"), "'ball' is not a term"),
        ("s.csv", Term("bail", float("nan")), Synonym("bat", "blade"), "not a number"),
        ("s.csv", Term(" ", 1), Synonym("bat", "blade"), "no term"),
    ],
)
def test_a_bad_addition_changes_nothing(tmp_path, syntable, term, synonym, message):
    (tmp_path / "w.csv").write_text("term,weight\nbat,1\n")
    with pytest.raises(InputError, match=message):
        add_rows(tmp_path / "w.csv", syntable and tmp_path / syntable, [term], [synonym])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["term,weight\nbat,1\n"]


def test_a_workbook_keeps_its_formulas_and_their_values(tmp_path):
    table = [["term", "weight"], ["ball", 1], ["bat", "=notes!A1/2"], ['="bail"', 2]]
    path = workbook(tmp_path / "t.xlsx", notes=[[0.5]], table=table)
    patched(path, b"/2</f><v />", b"/2</f><v>0.25</v>")
    patched(path, b'><f>"bail"</f><v />', b' t="str"><f>"bail"</f><v>bail</v>')
    wanted = Tables((Term("bat", 0.25), Term("bail", 3), Term("=googly", 1)), (Synonym("bat", "blade"),))
    replace_rows(path, path, wanted)
    assert read_tables(path, path, pytest.fail) == wanted
    assert rows(path, "table")[1:] == [[None, None], ["bat", "=notes!A1/2"], ['="bail"', 3], ["=googly", 1]]


def test_recompiling_into_a_workbook_that_was_saved_from_the_csv(tmp_path):
    desk = SmallProject(tmp_path)
    table = [["Cricket"], ["Term", "Weight", "By"], ["ball", 0.2], ["bat", 0.7, "Asha"]]  # bail is deleted
    desk.weights_file = workbook(tmp_path / "w.xlsx", table=table, notes=[["Keep me"]])
    (tmp_path / "ontocrawl.toml").write_text(SETTINGS.replace("w.csv", "w.xlsx"))
    desk.compile(ball=None, bat=0.6, stump=1)
    assert rows(desk.weights_file, "table")[1:] == [table[1], ["bat", 0.7, "Asha"], ["stump", 1, None]]
    assert rows(desk.weights_file, "notes") == [["Keep me"]]
    before = desk.weights_file.read_bytes()
    desk.compile(ball=None, bat=0.6, stump=1)
    assert desk.weights_file.read_bytes() == before


def test_one_new_workbook_takes_both_tables(tmp_path):
    desk = SmallProject(tmp_path)
    (tmp_path / "ontocrawl.toml").write_text(SETTINGS.replace("w.csv", "t.xlsx").replace("s.csv", "t.xlsx"))
    desk.weights_file = desk.syntable = tmp_path / "t.xlsx"
    desk.compile()
    desk.compile(ball=None, synonyms=["willow"])
    assert (desk.weights, desk.synonyms) == ({"bail": 0.9, "bat": 0.5}, {"willow"})


NAMES = st.sampled_from(["bat", "café", "# of runs", "-1 run", '12" single', "LBW", "lbw", "1.125"])
TABLES = st.builds(
    lambda weights, pairs: Tables(
        tuple(Term(name, weight, reason) for name, (weight, reason) in ({"ball": (1, "")} | weights).items()),
        tuple(Synonym(*pair) for pair in pairs),
    ),
    st.dictionaries(NAMES, st.tuples(st.sampled_from([0, 0.5, -1.125, 1250, 1e-7]), st.sampled_from(["", "a; b"]))),
    st.sets(st.tuples(NAMES, NAMES), max_size=4),
)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@settings(max_examples=15, deadline=None, database=None)
@given(st.lists(TABLES, min_size=2, max_size=3))
def test_files_say_what_they_were_told(tmp_path_factory, suffix, versions):
    folder = tmp_path_factory.mktemp("tables")
    weights, syntable = folder / f"w{suffix}", folder / f"s{suffix}"
    if suffix == ".csv":
        weights.write_text("term;weight;reason\nbat;0,5\nball;1,125\n")
    for wanted in versions:
        replace_rows(weights, syntable, wanted)
        found = read_tables(weights, syntable, pytest.fail)
        assert (sorted(found.terms), sorted(found.synonyms)) == (sorted(wanted.terms), sorted(wanted.synonyms))


@pytest.mark.parametrize("extra", [None, "chart", "text box", "sparkline"])
def test_a_workbook_that_would_lose_something_is_kept_first(tmp_path, caplog, extra):
    (tmp_path / "ontocrawl.toml").touch()
    (tmp_path / "tables").mkdir()
    book, saved, path = openpyxl.Workbook(), io.BytesIO(), tmp_path / "tables/t.xlsx"
    for row in (["term", "weight"], ["owl", 1]):
        book.active.append(row)
    book.active["A2"].comment = Comment("A note, which survives", "Ann")
    if extra == "chart":
        book.active.add_chart(BarChart())
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            data = source.read(name).replace(b"</chartSpace>", b"<extLst/></chartSpace>")
            if extra == "sparkline":
                data = data.replace(b"</worksheet>", b'<extLst><ext uri="{05C60535}"/></extLst></worksheet>')
            target.writestr(name, data)
        if extra == "text box":
            target.writestr("xl/drawings/drawing1.xml", "<wsDr><sp>Mine</sp></wsDr>")
    original = path.read_bytes()
    add_rows(path, None, [Term("wren", 1)], [])
    copies = list(tmp_path.glob("undone/*/tables/t.xlsx"))
    assert [copy.read_bytes() for copy in copies] == [original] * bool(extra)
    assert [str(copy.parents[1]) in caplog.text for copy in copies] == [True] * bool(extra)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_synonym_may_hold_a_separator(tmp_path, suffix):
    weights, syntable = tmp_path / f"w{suffix}", tmp_path / f"s{suffix}"
    rows = [Synonym("bat", name) for name in ("bat, cricket", "t(9;22)", "a|b", "1,2-diol", r"a\,b", r"a\b")]
    add_rows(weights, syntable, [Term("bat", 1)], rows[:2])
    add_rows(weights, syntable, [], rows[2:])
    assert list(tables.read_synonyms(syntable)) == rows


def test_an_escaped_comma_needs_no_quotation_marks(tmp_path):
    (tmp_path / "s.csv").write_text("term,synonym\nangina,pain\\, chest; stenocardia\n")
    assert [row.synonym for row in tables.read_synonyms(tmp_path / "s.csv")] == ["pain, chest", "stenocardia"]


@pytest.mark.parametrize(
    "name", ["No-Balls", "DNS", "CPUs", "(C++),", "Straße's", "東京 tower", "™", "-", "a\nb", "İ."]
)
@pytest.mark.parametrize("case_counts", [True, False])
def test_a_terms_key_is_that_of_its_pattern(name, case_counts):
    pattern = term_pattern(name, case_counts=case_counts)
    assert tables.term_key(name, case_counts=case_counts) == (pattern.key if pattern else "")


@pytest.mark.parametrize(
    ("formula", "is_stale"),
    [
        ("=$B$2*2", True),
        ("=MAX(B1:B2)", True),
        ("='my notes'!A1", True),
        ("=heaviest", True),
        ("=B3*2", False),
        ("='my notes'!B2", False),
        ("=1/4", False),
    ],
)
def test_a_weight_whose_formula_uses_an_edited_one_is_named(tmp_path, caplog, formula, is_stale):
    table = [["term", "weight"], ["ball", 1], ["bat", 1], ["bail", formula]]
    path = workbook(tmp_path / "t.xlsx", table=table, **{"my notes": [["=table!B2"]]})
    patched(path, b"</f><v />", b"</f><v>2</v>")
    add_rows(path, None, [Term("ball", 3)], [])
    assert ("these weights stay as they were: 'bail' (2)" in caplog.text) == is_stale
