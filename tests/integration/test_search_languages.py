"""Search in a repository of many languages, and its filters. The sentences are model-written."""

import uuid
from datetime import date

import pytest

from crawler import InputError
from tests.support.in_process import printed_rows
from tests.support.projects import ProjectFixture
from tests.support.servers import Web, page

SITE = "http://site.example.com"
TEXTS = {
    "en/war": "The cold war ended when the wall came down, and the people went home.",
    "en/cold": "It is cold in the hills, and the people stay at home with the fire.",
    "en/pele": "The people in the town say that Pelé was the best of them all.",
    "en-GB/mess": "The room was in a mess when the people came back from the town.",
    "en/chess": "The people in the town call the game «шахматами», and they play it with the children.",
    "fa/books": "او در سال ۱۳۵۷ یک کتاب برای ما نوشت",
    "de/course": "Der Kurs für die Kinder war voll, und die Häuser in der Stadt sind alt.",
    "de/cure": "Nach der Kur war er wieder gesund und ging mit dem Messer in den Wald.",
    "es/data": "Las informaciones de la ciudad no son para los niños, pero la información sí.",
    "fr/pupils": "Les élèves de l'école sont dans la cour avec leurs chevaux.",
    "ru/books": "Мы говорили о новых книгах и о том, что будет в этом году.",
    "pl/cities": "Nie wiem, co się dzieje w Warszawie, ale to jest miasto z kotami i rybami.",
    "he/house": "הילדים הלכו אל הבית הגדול של המשפחה שלהם",
    "ja/cat": "私の猫は東京の大学でPythonのlibrariesを勉強しています。",
    "ko/cat": "고양이는 서울에서 생선을 먹었습니다.",
    "th/rice": "คนไทยชอบกินข้าวเหนียวกับมะม่วง",
    "vi/ghost": "Con ma ở trong nhà của tôi và không có ai biết điều đó.",
    "vi/horse": "Con mã ở trên bàn cờ của tôi và không có ai biết điều đó.",
}
DATES = {"en/war": "1989-11-09", "en/cold": "2024-02-29", "de/cure": "2024-12-31"}


@pytest.fixture(scope="module")
def library(tmp_path_factory, postgres):
    with Web() as web:
        for name, text in TEXTS.items():
            head = f'<meta http-equiv="content-language" content="{name.partition("/")[0]}">'
            head += f'<meta property="article:published_time" content="{DATES[name]}">' if name in DATES else ""
            web.pages[f"{SITE}/{name}"] = page(text, head=head)
        database = {"url": postgres, "schema": f"test_{uuid.uuid4().hex}"}
        project = ProjectFixture(tmp_path_factory.mktemp("search") / "project", database, web.url)
        project.settings["domains"]["cricket"]["limit"] = -1
        project.crawl(*web.pages)
    project.api.label(f"{SITE}/en/cold", f"{SITE}/de/cure", tags="health")
    return project


def found(project, query="", **options):
    return [row["url"].removeprefix(f"{SITE}/") for row in project.api.search(query, **options)]


@pytest.mark.parametrize(
    ("query", "expected", "marked"),
    [
        ("pele", "en/pele", "«Pelé»"),
        ("Kur", "de/cure", "«Kur»"),
        ("Kurse", "de/course", "«Kurs»"),
        ("Haus", "de/course", "«Häuser»"),
        ("Messer", "de/cure", "«Messer»"),  # its German stem is an English word
        ("Was ist mit dem Wald?", "de/cure", "«Wald»"),
        ("cold war", "en/war en/cold de/course de/cure", "«cold war»"),  # "war" is a stop word only in German
        ("informacion", "es/data", "«información»"),
        ("eleve cheval", "fr/pupils", "«élèves» de l'école sont dans la cour avec leurs «chevaux»"),
        ("книга", "ru/books", "«книгах»"),
        ("шахматы", "en/chess", "«шахматами»"),
        ("كتاب", "fa/books", "«کتاب»"),  # with the Arabic kaf
        ("1357", "fa/books", "«۱۳۵۷»"),
        ("Warszawa", "pl/cities", "«Warszawie»"),
        ("בית", "he/house", "«הבית»"),
        ("猫はどこの大学で勉強していますか", "ja/cat", "«勉強しています»"),
        ("library", "ja/cat", "«libraries»"),
        ("고양이가 무엇을 먹었나요", "ko/cat", "«고양이»"),
        ("ข้าวเหนียวคืออะไร", "th/rice", "«ข้าวเหนียว»"),
        ("mã", "vi/horse vi/ghost", "«mã»"),
        ("ma", "vi/ghost vi/horse", "«ma»"),
    ],
    ids=lambda value: ascii(value)[1:20],
)
def test_a_page_is_found_by_the_stems_of_its_language(library, query, expected, marked):
    rows = library.api.search(query)
    urls, (first, *others) = [row["url"].removeprefix(f"{SITE}/") for row in rows], expected.split()
    assert (urls[0], set(urls[1:])) == (first, set(others))
    assert marked in rows[0]["snippet"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"language": "EN"}, "en/war en/cold en/pele en/chess en-GB/mess"),
        ({"language": ["en_gb", "ru"]}, "en-GB/mess ru/books"),
        ({"tag": "health"}, "en/cold de/cure"),
        ({"tag": "health", "query": "cold"}, "en/cold"),
        ({"published_from": "2024"}, "en/cold de/cure"),
        ({"published_to": "2024-02"}, "en/war en/cold"),
        ({"published_from": date(1989, 11, 9), "published_to": "1989-11-09"}, "en/war"),
    ],
)
def test_filters_by_language_tag_and_date(library, options, expected):
    assert set(found(library, **options)) == set(expected.split())


def test_those_filters_in_sql_and_on_the_command_line(library):
    rows = printed_rows(library, "search", "--tag", "health", "--language", "de", "--published-to", "2024")
    assert [row["url"] for row in rows] == [f"{SITE}/de/cure"]
    assert rows == library.api.sql("SELECT * FROM search('', tag => 'health', published_from => '2024-03-01')")


def test_a_slip_in_those_filters_is_named(library, caplog):
    for first, last, cure in [("2024-13", None, "no date"), ("0000", None, "no date"), ("2025", "2024", "Swap")]:
        with pytest.raises(InputError, match=cure):
            found(library, published_from=first, published_to=last)
    assert found(library, tag="helth") == []
    assert "No page has the tag 'helth'" in caplog.text
