"""Arranges a tree as a reader would see it once its scripts had run, without running them."""

import re

from turbohtml import Comment, Document, Element, Node

from crawler.web.extract.element_kinds import BLOCKS, ROLES, Kind
from crawler.web.extract.layout import references

_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*+(?:display\s*+:\s*+none|visibility\s*+:\s*+hidden"
    r"|(?:left|top|text-indent|margin-left)\s*+:\s*+-\d{4})",
    re.IGNORECASE,
)
# A wrapper may have these while what it holds is shown.
_HIDING_TEXT_STYLE = re.compile(r"(?:^|;)\s*+font-size\s*+:\s*+0(?:px|pt|r?em|%)?\s*+(?:[;!]|$)", re.IGNORECASE)
_COLLAPSED_NAME = re.compile(
    r"accordion|collaps|spoiler|faq|answer|abstract|transcript|expand|toggle.?content|(?<![a-z])more|(?:read|show)more"
    r"|full.?(?:text|story|article|desc)|tab.?(?:pane|content)",
    re.IGNORECASE,
)
_STREAMED = re.compile(r"S:([0-9a-f]+)")
_MOST_LOOKS = 2_000  # each look into a hidden element may cost as much as the element is large

Marks = dict[Element, int | None]


def arrange(tree: Document) -> None:
    """Puts the content of shadow roots, and content that was streamed at the page's end, in its place."""
    placeholders = {}
    templates = list(tree.iter_elements("template"))
    hosts = set()
    for template in reversed(templates):
        host = template.parent
        if template.attr("shadowrootmode") or template.attr("shadowroot"):
            if isinstance(host, Element) and host not in hosts:
                hosts.add(host)
                _compose(host, template, fills_slots=len(hosts) <= _MOST_LOOKS)
        elif (name := template.attr("id") or "").startswith(("B:", "P:")):
            placeholders[name[2:]] = template
    if placeholders:
        for segment in tree.select('[id^="S:"]')[:_MOST_LOOKS]:
            if placeholder := placeholders.pop((segment.attr("id") or "")[2:], None):
                _stream(segment, placeholder)


def _compose(host: Element, template: Element, *, fills_slots: bool) -> None:
    content = template[0] if len(template) else template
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
    """React sends a placeholder and a fallback, and later the content with a script that swaps them."""
    if placeholder.parent is None or segment in placeholder.ancestors:
        return
    fallback: list[Node] = []
    if (placeholder.attr("id") or "").startswith("B:"):
        depth = 0
        for node in placeholder.next_siblings:
            if isinstance(node, Comment):
                depth += node.data.startswith("$") - (node.data == "/$")
            if depth < 0:
                break
            fallback.append(node)
        else:
            fallback = []
    for node in fallback:
        node.extract()
    placeholder.replace_with(*segment)


def marks(tree: Document) -> Marks:
    """The kinds that attributes give to elements, and None for those whose text no reader sees."""
    found: Marks = {}
    hidden = []
    for element in tree.select("[hidden], [style], [role], [itemprop=articleBody]"):
        if kinds := ROLES.get(element.attr("role") or element.attr("itemprop") or ""):
            found[element] = kinds
        if is_hidden(element):
            hidden.append(element)
    if not hidden:
        return found
    controlled = {
        name for each in tree.select("[aria-controls]") for name in (each.attr("aria-controls") or "").split()
    }
    for number, element in enumerate(hidden):
        kinds = found.get(element) or 0
        has_links = number < _MOST_LOOKS and next(references(element), None) is not None
        if _is_collapsed(element, controlled, has_links=has_links):
            found[element] = kinds | Kind.DETAILS.value
        elif has_links and element.tag in BLOCKS and element.attr("hidden") is None:
            found[element] = kinds | Kind.HIDDEN.value  # a menu, whose links are ranked by their text
        else:
            found[element] = None
    return found


def is_hidden(element: Element) -> bool:
    if element.attr("hidden") is None:
        style = element.attr("style")
        if not style or not (_HIDING_STYLE.search(style) or (len(element) == 1 and _is_text_hidden(element, style))):
            return False
    return element.tag not in ("html", "body") and not _STREAMED.fullmatch(element.attr("id") or "")


def _is_text_hidden(element: Element, style: str) -> bool:
    return not isinstance(element[0], Element) and bool(_HIDING_TEXT_STYLE.search(style))


def _is_collapsed(element: Element, controlled: set[str], *, has_links: bool) -> bool:
    """Whether a click shows it as a part of the page's text, like a tab or the rest of an article."""
    if element.attr("hidden") == "until-found" or element.attr("role") == "tabpanel":
        return True
    name = element.attr("id") or ""
    if _COLLAPSED_NAME.search(f"{element.attr('class')} {name}"[:300]):
        return True
    is_controlled = name in controlled or element.attr("aria-labelledby") is not None
    return is_controlled and (not has_links or element.select_one("p") is not None)
