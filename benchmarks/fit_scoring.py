"""Fits the constants of balanced scoring to the labelled corpora. Run: python -m benchmarks.fit_scoring

It prints them for crawler/scoring/balanced.py. The aim is the mean F1 at the default limit, made smooth. It is taken
as domains score by default, with the nearest common subjects taken away, and with no meaning.
"""

import functools
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from benchmarks import labelled
from crawler.scoring import balanced, meaning
from crawler.scoring.balanced import Constants
from crawler.scoring.scorer import Scorer
from crawler.text.vectors import unit

START = Constants(0.7, 0.15, 2, 0.15, 0.35, 1.5, 2.4, 0.8, 0.3, 1.0, 1.5, 0.4)
MODES = {"full": 1.0, "no subject": 0.3, "no meaning": 0.3}
# The further topics have the most domains, and no other corpus has as many narrow ones.
WEIGHTS = dict.fromkeys(labelled.CORPORA, 1.0) | {"more-topics": 3.0, "ontologies": 1.5, "sports": 1.5}


@dataclass
class Evidence:
    """All that one domain's values depend on, page by page, but for the fitted constants."""

    profile: balanced.Profile
    labels: Any
    positive: Any  # the sum of weight × strength over the positive terms
    negative: Any
    tokens: Any
    trust: Any
    fits: dict[str, Any]  # by mode
    breadths: dict[str, float]

    def over_limit(self, by: Constants, mode: str) -> Any:
        limit = self.profile.default_limit(by, has_meaning=mode != "no meaning")
        negative = self.negative * balanced.NEGATIVE_FACTOR
        if mode == "no meaning":
            return (self.positive + negative) / limit
        fit, exponent, breadth = self.fits[mode], self.profile.exponent(by), self.breadths[mode]
        terms = self.positive * balanced.factor(fit, self.trust, by) + negative
        return terms / limit + balanced.meaning_strength(fit, self.trust, self.tokens, exponent, breadth, by)

    def f1(self, by: Constants, mode: str, *, smooth: bool = False) -> float:
        ratios = self.over_limit(by, mode)
        found = 1 / (1 + ratios.clip(1e-3, 1e3) ** -14) if smooth else ratios > 1
        return float(2 * found[self.labels].sum() / (found.sum() + self.labels.sum()))

    def without_hopeless_pages(self) -> "Evidence":
        kept = self.labels | np.any([self.over_limit(START, mode) > 0.3 for mode in MODES], axis=0)
        columns = (each[kept] for each in (self.labels, self.positive, self.negative, self.tokens, self.trust))
        return Evidence(self.profile, *columns, {mode: fits[kept] for mode, fits in self.fits.items()}, self.breadths)


@functools.cache
def gather() -> dict[tuple[str, str, str], Evidence]:
    """By source, corpus and domain."""
    found = {}
    for source in labelled.SOURCES:
        cases, pages = labelled.cases(source), labelled.pages(source)
        scorer, sums = Scorer([case.domain for case in cases]), np.zeros((len(cases), 2, len(pages)))
        (language,), summaries = meaning.languages_of(scorer.domains), np.zeros(len(pages), meaning.SUMMARY)
        for number, page in enumerate(pages):
            layout = scorer.lay_out(page.document)
            summaries[number] = meaning.summarise(layout.page_words[language])
            for domain, term, _, strength in scorer.count(layout)[0]:
                weight = scorer.weights[domain][term]
                sums[domain, int(weight < 0), number] += weight * strength
        for place, (corpus, domain, labels) in enumerate(cases):
            subject, others = scorer.subjects[place], meaning.common_subjects(language)
            likeness = unit(others) @ subject.vector
            alone = meaning.Subject(domain.tables.terms, subject.meaning, others[likeness <= 0.85 * likeness.max()])
            modes = {"full": subject, "no subject": alone}
            fits = {mode: meaning.SubjectGroup([each]).effect(summaries).fits[:, 0] for mode, each in modes.items()}
            breadths = {mode: each.breadth for mode, each in modes.items()}
            columns = *sums[place], summaries["tokens"], summaries["trust"] / 255
            found[source, corpus, domain.name] = Evidence(
                balanced.profile_of(domain.tables), np.array(labels), *columns, fits, breadths
            )
    return found


def fitted_without(corpus: str | None) -> Constants:
    return _fitted(labelled.CORPORA.get(corpus or ""))


@functools.cache
def _fitted(left_out: str | None) -> Constants:
    cases = [
        (key[1], each.without_hopeless_pages()) for key, each in gather().items() if not _is_left_out(key, left_out)
    ]
    sizes = Counter(corpus for corpus, _ in cases)

    def loss(steps: Any) -> float:
        by = Constants(*(START * np.exp(steps)))
        return float(0.003 * steps @ steps) - sum(
            WEIGHTS[corpus] / sizes[corpus] * weight * each.f1(by, mode, smooth=True)
            for corpus, each in cases
            for mode, weight in MODES.items()
        )

    bounds, options = [(-3, 3)] * len(START), {"maxiter": 30, "eps": 1e-4}  # a line search can overshoot far
    steps = minimize(loss, np.zeros(len(START)), method="L-BFGS-B", bounds=bounds, options=options).x
    return Constants(*(float(f"{value:.3g}") for value in START * np.exp(steps)))


def _is_left_out(key: tuple[str, str, str], group: str | None) -> bool:
    """With a corpus go all other uses of its news articles, and of its domains on the encyclopedia."""
    source, corpus, name = key
    groups = {labelled.CORPORA[corpus], labelled.CORPORA.get(source)}
    if source in ("encyclopedia", "stubs"):
        groups |= {each for place, each, other in gather() if (place, other) == ("encyclopedia", name)} - {"five-terms"}
    return group is not None and group in groups


if __name__ == "__main__":
    constants = fitted_without(None)
    print(constants, f"{'':14}" + "".join(f"{mode:>12}" for mode in MODES), sep="\n")
    for name in labelled.CORPORA:
        own = [each for (_, corpus, _), each in gather().items() if corpus == name]
        print(f"{name:14}" + "".join(f"{np.mean([each.f1(constants, mode) for each in own]):12.3f}" for mode in MODES))
