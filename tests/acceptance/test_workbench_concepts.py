"""The ontology browser, suggestions and tuning, in headless Chromium."""

import pytest

from crawler.inputs.settings import read_settings
from tests.acceptance.test_workbench_browser import browser, opened, playwright, press, see  # noqa: F401

pytestmark = pytest.mark.slow

TOPICS = "https://example.org/topics/"
# Each concept's parent, and its English and French labels.
_CONCEPTS = {
    "sport": (None, "sport", "sport"),
    "cricket": ("sport", "cricket", "cricket"),
    "bowling": ("cricket", "bowler", "lanceur"),
    "spin": ("bowling", "spin", "effet"),
    "batting": ("cricket", "batsman", "batteur"),
    "curling": ("sport", "curling", "curling"),
    "broom": ("curling", "curling broom", "balai"),
    "economy": (None, "economy", "économie"),
    "accounts": ("economy", "accountancy", "comptabilité"),
    **{f"tax{n}": ("economy", f"tax &lt; <b>{n:02}", f"impôt {n}") for n in range(60)},
}
ONTOLOGY = f"@prefix : <{TOPICS}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n" + "".join(
    f':{name} skos:prefLabel "{english}"@en, "{french}"@fr {f"; skos:broader :{parent}" if parent else ""} .\n'
    for name, (parent, english, french) in _CONCEPTS.items()
)


def unfold(page, label):
    toggle = page.get_by_role("button", name=f"Narrower than {label}", exact=True)
    toggle.click()
    playwright.expect(toggle).to_have_attribute("aria-expanded", "true")


def find(page, words):
    page.get_by_label("Find a concept").fill(words)
    page.keyboard.press("Enter")
    see(page, "#tree", f"for “{words}”")


def test_ticking_subtrees_and_languages_on_upload(opened):  # noqa: F811
    page, project, _ = opened
    page.goto("/ontology/new?next=/tune")
    page.get_by_label("Ontology file").set_input_files(
        {"name": "topics.ttl", "mimeType": "text/turtle", "buffer": ONTOLOGY.encode()}
    )
    press(page, "Read the ontology")
    see(page, "#chosen", "The whole ontology")
    unfold(page, "economy")
    see(page, ".more", "11 to go")
    press(page, "Show more")
    see(page, "#tree", "tax &lt; <b>59")
    unfold(page, "sport")
    page.get_by_label("cricket", exact=True).check()
    see(page, "#chosen", "4 concepts chosen")

    find(page, "BALAI")
    see(page, ".trail", "sport › curling")
    page.get_by_label("curling broom").check()
    see(page, "#chosen", "5 concepts chosen")
    page.get_by_label("French").check()
    page.get_by_label("Name of the domain").fill("hockey")
    page.keyboard.press("Enter")
    see(page, "#error-name", "already a domain")
    see(page, "#chosen", "5 concepts chosen")
    page.get_by_label("Name of the domain").fill("games")
    press(page, "Add the domain")
    see(page, "#messages", "Added games")

    assert "/tune?domain=games" in page.url
    games = read_settings(project.path).domains["games"]
    assert (games.subtree, games.language) == ([f"{TOPICS}cricket", f"{TOPICS}broom"], "en, fr")
    tables = (project.path / games.weights).read_text() + (project.path / games.syntable).read_text()
    assert all(word in tables for word in ("bowler", "lanceur", "curling broom"))
    assert "accountancy" not in tables
