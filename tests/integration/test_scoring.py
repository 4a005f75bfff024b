"""Relevance values, limits and routing. The passages are model-written."""

import itertools
import statistics
from dataclasses import replace

import pytest
import wordfreq

from benchmarks import ontology_f1, scoring_f1
from crawler import Project
from crawler.core.records import Document, Domain, Synonym, Tables, Term
from crawler.scoring import balanced
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.scoring.shares import Share, plan_shares
from crawler.text import frequencies

EXAMPLE = "Cricket: the wicket-keeper took two wickets. The referee and the umpires agreed; crickety."
CRICKET = Tables(
    (Term("cricket", 0.9), Term("wicket keeper", 0.8), Term("wicket", 0.6), Term("umpire", 0.4)),
    (Synonym("umpire", "referee"),),
)
BALANCED = Domain("cricket", CRICKET, "balanced", balanced.FORMULA, 0)
CLASSIC = replace(BALANCED, scoring="classic")


def default_limit(tables):
    return default_domain("d", tables).rel_lmt


def filler(words):
    return " ".join(["lorem"] * words)


def rel_val(text, domain=BALANCED, *, title="", boilerplate=()):
    return Scorer([domain]).score(Document(title, text, frozenset(boilerplate)), None).rel_vals[0]


def test_the_classic_example():
    assert rel_val(EXAMPLE, CLASSIC) == 3.1


def test_classic_scoring_counts_the_title_and_boilerplate():
    assert rel_val("wicket\nlorem", CLASSIC, title="Cricket", boilerplate=[0]) == 1.5


def test_a_page_at_the_limit_is_not_relevant():
    domains = [replace(CLASSIC, rel_lmt=limit) for limit in (3.099999, 3.1)]
    assert Scorer(domains).score(Document("", EXAMPLE), None).relevant == [True, False]


@pytest.mark.parametrize("domain", [CLASSIC, BALANCED])
def test_weights_may_be_zero_or_negative(domain):
    domain = replace(domain, tables=Tables((Term("cricket", 1), Term("insect", -2), Term("cricket frog", 0))))
    assert rel_val("cricket insect", domain) < 0
    assert rel_val("cricket frog", domain) == rel_val("", domain) == 0


def test_a_term_earns_what_the_manual_says():
    evidence = 48 * 3 / (100 + 60) + (32 * 2**0.5 + 40) / (100 + 60)
    expected = round(0.9 * 2 * evidence / (evidence + 1), 6)
    assert rel_val(f"cricket {filler(98)} cricket", title="Cricket") == expected


def test_a_negative_term_counts_fivefold():
    positive, negative = (replace(BALANCED, tables=Tables((Term("cricket", weight),))) for weight in (1, -1))
    assert rel_val(EXAMPLE, negative) == pytest.approx(-5 * rel_val(EXAMPLE, positive), abs=1e-5)


def test_a_mention_counts_less_on_a_longer_page():
    assert rel_val(f"{filler(200)} cricket") > 2 * rel_val(f"{filler(5000)} cricket")


def test_length_alone_gains_little():
    passage = f"{filler(1000)} cricket wicket umpire\n"
    assert rel_val(passage * 50) == pytest.approx(rel_val(passage * 5), rel=0.05)


def test_repeats_add_less_and_less_and_never_pass_twice_the_weight():
    values = [rel_val("cricket " * count + filler(100 - count)) for count in range(6)]
    gains = [after - before for before, after in itertools.pairwise(values)]
    assert gains == sorted(gains, reverse=True)
    assert gains[-1] > 0
    assert rel_val("cricket " * 10_000) < 2 * 0.9


def test_several_terms_beat_one_term_repeated():
    assert rel_val(f"cricket wicket umpire {filler(300)}") > rel_val(f"cricket cricket cricket {filler(300)}")


def test_boilerplate_adds_neither_hits_nor_length():
    menu = f"cricket wicket {filler(400)}"
    assert rel_val(f"{menu}\n{EXAMPLE}\n{menu}", boilerplate=[0, 2]) == rel_val(EXAMPLE)


def test_a_page_of_only_menus_is_judged_by_them():
    assert rel_val("cricket\nwicket", boilerplate=[0, 1]) == rel_val("cricket\nwicket") > 0


def test_the_title_counts_more_than_late_text():
    assert rel_val(filler(500), title="Cricket") > 1.5 * rel_val(f"{filler(499)} cricket")


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_the_opening_is_the_first_150_tokens(gap):
    first, last, beyond, late = (rel_val(f"{filler(n)}{gap}cricket {filler(400 - n)}") for n in (0, 149, 150, 400))
    assert first == last > beyond == late


@pytest.mark.parametrize("domain", [CLASSIC, BALANCED])
def test_other_domains_do_not_change_a_value(domain):
    rival = replace(BALANCED, tables=Tables((Term("keeper took two wickets", 5), Term("cricket", -1))))
    assert Scorer([rival, domain, rival]).score(Document("", EXAMPLE), None).rel_vals[1] == rel_val(EXAMPLE, domain)


def test_contributions_sum_to_the_relevance_value(tmp_path):
    (tmp_path / "w.csv").write_text("term,weight\ncricket,0.9\nwicket keeper,0.8\nwicket,0.6\numpire,-0.4\n")
    (tmp_path / "ontocrawl.toml").write_text(
        '[domains.a]\nweights = "w.csv"\n[domains.b]\nweights = "w.csv"\nscoring = "classic"\nlimit = 1\n'
    )
    (tmp_path / "page.html").write_text(f"<title>Cricket</title><nav>wicket</nav><p>{EXAMPLE}")
    rows = Project(tmp_path).score(tmp_path / "page.html")
    assert [[term["term"] for term in row["terms"]].count("(meaning)") for row in rows] == [1, 0]
    assert [len(row["terms"]) for row in rows] == [5, 4]
    for row in rows:
        assert sum(term["contribution"] for term in row["terms"]) == pytest.approx(row["rel_val"], abs=1e-6)


CORE_TERMS = {
    0.9: "cricket, wicket, batsman, bowler, innings, googly, lbw, test match",
    0.5: "umpire, stump, crease, spinner, boundary, century",
    0.1: "run, ball, match, team, field, captain",
}
REPORT = """The Test match turned after lunch, when the spinner took three wickets. One batsman was lbw to a googly and
another left his crease, as the umpire saw. The captain's century had saved the first innings, but the bowlers won the
best day of cricket this team has had."""
ASIDE = (
    "The town grew in the last century. Its team of planners kept a field, where boys run after a ball or play cricket."
)


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("size", [20, 2000])
def test_the_default_limit_needs_no_tuning(scale, size):
    terms = [Term(term, weight * scale) for weight, names in CORE_TERMS.items() for term in names.split(", ")]
    parts = "deep short long fine square silly backward forward wide leg off cover mid".split()  # noqa: SIM905
    terms += [Term(" ".join(words), 0.9 * scale) for words in itertools.product(parts, repeat=3)]
    tables = Tables(tuple(terms[:size]))
    domain = default_domain("cricket", tables)
    assert rel_val(f"{filler(300)} {ASIDE}", domain) < domain.rel_lmt < rel_val(f"{REPORT} {filler(300)}", domain)


def test_the_default_limit_follows_the_scale_but_not_order_synonyms_or_negative_weights():
    limit = default_limit(CRICKET)
    assert default_limit(Tables((*CRICKET.terms[::-1], Term("insect", -5)))) == limit
    scaled = Tables(tuple(Term(term.term, term.weight * 100) for term in CRICKET.terms))
    assert default_limit(scaled) == pytest.approx(limit * 100)


def test_the_default_limit_of_odd_tables():
    assert default_limit(Tables((Term("insect", -1),))) == 0
    assert default_limit(Tables((Term("qzxqzx", 1),))) > 0


@pytest.mark.slow
def test_f1_on_the_test_web(shared_data):
    results = scoring_f1.measure(scoring_f1.four_topics())
    assert len(results) == 4
    assert statistics.mean(result.f1(result.domain.rel_lmt) for result in results) >= 0.85


@pytest.mark.slow
def test_unedited_ontologies_find_their_subject(shared_data):
    cases = {"computing": ontology_f1.REPORTED["computer_science"], "symptoms": ontology_f1.DEVELOPMENT["symp"]}
    computing, symptoms = (each.f1(each.domain.rel_lmt) for each in scoring_f1.measure(ontology_f1.compiled(cases)))
    assert computing >= 0.78
    assert symptoms >= 0.5


@pytest.mark.parametrize(
    ("extensions", "allowed"),
    [
        ((), "www.iitb.ac.in bcci.in:8080 in.example.com bbc.co.uk x.github.io 192.0.2.1 intranet"),
        (("in",), "www.iitb.ac.in bcci.in:8080"),
        (("ac.in", "uk"), "www.iitb.ac.in bbc.co.uk"),
        (("github.io",), ""),
        (("",), "192.0.2.1 intranet"),
    ],
)
def test_an_extension_decides_membership_but_not_the_value(extensions, allowed):
    hosts = ["www.iitb.ac.in", "bcci.in:8080", "in.example.com", "bbc.co.uk", "x.github.io", "192.0.2.1", "intranet"]
    scorer = Scorer([replace(CLASSIC, extensions=extensions)])
    scores = {host: scorer.score(Document("", EXAMPLE), f"http://{host}/page.in") for host in hosts}
    assert [host for host in hosts if scores[host].relevant == [True]] == allowed.split()
    assert {each.rel_vals[0] for each in scores.values()} == {3.1}


def test_a_file_has_no_extension_to_refuse():
    assert Scorer([replace(CLASSIC, extensions=("in",))]).score(Document("", EXAMPLE), None).relevant == [True]


def test_shares_are_even_unless_set():
    assert plan_shares(["cricket", "football"], {"cricket/.IN": 3, "football": 0}) == [
        Share(0, None, 1),
        Share(1, None, 0),
        Share(0, "in", 3),
    ]


@pytest.mark.parametrize(("language", "size"), [("en", "best"), ("ta", "best"), ("de", "small")])
def test_frequencies_are_those_that_wordfreq_gives(language, size):
    assert frequencies._frequencies(language, size) == wordfreq.get_frequency_dict(language, size)
