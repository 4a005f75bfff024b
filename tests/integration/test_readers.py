"""`db share`: roles that read and change nothing."""

import uuid
from urllib.parse import urlsplit

import psycopg
import pytest

from crawler import DatabaseError, InputError
from crawler.core.urls import key_of
from crawler.store.server.embedded.server import EmbeddedServer
from tests.support.migrations import add_migration
from tests.support.servers import page

SITE = "http://site.example.com"
RELATIONS = "SELECT relname FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'v')"


def connect(url):
    return psycopg.connect(url, autocommit=True)


def column(url, query):
    with connect(url) as connection:
        return [row[0] for row in connection.execute(query)]


def unique(name):
    return f"{name}_{uuid.uuid4().hex[:8]}"


def assert_refused(url, *statements):
    with connect(url) as reader:
        reader.execute("SET default_transaction_read_only = off")
        for statement in statements:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                reader.execute(statement)


def as_owner(project, postgres, rights):
    """Moves the project to a database of its own, whose owner is no superuser and lets nobody else in."""
    name = unique("owner")
    with connect(postgres) as admin:
        admin.execute(f"CREATE ROLE {name} LOGIN {rights} PASSWORD 'secret'")
        admin.execute(f"CREATE DATABASE {name} OWNER {name}")
        admin.execute(f"REVOKE CONNECT ON DATABASE {name} FROM PUBLIC")
    url = f"postgresql://{name}:secret@127.0.0.1:{urlsplit(postgres).port}/{name}"
    with connect(url) as owner:
        owner.execute("ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC")
    return project.set(database={"url": url, "schema": "Our Crawl"})


@pytest.mark.slow
def test_a_reader_reads_and_searches_through_every_change_until_it_is_revoked(project, web, postgres, tmp_path):
    web.pages |= {f"{SITE}/": page("wicket first", "/later"), f"{SITE}/later": page("wicket afterwards")}
    as_owner(project, postgres, "CREATEROLE").crawl(f"{SITE}/", max_pages=1)
    name = unique("analyst")
    url = project.run("db", "share", name).stdout.splitlines()[-1]
    assert "secret" not in url
    assert column(url, "SELECT url FROM search('first')") == [f"{SITE}/"]

    with connect(url) as squatter:
        squatter.execute("SELECT pg_advisory_lock('_run'::regclass::oid::bigint)")
        assert project.crawl(max_pages=2).pages == 1
    assert column(url, "SELECT url FROM search('afterwards')") == [f"{SITE}/later"]
    assert column(url, "SELECT url FROM changes(1, 2)") == [f"{SITE}/later"]

    project.api.sql("CREATE TABLE notes AS SELECT 1 AS n; CREATE VIEW _shown AS TABLE notes", write=True)
    assert column(url, "TABLE _shown") == [1]
    project.api.db_backup(tmp_path / "backup.zip")
    project.api.sql("DROP VIEW _shown", write=True)
    project.api.db_restore(tmp_path / "backup.zip", replace=True)
    assert column(url, "SELECT url FROM search('afterwards')") == [f"{SITE}/later"]
    relations = column(url, RELATIONS.replace("current_schema()", "quote_ident(current_schema())"))
    private = [each for each in relations if each == "notes" or (each.startswith("_") and each != "_shown")]
    with connect(url) as reader:
        for view in set(relations) - set(private):
            reader.execute(f"TABLE {view}").fetchall()
    assert_refused(url, *(f"TABLE {each}" for each in private))
    assert_refused(
        url,
        "DELETE FROM runs",
        "DO 'BEGIN LOCK pages; END'",
        "CREATE TABLE mine ()",
        "DROP VIEW links",
        "CREATE ROLE other",
    )
    assert project.api.db_share(name) == url

    with connect(url) as reader:
        reader.execute("BEGIN; TABLE pages")
        project.run("db", "share", name, "--revoke")
        with pytest.raises(psycopg.OperationalError):
            reader.execute("SELECT 1")
    assert name not in column(postgres, "SELECT rolname FROM pg_roles")


def test_a_reader_can_use_the_sql_command_and_is_told_why_not_others(new_project):
    owner, colleague = new_project(), new_project()
    colleague.set(database=owner.settings["database"] | {"url": owner.api.db_share(unique("analyst"))})
    assert colleague.column("SELECT count(*) FROM search('wicket')") == [0]
    for command in (colleague.api.status, colleague.api.db_reset, lambda: colleague.api.db_share("friend")):
        with pytest.raises(DatabaseError, match="may only read the repository's views"):
            command()


def test_names_stay_names_and_other_roles_are_left_alone(project, postgres):
    odd = unique("a\"b'; DROP ROLE x; -- %s {0} @:/?#é")
    url = project.api.db_share(odd)
    assert column(url, "SELECT current_user FROM (SELECT count(*) FROM pages) p") == [odd]
    project.api.db_share(odd, revoke=True)
    with pytest.raises(psycopg.OperationalError):
        connect(url)

    for name in ["", " a", "a\0b", "a\x1b[2J", "\udcff", "é" * 32, "pg_monitor", "public"]:
        with pytest.raises(InputError, match="name"):
            project.api.db_share(name)
    for flags, problem in [({}, "already has"), ({"existing": True}, "could change"), ({"revoke": True}, "no reader")]:
        with pytest.raises(InputError, match=problem):
            project.api.db_share("ontocrawl", **flags)

    name = unique("reused")
    project.api.db_share(name)
    with connect(postgres) as admin:
        admin.execute(f"DROP OWNED BY {name}; DROP ROLE {name}; CREATE ROLE {name}")
    with pytest.raises(InputError, match="no reader"):
        project.api.db_share(name, revoke=True)


def test_an_owner_who_may_not_create_roles_shares_with_one_that_exists(project, postgres):
    name = unique("guest")
    with pytest.raises(DatabaseError, match=r"CREATEROLE.*--existing"):
        as_owner(project, postgres, "").api.db_share(name)
    with connect(postgres) as admin:
        admin.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'own'")
    url = project.api.db_share(name, existing=True).replace("@", ":own@", 1)
    assert column(url, "SELECT count(*) FROM repository") == [0]
    project.api.db_share(name, revoke=True)
    assert_refused(url, 'TABLE "Our Crawl".repository')


def test_a_reader_gets_the_views_of_a_later_migration(project, tmp_path, monkeypatch):
    url = project.api.db_share(unique("analyst"))
    add_migration(monkeypatch, tmp_path, "CREATE TABLE _news AS SELECT 7 AS n;\nCREATE VIEW news AS TABLE _news;")
    project.api.status()
    assert column(url, "TABLE news") == [7]
    assert_refused(url, "TABLE _news")


@pytest.mark.slow
def test_a_reader_of_the_embedded_server(new_project):
    project = new_project(embedded=True)
    shared = project.run("db", "share", "analyst")
    (url,) = shared.stdout.splitlines()
    assert "db start" in shared.stderr
    assert_refused(
        url,
        "SELECT pg_advisory_lock(1)",
        "SELECT pg_try_advisory_xact_lock_shared(1, 2)",
        "CREATE TEMPORARY TABLE mine ()",
        "CREATE TABLE public.mine ()",
        "SELECT lo_from_bytea(0, 'text')",
    )
    project.api.db_stop()
    assert not EmbeddedServer(project.path).is_running()
    project.api.db_upgrade()
    project.api.db_start()
    assert column(url, "SELECT count(*) FROM search('wicket')") == [0]
    assert_refused(url, "SELECT pg_advisory_lock(1)", "CREATE TEMPORARY TABLE mine ()")


@pytest.mark.slow
def test_a_readers_notifications_do_not_upset_a_crawl(project, web, postgres):
    def disturb(_):
        with connect(url) as reader:
            channel = f"ontocrawl {key_of(project.settings['database']['schema'])}"
            reader.execute("SELECT pg_notify(%s, %s)", [channel, f"hello 1 {'9' * 19} {'9' * 5000}"])
        return page("wicket", "/next")

    url = project.api.db_share(unique("analyst"))
    web.pages |= {f"{SITE}/": disturb, f"{SITE}/next": page("wicket next")}
    assert project.crawl(f"{SITE}/", workers=2).pages == 2
    assert project.column("SELECT dead_workers FROM runs") == [0]
