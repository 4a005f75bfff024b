"""The addresses in a page, as written, to normalised URLs."""

import functools
import re
from urllib.parse import quote

from crawler.core import urls
from crawler.core.records import Link

_MAX_CACHED_LENGTH = 300
# Most addresses have nothing to normalise but their host, and need no URL parser.
_PLAIN = re.compile(r"(?:(https?://[\w.-]{1,200}+)/|/|(?=\w))(?:[\w~-][\w.~-]*+(?:/|\Z))*+", re.ASCII)
_new = tuple.__new__  # half the cost of calling Link
# Python knows these by other names, or as the smaller character sets from which they grew.
_CODECS = {"GBK": "gb18030", "Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "big5hkscs", "windows-874": "cp874"}
_CODECS |= {"ISO-8859-8-I": "iso8859_8", "x-mac-cyrillic": "mac_cyrillic"}
_SENT_AS_UTF_8 = (None, "UTF-8", "UTF-16LE", "UTF-16BE", "replacement", "x-user-defined")


def resolve(found: list[tuple[str, int, int]], base: str, encoding: str | None) -> list[Link]:
    """`found` has each address with its span, and `encoding` is the one that the page came in."""
    codec = codec_of(encoding)
    folder = base[: base.partition("?")[0].rindex("/") + 1]
    origin = base[: base.index("/", len("https://"))]
    is_plain = _PLAIN.fullmatch
    links = []
    for reference, start, end in found:
        if "#" in reference:
            reference = reference.partition("#")[0]
        target: str | None
        if not reference:
            continue
        if (plain := is_plain(reference)) is None:
            target = _resolve(reference, base, codec)
        elif site := plain[1]:
            target = (site := _normal_site(site)) and site + reference[plain.end(1) :]
        else:
            target = (origin if reference[0] == "/" else folder) + reference
        if target and len(target) <= urls.MAX_URL_LENGTH:
            links.append(_new(Link, (target, start, end)))
    return links


def codec_of(encoding: str | None) -> str | None:
    """The Python codec in which a browser sends the queries of a page in this encoding. None for UTF-8."""
    return None if encoding in _SENT_AS_UTF_8 else _CODECS.get(encoding or "", encoding)


def _resolve(reference: str, base: str, codec: str | None) -> str | None:
    if reference.isspace():
        return None
    if codec and not reference.isascii() and len(reference) <= urls.MAX_URL_LENGTH:
        reference = _encode_query(reference, codec)
    if len(reference) > _MAX_CACHED_LENGTH or len(base) > _MAX_CACHED_LENGTH:
        return urls.normalise(reference, base)
    if reference.startswith(("http://", "https://")):
        return _normalise(reference, None)
    is_by_folder = reference.startswith(("../", "./")) or (reference[0].isalnum() and ":" not in reference)
    # Pages of one folder share most links, so they share the cache.
    return _normalise(reference, base[: base.partition("?")[0].rindex("/") + 1] if is_by_folder else base)


@functools.lru_cache(maxsize=10_000)
def _normal_site(site: str) -> str | None:
    return (url := urls.normalise(site)) and url.removesuffix("/")


def _encode_query(reference: str, codec: str) -> str:
    """Browsers send a link's query in the page's own character set, and older sites depend on that."""
    path, mark, query = reference.partition("?")

    def escape(run: re.Match[str]) -> str:
        return quote(run[0].encode(codec, "xmlcharrefreplace"), safe="")

    return path + mark + re.sub(r"[^\0-\x7f]+", escape, query)


_normalise = functools.lru_cache(maxsize=15_000)(urls.normalise)
