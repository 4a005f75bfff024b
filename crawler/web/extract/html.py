"""HTML to a Document: title, visible text, main text, links and metadata."""

import re
from collections.abc import Iterator

import turbohtml

from crawler.core import urls
from crawler.core.records import Document
from crawler.web.extract.languages import language_tag
from crawler.web.extract.limits import within_limits
from crawler.web.extract.main_text import choice
from crawler.web.extract.main_text.hidden_content import shown_layout
from crawler.web.extract.meta_robots import read_robots
from crawler.web.extract.metadata.declared import merged, read_metadata
from crawler.web.extract.tree import links, markup
from crawler.web.extract.tree.element_kinds import BLOCKS
from crawler.web.extract.tree.layout import references

_TITLE_PARENTS = BLOCKS.keys() - {"svg"} | {"head", "body"}
_REFRESH = re.compile(r"""\s*+[\d.]++(?:\s*+[;,]|\s)\s*+(?:url\s*+=\s*+)?+(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
_SHORT_ADDRESS = urls.MAX_URL_LENGTH // 12  # however it is escaped
_MAY_LINK = re.compile(r"<(?:a|area|meta|i?frame)\s", re.IGNORECASE)


def read_html(source: str, url: str) -> Document:
    """Raises BodyError past a limit."""
    return read_tree(markup.parse(source), url)


def read_tree(tree: turbohtml.Document, url: str) -> Document:
    """Rearranges the tree. Raises BodyError past a limit."""
    head = _Head(tree)
    base = (head.base and urls.normalise(head.base, url)) or url
    noindex, nofollow, reservations = read_robots(tree)
    metadata = read_metadata(tree, base)
    has_heading = bool(tree.select("h1"))
    fallback_links = [(reference, 0, 0) for reference in _links_without_scripts(tree)]
    layout, apart = shown_layout(tree)
    if not has_heading and next(tree.iter_elements("h1"), None):  # it was hidden, and with it the byline
        metadata = merged(metadata, read_metadata(tree, base))
    found = [(target, 0, 0) for target in head.refreshes] + layout.links + fallback_links
    document = Document(
        title=head.title or "",
        text=layout.text,
        boilerplate=choice.boilerplate(layout, apart),
        links=links.resolve(found, base, tree.encoding),
        language=language_tag(head.language),
        noindex=noindex,
        nofollow=nofollow,
        metadata=metadata,
        reservations=reservations,
    )
    return within_limits(document, [reference for reference, _, _ in found if len(reference) > _SHORT_ADDRESS])


class _Head:
    def __init__(self, tree: turbohtml.Document) -> None:
        self.title: str | None = None
        self.base: str | None = None
        self.language = (tree.root.attr("lang") or tree.root.attr("xml:lang")) if tree.root else None
        self.refreshes: list[str] = []
        for element in [*tree.select("title"), *tree.select("base"), *tree.select("meta[http-equiv]")]:
            if (tag := element.tag) == "meta":
                if header := element.attr("http-equiv"):
                    self._read_header(header.lower(), element.attr("content") or "")
            elif tag == "base":
                self.base = self.base or element.attr("href")
            elif self.title is None and getattr(element.parent, "tag", "") in _TITLE_PARENTS:  # not a picture's
                self.title = " ".join(element.text.split())

    def _read_header(self, name: str, value: str) -> None:
        if name == "content-language":
            self.language = self.language or value
        elif name == "refresh" and (match := _REFRESH.match(value)):
            self.refreshes.append(match[1] or match[2] or match[3] or "")


def _links_without_scripts(tree: turbohtml.Document) -> Iterator[str]:
    """These are unparsed so far, and meant for just such a reader as we are."""
    fallbacks = [each.text for each in tree.select("noscript") + tree.select("noframes")]
    if source := "".join(filter(_MAY_LINK.search, fallbacks)):
        content = markup.parse(source, scripting=False)
        yield from _Head(content).refreshes
        yield from references(content)
