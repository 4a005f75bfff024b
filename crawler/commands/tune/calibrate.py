"""`calibrate`: proposes a domain's limit from the stored pages, and with labels also its weights."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crawler.analysis import fitting
from crawler.analysis.fitting import Floats, Mask, Rule
from crawler.analysis.limit_model import Labelled
from crawler.commands.tune.limits import Evidence, gather
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Document, Domain, Term
from crawler.core.results import Calibration, Rows
from crawler.engine.old_limits import has_old_limit
from crawler.inputs.files import project_path
from crawler.inputs.settings import DomainSettings, choose_domain, read_settings
from crawler.inputs.settings_editor import editing_settings
from crawler.inputs.table_edits import add_rows
from crawler.scoring.domains import default_domain, read_domain
from crawler.scoring.scorer import Scorer
from crawler.store.repository import lookup, versions
from crawler.store.repository.reports import snapshot
from crawler.store.server.database import Connection

_WORTHWHILE_GAIN = 0.02  # of cross-validated F1, before fitted weights are worth leaving the curator's own
_PROPOSALS = ["proposal", "rel_lmt", "precision", "recall", "f1", "cross_validated_f1", "pages"]
_WEIGHTS = ["term", "weight", "fitted_weight"]
_BORDERLINE = ["url", "rel_val", "above_limit", "title"]


class _Proposal(NamedTuple):
    limit: float
    values: Floats  # of the labelled pages
    unseen_f1: float | None = None
    pages: int | None = None


def calibrate(
    workspace: Workspace, domain: str | None = None, *, apply: str | None = None, borderline: int = 10
) -> Calibration:
    settings = read_settings(workspace.path)
    name = choose_domain(settings, domain)
    own = settings.domains[name]
    if apply not in (None, "limit", "weights"):
        raise InputError(f"There is no proposal '{apply}' to apply. Choose limit or weights.")
    if apply == "weights" and not own.weights:
        raise InputError(f"[domains.{name}] names no weight table. Run 'ontocrawl compile' to write one.")
    if type(borderline) is not int or borderline < 0:
        raise InputError(f"borderline must be a whole number, 0 or more, not {borderline!r}.")
    tables = read_domain(workspace.path, name, own, warn)
    result = Calibration(name, 0, 0, Rows(_PROPOSALS), None, Rows(_WEIGHTS), Rows(_BORDERLINE))
    with workspace.database().open() as connection, snapshot(connection):
        if has_old_limit(versions.domains_in_force(connection), name, own):
            warn(
                f"The limit of {name} is on the scale of an earlier version, and these values are on today's. "
                "'ontocrawl rescore' carries it over."
            )
        for evidence in gather(connection, [tables], workspace.labels(connection)):
            result = _propose(connection, evidence, own, borderline)
    if apply is None:
        return result
    limits = {row["proposal"]: row["rel_lmt"] for row in result.proposals}
    if not limits:
        raise InputError("There are no stored pages to calibrate on. Run 'ontocrawl crawl' first.")
    if apply not in limits:
        raise InputError("There are too few labels for that. Label more pages of both kinds with 'ontocrawl label'.")
    with editing_settings(workspace.path) as document:
        document["domains"][name]["limit"] = limits[apply]
        if apply == "weights":
            terms = [Term(row["term"], row["fitted_weight"], "fitted to the labels") for row in result.weights]
            add_rows(project_path(workspace.path, own.weights), None, terms, [], tables.tables.languages)
    return result


def _propose(connection: Connection, evidence: Evidence, own: DomainSettings, borderline: int) -> Calibration:
    domain, (values, truth), found = evidence.domain, evidence.labelled, evidence.proposal()
    current, limit = _Proposal(found.rel_lmt, values), _Proposal(found.proposed_limit, values)
    proposals = {"current": current._replace(pages=found.pages), "limit": limit._replace(pages=found.proposed_pages)}
    fitted, recommended = domain, "current" if limit.limit == current.limit else "limit"
    if min(truth.sum(), (~truth).sum()) >= fitting.FEWEST_OF_EACH:
        unseen = {"current": fitting.quality(values > current.limit, truth).f1, "limit": _limits_unseen_f1(evidence)}
        proposals = {name: each._replace(unseen_f1=unseen[name]) for name, each in proposals.items()}
        fitted, proposals["weights"] = _fit_weights(connection, evidence, own)
        # On few labels, a gain must also be too large to be luck.
        needed = max(unseen.values()) + max(_WORTHWHILE_GAIN, 1 / math.sqrt(len(truth)))
        recommended = "weights" if (proposals["weights"].unseen_f1 or 0) > needed else recommended
    has_both = truth.any() and not truth.all()
    rows = [
        (name, each.limit, *(fitting.quality(each.values > each.limit, truth) if has_both else [None] * 3), *each[2:])
        for name, each in proposals.items()
    ]
    pairs = zip(domain.tables.terms, fitted.tables.terms, strict=True)
    moves = [(old.term, old.weight, new.weight) for old, new in pairs if old.weight != new.weight]
    return Calibration(
        domain.name,
        int(truth.sum()),
        int((~truth).sum()),
        Rows(_PROPOSALS, rows),
        recommended,
        Rows(_WEIGHTS, sorted(moves, key=lambda move: -abs(move[1] - move[2]))),
        _borderline(connection, evidence.offers(borderline), limit.limit),
    )


def _limits_unseen_f1(evidence: Evidence) -> float:
    def fit(values: Floats, truth: Mask, start: Rule) -> Rule:
        return start._replace(limit=evidence.model.proposal(Labelled(values[:, 0], truth)))

    values, truth = evidence.labelled
    return fitting.cross_validated_f1(fit, values[:, None], truth, Rule(np.ones(1), evidence.domain.rel_lmt)) or 0.0


def _fit_weights(connection: Connection, evidence: Evidence, own: DomainSettings) -> tuple[Domain, _Proposal]:
    """The fit takes each page's meaning as given. New weights also change that, so the pages are then scored anew."""
    domain, truth = evidence.domain, evidence.labelled.truth
    by_page = {page: document for page, _, document in lookup.documents(connection, list(evidence.truths))}
    documents = [by_page[page] for page in evidence.truths]
    strengths = _strengths(domain, documents)
    start = Rule(np.array([*(term.weight for term in domain.tables.terms), 1]), domain.rel_lmt, has_offset=True)
    rule = fitting.fit_weights(strengths, truth, start)
    weights = rule.weights[:-1].copy()
    if len(turned := np.flatnonzero(np.sign(weights) != np.sign(start.weights[:-1]))):
        # A term's strength depends on the sign of its weight. The contribution is to be the one that was fitted.
        anew = _strengths(_with_weights(domain, weights.tolist(), own), documents)
        for term in turned:
            weights[term] = float(f"{weights[term] * strengths[:, term].sum() / anew[:, term].sum():.2g}")
    fitted = _with_weights(domain, weights.tolist(), own)
    scorer = Scorer([fitted])
    values = np.array([scorer.score(document, None).rel_vals for document in documents])
    limit = fitting.fit_limit(values, truth, Rule(np.ones(1), rule.limit)).limit
    unseen_f1 = fitting.cross_validated_f1(fitting.fit_weights, strengths, truth, start)
    return fitted, _Proposal(limit, values[:, 0], unseen_f1)


def _strengths(domain: Domain, documents: Sequence[Document]) -> Floats:
    """A column for each term, and a last one for what meaning alone contributes."""
    scorer, strengths = Scorer([domain]), np.zeros((len(documents), len(domain.tables.terms) + 1))
    for row, document in zip(strengths, documents, strict=True):
        scores = scorer.score(document, None)
        row[[count.term for count in scores.counts]] = [count.strength for count in scores.counts]
        row[-1] = scores.meanings[0]
    return strengths


def _with_weights(domain: Domain, weights: Sequence[float], own: DomainSettings) -> Domain:
    """As it would be read from its files."""
    terms = tuple(term._replace(weight=weight) for term, weight in zip(domain.tables.terms, weights, strict=True))
    tables, uses_meaning = replace(domain.tables, terms=terms), domain.scoring == "balanced" and own.meaning
    return replace(domain, tables=tables, meaning=default_domain(domain.name, tables).meaning if uses_meaning else None)


def _borderline(connection: Connection, offers: dict[int, float], limit: float) -> Rows:
    rows = {
        page: (url, offers[page], offers[page] > limit, document.title)
        for page, url, document in lookup.documents(connection, list(offers))
    }
    return Rows(_BORDERLINE, map(rows.__getitem__, offers))
