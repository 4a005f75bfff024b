"""JSON Lines: an object for each page."""

from collections.abc import Iterator

from crawler.publish.exports.text import json_text, utc_seconds
from crawler.store.repository.exports import Snapshot


def lines(snapshot: Snapshot) -> Iterator[str]:
    for page in snapshot.pages():
        yield json_text(page._asdict() | {"fetched_at": utc_seconds(page.fetched_at)}) + "\n"
