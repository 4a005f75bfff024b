"""Search with facets, and exports."""

import re
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from crawler.commands.report.export import export
from crawler.commands.report.search import day_of
from crawler.commands.setup.seed_lists import file_stem
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.core.results import Rows
from crawler.inputs.tables import parse_weight
from crawler.publish.exports.request import RESERVATIONS, checked_filter
from crawler.store.repository import search_index
from crawler.store.server.database import Connection
from crawler.workbench.forms import Problems
from crawler.workbench.jobs import Done, Figure, report
from crawler.workbench.request_context import Context, RequestContext
from crawler.workbench.state import Export

router = APIRouter(prefix="/explore")

_RESULTS = 10
_CONCEPTS = 12
_FILTERS = ("in", "meta", "concept", "tag", "language", "from", "to")


class Format(NamedTuple):
    name: str
    ending: str
    title: str
    use: str


_FORMATS = {
    "csv": Format("csv", "csv", "CSV", "For a spreadsheet"),
    "jsonl": Format("jsonl", "jsonl", "JSON Lines", "Text and scores, a page on each line"),
    "parquet": Format("parquet", "parquet", "Parquet", "For data frames"),
    "markdown": Format("markdown", "zip", "Markdown", "The main text, a file for each page, in a zip file"),
    "warc": Format("warc", "warc.gz", "WARC", "The original responses, for a web archive"),
    "dc": Format("dc", "xml", "Dublin Core", "Records for a catalogue"),
    "rdf": Format("rdf", "ttl", "RDF", "Pages linked to your concepts, as Turtle"),
    "graphml": Format("graphml", "graphml", "GraphML: the RPaG", "For Gephi or Cytoscape"),
    "rpat": Format("graphml", "graphml", "GraphML: an RPaT", "The tree of one domain"),
}


@router.get("")
def search(context: Context) -> Response:
    page = context.page_number()
    # The facet is "in", since "domain" follows the curator from page to page.
    chosen = {name: context.value(name) for name in ("q", "literal", *_FILTERS)}

    def update(connection: Connection) -> bool:
        search_index.update_index(connection)
        return True

    def ask(connection: Connection) -> tuple[Rows, Rows, str | None]:
        domain, meta_domain, concept, tag, language, first, last = (chosen[name] or None for name in _FILTERS)
        dates, expand = (day_of(first), day_of(last, is_last=True)), not chosen["literal"]
        question = search_index.Question(chosen["q"], domain, meta_domain, concept, None, expand, tag, language, *dates)
        hits = search_index.search(connection, question, _RESULTS, (page - 1) * _RESULTS)
        for hit in hits:
            hit["snippet"] = re.split("«([^«»]*)»", hit["snippet"])  # matches stand at the odd places
        return (
            hits,
            search_index.facets(connection, question, _CONCEPTS),
            search_index.suggestion(connection, chosen["q"]),
        )

    found = context.read_figure("index", "Updating the search index", update)
    if found.value and (context.crawl_state.is_crawling or not found.is_due):
        stamp = found.job.ended and found.job.id
        found = context.read_figure(("search", *chosen.values(), page), "Searching", ask, stamp)
    else:
        found = Figure(None, found.is_due, found.job)
    return context.render("search.html", found=found, chosen=chosen, page=page, per_page=_RESULTS)


@router.get("/export")
def exports(context: Context) -> Response:
    return context.render("export.html", formats=_FORMATS, reservations=RESERVATIONS, latest=context.app.export)


def _least_score(context: RequestContext) -> float | None:
    try:
        return parse_weight(context.value("min-score"), "", "") if context.value("min-score") else None
    except InputError:
        raise InputError("Give a number, such as 0.8, or nothing.") from None


@router.post("/export")
def write_export(context: Context) -> Response:
    key, only, since = context.choice("format", _FORMATS), context.value("only"), context.value("since")
    form, reserved = _FORMATS[key], context.value("reserved") or None

    def work() -> Done:
        problems = Problems({"only": "Choose the domain whose tree you want."} if key == "rpat" and not only else {})
        with problems.of("min-score"):
            least = _least_score(context)
        with problems.of("since"):
            checked_filter((), (), (), None, since or None, None)
        problems.check()
        path = context.app.new_folder() / f"{file_stem(only) or 'repository'}.{form.ending}"
        report(f"Writing {path.name}.")
        domains, tree = [only] if only else [], only if key == "rpat" else None
        (row,) = export(
            context.workspace,
            path,
            format=form.name,
            min_score=least,
            since=since or None,
            domain=domains,
            tree=tree,
            exclude_reserved=reserved,
        )
        context.app.replace_export(Export(path, row["pages"], path.stat().st_size, row["left"], row["left_file"]))
        left_out = f" Left out {count(row['reserved'], 'page')} with reservations." if reserved else ""
        return Done(f"Exported {count(row['pages'], 'page')}.{left_out}")

    return context.act("Exporting", context.link("/explore/export"), work, changes=False)


@router.get("/export/{key}")
def download(context: Context, key: str) -> Response:
    latest = context.app.export
    if latest is None or latest.path.parent.name != key:
        raise HTTPException(404, "Only the latest export is kept. Export it again.")
    path = Path(latest.left_file) if latest.left_file and context.value("left") else latest.path
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")
