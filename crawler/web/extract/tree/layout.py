"""A tree as lines of text, with the links in them and the elements that group them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from operator import sub
from typing import Any, NamedTuple

from turbohtml import Document, Element, Text

from crawler.core.urls import MAX_URL_LENGTH
from crawler.web.extract.tree.element_kinds import BLOCKS, FURNITURE, KINDS_NAMED, NOTABLE, Kind
from crawler.web.extract.tree.footnotes import is_mark, space_superscripts
from crawler.web.fetch.content_coding import BodyError

LINK_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
UNSHOWN = "x-unshown"  # the tag given to an element whose text no reader sees

_PROSE_LINE = 60  # characters outside links
_WIDE = 3  # a Chinese or Japanese character says about as much as this many letters
_HEADINGS, _COMMENTS = (Kind.TITLE | Kind.HEADING).value, Kind.COMMENTS.value
_WIDE_CHARACTER = re.compile(r"[\u3040-\u9fff]")
_WORD = re.compile(r"[^\W\d_]+")
_TOO_LONG = 2 * MAX_URL_LENGTH
_INVISIBLE = "script style template noscript title desc noembed noframes datalist rt rp selectedcontent head path img"
_INLINE, _ANCHOR, _SKIPPED, _ONLY_LINKS = -1, -2, -3, -4
_TREATMENTS = BLOCKS | dict.fromkeys(_INVISIBLE.split(), _SKIPPED) | {"a": _ANCHOR}
_TREATMENTS |= dict.fromkeys([UNSHOWN, "area", "frame", "iframe"], _ONLY_LINKS)

Section = tuple[int, int, int]  # an element's first line, the line after its last, and its kinds
Places = dict[Text, int]
# An address, its first line, and the line after its last. Without that, NULs mark its anchor: no parsed text has any.
_Link = tuple[str, int, int | None]


class Layout(NamedTuple):
    text: str
    lines: list[str]
    kinds: list[int]  # of the elements that hold this line alone
    linked: list[int]  # the characters of each line that are in links
    link_counts: Counter[int]  # of the lines that have any
    unlinked: list[int]  # the other characters
    prose: list[int]  # the same, or 0 where they are too few for a sentence
    sections: list[Section]  # of several lines, each after those within it
    notable: list[Section]  # of any length, whose kinds the rules ask for
    links: list[tuple[str, int, int]]  # an address as written, and its anchor's span in the text


def lay_out(root: Element | Document, places: Places | None = None) -> Layout:
    """`places` is filled with each text node and the number of its line. Raises BodyError past a limit.

    This runs for every node of every page, so it keeps its state in local variables and leaves what it can to `str`.
    """
    lines: list[str] = []
    line_kinds: list[int] = []
    sections: list[Section] = []
    links: list[_Link] = []
    pending: list[str] = []  # the text of the line so far, as written
    treatment, named = _TREATMENTS.get, KINDS_NAMED

    def walk(parent: Any, is_linked: bool, is_furniture: bool) -> None:
        for node in parent:
            if type(node) is Text:
                data = node.data
                if pending or (data and not data.isspace()):
                    pending.append(data)
                if places is not None:
                    places[node] = len(lines)
            elif type(node) is not Element:
                continue
            elif (kinds := treatment(node.tag, _INLINE)) >= 0:
                if pending:
                    lines.append("".join(pending))
                    line_kinds.append(0)
                    pending.clear()
                start = len(lines)
                walk(node, is_linked, is_furniture or kinds == FURNITURE)
                if pending:
                    lines.append("".join(pending))
                    line_kinds.append(0)
                    pending.clear()
                if (end := len(lines)) == start:
                    continue
                if not is_furniture:  # where names would change nothing
                    if names := node.attr("class"):
                        kinds |= named[names]
                    if (names := node.attr("id")) and (by_id := named[names]):
                        is_subject = (kinds | line_kinds[start]) & _HEADINGS and _names_subject(names, lines, start)
                        kinds |= by_id & _COMMENTS if is_subject else by_id
                if end == start + 1:
                    line_kinds[start] |= kinds
                elif sections and (last := sections[-1])[0] == start and last[1] == end:
                    sections[-1] = (start, end, kinds | last[2])
                else:
                    sections.append((start, end, kinds))
            elif kinds == _ANCHOR and (reference := node.attr("href")):
                reference = reference[:_TOO_LONG]  # the parser may have copied an unclosed link into every block
                start, before, number = len(lines), len(pending), len(links)
                walk(node, True, is_furniture)
                if len(lines) > start:
                    links.insert(number, (reference, start + (before > 0), len(lines) + bool(pending)))
                elif not is_linked and (anchor := (written := "".join(pending[before:])).strip()):
                    marked = f"\0{anchor}\0"
                    if before and "#" in reference and pending[before - 1][-1:].isalpha() and is_mark(anchor):
                        marked = " " + marked
                    pending[before:] = (marked if anchor is written else written.replace(anchor, marked, 1),)
                    links.append((reference, start, None))
                else:
                    links.append((reference, start, start))
            elif kinds in (_INLINE, _ANCHOR):
                walk(node, is_linked, is_furniture)
            elif kinds == _ONLY_LINKS:
                links.extend((reference, len(lines), len(lines)) for reference in references(node))

    try:
        walk(root, False, False)
    except RecursionError:  # shadow roots and streamed parts can add to the parser's depth
        raise BodyError("page is nested too deeply") from None
    finally:
        walk = None  # type: ignore[assignment]  # it refers to itself, and would keep the page until a collection
    if pending:
        lines.append("".join(pending))
        line_kinds.append(0)
    return _finish(lines, line_kinds, sections, links)


def _names_subject(name: str, lines: list[str], start: int) -> bool:
    """Whether an id, such as "related-work", was made from the heading that opens a section, and so tells no role."""
    words, heading = _WORD.findall(name[:200].lower()), lines[start][:200].lower()
    has_text = len(lines) == start + 1 or any(len(line) > _PROSE_LINE for line in lines[start + 1 : start + 9])
    return has_text and (len(words) > 3 or all(word in heading for word in words))


def _finish(written: list[str], kinds: list[int], sections: list[Section], links: list[_Link]) -> Layout:
    """Collapses spaces, and turns the marks around anchors into spans."""
    pieces = space_superscripts("\n".join(map(" ".join, map(str.split, written)))).split("\0")
    text = "".join(pieces)
    lines = text.split("\n") if written else []
    edges = accumulate(map(len, pieces))
    starts = [0, *accumulate([len(line) + 1 for line in lines])]
    linked = [0] * len(lines)
    spans = []
    for reference, first, after in links:
        if after is None:
            start, end = next(edges), next(edges)
            linked[first] += end - start
        else:
            start = min(starts[first], len(text))
            end = max(start, starts[after] - 1)
            linked[first:after] = map(len, lines[first:after])
        spans.append((reference, start, end))
    counts = Counter([first for _, first, after in links if after != first])
    unlinked = list(map(sub, map(len, lines), linked))
    if not text.isascii() and _WIDE_CHARACTER.search(text[:: len(text) // 100 + 1]):
        unlinked = [
            own * _WIDE if _WIDE_CHARACTER.search(line) else own for own, line in zip(unlinked, lines, strict=True)
        ]
    prose = [length if length >= _PROSE_LINE else 0 for length in unlinked]
    notable = [(number, number + 1, own) for number, own in enumerate(kinds) if own & NOTABLE]
    notable += [section for section in sections if section[2] & NOTABLE]
    return Layout(text, lines, kinds, linked, counts, unlinked, prose, sections, notable, spans)


def references(root: Element | Document) -> Iterator[str]:
    """The address of each link, as written."""
    for link in root.iter_elements(LINK_ATTRIBUTES, include_self=True):
        if reference := link.attr(LINK_ATTRIBUTES[link.tag]):
            yield reference
