"""Writes exports, and serves the latest ones."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from crawler.commands.report.export import export
from crawler.commands.setup.seed_lists import file_stem
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.inputs.tables import parse_weight
from crawler.publish.exports.request import RESERVATIONS, checked_filter
from crawler.workbench.forms import Problems
from crawler.workbench.jobs import Done, report
from crawler.workbench.request_context import Context, RequestContext
from crawler.workbench.state import KEPT_EXPORTS, Export

router = APIRouter(prefix="/explore/export")

_FIELDS = ("format", "only", "min-score", "since", "reserved")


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
def exports(context: Context) -> Response:
    return context.render(
        "export.html", formats=_FORMATS, reservations=RESERVATIONS, exports=context.app.exports, kept=KEPT_EXPORTS
    )


def _least_score(context: RequestContext) -> float | None:
    try:
        return parse_weight(context.value("min-score"), "", "") if context.value("min-score") else None
    except InputError:
        raise InputError("Give a number, such as 0.8, or nothing.") from None


@router.post("")
def write_export(context: Context) -> Response:
    key, only, since = context.choice("format", _FORMATS), context.value("only"), context.value("since")
    form, reserved = _FORMATS[key], context.value("reserved") or None
    as_chosen = context.link("/explore/export", **{name: context.value(name) for name in _FIELDS})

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
        made_at = datetime.now()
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
        holds = [
            only or "All domains",
            f"a score of at least {least:g}" if least is not None else "",
            f"new or changed since {since}" if since else "",
            f"without {count(row['reserved'], 'page')} marked {'as reserved' if reserved == 'all' else reserved}"
            if reserved
            else "",
        ]
        pages, missing = row["pages"], row["without_response"]
        context.app.keep_export(
            Export(
                path,
                made_at,
                form.title,
                ", ".join(filter(None, holds)),
                pages,
                missing,
                path.stat().st_size,
                row["left"],
                row["left_file"],
            )
        )
        written = f"only {pages:,} of {count(pages + missing, 'page')}" if missing else count(pages, "page")
        left_out = f" Left out {count(row['reserved'], 'page')} with reservations." if reserved else ""
        return Done(f"Exported {written}.{left_out}", as_chosen)

    return context.act("Exporting", context.link("/explore/export"), work, changes=False)


@router.get("/{key}")
def download(context: Context, key: str) -> Response:
    found = next((each for each in context.app.exports if each.path.parent.name == key), None)
    if found is None:
        raise HTTPException(404, "This export is no longer kept. Export it again.")
    path = Path(found.left_file) if found.left_file and context.value("left") else found.path
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")
