"""A response's body as a Document, by its media type."""

import re

from crawler.core.records import Document
from crawler.web.extract import charsets
from crawler.web.extract.headers import with_headers
from crawler.web.extract.html import read_html
from crawler.web.extract.markup_limits import VOID
from crawler.web.extract.pdf import read_pdf
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.responses import Response

HTML, XHTML, PLAIN, PDF = "text/html", "application/xhtml+xml", "text/plain", "application/pdf"
_UNKNOWN = ("", "unknown/unknown", "application/unknown", "*/*")
_PDF_TYPES = (PDF, "application/x-pdf")
_HTML_START = re.compile(
    r"\s*+(?:<\?xml[^>]*>\s*+)?<(?:!doctype\s+html|!--|(?:html|head|body|title|meta|link|style|script|iframe|frameset"
    r"|div|span|center|font|table|form|h[1-6]|ul|pre|br|p|a|b)[\s/>])",
    re.IGNORECASE,
)
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_SELF_CLOSED = re.compile(rf"<(?!(?:{'|'.join(sorted(VOID))})[\s/])([a-z][\w:-]*+)((?:\s[^<>]*)?)/>")
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")


def media_type(content_type: str) -> str:
    kind = re.split(r"[;,]", content_type)[0].strip().lower()
    return kind if "/" in kind else ""


def is_readable(content_type: str, url: str = "") -> bool:
    """Whether the body is worth downloading."""
    return media_type(content_type) in (HTML, XHTML, PLAIN, *_PDF_TYPES, *_UNKNOWN) or _is_named_pdf(url)


def _is_named_pdf(url: str) -> bool:
    """Servers give PDFs all manner of types."""
    return url.lower().endswith(".pdf") or url.partition("?")[0].lower().endswith(".pdf")


def is_pdf(response: Response) -> bool:
    """Judged without decoding the body."""
    is_typed_so = media_type(response.header("content-type")) in _PDF_TYPES
    return is_typed_so or _is_named_pdf(response.url) or bool(_PDF_START.match(response.body))


def read_response(response: Response) -> tuple[Document, str]:
    """The document and its media type. Raises BodyError."""
    body = response.decompressed()
    document, kind = read_body(body, response.header("content-type"), response.url)
    return with_headers(document, response), kind


def read_body(body: bytes, content_type: str, url: str) -> tuple[Document, str]:
    """The document and the media type that it was read as. Raises BodyError."""
    kind = media_type(content_type)
    if _PDF_START.match(body):
        return read_pdf(body, url), PDF
    is_meant_as_pdf = kind in _PDF_TYPES or (kind not in (HTML, XHTML, PLAIN) and _is_named_pdf(url))
    if is_meant_as_pdf and b"%PDF-" in body[:1_024]:  # viewers allow that much before the header
        return read_pdf(body, url), PDF
    if not is_readable(content_type, url):
        raise BodyError(f"content type {kind[:100]}")
    text, codec = charsets.decode_with_codec(body, content_type, is_markup=kind != PLAIN)
    looks_like_html = _HTML_START.match(text[:2_000])
    if kind not in (HTML, XHTML, PLAIN):
        if kind not in _UNKNOWN and not looks_like_html:
            raise BodyError("body is not a PDF")
        kind = HTML if looks_like_html else PLAIN
    if not looks_like_html and len(_BINARY.findall(text[:1_000])) > 10:
        raise BodyError("body is not text")
    if kind == PLAIN:
        return _read_plain(text), kind
    if kind == XHTML:  # to an HTML parser, <script/> would swallow the rest of the page
        text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    return read_html(text, url, codec), kind


def _read_plain(text: str) -> Document:
    text = text.replace("\0", "\ufffd").replace("\r\n", "\n").replace("\r", "\n")
    blocks = (" ".join(block.split()) for block in _BLANK_LINES.split(text))
    return Document(title="", text="\n".join(filter(None, blocks)))
