"""Reads the files that users save, and writes files whole or not at all."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.core.atomic_write import replacing
from crawler.core.errors import InputError
from crawler.core.messages import warn

if TYPE_CHECKING:
    from chardet import DetectionDict

MAX_FILE_BYTES = 200 * 1024 * 1024

# What editors and spreadsheets write. Guessing among all code pages misreads short files.
_ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 cp932 cp949
    gb18030 big5hkscs
""".split()  # noqa: SIM905
_CSV_ENCODINGS = [*_ENCODINGS, "cp1250", "cp1257"]  # amid much other syntax, French is mistaken for these
_PLAIN_ASCII = re.compile(rb"[\t\n\r -~]*")
_IN_WORKBOOKS = ("weight table", "syntable", "seed list")
_OFFICE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_bytes(path: Path, kind: str, limit: int | None = None) -> bytes:
    """`kind` says what the file is for, such as "weight table", in messages."""
    limit = limit or MAX_FILE_BYTES
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path}: this {kind} is over the limit of {limit >> 20} MiB. Split it.")
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path}: no such {kind}. Create it or correct the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read this {kind}: {error.strerror}.") from None


def read_text(path: Path, kind: str) -> str:
    return decode_saved(read_bytes(path, kind), path, kind)


def decode_saved(data: bytes, path: Path, kind: str) -> str:
    """The text of a saved file, with "\\n" line ends and no byte order mark."""
    if data.startswith(_OFFICE_SIGNATURES):
        fix = "Save it as xlsx or CSV, with no password" if kind in _IN_WORKBOOKS else "Unpack it or save it as text"
        raise InputError(f"{path}: this {kind} is an office document or archive. {fix}.")
    if data.startswith((b"\x1f\x8b", b"mozLz40")):
        raise InputError(f"{path}: this {kind} is compressed. Unpack it, or export it again as text or HTML.")
    if _PLAIN_ASCII.fullmatch(data):  # most settings files are, which spares every command the detector's start
        return data.decode().replace("\r\n", "\n").replace("\r", "\n")
    found = detect_encoding(data, path.suffix)
    try:
        text = data.decode(encoding := found["encoding"] or "undefined")  # that codec refuses everything
    except UnicodeError:
        raise InputError(f"{path}: this {kind} is not text in a known encoding. Save it as UTF-8.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: this {kind} holds a NUL, which is not text. Save it as plain UTF-8.")
    if not (text.isascii() or encoding.lower().startswith("utf") or found["mime_type"] == "text/xml"):
        word = next((word for word in re.split(r"[\s,;<>]", text) if not word.isascii()), "")
        warn(f"{path}: the encoding of this {kind} is a guess. If {word[:40]!r} is wrong, save it as UTF-8.")
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def detect_encoding(data: bytes, suffix: str = "") -> "DetectionDict":
    import chardet  # slow to load

    candidates = _CSV_ENCODINGS if suffix.lower() == ".csv" else _ENCODINGS
    return chardet.detect(
        data.rstrip(b"\x1a"),  # the end-of-file mark of DOS
        max_bytes=MAX_FILE_BYTES,
        include_encodings=None if data.lstrip().startswith(b"<?xml") else candidates,  # XML may declare any
        exclude_encodings=["utf-7", "hz"],  # plain ASCII can look like these
        no_match_encoding=None,
    )


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def project_path(folder: Path, name: str) -> Path:
    """A path from the settings file, which may have been written on Windows."""
    path = Path(name.replace("\\", "/"))
    return path.expanduser() if name.startswith("~/") else folder / path
