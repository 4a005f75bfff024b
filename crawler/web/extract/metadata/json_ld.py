"""What a page's JSON-LD says about the page itself, as opposed to its comments, reviews, pictures and teasers."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

Node = dict[str, Any]

MAX_LENGTH = 1_000_000  # of all scripts together
_MAX_NODES = 2_000
_MAX_OWN = 10
_MAX_VALUES = 100  # of one property
_WORK = re.compile(
    r"(?:article|posting|blogpost|report|recipe|howto|question|review|dataset|book|thesis|chapter|creativework|episode"
    r"|legislation|softwaresourcecode|guide)\b"
)
_PAGE = re.compile(r"page\b")
_START = re.compile(r"\{|\[(?=\s*+\{)")
_TRAILING_COMMA = re.compile(r",(?=\s*+[]}])")
_DECODER = json.JSONDecoder(strict=False)
_TEXT = r'"\s*+:\s*+"([^"\\]{1,200}+)"'
_SALVAGED = {key: re.compile(f'"{key}{_TEXT}') for key in ("datePublished", "dateModified")}
_SALVAGED_KIND = re.compile(r'"@type"[\s:[]++"\w{0,30}(?:Article|Posting|WebPage)"')
_SALVAGED_AUTHOR = re.compile(rf'"author"\s*+:[\s[]*+{{[^{{}}]{{0,300}}?"name{_TEXT}')


class JsonLd:
    def __init__(self, scripts: Iterable[str], addresses: Iterable[str]) -> None:
        """`addresses` are those of the page. They tell its own article from others that it lists."""
        self._by_id: dict[str, Node] = {}
        works, pages = [], []
        self.site_names: list[str] = []
        for node in _nodes(scripts):
            if isinstance(name := node.get("@id"), str) and "name" in node:
                self._by_id.setdefault(name, node)
            kind = _kind(node)
            if _WORK.search(kind):
                works.append(node)
            elif _PAGE.search(kind):
                pages.append(node)
            elif "website" in kind:
                self.site_names += self._names(node)
            elif "headline" in node and not kind.endswith(("object", "comment")):
                works.append(node)
        self._own = (_own(works, addresses) + pages)[:_MAX_OWN]

    def texts(self, *keys: str) -> Iterator[str]:
        """The page's values for these properties, best first."""
        for node in self._own:
            for key in keys:
                yield from _texts(node.get(key))

    def names(self, *keys: str) -> Iterator[list[str]]:
        """Likewise for properties that hold people or organisations."""
        for node in self._own:
            for key in keys:
                if key in node:
                    yield [name for value in _listed(node[key]) for name in self._names(value)]

    def _names(self, value: object) -> list[str]:
        if isinstance(value, str):
            value = self._by_id.get(value, {"name": value})
        if not isinstance(value, dict):
            return []
        if "name" not in value and isinstance(reference := value.get("@id"), str):
            value = self._by_id.get(reference, value)
        parts = (value.get("givenName"), value.get("familyName"))
        names = value.get("name") or " ".join(part[:200] for part in parts if isinstance(part, str))
        return list(_texts(names))


def _kind(node: Node) -> str:
    return " ".join(_texts(node.get("@type"))).lower()


def _own(works: list[Node], addresses: Iterable[str]) -> list[Node]:
    if len(works) < 2:
        return works
    if sum(_kind(node) == "review" for node in works) > 1:  # customers'
        works = [node for node in works if _kind(node) != "review"]
    addresses = {address.rstrip("/") for address in addresses}

    def is_here(node: Node) -> bool:
        values = (node.get(key) for key in ("url", "@id", "mainEntityOfPage"))
        names = (value.get("@id") if isinstance(value, dict) else value for value in values)
        return any(isinstance(name, str) and name.partition("#")[0].rstrip("/") in addresses for name in names)

    titles = {title for node in works if "datePublished" in node for title in _texts(node.get("headline"))}
    here = list(filter(is_here, works))
    if len(titles) > 2 or (here and len(titles) > 1):
        return here
    return here + [node for node in works if not is_here(node)]


def _nodes(scripts: Iterable[str]) -> Iterator[Node]:
    """Those at the top, in graphs, and that are a page's main entity."""
    values: list[object] = []
    room = MAX_LENGTH
    for script in scripts:
        if len(script) <= room:
            room -= len(script)
            values.append(_decode(script))
    for count, value in enumerate(values):  # the list grows as it is read
        if count == _MAX_NODES:
            return
        if isinstance(value, list):
            values += value[:_MAX_NODES]
        elif isinstance(value, dict):
            yield value
            if "@graph" in value:
                values.append(value["@graph"])
            if "mainEntity" in value and value.get("@type") != "FAQPage":
                values.append(value["mainEntity"])


def _decode(script: str) -> object:
    """Templates wrap the JSON in comments, leave commas at the ends of lists, and do not escape quotes."""
    if not (start := _START.search(script)):
        return None
    for is_repaired in (False, True):
        try:
            text = script[start.start() :]
            return _DECODER.raw_decode(_TRAILING_COMMA.sub("", text) if is_repaired else text)[0]
        except (ValueError, RecursionError):
            continue
    if not _SALVAGED_KIND.search(script):
        return None
    node = {"@type": "Article"} | {
        key: match[1] for key, pattern in _SALVAGED.items() if (match := pattern.search(script))
    }
    return node | {"author": match[1]} if (match := _SALVAGED_AUTHOR.search(script)) else node


def _texts(values: object) -> Iterator[str]:
    for value in _listed(values):
        if isinstance(text := value.get("@value") if isinstance(value, dict) else value, str):
            yield text


def _listed(value: object) -> list[Any]:
    return value[:_MAX_VALUES] if isinstance(value, list) else [value]
