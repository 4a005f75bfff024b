"""Marks a page's text with its line numbers, so that the browser measures the very lines that a crawl reads."""

from turbohtml import Comment, Document, Element, Text

from crawler.web.extract.main_text.hidden_content import shown_layout
from crawler.web.extract.tree import markup
from crawler.web.extract.tree.layout import Places
from crawler.web.extract.tree.templates import place_templates

_MARK = "ontocrawl-line"
_RAW_TEXT = ("textarea", "xmp", "plaintext")  # a comment in these would be shown as text


def marked_markup(body: bytes, content_type: str) -> str:
    """With a comment before each piece of text. Unlike an element, a comment changes no style. Raises BodyError."""
    # Reading rearranges a tree, so the browser gets a second one.
    read, shown = markup.parse_body(body, content_type), markup.parse_body(body, content_type)
    twins = list(zip(_texts(read), _texts(shown), strict=True))
    for comment in [node for node in shown.descendants if isinstance(node, Comment) and node.data.startswith(_MARK)]:
        comment.extract()
    fallbacks = list(zip(read.select("noscript"), shown.select("noscript"), strict=True))
    places: Places = {}
    shown_layout(read, places)
    # Reading replaces a <noscript> that holds the page itself, as on many forums, with the markup in it.
    known = {text for text, _ in twins}
    revealed: dict[str, list[Text]] = {}
    for text in reversed(places):
        if text not in known:
            revealed.setdefault(text.data, []).append(text)
    for fallback, element in fallbacks:
        if fallback.parent is None:
            twins += [(revealed[each.data].pop(), each) for each in _reveal(element, shown) if revealed.get(each.data)]
    for text, twin in twins:
        if text in places and isinstance(twin.parent, Element) and twin.parent.tag not in _RAW_TEXT:
            twin.insert_before(Comment(f"{_MARK} {places[text]}"))
    place_templates(shown)  # or its script would have to, and the browser would keep shadow roots out of reach
    for element in shown.select("meta[http-equiv]"):  # a refresh or a content policy
        element.extract()
    for link in shown.select("link[href]"):
        _sort_out(link)
    return shown.html


def _sort_out(link: Element) -> None:
    """Each request waits for its host's delay, so a style sheet that would not be applied goes."""
    is_switched_on = link.attr("onload") is not None  # as sites do to load a sheet without holding up the page
    if is_switched_on and link.matches("[rel~=stylesheet i], [as=style i]"):
        link.attrs["rel"], link.attrs["media"] = "stylesheet", "all"
    elif link.matches("[media=print i], [rel~=alternate i], :not([rel~=stylesheet i])"):
        link.extract()


def _reveal(fallback: Element, tree: Document) -> list[Text]:
    """Puts the markup of a <noscript> into the page, and returns its text."""
    content = markup.parse(f"<body>{fallback.text}", scripting=False).select_one("body")
    body = tree.select_one("body")
    if content is None or body is None:
        return []
    fallback.clear()
    content.tag = "div"
    if fallback.closest("body"):
        fallback.insert_after(content)
    else:
        body.append(content)
    return _texts(content)


def _texts(tree: Document | Element) -> list[Text]:
    return [node for node in tree.descendants if isinstance(node, Text) and node.data.strip()]
