"""What a result was made from, so that a cache can tell whether it still holds."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from crawler.core.errors import InputError
from crawler.ontology import locations


class Dependency(NamedTuple):
    """A file and the digest of its bytes; or a search for an import, and the files that it found."""

    path: Path  # the file; for a search, the ontology's folder
    state: str
    address: str = ""  # what was searched for
    near: Path = Path()  # the folder of the file that names the address

    def holds(self) -> bool:
        if not self.address:
            return of_file(self.path) == self._replace(near=Path())
        try:
            found = locations.candidates(self.address, self.path, self.near)
            return of_search(self.address, self.path, self.near, found).state == self.state
        except InputError:
            return False


def of_bytes(path: Path, data: bytes) -> Dependency:
    return Dependency(path, hashlib.sha256(data).hexdigest())


def of_file(path: Path) -> Dependency:
    """Take it before the file is read: an edit in between then costs only another reading."""
    try:
        if not path.is_file():  # a pipe can be read only once
            return Dependency(path, "")
        with path.open("rb") as file:
            return Dependency(path, hashlib.file_digest(file, "sha256").hexdigest())
    except (OSError, ValueError):
        return Dependency(path, "")


def of_search(address: str, folder: Path, near: Path, found: Iterable[Path]) -> Dependency:
    return Dependency(folder, "\n".join(os.path.relpath(path, folder) for path in found), address, near)
