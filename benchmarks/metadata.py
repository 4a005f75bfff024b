"""Dates and authors on real pages, beside trafilatura, and languages: python -m benchmarks.metadata

The rules were tuned on the rows of even index. The odd rows are the test. Needs the `benchmark` extra.
"""

from collections import Counter
from collections.abc import Callable

import trafilatura

from benchmarks.common import corpus, word_f1
from crawler.core.records import Document
from crawler.web.extract.documents import read_response
from crawler.web.fetch.responses import Response

Row = dict[str, str]
Reader = Callable[[Row], tuple[str, str]]  # the date and the authors, each "" if there is none


def document_of(row: Row) -> Document:
    headers = ((b"Content-Type", b"text/html; charset=utf-8"),)
    return read_response(Response(row["url"], 200, headers, row["html"].encode()))[0]


def ours(row: Row) -> tuple[str, str]:
    metadata = document_of(row).metadata
    return str(metadata.published or ""), "; ".join(metadata.authors)


def theirs(row: Row) -> tuple[str, str]:
    metadata = trafilatura.extract_metadata(row["html"], default_url=row["url"])
    return metadata.date or "", metadata.author or ""


def is_same_author(found: str, expected: str) -> bool:
    return word_f1(found, expected) >= 0.5


def measure(rows: list[Row], read: Reader) -> list[str]:
    """For dates and then authors: how many are right where the corpus has one, and given where it has none."""
    answers = [read(row) for row in rows]
    cells = []
    for column, (field, is_same) in enumerate((("published", str.__eq__), ("author", is_same_author))):
        pairs = [(answer[column], row[field]) for answer, row in zip(answers, rows, strict=True)]
        right = [is_same(found, expected) for found, expected in pairs if expected]
        extra = [bool(found) for found, expected in pairs if not expected]
        cells += [f"{sum(each) / len(each):.2f} ({sum(each)}/{len(each)})" for each in (right, extra)]
    return cells


def main() -> None:
    rows = corpus("pages")
    print("| Rows | Reader | Dates right | Dates where none | Authors right | Authors where none |")
    print("|---|---|---|---|---|---|")
    for half, chosen in (("Odd (test)", rows[1::2]), ("Even (tuning)", rows[::2])):
        for name, read in (("Ontocrawl", ours), (f"trafilatura {trafilatura.__version__}", theirs)):
            print("|", " | ".join([half, name, *measure(chosen, read)]), "|", flush=True)
    print("\n| Corpus | Languages detected |\n|---|---|")
    for name in ("news-en", "briefs-en", "questions-en", "news-de", "questions-de"):
        counts = Counter(document_of(row).language for row in corpus(name))
        print(f"| {name} |", ", ".join(f"{tag}: {count:,}" for tag, count in counts.most_common()), "|", flush=True)


if __name__ == "__main__":
    main()
