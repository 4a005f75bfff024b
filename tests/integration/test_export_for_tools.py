"""What replay tools, triple stores, catalogues and corpus builders need of an export. One crawl serves all of it."""

import codecs
import csv
import datetime
import gzip
import io
import json
import uuid
import zipfile
from xml.etree import ElementTree

import brotli
import networkx
import pyarrow.parquet
import pyoxigraph
import pytest
import yaml
import zstandard
from markdown_it import MarkdownIt

from crawler.core.urls import key_of
from crawler.publish.exports.page_files import file_name
from crawler.store.repository.exports import Snapshot
from tests.integration.test_export import records_in, rows_in
from tests.integration.test_oai import LIST, ask, harvest, next_second
from tests.support.in_process import run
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

SCRIPTED = f"{SITE}scripted"
ARTICLE, UNARCHIVED = f"{SITE}News/Caf%C3%A9-opens", f"{SITE}unarchived"
ARTICLE_HTML = """<title>--- "Yes": #1 &lt;b&gt; [a](b) \\</title><html lang="en-US-utf-8">
<nav><a href="/">Home</a> <a href="/dull">Switch site</a></nav>
<main><h1>The café opens</h1><p>The wicket by the café is open again, as <a href="../dull">the notice</a> says.</p>
<h2>Prices</h2><ul><li>Tea is *free* today</li><li>Cake &lt;script&gt; is not</li></ul>
<table><tr><th>Day</th><th>Hours</th></tr><tr><td>Monday</td><td>9 | 17</td></tr></table></main>"""
DECLARED = {
    "published": datetime.date(2020, 2, 29),
    "modified": datetime.date(2021, 3, 1),
    "authors": ["=Ann <Lee>", "Bo Ek"],
    "description": "@All about it",
    "site_name": "+Sport",
    "canonical_url": f"{SITE}cafe[1]",
}
RESERVED = ["noai", "tdm-reservation"]


def declare(project, url, reservations, **metadata):
    """Stored directly, so that these tests do not depend on how pages are read."""
    project.api.sql("UPDATE _page SET reservations = %s WHERE url = %s", [reservations, url], write=True)
    for name, value in metadata.items():
        project.api.sql(f"UPDATE _content SET {name} = %s WHERE id = %s", [value, key_of(url)], write=True)


def site():
    pages = {url: page(f"wicket number {number}") for number, url in enumerate([*ODD_URLS, f"{SITE}folder/"])}
    for coding, encode in CODINGS.items():
        headers = {"Content-Encoding": coding, "Content-MD5": "stale"}
        pages[CODED[coding]] = reply(encode(html(f"wicket in {coding}").encode()), headers=headers)
    pages |= {url: redirect(target, status) for url, (status, target) in REDIRECTS.items()}
    pages |= {
        ARTICLE: reply(ARTICLE_HTML),
        UNARCHIVED: page('A wicket falls as <a href="/dull">the rules</a> say it does.'),
    }
    pages[SCRIPTED] = reply("<script>location.replace('/old')</script>")
    pages[f"{SITE}to-unarchived"] = redirect(UNARCHIVED)
    return pages | {f"{SITE}astray": redirect("/dull"), f"{SITE}dull": page("dull")}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, postgres):
    with Web() as web:
        web.pages = site()
        web.pages[SITE] = page("wicket", *web.pages)
        database = {"url": postgres, "schema": f"test_{uuid.uuid4().hex}"}
        project = ProjectFixture(tmp_path_factory.mktemp("tools") / "project", database, web.url)
        project.crawl(SITE)
        declare(project, ARTICLE, RESERVED, **DECLARED)
        declare(project, UNARCHIVED, ["noarchive"])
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
    found = {url: (int(head.get_statuscode()), head["Location"]) for url, head in heads.items()}
    assert found == REDIRECTS | {SCRIPTED: (302, f"{SITE}old")}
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


def test_a_warc_leaves_out_noarchive_pages_and_carries_other_reservations(crawled, tmp_path, caplog):
    (result,) = crawled.api.export(tmp_path / "x.warc")
    assert (result["pages"], result["without_response"]) == (len(crawled.repository()) - 1, 1)
    assert caplog.messages == ["Left out 1 page marked noarchive, since no response of such a page is kept."]
    assert UNARCHIVED not in records_in(tmp_path / "x.warc")
    assert (tmp_path / "x.warc").read_bytes().count(b"\r\nOntocrawl-Reservations: noai, tdm-reservation\r\n") == 1


def test_rows_end_with_the_new_columns_of_the_view(crawled, export):
    new = ["main_text", *DECLARED, "reservations"]
    stored = crawled.api.sql(f"SELECT {', '.join(new)} FROM pages WHERE level = 0 ORDER BY url")
    table = pyarrow.parquet.read_table(export("x.parquet"))
    assert table.column_names[-11:] == ["tables_version", *new, "tags", "labels"]
    assert table.select(new).to_pylist() == list(stored)

    (row,) = (row for row in rows_in(export("x.jsonl")) if row["url"] == ARTICLE)
    assert list(row) == table.column_names
    assert (row["published"], row["authors"], row["reservations"]) == ("2020-02-29", DECLARED["authors"], RESERVED)
    assert row["text"] == "Home Switch site\n" + row["main_text"]

    with export("x.csv").open(newline="", encoding="utf-8-sig") as file:
        cells = {row["url"]: list(row.items())[-12:-3] for row in csv.DictReader(file)}
    as_text = ["2020-02-29", "2021-03-01", "'=Ann <Lee>; Bo Ek", "'@All about it", "'+Sport", f"{SITE}cafe[1]"]
    expected = [row["text"], row["main_text"], *as_text, "noai; tdm-reservation"]
    assert cells[ARTICLE] == list(zip(["text", *new], expected, strict=True))
    assert {value for _, value in cells[SITE][2:]} == {""}

    node = networkx.read_graphml(export("x.graphml")).nodes[ARTICLE]
    assert (node["published"], node["reservations"]) == ("2020-02-29", "noai; tdm-reservation")


@pytest.mark.parametrize("source", ["file", "oai"])
def test_dublin_core_says_what_the_page_declares(crawled, export, source):
    if source == "file":
        root = ElementTree.parse(export("x.xml"))
    else:
        root = ask(crawled, "verb=ListRecords&metadataPrefix=oai_dc")
    records = {
        record.findtext("{*}identifier"): [(each.tag.partition("}")[2], each.text) for each in record]
        for record in root.iterfind(".//{*}dc")
    }
    assert [pair for pair in records[ARTICLE] if pair[0] not in ("title", "subject", "type", "format")] == [
        *[("creator", "=Ann <Lee>"), ("creator", "Bo Ek"), ("description", "@All about it"), ("publisher", "+Sport")],
        *[("date", "2020-02-29"), ("identifier", ARTICLE), ("language", "en-us"), ("relation", f"{SITE}cafe[1]")],
        *[("rights", "noai"), ("rights", "tdm-reservation")],
    ]
    assert "date" not in dict(records[SITE])


@pytest.mark.parametrize("name", ["x.ttl", "x.nt", "x.rdf"])
def test_rdf_says_what_the_page_declares(export, name):
    store = triple_store(export(name))
    said = {(p.value.rpartition("/")[2], str(o)) for p, o in store.query(f"SELECT ?p ?o {{ <{ARTICLE}> ?p ?o }}")}
    a_date = "^^<http://www.w3.org/2001/XMLSchema#date>"
    assert said >= {
        *[("issued", f'"2020-02-29"{a_date}'), ("modified", f'"2021-03-01"{a_date}'), ("language", '"en-us"')],
        *[("creator", '"Bo Ek"'), ("description", '"@All about it"'), ("publisher", '"+Sport"')],
        *[("url", f"<{SITE}cafe%5B1%5D>"), ("rights", '"noai"'), ("rights", '"tdm-reservation"')],
    }
    assert len(list(store.query("SELECT * { ?page <http://purl.org/dc/terms/issued> ?date }"))) == 1


def test_harvesters_are_given_a_record_whose_metadata_has_changed(crawled):
    ask(crawled, LIST)
    mark = next_second()
    declare(crawled, UNARCHIVED, ["noarchive"], site_name="Renamed")
    crawled.api.rescore()
    assert [name[-16:] for name, _ in harvest(crawled, f"&from={mark}")] == [f"{key_of(UNARCHIVED) % 2**64:016x}"]


@pytest.mark.parametrize(
    ("names", "left_out"),
    [
        ("all", {ARTICLE, UNARCHIVED}),
        ("NoAI", {ARTICLE}),
        (["noarchive"], {UNARCHIVED}),
        ("noarchive, tdm-reservation", {ARTICLE, UNARCHIVED}),
    ],
)
def test_pages_with_reservations_can_be_left_out(crawled, export, names, left_out):
    assert {row["url"] for row in rows_in(export("x.jsonl", exclude_reserved=names))} == crawled.repository() - left_out


@pytest.mark.parametrize("name", ["x.csv", "x.warc", "x.graphml", "x.nt", "x.xml", "x.md"])
def test_every_format_leaves_them_out(crawled, tmp_path, monkeypatch, name):
    monkeypatch.setattr("signal.signal", lambda *_: None)  # its handler would outlast the test
    result = run(crawled, "export", "--out", str(tmp_path / name), "--exclude-reserved", "all")
    assert "Left out 2 pages with reservations" in result.stderr
    assert f"Wrote {len(crawled.repository()) - 2} pages" in result.stdout
    assert b"The caf" not in (written := (tmp_path / name).read_bytes())
    assert ARTICLE.encode() not in written.replace(f'href="{ARTICLE}'.encode(), b"").replace(
        f"]({ARTICLE}".encode(), b""
    )


def test_every_format_carries_tags_and_labels(crawled, export):
    url, tags = CODED["zstd"], ["=réad", "later"]
    crawled.api.label(url, domain="cricket", relevant=True, tags=tags[1])
    crawled.api.label(url, domain="hockey", relevant=False)
    crawled.api.label(f"{SITE}old", tags=tags[0])  # which redirects to it
    labels = {"cricket": "relevant", "hockey": "irrelevant"}

    for rows in (rows_in(export("x.jsonl")), pyarrow.parquet.read_table(export("x.parquet")).to_pylist()):
        found = {row["url"]: (row["tags"], row["labels"]) for row in rows}
        assert (found[url], found[SITE]) == ((tags, labels), ([], dict.fromkeys(labels)))
    head = split(files_in(export("corpus", format="markdown"))[file_name(url)])[0]
    assert (head["tags"], head["labels"]) == (tags, labels)
    with export("x.csv").open(newline="", encoding="utf-8-sig") as file:
        (row,) = (row for row in csv.DictReader(file) if row["url"] == url)
    flat = {"tags": "=réad; later", "label_cricket": "relevant", "label_hockey": "irrelevant"}
    assert dict(list(row.items())[-3:]) == flat | {"tags": "'=réad; later"}
    assert networkx.read_graphml(export("x.graphml")).nodes[url].items() >= flat.items()
    for name in ("x.ttl", "x.rdf"):
        triples = triple_store(export(name)).query(f"SELECT ?p ?o {{ <{url}> ?p ?o }}")
        assert {(p.value.rpartition("/")[2], o.value.rpartition("/")[2]) for p, o in triples} >= {
            *(("keywords", tag) for tag in tags),
            *[("vocabulary#labelledRelevant", "cricket"), ("vocabulary#labelledIrrelevant", "hockey")],
        }
    assert "<dc:subject>=réad</dc:subject><dc:subject>later</dc:subject>" in export("x.xml").read_text()
    fields = f'Ontocrawl-Tags: ["=réad", "later"]\r\nOntocrawl-Labels: {json.dumps(labels)}\r\n'
    assert fields.encode() in export("x.warc").read_bytes()


def test_a_csv_file_suits_excel_and_a_compressed_one_is_exact(crawled, export, caplog):
    long = "=" + 'é"🏏' * 9_000
    declare(crawled, CODED["br"], [], description=long)
    try:
        data, exact = export("x.csv").read_bytes(), gzip.decompress(export("x.csv.gz").read_bytes())
    finally:
        declare(crawled, CODED["br"], [], description=None)
    assert (data[:7], exact[:4]) == (codecs.BOM_UTF8 + b"url,", b"url,")
    cut, whole = (list(csv.reader(io.StringIO(each.decode("utf-8-sig")))) for each in (data, exact))
    assert max(len(cell.encode("utf-16-le")) for row in cut for cell in row) <= 2 * 32_767
    pairs = [pair for rows in zip(cut, whole, strict=True) for pair in zip(*rows, strict=True)]
    assert [(one[:9], other) for one, other in pairs if one != other] == [(f"'{long[:8]}", f"'{long}")]
    assert [message[:25] for message in caplog.messages] == ["The text of 1 page is cut"]


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def split(text):
    """The front matter, parsed, and the Markdown."""
    head, _, body = text.removeprefix("---\n").partition("\n---\n")
    return yaml.safe_load(head), body


def test_markdown_has_a_file_for_each_page_with_its_fields(crawled, export):
    files = files_in(export("corpus", format="markdown"))
    assert {split(text)[0]["url"] for text in files.values()} == crawled.repository()
    assert file_name(ARTICLE).startswith("site.example.com/news-café-opens-")
    (row,) = (row for row in pyarrow.parquet.read_table(export("x.parquet")).to_pylist() if row["url"] == ARTICLE)
    del row["text"], row["main_text"]
    assert split(files[file_name(ARTICLE)])[0] == row | {"fetched_at": row["fetched_at"].replace(microsecond=0)}
    with zipfile.ZipFile(export("x.zip")) as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == files
        assert export("x.md").read_text() == "".join(files[name] + "\n" for name in archive.namelist())


def test_markdown_keeps_the_structure_of_the_main_text(export):
    files, parser = files_in(export("corpus", format="markdown")), MarkdownIt().enable("table")
    article, unarchived = (parser.render(split(files[file_name(url)])[1]) for url in (ARTICLE, UNARCHIVED))
    parts = ["<h1>The café opens</h1>", "<h2>Prices</h2>", f'<a href="{SITE}dull">the notice</a>', "<td>9 | 17</td>"]
    parts += ["<li>Tea is *free* today</li>", "<li>Cake &lt;script&gt; is not</li>"]
    assert [part for part in parts if part not in article] == []
    assert "Switch site" not in article
    assert f'<a href="{SITE}dull">the rules</a>' in unarchived


def test_markdown_replaces_only_what_an_export_wrote_to_the_folder(export, tmp_path, monkeypatch, caplog):
    folder = export("corpus", format="markdown")
    first = files_in(folder)
    mine = {"notes.md": "mine", "site.example.com/a-copy.md": first[file_name(ARTICLE)]}
    for name, text in mine.items():
        (folder / name).write_text(text)
    assert files_in(export("corpus", format="markdown", since="2999-01-01")) == first | mine

    def failing(*arguments, stream=Snapshot._stream):
        yield next(stream(*arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Snapshot, "_stream", failing)
        for name in ("corpus", "new"):
            with pytest.raises(KeyboardInterrupt):
                export(name, format="markdown")
    assert (files_in(folder), list(tmp_path.iterdir())) == (first | mine, [folder])

    del first[file_name(ARTICLE)]
    assert files_in(export("corpus", format="markdown", exclude_reserved="noai")) == first | mine
    assert "Removed 1 page that an earlier export wrote" in caplog.text
