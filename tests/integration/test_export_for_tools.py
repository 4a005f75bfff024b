"""What replay tools, triple stores and catalogues need of an export. One crawl serves all of it."""

import gzip
import uuid

import brotli
import pyoxigraph
import pytest
import zstandard

from tests.integration.test_export import records_in
from tests.support.projects import ProjectFixture
from tests.support.servers import Web, html, page, redirect, reply

SITE = "http://site.example.com/"
CODINGS = {
    "zstd": zstandard.compress,
    "br": brotli.compress,
    "gzip, br": lambda body: brotli.compress(gzip.compress(body)),
}
CODED = {coding: f"{SITE}coded{number}" for number, coding in enumerate(CODINGS)}
ODD_URLS = [SITE + path for path in ["a[1]", "100%", "?a|b|", "?a%7Cb|", "?a%7Cb%7C", "?q={x}^`\\", "50%", "50%25"]]
REDIRECTS = {
    f"{SITE}old": (301, f"{SITE}older"),
    f"{SITE}older": (307, CODED["zstd"]),
    f"{SITE}folder": (308, f"{SITE}folder/"),
}


def site():
    pages = {url: page(f"wicket number {number}") for number, url in enumerate([*ODD_URLS, f"{SITE}folder/"])}
    for coding, encode in CODINGS.items():
        headers = {"Content-Encoding": coding, "Content-MD5": "stale"}
        pages[CODED[coding]] = reply(encode(html(f"wicket in {coding}").encode()), headers=headers)
    pages |= {url: redirect(target, status) for url, (status, target) in REDIRECTS.items()}
    return pages | {f"{SITE}astray": redirect("/dull"), f"{SITE}dull": page("dull")}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, postgres):
    with Web() as web:
        web.pages = site()
        web.pages[SITE] = page("wicket", *web.pages)
        database = {"url": postgres, "schema": f"test_{uuid.uuid4().hex}"}
        project = ProjectFixture(tmp_path_factory.mktemp("tools") / "project", database, web.url)
        project.crawl(SITE)
        yield project
        project.close()


@pytest.fixture
def export(crawled, tmp_path):
    def write(name, **options):
        crawled.api.export(tmp_path / name, **options)
        return tmp_path / name

    return write


def test_a_warc_has_decoded_bodies(export):
    records = records_in(export("x.warc.gz"))
    for coding, url in CODED.items():
        headers, body = records[url]
        assert body.decode() == html(f"wicket in {coding}")
        assert (headers["Content-Encoding"], headers["X-Crawler-Content-Encoding"]) == (None, coding)
        assert (headers["Content-Length"], headers["Content-MD5"]) == (str(len(body)), None)


def test_a_warc_has_each_redirect_that_leads_to_one_of_its_pages(export):
    heads = {url: head for url, (head, _) in records_in(export("x.warc")).items() if url and head["Location"]}
    assert {url: (int(head.get_statuscode()), head["Location"]) for url, head in heads.items()} == REDIRECTS
    assert list(records_in(export("x.warc", min_score=9))) == [None]


def triple_store(path):
    store = pyoxigraph.Store()
    store.load(path=path)
    return store


@pytest.mark.parametrize("name", ["x.ttl", "x.nt", "x.rdf"])
def test_oxigraph_finds_each_page_under_an_iri_of_its_own(crawled, export, name):
    found = triple_store(export(name)).query("SELECT ?url ?page { ?page <http://purl.org/dc/terms/identifier> ?url }")
    iris = {url.value: iri.value for url, iri in found}
    assert iris.keys() == crawled.repository() > set(ODD_URLS)
    assert len(set(iris.values())) == len(iris)
    assert [iris[SITE + path] for path in ["a[1]", "100%", "50%25"]] == [
        SITE + path for path in ["a%5B1%5D", "100%25", "50%25"]
    ]
