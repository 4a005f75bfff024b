"""Finds a page's content where it is hidden until a script runs, or offered only to readers without scripts."""

from itertools import compress

from turbohtml import Document, Element

from crawler.web.extract.main_text.furniture import LITTLE_PROSE, furniture, is_notice
from crawler.web.extract.tree import markup
from crawler.web.extract.tree.layout import Layout, Places, lay_out
from crawler.web.extract.tree.visibility import Hidden, arrange

_MOST_TRIED = 20
_LEAST_PROSE = 100
_FAR_MORE = 5
_ENOUGH = 1_000


def shown_layout(tree: Document, places: Places | None = None) -> tuple[Layout, bytearray]:
    """What a reader sees of a page, and the marks of its furniture. Rearranges the tree."""
    hidden = arrange(tree)
    if places is None and tree.root:  # half of all elements, and quicker to drop here than to walk through
        tree.strip_tags("span, code, img, path, em, strong, b, i, input")
        tree.root.normalize()
    layout = lay_out(tree, places)
    apart = furniture(layout)
    is_short = sum(layout.prose) - sum(compress(layout.prose, apart)) < _ENOUGH
    if is_short and _reveal(tree, hidden, _own_prose(layout, apart)):
        layout = lay_out(tree, places)
        apart = furniture(layout)
    return layout, apart


def _own_prose(layout: Layout, apart: bytearray) -> int:
    """The characters of prose outside furniture and notices."""
    lines = zip(layout.lines, layout.prose, apart, strict=True)
    return sum(length for line, length, is_apart in lines if length and not is_apart and not is_notice(line))


def _reveal(tree: Document, hidden: Hidden, shown: int) -> bool:
    """Shows what is hidden if it says far more than the `shown` prose does. Returns whether anything was."""
    least = max(_LEAST_PROSE, shown * (2 if shown < LITTLE_PROSE else _FAR_MORE))
    fallbacks = [each for each in tree.iter_elements(("noscript", "noframes")) if len(each.text) > least]
    has_changed = False
    for fallback in fallbacks[:_MOST_TRIED]:
        content = markup.parse(f"<body>{fallback.text}", scripting=False)
        arrange(content)
        if (body := content.select_one("body")) and _prose(body) > least and tree.root:
            body.tag = "div"
            if fallback.closest("body"):
                fallback.replace_with(body)
            else:
                fallback.extract()
                tree.root.append(body)
            has_changed = True
    likely = sorted(list(hidden)[: 50 * _MOST_TRIED], key=_holds_nothing_long)[:_MOST_TRIED]
    for element in reversed(likely):  # an inner one first, since it hides the text of the outer
        if _prose(element) > least:
            element.tag, has_changed = hidden[element], True
    return has_changed


def _holds_nothing_long(element: Element) -> bool:
    return next(element.iter_elements(("p", "br", "article", "main", "h1")), None) is None


def _prose(element: Element) -> int:
    """Only sentences count, which a run of keywords is not."""
    layout = lay_out(element)
    apart = furniture(layout)
    for number, line in enumerate(layout.lines):
        apart[number] |= not any(stop in line for stop in ".!?。।")
    return _own_prose(layout, apart)
