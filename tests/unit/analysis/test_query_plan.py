from crawler.analysis.query_plan import Query, QueryPlan, Result, queries_of
from crawler.core.records import Synonym, Tables, Term


def order(tables, language=None):
    return [query.text for query in sorted(queries_of(tables, language), key=lambda query: -query.promise)]


def test_heavy_and_uncommon_terms_come_first():
    terms = (Term("team", 1), Term("umpire", 0.2), Term("wicket", 1), Term("insect", -1))
    synonyms = (Synonym("wicket", "stumps"), Synonym("insect", "bug"), Synonym("umpire", "Wicket"))
    assert order(Tables(terms, synonyms)) == ["wicket", "stumps", "umpire", "team"]


def test_terms_in_the_language_of_the_site_come_first():
    tables = Tables((Term("railway", 1), Term("Eisenbahn", 1)), languages=("de", "en"))
    assert (order(tables, "de")[0], order(tables, "en")[0]) == ("Eisenbahn", "railway")


def pages_asked(queries, good_pages, budget=1_000):
    """By query, at a site whose results never end, and are relevant on a query's first `good_pages`."""
    plan, asked = QueryPlan([Query(text, place, 1) for place, text in enumerate(queries)], budget), {}
    while requests := plan.next_round():
        for text, page in requests:
            asked[text] = page
            results = [Result((text, page, n), page <= good_pages.get(text, 0), ()) for n in range(10)]
            plan.record(text, results, has_more=True)
    return asked


def test_a_query_goes_on_while_it_brings_relevant_pages():
    asked = pages_asked(["good", "bad"], {"good": 8})
    assert asked["bad"] == 1
    assert 8 < asked["good"] < 16


def test_a_search_ends_when_it_dries_up_or_has_spent_its_budget():
    queries = [f"term {number}" for number in range(500)]
    assert len(pages_asked(queries, {})) < 30
    assert sum(pages_asked(queries, dict.fromkeys(queries, 2), budget=100).values()) == 100
