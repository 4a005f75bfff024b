"""How good `calibrate`'s limits are, and how often a limit is wrongly doubted. Run: python -m benchmarks.calibrating

Each figure is a mean over domains. The constants were chosen on the encyclopedia and its stubs, so the rows of news
are left out of that choice. --cache FILE keeps the pages' scores, which take most of the time.
"""

import argparse
import functools
import pickle
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import labelled
from benchmarks.common import load_test_web
from crawler.analysis import limit_estimate
from crawler.analysis.fitting import Floats, Mask, best_cut, quality
from crawler.analysis.limit_model import Labelled, LimitModel
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.web.extract.html import read_html

NO_LABELS = Labelled(np.zeros(0), np.zeros(0, bool))
DRAWS = 3
RIGHT, WRONG = 0.05, 0.2  # a limit is right within so much of the best F1, and wrong beyond so much


class Stored(NamedTuple):
    """The pages of a crawl, in one domain."""

    source: str
    corpus: str
    limit: float  # the default
    plain_limit: float
    truth: Mask
    values: Floats
    factors: Floats
    plain: Floats  # with meaning turned off
    classic: Floats

    def of(self, pages: Sequence[int]) -> "Stored":
        return Stored(*self[:4], *(column[pages] for column in self[4:]))

    def f1(self, limit: float) -> float:
        return quality(self.values > limit, self.truth).f1

    def best_f1(self) -> float:
        return best_cut(self.values, self.truth.astype(float)).f1

    def estimate(self) -> float:
        return limit_estimate.estimate(self.values, self.factors, self.limit)

    def proposal(self, limit: float) -> float:
        return LimitModel(self.values, self.estimate(), limit).proposal(NO_LABELS)

    def as_classic(self) -> tuple["Stored", float]:
        """With its estimate."""
        sample = self.of(np.arange(len(self.truth))[: limit_estimate.SECOND_OPINION_PAGES])
        estimate = limit_estimate.estimate_by_second_opinion(sample.classic, sample.values, sample.estimate())
        return self._replace(values=self.classic), estimate


def score_all() -> tuple[list[tuple], list[list[int]]]:
    """The fields of `Stored` for every domain, and the links of each page of the encyclopedia."""
    found = []
    for source in labelled.SOURCES:
        cases = labelled.cases(source)
        domains = [case.domain for case in cases]
        scorer = Scorer(domains)
        columns = np.zeros((4, len(cases), len(labelled.pages(source))))
        values, factors, plain, classic = columns
        for number, page in enumerate(labelled.pages(source)):
            scores = scorer.score(page.document, None)
            values[:, number], factors[:, number] = scores.rel_vals, scores.factors
            for domain, term, occurrences, strength in scores.counts:
                weight = scorer.weights[domain][term]
                plain[domain, number] += weight * strength / (scores.factors[domain] if weight > 0 else 1)
                classic[domain, number] += weight * occurrences
        for place, case in enumerate(cases):
            limits = case.domain.rel_lmt, default_domain("", case.domain.tables, meaning=False).rel_lmt
            found.append((source, case.corpus, *limits, np.array(case.labels), *columns[:, place]))
    rows = list(load_test_web().schools())
    numbers = {row["url"]: number for number, row in enumerate(rows)}
    links = [{numbers.get(link.url) for link in read_html(row["html"], row["url"]).links} - {None} for row in rows]
    return found, list(map(sorted, links))


def whole(stored: Stored, chance: np.random.Generator) -> Stored:
    return stored.of(chance.permutation(len(stored.truth)))


def small(stored: Stored, chance: np.random.Generator) -> Stored:
    return stored.of(chance.permutation(len(stored.truth))[:200])


def off_subject(stored: Stored, chance: np.random.Generator) -> Stored:
    return stored.of(chance.permutation(np.flatnonzero(~stored.truth))[:500])


def mostly_relevant(stored: Stored, chance: np.random.Generator) -> Stored:
    """Two in three are relevant. Half of the others are drawn by their value, as near misses."""
    relevant, others = np.flatnonzero(stored.truth), np.flatnonzero(~stored.truth)
    odds = stored.values[others].clip(0) + max(stored.values[others].clip(0).mean(), 1e-9)
    drawn = chance.choice(others, len(relevant) // 2, replace=False, p=odds / odds.sum())
    return stored.of(chance.permutation(np.append(relevant, drawn)))


def crawled(links: list[list[int]], stored: Stored, chance: np.random.Generator) -> Stored:
    """A best-first crawl of the encyclopedia's links, from three relevant pages."""
    if len(stored.truth) != len(links):
        return stored.of([])
    priorities, pages = chance.random(len(links)) * 1e-6, []
    priorities[chance.permutation(np.flatnonzero(stored.truth))[:3]] = np.inf
    for _ in range(max(100, int(1.5 * stored.truth.sum()))):
        pages.append(page := int(priorities.argmax()))
        priorities[page] = -np.inf
        priorities[links[page]] += np.clip(stored.values[page] / stored.limit, 0, 3) / max(len(links[page]), 1) ** 0.5
    return stored.of(pages)


def with_labels(stored: Stored, estimate: float, limit: float, rounds: Sequence[int]) -> float:
    """F1 over all the pages, once those that are offered have been labelled."""
    is_labelled = np.zeros(len(stored.truth), bool)
    for count in [*rounds, 0]:
        model = LimitModel(stored.values[~is_labelled], estimate, limit)
        labels = Labelled(stored.values[is_labelled], stored.truth[is_labelled])
        is_labelled[np.flatnonzero(~is_labelled)[model.offers(labels, count)]] = True
    return stored.f1(model.proposal(labels))


def labelling(stored: Stored) -> dict[str, float]:
    best, rounds = stored.best_f1(), {"20 at once": [20], "2 x 10": [10] * 2, "4 x 5": [5] * 4, "20 x 1": [1] * 20}
    classic, estimate = stored.as_classic()
    return {
        "best F1": best,
        "default": best - stored.f1(stored.limit),
        **{name: best - with_labels(stored, stored.estimate(), stored.limit, each) for name, each in rounds.items()},
        "classic, 20": classic.best_f1() - with_labels(classic, estimate, 0, [20]),
    }


def unlabelled(stored: Stored) -> dict[str, float]:
    def before_and_after(name: str, pages: Stored, limits: Sequence[float]) -> dict[str, float]:
        return {
            name: statistics.fmean(map(pages.f1, limits)),
            f"after ({name})": statistics.fmean(pages.f1(pages.proposal(limit)) for limit in limits),
        }

    odd = [stored._replace(limit=stored.limit * factor) for factor in (3, 1 / 3)]
    plain = stored._replace(limit=stored.plain_limit, values=stored.plain, factors=np.ones(len(stored.plain)))
    classic, estimate = stored.as_classic()
    return {
        "best": stored.best_f1(),
        **before_and_after("default", stored, [stored.limit]),
        **before_and_after("pinned 4x", stored, [stored.limit * 4, stored.limit / 4]),
        "default 3x": statistics.fmean(each.f1(each.limit) for each in odd),
        "after (3x)": statistics.fmean(each.f1(each.proposal(each.limit)) for each in odd),
        **before_and_after("no meaning", plain, [plain.limit]),
        "classic best": classic.best_f1(),
        "classic": classic.f1(estimate),
    }


def doubting(stored: Stored) -> dict[str, float]:
    """Whether each of several limits is doubted, by what that limit is really like."""

    def is_doubted(pages: Stored, estimate: float, limit: float) -> bool:
        model = LimitModel(pages.values, estimate, limit)
        return model.looks_wrong(NO_LABELS, model.proposal(NO_LABELS))

    found = defaultdict(list, {"default": [is_doubted(stored, stored.estimate(), stored.limit)]})
    if stored.truth.any():
        classic, estimate = stored.as_classic()
        best_classic = best_cut(classic.values, classic.truth.astype(float), floor=0).limit
        for name, pages, estimated, middle in [
            ("", stored, stored.estimate(), stored.limit),
            ("classic, ", classic, estimate, best_classic),
        ]:
            best = pages.best_f1()
            for limit in middle * 2.0 ** np.arange(-3, 4):
                if not RIGHT < (loss := best - pages.f1(limit)) < WRONG:
                    found[name + ("right" if loss <= RIGHT else "wrong")].append(is_doubted(pages, estimated, limit))
    names = ["default", "right", "wrong", "classic, right", "classic, wrong"]
    return {name: statistics.fmean(found[name] or [np.nan]) for name in names}


def report(title: str, measure: Callable[[Stored], dict[str, float]], groups: dict[str, list[Stored]]) -> None:
    known: dict[int, dict[str, float]] = {}
    print(f"\n{title}\n")
    for number, (name, crawls) in enumerate(groups.items()):
        rows = [known.get(id(each)) or known.setdefault(id(each), measure(each)) for each in crawls]
        if not number:
            print(f"| | {' | '.join(rows[0])} |\n|---|{'---|' * len(rows[0])}")
        columns = [[row[key] for row in rows if not np.isnan(row[key])] for key in rows[0]]
        print(f"| {name} |", *(f"{statistics.fmean(each):.3f} |" if each else "|" for each in columns), flush=True)


def draw(cases: Iterable[Stored], crawl: Callable[[Stored, np.random.Generator], Stored]) -> list[Stored]:
    """A crawl with under five relevant pages has no F1 worth the name, unless that is all the corpus has."""
    chance = np.random.default_rng(0)
    crawls = [crawl(case, chance) for case in cases for _ in range(DRAWS)]
    return [each for each in crawls if crawl in (whole, off_subject) or each.truth.sum() >= 5]


def by_source(name: str, crawls: list[Stored]) -> dict[str, list[Stored]]:
    fitted = ("encyclopedia", "stubs")
    groups = {
        name: [each for each in crawls if each.source in fitted],
        f"{name}, left out": [each for each in crawls if each.source not in fitted],
    }
    return {key: group for key, group in groups.items() if group}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, metavar="FILE")
    cache = parser.parse_args().cache
    fields, links = pickle.loads(cache.read_bytes()) if cache and cache.exists() else score_all()
    if cache:
        cache.write_bytes(pickle.dumps((fields, links)))
    cases = list(map(Stored._make, fields))
    kinds = {
        "Whole corpus": whole,
        "200 pages": small,
        "Best-first crawl": functools.partial(crawled, links),
        "Mostly relevant": mostly_relevant,
    }
    crawls = {name: draw(cases, crawl) for name, crawl in kinds.items()}
    groups = {key: group for name, each in crawls.items() for key, group in by_source(name, each).items()}
    corpora = {name: [each for each in crawls["Whole corpus"] if each.corpus == name] for name in labelled.CORPORA}
    report("F1 with no labels, before and after", unlabelled, groups)
    no_relevant = by_source("No relevant page", draw(cases, off_subject))
    report("Share of limits that are doubted", doubting, groups | no_relevant)
    report("F1 short of the best, with 20 labels", labelling, corpora | {"All": crawls["Whole corpus"]} | groups)


if __name__ == "__main__":
    main()
