"""Two projects, or two copies of one, on the same server and schema."""

import re
import shutil
import subprocess

import pytest

from crawler import InputError, Project
from crawler.inputs.settings_editor import editing_settings
from tests.acceptance.test_upgrades import (
    code_of,  # noqa: F401
    first_release,
    release,  # noqa: F401 (fixtures)
)
from tests.support.servers import page
from tests.support.workbench import Client, serving

pytestmark = pytest.mark.slow

SITE = "http://site.example.com"
HOME, ONE, TWO = f"{SITE}/", f"{SITE}/1", f"{SITE}/2"
OTHER = "http://other.example.com/"


@pytest.fixture
def ann(project, web):
    web.pages |= {HOME: page("wicket", ONE, TWO), ONE: page("wicket puck one"), TWO: page("wicket two")}
    return project.set(seeds=[HOME])


def copy_of(project, how):
    target = project.path.with_name("copy")
    if how == "cp":
        return Project(shutil.copytree(project.path, target))
    for command in (["init"], ["add", "--all"], ["commit", "--message=Share"], ["clone", ".", target]):
        git = ["git", "-c", "user.name=Ann", "-c", "user.email=ann@example.org"]
        subprocess.run([*git, *command], cwd=project.path, check=True, capture_output=True)
    return Project(target)


def test_an_unrelated_project_changes_nothing_and_is_told_both_cures(ann, new_project, tmp_path):
    ann.crawl()
    ann.api.db_backup(tmp_path / "backup.zip")
    other = new_project()
    other.settings["domains"] = {"ice": other.settings["domains"]["hockey"]}
    project = other.set(seeds=[HOME], database=ann.settings["database"]).api
    for command in [
        lambda: project.crawl(rescore=True),
        project.rescore,
        lambda: project.rescore(undo=True),
        lambda: project.forget(ONE),
        project.label,
        lambda: project.label(ONE, exclude=True),
        project.classify,
        lambda: project.evaluate(live=True),
        project.db_reset,
        lambda: project.db_restore(tmp_path / "backup.zip", replace=True),
        lambda: project.sql("DELETE FROM _page", write=True),
    ]:
        with pytest.raises(InputError, match=r'another project \(cricket, hockey\).*schema = "NAME"'):
            command()
    assert other.repository() == {HOME, ONE, TWO}

    ann.api.db_reset()
    (line,) = re.findall(r"add the line (\S+) to", other.run("crawl", status=2).stderr)
    (other.path / "ontocrawl.id").write_text("not an id")
    assert "ontocrawl.id, line 1" in other.run("crawl", status=2).stderr
    (other.path / "ontocrawl.id").write_text(f" {line}\r\n", "utf-16")
    assert project.crawl().ending == "complete"


@pytest.mark.parametrize("difference", ["seeds", "terms"])
def test_the_same_names_of_domains_do_not_make_a_colleague(ann, new_project, difference):
    ann.crawl()
    other = new_project().set(seeds=[ONE if difference == "seeds" else HOME], database=ann.settings["database"])
    if difference == "terms":
        for name in ("cricket", "hockey"):
            (other.path / f"{name}.csv").write_text("term,weight\ninsect,1\n")
    with pytest.raises(InputError, match="another project"):
        other.api.rescore()


def test_two_new_projects_are_unrelated_though_alike(project, tmp_path):
    first, second = (Project(tmp_path / name).init() for name in ("first", "second"))
    for each in (first, second):
        with editing_settings(each.path) as settings:
            settings["database"] = project.settings["database"]
    early_copy = Project(shutil.copytree(first.path, tmp_path / "third"))
    first.label(ONE, exclude=True)
    with pytest.raises(InputError, match="another project"):
        second.db_reset()
    assert [row["url"] for row in early_copy.label()] == [ONE]


@pytest.mark.parametrize("how", ["cp", "git"])
def test_labels_of_both_copies_hold_and_each_removes_its_own(ann, how):
    bob = copy_of(ann, how)  # before there is any id
    ann.crawl()
    ann.api.label(ONE, exclude=True)
    (bob.path / "cricket.csv").write_text("term,weight\nwicket,2\nbat,1\n")
    bob.label(TWO, exclude=True)
    bob.label(ONE, tags="seen")
    assert [row["gained"] + row["lost"] for row in bob.rescore(dry_run=True)] == [0, 0]
    bob.db_reset()
    bob.crawl()
    assert ann.repository() == {HOME}
    assert {row["url"] for row in bob.label() if row["excluded"]} == {ONE, TWO}

    bob.label(ONE, clear=True)
    ann.api.rescore()
    assert ann.rows("SELECT url, excluded, tags FROM labels ORDER BY 1") == [(ONE, True, []), (TWO, True, [])]
    moved = Project(bob.path.rename(bob.path.with_name("moved")))
    (moved.path / "labels.csv").unlink()
    moved.label()
    assert ann.repository() == {HOME, TWO}
    ann.api.label(ONE, exclude=False)
    moved.label()
    assert ann.repository() == {HOME, ONE, TWO}


@pytest.mark.parametrize("how", ["cp", "git"])
def test_an_old_file_does_not_bring_back_what_a_colleague_removed(ann, how, caplog):
    ann.crawl()
    ann.api.label(ONE, TWO, exclude=True)
    bob, before = copy_of(ann, how), (ann.path / "labels.csv").read_text()
    ann.api.label(ONE, exclude=False)
    bob.crawl()
    assert ann.repository() == {HOME, ONE}
    assert f"{ONE} as excluded, which a colleague has since changed" in caplog.text

    (bob.path / "labels.csv").unlink()  # with cp it has Ann's receipts too
    bob.label()
    if how == "git":
        assert ann.repository() == {HOME, ONE}
        bob.label(TWO, exclude=False)
    else:
        assert f"{TWO} as excluded, so that is lifted for every copy" in caplog.text
    assert ann.repository() == {HOME, ONE, TWO}
    (ann.path / "labels.csv").write_text(before)
    ann.api.label()
    assert ann.repository() == {HOME, TWO}


def test_an_older_branch_does_not_withdraw_a_pulled_label(ann, caplog):
    ann.crawl()
    ann.api.label(ONE, domain="hockey", relevant=False)
    ann.api.label(ONE, exclude=True)
    bob = copy_of(ann, "git")
    bob.label()
    pulled = (bob.path / "labels.csv").read_text()
    (bob.path / "labels.csv").unlink()
    for _ in range(2):
        bob.label(TWO, tags="seen")
    assert ann.repository() == {HOME, TWO}
    assert caplog.text.count(f"no longer marks {ONE} as excluded and 1 more. Another copy") == 1
    (bob.path / "labels.csv").write_text(pulled)
    bob.label(ONE, clear=True)
    assert ann.rows("SELECT * FROM labels") == []


def test_a_colleagues_labels_hold_on_the_embedded_server(ann, new_project):
    host = new_project(embedded=True)
    with host.api:
        host.crawl(HOME)
        bob = ann.set(database={"url": host.api.db_url(), "schema": "ontocrawl"}).api
        bob.label(ONE, exclude=True)
        host.api.label(TWO, tags="seen")
        host.crawl()
        assert host.repository() == {HOME, TWO}


@pytest.mark.parametrize("embedded", [False, True])
def test_a_lone_curators_files_decide(ann, new_project, embedded, tmp_path, caplog):
    project = new_project(embedded=True) if embedded else ann
    labels = project.path / "labels.csv"
    with project.api:
        project.crawl(HOME, ONE)
        project.api.label(ONE, exclude=True)
        only_one = labels.read_text()
        project.api.label(TWO, exclude=True)
        both = labels.read_text()
        project.api.db_backup(tmp_path / "backup.zip")
        for text, wanted in [(only_one, {HOME, TWO}), (both, {HOME}), (only_one, {HOME, TWO})]:
            shutil.rmtree(project.path / ".ontocrawl-copy")
            labels.write_text(text)
            project.crawl(HOME)
            assert project.repository() == wanted
        project.api.db_restore(tmp_path / "backup.zip", replace=True)
        project.crawl()
        assert project.repository() == {HOME, TWO}
    assert caplog.text == ""
    project.run("db", "stop")
    subprocess.run(["cp", "-a", project.path, tmp_path / "copy"], check=True)
    (tmp_path / "copy/labels.csv").unlink()
    assert Project(tmp_path / "copy").label() == []


@pytest.mark.parametrize("how", ["cp", "git"])
def test_a_plain_crawl_drops_only_seeds_that_its_copy_has_had(ann, web, how, caplog):
    web.pages[OTHER] = page("wicket elsewhere")
    ann.crawl()
    bob = copy_of(ann, how)
    ann.crawl(HOME, OTHER)
    with pytest.raises(InputError, match=f"lacks: {OTHER}.*Pull.*--rescore"):
        bob.crawl()
    assert OTHER in ann.repository()
    bob.crawl(rescore=True)
    assert (OTHER in ann.repository(), OTHER in caplog.text) == (False, True)

    shutil.copy(ann.path / "ontocrawl.toml", bob.path)
    bob.crawl()
    ann.crawl(HOME)
    assert ann.repository() == {HOME, ONE, TWO}


def test_a_copy_with_another_subject_is_another_project(ann):
    ann.crawl()
    copy = copy_of(ann, "cp")
    copy.crawl()
    with editing_settings(copy.path) as settings:
        settings["domains"], settings["crawl"]["seeds"] = {"ice": {"weights": "hockey.csv"}}, [ONE]
    for command in (lambda: copy.crawl(rescore=True), copy.db_reset):
        with pytest.raises(InputError, match=r'no domain and no seed.*schema = "NAME"') as refusal:
            command()
    assert ann.repository() == {HOME, ONE, TWO}
    with (copy.path / "ontocrawl.id").open("a") as file:
        file.write(re.findall(r"add (\S+) to", str(refusal.value))[0])
    copy.rescore()
    assert ann.column("SELECT DISTINCT domain FROM page_scores") == ["ice"]
    ann.api.rescore()  # the first copy may change its subject
    assert ann.repository() == {HOME, ONE, TWO}


def test_evaluate_and_discover_use_a_colleagues_labels(ann):
    ann.crawl()
    bob = copy_of(ann, "git")
    bob.label(ONE, exclude=True)
    bob.label(TWO, domain="cricket", relevant=True)
    assert ann.api.evaluate("breadth-first", max_pages=3)[0]["recall"] == 1
    assert [row["url"] for row in ann.api.discover("cricket", forward=HOME, add=True)] == [TWO]


def test_marks_on_one_page_add_up_and_a_colleagues_is_lifted_only_by_name(ann, caplog):
    ann.crawl()
    bob = copy_of(ann, "cp")
    ann.api.label(ONE, domain="cricket", relevant=True, exclude=True, tags="a")
    bob.label(ONE, domain="cricket", relevant=False, exclude=True, tags="b")
    ann.api.label()
    assert ann.rows("SELECT * FROM labels") == [(ONE, "cricket", False, True, ["a", "b"])]
    bob.label(ONE, exclude=False)
    assert ann.column("SELECT excluded FROM labels") == [True]
    assert "A colleague has also marked" in caplog.text
    bob.label(ONE, exclude=False, clear=True)
    assert "lifted for everyone" in caplog.text
    ann.api.label()
    assert ann.rows("SELECT * FROM labels") == [(ONE, "cricket", True, False, ["a"])]


def test_a_backup_takes_both_colleagues_labels_to_another_schema(ann, tmp_path):
    ann.crawl()
    copy_of(ann, "git").label(ONE, exclude=True)
    ann.api.label(TWO, exclude=True)
    ann.api.db_backup(tmp_path / "backup.zip")
    ann.api.label(TWO, exclude=False)
    ann.set(database={"schema": ann.settings["database"]["schema"] + "_new"}).api.db_restore(tmp_path / "backup.zip")
    ann.crawl()
    assert ann.repository() == {HOME, TWO}


@first_release
def test_copies_of_a_released_project_are_colleagues(release, ann, new_project):  # noqa: F811
    release.run(ann.path, "crawl")
    bob = copy_of(ann, "git")
    release.run(ann.path, "label", ONE, "--exclude")
    stranger = new_project().set(seeds=["http://other.example.com/"], database=ann.settings["database"])
    with pytest.raises(InputError, match="another project"):
        stranger.api.db_reset()
    bob.label(TWO, exclude=True)
    assert ann.repository() == {HOME}
    ann.api.label(ONE, exclude=False)
    bob.crawl()
    assert ann.repository() == {HOME, ONE}
    assert (ann.path / "ontocrawl.id").read_text() == (bob.path / "ontocrawl.id").read_text()


def test_emptying_the_tags_in_one_domain_keeps_them_in_the_others(ann):
    ann.crawl()
    ann.api.label(ONE, tags="everywhere")
    for domain in ("cricket", "hockey"):
        ann.api.label(ONE, domain=domain, tags="own")
    with serving(ann) as address:
        client = Client(address)
        shown = client.get("/inspect/page", domain="cricket", url=ONE)
        client.submit(shown, 'form[action^="/inspect/label"]', {"tags": "", "mark": "tags"})
    assert ann.rows("SELECT domain, tags FROM labels") == [("hockey", ["everywhere", "own"])]
