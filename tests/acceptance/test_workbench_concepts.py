"""The ontology browser, suggestions and tuning, in headless Chromium."""

# ruff: noqa: F811

import re

import pytest

from crawler.inputs.labels import read_labels
from crawler.inputs.settings import read_settings
from crawler.workbench.rendering import link
from tests.acceptance.test_workbench_browser import browser, opened, playwright, press, see  # noqa: F401
from tests.support.spreadsheets import cells, save_cells
from tests.support.workbench import SITE, Client, serving, small_project, titled
from tests.unit.inputs.test_workbooks import patched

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


def test_ticking_subtrees_and_languages_on_upload(opened):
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


def with_topics(project):
    """Adds a domain that has only an ontology, and crawls."""
    (project.path / "topics.ttl").write_text(ONTOLOGY)
    project.settings["domains"]["sport"] = {
        "ontology": "topics.ttl",
        "subtree": "sport",
        "scoring": "classic",
        "limit": 0,
    }
    project.crawl(f"{SITE}/")


def row_of(page, label):
    return page.locator(".concept", has=page.get_by_role("button", name=label, exact=True))


def weights(project, domain):
    path = project.path / read_settings(project.path).domains[domain].weights
    return {term: float(weight) for term, weight, *_ in cells(path)[1:]}


def test_pages_by_concept_and_editing_a_branch(opened):
    page, project, _ = opened
    with_topics(project)
    page.goto(link("/inspect/page", domain="sport", url=f"{SITE}/m1"))
    see(page, "#concepts", re.compile(r"Named on the page.*spin ×1.*Broader.*cricket ×2", re.S))
    page.locator("#concepts").get_by_role("link", name="bowler").click()
    see(page, "#branch", "See its 3 pages")
    see(page, "#branch .rows", "Match m1")
    playwright.expect(row_of(page, "cricket")).to_contain_text("6 pages")

    page.get_by_role("button", name="Found none").click()
    playwright.expect(page.locator("#tree .name")).to_have_text(["curling"])
    press(page, "curling")
    see(page, "#branch", "2 concepts with 2 terms")
    before = dict(project.rows("SELECT term, weight FROM weight_table WHERE domain = 'sport'"))
    page.get_by_label("Factor or weight").fill("half")
    press(page, "Reweigh")
    see(page, "#error-number", "Give a number")
    page.get_by_label("Factor or weight").fill("0.5")
    press(page, "Reweigh")
    see(page, "#messages", "Reweighed 2 terms of “curling”")
    assert weights(project, "sport") == before | {term: before[term] / 2 for term in ("curling", "curling broom")}

    page.get_by_role("button", name=re.compile("^All")).click()
    find(page, "bowl")
    press(page, "bowler")
    see(page, "#branch h2", "bowler")
    press(page, "Drop the branch")
    see(page, "#effect", "3 lost")
    playwright.expect(row_of(page, "bowler")).to_contain_text("no terms")
    press(page, "Apply")
    see(page, "#messages", "sport gained 0 pages and lost 3")
    playwright.expect(row_of(page, "sport")).to_contain_text("3 pages")
    press(page, "Undo")
    playwright.expect(row_of(page, "sport")).to_contain_text("6 pages")


def test_a_domain_with_only_an_ontology_can_be_edited(opened):
    page, project, _ = opened
    with_topics(project)
    page.goto("/tune?domain=sport")
    page.get_by_label("Weight of batsman").fill("0")
    press(page, "Save and preview")
    see(page, "#effect", "3 lost")
    press(page, "Undo")
    see(page, "#messages", "Undid the edit of sport")
    playwright.expect(page.get_by_label("Weight of batsman")).not_to_have_value("0")
    page.get_by_label("Weight of batsman").fill("0")
    press(page, "Save and preview")
    see(page, "#effect", "3 lost")
    project.api.compile()
    assert weights(project, "sport")["batsman"] == 0


def test_the_tree_without_script(browser, tmp_path, postgres):
    with small_project(tmp_path, postgres) as (project, _), serving(project) as address:
        page = browser.new_page(java_script_enabled=False, base_url=Client(address).bare_origin)
        page.goto(address)
        page.goto("/ontology/new?next=//elsewhere.example.com")
        file = {"name": "topics.ttl", "mimeType": "text/turtle", "buffer": ONTOLOGY.encode()}
        page.get_by_label("Ontology file").set_input_files(file)
        press(page, "Read the ontology")
        page.get_by_label("sport", exact=True).check(timeout=60_000)
        assert "elsewhere" not in page.url
        unfold(page, "economy")
        press(page, "Add the domain")
        see(page, "#messages", "Added sport")
        page.goto("/tune/concepts?domain=sport")
        unfold(page, "cricket")
        press(page, "bowler")
        page.get_by_label("How to reweigh").select_option("set")
        page.get_by_label("Factor or weight").fill("2")
        press(page, "Reweigh")
        see(page, "#messages", "Reweighed 2 terms")
        page.close()
        assert {term for term, weight in weights(project, "sport").items() if weight == 2} == {"bowler", "spin"}


def test_a_page_excluded_from_every_domain_is_let_back_in(opened):
    page, project, _ = opened
    project.crawl(f"{SITE}/")
    urls = [f"{SITE}/m0", f"{SITE}/m2"]
    project.api.label(*urls, exclude=True, tags="odd")
    assert project.repository().isdisjoint(urls)
    for url, button, message in zip(urls, ["Let back in", "Clear"], ["It stays out of hockey", "Cleared"], strict=True):
        page.goto(link("/inspect/page", domain="cricket", url=url))
        press(page, button)
        see(page, "#messages", message)
        see(page, "[data-key=x]", "Exclude")
        assert url in project.repository()
    playwright.expect(page.get_by_label("Tags")).to_have_value("")
    assert {(each.url, each.domain) for each in read_labels(project.path) if each.excluded} == {
        (url, "hockey") for url in urls
    }


def test_decisions_on_suggestions_outlast_a_restart_and_an_edit(browser, tmp_path, postgres):
    with small_project(tmp_path, postgres) as (project, _), browser.new_context() as tabs:
        project.crawl(f"{SITE}/")
        project.api.label(*(f"{SITE}/m{n}" for n in range(5)), domain="cricket", relevant=True)
        page = tabs.new_page()
        page.set_default_timeout(60_000)
        with serving(project) as address:
            origin = Client(address).bare_origin
            page.goto(address)
            page.goto(f"{origin}/tune/suggestions")
            press(page, "Look for terms")
            see(page, "#messages", "Found")
            groups = page.get_by_role("radiogroup").all()[:3]
            typed, accepted, rejected = (group.get_attribute("aria-label") for group in groups)
            for group, decision in zip(groups, ["Accept", "Accept", "Reject"], strict=True):
                group.get_by_label(decision).check()
        with serving(project, "--port", origin.rpartition(":")[2]) as address:
            other = tabs.new_page()
            other.goto(address)
            other.goto(f"{origin}/tune")
            other.get_by_label("New term", exact=True).fill(typed)
            other.get_by_label("Weight of the new term").fill("7")
            press(other, "Save and preview")
            see(other, "#messages", "Saved")
            press(page, "Save these decisions")
            see(page, "#messages", "Accepted 1 term and rejected 1")
            see(page, "#messages", f"The tables have '{typed}' already")
        assert weights(project, "cricket")[typed] == 7
        decisions = {term: decision for term, decision, *_ in cells(project.path / "suggestions.csv")[1:]}
        assert decisions == {accepted: "accepted", rejected: "rejected"}


def test_every_gained_page_can_be_opened(opened):
    page, project, web = opened
    web.pages |= {f"{SITE}/n{n}": titled(f"Note {n}", f"umpire {n}") for n in range(55)}
    project.crawl(*(f"{SITE}/n{n}" for n in range(55)))
    page.goto("/tune")
    page.get_by_label("New term", exact=True).fill("umpire")
    page.get_by_label("Weight of the new term").fill("1")
    press(page, "Save and preview")
    page.get_by_role("link", name="See all 55 gained").click()
    see(page, ".pager", "Page 1 of 2")
    titles = page.locator("#changes li a").all_inner_texts()
    page.get_by_role("link", name="Next").click()
    see(page, ".pager", "Page 2 of 2")
    assert sorted(titles + page.locator("#changes li a").all_inner_texts()) == sorted(f"Note {n}" for n in range(55))
    page.locator("#changes li a").last.click()
    see(page, "article", "umpire")


def test_too_few_labels_of_one_kind_say_what_is_needed(opened):
    page, project, _ = opened
    project.crawl(f"{SITE}/")
    project.api.label(*(f"{SITE}/m{n}" for n in range(4)), domain="cricket", relevant=True)
    project.api.label(f"{SITE}/tea", domain="cricket", relevant=False)
    page.goto("/tune")
    see(page, "#proposal", "You need 2 more irrelevant.")


def test_a_formula_that_uses_an_edited_weight_is_named(opened):
    page, project, _ = opened
    book = save_cells(project.path / "cricket.xlsx", [["term", "weight"], ["wicket", 1], ["bowler", "=B2*2"]])
    patched(book, b"</f><v />", b"</f><v>2</v>")
    project.settings["domains"]["cricket"]["weights"] = "cricket.xlsx"
    project.set()
    page.goto("/tune")
    page.get_by_label("Weight of wicket").fill("3")
    press(page, "Save")
    see(page, "#messages", "these weights stay as they were: 'bowler' (2)")
