"""The curator's loop in headless Chromium."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import threading

import pytest
import requests

from crawler import InputError
from crawler.inputs.labels import read_labels
from crawler.inputs.settings import RenderSettings
from crawler.web.fetch.browser import find_browser
from crawler.workbench.opening import open_in_browser
from crawler.workbench.rendering import link
from tests.support.projects import COMMAND, wait_until
from tests.support.servers import page as web_page
from tests.support.workbench import HOSTILE, SITE, Client, serving, small_project

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.slow

_QUIET = [
    *["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"],
    *["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
]


@pytest.fixture(scope="module")
def browser():
    try:
        program = find_browser(RenderSettings())
    except InputError as error:
        pytest.skip(str(error))
    with playwright.sync_playwright() as driver:
        playwright.expect.set_options(timeout=60_000)
        yield driver.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture
def opened(browser, tmp_path, postgres):
    """It fails on any console message, which a policy violation is too, and on any request to another host."""
    with small_project(tmp_path, postgres) as (project, web), serving(project) as address:
        origin = Client(address).bare_origin
        page, faults = browser.new_page(base_url=origin), []
        page.set_default_timeout(60_000)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.accept()))
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page.goto(address)
        yield page, project, web
        page.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def see(page, selector, text):
    playwright.expect(page.locator(selector).first).to_contain_text(text)
    page.wait_for_load_state()


def test_the_loop(opened):
    page, project, _ = opened
    page.goto("/")
    page.get_by_role("link", name="Add a domain").click()
    page.locator("#name").fill("bowling")
    page.get_by_label("Keywords", exact=True).fill("bowler, spin, scones")
    press(page, "Draft the domain")
    see(page, "#messages", "Added bowling, with 3 terms")
    page.get_by_label("Addresses").fill(f"{SITE}/")
    press(page, "Add seeds")
    page.get_by_role("link", name="Go on to the crawl").click()
    press(page, "Start the crawl")
    see(page, "#state h2", "Complete")
    see(page, "#top", "Match m1")

    page.get_by_role("link", name="Inspect").click()
    see(page, "#queue", "Start labelling")
    first, _, third = page.locator("#queue li a").all_inner_texts()[:3]
    page.keyboard.press("l")
    see(page, "h1", first)
    for key in ["t", *"odd", "Escape", "r"]:
        page.keyboard.press(key)
    see(page, "#messages", "relevant")
    page.keyboard.press("s")
    see(page, "h1", third)
    page.keyboard.press("i")
    see(page, "#messages", "irrelevant")
    assert [label[1:] for label in read_labels(project.path)] == [
        ("bowling", True, False, ("odd",)),
        ("bowling", False, False, ()),
    ]

    page.get_by_role("link", name="Tune", exact=True).click()
    see(page, "#above", "5 pages")
    page.locator("#slider").press("End")
    see(page, "#above", "0 pages")
    page.get_by_label("Relevance limit").fill("")
    page.get_by_label("Weight of scones").fill("0")
    press(page, "Save and preview")
    see(page, "#effect li.lost", "Tea")
    members = "SELECT title FROM repository WHERE domain = 'bowling'"
    assert "Tea" in project.column(members)
    press(page, "Apply")
    see(page, "#messages", "bowling gained 0 pages and lost 1")
    assert "Tea" not in project.column(members)

    page.get_by_role("link", name="Explore").click()
    page.get_by_label("Search the repository").fill("innings")
    page.keyboard.press("Enter")
    see(page, "#results h2", "6 pages")
    see(page, ".hits mark", "innings")
    page.locator(".facets").get_by_role("link", name="bowling/com").click()
    see(page, "#results h2", "3 pages")

    page.get_by_role("link", name="Export").click()
    page.get_by_label("JSON Lines").check()
    page.get_by_label("Domain", exact=True).select_option("bowling")
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download bowling.jsonl").click()
    exported = [json.loads(line)["title"] for line in download.value.path().read_text().splitlines()]
    assert sorted(exported) == ["Match m1", "Match m3", "Match m5"]

    page.goto("/explore/map?domain=cricket")
    box = page.locator(".map").bounding_box()
    corners = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x in (0.01, 0.99) for y in (0.01, 0.99)]
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in (1, 3, 2):
        page.mouse.move(*corners[corner])
    page.mouse.up()
    points = page.locator(".map circle").count()
    press(page, "Label relevant")
    see(page, "#messages", f"Labelled {points} pages relevant")
    assert sum(label.domain == "cricket" for label in read_labels(project.path)) == points > 5

    page.set_viewport_size({"width": 390, "height": 800})
    for path in ["/monitor", "/tune", "/explore/graph", f"/inspect/page?url={requests.utils.quote(HOSTILE)}"]:
        page.goto(link(path, domain="cricket"))
        assert page.locator("html").evaluate("root => root.scrollWidth") == 390, path
    see(page, ".reading", "<script>alert(2)</script>")


def test_a_crawl_is_stopped_and_resumed_and_one_from_the_command_line_is_shown(opened):
    page, project, web = opened
    release = threading.Event()
    web.pages[f"{SITE}/t1"] = lambda _: release.wait(120) and web_page("timetable")
    project.set(seeds=[f"{SITE}/"], fetch={"timeout": 200})
    try:
        page.goto("/monitor")
        press(page, "Start the crawl")
        wait_until(lambda: f"{SITE}/t1" in web.requested())
        press(page, "Stop the crawl")
        see(page, "#state h2", "Stopping")  # it waits for the request in flight
        press(page, "Stop at once")
        see(page, "#state h2", "Stopped")

        elsewhere = project.start("crawl")
        see(page, "#controls", "begun elsewhere")
        wait_until(lambda: web.requested().count(f"{SITE}/t1") == 2)
        elsewhere.send_signal(signal.SIGINT)
        wait_until(lambda: "Stopping" in elsewhere.stderr.readline())
        elsewhere.send_signal(signal.SIGINT)
        assert elsewhere.wait() == 130
    finally:
        release.set()
    press(page, "Resume the crawl")
    see(page, "#state h2", "Complete")
    assert project.column("SELECT ending FROM runs ORDER BY started_at") == ["interrupted", "interrupted", "complete"]


def test_in_a_terminal_the_demo_offers_the_workbench():
    environment = {name: value for name, value in os.environ.items() if not name.endswith(("BROWSER", "DISPLAY"))}
    environment["PATH"] = os.defpath  # as when it is run by its full path
    ours, theirs = pty.openpty()
    with subprocess.Popen([*COMMAND, "demo"], stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as demo:
        os.close(theirs)
        try:
            with open(ours, "r+b", buffering=0, closefd=False) as terminal:
                terminal.write(b"\n")
                said = ""
                while not (found := re.search(r"workbench is at (\S+)", said)):
                    said += next(terminal).decode()
                assert "19 stored pages" in requests.get(found[1]).text
                assert requests.get(found[1].partition("?")[0]).status_code == 401
                assert ("Put it on your PATH" in said) == (sys.prefix != sys.base_prefix)
        finally:
            demo.send_signal(signal.SIGINT)
            status = demo.wait()
            os.close(ours)
    assert status == 0


def test_the_file_that_serve_opens_logs_the_browser_in(browser, project, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    with serving(project) as address, browser.new_page() as page:
        open_in_browser(address, tmp_path)
        page.goto((tmp_path / "open.html").as_uri(), wait_until="commit")
        page.wait_for_url(f"{Client(address).bare_origin}/")
        see(page, ".domain h2", "cricket")


@pytest.mark.parametrize(("is_sent", "departures"), [(False, ["/jobs/ended"]), (True, [])])
def test_a_job_that_ends_does_not_cancel_a_form_on_its_way(opened, is_sent, departures):
    page, _, _ = opened
    page.goto("/monitor")
    # Every navigation is held back, as if the server were slow to answer.
    script = """async (isSent) => {
      const paths = [];
      navigation.onnavigate = (event) => (paths.push(new URL(event.destination.url).pathname), event.preventDefault());
      addEventListener("submit", (event) => event.preventDefault());
      document.body.dataset.job = "ended";
      if (isSent) document.querySelector("form[method=post]").requestSubmit();
      await refresh();
      return [...new Set(paths)];
    }"""
    assert page.evaluate(script, is_sent) == departures
