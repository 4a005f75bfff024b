"""Cancelling work that has no browser test."""

import pytest

from crawler.commands.setup.domains import add_from_ontology
from crawler.core.cancelling import Cancellation, CancelledError


def test_a_cancelled_compile_leaves_the_project_as_it_was(tmp_path):
    source, folder = tmp_path / "bees.ttl", tmp_path / "project"
    source.write_text('<https://example.org/bee> <http://www.w3.org/2004/02/skos/core#prefLabel> "bee"@en .')
    folder.mkdir()
    (folder / "ontocrawl.toml").write_text('[domains.cricket]\nweights = "cricket.csv"\n')
    cancellation = Cancellation()
    cancellation.ask()
    with cancellation.watching(), pytest.raises(CancelledError):
        add_from_ontology(folder, "bees", source)
    assert [path.name for path in folder.rglob("*") if path.is_file()] == ["ontocrawl.toml"]
    assert "bees" not in (folder / "ontocrawl.toml").read_text()
