"""Search with facets."""

import re
from typing import NamedTuple

from fastapi import APIRouter
from starlette.responses import Response

from crawler.commands.report.search import day_of
from crawler.core.results import Rows
from crawler.store.repository import search_index
from crawler.store.server.database import Connection
from crawler.workbench.jobs import Figure
from crawler.workbench.pages import shared
from crawler.workbench.request_context import Context

router = APIRouter(prefix="/explore")

_RESULTS = 10
_FACET_VALUES = 12  # concepts, and tags
_FILTERS = ("in", "meta", "language", "from", "to")  # not "domain", which follows the curator from page to page
_COMBINED = ("concept", "tag")  # a page must have every one that is chosen


class Answer(NamedTuple):
    hits: Rows
    facets: Rows
    suggestion: str | None
    total: int
    page: int
    last_page: int


@router.get("")
def search(context: Context) -> Response:
    wanted_page = context.page_number()
    single = {name: context.value(name) for name in ("q", "literal", *_FILTERS)}
    several = {name: list(dict.fromkeys(filter(None, map(str.strip, context.values(name))))) for name in _COMBINED}

    def update(connection: Connection) -> bool:
        search_index.update_index(connection)
        return True

    def ask(connection: Connection) -> Answer:
        question = search_index.Question(
            single["q"],
            domain=single["in"] or None,
            meta_domain=single["meta"] or None,
            concept=several["concept"],
            expand=not single["literal"],
            language=single["language"] or None,
            published_from=day_of(single["from"] or None),
            published_to=day_of(single["to"] or None, is_last=True),
            every_tag=several["tag"],
        )
        facets = search_index.facets(connection, question, _FACET_VALUES)
        total = sum(row["pages"] for row in facets if row["facet"] == "total")
        last_page = max(total - 1, 0) // _RESULTS + 1
        page = min(wanted_page, last_page)
        hits = search_index.search(connection, question, _RESULTS, (page - 1) * _RESULTS)
        for hit in hits:
            hit["snippet"] = re.split("«([^«»]*)»", hit["snippet"])  # matches stand at the odd places
        return Answer(hits, facets, search_index.suggestion(connection, single["q"]), total, page, last_page)

    found = context.read_figure("index", "Updating the search index", update)
    if found.value and (context.crawl_state.is_crawling or not found.is_due):
        stamp = (found.job.ended and found.job.id, shared.labels_stamp(context))
        key = ("search", *single.values(), *map(tuple, several.values()), wanted_page)
        found = context.read_figure(key, "Searching", ask, stamp)
    else:
        found = Figure(None, found.is_due, found.job)
    filters = [(name, single[name]) for name in _FILTERS if single[name]]
    filters += [(name, value) for name in _COMBINED for value in several[name]]
    return context.render("search.html", found=found, chosen=single | several, filters=filters)
