"""Arranges a tree as a reader would see it once its scripts had run, without running them."""

import functools
import itertools
import re

from turbohtml import Document, Element

from crawler.web.extract.tree.element_kinds import BLOCKS, ROLE_TAGS
from crawler.web.extract.tree.footnotes import set_marks_apart
from crawler.web.extract.tree.layout import LINK_ATTRIBUTES, UNSHOWN, references
from crawler.web.extract.tree.templates import place_templates

# These are matched against a style in lower case, with no spaces and with a semicolon at each end.
_HIDING = re.compile(r";(?:display:none|visibility:(?:hidden|collapse)|(?:left|right|top|text-indent):-\d{3,}(?!\d|%))")
_FAINT = re.compile(
    r";(?:opacity:0|color:transparent|font-size:(?:0[a-z%]*|1px)|(?:max-)?height:0(?:px)?(?=.*overflow:hidden))[;!]"
    r"|;color:([^;]++)(?=.*;background(?:-color)?:\1;)|;background(?:-color)?:([^;]++)(?=.*;color:\2;)"
)
_ANIMATED = re.compile(r"transform|transition|animation|background-clip")
_SENTENCE_END = re.compile(r"[.!?]['\"”’)]?(?:\s|$)|[。！？।۔\u0e01-\u0eff]")  # Thai and Lao have no full stop
_COLLAPSED_NAME = re.compile(
    r"accordion|collaps|spoiler|faq|answer|abstract|transcript|expand|toggle.?content|(?<![a-z])more|(?:read|show)more"
    r"|full.?(?:text|story|article|desc)|tab.?(?:pane|content)",
    re.IGNORECASE,
)
_TOGGLING_ATTRIBUTES = ("aria-labelledby", "x-show", "v-show", "ng-show")
_POINTING_ATTRIBUTES = ("aria-controls", "href", "data-target", "data-bs-target", "onclick")
_POINTERS = "[aria-controls], [href^='#'], [data-target], [data-bs-target], [onclick]"
_NAME = re.compile(r"[\w:.-]+")
_NOTE = re.compile(r"note|admonition|callout|warning|topic|\btip\b")
_MAY_TAKE_A_ROLE = ("div", "section", "ul", "form", "header", "td", "table")
_MOST_LOOKS = 2_000  # each look into a hidden element may cost as much as the element is large
_SAMPLED_TEXTS = 50

Hidden = dict[Element, str]  # with the tag that each had


def arrange(tree: Document) -> Hidden:
    """Afterwards an element's tag says whether it is shown, and what its role is."""
    place_templates(tree)
    set_marks_apart(tree)
    for aside in tree.select("aside"):
        if _NOTE.search(f"{aside.attr('class')} {aside.attr('role')}"[:300]):
            aside.tag = "div"
    hidden = []
    for element in tree.select("[style], [role], [hidden], [itemprop=articleBody]"):
        tag = ROLE_TAGS.get(element.attr("role") or element.attr("itemprop") or "")
        if tag and element.tag in _MAY_TAKE_A_ROLE:
            element.tag = tag
        if len(element) and is_hidden(element) and element.tag != "template":
            hidden.append(element)
    return _hide(tree, hidden)


def has_sentence(text: str) -> bool:
    """Which a run of keywords has not."""
    return _SENTENCE_END.search(text) is not None


def is_hidden(element: Element) -> bool:
    if element.attr("hidden") is None:
        is_gone, is_faint = _effects((element.attr("style") or "")[:1_000])
        # Wrappers and animations begin faint too, so that counts only for a bare run of words.
        if not (is_gone or (is_faint and _is_run_of_words(element))):
            return False
    return element.tag not in ("html", "body") and "S:" not in (element.attr("id") or "")


@functools.lru_cache(maxsize=2_000)
def _effects(style: str) -> tuple[bool, bool]:
    style = f";{''.join(style.lower().split())};"
    return bool(_HIDING.search(style)), bool(_FAINT.search(style)) and not _ANIMATED.search(style)


def _is_run_of_words(element: Element) -> bool:
    inner = list(itertools.islice(element.iter_elements(), 4))
    if len(inner) > 3 or element.tag in ("h1", "h2", "h3") or any(each.attr("style") for each in inner):
        return False
    return not has_sentence(_sample(element))


def _sample(element: Element) -> str:
    return " ".join(itertools.islice(element.stripped_strings, _SAMPLED_TEXTS))[:2_000]


def _hide(tree: Document, found: list[Element]) -> Hidden:
    hidden: Hidden = {}
    targets = functools.cache(functools.partial(_targets, tree))
    for number, element in enumerate(found):
        may_look = number < _MOST_LOOKS
        if element.attr("hidden") == "until-found" or element.attr("role") == "tabpanel":
            continue
        if may_look and has_sentence(_sample(element)):
            name = element.attr("id")
            if _looks_collapsed(element) or (name and name in targets()):
                continue
        hidden[element] = tag = element.tag
        if tag in LINK_ATTRIBUTES:
            element.clear()
        elif may_look and tag in BLOCKS and element.attr("hidden") is None and any(references(element)):
            element.tag = "menu"  # it keeps its text, by which its links are ranked
        else:
            element.tag = UNSHOWN
    return hidden


def _looks_collapsed(element: Element) -> bool:
    """Like a tab or the rest of an article, which a click shows."""
    if _COLLAPSED_NAME.search(f"{element.attr('class')} {element.attr('id')}"[:300]):
        return True
    if any(element.attr(name) is not None for name in _TOGGLING_ATTRIBUTES):
        return True
    before = next((each for each in itertools.islice(element.previous_siblings, 3) if isinstance(each, Element)), None)
    return before is not None and (before.tag == "button" or before.attr("onclick") is not None)


def _targets(tree: Document) -> set[str]:
    """The ids that the page's links and buttons name."""
    values = (each.attr(name) for each in tree.select(_POINTERS)[:_MOST_LOOKS] for name in _POINTING_ATTRIBUTES)
    return set(_NAME.findall(" ".join(value[:200] for value in values if value)))
