"""Keeps the search index up to date, and calls the database's search."""

import difflib
import re
import time
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import psycopg

from crawler.core.errors import InputError
from crawler.core.messages import inform, warn
from crawler.core.results import Rows
from crawler.core.steps import step
from crawler.store import queries
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
_MOST_CHARACTERS = 10_000  # the database reads fewer, and says so
_MOST_ROWS = 10**9
_PAGES_WORTH_TIDYING = 2_000
_SECONDS_BETWEEN_REPORTS = 3


class Question(NamedTuple):
    query: str
    domain: str | Sequence[str] | None = None
    meta_domain: str | Sequence[str] | None = None
    concept: str | Sequence[str] | None = None  # a page must mention them all
    min_score: float | None = None
    expand: bool = True
    tag: str | Sequence[str] | None = None
    language: str | Sequence[str] | None = None
    published_from: date | None = None
    published_to: date | None = None
    every_tag: Sequence[str] = ()  # a page must have all of these, and any one of `tag`


def update_index(connection: Connection) -> None:
    """Outside a transaction. It is safe beside a crawl and another search, and an interrupted one is resumed."""
    left = total = update_names(connection)
    reported = time.monotonic()
    while left:
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            inform(f"Updating the search index: {max(total - left, 0):,} of {total:,} pages.")
            reported = time.monotonic()
        (left,) = one_row(connection, _SQL["catch_up"])
    if total >= _PAGES_WORTH_TIDYING:
        connection.execute(_SQL["tidy"])


def update_for_readers(connection: Connection) -> None:
    """After a change of the repository. Without readers the next search does this, so the change is no slower."""
    if one_row(connection, _SQL["has_readers"])[0]:
        update_index(connection)


def update_names(connection: Connection) -> int:
    """The part of `update_index` that `concepts_chosen` needs. Returns how many pages are still to be indexed."""
    if not one_row(connection, _SQL["may_update"])[0]:
        _run(connection, "prepare", [], "")  # which says so if the index is behind
        return 0
    with step("Updating the search index"):
        return int(one_row(connection, _SQL["plan"])[0])


def concepts_chosen(connection: Connection, name: str, domain: str) -> list[int]:
    """What the filter `concept` would take this name for."""
    (row,) = _run(connection, "concepts_chosen", [_storable(name), [domain]], name)
    return list(row["ids"])


def search(connection: Connection, question: Question, limit: int | None, offset: int) -> Rows:
    """In the index as it stands."""
    counts = [None if count is None else max(-1, min(count, _MOST_ROWS)) for count in (limit, offset)]
    return _ask(connection, "search", question, counts)


def suggestion(connection: Connection, query: str) -> str | None:
    """The query with its spelling corrected, if no page has one of its words and some page has a similar one."""
    (corrected,) = one_row(connection, _SQL["suggestion"], [_storable(query)])
    return corrected and str(corrected)


def facets(connection: Connection, question: Question, most_values: int) -> Rows:
    """Rows of facet (total, domain, meta_domain, concept or tag), value, pages, is_estimate and label."""
    return _ask(connection, "facets", question, [most_values])


def _storable(text: str) -> str:
    return _UNSTORABLE.sub(" ", text[:_MOST_CHARACTERS])


def _names(given: str | Sequence[str] | None) -> list[str]:
    return list(map(_storable, [given] if isinstance(given, str) else given or ()))


def _ask(connection: Connection, name: str, question: Question, counts: Sequence[int | None]) -> Rows:
    query, domain, meta_domain, concept, min_score, expand, tag, language, first_day, last_day, every_tag = question
    concepts = _names(concept)
    wanted: list[object] = [_names(domain), _names(meta_domain), concepts, min_score]
    wanted += [_names(tag), _names(language), first_day, last_day, _names(every_tag)]
    return _run(connection, name, [_storable(query), *wanted, expand, *counts], concepts[-1] if concepts else "")


def _run(connection: Connection, name: str, values: Sequence[object], concept: str) -> Rows:
    """Passes on the database's warnings, and what it says of bad arguments."""

    def pass_on(notice: psycopg.errors.Diagnostic) -> None:
        warn(notice.message_primary or "")

    connection.add_notice_handler(pass_on)
    try:
        with connection.transaction():
            cursor = connection.execute(_SQL[name], values)
    except psycopg.errors.InvalidParameterValue as error:
        hint = _similar_label(connection, concept) if error.diag.message_detail == "unknown" else ""
        raise InputError(f"{error.diag.message_primary}.{hint}") from None
    finally:
        connection.remove_notice_handler(pass_on)
    return Rows([column.name for column in cursor.description or ()], cursor)


def _similar_label(connection: Connection, concept: str) -> str:
    typed = _storable(concept).strip()[:200].lower()
    labels = {label.lower(): label for (label,) in connection.execute(_SQL["similar_labels"], {"name": typed})}
    return "".join(f" Did you mean '{labels[near]}'?" for near in difflib.get_close_matches(typed, labels, 1, 0.75))
