"""Edits a domain's weights, synonyms and limit, previews the edit, and applies or undoes it."""

import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from fastapi import APIRouter
from starlette.responses import Response

from crawler.analysis.fitting import FEWEST_OF_EACH
from crawler.commands.tune import checked_edits, limits, rescore_undo
from crawler.commands.tune.rescore import rescore
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.core.records import Domain, Tables, Term
from crawler.core.results import LimitProposal, Rows
from crawler.inputs import tables, undo_copies
from crawler.inputs.settings import read_settings
from crawler.store.repository import reports, versions, workbench
from crawler.store.server.database import Connection
from crawler.text.printable import is_printable
from crawler.text.words import tidy
from crawler.workbench import charts
from crawler.workbench.forms import Problems, Shown
from crawler.workbench.jobs import Done, Figure, report
from crawler.workbench.pages import shared
from crawler.workbench.request_context import Context, RequestContext

router = APIRouter(prefix="/tune")

_SAMPLE = 5_000  # pages
_ROWS = 25
_LISTED = 20  # pages gained, pages lost, and changes that Undo would make
_CHANGES = 50  # on each page of the whole list
_one_preview_at_a_time = threading.Lock()


class Row(NamedTuple):
    term: Term
    synonyms: str
    pages: int
    is_gone: bool = False  # from the file, while the curator was editing it
    typed_synonyms: str | None = None  # of an edit that was refused


_ORDERS: dict[str, Callable[[Row], tuple[float, ...]]] = {
    "influence": lambda row: (-row.pages * abs(row.term.weight), -row.term.weight),
    "weight": lambda row: (-row.term.weight,),
    "term": lambda _: (),
}


def _own_page(context: RequestContext) -> str:
    if context.value("tab") == "concepts":
        return context.link("/tune/concepts")
    return context.link("/tune", **{name: context.value(name) for name in ("find", "order", "page")})


@router.get("")
def tune(context: Context) -> Response:
    name, connection, share = context.domain, context.connection, shared.sample_share(context, _SAMPLE)
    on_file = context.on_file(name)
    effect, values = effect_of_edits(context), sorted(workbench.rel_vals(connection, name, share))
    rows = _rows(context, on_file.domain, share) if on_file.domain else []
    found = _found(context, rows)
    first = min(context.page_number() - 1, max(len(found) - 1, 0) // _ROWS) * _ROWS
    return context.render(
        "tune.html",
        on_file=on_file,
        own=context.settings.domains[name],
        missing=checked_edits.missing_tables(context.folder, context.settings.domains[name]),
        **effect,
        histogram=values and on_file.domain and charts.histogram(values, on_file.domain.rel_lmt, 1 / share),
        values=values,
        scale=1 / share,
        proposal=_proposal(context, on_file.domain, on_file.digest) if on_file.domain else None,
        lacking=_lacking_labels(context),
        fewest_labels=FEWEST_OF_EACH,
        rows=_with_typed(context, found[first : first + _ROWS], rows),
        page=first // _ROWS + 1,
        last_page=max(len(found) - 1, 0) // _ROWS + 1,
        back=_own_page(context),
    )


def effect_of_edits(context: RequestContext, tab: str = "") -> dict[str, Any]:
    """For effect.html. Apply and Undo come back to `tab`."""
    everything = checked_edits.digest(context.folder, context.settings, context.settings.domains)
    version = versions.version(context.connection, None)
    return {
        "everything": everything,
        "preview": _preview(context, everything, _LISTED) if context.edited else None,
        "undo": _undo(context, everything) if context.edited or (version and version.previous) else None,
        "listed": _LISTED,
        "tab": tab,
    }


@router.get("/changes")
def changes(context: Context) -> Response:
    """Describing a page takes time, so the preview lists ten times more only when the curator gets that far."""
    everything = checked_edits.digest(context.folder, context.settings, context.settings.domains)
    page, most = context.page_number(), 4 * _CHANGES
    while most < page * _CHANGES:
        most *= 10
    return context.render(
        "tune_changes.html",
        preview=_preview(context, everything, most) if context.edited else None,
        of=context.value("of") or context.domain,
        kind=context.choice("kind", ["gained", "lost"]),
        page=page,
        per_page=_CHANGES,
    )


def _rows(context: RequestContext, domain: Domain, share: float) -> list[Row]:
    pages, synonyms = workbench.term_pages(context.connection, domain.name, share), defaultdict(list)
    for term, synonym in domain.tables.synonyms:
        synonyms[term].append(synonym)
    return [
        Row(each, tables.join_synonyms(synonyms[each.term]), round(pages.get(each.term, 0) / share))
        for each in domain.tables.terms
    ]


def _found(context: RequestContext, rows: list[Row]) -> list[Row]:
    wanted, key = context.value("find").casefold(), _ORDERS[context.choice("order", _ORDERS)]
    matching = [row for row in rows if wanted in f"{row.term.term}\n{row.synonyms}".casefold()]
    return sorted(matching, key=lambda row: (key(row), row.term.term.casefold()))


def _with_typed(context: RequestContext, shown: list[Row], rows: list[Row]) -> list[Row]:
    """The rows of a refused edit come back with it, wherever they have moved meanwhile."""
    form = Shown(context.job)
    typed = dict.fromkeys(field.partition(":")[2] for field in form.typed if ":" in field)
    by_term, present = {row.term.term: row for row in rows}, {row.term.term for row in shown}
    moved = [by_term.get(name, Row(Term(name, 0), "", 0, True)) for name in typed if name not in present]
    return [_with_typed_synonyms(row, form) for row in moved + shown]


def _with_typed_synonyms(row: Row, form: Shown) -> Row:
    """What the curator added and removed, applied to the synonyms that the file has now."""
    if f"synonyms:{row.term.term}" not in form.typed:
        return row
    typed, seen = (_words(str(form.value(f"{kind}:{row.term.term}"))) for kind in ("synonyms", "seen"))
    on_file = _words(row.synonyms)
    words = [word for word in typed if word in on_file or word not in seen]
    words += [word for word in on_file if word not in seen and word not in typed]
    return row._replace(typed_synonyms=tables.join_synonyms(words))


def _undo(context: RequestContext, digest: str) -> Figure:
    # What it says of a domain's removal names seeds and shares, which the digest leaves out.
    key = ("undo", digest, repr((context.settings.domains, context.settings.crawl.shares)))
    plan = partial(rescore_undo.plan_undo, folder=context.folder)
    return context.read_figure(key, "Working out what Undo would change", plan, shared.labels_stamp(context))


def _preview(context: RequestContext, digest: str, most: int) -> Figure:
    def work() -> Rows | None:
        with _one_preview_at_a_time:
            settings = read_settings(context.folder)
            if checked_edits.digest(context.folder, settings, settings.domains) != digest:
                raise InputError("The tables were edited again meanwhile. Reload this page.")
            return rescore(context.workspace, dry_run=True, top=most)

    stamp = shared.labels_stamp(context)
    return context.figure(("preview", digest, most), "Trying the edit on the stored pages", work, stamp)


def _lacking_labels(context: RequestContext) -> dict[str, int]:
    said = list(context.verdicts.values())
    counts = {"relevant": said.count(True), "irrelevant": said.count(False)}
    return {kind: FEWEST_OF_EACH - number for kind, number in counts.items() if number < FEWEST_OF_EACH}


def _proposal(context: RequestContext, domain: Domain, digest: str) -> Figure:
    labels = context.labels

    def find(connection: Connection) -> LimitProposal | None:
        with reports.snapshot(connection):
            return next((each.proposal() for each in limits.gather(connection, [domain], labels)), None)

    return context.read_figure(("limit", domain.name, digest), "Judging the limit", find, shared.labels_stamp(context))


@router.post("")
def save(context: Context) -> Response:
    name, shown, typed = context.domain, context.value("digest"), context.typed
    on_file = context.on_file(name).domain
    has_pages = bool(context.crawl_state.pages)
    # These stay with the job, so that a refused edit can tell the curator's changes from those made meanwhile.
    terms = [field.partition(":")[2] for field in typed if field.startswith("synonyms:")]
    typed |= {f"seen:{term}": context.values(f"was:synonyms:{term}") for term in terms}

    def work() -> Done:
        checked_edits.check_unchanged(context.folder, name, shown)
        edit = _read_edit({field: values[0].strip() for field, values in typed.items() if values}, on_file)
        if edit == checked_edits.Edit():
            return Done("Nothing was edited.")
        checked_edits.save_edit(context.folder, name, edit, shown)
        return Done("Saved. The stored pages keep their scores until you apply it." if has_pages else "Saved.")

    return context.act("Saving the edit", _own_page(context), work)


def _read_edit(typed: dict[str, str], domain: Domain | None) -> checked_edits.Edit:
    edit, problems = checked_edits.Edit(), Problems()
    edit.removed = {field.partition(":")[2] for field in typed if field.startswith("remove:")}
    for field, text in typed.items():
        kind, _, term = field.partition(":")
        with problems.of(field):
            if kind == "weight" and term not in edit.removed:
                edit.weights[term] = tables.parse_weight(text, term, "")
            elif kind == "synonyms" and term not in edit.removed:
                edit.synonyms[term] = _synonyms(text)
            elif field == "limit":
                edit.sets_limit, edit.limit = True, _limit(text, domain)
    new, weight, synonyms = (tidy(typed.get(f"new-{part}", "")) for part in ("term", "weight", "synonyms"))
    if new or weight or synonyms:
        with problems.of("new-term"):
            _check_words(new)
            if domain:
                _check_is_new(new, domain.tables)
        with problems.of("new-weight"):
            edit.weights[new] = tables.parse_weight(weight, new or "the term", "")
        with problems.of("new-synonyms"):
            edit.synonyms |= {new: _synonyms(synonyms)} if synonyms else {}
    problems.check()
    return edit


def _limit(text: str, domain: Domain | None) -> float | None:
    if not text and not (domain and domain.scoring == "classic"):
        return None
    try:
        return tables.parse_weight(text, "limit", "")
    except InputError:
        raise InputError("Give a number, such as 0.8 or 12.5.") from None


def _check_is_new(term: str, current: Tables) -> None:
    find = tables.TermFinder(current.terms, is_english=not current.languages, exact=current.exact)
    if (place := find(term)) is not None:
        raise InputError(f"The table has '{current.terms[place].term}' already. Edit that row.")


def _check_words(text: str) -> str:
    if not tables.term_key(text) or not is_printable(text):
        raise InputError("Give a word or phrase.")
    return tables.checked_term(text, "")


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(tidy, tables.split_synonyms(text)))))


def _synonyms(text: str) -> list[str]:
    return list(map(_check_words, _words(text)))


@router.post("/missing")
def write_missing(context: Context) -> Response:
    name = context.domain

    def work() -> Done:
        written = checked_edits.write_missing_tables(context.folder, name)
        return Done(f"Wrote {count(written, 'table')} from the ontology of {name}.")

    return context.act("Compiling the ontology", _own_page(context), work)


@router.post("/apply")
def apply(context: Context) -> Response:
    return _rescore(context, "Applying the edit", "Applied.", None)


@router.post("/undo")
def undo(context: Context) -> Response:
    """Only this page's domain, or one that the edit removed and that so has no page."""
    name = next(iter(context.values("removed")), context.domain)
    outcome = f"Undid the edit of {name}, and kept a copy in {undo_copies.FOLDER}/."
    return _rescore(context, "Undoing the edit", outcome, name)


def _rescore(context: RequestContext, title: str, outcome: str, undone: str | None) -> Response:
    shown, announced = context.value("digest"), context.value("announced")
    plan_undo = partial(rescore_undo.plan_undo, folder=context.folder)

    def work() -> Done:
        checked_edits.check_unchanged(context.folder, None, shown)
        context.refuse_during_a_crawl()
        with context.app.crawls.paused():
            report("Scoring the stored pages.")
            checked_edits.check_unchanged(context.folder, None, shown)
            if undone is not None and context.app.read(plan_undo).digest(undone) != announced:
                raise InputError("Undo would now change something else, so nothing was undone. Check the list again.")
            rows = rescore(context.workspace, undo=undone is not None, domain=undone, top=0)
        moves = [
            f"{row['domain']} gained {count(row['gained'], 'page')} and lost {row['lost']:,}"
            for row in rows
            if row["gained"] or row["lost"]
        ]
        message = f"{outcome} {'; '.join(moves) or 'No page entered or left the repository'}."
        return Done(message, None if context.domain in read_settings(context.folder).domains else "/tune")

    return context.act(title, _own_page(context), work)
