"""`calibrate`: proposes a domain's limit and weights from the curator's labels."""

import heapq
from collections.abc import Sequence

import numpy as np

from crawler.analysis import fitting
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Domain, Term
from crawler.core.results import Calibration, Rows
from crawler.core.urls import classify_host, host_of
from crawler.engine.rescoring import rescored
from crawler.inputs.files import project_path
from crawler.inputs.labels import Label, verdicts
from crawler.inputs.settings import choose_domain, read_settings
from crawler.inputs.settings_editor import editing_settings
from crawler.inputs.table_edits import add_rows
from crawler.scoring.domains import read_domain
from crawler.scoring.scorer import Scorer
from crawler.store.repository import lookup, versions
from crawler.store.repository.labels import page_ids
from crawler.store.repository.reports import snapshot
from crawler.store.server.database import Connection

_WORTHWHILE_GAIN = 0.02  # of cross-validated F1, before fitted weights are worth leaving the curator's own
_PROPOSALS = ["proposal", "rel_lmt", "precision", "recall", "f1", "cross_validated_f1"]


def calibrate(
    workspace: Workspace, domain: str | None = None, *, apply: str | None = None, borderline: int = 10
) -> Calibration:
    settings = read_settings(workspace.path)
    name = choose_domain(settings, domain)
    if apply not in (None, "limit", "weights"):
        raise InputError(f"There is no proposal '{apply}' to apply. Choose limit or weights.")
    if apply == "weights" and not settings.domains[name].weights:
        raise InputError(f"[domains.{name}] names no weight table. Run 'ontocrawl compile' to write one.")
    tables = read_domain(workspace.path, name, settings.domains[name], warn)
    with workspace.database().open() as connection, snapshot(connection):
        result = _propose(connection, tables, workspace.labels(connection), borderline)
    if apply is None:
        return result
    limits = {row["proposal"]: row["rel_lmt"] for row in result.proposals}
    if apply not in limits:
        raise InputError("There are too few labels for that. Label more pages of both kinds with 'ontocrawl label'.")
    with editing_settings(workspace.path) as document:
        document["domains"][name]["limit"] = limits[apply]
        if apply == "weights":
            terms = [Term(row["term"], row["fitted_weight"], "fitted to the labels") for row in result.weights]
            weights = project_path(workspace.path, settings.domains[name].weights)
            add_rows(weights, None, terms, [], tables.tables.languages)
    return result


def _propose(connection: Connection, domain: Domain, labels: Sequence[Label], borderline: int) -> Calibration:
    wanted = verdicts(labels, domain.name)
    truths = {page: wanted[url] for url, page in page_ids(connection, list(wanted)).items()}
    strengths, truth = _examples(connection, domain, truths)
    current = fitting.Rule(np.array([term.weight for term in domain.tables.terms]), domain.rel_lmt)
    rules, unseen = {"current": current}, {}
    if truth.any() and not truth.all():
        unseen["current"] = fitting.quality(current.predict(strengths), truth).f1
        for name, fit in [("limit", fitting.fit_limit), ("weights", fitting.fit_weights)]:
            f1 = fitting.cross_validated_f1(fit, strengths, truth, current)
            if f1 is not None or name == "limit":
                rules[name] = fit(strengths, truth, current)
            if f1 is not None:
                unseen[name] = f1
    proposals = [
        (name, rule.limit, *fitting.quality(rule.predict(strengths), truth), unseen.get(name))
        for name, rule in rules.items()
        if unseen
    ]
    fitted = rules.get("weights", current).weights.tolist()
    moves = [(term.term, term.weight, new) for term, new in zip(domain.tables.terms, fitted, strict=True)]
    moves = sorted((move for move in moves if move[1] != move[2]), key=lambda move: -abs(move[1] - move[2]))
    return Calibration(
        domain.name,
        int(truth.sum()),
        int((~truth).sum()),
        Rows(_PROPOSALS, proposals),
        _recommendation(unseen, rules),
        Rows(["term", "weight", "fitted_weight"], moves),
        _borderline(connection, domain, rules.get("limit", current).limit, set(truths), borderline),
    )


def _examples(connection: Connection, domain: Domain, truths: dict[int, bool]) -> tuple[fitting.Floats, fitting.Mask]:
    """In URL order. Pages of an extension that the domain refuses say nothing of its limit."""
    scorer, rows = Scorer([domain]), []
    for page, url, document in lookup.documents(connection, list(truths)):
        if classify_host(host_of(url)).is_among(domain.extensions):
            rows.append((url, truths[page], scorer.score(document, None).counts))
    rows.sort()
    strengths = np.zeros((len(rows), len(domain.tables.terms)))
    for place, (*_, counts) in enumerate(rows):
        strengths[place, [count.term for count in counts]] = [count.strength for count in counts]
    return strengths, np.array([truth for _, truth, _ in rows], bool)


def _recommendation(unseen: dict[str, float], rules: dict[str, fitting.Rule]) -> str | None:
    if "limit" not in unseen:
        return None
    if unseen["weights"] > max(unseen["current"], unseen["limit"]) + _WORTHWHILE_GAIN:
        return "weights"
    return "limit" if unseen["limit"] > unseen["current"] and rules["limit"] is not rules["current"] else "current"


def _borderline(connection: Connection, domain: Domain, limit: float, labelled: set[int], count: int) -> Rows:
    """The unlabelled pages nearest the limit, as many on each side as there can be."""
    rel_vals: dict[int, float] = {}
    for batch in rescored(connection, versions.domains_in_force(connection), [domain]) if count else ():
        rel_vals.update(zip(batch.ids, batch.rel_vals[:, 0].tolist(), strict=True))
    pairs = [(rel_val, page) for page, rel_val in rel_vals.items() if page not in labelled]
    above = heapq.nsmallest(count, (pair for pair in pairs if pair[0] > limit))
    below = heapq.nlargest(count, (pair for pair in pairs if pair[0] <= limit))
    below = below[: max(count // 2, count - len(above))]
    pages = [page for _, page in above[: count - len(below)] + below]
    rows = [
        (url, rel_vals[page], rel_vals[page] > limit, text.title)
        for page, url, text in lookup.documents(connection, pages)
    ]
    return Rows(["url", "rel_val", "above_limit", "title"], sorted(rows, key=lambda row: (-row[1], row[0])))
