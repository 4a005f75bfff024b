"""The manual is true: its examples run, and it leaves out no command, flag, key or column."""

import keyword
import os
import re
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
import typer

from crawler import Project
from crawler.cli.main import app
from crawler.inputs import settings
from crawler.store.server.embedded.binaries import find_client
from crawler.store.server.embedded.server import EmbeddedServer
from tests.support.projects import ROOT, ontocrawl
from tests.support.servers import page


def manual(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", manual(name), re.DOTALL)


def commands(group=None, prefix=""):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def prose(text):
    """The text without its code blocks."""
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


def section(name, heading):
    """What a page says under a heading, up to the next heading that is not below it."""
    marks = heading.split()[0]
    blocks_or_headings = rf"```(?s:.*?)```|^(#{{1,{len(marks)}}} .*)"
    text = manual(name)
    headings = [match for match in re.finditer(blocks_or_headings, text, re.MULTILINE) if match[1]]
    ends = [*(match.start() for match in headings[1:]), len(text)]
    found = [text[match.end() : end] for match, end in zip(headings, ends, strict=True) if match[1] == heading]
    assert len(found) == 1, f"{name}.md needs one heading {heading}"
    return found[0]


def first_cells(text):
    return " ".join(re.findall(r"^\| (.*?) \|", text, re.MULTILINE))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text))


def flags_of(command):
    return {flag for each in command.params for flag in [*each.opts, *each.secondary_opts] if flag.startswith("-")}


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path.read_text()).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(("name", "command"), list(commands()), ids=[name for name, _ in commands()])
def test_every_command_is_documented_and_has_a_method(name, command):
    entry = section("reference/commands", f"### `{name}`")
    common = re.search(r"^Common flags: .*", entry, re.MULTILINE)[0]
    assert flags_in(first_cells(entry)) | flags_in(common) == flags_of(command)
    example = re.search(rf"```sh\n.*ontocrawl {name}\b(.*)", entry)[1]
    assert {flag for flag in flags_in(example) if flag.startswith("--")} <= flags_of(command)
    assert f"ontocrawl {name}" in (command.epilog or "")
    assert callable(getattr(Project, name.replace(" ", "_") + "_" * keyword.iskeyword(name)))


def test_every_entry_is_a_command():
    entries = re.findall(r"^### `(.*)`", manual("reference/commands"), re.MULTILINE)
    assert sorted(entries) == sorted(name for name, _ in commands())


def test_the_flags_before_a_command_are_documented():
    documented = flags_in(first_cells(section("reference/commands", "## Common flags")))
    assert flags_of(typer.main.get_command(app)) <= documented


@pytest.mark.parametrize("name", settings._SECTIONS)
def test_every_key_is_documented_in_its_section(name):
    text = section("reference/settings", "## `[domains.NAME]`" if name == "domains" else f"## `[{name}]`")
    keys = {field.alias or key for key, field in settings._SECTIONS[name].model_fields.items()}
    assert keys - set(re.findall(r"`(\w+)`", first_cells(text))) == set()


def test_links_between_pages_lead_somewhere():
    broken = []
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)", prose(path.read_text())):
            file = path.parent / target if target else path
            if not file.exists() or (anchor and anchor not in anchors(file)):
                broken.append(f"{path.relative_to(ROOT)}: {target}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    pages = [path.relative_to(ROOT) for path in [ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]]
    assert [path for path in pages if f"]({path})" not in readme] == []


def test_the_demo_and_the_example_queries(tmp_path):
    project = Project(tmp_path / "my demo")
    try:
        assert "Crawl complete" in ontocrawl("demo", project.path).stdout
        assert not EmbeddedServer(project.path).is_running()
        with project:
            assert len(examples("reference/sql", "sql")) > 5
            queries = examples("reference/sql", "sql") + examples("reference/concepts", "sql")
            assert [query for query in queries if not project.sql(query)] == []
            text = manual("reference/sql") + manual("reference/concepts")
            views = re.findall(r"^\| `(\w+)` \|.*\| `(.*)` \|$", text, re.MULTILINE)
            assert len(views) > 20
            for view, columns in views:
                assert project.sql(f"SELECT * FROM {view}").columns == columns.split(", ")
    finally:
        EmbeddedServer(project.path).destroy()


def test_the_python_example(project, web, capsys):
    web.pages["http://example.org/"] = page("wicket")
    project.set(seeds=["http://example.org/"])
    exec(examples("howto/use-python", "python")[0].replace('"my-crawl"', repr(str(project.path))), {})
    assert capsys.readouterr().out.endswith("complete []\nhttp://example.org/ 1.0\n")


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    script = "".join(examples("tutorial", "sh"))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    try:
        result = subprocess.run(
            ["sh", "-ec", f"exec 2>&1; {script}"], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout
        assert not EmbeddedServer(tmp_path / "tour").is_running()
    finally:
        EmbeddedServer(tmp_path / "tour").destroy()
    output = result.stdout.partition("postgresql://")[2]
    for promised in [
        *["in the repository of hockey", "has level 3", "Recommended: tolerance = 2", "gained", "1 page"],
        *["nearest the limit", "6 of 6", "from right to wrong", "Recipes"],
    ]:
        assert f"`{promised}`" in manual("tutorial")
        assert promised in output
        output = output.partition(promised)[2]
    assert "free kick" not in (tmp_path / "tour" / "weight_tables" / "outings.weights.csv").read_text()


@pytest.mark.slow
def test_the_way_from_one_laptop_to_a_team(new_project, web, postgres):
    site, links = "http://example.org/", ["/a", "/b"]
    web.pages |= {site: page("wicket", *links)} | {site + link[1:]: page(f"wicket {link}") for link in links}
    laptop = new_project(embedded=True)
    laptop.crawl(site, max_pages=1)
    with psycopg.connect(postgres, autocommit=True) as administrator:
        for statement in examples("howto/work-as-a-team", "sql")[0].splitlines():
            administrator.execute(statement)
        server = f"127.0.0.1:{administrator.info.port}"
    script = "".join(examples("howto/work-as-a-team", "sh")).replace("db.example.org:5432", server)
    path = os.pathsep.join([str(Path(sys.executable).parent), str(find_client("psql").parent), os.environ["PATH"]])
    result = subprocess.run(
        ["sh", "-ec", f"exec 2>&1; {script}"],
        cwd=laptop.path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    story = [f"Database: {server}/crawls", "postgresql://analyst:", "cricket |     1", site, "Crawl complete: 2 pages"]
    story += ["weekly.zip      3", "max_pages", "can no longer read"]
    assert re.search(".*".join(map(re.escape, story)), result.stdout, re.DOTALL), result.stdout
