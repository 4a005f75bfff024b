"""Turns the glyphs of a PDF's page into the letters that a reader sees. It runs in the child process."""

import ctypes
import itertools
import re
import unicodedata
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

_MAX_ACCENTS = 5_000  # a page; finding the letter under one costs a pass over the page's characters
_ACCENTS = {
    accent: mark
    for mark, accents in {  # the control codes are those of TeX's fonts, which may come with no table of characters
        "\u0300": "`ˋ\x12",
        "\u0301": "´ˊ\x13",
        "\u0302": "^ˆ",
        "\u0303": "~˜",
        "\u0304": "¯ˉ\x16",
        "\u0306": "˘\x15",
        "\u0307": "˙",
        "\u0308": "¨\x7f",
        "\u030a": "˚°\x17",
        "\u030b": "˝",
        "\u030c": "ˇ\x14",
        "\u0327": "¸\x18",
        "\u0328": "˛",
    }.items()
    for accent in accents + mark
}
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_DOTLESS = {"ı": "i", "ȷ": "j", "\x10": "i", "\x11": "j"}
_TEX_LIGATURES = dict(zip("\x0b\x0c\r\x0e\x0f\x1b\x1c\x1d\x1e\x1f", ["ff", "fi", "fl", "ffi", "ffl"] * 2, strict=True))
# Only inside a word, since TeX's fonts for formulas have Greek letters at those codes.
_TEX_CODE = r"[\x0b\x0c\x0e\x0f\x1b-\x1f\r](?!\n)"
_TEX_LIGATURE = re.compile(rf"{_TEX_CODE}(?:(?=[a-z]{{2}})|(?<=[A-Za-z].)(?=[a-z])|(?<=[A-Za-z][a-z].))")
_LIGATURE = re.compile(r"[\u0132\u0133\ufb00-\ufb17\ufb50-\ufdf9\ufe70-\ufefc]")
_ASTRAL = re.compile(r"[\U00010000-\U0010ffff]")


class Glyph(NamedTuple):
    x: float
    y: float
    size: float
    direction: complex  # of its baseline


def glyph_at(text: pdfium.PdfTextPage, place: int) -> Glyph:
    """Where a character stands, measured along its own baseline so that turned pages read alike."""
    index = raw.FPDFText_GetCharIndexFromTextIndex(text, place)
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    raw.FPDFText_GetMatrix(text, index, matrix)
    baseline = complex(matrix.a, matrix.b) or 1
    direction = baseline / abs(baseline)
    origin = complex(x.value, y.value) / direction
    size = abs(raw.FPDFText_GetFontSize(text, index) * complex(matrix.c, matrix.d))
    return Glyph(origin.real, origin.imag, size or 1.0, direction)


def characters_of(text: pdfium.PdfTextPage) -> list[str]:
    """What stands at each place of PDFium's text, which counts in UTF-16. It may be nothing, or several characters."""
    whole = _ASTRAL.sub("\\g<0>\uffff", text.get_text_range(errors="replace"))
    characters = ["" if character == "\uffff" else character for character in whole]
    for match in _LIGATURE.finditer(whole):
        characters[match.start()] = unicodedata.normalize("NFKC", match[0])
    for match in _TEX_LIGATURE.finditer(whole):
        characters[match.start()] = _TEX_LIGATURES[match[0]]
    moved = []
    for match in itertools.islice(_ACCENT.finditer(whole), _MAX_ACCENTS):
        place = _place_under(text, match.start())
        letter = characters[place] if 0 <= place < len(whole) and whole[place] not in _ACCENTS else ""
        if (letter := _DOTLESS.get(letter, letter))[:1].isalpha():
            characters[place] = unicodedata.normalize("NFC", letter + _ACCENTS[match[0]])
            characters[match.start()] = ""
            moved.append(match.start())
    for place in moved:
        _close_gap(text, characters, place)
    return characters


def _span(text: pdfium.PdfTextPage, place: int, direction: complex) -> tuple[float, float]:
    """From where to where along the baseline a character reaches."""
    index, box = raw.FPDFText_GetCharIndexFromTextIndex(text, place), raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(text, index, box)
    ends = [(corner / direction).real for corner in (complex(box.left, box.bottom), complex(box.right, box.top))]
    return min(ends), max(ends)


def _place_under(text: pdfium.PdfTextPage, place: int) -> int:
    """The place of the character that an accent is printed over or under. It is negative if there is none."""
    accent = glyph_at(text, place)
    middle = sum(_span(text, place, accent.direction)) / 2
    point = complex(middle, accent.y + 0.25 * accent.size) * accent.direction
    index = raw.FPDFText_GetCharIndexAtPos(text, point.real, point.imag, 0.15 * accent.size, 0.15 * accent.size)
    return int(raw.FPDFText_GetTextIndexFromCharIndex(text, index)) if index >= 0 else -1


def _close_gap(text: pdfium.PdfTextPage, characters: list[str], place: int) -> None:
    """PDFium takes the move to an accent and back for a space or a new line, even inside a word."""
    before = next((each for each in range(place, max(place - 9, -1), -1) if characters[each].strip()), None)
    after = next((each for each in range(place, min(place + 9, len(characters))) if characters[each].strip()), None)
    if before is None or after is None or not any(characters[before + 1 : after]):
        return
    left, right = glyph_at(text, before), glyph_at(text, after)
    gap = _span(text, after, left.direction)[0] - _span(text, before, left.direction)[1]
    if abs(left.y - right.y) < 0.1 * left.size and right.x > left.x:
        characters[before + 1 : after] = [" " if gap > 0.12 * left.size else ""] + [""] * (after - before - 2)
