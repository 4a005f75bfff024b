"""Where the stored pages would stand under other tables or limits. Nothing is written."""

from collections.abc import Iterable

import numpy as np

from crawler.analysis import reach
from crawler.core.labels import Label
from crawler.core.urls import key_of
from crawler.engine.plan import Plan
from crawler.engine.rescoring import rescored
from crawler.store import stored, versions
from crawler.store.database import Connection
from crawler.store.labels import page_ids
from crawler.store.stored import Standing, Web


def preview(connection: Connection, plan: Plan) -> Standing:
    relevant: dict[str, dict[int, float]] = {domain.name: {} for domain in plan.domains}
    for batch in rescored(connection, versions.domains_in_force(connection), plan.domains):
        ids = np.array(batch.ids, np.int64)
        for place, values in enumerate(relevant.values()):
            chosen = batch.relevant[:, place]
            values.update(zip(ids[chosen].tolist(), batch.rel_vals[chosen, place].tolist(), strict=True))
    web, crawl = stored.web(connection, map(key_of, plan.seeds)), plan.settings.crawl
    return standing_in(web, relevant, exclusions(connection, plan.labels), crawl.tolerance, crawl.max_depth)


def exclusions(connection: Connection, labels: Iterable[Label]) -> set[tuple[int, str]]:
    """Page ids with a domain, or with "" for every domain."""
    excluding = [label for label in labels if label.excluded]
    ids = page_ids(connection, [label.url for label in excluding])
    return {(ids[label.url], label.domain) for label in excluding if label.url in ids}


def standing_in(
    web: Web, relevant: dict[str, dict[int, float]], excluded: set[tuple[int, str]], tolerance: int, max_depth: int
) -> Standing:
    numbers = {name: web.ids.searchsorted(np.array(list(values), np.int64)) for name, values in relevant.items()}
    is_relevant = np.zeros(len(web.ids), bool)
    for pages in numbers.values():
        is_relevant[pages] = True
    depth = reach.depths(web.graph, is_relevant, tolerance, max_depth)
    is_reached = depth != reach.UNREACHED
    members = {
        name: _members(
            web, depth.tolist(), pages[is_reached[pages]].tolist(), {i for i, d in excluded if d in ("", name)}
        )
        for name, pages in numbers.items()
    }
    return Standing(relevant, members, set(web.ids[is_reached].tolist()))


def _members(web: Web, depth: list[int], pages: list[int], excluded: set[int]) -> set[int]:
    ids: list[int] = web.ids.tolist()
    kept: dict[bytes, int] = {}
    for page in pages:
        if not web.noindex[page] and ids[page] not in excluded:
            rival = kept.setdefault(web.content_hashes[page], page)
            if (depth[page], web.urls[page]) < (depth[rival], web.urls[rival]):
                kept[web.content_hashes[page]] = page
    return {ids[page] for page in kept.values()}
