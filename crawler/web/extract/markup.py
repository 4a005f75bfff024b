"""HTML to a tree, within the limits on markup. The parser decodes bytes and caps the tree's depth as a browser does."""

import re
import time

import psutil
import turbohtml

from crawler.web.extract import charsets
from crawler.web.fetch.content_coding import BodyError

MAX_TAGS = 1_000_000
MAX_TOO_DEEP = 200_000  # elements at the depth where the parser stops nesting them
MAX_REOPENED = 500_000  # an unclosed <b> or <font> is copied into each block that follows
MAX_ATTRIBUTES = 1_000_000
MAX_ATTRIBUTES_OF_ELEMENT = 1_000
MAX_NAMES = 20_000
MAX_SECONDS = 3  # of CPU time
MAX_MEMORY = 400 << 20

_SMALL_TAGS, _SMALL_LENGTH = 15_000, 1_000_000  # below both, no markup costs much
_DEEPEST = "/*" * 512
_CHUNK = 16_384
_FORMATTING = ("a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
_LENGTH_OF_A_COPY = 200
_REOPENED = f"unclosed formatting tags are reopened more than {MAX_REOPENED:,} times"
_SELF_CLOSED = re.compile(rb"<(?!br[\s/])([a-z][\w:-]*+)((?:\s[^<>]*)?)/>")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def parse_body(body: bytes, content_type: str) -> turbohtml.Document:
    """Raises BodyError past a limit."""
    if "application/xhtml+xml" in content_type.lower():  # to an HTML parser, <script/> would swallow the rest
        body = _SELF_CLOSED.sub(rb"<\1\2></\1>", body)
    return parse(body, charsets.declared_encoding(content_type) or charsets.xml_encoding(body))


def parse(markup: str | bytes, encoding: str | None = None, *, scripting: bool = True) -> turbohtml.Document:
    """Raises BodyError past a limit. With scripting off, the text of a <noscript> can spill out of it."""
    if isinstance(markup, str) and not markup.isascii():
        markup = _SURROGATE.sub("\ufffd", markup)
    tags = markup.count("<") if isinstance(markup, str) else markup.count(b"<")
    if tags > MAX_TAGS:
        raise BodyError(f"page has more than {MAX_TAGS:,} tags")
    is_large = tags > _SMALL_TAGS or len(markup) > _SMALL_LENGTH
    if is_large:
        _try_parsing(markup)
    tree = turbohtml.parse(
        markup,
        encoding=encoding,
        detect_encoding=True,
        positions=False,
        scripting=scripting,
        allow_declarative_shadow_roots=False,  # or no selector would reach them
    )
    if is_large:
        _check_tree(tree, tags)
    if tags * len(markup) > 5 * MAX_REOPENED * _LENGTH_OF_A_COPY:
        _check_long_copies(tree)
    return tree


def _try_parsing(markup: str | bytes) -> None:
    """The parser searches all open elements at some tags, and copies others. Only a parse in pieces can be stopped."""
    process = psutil.Process()
    deadline, most_memory = time.thread_time() + MAX_SECONDS, process.memory_info().rss + MAX_MEMORY
    with turbohtml.IncrementalParser(encoding="windows-1252", positions=False) as parser:
        for start in range(0, len(markup), _CHUNK):
            parser.feed(markup[start : start + _CHUNK])
            if time.thread_time() > deadline:
                raise BodyError(f"page is nested too deeply to parse in {MAX_SECONDS} s")
            if process.memory_info().rss > most_memory:
                raise BodyError(f"page needs more than {MAX_MEMORY >> 20} MiB of memory to parse")


def _check_tree(tree: turbohtml.Document, tags: int) -> None:
    def count(path: str) -> float:
        found = tree.xpath(f"count({path})")
        assert isinstance(found, float)
        return found

    if count(_DEEPEST) > MAX_TOO_DEEP:
        raise BodyError("page is nested too deeply")
    if count("//*") - tags > MAX_REOPENED:
        raise BodyError(_REOPENED)
    names: set[str] = set()
    attributes = 0
    for element in tree.iter_elements():
        own = element.attrs
        attributes += len(own)
        if len(own) > MAX_ATTRIBUTES_OF_ELEMENT:
            raise BodyError(f"an element has more than {MAX_ATTRIBUTES_OF_ELEMENT:,} attributes")
        if attributes > MAX_ATTRIBUTES:
            raise BodyError(f"page has more than {MAX_ATTRIBUTES:,} attributes")
        names.update(own, [element.tag])
        if len(names) > MAX_NAMES:
            raise BodyError(f"page has more than {MAX_NAMES:,} different names of tags and attributes")


def _check_long_copies(tree: turbohtml.Document) -> None:
    """A copy shares its attributes with the original, but each is read in full."""
    left = MAX_REOPENED * _LENGTH_OF_A_COPY
    for element in tree.iter_elements(_FORMATTING):
        left -= len(element.attr("href") or "") + len(element.attr("style") or "") + len(element.attr("class") or "")
        if left < 0:
            raise BodyError(_REOPENED)
