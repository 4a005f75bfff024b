"""Finds a page's content where it is hidden until a script runs, or offered only to readers without scripts."""

from turbohtml import Document, Element

from crawler.web.extract.main_text.furniture import furniture, is_notice, outweighs, text_outside
from crawler.web.extract.tree import markup
from crawler.web.extract.tree.layout import Layout, Places, lay_out
from crawler.web.extract.tree.visibility import Hidden, arrange, has_sentence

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
    if text_outside(layout, apart) < _ENOUGH and _reveal(tree, hidden, _own_text(layout, apart)):
        layout = lay_out(tree, places)
        apart = furniture(layout)
    return layout, apart


def _own_text(layout: Layout, apart: bytearray) -> int:
    """The characters outside links, furniture and notices."""
    lines = zip(layout.lines, layout.unlinked, apart, strict=True)
    return sum(length for line, length, is_apart in lines if not is_apart and not is_notice(line))


def _reveal(tree: Document, hidden: Hidden, shown: int) -> bool:
    """Shows what is hidden if it says far more than the `shown` text does. Returns whether anything was."""
    fallbacks = [each for each in tree.iter_elements(("noscript", "noframes")) if len(each.text) > _LEAST_PROSE // 3]
    fallbacks.sort(key=lambda each: -len(each.text))
    has_changed = False
    for fallback in fallbacks[:_MOST_TRIED]:
        content = markup.parse(f"<body>{fallback.text}", scripting=False)
        arrange(content)
        if (body := content.select_one("body")) and _is_the_page(body, shown) and tree.root:
            body.tag = "div"
            if fallback.closest("body"):
                fallback.replace_with(body)
            else:
                fallback.extract()
                tree.root.append(body)
            has_changed = True
    likely = sorted(list(hidden)[: 50 * _MOST_TRIED], key=_holds_nothing_long)[:_MOST_TRIED]
    for element in reversed(likely):  # an inner one first, since it hides the text of the outer
        if _is_the_page(element, shown):
            element.tag, has_changed = hidden[element], True
    return has_changed


def _holds_nothing_long(element: Element) -> bool:
    return next(element.iter_elements(("p", "br", "article", "main", "h1")), None) is None


def _is_the_page(element: Element, shown: int) -> bool:
    """Only sentences count, which a run of keywords is not."""
    layout = lay_out(element)
    apart = furniture(layout)
    for number, line in enumerate(layout.lines):
        apart[number] |= not has_sentence(line)
    own = _own_text(layout, apart)
    return own > _LEAST_PROSE and (outweighs(own, shown) or own > _FAR_MORE * shown)
