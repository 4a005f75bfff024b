"""Harvest rates, as Markdown tables. Run: python -m benchmarks.harvest [--manuals] [STRATEGY...]

One topic a crawl. The rate is the share of on-topic pages among the first N requested, where N is the number of
on-topic pages in the whole web. A live crawl's is read from the server's log. A strategy that draws random numbers
runs with three seeds, and ± is the standard deviation of their means.
"""

import argparse
import functools
import statistics
from collections.abc import Callable, Sequence
from typing import Any

from benchmarks.crawls import Laboratory, Topic, laboratory, print_head, print_row
from benchmarks.manual_topics import labelled_manuals, manual_topics
from benchmarks.rig import MANUAL_HOSTS, MANUALS
from benchmarks.scoring_f1 import four_topics, more_topics
from crawler import InputError
from crawler.inputs.sheets.reading import to_csv
from crawler.strategies.registry import BUNDLED, find_strategy

SEEDS = (1, 2, 3)

Measure = Callable[[Topic, dict[str, Any]], float]  # of a crawl with these keys under [crawl]


def live(lab: Laboratory, topic: Topic, crawl: dict[str, Any]) -> float:
    lab.set_up([topic], **crawl)
    requested = lab.crawl(crawl["strategy"], len(topic.pages)).requested
    return len(topic.pages.intersection(requested[: len(topic.pages)])) / len(topic.pages)


def replayed(lab: Laboratory, topic: Topic, crawl: dict[str, Any]) -> float:
    """With a budget of N, the recall of the N pages is the harvest rate."""
    labels = lab.project.path / "on_topic.csv"
    labels.write_text(to_csv([("url", "domain", "relevant"), *((url, topic.name, "yes") for url in topic.pages)]))
    lab.set_up([topic], **crawl)
    return float(lab.project.evaluate(crawl["strategy"], max_pages=len(topic.pages), labels=labels)[0]["recall"])


def store_whole_web(lab: Laboratory, topic: Topic) -> None:
    (lab.project.path / "all.txt").write_text("\n".join(page["url"] for page in lab.pages))
    lab.set_up([topic], seeds=["all.txt"], strategy="breadth-first", max_depth=0)
    lab.project.crawl()


def report(topics: Sequence[Topic], strategies: Sequence[str], measure: Measure, *, with_two_workers: bool) -> None:
    print_head("Strategy", *(topic.name for topic in topics), "Mean", *["Two workers, 4 each"] * with_two_workers)
    for name in strategies:
        variants = [{"seed": seed} for seed in SEEDS] if "seed" in find_strategy(name).defaults else [{}]
        runs = [[measure(topic, {"strategy": name, "strategy_options": each}) for topic in topics] for each in variants]
        means = list(map(statistics.mean, runs))
        cells = [f"{statistics.mean(rates):.2f}" for rates in zip(*runs, strict=True)]
        cells.append(f"{statistics.mean(means):.3f}" + (f" ± {statistics.stdev(means):.3f}" if means[1:] else ""))
        if with_two_workers and name == "adaptive":
            cells.append(f"{statistics.mean(measure(topic, {'strategy': name, 'workers': 2}) for topic in topics):.3f}")
        print_row(f"`{name}`", *cells, *[""] * (with_two_workers and name != "adaptive"))


def on_test_web(strategies: Sequence[str], more: str | None) -> None:
    with laboratory() as lab:
        topics, is_live = lab.topics(more_topics() if more else four_topics()), more != "replayed"
        if not is_live:
            store_whole_web(lab, topics[0])
        report(topics, strategies, functools.partial(live if is_live else replayed, lab), with_two_workers=is_live)


def on_manuals(strategies: Sequence[str], more: str | None) -> None:
    with laboratory(labelled_manuals()) as lab:
        topics, run = lab.topics(manual_topics("more" if more else "main")), replayed if more == "replayed" else live
        if run is replayed:
            store_whole_web(lab, topics[0])

        def measure(topic: Topic, crawl: dict[str, Any]) -> float:
            return run(lab, topic, crawl | {"allow_hosts": MANUAL_HOSTS})

        print("From three pages on the topic:")
        report(topics, strategies, measure, with_two_workers=False)
        print("\nFrom the two front pages:")
        report([topic._replace(seeds=MANUALS) for topic in topics], strategies, measure, with_two_workers=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("strategies", nargs="*", metavar="STRATEGY", default=list(BUNDLED), help="by default, all")
    parser.add_argument("--more", choices=["replayed", "live"], help="the further topics, in place of the four")
    parser.add_argument("--manuals", action="store_true", help="crawl the PostgreSQL and Python manuals instead")
    options = parser.parse_args()
    try:
        for name in options.strategies:
            find_strategy(name)
    except InputError as error:
        parser.error(str(error))
    (on_manuals if options.manuals else on_test_web)(options.strategies, options.more)


if __name__ == "__main__":
    main()
