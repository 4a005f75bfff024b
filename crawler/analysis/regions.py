"""Splits a page into the regions that the eye sees, after VIPS (Cai, Yu, Wen and Ma, 2003).

Between each two lines is a separator, which is weighed by position, background, rules, space and font. The page is
cut at the heaviest separators first, for as long as the parts are worth telling apart.
"""

import bisect
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence

from crawler.core.boxes import DrawnLine, Frame

_FAINT = 1.0  # the weight of a separator that is cut only in a long region
_CLEAR = 1.5  # of one that is cut
_STRONG = 3.0  # and of one that is cut even if it leaves only a few words
_FEW_WORDS = 15
_SHORTEST_SECTION = 4  # words, beside a large heading
LONGEST_REGION = 600  # words
_USUAL_REGIONS, _WORDS_A_REGION = 30, 150  # a page gets that many, or more if it is long
_COLUMN_HEIGHT = 150  # pixels; lower boxes side by side are the items of one row
_LARGER = 1.1  # times the font size
_HEADING_WORDS = 25


def split_regions(lines: Sequence[DrawnLine], frames: Sequence[Frame], sizes: Sequence[int]) -> list[range]:
    """The places in `lines` of each region. `sizes` has each line's number of words."""
    if not lines:
        return []
    emphasis = _emphasis(lines, sizes)
    weights = _separator_weights(lines, frames, emphasis)
    before = [0, *itertools.accumulate(sizes)]
    most = max(_USUAL_REGIONS, before[-1] // _WORDS_A_REGION)
    cuts = [0, len(lines)]
    for gap in sorted(weights, key=lambda gap: -weights[gap]):
        place = bisect.bisect(cuts, gap)
        left, right = before[gap] - before[cuts[place - 1]], before[cuts[place]] - before[gap]
        least = _SHORTEST_SECTION if emphasis[gap] >= _CLEAR else _FEW_WORDS
        is_seen = weights[gap] >= (_CLEAR if min(left, right) >= least else _STRONG) and len(cuts) <= most
        is_needed = left + right > LONGEST_REGION and min(left, right) >= LONGEST_REGION // 4
        if is_seen or (is_needed and weights[gap] >= _FAINT):
            cuts.insert(place, gap)
    return list(itertools.starmap(range, itertools.pairwise(cuts)))


def _separator_weights(lines: Sequence[DrawnLine], frames: Sequence[Frame], emphasis: list[float]) -> dict[int, float]:
    """By the place of the line that follows each."""
    ending, starting = defaultdict(list), defaultdict(list)
    for frame in frames:
        ending[frame.last + 1].append(frame)
        starting[frame.first].append(frame)
    weights = {}
    for gap in range(1, len(lines)):
        above, below, ended, started = lines[gap - 1], lines[gap], ending[gap], starting[gap]
        one, other = ended[0].box if ended else above.box, started[0].box if started else below.box
        panels = [frame for frame in ended + started if frame.last > frame.first]  # not a button or a line of code
        is_beside = min(one.right, other.right) - max(one.left, other.left) < min(one.width, other.width) / 2
        if is_beside and other.top < one.bottom:
            is_column = max(one.height, other.height) >= _COLUMN_HEIGHT and bool(panels)
            weights[gap] = _STRONG + min(one.height, other.height, 2_000) / 500 if is_column else 0.0
            continue
        if started and started[0].is_row and started[0].box.height < _COLUMN_HEIGHT and one.height < _COLUMN_HEIGHT:
            weights[gap] = 0.0  # the stripes and rules of a table of data hold it together
            continue
        space = abs(below.box.top - above.box.bottom) / max(above.font_size, below.font_size, 1)
        weight = min(1.25, max(0.0, space - 1) / 2)
        weight += 2 * any(frame.is_painted for frame in panels)
        if below.follows_rule:
            weight += _CLEAR
        elif any(frame.has_rule_below for frame in ended) or any(frame.has_rule_above for frame in started):
            weight += 1 if panels else 0.5
        # The edge of a large part of the page weighs more than that of a paragraph.
        weight += min(1.0, max((frame.box.height for frame in panels), default=0) / 2_000)
        is_under_heading = emphasis[gap - 1] > 0 and not any(frame.last > frame.first for frame in ended)
        if is_under_heading and emphasis[gap] <= emphasis[gap - 1]:
            weights[gap] = weight - 2  # a heading stays with its text
        else:
            weights[gap] = weight + emphasis[gap]
    return weights


def _emphasis(lines: Sequence[DrawnLine], sizes: Sequence[int]) -> list[float]:
    """What each line's font adds to the separator above it: 0, unless it looks like the heading of what follows."""
    words: Counter[float] = Counter()
    for line, size in zip(lines, sizes, strict=True):
        words[line.font_size] += size
    usual = max(words.most_common(1)[0][0], 1)

    def weigh(place: int) -> float:
        line, following = lines[place], lines[place + 1 : place + 3]  # the next may be a subheading
        if sizes[place] > _HEADING_WORDS:
            return 0.0
        if any(line.font_size >= _LARGER * max(usual, each.font_size) for each in following):
            return min(2.5, 2 * line.font_size / usual - 0.75)
        if line.is_bold and any(not each.is_bold for each in following):
            return 1.25 if sum(sizes[place + 1 : place + 3]) >= _FEW_WORDS else 0.5
        return 0.0

    return list(map(weigh, range(len(lines))))
