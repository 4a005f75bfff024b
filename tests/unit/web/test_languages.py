"""The texts are model-written."""

import pytest

from crawler.web.extract.documents import read_response
from crawler.web.extract.languages import language_of
from crawler.web.fetch.responses import Response

TEXTS = {
    "en": "The river rose in the night, and by morning the water had reached the doors of the old town hall.",
    "de": "Der Fluss ist in der Nacht gestiegen, und am Morgen stand das Wasser vor den Türen des alten Rathauses.",
    "es": "El río creció durante la noche y por la mañana el agua ya había llegado a las puertas del ayuntamiento.",
    "nb": "Elva steg i løpet av natten, og om morgenen hadde vannet nådd fram til dørene på det gamle rådhuset.",
    "ru": "Ночью река поднялась, и к утру вода уже дошла до дверей старого здания, в котором находится совет города.",
    "af": "Die rivier het in die nag gestyg en die water was teen die oggend by die saal, wat nie hoog is nie.",
    "zh": "使用 PostgreSQL 的 CREATE INDEX CONCURRENTLY 命令可以在不锁定表的情况下建立索引。",
    "ja": "夜のうちに川の水かさが増し、朝には古い役場の入り口まで水が来ていました。",
}
BASQUE = "Ibaia gauez hazi zen, eta goizerako ura udaletxe zaharreko ateetaraino iritsia zen, inork espero gabe."
CODE = """Table 9.4. Date functions
date_part ( text, interval ) double precision
date_trunc ( text, timestamp ) timestamp
justify_interval ( interval ) interval
Current date and time, at the start of the transaction
statement_timestamp ( ) timestamp with time zone"""


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("declared", [None, "", "und", "{{ lang }}", "fr-FR"])
def test_an_undeclared_or_wrong_language_is_detected(declared, language):
    assert language_of(declared, TEXTS[language]) == language


@pytest.mark.parametrize(
    ("declared", "text", "expected"),
    [
        ("de_AT", TEXTS["de"], "de-at"),
        ("eng", TEXTS["en"], "en"),
        ("jp", TEXTS["ja"], "ja"),
        ("zh-Hant-TW", TEXTS["zh"], "zh-hant-tw"),
        ("nn", TEXTS["nb"], "nn"),
        ("no", TEXTS["en"], "en"),
        ("gl", TEXTS["es"], "gl"),
        ("eu", BASQUE, "eu"),
        ("de", "Add to the cart", "de"),
        ("en-GB", CODE, "en-gb"),
    ],
)
def test_a_declared_language_stands_unless_it_is_plainly_wrong(declared, text, expected):
    assert language_of(declared, text) == expected


@pytest.mark.parametrize("text", ["", "cricket", "α β", "12 345 6.78 " * 50, "bakolu terimo zasu nifado " * 50, BASQUE])
def test_no_language_is_guessed(text):
    assert language_of(None, text) is None


def test_code_is_english():
    assert language_of(None, CODE) == "en"


def test_an_abstract_does_not_decide():
    assert language_of("de", "\n".join([TEXTS["en"]] * 8 + [TEXTS["de"]] * 40)) == "de"


@pytest.mark.parametrize(
    ("kind", "body"),
    [("text/plain", TEXTS["de"]), ("text/html", f"<html lang=en><nav>{TEXTS['en'] * 9}</nav><p>{TEXTS['de'] * 3}")],
)
def test_a_response_has_the_language_of_its_main_text(kind, body):
    headers = (b"Content-Type", kind.encode()), (b"Content-Language", b"en")
    assert read_response(Response("http://a.org/", 200, headers, body.encode()))[0].language == "de"


@pytest.mark.parametrize(
    ("declared", "text", "expected"),
    [
        (None, "Het museum is van dinsdag tot en met zondag open en de toegang is gratis voor kinderen.", "nl"),
        (None, "Die museum is van Dinsdag tot Sondag oop en toegang is gratis vir kinders.", "af"),
        ("zh-CN", "東京は日本の首都であり、多くの人が住んでいる大きな都市です。", "ja"),
        (
            "zh-CN",
            "这部电影的日文原名是「となりのトトロ」。它讲述了两个小女孩在乡下生活的故事。很多中国观众都非常喜欢它。",
            "zh-cn",
        ),
        ("ja", "東京都千代田区霞関一丁目、国立国会図書館、利用案内、開館時間、休館日", "ja"),
    ],
)
def test_neighbouring_languages_are_told_apart(declared, text, expected):
    assert language_of(declared, text) == expected
