"""Messages are written for the command line, and the workbench rewords them. This reads them from the source."""

import ast
import re
from pathlib import Path

import pytest

import crawler
from crawler.workbench.rendering import templates

# Files whose every message can reach a page.
FILES = [
    "commands/crawl/prioritise_links.py",
    "engine/apply_plan.py",
    "engine/classifier_blend.py",
    "ontology/compiler.py",
    "ontology/horned.py",
    "scoring/domains.py",
    "store/frontier/control.py",
    "store/repository/labels.py",
    "store/repository/rematching.py",
    "web/fetch/browser.py",
]


def messages(file):
    """What it passes to `warn`, `inform` and errors, with 1 for each value."""
    for node in ast.walk(ast.parse((Path(crawler.__file__).parent / file).read_text("utf-8"))):
        if isinstance(node, ast.Call) and re.search(r"warn|inform|Error", ast.unparse(node.func)):
            for argument in node.args:
                parts = argument.values if isinstance(argument, ast.JoinedStr) else [argument]
                yield "".join(str(each.value) if isinstance(each, ast.Constant) else "1" for each in parts)


@pytest.mark.parametrize("file", FILES)
def test_no_advice_for_the_command_line_reaches_a_page(file):
    command_line = re.compile(r"'ontocrawl |ontocrawl\.toml| --\w|\[(crawl|fetch|render)\]|pip install|Edit the file")
    advice = list(filter(command_line.search, messages(file)))
    assert advice
    template = templates.from_string("{{ text | message | safe }}")
    for text in advice:
        assert not command_line.search(template.render(text=text, without_paths=str))
