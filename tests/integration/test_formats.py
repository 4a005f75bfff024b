"""Documents under generic types, pages that send their reader on, and pages that need a browser."""

import gzip

from crawler.web.extract.documents import PDF, WORD
from crawler.web.extract.word import OLE_START
from tests.support.pdfs import make_pdf
from tests.support.servers import in_turn, page, reply
from tests.support.word_files import make_docx, make_zip, paragraph

SITE = "http://site.example.com"
GENERIC = "application/octet-stream"


def file(body, kind, **headers):
    return reply(body, headers={"Content-Type": kind} | {k.replace("_", "-"): v for k, v in headers.items()})


def test_documents_are_found_under_generic_types_and_other_files_are_not_downloaded(project, web):
    def endless(start):
        def parts(_):  # a client that waited for the rest would time out
            yield file(start, GENERIC, Content_Length=10_000_000)
            web.closing.wait(60)

        return parts

    files = {
        "/a": file(make_pdf(["wicket a"]), GENERIC, Content_Disposition='attachment; filename="report.pdf"'),
        "/b": file(gzip.compress(make_pdf(["wicket b"])), "binary/octet-stream", Content_Encoding="gzip"),
        "/c": file(make_pdf(["wicket c"]), "text/csv", Content_Disposition="inline; filename*=UTF-8''r%C3%A9.PDF"),
        "/d.docx": file(make_docx(paragraph("wicket d")), WORD),
        "/e": file(make_docx(paragraph("wicket e")), "application/force-download"),
        "/f.docx": file(make_docx(paragraph("wicket f")), "application/xml"),
        "/old.doc": file(OLE_START + bytes(600), "application/msword"),
        "/program": endless(b"\x7fELF" + bytes(60)),
        "/sheet": endless(make_zip({"[Content_Types].xml": "", "xl/workbook.xml": ""})),
    }
    web.pages |= {SITE + path: answer for path, answer in files.items()} | {f"{SITE}/": page("puck", *files)}
    project.crawl(SITE)
    found = project.rows("SELECT text, content_type FROM pages WHERE text LIKE 'wicket%' ORDER BY url")
    assert found == [(f"wicket {name}", PDF if name in "abc" else WORD) for name in "abcdef"]
    states = project.urls()
    assert states[f"{SITE}/old.doc"] == "skipped: Word document in the old .doc format"
    assert states[f"{SITE}/program"] == states[f"{SITE}/sheet"] == f"skipped: content type {GENERIC}"

    (project.path / "report.docx").write_bytes(make_docx(paragraph("wicket")))
    assert project.run("score", "report.docx", f"{SITE}/e").stdout.count("wicket") >= 2


def test_a_page_that_only_sends_its_reader_on_costs_no_tolerance(project, web):
    web.pages |= {
        f"{SITE}/": reply("<title>Notes</title><script>location.href='/home';</script>"),
        f"{SITE}/home": page("wicket home", "/moved", "/loop"),
        f"{SITE}/moved": reply("<meta http-equiv=refresh content='0; url=/new'>"),
        f"{SITE}/new": page("wicket new"),
        f"{SITE}/loop": reply("<script>location.replace('/back')</script>"),
        f"{SITE}/back": reply("<script>location.replace('/loop')</script>"),
    }
    assert project.crawl(SITE, tolerance=0).ending == "complete"
    assert project.rows("SELECT url, depth FROM pages ORDER BY 1") == [(f"{SITE}/home", 0), (f"{SITE}/new", 1)]
    assert "redirect loop" in project.urls()[f"{SITE}/back"] + project.urls()[f"{SITE}/loop"]
    assert "wicket" in project.run("score", SITE).stdout

    web.pages[f"{SITE}/"] = page("wicket again")
    project.api.crawl(refresh_all=True)
    assert f"{SITE}/" in project.repository()


def test_refresh_all_asks_again_for_a_file_that_was_skipped_for_its_generic_type(project, web):
    web.pages[f"{SITE}/"] = in_turn(file(bytes(100), GENERIC), file(make_pdf(["wicket"]), GENERIC))
    project.crawl(SITE)
    assert project.repository() == set()
    project.api.crawl(refresh_all=True)
    assert project.repository() == {f"{SITE}/"}


def test_the_summary_counts_pages_that_need_rendering(project, web):
    web.pages |= {
        f"{SITE}/": page("wicket<script src=/menu.js></script>", "/app"),
        f"{SITE}/app": reply("<div id=root></div><script src=/app.js></script>"),
    }
    printed = project.set(seeds=[SITE]).run("crawl").stdout
    assert "1 page arrived empty and needs rendering" in printed
    assert "empty_pages = true" in printed
    assert project.urls()[f"{SITE}/app"] == "fetched: needs rendering"
    assert project.api.status().diagnosis.needing_rendering == 1
