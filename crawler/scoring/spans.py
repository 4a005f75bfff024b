"""Where matches stand in a page's own text, for showing them."""

import bisect
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.scoring.matcher import Matcher
from crawler.text import words

_CHUNK = re.compile(r"\S+")
_LONGEST_SEARCHED_CHUNK = 2_000


class Span(NamedTuple):
    domain: int
    term: int
    start: int
    end: int


def spans_in(line: str, matcher: Matcher) -> Iterator[Span]:
    """Matches never cross a block, so a line gives here what it gives within its page."""
    matches = matcher.find_with_ends(words.Folded(line))
    if not matches:
        return
    chunks = [(chunk, _folded(chunk[0])) for chunk in _CHUNK.finditer(line)]
    offsets = list(itertools.accumulate((len(part) for _, part in chunks), initial=0))
    for (start, domain, term), end in matches:
        first, last = bisect.bisect(offsets, start) - 1, bisect.bisect_left(offsets, end) - 1
        yield Span(
            domain,
            term,
            chunks[first][0].start() + _start_within(chunks[first][0][0], start - offsets[first]),
            chunks[last][0].start() + _end_within(chunks[last][0][0], len(chunks[last][1]) - (end - offsets[last])),
        )


def _folded(chunk: str) -> str:
    return words.fold(chunk).removesuffix(words.BLOCK_END)


def _tokens(folded: str) -> int:
    return words.without_case(folded).count(" ")


def _start_within(chunk: str, offset: int) -> int:
    """The place in a chunk at which the token at this offset of its folded form begins."""
    if not offset or len(chunk) > _LONGEST_SEARCHED_CHUNK:
        return 0
    before = _tokens(_folded(chunk)[:offset])
    return bisect.bisect(range(1, len(chunk) + 1), before, key=lambda length: _tokens(_folded(chunk[:length])))


def _end_within(chunk: str, left_over: int) -> int:
    if not left_over or len(chunk) > _LONGEST_SEARCHED_CHUNK:
        return len(chunk)
    return len(chunk[: _start_within(chunk, len(_folded(chunk)) - left_over)].rstrip("-‐‑–"))
