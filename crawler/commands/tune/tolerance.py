"""`tolerance`: what a stored crawl would have fetched and found at each lower tolerance."""

from collections.abc import Sequence
from pathlib import Path

from crawler.analysis.tunnelling import adaptive_costs
from crawler.commands.arguments import PathLike
from crawler.commands.tune.rescore_preview import WhatIf
from crawler.commands.tune.tolerance_reports import crawled_membership, distances, prediction
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.results import Rows
from crawler.inputs.labels import Label
from crawler.inputs.settings import choose_domain, read_settings
from crawler.store.frontier import imports
from crawler.store.repository import bulk, lookup, reports
from crawler.store.repository.reports import snapshot
from crawler.store.server.database import Connection

ENOUGH = 0.95  # of the pages found at the tolerance used
_REPORTS = {"distances": distances, "prediction": prediction}
_COLUMNS = ["tolerance", "fetched", "found", "share_found", "harvest_rate", "fetches_per_extra_page", "recommended"]


def tolerance(
    workspace: Workspace, domain: str | None = None, *, report: str | None = None, out: PathLike | None = None
) -> Rows:
    if report not in (None, *_REPORTS):
        raise InputError(f"There is no report '{report}'. Choose distances or prediction.")
    if report and out is not None:
        raise InputError("--out plots the tolerances, not a report. Leave out one of the two.")
    name = None if domain is None else choose_domain(read_settings(workspace.path), domain)
    with workspace.database().open() as connection, snapshot(connection, reads_frontier=True):
        if report:
            return _REPORTS[report](connection, name)
        rows = _compare(connection, workspace.labels(connection), name)
    if out is not None:
        from crawler.publish.plots import plot_tolerances

        plot_tolerances(rows, Path(out))
    return rows


def _compare(connection: Connection, labels: Sequence[Label], domain: str | None) -> Rows:
    rules, actual = lookup.rules(connection), crawled_membership(connection)
    imported = set(imports.roots(connection))  # they are there at every tolerance, and would drown the rest
    if imported and actual.reached <= imported:
        raise InputError("Every stored page was imported, so no tolerance has been tried. Run 'ontocrawl crawl' first.")
    limits = list(reports.limits(connection).values())
    costs = adaptive_costs(bulk.rel_vals(connection), limits) if rules.adaptive_tunnelling else None
    what_if = WhatIf(connection, bulk.StoredLinks(connection), rules.roots, actual.relevant, labels)
    counts: list[tuple[int, int]] = []
    for tolerance in range(rules.tolerance + 1):
        membership = what_if.membership(tolerance, rules.max_depth, costs)
        members = [pages for name, pages in membership.members.items() if domain in (None, name)]
        counts.append((len(membership.reached - imported), len(set().union(*members) - imported)))
        if tolerance >= 10 and len(membership.reached) == len(actual.reached):  # the rest would be the same
            break
    most = max(found for _, found in counts)
    chosen = next(tolerance for tolerance, (_, found) in enumerate(counts) if found >= ENOUGH * most)
    if rules.is_unfinished:
        warn("The crawl is not complete, so each tolerance would have gone on to pages that are not counted here.")
    elif chosen == rules.tolerance and most:
        warn(f"The last step still found many pages, so a tolerance above {chosen} may find more.")
    rows = []
    for tolerance, (fetched, found) in enumerate(counts):
        fetched_before, found_before = counts[tolerance - 1] if tolerance else (0, 0)
        cost = round((fetched - fetched_before) / (found - found_before), 1) if found > found_before else None
        shares = round(found / max(most, 1), 3), round(found / max(fetched, 1), 3)
        rows.append((tolerance, fetched, found, *shares, cost, tolerance == chosen))
    return Rows(_COLUMNS, rows)
