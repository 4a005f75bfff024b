"""How well search ranks, beside bm25s with Snowball stems. Run: python -m benchmarks.search_quality [FOLDER]

With a folder, the crawled repositories are kept there for the next run. The sets of headings need Debian's package
debian-handbook, whose folder of translations DEBIAN_HANDBOOK can name.
"""

import contextlib
import html
import math
import os
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.common import corpus, load_test_web
from benchmarks.rig import serving
from crawler import Project
from crawler.commands.workspace import Workspace
from crawler.store.repository import search_index

QUESTIONS = 400
TITLES = 2_000
HANDBOOK = Path(os.environ.get("DEBIAN_HANDBOOK", "/usr/share/doc/debian-handbook/html"))
OBVIOUS = {
    "what's the fastest bird?": "Peregrine Falcon",
    "pengiun": "Penguin",
    "migrated": "Bird migration",
    "pele": "Pelé",
    "owl": "Owl",
}
_SETTINGS = """
[crawl]
seeds = "seeds.txt"
workers = 1
max_depth = 0
max_pages = 100000
[fetch]
proxy = "{proxy}"
delay = 0
per_host = 32
[domains.all]
weights = "all.csv"
scoring = "classic"
limit = -1
"""

Pages = dict[str, str]  # HTML by URL
Questions = list[tuple[str, str]]  # each with the URL that answers it


def _questions(name: str, per_page: int = 1) -> tuple[Pages, Questions]:
    """With several paragraphs to a page, they are of different subjects, and the answer is a small part of it."""
    rows = corpus(name)
    step = len(rows) // per_page
    pages = {row["url"]: "".join(each["html"] for each in rows[place::step]) for place, row in enumerate(rows[:step])}
    return pages, [(each, rows[place % step]["url"]) for place, row in enumerate(rows) for each in row["questions"]]


def _headlines() -> tuple[Pages, Questions]:
    """Each headline is to find its article, from which it is removed."""
    rows, heading = corpus("news-en"), re.compile(r"<(title|h1)>(.*?)</\1>", re.DOTALL)
    asked = [(html.unescape(found[2]), row["url"]) for row in rows if (found := heading.search(row["html"]))]
    return {row["url"]: heading.sub("", row["html"]) for row in rows}, asked


def _among_articles() -> tuple[Pages, Questions]:
    """Long articles have every word of many a question, and answer none."""
    pages, questions = _questions("questions-en")
    return pages | dict(list(encyclopedia().items())[::4]), questions


def _sections(translation: str) -> dict[str, tuple[str, list[str]]]:
    """The heading and the paragraphs of each section of the handbook, by a made-up URL."""
    sections = {}
    for path in sorted((HANDBOOK / translation).glob("*.html")):
        parts = re.split(r'(?s)<h[2-5] class="title">(.*?)</h[2-5]>', path.read_text())
        for number, (heading, body) in enumerate(zip(parts[1::2], parts[2::2], strict=True)):
            blocks = [heading, *re.findall(r'(?s)<div class="para">(.*?)</div>', body)]
            first, *others = (" ".join(re.sub("<[^>]*>", "", block).split()) for block in blocks)
            sections[f"http://h.example.org/{path.stem}-{number}"] = re.sub(r"^[\dA-Z.]+\.\s", "", first), others
    return sections


def _headings(translation: str) -> tuple[Pages, Questions]:
    """Each heading is to find its section, from which it is removed. What was left in English is left out."""
    english, pages, asked = _sections("en-US"), {}, []
    for url, (heading, paragraphs) in _sections(translation).items():
        english_heading, untranslated = english.get(url, ("", []))
        kept = [each for each in paragraphs if each not in untranslated]
        if sum(map(len, kept)) >= 150:
            pages[url] = "".join(f"<p>{each}</p>" for each in kept)
            if heading != english_heading:
                asked.append((html.unescape(heading), url))
    return pages, asked


SETS: dict[str, tuple[str, Callable[[], tuple[Pages, Questions]]]] = {
    "questions-en": ("english", lambda: _questions("questions-en")),
    "questions-de": ("german", lambda: _questions("questions-de")),
    "long-pages-de": ("german", lambda: _questions("questions-de", 6)),
    "among-articles": ("english", _among_articles),
    "headlines-en": ("english", _headlines),
    "headings-it": ("italian", partial(_headings, "it-IT")),
    "headings-pt": ("portuguese", partial(_headings, "pt-BR")),
    "headings-nb": ("norwegian", partial(_headings, "nb-NO")),
    "headings-id": ("indonesian", partial(_headings, "id-ID")),
}


@contextlib.contextmanager
def repository_of(folder: Path, pages: Pages) -> Iterator[Project]:
    """All these pages in one domain. A folder that has them already is not crawled again."""
    if not (done := folder / "crawled").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "seeds.txt").write_text("\n".join(pages))
        (folder / "all.csv").write_text("term,weight\nwicket,1\n")
        response = load_test_web().response
        with serving(lambda: {url: response(page.encode()) for url, page in pages.items()}) as server:
            (folder / "ontocrawl.toml").write_text(_SETTINGS.format(proxy=server.proxy))
            Project(folder).crawl()
        done.touch()
    with Project(folder) as project:
        yield project


def encyclopedia() -> Pages:
    return {page["url"]: page["html"] for page in load_test_web().schools()}


def _ndcg(found: Sequence[Sequence[str]], questions: Questions) -> float:
    places = (urls.index(right) if right in urls else None for urls, (_, right) in zip(found, questions, strict=True))
    return statistics.mean(0 if place is None else 1 / math.log2(place + 2) for place in places)


def _by_us(project: Project, queries: Sequence[str], top: int) -> list[list[str]]:
    with Workspace(project.path).database().open() as connection:
        search_index.update_index(connection)
        answers = (search_index.search(connection, search_index.Question(each), top, 0) for each in queries)
        return [[row["url"] for row in rows] for rows in answers]


def _by_bm25s(project: Project, queries: Sequence[str], language: str, stop_words: str | None) -> list[list[str]]:
    import bm25s
    import Stemmer

    rows = project.sql("SELECT url, title || ' ' || main_text AS text FROM repository")
    options = {"stopwords": stop_words, "stemmer": Stemmer.Stemmer(language), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize([row["text"] for row in rows], **options), show_progress=False)
    places, _ = index.retrieve(bm25s.tokenize(list(queries), **options), k=10, show_progress=False)
    return [[rows[place]["url"] for place in each] for each in places]


def compare(folder: Path, name: str) -> None:
    language, load = SETS[name]
    pages, questions = load()
    if not pages:
        print(f"{name:14} needs the package debian-handbook")
        return
    questions = random.Random(0).sample(questions, QUESTIONS)
    queries = [query for query, _ in questions]
    stop_words = [None] if language == "indonesian" else [language, None]  # bm25s has no such list
    with repository_of(folder / name, pages) as project:
        ours = _ndcg(_by_us(project, queries, 10), questions)
        theirs = max(_ndcg(_by_bm25s(project, queries, language, each), questions) for each in stop_words)
    print(f"{name:14} nDCG@10: ours {ours:.3f}, bm25s with or without stop words at best {theirs:.3f}", flush=True)


def try_test_web(folder: Path) -> None:
    with repository_of(folder / "encyclopedia", encyclopedia()) as project:
        for query, title in OBVIOUS.items():
            rows = project.search(query, top=3)
            outcome = f"suggests {rows.suggestion!r}" if rows.suggestion else [row["title"] for row in rows]
            print(f"{query!r}, for {title}: {outcome}")
        titled = project.sql("SELECT url, title FROM repository ORDER BY md5(url) LIMIT %s", [TITLES])
        firsts = _by_us(project, [row["title"] for row in titled], 1)
        missed = [row["title"] for row, first in zip(titled, firsts, strict=True) if first != [row["url"]]]
        print(f"{len(titled) - len(missed)} of {len(titled)} exact titles find their page first", *missed, sep="; ")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        kept = Path(sys.argv[1] if sys.argv[1:] else temporary).resolve()
        for each_set in SETS:
            compare(kept, each_set)
        try_test_web(kept)
