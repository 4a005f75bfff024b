"""A tree as lines of text, with the links in them and the elements that group them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from turbohtml import Document, Element, Node, Text

from crawler.web.extract.element_kinds import BLOCKS, kinds_named

LINK_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}

_INVISIBLE = "script style template noscript title desc iframe noembed noframes datalist rt rp selectedcontent"
_SKIPPED, _INLINE, _LINK, _SUPERSCRIPT = -1, -2, -3, -4
_TREATMENTS = BLOCKS | dict.fromkeys(_INVISIBLE.split(), _SKIPPED) | {"a": _LINK, "area": _LINK, "frame": _LINK}
_TREATMENTS |= {"sup": _SUPERSCRIPT}
_WORD_END = re.compile(r"(?:[^\W\d_]{3}|[\u3040-\ud7a3])$")
_WORD_START = re.compile(r"[^\W\d_]{3}")
_NOTE_MARK = re.compile(r"\s*(?:\d[\d\s,;–-]*[a-z]?\)?|[a-df-z](?:,\s*[a-z\d])*|TM|SM|[ivx]{2,4})\s*")  # not XIXe
_SUPERSCRIPT_MARK = re.compile(r"[¹²³⁴-⁹](?<=[^\W\d_¹²³⁰⁴-⁹]{3}.)")
_LONGEST_MARK = 20

Places = dict[Text, int]


class Section(NamedTuple):
    """An element of several lines. Elements with the same lines are one section."""

    start: int
    end: int
    kinds: int


@dataclass(slots=True)
class Layout:
    lines: list[str] = field(default_factory=list)
    kinds: list[int] = field(default_factory=list)  # of the elements that hold this line alone
    linked: list[int] = field(default_factory=list)  # the characters of each line that are in links
    link_counts: list[int] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)  # each comes after those within it
    links: list[tuple[str, int, int]] = field(default_factory=list)  # an address as written, and its anchor's span


def lay_out(root: Element | Document, marked: dict[Element, int | None], places: Places | None = None) -> Layout:
    """`marked` has further kinds for some elements, and None for those that are not shown.

    `places` is filled with each text node and the number of its line. This loop runs for every node of every page,
    so it keeps its state in local variables.
    """
    layout = Layout()
    lines, line_kinds, sections, links = layout.lines, layout.kinds, layout.sections, layout.links
    parts: list[str] = []
    offset = length = linked = link_count = open_links = 0  # of the line's start, and then within the line
    has_space = False
    stack: list[tuple[Iterator[Node], Any, int, int, int]] = []
    children: Iterator[Any] = iter([root] if isinstance(root, Element) else root)

    def end_line() -> None:
        nonlocal offset, length, linked, link_count
        lines.append("".join(parts))
        line_kinds.append(0)
        layout.linked.append(linked)
        layout.link_counts.append(link_count)
        parts.clear()
        offset += length + 1
        length = linked = link_count = 0

    while True:
        for node in children:
            if (node_type := type(node)) is Text:
                data = node.data
                if not data.isascii():
                    data = _SUPERSCRIPT_MARK.sub(r" \g<0>", data)
                if words := " ".join(data.split()):
                    if parts and (has_space or data[0].isspace()):
                        words = " " + words
                    parts.append(words)
                    length += len(words)
                    if open_links:
                        linked += len(words)
                    has_space = data[-1].isspace()
                elif data:
                    has_space = True
                if places is not None:
                    places[node] = len(lines)
                continue
            if node_type is not Element:
                continue
            treatment = _TREATMENTS.get(node.tag, _INLINE)
            more_kinds = marked.get(node, 0)
            if treatment == _SKIPPED or more_kinds is None:
                if treatment != _SKIPPED or node.tag == "iframe":
                    links += [(reference, offset + length, offset + length) for reference in references(node)]
                continue
            start = len(lines)
            if treatment >= 0:
                if parts:
                    end_line()
                    start += 1
            elif treatment == _LINK:
                if reference := node.attr(LINK_ATTRIBUTES[node.tag]):
                    if "#" in reference and parts and not has_space and _is_note_mark(node, parts[-1]):
                        has_space = True
                    start = len(links)
                    links.append((reference, offset + length + (has_space and length > 0), 0))
                    open_links += 1
                    link_count += 1
                else:
                    treatment = _INLINE
            elif treatment == _SUPERSCRIPT and parts and not has_space:
                has_space = _is_note_mark(node, parts[-1])
            stack.append((children, node, treatment, more_kinds, start))
            children = iter(node)
            break
        else:
            if not stack:
                break
            children, node, treatment, kinds, start = stack.pop()
            if treatment >= 0:
                if parts:
                    end_line()
                kinds |= treatment
            elif treatment == _LINK:
                reference, first, _ = links[start]
                links[start] = (reference, min(first, offset + length), offset + length)
                open_links -= 1
                continue
            elif treatment == _SUPERSCRIPT:
                has_space = has_space or _is_before_word(node)
                continue
            elif parts:  # an inline element groups lines only if it ends with one
                continue
            if (end := len(lines)) > start:
                if names := node.attr("class"):
                    kinds |= kinds_named(names)
                if names := node.attr("id"):
                    kinds |= kinds_named(names)
                if end == start + 1:
                    line_kinds[start] |= kinds
                elif sections and (last := sections[-1])[0] == start and last[1] == end:
                    sections[-1] = Section(start, end, kinds | last[2])
                else:
                    sections.append(Section(start, end, kinds))
    if parts:
        end_line()
    return layout


def references(root: Element | Document) -> Iterator[str]:
    """The address of each link, as written."""
    for link in root.iter_elements(LINK_ATTRIBUTES, include_self=True):
        if reference := link.attr(LINK_ATTRIBUTES[link.tag]):
            yield reference


def _is_note_mark(element: Element, before: str) -> bool:
    """A footnote's mark is no part of the word before it, as the ends of "km²" and "1st" are."""
    if not _NOTE_MARK.fullmatch(_short_text(element)):
        return False
    return before[-1].isalnum() and (element.tag == "a" or _WORD_END.search(before[-3:]) is not None)


def _is_before_word(superscript: Element) -> bool:
    """As in "¹Department", but not in "¹⁴C"."""
    after = superscript.next_sibling
    is_word = isinstance(after, Text) and _WORD_START.match(after.data)
    return bool(is_word and _NOTE_MARK.fullmatch(_short_text(superscript)))


def _short_text(element: Element) -> str:
    """Empty if the element holds more than a mark would."""
    text = ""
    for number, node in enumerate(element.descendants):
        text += node.data if isinstance(node, Text) else ""
        if number > _LONGEST_MARK or len(text) > _LONGEST_MARK:
            return ""
    return text
