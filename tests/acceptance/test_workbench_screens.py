"""Jobs, the Monitor's endings and the pages of Explore, in headless Chromium."""

import contextlib
import threading

import pytest

from crawler.commands.workspace import Workspace
from crawler.inputs.labels import read_labels
from tests.acceptance.test_workbench_browser import browser, playwright, press, see  # noqa: F401
from tests.support.projects import wait_until
from tests.support.servers import page as web_page
from tests.support.servers import reply
from tests.support.workbench import SITE, Client, serving, small_project, titled

pytestmark = pytest.mark.slow
expect = playwright.expect

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
LONG_TITLE = "The laws of the game as they were revised at the long meeting of the whole committee"


@pytest.fixture
def site(tmp_path, postgres):
    with small_project(tmp_path, postgres) as both:
        yield both


@pytest.fixture
def workbench(browser, site):  # noqa: F811
    """Starts `serve`, and gives a tab on it."""

    @contextlib.contextmanager
    def start(path, **device):
        with serving(site[0]) as address, browser.new_context(base_url=Client(address).bare_origin, **device) as tabs:
            tabs.set_default_timeout(60_000)
            page, faults = tabs.new_page(), []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda message: "status of 404" in message.text or faults.append(message.text))
            page.goto(address)
            page.goto(path)
            yield page
        assert faults == []

    return start


@contextlib.contextmanager
def locked(project, table):
    """Holds up whatever uses this table."""
    with Workspace(project.path).database().open() as connection, connection.transaction():
        connection.execute(f"LOCK TABLE {table}")
        yield


def selected(page):
    return {box.get_attribute("value") for box in page.locator("#selection [name=url]:checked").all()}


def lit(page):
    return {point.get_attribute("data-url") for point in page.locator(".map .selected").all()}


def add_pages(web, name, words, number):
    """Returns a seed that leads to them."""
    names = [f"{name}{n}" for n in range(number)]
    web.pages |= {f"{SITE}/{each}": titled(each, f"wicket {words} {each}") for each in names}
    web.pages[f"{SITE}/{name}"] = titled(name, f"wicket {words}", *names)
    return f"{SITE}/{name}"


def test_a_selection_outlasts_new_topics_and_back_and_its_label_is_undone(site, workbench):
    project, web = site
    seeds = [add_pages(web, "bowl", "bowler spin googly", 12), add_pages(web, "bat", "batsman century drive", 8)]
    project.crawl(*seeds)
    with workbench("/explore/map") as page:
        page.get_by_label("Select a topic").get_by_role("link").first.click()
        expect(page.locator("#landscape [aria-current]")).to_have_count(1)
        chosen = selected(page)
        assert len(chosen) > 2
        assert chosen == lit(page)

        project.crawl(*seeds, add_pages(web, "ground", "pavilion roller grass", 30))  # the largest topic is now another
        expect(page.locator(".map circle")).to_have_count(53)
        assert selected(page) == lit(page) == chosen
        page.reload()
        assert selected(page) == lit(page) == chosen

        chosen.remove(page.locator("#selection [name=url]").first.get_attribute("value"))
        page.locator("#selection [name=url]").first.uncheck()
        page.locator("#selection li a").first.click()
        page.wait_for_url("**/inspect/page?*")
        page.go_back()
        see(page, "#selection h2", f"{len(chosen)} pages selected")
        assert selected(page) == lit(page) == chosen

        earlier, later = sorted(chosen)[:2]
        project.api.label(earlier, domain="cricket", relevant=True, tags="mine")
        before = read_labels(project.path)
        press(page, "Label irrelevant")
        see(page, "#messages", f"Labelled {len(chosen)} pages irrelevant")
        assert {each.url for each in read_labels(project.path) if each.relevant is False} == chosen

        project.api.label(later, domain="cricket", relevant=True)
        page.goto("/explore/map?domain=cricket")
        page.locator("#earlier").get_by_role("button", name="Undo").click()
        see(page, "#messages", f"Restored the labels of {len(chosen) - 1} pages")
        assert read_labels(project.path) == [*before, (later, "cricket", True, False, ())]
        assert project.rows("SELECT url, relevant FROM labels ORDER BY url") == [(earlier, True), (later, True)]
        expect(page.get_by_role("button", name="Undo")).to_have_count(0)

        page.goto("/explore/map?selection=0123")
        see(page, "#selection", "no longer kept")


def test_tags_are_on_the_map_and_facets_combine(site, workbench):
    project, web = site
    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\nbowler,1\ninnings,1\ngoogly,1\n")
    project.crawl(f"{SITE}/", add_pages(web, "bowl", "bowler googly", 12))
    project.api.label(f"{SITE}/m0", f"{SITE}/m1", f"{SITE}/bowl1", tags="keep")
    project.api.label(f"{SITE}/m1", f"{SITE}/m2", domain="cricket", tags="check")
    with workbench("/explore/map") as page:
        expect(page.locator(".map .tagged")).to_have_count(4)
        page.get_by_label("Select by tag").get_by_role("link", name="keep 3").click()
        see(page, "#selection h2", "3 pages")
        page.get_by_label("Tag", exact=True).fill("done")
        press(page, "Add the tag")
        see(page, "#landscape", "done 3")

        page.goto("/explore?q=wicket&page=99")
        see(page, ".pager", "Page 3 of 3")
        assert page.locator(".hits li").count()
        for name, pages in [("bowler", 16), ("innings", 3), ("done", 1), ("check", 1)]:
            page.locator(".facets").get_by_role("link", name=f"{name} {pages}", exact=True).click()
            see(page, "#filters", name)
            see(page, "#results h2", f"{pages} page")
        for name in ["check", "done", "bowler"]:
            page.get_by_label(f"Remove the filter {name}").click()
        see(page, "#results h2", "6 pages")


def test_jobs_are_cancelled(site, workbench):
    project, web = site
    project.set(fetch={"timeout": 200}).crawl(f"{SITE}/")
    release, before = threading.Event(), project.repository()
    web.pages[f"{SITE}/slow"] = lambda _: release.wait(120) and web_page("wicket")
    with workbench("/explore/export") as page:
        with locked(project, "_page_state"):
            press(page, "Export")
            press(page, "Cancel")
            see(page, "#messages", "Exporting was cancelled")
        expect(page.locator("#exports")).to_have_count(0)

        (project.path / "cricket.csv").write_text("term,weight\nscones,1\n")
        page.goto("/tune")
        see(page, "#effect", "Tea")
        with locked(project, "_content"):
            press(page, "Apply")
            press(page, "Cancel")
            see(page, "#messages", "Applying the edit was cancelled")
        assert project.repository() == before
        press(page, "Apply")
        see(page, "#messages", "Applied.")

        try:
            page.goto("/setup")
            page.locator("#name").fill("bowling")
            page.locator("textarea[name=examples]").fill(f"{SITE}/slow")
            press(page, "Draft the domain")
            wait_until(lambda: f"{SITE}/slow" in web.requested())
            press(page, "Cancel")
            see(page, "#messages", "Reading the examples was cancelled")
            expect(page.locator("#name")).to_have_value("bowling")
        finally:
            release.set()


@pytest.mark.parametrize(
    ("answer", "word", "cause", "cure"),
    [
        (reply(status=502), "No seed could be fetched", "HTTP 502", "Check the proxy"),
        (reply(status=404), "No seed could be fetched", "HTTP 404", "Correct the seeds"),
        (web_page("scones"), "Nothing relevant was found", "No page passed a limit", "lower the limit"),
    ],
    ids=["proxy", "dead", "irrelevant"],
)
def test_a_fruitless_crawl_gives_the_cause_and_the_cure(site, workbench, answer, word, cause, cure):
    project, web = site
    web.pages[f"{SITE}/"] = answer
    project.set(seeds=[f"{SITE}/"], fetch={"contact": "curator@example.org"})
    for is_first in (True, False):
        with workbench("/monitor") as page:
            if is_first:
                press(page, "Start the crawl")
            for text in (word, cause, cure):
                see(page, "#state", text)


def test_a_run_in_which_most_requests_failed_is_not_called_complete(site, workbench):
    project, web = site
    web.pages |= {f"{SITE}/{name}": reply(status=403) for name in "ab"}
    web.pages[f"{SITE}/"] = titled("Home", "wicket", "a", "b")
    assert project.crawl(f"{SITE}/").ending == "complete"
    with workbench("/monitor") as page:
        see(page, "#state", "stored 1 page, and 2 URLs could not be fetched. The commonest reason: HTTP 403")


def test_a_failed_poll_is_shown_until_one_succeeds(site, workbench):
    project, _ = site
    with workbench("/monitor?domain=hockey") as page:
        hockey = project.settings["domains"].pop("hockey")
        project.set()
        see(page, "#lost", "There is no domain 'hockey'")
        see(page, "#pulse", "Not up to date")
        project.settings["domains"]["hockey"] = hockey
        project.set()
        expect(page.locator("#lost")).to_have_count(0)
        see(page, "#pulse", "0 stored pages")
        project.settings["domains"] = {}
        project.set()
        page.wait_for_url("**/setup")


def test_a_slow_undo_of_the_domain_shown_goes_on_to_another(site, workbench):
    project, _ = site
    hockey = project.settings["domains"].pop("hockey")
    project.crawl(f"{SITE}/")
    project.settings["domains"]["hockey"] = hockey
    project.set().api.rescore()
    with workbench("/tune?domain=hockey") as page:
        undo = page.locator("form[action^='/tune/undo'] button")
        undo.wait_for(state="attached")
        with locked(project, "_content"):
            undo.evaluate("button => button.click()")
            see(page, "#messages", "Undoing the edit…")
        see(page, "#messages", "Undid the edit of hockey")
        assert "domain=hockey" not in page.url


def test_each_export_says_what_it_holds(site, workbench):
    project, _ = site
    project.crawl(f"{SITE}/", keep_responses=True)
    project.api.sql("DELETE FROM _response WHERE id IN (SELECT id FROM _page WHERE title = 'Match m0')", write=True)
    with workbench("/explore/export") as page:
        page.get_by_label("Domain", exact=True).select_option("cricket")
        page.get_by_label("Least score").fill("0,75")
        press(page, "Export")
        see(page, "#exports", "cricket, a score of at least 0.75. Made on")

        other = page.context.new_page()
        other.goto(page.url)
        other.get_by_label("WARC").check()
        press(other, "Export")
        see(other, "#messages .warn", "Exported only 8 of 9 pages")
        see(other, "#exports li", "cricket, a score of at least 0.75")
        see(other, "#exports li", "Incomplete: it lacks 1 page")
        assert "ontocrawl" not in other.locator("#messages").inner_text()

        with page.expect_download() as download:
            page.get_by_role("link", name="Download cricket.csv").click()
        assert "Match m0" in download.value.path().read_text()


@pytest.mark.parametrize(("path", "table"), [("/explore/map", "_placement"), ("/explore/tree", "_path")])
def test_an_old_picture_is_marked_and_a_forgotten_page_leaves_it(site, workbench, path, table):
    project, _ = site
    project.crawl(f"{SITE}/m0", f"{SITE}/m1", f"{SITE}/m3", f"{SITE}/m4")
    with workbench(path) as page:
        see(page, "main", "Match m0")
        page.goto("/setup")
        project.crawl(f"{SITE}/")
        with locked(project, table):
            page.goto(path)
            see(page, "#freshness", "Out of date")
            see(page, "main", "Match m0")
        see(page, "main", "Behind the tunnel")
        expect(page.locator("#freshness")).to_be_empty()
        project.api.forget(f"{SITE}/m0")
        expect(page.locator("main")).not_to_contain_text("Match m0")


def test_the_tree_shows_the_way_in_through_another_domain(site, workbench):
    site[0].crawl(f"{SITE}/")
    with workbench("/explore/tree?domain=hockey") as page:
        see(page, ".tree > .tunnel", "Reached from the seed Home (cricket)")
        expect(page.locator(".tree .badge")).to_have_count(0)
        page.goto("/explore/tree?domain=cricket")
        see(page, ".tree > li > .branch .badge", "seed")
        see(page, ".tree ul .tunnel", "Behind the tunnel 2 hops")


def test_the_graph_the_tree_and_search_fit_a_phone(site, workbench):
    project, web = site
    web.pages[f"{SITE}/m0"] = titled(LONG_TITLE, "wicket wicket wicket", "m2")
    project.crawl(f"{SITE}/")
    with workbench("/explore/tree", **PHONE) as page:
        expect(page.get_by_role("link", name=LONG_TITLE)).to_be_in_viewport(ratio=1)
        expect(page.locator(".tree .figure").first).to_be_in_viewport(ratio=1)

        page.goto("/explore?q=wicket")
        expect(page.locator(".facets a").first).to_be_in_viewport(ratio=1)
        assert page.locator("html").evaluate("root => root.scrollWidth") == 390

        page.goto("/explore/graph")
        expect(page.locator(".key").get_by_text(LONG_TITLE)).to_be_visible()
        assert page.locator("html").evaluate("root => root.scrollWidth") == 390
        page.locator(".circle a", has_text=LONG_TITLE).locator("rect").tap()
        see(page, "#pointed", LONG_TITLE)
        assert page.locator(".chord.near").count() == 3  # from Home and the hostile page, and to m2
        page.locator("#pointed a").tap()
        see(page, "h1", LONG_TITLE)
