"""The embedded server comes and goes with the commands that use it."""

import os
import re
import signal
import subprocess
from pathlib import Path

import psutil
import psycopg
import pytest

from crawler import DatabaseError, InputError, Project
from crawler.store.server.embedded.binaries import find_server
from crawler.store.server.embedded.server import EmbeddedServer
from tests.support.projects import is_gone, ontocrawl, wait_until
from tests.support.servers import page

pytestmark = pytest.mark.slow

SITE = "http://site.example.com"


@pytest.fixture
def project(new_project):
    return new_project(embedded=True)


def test_it_runs_only_while_it_is_used_or_held(project):
    server = EmbeddedServer(project.path)
    assert project.rows("SELECT count(*) FROM pages") == [(0,)]
    assert not server.is_running()
    assert "not running" in project.run("db", "url").stderr

    url = project.run("db", "start").stdout.strip()
    assert project.api.db_url() == url
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT count(*) FROM repository").fetchall() == [(0,)]
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(re.sub(r":\w+@", ":guess@", url))
    assert (project.path / ".ontocrawl" / "password").stat().st_mode & 0o077 == 0

    with project.api:
        assert "still in use" in project.run("db", "stop").stderr
        assert server.is_running()
    assert not server.is_running()


def test_it_stops_when_its_last_user_is_killed(project, web):
    web.latency = 60
    crawl = project.set(seeds=[SITE]).start("crawl")
    wait_until(lambda: web.log)
    postmaster = psutil.Process(
        int((EmbeddedServer(project.path).data_folder / "postmaster.pid").read_text().split()[0])
    )
    crawl.kill()
    wait_until(lambda: is_gone(postmaster))
    run = project.api.status().last_run
    assert (run.ending, run.reason) == ("interrupted", "killed")


def urls_in(path):
    return [row["url"] for row in Project(path).sql("SELECT url FROM pages")]


@pytest.fixture
def crawled(project, web, tmp_path):
    tmp_path.chmod(0o700)  # as /root is, so that the server's user cannot reach the project by its name
    web.pages[f"{SITE}/"] = page("wicket")
    project.crawl(f"{SITE}/")
    return project


def test_a_copy_has_its_own_data_and_a_moved_project_keeps_its_url(crawled, tmp_path):
    url = crawled.run("db", "url").stdout
    subprocess.run(["cp", "-a", crawled.path, tmp_path / "copy"], check=True)
    crawled.path = crawled.path.rename(tmp_path / "moved")
    assert crawled.run("db", "url").stdout == url
    Project(crawled.path).db_reset()
    assert urls_in(tmp_path / "copy") == [f"{SITE}/"]
    assert urls_in(crawled.path) == []


def test_a_copy_of_a_running_project_never_reaches_the_original(crawled, tmp_path):
    copy = tmp_path / "copy"
    url = crawled.api.db_start()
    subprocess.run(["cp", "-a", crawled.path, copy], check=True)
    with psycopg.connect(url) as original:
        ontocrawl("db", "stop", cwd=copy)
        assert "copied while its database was running" in ontocrawl("db", "reset", "--yes", cwd=copy).stderr
        assert original.execute("SELECT url FROM pages").fetchall() == [(f"{SITE}/",)]
    crawled.api.db_stop()
    with Project(copy) as project:
        assert urls_in(copy) == []
        login, _, _ = url.partition("@")
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(f"{login}@{project.db_url().partition('@')[2]}")


def test_a_running_project_can_be_moved_and_a_copy_put_in_its_place(crawled, tmp_path):
    moved = tmp_path / "moved"
    url = crawled.api.db_start()
    crawled.path.rename(moved)
    try:
        subprocess.run(["cp", "-a", moved, crawled.path], check=True)
        crawled.api.db_reset()
        assert Project(moved).db_url() == url
        assert urls_in(moved) == [f"{SITE}/"]
    finally:
        Project(moved).db_stop()
    assert not EmbeddedServer(moved).is_running()


def test_the_bundled_programs_serve_and_a_lost_version_is_named(project, web, monkeypatch):
    monkeypatch.setenv("ONTOCRAWL_POSTGRES_BIN", "bundled")
    web.pages[f"{SITE}/"] = page("wicket")
    status = project.crawl(f"{SITE}/").status
    assert status.domains[0].pages == 1

    record = Path(status.database) / "PG_VERSION"
    monkeypatch.setenv("ONTOCRAWL_POSTGRES_BIN", os.devnull)
    with pytest.raises(DatabaseError, match=f"needs PostgreSQL {record.read_text().strip()}.*Unset it"):
        project.api.status()
    record.write_text("99\n")
    with pytest.raises(DatabaseError, match=r"needs PostgreSQL 99.*apt install postgresql-99"):
        project.api.status()


@pytest.fixture
def majors(monkeypatch):
    """The major versions of the installed server, which a new project takes, and of the bundled one."""
    with monkeypatch.context() as patch:
        patch.setenv("ONTOCRAWL_POSTGRES_BIN", "bundled")
        new = find_server(None).major
    if (old := find_server(None).major) >= new:
        pytest.skip("needs an installed PostgreSQL that is older than the bundled one")
    return old, new


def major_of(project):
    return int(project.column("SHOW server_version_num")[0]) // 10_000


def test_the_data_moves_to_a_newer_major_version_even_after_a_kill(majors, crawled, web, monkeypatch):
    old, new = majors
    own = "CREATE TABLE notes AS SELECT url, 'good' AS note FROM pages; CREATE VIEW mine AS SELECT * FROM notes"
    crawled.api.sql(own, write=True)
    url = crawled.api.db_start()
    assert "in use" in crawled.run("db", "upgrade", status=2).stderr
    crawled.api.db_stop()

    data = crawled.path / ".ontocrawl/postgres/data"
    (data / "mine").mkdir()
    (data / "mine/memory.conf").write_text("temp_buffers = 11MB\n")
    with (data / "postgresql.conf").open("a") as file:
        file.write("include_dir = 'mine'\n")

    killed = crawled.start("db", "upgrade")
    (record,) = wait_until(lambda: list(crawled.path.glob(".ontocrawl/draft-*/data/pg_upgrade_output.d")))
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    assert major_of(crawled) == old
    assert not record.exists()

    assert f"from PostgreSQL {old} to {new}" in crawled.run("db", "upgrade").stdout
    assert "no newer version" in crawled.run("db", "upgrade").stdout
    monkeypatch.setenv("ONTOCRAWL_POSTGRES_BIN", "bundled")  # as if the old version were uninstalled
    web.pages[f"{SITE}/more"] = page("wicket again")
    with crawled.api:
        assert (major_of(crawled), crawled.api.db_url()) == (new, url)
        assert crawled.rows("SELECT * FROM mine") == [(f"{SITE}/", "good")]
        assert crawled.column("SHOW temp_buffers") == ["11MB"]
        crawled.crawl(f"{SITE}/", f"{SITE}/more")
        assert len(crawled.api.search("wicket")) == 2
    assert web.requested() == [f"{SITE}/", f"{SITE}/more"]


def test_a_failed_upgrade_names_the_cause_and_changes_nothing(majors, crawled):
    crawled.api.sql("CREATE TABLE unportable (function regproc)", write=True)
    with pytest.raises(DatabaseError, match=r"unportable.*Nothing was changed"):
        crawled.api.db_upgrade()
    assert not list(crawled.path.glob(".ontocrawl/draft-*"))
    assert (major_of(crawled), urls_in(crawled.path)) == (majors[0], [f"{SITE}/"])


def test_only_an_embedded_database_can_be_upgraded(project, new_project):
    with pytest.raises(DatabaseError, match="nothing to upgrade"):
        project.api.db_upgrade()
    with pytest.raises(InputError, match="does not use the embedded server"):
        new_project().api.db_upgrade()
