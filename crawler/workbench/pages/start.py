"""The guided start, after a subject and seeds: a contact address, a trial crawl, and a limit from judged pages."""

from typing import NamedTuple

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from crawler.commands.tune import checked_edits, limits
from crawler.commands.tune.rescore import rescore
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.core.results import LimitProposal
from crawler.inputs.tables import parse_weight
from crawler.store.repository import lookup, reports, versions
from crawler.store.server.database import Connection
from crawler.workbench.bulk_labels import label_all
from crawler.workbench.forms import beside, whole_number
from crawler.workbench.jobs import Done, FieldError, report
from crawler.workbench.pages import seeds, settings, shared
from crawler.workbench.request_context import Context

router = APIRouter(prefix="/start")

_TRIAL_PAGES, _LARGEST_TRIAL = 100, 1_000
_ROUND, _ENOUGH = 5, 20  # pages to judge at a time, and in all
_OPENING, _SHORTEST_PARAGRAPH = 400, 150  # characters
_MOST_PASSED = 100  # pages that the curator could not judge, which the address remembers


class Offer(NamedTuple):
    id: int
    url: str
    title: str
    opening: str


class Round(NamedTuple):
    proposal: LimitProposal
    offers: list[Offer]


@router.get("")
def next_step(context: Context) -> Response:
    """The first step that is still to be done."""
    own, project = context.settings.domains[context.domain], context.settings
    done = {
        "/setup/seeds": own.seeds or project.crawl.seeds or project.crawl.search_hosts,
        "/start/contact": project.fetch.contact or context.crawl_state.run,
        "/start/trial": context.crawl_state.pages and not context.crawl_state.is_crawling,
    }
    return RedirectResponse(context.link(next((path for path in done if not done[path]), "/start/limit")), 303)


@router.get("/contact")
def contact(context: Context) -> Response:
    return context.render("start_contact.html", values=settings.shown_values(context.settings))


@router.post("/contact")
def save_contact(context: Context) -> Response:
    typed, then = settings.changed_fields(context, ["contact", "proxy"]), context.link("/start/trial")
    is_anonymous, has_contact = bool(context.value("anonymous")), bool(context.value("contact"))

    def work() -> Done:
        if not (has_contact or is_anonymous):
            raise FieldError({"contact": "Give an address, or choose to go on without one."})
        settings.save_fields(context, typed)
        return Done("", then)

    return context.act("Saving the address", context.link("/start/contact"), work)


@router.get("/trial")
def trial(context: Context) -> Response:
    crawls, state = context.app.crawls, context.crawl_state
    is_running = bool(crawls.running) or crawls.is_paused or state.is_crawling
    return context.render(
        "start_trial.html",
        is_running=is_running,
        crawl=crawls.running,
        account=crawls.account(state.run.started_at if state.run else None),
        seeds=seeds.listed_seeds(context),
        trial_pages=_TRIAL_PAGES,
        poll=int(is_running),
    )


@router.post("/trial")
def start_trial(context: Context) -> Response:
    more, state = context.value("more"), context.crawl_state

    def work() -> Done:
        with beside("more"):
            max_pages = state.tried + whole_number(more, 1, _LARGEST_TRIAL)
        context.refuse_during_a_crawl()
        # After a trial that gave nothing, the curator has mended something, so the seeds get another chance.
        context.app.crawls.start(max_pages, ["--retry-failed"] * bool(state.run and not state.pages))
        return Done("")

    return context.act("Starting the trial", context.link("/start/trial"), work)


@router.post("/stop")
def stop_trial(context: Context) -> Response:
    def work() -> Done:
        context.app.crawls.stop()
        return Done("")

    return context.act("Stopping the trial", context.link("/start/trial"), work, changes=False)


@router.get("/limit")
def limit(context: Context) -> Response:
    name, labels, passed = context.domain, context.labels, tuple(context.values("passed")[-_MOST_PASSED:])

    def find(connection: Connection) -> Round | None:
        with reports.snapshot(connection):
            active = versions.domains_in_force(connection)
            for evidence in limits.gather(connection, [each for each in active if each.name == name], labels, active):
                ids = [page for page in evidence.offers(_ROUND + len(passed)) if str(page) not in passed][:_ROUND]
                offers = [
                    Offer(page, url, document.title, _opening(document.main_text))
                    for page, url, document in lookup.documents(connection, ids)
                ]
                return Round(evidence.proposal(), sorted(offers))  # by hash, so that the order hints at no verdict
        return None

    # The labels are in the key, so that a round that has been judged is never shown again.
    key = ("round", name, passed, shared.labels_stamp(context))
    return context.render(
        "start_limit.html",
        round=context.read_figure(key, "Choosing pages to judge", find),
        passed=passed,
        digest=context.on_file(name).digest,
        enough=_ENOUGH,
        opening=_OPENING,
    )


def _opening(text: str) -> str:
    """From the first paragraph on, since headings, captions and tables tell little."""
    lines = text.splitlines()
    first = next((number for number, line in enumerate(lines) if len(line) >= _SHORTEST_PARAGRAPH), 0)
    return " ".join(" ".join(lines[first:])[: 2 * _OPENING].split())


@router.post("/judge")
def judge(context: Context) -> Response:
    name, verdicts = context.domain, {page: context.value(f"verdict:{page}") for page in context.values("page")}
    urls = {page: context.value(f"url:{page}") for page in verdicts}
    passed = [*context.values("passed"), *(page for page, verdict in verdicts.items() if not verdict)]

    def work() -> Done:
        undos = [
            label_all(context.workspace, chosen, name, relevant=word == "relevant")
            for word in ("relevant", "irrelevant")
            if (chosen := [urls[page] for page, verdict in verdicts.items() if verdict == word])
        ]
        answers = count(sum(map(bool, verdicts.values())), "answer")

        def undo() -> str:
            for each in undos:
                each()
            return f"Took back {answers}."

        return Done(f"Saved {answers}.", undo=undo) if undos else Done("")

    return context.act("Saving your answers", context.link("/start/limit", passed=passed[-_MOST_PASSED:]), work)


@router.post("/limit")
def set_limit(context: Context) -> Response:
    name, text, shown, edited = context.domain, context.value("limit"), context.value("digest"), context.edited

    def work() -> Done:
        value = parse_weight(text, "the limit", "")
        if edited:  # a rescore would apply them unseen
            raise InputError(f"Edits of {', '.join(edited)} are not yet applied. Apply or undo them under Tune first.")
        context.refuse_during_a_crawl()
        with context.app.crawls.paused():
            checked_edits.save_edit(context.folder, name, checked_edits.Edit(sets_limit=True, limit=value), shown)
            report("Scoring the stored pages.")
            pages = next(row["pages"] for row in rescore(context.workspace, top=0) if row["domain"] == name)
        return Done(
            f"The limit of {name} is now {value:g}, and its repository has {count(pages, 'page')}. "
            "Resume the crawl to collect more.",
            context.link("/monitor"),
        )

    return context.act("Setting the limit", context.link("/start/limit"), work)
