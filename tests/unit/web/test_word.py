from datetime import date

import pytest

from crawler.core.records import Metadata
from crawler.web.extract import word
from crawler.web.extract.documents import HTML, WORD, read_body
from crawler.web.extract.interstitials import interstitial
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.responses import Response
from tests.support.word_files import NAMESPACES, make_docx, make_zip, paragraph, relationships, run

URL = "http://a.org/papers/get"
CORE = """<p xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:t="http://purl.org/dc/terms/">
<dc:title>Laws &lt;/title> &amp; lore</dc:title><dc:creator>Ann Roe; Doe, Jo</dc:creator>
<dc:subject>On bats</dc:subject>
<t:created>2019-03-04T10:00:00Z</t:created><t:modified>2020-01-02T10:00:00Z</t:modified></p>"""
REPORT = make_docx(
    f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr>{run("Menu")}</w:p>'
    f'<w:p><w:hyperlink r:id="r0">{run("Home")}</w:hyperlink></w:p>'
    f'<w:p>{run("The wic")}{run("ket")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
    f'<w:p>{run("one")}<w:r><w:br w:type="page"/></w:r>{run("two")}<w:del>{run("gone")}</w:del></w:p>'
    f'<w:p><w:fldSimple w:instr="HYPERLINK &quot;http://b.org/&quot;">{run("field")}</w:fldSimple></w:p>'
    f"<w:tbl><w:tr><w:tc>{paragraph('bat')}</w:tc><w:tc>{paragraph('&lt;ball>')}</w:tc></w:tr></w:tbl>",
    {
        "word/_rels/document.xml.rels": relationships(("hyperlink", "other.html")),
        "word/footnotes.xml": f'<w:footnotes {NAMESPACES}><w:footnote w:id="2">{paragraph("A note.")}</w:footnote>'
        "</w:footnotes>",
        "word/styles.xml": f'<w:styles {NAMESPACES}><w:docDefaults><w:lang w:val="en-GB"/></w:docDefaults></w:styles>',
        "docProps/core.xml": CORE,
    },
)


def test_text_links_and_properties():
    document, kind = read_body(REPORT, WORD, URL)
    lines = [line.replace("[1]", "").strip() for line in document.main_text.split("\n")]
    assert lines == ["Menu", "Home", "The wicket", "one", "two", "field", "bat", "<ball>", "A note."]
    links = {link.url: document.text[link.start : link.end] for link in document.links}
    assert links == {"http://a.org/papers/other.html": "Home", "http://b.org/": "field"}
    assert (kind, document.title, document.language) == (WORD, "Laws </title> & lore", "en-gb")
    assert document.metadata == Metadata(date(2019, 3, 4), date(2020, 1, 2), ("Ann Roe", "Doe, Jo"), "On bats")


def test_its_html_keeps_headings_and_tables():
    html = word.word_html(REPORT)
    assert html.startswith("<h1>Menu</h1>")
    assert "<td><p>bat</p></td>" in html


@pytest.mark.parametrize("kind", ["", HTML, "application/octet-stream"])
def test_it_is_known_by_its_bytes(kind):
    assert read_body(make_docx(paragraph("The quokka report.")), kind, URL)[0].text == "The quokka report."


def test_no_other_file_is_read(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    entity = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    picture = '<w:r><w:pict><v:imagedata xmlns:v="urn:schemas-microsoft-com:vml" r:id="r0"/></w:pict></w:r>'
    main = f"{entity}<w:document {NAMESPACES}><w:body><w:p>{run('seen&e;')}{picture}</w:p></w:body></w:document>"
    parts = {"word/document.xml": main, "word/_rels/document.xml.rels": relationships(("image", secret.as_uri()))}
    assert word.word_html(make_docx("", parts)) == "<p>seen</p>"


REFUSED = {
    "is encrypted": lambda: word.OLE_START + "EncryptedPackage".encode("utf-16-le"),
    "old .doc format": lambda: word.OLE_START + "WordDocument".encode("utf-16-le"),
    "is broken": lambda: REPORT[:-200],
    "has no text": lambda: make_docx("<w:p/>"),
    "not a Word document": lambda: make_zip({"xl/workbook.xml": "<a/>"}),
    "more than 1,000,000 tags": lambda: make_docx("<w:p/>" * 1_000_000),
    "unpacks to more than 30 MiB": lambda: make_docx(" " * word.MAX_XML_BYTES),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_refusals(reason):
    with pytest.raises(BodyError, match=reason):
        read_body(REFUSED[reason](), WORD, URL)


def test_time_limit(monkeypatch):
    monkeypatch.setattr(word, "MAX_SECONDS", 1)
    with pytest.raises(BodyError, match="more than 1 s"):
        word.read_word(make_docx(paragraph("x") * 150_000), URL)


def test_a_short_document_is_no_interstitial():
    body = make_docx(
        paragraph("The site is down for maintenance."), {"docProps/core.xml": "<p><title>Maintenance</title></p>"}
    )
    response = Response(URL, 200, ((b"Content-Type", WORD.encode()),), body)
    assert interstitial(response, read_body(body, WORD, URL)[0]) is None
