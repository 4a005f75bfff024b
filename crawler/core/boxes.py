"""Where a browser draws a page's lines, in CSS pixels from the top left corner of its picture."""

from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


class Frame(NamedTuple):
    """An element that has a box of its own, and holds the drawn lines from `first` to `last`."""

    first: int
    last: int
    box: Box
    is_painted: bool = False  # its background differs from the one behind it
    has_rule_above: bool = False
    has_rule_below: bool = False
    is_row: bool = False  # of a table


class DrawnLine(NamedTuple):
    number: int  # in the document's text
    box: Box
    font_size: float = 16  # that of most of its characters
    is_bold: bool = False
    follows_rule: bool = False  # an <hr>


class PageView(NamedTuple):
    """Lines that the browser does not draw, such as those of a closed menu, are missing."""

    lines: list[DrawnLine]  # in the text's order
    frames: list[Frame]  # each before those within it
    picture: bytes  # a JPEG
    width: int
    height: int  # of the picture; on a very long page, lines go on below it

    @property
    def is_cut(self) -> bool:
        return any(line.box.top >= self.height for line in self.lines)
