"""Runs over the stored crawl, with no network."""

import functools
import itertools
from collections.abc import Sequence

from crawler.commands.evaluate.runs import Request, Run
from crawler.commands.evaluate.similarity import Examples
from crawler.commands.evaluate.simulator import (
    Answer,
    Gap,
    Moved,
    SimulatedListing,
    SimulatedPage,
    Simulator,
    costs_budget,
)
from crawler.core.records import Document
from crawler.core.site_requests import SiteRequest, site_request
from crawler.core.urls import key_of
from crawler.engine.classifier_blend import ClassifierBlend, classifier_weights
from crawler.engine.plan import Plan
from crawler.engine.strategy_runner import StrategyRunner
from crawler.scoring.scorer import Scorer
from crawler.scoring.shares import plan_shares
from crawler.store.repository import stored_pages, takedowns
from crawler.store.server.database import Connection

_MOST_AT_ONCE = 8  # hosts' delays keep most of a real crawl's slots empty
_KEPT_PAGES = 1_000  # strategies meet many of the same pages


class StoredWeb:
    """Answers as the web answered the crawl. Pages are scored by the plan's tables, whichever scored them before."""

    def __init__(self, connection: Connection, plan: Plan, examples: Examples | None) -> None:
        self._connection, self._examples, self._scorer = connection, examples, Scorer(plan.domains)
        self._scope = plan.scope.without(takedowns.forgotten(connection))
        self._blend = ClassifierBlend(connection, self._scorer, classifier_weights(plan.settings))
        self._page = functools.lru_cache(maxsize=_KEPT_PAGES)(self._load)
        self._similarity = functools.lru_cache(maxsize=_KEPT_PAGES)(self._compare)
        self._next_requests: dict[str, str] = {}

    def run(self, trial: Plan) -> Run:
        crawl, names = trial.settings.crawl, [domain.name for domain in trial.domains]
        replay = Simulator(
            self._fetch,
            StrategyRunner(crawl.strategy, self._scorer, crawl.strategy_options),
            crawl.tolerance,
            crawl.max_depth,
            scope=self._scope,
            shares=plan_shares(names, crawl.shares),
            adaptive_limits=[domain.rel_lmt for domain in trial.domains if crawl.adaptive_tunnelling],
        )
        steps: list[Request] = []
        unknown = 0
        for url, answer in replay.visits(trial.seeds, min(trial.settings.fetch.concurrency, _MOST_AT_ONCE)):
            unknown += answer is Gap.UNKNOWN
            if isinstance(answer, SimulatedPage):
                steps.append(Request(key_of(url), _places(answer.scores.relevant), self._similarity(url), unknown))
            elif costs_budget(answer):
                steps.append(Request(None, unknown=unknown))
            if len(steps) == crawl.max_pages:
                break
        if steps:
            steps[-1] = steps[-1]._replace(unknown=unknown)
        return Run(crawl.strategy, steps)

    def _fetch(self, url: str) -> Answer:
        outcome = stored_pages.outcome(self._connection, url)
        if outcome is None or outcome.state in ("open", "out_of_scope", "trapped"):
            return Gap.UNKNOWN
        if outcome.state == "fetched":
            return self._page(url)._replace(pattern=outcome.pattern)
        if outcome.state == "listed":
            listed = list(zip(outcome.listed or (), outcome.are_listings or (), strict=True))
            sitemaps, pages = ([each for each, is_listing in listed if is_listing is kind] for kind in (True, False))
            if request := site_request(url):
                sitemaps, pages = self._in_turn(url, request, sitemaps if request.kind == "root" else pages), []
            return SimulatedListing(
                sitemaps, pages, self._scorer.score(Document("", ""), url), is_free=not outcome.tried
            )
        if outcome.state == "redirected" and outcome.target:
            return Moved(outcome.target)
        return None if outcome.tried else Gap.REFUSED

    def _in_turn(self, url: str, request: SiteRequest, listed: list[str]) -> list[str]:
        """As in the crawl, a site search's results go before other pages, and before its next request."""
        if request.kind == "root":
            self._next_requests |= dict(itertools.pairwise(listed))
            return listed[:1]
        return [*listed, self._next_requests[url]] if url in self._next_requests else listed

    def _load(self, url: str) -> SimulatedPage:
        (page,) = stored_pages.recall(self._connection, [key_of(url)], is_whole=True)
        scores = self._scorer.score(page.document, url)
        return SimulatedPage(page.document, scores, blended=self._blend.blend(url, page.document, scores))

    def _compare(self, url: str) -> float | None:
        return self._examples.similarity(self._page(url).document) if self._examples else None


def _places(flags: Sequence[bool]) -> tuple[int, ...]:
    return tuple(place for place, flag in enumerate(flags) if flag)
