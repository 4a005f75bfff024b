"""Arranges a tree as a reader would see it once its scripts had run, without running them."""

import functools
import re

from turbohtml import Comment, Document, Element, Node

from crawler.web.extract.tree.element_kinds import BLOCKS, ROLE_TAGS
from crawler.web.extract.tree.footnotes import set_marks_apart
from crawler.web.extract.tree.layout import LINK_ATTRIBUTES, UNSHOWN, references

_HIDING_STYLE = re.compile(
    r"[; ](?:display ?: *+none|visibility ?: *+hidden|(?:left|top|text-indent|margin-left) ?: *+-\d{4})"
)
# A wrapper may have these while what it holds is shown.
_HIDING_TEXT_STYLE = re.compile(r"(?:^|;)\s*+font-size\s*+:\s*+0(?:px|pt|r?em|%)?\s*+(?:[;!]|$)", re.IGNORECASE)
_COLLAPSED_NAME = re.compile(
    r"accordion|collaps|spoiler|faq|answer|abstract|transcript|expand|toggle.?content|(?<![a-z])more|(?:read|show)more"
    r"|full.?(?:text|story|article|desc)|tab.?(?:pane|content)",
    re.IGNORECASE,
)
_MAY_TAKE_A_ROLE = ("div", "section", "ul", "form", "header", "td", "table")
_STREAMED = re.compile(r"S:([0-9a-f]+)")
_MOST_LOOKS = 2_000  # each look into a hidden element may cost as much as the element is large

Hidden = dict[Element, str]  # with the tag that each had


def arrange(tree: Document) -> Hidden:
    """Afterwards an element's tag says whether it is shown, and what its role is."""
    _place_templates(tree)
    set_marks_apart(tree)
    hidden = []
    for element in tree.select("[style], [role], [hidden], [itemprop=articleBody]"):
        tag = ROLE_TAGS.get(element.attr("role") or element.attr("itemprop") or "")
        if tag and element.tag in _MAY_TAKE_A_ROLE:
            element.tag = tag
        if is_hidden(element):
            hidden.append(element)
    return _hide(tree, hidden)


def _place_templates(tree: Document) -> None:
    """Puts the content of shadow roots, and content that was streamed at the page's end, in its place."""
    placeholders = {}
    templates = tree.select("template")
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


def _hide(tree: Document, found: list[Element]) -> Hidden:
    hidden: Hidden = {}
    controls = tree.select("[aria-controls]") if found else []
    controlled = {name for each in controls for name in (each.attr("aria-controls") or "").split()}
    for number, element in enumerate(found):
        if not len(element) or element.tag == "template":
            continue
        has_links = number < _MOST_LOOKS and next(references(element), None) is not None
        if not _is_collapsed(element, controlled, has_links=has_links):
            hidden[element] = tag = element.tag
            if tag in LINK_ATTRIBUTES:
                element.clear()
            else:  # a menu keeps its text, by which its links are ranked
                element.tag = "menu" if has_links and tag in BLOCKS and element.attr("hidden") is None else UNSHOWN
    return hidden


def is_hidden(element: Element) -> bool:
    if element.attr("hidden") is None:
        style = (element.attr("style") or "")[:1_000]
        if not style or not (_is_hiding(style) or ("font-size" in style and _is_text_hidden(element, style))):
            return False
    return element.tag not in ("html", "body") and not _STREAMED.fullmatch(element.attr("id") or "")


@functools.lru_cache(maxsize=2_000)
def _is_hiding(style: str) -> bool:
    return bool(_HIDING_STYLE.search(" ".join(["", *style.lower().split()])))


def _is_text_hidden(element: Element, style: str) -> bool:
    return len(element) == 1 and not isinstance(element[0], Element) and bool(_HIDING_TEXT_STYLE.search(style))


def _is_collapsed(element: Element, controlled: set[str], *, has_links: bool) -> bool:
    """Whether a click shows it as a part of the page's text, like a tab or the rest of an article."""
    if element.attr("hidden") == "until-found" or element.attr("role") == "tabpanel":
        return True
    name = element.attr("id") or ""
    if _COLLAPSED_NAME.search(f"{element.attr('class')} {name}"[:300]):
        return True
    is_controlled = name in controlled or element.attr("aria-labelledby") is not None
    return is_controlled and (not has_links or element.select_one("p") is not None)
