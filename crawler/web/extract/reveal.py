"""Finds a page's content where it is hidden until a script runs, or offered only to readers without scripts."""

import math

from turbohtml import Document, Element

from crawler.web.extract import markup
from crawler.web.extract.furniture import LITTLE_PROSE, furniture, is_notice, prose_lengths
from crawler.web.extract.layout import Layout, Places, lay_out
from crawler.web.extract.visibility import Marks, arrange, is_hidden, marks

_MOST_TRIED = 20
_LEAST_PROSE = 100
_FAR_MORE = 5
_ENOUGH = 1_000


def shown_layout(tree: Document, places: Places | None = None) -> tuple[Layout, bytearray]:
    """What a reader sees of a page, and the marks of its furniture. Rearranges the tree."""
    arrange(tree)
    marked = marks(tree)
    layout = lay_out(tree, marked, places)
    apart = furniture(layout)
    if (shown := _own_prose(layout, apart, _ENOUGH)) < _ENOUGH and _reveal(tree, marked, shown):
        layout = lay_out(tree, marked, places)
        apart = furniture(layout)
    return layout, apart


def _own_prose(layout: Layout, apart: bytearray, enough: float = math.inf) -> int:
    """The characters of prose outside furniture and notices, counted until there are enough."""
    total = 0
    for line, length, is_apart in zip(layout.lines, prose_lengths(layout), apart, strict=True):
        if length and not is_apart and not is_notice(line) and (total := total + length) >= enough:
            break
    return total


def _reveal(tree: Document, marked: Marks, shown: int) -> bool:
    """Shows what is hidden if it says far more than the `shown` prose does. Returns whether anything was."""
    least = max(_LEAST_PROSE, shown * (2 if shown < LITTLE_PROSE else _FAR_MORE))
    fallbacks = [each for each in tree.iter_elements(("noscript", "noframes")) if len(each.text) > least]
    has_changed = False
    for fallback in fallbacks[:_MOST_TRIED]:
        content = markup.parse(f"<body>{fallback.text}", scripting=False)
        arrange(content)
        if (body := content.select_one("body")) and _prose(body, marks(content)) > least and tree.root:
            body.tag = "div"
            if fallback.closest("body"):
                fallback.replace_with(body)
            else:
                fallback.extract()
                tree.root.append(body)
            has_changed = True
    if has_changed:
        marked |= marks(tree)
    hidden = [element for element in marked if is_hidden(element) and len(element)]
    likely = sorted(hidden[: 50 * _MOST_TRIED], key=_holds_nothing_long)[:_MOST_TRIED]
    for element in reversed(likely):  # an inner one first, since it hides the text of the outer
        was, marked[element] = marked[element], 0
        if _prose(element, marked) > least:
            has_changed = True
        else:
            marked[element] = was
    return has_changed


def _holds_nothing_long(element: Element) -> bool:
    return next(element.iter_elements(("p", "br", "article", "main", "h1")), None) is None


def _prose(element: Element, marked: Marks) -> int:
    """Only sentences count, which a run of keywords is not."""
    layout = lay_out(element, marked)
    apart = furniture(layout)
    for number, line in enumerate(layout.lines):
        apart[number] |= not any(stop in line for stop in ".!?。।")
    return _own_prose(layout, apart)
