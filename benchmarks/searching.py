"""How long a search takes. Run: python -m benchmarks.searching FOLDER

A folder that holds no project is given one with 100,000 repository pages, which is kept for the next run. Each has
the terms and scores of a page of a short crawl, and a passage of the test web's encyclopedia.
"""

import html
import random
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import corpus, load_test_web
from benchmarks.rig import MadeUpWeb, database_cpu_seconds, serving, starter_project
from crawler import Project
from crawler.commands.workspace import Workspace
from crawler.store.repository import search_index

PAGES = 100_000
CHARACTERS = 2_200
OF_A_KIND = 8
QUESTIONS = 60

_CLONE = """
    CREATE TEMPORARY TABLE clone AS
    SELECT hashtextextended(number::text, 0) AS id, number, title, text, ids[number % cardinality(ids) + 1] AS model_id
    FROM passage, (SELECT array_agg(DISTINCT id) AS ids FROM _member) models;
    INSERT INTO _page SELECT copy.* FROM clone c JOIN _page model ON model.id = c.model_id, jsonb_populate_record(model,
        jsonb_build_object('id', c.id, 'content_hash', md5(number::text), 'pattern', c.id, 'title', c.title,
            'url', model.url || '/' || number)) copy;
    INSERT INTO _content (id, link_ids, link_spans, boilerplate, text, published)
    SELECT c.id, '{}', '', '{}', split_part(model.text, E'\\n', 1) || E'\\n' || c.text,
        date '2020-01-01' + number % 2000
    FROM clone c JOIN _content model ON model.id = c.model_id;
"""
_CLONE_ROWS = """
    INSERT INTO {0} SELECT copy.* FROM clone c JOIN {0} model ON model.id = c.model_id,
        jsonb_populate_record(model, jsonb_build_object('id', c.id)) copy
"""
_WORDS_BY_PAGES = """
    SELECT word FROM _search_word WHERE word ~ '^[a-z]{2,}$' AND (ts_lexize('english_stem', word) = '{}') = %s
    ORDER BY pages DESC, word LIMIT 20000
"""
_BROADEST = "SELECT broader_term AS word FROM hierarchy GROUP BY 1 ORDER BY count(*) DESC, 1"
_SYNONYMS = "SELECT synonym AS word FROM syntable ORDER BY md5(synonym)"
_TITLES = "SELECT title AS word FROM _page ORDER BY id LIMIT 8"


def _passages() -> Iterator[tuple[int, str, str]]:
    articles = []
    for page in load_test_web().schools():
        title, _, body = page["html"].partition("<title>")[2].partition("</title>")
        text = re.sub(r"\n+", "\n", html.unescape(re.sub("<[^>]*>", "", body)))
        if len(text) > CHARACTERS:
            articles.append((html.unescape(title), text))
    chance = random.Random(0)
    for number, (title, text) in enumerate(chance.choices(articles, [len(text) for _, text in articles], k=PAGES)):
        start = chance.randrange(len(text) - CHARACTERS)
        yield number, f"{title} {number}", text[start : start + CHARACTERS].partition(" ")[2].rpartition(" ")[0]


def fill(folder: Path) -> None:
    with serving(MadeUpWeb) as server:
        seeds = [MadeUpWeb.url(number) for number in range(20)]
        with starter_project(server.proxy, folder, seeds=seeds, max_pages=1_500, workers=1) as project:
            project.crawl()
    with Workspace(folder).database().open() as connection:
        connection.execute("CREATE TEMPORARY TABLE passage (number integer, title text, text text)")
        with connection.cursor().copy("COPY passage FROM STDIN") as copy:
            for row in _passages():
                copy.write_row(row)
        connection.execute(_CLONE)
        for table in ("_path", "_relevant", "_score"):
            connection.execute(_CLONE_ROWS.format(table))
        connection.execute("ANALYZE")


def _questions(project: Project) -> dict[str, list[dict[str, Any]]]:
    """Mostly drawn from the repository itself, so that its commonest words are among them."""

    def words(query: str, *parameters: object) -> list[str]:
        return [row["word"] for row in project.sql(query, parameters or None)]

    ranked, stop_words = words(_WORDS_BY_PAGES, False), words(_WORDS_BY_PAGES, True)[:OF_A_KIND]
    common, others = ranked[:OF_A_KIND], ranked[OF_A_KIND:]
    rarer, broadest = others[:: len(others) // OF_A_KIND + 1], words(_BROADEST)[:OF_A_KIND]
    asked = [question for row in corpus("questions-en") for question in row["questions"]]
    queries = {
        "questions": random.Random(0).sample(asked, QUESTIONS),
        "the longest questions": sorted(asked, key=len)[-OF_A_KIND:],
        "commonest stop words": [*stop_words[1:], " ".join(stop_words)],
        "commonest other words": common,
        "rarer words": rarer,
        "misspelt words": [word[:2] + word[3] + word[2] + word[4:] for word in rarer if len(word) > 3],
        "two common words": [f"{one} {other}" for one, other in zip(common, others, strict=False)],
        "many common words": [" ".join(ranked[: 4 * size]) for size in range(1, OF_A_KIND + 1)],
        "one without another": [f"{one} -{other}" for one, other in zip(common, others, strict=False)],
        "phrases of common words": [f'"the {word}"' for word in [*common, *stop_words[:3]]],
        "titles": words(_TITLES),
        "broadest concepts": [*broadest, " ".join(broadest)],
        "synonyms": words(_SYNONYMS)[:OF_A_KIND],
    }
    questions: dict[str, list[dict[str, Any]]] = {
        kind: [{"query": query} for query in each] for kind, each in queries.items()
    }
    filters = [{"meta_domain": name} for name in words("SELECT meta_domain AS word FROM meta_domains")]
    filters += [{"language": "en"}, {"published_from": "2024"}, {"concept": broadest[0]}]
    questions["common, with a filter"] = [{"query": word} | each for word, each in zip(ranked, filters, strict=False)]
    return questions


def _timed(project: Project, act: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU here and in PostgreSQL."""
    database = database_cpu_seconds(project)
    started, own = time.perf_counter(), time.process_time()
    act()
    seconds, own = time.perf_counter() - started, time.process_time() - own
    time.sleep(0.05)  # until the server has reaped the session
    return seconds, own + database_cpu_seconds(project) - database


def _report(kind: str, times: list[tuple[float, float]]) -> None:
    figures = (f"{1e3 * pick(each):6.0f}" for each in zip(*times, strict=True) for pick in (statistics.median, max))
    print(f"{kind:26}", "median {} ms, slowest {} ms;   CPU: median {} ms, most {} ms".format(*figures), flush=True)


def measure(project: Project) -> None:
    """Each time is of Project.search for ten rows: connecting, checking the index, ranking, snippets and spelling."""
    with project:
        (pages,) = project.sql("SELECT count(DISTINCT url) FROM repository")[0].values()
        seconds, cpu = _timed(project, partial(project.search, ""))
        print(f"{pages:,} repository pages; the index caught up in {seconds:.0f} s, with {cpu:.0f} s of CPU")
        questions, all_times = _questions(project), []
        for kind, asked in questions.items():
            times = [_timed(project, partial(project.search, **each)) for each in asked]
            all_times += times
            _report(kind, times)
        _report("all searches", all_times)
        with Workspace(project.path).database().open() as connection:
            firsts = [search_index.Question(**asked[0]) for asked in questions.values()]
            count = partial(search_index.facets, connection)
            _report("the workbench's facets", [_timed(project, partial(count, each, 20)) for each in firsts])


if __name__ == "__main__":
    given = Path(sys.argv[1]).resolve()
    if not (given / "ontocrawl.toml").exists():
        fill(given)
    measure(Project(given))
