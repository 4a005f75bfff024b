"""Finds the WARCs in the files and folders that the user names. A file is known by its content, not its name."""

import contextlib
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple, cast

from crawler.core.errors import InputError
from crawler.web.archives.records import MEMBER_START, RECORD_START, Damage, Record, read_records, starts_record
from crawler.web.fetch.content_coding import gunzip

_WARC_NAME = re.compile(r"(?:^|/)(?!\._)[^/]*\.warc(?:\.gz)?(?:\.open)?$", re.IGNORECASE)  # macOS adds ._ files
_SNIFFED_BYTES = 1 << 20
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError)
_OTHER_KINDS = {
    rb"filedesc://": "This is an ARC file, the format before WARC. Convert it to WARC first, as warcio can",
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18|BZh|\xfd7zXZ|7z\xbc": "Only gzip compression is read. Unpack it first",
    rb"\Z": "This file is empty",
}


class Warc(NamedTuple):
    path: Path
    entry: str | None  # its name within a WACZ
    size: int
    is_gzip: bool

    @property
    def name(self) -> str:
        return f"{self.path} ({self.entry})" if self.entry else str(self.path)

    def records(self, on_read: Callable[[int], None]) -> Iterator[Record | Damage]:
        with _opened(self.path, self.entry) as file:
            with contextlib.suppress(*_ZIP_ERRORS):
                yield from read_records(file, self.is_gzip, on_read)
            if self.entry and file.tell() < self.size:  # damage may also end a deflated entry without an error
                yield Damage("the WACZ is damaged here", ends_reading_at=file.tell())


def find_warcs(paths: Iterable[Path]) -> list[Warc]:
    """Each once. Raises InputError for anything that holds none."""
    files = {file.resolve(): file for path in paths for file in _files_at(path)}
    return [warc for file in files.values() for warc in _warcs_in(file)]


def _files_at(path: Path) -> list[Path]:
    with _explaining(path):
        if path.is_file():
            return [path]
        if not path.exists():
            raise InputError(f"{path}: no such file. Correct the path.")
        if not path.is_dir():
            raise InputError(f"{path}: an archive is read twice, so it cannot come from a pipe. Save it as a file.")
        files = (each for each in sorted(path.rglob("*")) if each.is_file())
        if found := [each for each in files if _WARC_NAME.search(each.name.lower().replace(".wacz", ".warc"))]:
            return found
    raise InputError(f"{path}: this folder holds no file named .warc, .warc.gz or .wacz.")


def _warcs_in(path: Path) -> list[Warc]:
    with _opened(path, None) as file:
        start = file.read(_SNIFFED_BYTES)
        # A WACZ that is cut off has no list of its entries. Its records are then sought as in any damaged file.
        if start.startswith(b"PK") and zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as package:
                entries = [each for each in package.infolist() if _WARC_NAME.search(each.filename)]
            if not entries:
                raise InputError(f"{path}: this zip file holds no WARC. If it holds WACZ files, unpack it first.")
            return [Warc(path, each.filename, each.file_size, _is_gzip_entry(path, each)) for each in entries]
        if (is_gzip := _is_gzip_warc(start)) is not None:
            _refuse_extract(warc := Warc(path, None, path.stat().st_size, is_gzip))
            return [warc]
    content = (start.startswith(MEMBER_START) and gunzip(start, 100)[0]) or start
    known = (problem for mark, problem in _OTHER_KINDS.items() if re.match(mark, content))
    raise InputError(f"{path}: {next(known, 'This is no WARC or WACZ file')}.")


def _refuse_extract(warc: Warc) -> None:
    """Common Crawl publishes two beside each WARC, in the same form. A real WARC shows itself in its first records."""
    kind = None
    for record in warc.records(lambda _: None):
        if isinstance(record, Damage) or record.field("warc-type") == "warcinfo":
            continue
        if record.field("warc-type") == "conversion":
            kind = "WET file, which holds extracted text"
        elif record.field("warc-type") == "metadata" and "json" in record.field("content-type"):
            kind = "WAT file, which holds metadata"
        else:
            return
    if kind:
        raise InputError(f"{warc.path}: This is a {kind}, and not the pages. Import the WARC that it was made from.")


def _is_gzip_entry(path: Path, entry: zipfile.ZipInfo) -> bool:
    with _opened(path, entry.filename) as file, contextlib.suppress(*_ZIP_ERRORS):
        return file.read(len(MEMBER_START)) == MEMBER_START or entry.filename.endswith(".gz")
    return False


def _is_gzip_warc(start: bytes) -> bool | None:
    """None if it is no WARC. The first record may be the damaged one."""
    if RECORD_START.match(start):
        return False
    members = (start[each.start() : each.start() + 4_096] for each in re.finditer(MEMBER_START, start))
    if any(map(starts_record, members)):
        return True
    is_gzip = start.startswith(MEMBER_START)
    return is_gzip if RECORD_START.search(gunzip(start, _SNIFFED_BYTES)[0] if is_gzip else start) else None


@contextlib.contextmanager
def _opened(path: Path, entry: str | None) -> Iterator[IO[bytes]]:
    with _explaining(path), path.open("rb") as file:
        if entry is None:
            yield file
            return
        with zipfile.ZipFile(file) as package:
            info = package.getinfo(entry)
            info.CRC = cast(int, None)  # unchecked, or one damaged record would cost the entry's last ones too
            try:
                opened = package.open(info)
            except (RuntimeError, NotImplementedError):
                raise InputError(f"{path}: {entry} is encrypted or packed in a rare way. Unpack it first.") from None
            with opened:
                yield opened


@contextlib.contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot read this archive: {error.strerror or error}.") from None
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: this WACZ is damaged: {str(error)[:100]}.") from None
