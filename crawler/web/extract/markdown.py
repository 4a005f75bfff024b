"""A page's main text as Markdown."""

import re
from collections.abc import Iterator

import turbohtml
from turbohtml import Element, Markdown, Node, Text

from crawler.core import urls
from crawler.core.records import Document
from crawler.web.extract import documents
from crawler.web.extract.main_text.hidden_content import shown_layout
from crawler.web.extract.tree import markup
from crawler.web.extract.tree.element_kinds import BLOCKS
from crawler.web.extract.tree.layout import Places
from crawler.web.extract.word import ZIP_START, word_html
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.responses import Response

_STYLE = Markdown(
    images=Markdown.Images(mode="ignore"),
    tables=Markdown.Tables(cell_blocks="text"),  # or a page's own HTML would pass through
    links=Markdown.Links(autolink=False),
    inline=Markdown.Inline(sup="^", ignore_emphasis=True),  # beside punctuation, it would be written as HTML
)
_STRUCTURE = re.compile(r"h[1-6]|[uod]l|li|d[dt]|p|pre|br|blockquote|table|caption|t[rdh]")
_SPACERS = ("br", "td", "th")  # these mean something though they hold no text
_KEPT_ATTRIBUTES = {"a": {"href"}, "ol": {"start"}, "pre": {"class"}, "code": {"class"}}  # a class names a language
_WIDEST_SPAN = 20
_SPACE = re.compile(r"\s+")


def main_markdown(response: Response, document: Document) -> str:
    """With the headings, lists and tables of the response, if that is HTML or Word and has the document's main text."""
    places: Places = {}
    try:
        body = response.decompressed()
        if body.startswith(ZIP_START):
            tree = markup.parse(word_html(body))
        elif documents.is_slow_to_read(response) or "text/plain" in response.header("content-type").lower():
            return plain_markdown(document)
        else:
            tree = markup.parse_body(body, response.header("content-type"))
        lines = shown_layout(tree, places)[0].lines
    except BodyError:
        return plain_markdown(document)
    kept = _main_lines(lines, document)
    if kept is None:
        return plain_markdown(document)
    base = tree.select_one("base[href]")
    spaces = {node for node in places if not node.data.strip()}
    _keep_only(tree, [node for node, number in places.items() if number in kept and node not in spaces], spaces)
    _make_links_absolute(tree, (base and urls.normalise(base.attr("href") or "", response.url)) or response.url)
    _flatten_layout_tables(tree)
    _simplify(tree)
    return tree.to_markdown(_STYLE)


def plain_markdown(document: Document) -> str:
    """Paragraphs with their links, which is all that a Document knows."""
    return Element("div", None, list(_paragraphs(document))).to_markdown(_STYLE)


def _main_lines(lines: list[str], document: Document) -> set[int] | None:
    """Which of these lines are the document's main text. None if much is missing, as after rendering."""
    stored = document.text.split("\n")
    if lines == stored:
        return set(range(len(lines))) - document.boilerplate or set(range(len(lines)))
    # An older release read the page a little differently.
    wanted = {_SPACE.sub("", line) for line in document.main_text.split("\n")}
    found = [_SPACE.sub("", line) for line in lines]
    return {number for number, line in enumerate(found) if line in wanted} if wanted.issubset(found) else None


def _keep_only(tree: turbohtml.Document, texts: list[Text], spaces: set[Text]) -> None:
    """Removes all but these text nodes, the elements around them, and the space between them."""
    needed: set[Node] = {tree}
    for text in texts:
        node: Node | None = text
        while node is not None and node not in needed:
            needed.add(node)
            node = node.parent
    for parent in needed:
        for child in list(parent):
            if child in needed or child in spaces:
                continue
            if isinstance(child, Element) and child.tag in _SPACERS:
                child.clear()
            elif isinstance(child, Element) and child.tag in BLOCKS and not _is_list_or_table(parent):
                child.replace_with(Element("p"))  # it still parts the text around it
            elif len(child) == 1 and child[0] in spaces:  # as highlighters mark the indents of code
                child.unwrap()
            else:
                child.extract()


def _is_list_or_table(node: Node) -> bool:
    return isinstance(node, Element) and node.tag in ("ul", "ol", "dl", "table", "thead", "tbody", "tfoot")


def _make_links_absolute(tree: turbohtml.Document, base: str) -> None:
    """A link that is not to a web page, such as one that runs a script, becomes its text."""
    for link in tree.select("a"):
        reference, mark, fragment = (link.attr("href") or "").partition("#")
        if (reference or fragment) and (target := urls.normalise(reference, base)):
            link.attrs["href"] = target + mark + fragment
        else:
            link.unwrap()


def _flatten_layout_tables(tree: turbohtml.Document) -> None:
    """Older sites set a whole page in a table, and a Markdown cell cannot hold headings or paragraphs."""
    for table in tree.select("table"):
        if table.select_one("table, h1, h2, h3, p + p, br + br") or sum(map(len, table.select("td, th"))) < 2:
            _flatten(table)


def _flatten(table: Element) -> None:
    for part in [table, *table.select(":scope > :not(template), :scope > * > tr, :scope > * > tr > :is(td, th)")]:
        part.tag = "div"


def _simplify(tree: turbohtml.Document) -> None:
    """The renderer falls back on the page's own HTML for what Markdown cannot say, such as a cell of two columns."""
    for table in tree.select("table"):
        _fill_spans(table)
    for element in list(tree.iter_elements()):
        if element.tag in BLOCKS and not _STRUCTURE.fullmatch(element.tag):
            element.tag = "div"
        for name in set(element.attrs) - _KEPT_ATTRIBUTES.get(element.tag, set()):
            del element.attrs[name]
    for table in tree.select("table"):
        if "<table" in table.to_markdown(_STYLE).replace("\\<", ""):
            _flatten(table)


def _fill_spans(table: Element) -> None:
    """An empty cell takes each further place of a cell that spans several."""
    taken_until: dict[int, int] = {}  # by column, the first row that is free again
    for number, row in enumerate(table.select("tr")):
        column = 0
        for cell in row.select("td, th"):
            while taken_until.get(column, 0) > number:
                cell.insert_before(Element("td"))
                column += 1
            across = _span(cell, "colspan")
            taken_until |= dict.fromkeys(range(column, column + across), number + _span(cell, "rowspan"))
            cell.insert_after(*(Element("td") for _ in range(across - 1)))
            column += across


def _span(cell: Element, name: str) -> int:
    value = (cell.attr(name) or "").strip()
    return max(1, min(int(value), _WIDEST_SPAN)) if value.isdecimal() and len(value) < 9 else 1


def _paragraphs(document: Document) -> Iterator[Element]:
    lines = document.text.split("\n")
    left_out = document.boilerplate if len(document.boilerplate) < len(lines) else frozenset()
    links = sorted((link for link in document.links if link.start < link.end), key=lambda link: -link.start)
    start = 0
    for number, line in enumerate(lines):
        end, paragraph = start + len(line), Element("p")
        while links and links[-1].start < end:
            url, first, last = links.pop()
            first, last = max(first, start), min(last, end)
            if first < last:
                anchor = Element("a", {"href": url}, [Text(document.text[first:last])])
                paragraph.extend([Text(document.text[start:first]), anchor])
                start = last
        paragraph.append(Text(document.text[start:end]))
        if number not in left_out:
            yield paragraph
        start = end + 1
