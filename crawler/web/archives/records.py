"""Splits a WARC into records, and goes on after a damaged one.

warcio parses each record's head. Its iterator is not used: it refuses a file that was gzipped whole, takes a cut record
for a whole one, and cannot find the next record after damage.
"""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from warcio.statusandheaders import StatusAndHeadersParser

from crawler.web.fetch.content_coding import MAX_BODY_BYTES

MAX_BLOCK_BYTES = MAX_BODY_BYTES + (1 << 20)  # with room for the HTTP head and the marks between chunks
START_BYTES = 128 * 1024  # what is kept of a larger block, to tell what it is
MEMBER_START = b"\x1f\x8b\x08"
RECORD_START = re.compile(rb"WARC/[01]\.[0-9]{1,2}\r?\n(?=[A-Za-z-]{1,40}:)")
HEAD_END = re.compile(rb"\r?\n\r?\n")

_LONGEST_MARK = 64  # of a match of RECORD_START
_MAX_HEAD_BYTES = 256 * 1024
_INPUT_BYTES, _PIECE_BYTES, _PEEK_BYTES = 64 * 1024, 32 * 1024, 2_048  # zlib drops a piece that ends in damage
_BLANK = re.compile(rb"[\r\n\0]*+")
_RECORD_END = re.compile(rb"\r?\n\r?\n|[\r\n]*+(?:WARC/|\Z)")
_LENGTH = re.compile(r"[0-9]{1,15}")
_HEAD_PARSER = StatusAndHeadersParser(["WARC/"])


class Record(NamedTuple):
    fields: list[tuple[str, str]]  # with the names in lower case
    block: bytes
    is_too_large: bool  # if so, the block is only its start
    is_verified: bool = False  # by gzip's checksum

    def field(self, name: str) -> str:
        return next((value for key, value in self.fields if key == name), "")


class Damage(NamedTuple):
    problem: str
    url: str = ""  # as the record gave it, if its head could be read
    ends_reading_at: int | None = None  # the place in the file, if no record can be found in the bytes from there on


class _BrokenError(Exception):
    """The gzip member is damaged or cut off."""


def read_records(file: IO[bytes], is_gzip: bool, on_read: Callable[[int], None]) -> Iterator[Record | Damage]:
    """`on_read` is often told how far the file has been read. It may raise, to stop the reading."""
    return _Splitter((_GzipMembers if is_gzip else _Plain)(file, on_read)).records()


def starts_record(member: bytes) -> bool:
    try:
        return zlib.decompressobj(wbits=31).decompress(member[:_PEEK_BYTES], 5) == b"WARC/"
    except zlib.error:
        return False


class _Plain:
    """A file that is not compressed counts as one member."""

    def __init__(self, file: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._file, self._on_read = file, on_read

    def read(self) -> bytes:
        """Nothing at the end of a member."""
        self._on_read(self._file.tell())
        return self._file.read(_INPUT_BYTES)

    def next_member(self, *, is_within_record: bool) -> bool:
        """Whether there is one. A record does not go on in a member that starts another."""
        return False

    def place(self) -> int:
        return self._file.tell()

    def is_verified(self) -> bool:
        """Whether a checksum has vouched for what was read."""
        return False

    def recover(self) -> int | None:
        """After _BrokenError: moves to the next member that starts a record. If none does, gives Damage's place."""

    def bookmark(self) -> Any:
        return self._file.tell()

    def return_to(self, bookmark: Any) -> None:
        self._file.seek(bookmark)


class _GzipMembers(_Plain):
    def __init__(self, file: IO[bytes], on_read: Callable[[int], None]) -> None:
        super().__init__(file, on_read)
        self._input, self._member_at = b"", 0
        self._member: zlib._Decompress | None = None

    def read(self) -> bytes:
        while self._member and not self._member.eof:
            self._on_read(self._file.tell())
            self._input = data = self._input or self._file.read(_INPUT_BYTES)
            try:
                piece = self._member.decompress(data, _PIECE_BYTES)
            except zlib.error:
                raise _BrokenError("its gzip data is damaged") from None
            self._input = self._member.unused_data if self._member.eof else self._member.unconsumed_tail
            if piece:
                return piece
            if not data:
                raise _BrokenError("it is cut off")
        return b""

    def next_member(self, *, is_within_record: bool) -> bool:
        self._input = self._input.lstrip(b"\0")  # some writers pad
        while len(self._input) < _PEEK_BYTES and (data := super().read()):
            self._input = (self._input + data).lstrip(b"\0")
        if not self._input or (is_within_record and starts_record(self._input)):
            return False
        self._member, self._member_at = zlib.decompressobj(wbits=31), self.place()
        return True

    def place(self) -> int:
        return self._file.tell() - len(self._input)

    def is_verified(self) -> bool:
        return bool(self._member and self._member.eof)

    def recover(self) -> int | None:
        broken_at = self.place()
        self._file.seek(self._member_at + 1)  # a damaged member may have swallowed those that follow
        self._member, self._input = None, b""
        while True:
            window = self._input + (data := super().read())
            place, end = 0, max(0, len(window) - _PEEK_BYTES) if data else len(window)
            while 0 <= (place := window.find(MEMBER_START, place)) < end:
                if starts_record(window[place : place + _PEEK_BYTES]):
                    self._input = window[place:]
                    return None
                place += 1
            self._input = window[end:]
            if not data:
                return broken_at if broken_at < self._file.tell() else None

    def bookmark(self) -> Any:
        return self._file.tell(), self._input, self._member_at, self._member and self._member.copy()

    def return_to(self, bookmark: Any) -> None:
        place, self._input, self._member_at, self._member = bookmark
        self._file.seek(place)


class _Splitter:
    def __init__(self, source: _Plain) -> None:
        self._source, self._buffer = source, bytearray()
        self._url = ""

    def records(self) -> Iterator[Record | Damage]:
        while True:
            self._url = ""
            try:
                if not self._skip_blanks():
                    return
                if isinstance(found := self._record(), Damage):
                    place = self._source.place()
                    if not self._skip_to_record() and place < self._source.place():
                        found = found._replace(ends_reading_at=place)
            except _BrokenError as error:
                self._buffer.clear()
                found = Damage(str(error), self._url, self._source.recover())
            yield found

    def _record(self) -> Record | Damage:
        """A damaged one stays in the buffer, since its length may have reached into the records after it."""
        buffer = self._buffer
        while not (head_end := HEAD_END.search(buffer, 0, _MAX_HEAD_BYTES)):
            if len(buffer) >= _MAX_HEAD_BYTES or not self._fill(len(buffer) + 1):
                return Damage("its head has no end")
        head = bytes(buffer[: head_end.end()])
        if not RECORD_START.match(head) or RECORD_START.search(head, 1):
            return Damage("it has no WARC head")
        fields = [(name.lower(), value) for name, value in _HEAD_PARSER.parse(io.BytesIO(head)).headers]
        record = Record(fields, b"", False)
        self._url = record.field("warc-target-uri")
        if not _LENGTH.fullmatch(length := record.field("content-length")):
            return Damage("it has no length", self._url)
        start, end = len(head), len(head) + int(length)
        if int(length) > MAX_BLOCK_BYTES:
            self._fill(start + START_BYTES)
            record = Record(fields, bytes(buffer[start : start + START_BYTES]), True)
            if self._pass_over(end):
                return record
        elif self._fill(end) and self._ends_record(end):
            record = Record(fields, bytes(buffer[start:end]), False, self._source.is_verified())
            del buffer[:end]
            return record
        return Damage("it is cut off, or its length is wrong", self._url)

    def _pass_over(self, end: int) -> bool:
        """A record too large to hold. If it does not end there, the buffer and the source are put back."""
        held, bookmark = bytes(self._buffer), self._source.bookmark()
        try:
            while len(self._buffer) < end:
                end -= len(self._buffer)
                self._buffer.clear()
                if not self._fill(1):
                    break
            if len(self._buffer) >= end and self._ends_record(end):
                del self._buffer[:end]
                return True
        except _BrokenError:
            pass  # it is met again, after any whole records that lie before it
        self._buffer[:] = held
        self._source.return_to(bookmark)
        return False

    def _ends_record(self, end: int) -> bool:
        self._fill(end + len(b"\r\n\r\n"))
        # Reading to the member's end tests its checksum. A fault in the next member is not this record's.
        while len(self._buffer) < end + _LONGEST_MARK and (piece := self._source.read()):
            self._buffer += piece
        return bool(_RECORD_END.match(self._buffer, end))

    def _skip_blanks(self) -> bool:
        """Whether anything follows."""
        while self._fill(1, is_within_record=False):
            if blank := _BLANK.match(self._buffer):
                del self._buffer[: blank.end()]
            if self._buffer:
                return True
        return False

    def _skip_to_record(self) -> bool:
        """Whether there is one."""
        del self._buffer[:1]
        while not (found := RECORD_START.search(self._buffer)):
            del self._buffer[:-_LONGEST_MARK]
            if not self._fill(len(self._buffer) + 1):
                self._buffer.clear()
                return False
        del self._buffer[: found.start()]
        return True

    def _fill(self, size: int, *, is_within_record: bool = True) -> bool:
        while len(self._buffer) < size:
            if piece := self._source.read():
                self._buffer += piece
            elif not self._source.next_member(is_within_record=is_within_record):
                return False
        return True
