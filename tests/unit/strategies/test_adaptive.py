"""What `adaptive` makes of a link's meaning, and of a site's menus."""

import math

import pytest

from crawler.core.records import Document, Link, Tables, Term
from crawler.engine.strategy_runner import StrategyRunner
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.store.repository.stored_pages import Recalled
from crawler.strategies import Page
from crawler.strategies.adaptive import link_scores
from crawler.strategies.parts.text_vectors import sums_of
from crawler.text import vectors
from tests.support.passages import FOOTBALL, OTHER_WORDS, TABLES

SITE = "http://site.example.com/"


def domain(terms, language="en", *, meaning=True):
    tables = Tables(tuple(Term(term, 1) for term in terms.split(", ")), languages=(language,))
    return default_domain(terms, tables, meaning=meaning)


MEDICINE, PLAIN_MEDICINE = domain(TABLES["medicine"]), domain(TABLES["medicine"], meaning=False)


class Frontier:
    """Adds up what a strategy says of each path, as the database does."""

    def __init__(self, *domains):
        self.scorer = Scorer(domains)
        self.strategy, self.sums = StrategyRunner("adaptive", self.scorer, {}), {}

    def visit(self, path, text, *links, menu=(), title=""):
        """Each link has a line. It is a path, an anchor, and perhaps the words after that."""
        spans = []
        for target, anchor, *after in [*links, *menu]:
            spans.append(Link(SITE + target, len(text) + 1, len(text) + 1 + len(anchor)))
            text += "\n" + " ".join([anchor, *after])
        document = Document(title, text, frozenset(range(1 + len(links), 1 + len(spans))), spans)
        ranks = self.strategy.rank(Page(SITE + path, document, self.scorer.score(document, SITE + path), 0, 0, 0))
        for url, change in [*((url, rank.priority) for url, rank in ranks.items()), *self.strategy.rerank().items()]:
            self.sums[url.removeprefix(SITE)] = self.sums.get(url.removeprefix(SITE), 0) + change
        return self

    def odds(self, first="1", second="2"):
        return self.sums[first] / self.sums[second]


@pytest.mark.parametrize(
    "links",
    [
        [("1", "pneumonia"), ("2", "saxophone")],
        [("pneumonia", "more"), ("saxophone", "more")],
        [("1", "more", "on pneumonia and antibiotics"), ("2", "more", "on saxophones and trumpets")],
    ],
    ids=["anchor", "url", "context"],
)
def test_words_of_like_meaning_raise_a_link_though_none_is_a_term(links):
    with_meaning, without = (
        Frontier(each).visit("s", "doctor", *links).odds(links[0][0], links[1][0])
        for each in (MEDICINE, PLAIN_MEDICINE)
    )
    assert with_meaning > 2 * without
    assert with_meaning > 1


def test_no_vectors_are_loaded_for_a_domain_without_meaning(monkeypatch):
    monkeypatch.delattr(vectors.WordVectors, "read")
    assert (
        Frontier(PLAIN_MEDICINE).visit("s", "doctor", ("1", "surgery", "now"), ("2", "sugar"), title="Doctor").odds()
        > 1
    )


def test_each_domain_reads_its_links_in_its_own_language():
    music = domain("Musik, Orchester, Konzert, Sänger, Oper, Komponist", "de")
    frontier = Frontier(domain("puck, rink", meaning=False), MEDICINE, music)
    frontier.visit("de", "Das Orchester gab ein Konzert mit der Musik der Oper", ("1", "Chor"), ("2", "Wald"))
    frontier.visit("en", OTHER_WORDS, ("3", "pneumonia"), ("4", "saxophone"))
    frontier.visit("ice", "puck rink", ("5", "more", "pneumonia"), ("6", "more", "saxophone"))
    assert min(frontier.odds(), frontier.odds("3", "4")) > 1.2
    assert frontier.odds("5", "6") == pytest.approx(1)


@pytest.mark.parametrize("is_recalled", [False, True])
@pytest.mark.parametrize(("title", "order"), [("Teeth", "12"), ("Psychiatry", "21")])
def test_queued_links_move_toward_the_titles_of_relevant_pages(title, order, is_recalled):
    """Pages of other workers and earlier runs are recalled, and teach the same."""
    frontier = Frontier(MEDICINE).visit("s", "doctor", ("1", "dentist"), ("2", "schizophrenia"))
    before = frontier.odds(*order)
    if is_recalled:
        frontier.strategy.recall([Recalled(SITE + "a", Document(title, ""), [3 * MEDICINE.rel_lmt], [0], 0, 0)])
        frontier.visit("b", "")
    else:
        frontier.visit("a", OTHER_WORDS, title=title)
    assert frontier.odds(*order) > 1.3 * before


def test_queued_links_move_away_from_irrelevant_pages():
    frontier = Frontier(MEDICINE).visit("s", "doctor", ("1", "saxophone"), ("2", "soccer"))
    before = frontier.odds()
    for number in range(10):
        frontier.visit(f"x{number}", FOOTBALL)
    assert frontier.odds() > 2 * before


def test_a_menu_on_every_page_stays_behind_one_link_in_a_text():
    frontier, menu = Frontier(PLAIN_MEDICINE), [(str(number), "zorblax") for number in range(2, 40)]
    for number in range(50):
        frontier.visit(f"x{number}", "doctor", menu=menu)
    assert frontier.visit("last", "doctor", ("1", "zorblax"), menu=menu).odds() > 1


@pytest.mark.parametrize("anchor", ["Next", "« Previous page", "Weiter", "Table of Contents", "Inhaltsverzeichnis"])
def test_steps_and_lists_lead_the_other_links_of_a_menu(anchor):
    frontier = Frontier(PLAIN_MEDICINE).visit("s", "doctor", menu=[("about", "Report a Bug"), ("setup", anchor)])
    assert frontier.odds("setup", "about") > 2


def test_a_headline_or_a_file_name_is_not_taken_for_a_list():
    links = [("1", "Zorblax index falls for a week"), ("2", "Zorblax price falls for a week")]
    frontier = Frontier(PLAIN_MEDICINE).visit("s", "doctor", *links, ("zorblax/index.html", ""), ("zorblax/", ""))
    assert [frontier.odds(), frontier.odds("zorblax/index.html", "zorblax/")] == pytest.approx([1, 1], abs=0.2)


def test_links_are_ranked_alike_however_many_are_read_at_once(monkeypatch):
    links = [
        (str(number), *words) for number, words in enumerate([("fever", "a cure"), ("",), ("日本",), ("42", "!")] * 3)
    ]
    whole = Frontier(MEDICINE).visit("s", "doctor", *links).sums
    monkeypatch.setattr(link_scores, "_ROWS_AT_ONCE", 5)
    assert Frontier(MEDICINE).visit("s", "doctor", *links).sums == pytest.approx(whole)
    assert all(0 < each < math.inf for each in whole.values())


def test_texts_read_together_keep_their_own_vectors():
    texts = ["", "heart\nattack", " ", "a\rb\u2028c\x85d\x0c", "hyphen-", "ated", "\u0301x", "\x00", "fever"] * 40
    expected = [vectors.vectors_for("en").of_tokens(vectors.tokens_of(text)).sum(axis=0).tolist() for text in texts]
    assert sums_of(texts, "en").tolist() == expected
