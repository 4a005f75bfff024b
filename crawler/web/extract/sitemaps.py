"""The URLs in a sitemap or feed.

The XML is scanned, not parsed: real files are often cut off or malformed, and a scanner has no entities to expand.
"""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.core import urls
from crawler.web.extract import charsets
from crawler.web.fetch.content_coding import GZIP_START, BodyError, gunzip

MAX_BYTES = 50 * 1024 * 1024
MAX_URLS = 50_000

_MAX_TAGS = 20 * MAX_URLS  # of those that we look at
_HEAD_BYTES = 16_384

_WIDE_STARTS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
_ROOT = re.compile(
    r"""(?:[\s\ufeff]++|<\?[^>]*+>|<!--.*?-->|<!DOCTYPE\s++(?!html)[^\[>]*+(?:\[.*?\]\s*+)?>)*+
    <(?P<prefix>[\w.-]++:)?(?P<name>urlset|sitemapindex|rss|feed|rdf)(?=[\s/>])""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_FIRST_URL = re.compile(r"[\s\ufeff]*+https?://", re.IGNORECASE)
_URL_LINES = re.compile(r"(?:[\s\ufeff]*+https?://\S++[^\S\r\n]*+(?![^\r\n]))++\s*+", re.IGNORECASE)
_TAG = r"<(?:!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|(/?)(?:{prefix})?({names})(?=[\s/>])([^<>]*+)>)"
_CONTENT = re.compile(r"\s*+(?:<!--.{0,1000}?-->\s*+)?(?:<!\[CDATA\[([^<]*?)\]\]>|([^<]*+)<)", re.DOTALL)
_ATTRIBUTE = re.compile(r"""\s([\w:]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))""")
_REFERENCE = re.compile(r"&(?:#0*([0-9]{1,7})|#[xX]0*([0-9a-fA-F]{1,6})|(\w++));")
_TYPE = re.compile(r"\s*(?:application|text)/(?:x-)?(?:xml|rss|atom|rdf|g(?:un)?zip)", re.IGNORECASE)
_NAME = re.compile(r"(?:\.(?:xml|rss|atom|rdf|gz)|/[^/]*sitemap[^/]*|/feed/?)(?:\?|$)", re.IGNORECASE)
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}


class Sitemap(NamedTuple):
    """Normalised URLs, each once, in the file's order."""

    pages: list[str]
    sitemaps: list[str]
    remark: str | None = None  # what was left out


def may_be_one(content_type: str, url: str) -> bool:
    """Whether a body that is no page is worth downloading to see."""
    return is_named_so(url) or bool(_TYPE.match(content_type))


def is_named_so(url: str) -> bool:
    return bool(_NAME.search(url))


def read_sitemap(body: bytes, url: str) -> Sitemap | None:
    """None if the bytes are no sitemap or feed. Raises BodyError if they are one, but too large."""
    is_packed, is_whole = body.startswith(GZIP_START), True
    start = gunzip(body, _HEAD_BYTES)[0] if is_packed else body[:_HEAD_BYTES]
    wide = next((name for mark, name in _WIDE_STARTS.items() if start.startswith(mark)), None)
    head = start.decode(wide or "latin-1", "replace").replace("ï»¿", "")
    root = _ROOT.match(head)
    if not (root or _FIRST_URL.match(head)) or (root and root["name"].lower() == "rdf" and "/rss/" not in head):
        return None
    if is_packed:
        body, is_whole = gunzip(body, MAX_BYTES)
    if len(body) > MAX_BYTES:
        raise BodyError(f"sitemap is larger than {MAX_BYTES >> 20} MiB")
    text = body.decode(wide, "replace") if wide else charsets.decode(body, charsets.xml_encoding(body) or "UTF-8")
    if root is None:
        text = text if is_whole else text.rpartition("\n")[0]
        if not _URL_LINES.fullmatch(text):
            return None
        found: Iterator[tuple[bool, str | None]] = (
            (False, urls.normalise(line[0])) for line in _limited(re.finditer(r"[^\s\ufeff]+", text))
        )
    elif root["name"].lower() in ("urlset", "sitemapindex"):
        found = _locations(_tags(text, root, "url|sitemap|loc"), url, root["name"].lower() == "sitemapindex")
    else:
        found = _entries(_tags(text, root, "feed|item|entry|source|link|guid"), url)
    if root is not None:
        is_whole = bool(re.search(rf"</(?:[\w.-]+:)?{root['name']}\s*>|/>\s*\Z", text[-_HEAD_BYTES:], re.IGNORECASE))
    return _collect(found, [] if is_whole else ["the file is cut off"])


class _LimitError(Exception):
    pass


def _limited(matches: Iterator[re.Match[str]]) -> Iterator[re.Match[str]]:
    for number, match in enumerate(matches):
        if number == _MAX_TAGS:
            raise _LimitError(f"more than {_MAX_TAGS:,} tags or lines")
        yield match


def _collect(found: Iterator[tuple[bool, str | None]], remarks: list[str]) -> Sitemap:
    distinct: dict[str, bool] = {}
    unusable = 0
    try:
        for is_sitemap, target in found:
            if target is None:
                unusable += 1
            elif len(distinct) == MAX_URLS and target not in distinct:
                raise _LimitError(f"more than {MAX_URLS:,} URLs")
            else:
                distinct.setdefault(target, is_sitemap)
    except _LimitError as limit:
        remarks.append(f"{limit}; the rest were left out")
    if unusable:
        remarks.append(f"entries with no usable web address: {unusable:,}")
    pages = [each for each in distinct if not distinct[each]]
    return Sitemap(pages, [each for each in distinct if distinct[each]], "; ".join(remarks) or None)


class _Tag(NamedTuple):
    name: str  # with a slash before it for an end tag
    match: re.Match[str]

    def attributes(self) -> dict[str, str]:
        return {name.lower(): _unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(self.match[3][:20_000])}

    def content(self) -> str:
        """Empty if the file is cut off within it."""
        content = _CONTENT.match(self.match.string, self.match.end())
        return (content[1] or _unescape(content[2] or "")).strip() if content else ""


def _tags(text: str, root: re.Match[str], names: str) -> Iterator[_Tag]:
    """Namespaces are often wrong, so prefixes decide: the root's or none. That leaves out `image:loc` and its like."""
    pattern = re.compile(_TAG.format(prefix=re.escape(root["prefix"] or ""), names=names), re.IGNORECASE | re.DOTALL)
    for match in _limited(pattern.finditer(text)):
        if match[2]:
            yield _Tag(match[1] + match[2].lower(), match)


def _locations(tags: Iterator[_Tag], base: str, is_index: bool) -> Iterator[tuple[bool, str | None]]:
    """Whether each location is a sitemap, and its URL."""
    is_sitemap, has_location = is_index, False
    for tag in tags:
        if tag.name in ("url", "sitemap"):
            is_sitemap, has_location = is_index or tag.name == "sitemap", False
            if _FIRST_URL.match(reference := tag.content()):  # some leave out <loc>
                yield is_sitemap, urls.normalise(reference)
        elif tag.name in ("/url", "/sitemap"):
            has_location = False
        elif tag.name == "loc" and not has_location and (reference := tag.content()):
            has_location = True
            yield is_sitemap, urls.normalise(reference, base)


def _entries(tags: Iterator[_Tag], base: str) -> Iterator[tuple[bool, str | None]]:
    """The links of each item, or failing those its permanent link."""
    inside, entry_base, fallback, has_link = "", base, "", False
    for tag in tags:
        if tag.name == "feed":
            base = urls.normalise(tag.attributes().get("xml:base", ""), base) or base
        elif tag.name in ("item", "entry"):
            attributes = tag.attributes()
            entry_base = urls.normalise(attributes.get("xml:base", ""), base) or base
            inside, fallback, has_link = "entry", attributes.get("rdf:about", ""), False
        elif tag.name in ("/item", "/entry"):
            if inside and fallback and not has_link:
                yield False, urls.normalise(fallback)
            inside = ""
        elif inside and tag.name in ("source", "/source"):  # its links are another feed's
            inside = "source" if tag.name == "source" and not tag.match[3].endswith("/") else "entry"
        elif inside == "entry" and tag.name == "guid":
            if tag.attributes().get("ispermalink", "").lower() != "false":
                fallback = tag.content()
        elif inside == "entry" and tag.name == "link":
            attributes = tag.attributes()
            reference = attributes.get("href") or tag.content()
            if reference and attributes.get("rel", "alternate") == "alternate":
                has_link = True
                yield False, urls.normalise(reference, entry_base)


def _unescape(text: str) -> str:
    """Empty if it needs an entity of the file's own. A bare ampersand stays: `&copy=1` is a parameter."""

    def one(reference: re.Match[str]) -> str:
        decimal, hexadecimal, name = reference.groups()
        return _ENTITIES[name] if name else chr(int(decimal) if decimal else int(hexadecimal, 16))

    try:
        return _REFERENCE.sub(one, text) if len(text) <= 5 * urls.MAX_URL_LENGTH else ""
    except (KeyError, ValueError):
        return ""
