"""Keeps the mark of a footnote apart from its word, so that "quokka¹²" is still a quokka."""

import re

from turbohtml import Document, Element, Node, Text

_MARK = re.compile(r"\s*(?:\d[\d\s,;–-]*[a-z]?\)?|[a-df-z](?:,\s*[a-z\d])*|TM|SM|[ivx]{2,4})\s*")  # not XIXe
_WORD_END = re.compile(r"(?:[^\W\d_]{3}|[\u3040-\ud7a3])$")  # "km²" and "1st" stay whole
_WORD_START = re.compile(r"[^\W\d_]{3}")  # "¹Department", but not "¹⁴C"
_DIGITS = "¹²³⁴⁵⁶⁷⁸⁹"
_DIGIT_AFTER_WORD = re.compile(rf"[{_DIGITS}](?<=[^\W\d_⁰{_DIGITS}]{{3}}.)")
_LONGEST_MARK = 20
_NEAR = 5


def set_marks_apart(tree: Document) -> None:
    for element in tree.select("sup"):
        if not _MARK.fullmatch(_short_text(element)):
            continue
        before = _text_before(element)
        is_link = "a" in (getattr(element.parent, "tag", ""), getattr(element[0], "tag", ""))
        if before[-1:].isalnum() and (is_link or _WORD_END.search(before[-3:])):
            element.insert_before(Text(" "))
        if isinstance(after := element.next_sibling, Text) and _WORD_START.match(after.data):
            element.insert_after(Text(" "))


def space_superscripts(text: str) -> str:
    """The same for marks that are characters, not elements."""
    return _DIGIT_AFTER_WORD.sub(r" \g<0>", text) if any(map(text.__contains__, _DIGITS)) else text


def _text_before(element: Element) -> str:
    """The text just before an element, also at the end of an element such as <em>."""
    node: Node | None = element.previous_sibling
    if node is None and element.parent is not None:
        node = element.parent.previous_sibling
    for _ in range(_NEAR):
        if not isinstance(node, Element) or not len(node):
            break
        node = node[len(node) - 1]
    return node.data if isinstance(node, Text) else ""


def _short_text(element: Element) -> str:
    """Empty if the element holds more than a mark would."""
    if len(element) == 1 and isinstance(only := element[0], Text):
        return only.data if len(only.data) <= _LONGEST_MARK else ""
    text = ""
    for number, node in enumerate(element.descendants):
        text += node.data if isinstance(node, Text) else ""
        if number > _NEAR * 2 or len(text) > _LONGEST_MARK:
            return ""
    return text
