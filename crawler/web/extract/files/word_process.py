"""The child process that turns one Word document into HTML and its properties."""

import gc
import io
import re
import zipfile
from typing import Any
from xml.etree import ElementTree

import mammoth

from crawler.web.extract.files.child_process import serve
from crawler.web.fetch.content_coding import BodyError

_MAX_PARTS = 10_000
_MAX_TAGS = 1_000_000  # without the layout's
_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote > p:fresh
br[type='page'] => br
br[type='column'] => br
"""
_PROPERTIES = {"creator": "authors"} | {
    name: name for name in ("title", "language", "created", "modified", "description", "subject")
}
_DEFAULT_LANGUAGE = re.compile(rb'<w:lang [^<>]{0,200}?w:val="([\w-]{1,40})"')
_BACK_LINK = re.compile(r' <a href="#(?:foot|end)note-ref-[^"<>]*">↑</a>')
# Most of a document's XML is layout, and mammoth's time and memory go by the number of elements and attributes.
_LAYOUT = re.compile(
    rb"<w:(?:rFonts|sz|szCs|lang|color|spacing|ind|jc|shd|kern|[bi]Cs|noProof|proofErr|tcW|vAlign|cnfStyle|top|left"
    rb'|bottom|right|keepNext|widowControl)(?: [^<>]*+(?<=/)|/)>| w(?::rsid\w*|14:(?:para|text)Id)="\w*"'
)
_EMPTIED = re.compile(rb"<w:([rp]Pr|tcBorders|tcMar)></w:\1>")
# mammoth drops a simple field with its text, but reads the long form of one.
_SIMPLE_FIELD = re.compile(rb'<w:fldSimple\b[^<>]*?w:instr="([^"<]*)"[^<>]*(?<!/)>')
_FIELD_MARK = b'<w:r><w:fldChar w:fldCharType="%s"/></w:r>'
_FIELD_START = _FIELD_MARK % b"begin" + rb"<w:r><w:instrText>\1</w:instrText></w:r>" + _FIELD_MARK % b"separate"


def _read(body: bytes, max_bytes: int) -> dict[str, Any]:
    try:
        parts = _xml_parts(body, max_bytes)
        if not any(b"wordprocessingml" in part for part in parts.values()):
            raise BodyError("body is not a Word document")
        html = _html(parts)
    except (BodyError, MemoryError):
        raise
    except Exception:  # the libraries raise all kinds
        raise BodyError("Word document is broken") from None
    return {"html": html, "properties": _properties(parts)}


def _xml_parts(body: bytes, max_bytes: int) -> dict[str, bytes]:
    """Pictures and embedded files are never unpacked."""
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        entries = [entry for entry in archive.infolist() if entry.filename.lower().endswith((".xml", ".rels"))]
        if len(entries) > _MAX_PARTS:
            raise BodyError(f"Word document has more than {_MAX_PARTS:,} parts")
        if any(entry.flag_bits & 1 for entry in entries):
            raise BodyError("Word document is encrypted")
        if sum(entry.file_size for entry in entries) > max_bytes:
            raise BodyError(f"Word document unpacks to more than {max_bytes >> 20} MiB")
        # Read by size, since a plain read would first unpack all that an entry with a false size holds.
        return {entry.filename.replace("\\", "/"): archive.open(entry).read(entry.file_size) for entry in entries}


def _simplified(part: bytes) -> bytes:
    part = _EMPTIED.sub(b"", _LAYOUT.sub(b"", part))
    return _SIMPLE_FIELD.sub(_FIELD_START, part).replace(b"</w:fldSimple>", _FIELD_MARK % b"end")


def _html(parts: dict[str, bytes]) -> str:
    parts = {name: _simplified(part) for name, part in parts.items()}
    if sum(part.count(b"<") for part in parts.values()) > _MAX_TAGS:
        raise BodyError(f"Word document has more than {_MAX_TAGS:,} tags")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    result = mammoth.convert_to_html(
        file,
        style_map=_STYLES,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=lambda _: [],
    )
    return _BACK_LINK.sub("", result.value)


def _properties(parts: dict[str, bytes]) -> dict[str, str]:
    found = {}
    try:
        for element in ElementTree.fromstring(parts.get("docProps/core.xml", b"")):
            if (name := _PROPERTIES.get(element.tag.rpartition("}")[2])) and element.text:
                found[name] = element.text
    except (ElementTree.ParseError, LookupError, ValueError):  # the text is worth having without them
        pass
    if language := _DEFAULT_LANGUAGE.search(parts.get("word/styles.xml", b"")):
        found.setdefault("language", language[1].decode())
    return {"description": found.pop("subject", "")} | found


if __name__ == "__main__":
    gc.disable()  # it would search the growing tree again and again
    serve(_read)
