"""Documents under generic types, pages that send their reader on, and pages that need a browser."""

import gzip

from crawler.web.extract.documents import PDF, WORD
from crawler.web.extract.word import OLE_START
from tests.support.pdfs import make_pdf
from tests.support.servers import page, reply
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
