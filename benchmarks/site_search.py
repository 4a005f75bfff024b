"""What site search finds in a catalogue, and for how many requests. Run: python -m benchmarks.site_search [--all]

Each crawl has one domain, the catalogue in search_hosts, and no seeds. All but the pace is at its default.
"""

import statistics
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import tomlkit

from benchmarks import ontology_f1, scoring_f1
from benchmarks.catalogue import Catalogue, Index, Variant
from benchmarks.common import load_test_web
from benchmarks.crawls import laboratory, print_head, print_row
from crawler import Project
from crawler.core.records import Tables
from crawler.inputs.tables import synonyms_csv, weights_csv
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer

# The constants were chosen on the topics of more_topics.toml and ontology_f1.DEVELOPMENT, with an engine that wants all
# of a query's words and orders by BM25 or by title.
VARIANTS = {
    "All words, by BM25": Variant("all", "bm25", "next"),
    "Any word, by count": Variant("any", "count", "feed"),
    "Phrase, by title": Variant("phrase", "title", "numbers"),
}


class Topic(NamedTuple):
    name: str
    tables: Tables
    labelled: set[int]
    accepted: set[int]  # by a crawl that fetched every article


class Measure(NamedTuple):
    of_labelled: float  # the share that was fetched
    labelled_kept: float  # the share that was also scored as relevant
    of_accepted: float
    requests: float  # of every kind, as a share of the articles


class Articles:
    def __init__(self) -> None:
        self._pages = list(load_test_web().schools())
        self._read = scoring_f1.read_pages(self._pages)
        self._index = Index([(page.document.title, page.document.main_text) for page in self._read])

    def topics(self, topics: scoring_f1.Topics) -> Iterator[Topic]:
        scorer = Scorer([default_domain(name, tables) for name, (_, tables) in topics.items()])
        verdicts = [scorer.score(page.document, None).relevant for page in self._read]
        for place, (name, (subjects, tables)) in enumerate(topics.items()):
            labelled = _numbers(scoring_f1.labels_of(self._read, subjects))
            yield Topic(name, tables, labelled, _numbers([each[place] for each in verdicts]))

    def search(self, project: Project, topic: Topic, variant: Variant, database: dict[str, str]) -> Measure:
        (project.path / "weights.csv").write_bytes(weights_csv(topic.tables.terms))
        (project.path / "syntable.csv").write_bytes(synonyms_csv(topic.tables.synonyms))
        catalogue = Catalogue([page["html"] for page in self._pages], self._index, variant)
        with catalogue.serving() as host:
            settings = {
                "crawl": {"search_hosts": [host], "workers": 1},
                "fetch": {"delay": 0, "per_host": 8},
                "database": database,
                "domains": {"topic": {"weights": "weights.csv", "syntable": "syntable.csv"}},
            }
            (project.path / "ontocrawl.toml").write_text(tomlkit.dumps(settings))
            if project.crawl().ending == "interrupted":
                raise KeyboardInterrupt
        fetched = _articles(catalogue.requests)
        kept = _articles([row["url"] for row in project.sql("SELECT url FROM page_scores WHERE relevant")])
        return Measure(
            len(fetched & topic.labelled) / len(topic.labelled),
            len(kept & topic.labelled) / len(topic.labelled),
            len(kept & topic.accepted) / len(topic.accepted),
            len(catalogue.requests) / len(self._pages),
        )


def _numbers(flags: Sequence[bool]) -> set[int]:
    return {number for number, flag in enumerate(flags) if flag}


def _articles(urls: Sequence[str]) -> set[int]:
    return {int(url.rpartition("/")[2]) for url in urls if "/article/" in url}


def main() -> None:
    articles, tables = Articles(), scoring_f1.four_topics() | ontology_f1.compiled(ontology_f1.REPORTED)
    topics = list(articles.topics(tables | (scoring_f1.more_topics() if "--all" in sys.argv else {})))
    print_head("Engine", "Topic", "Labelled, fetched", "Labelled, kept", "Accepted, kept", "Requests")
    with laboratory() as lab:
        for place, (name, variant) in enumerate(VARIANTS.items()):
            measures = []
            for number, topic in enumerate(topics):
                database = {"url": "embedded", "schema": f"search_{place}_{number}"}
                measures.append(articles.search(lab.project, topic, variant, database))
                print_row(name, topic.name, *(f"{share:.0%}" for share in measures[-1]))
            print_row(name, "Mean", *(f"{statistics.fmean(shares):.0%}" for shares in zip(*measures, strict=True)))


if __name__ == "__main__":
    main()
