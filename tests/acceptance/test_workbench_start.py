"""The first run, the settings, and domains and seeds that come and go, in headless Chromium."""

import contextlib
import re
import threading
from types import SimpleNamespace

import pytest

from crawler import Project
from crawler.inputs.labels import read_labels
from crawler.inputs.settings import read_settings
from crawler.store.server.embedded.server import EmbeddedServer
from tests.acceptance.test_workbench_browser import browser, opened, playwright, press, see  # noqa: F401
from tests.support.projects import ontocrawl, wait_until
from tests.support.servers import page as web_page
from tests.support.workbench import SITE, Client, serving, titled

# ruff: noqa: F811 (the fixtures are imported)
pytestmark = pytest.mark.slow


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def apiary():
    """The shop's pages name the subject often enough to pass the default limit, but the curator does not want them."""
    kinds = {
        "Guide": "Beekeeping: the queen bee lays in the hive. Inspect the hive, and take honey from the apiary. " * 3,
        "Shop": "Buy honey from our hive, with tea and candles. Beekeeping gifts. Delivery is free. ",
        "Train": "The timetable lists fares and platforms. ",
    }
    pages = {
        f"{kind}{number}": titled(f"{kind} {number}", text + f"Item{number} of row{number} is here. " * (number + 1))
        for kind, text in kinds.items()
        for number in range(12)
    }
    pages[""] = titled("Guide to it all", kinds["Guide"], *pages)
    return {f"{SITE}/{name}": answer for name, answer in pages.items()}


@pytest.fixture
def first_run(browser, tmp_path):
    with contextlib.ExitStack() as stack:
        stack.callback(EmbeddedServer(tmp_path).destroy)
        address = stack.enter_context(serving(SimpleNamespace(path=tmp_path)))
        page, faults = stack.enter_context(browser.new_page(base_url=Client(address).bare_origin)), []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(address)
        yield page
    assert faults == []


def test_from_an_empty_folder_to_a_limit(first_run, tmp_path, web):
    page = first_run
    web.pages |= apiary()
    page.goto("/tune")
    see(page, "h1", "What do you want to collect?")
    page.locator("#name").fill("bees")
    page.get_by_label("Keywords", exact=True).fill("beekeeping, queen bee, hive, honey, apiary")
    press(page, "Draft the domain")
    see(page, "[aria-current=step]", "Seeds")
    page.get_by_label("Addresses").fill(f"{SITE}/\n{SITE}/missing")
    press(page, "Add seeds")
    follow(page, "Next: a contact address")

    press(page, "Next: a trial crawl")
    see(page, ".error", "Give an address, or choose to go on without one")
    page.get_by_label("Contact address").fill("keeper@example.org")
    page.get_by_text("My network needs a proxy").click()
    page.get_by_label("Proxy").fill(web.url)
    press(page, "Next: a trial crawl")
    see(page, "#trial", "Ready to start from 2 seeds")
    follow(page, "Settings")
    page.get_by_label("Delay in seconds").fill("0")
    press(page, "Save the settings")
    see(page, "#messages", "Saved.")
    assert read_settings(tmp_path).fetch.proxy == web.url
    follow(page, "Guided start")
    press(page, "Start the trial")
    see(page, "#trial h2", "The trial stored 37 pages")
    see(page, "#trial li", "site.example.com/missing")

    def collected():
        return {row["title"].split()[0] for row in Project(tmp_path).sql("SELECT title FROM repository")}

    assert collected() == {"Guide", "Shop"}
    follow(page, "Next: judge the pages")
    see(page, "#verdict h2", "0 pages judged")
    page.get_by_label("Does not").first.check()
    page.get_by_label("Belongs").last.check()
    press(page, "Save and show more")
    see(page, "#messages", "Saved 2 answers")
    page.locator("#messages").get_by_role("button", name="Undo").click()
    see(page, "#messages", "Took back 2 answers")
    see(page, "#verdict h2", "0 pages judged")
    passed = set(page.locator(".judged h2").all_inner_texts())
    press(page, "Save and show more")
    page.wait_for_url(re.compile("passed="))
    for judged in range(0, 20, 5):
        see(page, "#verdict h2", f"{judged} pages judged")
        for card in page.locator(".judged").all():
            title = card.locator("h2").inner_text()
            assert title not in passed
            card.get_by_label("Belongs" if title.startswith("Guide") else "Does not").check()
        press(page, "Save and show more")
    see(page, "#verdict", "That is enough")
    press(page, "Use this limit")
    see(page, "#messages", "The limit of bees is now")
    see(page, "h1", "Monitor")
    assert collected() == {"Guide"}


def test_a_first_domain_is_a_starter_and_can_be_exchanged(first_run, tmp_path):
    """No crawl is started, since the starters' seeds are real sites."""
    page = first_run
    press(page, "Hockey")
    see(page, "#seed-list h2", "seeds of hockey")
    page.get_by_text("Remove this domain").click()
    press(page, "Remove hockey")
    see(page, "h1", "What do you want to collect?")
    see(page, "#messages", "Removed hockey")
    press(page, "Computer science")
    follow(page, "Next: a contact address")
    press(page, "Go on without an address")
    see(page, "#anonymous", "crawls anonymously")
    assert list(read_settings(tmp_path).domains) == ["computer_science"]


def test_serve_makes_no_project_among_other_files(tmp_path):
    (tmp_path / "thesis.txt").touch()
    error = ontocrawl("serve", "--port", "0", "--no-browser", cwd=tmp_path, status=2).stderr
    assert "has other files, but no project. To begin one, serve a new, empty folder" in error
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_settings_are_checked_and_only_the_edited_ones_are_written(opened):
    page, project, web = opened
    proxy = web.url.replace("://", "://me:secret@")
    project.set(fetch={"proxy": proxy})
    page.goto("/monitor")
    follow(page, "Give a contact address")
    assert "secret" not in page.content()
    project.set(max_depth=7)
    typed = {"Contact address": "me@example.org", "Budget": "2,000", "Never these hosts": "a.example.org\nno/host"}
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    press(page, "Save the settings")
    see(page, "#error-denied", "'no/host' is not a host name")
    assert read_settings(project.path).fetch.contact == ""
    page.get_by_label("Never these hosts").fill("a.example.org\nb.example.org")
    page.get_by_label("Render any page").check()
    press(page, "Save the settings")
    see(page, "#messages", "Saved.")
    now = read_settings(project.path)
    assert (now.fetch.contact, now.fetch.proxy, now.render.empty_pages) == ("me@example.org", proxy, True)
    assert (now.crawl.max_pages, now.crawl.max_depth, len(now.crawl.deny_hosts)) == (2_000, 7, 2)
    page.get_by_label("Render any page").uncheck()
    page.get_by_label("Tolerance", exact=True).fill("-1")
    press(page, "Save the settings")
    see(page, "#error-tolerance", "whole number")
    page.get_by_label("Tolerance", exact=True).fill("1")
    press(page, "Save the settings")
    wait_until(lambda: not read_settings(project.path).render.empty_pages)
    page.goto("/monitor")
    assert page.locator("#anonymous").count() == 0


def test_only_the_ticked_candidate_is_rejected(opened):
    page, project, _ = opened
    page.goto("/setup/seeds?domain=cricket")
    page.get_by_label("Its address").fill(f"{SITE}/")
    press(page, "Look for seeds")
    page.get_by_role("checkbox", name="Tea").check()
    press(page, "Reject the ticked")
    see(page, "#messages", "Labelled 1 page irrelevant")
    assert [label.url for label in read_labels(project.path)] == [f"{SITE}/tea"]
    press(page, "Undo")
    see(page, "#messages", "Restored the labels of 1 page")
    assert read_labels(project.path) == []
    assert page.get_by_role("checkbox", name="Tea").is_visible()
    page.get_by_role("button", name="above the limit").click()
    see(page, "#seed-list h2", "7 seeds of cricket")


def test_the_blocks_can_be_reached_after_typing_while_the_examples_are_read(opened):
    page, _, web = opened
    release = threading.Event()
    web.pages[f"{SITE}/slow"] = lambda _: release.wait(60) and web_page("A hive of bees makes honey.")
    try:
        page.goto("/setup")
        page.locator("#name").fill("bees")
        page.get_by_label("Addresses of example pages").fill(f"{SITE}/slow")
        press(page, "Draft the domain")
        see(page, "#messages", "Reading the examples")
        page.get_by_label("Keywords", exact=True).fill("wax")
    finally:
        release.set()
    see(page, "#sketches", "Choose the blocks of bees")
    follow(page, "Go on")
    see(page, "h1", "Choose the blocks")
    press(page, "Add bees")
    see(page, "#seed-list", "site.example.com/slow")


def test_a_running_crawl_takes_up_a_new_seed_and_a_dead_one_is_marked_and_deleted(opened):
    page, project, web = opened
    release = threading.Event()
    web.pages[f"{SITE}/t1"] = lambda _: release.wait(120) and web_page("timetable")
    web.pages["http://new.example.org/"] = titled("New", "wicket")
    project.set(seeds=[f"{SITE}/"], fetch={"timeout": 200})
    try:
        page.goto("/monitor")
        press(page, "Start the crawl")
        wait_until(lambda: f"{SITE}/t1" in web.requested())
        page.goto("/setup/seeds?domain=cricket")
        page.get_by_label("Addresses").fill("http://new.example.org/\nhttp://new.example.org/gone")
        press(page, "Add seeds")
        see(page, "#messages", "Restarting the crawl")  # it waits for the request in flight
    finally:
        release.set()
    see(page, "#messages", "The crawl was restarted")
    see(page, "#seed-list li", "dead")
    wait_until(lambda: "http://new.example.org/" in project.repository())
    press(page, "Delete http://new.example.org/gone")
    see(page, "#messages", "Deleted the seed")
    assert "gone" not in (project.path / "seeds/cricket.added.txt").read_text()


def test_a_domain_that_is_added_or_removed_asks_to_be_applied_and_comes_back_afresh(opened):
    page, project, _ = opened
    project.crawl(f"{SITE}/")

    def add(keywords):
        page.goto("/setup")
        page.locator("#name").fill("tea")
        page.get_by_label("Keywords", exact=True).fill(keywords)
        press(page, "Draft the domain")
        see(page, "#messages", "Added tea")

    add("scones, honey")
    see(page, "#unapplied", "tea is new")
    page.get_by_label("Addresses").fill(f"{SITE}/tea")
    press(page, "Add seeds")
    see(page, "#seed-list", "2 seeds")
    page.get_by_label("Where to look").select_option("forward")
    page.get_by_label("Its address").fill(f"{SITE}/t2")
    press(page, "Look for seeds")
    see(page, "#messages", "Found 1 candidate")
    follow(page, "Review and apply")
    press(page, "Apply")
    see(page, "#messages", "tea gained")
    page.goto("/setup/seeds?domain=tea")
    page.get_by_text("Remove this domain").click()
    press(page, "Remove tea")
    see(page, "#unapplied", "tea is removed")

    add("kettle")
    assert page.get_by_role("heading", name="Candidates").count() == 0
    page.get_by_label("Addresses").fill(f"{SITE}/m0")
    press(page, "Add seeds")
    see(page, "#messages", "Added 1 seed")
    see(page, "#seed-list", "site.example.com/m0")
    assert "site.example.com/tea" not in page.locator("#seed-list").inner_text()
