"""rank, related and topics."""

import random
import threading
import uuid

import networkx as nx
import numpy as np
import pytest

from crawler import InputError
from crawler.analysis import topics
from crawler.analysis.related import Node, companion
from crawler.commands.workspace import Workspace
from crawler.core.records import Document
from crawler.publish import analyses as publishing
from crawler.store.repository import analyses
from tests.integration.test_upkeep import all_stored_text
from tests.support.in_process import in_background, printed_rows
from tests.support.projects import ProjectFixture, wait_until
from tests.support.servers import Web, page, redirect

SUBJECTS = {
    "kitchen": "flour butter sugar oven dough yeast pastry whisk saucepan batter",
    "sky": "comet nebula orbit galaxy telescope planet eclipse quasar meteor Mars",
    "sea": "anchor harbour rudder mast keel sailor lagoon trawler buoy tide",
}


def url(number):
    return f"http://h{number % 7}.example.com/{number}"


def text_on(subject, chance):
    return " ".join(chance.choices(SUBJECTS[subject].split(), k=15))


def assert_agrees_with_networkx(project, domain):
    ranks = {row["url"]: row for row in project.api.rank(domain, top=None)}
    members = project.column("SELECT url FROM repository WHERE domain = %s", domain)
    graph = nx.empty_graph(members, nx.DiGraph)
    edges = project.rows("SELECT source_url, target_url FROM rpag_edges")
    graph.add_edges_from(edge for edge in edges if all(end in graph for end in edge))
    pageranks = nx.pagerank(graph, tol=1e-13, max_iter=1_000)
    expected = {"pagerank": pageranks, "in_links": dict(graph.in_degree)}
    if len(graph) > 2:  # for two pages that link to each other HITS has many answers, and networkx picks at random
        expected["hub"], expected["authority"] = nx.hits(graph, tol=0)
    for column, scores in expected.items():
        assert {page: row[column] for page, row in ranks.items()} == pytest.approx(scores, abs=1e-7), column
    return graph


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, postgres):
    """Two domains that overlap, with tunnels, redirects and copies. Pages 0, 3, 6 and on share a subject."""
    chance = random.Random(1)
    with Web() as web:
        for number in range(90):
            word = chance.choice(["wicket", "wicket", "wicket puck", "puck", "", ""]) if number else "wicket"
            links = [url(chance.randrange(110)) for _ in range(6)]
            text = f"{word} {text_on(list(SUBJECTS)[number % 3], chance)}"
            web.pages[url(number)] = page(text, *links, head=f"<title>{number}</title>")
        web.pages |= {url(number): redirect(url(number - 90)) for number in range(90, 100)}
        web.pages |= {url(number): web.pages[url(number - 90)] for number in range(100, 110)}
        database = {"url": postgres, "schema": f"test_{uuid.uuid4().hex}"}
        project = ProjectFixture(tmp_path_factory.mktemp("analysis") / "project", database, web.url)
        project.crawl(url(0), url(90))
    return project


@pytest.mark.parametrize("domain", ["cricket", "hockey"])
def test_ranks_and_cocitations_are_those_of_the_rpag(crawled, domain):
    assert crawled.column("SELECT 1 FROM rpag_edges WHERE hops > 1")
    assert "duplicate" in crawled.column("SELECT excluded FROM page_scores")
    graph = assert_agrees_with_networkx(crawled, domain)

    cited = max(graph, key=graph.in_degree)
    shared = {other: len(set(graph.pred[cited]) & set(graph.pred[other])) for other in graph if other != cited}
    expected = sorted(((other, count) for other, count in shared.items() if count), key=lambda row: (-row[1], row[0]))
    found = crawled.api.related(cited, domain=domain, method="cocitation", top=None)
    assert [(row["url"], row["score"]) for row in found] == expected
    query = "SELECT related_url, cocitations FROM cocitations WHERE url = %s AND domain = %s"
    assert sorted(crawled.rows(query, cited, domain)) == sorted(expected)


def test_the_commands_list_what_the_views_hold(crawled):
    sites = printed_rows(crawled, "rank", "cricket", "--sites", "--by=hub", "--top=3")
    query = "SELECT host, pages FROM site_ranks WHERE domain = 'cricket' ORDER BY hub DESC LIMIT 3"
    assert [(row["host"], row["pages"]) for row in sites] == crawled.rows(query)
    authorities = [row["url"] for row in crawled.api.rank(by="authority", top=1)]
    assert authorities == crawled.column(
        "SELECT DISTINCT ON (domain) url FROM page_ranks ORDER BY domain, authority DESC"
    )
    before_redirect = crawled.api.related(url(90).replace("http://h", "H"))
    assert before_redirect == crawled.api.related(url(0))
    assert len(before_redirect) == 10


def test_like_pages_share_a_topic_and_lie_together_even_outside_the_sample(crawled, monkeypatch, tmp_path):
    monkeypatch.setattr(topics, "SAMPLE_PAGES", 24)
    placed = crawled.api.topics("cricket", pages=True, out=tmp_path / "map.svg")
    assert len(placed) == crawled.column("SELECT count(*) FROM repository WHERE domain = 'cricket'")[0] > 30
    words = {row["topic"]: row["words"] for row in crawled.api.topics("cricket")}
    assert words == dict(crawled.rows("SELECT topic, words FROM topics WHERE domain = 'cricket'"))
    subjects = [list(SUBJECTS)[int(row["title"]) % 3] for row in placed]
    points = np.array([(row["x"], row["y"]) for row in placed])
    for row, subject, point in zip(placed, subjects, points, strict=True):
        assert words[row["topic"]][0] in SUBJECTS[subject].split()
        assert {subjects[other] for other in np.linalg.norm(points - point, axis=1).argsort()[:4]} == {subject}
    assert words[1][0] in (tmp_path / "map.svg").read_text()
    with Workspace(crawled.path).database().open() as connection:
        assert len(analyses.map_points(connection, "cricket", 5)) == 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda project: project.rank("criket"), "Did you mean 'cricket'"),
        (lambda project: project.rank(by="hubs"), "Did you mean 'hub'"),
        (lambda project: project.rank(top=-1), "0 or more"),
        (lambda project: project.related("http://example.org/"), "not in the repository"),
        (lambda project: project.related(url(0), domain="hockey"), "not in the repository of hockey"),
        (lambda project: project.topics(out="map.txt"), r"\.png"),
    ],
)
def test_bad_arguments(crawled, call, message):
    with pytest.raises(InputError, match=message):
        call(crawled.api)


def test_results_follow_the_repository_from_empty_through_a_running_crawl_to_forget(project, web, monkeypatch):
    api, release = project.api, threading.Event()

    def states():
        return project.rows("SELECT DISTINCT stale, computed_at FROM page_ranks")

    def held(_):
        release.wait(60)
        return page("wicket confidential", url(0), url(2))

    assert api.rank() == api.topics() == []
    web.pages |= {url(0): page("wicket keeper", url(1), url(2)), url(1): held}
    web.pages[url(2)] = lambda _: release.wait(60) and page("wicket maiden")
    crawl = in_background(project.set(seeds=[url(0)]).api.crawl)
    wait_until(project.repository)
    assert [(row["url"], row["pagerank"], row["hub"]) for row in api.rank()] == [(url(0), 1, 0)]
    assert api.related(url(0)) == api.related(url(0), method="cocitation") == []
    assert [(row["topic"], row["x"], row["y"]) for row in api.topics(pages=True)] == [(1, 0.5, 0.5)]

    release.set()
    assert crawl.result(60).ending == "complete"
    assert states()[0][0] is True
    assert len(api.rank()) == 3
    current = states()
    api.rank(sites=True)
    assert states() == current == [(False, current[0][1])]

    api.label(url(2), exclude=True)
    assert set(project.column("SELECT url FROM page_ranks WHERE stale")) == {url(0), url(1)}
    assert [row["pagerank"] for row in api.rank()] == pytest.approx([0.5, 0.5])

    # A forget that comes after the page has been read, and before its words are stored.
    forget, save = threading.Thread(target=api.forget, args=[url(1)]), analyses.save_topics

    def save_late(connection, domain, words, placements):
        assert "confidential" in words[0]
        forget.start()
        wait_until(
            lambda: project.rows("SELECT 1 FROM pg_locks WHERE relation = '_placement'::regclass AND NOT granted")
        )
        save(connection, domain, words, placements)

    with monkeypatch.context() as patch, Workspace(api.path).database().open() as connection:
        patch.setattr(analyses, "save_topics", save_late)
        publishing.refresh(connection, "cricket", "topics")
    forget.join()
    assert b"confidential" not in all_stored_text(project)
    assert states() == []

    assert [row["pages"] for row in api.topics()] == [1]
    api.db_backup(project.path / "backup.zip")
    api.db_restore(project.path / "backup.zip", replace=True)
    assert project.rows("SELECT url, stale FROM page_topics") == [(url(0), False)]

    project.settings["domains"]["cricket"]["limit"] = 5
    project.set().api.rescore()
    assert project.rows("SELECT * FROM topics") == api.topics() == []


@pytest.mark.parametrize(
    "texts",
    [[""], ["the 12", "of"], ["puck"] * 30, ["puck", "", "rink"], ["puck rink", "rink"] * 15, ["冰球", "板球"] * 2],
)
def test_topics_of_pages_with_next_to_no_words(texts):
    pages = [Document("", text) for text in texts]
    model = topics.TopicModel(pages)
    for placements in (model.sample, model.place(pages)):
        assert [each is None for each in placements] == [text in ("", "the 12", "of") for text in texts]
        assert all(0 <= each.x <= 1 and 0 <= each.y <= 1 for each in placements if each)
    assert model.place([Document("", "unheard")]) == [None]


def test_topics_are_seeded_spelt_as_written_and_leave_out_boilerplate():
    chance = random.Random(2)
    pages = [Document("", f"cookies\n{text_on('sky', chance)}", frozenset([0])) for _ in range(8)]
    model = topics.TopicModel(pages)
    assert {word for words in model.words for word in words} == set(SUBJECTS["sky"].split())
    assert model.sample == topics.TopicModel(pages).sample


def companions(links, hosts=()):
    """Of page 0. A page is its own host unless `hosts` says otherwise."""

    def node(number, most):
        parents = [parent for parent, children in links.items() if number in children][:most]
        return Node(dict(hosts).get(number, number), np.array(links.get(number, []), int), np.array(parents, int))

    return companion(0, lambda numbers, most: {number: node(number, most) for number in numbers})


def test_companion_takes_nearby_siblings_and_the_pages_that_share_a_child():
    assert set(companions({1: [*range(10, 20), 0, *range(20, 30)]})) == set(range(16, 24))
    assert set(companions({1: [0, *range(20, 40)]})) == set(range(20, 28))
    assert set(companions({0: [5], 6: [5, 7], 7: [5], 8: [6]})) == {5, 7}


def test_companion_gives_a_host_one_vote_and_none_for_itself():
    links = {1: [0, 10], 2: [0, 10], 3: [0, 10], 4: [0, 11], 5: [0, 11, 12]}
    assert companions(links)[10] > companions(links)[11]
    scores = companions(links, {2: 1, 3: 1, 12: 5})
    assert scores[11] > scores[10]
    assert 12 not in scores
    assert companions(links, dict.fromkeys(range(13), 0)) == pytest.approx(companions(links))


def test_companion_counts_mirrors_once():
    mirrors = {number: [0, 10, *range(100, 130), 200 + number] for number in (1, 2, 3)}
    others = {number: [0, 11, *range(100, 107)] for number in (4, 5)}
    scores = companions(mirrors | others)
    assert scores[11] > scores[10]
