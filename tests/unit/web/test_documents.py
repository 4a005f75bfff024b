import gzip
import subprocess
import sys
import time
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.web.extract.documents import HTML, PLAIN, XHTML, is_readable, read_body, read_response
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.responses import LONGEST_WAIT, Response

URL = "http://a.org/page"


def response(*headers, body=b"<p>x", status=200):
    return Response(URL, status, tuple(tuple(header.split(b": ", 1)) for header in headers), body)


@pytest.mark.parametrize("kind", ["TEXT/HTML ; charset=x", "text/html, text/html", XHTML, PLAIN, "", "html", "*/*"])
def test_readable_types(kind):
    assert is_readable(kind)


@pytest.mark.parametrize("kind", ["image/png", "text/css", "application/json", "application/octet-stream"])
def test_other_types(kind):
    assert not is_readable(kind, URL)
    with pytest.raises(BodyError, match=f"content type {kind}"):
        read_body(b"<p>x", kind, URL)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (b"\n <!DOCTYPE  HTML><p>x", HTML),
        (b"<?xml version='1.0'?>\n<html>", HTML),
        (b"<H2>x</H2>", HTML),
        ("<html>x".encode("utf-16"), HTML),
        (b"<alice> hello", PLAIN),
        (b"words", PLAIN),
        (b"", PLAIN),
    ],
)
def test_a_missing_type_is_sniffed(body, kind):
    assert read_body(body, "", URL)[1] == kind


@pytest.mark.parametrize("kind", ["", PLAIN, HTML])
def test_binary_is_not_text(kind):
    with pytest.raises(BodyError, match="not text"):
        read_body(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, kind, URL)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_plain_text_has_paragraphs_and_no_markup(end):
    body = "wicket\nkeeper\n \n\n<b>next</b>\n".replace("\n", end).encode()
    assert read_body(body, PLAIN, URL)[0].text == "wicket keeper\n<b>next</b>"


def test_xhtml_closes_its_empty_elements():
    body = b'<html><head><script src="a/b"/><title/></head><body><div hidden=""/><noscript/>a<br/>b</body></html>'
    assert read_body(body, XHTML, URL)[0].text == "a\nb"


def test_a_query_goes_out_in_the_charset_of_its_page():
    body = "<a href='/é?q=é&r=&#1076;#é'>x</a>".encode("cp1252")
    assert (
        read_body(body, "text/html; charset=latin1", URL)[0].links[0].url == "http://a.org/%C3%A9?q=%E9&r=%26%231076%3B"
    )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([b"NOINDEX"], (True, False)),
        ([b"noarchive", b"nofollow"], (False, True)),
        ([b"OntoCrawl: none"], (True, True)),
        ([b"googlebot: noindex, nofollow"], (False, False)),
        ([b"googlebot: noindex", b"nofollow"], (False, True)),
        ([b"googlebot: noindex, ontocrawl: nofollow"], (False, True)),
        ([b"noindex, googlebot: noarchive, nofollow"], (True, False)),
        ([b"unavailable_after: Friday, 25 Jun 2100 15:00:00 GMT, nofollow"], (False, True)),
        ([b"max-image-preview:none, \xff\0"], (False, False)),
    ],
)
def test_x_robots_tag(values, expected):
    document, _ = read_response(response(*(b"X-Robots-Tag: " + value for value in values)))
    assert (document.noindex, document.nofollow) == expected


def test_headers_and_markup_combine():
    headers = b"Content-Encoding: gzip", b"Content-Language: fr", b"X-Robots-Tag: all"
    document, kind = read_response(response(*headers, body=gzip.compress(b"<meta name=robots content=noindex>x")))
    assert (document.text, document.language, document.noindex, kind) == ("x", "fr", True, HTML)


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(
    st.lists(st.binary(max_size=5) | st.sampled_from([b"<title>", b"<a href=?", b">", b"\0", b"\xed\xa0\x80"])),
    st.sampled_from([b"", b"text/html", b"text/plain", XHTML.encode()]),
    st.sampled_from([b"utf-8", b"utf-16", b"x-user-defined", b"iso-2022-jp", b"macintosh", b"windows-874", b"\xff\0"]),
    st.binary(max_size=5),
)
def test_every_field_is_storable(pieces, kind, charset, language):
    headers = b"Content-Type: " + kind + b";charset=" + charset, b"Content-Language: " + language
    try:
        document, _ = read_response(response(*headers, body=b"".join(pieces)))
        fields = [document.title, document.text, document.language or "", *(link.url for link in document.links)]
    except BodyError as error:
        fields = [str(error)]
    assert b"\0" not in "".join(fields).encode()


def test_header_bytes_are_cleaned():
    assert response(b"Server: first", b"SERVER: a\xff\0b").header("server") == "a\ufffdb"


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        (b"../b c#x", "http://a.org/b%20c"),
        (b"/caf\xe9", "http://a.org/caf%E9"),
        ("//bücher.example/é".encode(), "http://xn--bcher-kva.example/%C3%A9"),
        (b"ftp://a.org/", None),
        (b" ", None),
    ],
)
def test_location(location, expected):
    assert response(b"Location: " + location, status=302).location == expected


@pytest.mark.parametrize(
    ("value", "seconds"),
    [(b"120", 120), (b"9" * 400, LONGEST_WAIT), (b"Fri, 31 Dec 9999 23:59:59 GMT", LONGEST_WAIT)]
    + [(value, 0) for value in (b"-5", b"nan", b"", b"Wed, 21 Oct 2015 07:28:00 GMT", b"1 Jan 99999999999 0:0")],
)
def test_retry_after(value, seconds):
    assert response(b"Retry-After: " + value).retry_after == seconds


def test_retry_after_as_a_date(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_000_000_000)
    assert response(b"Retry-After: " + formatdate(1_000_000_090, usegmt=True).encode()).retry_after == 90


CAPPED = """
import gzip, resource, brotli, zstandard
from crawler.web.fetch.content_coding import BodyError, decompress
from crawler.web.extract.documents import read_body
from crawler.web.extract.sitemaps import read_sitemap

resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
MIB, URL = 1 << 20, "http://a.org/"

def page(markup, kind="text/html"):
    read_body(markup.encode(), kind, URL)

def each(piece, count):
    return "".join(map(piece.format, range(count)))

def brotli_bomb():
    packer = brotli.Compressor(quality=1)
    return b"".join(packer.process(bytes(MIB)) for _ in range(1_100)) + packer.finish()

try:
    {}
    print("read")
except BodyError as error:
    print(error)
"""
HOSTILE = {
    "gzip bomb": ("decompress(gzip.compress(bytes(MIB)) * 5_000, 'gzip')", "larger than 20 MiB"),
    "brotli bomb": ("decompress(brotli_bomb(), 'br')", "larger than 20 MiB"),
    "zstd bomb": ("decompress(zstandard.compress(bytes(MIB)) * 5_000, 'zstd')", "larger than 20 MiB"),
    "gzip members": ("decompress(gzip.compress(b'x') * 9_999 + bytes(19 * MIB), 'gzip')", "read"),
    "sitemap bomb": ("read_sitemap(gzip.compress(b'<urlset>'.ljust(MIB)) * 5_000, URL)", "larger than 50 MiB"),
    "sitemap of openings": ("read_sitemap(b'<urlset>' + b'<loc><![CDATA[<loc ' * 500_000, URL)", "read"),
    "tags": ("page('<br>' * 5_000_000)", "more than 1,000,000 tags"),
    "nesting": ("page('<div>' * 300_000)", "nested too deeply"),
    "ignored end tags": ("page('<span><div></span></div>' * 200_000)", "nested too deeply"),
    "end tags in comments": ("page('<div title=\"></div>\"><!--</div>-->' * 220_000)", "nested too deeply"),
    "nesting in svg": ("page('<svg><style>' + '<g></x>' * 400_000)", "nested too deeply"),
    "nesting of void tags in svg": ("page('<svg>' + '<input></x>' * 400_000)", "nested too deeply"),
    "nesting outside a select": ("page('<optgroup></x>' * 400_000)", "nested too deeply"),
    "drawing": ("page('<svg>' + '<g><path d=\"M0 0\"/></g>' * 20_000)", "read"),
    "nesting in noscript": ("page('<noscript><a href=x>' + '<div>' * 300_000)", "nested too deeply"),
    "unclosed formatting": ("page(each('<p><b id={}>x', 40_000))", "reopened more than 500,000"),
    "long unclosed link": ("page('<p><a href=' + 'x' * 800_000 + '>' + '<p>x' * 90_000)", "reopened more than 500,000"),
    "attributes": ("page('<p ' + each('a{}=\">\" ', 400_000) + '>')", "more than 1,000 attributes"),
    "attributes merged": ("page(each('<body a{}>', 90_000))", "more than 1,000 attributes"),
    "attributes in all": ("page(('<br ' + each('a{} ', 100) + '>') * 40_000)", "more than 1,000,000 attributes"),
    "names": ("page(each('<br data-{}=\"\">', 200_000))", "more than 20,000 different names"),
    "text astray": ("page('<table>' + 'some text<!---->' * 900_000)", "read"),
    "searches of open elements": ("page('<span>' * 300_000 + '<li></li>' * 300_000)", "nested too deeply"),
    "copies that fill the memory": (
        "page(each('<b id={}>', 99) + '<p>' + each('<i id={}>', 99) + '<p>x' * 900_000)",
        "to parse",
    ),
    "huge table": ("page('<table>' + '<tr><td>a</td><td>b</td></tr>' * 30_000)", "read"),
    "old-fashioned page": ("page('<font size=2>x' * 2_000 + '<ul>' + '<li><p><b>x' * 5_000)", "read"),
    "options": ("page('<select>' + '<option>x' * 60_000)", "read"),
    "nested menus": ("page('<nav>' * 2_000 + '<br>' * 10_000)", "read"),
    "comments": ("page('<!-- x -->y' * 200_000)", "read"),
    "one word": ("page('x' * 20 * MIB)", "read"),
    "one link": ("page('<a href=' + '%41' * 6 * MIB + '>')", "read"),
    "blank refresh": ("page('<meta http-equiv=refresh content=\"0' + ' ' * 9 * MIB + '\">')", "read"),
    "blank text": ("page('\\n' + ' ' * 9 * MIB + '\\n' * MIB, 'text/plain')", "read"),
    "open XHTML": ("page('<a ' + '/ ' * MIB, 'application/xhtml+xml')", "read"),
}


@pytest.mark.parametrize("case", HOSTILE)
def test_hostile_input_under_caps_on_memory_and_time(case):
    call, outcome = HOSTILE[case]
    assert outcome in subprocess.check_output([sys.executable, "-c", CAPPED.format(call)], text=True)
