"""Other people's test suites, run through our functions.

docs/reference/reading-pages.md gives the reason for each difference.
"""

import base64
import json
import re

import pytest
import webencodings

from crawler.core import urls
from crawler.web.extract.sitemaps import read_sitemap
from crawler.web.extract.tree import markup
from crawler.web.fetch.robots import Robots

URL_DIFFERENCES = {
    # Escapes have one spelling.
    "/a%2fc": "http://example.org/a%2Fc",
    "/a/%2f/c": "http://example.org/a/%2F/c",
    "http://example.com/%3A%3a%3C%3c": "http://example.com/%3A%3A%3C%3C",
    "http://example.com/foo/%2e./%2e%2e/.%2e/%2e.bar": "http://example.com/..bar",
    "http://example.com/foo%41%7a": "http://example.com/fooAz",
    "http://example.com/foo%00%51": "http://example.com/foo%00Q",
    "http://www/foo%2Ehtml": "http://www/foo.html",
    # No resolver takes an empty label.
    "http://./": None,
    "http://../": None,
    "http://foo.09..": None,
}
# Whether invalid Punycode passes depends on the release of Ada. No registry gives out such a name.
BAD_PUNYCODE = re.compile(r"https?://(?:[\w.]+\.xn--pokxncvks|xn--/)", re.IGNORECASE)
# Only the ICANN part of the list counts.
SUFFIX_DIFFERENCES = dict.fromkeys(["uk.com", "example.uk.com", "b.example.uk.com", "a.b.example.uk.com"], "uk.com")


@pytest.fixture
def suites(shared_data):
    return shared_data / "conformance"


def test_robots(suites):
    cases = json.loads((suites / "robots.json").read_text())
    wrong = [
        case["id"]
        for case in cases
        if Robots(base64.b64decode(case["robots_b64"]), case["agent"]).allows(urls.normalise(case["url"]))
        != case["allowed"]
    ]
    assert (len(cases), wrong) == (121, [])


def test_urls(suites):
    cases = [case for case in json.loads((suites / "urltestdata.json").read_text()) if isinstance(case, dict)]
    differences = {}
    for case in cases:
        # We keep web URLs only, and those without login or fragment.
        is_web = case.get("protocol") in ("http:", "https:")
        expected = "{protocol}//{host}{pathname}{search}".format(**case) if is_web else None
        found = urls.normalise(case["input"], case["base"])
        if found != expected and not (found is None and BAD_PUNYCODE.fullmatch(case["input"])):
            differences[case["input"]] = found
    assert (len(cases), differences) == (891, URL_DIFFERENCES)


def registrable(name):
    url = urls.normalise(f"http://{name}/")
    suffix = url and urls.classify_host(host := urls.host_of(url)).suffix
    return ".".join(host.split(".")[-suffix.count(".") - 2 :]) if suffix and suffix != host else None


def test_public_suffixes(suites):
    lines = (suites / "public-suffix.txt").read_text().splitlines()
    cases = [line.split() for line in lines if line and not line.startswith("//")]
    differences = {
        name: registrable(name)
        for name, expected in cases
        if registrable(name) != (None if expected == "null" else urls.ascii_name(expected))
    }
    assert (len(cases), differences) == (78, SUFFIX_DIFFERENCES)


def test_encodings(suites):
    files = b"\n".join(file.read_bytes() for file in (suites / "encoding").glob("*.dat"))
    cases = re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", files, re.DOTALL)
    wrong = []
    for body, label in cases:
        encoding = markup.parse_body(body, "text/html").encoding
        if webencodings.lookup(encoding) != webencodings.lookup(label.decode()):
            wrong.append((body[:200], label, encoding))
    assert (len(cases), wrong) == (82, [])


@pytest.mark.parametrize(
    ("name", "pages", "sitemaps", "last"),
    [
        ("atom.xml", 2, 0, "http://example.org/2003/12/13/atom03.html"),
        ("sitemap.ns.xml", 2, 0, "http://www.example.com/2"),
        ("sitemap.badns.xml", 2, 0, "http://www.example.com/2"),
        ("sitemap.index.xml", 0, 15, "https://example.com/sitemap.jss?portalCode=10570&lang=en"),
        ("sitemap.txt", 2, 0, "http://www.domain.com/page2.html"),
        ("sitemap-with-bom.txt", 2, 0, "http://www.domain.com/page2.html"),
        ("sitemap.txt.gz", 5, 0, "http://www.example.com/catalog?item=83&desc=vacation_usa"),
        ("xmlSitemap.gz", 5, 0, "http://www.example.com/catalog?item=83&desc=vacation_usa"),
    ],
)
def test_sitemaps(suites, name, pages, sitemaps, last):
    found = read_sitemap((suites / "sitemaps" / name).read_bytes(), "http://example.org/sitemap")
    assert (len(found.pages), len(found.sitemaps), (found.pages + found.sitemaps)[-1]) == (pages, sitemaps, last)
