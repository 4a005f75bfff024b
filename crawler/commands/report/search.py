"""`search`: ranked search of the repository."""

import calendar
import re
from datetime import date

from crawler.commands.arguments import Names, checked_top, listed
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.results import SearchRows
from crawler.publish.exports.request import checked_filter
from crawler.store.repository import search_index


def search(
    workspace: Workspace,
    query: str = "",
    *,
    domain: Names = None,
    meta_domain: Names = None,
    concept: str | None = None,
    min_score: float | None = None,
    tag: Names = None,
    language: Names = None,
    published_from: date | str | None = None,
    published_to: date | str | None = None,
    expand: bool = True,
    top: int | None = 10,
    offset: int = 0,
) -> SearchRows:
    top, dates = checked_top(top), (day_of(published_from), day_of(published_to, is_last=True))
    with workspace.database().open() as connection:
        wanted = checked_filter(workspace.known_domains(connection), listed(domain), listed(meta_domain), min_score)
        domains = [name for name, extension in wanted.parts if extension is None]
        meta_domains = [f"{name}/{extension}" for name, extension in wanted.parts if extension is not None]
        search_index.update_index(connection)
        question = search_index.Question(
            query, domains, meta_domains, concept, min_score, expand, listed(tag), listed(language), *dates
        )
        rows = search_index.search(connection, question, top, offset)
        return SearchRows(rows, search_index.suggestion(connection, query))


def day_of(given: date | str | None, *, is_last: bool = False) -> date | None:
    """A year or a month stands for its first day, or its last."""
    if given is None:
        return None
    if isinstance(given, date):
        return date(given.year, given.month, given.day)  # it may be a datetime
    try:
        if found := re.fullmatch(r"(\d{4})(?:-(\d\d?))?", text := str(given).strip()):
            year, month = int(found[1]), int(found[2] or (12 if is_last else 1))
            return date(year, month, calendar.monthrange(year, month)[1] if is_last else 1)
        return date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text[:80]!r} is no date. Write one such as 2024-05-31, 2024-05 or 2024.") from None
