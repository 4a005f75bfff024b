"""Valid IRIs (RFC 3987) for URLs, in which browsers allow more: [, |, a bare % and the like."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from crawler.core.urls import address_of, hash_of

_BEYOND_ASCII = "\xa0-\ud7ff\uf900-\ufdcf\ufdf0-\uffef\U000e1000-\U000efffd" + "".join(
    f"{chr(plane << 16)}-{chr(plane << 16 | 0xFFFD)}" for plane in range(1, 14)
)
_ANYWHERE = rf"A-Za-z0-9._~!$&'()*+,;=%\-{_BEYOND_ASCII}"
_BARE_PERCENT = "%(?![0-9A-Fa-f]{2})"
_NOT_IN_HOST = re.compile(f"[^{_ANYWHERE}]|{_BARE_PERCENT}")
_NOT_ELSEWHERE = re.compile(f"[^{_ANYWHERE}:@/?]|{_BARE_PERCENT}")
_PARTS = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*:)?(?://([^/?#]*))?([^#]*)(?:#(.*))?", re.DOTALL)
_PORT = re.compile(r":[0-9]*\Z")


def valid_iri(text: str) -> str:
    """Percent-encodes only what an IRI may not hold where it stands."""
    parts = _PARTS.match(text)
    assert parts  # every part is optional
    scheme, authority, rest, fragment = parts.groups()
    return "".join(
        [
            scheme or "file:",  # an ontology's relative reference, which most RDF syntaxes cannot hold
            "" if authority is None else "//" + _authority(authority),
            _escaped(rest, _NOT_ELSEWHERE),
            "" if fragment is None else "#" + _escaped(fragment, _NOT_ELSEWHERE),
        ]
    )


def _authority(text: str) -> str:
    login, at, place = text.rpartition("@")
    host = _PORT.sub("", place)
    is_ipv6 = re.fullmatch(r"\[[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*\]", host) and address_of(host)
    login = _escaped(login, _NOT_ELSEWHERE).replace("@", "%40")
    return login + at + (host if is_ipv6 else _escaped(host, _NOT_IN_HOST)) + place[len(host) :]


def _escaped(text: str, forbidden: re.Pattern[str]) -> str:
    return forbidden.sub(lambda found: quote(found[0], safe="", errors="surrogatepass"), text)


class PageIris:
    """A different IRI for each page, although a|b and a%7Cb are two pages and encode alike."""

    def __init__(self, lookalikes: Iterable[list[str]]) -> None:
        """URLs that encode alike must be in one of these groups."""
        self._shared = {iri for urls in lookalikes for iri, pages in Counter(map(valid_iri, urls)).items() if pages > 1}

    def of(self, url: str) -> str:
        iri = valid_iri(url)
        if iri == url or iri not in self._shared:
            return iri
        return f"{iri}#{hash_of(url).to_bytes(8, signed=True).hex()}"  # no page's URL has a fragment
