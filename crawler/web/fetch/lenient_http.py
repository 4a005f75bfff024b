"""Rewrites responses that browsers accept, so that aiohttp's stricter parser accepts them too."""

import re
from typing import Any, Literal

from aiohttp import ClientPayloadError
from aiohttp.client_proto import ResponseHandler

_MAX_HEAD_BYTES = 1 << 20  # a longer head goes to aiohttp as it is
_START = re.compile(rb"\s*+.{0,4}?HTTP", re.IGNORECASE | re.DOTALL)
_END = re.compile(rb"\n\r?\n")
_NAME = rb"[\w!#$%&'*+.^`|~-]++"
_ORDINARY_FIELDS = rb"(?:(?!content-length|transfer-encoding)%s:[\t -~\x80-\xff]*+\r\n)*+" % _NAME
_ORDINARY = re.compile(
    rb"HTTP/1\.[01] [2-5]\d\d [ -~]*+\r\n(?i:%s(?:content-length: \d{1,18}\r\n|transfer-encoding: chunked\r\n)?%s)\r\n"
    % (_ORDINARY_FIELDS, _ORDINARY_FIELDS)
)
_STATUS = re.compile(rb"HTTP(/1\.0|/0\.9)?\S*+[ \t]*+(?:([1-9]\d\d)(?!\d)|(?!\d))", re.IGNORECASE)
_FOLD = re.compile(rb"\r?\n[ \t]++")
_FIELD = re.compile(rb"(%s)[ \t]*+:(.*)" % _NAME, re.DOTALL)
_CONTROLS = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*+(?:;|\r?\n)")


class _Chunks:
    """Gives a chunked body's lines their CRLF, and leaves out extensions and trailers."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._left = 0  # bytes of the chunk's data
        self._awaited: Literal["size", "end of chunk", "end of trailers", "nothing"] = "size"

    def rewrite(self, data: bytes) -> bytes:
        pieces, place = [], 0
        while place < len(data) and self._awaited != "nothing":
            if self._left:
                pieces.append(piece := data[place : place + self._left])
                place, self._left = place + len(piece), self._left - len(piece)
                continue
            end = data.find(b"\n", place) + 1 or len(data)
            self._line += data[place:end]
            place = end
            if self._line.endswith(b"\n") or len(self._line) > _MAX_HEAD_BYTES:
                pieces.append(self._rewrite_line(bytes(self._line)))
                self._line.clear()
        return b"".join([*pieces, data[place:]])

    def _rewrite_line(self, line: bytes) -> bytes:
        if self._awaited == "size" and (size := _CHUNK_SIZE.match(line)) and line.endswith(b"\n"):
            self._left = int(size[1], 16)
            self._awaited = "end of chunk" if self._left else "end of trailers"
            return size[1] + b"\r\n"
        if self._awaited != "size" and line in (b"\r\n", b"\n"):
            self._awaited = "size" if self._awaited == "end of chunk" else "nothing"
            return b"\r\n"
        if self._awaited == "end of trailers":
            return b""
        self._awaited = "nothing"
        return line  # for aiohttp to refuse


class LenientHandler(ResponseHandler):
    """Holds back each response's bytes until its head is whole, so that the head can be repaired."""

    _head: bytearray | None = None  # None while no head is awaited
    _chunks: _Chunks | None = None

    def set_response_params(self, **options: Any) -> None:
        """Called before each request."""
        self._head, self._chunks = bytearray(), None
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        while self._head is not None and data:
            data = self._take_head(self._head, data)
            if not data:
                return
        if self._chunks and data and not (data := self._chunks.rewrite(data)):
            return
        super().data_received(data)
        if self._exception and self._payload and not self._payload.is_eof():  # or its reader would wait in vain
            self._payload.set_exception(ClientPayloadError())

    def _take_head(self, held: bytearray, data: bytes) -> bytes:
        """Returns the bytes that are still to be passed on."""
        searched = len(held) - 2
        held += data
        start = _START.match(held, 0, 64)
        end = start and _END.search(held, max(searched, start.end()))
        if not (start and end):
            if len(held) < (_MAX_HEAD_BYTES if start else 64) and (start or not _END.search(held.lstrip())):
                return b""
            self._head = None
            return bytes(held)
        head, self._head = bytes(held[start.end() - 4 : end.end()]), None
        if not _ORDINARY.fullmatch(head):
            head = _repaired(head)
            self.force_close()  # such a server may also be wrong about where the next response begins
            if head.startswith(b"1", len(b"HTTP/1.1 ")):  # an interim response
                self._head = bytearray()
        if self._head is None and b"\ntransfer-encoding: chunked\r" in head.lower():
            self._chunks = _Chunks()
        # Apart from the body, or stray bytes after the body would make aiohttp drop the whole response.
        super().data_received(head)
        return bytes(held[end.end() :])


def _repaired(head: bytes) -> bytes:
    """A head with a bad status code, or with lengths that differ, stays invalid."""
    status_line, _, lines = head.partition(b"\n")
    if not (status := _STATUS.match(status_line)):
        return head
    fields, lengths, is_chunked = [], set(), False
    for line in _FOLD.sub(b" ", lines.lstrip()).splitlines():
        if not (field := _FIELD.match(line)):
            continue
        name, value = field[1], _CONTROLS.sub(b" ", field[2]).strip()
        if name.lower() == b"content-length":
            lengths |= {each.strip().lstrip(b"0") or b"0" for each in value.split(b",") if each.strip()}
        elif name.lower() == b"transfer-encoding":
            is_chunked = is_chunked or b"chunked" in map(bytes.strip, value.lower().split(b","))
        else:
            fields.append(name + b": " + value)
    if is_chunked:
        fields.append(b"Transfer-Encoding: chunked")
    elif len(lengths) > 1 or all(map(bytes.isdigit, lengths)):  # with no usable length, the body ends at the close
        fields += [b"Content-Length: " + length for length in sorted(lengths)]
    return b"\r\n".join([b"HTTP/1.%d %s " % (not status[1], status[2] or b"200"), *fields, b"", b""])
