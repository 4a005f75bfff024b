"""The published strategies that need no training, each on a web where its own mechanism decides the order."""

import math
from collections import Counter

import networkx as nx
import pytest

from crawler import InputError
from crawler.commands.evaluate.simulator import SimulatedPage, Simulator
from crawler.core.records import Broader, Document, Domain, Link, Synonym, Tables, Term
from crawler.engine.strategy_runner import StrategyRunner
from crawler.ontology import wordnet
from crawler.scoring.scorer import Scorer
from crawler.store.repository.stored_pages import Recalled
from crawler.strategies import Page
from crawler.strategies.parts import recent_graph
from crawler.strategies.registry import new_strategy
from tests.support.servers import page


def scorer_of(*tables):
    return Scorer([Domain(f"d{place}", each, "classic", 1, 0.5) for place, each in enumerate(tables)])


CRICKET = scorer_of(Tables((Term("wicket", 1),)))
TWO_SPORTS = scorer_of(Tables((Term("wicket", 1),)), Tables((Term("puck", 1),)))


def url(name):
    """A name is "page" or "page@host"."""
    path, _, host = name.partition("@")
    return f"http://{host or 'site'}.example.com/{path}"


def document(source):
    """From "text | links", where each link is a line: "name", or "name=anchor", or "name=anchor=text after it"."""
    text, _, listed = source.partition("|")
    links = []
    for link in listed.split():
        name, anchor, after = [*link.split("="), "", ""][:3]
        anchor = anchor or "more"
        links.append(Link(url(name), len(text) + 1, len(text) + 1 + len(anchor)))
        text += f"\n{anchor} {after}"
    return Document("", text, links=links)


def page_of(name, source, scorer=CRICKET):
    return Page(url(name), document(source), scorer.score(document(source), url(name)), 0, 0, 0)


def order(strategy, web, seeds="s", scorer=CRICKET, guide=None, **options):
    """The requests after the seeds. A page that `web` lacks is dull and has no links."""
    documents = {url(name): document(source) for name, source in web.items()}

    def fetch(address):
        found = documents.get(address, document("dull"))
        return SimulatedPage(found, scorer.score(found, address))

    replay = Simulator(fetch, guide or StrategyRunner(strategy, scorer, options), tolerance=20, max_depth=20)
    requests = list(replay.requests(dict.fromkeys(map(url, seeds.split()), 0), at_once=1))
    return " ".join(address.rpartition("/")[2] for address in requests[len(seeds.split()) :])


def priorities(strategy, page):
    return [rank.priority for rank in strategy.rank(page).values()]


def test_depth_first_follows_a_trail_to_its_end_even_through_a_page_near_the_seed():
    web = {"s": "| a b=wicket c", "a": "| d e", "d": "| c", "c": "| f"}
    assert order("depth-first", web) == "a d c f e b"
    assert order("best-first", web) == "b a c d e f"


def test_random_repeats_with_its_seed_and_is_blind_to_age_anchors_and_parents():
    web = {"s": "| a b=wicket c", "t": "| b", "a": "| new"}
    orders = [order("random", web, "s t", seed=seed).split() for seed in range(450)]
    assert orders[7] == order("random", web, "s t", seed=7).split()
    assert Counter(each[0] for each in orders) == pytest.approx(dict.fromkeys("abc", 150), abs=30)
    after_a = Counter(each[1] for each in orders if each[0] == "a")
    assert after_a == pytest.approx(dict.fromkeys(["b", "c", "new"], after_a.total() / 3), abs=17)


def test_backlinks_counts_each_parent_once_whatever_its_domain():
    web = {"s": "wicket | a=wicket a a b c", "t": "puck | b c", "u": "puck | c"}
    assert order("backlinks", web, "s t u", TWO_SPORTS) == "c b a"
    assert order("best-first", web, "s t u") == "a b c"


def test_backlinks_from_several_domains_add_up_in_the_frontier(project, web):
    web.pages = {url("s"): page("wicket", "/a", "/b"), url("t"): page("puck", "/b")}
    project.crawl(url("s"), url("t"), strategy="backlinks", fetch={"concurrency": 1})
    assert web.requested()[2:] == [url("b"), url("a")]


def test_pagerank_prefers_one_link_from_a_well_linked_page_to_two_from_obscure_ones():
    web = {"top": "| a", "s": "| top b=wicket", "t": "| top b=wicket", "u": "| top"}
    assert order("pagerank", web, "top s t u") == "a b"
    assert order("backlinks", web, "top s t u") == order("best-first", web, "top s t u") == "b a"


def test_pagerank_is_that_of_the_graph_seen_so_far():
    web = {"s": "| t a", "t": "| s u b", "u": "| s a c"}
    strategy = new_strategy("pagerank", CRICKET, {})
    for name, source in web.items():
        strategy.learn(page_of(name, source))
    strategy.rerank()
    expected = nx.pagerank(nx.DiGraph({name: source.split()[1:] for name, source in web.items()} | {"lone": []}), 0.9)
    gains = [expected[name] / expected["lone"] - 1 for name in "abc"]
    assert priorities(strategy, page_of("x", "| a b c")) == pytest.approx(gains, rel=0.02)


def test_the_link_graph_is_bounded_and_analysed_ever_more_rarely(monkeypatch):
    monkeypatch.setattr(recent_graph, "_MAX_SIZE", 900)
    window, analysed = recent_graph.RecentGraph(), []
    for number in range(1_000):
        window.add(page_of(str(number), f"| a{number} b{number}"))
        if graph := window.graph_if_grown():
            analysed.append(len(graph.urls))
    assert max(analysed) == 900
    assert sum(analysed) < 12 * 3_000


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [("best-first-page", "p m a"), ("best-first-anchor", "a m p"), ("best-first", "m a p")],
)
def test_best_first_goes_by_the_page_the_anchor_or_their_mean(strategy, expected):
    web = {"s": "wicket | p", "t": "wicket wicket pear | m=wicket-fig", "u": "pear " * 50 + "| a=wicket"}
    assert order(strategy, web, "s t u") == expected


def test_the_cosine_is_of_term_frequencies_without_stop_words():
    scorer = scorer_of(Tables((Term("wicket", 3), Term("umpire", 4)), (Synonym("umpire", "referee"),)))
    page = page_of("s", "The wickets, the wicket and a referee in Leeds. | a", scorer)
    expected = (3 * 2 + 4 * 1) / (5 * math.sqrt(2**2 + 1 + 1))
    assert priorities(new_strategy("best-first-page", scorer, {}), page) == pytest.approx([expected])


ROUNDS = {"s": "wicket pear | a b c", "a": "wicket | d e", "d": "wicket | f"}


def test_n_best_first_finishes_its_batch_before_better_links():
    assert order("n-best-first", ROUNDS, n=1) == order("best-first-page", ROUNDS) == "a d e f b c"
    assert order("n-best-first", ROUNDS, n=2) == "a b d e f c"
    assert order("n-best-first", ROUNDS) == "a b c d e f"


def test_n_best_first_releases_the_links_that_another_worker_or_run_held_back():
    guide = StrategyRunner("n-best-first", CRICKET, {"n": 2})
    guide.recall([Recalled(url("s"), document("wicket | a"), [1], [0], 0, 0)])
    assert guide.rerank() == {}
    guide.rank(page_of("t", "dull | b"))
    assert guide.rerank() == {url("a"): 1, url("b"): 0}


def test_fish_puts_offspring_at_the_front_in_the_middle_or_at_the_end():
    web = {"s": "wicket | a b c late=wicket", "a": "dull | m n surplus", "b": "wicket | young"}
    assert order("fish", web, width=2) == "a b young c m n late surplus"


def test_a_fish_starves_unless_it_finds_food():
    web = {"s": "wicket | a x", "a": "| b", "b": "| c", "c": "| d"}
    assert order("fish", web, width=1, depth=2) == "a b c x d"
    assert order("fish", web | {"b": "wicket | c"}, width=1, depth=2) == "a b c d x"


def test_shark_ranks_the_anchor_above_its_context_above_the_rest():
    web = {"s": "| plain near=more=wicket named=wicket"}
    assert order("shark", web) == "named near plain"
    assert order("best-first", web) == "named plain near"
    inherited = 0.1 * 0.5 * 1
    expected = [inherited, inherited + 0.9 * 0.2, inherited + 0.9 * (0.8 + 0.2)]
    assert priorities(new_strategy("shark", CRICKET, {}), page_of("s", web["s"])) == pytest.approx(expected)


def test_shark_inherits_through_barren_pages_as_far_as_its_depth():
    web = {"s": "dull | x", "t": "wicket | a", "a": "| b", "b": "| c", "c": "| d"}
    assert order("shark", web, "s t") == "a b c x d"
    assert order("shark", web, "s t", depth=4) == "a b c d x"
    assert order("best-first", web, "s t") == "a x b c d"


def test_semantic_adds_half_the_weight_of_broader_and_narrower_terms(monkeypatch, tmp_path):
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDER", tmp_path)
    monkeypatch.setattr(wordnet.nltk.data, "path", [])
    terms = (Term("bail", 0.4), Term("delivery", 0.2), Term("googly", 1))
    scorer = scorer_of(Tables(terms, (Synonym("googly", "bosie"),), (Broader("googly", "delivery"),)))
    web = {"s": "| a=bail b=delivery c=bosie"}
    assert order("semantic", web, scorer=scorer) == "c b a"
    assert order("best-first", web, scorer=scorer) == "c a b"
    anchors = [0.4, 0.2 + 0.5, 1 + 0.1]
    expected = [(anchor + sum(anchors) / 3) / 1.6 / 2 for anchor in anchors]
    no_vectors = new_strategy("semantic", scorer, {"wordnet": True})
    assert priorities(no_vectors, page_of("s", web["s"], scorer)) == pytest.approx(expected)


def test_semantic_finds_words_of_like_meaning_without_opening_wordnet(monkeypatch):
    monkeypatch.delattr(wordnet, "open_wordnet")
    terms = tuple(Term(term, 1) for term in ("disease", "doctor", "hospital"))
    web = {"s": "| a=furniture b=physician c=doctor"}
    assert order("semantic", web, scorer=scorer_of(Tables(terms))) == "c b a"
    assert order("semantic", web, scorer=scorer_of(Tables(terms, languages=("fi",)))) == "c a b"


def test_semantic_takes_relatives_from_the_fitting_sense_in_wordnet():
    if wordnet._root() is None:
        pytest.skip("WordNet is not installed")
    scorer = scorer_of(Tables((Term("bat", 1), Term("club", 0.1), Term("umpire", 1))))
    web = {"s": "| mammal=chiropteran broader=official synonym=ump"}
    assert order("semantic", web, scorer=scorer, wordnet=True) == "synonym broader mammal"
    assert order("best-first", web, scorer=scorer) == "mammal broader synonym"


def hub_web(host):
    """The hub is less relevant than the rival, which links to nothing relevant."""
    web = {"rival": "wicket " * 9 + "| x", "hub": f"wicket | a{host} b{host} y", f"a{host}": "wicket"}
    return web | {f"b{host}": "wicket"}


@pytest.mark.parametrize("host", ["@far", ""])
def test_the_distiller_raises_the_unvisited_links_of_hubs(host):
    web = hub_web(host)
    assert order("distiller", web, " ".join(web)) == "y x"
    assert order("best-first", web, " ".join(web)) == "x y"
    assert order("distiller", web | {f"a{host}": "dull", f"b{host}": "dull"}, " ".join(web)) == "x y"


def test_the_distiller_weighs_hubs_by_relevance_and_ignores_links_within_a_host():
    web = {"own@far": "wicket " * 9 + "| a@far b@far z", "weak": "dull | a@far b@far w"} | hub_web("@far")
    assert order("distiller", web, " ".join(web)) == "y w z x"


@pytest.mark.parametrize("strategy", ["pagerank", "distiller"])
def test_link_analysis_resumes_with_the_stored_graph(strategy):
    guide = StrategyRunner(strategy, CRICKET, {})
    stored = {"hub": "wicket | a@far y", "a@far": "wicket"}
    guide.recall(Recalled(url(name), document(source), [1], [0], 0, 0) for name, source in stored.items())
    web = {"s": "wicket | x y hub"}
    assert order(strategy, web, guide=guide).split().index("y") < order(strategy, web).split().index("y")


CLASSIC = ["depth-first", "random", "backlinks", "pagerank", "best-first", "n-best-first", "fish", "shark", "distiller"]


@pytest.mark.parametrize("strategy", CLASSIC)
def test_links_draw_on_the_share_of_their_parents_domain(strategy):
    guide = StrategyRunner(strategy, TWO_SPORTS, {})
    for domain, (word, link) in enumerate([("wicket", "a"), ("puck", "b")]):
        assert guide.rank(page_of(word, f"{word} | {link}", TWO_SPORTS))[url(link)].domain == domain


@pytest.mark.parametrize(
    ("strategy", "key", "value"),
    [
        ("pagerank", "damping", 1.0),
        ("n-best-first", "n", 0),
        ("fish", "width", -1),
        ("shark", "decay", math.nan),
        ("distiller", "hubs", 0),
    ],
)
def test_an_option_out_of_range_is_refused(strategy, key, value):
    with pytest.raises(InputError, match=f"{key} should be from"):
        new_strategy(strategy, CRICKET, {key: value})
