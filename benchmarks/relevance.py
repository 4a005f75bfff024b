"""Mean F1 of "REL_VAL > REL_LMT" on labelled corpora, with no edits. Run: python -m benchmarks.relevance [CORPUS...]"""

import argparse
import json
import statistics
from collections.abc import Callable
from functools import partial

from benchmarks import ontology_f1, scoring_f1
from benchmarks.common import DATA, corpus
from benchmarks.scoring_f1 import Result
from crawler.inputs.settings import DomainSettings
from crawler.scoring.domains import read_domain


def news(name: str) -> list[Result]:
    sections = json.loads((DATA / "corpora" / "domains.json").read_text())[name]
    subjects = [section.pop("subjects") for section in sections.values()]
    domains = [read_domain(DATA, key, DomainSettings(**section), lambda _: None) for key, section in sections.items()]
    return scoring_f1.score_pages(domains, subjects, corpus(name))


CORPORA: dict[str, Callable[[], list[Result]]] = {
    **{name: partial(news, name) for name in ("news-en", "briefs-en", "news-de")},
    "term-lists": lambda: scoring_f1.measure(scoring_f1.four_topics() | scoring_f1.more_topics()),
    "ontologies": lambda: scoring_f1.measure(ontology_f1.compiled(ontology_f1.REPORTED | ontology_f1.DEVELOPMENT)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help=f"any of {', '.join(CORPORA)}; by default all")
    parser.add_argument("--domains", action="store_true", help="also print a row for each domain")
    arguments = parser.parse_args()
    if unknown := set(arguments.corpora) - set(CORPORA):
        parser.error(f"there is no corpus {min(unknown)}")
    print(f"{'':24}{'default limit':>15}{'best limit':>12}")
    for name in arguments.corpora or CORPORA:
        rows = {f"  {each.domain.name}": (each.f1(each.domain.rel_lmt), each.best_f1()) for each in CORPORA[name]()}
        mean = {name: tuple(map(statistics.mean, zip(*rows.values(), strict=True)))}
        for label, (default, best) in (mean | rows if arguments.domains else mean).items():
            print(f"{label:24}{default:15.3f}{best:12.3f}", flush=True)


if __name__ == "__main__":
    main()
