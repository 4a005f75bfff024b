"""A domain's concept tree with the pages of each concept; reweighs or drops a branch."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from crawler.commands.tune import checked_edits
from crawler.commands.tune.branches import Branches, read_branches
from crawler.core.errors import InputError
from crawler.core.messages import count
from crawler.inputs.files import project_path
from crawler.inputs.tables import parse_weight
from crawler.store.repository import concept_pages
from crawler.workbench.forms import beside
from crawler.workbench.jobs import Done, Figure
from crawler.workbench.pages import shared
from crawler.workbench.pages.tune import effect_of_edits
from crawler.workbench.request_context import Context, RequestContext
from crawler.workbench.tree_rows import Unfolded

router = APIRouter(prefix="/tune/concepts")

_VIEWS = {"all": "All", "found": "With pages", "none": "Found none"}


def _branches(context: RequestContext) -> Figure | None:
    """Its value holds the digest of the tables too, since it may be older than they are."""
    own, on_file = context.settings.domains[context.domain], context.on_file(context.domain)
    if not own.ontology or (domain := on_file.domain) is None:
        return None
    path = project_path(context.folder, own.ontology)
    stamp = (on_file.digest, path.is_file() and path.stat().st_mtime_ns)

    def work() -> tuple[Branches, str]:
        return read_branches(context.folder, own, domain.tables), on_file.digest

    return context.file_figure(("branches", context.domain), "Reading the concepts", work, stamp)


@router.get("")
def concepts(context: Context) -> Response:
    name, figure = context.domain, _branches(context)
    counts = None
    if figure and name in context.limits and context.crawl_state.pages:
        counts = context.read_figure(("concepts", name), "Counting pages", partial(concept_pages.counts, domain=name))
    values = _tree(context, figure.value, counts.value if counts else None) if figure and figure.value else {}
    return context.render(
        "concepts.html",
        own=context.settings.domains[name],
        on_file=context.on_file(name),
        figure=figure,
        counts=counts,
        **effect_of_edits(context, "concepts"),
        **values,
    )


def _tree(context: RequestContext, read: tuple[Branches, str], counts: dict[str, int] | None) -> dict[str, Any]:
    branches, digest = read
    tree, unfolded = branches.tree, Unfolded(context, branches.tree)
    pages = {tree.places[iri]: number for iri, number in (counts or {}).items() if iri in tree.places}
    empty = branches.with_terms - pages.keys()
    view = context.choice("view", _VIEWS) if counts is not None else "all"  # a button comes before the hidden field
    wanted = "" if context.value("whole") else context.value("find")
    if context.value("search") or context.value("whole") or context.values("view")[1:]:
        unfolded.open = set()
    if (chosen := tree.places.get(context.value("concept"))) is not None and not wanted and view != "none":
        unfolded.reveal(tree.path(chosen))

    def in_view(places: Sequence[int]) -> Sequence[int]:
        return places if view == "all" else list(filter((pages if view == "found" else empty).__contains__, places))

    def in_order(places: Sequence[int]) -> Sequence[int]:
        return sorted(in_view(places), key=lambda place: (-pages.get(place, 0), -tree.sizes[place]))

    if wanted:
        heads = in_view(tree.find(wanted))
    elif view == "none":
        tops = set(tree.tops)
        heads = in_order([each for each in sorted(empty) if each in tops or empty.isdisjoint(tree.parents[each])])
    else:
        heads = in_order(tree.tops)
    best = None
    if chosen in pages:
        iri = tree.entries[chosen].iri
        find = partial(concept_pages.best_pages, domain=context.domain, iri=iri, most=shared.TOP // 2)
        best = context.read_figure(("concept", context.domain, iri), "Finding its pages", find)
    listing = unfolded.listing(heads, in_order)
    return {
        "branches": branches,
        "tree": tree,
        "digest": digest,
        "unfolded": unfolded,
        "listing": listing,
        "heads": heads,
        "wanted": wanted,
        "view": view,
        "views": _VIEWS,
        "pages": pages if counts is not None else None,
        "empty": empty,
        "chosen": chosen,
        "best": best,
        "back": context.link(
            "/tune/concepts",
            concept=context.value("concept"),
            view=view,
            find=wanted,
            open=sorted(unfolded.open),
            more=list(unfolded.more.elements()),
            browsed=1,
        ),
    }


@router.post("")
def edit_branch(context: Context) -> Response:
    name, shown, iri = context.domain, context.value("digest"), context.value("concept")
    way, number = "drop" if context.value("drop") else context.value("way"), context.value("number")
    own, domain = context.settings.domains[name], context.on_file(name).domain
    figure = _branches(context)
    ready = figure.value[0] if figure and figure.value and not figure.is_due else None
    advice = " The stored pages keep their scores until you apply it." if context.crawl_state.pages else ""

    def work() -> Done:
        checked_edits.check_unchanged(context.folder, name, shown)
        branches = ready or (domain and read_branches(context.folder, own, domain.tables))
        if not branches or (head := branches.tree.places.get(iri)) is None:
            raise InputError("That concept is no longer in the ontology. Choose another.")
        if way == "drop":
            edit = branches.dropping(head)
            if domain and len(edit.removed) == len(domain.tables.terms):
                raise InputError(f"That would leave {name} with no terms. Drop a smaller branch, or remove the domain.")
        else:
            with beside("number"):
                given = _number(number)
            edit = branches.reweighing(head, lambda weight: given if way == "set" else weight * given)
        if not edit.changes_tables:
            return Done("Nothing was edited.")
        checked_edits.save_edit(context.folder, name, edit, shown)
        terms, label = count(len(edit.removed or edit.weights), "term"), branches.tree.entries[head].label
        return Done(f"{'Dropped' if edit.removed else 'Reweighed'} {terms} of “{label}”.{advice}")

    kept = {field: context.values(field) for field in ("concept", "view", "find", "open", "more", "browsed")}
    return context.act("Saving the edit", context.link("/tune/concepts", **kept), work)


def _number(text: str) -> float:
    try:
        return parse_weight(text, "the branch", "")
    except InputError:
        raise InputError("Give a number, such as 0.5 or 2.") from None
