"""A response's body as a Document, by its media type."""

import re

from crawler.core.records import Document
from crawler.web.extract import charsets
from crawler.web.extract.headers import with_headers
from crawler.web.extract.html import read_tree
from crawler.web.extract.pdf import read_pdf
from crawler.web.extract.tree import markup
from crawler.web.extract.word import OLD_FORMAT, OLE_START, ZIP_START, read_word
from crawler.web.fetch.content_coding import BodyError, beginning
from crawler.web.fetch.responses import Response

HTML, XHTML, PLAIN, PDF = "text/html", "application/xhtml+xml", "text/plain", "application/pdf"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_UNKNOWN = ("", "unknown/unknown", "application/unknown", "*/*")
_PDF_TYPES = (PDF, "application/x-pdf")
# Types that say little of the file: application/octet-stream, application/force-download, application/zip and so on.
_GENERIC = re.compile(r"oct[ea]t|download|binary|unknown|attachment|save|/(?:x-)?(?:file|zip)|pdf|acrobat|word|docx")
_FILE_NAME = re.compile(r"""\.(?:pdf|docx)(?:["'; ?]|$)""", re.IGNORECASE)
_OLD_FILE_NAME = re.compile(r"""\.doc(?:["'; ?]|$)""", re.IGNORECASE)
_SNIFFED_BYTES = 16 * 1024
_PDF_LEAD = 1_024  # viewers allow that much before the header
# The names of a ZIP archive's first files.
_OFFICE_FOLDER = re.compile(rb"PK\x03\x04.{26}(word|xl|ppt|visio)[/\\]", re.DOTALL)
_OFFICE_START = re.compile(rb"PK\x03\x04.{26}(?:\[Content_Types]\.xml|_rels/|docProps/|customXml/)", re.DOTALL)
_HTML_START = re.compile(
    r"\s*+(?:<\?xml[^>]*>\s*+)?<(?:!doctype\s+html|!--|(?:html|head|body|title|meta|link|style|script|iframe|frameset"
    r"|div|span|center|font|table|form|h[1-6]|ul|pre|br|p|a|b)[\s/>])",
    re.IGNORECASE,
)
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")


def media_type(content_type: str) -> str:
    kind = re.split(r"[;,]", content_type)[0].strip().lower()
    return kind if "/" in kind else ""


def is_readable(content_type: str, url: str = "") -> bool:
    """Whether the type, or a PDF's name, is reason enough to download the body."""
    return media_type(content_type) in (HTML, XHTML, PLAIN, *_PDF_TYPES, WORD, *_UNKNOWN) or _is_named(url, ".pdf")


def wants_body(response: Response) -> bool | None:
    """Judged by the head and as much of the body as has come. None if more of the body must be seen."""
    content_type = response.header("content-type")
    if is_readable(content_type, response.url):
        return True
    is_named_so = _is_named(response.url, ".docx") or _FILE_NAME.search(response.header("content-disposition"))
    if not (is_named_so or _GENERIC.search(media_type(content_type))):
        return False
    start = _beginning(response, _SNIFFED_BYTES)
    if _has_pdf_header(start) or (is_named_so and start.startswith((ZIP_START, OLE_START))):
        return True
    if start.startswith(ZIP_START):
        if (folder := _OFFICE_FOLDER.search(start)) or len(start) == _SNIFFED_BYTES:
            return folder[1] == b"word" if folder else bool(_OFFICE_START.match(start))
        return None
    is_binary = len(start) >= len(OLE_START) and _BINARY.search(start.decode("latin-1"))
    return False if is_binary or len(start) >= _PDF_LEAD else None


def why_unwanted(response: Response) -> str:
    kind = media_type(response.header("content-type"))
    is_old = _is_named(response.url, ".doc") or _OLD_FILE_NAME.search(response.header("content-disposition"))
    return OLD_FORMAT if is_old or kind == "application/msword" else f"content type {kind[:100]}"


def _is_named(url: str, extension: str) -> bool:
    """Servers give documents all manner of types."""
    return url.lower().endswith(extension) or url.partition("?")[0].lower().endswith(extension)


def _has_pdf_header(body: bytes) -> bool:
    """An archive that holds a PDF uncompressed has binary bytes before the header."""
    lead, header, _ = body[:_PDF_LEAD].partition(b"%PDF-")
    return bool(header) and not (lead.startswith(ZIP_START) or b"ustar" in lead)


def _may_be_word(body: bytes) -> bool:
    return body.startswith(OLE_START) or b"word/" in body or b"word\\" in body


def _beginning(response: Response, length: int) -> bytes:
    return beginning(response.body, ", ".join(response.headers("content-encoding")), length)


def is_slow_to_read(response: Response) -> bool:
    """Whether `read_response` may wait on a child process."""
    return is_file(_beginning(response, _PDF_LEAD))


def is_file(start: bytes) -> bool:
    """Whether a body that starts so may be a PDF or a Word document."""
    return _has_pdf_header(start) or start.startswith((ZIP_START, OLE_START))


def read_response(response: Response) -> tuple[Document, str]:
    """The document and its media type. Raises BodyError."""
    body = response.decompressed()
    document, kind = read_body(body, response.header("content-type"), response.url)
    return with_headers(document, response), kind


def read_body(body: bytes, content_type: str, url: str) -> tuple[Document, str]:
    """The document and the media type that it was read as. Raises BodyError."""
    kind = media_type(content_type)
    if body.startswith((ZIP_START, OLE_START)) and (kind == WORD or _may_be_word(body)):
        return read_word(body, url), WORD
    if _PDF_START.match(body) or (kind not in (HTML, XHTML, PLAIN) and _has_pdf_header(body)):
        return read_pdf(body, url), PDF
    if not is_readable(content_type, url):
        raise BodyError(f"content type {kind[:100]}")
    encoding = charsets.declared_encoding(content_type)
    text = charsets.decode(body[:2_000], encoding or "UTF-8")
    looks_like_html = _HTML_START.match(text)
    if kind not in (HTML, XHTML, PLAIN):
        if kind not in _UNKNOWN and not looks_like_html:
            raise BodyError("body is not a Word document" if kind == WORD else "body is not a PDF")
        kind = HTML if looks_like_html else PLAIN
    if not looks_like_html and len(_BINARY.findall(text[:1_000])) > 10:
        raise BodyError("body is not text")
    if kind == PLAIN:
        return _read_plain(charsets.decode(body, encoding)), kind
    return read_tree(markup.parse_body(body, content_type), url), kind


def _read_plain(text: str) -> Document:
    text = text.replace("\0", "\ufffd").replace("\r\n", "\n").replace("\r", "\n")
    blocks = (" ".join(block.split()) for block in _BLANK_LINES.split(text))
    return Document(title="", text="\n".join(filter(None, blocks)))
