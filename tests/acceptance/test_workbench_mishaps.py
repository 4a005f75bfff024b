"""The workbench after something has gone wrong or been removed, in headless Chromium."""

import re
import socket

import pytest

from crawler.commands.setup.domains import add_starter
from crawler.inputs.labels import read_labels
from crawler.inputs.settings import read_settings
from tests.acceptance.test_workbench_browser import browser, playwright, press, see  # noqa: F401
from tests.acceptance.test_workbench_screens import site, workbench  # noqa: F401
from tests.support.projects import wait_until
from tests.support.workbench import SITE

# ruff: noqa: F811 (the fixtures are imported)
pytestmark = pytest.mark.slow


def test_an_error_before_the_run_outlasts_a_restart_until_a_run_follows(site, workbench):
    project, web = site
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        project.set(seeds=[f"{SITE}/"], fetch={"proxy": f"http://127.0.0.1:{refusing.getsockname()[1]}"})
        with workbench("/monitor") as page:
            press(page, "Start the crawl")
            see(page, "#crawl-messages", "Cannot use the proxy")
    with workbench("/start/trial") as page:
        see(page, "#trial", "Cannot use the proxy")
        page.goto("/monitor")
        see(page, "#crawl-messages", "correct the proxy under Settings")
        project.crawl(fetch={"proxy": web.url})
        page.reload()
        assert "proxy" not in page.locator("#crawl-messages").inner_text()


def test_a_missing_table_is_written_from_the_ontology(site, workbench):
    project, _ = site
    add_starter(project.path, "computer_science")  # never crawled: its seeds are real sites
    weights, syntable = (project.path / f"weight_tables/computer_science.{k}.csv" for k in ("weights", "syntable"))
    weights.unlink()
    syntable.write_text("term,synonyms\nalgorithm,my own word\n")
    with workbench("/tune?domain=computer_science") as page:
        see(page, "#edit", "no such table. Under Tune you can write it")
        press(page, "Write it from the ontology")
        see(page, "#messages", "Wrote 1 table")
        see(page, "#edit", "Relevance limit")
    assert syntable.read_text() == "term,synonyms\nalgorithm,my own word\n"


def test_a_missing_table_with_no_ontology_is_brought_back_by_undo(site, workbench):
    project, _ = site
    project.crawl(f"{SITE}/")
    table = project.path / "cricket.csv"
    before = table.read_text()
    table.unlink()
    with workbench("/tune?domain=cricket") as page:
        see(page, "#edit", "It may have been moved or deleted.")
        page.locator("#undo").click()
        see(page, "#messages", "Undid the edit of cricket")
    assert table.read_text() == before


def test_responses_can_be_turned_on_for_a_warc(site, workbench):
    project, _ = site
    project.crawl(f"{SITE}/", keep_responses=False)
    with workbench("/explore/export") as page:
        page.get_by_label("WARC").check()
        press(page, "Export")
        see(page, "#messages", "tick “Keep the original responses” under Settings")
        page.goto("/setup/settings")
        page.get_by_label("Keep the original responses").check()
        press(page, "Save the settings")
        see(page, "#messages", "Saved.")
        assert read_settings(project.path).crawl.keep_responses
        page.goto("/monitor")
        page.get_by_label("Revisit the pages that are due").check()
        press(page, "Resume the crawl")
        stored = "SELECT count(*) FROM _response"
        wait_until(lambda: project.column(stored)[0] >= len(project.repository()))


def test_a_domain_that_is_added_again_is_offered_the_rejected_candidates(site, workbench):
    project, _ = site
    project.crawl(f"{SITE}/")
    project.api.label(f"{SITE}/m0", domain="hockey", relevant=False)

    def look():
        page.get_by_label("Where to look").select_option("forward")
        page.get_by_label("Its address").fill(f"{SITE}/t2")
        press(page, "Look for seeds")

    project.api.label(f"{SITE}/far", domain="cricket", relevant=False)  # as Reject does
    with workbench("/setup/seeds?domain=cricket") as page:
        look()
        see(page, "#messages", "Found 0 candidates")
        page.get_by_text("Remove this domain").click()
        press(page, "Remove cricket")
        see(page, "#messages", "Removed cricket")
        page.goto("/setup")
        page.locator("#name").fill("cricket")
        page.get_by_label("Keywords", exact=True).fill("wicket")
        press(page, "Draft the domain")
        see(page, "#messages", "It starts without the 1 label")
        page.wait_for_url(re.compile("/setup/seeds"))
        added = page.url
        look()
        see(page, "#messages", "Found 1 candidate")
        assert [each.domain for each in read_labels(project.path)] == ["hockey"]
        assert "/far" in next(project.path.glob("undone/*/labels.csv")).read_text()

        page.goto(added)
        press(page, "Bring back the labels")
        see(page, "#messages", "Brought back 1 label")
        look()
        see(page, "#messages", "Found 0 candidates")
