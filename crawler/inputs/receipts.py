"""What one copy of a project has put in the repository, recorded in .ontocrawl-copy/, which git ignores."""

import contextlib
import re
import socket
from collections.abc import Iterable
from pathlib import Path
from typing import Literal
from uuid import NAMESPACE_URL, UUID, uuid5

from crawler.core.errors import InputError
from crawler.inputs.files import read_bytes, write_whole

EMBEDDED_COPY = "embedded"
FOLDER = ".ontocrawl-copy"
_Kind = Literal["marks", "seeds"]


def copy_name(folder: Path, *, is_embedded: bool) -> str:
    """Tells a copy from the others when it has lost its receipts. An embedded database moves with its copy."""
    if is_embedded:
        return EMBEDDED_COPY
    return uuid5(NAMESPACE_URL, ascii([socket.gethostname(), str(folder.resolve()), folder.stat().st_ino])).hex


def read_receipts(folder: Path, kind: _Kind) -> set[UUID]:
    path = folder / FOLDER / kind
    data = read_bytes(path, "receipt file") if path.exists() else b""
    return {UUID(each.decode()) for each in re.findall(rb"[0-9a-f]{32}", data)}


def write_receipts(folder: Path, kind: _Kind, receipts: Iterable[UUID]) -> None:
    write_local(folder, kind, "".join(sorted(f"{each.hex}\n" for each in receipts)).encode())


def write_local(folder: Path, name: str, data: bytes) -> None:
    """A file that belongs to this copy alone."""
    with contextlib.suppress(InputError):  # a read-only project is known by its name alone
        write_whole(folder / FOLDER / ".gitignore", b"*\n")
        write_whole(folder / FOLDER / name, data)
