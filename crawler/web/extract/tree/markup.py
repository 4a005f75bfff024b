"""HTML to a tree, within the limits on markup. The parser decodes bytes and caps the tree's depth as a browser does."""

import re
import time
from itertools import accumulate, chain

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

# Only a large page is checked against most limits: no markup makes a small one cost more than a few seconds.
_FEW_TAGS, _MANY_TAGS, _LONG = 10_000, 60_000, 3_000_000
_DEEPEST = "/*" * 512
_CHUNK = 16_384
_LENGTH_OF_A_COPY = 200
_REOPENED = f"unclosed formatting tags are reopened more than {MAX_REOPENED:,} times"
_SELF_CLOSED = re.compile(rb"<(?!br[\s/])([a-z][\w:-]*+)((?:\s[^<>]*)?)/>")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def parse_body(body: bytes, content_type: str) -> turbohtml.Document:
    """Raises BodyError past a limit."""
    if "application/xhtml+xml" in content_type.lower():  # to an HTML parser, <script/> would swallow the rest
        body = _SELF_CLOSED.sub(rb"<\1\2></\1>", body)
    encoding = charsets.declared_encoding(content_type)
    if not encoding and b"charset" not in body[:1_024].lower():  # the parser heeds <meta>, but no XML declaration
        encoding = charsets.xml_encoding(body)
    return parse(body, encoding)


def parse(markup: str | bytes, encoding: str | None = None, *, scripting: bool = True) -> turbohtml.Document:
    """Raises BodyError past a limit. With scripting off, the text of a <noscript> can spill out of it."""
    if isinstance(markup, str) and not markup.isascii():
        markup = _SURROGATE.sub("\ufffd", markup)
    data = markup.encode() if isinstance(markup, str) else markup
    tags = _count_tags(data)
    if tags > MAX_TAGS:
        raise BodyError(f"page has more than {MAX_TAGS:,} tags")
    is_untidy = tags > _FEW_TAGS and tags * (tags - 2 * data.count(b"</")) > _FEW_TAGS**2
    is_large = tags > _MANY_TAGS or len(data) > _LONG
    if is_untidy or is_large:
        trial = _parse_in_pieces(data)
        _check_elements(trial, tags)
        if (is_untidy and is_large) or len(data) > _LONG:
            _check_attributes(trial)
        del trial  # or two large trees would be in memory at once
    return turbohtml.parse(
        markup,
        encoding=encoding,
        detect_encoding=True,
        positions=False,
        scripting=scripting,
        allow_declarative_shadow_roots=False,  # or no selector would reach them
    )


def _count_tags(markup: bytes) -> int:
    if len(markup) < 3 * _FEW_TAGS:
        return 0  # too few to matter
    import numpy as np  # slow to load, but ten times as quick as bytes.count

    return int(np.count_nonzero(np.frombuffer(markup, np.uint8) == ord("<")))


def _parse_in_pieces(markup: bytes) -> turbohtml.Document:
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
        return parser.close()


def _check_elements(tree: turbohtml.Document, tags: int) -> None:
    def count(path: str) -> float:
        found = tree.xpath(f"count({path})")
        assert isinstance(found, float)
        return found

    if count(_DEEPEST) > MAX_TOO_DEEP:
        raise BodyError("page is nested too deeply")
    if count("//*") - tags > MAX_REOPENED:
        raise BodyError(_REOPENED)


def _check_attributes(tree: turbohtml.Document) -> None:
    elements = list(tree.iter_elements())
    attributes = [own for element in elements if (own := element.attrs)]
    if max(map(len, attributes), default=0) > MAX_ATTRIBUTES_OF_ELEMENT:
        raise BodyError(f"an element has more than {MAX_ATTRIBUTES_OF_ELEMENT:,} attributes")
    if sum(map(len, attributes)) > MAX_ATTRIBUTES:
        raise BodyError(f"page has more than {MAX_ATTRIBUTES:,} attributes")
    if len({element.tag for element in elements}.union(chain.from_iterable(attributes))) > MAX_NAMES:
        raise BodyError(f"page has more than {MAX_NAMES:,} different names of tags and attributes")
    # Copies share their attributes, but each is read in full.
    values = (element.attr(name) or "" for name in ("href", "style") for element in tree.select(f"[{name}]"))
    if any(total > MAX_REOPENED * _LENGTH_OF_A_COPY for total in accumulate(map(len, values))):
        raise BodyError(_REOPENED)
