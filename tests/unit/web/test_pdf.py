import subprocess
import sys
from datetime import date

import pytest

from crawler.core.records import Link, Metadata
from crawler.web.extract import pdf
from crawler.web.extract.documents import HTML, PDF, is_readable, read_body
from crawler.web.fetch.content_coding import BodyError
from tests.support.pdfs import assemble, draw, make_pdf, stream

URL = "http://a.org/papers/laws.pdf"


def read(body):
    return pdf.read_pdf(body, URL)


def test_paragraphs_are_blocks():
    paragraphs = ["The wicket", "keeper stood at the café.", " ".join(["A long paragraph that wraps."] * 20)] * 4
    assert read(make_pdf(paragraphs[:9])).text.split("\n") == paragraphs[:9]


def test_line_ends():
    paragraphs = ["the wicket\nkeeper played crick-\net", "an off-spinner, an off-\nspinner, Anglo-\nIndian, 20-\nover"]
    expected = "the wicket keeper played cricket\nan off-spinner, an off-spinner, Anglo-Indian, 20-over"
    assert read(make_pdf(paragraphs)).text == expected


def test_headings_double_spacing_columns_and_turned_pages():
    heading = draw("Laws", 50, 700, 20) + draw("of the game", 50, 680)
    double = draw("deep square", 50, 700) + draw("leg", 50, 676)
    columns = draw("first the", 50, 700) + draw("silly", 50, 686) + draw("point", 300, 760)
    turned = b"0 1 -1 0 800 0 cm " + draw("third", 50, 700) + draw("man", 50, 686) + draw("apart", 50, 600)
    text = read(assemble([stream(page) for page in (heading, double, columns, turned)])).text
    assert text.split("\n") == ["Laws", "of the game", "deep square leg", "first the silly point", "third man", "apart"]


def test_title_language_and_links():
    links = ["other.html#x", "mailto:a@b.org", "https://b.org"]
    document = read(make_pdf(["See this", "More"], " Крикет\0\ud800 ", links, "en-GB"))
    assert (document.title, document.language) == ("Крикет \ufffd", "en-gb")
    assert document.links == [Link("http://a.org/papers/other.html", 0, 8), Link("https://b.org/", 0, 8)]


def test_links_past_the_limit_are_counted_in_a_remark():
    document = read(make_pdf(["See these"], links=[f"/{number}" for number in range(20_002)]))
    assert len(document.links) == 20_000
    assert document.remark == "links to more than 20,000 URLs; the last 2 were left out"


@pytest.mark.parametrize(
    ("kind", "url", "lead"),
    [
        ("Application/PDF", "http://a.org/get", b"Warning: a stray line\n"),
        ("", "http://a.org/get", b""),
        (HTML, "http://a.org/get", b"\r\n"),
        ("application/octet-stream", "http://a.org/A.PDF?v=2", b""),
        ("application/force-download", "http://a.org/get?file=a.pdf", b""),
    ],
)
def test_a_pdf_is_known_by_its_bytes(kind, url, lead):
    assert is_readable(kind, url)
    document, found = read_body(lead + make_pdf(["cricket"]), kind, url)
    assert (document.text, document.title, document.language, found) == ("cricket", "", None, PDF)


def test_what_only_claims_to_be_a_pdf():
    assert read_body(b"<html>Please log in", PDF, URL)[1] == HTML
    assert read_body(b"<p>Files start with %PDF-1.7", HTML, URL)[1] == HTML
    with pytest.raises(BodyError, match="not a PDF"):
        read_body(b"PK\3\4", "application/octet-stream", URL)


LOCK = b"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >>" % (b"11" * 32, b"22" * 32)
REFUSED = {
    "encrypted": assemble([stream(draw("secret", 50, 700))], trailer=LOCK),
    "broken": make_pdf(["cricket"])[:200],
    "no text": make_pdf([], "A scan"),
    "more than 5,000 pages": assemble([stream(b"")] * (pdf.MAX_PAGES + 1)),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_refusals(reason):
    with pytest.raises(BodyError, match=reason):
        read(REFUSED[reason])


def test_text_limit(monkeypatch):
    monkeypatch.setattr(pdf, "MAX_CHARACTERS", 1_000)
    with pytest.raises(BodyError, match="more than 1,000 characters"):
        read(make_pdf(["cricket " * 200]))


def test_memory_limit(monkeypatch):
    monkeypatch.setattr(pdf, "MAX_MEMORY", 200 << 20)
    with pytest.raises(BodyError, match="more than 200 MiB"):
        read(assemble([stream(draw("x", 50, 700) * 1_000_000)]))


def test_time_limit(monkeypatch):
    monkeypatch.setattr(pdf, "MAX_SECONDS", 1)
    one_page = assemble([stream(b"q Q " * 5_000_000), *[stream(b"")] * 999])
    every_page = one_page.replace(b"/Contents ", b"/Contents 6 0 R /X ")  # PDFium rebuilds the table of offsets
    with pytest.raises(BodyError, match="more than 1 s"):
        read(every_page)


def test_heavy_libraries_load_only_when_needed():
    code = "import sys; from crawler.web.extract import documents, fingerprints\n"
    code += "print({'pypdfium2', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


OVERPRINTED = {
    rb"[(Prenez le m)-111(\264)444(etro ce soir.)] TJ": "Prenez le métro ce soir.",
    rb"[(le me)444(\264)-111(tro fran)-83(\270)416(cais)] TJ": "le métro français",
    rb"[(garc)416(\270)-83(on au cafe)444(\264)-111( na)28(\250)305(ive)] TJ": "garçon au café naïve",
    rb"(M) Tj 11 2.5 Td (\264) Tj -1.8 -2.5 Td (ETRO) Tj": "MÉTRO",
    rb"(le metro ici) Tj 21.5 0 Td (\264) Tj": "le métro ici",
    rb"(it\264s `x` at 20\260C, a^b ~user) Tj": "it´s `x` at 20°C, a^b ~user",
    rb"/F2 11 Tf [(Mart)28(\001)305(\002nez \003nds)] TJ": "Martínez finds",
    rb"(de\014ne the e\013ect) Tj": "define the effect",
}


@pytest.mark.parametrize("turn", [b"", b"0 1 -1 0 800 0 cm "])
def test_accents_and_ligatures_give_the_word_that_is_seen(turn):
    pages = [stream(turn + b"BT /F1 11 Tf 50 500 Td " + content + b" ET") for content in OVERPRINTED]
    font = b"/F2 << /Subtype /Type1 /BaseFont /Helvetica /Encoding << /Differences [1 /acute /dotlessi /fi] >> >> /F1 3"
    assert read(assemble(pages).replace(b"/F1 3", font)).text.split("\n") == list(OVERPRINTED.values())


def test_running_headers_footers_and_page_numbers_are_boilerplate():
    bodies = ["Bats are willow.", "Balls are cork.", "Stumps are ash.", "Bails are small."]
    pages = [
        draw("Wicket Weekly", 50, 810, 9)
        + draw(f"Law {number}", 50, 760, 16)
        + draw(body, 50, 730)
        + draw("The same on each page.", 50, 400)
        + draw(f"Page {number + 10} of 20", 50, 30, 9)
        for number, body in enumerate(bodies)
    ]
    document = read(assemble(list(map(stream, pages))))
    assert document.text.count("Wicket Weekly") == document.text.count(" of 20") == 4
    expected = [line for n, body in enumerate(bodies) for line in (f"Law {n}", body, "The same on each page.")]
    assert document.content_lines() == expected


def test_properties_come_from_info_and_then_from_xmp():
    info = b"<< /Author (Ann Roe, Jo Doe and Al Poe) /CreationDate (D:20190304120000Z) /ModDate (soon) /Title"
    packet = (
        b'<rdf:RDF xmlns:rdf="r" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/">'
        b'<rdf:Description xmp:CreateDate="2001-01-01"><dc:description><rdf:Alt><rdf:li>%s</rdf:li></rdf:Alt>'
        b"</dc:description><dc:format>%s</dc:format></rdf:Description></rdf:RDF>"
    )
    packets = [packet % (b"On bats", b"application/pdf"), packet % (b"A photograph", b"image/jpeg")]
    streams = [stream(draw("cricket", 50, 700)), *(stream(each, is_packed=True) for each in packets)]
    metadata = read(assemble(streams).replace(b"<< /Title", info)).metadata
    assert metadata == Metadata(date(2019, 3, 4), None, ("Ann Roe", "Jo Doe", "Al Poe"), "On bats")
