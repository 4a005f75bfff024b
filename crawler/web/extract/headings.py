"""The headings of an HTML page. A crawl has no use for them, so a Document does not mark them."""

from crawler.web.extract import markup
from crawler.web.extract.element_kinds import Kind
from crawler.web.extract.reveal import shown_layout


def heading_lines(body: bytes, content_type: str) -> frozenset[str]:
    layout, _ = shown_layout(markup.parse_body(body, content_type))
    kinds = (Kind.TITLE | Kind.HEADING).value
    return frozenset(line for line, own in zip(layout.lines, layout.kinds, strict=True) if own & kinds)
