"""The search command and SQL function, and how their index follows the repository."""

import re
import threading
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler import InputError
from crawler.store.repository import search_index
from crawler.store.server.database import Address, connect
from tests.support.in_process import in_background, printed_rows
from tests.support.projects import ProjectFixture, wait_until
from tests.support.servers import Web, page

SITE, INDIA = "http://site.example.com", "http://site.example.ac.in"
ONTOLOGY = """@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Googly rdfs:subClassOf :Spin . :Spin rdfs:subClassOf :Delivery . :Yorker rdfs:subClassOf :Delivery ."""
TERMS = ["umpire", "delivery", "spin", "googly", "yorker", "third man"]
FILLER = " ".join(f"the f{number}" for number in range(9_000))  # past a tsvector's positions, for a word and in all
TEXTS = {
    "umpire": "The umpire stood still.",
    "referee": "wicket wicket wicket The referees agreed with a referee.",
    "delivery": "One delivery was enough.",
    "googly": "wicket wicket A googly, then another googly.",
    "yorker": "A yorker hit the stumps.",
    "third-man": "He fields at third man.",
    "third-and-man": "wicket wicket wicket A man came third, and a man came third again.",
    "keeper": "The wicket-keeper's gloves and the batsmen.",
    "broken": "It hit the wicket. Keeper and batsman looked on.",
    "cpp": "Scoring in C++ is news.",
    "sharp": "Scoring in C# on .NET is new.",
    "c": "Scoring in C by the net.",
    "accent": "The CAFE\u0301 on the Straße sells 🏏.",
    "plain": "The cafe is shut.",
    "chinese": "他是板球运动员。",
    "shuffled": "球板和运动。",
    "forged": "«forged» &lt;b&gt; \u202e zebra \x9b[31m",
    "long": f"{FILLER} the last word {'x' * 3_000}",
    "migrated": "They migrated south.",
    "migration": "The terns began their migration south.",
    "okapis": "wicket wicket Okapi okapi okapi okapi okapi.",
    "okapi-zebu-far": "A zebu stood. " + "Rain fell. " * 40 + "An okapi ran.",
    "okapi-zebu-close": "A zebu stood. An okapi ran. " + "Rain fell. " * 41,
    "almanac": "Stags in spring. " + "Rain fell. " * 900 + "Sheds, " + "Fog came. " * 900 + "Antlers, velvet.",
    "antlers": "A stag sheds its antlers, and new antlers follow when the stag has shed them.",
    "rare-and-named": "The wicket is dry. " * 20 + "</p><p>A quokka came.",
    "once": "A lark sang here today.",
    "often": "A lark lark lark lark.",
    "weak": "A heron flew.",
    "strong": "wicket wicket A heron.",
}


def connection_to(project):
    return connect(Address(**project.settings["database"]))


@pytest.fixture(scope="module")
def library(tmp_path_factory, postgres):
    """Each page of TEXTS, with one more "wicket", and a few others."""
    with Web() as web:
        pages = {f"{SITE}/{name}": page(f"wicket</p><p>{text}") for name, text in TEXTS.items()} | {
            f"{SITE}/titled": page("wicket A bird sang.", head="<title>Lark</title>"),
            f"{SITE}/owl": page("wicket It hunts.", head="<title>Owl</title>"),
            f"{SITE}/owl-site": page("wicket An owl, an owl.", head="<title>Owl | Bird guide</title>"),
            f"{SITE}/barn-owl": page("wicket wicket Owl, owl, owl, owl.", head="<title>Barn owl</title>"),
            f"{SITE}/irrelevant": page("A heron, a lark."),
            f"{SITE}/noindex": page("wicket heron", head='<meta name="robots" content="noindex">'),
            f"{SITE}/weak-copy": page(f"wicket</p><p>{TEXTS['weak']}"),
            f"{INDIA}/both": page("wicket puck puck puck heron"),
        }
        web.pages |= pages
        database = {"url": postgres, "schema": f"test_{uuid.uuid4().hex}"}
        project = ProjectFixture(tmp_path_factory.mktemp("search") / "project", database, web.url)
        (project.path / "cricket.ttl").write_text(ONTOLOGY)
        (project.path / "cricket.csv").write_text("term,weight\nwicket,1\n" + "".join(f"{t},0.01\n" for t in TERMS))
        (project.path / "synonyms.csv").write_text("term,synonym\numpire,referee\numpire,match official\n")
        (project.path / "hockey.csv").write_text("term,weight\npuck,100\n")
        project.settings["domains"]["cricket"] |= {"ontology": "cricket.ttl", "syntable": "synonyms.csv"}
        project.settings["domains"]["hockey"]["limit"] = 100
        project.crawl(*pages)
    return project


def names(rows):
    return [row["url"].rpartition("/")[2] for row in rows]


def found(project, query, **options):
    return names(project.api.search(query, **{"top": None} | options))


@pytest.fixture(scope="module")
def session(library):
    with connection_to(library) as connection:
        search_index.update_index(connection)
        yield connection


def ask(session, query, limit=None, offset=0, **options):
    return search_index.search(session, search_index.Question(query, **options), limit, offset)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("umpire", "umpire referee"),  # the literal word first, though the other page has the higher REL_VAL
        ("Referees", "referee umpire"),
        ("match official", "referee umpire"),
        ("deliveries", "delivery googly yorker"),
        ("spin", "googly"),
        ("googly", "googly"),
        ("delivery stumps", "yorker delivery googly"),
        ("stumps\u00a0delivery", "yorker delivery googly"),
        ("delivery -googly", "delivery yorker"),
        ("delivery NOT googly", "delivery yorker"),
        ('delivery -"the stumps"', "delivery googly"),
        ('"delivery"', "delivery"),
        ("third man", "third-man third-and-man"),
        ('"wicket keeper"', "keeper"),
        ('"wicket keeper', "keeper"),
        ("“keeper glove”", "keeper"),
        ('batsman -"wicket keeper"', "broken"),
        ('"came man" OR spin', "googly"),
        ("what is a yorker?", "yorker"),
        ("C++", "cpp"),
        ("c#", "sharp"),
        ("C", "c"),
        (".NET", "sharp"),
        ("news", "cpp"),
        ("café strasse", "accent plain"),
        ("cafe", "plain accent"),
        ('"cafe"', "plain"),
        ("migrated", "migrated migration"),
        ('"migrated"', "migrated"),
        ("south -migrating", ""),
        ('south -"migrated"', "migration"),
        ("who saw the terns migrating south?", "migration migrated"),
        ("owl", "owl owl-site barn-owl"),
        ("Barn owl", "barn-owl owl-site owl"),
        ("okapi zebu", "okapi-zebu-close okapi-zebu-far okapis"),
        ("stag sheds velvet antlers", "almanac antlers"),
        ("When does a stag shed the velvet of its antlers?", "antlers almanac"),  # the long page has every word
        ("yorker yorker yorker terns", "yorker migration"),
        ("yorker terns terns terns", "migration yorker"),
        ('"stags shed its antler"', "antlers"),
        ("🏏", "accent"),
        ("板球", "chinese"),
        ("谁是板球运动员？", "chinese shuffled"),
        ('"the last word"', "long"),
        ('"the batsman"', "keeper"),
        ("x" * 300, ""),
        ("lark", "titled often once"),
        ("heron", "strong both weak"),  # 300 against a limit of 100 stands below 3 against 0.5
        ("-wicket", ""),
        ("", ""),
        ("!&|:*()\\'", ""),
    ],
    ids=lambda value: ascii(value)[1:30],
)
def test_a_query_finds_these_pages_in_this_order(session, query, expected):
    assert names(ask(session, query)) == expected.split()


def test_stop_words_alone_choices_and_exclusions_alone(session):
    assert set(names(ask(session, "was"))) == {"delivery"}
    assert set(names(ask(session, "yorker OR cafe"))) == {"yorker", "plain", "accent"}
    assert set(names(ask(session, "-heron"))) == set(names(ask(session, "wicket"))) - {"strong", "both", "weak"}
    assert names(ask(session, "delivery", expand=False)) == ["delivery"]


PIECES = ['"', "-", " ", " OR ", "NOT ", "'", "\\", "%s", "\0", "\ud800", "\n", "|", "the", "spin", "C++", "球", ":*"]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join))
def test_any_text_is_a_query_and_the_facets_count_what_it_finds(session, query):
    total = search_index.facets(session, search_index.Question(query), 0)[-1]["pages"]
    assert len(ask(session, query, limit=2)) == min(total, 2) or not query.replace("\0", "").strip("\ud800 \n")


def test_a_huge_query_is_cut_with_a_warning(library, caplog):
    assert found(library, "yorker " * 1_000_000) == ["yorker"]
    assert "Only the start" in caplog.text


@pytest.mark.parametrize("query", ["wicket", "wicket lark heron", "wicket OR delivery", "delivery", "third man"])
def test_pages_of_results_join_up(session, query):
    whole = ask(session, query)
    assert [row for start in range(0, len(whole), 2) for row in ask(session, query, 2, start)] == whole
    assert len(set(names(whole))) == len(whole)


def test_snippets(session):
    def snippet(query):
        return ask(session, query)[0]["snippet"]

    assert snippet('"wicket keeper" batsman') == "The «wicket-keeper's» gloves and the «batsmen»."
    assert snippet("spin") == "wicket wicket A «googly», then another «googly»."
    assert snippet("wicket quokka") == "A «quokka» came."
    assert snippet("板球") == "他是«板球»运动员。"
    assert snippet("c# .net") == "Scoring in «C#» on «.NET» is new."
    assert snippet("zebra").split()[:3] == ['"forged"', "<b>", "«zebra»"]
    assert snippet("zebra").isprintable()
    assert "f4499 the «f4500» the" in snippet("f4500")
    assert len(snippet("f4500")) < 250
    for number in range(4_500, 4_560, 3):  # wherever the block is halved, a cut shows and falls between words
        assert re.fullmatch(r"…(?:(?:the|«?f4\d{3}»?) ?)+…", snippet(f"f{number}"))


def test_a_page_must_mention_every_concept(session):
    assert names(ask(session, "", concept=["delivery", "googly", "wicket"])) == ["googly"]
    assert names(ask(session, "", concept=["yorker", "googly"])) == []


def test_filters_and_facets(session):
    assert [(row["domain"], row["rel_val"]) for row in ask(session, "heron", domain="hockey")] == [("hockey", 300)]
    assert [row["domain"] for row in ask(session, "heron", meta_domain="cricket/in")] == ["cricket"]
    assert names(ask(session, "heron", domain="cricket", min_score=3)) == ["strong"]
    for query, concept in [("", "Deliveries"), ("wicket", "delivery")]:
        assert set(names(ask(session, query, concept=concept))) == {"delivery", "googly", "yorker"}
    counts = search_index.facets(session, search_index.Question("heron OR spin"), 3)
    assert {(row["facet"], row["value"]): row["pages"] for row in counts} == {
        ("total", ""): 4,
        **{("domain", "cricket"): 4, ("domain", "hockey"): 1},
        **{("meta_domain", "cricket/com"): 3, ("meta_domain", "cricket/in"): 1, ("meta_domain", "hockey/in"): 1},
        **{("concept", "wicket"): 4, ("concept", "delivery"): 1, ("concept", "googly"): 1},
    }


def test_a_meta_domain_means_what_it_does_in_an_export(library):
    for name, expected in {"cricket/.IN": ["both"], "cricket/AC.in": ["both"], "cricket/co.in": []}.items():
        assert found(library, "heron", meta_domain=name) == found(library, "", meta_domain=name) == expected


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"domain": "criket"}, "cricket, hockey"),
        ({"meta_domain": "in"}, "cricket/org"),
        ({"concept": "heron"}, "weight_table"),
        ({"min_score": float("nan")}, "such as"),
        ({"language": "German"}, "such as de"),
        ({"offset": -1}, "0 or more"),
    ],
)
def test_a_bad_filter_gets_a_cure(session, options, cure):
    with pytest.raises(InputError, match=cure):
        ask(session, "heron", **options)


def test_english_plurals_share_a_stem(session):
    one = "city movie match cache box hero virus house glass shoe batsman analysis mouse gas cause"
    many = "cities movies matches caches boxes heroes viruses houses glasses shoes batsmen analyses mice gases causes"
    one += " bookshelf schoolchild cyanobacterium emoji quiche waltz"
    many += " bookshelves schoolchildren cyanobacteria emojis quiches waltzes"
    stems = "SELECT ARRAY(SELECT _search_stem(string_to_table(%s, ' '), 'english'))"
    assert session.execute(stems, [one]).fetchone() == session.execute(stems, [many]).fetchone()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Yroker", "yorker"),
        ("the migartion of herns -zzz", "the migration of terns -zzz"),
        ('"migarshon south"', None),
        ("migrasoin", "migration"),
        ("strase", "strasse"),
        ("migrating herons", None),
        ("match official", None),
        ("qqqqqq 板球 f99999", None),
    ],
)
def test_a_word_that_no_page_has_is_corrected(session, query, expected):
    assert search_index.suggestion(session, query) == expected


def test_the_correction_reaches_python_sql_and_the_command_line(library):
    assert library.api.search("yroker").suggestion == "yorker"
    assert library.column("SELECT search_suggestion('yroker')") == ["yorker"]
    assert "Did you mean: yorker" in library.run("search", "yroker", "--format", "json").stderr


@pytest.mark.slow
def test_a_page_with_a_huge_vocabulary_is_indexed_whole(project, web):
    words = [uuid.uuid5(uuid.NAMESPACE_URL, str(number)).hex for number in range(35_000)]  # more than a tsvector holds
    web.pages[f"{SITE}/huge"] = page(f"wicket {' '.join(words)}")
    project.crawl(f"{SITE}/huge")
    assert f"«{words[-2]} {words[-1]}»" in project.api.search(f'"{words[-2]} {words[-1]}"')[0]["snippet"]


def test_the_command_and_the_sql_function_agree(library):
    rows = printed_rows(library, "search", "-googly", "delivery")
    assert names(rows) == ["delivery", "yorker"]
    assert library.api.sql("SELECT * FROM search('delivery -googly', domain => 'cricket')") == rows
    assert names(printed_rows(library, "search", "--concept", "delivery", "--top", "1")) == ["googly"]
    both = printed_rows(library, "search", "heron", "--domain", "cricket", "--domain", "hockey")
    assert both == library.api.search("heron")
    narrowed = library.api.sql("SELECT * FROM search('heron', 'cricket', 'cricket/in')")
    assert names(narrowed) == ["both"]
    for arguments, cure in [(["a", "--domian", "b"], "Did you mean '--domain'"), ([], "Give some words")]:
        with pytest.raises(InputError, match=cure):
            printed_rows(library, "search", *arguments)


def test_the_sql_function_needs_no_search_path(library, session):
    with session.transaction(force_rollback=True):
        session.execute("UPDATE _crawl SET version = version; SET LOCAL search_path = public")
        schema = library.settings["database"]["schema"]
        assert session.execute(f"SELECT count(*) FROM {schema}.search('delivery')").fetchone() == (3,)


def test_the_index_follows_the_repository(project, web):
    released, ended = threading.Event(), threading.Event()
    web.pages |= {
        f"{SITE}/a": page("wicket alpha", "/b", "/c", "/slow"),
        f"{SITE}/b": page("wicket wicket confidential"),
        f"{SITE}/c": page("bat gamma"),
        f"{SITE}/slow": lambda _: released.wait(60) and page("wicket slow", "/last"),
        f"{SITE}/last": lambda _: ended.wait(60) and page("nothing"),
    }
    assert found(project.set(seeds=[f"{SITE}/a"]), "wicket") == []
    crawl = in_background(project.api.crawl)
    wait_until(lambda: len(project.repository()) == 2)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: found(project, "wicket"), range(3))) == [["b", "a"]] * 3
    released.set()
    wait_until(lambda: len(project.repository()) == 3)
    with connection_to(project) as reader:
        warnings = []
        reader.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
        reader.execute("SET default_transaction_read_only = on")
        assert reader.execute("SELECT count(*) FROM search('wicket')").fetchone() == (2,)
        assert "A crawl is running" in warnings[0]
        assert found(project, "slow") == ["slow"]
        ended.set()
        assert crawl.result(60).ending == "complete"
        reader.execute("SELECT * FROM search('slow')")
        assert "may be behind" in warnings[1]
        assert names(project.api.sql("SELECT * FROM search('slow')", write=True)) == ["slow"]
        assert reader.execute("SELECT count(*) FROM search('wicket')").fetchone() == (3,)

    web.pages[f"{SITE}/slow"] = page("wicket revised")
    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\nbat,1\n")
    project.api.crawl(refresh_all=True, rescore=True)
    assert set(found(project, "revised OR gamma")) == {"slow", "c"}
    assert found(project, "slow") == []

    (project.path / "labels.csv").write_text(f"url,domain,excluded\n{SITE}/c,,yes\n")
    project.api.rescore()
    assert found(project, "gamma") == []
    assert project.api.search("gamna").suggestion is None

    backup = project.path / "backup.zip"
    assert project.api.search("confidental").suggestion == "confidential"
    project.api.forget(f"{SITE}/b")
    project.api.db_backup(backup)
    with zipfile.ZipFile(backup) as archive:
        assert b"confidential" not in b"".join(map(archive.read, archive.namelist()))
    assert project.api.search("confidental").suggestion is None
    assert project.api.search("revized").suggestion == "revised"
    project.api.db_reset()
    assert found(project, "wicket") == []
    project.api.db_restore(backup)
    assert set(found(project, "wicket")) == {"a", "slow"}


def test_a_role_that_reads_only_the_views_finds_the_latest_pages(project, web):
    web.pages |= {f"{SITE}/{name}": page(f"wicket {name}") for name in ("alpha", "beta")}
    project.crawl(f"{SITE}/alpha")
    role, schema = f"reader_{uuid.uuid4().hex}", project.settings["database"]["schema"]
    with connection_to(project) as connection:

        def as_reader(query, *, read_only=True):
            with connection.transaction():
                connection.execute(f"SET LOCAL ROLE {role}; SET LOCAL transaction_read_only = {read_only}")
                return [row[0] for row in connection.execute(f"SELECT url FROM search('{query}')")]

        connection.execute(f"CREATE ROLE {role} LOGIN; GRANT USAGE ON SCHEMA {schema} TO {role}")
        try:
            with pytest.raises(psycopg.errors.InsufficientPrivilege, match="view repository"):
                as_reader("alpha")
            connection.execute(f"GRANT SELECT ON repository TO {role}")
            with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="not been built"):
                as_reader("alpha")
            assert as_reader("alpha", read_only=False) == [f"{SITE}/alpha"]
            project.crawl(f"{SITE}/alpha", f"{SITE}/beta")
            assert as_reader("beta") == [f"{SITE}/beta"]
            for exclude in (True, False):
                project.api.label(f"{SITE}/beta", exclude=exclude)
                assert len(as_reader("wicket")) == 2 - exclude

            # A new server's stemmers may differ.
            connection.execute("UPDATE _search_state SET server = 1; UPDATE _search_text SET keys = '{}'")
            assert found(project, "beta") == ["beta"]
        finally:
            connection.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")
