"""The project's folder undone/: files as they were before an undo, a domain's removal or a lossy edit of a workbook."""

import contextlib
import datetime
import itertools
import shutil
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomlkit

from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.inputs.files import read_bytes, read_text, write_whole
from crawler.inputs.settings import FILE_NAME, Settings, checked_settings
from crawler.inputs.sheets.xlsx_edits import loses_parts

FOLDER = "undone"


def keep_copies(folder: Path, paths: Iterable[Path]) -> Path:
    """Returns the new folder that holds them, under their own names."""
    stamp = f"{datetime.datetime.now().astimezone():%Y-%m-%d-%H%M%S}"
    names = (f"{stamp}-{number}" if number > 1 else stamp for number in itertools.count(1))
    place = next(path for name in names if not (path := folder / FOLDER / name).exists())
    for path in paths:
        copy = copy_in(place, folder, path)
        if path == folder / FILE_NAME:
            copy, data = place / FILE_NAME, _without_servers(read_text(path, "settings file"))
        else:
            data = read_bytes(path, "table")
        write_whole(copy, b"")
        with contextlib.suppress(OSError):  # some file systems have no modes
            shutil.copymode(path, copy)
        write_whole(copy, data)
    return place


def copy_in(place: Path, folder: Path, path: Path) -> Path:
    """Where `keep_copies` puts a file of the project in `folder`."""
    whole, root = path.resolve(), folder.resolve()
    return place / (whole.relative_to(root) if whole.is_relative_to(root) else Path("outside", *whole.parts[1:]))


def write_table(path: Path, data: bytes, copies: Path | None = None) -> None:
    """A workbook that would lose something is copied first, unless the folder `copies` has it already."""
    if path.exists() and loses_parts(read_bytes(path, "table"), data):
        folder = next((each for each in path.absolute().parents if (each / FILE_NAME).exists()), path.parent)
        warn(
            f"{path} holds text boxes, pictures, charts or other parts that may not survive this edit. "
            f"The workbook as it was is in {copies or keep_copies(folder, [path])}."
        )
    write_whole(path, data)


def _without_servers(text: str) -> bytes:
    """The logins of the database and the proxy stay in one file."""
    document = tomlkit.parse(text)
    for section in ("database", "fetch"):
        document.pop(section, None)
    return tomlkit.dumps(document).encode()


def settings_with(folder: Path, name: str) -> Settings | None:
    """The latest copy of the settings that has this domain."""
    for path in sorted(folder.glob(f"{FOLDER}/*/{FILE_NAME}"), reverse=True):
        with contextlib.suppress(InputError, tomllib.TOMLDecodeError):  # the copies are the curator's to change
            values: dict[str, Any] = tomllib.loads(read_text(path, "settings file"))
            if name in (settings := checked_settings(values, "")).domains:
                return settings
    return None
