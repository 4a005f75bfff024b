"""Suggested terms, to accept or reject."""

from fastapi import APIRouter
from starlette.responses import Response

from crawler.commands.suggest import last_shown
from crawler.commands.suggest.acceptance import offers_of
from crawler.commands.suggest.suggest import suggest
from crawler.commands.tune.checked_edits import ensure_weight_table
from crawler.core.errors import InputError
from crawler.core.messages import count, some, warn
from crawler.inputs.settings import read_settings
from crawler.inputs.tables import term_key
from crawler.scoring.domains import read_domain
from crawler.workbench.jobs import Done
from crawler.workbench.request_context import Context, RequestContext

router = APIRouter(prefix="/tune/suggestions")


@router.get("")
def suggestions(context: Context) -> Response:
    return context.render("suggestions.html", rows=context.app.suggestions.get(context.domain))


@router.post("/find")
def find(context: Context) -> Response:
    name = context.domain

    def work() -> Done:
        rows = context.app.suggestions[name] = suggest(context.workspace, name)
        return Done(f"Found {count(len(rows), 'suggestion')}.")

    return context.act("Looking for terms", context.link("/tune/suggestions"), work, changes=False)


@router.post("")
def decide(context: Context) -> Response:
    """It goes by the form alone, since the server may have restarted since the list was shown."""
    name, typed = context.domain, context.typed
    accept, reject = (
        [field.removeprefix("decision:") for field in typed if field.startswith("decision:") and typed[field] == [word]]
        for word in ("accept", "reject")
    )

    def work() -> Done:
        if not accept and not reject:
            raise InputError("Choose Accept or Reject for some terms first.")
        accepted = _accept(context, accept) if accept else []
        if reject:
            suggest(context.workspace, name, reject=reject)
        if rows := context.app.suggestions.get(name):
            rows[:] = [row for row in rows if row["term"] not in accept + reject]
        message = f"Accepted {count(len(accepted), 'term')} and rejected {len(reject):,}."
        return Done(message, context.link("/tune") if accepted else None)

    return context.act("Recording your decisions", context.link("/tune/suggestions"), work)


def _accept(context: RequestContext, terms: list[str]) -> list[str]:
    """Returns those that it added or reweighed. One that a later edit has overtaken does not hold up the others."""
    folder, name = context.folder, context.domain
    ensure_weight_table(folder, name)
    domain = read_domain(folder, name, read_settings(folder).domains[name], lambda _: None)
    offered = last_shown.still_open(folder, domain)
    names = [*(term.term for term in domain.tables.terms), *(row.synonym for row in domain.tables.synonyms)]
    known = {term_key(each, case_counts=False) for each in names}
    accepted = [term for term in terms if offers_of(term, offered)]
    present = [term for term in terms if term not in accepted and term_key(term, case_counts=False) in known]
    if accepted:
        suggest(context.workspace, name, accept=accepted)
    if present:
        warn(f"The tables have {some(present)} already, and your own edit stays.")
    for term in [each for each in terms if each not in accepted + present]:
        try:
            suggest(context.workspace, name, accept=term)  # which looks for it afresh
            accepted.append(term)
        except InputError:
            warn(f"'{term}' is no longer suggested. You can add it under Limit and terms.")
    return accepted
