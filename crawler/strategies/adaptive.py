"""Adaptive: pools what every parent says about a link, and re-ranks it as more parents are seen."""

import bisect
import itertools
import math

from crawler.strategies.base import Parent, Rank, Strategy, keep_higher
from crawler.strategies.evidence import Evidence, blend

_BOILERPLATE = 0.1  # a menu repeats on every page of a site, and would otherwise pool the most
_USUAL_REPEATS = 10  # past this, a page is probably part of a calendar or another trap


class Adaptive(Strategy):
    pools_evidence = True

    def rank(self, parent: Parent) -> dict[str, Rank]:
        document, judge = parent.document, self.judge
        # A page vouches less for each link the more links it has.
        thinning = 1 / math.sqrt(1 + len(document.links) / 20)
        page = {domain: value**2 for domain, value in judge.of_page(parent.scores, parent.domain).items()}
        line_ends = list(itertools.accumulate(len(line) + 1 for line in document.text.split("\n")))
        surroundings: dict[int, Evidence] = {}
        novelty = min(1.0, _USUAL_REPEATS / (parent.repeats + 1)) ** 2
        ranks: dict[str, Rank] = {}
        for url, start, end in document.links:
            line = bisect.bisect(line_ends, start)
            if line not in surroundings:
                nearby = judge.of_hits(parent.scores.hits_by_line.get(line, ()), half_at=2.0)
                vouching = thinning * (_BOILERPLATE if line in document.boilerplate else 1.0)
                surroundings[line] = blend((0.2 * vouching, page), (0.3 * vouching, nearby))
            promise = surroundings[line]
            anchor, address = judge.of_anchor(parent.document, start, end), judge.of_url(url)
            if anchor or address:
                promise = blend((1.0, promise), (0.5, anchor), (0.5, address))
            domain, priority = judge.best(promise, url)
            keep_higher(ranks, url, Rank(domain, priority * novelty))
        return ranks
