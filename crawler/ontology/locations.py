"""Finds the local file behind the address of an import or a context."""

import functools
import hashlib
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from crawler.core.errors import InputError
from crawler.inputs.files import detect_encoding, read_bytes
from crawler.ontology.archives import ENDINGS, PACKED_ENDINGS, head_of
from crawler.ontology.graphs import BASE_FOLDER

CATALOG = "catalog-v001.xml"
_HEAD_BYTES = 20_000
_OWN_IRI = re.compile(
    r"""(?:Ontology\s+rdf:about=|ontologyIRI=)["']([^"']+)|Ontology\s*[(:]\s*<([^>]+)>"""
    r"|<([^>\s]+)>\s+(?:a|rdf:type)\s+owl:Ontology"
)


def saved_copy(address: str, folder: Path) -> Path:
    """Where a download is kept."""
    name = re.sub(r"[^\w.-]+", "_", address.partition("://")[2], flags=re.ASCII).strip("_.")[-80:]
    return folder / "downloaded" / f"{hashlib.sha256(address.encode(errors='replace')).hexdigest()[:10]}-{name}"


def candidates(address: str, folder: Path, near: Path) -> Iterator[Path]:
    """Existing files, the surest first. `folder` holds the ontology, and `near` the file that names the address."""
    paths = (f"{path}{ending}" for path in _guesses(address, folder, near) for ending in ("", *PACKED_ENDINGS))
    return map(Path, filter(os.path.isfile, paths))  # Path.is_file fails on long names


def _guesses(address: str, folder: Path, near: Path) -> Iterator[Path]:
    folders = list(dict.fromkeys([folder, near]))
    for each in folders:
        yield from _in_catalog(address, each / CATALOG, set())
    try:
        place = unquote(urlsplit(address).path)
    except ValueError:
        return
    if address.startswith(BASE_FOLDER[: BASE_FOLDER.index("/", 8)]):
        yield near / posixpath.relpath(place or "/", urlsplit(BASE_FOLDER).path)
    elif address.startswith("file:"):
        yield near / place
    yield saved_copy(address, folder)
    folders += [each / "imports" for each in folders]
    name = re.split(r"[/\\:]", place.rstrip("/"))[-1]
    named = [each / (name + ending) for each in folders for ending in ("", *ENDINGS)] if name else []
    if name.endswith(PACKED_ENDINGS):  # the curator may have unpacked it
        named += [each / name.rpartition(".")[0] for each in folders]
    elif name.endswith(ENDINGS):
        named += [each / f"{name.rpartition('.')[0]}.zip" for each in folders]
    yield from (path for path in named if path.name == name)
    for each in filter(os.path.isdir, folders):
        files = sorted(path for path in each.glob("*") if path.suffix in ENDINGS + PACKED_ENDINGS)
        yield from (path for path in files if _own_iri(path) == address.rstrip("/#"))
    yield from named


def _own_iri(path: Path) -> str | None:
    return _declared_iri(head_of(path, _HEAD_BYTES)) if path.is_file() else None


@functools.lru_cache(maxsize=500)  # each import searches the same files, and detecting an encoding is slow
def _declared_iri(head: bytes) -> str | None:
    found = _OWN_IRI.search(head.decode(detect_encoding(head)["encoding"] or "utf-8", "replace"))
    return found[found.lastindex or 0].rstrip("/#") if found else None


def _in_catalog(address: str, catalog: Path, seen: set[Path]) -> Iterator[Path]:
    if not os.path.isfile(catalog) or catalog.resolve() in seen:  # noqa: PTH113
        return
    seen.add(catalog.resolve())
    try:
        root = ElementTree.fromstring(read_bytes(catalog, "catalog"))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{catalog}: this catalog is not valid XML: {error}. Correct or delete it.") from None
    entries = [(root, catalog.parent)]
    for entry, outer in entries:
        base = _path(outer, entry.get("{http://www.w3.org/XML/1998/namespace}base", ""))
        entries += [(child, base) for child in entry]
        # Protégé marks an IRI that several files claim.
        if entry.get("name", "").removeprefix("duplicate:").rstrip("/#") == address.rstrip("/#"):
            yield _path(base, entry.get("uri", ""))
        elif (start := entry.get("uriStartString")) and address.startswith(start):
            yield _path(base, entry.get("rewritePrefix", "") + address.removeprefix(start))
        elif further := entry.get("catalog"):
            yield from _in_catalog(address, _path(base, further), seen)


def _path(folder: Path, uri: str) -> Path:
    return folder / unquote(re.sub(r"^file:(?://(?=/))?", "", uri)).replace("\\", "/")
