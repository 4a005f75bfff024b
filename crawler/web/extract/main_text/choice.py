"""Chooses a page's main text.

Furniture goes by rule, and a small or plain page needs only a few rules more. On any other, a model judges each line.
"""

from itertools import compress

from crawler.web.extract.main_text.furniture import cover, is_notice, sections_of
from crawler.web.extract.tree.element_kinds import Kind
from crawler.web.extract.tree.layout import Layout

SMALL_PAGE = 30  # lines outside furniture
FEW_EXTRAS = 1  # kinds of element, such as share buttons or cards, that a plain page may have

_MENU_ITEM_WORDS = 4  # a line of nothing but longer links is a list of headlines, which is content
_SMALL_SHARE = 0.3  # of the prose; an element with more may be the content, whatever its name
_EDGE = 3  # the first and last lines, where notices stand
_OPPOSITE = bytes.maketrans(b"\0\1", b"\1\0")
_EXTRAS = (Kind.MENU | Kind.SIDE | Kind.FOOTER | Kind.RELATED | Kind.SHARING | Kind.PROMOTION | Kind.OVERLAY).value
_DOUBTFUL = _EXTRAS | (Kind.COMMENTS | Kind.CARDS | Kind.FORM | Kind.PRODUCT | Kind.CONTROL).value
_LANDMARKS, _TITLE = (Kind.MAIN | Kind.ARTICLE | Kind.BODY).value, Kind.TITLE.value


def boilerplate(layout: Layout, apart: bytearray) -> frozenset[int]:
    """The numbers of the lines that are not main text. `apart` marks the furniture."""
    everything = range(len(apart))
    if apart.count(0) <= SMALL_PAGE or _is_plain(layout, apart):
        return frozenset(compress(everything, _by_rules(layout, apart)))
    from crawler.web.extract.main_text.line_model import (
        choose,  # numpy is slow to load, and most commands never get here
    )

    return frozenset(everything).difference(choose(layout, [number for number in everything if not apart[number]]))


def _is_plain(layout: Layout, apart: bytearray) -> bool:
    kinds = 0
    for start, _, own in sections_of(layout, _DOUBTFUL):
        if not apart[start]:
            kinds |= own
    return (kinds & _DOUBTFUL).bit_count() <= FEW_EXTRAS


def _by_rules(layout: Layout, apart: bytearray) -> bytearray:
    """1 for each line that is not main text."""
    count, left_out = len(apart), bytearray(apart)
    for number in _menus(layout):
        left_out[number] = 1
    prose = [0 if is_apart else length for length, is_apart in zip(layout.prose, apart, strict=True)]
    if not (total := sum(prose)):
        return left_out
    titles = cover(sections_of(layout, _TITLE), count)
    content = cover(sections_of(layout, _LANDMARKS), count)
    for start, end, _ in sections_of(layout, _EXTRAS):
        if sum(prose[start:end]) < _SMALL_SHARE * total and titles.find(1, start, end) < 0:
            left_out[start:end] = b"\1" * (end - start)
    if 2 * sum(compress(prose, content)) > total:
        others = list(compress(range(count), content.translate(_OPPOSITE)))
    else:
        kept = list(compress(range(count), left_out.translate(_OPPOSITE)))
        others = [number for number in {*kept[:_EDGE], *kept[-_EDGE:]} if is_notice(layout.lines[number])]
    if 2 * sum(prose[number] for number in others) <= total:
        for number in others:
            left_out[number] |= not titles[number]
    return left_out


def _menus(layout: Layout) -> set[int]:
    """The lines that hold only short links, and signs between them."""
    lines, linked, kinds = layout.lines, layout.linked, layout.kinds
    return {
        number
        for number, links in layout.link_counts.items()
        if len(line := lines[number]) - linked[number] <= 3 * links - 2
        and line.count(" ") < _MENU_ITEM_WORDS * links
        and not kinds[number] & _TITLE
    }
