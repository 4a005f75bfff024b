"""Harvest rates of real crawls of the test web, from the server's log. Run: python -m benchmarks.harvest [STRATEGY...]

One topic a crawl, tolerance 3, no delay. The rate is the share of on-topic pages among the first N requested, where N
is the number of on-topic pages in the whole web.
"""

import statistics
import sys
import tempfile
from collections import Counter
from json import loads
from pathlib import Path
from typing import Any

from benchmarks.common import DATA, load_test_web
from benchmarks.scoring_f1 import four_topics, more_topics
from crawler import Project
from crawler.core.records import Tables
from crawler.core.settings_editor import editing_settings
from crawler.core.tables import weights_csv
from crawler.store.embedded.server import EmbeddedServer
from crawler.strategies import STRATEGIES


def crawl(project: Project, web: Any, tables: Tables, on_topic: set[str], **sections: dict[str, Any]) -> float:
    (project.path / "topic.csv").write_bytes(weights_csv(tables.terms))
    with editing_settings(project.path) as settings:
        settings.update(sections)
    project.db_reset()
    web.requests.clear()
    project.crawl(max_pages=len(on_topic))
    requested = [request.url for request in web.requests if not request.url.endswith("/robots.txt")]
    return len(on_topic.intersection(requested[: len(on_topic)])) / len(on_topic)


def best_known(pages: list[dict[str, Any]], on_topic: set[str]) -> list[str]:
    """Seeds for a topic that comes with none: its three pages that its other pages link to most."""
    links = Counter(url for page in pages if page["url"] in on_topic for url in on_topic if f'"{url}"' in page["html"])
    return sorted(on_topic, key=lambda url: (-links[url], url))[:3]


def main(strategies: list[str]) -> None:
    testweb = load_test_web()
    pages = list(testweb.schools())
    web = testweb.Web({page["url"]: testweb.response(page["html"].encode()) for page in pages})
    proxy, given = web.start(), loads((DATA / "testweb" / "topics" / "topics.json").read_text())
    runs = [(name, 1) for name in strategies] + [("adaptive", 2)] * ("adaptive" in strategies)
    print(f"{'':14}" + "".join(f"{name + ' ×2' * (workers - 1):>15}" for name, workers in runs))
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        with editing_settings(project.path) as settings:
            settings.update(database={"url": "embedded"}, domains={"topic": {"weights": "topic.csv"}})
        try:
            with project:
                for topics in (four_topics(), more_topics()):
                    table = []
                    for topic, (subjects, tables) in topics.items():
                        on_topic = {
                            p["url"] for p in pages if any(s.startswith(tuple(subjects)) for s in p["subjects"])
                        }
                        seeds = given[topic]["seeds"] if topic in given else best_known(pages, on_topic)
                        table.append(
                            [
                                crawl(
                                    *(project, web, tables, on_topic),
                                    crawl={"seeds": seeds, "strategy": name, "workers": workers, "tolerance": 3},
                                    fetch={"proxy": proxy, "delay": 0, "per_host": 8, "concurrency": 8 // workers},
                                )
                                for name, workers in runs
                            ]
                        )
                        print(f"{topic:14}" + "".join(f"{rate:15.2f}" for rate in table[-1]), flush=True)
                    print(
                        f"{'mean':14}" + "".join(f"{statistics.mean(c):15.3f}" for c in zip(*table, strict=True)) + "\n"
                    )
        finally:
            EmbeddedServer(Path(folder)).destroy()


if __name__ == "__main__":
    main(sys.argv[1:] or list(STRATEGIES))
