"""Changes ontocrawl.toml on a curator's behalf, keeping its comments and layout."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from crawler.inputs.files import read_text, write_whole
from crawler.inputs.settings import FILE_NAME, checked_settings, read_settings


@contextlib.contextmanager
def editing_settings(folder: Path) -> Iterator[Any]:
    """Yields the file as nested dictionaries, or empty ones if there is none. The result must be valid settings."""
    path = folder / FILE_NAME
    if path.exists():
        read_settings(folder)
    before = read_text(path, "settings file") if path.exists() else ""
    document = tomlkit.parse(before)
    if is_new := "domains" not in document:  # so that the first domain is added like any other
        document["domains"] = tomlkit.table(is_super_table=True)
    yield document
    if is_new and not document["domains"]:
        del document["domains"]
    checked_settings(document.unwrap(), f"{path}: ")
    if (after := tomlkit.dumps(document)) != before:
        write_whole(path, after.encode())
