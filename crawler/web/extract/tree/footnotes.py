"""Keeps the mark of a footnote apart from its word, so that "quokka¹²" is still a quokka."""

import re

from turbohtml import Document, Element, Node, Text

_MARK = re.compile(r"\d[\d\s,;–-]*[a-z]?\)?|[a-z](?:,\s*[a-z\d])*|[ivx]{2,4}")
_ENDING = re.compile(r"e|[eè]re?s?|[eè]?me|lle|st|nd|rd|th|\W.*|", re.DOTALL)  # as in "XIXe"; a sign fuses with nothing
_WORD_END = re.compile(r"(?:[^\W\d_]{3}|[\u3040-\ud7a3])$")  # "km²" and "1st" stay whole
_WORD_START = re.compile(r"[^\W\d_]{3}")  # "¹Department", but not "¹⁴C"
_DIGITS = "¹²³⁴⁵⁶⁷⁸⁹"
_DIGIT_AFTER_WORD = re.compile(rf"[{_DIGITS}](?<=[^\W\d_⁰{_DIGITS}]{{3}}.)")
_LONGEST_MARK = 20
_NEAR = 5


def is_mark(text: str) -> bool:
    return len(text) <= _LONGEST_MARK and _MARK.fullmatch(text) is not None


def set_marks_apart(tree: Document) -> None:
    for element in tree.select("sup") + tree.select("span[class*=note], span[style*=super]"):
        before, text = _text_before(element), _short_text(element).strip()
        is_link = "a" in (getattr(node, "tag", "") for node in (element.parent, next(iter(element), None)))
        if element.tag == "span" or (is_link and is_mark(text)):
            is_apart = before[-1:].isalnum()
        else:
            is_apart = bool(_WORD_END.search(before[-3:])) and not _ENDING.fullmatch(text)
        if is_apart:
            element.insert_before(Text(" "))
        if is_mark(text) and isinstance(after := element.next_sibling, Text) and _WORD_START.match(after.data):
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
