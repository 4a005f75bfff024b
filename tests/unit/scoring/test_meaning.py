"""Word vectors in balanced scoring."""

from dataclasses import replace

import pytest

from crawler.core.records import MEANING_TERM, Document, Tables, Term
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.text import vectors
from tests.support.passages import (
    FOOTBALL,
    GERMAN_MONEY,
    GERMAN_SPORT,
    ON_SUBJECT,
    OTHER_SENSE,
    OTHER_WORDS,
    TABLES,
)


def domain_of(names, languages=(), **weights):
    terms = dict.fromkeys(names.split(", "), 1.0) | weights
    return default_domain("d", Tables(tuple(Term(*row) for row in terms.items()), languages=languages))


def score(domain, text):
    return Scorer([domain]).score(Document("", text), None)


def parts(domain, text):
    return {part.term: part.contribution for part in Scorer([domain]).parts(score(domain, text), 0)}


@pytest.mark.parametrize(("name", "term"), [("cricket", "bat"), ("python", "Python"), ("mind", "depression")])
def test_a_term_counts_for_more_on_its_subject_and_for_less_elsewhere(name, term):
    domain = domain_of(TABLES[name])
    plain = replace(domain, meaning=None)
    assert parts(domain, ON_SUBJECT[name])[term] > parts(plain, ON_SUBJECT[name])[term]
    assert parts(domain, OTHER_SENSE[name])[term] < parts(plain, OTHER_SENSE[name])[term] / 2
    assert score(domain, ON_SUBJECT[name]).relevant == [True]
    assert score(domain, OTHER_SENSE[name]).relevant == [False]


@pytest.mark.parametrize("times", [1, 100])
def test_a_page_on_the_subject_in_other_words_is_found_at_any_length(times):
    domain, text = domain_of(TABLES["medicine"]), "\n".join([OTHER_WORDS] * times)
    assert list(parts(domain, text)) == [MEANING_TERM]
    assert score(domain, text).relevant == [True]
    assert score(replace(domain, meaning=None), text).rel_vals == [0]


def test_a_neighbouring_subject_is_not_found():
    assert score(domain_of(TABLES["cricket"], ball=0.3, run=0.3, over=0.3), FOOTBALL).relevant == [False]


@pytest.mark.parametrize(
    "text", ["", "Page not found", "12 34 56", "lorem ipsum dolor sit amet " * 40, GERMAN_SPORT, "東京"]
)
@pytest.mark.parametrize("name", TABLES)
def test_a_page_with_nothing_to_go_by_earns_nothing(name, text):
    assert score(domain_of(TABLES[name]), text).rel_vals == [0]


def test_terms_count_in_full_in_text_of_another_language():
    domain, text = domain_of(TABLES["python"]), f"{GERMAN_MONEY} Die Software dazu wurde mit Python geschrieben."
    assert score(domain, text).rel_vals == score(replace(domain, meaning=None), text).rel_vals != [0]


def test_german_has_vectors_and_other_languages_go_by_spelling():
    names = "Sport, Fußball, Tennis, Wettkampf, Turnier, Meisterschaft, Sportler, Verein"
    german = domain_of(names, ("de",))
    assert [score(german, text).relevant for text in (GERMAN_SPORT, GERMAN_MONEY)] == [[True], [False]]
    assert domain_of(names, ("de", "en")).meaning is None
    assert domain_of("футбол, хоккей, теннис, чемпионат").meaning is None


@pytest.mark.parametrize("names", ["A320, A350, B737, 747", "1914, 1918", "хоккей"])
def test_a_table_with_no_words_that_have_vectors_goes_by_spelling(names):
    assert domain_of(names).meaning is None


def test_a_light_term_does_not_move_a_small_tables_limit():
    assert domain_of("kestrel, falcon, hawk", field=0.05).rel_lmt == domain_of("kestrel, falcon, hawk").rel_lmt


def test_a_weight_moves_the_pages_with_its_term_and_no_others():
    domains = [domain_of(TABLES["cricket"], bat=weight) for weight in (-1, 0, 0.1, 0.5, 1, 3)]
    values = [score(domain, ON_SUBJECT["cricket"]).rel_vals[0] for domain in domains]
    assert values == sorted(set(values))
    assert parts(domains[0], ON_SUBJECT["cricket"])["bat"] < 0
    assert len({(domain.rel_lmt, *score(domain, FOOTBALL).rel_vals) for domain in domains[3:]}) == 1


@pytest.mark.parametrize("weight", [0.1, 0, -1])
def test_a_branch_that_is_weighed_down_no_longer_draws_its_pages(weight):
    names, branch = f"{TABLES['python']}, {TABLES['medicine']}", TABLES["medicine"].split(", ")
    assert score(domain_of(names), OTHER_WORDS).relevant == [True]
    assert score(domain_of(names, **dict.fromkeys(branch, weight)), OTHER_WORDS).rel_vals == [0]


def test_the_value_depends_on_neither_other_domains_nor_earlier_pages(monkeypatch):
    domain, page = domain_of(TABLES["cricket"]), Document("", ON_SUBJECT["cricket"])
    alone = score(domain, page.text).rel_vals[0]
    monkeypatch.setattr(vectors, "_CACHED_WORDS", 70)  # so that the cache is emptied on the way
    scorer = Scorer([domain_of("Sport, Verein", ("de",)), domain, domain_of(TABLES["mind"])])
    for text in OTHER_SENSE.values():
        scorer.score(Document("", text), None)
        assert scorer.score(page, None).rel_vals[1] == alone


def test_boilerplate_has_no_say_in_the_meaning():
    domain = domain_of(TABLES["medicine"])
    page = Document("", f"{OTHER_WORDS}\n{FOOTBALL}", frozenset([0]))
    assert Scorer([domain]).score(page, None).rel_vals == score(domain, FOOTBALL).rel_vals
    assert score(domain, page.text).rel_vals > score(domain, FOOTBALL).rel_vals
