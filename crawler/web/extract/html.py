"""HTML to title, visible text, boilerplate marks and links, in one walk over the tree."""

import functools
import re
from urllib.parse import quote

import turbohtml
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from crawler.core import urls
from crawler.core.records import Document, Link
from crawler.web.extract import markup_limits
from crawler.web.extract.languages import language_tag
from crawler.web.extract.limits import within_limits
from crawler.web.extract.meta_robots import read_robots
from crawler.web.extract.metadata import read_metadata

# The walk plants marks in the tree so that the parser's own fast text() can do the rest. A parsed page holds no NUL.
_MARK = "\0"
_BREAK = "\0|"
_BREAK_BYTES = _BREAK.encode()
_LINK_START, _LINK_END, _BOILERPLATE_START, _BOILERPLATE_END = "<>[]"

_BLOCKS = frozenset(
    """
    address article aside blockquote br button caption center dd details dialog dir div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main marquee menu nav ol optgroup option p
    plaintext pre search section select summary svg table td text textarea th tr ul xmp
    """.split()  # noqa: SIM905
)
_INVISIBLE = frozenset(
    "script style template noscript title desc iframe noembed noframes datalist rt rp".split()  # noqa: SIM905
)
_LINK_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_HEAD_TAGS = frozenset(["title", "base", "meta", "html", "noscript", "noframes"])
_MAY_MATTER = ":not(:is(span, code, em, b, i, strong, img):not([hidden]))"  # those are half of all elements
_TITLE_PARENTS = _BLOCKS - {"svg"} | {"head", "body"}

_BOILERPLATE_TAGS = frozenset(["nav", "aside", "footer", "header", "menu", "select", "button", "dialog"])
_BOILERPLATE_ROLES = frozenset(["navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar"])
_BOILERPLATE_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top|side|global|primary|left|right)[-_]?)?"
    r"(?:nav|navbar|navbox|navigation|menu|sidebar|footer|masthead|breadcrumbs?|cookie[-_]\w+|related[-_]\w+)(?:\s|$)",
    re.IGNORECASE,
)
_MENU_ITEM_WORDS = 4  # a line of nothing but longer links is a list of headlines, which is content
_HIDING_STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*none", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*+[\d.]++(?:\s*+[;,]|\s)\s*+(?:url\s*+=\s*+)?+(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
_BREAKS = re.compile(r"\0\|(?: ?\0\|)*+")
_MAY_LINK = re.compile(r"<(?:a|area|meta|i?frame)\s", re.IGNORECASE)
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_MAX_CACHED_LENGTH = 300


def read_html(markup: str, url: str, codec: str = "utf-8") -> Document:
    """Raises BodyError past a limit. `codec` is the one that the page came in."""
    tree = parse(markup, scripting=True)  # otherwise the text of a <noscript> can spill out of it
    walk = _Walk()
    walk.visit(tree)
    body = tree.body
    text, spans, boilerplate = _unmark(body.text() if body is not None else "")
    if walk.fallbacks:  # unparsed so far, and their links are meant for just such a reader as we are
        walk.visit(parse("".join(walk.fallbacks), scripting=False))
    base = (walk.base and urls.normalise(walk.base, url)) or url
    untouched = turbohtml.parse(markup, positions=False)
    noindex, nofollow, reservations = read_robots(untouched)
    references = walk.links if codec == "utf-8" else [_encode_query(reference, codec) for reference in walk.links]
    document = Document(
        title=" ".join((walk.title or "").split()),
        text=text,
        boilerplate=boilerplate,
        links=_resolve(references, spans, text, base),
        language=language_tag(walk.language),
        noindex=noindex,
        nofollow=nofollow,
        metadata=read_metadata(untouched, base),
        reservations=reservations,
    )
    return within_limits(document, references)


def parse(markup: str, *, scripting: bool) -> LexborHTMLParser:
    markup_limits.check(markup)
    try:
        data = markup.encode()
    except UnicodeEncodeError:
        data = _SURROGATE.sub("\ufffd", markup).encode()
    # With events on, each change inside a <select> costs a pass over all its options.
    return LexborHTMLParser(data, options=LexborDocumentOptions.WO_EVENTS, scripting=scripting)


class _Walk:
    """Collects what the head says and each link's address, and marks the tree."""

    def __init__(self) -> None:
        self.title: str | None = None
        self.base: str | None = None
        self.language: str | None = None
        self.links: list[str] = []
        self.fallbacks: list[str] = []

    def visit(self, tree: LexborHTMLParser) -> None:
        invisible = []
        wrappers: set[int] | None = None
        for node in tree.css(_MAY_MATTER):
            tag, attributes = node.tag, node.attributes
            if tag in _HEAD_TAGS:
                self._read_head(node, tag, attributes)
            elif tag in _LINK_ATTRIBUTES and (reference := attributes.get(_LINK_ATTRIBUTES[tag])):
                node.insert_before(f"{_MARK}{_LINK_START}{len(self.links)}:")
                node.insert_after(_MARK + _LINK_END)
                self.links.append(reference)
            if tag in _INVISIBLE or ("hidden" in attributes and tag not in ("html", "body")):
                invisible.append(node)
            elif tag in _BLOCKS:
                is_marked = (tag in _BOILERPLATE_TAGS or attributes) and is_boilerplate(node, tag, attributes)
                if is_marked and wrappers is None:
                    wrappers = _around_main(tree)
                if is_marked and node.mem_id not in (wrappers or ()):
                    node.insert_before(_BREAK + _MARK + _BOILERPLATE_START)
                    node.insert_after(_BREAK + _MARK + _BOILERPLATE_END)
                else:
                    node.insert_before(_BREAK_BYTES)
                    node.insert_after(_BREAK_BYTES)
        for node in reversed(invisible):
            node.decompose(recursive=False)

    def _read_head(self, node: LexborNode, tag: str, attributes: dict[str, str | None]) -> None:
        if tag == "html":
            self.language = self.language or attributes.get("lang") or attributes.get("xml:lang")
        elif tag in ("noscript", "noframes"):
            if _MAY_LINK.search(fallback := node.text(deep=False)):
                self.fallbacks.append(fallback)
        elif tag == "title":
            is_of_a_picture = node.parent is not None and node.parent.tag not in _TITLE_PARENTS
            if self.title is None and not is_of_a_picture:
                self.title = node.text()
        elif tag == "base":
            self.base = self.base or attributes.get("href")
        elif content := attributes.get("content"):
            header = (attributes.get("http-equiv") or "").lower()
            if header == "content-language":
                self.language = self.language or content
            elif header == "refresh" and (match := _REFRESH.match(content)):
                self.links.append(match[1] or match[2] or match[3] or "")


def is_boilerplate(node: LexborNode, tag: str, attributes: dict[str, str | None]) -> bool:
    if tag == "header" and node.parent is not None and node.parent.tag in ("article", "main", "section"):
        return False
    return bool(
        tag in _BOILERPLATE_TAGS
        or attributes.get("role") in _BOILERPLATE_ROLES
        or ((names := attributes.get("class")) and _names_boilerplate(names[:_MAX_CACHED_LENGTH]))
        or ((names := attributes.get("id")) and _names_boilerplate(names[:_MAX_CACHED_LENGTH]))
        or ((style := attributes.get("style")) and _HIDING_STYLE.search(style))
    )


@functools.lru_cache(maxsize=10_000)
def _names_boilerplate(names: str) -> bool:
    return bool(_BOILERPLATE_NAME.search(names))


def _around_main(tree: LexborHTMLParser) -> set[int]:
    """The main content and the elements around it. They are never boilerplate: a layout wrapper can bear any name."""
    wrappers: set[int] = set()
    for main in tree.css("main, [role=main]"):
        node: LexborNode | None = main
        while node is not None and node.mem_id not in wrappers:
            wrappers.add(node.mem_id)
            node = node.parent
    return wrappers


def _unmark(marked: str) -> tuple[str, dict[int, tuple[int, int]], frozenset[int]]:
    """The text with one block a line, the span of each link by number, and the numbers of the boilerplate lines."""
    lines: list[str] = []
    spans: dict[int, tuple[int, int]] = {}
    open_links: list[tuple[int, int]] = []
    boilerplate = []
    offset = nesting = 0
    for block in _BREAKS.split(" ".join(marked.split())):
        is_only_links, links = bool(open_links), 1
        if _MARK in block:
            first, *pieces = block.split(_MARK)
            parts = [first.lstrip()]
            length = len(parts[0])
            is_only_links, links = is_only_links or not (length and _has_word(first)), len(pieces) // 2 or 1
            after_space = not length or first[-1] == " "
            for piece in pieces:
                mark, words = piece[0], piece[1:]
                if mark == _LINK_START:
                    number, _, words = words.partition(":")
                    open_links.append((int(number), offset + length))
                elif mark == _LINK_END:
                    link, start = open_links.pop()
                    spans[link] = (start, offset + length)
                else:
                    nesting += 1 if mark == _BOILERPLATE_START else -1
                if words := words.lstrip() if after_space else words:
                    parts.append(words)
                    length += len(words)
                    after_space = words[-1] == " "
                    is_only_links = is_only_links and (bool(open_links) or not _has_word(words))
            block = "".join(parts)
        if block := block.strip():
            if nesting or (is_only_links and block.count(" ") < _MENU_ITEM_WORDS * links):
                boilerplate.append(len(lines))
            lines.append(block)
            offset += len(block) + 1
    return "\n".join(lines), spans, frozenset(boilerplate)


_has_word = re.compile(r"\w").search


def _encode_query(reference: str, codec: str) -> str:
    """Browsers send a link's query in the page's own character set, and older sites depend on that."""
    if reference.isascii() or len(reference) > urls.MAX_URL_LENGTH:
        return reference
    path, mark, query = reference.partition("#")[0].partition("?")

    def escape(run: re.Match[str]) -> str:
        return quote(run[0].encode(codec, "xmlcharrefreplace"), safe="")

    return path + mark + re.sub(r"[^\0-\x7f]+", escape, query)


def _resolve(references: list[str], spans: dict[int, tuple[int, int]], text: str, base: str) -> list[Link]:
    folder = base[: base.partition("?")[0].rindex("/") + 1]
    links = []
    for number, reference in enumerate(references):
        reference = reference.partition("#")[0]
        if not reference or reference.isspace():
            continue
        if len(reference) > _MAX_CACHED_LENGTH or len(base) > _MAX_CACHED_LENGTH:
            target = urls.normalise(reference, base)
        elif reference.startswith(("http://", "https://")):
            target = _normalise(reference, None)
        else:  # pages of one folder share most links, so they share the cache
            target = _normalise(reference, folder if reference[0].isalnum() and ":" not in reference else base)
        if target:
            start, end = spans.get(number, (0, 0))
            if end > len(text):  # a link around the last block ends after its line
                start, end = min(start, len(text)), len(text)
            links.append(Link(target, start, end))
    return links


_normalise = functools.lru_cache(maxsize=50_000)(urls.normalise)
