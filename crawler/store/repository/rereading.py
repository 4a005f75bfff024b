"""For a migration: gives the pages of an earlier release what this one reads from a page, with no request.

A page's text and scores stay as they are. If the reader would now give it another text or other links, the page is
marked as outdated, and the next refresh requests it in full.
"""

import functools
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from crawler.core import zstd
from crawler.core.messages import count, inform, warn
from crawler.core.records import NOARCHIVE, Document
from crawler.core.urls import key_of, origin_of
from crawler.store import queries
from crawler.store.frontier.batch import content_hash, page_row
from crawler.store.repository.boilerplate_transfer import transfer_boilerplate
from crawler.store.server.database import Connection, one_row
from crawler.web.extract.documents import read_response
from crawler.web.extract.fingerprints import fingerprint
from crawler.web.extract.languages import language_of
from crawler.web.fetch.responses import Response
from crawler.web.fetch.robots import Robots

_SQL = queries.beside(__file__)
_READ_AT_ONCE, _WRITTEN_AT_ONCE = 20, 500
_CACHED_ORIGINS = 1_000
_SECONDS_BETWEEN_REPORTS = 3
_WORD = re.compile(r"[^\W\d]+")
_LEAST_SHARED = 0.9  # of the stored main text's words, for a response to count as the same page


class _StoredPage(NamedTuple):
    id: int
    url: str
    text_hash: object  # equal for equal title and whole text
    is_rendered: bool
    link_ids: list[int]
    message: bytes | None
    document: Document


def reread_pages(connection: Connection) -> None:
    """Within a transaction."""
    if not (total := one_row(connection, _SQL["count"])[0]):
        return
    inform(f"Upgrading the repository: reading {count(total, 'page')} again for main text, metadata and language.")
    members = one_row(connection, _SQL["count_members"])[0]
    reader, rows, reported = _Rereader(connection), [], time.monotonic()
    for done, page in enumerate(_stored_pages(connection), 1):
        rows.append(reader.new_columns(page))
        if len(rows) == _WRITTEN_AT_ONCE:
            connection.cursor().executemany(_SQL["update_page"], rows)
            rows.clear()
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            inform(f"Upgrading the repository: {done:,} of {total:,} pages.")
            reported = time.monotonic()
    connection.cursor().executemany(_SQL["update_page"], rows)
    connection.execute(_SQL["outdate_log"])
    if (copies := members - one_row(connection, _SQL["count_members"])[0]) > 0:
        inform(
            f"The repository has {count(copies, 'page')} fewer, since pages with the same title and main text are now "
            "duplicates. They stay stored: see excluded = 'duplicate' in the view page_scores."
        )
    if reader.unreadable:
        warn(f"{count(reader.unreadable, 'stored response')} could not be read. A refresh gets those pages' metadata.")
    if dropped := connection.execute(_SQL["drop_responses"]).rowcount + _drop_unarchivable_versions(connection):
        inform(f"Removed {count(dropped, 'stored response')} marked noarchive. The text of those pages stays.")


def _stream(connection: Connection, query: str) -> Iterator[Sequence[Any]]:
    with connection.cursor(query, binary=True) as cursor:
        cursor.itersize = _READ_AT_ONCE
        yield from cursor.execute(_SQL[query])


def _stored_pages(connection: Connection) -> Iterator[_StoredPage]:
    for *columns, title, text, boilerplate, language in _stream(connection, "pages"):
        yield _StoredPage._make([*columns, Document(title, text, frozenset(boilerplate), language=language)])


def _drop_unarchivable_versions(connection: Connection) -> int:
    dropped, reported = 0, time.monotonic()
    for done, (place, url, message) in enumerate(_stream(connection, "old_responses"), 1):
        if (document := _read(url, message)) and NOARCHIVE in document.reservations:
            dropped += connection.execute(_SQL["drop_old_response"], [place]).rowcount
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            inform(f"Upgrading the repository: {done:,} earlier versions checked for noarchive.")
            reported = time.monotonic()
    return dropped


def _read(url: str, message: bytes) -> Document | None:
    try:
        return read_response(Response.from_message(url, zstd.decompress(message)))[0]
    except Exception:  # one odd response must not lock the curator out of the repository
        return None


class _Rereader:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._robots = functools.lru_cache(_CACHED_ORIGINS)(self._stored_robots)
        self._hashes: dict[object, str] = {}  # of the latest text only
        self.unreadable = 0

    def _stored_robots(self, origin: str) -> Robots | None:
        return next((Robots(body) for (body,) in self._connection.execute(_SQL["robots"], [origin])), None)

    def new_columns(self, page: _StoredPage) -> dict[str, Any]:
        old, fresh = page.document, _read(page.url, page.message) if page.message else None
        self.unreadable += bool(page.message and not fresh)
        if fresh and not page.is_rendered and _is_same_page(old, fresh):
            new = replace(fresh, title=old.title, text=old.text, boilerplate=transfer_boilerplate(fresh, old.text))
            own_hash = content_hash(fresh)  # what a crawl would give the page today, so that it knows a copy
            is_current = new == fresh and _has_links(page, fresh)
        else:
            new = replace(old, language=language_of(old.language, old.main_text))
            new = replace(new, metadata=fresh.metadata, reservations=fresh.reservations) if fresh else new
            own_hash, is_current = content_hash(old), False
        if page.text_hash not in self._hashes:  # copies stay copies
            self._hashes = {page.text_hash: own_hash}
        has_new_marks = new.boilerplate != old.boilerplate

        robots = self._robots(origin_of(page.url))
        reservations = new.reservations.union(robots.reservations(page.url) if robots else ())
        record = replace(new, text="", links=[], reservations=reservations)
        return page_row(page.url, record, "", 0, fingerprint(new) if has_new_marks else None)._asdict() | {
            "id": page.id,
            "content_hash": self._hashes[page.text_hash],
            "has_response": fresh is not None,
            "has_new_marks": has_new_marks,
            "is_outdated": not is_current or own_hash != self._hashes[page.text_hash],
        }


def _is_same_page(stored: Document, fresh: Document) -> bool:
    """Not so if scripts made the stored text. The shells of a site's pages would then all be copies of each other."""
    if stored.text == fresh.text:
        return True
    words = set(_WORD.findall(stored.main_text))
    return len(words.intersection(_WORD.findall(fresh.text))) >= _LEAST_SHARED * len(words)


def _has_links(page: _StoredPage, fresh: Document) -> bool:
    wanted = {link.url for link in fresh.links} | ({fresh.metadata.canonical_url or page.url} - {page.url})
    return set(map(key_of, wanted)) == set(page.link_ids)
