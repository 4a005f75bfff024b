"""Adds a domain from an ontology file, of which the curator ticks the subtrees and languages."""

import re
import secrets
import shutil
from collections.abc import Sequence

from fastapi import APIRouter
from starlette.responses import Response

from crawler.commands.setup import domains
from crawler.core.errors import InputError
from crawler.core.messages import count, warn
from crawler.ontology.archives import stem_of
from crawler.workbench.bulk_labels import without_earlier_labels
from crawler.workbench.forms import Shown, beside
from crawler.workbench.jobs import Done, FieldError
from crawler.workbench.rendering import link
from crawler.workbench.request_context import Context, RequestContext
from crawler.workbench.state import Upload
from crawler.workbench.tree_rows import AT_A_TIME, Unfolded, rows_in

router = APIRouter(prefix="/ontology")

_KEPT = 3  # uploads, each of which holds a whole tree in memory
_LONGEST_NAME = 60


def _next(context: RequestContext) -> str:
    """Only a path of the workbench."""
    return path if re.fullmatch(r"/(?!/)[\w/?=&%+.~-]*", path := context.value("next"), re.ASCII) else ""


@router.get("/new")
def choose_file(context: Context) -> Response:
    return context.render("ontology_file.html", next=_next(context), is_gone=False)


@router.post("/new")
def read_file(context: Context) -> Response:
    files, following = list(map(context.app.save, context.files("ontology")[:1])), _next(context)

    def work() -> Done:
        from crawler.ontology.overview import read_overview  # slow to load

        if not files:
            raise FieldError({"ontology": "Choose an ontology file."})
        try:
            with beside("ontology"):
                overview = read_overview(files[0], warn)
        except InputError:
            shutil.rmtree(files[0].parent)
            raise
        key, uploads = secrets.token_hex(8), context.app.uploads
        uploads[key] = Upload(files[0], overview)
        for old in list(uploads)[:-_KEPT]:
            shutil.rmtree(uploads.pop(old).path.parent)
        return Done("", link("/ontology/parts", upload=key, next=following))

    return context.act("Reading the ontology", link("/ontology/new", next=following), work, changes=False)


def _ticked(upload: Upload, values: list[str]) -> list[int]:
    """Without those that another tick covers."""
    tree = upload.overview.tree
    numbers = {int(each) for each in values if re.fullmatch(r"[0-9]{1,9}", each)}
    heads: list[int] = []
    for place in sorted((each for each in numbers if each < len(tree.entries)), key=lambda each: -tree.sizes[each]):
        if tree.above([place]).isdisjoint(heads):
            heads.append(place)
    return heads


def _default_name(upload: Upload, ticked: list[int]) -> str:
    tree = upload.overview.tree
    words = tree.entries[ticked[0]].label if ticked else stem_of(upload.path)
    return " ".join(words.replace("/", " ").split())[:_LONGEST_NAME].strip()


@router.get("/parts")
def choose_parts(context: Context) -> Response:
    if (upload := context.app.uploads.get(context.value("upload"))) is None:
        return context.render("ontology_file.html", next=_next(context), is_gone=True)
    tree, languages = upload.overview
    refused, unfolded, wanted = Shown(context.job).typed, Unfolded(context, tree), context.value("find")
    ticked = _ticked(upload, refused.get("tick") or context.values("tick"))
    for place in [] if wanted else ticked:
        unfolded.reveal(tree.path(place))
    if context.value("search") or context.value("whole"):
        unfolded.open, wanted = set(), "" if context.value("whole") else wanted
    found = tree.find(wanted) if wanted else None

    def in_order(places: Sequence[int]) -> Sequence[int]:
        """A long list is mostly single concepts, among which the few branches would be lost."""
        return places if len(places) <= AT_A_TIME else sorted(places, key=lambda place: -tree.sizes[place])

    listing = unfolded.listing(in_order(tree.tops) if found is None else found, in_order)
    first_rows = {row.place: row.key for row in reversed(list(rows_in(listing)))}
    codes = refused.get("language") or context.values("language")
    return context.render(
        "ontology_parts.html",
        upload=upload,
        tree=tree,
        listing=listing,
        unfolded=unfolded,
        wanted=wanted,
        found=found,
        ticked=ticked,
        first_rows=first_rows,
        chosen=tree.below(ticked),
        codes=codes or [each.code for each in languages if each.is_default],
        default_name=_default_name(upload, ticked),
        next=_next(context),
    )


@router.post("/parts")
def add_domain(context: Context) -> Response:
    key, following = context.value("upload"), _next(context)
    upload, name = context.app.uploads.get(key), context.value("name")
    ticks, codes = context.values("tick"), context.values("language")

    def work() -> Done:
        if upload is None:
            raise InputError("Nothing was added.")
        tree, languages = upload.overview
        ticked = _ticked(upload, ticks)
        domain = name or _default_name(upload, ticked)
        with beside("name"):
            if len(domain) > _LONGEST_NAME:
                raise InputError(f"Keep the name within {_LONGEST_NAME} characters.")
            domains.check_new_name(context.folder, domain)
        if not (chosen := [each for each in languages if each.code in codes]):
            raise FieldError({"language": "Tick at least one language."})
        is_default = chosen == [each for each in languages if each.is_default]
        subtree, tags = [tree.entries[each].iri for each in ticked], [] if is_default else [e.code for e in chosen]
        tables = domains.add_from_ontology(context.folder, domain, upload.path, subtree, tags)
        message = f"Added {domain}, with {count(len(tables.terms), 'term')}."
        advice = "" if following else " Now give it seeds, the pages that its crawl starts from."
        done = Done(message + advice, link(following or "/setup/seeds", domain=domain))
        return without_earlier_labels(context.workspace, domain, done)

    return context.act("Compiling the ontology", link("/ontology/parts", upload=key, next=following), work)
