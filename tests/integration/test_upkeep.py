"""forget, backup and restore, and what status says of a slow crawl."""

import json
import zipfile

import psycopg
import pytest

from crawler import DatabaseError, InputError
from tests.support.projects import wait_until, workers_of
from tests.support.reference import Reference, publish, random_web, stored
from tests.support.servers import page, redirect, reply

SITE, OWNER = "http://site.example.com", "http://www.owner.example.org"


@pytest.fixture
def crawled(project, web):
    web.pages |= {
        f"{SITE}/": page("wicket", "/old", f"{OWNER}/", "http://landowner.example.org/"),
        f"{SITE}/old": redirect("/mine"),
        f"{SITE}/mine": page("wicket confidential"),
        f"{OWNER}/": page("wicket confidential too", f"{SITE}/beyond"),
        f"{SITE}/beyond": page("wicket beyond"),
        "http://landowner.example.org/": page("wicket on land"),
    }
    project.crawl(f"{SITE}/", refresh={"keep_versions": True})
    return project


def all_stored_text(project):
    project.api.db_backup(project.path / "all.zip")
    with zipfile.ZipFile(project.path / "all.zip") as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_forget_removes_every_trace_of_the_text_and_nothing_brings_it_back(crawled, web):
    web.pages[f"{SITE}/mine"] = page("wicket confidential, revised")
    crawled.api.crawl(refresh=True)
    crawled.api.db_backup(crawled.path / "before.zip")
    assert b"confidential" in all_stored_text(crawled)

    result = crawled.run("forget", "HTTP://Site.example.com:80/old#top", "owner.example.org", "--format", "json")
    assert [row["pages_deleted"] for row in json.loads(result.stdout)] == [1, 1]
    assert crawled.column("SELECT bool_and(reachable) FROM pages") == [True]
    assert b"confidential" not in all_stored_text(crawled)
    assert crawled.column("SELECT count(*) FROM _response") == [3]

    web.log.clear()
    crawled.set(seeds=[f"{SITE}/", f"{SITE}/mine", f"{OWNER}/new"]).api.crawl(refresh_all=True, retry_failed=True)
    bans = crawled.rows("SELECT * FROM forgotten ORDER BY name")
    crawled.api.db_restore(crawled.path / "before.zip", replace=True)
    assert b"confidential" not in all_stored_text(crawled)
    assert crawled.rows("SELECT * FROM forgotten ORDER BY name") == bans
    crawled.api.db_reset()
    crawled.crawl()
    assert crawled.repository() == {f"{SITE}/", "http://landowner.example.org/"}
    assert set(web.requested()) == crawled.repository() | {f"{SITE}/beyond"}

    crawled.api.forget("owner.example.org", undo=True)
    crawled.crawl()
    assert {f"{OWNER}/", f"{SITE}/beyond"} <= crawled.repository()


def test_forget_spares_the_page_that_a_removed_one_now_redirects_to_and_names_copies(crawled, web):
    web.pages |= {f"{OWNER}/": redirect(f"{SITE}/"), "http://landowner.example.org/": web.pages[f"{SITE}/mine"]}
    crawled.api.crawl(refresh=True)
    assert crawled.api.forget(f"{OWNER}/") == [{"target": f"{OWNER}/", "pages_deleted": 0}]
    assert "too: http://landowner.example.org/" in crawled.run("forget", f"{SITE}/old").stderr
    crawled.api.forget(f"{SITE}/old", undo=True)
    assert crawled.column("SELECT name FROM forgotten") == [f"{OWNER}/"]


@pytest.mark.parametrize(("target", "problem"), [("org", "many sites"), ("co.uk", "many sites"), ("a b", "neither")])
def test_forget_refuses_a_slip_and_deletes_nothing(project, target, problem):
    with pytest.raises(InputError, match=problem):
        project.api.forget("site.example.com", target)
    assert project.rows("SELECT * FROM forgotten") == []


def everything(project):
    query = "SELECT viewname FROM pg_views WHERE schemaname = current_schema() AND viewname !~ '^_'"
    return {view: sorted(map(repr, project.rows(f"SELECT * FROM {view}"))) for view in project.column(query)}


@pytest.mark.slow
def test_a_backup_carries_a_half_done_crawl_between_servers(new_project, web, tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOCRAWL_POSTGRES_BIN", "bundled")  # another major version than an installed server
    nodes, seeds = random_web(5, 150)
    publish(nodes, web)
    first, embedded, last = (
        new_project(embedded=each).set(seeds=seeds, tolerance=3, max_depth=100) for each in (False, True, False)
    )
    first.api.crawl(max_pages=40)
    first.api.sql("CREATE VIEW b AS SELECT url FROM pages; CREATE VIEW a AS SELECT * FROM b", write=True)
    first.run("db", "backup", tmp_path / "one.zip")
    with embedded.api:
        embedded.run("db", "restore", tmp_path / "one.zip")
        assert everything(embedded) == everything(first)
        embedded.api.db_backup(tmp_path / "two.zip")
    last.api.db_restore(tmp_path / "two.zip")

    assert last.crawl().ending == "complete"
    assert stored(last) == Reference(nodes, seeds, 3, 100).result()
    assert len(web.requested()) == len(set(web.requested()))


def test_a_bad_restore_changes_nothing(crawled):
    good = crawled.path / "good.zip"
    crawled.api.db_backup(good)
    before = everything(crawled)
    (crawled.path / "cut.zip").write_bytes(good.read_bytes()[:-300])
    with zipfile.ZipFile(good) as source:
        for name, change in [
            ("newer", (b'"revision": "0', b'"revision": "9')),
            ("garbled", (b"\tfetched\t", b"\tfetched\tx\t")),
        ]:
            with zipfile.ZipFile(crawled.path / f"{name}.zip", "w") as target:
                for entry in source.namelist():
                    target.writestr(entry, source.read(entry).replace(*change))
    for name, problem in {"cut": "damaged", "garbled": "damaged", "newer": "newer", "missing": "cannot read"}.items():
        with pytest.raises(InputError, match=problem):
            crawled.api.db_restore(crawled.path / f"{name}.zip", replace=True)
    with pytest.raises(InputError, match="--replace"):
        crawled.api.db_restore(good)
    assert everything(crawled) == before


def test_only_its_owner_can_read_a_backup(crawled):
    (crawled.path / "old.zip").touch(0o644)
    for path in (crawled.path / "new.zip", crawled.path / "old.zip"):
        crawled.api.db_backup(path)
        assert path.stat().st_mode & 0o777 == 0o600


def test_a_restore_or_reset_leaves_the_curators_tables(crawled):
    path = crawled.path / "backup.zip"
    crawled.api.sql("CREATE VIEW notes AS SELECT 1", write=True)
    crawled.api.db_backup(path)
    own = "DROP VIEW notes; CREATE TABLE notes AS SELECT id FROM _page; CREATE TABLE _mine AS TABLE notes"
    crawled.api.sql(own, write=True)
    both = "TABLE notes UNION ALL TABLE _mine ORDER BY 1"
    before = crawled.column(both)
    assert before
    crawled.api.db_reset()
    crawled.api.db_restore(path, replace=True)
    crawled.api.sql("ALTER TABLE notes ADD FOREIGN KEY (id) REFERENCES _page ON DELETE CASCADE", write=True)
    for command in (crawled.api.db_reset, lambda: crawled.api.db_restore(path, replace=True)):
        with pytest.raises(DatabaseError, match="foreign key"):
            command()
    assert crawled.column(both) == before


def test_a_backup_knows_every_table_and_view_of_ours(project):
    query = "SELECT relname FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'v')"
    assert set(project.column(query)) == set(project.column("SELECT name FROM _own_relation"))


@pytest.mark.slow
def test_status_says_what_holds_a_crawl_up(project, web, postgres):
    web.pages[f"{SITE}/"] = reply(status=429, headers={"Retry-After": 3000})
    web.pages["http://slow.example.org/robots.txt"] = reply("User-agent: *\nCrawl-delay: 50")
    crawl = project.set(seeds=[SITE, "http://slow.example.org/", "http://gone.example.org/"]).start("crawl")
    wait_until(lambda: len(project.api.status().diagnosis.errors) == 2)
    (worker,) = workers_of(crawl)
    worker.suspend()
    try:
        with psycopg.connect(postgres, application_name="notebook") as curator:
            curator.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            wait_until(lambda: project.api.status().diagnosis.silent_workers)
            text = " ".join(project.run("status").stdout.split())
    finally:
        worker.kill()
    for words in ["1 of them silent", "HTTP 429 with Retry-After", "Crawl-delay of 50 s", "HTTP 404 1"]:
        assert words in text
    assert "transaction of notebook" in text
    assert "It blocks vacuum" in text
