"""What a project keeps of its ontologies and large tables, since they are slow to read. It is data, and never code."""

import contextlib
import functools
import hashlib
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crawler.core.errors import InputError
from crawler.inputs.files import write_whole
from crawler.ontology.dependencies import Dependency

_COMPILING_PACKAGES = ("core", "text", "inputs", "ontology", "scoring")


class CacheFile:
    """Two lines of JSON: what the content was made from, and the content."""

    def __init__(self, folder: Path, name: str, settings: object) -> None:
        self._folder, self._settings = folder, json.dumps(settings)
        self._path = folder / ".compiled" / f"{name}-{_digest(self._settings.encode())[:16]}.json"

    def read(self, *, even_stale: bool = False) -> tuple[Any, bool]:
        """The content, or None; and whether making it again would give the same."""
        try:
            with self._path.open("rb") as file:
                head = json.loads(file.readline())
                is_fresh = (head["program"], head["settings"]) == (_program(), self._settings) and all(
                    Dependency(self._folder / path, state, address, self._folder / near).holds()
                    for path, state, address, near in head["dependencies"]
                )
                if (is_fresh or even_stale) and _digest(content := file.read()) == head["digest"]:
                    return json.loads(content), is_fresh
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        return None, False

    def write(self, content: object, dependencies: Iterable[Dependency]) -> None:
        body = json.dumps(content, separators=(",", ":")).encode()
        listed = [
            (self._stored(path), state, address, self._stored(near) if address else "")
            for path, state, address, near in dict.fromkeys(dependencies)
        ]
        head = {"program": _program(), "settings": self._settings, "dependencies": listed, "digest": _digest(body)}
        with contextlib.suppress(InputError):  # a project that cannot be written to is only slower
            write_whole(self._path, b"\n".join([json.dumps(head).encode(), body]))

    def _stored(self, path: Path) -> str:
        """Relative where the settings are, so that a copy of the project goes by its own files. Links stay links."""
        return str(path.relative_to(self._folder) if path.is_relative_to(self._folder) else path.absolute())


@functools.cache
def _program() -> str:
    """Changes with the compiler's code, even between releases, and with the version of any installed library."""
    root = Path(__file__).parent.parent
    code = [path.read_bytes() for package in _COMPILING_PACKAGES for path in sorted((root / package).rglob("*.py"))]
    folders = [Path(each) for each in sys.path if each.endswith("-packages") and os.access(each, os.R_OK)]
    libraries = sorted(path.name for folder in folders for path in folder.glob("*.dist-info"))
    return _digest(b"\0".join([*code, json.dumps([sys.version, libraries]).encode()]))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
