"""What each release's own code made opens whole with this code, and its crawl goes on.

After a release, add its commit to RELEASES. If it stores a new kind of thing, have `curate` make one.
If a migration changes on purpose what a view shows, add the view's columns to CHANGED, and test their new values.
"""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import uuid
import zipfile
from pathlib import Path

import psycopg
import pytest
from psycopg import sql

from crawler import DatabaseError, InputError, Project
from crawler.core.urls import key_of
from crawler.inputs.settings import read_settings
from crawler.inputs.table_edits import read_tables
from crawler.store.migrations import known_revisions
from crawler.store.server.embedded.server import EmbeddedServer
from tests.integration.test_concepts import TEXTS, describe, mentioned
from tests.integration.test_oai import harvest, next_second
from tests.support.logins import leaks, seed_with_logins
from tests.support.passages import OTHER_SENSE, TABLES, weights_csv
from tests.support.projects import COMMAND, ROOT, ontocrawl, wait_until
from tests.support.reference import Reference, publish, random_web, stored
from tests.support.servers import page, reply
from tests.support.workbench import Client, serving, words

RELEASES = {"92cc449": "0001"}  # the commit, and its database revision
FIRST = next(iter(RELEASES))
CHANGED = {"pages": ["language"]}  # by view: the columns that a migration rewrites

SITE = "http://site.example.com"

pytestmark = pytest.mark.slow
each_release = pytest.mark.parametrize("release", RELEASES, indirect=True)
first_release = pytest.mark.parametrize("release", [FIRST], indirect=True)
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root's data was ever kept outside the project")


class Release:
    """Runs the command line of an earlier commit."""

    def __init__(self, commit, code, root_data):
        self.revision, self.root_data = RELEASES[commit], root_data
        self.env = os.environ | {"PYTHONPATH": str(code), "ONTOCRAWL_ROOT_DATA": str(root_data)}

    def run(self, folder, *arguments, **options):
        return ontocrawl(*arguments, cwd=folder, env=self.env, **options)


@pytest.fixture(scope="module")
def code_of(tmp_path_factory):
    @functools.cache
    def unpack(commit):
        if not (ROOT / ".git").exists():
            pytest.skip("needs the project's git history")
        folder = tmp_path_factory.mktemp(commit)
        subprocess.run(["git", "archive", "--output", folder / "code.tar", commit], cwd=ROOT, check=True)
        subprocess.run(["tar", "xf", "code.tar"], cwd=folder, check=True)
        return folder

    return unpack


@pytest.fixture
def release(request, code_of, tmp_path):
    tmp_path.chmod(0o700)  # as /root is
    with tempfile.TemporaryDirectory(dir="/tmp") as root_data:
        Path(root_data).chmod(0o711)
        yield Release(request.param, code_of(request.param), Path(root_data))


def curate(release, project, web):
    """Leaves a crawl half done, with something of every kind that a curator can store."""
    run = functools.partial(release.run, project.path)
    web.pages |= {f"{SITE}/": page("wicket first", "/private"), f"{SITE}/private": page("wicket private")}
    nodes, seeds = random_web(5, 150)
    publish(nodes, web)
    project.set(seeds=[SITE], refresh={"keep_versions": True})
    run("crawl")
    web.pages[f"{SITE}/"] = page("wicket second bookshelves", "/private")
    run("crawl", "--refresh-all")
    run("forget", f"{SITE}/private")
    run("label", f"{SITE}/", "--domain", "cricket", "--relevant", "--tag", "keep")
    web.log.clear()
    project.set(seeds=[SITE, *seeds], tolerance=3, max_depth=100)
    run("crawl", "--max-pages", "40")
    run("search", "wicket")
    run("rank")
    return Reference(nodes, seeds, 3, 100).result()


def columns_by_relation(connection, kind):
    query = """
        SELECT relname, array_agg(attname::text ORDER BY attnum)
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        WHERE relnamespace = current_schema()::regnamespace AND relkind = %s AND relname !~ '^_' GROUP BY 1
    """
    return dict(connection.execute(query, [kind]).fetchall())


def contents(connection, columns_by_name):
    """By table or view: the rows of those columns, as text."""
    found = {}
    for name, columns in columns_by_name.items():
        kept = [sql.Identifier(each) for each in columns if each not in CHANGED.get(name.removeprefix("own_"), [])]
        query = sql.SQL("SELECT ROW({})::text FROM {}").format(sql.SQL(", ").join(kept), sql.Identifier(name))
        rows = [row for (row,) in connection.execute(query)]
        if name.endswith("site_ranks"):  # the last digits of its sums depend on the order in which the plan meets rows
            rows = [re.sub(r"\d\.\d{12,}", lambda total: str(round(float(total[0]), 12)), row) for row in rows]
        found[name] = sorted(rows)
    return found


def connect(url):
    return psycopg.connect(url.strip(), autocommit=True)


def assert_resumes(project, web, expected):
    before = len(web.log)
    assert project.crawl().ending == "complete"
    assert {name: {row for row in rows if f"{SITE}/" not in row} for name, rows in stored(project).items()} == expected
    assert len(web.log) > before
    assert len(web.requested()) == len(set(web.requested()))
    assert f"{SITE}/private" not in web.requested()
    assert [row["url"] for row in project.api.search("second bookshelf")] == [f"{SITE}/"]
    del web.log[before:]


@each_release
def test_an_embedded_database_and_its_backup_open_whole_and_resume(release, new_project, web, tmp_path):
    project, restored = new_project(embedded=True), new_project()
    url = release.run(project.path, "db", "start").stdout.strip()
    with connect(url) as connection:
        expected = curate(release, project, web)
        assert connection.execute("TABLE _schema_version").fetchall() == [(release.revision,)]
        for view in columns_by_relation(connection, "v"):
            connection.execute(f"CREATE VIEW own_{view} AS SELECT * FROM {view}")
        connection.execute("CREATE VIEW a_view_on_a_view AS SELECT domain, count(*) FROM own_repository GROUP BY 1")
        connection.execute("CREATE TABLE notes AS SELECT url, 'read' AS note FROM repository")
        views, tables = columns_by_relation(connection, "v"), columns_by_relation(connection, "r")
        in_views, in_tables = contents(connection, views), contents(connection, tables)
    assert all(in_views[view] for view in ["repository", "labels", "forgotten", "page_versions", "own_rpat"])
    release.run(project.path, "db", "backup", tmp_path / "old.zip")
    release.run(project.path, "db", "stop")

    assert project.api.db_start() == url
    with connect(url) as connection:
        assert connection.execute("TABLE _schema_version").fetchall() == [(known_revisions()[-1],)]
        assert contents(connection, views | tables) == in_views | in_tables
        new_views = columns_by_relation(connection, "v")
        assert {name: new_views[name][: len(columns)] for name, columns in views.items()} == views
        migrated = contents(connection, new_views)

    restored.settings["crawl"] = project.settings["crawl"]
    restored.set().api.db_restore(tmp_path / "old.zip")
    project.api.db_backup(tmp_path / "new.zip")
    (whole := new_project()).api.db_restore(tmp_path / "new.zip")
    with connect(whole.api.db_url()) as connection:
        assert contents(connection, new_views | tables) == migrated | in_tables
    with connect(restored.api.db_url()) as connection:
        assert contents(connection, columns_by_relation(connection, "v")) == migrated

    assert_resumes(project, web, expected)
    assert_resumes(restored, web, expected)


@each_release
def test_edits_of_older_tables_outlast_todays_compiler(release, tmp_path):
    (tmp_path / "o.ttl").write_text(
        """@prefix : <https://example.org/o#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        :a skos:prefLabel "flatulence" ; skos:altLabel "gas", "wind" . :b skos:prefLabel "Neoplasms, Breast" .
        :c skos:prefLabel "peroneal atrophy" ; skos:altLabel "neuropathy, hereditary, type 2" ."""
    )
    release.run(tmp_path, "compile", "o.ttl")
    weights, syntable = tmp_path / "o.weights.csv", tmp_path / "o.syntable.csv"
    rows = weights.read_text().replace("peroneal atrophy,1.0", "peroneal atrophy,0.7").splitlines(keepends=True)
    weights.write_text("".join(row for row in rows if not row.startswith("gas,")))
    syntable.write_text(syntable.read_text().replace("flatulence,wind\n", "flatulence,tympanites\n"))

    assert "'hereditary'" in ontocrawl("compile", "o.ttl", cwd=tmp_path).stderr
    tables = read_tables(weights, syntable, pytest.fail)
    assert {term[:2] for term in tables.terms} == {
        ("flatulence", 1),
        ("Neoplasms, Breast", 1),
        ("peroneal atrophy", 0.7),
    }
    assert {row.synonym for row in tables.synonyms} == {
        *("tympanites", "Breast Neoplasms", "neuropathy, hereditary, type 2"),
        *("hereditary neuropathy type 2", "type 2 hereditary neuropathy"),
    }


@each_release
def test_a_project_keeps_its_edited_tables_and_its_scores(release, tmp_path):
    folder = tmp_path / "demo"
    release.run(tmp_path, "demo", folder)
    table = next((folder / "weight_tables").glob("cricket*weights.csv"))
    header, _deleted, *rows = table.read_text().splitlines()
    table.write_text("\n".join([f"{header},notes", *(f"{row},mine" for row in rows), ""]))
    release.run(folder, "compile")
    release.run(folder, "rescore")
    query = ["sql", "SELECT domain, url, rel_val FROM repository ORDER BY 1, 2", "--format", "json"]
    repository, edited = json.loads(release.run(folder, *query).stdout), table.read_text()
    assert repository

    with Project(folder):
        for command in ("check", "compile", "status"):
            ontocrawl(command, cwd=folder)
        assert table.read_text() == edited
        assert json.loads(ontocrawl(*query, cwd=folder).stdout) == repository
        ontocrawl("rescore", cwd=folder)
        assert table.read_text() == edited
        ontocrawl("crawl", cwd=folder)


@first_release
@pytest.mark.parametrize("limit", [None, 0.8])
def test_balanced_scores_stay_until_a_rescore_which_carries_a_pinned_limit_over(release, project, web, limit):
    terms = TABLES["cricket"].split(", ")
    texts = [" and ".join(terms[:count]) + f". {OTHER_SENSE['mind']}" for count in range(len(terms))]
    web.pages |= {f"{SITE}/{number}": page(text) for number, text in enumerate(texts)}
    (table := project.path / "cricket.csv").write_text(weights_csv("cricket"))
    project.settings["domains"] = {"cricket": {"weights": table.name} | ({"limit": limit} if limit else {})}
    release.run(project.set(seeds=list(web.pages)).path, "crawl")
    query, settings = "SELECT url, rel_val FROM repository ORDER BY url", project.path / "ontocrawl.toml"
    stored_before = json.loads(release.run(project.path, "sql", query, "--format", "json").stdout)
    before, written = [tuple(row.values()) for row in stored_before], settings.read_text()
    assert 1 < len(before) < len(texts) - 1
    web.log.clear()

    with pytest.raises(InputError, match="rescore"):
        project.api.crawl()
    (explained,) = project.api.explain(before[0][0]).domains
    assert sum(term.contribution for term in explained.terms) == pytest.approx(before[0][1], abs=1e-5)
    preview = project.run("rescore", "--dry-run").stderr
    assert ("limit = 0.8 becomes" in preview) == bool(limit)
    changes = project.api.rescore(dry_run=True)[0]["changes"]
    assert bool(changes) != bool(limit)
    assert all(change["cause"] == "formula" and change["rel_val_before"] > 0 for change in changes)
    assert ("scale of an earlier version" in project.run("calibrate").stderr) == bool(limit)
    assert (project.rows(query), settings.read_text()) == (before, written)

    assert project.api.rescore()[0]["changes"] == changes
    after, pinned = project.rows(query), read_settings(project.path).domains["cricket"].limit
    assert after != before
    if limit:
        assert pinned != limit
        assert dict(after).keys() == dict(before).keys()
    else:
        assert pinned is None
    assert project.api.crawl().ending == "complete"
    assert not web.requested()

    table.write_text(table.read_text().replace("wicket,1", "wicket,0.1"))
    project.api.rescore()
    project.api.rescore(undo=True)
    assert (project.rows(query), read_settings(project.path).domains["cricket"].limit) == (after, pinned)


@first_release
def test_the_workbench_says_why_an_upgraded_repository_must_be_rescored_and_does_it(release, project, web):
    web.pages[f"{SITE}/"] = page(TABLES["cricket"])
    (project.path / "cricket.csv").write_text(weights_csv("cricket"))
    project.settings["domains"] = {"cricket": {"weights": "cricket.csv"}}
    release.run(project.set(seeds=[SITE]).path, "crawl")
    with serving(project) as address:
        client = Client(address)
        said = words(client.post("/monitor/start"), "#crawl-messages")
        assert "on another scale. Review and apply the new ones under Tune." in said
        for text in (said, words(client.get("/setup/seeds"), "#unapplied"), words(client.get("/tune"), "#effect")):
            assert "An earlier version of Ontocrawl scored the pages of cricket." in text
            assert not re.search(r"Edits of|'ontocrawl|--", text)
        assert "Applied" in words(client.submit(client.get("/tune"), "form.decide"), "#messages")
        assert not client.post("/monitor/start").css(".notice.bad")


@first_release
def test_a_domain_that_now_matches_otherwise_keeps_its_scores_until_it_is_rescored(release, project, web):
    web.pages[f"{SITE}/"] = page("wicket, RAM, puck. ALL RIGHTS RESERVED")
    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\nALL,1\n")
    (project.path / "hockey.csv").write_text("term,weight\npuck,1\nRAM,1\n")
    release.run(project.set(seeds=[SITE]).path, "crawl")
    scores = "SELECT rel_val FROM repository ORDER BY domain"

    assert "in cricket have the scores of an earlier version" in project.run("crawl").stderr
    assert project.column(scores) == [2, 2]
    assert [len(domain.terms) for domain in project.api.explain(f"{SITE}/").domains] == [2, 2]
    project.api.rescore()
    assert project.column(scores) == [1, 2]


STORY = "The last wicket fell at dusk, and the crowd went home by the river path, talking of little else all the way."


def report(name, head="", menu="Fixtures", story=STORY):
    body = f"<nav>{menu}</nav><main><p>{name}. {story}</p></main>"
    return reply(f"<!DOCTYPE html><html><head><title>Report</title>{head}</head><body>{body}</body></html>")


@first_release
def test_stored_pages_are_read_again_and_the_next_refresh_finds_them_unchanged(release, new_project, web, tmp_path):
    project, restored = new_project(), new_project()
    declared = '<meta name="author" content="Ann Lee"><meta property="article:published_time" content="2021-03-04">'
    pages = {
        "story": report("Story", declared),
        "copy": report("Story", f'<link rel="canonical" href="{SITE}/story">', "You are here"),
        "private": report("Private", '<meta name="robots" content="noarchive">'),
        "noted": report("Noted", story=f'{STORY}<sup><a href="#note">1</a></sup> So they say.'),
        "damaged": report("Damaged", declared),
        "remarked": report("Remarked"),
        "edited": report("Edited"),
        "dull": report("Dull", declared, story=STORY.replace("wicket", "leaf")),
    }
    web.pages |= {f"{SITE}/{name}": answer for name, answer in pages.items()}
    project.set(seeds=list(web.pages))
    web.pages[f"{SITE}/robots.txt"] = reply("User-agent: *\nContent-Signal: /dull ai-train=no\nAllow: /")
    release.run(project.path, "crawl")
    damage = """
        UPDATE _response SET message = 'x' WHERE id IN (SELECT id FROM _page WHERE url ~ 'damaged|remarked|edited');
        UPDATE _content SET boilerplate = '{}' WHERE id IN (SELECT id FROM _page WHERE url ~ 'remarked|copy');
    """  # as if the earlier reader had missed the menu
    release.run(project.path, "sql", "--write", damage)
    release.run(project.path, "db", "backup", tmp_path / "old.zip")
    web.log.clear()

    assert "3 stored responses could not be read" in project.run("status").stderr
    restored.api.db_restore(tmp_path / "old.zip")
    assert not web.log
    query = "SELECT url, main_text, published::text, authors, language, reservations FROM pages"
    for each in (project, restored):
        found = {url.removeprefix(f"{SITE}/"): tuple(rest) for url, *rest in each.rows(query)}
        assert found["story"] == (f"Story. {STORY}", "2021-03-04", ["Ann Lee"], "en", [])
        assert found["copy"][0] == found["story"][0]
        assert found["damaged"] == (f"Damaged. {STORY}", None, None, "en", [])
        assert (found["private"][-1], found["dull"][-2:]) == (["noarchive"], ("en", ["ai-train=no"]))
        assert not each.rows("SELECT FROM _response JOIN _page USING (id) WHERE url ~ 'private'")
        assert each.repository() == {f"{SITE}/{name}" for name in pages.keys() - {"copy", "dull"}}

    web.pages |= {f"{SITE}/twin": pages["remarked"], f"{SITE}/edited": report("Edited again")}
    project.crawl(*project.settings["crawl"]["seeds"], f"{SITE}/twin")
    assert project.column("SELECT url FROM page_scores WHERE excluded = 'duplicate' AND url ~ 'twin'")
    assert project.api.search("fixtures")
    summary = project.api.crawl(refresh=True)
    assert (summary.ending, summary.revisited, summary.changed) == ("complete", 9, 1)
    assert project.column("SELECT url FROM page_versions") == [f"{SITE}/edited"]
    assert project.column("SELECT count(*) FROM pages WHERE authors = '{Ann Lee}'") == [3]
    assert not project.api.search("fixtures")


@first_release
def test_pages_get_todays_main_text_and_keep_their_scores_until_they_are_rescored(release, project, web):
    stories = {"plain": STORY, "noted": f'{STORY}<sup><a href="#note">1</a></sup> So they say.'}
    web.pages |= {f"{SITE}/{name}": report(name, menu="Wicket fixtures", story=each) for name, each in stories.items()}
    web.pages[f"{SITE}/plain-copy"] = report("plain", menu="Other fixtures")
    project.settings["domains"]["cricket"] |= {"scoring": "balanced", "limit": 0.0001}
    release.run(project.set(seeds=list(web.pages)).path, "crawl")
    scores = "SELECT rel_val FROM repository WHERE url !~ 'copy' ORDER BY url"
    missed_menu = (
        "UPDATE _content SET boilerplate = '{}'; UPDATE _relevant SET rel_val = 9; UPDATE _score SET strengths = '{9}'"
    )
    release.run(project.path, "sql", "--write", missed_menu)
    assert f"{SITE}/" in release.run(project.path, "search", "fixtures").stdout
    web.log.clear()

    assert "1 page fewer" in project.run("status").stderr
    assert [text[:14] for text in project.column("SELECT main_text FROM repository ORDER BY url")] == [
        "noted. The las",
        "plain. The las",
    ]
    assert (len(project.api.search("fixtures")), len(project.api.search("dusk"))) == (0, 2)
    assert project.column(scores) == [9, 9]
    project.api.rescore()
    assert not web.log
    right = [project.api.score(f"{SITE}/{name}")[0]["rel_val"] for name in sorted(stories)]
    assert project.column(scores) == right


@first_release
def test_an_older_repository_gets_its_concepts_with_no_request_or_rescoring(release, new_project, web, tmp_path):
    project, restored, bare = describe(new_project()), describe(new_project()), new_project()
    web.pages |= {f"{SITE}/{name}": page(TEXTS[name]) for name in ("email", "bowtie")}
    release.run(project.set(seeds=list(web.pages)).path, "crawl")
    release.run(project.path, "db", "backup", tmp_path / "old.zip")
    scores = "SELECT url, domain, rel_val, version FROM page_scores ORDER BY 1, 2"
    before = json.loads(release.run(project.path, "sql", scores, "--format", "json").stdout)
    web.log.clear()

    for each in (restored, bare):
        each.api.db_restore(tmp_path / "old.zip")
    for each in (project, restored):
        assert mentioned(each, "email").keys() == {"email", "web", "information", "computing"}
        assert [row["url"] for row in each.api.search(concept="networks")] == [f"{SITE}/bowtie"]
        assert list(each.api.sql(scores)) == before
    assert [row["url"] for row in bare.api.search(concept="World Wide Web")]  # by the older hierarchy
    assert not web.log


@first_release
def test_a_migration_waits_for_an_older_crawl_and_the_older_code_then_refuses(release, project, web):
    web.latency = 60
    command = [*COMMAND, "crawl"]
    with subprocess.Popen(
        command, cwd=project.set(seeds=[SITE]).path, env=release.env, stderr=subprocess.DEVNULL
    ) as old:
        try:
            wait_until(lambda: web.log)
            with pytest.raises(DatabaseError, match="older Ontocrawl is crawling"):
                project.api.status()
        finally:
            old.terminate()
            web.closing.set()
    assert project.urls()
    assert "newer Ontocrawl" in release.run(project.path, "status", status=2).stderr


@first_release
def test_a_damaged_older_backup_changes_nothing(release, new_project, web, tmp_path):
    old, project = new_project(), new_project()
    web.pages[f"{SITE}/"] = page("wicket")
    release.run(old.set(seeds=[SITE]).path, "crawl")
    release.run(old.path, "db", "backup", tmp_path / "old.zip")
    with zipfile.ZipFile(tmp_path / "old.zip") as source, zipfile.ZipFile(tmp_path / "bad.zip", "w") as target:
        for entry in source.namelist():
            target.writestr(entry, source.read(entry).replace(b"\tfetched\t", b"\tfetched\tx\t"))
    project.crawl(SITE)
    project.api.sql("CREATE VIEW mine AS SELECT url FROM pages", write=True)
    assert "damaged" in project.run("db", "restore", tmp_path / "bad.zip", "--replace", status=2).stderr
    assert project.column("TABLE mine") == [f"{SITE}/"]
    project.api.db_restore(tmp_path / "old.zip", replace=True)
    assert project.column("TABLE mine") == [f"{SITE}/"]


@first_release
def test_stored_logins_are_taken_out_and_older_edits_can_be_undone(release, new_project, web, tmp_path):
    project, restored = seed_with_logins(new_project(), web), new_project()
    release.run(project.path, "crawl")
    before = (table := project.path / "cricket.csv").read_text()
    table.write_text(before.replace(",1,", ",2,"))
    release.run(project.path, "rescore")
    release.run(project.path, "db", "backup", tmp_path / "old.zip")
    assert leaks(tmp_path / "old.zip") == ["_version.tsv", "_version_file.tsv"]
    restored.api.db_restore(tmp_path / "old.zip")
    for each in (project, restored):
        each.api.db_backup(each.path / "new.zip")
        assert leaks(each.path / "new.zip") == []
    project.api.rescore(undo=True)
    assert table.read_text() == before


@first_release
def test_an_export_carries_on_from_an_earlier_releases(release, project, web, tmp_path):
    names, out = ["early", "late", "kept", "story"], tmp_path / "x.jsonl"
    web.pages |= {f"{SITE}/{name}": report(name) for name in names}
    web.pages[f"{SITE}/story-copy"] = report("story", menu="Other fixtures")  # a duplicate only from this release on
    release.run(project.set(seeds=list(web.pages)).path, "crawl")
    release.run(project.path, "forget", f"{SITE}/early")
    since = release.run(project.path, "export", "--out", out).stdout.split()[-1]
    release.run(project.path, "forget", f"{SITE}/late")

    (result,) = project.api.export(out, since=since)
    assert (tmp_path / "x.jsonl.left.tsv").read_text().splitlines()[1:] == [
        f"{SITE}/late\tforgotten",
        f"{SITE}/story-copy\tleft before the upgrade",
    ]
    (later,) = project.api.export(out, since=result["next_since"])
    assert (result["pages"], later["pages"], later["left"]) == (2, 0, 0)
    assert project.rows("SELECT build, command, pages FROM builds") == [(1, "upgrade", 2)]
    project.api.label(f"{SITE}/kept", exclude=True)
    assert [(row["change"], row["url"], row["rel_val"]) for row in project.api.changes(1)] == [
        ("lost", f"{SITE}/kept", 1)
    ]
    with pytest.raises(InputError, match="recorded no builds at that time"):
        project.api.changes("2001-01-01")


@first_release
def test_an_export_is_whole_after_an_earlier_releases_backup_is_restored(release, project, web, tmp_path):
    web.pages |= {f"{SITE}/{name}": report(name) for name in ("kept", "later")}
    release.run(project.set(seeds=[f"{SITE}/kept"]).path, "crawl")
    release.run(project.path, "db", "backup", tmp_path / "old.zip")
    project.crawl(*web.pages)
    (first,) = project.api.export(tmp_path / "x.jsonl")
    project.api.db_restore(tmp_path / "old.zip", replace=True)
    (second,) = project.api.export(tmp_path / "x.jsonl", since=first["next_since"])
    (third,) = project.api.export(tmp_path / "x.jsonl", since=second["next_since"])
    assert [(each["pages"], each["is_full"]) for each in (first, second, third)] == [(2, True), (1, True), (0, False)]


@first_release
def test_older_repositories_and_backups_keep_their_oai_identifiers(release, new_project, web, tmp_path):
    project, restored, emptied = new_project(), new_project(), new_project()
    web.pages[f"{SITE}/"] = page("wicket")
    release.run(project.set(seeds=[SITE]).path, "crawl")
    first_harvest = (
        "from crawler import Project; from crawler.api.exporting import oai_response;"
        "oai_response(Project('.'), [('verb', 'ListRecords'), ('metadataPrefix', 'oai_dc')], '')"
    )
    subprocess.run([sys.executable, "-c", first_harvest], cwd=project.path, env=release.env, check=True)
    mark = next_second()  # the records change, so a harvester must be given them again
    release.run(project.path, "db", "backup", tmp_path / "old.zip")
    release.run(emptied.path, "db", "reset", "--yes")
    restored.api.db_restore(tmp_path / "old.zip")
    emptied.crawl(SITE)
    for each in (project, restored, emptied):
        assert harvest(each, f"&from={mark}") == [(f"oai:ontocrawl:{key_of(f'{SITE}/') % 2**64:016x}", False)]


@pytest.fixture
def future(tmp_path):
    """The environment of a release with one more migration, which mends data and takes a curator's name."""
    code = tmp_path / "future"
    for folder in ("crawler", "schema"):
        shutil.copytree(ROOT / folder, code / folder)
    (code / "schema/versions/9000_future.py").write_text(
        "from crawler.store.migrations import run_scripts\n"
        f"revision, down_revision = '9000', '{known_revisions()[-1]}'\n"
        "def upgrade(): run_scripts(revision)\n"
    )
    (code / "schema/9000_titles.sql").write_text("CREATE TABLE titles AS SELECT upper(url) AS title FROM pages;")
    return os.environ | {"PYTHONPATH": str(code)}


@pytest.fixture
def schema_owner(postgres):
    """[database] settings for a role that owns one schema and may create no other."""
    name = f"owner_{uuid.uuid4().hex}"
    with connect(postgres) as connection:
        connection.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'word'; CREATE SCHEMA AUTHORIZATION {name}")
    return {"url": f"postgresql://{name}:word@{postgres.partition('@')[2]}", "schema": name}


def test_an_older_backup_goes_through_the_migrations_and_a_newer_is_refused(future, schema_owner, new_project, web):
    project, restored = new_project(), new_project().set(database=schema_owner)
    web.pages[f"{SITE}/"] = page("wicket")
    project.crawl(SITE)
    project.api.sql("CREATE VIEW titles AS SELECT url FROM pages; CREATE VIEW best AS TABLE titles", write=True)
    project.api.db_backup(project.path / "old.zip")

    query = ["sql", "SELECT * FROM titles, my_titles JOIN best USING (url)", "--format", "json"]
    for each, command in [(project, ["status"]), (restored, ["db", "restore", project.path / "old.zip"])]:
        assert "renamed to my_titles" in each.run(*command, env=future).stderr
        assert json.loads(each.run(*query, env=future).stdout) == [{"title": f"{SITE}/".upper(), "url": f"{SITE}/"}]

    project.run("db", "backup", "new.zip", env=future)
    assert "newer Ontocrawl" in project.run("crawl", status=2).stderr
    assert "newer Ontocrawl" in new_project().run("db", "restore", project.path / "new.zip", status=2).stderr


@pytest.fixture
def outside(release, new_project, web):
    """A project of the first release, whose data is outside it."""
    project = new_project(embedded=True).set(seeds=[SITE])
    web.pages[f"{SITE}/"] = page("wicket")
    release.run(project.path, "crawl")
    assert EmbeddedServer(project.path).data_folder.is_relative_to(release.root_data)
    return project


@as_root
@first_release
def test_two_copies_that_point_at_the_same_outside_data_each_get_their_own(release, outside, tmp_path):
    copy = tmp_path / "copy"
    url = release.run(outside.path, "db", "start").stdout
    subprocess.run(["cp", "-a", outside.path, copy], check=True)
    assert "db stop" in ontocrawl("db", "reset", "--yes", cwd=copy, status=2).stderr
    ontocrawl("db", "stop", cwd=copy)
    with connect(url) as original:
        assert original.execute("SELECT count(*) FROM pages").fetchall() == [(1,)]
    outside.run("db", "stop")

    assert str(release.root_data) in outside.run("db", "reset", "--yes").stderr
    assert outside.run("db", "url").stdout == url
    assert len(Project(copy).sql("TABLE pages")) == 1
    shutil.rmtree(next(release.root_data.glob("project-*")))
    assert (len(Project(copy).sql("TABLE pages")), outside.rows("TABLE pages")) == (1, [])


@as_root
@first_release
def test_bringing_the_data_in_survives_a_missing_folder_and_a_kill(release, outside):
    home = EmbeddedServer(outside.path).data_folder.parent
    away = home.rename(home.with_name("away"))
    assert "is missing" in outside.run("status", status=2).stderr
    away.rename(home)

    killed = outside.start("status")
    wait_until(lambda: list(outside.path.glob(".ontocrawl/draft-*/data/*")))
    killed.kill()
    killed.wait()
    assert outside.repository() == {f"{SITE}/"}
    assert EmbeddedServer(outside.path).data_folder.is_relative_to(outside.path)
    assert not list(outside.path.glob(".ontocrawl/draft-*"))
