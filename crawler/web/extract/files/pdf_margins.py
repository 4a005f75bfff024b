"""Finds a PDF's running headers, footers and page numbers. It runs in the child process."""

import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from crawler.web.extract.files.pdf_glyphs import Glyph

_MOST_ROWS = 3  # in a header or a footer
_LONGEST = 200  # characters
_APART = 1.7  # in font sizes, from baseline to baseline
_MARGIN = 0.2  # of the page's height
_NUMBER = re.compile(r"\d{1,6}")
_ROMAN = re.compile(r"(?=.)x{0,3}(?:ix|iv|v?i{0,3})")


class Line(NamedTuple):
    text: str
    first: Glyph
    last: Glyph  # on a lower row than the first where PDFium has joined a hyphenated word
    height: float  # from 0 at the page's bottom to 1 at its top


def running_lines(pages: list[list[Line]]) -> set[tuple[int, int]]:
    """By page and line: the rows that stand apart at a page's top or bottom, and at the same height on other pages."""
    if len(pages) < 2 or sum(len(lines) > 1 for lines in pages) < 2:
        return set()
    body_size = statistics.median(line.first.size for lines in pages for line in lines)
    blocks = [(page, block) for page, lines in enumerate(pages) for block in _outer_blocks(lines)]
    places: dict[object, set[tuple[int, int]]] = defaultdict(set)
    for page, block in blocks:
        for number in block:
            line = pages[page][number]
            for key in _keys(line.text, page, is_large=line.first.size > 1.15 * body_size):
                places[key, round(line.first.y / 2)].add((page, number))
    repeated = set()
    for found in places.values():
        if len({page for page, _ in found}) >= (2 if len(pages) <= 5 else 3):
            page, number = min(found)
            is_heading = pages[page][number].first.size > 1.15 * body_size  # where it first stands
            repeated |= found - {(page, number)} if is_heading else found
    return {
        (page, number)
        for page, block in blocks
        if all((page, number) in repeated or _ROMAN.fullmatch(pages[page][number].text) for number in block)
        for number in block
    }


def _outer_blocks(lines: list[Line]) -> Iterator[list[int]]:
    """The outermost one, two or three rows at each end of the page, wherever a gap follows them."""
    downwards = sorted(range(len(lines)), key=lambda number: -lines[number].first.y)
    for order, edge in ((downwards, 1), (downwards[::-1], 0)):
        rows = 1
        for count, (outer, inner) in enumerate(itertools.pairwise(lines[number] for number in order[:12]), 1):
            if abs(outer.height - edge) > _MARGIN:
                break
            gap = min(abs(outer.last.y - inner.first.y), abs(outer.first.y - inner.last.y))
            if gap > _APART * min(outer.first.size, inner.first.size):
                yield order[:count]
            rows += gap > 0.5 * outer.first.size
            if rows > _MOST_ROWS or gap > 2 * _APART * outer.first.size:
                break
    if len(lines) == 1 and not _MARGIN < lines[0].height < 1 - _MARGIN:  # a blank page
        yield downwards


def _keys(text: str, page: int, *, is_large: bool) -> Iterator[object]:
    """What may stay the same from page to page: the text, or all of it but a number that rises with the page."""
    if len(text) > _LONGEST:
        return
    yield text
    for match in () if is_large else _NUMBER.finditer(text):
        offset = int(match[0]) - page
        yield text[: match.start()], offset, text[match.end() :]
        is_outermost = match.start() == 0 or match.end() == len(text)
        if is_outermost and match[0] in text.split() and not text.endswith("."):  # beside the chapter's name
            yield offset
