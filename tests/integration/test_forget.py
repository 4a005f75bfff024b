"""forget finds a page in any spelling or fails, and leaves no copy of it."""

import psycopg
import pytest
import requests

from crawler import DatabaseError, InputError
from crawler.core import spellings
from crawler.store.server import erasing
from crawler.store.server.embedded.server import EmbeddedServer
from tests.support.servers import page, redirect, reply
from tests.support.workbench import Client, serving

pytestmark = pytest.mark.slow

SITE, WWW = "http://site.example.com", "http://www.site.example.com"
KEPT = {"keep_versions": True}


def crawl(project, web, pages):
    web.pages |= pages | {f"{SITE}/": page("wicket at home", *pages)}
    project.crawl(f"{SITE}/", refresh=KEPT)
    return project.api


def holders(project, word):
    query = "SELECT url FROM pages WHERE text ~ %s UNION SELECT url FROM _old_page JOIN _url USING (id) WHERE text ~ %s"
    return set(project.column(query, word, word))


def test_a_page_is_found_in_any_spelling(project, web):
    typed = {
        f"{SITE}/scheme": "https://site.example.com/scheme",
        f"{SITE}/bare": f"{WWW}/bare",
        f"{WWW}/with": f"{SITE}/with",
        f"{SITE}/slash/": f"{SITE}/slash",
        f"{SITE}/none": "www.site.example.com/none/",
        f"{SITE}/folder/index.html": f"{SITE}/folder",
        f"{SITE}/a_(b)": f"{SITE}/a_%28b%29",
        f"{SITE}/q?a=1&b=x+y": f"{SITE}/q?b=x%20y&a=1",
        "http://other.example.org/": "www.other.example.org",
    }
    spared = {f"{SITE}/q?a=2&b=x+y", f"{SITE}/slash/more", f"{SITE}/Scheme", "http://blog.other.example.org/"}
    api = crawl(project, web, {url: page(f"wicket at {url}") for url in [*typed, *spared]})
    assert [row["pages_deleted"] for row in api.forget(*typed.values())] == [1] * len(typed)
    assert project.repository() == {f"{SITE}/", *spared}

    api.db_reset()
    web.log.clear()
    web.pages[f"{SITE}/"] = page("wicket", *typed, f"{WWW}/scheme/", f"{SITE}/slash", *spared)
    project.crawl()
    assert set(web.requested()) == {f"{SITE}/", *spared}

    api.forget(*typed.values(), undo=True)
    assert project.rows("SELECT * FROM forgotten") == []


def test_every_stored_spelling_goes_even_from_a_backup(project, web, tmp_path):
    pages = {url: page(f"wicket secret {url}") for url in (f"{SITE}/a", f"{SITE}/a/", f"{WWW}/a")}
    api = crawl(project, web, pages | {f"{WWW}/a/": redirect(f"{SITE}/")})
    api.db_backup(tmp_path / "before.zip")
    assert api.forget(f"{WWW}/a/")[0]["pages_deleted"] == 3
    api.db_restore(tmp_path / "before.zip", replace=True)
    assert project.column("SELECT url FROM pages") == [f"{SITE}/"]


def test_what_is_not_found_fails_and_changes_nothing(project, web):
    pages = {f"{SITE}/Story?id=1": page("wicket one"), f"{SITE}/two": page("wicket two")}
    api = crawl(project, web, pages | {f"{SITE}/story": reply(status=404), f"{SITE}/lost": redirect("/")})
    assert f"{SITE}/Story?id=1" in project.run("forget", f"{SITE}/two", f"{SITE}/story", status=2).stderr
    for target in (f"{SITE}/three", f"{WWW}/lost", "site.example.net", f"{SITE}:81/two"):
        with pytest.raises(InputError, match="No page is stored"):
            api.forget(target)
    assert (len(project.repository()), project.rows("SELECT * FROM forgotten")) == (3, [])

    assert "will not be fetched" in project.run("forget", f"{SITE}/three", "--missing-ok").stderr
    assert project.column("SELECT name FROM forgotten") == [f"{SITE}/three"]
    assert [api.forget(f"{SITE}/two")[0]["pages_deleted"] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize("asked", ["old", "new"])
def test_a_page_that_has_moved_goes_from_both_addresses(project, web, asked):
    api = crawl(project, web, {f"{SITE}/old": page("wicket secret")})
    web.pages |= {f"{SITE}/old": redirect("/new", 301), f"{SITE}/new": page("wicket secret")}
    api.crawl(refresh_all=True)
    assert holders(project, "secret") == {f"{SITE}/old", f"{SITE}/new"}
    api.forget(f"{SITE}/{asked}")
    assert holders(project, "secret") == set()


def test_versions_that_may_be_of_another_page_are_named(project, web, caplog):
    pages = {"a": "wicket secret", "mirror": "wicket secret", "moved": "wicket draft"}
    api = crawl(project, web, {f"{SITE}/{name}": page(text) for name, text in pages.items()})
    web.pages |= {f"{SITE}/mirror": page("wicket anew"), f"{SITE}/moved": redirect("/a")}
    api.crawl(refresh_all=True)
    api.forget(f"{SITE}/a")
    for name in ("mirror", "moved"):
        assert f"forget them too: {SITE}/{name}" in caplog.text


def test_no_file_of_the_embedded_server_keeps_the_text(new_project, web):
    def files():
        paths = [path for path in EmbeddedServer(project.path).data_folder.rglob("*") if path.is_file()]
        return {path.parent.name for path in paths if b"zyzzyva" in path.read_bytes()}

    project = new_project(embedded=True)
    with project.api as api:
        others = {f"{SITE}/{number}": page(f"wicket number{number}") for number in range(3)}
        crawl(project, web, {f"{SITE}/a": page("wicket zyzzyva", head="<title>zyzzyva</title>")} | others)
        web.pages[f"{SITE}/a"] = page("wicket zyzzyva revised", head="<title>zyzzyva</title>")
        api.crawl(refresh_all=True)
        assert len(api.search("zyzzyva")) == 1
        api.db_backup(project.path / "before.zip")
        with psycopg.connect(api.db_url(), autocommit=True) as connection:
            for statement in ("ANALYZE", "SELECT pg_switch_wal()", "CHECKPOINT"):  # which keeps a segment for reuse
                connection.execute(statement)
    assert "pg_wal" in files()
    api.forget(f"{SITE}/a")
    assert files() == set()
    api.db_restore(project.path / "before.zip", replace=True)
    assert files() == set()
    assert len(api.search("wicket")) == 4


@pytest.mark.parametrize("level", [psycopg.IsolationLevel.READ_COMMITTED, psycopg.IsolationLevel.REPEATABLE_READ])
def test_an_open_transaction_that_keeps_the_text_is_reported(project, web, monkeypatch, level):
    api = crawl(project, web, {f"{SITE}/a": page("wicket secret")})
    with monkeypatch.context() as patch, psycopg.connect(api.db_url()) as reader:
        patch.setattr(erasing, "_PATIENCE_SECONDS", 1)
        reader.isolation_level = level
        reader.execute("SELECT FROM pages")
        with pytest.raises(DatabaseError, match="still in the database's files"):
            api.forget(f"{SITE}/a")
    assert holders(project, "secret") == set()
    assert api.forget(f"{SITE}/a")[0]["pages_deleted"] == 0


def test_the_last_suggestions_do_not_keep_its_words(project, web):
    texts = {f"{SITE}/{number}": page(f"A wicket for Zanzibar, number {number}.") for number in range(4)}
    api = crawl(project, web, texts | {f"{SITE}/other{number}": page(f"Soup {number}.") for number in range(8)})
    api.suggest("cricket", kind="missing")
    cache = project.path / ".suggested.json"
    assert "zanzibar" in cache.read_text().lower()
    api.forget(*texts)
    assert not cache.exists()


def test_the_workbench_drops_its_export(project, web):
    api = crawl(project, web, {f"{SITE}/a": page("wicket secret")})
    with serving(project) as address:
        client = Client(address)
        download = (
            client.origin + client.post("/explore/export").css_first('a[href^="/explore/export/"]').attributes["href"]
        )
        assert "secret" in requests.get(download).text
        api.forget(f"{SITE}/a")
        assert requests.get(download).status_code == 404


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/a%2Fb", "/a/b"),
        ("/%E9", "/%E8"),
        ("/?a=1&a=2", "/?a=2&a=1"),
        ("/?a=1%26b", "/?a=1&b"),
        ("/myindex.html", "/my"),
    ],
)
def test_what_a_server_tells_apart_is_another_address(one, other):
    assert spellings.address(SITE + one) != spellings.address(SITE + other)
