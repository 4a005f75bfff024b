"""HTML to title, visible text, boilerplate marks and links, in one walk over the tree."""

import functools
import re
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.core import urls
from crawler.core.records import Document, Link

MAX_LINKS = 20_000
MAX_TITLE_LENGTH = 1_000

# The walk plants marks in the tree so that the parser's own fast text() can do the rest. A parsed page holds no NUL.
_MARK = "\0"
_BREAK = "\0|"
_LINK_START, _LINK_END, _BOILERPLATE_START, _BOILERPLATE_END = "<>[]"

_BLOCKS = frozenset(
    """
    address article aside blockquote br button caption center dd details dialog dir div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main marquee menu nav ol optgroup option p pre
    search section select summary svg table td text textarea th tr ul xmp
    """.split()  # noqa: SIM905
)
_INVISIBLE = frozenset(
    [
        "script",
        "style",
        "template",
        "noscript",
        "title",
        "desc",
        "iframe",
        "noembed",
        "noframes",
        "datalist",
        "rt",
        "rp",
    ]
)
_LINK_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_HEAD_TAGS = frozenset(["title", "base", "meta", "html"])

_FURNITURE_TAGS = frozenset(["nav", "aside", "footer", "header", "menu", "select", "button", "dialog"])
_FURNITURE_ROLES = frozenset(["navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar"])
_FURNITURE_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top|side|global|primary|left|right)[-_]?)?"
    r"(?:nav|navbar|navbox|navigation|menu|sidebar|footer|masthead|breadcrumbs?|cookie[-_]\w+|related[-_]\w+)(?:\s|$)",
    re.IGNORECASE,
)
_MENU_ITEM_WORDS = 4  # a line of nothing but longer links is a list of headlines, which is content
_HIDING_STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*none", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL)
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:[-_][a-z0-9]{1,8}){0,4}", re.IGNORECASE)
_BREAKS = re.compile(r"\0\|(?: ?\0\|)*")


def read_html(markup: str, url: str) -> Document:
    tree = LexborHTMLParser(markup)
    walk = _Walk()
    if tree.root is not None:
        walk.visit(tree.root)
    body = tree.body
    text, spans, boilerplate = _unmark(body.text() if body is not None else "")
    base = (walk.base and urls.normalise(walk.base, url)) or url
    noindex, nofollow = robots_directives(walk.robots)
    return Document(
        title=" ".join((walk.title or "").split())[:MAX_TITLE_LENGTH],
        text=text,
        boilerplate=boilerplate,
        links=_resolve([(reference, spans.get(number, (0, 0))) for number, reference in enumerate(walk.links)], base),
        language=language_tag(walk.language),
        noindex=noindex,
        nofollow=nofollow,
    )


def robots_directives(values: Iterable[str]) -> tuple[bool, bool]:
    """Whether these robots instructions say (noindex, nofollow)."""
    parts = [part for value in values for part in value.lower().split(",") if ":" not in part]
    words = {word for part in parts for word in re.findall(r"[\w-]+", part)}
    return bool(words & {"noindex", "none"}), bool(words & {"nofollow", "none"})


def language_tag(value: str | None) -> str | None:
    match = _LANGUAGE.fullmatch((value or "").partition(",")[0].strip())
    return match[0].lower().replace("_", "-") if match else None


class _Walk:
    """Collects what the head says and each link's address, and marks the tree."""

    def __init__(self) -> None:
        self.title: str | None = None
        self.base: str | None = None
        self.language: str | None = None
        self.robots: list[str] = []
        self.links: list[str] = []

    def visit(self, root: LexborNode) -> None:
        invisible = []
        for node in root.traverse():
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
                if (tag in _FURNITURE_TAGS or attributes) and _is_furniture(node, tag, attributes):
                    node.insert_before(_BREAK + _MARK + _BOILERPLATE_START)
                    node.insert_after(_BREAK + _MARK + _BOILERPLATE_END)
                else:
                    node.insert_before(_BREAK)
                    node.insert_after(_BREAK)
        for node in reversed(invisible):
            node.decompose(recursive=False)

    def _read_head(self, node: LexborNode, tag: str, attributes: dict[str, str | None]) -> None:
        if tag == "html":
            self.language = attributes.get("lang") or attributes.get("xml:lang")
        elif tag == "title":
            is_of_a_picture = node.parent is not None and node.parent.tag not in _BLOCKS - {"svg"} | {"head", "body"}
            if self.title is None and not is_of_a_picture:
                self.title = node.text()
        elif tag == "base":
            self.base = self.base or attributes.get("href")
        elif content := attributes.get("content"):
            header = (attributes.get("http-equiv") or "").lower()
            if (attributes.get("name") or "").strip().lower() in ("robots", "ontocrawl"):
                self.robots.append(content)
            elif header == "content-language":
                self.language = self.language or content
            elif header == "refresh" and (match := _REFRESH.match(content)):
                self.links.append(match[1] or match[2] or match[3] or "")


def _is_furniture(node: LexborNode, tag: str, attributes: dict[str, str | None]) -> bool:
    if tag == "header" and node.parent is not None and node.parent.tag in ("article", "main", "section"):
        return False
    if not (
        tag in _FURNITURE_TAGS
        or attributes.get("role") in _FURNITURE_ROLES
        or _names_furniture(attributes.get("class"))
        or _names_furniture(attributes.get("id"))
        or ((style := attributes.get("style")) and _HIDING_STYLE.search(style))
    ):
        return False
    return node.css_first("main, [role=main]") is None  # a layout wrapper can bear any name


@functools.lru_cache(maxsize=10_000)
def _names_furniture(names: str | None) -> bool:
    return bool(names and _FURNITURE_NAME.search(names))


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
            is_only_links, links = is_only_links or not _has_word(first), max(1, len(pieces) // 2)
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


def _resolve(references: list[tuple[str, tuple[int, int]]], base: str) -> list[Link]:
    folder = base[: base.partition("?")[0].rindex("/") + 1]
    links = []
    for reference, (start, end) in references:
        reference = reference.partition("#")[0]
        if not reference.strip():
            continue
        if reference.startswith(("http://", "https://")):
            target = _normalise(reference, None)
        else:  # pages of one folder share most links, so they share the cache
            target = _normalise(reference, folder if reference[0].isalnum() and ":" not in reference else base)
        if target:
            links.append(Link(target, start, end))
            if len(links) == MAX_LINKS:
                break
    return links


_normalise = functools.lru_cache(maxsize=50_000)(urls.normalise)
