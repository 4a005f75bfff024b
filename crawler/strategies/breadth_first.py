"""Breadth-first: nearest to the seeds first."""

from crawler.strategies.base import Parent, Rank, Strategy


class BreadthFirst(Strategy):
    def rank(self, parent: Parent) -> dict[str, Rank]:
        page = self.judge.of_page(parent.scores, parent.domain)
        return {
            link.url: Rank(self.judge.best(page, link.url)[0], -(parent.depth + 1)) for link in parent.document.links
        }
