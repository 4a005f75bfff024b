"""The manual is true: its examples run, and it leaves out no command, flag, key or column."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from crawler import Project
from crawler.cli.main import app
from crawler.core import settings
from crawler.store.embedded.server import EmbeddedServer
from tests.projects import ROOT, ontocrawl
from tests.servers import page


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


@pytest.mark.parametrize(("name", "command"), list(commands()), ids=[name for name, _ in commands()])
def test_every_command_is_documented_and_has_a_method(name, command):
    text = manual("commands")
    row = re.search(rf"^\| `{name}[ `].*", text, re.MULTILINE)[0]
    text += "".join(map(manual, re.findall(r"\((\w+)\.md", row)))
    assert [flag for each in command.params for flag in each.opts if flag[:2] == "--" and flag not in text] == []
    assert f"ontocrawl {name}" in command.epilog
    assert callable(getattr(Project, name.replace(" ", "_")))


def test_every_key_is_documented():
    keys = [field.alias or key for model in settings._SECTIONS.values() for key, field in model.model_fields.items()]
    assert [key for key in keys if f"`{key}`" not in manual("settings")] == []


def test_links_between_pages_lead_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\(([\w/.-]+\.md)(?:#([\w-]+))?\)", path.read_text()):
            headings = re.findall(r"^#+ (.*)", (path.parent / target).read_text().lower(), re.MULTILINE)
            assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings], (path, anchor)
    readme = (ROOT / "README.md").read_text()
    assert [path.name for path in (ROOT / "docs").glob("*.md") if f"docs/{path.name}" not in readme] == []


def test_the_demo_and_the_example_queries(tmp_path):
    project = Project(tmp_path / "my demo")
    try:
        assert "Crawl complete" in ontocrawl("demo", project.path).stdout
        assert not EmbeddedServer(project.path).is_running()
        with project:
            assert len(examples("sql", "sql")) > 5
            assert [query for query in examples("sql", "sql") if not project.sql(query)] == []
            for view, columns in re.findall(r"^\| `(\w+)` \|.*\| `(.*)` \|$", manual("sql"), re.MULTILINE):
                assert project.sql(f"SELECT * FROM {view}").columns == columns.split(", ")
    finally:
        EmbeddedServer(project.path).destroy()


def test_the_python_example(bench, web, capsys):
    web.pages["http://example.org/"] = page("wicket")
    bench.set(seeds=["http://example.org/"])
    exec(examples("commands", "python")[0].replace('"my-crawl"', repr(str(bench.path))), {})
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
