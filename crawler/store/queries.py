"""Loads the SQL files, each of which lies beside the module that runs it."""

import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import LiteralString, cast

_FUNCTIONS = Path(__file__).with_name("frontier") / "functions"


@functools.cache
def beside(module_file: str) -> dict[str, LiteralString]:
    """The queries of a module's .sql file, each under the name in its "-- name:" line."""
    text = Path(module_file).with_suffix(".sql").read_text("utf-8")
    _, *parts = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], cast(list[LiteralString], parts[1::2]), strict=True))


@functools.cache
def frontier_functions() -> bytes:
    """Defines, for one session, the functions that change paths and the frontier."""
    files = ("locks", "paths", "links", "results", "revisit", "lease", "captures")
    definitions = b"\n".join((_FUNCTIONS / f"{file}.sql").read_bytes() for file in files)
    # Checking a body would wait for any lock on the tables that it reads.
    return b"SET check_function_bodies = off;\n%sRESET check_function_bodies;" % definitions


def columns(rows: Iterable[Sequence[object]]) -> list[list[object]]:
    """Rows as the parallel arrays that unnest() takes."""
    return list(map(list, zip(*rows, strict=True)))
