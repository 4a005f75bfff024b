"""Which of a domain's terms to put to a site's search, how far to page through each, and when to stop.

A yield is the new relevant pages for each request. The plan depends only on the tables and on what earlier queries
gave, so a run can work it out again from the stored answers. benchmarks.site_search says what the constants were
chosen on.
"""

import heapq
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from crawler.core.records import Tables
from crawler.text.frequencies import Commonness, languages_of

_ROUND = 3  # result pages that are asked for together
_LEAST_YIELD = 0.05  # below it, a query is given up
_FRESH_YIELD = 0.1  # below it, a query waits while there are others to try
_WINDOW = 250  # the latest requests, by which the whole search is judged
_LEAST_GROWTH = 0.1  # that they must also add to what has been found
_MEMORY = 0.6  # how much of a query's gain and cost still counts after its next page
_FIRST_GAIN = 0.5  # so that one poor page does not end a query at a site that does not rank
_COMMON_ZIPF, _RARE_ZIPF = 4.0, 3.5  # a commoner term says less, and a rarer one finds less
_UNSEEN_PRECISION = 0.3  # of a term that no result has held yet
_LONGEST_QUERY = 100  # bytes


class Query(NamedTuple):
    text: str
    term: int  # its place in the weight table
    promise: float


class Result(NamedTuple):
    key: Hashable  # equal for copies of one page
    is_relevant: bool
    terms: Collection[int]  # those of the domain that it holds


class _Record(NamedTuple):
    pages: int = 0
    gain: float = _FIRST_GAIN
    cost: float = 0.0


def queries_of(tables: Tables, language: str | None = None) -> list[Query]:
    """The positive terms and their synonyms. Of a domain in several languages, those in the site's `language` lead."""
    places = {term.term: place for place, term in enumerate(tables.terms) if term.weight > 0}
    names = [(term, place, 1.0) for term, place in places.items()]
    names += [(synonym, places[term], 0.5) for term, synonym in tables.synonyms if term in places]
    ordinary, found = Commonness(places, tables.languages), dict[str, Query]()
    for name, place, share in names:
        zipf = ordinary.zipf(name)
        promise = share * tables.terms[place].weight
        promise /= (1 + max(0.0, zipf - _COMMON_ZIPF)) ** 2 * (1 + max(0.0, _RARE_ZIPF - zipf))
        if " " in name:  # engines differ in what they make of several words
            promise /= 2
        if language in tables.languages and language not in languages_of(name, tables.languages):
            promise /= 10
        if 1 < len(name.encode()) <= _LONGEST_QUERY:
            found.setdefault(name.casefold(), Query(name, place, promise))
    return list(found.values())


class QueryPlan:
    def __init__(self, queries: Sequence[Query], budget: int) -> None:
        """The budget is of result pages."""
        self._unasked, self._budget = {query.text: query for query in queries}, budget
        self._unfinished: dict[str, _Record] = {}
        self._seen: set[Hashable] = set()
        self._in_relevant, self._in_any = Counter[int](), Counter[int]()  # the results that hold each term
        self._history: list[tuple[int, int]] = []  # the gain and cost of each result page
        self.queries = self.relevant = 0

    @property
    def result_pages(self) -> int:
        return len(self._history)

    @property
    def results(self) -> int:
        return len(self._seen)

    def next_round(self) -> list[tuple[str, int]]:
        """Queries with their page numbers, or none at the end. Record or drop them all before the next round."""
        room = min(_ROUND, self._budget - self.result_pages)
        options = [(each.gain / each.cost, text, each.pages + 1) for text, each in self._unfinished.items()]
        if not self._is_dry():
            fresh = heapq.nlargest(room, self._unasked.values(), key=self._promise)
            options += [(_FRESH_YIELD, query.text, 1) for query in fresh]
        return [(text, page) for _, text, page in heapq.nlargest(room, options, key=lambda each: each[0])]

    def _is_dry(self) -> bool:
        gain = cost = 0
        for page_gain, page_cost in reversed(self._history):
            gain, cost = gain + page_gain, cost + page_cost
            if cost >= _WINDOW:
                return gain < _LEAST_YIELD * cost + _LEAST_GROWTH * min(self.relevant, cost)
        return False

    def _promise(self, query: Query) -> float:
        """The results so far show which terms this site uses, and which of them it uses for other subjects."""
        return query.promise * (self._in_relevant[query.term] + _UNSEEN_PRECISION) / (self._in_any[query.term] + 1)

    def new_among(self, results: Sequence[Result]) -> list[Result]:
        """Those that have not been recorded, each once."""
        return [result for key, result in {each.key: each for each in results}.items() if key not in self._seen]

    def record(self, text: str, results: Sequence[Result], *, has_more: bool) -> None:
        new = self.new_among(results)
        for result in new:
            self._seen.add(result.key)
            self._in_any.update(result.terms)
            self._in_relevant.update(result.terms if result.is_relevant else ())
        gain, cost = sum(result.is_relevant for result in new), 1 + len(new)
        self._history.append((gain, cost))
        self.queries += text in self._unasked
        self.relevant += gain

        old = self._unfinished.get(text, _Record())
        record = _Record(old.pages + 1, _MEMORY * old.gain + gain, _MEMORY * old.cost + cost)
        self.drop(text)
        if has_more and record.gain >= _LEAST_YIELD * record.cost:
            self._unfinished[text] = record

    def drop(self, text: str) -> None:
        """For a query whose page may not be requested."""
        self._unasked.pop(text, None)
        self._unfinished.pop(text, None)
