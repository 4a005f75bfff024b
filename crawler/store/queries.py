"""Loads the SQL in the `sql` folder."""

import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import LiteralString, cast

_FOLDER = Path(__file__).with_name("sql")


@functools.cache
def named(file: str) -> dict[str, LiteralString]:
    """A file's queries, each under the name in its "-- name:" line."""
    _, *parts = re.split(r"^-- name: (\w+)\n", (_FOLDER / f"{file}.sql").read_text("utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[::2], cast(list[LiteralString], parts[1::2]), strict=True))


@functools.cache
def frontier_functions() -> bytes:
    """Defines, for one session, the functions that change paths and the frontier."""
    return b"\n".join((_FOLDER / f"{file}.sql").read_bytes() for file in ("paths", "commit", "revisit", "lease"))


def columns(rows: Iterable[Sequence[object]]) -> list[list[object]]:
    """Rows as the parallel arrays that unnest() takes."""
    return list(map(list, zip(*rows, strict=True)))
