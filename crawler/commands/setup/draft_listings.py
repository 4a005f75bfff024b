"""Remembers the latest listing of each example, so that its numbers pick the same text in a later command.

A second layout could differ from the first: a style sheet may fail, or the browser. The record is in the user's cache,
since a listing leaves the project alone. It holds digests of the lines, and none of their text.
"""

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from crawler.commands.setup.draft_blocks import ExamplePage, lines_of
from crawler.commands.sources import as_url
from crawler.core.records import Document
from crawler.inputs.files import write_whole


class Recalled(NamedTuple):
    page: ExamplePage  # with those of the listed lines that are still there
    changed: set[int]  # the blocks that have lost a line
    has_new_text: bool  # main text that is in no block


def can_remember() -> bool:
    try:
        (folder := _folder()).mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def remember(source: str, page: ExamplePage) -> None:
    """Raises InputError."""
    record = [[number, number in page.boilerplate, list(map(_digest, lines))] for number, lines in page.blocks.items()]
    write_whole(_path(source), json.dumps(record).encode())


def drop(source: str) -> None:
    with contextlib.suppress(OSError):
        _path(source).unlink()


def recall(source: str, document: Document) -> Recalled | None:
    try:
        if not os.access(_folder(), os.W_OK):  # a later listing could not have replaced the record
            return None
        record = json.loads(_path(source).read_bytes())
        listed = {int(number): list(map(str, digests)) for number, _, digests in record}
    except (OSError, ValueError, TypeError):
        return None
    lines, boilerplate = lines_of(document)
    present = {_digest(line): line for line in lines}
    blocks = {number: [present[each] for each in digests if each in present] for number, digests in listed.items()}
    known = {line for block in blocks.values() for line in block}
    return Recalled(
        ExamplePage(document.title, blocks, frozenset(int(number) for number, is_apart, _ in record if is_apart)),
        {number for number in blocks if len(blocks[number]) < len(listed[number])},
        any(line not in known and number not in boilerplate for number, line in enumerate(lines)),
    )


def _folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (Path's may raise)
    if not cache.is_absolute():
        raise FileNotFoundError(cache)
    return cache / "ontocrawl" / "blocks"


def _path(source: str) -> Path:
    return _folder() / f"{_digest(as_url(source) or str(Path(source).resolve()))}.json"


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
