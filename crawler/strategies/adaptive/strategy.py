"""Adaptive: a URL's priority is the sum of what its parents give it, over one more than its irrelevant parents' count.

A parent gives the exponential of a weighted sum of the link's features. Their weights, here and in the modules that
this one uses, were fitted to simulated crawls of the further topics of benchmarks.harvest, on both its webs. The links'
meanings and the apprentice (after Chakrabarti, Punera and Subramanyam, 2002) add what this crawl has shown so far, and
correct earlier link scores.
"""

import itertools
import math
from collections.abc import Mapping

from crawler.core.records import Document
from crawler.strategies.adaptive import link_scores
from crawler.strategies.adaptive.apprentice import Apprentice
from crawler.strategies.adaptive.link_meanings import LinkMeanings
from crawler.strategies.adaptive.link_scores import LinkScore, RecentLinkScores
from crawler.strategies.base import Page, Rank, Strategy, links_by_line
from crawler.strategies.parts import link_features
from crawler.strategies.parts.link_relevance import Evidence, blend, url_words

_NAME_TERMS, _NEARBY_TERMS = 6.0, 2.0
_PAGE_RELEVANCE = 0.8
_SHARES_TITLE = 0.8
_LINK_COUNT = -0.2
_STEP = 2.0  # "Next" and the like
_SHORT_MENU = 8  # the links of a longer menu share what one of this length would get
_MENU_AGAIN = -2.0  # a menu repeats on every page of a site, and would otherwise pool the most

_HALF_SURE = 1.5  # times the limit
_REPEATS, _USUAL_REPEATS = -4.0, 10  # past this, a page is probably part of a calendar or another trap
_LOWEST_SCORE = -40.0
_MOST_ANCHORS = 3  # of one page for one URL; an index can have thousands
_CONTEXT = 64  # characters on either side of an anchor, within its block
_MAX_REMEMBERED = 100_000
_SCORES_CHECKED_A_PAGE = 2_000  # what correcting may cost
_UNSCORED: LinkScore = ("", 0, 0.0, None, "", "")

_Link = tuple[str, int, int, int, str, bool]  # the URL, its span, line and anchor, and whether that says "Next"


class Adaptive(Strategy):
    pools_evidence = True
    recalls = "titles"

    def set_up(self) -> None:
        self._apprentice = Apprentice(len(self.scorer.domains))
        self._meanings = LinkMeanings(self.scorer)
        self._recent = RecentLinkScores(self._apprentice, self._meanings)
        self._times_in_menus: dict[int, int] = {}  # by the hash of the URL
        self._relevant_to: dict[int, int] = {}  # by the hash of the URL, a bit for each domain that it is relevant to
        self._changes: dict[str, float] = {}  # to the sums, not yet handed over
        self._pages_learnt = 0  # since the last corrections

    def learn(self, page: Page) -> None:
        bits = 0
        for domain, is_relevant in enumerate(page.scores.relevant):
            bits |= is_relevant << domain % 63
        if len(self._relevant_to) >= _MAX_REMEMBERED:
            self._relevant_to = dict(itertools.islice(self._relevant_to.items(), _MAX_REMEMBERED // 2, None))
        self._relevant_to[hash(page.url)] = bits
        self._recent.note_fetched(page.url, bits)
        self._pages_learnt += 1
        if page.repeats <= _USUAL_REPEATS:  # a trap on topic would teach only itself
            title = link_features.name_in_title(page.document.title, page.document.language)
            features = self._recent.features_of(page.url) or link_features.feature_row(page.url, title)
            degrees = self._degrees(page)
            self._apprentice.learn(list({*features, *title.words}), degrees)
            self._meanings.learn(page, degrees)

    def _degrees(self, page: Page) -> dict[int, float]:
        """A page near a limit counts a little on either side of it, and one far above it counts in full."""
        degrees = {}
        for domain, (rel_val, is_relevant) in enumerate(zip(page.scores.rel_vals, page.scores.relevant, strict=True)):
            limit = self.scorer.domains[domain].rel_lmt
            if is_relevant or 0 < limit / 3 < rel_val <= limit:
                degrees[domain] = 1 / (1 + (_HALF_SURE * limit / rel_val) ** 3) if limit > 0 < rel_val else 1.0
        return degrees

    def rank(self, page: Page) -> dict[str, Rank]:
        doubt, scored = int(not any(page.scores.relevant)), self._score_links(page)
        if any(link[3] for link in scored):
            if not self._recent.has_room_for(len(scored)):
                self._add(self._recent.weigh_fresh())
                self._recent = RecentLinkScores(self._apprentice, self._meanings)
            self._recent.add(scored[: link_scores.CAPACITY], self._relevant_to, doubt)
        return {url: Rank(domain, math.exp(score), doubt) for url, domain, score, _, _, _ in scored}

    def rerank(self) -> Mapping[str, float]:
        self._add(self._recent.weigh_fresh())
        if 0 < self._recent.size <= self._pages_learnt * _SCORES_CHECKED_A_PAGE:
            self._add(self._recent.corrections(50 + min(self._pages_learnt, 500)))
            self._pages_learnt = 0
        changes, self._changes = self._changes, {}
        return changes

    def _add(self, changes: dict[str, float]) -> None:
        for url, change in changes.items():
            self._changes[url] = self._changes.get(url, 0.0) + change

    def _score_links(self, page: Page) -> list[LinkScore]:
        """The strongest for each distinct URL."""
        document, link_scorer = page.document, self.link_scorer
        text, language, boilerplate = document.text, document.language, document.boilerplate
        of_page, prior = blend((_PAGE_RELEVANCE, link_scorer.of_page(page.scores, page.domain))), _prior(page)
        title = frozenset(link_features.words_in(document.title))
        best, links, in_menus = self._unfetched_links(document, max(of_page, key=of_page.__getitem__))
        in_anchors = link_scorer.of_texts([link[4] for link in links])
        in_urls = link_scorer.of_texts([url_words(link[0]) for link in links])
        surroundings: dict[int, Evidence] = {}
        for (url, start, end, line, anchor, is_step), in_anchor, in_url in zip(links, in_anchors, in_urls, strict=True):
            if line not in surroundings and (hits := page.scores.hits_by_line.get(line)):
                surroundings[line] = blend((1.0, of_page), (_NEARBY_TERMS, link_scorer.of_hits(hits, half_at=2.0)))
            name = link_features.name_of(anchor, language) or link_features.name_in_url(url, language)
            evidence = surroundings.get(line, of_page)
            if in_anchor or in_url:
                terms = {each: max(in_anchor.get(each, 0.0), in_url.get(each, 0.0)) for each in in_anchor | in_url}
                evidence = blend((1.0, evidence), (_NAME_TERMS, terms))
            domain, score = link_scorer.best(evidence, url)
            score += prior + name.score + (_STEP if is_step else in_menus[url] if line in boilerplate else 0.0)
            if not title.isdisjoint(name.words):
                score += _SHARES_TITLE * len(title.intersection(name.words)) / len(name.words)
            if best[url] is _UNSCORED or score > best[url][2]:
                has_context = self._meanings.are_used and end and line not in boilerplate
                context = _beside(text, start, end) if has_context else ""
                best[url] = (url, domain, max(score, _LOWEST_SCORE), name, anchor, context)
        return list(best.values())

    def _unfetched_links(
        self, document: Document, domain: int
    ) -> tuple[dict[str, LinkScore], list[_Link], dict[str, float]]:
        """A score for each URL in the page's order, which is final for fetched ones; the links to score; and menus."""
        text, boilerplate, fetched = document.text, document.boilerplate, self._relevant_to
        scores: dict[str, LinkScore] = {}
        times_read: dict[str, int] = {}
        links, in_menus = [], set()
        for (url, start, end), line in links_by_line(document):
            if line in boilerplate:
                in_menus.add(url)
            if hash(url) in fetched:
                scores[url] = (url, domain, _LOWEST_SCORE, None, "", "")
            elif (times := times_read.get(url, 0)) < _MOST_ANCHORS:
                scores[url], times_read[url] = _UNSCORED, times + 1
                anchor = text[start : min(end, start + link_features.MAX_LENGTH)]
                is_step = link_features.is_step(anchor)
                links.append((url, start, end, line, "" if is_step else anchor, is_step))
        return scores, links, self._score_menus(in_menus)

    def _score_menus(self, urls: set[str]) -> dict[str, float]:
        """What it adds to a link's score to be in one of this page's menus."""
        if len(self._times_in_menus) >= _MAX_REMEMBERED:
            self._times_in_menus.clear()
        scores, for_all = {}, -math.log(max(1.0, len(urls) / _SHORT_MENU))
        for url in urls:
            self._times_in_menus[hash(url)] = times = self._times_in_menus.get(hash(url), 0) + 1
            scores[url] = for_all + _MENU_AGAIN * math.log(times)
        return scores


def _beside(text: str, start: int, end: int) -> str:
    """Whole words only, since the vector of a broken one would have to be worked out."""
    _, line_break, before = text[max(start - _CONTEXT, 0) : start].rpartition("\n")
    after = text[end : end + _CONTEXT].partition("\n")[0]
    if not line_break and start > _CONTEXT:
        before = before.partition(" ")[2]
    return f"{before} {after.rpartition(' ')[0] if len(after) == _CONTEXT else after}".strip()


def _prior(page: Page) -> float:
    """What holds for all of a page's links."""
    links, repeats = min(max(len(page.document.links), 10), 300), max(page.repeats, _USUAL_REPEATS)
    return _LINK_COUNT * math.log(links / 10) + _REPEATS * math.log(repeats / _USUAL_REPEATS)
