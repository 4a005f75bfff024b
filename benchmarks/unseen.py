"""Mean F1 at the default limit on text that no fit has used. Run: python -m benchmarks.unseen CORPORA

CORPORA is the folder of that name in NLTK's data, unpacked. Text with no marks between articles is cut into pages.
The manuals are Debian's postgresql-doc and python3-doc.
"""

import random
import re
import statistics
import sys
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from benchmarks.common import DATA
from benchmarks.manual_topics import labelled_manuals, manual_topics
from benchmarks.scoring_f1 import read_pages
from crawler.core.records import Document, Domain, Tables, Term
from crawler.inputs.settings import DomainSettings
from crawler.scoring.domains import default_domain, read_domain
from crawler.scoring.scorer import Scorer

T = TypeVar("T")
Pages = Iterator[tuple[Document, set[str]]]  # with their subjects

PLAN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
_LINES_A_POST = {
    "webtext/firefox": 8,
    "webtext/wine": 4,
    "webtext/overheard": 8,
    "webtext/singles": 3,
    "abc/rural": 6,
    "product_reviews_1/Canon_G3": 6,
    "product_reviews_1/Nikon_coolpix_4300": 6,
    "product_reviews_1/Nokia_6610": 6,
}


def _sample(items: Sequence[T], most: int) -> list[T]:
    return random.Random(1).sample(items, min(most, len(items)))


def _cut(parts: list[str], size: int, most: int, subject: str) -> Pages:
    for start in _sample(range(0, len(parts) - size, size), most):
        yield Document("", " ".join(parts[start : start + size])), {subject}


def reuters(folder: Path) -> Pages:
    for name, *subjects in map(str.split, _sample((folder / "reuters/cats.txt").read_text().splitlines(), 2000)):
        title, _, body = (folder / "reuters" / name).read_text("latin-1").partition("\n")
        yield Document(title.capitalize(), " ".join(body.split())), set(subjects)


def posts(folder: Path) -> Pages:
    for name, size in _LINES_A_POST.items():
        lines = [line.rpartition("##")[2] for line in (folder / f"{name}.txt").read_text("latin-1").splitlines()]
        yield from _cut([line for line in lines if len(line) > 20], size, 120, Path(name).name)
    for place, path in enumerate(_sample(sorted(folder.glob("movie_reviews/*/*")), 120)):
        yield Document("", " ".join(path.read_text("latin-1").split()[: (80, 200, 900)[place % 3]])), {"film"}


def newspaper(folder: Path, size: int) -> Pages:
    for section in " ".join(PLAN["sections"].values()).split():
        lines = "".join(path.read_text("latin-1") for path in sorted(folder.glob(f"mac_morpho/{section}*"))).split("\n")
        yield from _cut([line.rpartition("_")[0].replace("=", " ") for line in lines], size, 90, section)


def debates(folder: Path, language: str) -> Pages:
    for name in " ".join(PLAN["debates"].values()).split():
        sitting, chapter = name.split("/")
        (path,) = folder.glob(f"europarl_raw/{language}/ep-00-{sitting}.*")
        chapters = [each for each in re.split(r"\n\s*\n", path.read_text("utf-8")) if each.strip()]
        yield from _cut(chapters[int(chapter)].replace("' ", "'").split(), 350, 30, name)


def manuals() -> tuple[Pages, dict[str, Domain]]:
    topics = manual_topics("main") | manual_topics("more")
    domains = {" ".join(sections): default_domain(name, tables) for name, (sections, tables) in topics.items()}
    return ((page.document, set(page.subjects)) for page in read_pages(labelled_manuals())), domains


def _term_lists(name: str) -> dict[str, Domain]:
    lists = {subjects: tuple(Term(term, 1.0) for term in terms.split(", ")) for subjects, terms in PLAN[name].items()}
    return {subjects: default_domain(name, Tables(terms)) for subjects, terms in lists.items()}


def _branches(name: str, language: str) -> dict[str, Domain]:
    found = {}
    for code in sorted(PLAN[name].keys() - {"other"}):
        subtree = [f"http://cv.iptc.org/newscodes/mediatopic/{code}"]
        wanted = {"ontology": "ontologies/iptc-mediatopic.ttl", "subtree": subtree, "language": language}
        found[PLAN[name][code]] = read_domain(DATA, code, DomainSettings.model_validate(wanted), lambda _: None)
    return found


def _f1s(pages: Pages, domains: dict[str, Domain]) -> list[float]:
    """As the domains score by default, and with no meaning."""
    plain = [default_domain(each.name, each.tables, meaning=False) for each in domains.values()]
    scorer, f1s = Scorer([*domains.values(), *plain]), []
    rows = [(scorer.score(document, None).relevant, subjects) for document, subjects in pages]
    for place, wanted in enumerate([*domains] * 2):
        pairs = [(found[place], not subjects.isdisjoint(wanted.split())) for found, subjects in rows]
        f1s.append(2 * sum(map(all, pairs)) / sum(map(sum, pairs)))
    return [statistics.mean(f1s[: len(domains)]), statistics.mean(f1s[len(domains) :])]


def main(folder: Path) -> None:
    portuguese = _branches("sections", "pt")
    corpora = {
        "Reuters": (reuters(folder), _term_lists("reuters")),
        "Posts and reviews": (posts(folder), _term_lists("posts")),
        "Manuals": manuals(),
        "News in Portuguese": (newspaper(folder, 350), portuguese),
        "The same, 70 words": (newspaper(folder, 70), portuguese),
        "Debates in French": (debates(folder, "french"), _branches("debates", "fr")),
        "Debates in Spanish": (debates(folder, "spanish"), _branches("debates", "es")),
    }
    print(f"{'':20}{'default':>12}{'no meaning':>12}")
    for name, (pages, domains) in corpora.items():
        print(f"{name:20}" + "".join(f"{f1:12.3f}" for f1 in _f1s(pages, domains)), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
