"""A first pass over XML with expat, which refuses external entities and runaway internal ones."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from crawler.ontology.graphs import invalid

_MAX_ENTITY_LENGTH = 10_000
_REFERENCE = re.compile(r"&([^&;]+);")


@dataclass
class Outline:
    root: str = ""  # its namespace and name, joined
    attributes: dict[str, str] = field(default_factory=dict)
    start: int = 0  # of the root, in bytes
    entities: dict[str, str] = field(default_factory=dict)  # expanded
    is_plain: bool = True  # the document type gives no more than short texts, such as namespaces

    def tidied(self, data: bytes) -> bytes:
        """A plain document for a parser that must not be left to read the document type as it stands."""
        if b"<!DOCTYPE" not in data[: self.start].upper():
            return data
        declared = "".join(f'<!ENTITY {name} "{text}">' for name, text in self.entities.items())
        return b"".join([f"<!DOCTYPE r [{declared}]>".encode(), memoryview(data)[self.start :]])


def outline_of(data: bytes, path: Path) -> Outline:
    outline, parser = Outline(), expat.ParserCreate("utf-8", namespace_separator="")

    def root(name: str, attributes: dict[str, str]) -> None:
        outline.root, outline.attributes, outline.start = name, attributes, parser.CurrentByteIndex
        parser.StartElementHandler = None

    def entity(name: str, is_parameter: bool, text: str | None, *_: object) -> None:
        if text is not None and len(text) <= _MAX_ENTITY_LENGTH:
            text = _REFERENCE.sub(lambda found: outline.entities.get(found[1], found[0]), text)
        if is_parameter or text is None or len(text) > _MAX_ENTITY_LENGTH or re.search('[<>&"]', text):
            outline.is_plain = False
        else:
            outline.entities[name] = text

    def default_attribute(*_: object) -> None:
        outline.is_plain = False

    def unread(*_: object) -> int:
        raise invalid(path, "XML", "undefined entity (external entities are not read)", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EntityDeclHandler, parser.AttlistDeclHandler = root, entity, default_attribute
    parser.ExternalEntityRefHandler = unread
    parser.SkippedEntityHandler = lambda _, is_parameter: is_parameter or unread()
    try:
        for start in range(0, len(data), 1 << 24):
            parser.Parse(data[start : start + (1 << 24)], False)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise invalid(path, "XML", expat.ErrorString(error.code), error.lineno) from None
    return outline
