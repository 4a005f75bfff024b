"""The last stage of a page's way: what the frontier is told of each of its links."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace

from crawler.core.records import Document, Link
from crawler.engine.classifier_blend import ClassifierBlend
from crawler.engine.strategy_runner import BEFORE_ALL_PAGES, StrategyRunner
from crawler.inputs.scope import Scope
from crawler.scoring.scorer import Scorer, Scores
from crawler.store.frontier.batch import LeasedUrl, LinkEvidence
from crawler.strategies.base import Page, Rank
from crawler.web.extract.sitemaps import Sitemap

_MOST_CLOSED = 50_000


class LinkRanker:
    def __init__(self, scope: Scope, scorer: Scorer, strategy: StrategyRunner, blend: ClassifierBlend) -> None:
        self._scope, self._scorer, self._strategy, self._blend = scope, scorer, strategy, blend
        self._closed: set[str] = set()  # URLs that the database knows, and no link can bring into the frontier
        self._counter_of = functools.lru_cache(maxsize=20_000)(_new_counter)

    def rank_page(
        self, leased: LeasedUrl, url: str, document: Document, scores: Scores, pattern: int
    ) -> dict[str, LinkEvidence]:
        """The result must be committed, since later pages leave out the links that it closes."""
        level, repeats = 0 if any(scores.relevant) else leased.parent_level + 1, next(self._counter_of(pattern))
        blended = self._blend.blend(url, document, scores)
        links = self._rank(Page(url, document, blended, leased.depth, level, leased.domain, leased.note, repeats))
        self._closed.add(url)
        return links

    def rank_listing(self, leased: LeasedUrl, url: str, listed: Sitemap) -> dict[str, LinkEvidence]:
        document = Document("", "", links=[Link(page, 0, 0) for page in listed.pages])
        links = self._rank(Page(url, document, self._scorer.score(document, url), 0, 0, leased.domain), is_listing=True)
        first = Rank(leased.domain, BEFORE_ALL_PAGES)
        return links | {sitemap: LinkEvidence(self._scope.refusal(sitemap, 0), *first) for sitemap in listed.sitemaps}

    def _rank(self, page: Page, *, is_listing: bool = False) -> dict[str, LinkEvidence]:
        """A strategy sees only the links in scope. The others are recorded with why they are refused."""
        targets = dict.fromkeys([link.url for link in page.document.links])
        refusals = {url: refusal for url in targets if (refusal := self._scope.refusal(url))}
        if refusals:
            in_scope = [link for link in page.document.links if link.url not in refusals]
            page = replace(page, document=replace(page.document, links=in_scope))
        ranks = self._strategy.rank(page, is_listing=is_listing)

        if len(self._closed) >= _MOST_CLOSED:
            self._closed.clear()
        closed = self._closed
        links = {url: LinkEvidence(refusal, 0, 0.0, 0, 0.0) for url, refusal in refusals.items() if url not in closed}
        closed.update(refusals)
        return links | {url: LinkEvidence(None, *rank) for url, rank in ranks.items() if url not in closed}


def _new_counter(_pattern: int) -> Iterator[int]:
    return itertools.count()
