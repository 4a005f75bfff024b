"""The headings of an HTML page. A crawl has no use for them, so a Document does not mark them."""

from crawler.web.extract.main_text.hidden_content import shown_layout
from crawler.web.extract.tree import markup
from crawler.web.extract.tree.element_kinds import Kind


def heading_lines(body: bytes, content_type: str) -> frozenset[str]:
    layout, _ = shown_layout(markup.parse_body(body, content_type))
    kinds = (Kind.TITLE | Kind.HEADING).value
    return frozenset(line for line, own in zip(layout.lines, layout.kinds, strict=True) if own & kinds)
