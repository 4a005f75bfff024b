"""Learns during a crawl which words, hosts and pages go with relevance. The weight tables are its critic."""

import functools
import math
import re
from collections import OrderedDict
from collections.abc import Iterable, Sequence

from crawler.core.urls import host_of
from crawler.strategies.evidence import path_words

_MAX_CLUES = 200_000
_MAX_VERDICTS = 100_000
_WORD = re.compile(r"[^\W\d_]{3,}")
_ENDING_LETTERS = 4  # "-urus" tells of dinosaurs that no table lists
_HOST_PRIOR_PAGES = 20  # a site's first few pages say little of the rest


@functools.lru_cache(maxsize=100_000)
def clues_in(text: str) -> frozenset[str]:
    words = [word.removesuffix("s") for word in _WORD.findall(text[:200].lower())]
    return frozenset([*words, *(f"-{word[-_ENDING_LETTERS:]}" for word in words if len(word) > 6)])


class Apprentice:
    """Naive Bayes for each domain, from the words that name a page: those of its title and its URL."""

    def __init__(self, domains: int) -> None:
        self._pages, self._relevant_pages = 0, [0] * domains
        self._seen: dict[str, int] = {}
        self._hits: list[dict[str, int]] = [{} for _ in range(domains)]
        self._verdicts: OrderedDict[int, Sequence[int]] = OrderedDict()  # by the hash of the URL

    def learn(self, url: str, title: str, domains: Sequence[int]) -> None:
        clues = [f"/{host_of(url)}", *(clues_in(title) | clues_in(path_words(url)))]
        self._pages += 1
        for counts in (self._seen, *(self._hits[domain] for domain in domains)):
            for clue in clues:
                counts[clue] = counts.get(clue, 0) + 1
        for domain in domains:
            self._relevant_pages[domain] += 1
        self._verdicts[hash(url)] = domains
        if len(self._verdicts) > _MAX_VERDICTS:
            self._verdicts.popitem(last=False)
        while len(self._seen) > _MAX_CLUES:
            self._fade()

    def _fade(self) -> None:
        """Halving every count drops the clues seen once, and lets recent pages count for more."""
        self._seen, *self._hits = (
            {clue: n // 2 for clue, n in each.items() if n > 1} for each in (self._seen, *self._hits)
        )
        self._pages, *self._relevant_pages = (n // 2 for n in (self._pages, *self._relevant_pages))

    def _base_rate(self, domain: int) -> float:
        return (self._relevant_pages[domain] + 1) / (self._pages + 2)

    def of_name(self, clues: Iterable[str], domain: int) -> float:
        """The log of the factor by which these clues raise the odds of relevance."""
        seen, total = self._seen, 0.0
        for clue in clues:
            if clue in seen:
                total += self._log_odds_ratio(clue, domain, 1)
        return total

    def of_host(self, host: str, domain: int) -> float:
        return self._log_odds_ratio(f"/{host}", domain, _HOST_PRIOR_PAGES)

    def _log_odds_ratio(self, clue: str, domain: int, prior_pages: int) -> float:
        base, hits = self._base_rate(domain), self._hits[domain].get(clue, 0)
        misses = self._seen.get(clue, 0) - hits
        return math.log((hits / base + prior_pages) / (misses / (1 - base) + prior_pages))

    def of_hub(self, links: Iterable[str], domain: int) -> float:
        """The log of how much likelier than most the pages already seen among these links were to be relevant."""
        known = [self._verdicts[key] for key in map(hash, links) if key in self._verdicts]
        base = self._base_rate(domain)
        return math.log((sum(domain in domains for domains in known) / base + 2) / (len(known) + 2))
