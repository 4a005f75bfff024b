"""Undoes a response's content coding, as tolerantly as a browser, within a bound on the result."""

import zlib

import brotli

from crawler.core import zstd

MAX_BODY_BYTES = 20 * 1024 * 1024
TOO_LARGE = f"larger than {MAX_BODY_BYTES >> 20} MiB"
ACCEPT_ENCODING = "gzip, deflate, br, zstd"
GZIP_START = b"\x1f\x8b"

_MAX_CODINGS = 5
_MAX_MEMBERS = 10_000
_STEP = 4_096  # decoders copy the input that they leave over, so it is fed in pieces


class BodyError(Exception):
    """The body cannot be used; the message says why."""


def _codings(content_encoding: str) -> list[str]:
    """Browsers ignore a coding that they do not know."""
    return [name for coding in content_encoding.lower().split(",") if (name := coding.strip()) in _CODINGS]


def decompress(body: bytes, content_encoding: str, limit: int = MAX_BODY_BYTES) -> bytes:
    codings = _codings(content_encoding)
    if len(codings) > _MAX_CODINGS:
        raise BodyError(f"body has more than {_MAX_CODINGS} content codings")
    for coding in reversed(codings):
        if not body:
            break
        try:
            body, is_whole = _CODINGS[coding](body, limit)
        except (zlib.error, brotli.error, zstd.ZstdError):
            raise BodyError(f"body is not valid {coding}") from None
        if len(body) > limit:
            raise BodyError(f"larger than {limit >> 20} MiB")
        if not is_whole:
            raise BodyError("body is cut off")
    return body


def beginning(body: bytes, content_encoding: str, limit: int) -> bytes:
    """Up to `limit` bytes of a body that may be cut off; none of one that is broken."""
    try:
        for coding in reversed(_codings(content_encoding)[:_MAX_CODINGS]):
            body = body and _CODINGS[coding](body, limit)[0]
    except (zlib.error, brotli.error, zstd.ZstdError):
        return b""
    return body[:limit]


def gunzip(data: bytes, limit: int) -> tuple[bytes, bool]:
    """As much of a gzip file as can be read, up to one byte past the limit, and whether that is all of it."""
    body = bytearray()
    try:
        is_whole = _read_members(data, body, limit)
    except zlib.error:
        is_whole = False
    return bytes(body), is_whole


def _inflate(data: bytes, start: int, body: bytearray, limit: int) -> int | None:
    """Adds a raw deflate stream to the body. Returns where it ends, or None if it does not within the limit."""
    stream = zlib.decompressobj(-zlib.MAX_WBITS)
    for place in range(start, len(data), _STEP):
        piece = data[place : place + _STEP]
        body += stream.decompress(piece, limit + 1 - len(body))
        if len(body) > limit:
            break
        if stream.eof:
            return place + len(piece) - len(stream.unused_data)
    return None


def _gzip(data: bytes, limit: int) -> tuple[bytes, bool]:
    if not data.startswith(GZIP_START):  # labelled gzip but sent plain or deflated
        is_plain = data[:1_024].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")
        return (data, True) if is_plain else _deflate(data, limit)
    body = bytearray()
    is_whole = _read_members(data, body, limit)
    return bytes(body), is_whole


def _read_members(data: bytes, body: bytearray, limit: int) -> bool:
    place = 0
    for _ in range(_MAX_MEMBERS):
        # Read as raw deflate, since browsers accept a wrong or missing checksum.
        end = _inflate(data, _gzip_header_end(data, place), body, limit)
        if end is None:
            return False
        place = end + 8
        if not data.startswith(GZIP_START, place):
            return True
    return False


def _gzip_header_end(data: bytes, start: int) -> int:
    flags, end = int.from_bytes(data[start + 3 : start + 4]), start + 10
    if flags & 4:
        end += 2 + int.from_bytes(data[end : end + 2], "little")
    for has_string in (flags & 8, flags & 16):
        if has_string:
            end = data.find(b"\0", end) + 1 or len(data)
    return end + (2 if flags & 2 else 0)


def _deflate(data: bytes, limit: int) -> tuple[bytes, bool]:
    if data.startswith(GZIP_START):
        return _gzip(data, limit)
    has_zlib_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    body = bytearray()
    end = _inflate(data, 2 if has_zlib_header else 0, body, limit)
    return bytes(body), end is not None


def _brotli(data: bytes, limit: int) -> tuple[bytes, bool]:
    try:
        return _feed_brotli([data], limit)
    except brotli.error:  # the library rejects bytes after the end, so approach the end a byte at a time
        near_end = max(0, len(data) - _STEP)
        return _feed_brotli([data[:near_end], *(bytes([byte]) for byte in data[near_end:])], limit)


def _feed_brotli(pieces: list[bytes], limit: int) -> tuple[bytes, bool]:
    stream, body = brotli.Decompressor(), bytearray()
    for piece in pieces:
        body += stream.process(piece, output_buffer_limit=limit + 1 - len(body))
        if len(body) > limit or stream.is_finished():
            break
    return bytes(body), stream.is_finished()


def _zstd(data: bytes, limit: int) -> tuple[bytes, bool]:
    body, place = bytearray(), 0
    for _ in range(_MAX_MEMBERS):
        frame = zstd.ZstdDecompressor()
        while not frame.eof and len(body) <= limit and (piece := data[place : place + _STEP]):
            body += frame.decompress(piece, limit + 1 - len(body))
            place += len(piece)
        place -= len(frame.unused_data)
        if not frame.eof or place == len(data):
            return bytes(body), frame.eof
    return bytes(body), False


_CODINGS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
