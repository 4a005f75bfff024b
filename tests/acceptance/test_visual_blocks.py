"""Example pages split by their layout, in a real browser."""

import os
import threading
import time
from pathlib import Path

import psutil
import pytest
from matplotlib.image import imread

from crawler import InputError, Project
from crawler.commands.setup import draft_listings
from crawler.commands.setup.draft import examples_to_pick_from
from crawler.commands.workspace import Workspace
from crawler.inputs.settings import RenderSettings
from crawler.web.fetch import browser as browser_module
from tests.acceptance.test_workbench_browser import browser, opened, playwright, press, see  # noqa: F401
from tests.integration.test_draft import BEES, MORE_BEES, TAX
from tests.support.pdfs import make_pdf
from tests.support.projects import ontocrawl, wait_until
from tests.support.servers import Web, redirect, reply

# ruff: noqa: F811 (the fixtures are imported)
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("_installed")]

SITE = "http://site.example.com"
STYLE = ".a { display: flex } .a > div { width: 300px; min-height: 200px; margin: 20px }"
# Nothing but the style tells its two parts apart.
COLUMNS = f"<div class=a><div><p>{BEES}<p>{MORE_BEES}</div><div><p>{TAX[:150]}<p>{TAX[150:]}</div></div>"


@pytest.fixture
def _installed():
    try:
        browser_module.find_browser(RenderSettings())
    except InputError as error:
        pytest.skip(str(error))


def css(text):
    return reply(text, headers={"Content-Type": "text/css"})


def linked(*sheets):
    return "".join(f'<link rel=stylesheet href="{sheet}">' for sheet in sheets)


def openings(rows):
    return [(row["block"], row["opening"][:13]) for row in rows]


def topics(rows):
    return {row["term"] for row in rows} & {"hive", "taxpayer"}


def project_with(folder, settings):
    (folder / "ontocrawl.toml").write_text(settings)
    return Project(folder)


def test_only_style_sheets_are_requested_and_by_the_rules_of_a_crawl(tmp_path, web, caplog):
    with Web() as private:
        sheets = ["/moved.css", "/secret.css", "/away.css", "http://denied.example.com/a.css", f"{private.url}/a.css"]
        others = "<script src=/a.js></script><img src=/a.png><iframe src=/frame></iframe><link rel=prefetch href=/next>"
        web.pages |= {
            f"{SITE}/": reply(linked(*sheets) + others + COLUMNS + "<script>document.body.remove()</script>"),
            f"{SITE}/robots.txt": reply("User-agent: *\nDisallow: /secret"),
            f"{SITE}/moved.css": redirect("/a.css"),
            f"{SITE}/a.css": css("@import 'b.css'; body { background: url(/b.png) }"),
            f"{SITE}/b.css": css(STYLE),
            f"{SITE}/away.css": redirect(f"{private.url}/b.css"),
        }
        settings = f'[fetch]\nproxy = "{web.url}"\ndelay = 0.1\n[crawl]\ndeny_hosts = ["denied.example.com"]'
        rows = project_with(tmp_path, settings).draft("bees", examples=f"{SITE}/", blocks=True)
        assert private.log == []
    assert openings(rows) == [("1.1", "The beekeeper"), ("1.2", "Every taxpaye")]
    assert sorted(web.requested()) == [f"{SITE}/{name}" for name in ("", "a.css", "away.css", "b.css", "moved.css")]
    assert {request.host for request in web.log} == {"site.example.com"}
    assert min(web.gaps("site.example.com")) >= 0.1
    assert "may not look as it should: a style sheet" in caplog.text


def test_a_file_makes_no_request_and_reads_no_other_file(tmp_path, web):
    (sheet := tmp_path / "a.css").write_text(STYLE)
    web.pages |= {f"{SITE}/": reply(BEES), f"{SITE}/a.css": css(STYLE)}
    (file := tmp_path / "a.html").write_text(linked("a.css", sheet.as_uri(), f"{SITE}/a.css") + COLUMNS)
    project = project_with(tmp_path, f'[fetch]\nproxy = "{web.url}"\ndelay = 0')
    rows = project.draft("bees", examples=[file, f"{SITE}/"], blocks=True)
    assert [row["block"] for row in rows] == ["1.1", "2.1"]
    assert web.requested() == [f"{SITE}/"]


def test_listed_numbers_keep_their_text_or_the_command_says_so(tmp_path, caplog):
    (file := tmp_path / "a.html").write_text(page := f"<style>{STYLE}</style>{COLUMNS}")
    project = Project(tmp_path)

    def drafted(**choice):
        return topics(project.draft("bees", examples=file, replace=True, **choice))

    assert drafted(use="1.1") == {"hive", "taxpayer"}
    assert "has no kept listing" in caplog.text
    project.draft("bees", examples=file, blocks=True)
    file.write_text(f"<p>An advertisement for a zither.</p>{COLUMNS}")  # which a second layout would number otherwise
    assert (drafted(use="1.1"), drafted(use="1.2")) == ({"hive"}, {"taxpayer"})
    assert drafted(skip="1.2") == {"hive"}
    assert "has changed since it was listed" in caplog.text
    file.write_text(page.replace("auditor", "inspector"))
    with pytest.raises(InputError, match=r"block 1\.2 has changed since it was listed"):
        drafted(use="1.2")
    assert len(project.draft("bees", examples=file, text_blocks=True)) == 1
    assert drafted(use="1.1") == {"hive", "taxpayer"}


def test_numbers_that_cannot_be_kept_are_not_shown(tmp_path, monkeypatch, caplog):
    (file := tmp_path / "a.html").write_text(f"<style>{STYLE}</style>{COLUMNS}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert len(Project(tmp_path).draft("bees", examples=file, blocks=True)) == 1
    assert "split by their text alone" in caplog.text


def test_a_listing_that_fails_leaves_the_earlier_numbers(tmp_path):
    (file := tmp_path / "a.html").write_text(f"<style>{STYLE}</style>{COLUMNS}")
    project = Project(tmp_path)
    project.draft("bees", examples=file, blocks=True)
    with pytest.raises(InputError, match="no such block"):
        project.draft("bees", examples=file, text_blocks=True, use="1.2")
    assert topics(project.draft("bees", examples=file, use="1.1")) == {"hive"}


def test_a_listing_that_could_not_be_replaced_is_not_used(tmp_path, monkeypatch):
    (file := tmp_path / "a.html").write_text(f"<style>{STYLE}</style>{COLUMNS}")
    project = Project(tmp_path)
    project.draft("bees", examples=file, blocks=True)
    # As in a read-only folder, which file modes cannot make for root.
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, *more: Path(path).name != "blocks" and access(path, *more))
    monkeypatch.setattr(draft_listings, "drop", lambda _: None)
    assert len(project.draft("bees", examples=file, blocks=True)) == 1
    assert topics(project.draft("bees", examples=file, use="1.1")) == {"hive", "taxpayer"}


def test_only_style_sheets_that_apply_are_requested_and_each_once(tmp_path, web, caplog):
    links = """<link rel=stylesheet media=print href=/print.css><link rel="alternate stylesheet" title=b href=/b.css>
        <link rel=preload as=style href=/next.css><link rel=preload as=style href=/a.css onload="rel='stylesheet'">"""
    web.pages |= {f"{SITE}/{name}": reply(links + COLUMNS) for name in "12"}
    project = project_with(tmp_path, f'[fetch]\nproxy = "{web.url}"\ndelay = 0')
    web.pages[f"{SITE}/a.css"] = lambda _: time.sleep(2) or css(STYLE)  # so that both pages wait for it
    assert len(project.draft("bees", examples=[f"{SITE}/1", f"{SITE}/2"], blocks=True)) == 4
    assert sorted(web.requested()) == [f"{SITE}/{name}" for name in ("1", "2", "a.css")]
    assert "may not look" not in caplog.text


def test_a_page_of_scripts_is_rendered_where_the_settings_say_so(tmp_path, web, caplog):
    script = "fetch('/secret'); fetch('/text').then(r => r.text()).then(text => app.innerHTML = text)"
    shell = "<noscript><style>#app { display: none }</style></noscript><div id=app></div><script src=/a.js></script>"
    web.pages |= {
        f"{SITE}/": reply(linked("/a.css") + shell),
        f"{SITE}/robots.txt": reply("User-agent: *\nDisallow: /secret"),
        f"{SITE}/a.js": reply(script, headers={"Content-Type": "text/javascript"}),
        f"{SITE}/a.css": css(STYLE),
        f"{SITE}/text": reply(COLUMNS),
    }
    settings = f'[fetch]\nproxy = "{web.url}"\ndelay = 0\n'
    assert not project_with(tmp_path, settings).draft("bees", examples=f"{SITE}/", blocks=True)
    assert "needs rendering" in caplog.text
    assert f"{SITE}/a.js" not in web.requested()
    project = project_with(tmp_path, f"{settings}[render]\nempty_pages = true")
    rows = project.draft("bees", examples=f"{SITE}/", blocks=True)
    assert openings(rows) == [("1.1", "The beekeeper"), ("1.2", "Every taxpaye")]
    assert topics(project.draft("bees", examples=f"{SITE}/", use="1.2")) == {"taxpayer"}
    assert f"{SITE}/secret" not in web.requested()
    assert "only partly rendered" in caplog.text


def test_a_login_page_that_scripts_build_is_refused(tmp_path, web):
    form = "<h1>Sign in</h1><p>Please log in to continue.<form><input name=user><input type=password></form>"
    web.pages[f"{SITE}/"] = reply("<div id=app></div><script src=/a.js></script>")
    script = f"document.title = 'Sign in'; app.innerHTML = '{form}'"
    web.pages[f"{SITE}/a.js"] = reply(script, headers={"Content-Type": "text/javascript"})
    project = project_with(tmp_path, f'[fetch]\nproxy = "{web.url}"\ndelay = 0\n[render]\nempty_pages = true')
    with pytest.raises(InputError, match=r"cannot use this URL: .*login"):
        project.draft("bees", examples=f"{SITE}/")


def test_awkward_layouts(tmp_path):
    cells = f"<td width=300><p>{BEES}<p>{MORE_BEES}<td width=300><p>{TAX}<p>{TAX.upper()}"
    pages = {
        "table": f"<table><tr>{cells}</table>",
        "rtl": f"<html dir=rtl><style>{STYLE}</style>{COLUMNS}<div style='width: 3000px; height: 9px'></div>",
        "banner": f"<p>{BEES}<div style='position: fixed; inset: 0; background: #000'><p>{TAX}<p>Agreed</div>",
        "scroller": f"<div style='position: fixed; inset: 0; overflow: auto'><p style='height: 3000px'>{BEES}<p>{TAX}",
        "long": f"<p style='height: 90000px'>{BEES}</p><hr><p>{TAX}",
        "forum": f"<div id=app></div><noscript><style>{STYLE}</style>{COLUMNS}</noscript>",
        "closed": f"<style>.b {{ display: none }}</style><p>{BEES}<p class=b>{TAX}",
    }
    for name, page in pages.items():
        (tmp_path / f"{name}.html").write_text(page)
    read = examples_to_pick_from(Workspace(tmp_path), "bees", [str(tmp_path / f"{name}.html") for name in pages])
    for example in read:
        lines = [line for block in example.page.blocks.values() for line in block]
        assert sorted(lines) == sorted(example.document.text.split("\n"))
    table, rtl, banner, scroller, long, forum, closed = (example.page for example in read)
    assert table.boxes[1][0].right <= table.boxes[2][0].left + 8
    assert rtl.boxes[2][0].right < rtl.boxes[1][0].left
    (tmp_path / "rtl.jpg").write_bytes(rtl.view.picture)
    left, top, right, bottom = rtl.boxes[1][0]
    assert imread(tmp_path / "rtl.jpg")[top:bottom, left:right].min() < 100, "the box is where the ink is"
    assert banner.view.lines[0].box.bottom < banner.view.lines[1].box.top
    assert scroller.view.height > scroller.view.lines[1].box.top > 3_000
    assert (long.view.is_cut, long.blocks[2], long.boxes[2]) == (True, [TAX], [])
    assert forum.boxes[1][0].right < forum.boxes[2][0].left
    assert (closed.view.is_cut, closed.blocks[2], closed.boxes[2]) == (False, [TAX], [])


def test_the_command_saves_numbered_pictures(tmp_path):
    (tmp_path / "a.html").write_text(f"<style>{STYLE}</style>{COLUMNS}")
    (tmp_path / "b.pdf").write_bytes(make_pdf([BEES]))
    result = ontocrawl("draft", "b", "--example", "a.html", "--example", "b.pdf", "--picture", "p.png", cwd=tmp_path)
    assert [line[:3] for line in result.stdout.splitlines() if " true " in line] == ["1.1", "1.2", "2.1"]
    assert "p-2.png was not written, since b.pdf is not HTML" in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"a.html", "b.pdf", "p-1.png"}
    pixels = imread(tmp_path / "p-1.png")
    assert (pixels[..., 2] - pixels[..., 0] > 0.5).sum() > 1_000, "blue outlines on a page that has no blue"


@pytest.mark.parametrize("program", ["exit 1", "exec sleep 987"])
def test_a_browser_that_fails_or_hangs_leaves_the_text_blocks(tmp_path, monkeypatch, caplog, program):
    monkeypatch.setattr(browser_module, "_LOOK_SECONDS", 1)
    (broken := tmp_path / "browser").write_text(f"#!/bin/sh\necho $$ > '{tmp_path}/pid'\n{program}\n")
    broken.chmod(0o755)
    (file := tmp_path / "a.html").write_text(f"<style>{STYLE}</style>{COLUMNS}")
    project = project_with(tmp_path, f'[render]\nbrowser = "{broken}"\ntimeout = 1')
    assert openings(project.draft("bees", examples=file, blocks=True)) == [("1.1", "The beekeeper")]
    assert "is split by its text alone: the browser did not start" in caplog.text
    wait_until(lambda: not psutil.pid_exists(int((tmp_path / "pid").read_text())))


def test_a_style_sheet_that_never_comes_costs_only_its_styles(tmp_path, web, caplog):
    release = threading.Event()
    web.pages[f"{SITE}/"] = reply(f"<style>{STYLE}</style>{linked('/slow.css')}{COLUMNS}")
    web.pages[f"{SITE}/slow.css"] = lambda _: release.wait(60) and css("")
    project = project_with(tmp_path, f'[fetch]\nproxy = "{web.url}"\ndelay = 0\n[render]\ntimeout = 2')
    try:
        assert len(project.draft("bees", examples=f"{SITE}/", blocks=True)) == 2
    finally:
        release.set()
    assert "its style sheets had not all come after 2 s" in caplog.text


def test_regions_are_picked_on_the_picture_by_mouse_and_keyboard(opened):
    page, project, web = opened
    web.pages[f"{SITE}/bees"] = reply(f"<style>{STYLE}</style>{COLUMNS}")
    page.goto("/setup")
    page.locator("#name").fill("bees")
    page.get_by_label("Addresses of example pages").fill(f"{SITE}/bees")
    press(page, "Draft the domain")
    see(page, ".tally", "2 of 2 ticked")
    assert page.request.get(page.locator("svg image").get_attribute("href")).headers["content-type"] == "image/jpeg"
    page.locator("[data-block='1.1'] rect").click()
    playwright.expect(page.locator("[value='1.1']")).not_to_be_checked()
    page.locator("[value='1.1']").press("Space")
    page.keyboard.press("Tab")
    playwright.expect(page.locator("[data-block='1.2']")).to_have_class("ticked pointed")
    page.keyboard.press("Space")
    see(page, ".tally", "1 of 2 ticked")
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_label("Enlarge").check()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    web.pages[f"{SITE}/bees"] = reply(TAX)  # what was shown counts, whatever the page says by now
    press(page, "Add bees")
    see(page, "#seed-list", "site.example.com/bees")
    table = (project.path / "weight_tables/bees.weights.csv").read_text()
    assert ("hive" in table, "taxpayer" in table) == (True, False)
