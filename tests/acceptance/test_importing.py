"""Imports as real processes: killed, interrupted, from wget, and from the workbench."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from crawler.workbench.security import MAX_UPLOAD_MIB
from tests.acceptance.test_crashes import BAD_PARSER
from tests.acceptance.test_test_web import test_web as proxy  # noqa: F401
from tests.integration.test_import import SITE, snapshot
from tests.support.projects import ROOT, wait_until
from tests.support.servers import reply
from tests.support.warcs import capture, response, write_warc
from tests.support.workbench import Client, error_beside, serving, words

pytestmark = pytest.mark.slow

WORKER = "crawler.engine.importing.worker"
# The page that says "hold" keeps its worker waiting for as long as a file exists.
SLOW_PARSER = f"""
import os, sys, time
if "{WORKER}" in sys.orig_argv:
    from crawler.web.extract import documents
    read_body = documents.read_body
    def held(body, *rest):
        while b"hold" in body and os.path.exists(os.environ["HOLD"]):
            open(os.environ["HOLD"], "w").write(str(os.getpid()))
            time.sleep(0.5)
        return read_body(body, *rest)
    documents.read_body = held
"""


def many_pages(odd_word):
    texts = [odd_word if number == 250 else "wicket" if number % 3 else "nothing" for number in range(400)]
    return [capture(f"{SITE}{n}", f"{text} {n}", f"/{n + 1}", f"/{n * 3}") for n, text in enumerate(texts)]


def give_workers(parser, folder, monkeypatch):
    (folder / "sitecustomize.py").write_text(parser)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


@pytest.mark.parametrize("blow", ["kill", "interrupt", "kill the worker"])
def test_a_blow_changes_no_result(new_project, tmp_path, monkeypatch, blow):
    archive, hold = write_warc(tmp_path / "a.warc.gz", *many_pages("hold")), tmp_path / "hold"
    calm, struck = new_project(), new_project()
    calm.api.import_(archive, workers=2)
    give_workers(SLOW_PARSER, tmp_path, monkeypatch)
    monkeypatch.setenv("HOLD", str(hold))
    hold.touch()
    process = struck.start("import", archive, "--log-format=json")
    worker = int(wait_until(hold.read_text))
    assert (struck.api.status().last_run.ending, struck.api.status().last_run.reason) == (None, "import")
    if blow == "kill the worker":
        os.kill(worker, signal.SIGKILL)
    else:
        process.send_signal(signal.SIGKILL if blow == "kill" else signal.SIGINT)
        process.wait()
    hold.unlink()
    printed, logged = process.communicate()

    assert json.loads(logged.splitlines()[0])["event"] == "progress"
    assert process.returncode == {"kill": -signal.SIGKILL, "interrupt": 130, "kill the worker": 0}[blow]
    assert ("Run the same command to resume" in printed) == (blow == "interrupt")
    assert struck.api.import_(archive).pages in {"kill": (100, 200), "interrupt": (200,), "kill the worker": (0,)}[blow]
    assert snapshot(struck) == snapshot(calm)


@pytest.mark.parametrize(("word", "verb"), [("crash", "crashed"), ("hang", "hung")])
def test_a_page_that_kills_the_parser_costs_only_itself(project, tmp_path, monkeypatch, word, verb):
    give_workers(BAD_PARSER.replace("crawler.engine.worker.main", WORKER), tmp_path, monkeypatch)
    summary = project.set(fetch={"timeout": 10}).api.import_(write_warc(tmp_path / "a.warc", *many_pages(word)))
    assert (summary.ending, summary.pages, summary.skipped) == ("complete", 399, {f"it {verb} the parser": 1})


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_an_archive_that_wget_wrote_from_the_test_web_imports_whole(new_project, proxy, shared_data, tmp_path):  # noqa: F811
    seeds = json.loads((shared_data / "testweb" / "topics" / "topics.json").read_text())["sport"]["seeds"]
    command = ["wget", "--no-config", "--quiet", "--recursive", "--level=1", "--span-hosts", "--delete-after", *seeds]
    environment = {"PATH": os.environ["PATH"], "http_proxy": proxy, "https_proxy": proxy}
    for flags in (["--warc-file=first", "--warc-cdx"], ["--warc-file=second", "--warc-dedup=first.cdx"]):
        subprocess.run([*command, *flags], cwd=tmp_path, env=environment, timeout=120, check=False)
    crawled, imported = new_project(), new_project()
    for project in (crawled, imported):
        tables = {kind: str(ROOT / "weight_tables" / f"cricket.{kind}.csv") for kind in ("weights", "syntable")}
        project.settings["domains"] = {"cricket": tables}
        project.set(fetch={"proxy": proxy})
    listed = [line.split() for line in (tmp_path / "first.cdx").read_text().splitlines()[1:]]
    pages = {line[0] for line in listed if line[4] == "200"}
    crawled.crawl(*pages, max_depth=0)
    summary = imported.api.import_(tmp_path / "second.warc.gz", tmp_path / "first.warc.gz")

    assert set(imported.column("SELECT url FROM pages")) == pages
    assert summary.pages == len(pages) > 100
    assert (summary.damaged, set(summary.skipped)) == (0, {"HTTP 404", "another capture of its URL is newer"})
    for query in ["url, title, text FROM pages", "url, rel_val FROM page_scores", "url FROM repository"]:
        assert sorted(imported.rows(f"SELECT {query}")) == sorted(crawled.rows(f"SELECT {query}")) != []


def test_the_workbench_imports_uploads_larger_than_other_forms_allow(project, web, tmp_path):
    video = response(f"{SITE}video", reply(bytes(MAX_UPLOAD_MIB << 20), headers={"Content-Type": "video/<b>"}))
    archive = b"".join([video, capture(SITE, "wicket"), capture(f"{SITE}dull", "nothing"), capture(SITE, "", length=1)])
    with serving(project) as address:
        client = Client(address)
        assert "Choose one or more" in error_beside(client.post("/setup/import"), "archives")
        refused = client.post("/setup/import", files={"archives": ("notes.txt", b"notes")})
        assert error_beside(refused, "archives") == "notes.txt: This is no WARC or WACZ file."

        done = client.post("/setup/import", {"only-relevant": "on"}, {"archives": ("a.warc", archive)})
        assert "Import complete: 1 page and 0 redirects" in words(done, "#messages")
        assert f"a.warc: record 4 ({SITE}) is left out" in words(done, "#messages")
        assert words(done, "#last-import td") == "content type video/<b> 1 not relevant 1"
        assert words(client.get("/monitor"), "#state h2") == "Imported"
        assert words(client.get("/explore/tree"), ".tree .badge") == "imported"
        assert "Path from the imported page" in words(client.get("/inspect/page", url=SITE), "h2")
    assert project.repository() == {SITE}
    assert web.log == []
