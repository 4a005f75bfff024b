"""Mean F1 of "REL_VAL > REL_LMT" on labelled corpora, with no edits. Run: python -m benchmarks.relevance [CORPUS...]

The constants of `balanced` were fitted on these corpora. So "left out" fits them again without the corpus, and
without any other that has the same articles. "No subject" takes away the common subjects nearest each domain, as for
a domain that the list lacks.
"""

import argparse
import statistics

from benchmarks import fit_scoring, labelled
from benchmarks.scoring_f1 import score_pages
from crawler.scoring.domains import default_domain

COLUMNS = ["default limit", "best limit", "left out", "no subject", "no meaning"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help=f"any of {', '.join(labelled.CORPORA)}")
    parser.add_argument("--domains", action="store_true", help="also print a row for each domain")
    arguments = parser.parse_args()
    if unknown := set(arguments.corpora) - set(labelled.CORPORA):
        parser.error(f"there is no corpus {min(unknown)}")
    evidence, rows = fit_scoring.gather(), {name: {} for name in arguments.corpora or labelled.CORPORA}
    for source in labelled.SOURCES:
        if cases := [case for case in labelled.cases(source) if case.corpus in rows]:
            domains = [case.domain for case in cases]
            domains += [default_domain(domain.name, domain.tables, meaning=False) for domain in domains]
            results = score_pages(domains, [case.labels for case in cases] * 2, labelled.pages(source))
            for place, case in enumerate(cases):
                full, plain = results[place], results[place + len(cases)]
                own = evidence[source, case.corpus, case.domain.name]
                rows[case.corpus][f"{case.domain.name} ({source})"] = (
                    full.f1(case.domain.rel_lmt),
                    full.best_f1(),
                    own.f1(fit_scoring.fitted_without(case.corpus), "full"),
                    own.f1(fit_scoring.balanced.FITTED, "no subject"),
                    plain.f1(domains[place + len(cases)].rel_lmt),
                )
    print(f"{'':36}", *(f"{column:>14}" for column in COLUMNS))
    for name, domains in rows.items():
        mean = {name: tuple(map(statistics.mean, zip(*domains.values(), strict=True)))}
        for label, figures in (mean | {f"  {key}": row for key, row in domains.items() if arguments.domains}).items():
            print(f"{label:36}", *(f"{figure:14.3f}" for figure in figures))


if __name__ == "__main__":
    main()
