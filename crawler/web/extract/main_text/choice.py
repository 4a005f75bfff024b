"""Chooses a page's main text.

Furniture goes by rule, and a small or plain page needs only a few rules more. On any other, a model judges each line.
"""

from itertools import compress

from crawler.web.extract.main_text.furniture import cover, is_notice, opposite, sections_of
from crawler.web.extract.tree.element_kinds import Kind
from crawler.web.extract.tree.layout import Layout

SMALL_PAGE = 30  # lines outside furniture
FEW_EXTRAS = 1  # kinds of element, such as share buttons or cards, that a plain page may have

_MENU_ITEM_WORDS = 4  # a line of nothing but longer links is a list of headlines, which is content
_SMALL_SHARE = 0.3  # of the text; an element with more may be the content, whatever its name
_MOST = 0.6  # of the text; a <main> or <article> with more is the content
_LONGEST_EXTRA = 200  # characters of prose, for an element within the content
_LEAST_CONTENT = 100
_EDGE = 3  # the first and last lines, where notices stand
_EXTRAS = (Kind.MENU | Kind.SIDE | Kind.FOOTER | Kind.RELATED | Kind.SHARING | Kind.PROMOTION | Kind.OVERLAY).value
_DOUBTFUL = _EXTRAS | (Kind.COMMENTS | Kind.CARDS | Kind.FORM | Kind.PRODUCT | Kind.CONTROL).value
_LANDMARKS, _TITLE = (Kind.MAIN | Kind.ARTICLE | Kind.BODY).value, Kind.TITLE.value
_HEADINGS, _CELL, _ITEM = (Kind.TITLE | Kind.HEADING).value, Kind.CELL.value, Kind.ITEM.value


def boilerplate(layout: Layout, apart: bytearray) -> frozenset[int]:
    """The numbers of the lines that are not main text. `apart` marks the furniture."""
    everything = range(len(apart))
    if apart.count(0) <= SMALL_PAGE or _is_plain(layout, apart):
        return frozenset(compress(everything, _by_rules(layout, apart)))
    # numpy is slow to load, and most commands never get here.
    from crawler.web.extract.main_text.line_model import choose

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
    titles = cover(sections_of(layout, _TITLE), count)
    content = cover(sections_of(layout, _LANDMARKS), count)
    for number in layout.link_counts:
        if not apart[number] and _is_menu(layout, number, is_in_content=bool(content[number])):
            left_out[number] = 1
    text = [0 if is_apart else length for length, is_apart in zip(layout.unlinked, apart, strict=True)]
    total = sum(text)
    for start, end, _ in sections_of(layout, _EXTRAS):
        is_section_of_content = content[start] and sum(layout.prose[start:end]) > _LONGEST_EXTRA
        if sum(text[start:end]) < _SMALL_SHARE * total and titles.find(1, start, end) < 0 and not is_section_of_content:
            left_out[start:end] = b"\1" * (end - start)
    if sum(compress(text, content)) > max(_MOST * total, _LEAST_CONTENT):
        others = list(compress(range(count), opposite(content)))
    else:
        kept = list(compress(range(count), opposite(left_out)))
        others = [number for number in {*kept[:_EDGE], *kept[-_EDGE:]} if is_notice(layout.lines[number])]
    if 2 * sum(text[number] for number in others) <= total:
        for number in others:
            left_out[number] |= not titles[number]
    return left_out


def _is_menu(layout: Layout, number: int, *, is_in_content: bool) -> bool:
    """Whether a line holds only short links and signs between them, and is no heading, datum or item of the content."""
    line, links, kinds = layout.lines[number], layout.link_counts[number], layout.kinds[number]
    if kinds & _HEADINGS or (is_in_content and kinds & (_CELL | _ITEM)):
        return False
    if len(line) - layout.linked[number] > 3 * links - 2 or line.count(" ") >= _MENU_ITEM_WORDS * links:
        return False
    beside = (place for place in (number - 1, number + 1) if 0 <= place < len(layout.lines))
    return not (kinds & _CELL and any(layout.kinds[place] & _CELL and not layout.linked[place] for place in beside))
