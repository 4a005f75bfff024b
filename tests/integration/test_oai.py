"""OAI-PMH, as the Sickle harvester and the protocol's text see it."""

import datetime
import http.server
import re
import threading
import time
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import pytest
from sickle import Sickle

from crawler import InputError
from crawler.commands.report.export import oai_response
from crawler.commands.workspace import Workspace
from crawler.core.urls import key_of
from crawler.publish.oai import provider, requests
from tests.support import hostile_web
from tests.support.hostile_web import BEYOND, FORMULA, HOME, MARKUP, MARKUP_TITLE, ODD_DOMAIN, REPOSITORY
from tests.support.projects import wait_until
from tests.support.servers import page

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:sickle")

NAMESPACE = "crawl.example.org"
LIST = "verb=ListIdentifiers&metadataPrefix=oai_dc"


@pytest.fixture(autouse=True)
def _short_lists(monkeypatch):
    monkeypatch.setattr(provider, "LIST_LENGTHS", dict.fromkeys(provider.LIST_LENGTHS, 3))


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, postgres):
    """FORMULA is forgotten before any harvest."""
    with hostile_web.crawled(tmp_path_factory.mktemp("oai"), postgres) as (project, _):
        project.set(oai={"namespace": NAMESPACE}).api.forget(FORMULA)
        yield project


@pytest.fixture(scope="module")
def base_url(crawled):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(urlsplit(self.path).query)

        def do_POST(self):
            self.answer(self.rfile.read(int(self.headers["Content-Length"])).decode())

        def answer(self, query):
            body = oai_response(Workspace(crawled.path), parse_qsl(query, keep_blank_values=True), url)
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/xml; charset=utf-8\r\n\r\n" + body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/oai"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield url
        server.shutdown()


def name_of(url):
    return requests.identifier(NAMESPACE, key_of(url))


def ask(project, query):
    """Parsed strictly, which Sickle does not do."""
    pairs = parse_qsl(query, keep_blank_values=True)
    return ElementTree.fromstring(oai_response(Workspace(project.path), pairs, "http://localhost/oai"))


def harvest(project, query="", first=None):
    """Each record's identifier, and whether it is deleted."""
    answer, found = ask(project, LIST + query) if first is None else first, []
    for _ in range(20):
        found += [(each.findtext("{*}identifier"), "status" in each.attrib) for each in answer.findall(".//{*}header")]
        if not (token := answer.findtext(".//{*}resumptionToken")):
            return found
        answer = ask(project, f"verb=ListIdentifiers&resumptionToken={token}")
    pytest.fail("the list does not end")


def next_second():
    time.sleep(1.01 - time.time() % 1)
    return f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}"


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_sickle_uses_all_six_verbs(base_url, method):
    sickle = Sickle(base_url, http_method=method, timeout=60)
    about = sickle.Identify()
    assert (about.baseURL, about.adminEmail, about.deletedRecord) == (base_url, "curator@example.org", "persistent")
    assert [each.metadataPrefix for each in sickle.ListMetadataFormats()] == ["oai_dc"]

    records = list(sickle.ListRecords(metadataPrefix="oai_dc"))
    assert sorted(each.header.identifier for each in records) == sorted(map(name_of, REPOSITORY))
    assert [each.header.identifier for each in records if each.deleted] == [name_of(FORMULA)]
    assert {*(each.metadata["identifier"][0] for each in records if not each.deleted), FORMULA} == set(REPOSITORY)
    assert about.earliestDatestamp <= min(each.header.datestamp for each in records)

    specs = {each.setName: each.setSpec for each in sickle.ListSets()}
    assert list(specs) == ["cricket", ODD_DOMAIN]
    assert re.fullmatch(r"[A-Za-z0-9_.!~*'()-]+", specs[ODD_DOMAIN])
    headers = sickle.ListIdentifiers(metadataPrefix="oai_dc", set=specs[ODD_DOMAIN])
    expected = {name_of(HOME): list(specs.values()), name_of(MARKUP): [specs[ODD_DOMAIN]]}
    assert {each.identifier: each.setSpecs for each in headers} == expected
    assert sickle.GetRecord(identifier=name_of(MARKUP), metadataPrefix="oai_dc").metadata["title"] == [MARKUP_TITLE]


def test_a_forgotten_page_leaves_only_a_header(crawled):
    answer = ask(crawled, f"verb=GetRecord&metadataPrefix=oai_dc&identifier={name_of(FORMULA)}")
    (header,) = answer.find(".//{*}record")
    assert (header.get("status"), header.findtext("{*}setSpec")) == ("deleted", "cricket")
    assert not re.search("formula|hyperlink", ElementTree.tostring(answer, "unicode"), re.IGNORECASE)


def test_tokens_count_repeat_and_end(crawled):
    answer, seen = ask(crawled, "verb=ListRecords&metadataPrefix=oai_dc"), []
    for _ in range(3):
        token = answer.find(".//{*}resumptionToken")
        seen.append((token.get("cursor"), token.get("completeListSize"), bool(token.text)))
        if token.text:
            answer, again = (ask(crawled, f"verb=ListRecords&resumptionToken={token.text}") for _ in range(2))
            assert ElementTree.tostring(answer[2]) == ElementTree.tostring(again[2])
    assert seen == [("0", "7", True), ("3", "7", True), ("6", "7", False)]
    assert len(harvest(crawled, "&set=cricket")) == 6


def test_dates_are_inclusive_at_both_granularities(crawled):
    stamp = ask(crawled, f"verb=GetRecord&metadataPrefix=oai_dc&identifier={name_of(BEYOND)}").findtext(
        ".//{*}datestamp"
    )
    moment, record = datetime.datetime.fromisoformat(stamp), (name_of(BEYOND), False)
    for form, step in [("%Y-%m-%dT%H:%M:%SZ", datetime.timedelta(seconds=1)), ("%Y-%m-%d", datetime.timedelta(1))]:
        assert record in harvest(crawled, f"&from={moment:{form}}&until={moment:{form}}")
        assert record not in harvest(crawled, f"&from={moment + step:{form}}")
        assert record not in harvest(crawled, f"&until={moment - step:{form}}")
    assert len(harvest(crawled, "&from=0001-01-01&until=9999-12-31")) == 7


@pytest.mark.parametrize(
    ("code", "query"),
    [
        *[("badVerb", query) for query in ["", "verb=", "verb=identify", "verb=Identify&verb=Identify"]],
        ("badArgument", "verb=Identify&<%00%1b>=1"),
        ("badArgument", "verb=ListRecords"),
        ("badArgument", "verb=GetRecord&metadataPrefix=oai_dc"),
        ("badArgument", 'verb=GetRecord&metadataPrefix=oai_dc&identifier=a"b'),
        ("badArgument", "verb=GetRecord&metadataPrefix=oai_dc&identifier=100%25"),
        *[
            ("badArgument", f"{LIST}&{more}")
            for more in [
                *["metadataPrefix=oai_dc", "resumptionToken=x", "set=", "set=a b", "from=2026-02-30", "until=2026"],
                *["from=2026-01-01T00:00:00", "from=2026-01-02&until=2026-01-01"],
                "from=2026-01-01&until=2027-01-01T00:00:00Z",
            ]
        ],
        ("badResumptionToken", "verb=ListSets&resumptionToken=x"),
        ("badResumptionToken", 'verb=ListRecords&resumptionToken="<%00'),
        ("badResumptionToken", f"verb=ListRecords&resumptionToken={'9' * 18}_{'0' * 16}_1_1_1_"),
        ("badResumptionToken", f"verb=ListRecords&resumptionToken=1_{'0' * 16}_1_1_1_~00"),
        ("cannotDisseminateFormat", "verb=ListRecords&metadataPrefix=marc21"),
        ("cannotDisseminateFormat", f"verb=GetRecord&metadataPrefix=marc21&identifier={name_of(HOME)}"),
        ("idDoesNotExist", f"verb=GetRecord&metadataPrefix=oai_dc&identifier={name_of(hostile_web.TUNNEL)}"),
        ("idDoesNotExist", "verb=ListMetadataFormats&identifier=oai:other:1"),
        ("noMetadataFormats", f"verb=ListMetadataFormats&identifier={name_of(FORMULA)}"),
        *[("noRecordsMatch", f"{LIST}&{more}") for more in ["set=golf", "set=~00", "until=2001-01-01"]],
    ],
)
def test_errors(crawled, code, query):
    _, request, error = ask(crawled, query)
    assert error.get("code") == code
    assert bool(request.attrib) == (code not in ("badVerb", "badArgument"))


def test_before_the_first_crawl(project):
    codes = [ask(project, query)[2].get("code") for query in ["verb=ListSets", f"{LIST}&set=cricket", LIST]]
    assert codes == ["noSetHierarchy", "noSetHierarchy", "noRecordsMatch"]
    assert ask(project, "verb=Identify").findtext(".//{*}adminEmail").endswith(".invalid")


def test_identify_describes_the_identifiers(crawled):
    about = ask(crawled, "verb=Identify").find(".//{http://www.openarchives.org/OAI/2.0/oai-identifier}oai-identifier")
    *parts, sample = (each.text for each in about)
    assert parts == ["oai", NAMESPACE, ":"]
    assert sample in map(name_of, REPOSITORY)


def test_a_repository_has_its_own_namespace_through_reset_and_restore(new_project, tmp_path):
    def namespace_of(project):
        return ask(project, "verb=Identify").findtext(".//{*}repositoryIdentifier")

    first, second = new_project(), new_project()
    name = namespace_of(first)
    assert re.fullmatch(r"[a-zA-Z][a-zA-Z0-9-]*(\.[a-zA-Z][a-zA-Z0-9-]*)+", name)
    assert namespace_of(second) != name
    first.api.db_reset()
    first.api.db_backup(tmp_path / "backup.zip")
    second.api.db_restore(tmp_path / "backup.zip")
    assert namespace_of(first) == namespace_of(second) == name
    with pytest.raises(InputError, match="must be a domain name"):
        namespace_of(first.set(oai={"namespace": "my repository"}))


@pytest.mark.slow
def test_an_incremental_harvester_misses_nothing(project, web):
    early, slow, last = [f"{HOME}{number}" for number in range(5)], f"{HOME}slow", f"{HOME}last"
    gate = threading.Event()
    web.pages = {url: page(f"wicket puck {url}") for url in early} | {HOME: page("wicket", *early, slow)}
    web.pages[slow] = lambda _: gate.wait(60) and page("wicket slow", last)
    web.pages[last] = page("wicket last")
    assert harvest(project.set(oai={"namespace": NAMESPACE})) == []
    crawl = threading.Thread(target=project.set(seeds=[HOME]).api.crawl)
    crawl.start()
    try:
        wait_until(lambda: len(harvest(project)) == 6)
        begun = ask(project, LIST)
    finally:
        gate.set()
        crawl.join()
    mark = next_second()  # later than the pages that came meanwhile, as if they had been slow to commit
    assert sorted(harvest(project, first=begun)) == sorted((name_of(url), False) for url in [HOME, *early])
    assert sorted(harvest(project, f"&from={mark}")) == sorted((name_of(url), False) for url in [slow, last])
    resumed = harvest(project, first=begun)  # another harvester has now added to the list
    assert sorted(resumed) == sorted((name_of(url), False) for url in [HOME, *early, slow, last])

    mark = next_second()
    edited, gone, moved = early[:3]
    web.pages[edited] = page("wicket puck edited")
    del web.pages[gone]
    project.api.crawl(refresh=True)
    assert dict(harvest(project, f"&from={mark}")) == {name_of(edited): False, name_of(gone): True}
    project.api.label(moved, domain="hockey", exclude=True)
    assert dict(harvest(project, f"&from={mark}"))[name_of(moved)] is False
    assert dict(harvest(project, f"&from={mark}&set=hockey"))[name_of(moved)] is True
    project.api.label(moved, domain="hockey", exclude=False)
    assert dict(harvest(project, f"&from={mark}&set=hockey"))[name_of(moved)] is False
