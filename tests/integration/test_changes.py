"""`changes` and `export --since`, against what the views and full exports showed at each step of one story."""

import csv
import datetime
import itertools
import json
import uuid
from typing import NamedTuple

import psycopg
import pytest

from crawler import InputError
from tests.integration.test_export import records_in, rows_in, urls_in
from tests.integration.test_export_for_tools import files_in
from tests.support.in_process import run
from tests.support.projects import ProjectFixture, wait_until
from tests.support.servers import Web, page, redirect, reply

pytestmark = pytest.mark.slow

SITE, INDIA = "http://site.example.com/", "http://site.example.in/"
NAMES = "same edited menu dropped gone moved hidden reserved both copy weaker secret excluded tagged dull deep"
URL = {name: SITE + name for name in [*NAMES.split(), "added", "arrived", "zcopy"]} | {"india": INDIA}
FILTERS = {
    "all": {},
    "domain": {"domain": "hockey"},
    "extension": {"meta_domain": "cricket/in"},
    "score": {"domain": "cricket", "min_score": 2},
    "unreserved": {"exclude_reserved": "all"},
}
STATE = """
    SELECT url, domain, rel_val, relevant AND excluded IS NULL, title || main_text
    FROM page_scores JOIN pages USING (url)
"""


def left_in(path):
    with path.open(newline="") as file:
        return {row["url"]: row["reason"] for row in csv.DictReader(file, delimiter="\t")}


def by_url(path):
    """A row is not sent again for a new version of the tables that leaves its scores as they are."""
    return {row["url"]: row | {"tables_version": None} for row in rows_in(path)}


class Step(NamedTuple):
    index: dict  # after the export of the changes was applied
    full: dict
    sent: set
    left: dict


class Index:
    """A copy downstream, which only ever gets the changes."""

    def __init__(self, project, path, **options):
        self._export, self._path, self._options = project.api.export, path, options
        self.rows, self.since = {}, "2001-01-01"

    def update(self):
        (result,) = self._export(self._path, since=self.since, **self._options)
        sent, left = by_url(self._path), left_in(self._path.with_name(f"{self._path.name}.left.tsv"))
        assert (len(sent), len(left), sent.keys() & left.keys()) == (result["pages"], result["left"], set())
        self.rows = {url: row for url, row in (self.rows | sent).items() if url not in left}
        self.since = result["next_since"]
        self._export(self._path, **self._options)
        return Step(self.rows, by_url(self._path), set(sent), left)


def with_menu(menu):
    return reply(f"<title>Report</title><nav>{menu}</nav><main><p>The last wicket fell at dusk.</p></main>")


class Story:
    def __init__(self, project, web, folder):
        self.project, self.folder = project, folder
        self.indexes = {name: Index(project, folder / f"{name}.jsonl", **each) for name, each in FILTERS.items()}
        self.steps, self.builds, self.folders, self._since = {}, {0: {}}, [], None
        self._tell(project, web)

    def _note(self, name):
        self.steps[name] = {kind: index.update() for kind, index in self.indexes.items()}
        export = self.project.api.export
        self._since = export(self.folder / "kept", format="markdown", since=self._since)[0]["next_since"]
        export(self.folder / "whole", format="markdown")
        self.folders.append([files_in(self.folder / each) for each in ("kept", "whole")])
        state = {(url, domain): rest for url, domain, *rest in self.project.rows(STATE)}
        self.builds.setdefault(self.project.column("SELECT max(build) FROM builds")[0], state)

    def _tell(self, project, web):
        web.pages = {URL[name]: page(f"wicket {name}") for name in NAMES.split()} | {
            URL["menu"]: with_menu("Fixtures"),
            URL["both"]: page("wicket puck"),
            URL["weaker"]: page("wicket wicket wicket weaker"),
            URL["secret"]: page("wicket zanzibar", head="<title>Zanzibar</title>"),
            URL["dull"]: page("googly", URL["deep"]),
            URL["zcopy"]: page("wicket zcopy"),
            INDIA: page("wicket in India"),
        }
        web.pages[SITE] = page("wicket", *(url for url in web.pages if url != URL["deep"]))
        project.crawl(SITE)
        self._note("crawl")

        web.pages |= {
            URL["edited"]: page("wicket wicket edited", URL["added"]),
            URL["added"]: page("wicket added"),
            URL["menu"]: with_menu("Scorings"),
            URL["dropped"]: page("nothing now"),
            URL["gone"]: reply(status=404),
            URL["moved"]: redirect(URL["arrived"]),
            URL["arrived"]: page("wicket moved"),
            URL["hidden"]: page("wicket hidden", head='<meta name="robots" content="noindex">'),
            URL["reserved"]: page("wicket reserved", head='<meta name="robots" content="noai">'),
            URL["both"]: page("wicket alone"),
            URL["copy"]: page("wicket zcopy"),
            URL["weaker"]: page("wicket weaker"),
        }
        project.api.crawl(refresh_all=True)
        self._note("refresh")

        project.api.label(URL["excluded"], INDIA, exclude=True)
        project.api.label(URL["tagged"], domain="cricket", relevant=True, tags="keep")
        self._note("label")
        project.api.label(URL["excluded"], exclude=False)
        project.api.label(URL["tagged"], untag="keep")
        self._note("unlabel")

        project.set(tolerance=0).api.rescore()
        self._note("tolerance")
        (project.path / "cricket.csv").write_text("term,weight\nwicket,1\ngoogly,2\nsame,3\nweaker,-1\n")
        project.api.rescore()
        self._note("tables")
        project.api.forget(URL["secret"])
        self._note("forget")
        project.settings["domains"]["bandy"] = project.settings["domains"]["hockey"] | {"weights": "bandy.csv"}
        (project.path / "bandy.csv").write_text("term,weight\nalone,1\n")
        project.set().api.crawl(rescore=True)
        self._note("new domain")
        self._note("nothing")


@pytest.fixture(scope="module")
def story(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("changes")
    with Web() as web:
        project = ProjectFixture(folder / "project", {"url": postgres, "schema": f"test_{uuid.uuid4().hex}"}, web.url)
        with project.api:
            yield Story(project, web, folder)
        project.close()


def named(urls):
    return {url.removeprefix(SITE) for url in urls}


@pytest.mark.parametrize("kind", FILTERS)
def test_an_index_that_applies_each_export_equals_a_full_one(story, kind):
    for name, step in story.steps.items():
        assert step[kind].index == step[kind].full, name
    assert story.steps["crawl"][kind].full
    assert any(step[kind].left for step in story.steps.values())


def test_so_does_a_folder_of_markdown(story):
    def unversioned(files):
        return {
            name: [line for line in text.split("\n") if "tables_version" not in line] for name, text in files.items()
        }

    for kept, whole in story.folders:
        assert unversioned(kept) == unversioned(whole) != {}


def test_only_what_has_changed_is_sent(story):
    assert {
        name: named(step["all"].sent) for name, step in story.steps.items() if name not in ("crawl", "new domain")
    } == {
        "refresh": {"edited", "added", "menu", "arrived", "reserved", "both", "copy", "weaker"},
        "label": {"tagged"},
        "unlabel": {"tagged", "excluded"},
        "tolerance": set(),
        "tables": {"same", "dull", "deep"},
        "forget": set(),
        "nothing": set(),
    }


def test_each_page_that_left_has_its_reason(story):
    def left(kind):
        return {url.removeprefix(SITE): why for step in story.steps.values() for url, why in step[kind].left.items()}

    everywhere = {
        "dropped": "no longer relevant",
        "gone": "HTTP 404",
        "moved": "redirected",
        "hidden": "noindex",
        "zcopy": "duplicate",
        "excluded": "excluded by the curator",
        INDIA: "excluded by the curator",
        "deep": "unreachable",
        "weaker": "no longer relevant",
        "secret": "forgotten",
    }
    assert left("all") == everywhere
    assert left("unreserved") == everywhere | {"reserved": "reserved"}
    assert left("domain") == {"both": "no longer relevant"}
    assert left("extension") == {INDIA: "excluded by the curator"}
    assert left("score") == {"weaker": "below the least score"}


def expected_changes(before, after):
    found = {}
    for key in before.keys() | after.keys():
        (old, was_in, old_text), (new, is_in, text) = (side.get(key, (None, False, None)) for side in (before, after))
        if was_in != is_in or (is_in and (old, old_text) != (new, text)):
            found[key] = ("changed" if was_in == is_in else "gained" if is_in else "lost", old, new)
    return found


def test_any_two_builds_differ_as_their_scores_did(story):
    assert list(story.builds) == list(range(7))
    for one, other in itertools.combinations_with_replacement(story.builds, 2):
        rows = story.project.rows(
            "SELECT url, domain, change, rel_val_before, rel_val FROM changes(%s, %s)", one, other
        )
        found = {(url, domain): tuple(rest) for url, domain, *rest in rows}
        assert (found, len(rows)) == (expected_changes(story.builds[one], story.builds[other]), len(found)), (
            one,
            other,
        )


def test_builds_versions_and_times_name_the_ends(story):
    changes = story.project.api.changes
    builds = changes(builds=True)
    assert [(row["command"], row["version"]) for row in builds] == [
        *[("crawl", 1), ("crawl", 1), ("rescore", 1)],
        *[("rescore", 2), ("forget", 2), ("crawl", 3)],
    ]
    assert builds[-1]["pages"] == len(story.project.repository())
    assert [
        (row["change"], row["url"], row["rel_val_before"], row["rel_val"], row["reason"]) for row in changes("v1", "V2")
    ] == [
        ("gained", URL["dull"], 0, 2, "now relevant"),
        ("gained", URL["deep"], 1, 1, "now reachable"),
        ("lost", URL["weaker"], 1, 0, "no longer relevant"),
        ("changed", URL["same"], 1, 4, "score"),
    ]
    assert changes(builds[0]["at"], builds[1]["at"]) == changes(1, 2) == changes(after=2) != []
    assert changes(datetime.date(2001, 1, 1)) == changes(0)
    assert changes("v2", "v2") == []
    assert changes() == changes("v2", "v3") == changes(1, domain="bandy") != []
    reasons = {row["url"]: row["reason"] for row in changes(1, 2, domain="cricket")}
    assert [reasons[URL[name]] for name in ("edited", "copy", "added")] == ["text and score", "text", "new page"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([99], {}, "no build 99. The last is 6"),
        (["9" * 30], {}, "no build 999"),
        (["v9"], {}, "version 9 of the tables. These have some: v1, v2, v3"),
        ([3, 1], {}, "Give the earlier one first"),
        (["last week\0"], {}, "is no build. Give a number"),
        ([-1], {}, "is no build"),
        (["2026-13-01"], {}, "not a date"),
        ([], {"domain": "criket"}, "Did you mean 'cricket'"),
        ([1], {"builds": True}, "Leave out"),
    ],
)
def test_bad_input_is_named(story, arguments, options, message):
    with pytest.raises(InputError, match=message):
        story.project.api.changes(*arguments, **options)


def test_the_command_counts_all_and_lists_the_greatest(story):
    result = run(story.project, "changes", "1", "2", "--top", "1")
    assert result.stdout.startswith("cricket: 2 gained, 5 lost, 4 changed\nhockey: 0 gained, 1 lost, 0 changed\n")
    assert (URL["weaker"] in result.stdout, URL["edited"] in result.stdout) == (True, False)
    assert "These are 4 of 12" in result.stderr
    assert len(json.loads(run(story.project, "changes", "0", "1", "--format", "json").stdout)) == 19


def test_no_history_holds_forgotten_text(story):
    (row,) = (row for row in story.project.api.changes(0, 1) if row["url"] == URL["secret"])
    assert row["title"] is None
    for table in ("_page_state", "_change", "_checkpoint"):
        assert not story.project.rows(f"SELECT FROM {table} t WHERE t::text ~* 'zanzibar'")


def test_the_list_goes_where_it_is_asked_to(story, tmp_path, caplog):
    export, out = story.project.api.export, tmp_path / "x.warc"
    export(out, since="2001-01-01")
    left = left_in(tmp_path / "x.warc.left.tsv")
    export(out, since="2001-01-01", left=tmp_path / "gone.jsonl")
    assert {row["url"]: row["reason"] for row in rows_in(tmp_path / "gone.jsonl")} == left != {}
    export("/dev/null", format="csv", since="2001-01-01", left=tmp_path / "gone.csv")
    assert (tmp_path / "gone.csv").read_text().splitlines() == ["url,reason", *map(",".join, left.items())]
    assert {path.name for path in tmp_path.iterdir()} == {"x.warc", "gone.jsonl", "gone.csv"}
    assert export("/dev/null", format="csv", since="2001-01-01")[0]["left_file"] is None
    assert f"These have left: {min(left)}" in caplog.text


def test_a_role_that_may_only_read_can_export_and_compare(story, new_project, postgres, tmp_path):
    role, reader = f"reader_{uuid.uuid4().hex}", new_project()
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'x' IN ROLE pg_read_all_data")
    reader.set(
        database=story.project.settings["database"] | {"url": f"postgresql://{role}:x@{postgres.partition('@')[2]}"}
    )
    before = story.project.rows("SELECT count(*) FROM _checkpoint")
    reader.api.export(tmp_path / "x.jsonl", since="2001-01-01")
    assert set(urls_in(tmp_path / "x.jsonl")) == story.project.repository()
    assert URL["gone"] in left_in(tmp_path / "x.jsonl.left.tsv")
    assert story.project.rows("SELECT count(*) FROM _checkpoint") == before


def test_a_page_that_comes_and_goes_within_a_crawl_is_told(project, web, tmp_path):
    """A slow seed brings /a nearer, so that it takes the place of its copy /b."""
    a, b, via, slow = f"{SITE}a", f"{SITE}b", f"{SITE}via", "http://slow.example.org/"
    web.pages = {SITE: page("wicket", b, via), via: page("dull", a), a: page("wicket twin"), b: page("wicket twin")}
    index, steps = Index(project, tmp_path / "x.jsonl"), []

    def after_an_export(_):
        wait_until(lambda: a in project.column("SELECT url FROM pages"))
        steps.append(index.update())
        return page("dull too", a)

    web.pages[slow] = after_an_export
    project.crawl(SITE, slow, keep_responses=False)
    last = index.update()
    assert (set(steps[0].index), last.sent, last.left, last.index) == ({SITE, b}, {a}, {b: "duplicate"}, last.full)

    project.api.label(a, exclude=True)
    assert {row["url"]: row["change"] for row in project.api.changes(1)} == {a: "lost", b: "gained"}

    since = project.api.export(tmp_path / "x.warc")[0]["next_since"]
    web.pages[slow] = page("dull too", a)
    project.set(keep_responses=True).api.crawl(refresh=True)
    project.api.export(tmp_path / "x.warc", since=since)
    assert set(records_in(tmp_path / "x.warc")) == {None, SITE, b}


def test_after_a_restore_or_reset_an_export_is_exact_or_says_that_it_is_full(project, web, tmp_path, caplog):
    web.pages = {SITE: page("wicket", "other"), f"{SITE}other": page("wicket other")}
    api, out = project.api, tmp_path / "x.jsonl"
    project.crawl(SITE)
    early = api.export(out)[0]["next_since"]
    api.db_backup(tmp_path / "backup.zip")
    api.label(SITE, exclude=True)
    late = api.export(out)[0]["next_since"]
    api.db_restore(tmp_path / "backup.zip", replace=True)
    assert (api.export(out, since=early)[0]["pages"], caplog.text) == (0, "")
    assert len(api.changes()) == 2
    (result,) = api.export(out, since=late)
    assert (result["is_full"], result["pages"], result["left_file"]) == (True, 2, None)
    assert "replace what you have" in caplog.text
    assert not api.export(out, since=result["next_since"])[0]["is_full"]
    api.db_reset()
    with pytest.raises(InputError, match="nothing to compare"):
        api.changes()
    api.crawl()
    assert api.export(out, since=early)[0]["is_full"]
