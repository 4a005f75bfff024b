"""WARC: the response that each page came in, and the redirects that lead to it.

Not through warcio's writer, which percent-encodes any header that is not ASCII.
"""

import base64
import gzip
import hashlib
import re
import uuid
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from http.client import responses as reasons
from importlib.metadata import version
from typing import BinaryIO

from crawler.core import zstd
from crawler.publish.exports.text import json_text, utc_seconds
from crawler.store.repository.exports import Snapshot
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.responses import Response

_FIELD_NAME = re.compile(rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROLS = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_SET_ASIDE = b"X-Crawler-"  # as Common Crawl marks the headers that no longer hold
_DIGEST_FIELDS = {b"content-md5", b"digest", b"content-digest", b"repr-digest"}  # these are of the encoded body
_REBUILT = (_SET_ASIDE + b"Note", b"rebuilt from the status and target that the crawl recorded")


def write(snapshot: Snapshot, file: BinaryIO, *, is_compressed: bool) -> None:
    for record in _records(snapshot):
        # Each record is compressed alone, so that an index can point into the file.
        file.write(gzip.compress(record, compresslevel=3, mtime=0) if is_compressed else record)


def _records(snapshot: Snapshot) -> Iterator[bytes]:
    info_id = _new_id()
    about = {
        "software": f"ontocrawl/{version('ontocrawl')}",
        "format": "WARC File Format 1.0",
        "robots": "obey",
        "tables-version": str(snapshot.version),
        "pages-without-response": str(sum(snapshot.count_without_response())),
    }
    fields = {"WARC-Type": "warcinfo", "WARC-Record-ID": info_id, "WARC-Date": utc_seconds(snapshot.taken_at)}
    yield _record(fields | {"Content-Type": "application/warc-fields"}, _as_lines(about))

    for url, fetched_at, reservations, stored in snapshot.responses():
        response = Response.from_message(url, zstd.decompress(stored))
        tags, labels = snapshot.marks(url)
        verdicts = {name: label for name, label in labels.items() if label}
        ours = {
            "Ontocrawl-Reservations": ", ".join(reservations),  # the response does not show those of robots.txt
            "Ontocrawl-Tags": json_text(tags) if tags else "",
            "Ontocrawl-Labels": json_text(verdicts) if verdicts else "",
        }
        yield _response_record(response, fetched_at, info_id, **{name: text for name, text in ours.items() if text})
    for url, checked_at, status, target in snapshot.redirects():
        # The crawl keeps only a redirect's status and target. One that a page's markup made has no such status.
        redirect = Response(url, status or 0, ((b"Location", target.encode()), _REBUILT), b"")
        yield _response_record(redirect if redirect.is_redirect else replace(redirect, status=302), checked_at, info_id)


def _response_record(response: Response, moment: datetime, info_id: str, **more_fields: str) -> bytes:
    head, body = http_message(response)
    fields = {
        "WARC-Type": "response",
        "WARC-Record-ID": _new_id(),
        "WARC-Warcinfo-ID": info_id,
        "WARC-Date": utc_seconds(moment),
        "WARC-Target-URI": response.url,  # normalised, so it holds no space or line break
        "WARC-Payload-Digest": _digest(body),
        "Content-Type": "application/http; msgtype=response",
    }
    return _record(fields | more_fields, head + body)


def http_message(response: Response) -> tuple[bytes, bytes]:
    """The head and the body. The body is decoded, since replay tools know few codings, and the head matches it."""
    try:
        body, outdated = response.decompressed(), {b"transfer-encoding", b"content-encoding"}
    except BodyError:  # an earlier release may have accepted it
        body, outdated = response.body, {b"transfer-encoding"}
    if body != response.body:
        outdated |= _DIGEST_FIELDS
    length, has_length = b"%d" % len(body), False
    lines = [b"HTTP/1.1 %d %s" % (response.status, reasons.get(response.status, "").encode())]
    for name, value in response.raw_headers:
        if not _FIELD_NAME.fullmatch(name):
            continue
        if name.lower() == b"content-length" and value.strip() == length and not has_length:
            has_length = True
        elif name.lower() == b"content-length" or name.lower() in outdated:
            name = _SET_ASIDE + name
        lines.append(name + b": " + _CONTROLS.sub(b" ", value))
    if not has_length:
        lines.append(b"Content-Length: " + length)
    return b"\r\n".join([*lines, b"", b""]), body


def _record(fields: dict[str, str], block: bytes) -> bytes:
    head = _as_lines(fields | {"WARC-Block-Digest": _digest(block), "Content-Length": str(len(block))})
    return b"".join([b"WARC/1.0\r\n", head, b"\r\n", block, b"\r\n\r\n"])


def _as_lines(fields: dict[str, str]) -> bytes:
    return "".join(f"{name}: {value}\r\n" for name, value in fields.items()).encode()


def _digest(data: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()


def _new_id() -> str:
    return f"<{uuid.uuid4().urn}>"
