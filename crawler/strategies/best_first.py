"""Best-first: by the mean of the parent page's and the anchor's relevance."""

from crawler.strategies.base import Parent, Rank, Strategy, keep_higher
from crawler.strategies.evidence import blend


class BestFirst(Strategy):
    def rank(self, parent: Parent) -> dict[str, Rank]:
        page = self.judge.of_page(parent.scores, parent.domain)
        ranks: dict[str, Rank] = {}
        for url, start, end in parent.document.links:
            promise = blend((0.5, page), (0.5, self.judge.of_anchor(parent.document, start, end)))
            keep_higher(ranks, url, Rank(*self.judge.best(promise, url)))
        return ranks
