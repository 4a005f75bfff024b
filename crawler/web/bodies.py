"""Undoes a response's content coding, as tolerantly as a browser, within a bound on the result."""

import zlib

import brotli
import zstandard

MAX_BODY_BYTES = 20 * 1024 * 1024
ACCEPT_ENCODING = "gzip, deflate, br, zstd"


class BodyError(Exception):
    """The body cannot be used; the message says why."""


TOO_LARGE = f"larger than {MAX_BODY_BYTES >> 20} MiB"


def decompress(body: bytes, content_encoding: str) -> bytes:
    for coding in reversed(content_encoding.lower().split(",")):
        expand = _CODINGS.get(coding.strip())  # browsers ignore a coding that they do not know
        if expand is None or not body:
            continue
        try:
            body, is_whole = expand(body)
        except (zlib.error, brotli.error, zstandard.ZstdError):
            raise BodyError(f"body is not valid {coding.strip()}") from None
        if len(body) > MAX_BODY_BYTES:
            raise BodyError(TOO_LARGE)
        if not is_whole:
            raise BodyError("body is cut off")
    return body


def _inflate(data: bytes, window: int, room: int = MAX_BODY_BYTES) -> tuple[bytes, bool, bytes]:
    stream = zlib.decompressobj(window)
    return stream.decompress(data, room + 1), stream.eof, stream.unused_data


def _gzip(data: bytes) -> tuple[bytes, bool]:
    if not data.startswith(b"\x1f\x8b"):  # labelled gzip but sent plain or deflated
        return (data, True) if data.lstrip()[:1] == b"<" else _deflate(data)
    parts: list[bytes] = []
    size, is_whole = 0, True
    while data.startswith(b"\x1f\x8b") and is_whole and size <= MAX_BODY_BYTES and len(parts) < 10_000:
        # Read as raw deflate, since browsers accept a wrong or missing checksum.
        part, is_whole, rest = _inflate(data[_gzip_header_length(data) :], -zlib.MAX_WBITS, MAX_BODY_BYTES - size)
        parts.append(part)
        size += len(part)
        data = rest[8:]
    return b"".join(parts), is_whole and not data.startswith(b"\x1f\x8b")


def _gzip_header_length(data: bytes) -> int:
    flags, length = int.from_bytes(data[3:4]), 10
    if flags & 4:
        length += 2 + int.from_bytes(data[length : length + 2], "little")
    for has_string in (flags & 8, flags & 16):
        if has_string:
            length = data.find(b"\0", length) + 1 or len(data)
    return length + (2 if flags & 2 else 0)


def _deflate(data: bytes) -> tuple[bytes, bool]:
    has_zlib_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return _inflate(data[2:] if has_zlib_header else data, -zlib.MAX_WBITS)[:2]


def _brotli(data: bytes) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    return stream.process(data, output_buffer_limit=MAX_BODY_BYTES + 1), stream.is_finished()


def _zstd(data: bytes) -> tuple[bytes, bool]:
    # Only the reader can be bounded, and only the other interface can tell a whole frame from a cut one.
    body = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(MAX_BODY_BYTES + 1)
    for _ in range(10_000):
        if not data or len(body) > MAX_BODY_BYTES:
            return body, True
        frame = zstandard.ZstdDecompressor().decompressobj()
        frame.decompress(data)
        if not frame.eof:
            break
        data = frame.unused_data
    return body, False


_CODINGS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
