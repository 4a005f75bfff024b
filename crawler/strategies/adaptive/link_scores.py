"""The link scores that one worker has given lately, kept so that it can correct them as it learns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawler.strategies.adaptive.apprentice import Apprentice, Floats
from crawler.strategies.adaptive.link_meanings import LinkMeanings, scores_of
from crawler.strategies.parts.link_features import MOST_WORDS, SHAPES, Name, feature_row
from crawler.text.vectors import DIMENSIONS

CAPACITY = 100_000  # link scores

_REACH = 2  # the links on either side that count as a link's neighbours
_NEIGHBOURS = 1.0
_SIBLINGS, _PRIOR_SIBLINGS = 0.8, 3  # the share that a link gets of the mean meaning of its page's unfetched links
_WORTH_CORRECTING = 0.15  # as a log of the factor
_WORTH_AIMING = 0.3  # how far an aim must move before all names are compared with it again
_ROWS_AT_ONCE = 1_024

# The URL, domain, score, name, anchor and context. The score is the log of the priority, before meaning and anything
# learnt. A link to a page that has been fetched has no name, and only informs its neighbours.
LinkScore = tuple[str, int, float, Name | None, str, str]


class RecentLinkScores:
    """A link first gets its plain score. The rest is added for many pages at once, which is cheaper."""

    def __init__(self, apprentice: Apprentice, meanings: LinkMeanings) -> None:
        self._apprentice, self._meanings, self._aims = apprentice, meanings, meanings.aims()
        self._places: dict[str, int] = {}
        self._urls: list[str] = []
        # For each URL. Its best link gives the features and the domain.
        self._best = [-math.inf] * CAPACITY
        self._features = np.zeros((CAPACITY, 1 + SHAPES + MOST_WORDS), np.int64)
        self._domain, self._doubt = np.zeros(CAPACITY, np.int64), np.ones(CAPACITY)
        self._is_fetched, self._relevant_to = np.zeros(CAPACITY, bool), np.zeros(CAPACITY, np.int64)
        self._names, self._meaning = np.zeros((CAPACITY, DIMENSIONS), np.int8), np.zeros(CAPACITY)
        self._fresh_anchors: dict[int, str] = {}
        # For each link.
        self._target, self._parent, self._link_domain = (np.zeros(CAPACITY, np.int64) for _ in range(3))
        self._score, self._priority = np.zeros(CAPACITY), np.zeros(CAPACITY)
        self._fresh: list[tuple[int, int, int, float, int, str]] = []
        self.size = 0

    def features_of(self, url: str) -> list[int] | None:
        place = self._places.get(url)
        return None if place is None or self._best[place] == -math.inf else self._features[place].tolist()

    def note_fetched(self, url: str, domain_bits: int) -> None:
        if (place := self._places.get(url)) is not None:
            self._is_fetched[place], self._relevant_to[place] = True, domain_bits

    def has_room_for(self, links: int) -> bool:
        return self.size + len(self._fresh) + links <= CAPACITY

    def add(self, scored: Sequence[LinkScore], relevant_to: dict[int, int], doubt: int) -> None:
        """One page's links. `relevant_to` has the domain bits of fetched pages, by the hash of their URLs."""
        places, best, parent = self._places, self._best, self.size + len(self._fresh)
        for url, domain, score, name, anchor, context in scored:
            if (place := places.get(url)) is None:
                place = places[url] = len(self._urls)
                self._urls.append(url)
                if name is None:
                    self.note_fetched(url, relevant_to[hash(url)])
            if name is not None and score > best[place]:
                best[place], self._features[place], self._domain[place] = score, feature_row(url, name), domain
                if self._meanings.are_used:
                    self._fresh_anchors[place] = anchor
            self._fresh.append((place, parent, domain, score, doubt, context))

    def weigh_fresh(self) -> dict[str, float]:
        """What to add to the sums for the links added since the last call."""
        if not self._fresh:
            return {}
        span = slice(self.size, self.size + len(self._fresh))
        *columns, doubts, contexts = zip(*self._fresh, strict=True)
        self._target[span], self._parent[span], self._link_domain[span], self._score[span] = columns
        self._fresh, self.size = [], span.stop
        targets, domains = self._target[span], self._link_domain[span]
        np.add.at(self._doubt, targets, doubts)
        plain = np.exp(self._score[span])
        if self._meanings.are_used:
            self._read_fresh_names()
            for part in _parts(len(contexts)):
                self._score[span][part] += self._meanings.of_contexts(contexts[part], domains[part])
        self._priority[span] = self._priorities(span, self._apprentice.log_odds(self._features[targets], domains))
        is_counted = (domains == self._domain[targets]) & ~self._is_fetched[targets]
        places, which = np.unique(targets[is_counted], return_inverse=True)
        return self._by_url(places, np.bincount(which, (self._priority[span] - plain)[is_counted]))

    def _read_fresh_names(self) -> None:
        places, anchors = np.array(list(self._fresh_anchors), np.int64), list(self._fresh_anchors.values())
        self._fresh_anchors = {}
        for part in _parts(len(places)):
            urls = [self._urls[place] for place in places[part].tolist()]
            self._names[places[part]] = self._meanings.of_names(anchors[part], urls, self._domain[places[part]])
        self._compare_names(places)

    def _compare_names(self, places: NDArray[np.int64]) -> None:
        for part in _parts(len(places)):
            self._meaning[places[part]] = scores_of(self._names[places[part]], self._aims[self._domain[places[part]]])

    def _follow_aims(self, waiting: NDArray[np.int64]) -> None:
        """They settle as a crawl goes on, so this soon costs little."""
        aims = self._meanings.aims()
        has_moved = np.linalg.norm(aims - self._aims, axis=1) > _WORTH_AIMING
        self._aims[has_moved] = aims[has_moved]
        self._compare_names(waiting[has_moved[self._domain[waiting]]])

    def _by_url(self, places: NDArray[np.int64], changes: NDArray[Any]) -> dict[str, float]:
        return {self._urls[place]: change for place, change in zip(places.tolist(), changes.tolist(), strict=True)}

    def _priorities(self, span: slice, log_odds: Floats) -> Floats:
        targets, parents, domains = self._target[span], self._parent[span], self._link_domain[span]
        fetched = self._is_fetched[targets]
        outcomes = np.array([fetched, self._relevant_to[targets] >> domains % 63 & 1], np.float64)
        around = np.zeros_like(outcomes)
        for step in range(1, _REACH + 1):
            are_siblings = parents[step:] == parents[:-step]
            around[:, step:] += outcomes[:, :-step] * are_siblings
            around[:, :-step] += outcomes[:, step:] * are_siblings
        luck = (around[1] / self._apprentice.base_rates(domains) + 1) / (around[0] + 1)
        meanings, pages = self._meaning[targets] * ~fetched, parents - span.start
        meanings += (
            _SIBLINGS * np.bincount(pages, meanings)[pages] / (np.bincount(pages, ~fetched)[pages] + _PRIOR_SIBLINGS)
        )
        priorities: Floats = np.exp(self._score[span] + log_odds + meanings) * luck**_NEIGHBOURS * ~fetched
        return priorities

    def corrections(self, most: int) -> dict[str, float]:
        """What to add to the sums of the best links among those that have gained or lost."""
        count, span = len(self._urls), slice(0, self.size)
        waiting, log_odds = np.flatnonzero(~self._is_fetched[:count]), np.zeros(count)
        self._follow_aims(waiting)
        log_odds[waiting] = self._apprentice.log_odds(self._features[waiting], self._domain[waiting])
        targets = self._target[span]
        counted = self._link_domain[span] == self._domain[targets]  # the frontier pools within one domain
        priorities = self._priorities(span, log_odds[targets])
        old, new = (np.bincount(targets, each * counted, count)[waiting] for each in (self._priority[span], priorities))
        changed = np.flatnonzero(np.abs(np.log(new / old)) > _WORTH_CORRECTING)
        values = np.maximum(old, new)[changed] / self._doubt[waiting[changed]]
        chosen = changed[_best_of_each_domain(values, self._domain[waiting[changed]])[:most]]
        is_chosen = np.zeros(count, bool)
        is_chosen[waiting[chosen]] = True
        np.copyto(self._priority[span], priorities, where=is_chosen[targets] & counted)
        return self._by_url(waiting[chosen], (new - old)[chosen])


def _parts(count: int) -> list[slice]:
    """So that the vectors of a sitemap's links need not all be in memory at once."""
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE)]


def _best_of_each_domain(values: Floats, domains: NDArray[np.int64]) -> NDArray[np.int64]:
    """Their places: each domain's first, then each one's second, and so on."""
    order = np.lexsort((-values, domains))
    ranks = np.arange(len(order)) - domains[order].searchsorted(domains[order])
    return order[ranks.argsort(kind="stable")]
