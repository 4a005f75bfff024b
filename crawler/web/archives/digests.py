"""Tests a record against its own digests, which alone show damage where no gzip member ends with the record."""

import base64
import hashlib

from crawler.web.archives.records import HEAD_END, Record

_ALGORITHMS = ("md5", "sha1", "sha256", "sha512")


def is_garbled(record: Record) -> bool:
    """Some tools rewrite a response's head and leave the block's digest, so a body that fits its own is enough."""
    if record.is_verified or record.is_too_large or _fits(record.field("warc-block-digest"), record.block) is not False:
        return False
    head_end = HEAD_END.search(record.block)
    return not (head_end and _fits(record.field("warc-payload-digest"), record.block[head_end.end() :]))


def _fits(digest: str, data: bytes) -> bool | None:
    """None if the digest is missing or in no known form. The standard leaves its spelling open."""
    name, _, given = digest.lower().rstrip("=").partition(":")
    if (name := name.replace("-", "")) not in _ALGORITHMS:
        return None
    found = hashlib.new(name, data, usedforsecurity=False).digest()
    encoders = (base64.b16encode, base64.b32encode, base64.b64encode, base64.urlsafe_b64encode)
    spellings = [encode(found).decode().lower().rstrip("=") for encode in encoders]
    return given in spellings if len(given) in map(len, spellings) else None
