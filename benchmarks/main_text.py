"""Word F1 of the main text on real pages, beside trafilatura's. Run: python -m benchmarks.main_text"""

import statistics

import trafilatura

from benchmarks.common import corpus, word_f1
from crawler.web.extract.html import read_html


def main() -> None:
    pages = corpus("pages")
    print(f"{'pages':24}{'ours':>7}{'trafilatura':>13}{'lead':>7}{'its standard error':>20}")
    for name, half in {"even rows, in the fit": pages[::2], "odd rows, left out": pages[1::2]}.items():
        ours = [word_f1(read_html(page["html"], page["url"]).main_text, page["main_text"]) for page in half]
        theirs = [word_f1(trafilatura.extract(page["html"]) or "", page["main_text"]) for page in half]
        leads = [one - other for one, other in zip(ours, theirs, strict=True)]
        means = [statistics.mean(each) for each in (ours, theirs, leads)]
        print(
            f"{name:24}{means[0]:7.3f}{means[1]:13.3f}{means[2]:7.3f}{statistics.stdev(leads) / len(half) ** 0.5:20.3f}"
        )


if __name__ == "__main__":
    main()
