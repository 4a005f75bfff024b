"""The child process that reads one PDF."""

import ctypes
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree import ElementTree

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawler.web.extract.files.child_process import serve
from crawler.web.extract.files.pdf_glyphs import characters_of, glyph_at
from crawler.web.extract.files.pdf_margins import Line, running_lines
from crawler.web.fetch.content_coding import BodyError

_LINKS_WITH_ANCHORS = 200  # a page; finding an anchor costs a pass over the page's characters
_WIDEST_LEADING = 2.5  # in font sizes; double spacing is just under it
_DC, _XMP = "{http://purl.org/dc/elements/1.1/}", "{http://ns.adobe.com/xap/1.0/}"
_PROPERTIES = {  # their names in the Info dictionary and in XMP
    "title": (b"Title", f"{_DC}title"),
    "authors": (b"Author", f"{_DC}creator"),
    "description": (b"Subject", f"{_DC}description"),
    "created": (b"CreationDate", f"{_XMP}CreateDate"),
    "modified": (b"ModDate", f"{_XMP}ModifyDate"),
}
_PICTURE = re.compile(rb"""(?:<dc:format>|dc:format=["'])(?!application/pdf)|ns\.adobe\.com/(?:exif|tiff)/""")
_MAX_XMP_BYTES = 1 << 20


def _read(body: bytes, max_pages: int, max_characters: int) -> dict[str, Any]:
    try:
        document = pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise BodyError("PDF is encrypted" if is_locked else "PDF is broken") from None
    if len(document) > max_pages:
        raise BodyError(f"PDF has more than {max_pages:,} pages")
    pages = []
    characters = link_characters = 0
    for number in range(len(document)):
        try:
            page = document[number]
            text = page.get_textpage()
        except pdfium.PdfiumError:
            raise BodyError(f"PDF is broken at page {number + 1}") from None
        characters += text.count_chars()
        if characters > max_characters:
            raise BodyError(f"PDF has more than {max_characters:,} characters")
        links = []
        for address, anchor in _links(document, page, text):
            link_characters += len(address) + len(anchor) + 1
            if link_characters > max_characters:
                raise BodyError(f"PDF has more than {max_characters:,} characters of links")
            links.append((address, anchor))
        pages.append((list(_lines(page, text)), links))
        page.close()
    running, xmp = running_lines([lines for lines, _ in pages]), _xmp(body)
    return {
        "properties": {
            name: _string(raw.FPDF_GetMetaText, document, key + b"\0").strip() or xmp.get(xmp_name, "")
            for name, (key, xmp_name) in _PROPERTIES.items()
        },
        "language": _string(raw.FPDFCatalog_GetLanguage, document),
        "pages": [
            (list(_blocks(lines, [(number, line) in running for line in range(len(lines))])), links)
            for number, (lines, links) in enumerate(pages)
        ],
    }


def _string(getter: Callable[..., int], *arguments: object, encoding: str = "utf-16-le") -> str:
    """Calls one of PDFium's functions that first give a length and then fill a buffer."""
    length = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    getter(*arguments, ctypes.cast(buffer, getter.argtypes[-2]), length)  # type: ignore[attr-defined]
    return buffer.raw.decode(encoding, "replace").rstrip("\0")


def _xmp(body: bytes) -> dict[str, str]:
    """PDFium does not give the XMP packet, but it is seldom compressed. Pictures may bring packets of their own."""
    end = len(body)
    for _ in range(100):
        end = body.rfind(b"</rdf:RDF>", 0, end)
        if end < 0 or (start := body.rfind(b"<rdf:RDF", max(0, end - _MAX_XMP_BYTES), end)) < 0:
            break
        if _PICTURE.search(packet := body[start:end] + b"</rdf:RDF>"):
            continue
        try:
            descriptions = ElementTree.fromstring(packet)
        except ElementTree.ParseError:
            continue
        found = {name: value for description in descriptions for name, value in description.attrib.items()}
        for element in itertools.chain.from_iterable(descriptions):
            values = [value.strip() for value in element.itertext() if value.strip()]
            found[element.tag] = "; ".join(values if element.tag == f"{_DC}creator" else values[:1])
        return found
    return {}


def _lines(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Iterator[Line]:
    characters = characters_of(text)
    left, bottom, right, top = page.get_bbox()
    start = 0
    for end in [*(place for place, character in enumerate(characters) if character == "\n"), len(characters)]:
        if line := "".join(characters[start:end]).strip():
            first = next(place for place in range(start, end) if characters[place].strip())
            last = next(place for place in reversed(range(start, end)) if characters[place].strip())
            glyph = glyph_at(text, first)
            low, high = sorted((complex(*corner) / glyph.direction).imag for corner in ((left, bottom), (right, top)))
            yield Line(line, glyph, glyph_at(text, last), (glyph.y - low) / (high - low or 1))
        start = end + 1


def _blocks(lines: list[Line], are_running: list[bool]) -> Iterator[tuple[str, bool]]:
    """Each paragraph, and whether it is a running header or footer."""
    for is_running, run in itertools.groupby(zip(lines, are_running, strict=True), key=lambda pair: pair[1]):
        for paragraph in _paragraphs([line for line, _ in run]):
            yield paragraph, is_running


def _paragraphs(lines: list[Line]) -> list[str]:
    """A PDF has only rows of glyphs, so paragraphs are told by the space between rows and by changes of size."""
    pairs = list(itertools.pairwise(lines))
    drops = [(above.last.y - below.first.y) / max(above.last.size, below.first.size) for above, below in pairs]
    leading = _usual_leading(drops, lines)
    paragraphs = [[lines[0].text]]
    for (above, below), drop in zip(pairs, drops, strict=True):
        if drop < -1:  # the top of the next column
            goes_on = below.text[0].islower()
        elif drop < 0.8:  # a superscript or the like
            goes_on = True
        else:
            is_resized = all(abs(glyph.size / below.first.size - 1) > 0.15 for glyph in (above.first, above.last))
            stops_short = above.last.x - below.first.x < 0.6 * (below.last.x - below.first.x)
            is_apart = drop > min(1.25 * leading, _WIDEST_LEADING)
            goes_on = not (is_apart or is_resized or (stops_short and not below.text[0].islower()))
        if not goes_on:
            paragraphs.append([])
        paragraphs[-1].append(below.text)
    return ["\n".join(paragraph) for paragraph in paragraphs]


def _usual_leading(drops: list[float], lines: list[Line]) -> float:
    """Judged by the rows of prose if there are any, since formulas and tables keep a spacing of their own."""
    rows = [(drop, line) for drop, line in zip(drops, lines, strict=False) if 0.8 < drop < _WIDEST_LEADING]
    usual = sorted(drop for drop, line in rows if len(line.text) > 40) or sorted(drop for drop, _ in rows)
    return max(usual[len(usual) // 4], 1.1) if usual else 1.2


def _links(document: pdfium.PdfDocument, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Iterator[tuple[str, str]]:
    """Each link's address and the text under it."""
    position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    found = 0
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            found += 1
            anchor = ""
            if found <= _LINKS_WITH_ANCHORS and raw.FPDFLink_GetAnnotRect(link, box):
                anchor = text.get_text_bounded(box.left, box.bottom, box.right, box.top)[:200]
            yield _string(raw.FPDFAction_GetURIPath, document, action, encoding="utf-8"), anchor


if __name__ == "__main__":
    serve(_read)
