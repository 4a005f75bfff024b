"""A response's body as a Document, by its media type."""

import re
from dataclasses import replace

from crawler.core.records import Document
from crawler.web import charsets
from crawler.web.bodies import BodyError, decompress
from crawler.web.html import language_tag, read_html, robots_directives
from crawler.web.responses import Response

HTML, XHTML, PLAIN = "text/html", "application/xhtml+xml", "text/plain"
_UNKNOWN = ("", "unknown/unknown", "application/unknown", "*/*")
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|html|head|body|title|meta|div|p|h1|a|table|script)", re.I
)
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_SELF_CLOSED = re.compile(r"<(script|title|textarea|style|iframe|a)(\s[^<>]*)?/>")
_OTHER_AGENT = re.compile(r"\s*(?!ontocrawl\s*:|max-|unavailable_after)[\w-]+\s*:", re.IGNORECASE)


def media_type(content_type: str) -> str:
    kind = re.split(r"[;,]", content_type)[0].strip().lower()
    return kind if "/" in kind else ""


def is_readable(content_type: str) -> bool:
    """Whether the body is worth downloading."""
    return media_type(content_type) in (HTML, XHTML, PLAIN, *_UNKNOWN)


def read_response(response: Response) -> tuple[Document, str]:
    """The document and its media type. Raises BodyError."""
    body = decompress(response.body, ", ".join(response.headers("content-encoding")))
    document, kind = read_body(body, response.header("content-type"), response.url)
    for_us = [
        re.sub(r"(?i)^\s*ontocrawl\s*:", "", v) for v in response.headers("x-robots-tag") if not _OTHER_AGENT.match(v)
    ]
    noindex, nofollow = robots_directives(for_us)
    return replace(
        document,
        language=document.language or language_tag(response.header("content-language")),
        noindex=document.noindex or noindex,
        nofollow=document.nofollow or nofollow,
    ), kind


def read_body(body: bytes, content_type: str, url: str) -> tuple[Document, str]:
    kind = media_type(content_type)
    text = charsets.decode(body, content_type, is_markup=kind != PLAIN)
    if kind in _UNKNOWN:
        kind = HTML if _HTML_START.match(text[:2_000]) else PLAIN
    if kind == PLAIN:
        if len(_BINARY.findall(text[:1_000])) > 10 or text.startswith("%PDF-"):
            raise BodyError("body is not text")
        blocks = (" ".join(block.split()) for block in re.split(r"\n[^\S\n]*\n", text.replace("\0", "\ufffd")))
        return Document(title="", text="\n".join(filter(None, blocks))), kind
    if kind == XHTML:  # to an HTML parser, <script/> would swallow the rest of the page
        text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    return read_html(text, url), kind
