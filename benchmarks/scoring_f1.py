"""F1 of "REL_VAL > REL_LMT" against the test web's subject labels. Run: python -m benchmarks.scoring_f1"""

import json
import statistics
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.common import DATA, load_test_web
from crawler.core.records import Document, Domain, Scoring, Tables, Term
from crawler.inputs.tables import read_weights
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.web.extract.html import read_html

GRADES = {"strong": 0.9, "medium": 0.5, "weak": 0.1}

Topics = dict[str, tuple[list[str], Tables]]  # by name, the subject prefixes that are on topic, and the tables


class Page(NamedTuple):
    document: Document
    subjects: list[str]


@dataclass(frozen=True)
class Result:
    """One topic's scores and labels, page by page."""

    domain: Domain
    rel_vals: list[float]
    labels: list[bool]

    def f1(self, limit: float) -> float:
        found = [label for rel_val, label in zip(self.rel_vals, self.labels, strict=True) if rel_val > limit]
        return 2 * sum(found) / (len(found) + sum(self.labels))

    def limits_worth_trying(self) -> list[float]:
        return sorted(self.rel_vals, reverse=True)[: 3 * sum(self.labels)]

    def best_f1(self) -> float:
        return max(map(self.f1, {0.0, *self.limits_worth_trying()}))


def four_topics() -> Topics:
    folder = DATA / "testweb" / "topics"
    topics = json.loads((folder / "topics.json").read_text())
    return {
        name: (topic["subjects"], Tables(read_weights(folder / f"{name}.csv", print))) for name, topic in topics.items()
    }


def more_topics() -> Topics:
    topics = tomllib.loads(Path(__file__).with_name("more_topics.toml").read_text())
    return {name: (topic["subjects"], graded_table(topic)) for name, topic in topics.items()}


def graded_table(topic: dict[str, str]) -> Tables:
    return Tables(tuple(Term(term, weight) for grade, weight in GRADES.items() for term in topic[grade].split(", ")))


def measure(topics: Topics, scorings: Sequence[Scoring] = ("balanced",)) -> list[Result]:
    """A result for each scoring and topic, in that order. The limit is balanced scoring's default."""
    defaults = [default_domain(name, tables) for name, (_, tables) in topics.items()]
    domains = [
        domain if scoring == "balanced" else replace(domain, scoring=scoring, meaning=None)
        for scoring in scorings
        for domain in defaults
    ]
    pages = read_pages(load_test_web().schools())
    return score_pages(domains, [labels_of(pages, topics[domain.name][0]) for domain in domains], pages)


def read_pages(rows: Iterable[dict[str, Any]]) -> list[Page]:
    return [Page(replace(read_html(row["html"], row["url"]), links=[]), row["subjects"]) for row in rows]


def labels_of(pages: Iterable[Page], prefixes: Sequence[str]) -> list[bool]:
    return [any(subject.startswith(tuple(prefixes)) for subject in page.subjects) for page in pages]


def score_pages(domains: list[Domain], labels: list[list[bool]], pages: Iterable[Page]) -> list[Result]:
    scorer = Scorer(domains)
    columns = zip(*(scorer.score(page.document, None).rel_vals for page in pages), strict=True)
    return list(map(Result, domains, map(list, columns), labels))


def report(topics: Topics) -> None:
    both = measure(topics, ["balanced", "classic"])
    results, classic = both[: len(topics)], both[len(topics) :]
    one_limit = max(classic[0].limits_worth_trying(), key=lambda limit: sum(each.f1(limit) for each in classic))
    rows = [
        (each.f1(each.domain.rel_lmt), each.best_f1(), peer.f1(one_limit))
        for each, peer in zip(results, classic, strict=True)
    ]
    print(f"\n{'':14}{'default limit':>15}{'best limit':>15}{'classic, one limit':>20}")
    for name, row in [*zip(topics, rows, strict=True), ("mean", tuple(map(statistics.mean, zip(*rows, strict=True))))]:
        print(f"{name:14}{row[0]:15.3f}{row[1]:15.3f}{row[2]:20.3f}")


if __name__ == "__main__":
    report(four_topics())
    report(more_topics())
