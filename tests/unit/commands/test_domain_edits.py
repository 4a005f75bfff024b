"""Domains and seeds come and go."""

import json

import openpyxl
import pytest

from crawler import InputError, Project
from crawler.commands.setup.domains import add_starter, remove_domain, room_for
from crawler.commands.setup.seed_lists import add_seeds, project_seeds
from crawler.commands.setup.seed_removal import remove_seed
from crawler.inputs.seeds import read_seeds
from crawler.inputs.settings import FILE_NAME, read_settings


def write_settings(folder, names, crawl=""):
    domains = "".join(f'[domains.{json.dumps(name)}]\nweights = "terms.csv"\n' for name in names)
    (folder / FILE_NAME).write_text(f"[crawl]\n{crawl}\n{domains}")


@pytest.mark.parametrize(
    "shares",
    [
        'shares = { "cricket/in" = 3, crickets = 2, cricket = 1 }',
        '[crawl.shares]\n"cricket/in" = 3\ncrickets = 2\ncricket = 1',
        'shares."cricket/in" = 3\nshares.crickets = 2\nshares.cricket = 1',
    ],
)
def test_a_removed_domain_takes_its_shares_along(tmp_path, shares):
    write_settings(tmp_path, ["cricket", "crickets"], shares)
    assert remove_domain(tmp_path, "cricket") == ["cricket/in", "cricket"]
    settings = read_settings(tmp_path)
    assert (list(settings.domains), settings.crawl.shares) == (["crickets"], {"crickets": 2})


@pytest.mark.parametrize("by_hand", [True, False])
def test_domains_of_like_names_keep_their_seeds_apart(tmp_path, by_hand):
    names = ["a b", "a_b", "a.b", "x" * 60 + "1", "x" * 60 + "2"]
    write_settings(tmp_path, names)
    for number, name in enumerate(names):
        add_seeds(tmp_path, name, {f"http://site.example.com/{number}": ""}, by_hand=by_hand)
    for number, domain in enumerate(read_settings(tmp_path).domains.values()):
        (entry,) = domain.seeds
        assert list(read_seeds(entry, tmp_path, FILE_NAME)) == [f"http://site.example.com/{number}"]


A, B, C = (f"http://site.example.com/{name}" for name in "abc")


def seeds_of(folder, name):
    return [url for entry in read_settings(folder).domains[name].seeds for url in read_seeds(entry, folder, FILE_NAME)]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_empty_project_has_no_starters_and_takes_a_first_domain(tmp_path):
    project = Project(tmp_path).init(empty=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ontocrawl.id", FILE_NAME]
    for command in (project.check, project.crawl, project.discover):
        with pytest.raises(InputError, match="there is no domain"):
            command()
    add_starter(tmp_path, "hockey")
    assert [row["domain"] for row in project.check()] == ["hockey"]


def test_a_removed_domain_can_be_added_again_and_starts_afresh(tmp_path):
    Project(tmp_path).init(empty=True)
    add_starter(tmp_path, "hockey")
    table = tmp_path / "weight_tables/hockey.weights.csv"
    fresh = table.read_bytes()
    table.write_text("term,weight\nedited,1\n")
    add_seeds(tmp_path, "hockey", {A: ""})
    remove_domain(tmp_path, "hockey")

    before = files_in(tmp_path)
    with pytest.raises(InputError, match="it failed"), room_for(tmp_path, "hockey", {tmp_path / "new.owl": b"x"}):
        raise InputError("it failed")
    assert files_in(tmp_path) == before

    add_starter(tmp_path, "hockey")
    add_seeds(tmp_path, "hockey", {B: ""})
    assert table.read_bytes() == fresh
    assert {A, B} & set(seeds_of(tmp_path, "hockey")) == {B}
    assert "edited" in next(tmp_path.glob("undone/*/weight_tables/hockey.weights.csv")).read_text()


def test_a_new_domain_never_takes_the_table_of_another(tmp_path):
    (tmp_path / FILE_NAME).write_text('[domains."a b"]\nweights = "weight_tables/a_b.weights.csv"\n')
    with pytest.raises(InputError, match="belongs to the domain 'a b'"), room_for(tmp_path, "a_b"):
        pass


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("s.txt", f"# Mine\r\n{A}  # not {B}\r\nHTTP://Site.example.com/b\r\n{C}", f"# Mine\r\n{A}  # not {B}\r\n{C}"),
        ("s.csv", f'\ufeffname;url\nA;{A}\nB;"{B}"\nC;{C}\n', f"\ufeffname;url\nA;{A}\nC;{C}\n"),
        ("s.txt", f"{A}, {B}\n{C}\n", None),
        ("s.xlsx", None, None),
    ],
)
def test_a_deleted_seed_leaves_its_list_or_the_others_are_copied_out(tmp_path, name, text, left):
    if text:
        (tmp_path / name).write_bytes(text.encode())
    else:
        book = openpyxl.Workbook()
        for url in (A, B, C):
            book.active.append([url])
        book.save(tmp_path / name)
    before = (tmp_path / name).read_bytes()
    (tmp_path / FILE_NAME).write_text(f'[domains.d]\nweights = "t.csv"\nseeds = ["{name}", "{B}"]\n')
    remove_seed(tmp_path, "d", B)
    assert seeds_of(tmp_path, "d") == [A, C]
    assert (tmp_path / name).read_bytes() == (left.encode() if left else before)
    with pytest.raises(InputError, match="no longer a seed"):
        remove_seed(tmp_path, "d", B)


def test_a_seed_in_a_shared_list_stays_for_the_others(tmp_path):
    (tmp_path / "s.txt").write_text(f"{A}\n{B}\n")
    domains = "".join(f'[domains.{name}]\nweights = "t.csv"\nseeds = "s.txt"\n' for name in "de")
    (tmp_path / FILE_NAME).write_text(f'[crawl]\nseeds = "{C}"\n{domains}')
    remove_seed(tmp_path, "d", A)
    remove_seed(tmp_path, None, C)
    assert (seeds_of(tmp_path, "d"), seeds_of(tmp_path, "e")) == ([B], [A, B])
    assert C not in project_seeds(tmp_path, read_settings(tmp_path))
