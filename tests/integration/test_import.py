"""`import`: archives become pages by the way that fetched ones take."""

import gzip
import itertools
import random
import re
import zipfile
from datetime import UTC, datetime

import pytest

from crawler import InputError, TablesChangedError
from tests.support.in_process import run
from tests.support.pdfs import make_pdf
from tests.support.servers import html, page, redirect, reply
from tests.support.warcs import capture, members, record, response, write_wacz, write_warc

SITE = "http://example.org/"
SNAPSHOT = [
    "SELECT * FROM pages ORDER BY url",
    "SELECT * FROM page_scores ORDER BY url, domain",
    "SELECT * FROM urls ORDER BY url",
    "SELECT * FROM links ORDER BY 1, 2",
]


@pytest.fixture
def warc(tmp_path):
    numbers = itertools.count()
    return lambda *records: write_warc(tmp_path / f"{next(numbers)}.warc.gz", *records)


def texts(project):
    rows = project.rows("SELECT url, text, extract(year FROM fetched_at AT TIME ZONE 'UTC')::integer FROM pages")
    return {url.removeprefix(SITE): (text.partition("\n")[0], year) for url, text, year in rows}


def snapshot(project, *more):
    return [project.rows(query) for query in [*SNAPSHOT, *more]]


def test_a_mixed_archive_gives_its_pages_with_no_request_and_a_second_import_changes_nothing(project, web, warc):
    project.set(deny_patterns=["denied"], render={"hosts": ["example.org"], "browser": "no-such-browser"})
    long_text = gzip.compress(html("wicket cut " + random.Random(0).randbytes(9_000).hex(" ", 4)).encode())
    archive = warc(
        record("warcinfo", None),
        record("response", "dns:example.org", b"example.org. 300 IN A 192.0.2.1"),
        capture(SITE, "wicket home", "/moved", "/new", date="2019-05-06T07:08:09.5Z"),
        capture(f"{SITE}dull", "nothing"),
        capture("http://127.0.0.1/", "puck local", "/private"),
        response(f"{SITE}hidden", page("wicket hidden", headers={"X-Robots-Tag": "noindex"})),
        response(f"{SITE}paper", reply(make_pdf(["puck paper"]), headers={"Content-Type": "application/pdf"})),
        response(f"{SITE}cut", reply(long_text[:5_000], headers={"Content-Encoding": "gzip"}), truncated="length"),
        response(f"{SITE}moved", redirect("/again")),
        response(f"{SITE}again", redirect("/dull", 301)),
        response(f"{SITE}tracker", redirect("/pixel")),
        response(f"{SITE}gone", reply(status=404)),
        response(f"{SITE}logo", reply(b"\x89PNG", headers={"Content-Type": "image/png"})),
        response(f"{SITE}bomb", reply(gzip.compress(bytes(30 << 20), 1), headers={"Content-Encoding": "gzip"})),
        capture(f"{SITE}denied", "wicket denied"),
        capture(f"{SITE}form", "wicket posted", record_id="<urn:posted>"),
        record("request", f"{SITE}form", b"POST /form HTTP/1.1\r\n\r\n", concurrent_to="<urn:posted>"),
        record("request", f"{SITE}head", b"HEAD /head HTTP/1.1\r\n\r\n", record_id="<urn:head>"),
        response(f"{SITE}head", reply(), concurrent_to="<urn:head>"),
        capture(f"{SITE}broken", "wicket broken", length=20),
    )
    shown = []
    summary = project.api.import_(archive, on_progress=shown.append)

    assert (summary.ending, summary.pages, summary.redirects, summary.damaged) == ("complete", 6, 3, 1)
    assert summary.skipped == {
        "answer to a POST or other request that is no GET": 2,
        **dict.fromkeys(["HTTP 404", "content type image/png", "larger than 20 MiB", "matches deny_patterns"], 1),
    }
    assert shown[-1].bytes_in_all == archive.stat().st_size
    assert project.repository() == {SITE, f"{SITE}paper", f"{SITE}cut", "http://127.0.0.1/"}
    assert project.rows("SELECT DISTINCT depth, predecessor_url FROM pages") == [(0, None)]
    captured_at = datetime(2019, 5, 6, 7, 8, 9, 500_000, UTC)
    assert project.column("SELECT fetched_at FROM pages WHERE url = %s", SITE) == [captured_at]
    assert project.api.explain(f"{SITE}moved").url == f"{SITE}dull"
    urls = project.urls()
    assert [urls[SITE + name].partition(":")[0] for name in ("new", "pixel")] == ["queued", "parked"]
    assert urls[f"{SITE}cut"] == "fetched: truncated in the archive"
    assert urls["http://127.0.0.1/private"] == "skipped: private address; see allow_private"
    assert web.log == web.tunnels == []

    history = ("SELECT * FROM builds", "SELECT * FROM page_versions", "SELECT * FROM history ORDER BY 1, 2, 3")
    before = snapshot(project, *history)
    printed = run(project, "import", str(archive)).stdout
    assert "Import complete: 0 pages and 0 redirects" in printed
    assert re.search(r"no newer than what the repository has seen +9\n", printed)
    assert "Left out 1 damaged record." in printed
    assert snapshot(project, *history) == before


def test_the_newest_capture_wins_in_any_order_and_with_any_workers(new_project, warc, tmp_path):
    head = page("").partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
    zipped = reply(gzip.compress(html("wicket shared").encode()), headers={"Content-Encoding": "gzip"})
    whole = page("wicket in three segments")
    segment = {"segment_origin_id": "<urn:first>"}
    records = [
        *(capture(f"{SITE}often", f"wicket of {year}", year=year) for year in (2018, 2022, 2020)),
        *(capture(f"{SITE}tie", f"wicket {word}") for word in ("one", "two")),
        response(f"{SITE}tie", redirect("/often")),
        response(f"{SITE}original", zipped, payload_digest="sha1:AAA", record_id="<urn:original>", year=2015),
        record("revisit", f"{SITE}original", reply(status=304), payload_digest="sha1:AAA", year=2021),
        record("revisit", f"{SITE}by-digest", head, payload_digest="sha1:AAA", truncated="length"),
        record("revisit", f"{SITE}by-id", refers_to="<urn:original>"),
        record("revisit", f"{SITE}by-date", refers_to_target_uri=f"{SITE}original", refers_to_date="2015-01-01T00:00Z"),
        record("revisit", f"{SITE}orphan", head, payload_digest="sha1:BBB"),
        response(f"{SITE}long", whole[:90], segment_number=1, record_id="<urn:first>"),
        record("continuation", f"{SITE}long", whole[90:130], segment_number=2, **segment),
        record(
            "continuation", f"{SITE}long", whole[130:], segment_number=3, segment_total_length=len(whole), **segment
        ),
        response(f"{SITE}partial", whole[:130], segment_number=1),
        capture(f"{SITE}spoilt", "wicket once good", year=2019),
        response(f"{SITE}spoilt", reply(b"\x1f\x8b\x08 no gzip", headers={"Content-Encoding": "gzip"}), year=2021),
        response(f"{SITE}spoilt", page("Wait", headers={"cf-mitigated": "challenge"}), year=2022),
        response(f"{SITE}spoilt", reply(status=404), year=2023),
        capture(f"{SITE}left", "wicket left", year=2019),
        response(f"{SITE}left", redirect("/often"), year=2021),
        *(capture(f"{SITE}{n}", random.Random(n).randbytes(150).hex(), f"/{n * 7}", "/left") for n in range(220)),
    ]
    first, second = new_project(), new_project()
    summary = first.api.import_(warc(*records))
    records.reverse()
    parts = {"a.warc.gz": b"".join(members(records[0::3])), "b.warc": b"".join(records[1::3])}
    wacz = write_wacz(tmp_path / "both.wacz", parts, zipfile.ZIP_DEFLATED)
    assert second.api.import_(warc(*records[2::3]), wacz, workers=2).skipped == summary.skipped

    assert snapshot(first) == snapshot(second)
    found = {name: text for name, text in texts(first).items() if not name.isdigit()}
    assert found.pop("tie")[0].startswith("wicket")
    assert found == {
        "often": ("wicket of 2022", 2022),
        "original": ("wicket shared", 2021),
        **dict.fromkeys(["by-digest", "by-id", "by-date"], ("wicket shared", 2020)),
        "long": ("wicket in three segments", 2020),
        "spoilt": ("wicket once good", 2019),
    }
    assert summary.skipped["revisit whose original is in none of these files"] == 1
    assert summary.skipped["a segment of it is in none of these files"] == 1


def test_a_stored_page_gives_way_only_to_a_newer_capture_and_keeps_its_history_and_labels(project, web, warc):
    web.pages |= {SITE: page("wicket live", "/live"), f"{SITE}live": page("wicket linked")}
    project.crawl(SITE)
    names = ("changed", "same", "moved")
    project.api.import_(warc(*(capture(SITE + name, f"wicket {name}", "/far", year=2019) for name in names)))
    project.api.label(f"{SITE}changed", domain="cricket", relevant=True)
    older = warc(*(capture(SITE + name, "wicket stale", year=2010) for name in ("live", *names)))
    newer = warc(
        capture(f"{SITE}changed", "wicket anew"),
        capture(f"{SITE}same", "wicket same", "/far"),
        response(f"{SITE}moved", redirect("/same")),
    )
    summary = project.api.import_(newer, older)

    assert (summary.pages, summary.redirects) == (1, 1)
    assert summary.skipped == {"no newer than what the repository has seen": 4, "same as the stored page": 1}
    found = texts(project)
    assert (found["changed"], found["same"]) == (("wicket anew", 2020), ("wicket same", 2020))
    assert found["live"][0] == "wicket linked"
    assert project.column("SELECT depth FROM pages WHERE url = %s", f"{SITE}live") == [1]
    versions = project.column("SELECT split_part(text, E'\\n', 1) FROM page_versions ORDER BY 1")
    assert versions == ["wicket changed", "wicket moved"]
    assert project.rows("SELECT url, relevant FROM labels") == [(f"{SITE}changed", True)]

    project.set(seeds=[]).api.import_(older)  # the seed's pages would leave, but the archive has this one
    assert project.repository() == {SITE + name for name in ("changed", "same", "live")}
    assert project.api.import_(warc(capture(f"{SITE}live", "wicket later", year=datetime.now(UTC).year + 1))).pages == 1


def test_part_of_a_page_replaces_only_another_part(project, web, warc):
    web.pages[f"{SITE}live"] = page("wicket whole")
    project.crawl(f"{SITE}live")
    project.api.import_(warc(capture(f"{SITE}part", "wicket first part", year=2018, truncated="length")))
    archive = warc(
        capture(f"{SITE}live", "wicket", date=datetime.now(UTC).isoformat(), truncated="disconnect"),
        capture(f"{SITE}both", "wicket whole", year=2019),
        capture(f"{SITE}both", "wicket", truncated="length"),
        capture(f"{SITE}part", "wicket later part", truncated="length"),
    )
    summary = project.api.import_(archive)

    assert summary.skipped == {"truncated, and a whole page of its URL is known": 2}
    found = {name: text for name, (text, _) in texts(project).items()}
    assert found == {"live": "wicket whole", "both": "wicket whole", "part": "wicket later part"}
    assert project.api.import_(archive).pages == 0

    project.set(seeds=[]).api.import_(archive)  # the seed would leave, but the archive has it too
    assert project.column("SELECT reachable FROM pages WHERE url = %s", f"{SITE}live") == [True]


def test_only_relevant_pages_are_kept_and_a_crawl_without_seeds_goes_on_from_them(project, web, warc):
    archive = warc(
        capture(SITE, "wicket", "/bridge"),
        capture(f"{SITE}bridge", "nothing", "/beyond"),
        capture(f"{SITE}dull", "bat", "/unwanted"),
        response(f"{SITE}first", redirect("/second")),
        response(f"{SITE}second", redirect("/")),
        response(f"{SITE}idle", redirect("/dull")),
    )
    with pytest.raises(InputError, match="no seeds"):
        project.api.crawl()
    summary = project.api.import_(archive, only_relevant=True)
    assert summary.skipped == {"not relevant": 2, "redirect to no relevant page": 1}
    redirected = {f"{SITE}first": "redirected", f"{SITE}second": "redirected"}
    assert project.urls() == {SITE: "fetched", f"{SITE}bridge": "queued"} | redirected

    with pytest.raises(InputError, match="Every stored page was imported"):
        project.api.tolerance()
    web.pages |= {f"{SITE}bridge": page("nothing", "/beyond"), f"{SITE}beyond": page("puck")}
    assert project.crawl(max_pages=2).ending == "complete"
    assert web.requested() == [f"{SITE}bridge", f"{SITE}beyond"]
    assert project.rows("SELECT depth FROM pages JOIN repository USING (url) ORDER BY url") == [(0,), (2,)]
    rows = project.api.tolerance()[:2]
    assert [(row["fetched"], row["found"], row["recommended"]) for row in rows] == [(1, 0, False), (2, 1, True)]

    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\nbat,1\n")
    with pytest.raises(TablesChangedError):
        project.api.import_(archive)
    assert project.api.check()
    assert project.api.rescore(dry_run=True) == project.api.rescore()
    assert project.api.import_(archive, only_relevant=True).pages == 1
    assert project.repository() == {SITE, f"{SITE}beyond", f"{SITE}dull"}
    assert project.urls()[f"{SITE}idle"] == "redirected"

    newer, older = warc(capture(f"{SITE}was", "nothing")), warc(capture(f"{SITE}was", "wicket once", year=2010))
    assert [project.api.import_(each, only_relevant=True).pages for each in (newer, older)] == [0, 0]
    assert project.api.import_(older).pages == 1


def test_imported_pages_outlast_a_refresh_and_a_restore_but_not_forget(project, web, warc, tmp_path):
    archive = warc(*(capture(SITE + name, f"wicket {name}") for name in "abc"), capture("http://other.org/", "puck"))
    project.set(allow_hosts=["example.org"]).api.import_(archive)
    web.pages |= {f"{SITE}a": page("wicket a"), f"{SITE}b": page("wicket now"), f"{SITE}c": page("wicket c")}
    assert project.api.crawl(refresh=True).changed == 1
    project.api.forget(f"{SITE}c")
    project.api.db_backup(tmp_path / "backup")
    project.api.db_reset()
    project.api.db_restore(tmp_path / "backup")
    project.set(tolerance=1)  # paths are worked out again

    assert project.api.import_(archive).skipped == {
        "no newer than what the repository has seen": 2,
        **{"forgotten": 1, "host is not in allow_hosts": 1},
    }
    assert project.rows("SELECT text, depth FROM pages ORDER BY url") == [("wicket a", 0), ("wicket now", 0)]


def test_an_exported_crawl_imports_as_the_same_pages_and_scores(new_project, web, tmp_path):
    latin = reply(html("wicket café", "/").encode("cp1252"), headers={"Content-Type": "text/html; charset=cp1252"})
    web.pages |= {
        f"{SITE}robots.txt": reply("User-agent: *\nContent-Signal: ai-train=no", headers={"Content-Type": None}),
        SITE: page("wicket wicket puck", "/old", "/zipped", "/paper", head="<title>Home</title>"),
        f"{SITE}old": redirect("/latin", 301),
        f"{SITE}latin": latin,
        f"{SITE}zipped": reply(gzip.compress(html("puck zipped").encode()), headers={"Content-Encoding": "gzip"}),
        f"{SITE}paper": reply(make_pdf(["puck paper"]), headers={"Content-Type": "application/pdf"}),
    }
    crawled, imported = new_project(), new_project()
    crawled.crawl(SITE)
    crawled.api.export(tmp_path / "crawl.warc.gz")
    assert imported.api.import_(tmp_path / "crawl.warc.gz").pages == 4

    columns = "url, title, text, main_text, content_type, language, reservations, date_trunc('second', fetched_at)"
    for query in [f"{columns} FROM pages", "* FROM term_hits", "url, domain, rel_val FROM repository", "* FROM links"]:
        assert sorted(imported.rows(f"SELECT {query}")) == sorted(crawled.rows(f"SELECT {query}")) != []
    assert imported.urls() == crawled.urls()
    assert imported.column("SELECT reservations FROM pages")[0]
    assert imported.api.export(tmp_path / "again.warc.gz")[0]["pages"] == 4
    assert crawled.api.import_(tmp_path / "again.warc.gz").pages == 0


def test_pages_that_leave_with_a_seed_are_counted_in_a_warning(project, web, warc, caplog):
    web.pages |= {SITE: page("wicket home", "/far"), f"{SITE}far": page("wicket far")}
    project.crawl(SITE)
    archive = warc(capture(f"{SITE}old", "wicket old"))
    project.set(tolerance=0).api.import_(archive)
    assert "no longer lead" not in caplog.text

    project.set(seeds=[]).api.import_(archive)
    assert "no longer lead to 2 relevant pages" in caplog.text
    assert project.repository() == {f"{SITE}old"}


def test_a_refresh_says_which_imported_pages_it_may_not_request(project, warc):
    project.api.import_(warc(capture("http://127.0.0.1/", "wicket local")))
    assert "1 URL could not be refreshed: private address" in run(project, "crawl", "--refresh").stdout


def test_a_page_can_be_imported_again_once_its_ban_is_lifted(project, warc):
    archive = warc(capture(SITE, "wicket"), response(f"{SITE}old", redirect("/")))
    project.api.import_(archive)
    project.api.forget("example.org")
    project.api.forget("example.org", undo=True)
    assert project.api.import_(archive).skipped == {}
    assert texts(project) == {"": ("wicket", 2020)}
    assert project.repository() == {SITE}


def test_explain_tells_an_imported_page_from_a_seed(project, web, warc):
    web.pages |= {f"{SITE}seed": page("wicket seed"), f"{SITE}next": page("wicket next")}
    project.api.import_(warc(capture(SITE, "wicket", "/next")))
    project.crawl(f"{SITE}seed")
    for name, start in {"": "an imported page", "next": "an imported page", "seed": "a seed"}.items():
        assert f"Path from {start}:" in run(project, "explain", SITE + name).stdout


@pytest.mark.parametrize("name", ["whole.warc.gz", "deflated.wacz"])
def test_damage_that_costs_the_rest_of_a_file_says_how_much(project, tmp_path, caplog, name):
    parts = [capture(SITE, "wicket"), *[record("metadata", SITE, random.Random(0).randbytes(200_000))] * 3]
    path, data = tmp_path / name, b"".join(parts)
    if name.endswith("wacz"):
        packed = write_wacz(path, {"a.warc": data}, zipfile.ZIP_DEFLATED).read_bytes()
    else:
        packed = gzip.compress(data)
    path.write_bytes(packed[:300_000] + b"\xff" * 100_000 + packed[400_000:])
    summary = project.api.import_(path)

    assert (summary.pages, summary.damaged) == (1, 1)
    assert 230_000 < summary.lost_bytes < 400_000
    assert f"{summary.lost_bytes:,} bytes after the damage could not be read" in summary.in_words
    assert f"no record can be read from its last {summary.lost_bytes:,} bytes" in caplog.text
