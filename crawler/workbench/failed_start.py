"""Keeps the error of the workbench's last crawl in a file, since one that fails before it begins leaves no run."""

import contextlib
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from crawler.inputs import receipts

_NAME = "failed-start"


class Failure(NamedTuple):
    time: datetime
    message: str


def read(folder: Path) -> Failure | None:
    with contextlib.suppress(OSError, ValueError):
        time, _, message = (folder / receipts.FOLDER / _NAME).read_text("utf-8").partition("\n")
        return Failure(datetime.fromisoformat(time).astimezone(), message)
    return None


def write(folder: Path, failure: Failure) -> None:
    receipts.write_local(folder, _NAME, f"{failure.time.isoformat()}\n{failure.message}".encode(errors="replace"))


def delete(folder: Path) -> None:
    with contextlib.suppress(OSError):
        (folder / receipts.FOLDER / _NAME).unlink()
