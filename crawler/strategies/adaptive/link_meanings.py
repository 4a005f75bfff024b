"""What links mean, by word vectors, and which meanings the crawl is looking for."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from crawler.scoring import meaning
from crawler.scoring.scorer import Scorer
from crawler.strategies.base import Page
from crawler.strategies.parts.link_features import without_site_name
from crawler.strategies.parts.link_relevance import path_words
from crawler.strategies.parts.text_vectors import Vectors, shortened, sums_of
from crawler.text.vectors import DIMENSIONS, Floats, unit

_TERMS, _RELEVANT_TITLES, _OTHER_PAGES = 6.5, 4.0, -11.0
_PRIOR_PAGES = 5  # so that the first few irrelevant pages do not turn the crawl away from all that is like them
_CONTEXT = 5.0
_CONTEXT_SLACK = 200  # half a word's vector; a context of common words says little
_BYTE = 127  # the length of a link's vector, which is kept in bytes


class LinkMeanings:
    """A domain's aim is the vector of its terms, moved toward the relevant pages' titles and away from other pages.

    This is Rocchio's feedback. A domain that does not use meaning has an aim of 0, and no vectors are loaded for it.
    """

    def __init__(self, scorer: Scorer) -> None:
        self._languages = meaning.languages_of(scorer.domains)
        self.are_used = bool(self._languages)
        self._language_of = np.full(len(scorer.domains), -1)  # as a place in `_languages`
        self._terms, self._titles, self._others = np.zeros((3, len(scorer.domains), DIMENSIONS))
        for domain, subject in scorer.subjects.items():
            self._language_of[domain] = self._languages.index(subject.meaning.language)
            self._terms[domain] = subject.vector
        self._other_pages = np.full((len(scorer.domains), 1), float(_PRIOR_PAGES))
        self._unread_titles: list[tuple[str, int, float]] = []

    def learn(self, page: Page, degrees: Mapping[int, float]) -> None:
        """`degrees` says, from 0 to 1, how surely the page is relevant to each domain."""
        if not self.are_used:
            return
        title = without_site_name(page.document.title)
        self._unread_titles += [(title, domain, degree) for domain, degree in degrees.items()]
        if len(self._unread_titles) > 1_000:
            self._read_titles()
        if page.scores.summaries:  # a recalled page has none, but a worker's own soon show what other pages are like
            doubts = np.array([[1 - degrees.get(domain, 0.0)] for domain in range(len(self._terms))])
            vectors = unit(np.frombuffer(page.scores.summaries, meaning.SUMMARY)["vector"])
            self._others += doubts * vectors[self._language_of]
            self._other_pages += doubts

    def _read_titles(self) -> None:
        if self._unread_titles:
            titles, domains, degrees = zip(*self._unread_titles, strict=True)
            vectors = shortened(self._sums(titles, np.array(domains)))
            np.add.at(self._titles, list(domains), vectors * np.array(degrees)[:, None])
            self._unread_titles = []

    def aims(self) -> Vectors:
        """A row for each domain, for `scores_of`."""
        self._read_titles()
        moved = _RELEVANT_TITLES * unit(self._titles) + _OTHER_PAGES * self._others / self._other_pages
        aims: Vectors = ((_TERMS * self._terms + moved) * (self._language_of >= 0)[:, None]).astype(np.float32)
        return aims

    def of_names(self, anchors: Sequence[str], urls: Sequence[str], domains: NDArray[np.int64]) -> NDArray[np.int8]:
        """A row for each link, for `scores_of`. The anchor and the URL's words count alike."""
        halves = shortened(self._sums([*anchors, *map(path_words, urls)], np.tile(domains, 2)))
        return (shortened(halves[: len(urls)] + halves[len(urls) :]) * _BYTE).round().astype(np.int8)

    def of_contexts(self, contexts: Sequence[str], domains: NDArray[np.int64]) -> Floats:
        """What the words beside each link add to its score."""
        vectors = shortened(self._sums(contexts, domains), _CONTEXT_SLACK)
        scores: Floats = _CONTEXT * np.einsum("ij,ij->i", vectors, self._terms[domains])
        return scores

    def _sums(self, texts: Sequence[str], domains: NDArray[np.int64]) -> Vectors:
        """Each text is read in the language of its domain."""
        sums = np.zeros((len(texts), DIMENSIONS), np.float32)
        for place, language in enumerate(self._languages):
            chosen = [each for each in np.flatnonzero(self._language_of[domains] == place).tolist() if texts[each]]
            sums[chosen] = sums_of([texts[each] for each in chosen], language)
        return sums


def scores_of(names: NDArray[np.int8], aims: Vectors) -> Floats:
    """What each link's name adds to its score, given an aim for each."""
    scores: Floats = np.einsum("ij,ij->i", names.astype(np.float32), aims) / _BYTE
    return scores
