"""A Word document (.docx) as a Document, by way of HTML."""

from dataclasses import replace
from html import escape
from typing import Any

from crawler.core.records import Document
from crawler.web.extract.files.child_process import ask_child
from crawler.web.extract.files.properties import metadata_of, tidy
from crawler.web.extract.html import read_html
from crawler.web.extract.languages import language_tag
from crawler.web.fetch.content_coding import BodyError

MAX_XML_BYTES = 30 << 20
MAX_MEMORY = 1 << 30
MAX_SECONDS = 30  # of CPU time

ZIP_START = b"PK\3\4"
OLE_START = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # the container of a .doc, and of an encrypted .docx
OLD_FORMAT = "Word document in the old .doc format"


def read_word(body: bytes, url: str) -> Document:
    """Raises BodyError. Safe in a thread."""
    answer = _convert(body)
    properties = answer["properties"]
    document = read_html(f"<title>{escape(tidy(properties.get('title', '')))}</title>{answer['html']}", url)
    if not any(map(str.isalnum, document.text)):
        raise BodyError("Word document has no text")
    return replace(
        document,
        boilerplate=frozenset(),  # its headers and footers are not read, and it has no menus
        language=language_tag(properties.get("language")),
        metadata=metadata_of(properties),
    )


def word_html(body: bytes) -> str:
    """The document's body as a fragment of HTML, with no pictures. Links are as written. Raises BodyError."""
    return str(_convert(body)["html"])


def _convert(body: bytes) -> dict[str, Any]:
    if body.startswith(OLE_START):
        if "EncryptedPackage".encode("utf-16-le") in body:
            raise BodyError("Word document is encrypted")
        raise BodyError(OLD_FORMAT if "WordDocument".encode("utf-16-le") in body else "body is not a Word document")
    return ask_child(
        "crawler.web.extract.files.word_process", "Word document", body, MAX_MEMORY, MAX_SECONDS, MAX_XML_BYTES
    )
