"""Seed lists, and the entries of a `seeds` setting."""

import pytest

from crawler import InputError, Project
from crawler.inputs.seeds import read_seeds

A, B = "https://example.org/", "https://example.net/a,b"


def read(folder, content, name="seeds.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_seeds(name, folder, "settings")


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"{A}\r\n{B}\r\n".encode("utf-16"),
        f"\ufeff  {A}  \n\n\u200b{B}\n",
        f"# Seeds, by country\n{A} # home\n#{A}old\n{B}#top",
        f"# Seeds\n{A} # home\n{B}",
        f"example.org\n# Links\n{B}",
        f"URLs:\n{A} # home\n{B}",
        f"{A}, {B}",
        f"{A}\t{B}",
        f"{A}\tHome page\n{B}\tMore",
        f'"{A}",\n<{B}>',
        f"“{A}”\n{B}",
        f"```\n{A}\n{B}\n```",
        "HTTPS://EXAMPLE.ORG:443\nexample.net/a,b?utm_source=x",
        f'name,URL,rank\n"Home, sweet",{A},1\nNone,,2\nMore,"{B}",3',
        f"name,url\nHome,{A}\nMore,{B}",
        f"# url;name\n{A};Home\n{B};More",
        f"# From {A}list\nMy seeds\nLink;Name\n{A};Home\n{B};More",
    ],
)
def test_however_a_list_is_saved_it_reads_the_same(tmp_path, content):
    assert read(tmp_path, content) == [A, B]


def test_a_url_is_never_taken_for_a_header(tmp_path):
    assert read(tmp_path, f"{A}a,link\n{B}") == [f"{A}a,link", B]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cricket", "'cricket' is not a web address. Write one like"),
        ("ftp://example.org/", "not a web address"),
        ("example.org,example.net", "not a web address"),
        ("ftp://me:secret@example.org/", "'ftp://example.org/' is not"),
        (f"{A} Home page", "unclear where the URL ends. Put # before a remark"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=rf"seeds\.txt, line 3: .*{message}"):
        read(tmp_path, f"# Mine\n{A}\n{line}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [(f"{A},Home", "line 1: .*Add a header row"), (f"url,name\n{B},More", "line 2: .*more cells than the header")],
)
def test_an_ambiguous_csv_row_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"seeds\.csv, {message}"):
        read(tmp_path, content, "seeds.csv")


def test_an_empty_list_is_warned_of(tmp_path, caplog):
    assert read(tmp_path, "# To do\n") == []
    assert "seeds.txt: this seed list has no URLs" in caplog.text


def test_an_entry_is_a_url_or_a_file(tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "example.org").write_text(B)
    assert read_seeds(A, tmp_path, "settings") == read_seeds("example.org", tmp_path, "settings") == [A]
    assert read_seeds("example.org", tmp_path / "lists", "settings") == [B]
    assert read_seeds("lists\\example.org", tmp_path, "settings") == [B]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("seeds.txt", r"seeds\.txt: no such seed list. Create it"),
        ("notes.md", "no such seed list"),
        ("htp://example.org/", "^settings: .*not a web address"),
        ("", "^settings: '' is neither"),
        ("seeds\new.txt", "^settings: .*write / for"),
        ("a\0b", "^settings: .*is neither"),
        ("x" * 300, "cannot read this seed list"),
    ],
)
def test_a_bad_entry(tmp_path, entry, message):
    with pytest.raises(InputError, match=message):
        read_seeds(entry, tmp_path, "settings")


@pytest.mark.parametrize(("name", "head"), [("seeds.txt", "# Mine\n"), ("seeds.csv", "url,name\n")])
def test_bad_lines_are_reported_together(tmp_path, name, head):
    with pytest.raises(InputError, match=r"^2 seeds cannot be read:\n.*line 2: 'ftp://a'.*\n.*line 4: 'ftp://b'.*$"):
        read(tmp_path, f"{head}ftp://a\n{A}\nftp://b\n", name)


def test_so_are_those_of_several_lists_up_to_a_limit(tmp_path):
    (tmp_path / "w.csv").write_text("term,weight\nbat,1\n")
    (tmp_path / "long.txt").write_text("ftp://a\n" * 150)
    settings = '[crawl]\nseeds = ["long.txt"]\n[domains.a]\nweights = "w.csv"\nseeds = ["ftp://b", "lost.txt"]\n'
    (tmp_path / "ontocrawl.toml").write_text(settings)
    with pytest.raises(InputError, match=r"(?s)^152 seeds.*ftp://b.*lost\.txt.*line 98:[^\n]*\n  There are 52 more"):
        Project(tmp_path).check()
