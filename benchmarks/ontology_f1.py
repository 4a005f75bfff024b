"""F1 on the test web of ontologies compiled with no edits. Run: python -m benchmarks.ontology_f1"""

import statistics
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import DATA, ROOT, load_test_web
from benchmarks.scoring_f1 import Result, Topics, measure
from crawler.ontology.compiler import Options, compile_tables

IPTC = DATA / "ontologies" / "iptc-mediatopic.ttl"
PHYSH = DATA / "ontologies" / "physh.ttl"
SPORT = "Everyday_life.Sports People.Sports_and_games_people"
MEDICINE = "Science.Biology.Health_and_medicine"
TOP_PAGES = 15


class Case(NamedTuple):
    ontology: Path
    subtree: str
    subjects: str  # the prefixes of the labels that are on topic


# No constant is chosen on these.
REPORTED = {
    "IPTC sport": Case(IPTC, "sport", SPORT),
    "computer_science": Case(ROOT / "ontologies" / "computer_science.owl", "", "IT."),
    "OpenActive": Case(DATA / "ontologies" / "openactive.jsonld", "", SPORT),
}
# The pairing of subtrees with labels is model-written, and some fit loosely.
DEVELOPMENT = {
    "IPTC health": Case(IPTC, "health", MEDICINE),
    "IPTC religion": Case(IPTC, "religion", "Religion.Religious Religion.Divinities People.Religious"),
    "IPTC politics": Case(IPTC, "politics", "Citizenship.Politics People.Political People.USA_Presidents"),
    "IPTC economy": Case(IPTC, "economy", "Business_Studies.Economics Business_Studies.Currency"),
    "IPTC business": Case(IPTC, "economy, business and finance", "Business_Studies"),
    "IPTC conflict": Case(
        IPTC,
        "conflict, war and peace",
        "History.Military History.Pre_1900_Military History.World_War_II Citizenship.Conflict People.Military",
    ),
    "IPTC law": Case(IPTC, "crime, law and justice", "Citizenship.Law"),
    "IPTC education": Case(IPTC, "education", "Citizenship.Education"),
    "IPTC environment": Case(IPTC, "environment", "Citizenship.Environment"),
    "IPTC music": Case(IPTC, "music", "Music. People.Performers_and_composers"),
    "IPTC arts": Case(
        IPTC,
        "arts and entertainment",
        "Art. Music. People.Artists People.Performers Everyday_life.Films Everyday_life.Cartoons "
        "Design_and_Technology.Architecture Language_and_literature.General Language_and_literature.Literature "
        "Language_and_literature.Novels Language_and_literature.Poetry Language_and_literature.Theatre",
    ),
    "IPTC disaster": Case(IPTC, "disaster", "Geography.Natural_Disasters Geography.Storms"),
    "PhySH": Case(
        PHYSH,
        "",
        "Science.Physics.General Science.Physics.Electricity Science.Physics.Space_Astronomy People.Astronomers",
    ),
    "PhySH astrophysics": Case(
        PHYSH, "Gravitation, Cosmology & Astrophysics", "Science.Physics.Space_Astronomy Science.Physics.The_Planets"
    ),
    "symp": Case(DATA / "ontologies" / "symp.obo", "", MEDICINE),
}
TO_READ = {"cricket-fielding": Case(DATA / "ontologies" / "cricket-fielding.owl", "", SPORT)}


def compiled(cases: dict[str, Case]) -> Topics:
    return {
        name: (subjects.split(), compile_tables(path, lambda _: None, Options((subtree,) if subtree else ())))
        for name, (path, subtree, subjects) in cases.items()
    }


def report(results: list[Result]) -> None:
    rows = [(each.f1(each.domain.rel_lmt), each.best_f1()) for each in results]
    print(f"\n{'':20}{'default limit':>15}{'best limit':>12}{'terms':>8}{'found':>8}{'labelled':>10}")
    for each, (default, best) in zip(results, rows, strict=True):
        found = sum(rel_val > each.domain.rel_lmt for rel_val in each.rel_vals)
        terms = len(each.domain.tables.terms)
        print(f"{each.domain.name:20}{default:15.3f}{best:12.3f}{terms:8}{found:8}{sum(each.labels):10}")
    default, best = map(statistics.mean, zip(*rows, strict=True))
    print(f"{'mean':20}{default:15.3f}{best:12.3f}")


def print_top_pages(result: Result, urls: list[str]) -> None:
    print(f"\n{result.domain.name}, limit {result.domain.rel_lmt}")
    for rel_val, url in sorted(zip(result.rel_vals, urls, strict=True), reverse=True)[:TOP_PAGES]:
        print(f"{rel_val:8.3f} {'relevant' if rel_val > result.domain.rel_lmt else '':8} {url.rpartition('/')[2]}")


if __name__ == "__main__":
    results = {each.domain.name: each for each in measure(compiled(REPORTED | DEVELOPMENT | TO_READ))}
    report([results[name] for name in REPORTED])
    report([results[name] for name in DEVELOPMENT])
    urls = [page["url"] for page in load_test_web().schools()]
    print_top_pages(results["cricket-fielding"], urls)
    print_top_pages(results["symp"], urls)
