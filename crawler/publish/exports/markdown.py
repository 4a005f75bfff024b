"""Markdown: each page's main text, under YAML front matter."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal

from crawler.core import zstd
from crawler.core.records import Document
from crawler.publish.exports.text import json_text, printable, utc_seconds
from crawler.store.repository.exports import ExportedPage, Snapshot
from crawler.web.extract.markdown import main_markdown, plain_markdown
from crawler.web.fetch.responses import Response

# YAML forbids the last three as they are. The others would be markup to a viewer that knows no front matter.
_UNSAFE = re.compile(r"<|(?<=\])\(|[\ufeff\ufffe\uffff]")


def pages(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Each page's URL and Markdown."""
    for page, document, stored in snapshot.documents():
        response = Response.from_message(page.url, zstd.decompress(stored)) if stored else None
        yield page.url, f"{front_matter(page)}\n{printable(_body(response, document)).rstrip()}\n"


def lines(snapshot: Snapshot) -> Iterator[str]:
    return (text + "\n" for _, text in pages(snapshot))


def _body(response: Response | None, document: Document) -> str:
    return main_markdown(response, document) if response else plain_markdown(document)


def front_matter(page: ExportedPage) -> str:
    fields = {name: value for name, value in page._asdict().items() if name not in ("text", "main_text")}
    return "".join(["---\n", *(f"{name}: {_yaml(value)}\n" for name, value in fields.items()), "---\n"])


def _yaml(value: object) -> str:
    """On one line. A JSON string is a YAML string too, and is never taken for a number, a date or a boolean."""
    match value:
        case datetime():
            return utc_seconds(value)
        case date():
            return value.isoformat()
        case float():
            return f"{Decimal(repr(value)):f}"  # to YAML 1.1, 1e-06 is a string
        case dict():
            return "{" + ", ".join(f"{_yaml(key)}: {_yaml(each)}" for key, each in value.items()) + "}"
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text(value))
