"""F1 of tables drafted from three example pages, at the default limit. Run: python -m benchmarks.draft_f1

The examples are drawn at random from each subject's pages, and are left out of the measure.
"""

import random
import statistics
from collections.abc import Sequence

from benchmarks.common import load_test_web
from benchmarks.scoring_f1 import Result, four_topics, more_topics
from crawler.analysis.centroid import draft_terms
from crawler.commands.setup.draft_blocks import chosen_texts, split_page
from crawler.core.records import Document, Tables
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.web.extract.html import read_html

DRAWS = 5
EXAMPLES = 3

Page = tuple[str, list[str], Document]  # with its URL and subjects


def report(pages: Sequence[Page]) -> None:
    topics = four_topics() | more_topics()
    domains, labels, examples = [], [], []
    for name, (prefixes, _) in topics.items():
        on_topic = [any(subject.startswith(tuple(prefixes)) for subject in subjects) for _, subjects, _ in pages]
        for draw in range(DRAWS):
            drawn = random.Random(f"{name} {draw}").sample([at for at, is_on in enumerate(on_topic) if is_on], EXAMPLES)
            tables = Tables(tuple(draft_terms([], chosen_texts([split_page(pages[at][2]) for at in drawn]))))
            domains.append(default_domain(name, tables))
            labels.append(on_topic)
            examples.append(drawn)

    scorer = Scorer(domains)
    results = [Result(domain, [], []) for domain in domains]
    for at, (url, _, document) in enumerate(pages):
        for place, rel_val in enumerate(scorer.score(document, url).rel_vals):
            if at not in examples[place]:
                results[place].rel_vals.append(rel_val)
                results[place].labels.append(labels[place][at])

    rows = {}
    for name in topics:
        drafts = [each for each in results if each.domain.name == name]
        at_default = [each.f1(each.domain.rel_lmt) for each in drafts]
        at_best = [max(map(each.f1, each.limits_worth_trying())) for each in drafts]
        rows[name] = (statistics.mean(at_default), min(at_default), max(at_default), statistics.mean(at_best))
    rows["mean"] = tuple(map(statistics.mean, zip(*rows.values(), strict=True)))
    print(f"{'':14}{'default limit':>15}{'worst draw':>15}{'best draw':>15}{'best limit':>15}")
    for name, row in rows.items():
        print(f"{name:14}" + "".join(f"{value:15.2f}" for value in row))


if __name__ == "__main__":
    report(
        [(page["url"], page["subjects"], read_html(page["html"], page["url"])) for page in load_test_web().schools()]
    )
