"""What an edit gains and loses, the terms responsible, and what it does to the labelled pages."""

import functools
from collections.abc import Sequence
from typing import Any

from crawler.core.records import Document, Domain
from crawler.core.results import Rows
from crawler.inputs.labels import Label, verdicts
from crawler.scoring.balanced import is_outdated
from crawler.scoring.scorer import Scorer
from crawler.store.repository import bulk, lookup
from crawler.store.repository.bulk import Membership
from crawler.store.repository.labels import page_ids
from crawler.store.server.database import Connection

COLUMNS = [
    "domain",
    "pages",
    "gained",
    "lost",
    "rel_lmt_before",
    "rel_lmt",
    "labels",
    "labels_right",
    "regressions",
    "changes",
]
_MOST_TERMS = 5

Values = dict[str, dict[int, float]]  # by domain and page


class _Side:
    """A domain before or after the edit. It may not exist on this side."""

    def __init__(self, name: str, domains: Sequence[Domain], membership: Membership) -> None:
        self.domain = next((domain for domain in domains if domain.name == name), None)
        self.relevant, self.members = membership.relevant.get(name, {}), membership.members.get(name, set())
        self.reached = membership.reached

    @functools.cached_property
    def _scorer(self) -> Scorer | None:
        return Scorer([self.domain]) if self.domain and not is_outdated(self.domain) else None

    def score(self, document: Document) -> tuple[float | None, dict[str, float]]:
        if self._scorer is None:
            return None, {}
        scores = self._scorer.score(document, None)
        return scores.rel_vals[0], {part.term: part.contribution for part in self._scorer.parts(scores, 0)}

    def finds(self, page: int) -> bool:
        return page in self.relevant and page in self.reached

    def lacks(self, page: int) -> str:
        """Why a page is not in the repository on this side."""
        return "relevance" if page not in self.relevant else "exclusion" if page in self.reached else "path"


def outdated_values(connection: Connection, active: Sequence[Domain]) -> Values:
    """Those by an earlier formula. They cannot be worked out again, so read them before they are replaced."""
    return {
        domain.name: bulk.rel_vals_by_page(connection, place)
        for place, domain in enumerate(active)
        if is_outdated(domain)
    }


def compare(
    connection: Connection,
    domains: tuple[Sequence[Domain], Sequence[Domain]],
    memberships: tuple[Membership, Membership],
    outdated: Values,
    labels: Sequence[Label],
    top: int | None,
) -> Rows:
    """Each pair is (before, after). `top` bounds the pages listed as gained, and as lost, in each domain."""
    ids, rows = page_ids(connection, [label.url for label in labels]), []
    for name in sorted({domain.name for side in domains for domain in side}):
        was, now = (_Side(name, *side) for side in zip(domains, memberships, strict=True))
        gained, lost = now.members - was.members, was.members - now.members
        changes = []
        for kind, pages, inside in [("gained", gained, now), ("lost", lost, was)]:
            best = sorted(pages, key=lambda page: (-inside.relevant[page], page))[:top]
            changes += _describe(connection, kind, best, was, now, outdated.get(name))
        wanted = {url: truth for url, truth in verdicts(labels, name).items() if url in ids and now.domain}
        right = {url for url, truth in wanted.items() if now.finds(ids[url]) == truth}
        spoilt = [url for url in sorted(wanted.keys() - right) if was.domain and was.finds(ids[url]) == wanted[url]]
        limits = [side.domain and side.domain.rel_lmt for side in (was, now)]
        rows.append((name, len(now.members), len(gained), len(lost), *limits, len(wanted), len(right), spoilt, changes))
    return Rows(COLUMNS, rows)


def _describe(
    connection: Connection, kind: str, pages: list[int], was: _Side, now: _Side, outdated: dict[int, float] | None
) -> list[dict[str, Any]]:
    described = {}
    for page, url, document in lookup.documents(connection, pages):
        (rel_val_before, before), (rel_val, after) = was.score(document), now.score(document)
        shifts = {term: round(after.get(term, 0.0) - before.get(term, 0.0), 6) for term in sorted(before | after)}
        leading = sorted(filter(shifts.get, shifts), key=lambda term: -abs(shifts[term]))[:_MOST_TERMS]
        cause = (was if kind == "gained" else now).lacks(page)
        if outdated:
            rel_val_before, leading = outdated[page], []
            cause = "formula" if cause == "relevance" else cause
        described[page] = {
            "change": kind,
            "url": url,
            "title": document.title,
            "cause": cause,
            "rel_val_before": rel_val_before,
            "rel_val": rel_val,
            "terms": {term: shifts[term] for term in leading},
        }
    return [described[page] for page in pages]
