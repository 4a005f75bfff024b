"""The character set that a response declares, and bytes to text as a browser does it."""

import functools
import re

import turbohtml
from turbohtml.detect import detect

_CHARSET = re.compile(r"""charset\s*=\s*["']?([^\s;,"']+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""\s{0,99}<\?xml[^>]{0,99}encoding\s*=\s*["'](?!utf-16)([\w:.-]{1,40})["']""", re.I)


@functools.lru_cache(maxsize=100)
def declared_encoding(content_type: str) -> str | None:
    """The WHATWG name of the encoding in a header, if browsers know it."""
    match = _CHARSET.search(content_type)
    try:
        return turbohtml.parse(b"", encoding=match[1]).encoding if match else None
    except (LookupError, ValueError):
        return None


def xml_encoding(body: bytes) -> str | None:
    match = _XML_ENCODING.match(body)
    return declared_encoding(f"charset={match[1].decode()}") if match else None


def decode(body: bytes, encoding: str | None) -> str:
    """For text that is not HTML, which its parser decodes. A byte order mark outranks `encoding`."""
    found = detect(body[:3] if encoding else body)
    codec = f"whatwg-{encoding}" if encoding and not found.bom else found.codec
    return body.decode(codec or "utf-8", "replace").removeprefix("\ufeff")
