"""Each export, read back by a client that we did not write."""

import datetime
import errno
import http.client
import io
import json
import os
import pty
import re
import types
from unittest.mock import Mock
from xml.etree import ElementTree

import networkx
import pandas
import pyarrow.parquet
import pytest
import rdflib
from rdflib import DCTERMS, SDO, SKOS, URIRef
from rdflib.compare import isomorphic
from warcio.archiveiterator import ArchiveIterator
from warcio.checker import Checker

from crawler import InputError
from crawler.ontology import compiler
from crawler.publish.exports import parquet, warc
from crawler.store.repository.exports import Snapshot
from crawler.web.fetch.responses import Response
from tests.support import hostile_web
from tests.support.hostile_web import (
    BEYOND,
    BROTLI,
    CHUNKED,
    FORGED_RECORD,
    FORMULA,
    FORMULA_TITLE,
    HOME,
    MARKUP,
    MARKUP_TITLE,
    ODD,
    ODD_DOMAIN,
    REPOSITORY,
)
from tests.support.in_process import run
from tests.support.projects import wait_until
from tests.support.servers import html, page

OURS = rdflib.Namespace("https://ontocrawl.example/vocabulary#")
TEXT_FILES = ["x.jsonl", "x.csv", "x.graphml", "x.ttl", "x.nt", "x.rdf", "x.xml", "x.md"]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, postgres):
    with hostile_web.crawled(tmp_path_factory.mktemp("export"), postgres) as (project, _):
        yield project


@pytest.fixture
def export(crawled, tmp_path):
    def write(name, **options):
        crawled.api.export(tmp_path / name, **options)
        return tmp_path / name

    return write


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def urls_in(path):
    return [row["url"] for row in rows_in(path)]


def records_in(path):
    """By URL: the HTTP headers and the body. The file's own record is under None."""
    assert Checker(types.SimpleNamespace(inputs=[str(path)], verbose=False)).process_all() == 0
    found = {}
    with path.open("rb") as file:
        for record in ArchiveIterator(file, check_digests=True):
            found[record.rec_headers["WARC-Target-URI"]] = record.http_headers, record.content_stream().read()
            assert record.digest_checker.passed
    return found


@pytest.mark.parametrize("name", ["x.jsonl", "x.jsonl.gz", "x.parquet"])
def test_pandas_reads_the_pages_exactly(crawled, export, name, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_BYTES", 3_900)
    monkeypatch.setattr(parquet, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(parquet, "_BATCH_BYTES", 1)
    path = export(name)
    frame = pandas.read_parquet(path) if name == "x.parquet" else pandas.read_json(path, lines=True)
    stored = crawled.rows("SELECT DISTINCT url, title, text FROM repository ORDER BY url")
    assert list(zip(frame.url, frame.title, frame.text, strict=True)) == stored
    assert list(frame.url) == REPOSITORY
    home = frame.set_index("url").loc[HOME]
    assert (home.scores, list(home.domains)) == ({"cricket": 2, ODD_DOMAIN: 1}, ["cricket", ODD_DOMAIN])
    assert set(frame.tables_version) == {1}
    if name == "x.parquet":
        assert pyarrow.parquet.read_metadata(path).num_row_groups == 3
        assert pyarrow.parquet.read_schema(path).metadata[b"tables_version"] == b"1"


def test_parquet_columns_are_typed(crawled, export):
    table = pyarrow.parquet.read_table(export("x.parquet"))
    assert {field.name: str(field.type) for field in table.schema if field.type != "string"} == {
        "domains": "list<element: string>",
        "scores": f"struct<cricket: double, {ODD_DOMAIN}: double>",
        "depth": "int32",
        "fetched_at": "timestamp[us, tz=UTC]",
        "tables_version": "int32",
        **dict.fromkeys(["published", "modified"], "date32[day]"),
        **dict.fromkeys(["authors", "reservations", "tags"], "list<element: string>"),
        "labels": f"struct<cricket: string, {ODD_DOMAIN}: string>",
    }
    rows = table.to_pylist()
    stored = dict(crawled.rows("SELECT url, fetched_at FROM pages"))
    assert [row["fetched_at"] for row in rows] == [stored[url] for url in REPOSITORY]
    undated = {"fetched_at": None}
    assert [row | undated for row in rows] == [row | undated for row in rows_in(export("x.jsonl"))]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), BrokenPipeError(), OSError(errno.ENOSPC, "No space")])
def test_parquet_passes_on_a_failed_write(crawled, monkeypatch, fault):
    output = Mock(**{"buffer.isatty.return_value": False, "buffer.write.side_effect": fault})
    monkeypatch.setattr("sys.stdout", output)
    with pytest.raises(InputError if type(fault) is OSError else type(fault)):
        crawled.api.export("-", format="parquet")
    assert output.buffer.write.call_count == 1


def test_csv_holds_no_formula(export):
    frame = pandas.read_csv(export("x.csv")).set_index("url")
    assert list(frame.index) == REPOSITORY
    assert (frame.title[FORMULA], frame.text[FORMULA]) == (f"'{FORMULA_TITLE}", "'@SUM(1) wicket")
    assert (frame.title[MARKUP], frame[f"score_{ODD_DOMAIN}"][MARKUP]) == (MARKUP_TITLE, 1)
    assert frame.text[HOME].count("\n") == 6
    assert set(frame.tables_version) == {1}


@pytest.mark.parametrize("name", TEXT_FILES)
def test_no_text_file_holds_a_control_character(export, name):
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", export(name).read_bytes().decode())


@pytest.mark.parametrize("name", ["x.warc", "x.warc.gz"])
def test_warcio_accepts_the_responses(export, name):
    path = export(name)
    records = records_in(path)
    assert list(records) == [None, *REPOSITORY]
    assert path.read_bytes().startswith(b"\x1f\x8b" if name.endswith(".gz") else b"WARC/1.0\r\n")
    assert b"tables-version: 1\r\n" in records[None][1]
    assert records[CHUNKED][1].decode() == html("wicket in chunks")
    assert records[BROTLI][0]["X-Crawler-Content-Encoding"] == "br"
    assert records[ODD][1].decode() == html(FORGED_RECORD)
    assert (records[ODD][0]["X-Name"], records[ODD][0]["WARC-Type"]) == ("café", None)


def test_each_warc_record_is_valid_http(export):
    with export("x.warc").open("rb") as file:
        records = ArchiveIterator(file, no_record_parse=True)
        blocks = {each.rec_headers["WARC-Target-URI"]: each.raw_stream.read() for each in records}
    for url in REPOSITORY:
        response = http.client.HTTPResponse(types.SimpleNamespace(makefile=lambda _, url=url: io.BytesIO(blocks[url])))
        response.begin()
        assert (response.status, response.reason, response.read()) == (200, "OK", blocks[url].split(b"\r\n\r\n", 1)[1])
    assert blocks[CHUNKED].split(b"\r\n\r\n", 1)[1].decode() == html("wicket in chunks")
    assert blocks[BROTLI].split(b"\r\n\r\n", 1)[1].decode() == html("wicket in brotli")


def test_a_false_or_broken_header_is_set_aside():
    head = b"HTTP/1.1 200\r\nContent-Length: 9\r\nA: b\n\nc\r\nno name: x\r\ncontent-length: 3\r\nContent-Length: 3"
    assert warc.http_message(Response.from_message(HOME, head + b"\r\n\r\nabc"))[0].split(b"\r\n") == [
        *[b"HTTP/1.1 200 OK", b"X-Crawler-Content-Length: 9", b"A: b  c", b"content-length: 3"],
        *[b"X-Crawler-Content-Length: 3", b"", b""],
    ]


def test_a_body_that_cannot_be_decoded_keeps_its_coding():
    message = warc.http_message(Response(HOME, 200, ((b"Content-Encoding", b"zstd"),), b"abc"))
    assert message == (b"HTTP/1.1 200 OK\r\nContent-Encoding: zstd\r\nContent-Length: 3\r\n\r\n", b"abc")


def test_networkx_reads_the_rpag(crawled, export):
    graph = networkx.read_graphml(export("x.graphml"))
    assert list(graph) == REPOSITORY
    assert set(graph.edges(data="hops")) == set(crawled.rows("TABLE rpag_edges"))
    assert graph.edges[HOME, BEYOND]["hops"] == 2
    assert (graph.nodes[MARKUP]["title"], graph.nodes[MARKUP][f"score_{ODD_DOMAIN}"]) == (MARKUP_TITLE, 1)
    assert graph.graph["tables_version"] == 1
    part = networkx.read_graphml(export("x.graphml", min_score=1.5))
    assert (set(part), set(part.edges)) == ({HOME, BEYOND}, {(HOME, BEYOND), (BEYOND, HOME)})


@pytest.mark.parametrize("domain", ["cricket", ODD_DOMAIN])
def test_networkx_reads_an_rpat(crawled, export, domain):
    tree = networkx.read_graphml(export("x.graphml", tree=domain))
    assert networkx.is_arborescence(tree)
    parents = {url: next(tree.predecessors(url), None) for url in tree}
    assert parents == dict(crawled.rows("SELECT url, parent_url FROM rpat WHERE domain = %s", domain))


def test_rdflib_reads_pages_and_their_concepts(export, monkeypatch):
    graphs = [rdflib.Graph().parse(export("x.ttl"))]
    monkeypatch.setattr(compiler, "Loader", None)  # the ontology is read once
    graphs += [rdflib.Graph().parse(export(name)) for name in ("x.nt", "x.rdf")]
    graph = graphs[0]
    for each in graphs:
        each.remove((None, DCTERMS.created, None))
    assert all(isomorphic(graph, each) for each in graphs[1:])
    pages = {str(url): subject for subject, url in graph.subject_objects(DCTERMS.identifier)}
    assert sorted(pages) == REPOSITORY
    minted = "https://ontocrawl.example/domains/cricket#yorker"
    concepts = {"http://sport.example/o#C1", "http://sport.example/o#C2", minted}
    assert set(map(str, graph.objects(URIRef(BEYOND), SDO.mentions))) == concepts
    assert str(graph.value(graph.value(pages[MARKUP], SDO.mentions), SKOS.prefLabel)) == "puck"
    assert str(graph.value(pages[MARKUP], DCTERMS.title)) == MARKUP_TITLE
    assert graph.value(graph.value(URIRef(BEYOND), OURS.score), OURS.relVal).value == 1.5
    assert [each.value for each in graph.objects(None, OURS.tablesVersion)] == [1]


def test_dublin_core_records(export):
    root = ElementTree.parse(export("x.xml")).getroot()
    records = {record.findtext("{*}identifier"): record for record in root}
    assert (list(records), root.get("tables_version")) == (REPOSITORY, "1")
    assert records[MARKUP].findtext("{*}title") == MARKUP_TITLE
    assert records[MARKUP].findtext("{*}description").startswith("puck <script>alert(1)</script>")
    assert [each.text for each in records[BEYOND].findall("{*}subject")] == ["cricket", "Wickets", "bosie", "yorker"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"domain": ODD_DOMAIN}, [HOME, MARKUP]),
        ({"meta_domain": "cricket/in"}, [ODD, BEYOND]),
        ({"meta_domain": "cricket/.AC.in"}, [BEYOND]),
        ({"domain": [ODD_DOMAIN], "meta_domain": ["cricket/ac.in"]}, [HOME, MARKUP, BEYOND]),
        ({"domain": "cricket", "meta_domain": "cricket/ac.in"}, [BEYOND]),
        ({"min_score": 1.5}, [HOME, BEYOND]),
        ({"min_score": 1.5, "domain": ODD_DOMAIN}, []),
        ({"since": datetime.date(2001, 1, 1)}, REPOSITORY),
        ({"since": "2999-01-01 10:00Z"}, []),
    ],
)
def test_filters(export, options, expected):
    assert urls_in(export("x.jsonl", **options)) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"domain": ["cricket", ODD_DOMAIN]},
        {"meta_domain": ("cricket/.AC.in", "cricket/com")},
        {"domain": ODD_DOMAIN, "meta_domain": "cricket/ac.in"},
        {"domain": "cricket", "meta_domain": "cricket/in", "min_score": 1.5},
    ],
)
def test_a_search_has_the_same_filters(crawled, export, options):
    found = sorted(row["url"] for row in crawled.api.search(top=None, **options))
    assert found == urls_in(export("x.jsonl", **options)) != []


def test_a_page_that_joins_later_in_its_run_is_new(project, web, tmp_path):
    """A slow seed brings /a nearer, so that it takes the place of its copy /b."""
    a, b, via, slow, out = f"{HOME}a", f"{HOME}b", f"{HOME}via", "http://slow.example.org/", tmp_path / "x.jsonl"
    web.pages = {HOME: page("wicket", b, via), via: page("dull", a), a: page("wicket twin"), b: page("wicket twin")}
    exports = []

    def after_an_export(_):
        wait_until(lambda: a in project.column("SELECT url FROM pages"))
        exports.append((project.api.export(out)[0]["next_since"], urls_in(out)))
        return page("dull too", a)

    web.pages[slow] = after_an_export
    project.crawl(HOME, slow)
    ((since, first),) = exports
    assert first == [HOME, b]
    project.api.export(out, since=since)
    assert urls_in(out) == [a]


def test_a_page_let_back_in_is_new(crawled, tmp_path):
    project, out = crawled.api, tmp_path / "x.jsonl"
    project.label(HOME, domain="cricket", exclude=True)
    (without,) = project.export(out)
    project.label(HOME, domain="cricket", exclude=False)
    project.export(out, since=without["next_since"], domain=ODD_DOMAIN)
    assert [(row["url"], row["domains"]) for row in rows_in(out)] == [(HOME, ["cricket", ODD_DOMAIN])]
    (back,) = project.export(out, since=without["next_since"])
    assert urls_in(out) == [HOME]
    assert project.export(out, since=back["next_since"])[0]["pages"] == 0


def test_an_export_of_nothing_is_still_valid(export):
    assert pandas.read_parquet(export("x.parquet", min_score=9)).empty
    assert pandas.read_csv(export("x.csv", min_score=9)).empty
    assert not networkx.read_graphml(export("x.graphml", min_score=9))
    assert list(records_in(export("x.warc.gz", min_score=9))) == [None]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("x", {}, "Give --format"),
        ("x", {"format": "json"}, "Did you mean 'jsonl'"),
        ("x.csv", {"domain": "criket"}, "Did you mean 'cricket'"),
        ("x.csv", {"domain": "cricket/in"}, "as a meta-domain"),
        ("x.csv", {"meta_domain": "cricket"}, "not a meta-domain"),
        ("x.csv", {"since": "01/02/2026"}, "not a date"),
        ("x.csv", {"min_score": float("nan")}, "Give a number"),
        ("x.csv", {"exclude_reserved": ["noarchive", "no-ai"]}, "Did you mean 'noai'"),
        ("x.tar.gz", {"format": "markdown"}, "Markdown goes into a folder"),
        ("x" * 300, {"format": "markdown"}, "name too long"),
        ("x.csv", {"tree": "cricket"}, "Only GraphML"),
        ("x.graphml", {"tree": "cricket", "domain": ODD_DOMAIN}, "holds only pages of cricket"),
        ("x.csv", {"left": "gone.csv"}, "Give --since too"),
        ("x.csv", {"left": "gone.xlsx", "since": "2001-01-01"}, "must end in .tsv"),
        ("x.csv", {"left": "-", "since": "2001-01-01"}, "a file of its own"),
        ("x.parquet.gz", {}, "compressed already"),
        ("", {"format": "csv"}, "cannot write this file"),
    ],
)
def test_bad_input_writes_nothing(export, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        export(name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["x.jsonl.gz", "x.parquet", "x.warc", "x.ttl", "x.zip"])
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failure_half_way_leaves_the_old_file(export, tmp_path, monkeypatch, name, fault):
    good, stream = export(name).read_bytes(), Snapshot._stream

    def failing(*arguments):
        yield next(stream(*arguments))
        raise fault

    monkeypatch.setattr(Snapshot, "_stream", failing)
    with pytest.raises((KeyboardInterrupt, InputError)):
        export(name)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, good)]


def test_no_binary_format_goes_to_a_terminal(crawled):
    ours, theirs = pty.openpty()
    try:
        with pytest.raises(InputError, match="A terminal cannot show warc"):
            crawled.api.export(os.ttyname(theirs), format="warc")
    finally:
        os.close(ours)
        os.close(theirs)


def test_the_command_keeps_its_summary_out_of_a_pipe(crawled, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)  # its handler would outlast the test
    result = run(crawled, "export", "--format", "jsonl", "--out", "-", "--domain", ODD_DOMAIN)
    assert [json.loads(line)["url"] for line in result.stdout.splitlines()] == [HOME, MARKUP]
    assert "Wrote 2 pages" in result.stderr


def test_a_repository_that_changes(project, web, tmp_path, monkeypatch, caplog):
    """One story, since each crawl is slow: no responses, then a refresh during an export, then a rescore."""
    same, edited, new, late = (f"{HOME}{name}" for name in ("same", "edited", "new", "late"))
    web.pages = {HOME: page("wicket", same, edited, late), same: page("wicket same"), edited: page("wicket one")}
    web.pages |= {new: page("wicket new"), late: page("googly")}
    export, out = project.api.export, tmp_path / "x.jsonl"
    with pytest.raises(InputError, match="nothing to export yet"):
        export(out)
    project.crawl(HOME, keep_responses=False)
    (result,) = export(tmp_path / "x.warc")
    assert (result["pages"], result["without_response"]) == (0, 3)
    assert "3 of 3 pages lack a stored response" in caplog.text
    ((last_fetch,),) = project.rows("SELECT max(fetched_at) FROM pages")
    assert export(out, since=last_fetch + datetime.timedelta(microseconds=1))[0]["pages"] == 0

    def after_a_crawl(*arguments, stream=Snapshot._stream):
        web.pages[edited] = page("wicket two", new)
        project.set(keep_responses=True).api.crawl(refresh=True)
        return stream(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Snapshot, "_stream", after_a_crawl)
        (before,) = export(out)
    assert [row["text"] for row in rows_in(out)][1:] == ["wicket one", "wicket same"]
    assert export(tmp_path / "x.warc")[0]["without_response"] == 0
    assert records_in(tmp_path / "x.warc")[same][1].decode() == html("wicket same")
    (after,) = export(out, since=before["next_since"])
    assert urls_in(out) == [edited, new]

    (project.path / "cricket.csv").write_text("term,weight\nwicket,1\ngoogly,1\n")
    project.api.rescore()
    export(out, since=after["next_since"])
    assert [(row["url"], row["tables_version"]) for row in rows_in(out)] == [(late, 2)]
    assert export(tmp_path / "x.warc")[0]["without_response"] == 1
