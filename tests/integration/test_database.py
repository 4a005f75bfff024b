"""Any server by URL, migrations, and the SQL interface."""

import os
import re
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from crawler import DatabaseError, InputError
from tests.support.servers import page

SITE = "http://site.example.com"
PROMISED = {
    "pages": "url host extension suffix title text content_type language depth level reachable fetched_at",
    "page_scores": "url domain rel_val rel_lmt relevant excluded",
    "repository": "url domain extension meta_domain rel_val title text",
    "term_hits": "url domain term occurrences contribution",
    "irre_table": "url level",
    "rpat": "domain url parent_url depth rel_val",
    "rpag_edges": "source_url target_url hops",
    "meta_domains": "meta_domain domain extension pages",
    "links": "source_url target_url",
    "urls": "url state reason http_status final_url",
    "runs": "started_at ended_at ending pages settings",
    "weight_table": "domain term weight",
    "syntable": "domain term synonym",
    "hierarchy": "domain term broader_term",
    "concepts": "domain iri label term",
    "concept_ancestors": "domain iri ancestor_iri distance",
    "page_concepts": "url domain iri label occurrences direct",
    "near_duplicates": "url original_url distance",
    "builds": "build at command version pages",
    "history": "at url event domain reason",
    "page_versions": "url title text content_type fetched_at replaced_at",
    "forgotten": "name at",
    "labels": "url domain relevant excluded tags",
    "versions": "version created_at in_force previous_version limits",
    "weight_versions": "version domain term weight",
    "page_opinions": "url domain opinion rel_val rel_lmt agrees method trained_at",
    "page_ranks": "domain url pagerank hub authority in_links out_links computed_at stale",
    "site_ranks": "domain host pages pagerank hub authority computed_at stale",
    "cocitations": "domain url related_url cocitations computed_at stale",
    "topics": "domain topic words pages computed_at stale",
    "page_topics": "domain url topic strength x y computed_at stale",
}


def test_views_begin_with_their_promised_columns_and_all_have_comments(project):
    rows = project.rows(
        """
        SELECT relname, obj_description(c.oid), array_agg(attname::text ORDER BY attnum),
            count(col_description(c.oid, attnum))
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('v', 'r') AND relname !~ '^_'
        GROUP BY c.oid, relname
        """
    )
    assert {name for name, *_ in rows} == set(PROMISED)
    for name, comment, columns, commented in rows:
        assert columns[: len(PROMISED[name].split())] == PROMISED[name].split()
        assert comment, name
        assert commented == len(columns), name


def test_text_from_pages_and_tables_stays_text(project, web):
    name = 'o\'Brien "x"; --%s'
    nasty = "'); DROP TABLE _page; -- \\ %s {a,b} \" NULL"
    link = f"{SITE}/a?q=%27{{,}}\\NULL"
    (project.path / "odd.csv").write_text('term,weight\n"o\'brien",1\n')
    project.settings["domains"][name] = {"weights": "odd.csv"}
    web.pages[f"{SITE}/"] = page(f"wicket O'Brien {nasty}", link, head=f"<title>{nasty}</title>")
    project.crawl(f"{SITE}/", database={"schema": f'Odd "schema" %s {uuid.uuid4().hex}'})
    assert project.rows("SELECT title FROM repository WHERE domain = %s", name) == [(nasty,)]
    assert project.column("SELECT target_url FROM links") == [link]


def test_contributions_add_up_to_the_relevance_value(project, web):
    (project.path / "cricket.csv").write_text("term,weight\nwicket,0.7\nbat,0.13\ninsect,-0.4\n")
    project.settings["domains"]["cricket"] = {"weights": "cricket.csv"}
    web.pages[f"{SITE}/"] = page("Wickets, a bat, an insect and a wicket.")
    project.crawl(f"{SITE}/")
    hits = project.rows("SELECT term, occurrences, contribution FROM term_hits ORDER BY 1")
    assert [hit[:2] for hit in hits] == [("(meaning)", 0), ("bat", 1), ("insect", 1), ("wicket", 2)]
    (rel_val,) = project.column("SELECT rel_val FROM page_scores WHERE domain = 'cricket'")
    assert round(sum(hit[2] for hit in hits), 6) == rel_val == project.api.score(f"{SITE}/")[0]["rel_val"]


def test_repositories_in_one_database_are_apart(new_project, web):
    web.fallback = page("wicket")
    benches = [new_project().set(seeds=[f"{SITE}/{number}"]) for number in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda each: each.crawl(), benches))
    assert [each.repository() for each in benches] == [{f"{SITE}/0"}, {f"{SITE}/1"}]


def test_the_variable_names_the_server(new_project, postgres):
    project = new_project(embedded=True).set(database={"schema": f"test_{uuid.uuid4().hex}"})
    result = project.run("status", env=os.environ | {"ONTOCRAWL_DATABASE_URL": postgres})
    assert result.stdout.startswith("Database: 127.0.0.1:")
    assert not (project.path / ".ontocrawl").exists()


def test_an_unreachable_server_is_one_message_without_the_password(project, postgres):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        closed = f"postgresql://me:secret@127.0.0.1:{deaf.getsockname()[1]}/crawls"
        split = [
            closed.replace("me:secret", f"127.0.0.1:{each}") for each in ("secret/1", "1/secret", "a@secret.invalid")
        ]
        for url in [closed, *split, re.sub(r":\w+@", ":secret@", postgres), "postgres-ish me:secret"]:
            errors = project.set(seeds=[SITE], database={"url": url}).run("crawl", status=2).stderr
            assert errors.count("\n") == 1
            assert "[database] url" in errors
            assert "secret" not in errors


def test_a_newer_repository_is_refused_and_left_alone(project, postgres):
    project.api.sql("UPDATE _schema_version SET version_num = '9999'", write=True)
    with pytest.raises(DatabaseError, match=r"newer Ontocrawl.*9999"):
        project.api.db_reset()
    with psycopg.connect(postgres) as connection:
        query = f"SELECT version_num FROM {project.settings['database']['schema']}._schema_version"
        assert connection.execute(query).fetchall() == [("9999",)]


def test_a_schema_with_other_things_in_it_is_refused(project, postgres):
    schema = project.settings["database"]["schema"]
    with psycopg.connect(postgres) as connection:
        connection.execute(f"CREATE SCHEMA {schema}; CREATE TABLE {schema}.pages (mine text)")
    with pytest.raises(DatabaseError, match="holds other things"):
        project.api.status()


@pytest.mark.parametrize(
    "query", ["DELETE FROM _page", "CREATE TABLE mine ()", "SET TRANSACTION READ WRITE; DELETE FROM _page"]
)
def test_sql_is_read_only_unless_asked(project, query):
    with pytest.raises(InputError, match="--write"):
        project.api.sql(query)


def test_a_bad_query_is_placed(project):
    with pytest.raises(InputError, match=r"line 2, column 6.*pagez"):
        project.api.sql("SELECT *\nFROM pagez")


def test_slips_in_a_query_or_a_database_url_get_a_cure(project):
    with pytest.raises(InputError, match="--format csv"):
        project.api.sql("COPY (SELECT 1) TO STDOUT")
    with pytest.raises(InputError, match="a list"):
        project.api.sql("SELECT %s", "text")
    with pytest.raises(DatabaseError, match="postgresql://"):
        project.set(seeds=[SITE], database={"url": "mysql://example.org/crawls"}).api.check()


def test_reset_empties_the_repository_and_keeps_a_curators_view(project, web):
    web.pages[f"{SITE}/"] = page("wicket")
    project.crawl(f"{SITE}/")
    project.run("sql", "--write", "CREATE VIEW mine AS SELECT url FROM repository")
    assert "--yes" in project.run("db", "reset", status=2).stderr
    assert project.column("SELECT * FROM mine") == [f"{SITE}/"]
    project.run("db", "reset", "--yes")
    assert project.column("SELECT * FROM mine") == project.column("SELECT url FROM urls") == []
    assert project.crawl().pages == 1
