"""The documents in a file that is compressed or an archive. Its bytes tell which, and nothing is written to disk."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from crawler.core.errors import InputError

MAX_BYTES = 1 << 30  # of an ontology file, also when it is unpacked
PACKED_ENDINGS = (".gz", ".zip", ".bz2", ".xz", ".tar", ".tgz")
# Of one document in several syntaxes, the first is read.
ENDINGS = (
    *(".owl", ".ttl", ".rdf", ".nt", ".nq", ".trig", ".rdfs", ".skos", ".obo", ".owx", ".ofn", ".omn", ".n3"),
    *(".jsonld", ".json", ".xml"),
)

# Real ontologies shrink to no less than a hundredth.
_MAX_RATIO = 400
_ALWAYS_ALLOWED = 64 << 20
_MAX_MEMBERS = 10_000
_MAX_NESTING = 3
_CHUNK = 1 << 14  # zipfile unpacks this much LZMA at once, whatever it grows to
_OTHER_ENDINGS = (".json", ".xml", ".txt", "")  # other things have these too
_MARKS = re.compile(
    rb'w3\.org/(?:1999/02/22-rdf|2000/01/rdf|2002/07/owl|2004/02/skos)|"@context"|"graphs"|^\[Term\]|^Prefix\(', re.M
)
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError)
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}


def stem_of(path: Path) -> str:
    """`go` for go.owl and for go.owl.gz."""
    name = _without_packing(path.name)
    return Path(name).stem if name == path.name or Path(name).suffix.lower() in ENDINGS else name


def unpack(data: bytes, path: Path) -> dict[str, bytes]:
    """By name, the files that may belong to an ontology. The name is empty where there is no archive."""
    try:
        return dict(_Unpacker(path, len(data)).files("", data, 0))
    except (*_DAMAGE, zipfile.BadZipFile, tarfile.TarError):
        raise InputError(f"{path}: this compressed file is cut off or damaged. Download it again.") from None
    except RuntimeError:  # zipfile's, for a password or an unknown method
        raise InputError(f"{path}: this archive has a password or an unusual compression. Unpack it first.") from None


def ontologies_among(files: dict[str, bytes], path: Path) -> list[str]:
    """The names of those to read, the outermost first."""
    if "" in files or (len(files) == 1 and _ending(*files) not in (".txt", "")):
        return list(files)
    found: dict[str, str] = {}
    for name in sorted(files, key=lambda name: ((*ENDINGS, _ending(name)).index(_ending(name)), name)):
        is_marked = _MARKS.search(files[name], 0, 20_000) and not is_catalog(name)
        if _ending(name) not in _OTHER_ENDINGS or is_marked:
            found.setdefault(name.removesuffix(PurePosixPath(name).suffix), name)
    if not found:
        raise InputError(f"{path}: this archive holds no ontology, such as an .owl, .ttl or .obo file. Check it.")
    return sorted(found.values(), key=lambda name: (name.count("/"), name))


def is_catalog(name: str) -> bool:
    return bool(re.fullmatch(r"catalog.*\.xml", PurePosixPath(name).name))


def head_of(path: Path, size: int) -> bytes:
    """The start of a file's text, or of the first ontology in a zip file. Empty if it cannot be read."""
    try:
        with path.open("rb") as file:
            start = file.read(size)
            file.seek(0)
            if start.startswith(b"PK\x03\x04"):
                archive = zipfile.ZipFile(file)
                names = [name for name in archive.namelist() if _is_wanted(name) and _ending(name) in ENDINGS[:-2]]
                return archive.open(names[0]).read(size) if names else b""
            opener = _opener(start)
            return bytes(opener(file).read(size)) if opener else start
    except (*_DAMAGE, zipfile.BadZipFile, RuntimeError):
        return b""


class _Unpacker:
    def __init__(self, path: Path, size: int) -> None:
        self._path = path
        self._bytes_left = self._limit = min(MAX_BYTES, max(_ALWAYS_ALLOWED, _MAX_RATIO * size))
        self._members_left = _MAX_MEMBERS

    def files(self, name: str, data: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
        if data.startswith((b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd")):
            raise InputError(f"{self._path}: 7z, RAR and zstd files are not read. Unpack it first.")
        opener = _opener(data)
        members = self._zip if data.startswith((b"PK\x03\x04", b"PK\x05\x06")) else None
        members = self._tar if data[257:263] in (b"ustar\0", b"ustar ") else members
        if (opener or members) and depth > _MAX_NESTING:
            raise InputError(f"{self._path}: this file has archives within archives. Unpack it first.")
        if opener:
            yield from self.files(_without_packing(name), self._read(opener(io.BytesIO(data))), depth + 1)
        elif members:
            for inner, content in members(data):
                yield from self.files(f"{name}/{inner}".lstrip("/"), content, depth + 1)
        else:
            yield name, data

    def _zip(self, data: bytes) -> Iterator[tuple[str, bytes]]:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if {"[Content_Types].xml", "META-INF/manifest.xml"}.intersection(archive.namelist()):
                raise InputError(
                    f"{self._path}: this is an office document, not an ontology. Name an OWL or SKOS file."
                )
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            for entry in entries:
                if self._takes(entry.filename) or len(entries) == 1:
                    self._check(entry.file_size)
                    if entry.compress_type == zipfile.ZIP_BZIP2:  # zipfile sets no bound on what one read gives
                        raise NotImplementedError
                    with archive.open(entry) as file:
                        yield entry.filename, self._read(file)

    def _tar(self, data: bytes) -> Iterator[tuple[str, bytes]]:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for entry in archive:
                if entry.isfile() and self._takes(entry.name) and (file := archive.extractfile(entry)):
                    if not entry.issparse():  # its bytes were counted with the tar file's
                        self._bytes_left += min(entry.size, len(data))
                    yield entry.name.removeprefix("./"), self._read(file)

    def _takes(self, name: str) -> bool:
        self._members_left -= (is_wanted := _is_wanted(name))
        if self._members_left < 0:
            raise InputError(f"{self._path}: this archive has over {_MAX_MEMBERS:,} files. Unpack the ontology first.")
        return is_wanted

    def _read(self, file: IO[bytes]) -> bytes:
        unpacked = io.BytesIO()
        while chunk := file.read(_CHUNK):
            self._check(len(chunk))
            self._bytes_left -= unpacked.write(chunk)
        return unpacked.getvalue()

    def _check(self, size: int) -> None:
        if size > self._bytes_left:
            raise InputError(
                f"{self._path}: this file unpacks to over {self._limit >> 20:,} MiB, the limit for its size. "
                "If it is an ontology, unpack it and name the file that you need."
            )


def _opener(data: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((opener for start, opener in _COMPRESSIONS.items() if data.startswith(start)), None)


def _is_wanted(name: str) -> bool:
    """Not what macOS and git add, nor manuals and pictures."""
    is_hidden = any(part.startswith((".", "__MACOSX")) and part != ".." for part in PurePosixPath(name).parts)
    return not is_hidden and _ending(_without_packing(name)) in (*ENDINGS, *_OTHER_ENDINGS)


def _without_packing(name: str) -> str:
    while _ending(name) in PACKED_ENDINGS:
        name = name.rpartition(".")[0]
    return name


def _ending(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
