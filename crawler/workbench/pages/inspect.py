"""One page and its reasons; labels and tags; steps forward and backward."""

from collections.abc import Sequence
from functools import partial

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from crawler.commands.arguments import typed_url
from crawler.commands.crawl.prioritise_links import prioritise_links
from crawler.commands.tune import limits
from crawler.commands.tune.explain import explain_url
from crawler.commands.tune.label import label
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.core.records import Document
from crawler.core.results import Rows
from crawler.core.urls import key_of
from crawler.inputs.labels import Label, split_tags, verdicts
from crawler.publish.analyses import related_pages
from crawler.store.frontier.control import take_control
from crawler.store.repository import analyses, concept_pages, neighbours, reports, versions, workbench
from crawler.store.server.database import Connection
from crawler.workbench.forms import beside
from crawler.workbench.highlighting import marked
from crawler.workbench.jobs import Done, Figure, report
from crawler.workbench.pages import shared
from crawler.workbench.rendering import short
from crawler.workbench.request_context import Context, RequestContext

router = APIRouter(prefix="/inspect")

_LISTED = 25
_QUEUE = 100
_ROUND = 5  # labels
_VERDICTS = {"relevant": True, "irrelevant": False}


def _queue(context: RequestContext) -> Figure:
    """The pages to label next. They are chosen anew after each round, so that the list holds still in between."""
    name, said = context.domain, list(context.verdicts.items())
    known = tuple(said[: len(said) - len(said) % _ROUND])

    def find(connection: Connection) -> list[workbench.ListedPage]:
        labels = [Label(url, name, is_relevant) for url, is_relevant in known]
        with reports.snapshot(connection):
            active = versions.domains_in_force(connection)
            found = limits.gather(connection, [each for each in active if each.name == name], labels, active)
            return workbench.pages_by_id(connection, name, [page for each in found for page in each.offers(_QUEUE)])

    return context.read_figure(("queue", name), "Finding the borderline pages", find, known)


@router.get("")
def borderline(context: Context) -> Response:
    said, problem = context.verdicts, None
    if url := context.value("url"):
        try:
            typed_url(url)
            return RedirectResponse(context.link("/inspect/page", url=url), 303)
        except InputError as error:
            problem = str(error)
    queue, latest = _queue(context), list(said)[: -_LISTED - 1 : -1]
    return context.render(
        "inspect.html",
        queue=queue,
        waiting=[page for page in queue.value or [] if page.url not in said][:_LISTED],
        said=said,
        latest=latest,
        stored=workbench.pages(context.connection, context.domain, latest),
        limit=context.limits.get(context.domain),
        problem=problem,
    )


@router.get("/page")
def page(context: Context) -> Response:
    name, connection = context.domain, context.connection
    with reports.snapshot(connection, reads_frontier=True):
        explanation = explain_url(connection, context.value("url"), context.settings, with_matches=False)
        stored = neighbours.page(connection, explanation.url)
        concepts = concept_pages.of_page(connection, name, key_of(stored[0])) if stored else []
        in_force = next((each for each in versions.domains_in_force(connection) if each.name == name), None)
    url = explanation.url
    return context.render(
        "page.html",
        explanation=explanation,
        reasons=next((each for each in explanation.domains if each.domain == name), None),
        text=stored and marked(stored[1], in_force),
        facts=stored and _facts(stored[1]),
        concepts=concepts,
        verdict=context.verdicts.get(url),
        label=_label_of(context.labels, url, name),
        following=_next_in_queue(context, url) if context.value("queue") else None,
        related=_related(context, url) if stored else None,
    )


def _facts(document: Document) -> dict[str, str]:
    declared = document.metadata
    facts = {
        "Author" if len(declared.authors) == 1 else "Authors": "; ".join(declared.authors),
        "Published": declared.published,
        "Modified": declared.modified,
        "Site": declared.site_name,
        "Language": document.language,
        "Description": declared.description,
        "Canonical URL": declared.canonical_url,
        "Reservations": ", ".join(sorted(document.reservations)),
    }
    return {name: str(value) for name, value in facts.items() if value}


def _next_in_queue(context: RequestContext, url: str) -> str:
    queue = _queue(context).value or []
    place = next((number for number, each in enumerate(queue, 1) if each.url == url), 0)
    ahead = [each.url for each in queue[place:] if each.url not in context.verdicts]
    return context.link("/inspect/page", url=ahead[0], queue=1) if ahead else context.link("/inspect")


def _label_of(labels: Sequence[Label], url: str, domain: str) -> Label:
    own = [each for each in labels if each.url == url and each.domain in (domain, "")]
    tags = split_tags(tag for each in own for tag in each.tags)
    return Label(url, domain, None, any(each.excluded for each in own), tags)


def _related(context: RequestContext, url: str) -> Figure | None:
    name = context.domain
    if (page_id := analyses.domains_of(context.connection, url).get(name)) is None:
        return None
    ranks = shared.hubs(context)
    if ranks.value is None:
        return ranks

    def find(connection: Connection) -> Rows:
        return related_pages(connection, name, page_id, "companion", shared.TOP)

    stamp = ranks.job.ended and ranks.job.id
    return context.read_figure(("related", name, key_of(url)), "Finding related pages", find, stamp)


def _own_page(context: RequestContext) -> str:
    return context.link("/inspect/page", url=context.value("url"), queue=context.value("queue"))


@router.post("/label")
def save_label(context: Context) -> Response:
    """Tags that were typed are kept with whichever button is pressed."""
    name, url, mark = context.domain, context.value("url"), context.value("mark")
    following = context.value("next") if context.value("next").startswith("/inspect") else None
    title = short(context.value("title") or url, 60)
    relabel = partial(label, context.workspace, url, domain=name)

    def work() -> Done:
        with beside("tags"):
            tags, before = (set(split_tags([context.value(field)])) for field in ("tags", "was:tags"))
        if before - tags:
            relabel(untag=sorted(before - tags))
        if tags - before:
            relabel(tags=sorted(tags - before))
        if mark in _VERDICTS:
            relabel(relevant=_VERDICTS[mark])
            return Done(f"Labelled “{title}” {mark}.", following)
        if mark == "exclude":
            relabel(exclude=True)
            return Done(f"This page is kept out of {name}.")
        if mark == "include":
            return _let_back_in(context, url)
        if mark == "clear":
            return _clear(context, url)
        return Done("Saved its tags.")

    return context.act("Labelling", _own_page(context), work)


def _labels_now(context: RequestContext, url: str) -> list[Label]:
    return [each for each in context.app.read(context.workspace.labels) if each.url == url]


def _let_back_in(context: RequestContext, url: str) -> Done:
    """Into this domain alone. An exclusion from every domain becomes one from each of the others."""
    name, relabel = context.domain, partial(label, context.workspace, url)
    is_everywhere = any(each.excluded and not each.domain for each in _labels_now(context, url))
    others = [each for each in context.domains if each != name and is_everywhere]
    relabel(domain=None if is_everywhere else name, exclude=False)
    for other in others:
        relabel(domain=other, exclude=True)
    if _label_of(_labels_now(context, url), url, name).excluded:
        raise InputError("A colleague has excluded this page too, so it stays out. Try again to lift that as well.")
    rest = f" It stays out of {', '.join(others)}." if others else ""
    return Done(f"This page is no longer kept out of {name}.{rest}")


def _clear(context: RequestContext, url: str) -> Done:
    """What the page shows may come from a label for every domain, which clearing this domain's would leave."""
    name, relabel = context.domain, partial(label, context.workspace, url, domain=context.domain)
    relabel(clear=True)
    left = _label_of(_labels_now(context, url), url, name)
    if left.tags:
        relabel(untag=left.tags)
    if left.excluded:
        _let_back_in(context, url)
    if url in verdicts(_labels_now(context, url), name):
        raise InputError(f"Its verdict is a colleague's, or is for every domain. Give one for {name} to overrule it.")
    return Done(f"Cleared its label in {name}.")


@router.post("/step")
def crawl_from(context: Context) -> Response:
    name, url, backward = context.domain, context.value("url"), context.value("way") == "backward"
    crawls, edited = context.app.crawls, context.edited

    def work() -> Done:
        context.refuse_during_a_crawl()
        crawls.check_can_resume(edited)
        with crawls.paused() as pause, take_control(context.workspace.database()) as control:
            report("Looking through the links.")
            result = prioritise_links(control, context.folder, name, url, backward=backward)
            tried = workbench.crawl_state(control.connection).tried
        if result.links and not pause.was_running:
            crawls.start(max(tried, 1))  # with no budget left, it fetches these alone
        whose = f"{count(len(result.origins), 'page')} linking there" if backward else "that page"
        seeds = f" {count(len(result.seeds), 'seed')} had to be added to reach them." if result.seeds else ""
        verb = "Queued" if pause.was_running and not pause.resumes else "Crawling"
        return Done(f"{verb} {count(result.links, 'new link')} of {whose}.{seeds}", context.link("/monitor"))

    return context.act("Steering the crawl", _own_page(context), work)
