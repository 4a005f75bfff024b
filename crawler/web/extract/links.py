"""The addresses in a page, as written, to normalised URLs."""

import functools
import re
from urllib.parse import quote

from crawler.core import urls
from crawler.core.records import Link

_MAX_CACHED_LENGTH = 300
# Python knows these by other names, or as the smaller character sets from which they grew.
_CODECS = {"GBK": "gb18030", "Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "big5hkscs", "windows-874": "cp874"}
_CODECS |= {"ISO-8859-8-I": "iso8859_8", "x-mac-cyrillic": "mac_cyrillic"}
_SENT_AS_UTF_8 = (None, "UTF-8", "UTF-16LE", "UTF-16BE", "replacement", "x-user-defined")


def resolve(found: list[tuple[str, int, int]], base: str, encoding: str | None, text_length: int) -> list[Link]:
    """`found` has each address with its span, and `encoding` is the one that the page came in."""
    folder = base[: base.partition("?")[0].rindex("/") + 1]
    codec = None if encoding in _SENT_AS_UTF_8 else _CODECS.get(encoding or "", encoding)
    links = []
    for reference, start, end in found:
        reference = reference.partition("#")[0]
        if not reference or reference.isspace():
            continue
        if codec and not reference.isascii() and len(reference) <= urls.MAX_URL_LENGTH:
            reference = _encode_query(reference, codec)
        if len(reference) > _MAX_CACHED_LENGTH or len(base) > _MAX_CACHED_LENGTH:
            target = urls.normalise(reference, base)
        elif reference.startswith(("http://", "https://")):
            target = _normalise(reference, None)
        else:  # pages of one folder share most links, so they share the cache
            target = _normalise(reference, folder if reference[0].isalnum() and ":" not in reference else base)
        if target:
            if end > text_length:  # a link around the last block ends after its line
                start, end = min(start, text_length), text_length
            links.append(Link(target, start, end))
    return links


def _encode_query(reference: str, codec: str) -> str:
    """Browsers send a link's query in the page's own character set, and older sites depend on that."""
    path, mark, query = reference.partition("?")

    def escape(run: re.Match[str]) -> str:
        return quote(run[0].encode(codec, "xmlcharrefreplace"), safe="")

    return path + mark + re.sub(r"[^\0-\x7f]+", escape, query)


_normalise = functools.lru_cache(maxsize=50_000)(urls.normalise)
