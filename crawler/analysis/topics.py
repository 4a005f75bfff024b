"""A domain's main topics and its map, fitted to a sample of its pages; any other page can then be placed.

Topics are a non-negative factorisation of tf-idf. The map is t-SNE over a latent semantic analysis of the same.
"""

import contextlib
import itertools
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from crawler.analysis.page_words import content_words
from crawler.core.records import Document
from crawler.text import words

SAMPLE_PAGES = 1_500

_CHARACTERS = 3_000
_MAX_TOPICS, _TOPIC_WORDS, _VOCABULARY = 12, 10, 10_000
_DIMENSIONS, _NEIGHBOURS = 50, 5
_FEW_PAGES = 10  # up to here, a word of one page alone counts, and t-SNE has too little to go by
_CLUSTER_WIDTH = 0.02  # of the map's
_STOP_WORDS = frozenset(content_words(" ".join(ENGLISH_STOP_WORDS), "en"))

Table = NDArray[np.floating[Any]]


class Placement(NamedTuple):
    topic: int  # a place in `TopicModel.words`
    strength: float
    x: float
    y: float


@contextlib.contextmanager
def _steadily() -> Iterator[None]:
    """On one thread: results would vary with their number, and they spin when a crawl has the cores.

    A factorisation that is still improving at its last round, or was exact at its first, is good enough.
    """
    no_warning = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with threadpool_limits(1), no_warning, np.errstate(invalid="ignore", divide="ignore"):
        yield


class TopicModel:
    """`words` holds each topic's, and `sample` each given page's placement."""

    @_steadily()
    def __init__(self, sample: Sequence[Document]) -> None:
        self.words: list[list[str]] = []
        self.sample: list[Placement | None] = [None] * len(sample)
        if not (vocabulary := _vocabulary([content_words(_opening(page), page.language) for page in sample])):
            return
        self._columns = {word: column for column, word in enumerate(vocabulary)}
        self._tf_idf = TfidfTransformer(sublinear_tf=True)
        vectors = self._tf_idf.fit_transform(self._counts(sample))
        has_words = np.flatnonzero(vectors.getnnz(axis=1))
        known = vectors[has_words]

        count = min(_MAX_TOPICS, math.ceil(math.sqrt(len(has_words) / 2)), len(vocabulary))
        self._factors = NMF(count, init="nndsvda", random_state=0).fit(known)
        self._topic_sizes = np.linalg.norm(self._factors.components_, axis=1)
        spellings = _spellings(sample)
        for weights in self._factors.components_:
            heaviest = np.argsort(-weights, kind="stable")[:_TOPIC_WORDS]
            telling = [vocabulary[each] for each in heaviest if weights[each] > weights.max() / 100]
            self.words.append([spellings.get(word, word) for word in telling])

        self._axes = randomized_svd(known, min(_DIMENSIONS, *known.shape), random_state=0)[2].T
        self._meanings = self._meaning(known)
        self._positions = _layout(self._meanings)
        positions = np.zeros((len(sample), 2))
        positions[has_words] = self._positions
        self.sample = self._placements(vectors, positions)

    @_steadily()
    def place(self, pages: Sequence[Document]) -> list[Placement | None]:
        """Each goes among the sampled pages most like it. None for a page with no word of any topic."""
        if not self.words or not pages:
            return [None] * len(pages)
        vectors = self._tf_idf.transform(self._counts(pages))
        likeness = self._meaning(vectors) @ self._meanings.T
        count = min(_NEIGHBOURS, len(self._meanings))
        nearest = np.argpartition(likeness, -count, axis=1)[:, -count:]
        around = self._positions[nearest]
        # Neighbours in other clusters than the best one's count little, or the page would land in the gap between.
        distance = np.linalg.norm(around - self._positions[likeness.argmax(axis=1)][:, None], axis=2) / _CLUSTER_WIDTH
        weights = 1 / (1.01 - np.take_along_axis(likeness, nearest, axis=1)) / (1 + distance**2)
        return self._placements(vectors, np.einsum("pn,pnd->pd", normalize(weights, "l1"), around).clip(0, 1))

    def _counts(self, pages: Sequence[Document]) -> Any:
        """Most of the time goes here, and this is quicker than scikit-learn's counting."""
        tokens = (words.without_case(words.fold(_opening(page))).split() for page in pages)
        found = [np.fromiter(map(self._columns.get, each, itertools.repeat(-1)), np.int32) for each in tokens]
        rows, columns = np.arange(len(pages)).repeat(list(map(len, found))), np.concatenate(found)
        places = rows[columns >= 0], columns[columns >= 0]
        return sparse.csr_matrix((np.ones(len(places[0])), places), shape=(len(pages), len(self._columns)))

    def _meaning(self, vectors: Any) -> Table:
        return np.asarray(normalize(vectors @ self._axes), np.float32)

    def _placements(self, vectors: Any, positions: Table) -> list[Placement | None]:
        if not vectors.nnz:
            return [None] * len(positions)
        strengths = self._factors.transform(vectors) * self._topic_sizes
        rows = zip(strengths.argmax(axis=1).tolist(), strengths.max(axis=1).tolist(), positions.tolist(), strict=True)
        lengths = vectors.getnnz(axis=1)
        return [
            Placement(topic, strength, *position) if length else None
            for (topic, strength, position), length in zip(rows, lengths, strict=True)
        ]


def _opening(page: Document) -> str:
    return f"{page.title}\n{page.main_text}"[:_CHARACTERS]


def _vocabulary(bags: Sequence[list[str]]) -> list[str]:
    """The words on most pages, but for those that cannot tell pages apart, unless there are no others."""
    pages = Counter(word for bag in bags for word in set(bag) - _STOP_WORDS if len(word) > 1 or not word.isascii())
    telling = [word for word, count in pages.items() if 1 < count <= 0.9 * len(bags)]
    chosen = telling if len(bags) > _FEW_PAGES and len(telling) >= _TOPIC_WORDS else pages
    return sorted(chosen, key=lambda word: (-pages[word], word))[:_VOCABULARY]


def _spellings(pages: Sequence[Document]) -> dict[str, str]:
    """How each folded word is most often written, since "Wales" folds to something that is no word."""
    written = Counter(word for page in pages for word in re.findall(r"\w+", _opening(page)))
    folded = ((content_words(word, None), word) for word, _ in reversed(written.most_common()))
    return {keys[0]: word for keys, word in folded if len(keys) == 1}


def _layout(meanings: Table) -> Table:
    """Positions within the unit square."""
    centred = meanings.astype(np.float64) - meanings.mean(axis=0)
    points = np.zeros((len(meanings), 2))
    principal = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    points[:, : principal.shape[1]] = principal
    if (spread := points[:, 0].std()) < 1e-5:
        return np.full_like(points, 0.5)
    if len(points) > _FEW_PAGES and meanings.shape[1] > 1:
        # The noise parts pages with equal words, which the algorithm's tree cannot.
        start = 1e-4 * (points / spread + np.random.default_rng(0).normal(0, 0.01, points.shape))
        perplexity = min(30, (len(points) - 1) / 4)
        embedding = TSNE(perplexity=perplexity, init=start, angle=0.7, random_state=0).fit_transform(meanings)
        points = embedding.astype(np.float64)
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray((points - (low + high) / 2) / (high - low).max() + 0.5).clip(0, 1)
