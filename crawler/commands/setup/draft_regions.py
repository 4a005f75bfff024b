"""Turns the regions of a page that the browser has laid out into numbered blocks."""

import itertools
from collections.abc import Sequence

from crawler.analysis.regions import LONGEST_REGION, split_regions
from crawler.analysis.segments import segment
from crawler.commands.setup.draft_blocks import BOILERPLATE, ExamplePage, count_words, lines_of
from crawler.core.boxes import Box, DrawnLine, PageView, around
from crawler.core.records import Document

_SCRAP = 10  # words; less boilerplate than this gets no number of its own
_MARGIN = 4  # pixels around the text


def split_view(document: Document, view: PageView) -> ExamplePage:
    """Each line is in one block, and a block is all main text or all boilerplate.

    So the blocks that count unless the curator says otherwise hold the same text as they do without a browser.
    """
    lines, boilerplate = lines_of(document)
    by_number = {line.number: line for line in view.lines}
    sizes = list(map(count_words, lines))
    regions = split_regions(view.lines, view.frames, [sizes[line.number] for line in view.lines])
    seen = [[view.lines[place].number for place in region] for region in regions]
    is_featureless = sum(not boilerplate.issuperset(group) for group in seen) == 1
    groups: list[list[int]] = []
    for group in seen:
        if is_featureless or sum(sizes[each] for each in group) > LONGEST_REGION:  # where looks tell nothing, words may
            groups += [group[span.start : span.stop] for span in segment([lines[each] for each in group])]
        else:
            groups.append(group)
    undrawn = [number for number in range(len(lines)) if number not in by_number]
    main = list(filter(None, ([each for each in group if each not in boilerplate] for group in [*groups, undrawn])))
    others = [[each for each in group if each in boilerplate] for group in groups]
    others = [group for group in others if sum(map(sizes.__getitem__, group)) >= _SCRAP]
    rest = sorted(boilerplate.difference(*others))
    blocks = ({BOILERPLATE: rest} if rest else {}) | dict(enumerate(main + others, start=1))

    block_of = {each: block for block, group in blocks.items() for each in group}
    boxes: dict[int, list[Box]] = {block: [] for block in blocks}
    for group in groups:
        for block, run in itertools.groupby(group, block_of.__getitem__):
            if box := _in_picture([by_number[number] for number in run], view):
                boxes[block].append(box)
    return ExamplePage(
        document.title,
        {block: [lines[number] for number in group] for block, group in blocks.items()},
        frozenset(block for block, group in blocks.items() if group[0] in boilerplate),
        view,
        boxes,
    )


def _in_picture(lines: Sequence[DrawnLine], view: PageView) -> Box | None:
    left, top, right, bottom = around(line.box for line in lines)
    if top >= view.height:
        return None
    return Box(max(0, left - _MARGIN), max(0, top - 1), min(view.width, right + _MARGIN), min(view.height, bottom + 1))
