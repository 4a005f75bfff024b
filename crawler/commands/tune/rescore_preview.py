"""Where the stored pages would stand under other tables or limits. Nothing is written."""

from collections.abc import Iterable
from concurrent.futures import Future

import numpy as np

from crawler.analysis import tunnelling
from crawler.core.urls import key_of
from crawler.engine.plan import Plan
from crawler.engine.rescoring import rescored
from crawler.inputs.labels import Label
from crawler.store.frontier import imports
from crawler.store.repository import bulk, versions
from crawler.store.repository.bulk import Membership, StoredLinks
from crawler.store.repository.labels import page_ids
from crawler.store.server.database import Connection


def preview(connection: Connection, plan: Plan, web: Future[StoredLinks]) -> Membership:
    relevant: dict[str, dict[int, float]] = {domain.name: {} for domain in plan.domains}
    crawl, old = plan.settings.crawl, versions.domains_in_force(connection)
    limits, costs = [domain.rel_lmt for domain in plan.domains], dict[int, int]()
    for batch in rescored(connection, old, plan.domains, only_hopeful=not crawl.adaptive_tunnelling):
        if crawl.adaptive_tunnelling:
            costs.update(zip(batch.ids, tunnelling.adaptive_costs(batch.rel_vals, limits).tolist(), strict=True))
        ids = np.array(batch.ids, np.int64)
        for place, values in enumerate(relevant.values()):
            chosen = batch.relevant[:, place]
            values.update(zip(ids[chosen].tolist(), batch.rel_vals[chosen, place].tolist(), strict=True))
    roots = [*map(key_of, plan.seeds), *imports.roots(connection)]
    what_if = WhatIf(connection, web.result(), roots, relevant, plan.labels)
    in_order = np.array([costs[page] for page in sorted(costs)]) if costs else None
    return what_if.membership(crawl.tolerance, crawl.max_depth, in_order)


class WhatIf:
    """The stored links, with these pages relevant to each domain."""

    def __init__(
        self,
        connection: Connection,
        web: StoredLinks,
        seeds: Iterable[int],
        relevant: dict[str, dict[int, float]],
        labels: Iterable[Label],
    ) -> None:
        self._web, self._relevant = web, relevant
        self._graph, self._former_costs = web.graph_with_former_links(seeds)
        self._pages = bulk.identities(connection, set().union(*relevant.values()))
        self._numbers = self._web.ids.searchsorted(np.array(list(self._pages), np.int64))
        excluding = [label for label in labels if label.excluded]
        ids = page_ids(connection, [label.url for label in excluding])
        self._excluded = {(ids[label.url], label.domain) for label in excluding if label.url in ids}

    def membership(self, tolerance: int, max_depth: int, costs: tunnelling.Integers | None = None) -> Membership:
        """`costs` are those of adaptive tunnelling, for every stored page in order of id."""
        is_relevant = np.zeros(len(self._web.ids), bool)
        is_relevant[self._numbers] = True
        is_relevant = np.append(is_relevant, self._former_costs == 0)
        costs = None if costs is None else np.append(costs, self._former_costs)
        depth = tunnelling.depths(self._graph, is_relevant, tolerance, max_depth, costs)[: len(self._web.ids)]
        depth_of = dict(zip(self._pages, depth[self._numbers].tolist(), strict=True))
        reached = set(self._web.ids[depth != tunnelling.UNREACHED].tolist())
        members = {name: self._members(name, depth_of, reached) for name in self._relevant}
        return Membership(self._relevant, members, reached)

    def _members(self, domain: str, depth_of: dict[int, int], reached: set[int]) -> set[int]:
        kept: dict[bytes, tuple[int, int, str, int]] = {}
        for page in self._relevant[domain]:
            url, content_hash, noindex, canonical_id, named_by = self._pages[page]
            is_excluded = noindex or (page, domain) in self._excluded or (page, "") in self._excluded
            if depth_of[page] != tunnelling.UNREACHED and not is_excluded:
                if reached.isdisjoint(named_by):  # as in the view _candidate
                    precedence = 2 if canonical_id == page else 3
                else:
                    precedence = 0 if canonical_id in (page, None) else 1
                claim = (precedence, depth_of[page], url, page)
                kept[content_hash] = min(claim, kept.get(content_hash, claim))
        return {page for *_, page in kept.values()}
