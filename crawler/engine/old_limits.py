"""Carries a limit that was pinned under an earlier balanced formula over to today's scale."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crawler.core.messages import count, inform
from crawler.core.records import Domain
from crawler.engine.plan import Plan
from crawler.engine.rescoring import rescored
from crawler.inputs.settings import FILE_NAME, DomainSettings
from crawler.inputs.settings_editor import editing_settings
from crawler.scoring.balanced import is_outdated
from crawler.store.repository import bulk, versions
from crawler.store.server.database import Connection
from crawler.text.vectors import Floats


def has_old_limit(active: Sequence[Domain], name: str, wanted: DomainSettings) -> bool:
    """A limit that was edited since the pages were scored is taken as meant for today's formula."""
    return wanted.scoring == "balanced" and any(
        each.name == name and is_outdated(each) and wanted.limit == each.rel_lmt > 0 for each in active
    )


def with_carried_limits(connection: Connection, plan: Plan) -> tuple[Plan, dict[str, float]]:
    """Within a transaction. Also returns the new limits, for `write_limits`."""
    old = versions.domains_in_force(connection)
    places = {each.name: place for place, each in enumerate(old)}
    pinned = [each for each in plan.domains if has_old_limit(old, each.name, plan.settings.domains[each.name])]
    if not pinned or not versions.has_pages(connection):
        return plan, {}
    before, after, limits = bulk.rel_vals(connection), _new_values(connection, old, pinned), {}
    for column, domain in enumerate(pinned):
        values = before[:, places[domain.name]]
        limits[domain.name] = carried_limit(domain.rel_lmt, values, after[:, column])
        inform(
            f"{domain.name}: limit = {domain.rel_lmt:g} becomes {limits[domain.name]:g} on the new scale. The old one "
            f"had {count(int((values > domain.rel_lmt).sum()), 'stored page')} above it, and this one has "
            f"{(after[:, column] > limits[domain.name]).sum():,}."
        )
    domains = [replace(each, rel_lmt=limits.get(each.name, each.rel_lmt)) for each in plan.domains]
    sections = plan.sources.domains | {name: plan.sources.domains[name] | {"limit": limits[name]} for name in limits}
    return replace(plan, domains=domains, sources=plan.sources._replace(domains=sections)), limits


def _new_values(connection: Connection, old: Sequence[Domain], new: Sequence[Domain]) -> Floats:
    """In the order of the pages' ids."""
    batches = [(batch.ids, batch.rel_vals) for batch in rescored(connection, old, new)]
    ids, values = (np.concatenate(column) for column in zip(*batches, strict=True))
    in_order: Floats = values[ids.argsort()]
    return in_order


def carried_limit(limit: float, before: Floats, after: Floats) -> float:
    """A limit that as many pages pass as did before. Within that, it moves as the pages' values did."""
    has_both = (before > 0) & (after > 0)
    wanted = limit * float(np.median(after[has_both] / before[has_both])) if has_both.any() else limit
    failing, ranked = int((before <= limit).sum()), np.sort(after)
    low = max(float(ranked[failing - 1]), 0.0) if failing else 0.0
    high = float(ranked[failing]) if failing < len(ranked) else 2 * max(wanted, low)
    margin = min(high - low, wanted) / 4
    wanted = max(min(wanted, high - margin), low + margin, low)
    return next((short for digits in range(2, 9) if low <= (short := float(f"{wanted:.{digits}g}")) < high), wanted)


def write_limits(folder: Path, limits: dict[str, float]) -> None:
    """Call last before the commit: if that fails, the next rescore takes these as edits, with the same result."""
    if limits:
        with editing_settings(folder) as document:
            for name, limit in limits.items():
                document["domains"][name]["limit"] = limit
        inform(f"Wrote the new limit of {', '.join(limits)} to {FILE_NAME}.")
