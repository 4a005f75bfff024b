"""Puts the content of shadow roots, and content that was streamed at the page's end, in its place."""

import itertools
import re

from turbohtml import Comment, Document, Element, Node

_REACT_PLACEHOLDER = re.compile(r"(.*)([BP]):([0-9a-f]+)")
_MOST_MOVED = 2_000  # each move may cost as much as the element is large
_LONGEST_FALLBACK = 100  # nodes


def place_templates(tree: Document) -> None:
    placeholders = {}  # by the id of their content
    hosts = set()
    for template in reversed(tree.select("template")):
        host, name = template.parent, (template.attr("id") or "")[:100]
        if template.attr("shadowrootmode") or template.attr("shadowroot"):
            if isinstance(host, Element) and host not in hosts:
                hosts.add(host)
                _compose(host, template, fills_slots=len(hosts) <= _MOST_MOVED)
        elif match := _REACT_PLACEHOLDER.fullmatch(name):
            placeholders[f"{match[1]}S:{match[3]}"] = template
        elif name.startswith("pl-"):  # Solid's
            placeholders[name.removeprefix("pl-")] = template
    if placeholders:
        segments = [each for each in tree.select("[id]") if each.attr("id") in placeholders]
        for segment in segments[:_MOST_MOVED]:
            if placeholder := placeholders.pop(segment.attr("id") or "", None):
                _stream(segment, placeholder)


def _content(element: Element) -> Node:
    return element[0] if element.tag == "template" and len(element) else element


def _compose(host: Element, template: Element, *, fills_slots: bool) -> None:
    content = _content(template)
    slots = {slot.attr("name") or "": slot for slot in reversed(list(content.iter_elements("slot")))}
    filled = set()
    for child in list(host) if slots and fills_slots else ():
        slot = slots.get(child.attr("slot") or "" if isinstance(child, Element) else "")
        if slot is not None and child != template:
            if slot not in filled:
                filled.add(slot)
                slot.clear()
            slot.append(child)
    template.replace_with(*content)


def _stream(segment: Element, placeholder: Element) -> None:
    """A server sends a placeholder and a fallback, and later the content with a script that swaps them."""
    if placeholder.parent is not None and segment not in placeholder.ancestors:
        for node in _fallback(placeholder):
            node.extract()
        placeholder.replace_with(*_content(segment))


def _fallback(placeholder: Element) -> list[Node]:
    """What is shown meanwhile. A comment ends it."""
    name = placeholder.attr("id") or ""
    following = [] if "P:" in name else list(itertools.islice(placeholder.next_siblings, _LONGEST_FALLBACK))
    depth = 0
    for place, node in enumerate(following):
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
            if depth < 0 or node.data == name:
                return following[:place]
    return []
