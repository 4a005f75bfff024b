"""Adds a domain, from keywords and example pages or from a starter, and removes one."""

import secrets
from pathlib import Path

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from crawler.commands.arguments import typed_url
from crawler.commands.setup import domains
from crawler.commands.setup.draft import draft, draft_from_picked, examples_to_pick_from
from crawler.commands.setup.draft_blocks import ExamplePage, block_rows
from crawler.commands.setup.init import STARTER_DOMAINS
from crawler.core.boxes import Box
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.workbench.bulk_labels import without_earlier_labels
from crawler.workbench.forms import Problems, beside
from crawler.workbench.jobs import Done, FieldError
from crawler.workbench.rendering import link
from crawler.workbench.request_context import Context, RequestContext
from crawler.workbench.state import Sketch

router = APIRouter(prefix="/setup")

_MOST_EXAMPLES = 20


@router.get("")
def new_domain(context: Context) -> Response:
    return context.render("setup.html", starters=[name for name in STARTER_DOMAINS if name not in context.domains])


def _check_name(context: RequestContext, name: str) -> None:
    if not name:
        raise InputError("Give the domain a name, such as birds.")
    if len(name) > 60:
        raise InputError("Keep the name within 60 characters.")
    domains.check_new_name(context.folder, name)


def _added(context: RequestContext, name: str, terms: int) -> Done:
    message = f"Added {name}, with {count(terms, 'term')}. Now give it seeds, the pages that its crawl starts from."
    return without_earlier_labels(context.workspace, name, Done(message, link("/setup/seeds", domain=name)))


@router.post("/starter")
def from_starter(context: Context) -> Response:
    name = context.value("starter")

    def work() -> Done:
        if name not in STARTER_DOMAINS:
            raise InputError(f"Choose one of the starters: {', '.join(STARTER_DOMAINS)}.")
        domains.add_starter(context.folder, name)
        done = Done(f"Added {name}, with its terms and seeds.", link("/setup/seeds", domain=name))
        return without_earlier_labels(context.workspace, name, done)

    return context.act("Adding the starter", "/setup", work)


@router.post("/draft")
def from_examples(context: Context) -> Response:
    name, keywords = context.value("name"), context.value("keywords").replace("\r", "")
    addresses, files = context.value("examples").split(), list(map(context.app.save, context.files("example-files")))

    def work() -> Done:
        problems, examples = Problems(), list(map(str, files))
        with problems.of("name"):
            _check_name(context, name)
        with problems.of("examples"):
            examples[:0] = dict.fromkeys(map(typed_url, addresses))  # in full, so that none can name a file
            if len(examples) > _MOST_EXAMPLES:
                raise InputError(f"Give at most {_MOST_EXAMPLES} examples. Three good ones will do.")
        if not (keywords or addresses or files):
            problems["keywords"] = "Give some keywords, example pages, or both."
        problems.check()
        if not examples:
            with beside("keywords"), domains.room_for(context.folder, name):
                terms = draft(context.workspace, name, keywords=keywords)
            return _added(context, name, len(terms))
        try:
            read = examples_to_pick_from(context.workspace, name, examples)
        except InputError as error:
            field = "example-files" if str(error).startswith(tuple(map(str, files))) else "examples"
            raise FieldError({field: str(error)}) from None
        context.app.sketches[name] = Sketch(name, keywords, read, secrets.token_hex(4))
        return Done("The examples are read. Untick what is off the subject.", link("/setup/blocks", name=name))

    return context.act("Reading the examples" if addresses or files else "Drafting the table", "/setup", work)


def _sketch(context: RequestContext) -> Sketch:
    if (sketch := context.app.sketches.get(context.value("name"))) is None:
        raise InputError("These examples are no longer at hand. Give them again under Set up.")
    if context.value("key") not in ("", sketch.key):
        raise InputError(f"The examples of {sketch.name} have been read again. Choose their blocks under Set up.")
    return sketch


@router.get("/blocks")
def blocks(context: Context) -> Response:
    if context.value("name") in context.domains:  # as it is once the job that was begun on this page has ended
        return RedirectResponse(link("/setup/seeds", domain=context.value("name"), job=context.value("job")), 303)
    sketch = _sketch(context)
    names = {each.source: each.source if "://" in each.source else Path(each.source).name for each in sketch.examples}
    rows = block_rows(list(names), [each.page for each in sketch.examples], [], [])
    return context.render("blocks.html", sketch=sketch, names=names, rows=rows, regions=_regions)


def _regions(page: ExamplePage) -> list[tuple[int, Box]]:
    """The largest first, so that none lies under another and out of reach."""
    regions = [(number, box) for number, boxes in page.boxes.items() for box in boxes]
    return sorted(regions, key=lambda region: -region[1].width * region[1].height)


@router.get("/blocks/picture")
def picture(context: Context) -> Response:
    views = {str(place): each.page.view for place, each in enumerate(_sketch(context).examples, start=1)}
    if (view := views.get(context.value("example"))) is None:
        raise InputError("This example has no picture.")
    return Response(view.picture, media_type="image/jpeg")


@router.post("/blocks")
def from_blocks(context: Context) -> Response:
    sketch, keywords, ticked = _sketch(context), context.value("keywords").replace("\r", ""), context.values("block")

    def work() -> Done:
        with beside("keywords"), domains.room_for(context.folder, sketch.name):
            terms = draft_from_picked(context.workspace, sketch.name, keywords, sketch.examples, ticked)
        context.app.sketches.pop(sketch.name, None)
        done = _added(context, sketch.name, len(terms))
        if any("://" in each.source for each in sketch.examples):
            return done._replace(message=f"Added {sketch.name}, with {len(terms):,} terms. Its examples are its seeds.")
        return done

    return context.act("Drafting the table", link("/setup/blocks", name=sketch.name), work)


@router.post("/remove")
def remove(context: Context) -> Response:
    name = context.domain

    def work() -> Done:
        if context.domains == [name] and context.app.crawls.running:  # with no domain there is no Monitor
            raise InputError("Stop the crawl under Monitor before you remove the last domain.")
        shares = domains.remove_domain(context.folder, name)
        for kept in (context.app.candidates, context.app.suggestions):  # or a new domain of this name would get them
            kept.pop(name, None)
        along = f" and its {'shares' if shares[1:] else 'share'} of the crawl" if shares else ""
        return Done(f"Removed {name}{along}.", "/")

    return context.act(f"Removing {name}", context.link("/setup/seeds"), work)
