"""The workbench over HTTP, against a real `serve`."""

import gzip
import http.client
import socket
import threading
from urllib.parse import urlsplit

import pytest
import requests
from sickle import Sickle

from crawler import InputError
from crawler.commands.workspace import Workspace
from crawler.core.urls import key_of
from crawler.inputs.labels import read_labels
from crawler.store.repository import workbench
from crawler.workbench import charts, pictures
from crawler.workbench.crawl_process import Crawls
from crawler.workbench.security import MAX_FORM_MIB, MAX_UPLOAD_MIB
from tests.support.projects import SAMPLES, wait_until
from tests.support.servers import page
from tests.support.workbench import ATTACK, HOSTILE, SITE, Client, error_beside, serving, small_project, words

PAGES = ["/ontology/new", "/tune/concepts", "/tune/changes"]
PAGES += ["/", "/setup", "/setup/seeds", "/monitor", "/tune", "/tune/suggestions", "/inspect", "/inspect/page"]
PAGES += ["/explore", *(f"/explore/{name}" for name in ("map", "topics", "tree", "graph", "export"))]
SET_UP = ["/setup/settings", "/setup/import", "/start/contact", "/start/trial", "/start/limit"]


@pytest.fixture(scope="module")
def served(tmp_path_factory, postgres):
    """Every page is loaded while the repository is empty; then it is crawled from the Monitor."""
    with small_project(tmp_path_factory.mktemp("workbench"), postgres) as (project, web), serving(project) as address:
        client = Client(address)
        empty = {path: client.get(path, url=SITE * (path == "/inspect/page")) for path in PAGES}
        empty["refused"] = client.post("/monitor/start")
        client.post("/setup/seeds", {"seeds": f"{SITE}/"})
        client.post("/monitor/start", {"more": "100"})
        yield project, web, client, empty


@pytest.fixture
def client(served):
    """The project's files and labels are put back afterwards, once the test's last job has ended."""
    folder = served[0].path
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    yield served[2]
    served[2].get("/setup")
    has_labelled = (folder / "labels.csv").exists()
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        path.write_bytes(before[path]) if path in before else path.unlink()
    if has_labelled:
        assert served[0].api.label() == []


@pytest.fixture
def project(served):
    return served[0]


def test_empty_pages_say_what_to_do_next(served):
    empty = served[3]
    assert words(empty["/"], ".domain h2") == "cricket hockey"
    assert "Add seeds" in words(empty["/"], ".invitation")
    assert [path for path in PAGES[11:] if "Start a crawl" not in words(empty[path], ".empty")] == []
    assert "no seeds to start from. Add some under Set up" in words(empty["refused"], "#crawl-messages")


def test_the_monitor_agrees_with_the_views(client, project):
    document = client.get("/monitor")
    assert words(document, "#state h2") == "Complete"
    assert words(document, "#state dd").split()[0] == str(len(project.rows("SELECT url FROM pages")))
    ((cricket,),) = project.rows("SELECT pages FROM meta_domains WHERE meta_domain = 'cricket/com'")
    assert words(document, "table.grid tbody tr").startswith(f"cricket {cricket} · {cricket}")
    assert [each.text() for each in document.css("#top .figure")[:3]] == ["2.000", "2.000", "1.000"]
    assert words(document.css(".yields")[1], "tbody tr:last-child") == "1 3 2 67%"
    assert len(document.css("polyline")) == 4
    assert "HTTP 410 1 URL" in words(document, "#lists")


def test_the_pictures_are_parts_of_the_views(project):
    with Workspace(project.path).database().open() as connection:
        ids = list(map(key_of, project.repository()))
        edges, tree = workbench.edges_among(connection, ids), pictures.tree(connection, "cricket", 100)
        assert (
            len(pictures.tree(connection, "cricket", 3)) == len(pictures.circle(connection, ["cricket"], 3).nodes) == 3
        )
    assert set(edges) == set(project.rows("SELECT source_url, target_url, hops FROM rpag_edges"))
    assert max(edge.hops for edge in edges) == 2
    ancestry, drawn = [None], set()
    for node in tree:
        ancestry[node.level + 1 :] = [node.page.url]
        drawn.add((node.page.url, ancestry[node.level]))
    assert drawn == set(project.rows("SELECT url, parent_url FROM rpat WHERE domain = 'cricket'"))


@pytest.mark.parametrize(
    "path",
    [pytest.param(path, marks=[pytest.mark.slow] * path.endswith(("map", "topics"))) for path in PAGES + SET_UP],
)
def test_hostile_text_stays_text_and_every_control_has_a_label(client, path):
    document = client.get(
        path, url=HOSTILE * (path == "/inspect/page"), q="wicket", find=ATTACK, page=ATTACK, topic="1"
    )
    scripts = {each.attributes.get("src") for each in document.css("script")}
    assert scripts - {"/static/concepts.js"} == {"/static/workbench.js"}
    assert not document.css("[onerror], [style], style, main img")
    if path in ("/monitor", "/inspect", "/inspect/page", "/explore", "/explore/tree", "/explore/graph"):
        assert "<img src=x" in words(document, "main")
    labelled = {each.attributes["for"] for each in document.css("label[for]")}
    controls = document.css(":is(input, select, textarea):not([type=hidden], [aria-label], label *)")
    assert [each.html for each in controls if each.attributes.get("id") not in labelled] == []


def test_search_offers_a_spelling_and_takes_filters(client):
    link = client.get("/explore", q="wikcet").css_first("#results .notice a")
    assert (link.text(), "q=wicket" in link.attributes["href"]) == ("wicket", True)
    assert "No page matches" in words(client.get("/explore", q="wicket", language="xh"), "#results")
    assert "is no date" in words(client.get("/explore", q="wicket", to="soon"), "main")


@pytest.mark.parametrize("path", ["/", "/static/workbench.js", "/nowhere", "/tune?domain=%00", "/inspect/page?url=::"])
def test_every_answer_has_the_policy(client, path):
    response = requests.get(client.origin + path)
    assert response.status_code < 500
    assert response.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in response.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]", 200), ("evil.example", 400), ("127.0.0.1.evil.example", 400), ("192.0.2.1", 400)],
)
def test_foreign_hosts_are_refused(client, host, status):
    for path in ("/setup", "/oai?verb=ListSets"):
        assert requests.get(client.origin + path, headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_cross_site_writes_are_refused(client, project, headers):
    address, fields = f"{client.origin}/inspect/label", {"url": SITE, "mark": "relevant"}
    assert requests.post(address, fields, headers=headers).status_code == 403
    assert read_labels(project.path) == []
    assert requests.get(client.origin, headers=headers | {"Sec-Fetch-Dest": "image"}).status_code == 403
    assert requests.get(client.origin, headers=headers | {"Sec-Fetch-Dest": "document"}).ok
    assert requests.post(f"{client.origin}/oai", {"verb": "ListSets"}, headers=headers).ok
    assert requests.post(address, fields, headers={"Origin": client.bare_origin, "Sec-Fetch-Site": "same-origin"}).ok
    client.get("/setup")  # waits for the job
    assert [label.relevant for label in read_labels(project.path)] == [True]


def test_another_address_needs_the_token(project):
    with serving(project, "--host", "0.0.0.0", "--allow-host", "crawl.example.org") as address:
        origin, token = address.split("/?token=")
        for path in ("/", "/oai?verb=Identify", "/static/workbench.css", "/?token=wrong", "/?token=é"):
            assert requests.get(origin + path).status_code == 401
        assert requests.post(f"{origin}/monitor/stop").status_code == 401
        with requests.Session() as browser:
            assert browser.get(address).url == f"{origin}/"
            assert browser.get(f"{origin}/setup").ok
        bearer = {"Authorization": f"Bearer {token}"}
        assert requests.get(origin, headers=bearer | {"Host": "crawl.example.org"}).ok
        assert requests.get(origin, headers=bearer | {"Host": "evil.example"}).status_code == 400


def test_oai_only_serves_a_harvester_and_nothing_else(project):
    with serving(project, "--host", "0.0.0.0", "--oai-only") as address:
        for method in ("GET", "POST"):
            records = Sickle(address, http_method=method).ListRecords(metadataPrefix="oai_dc")
            assert {record.metadata["identifier"][0] for record in records} == project.repository()
        for path in ("/", "/monitor", "/static/workbench.js", "/docs"):
            assert requests.get(address.removesuffix("/oai") + path).status_code == 404


def test_a_port_that_is_taken(project):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Give another --port"):
        project.api.serve(port=taken.getsockname()[1])


def test_the_upload_limit_holds_whether_or_not_the_length_is_declared(client):
    assert f"up to {MAX_UPLOAD_MIB} MiB" in words(client.get("/setup"), ".hint")
    kind = {"Content-Type": "multipart/form-data; boundary=b"}
    head = b'--b\r\nContent-Disposition: form-data; name="ontology"; filename="big.owl"\r\n\r\n'
    stream = (head if number < 0 else b"x" * 2**20 for number in range(-1, MAX_UPLOAD_MIB))
    response = requests.post(f"{client.origin}/ontology/new", stream, headers=kind)
    assert (response.status_code, f"limit of {MAX_UPLOAD_MIB} MiB" in response.text) == (413, True)

    connection = http.client.HTTPConnection(urlsplit(client.bare_origin).netloc)
    declared = kind | {"Content-Length": str(2**40), "Authorization": f"Bearer {client.token}"}
    connection.request("POST", "/ontology/new", headers=declared)
    assert connection.getresponse().status == 413, "before any of it is sent"
    connection.close()
    assert requests.post(f"{client.origin}/tune", {"limit": "1" * (MAX_FORM_MIB << 20)}).status_code == 413


def test_an_uploaded_ontology_is_checked_and_safely_named(client, project):
    before = set(project.path.parent.rglob("*.*"))
    document = client.post("/ontology/new", files={"ontology": ("page.owl", "<html>")})
    assert error_beside(document, "ontology").startswith("page.owl: this file is a web page, not an ontology")

    def add(name, *file):
        return client.submit(
            client.post("/ontology/new", files={"ontology": file}), "#browse", {"name": name, "language": "en"}
        )

    ontology = (SAMPLES / "cricket.ttl").read_bytes()
    assert "cannot name a domain" in error_beside(add("../x", "a.ttl", ontology), "name")
    assert set(project.path.parent.rglob("*.*")) == before

    assert words(add("gz", "c.ttl.gz", gzip.compress(ontology)), "#messages").startswith("Added gz")
    client.post("/setup/remove", {"domain": "gz"})
    document = add(".. b&t", "../../evil.ttl", ontology)
    assert words(document, "#messages").startswith("Added .. b&t")
    assert (project.path / "ontologies/_b_t.ttl").read_bytes() == ontology
    cards = {each.css_first("h2").text(): each.attributes["class"][-2:] for each in client.get("/").css(".domain")}
    assert list(cards.items()) == [(".. b&t", "c2"), ("cricket", "c0"), ("hockey", "c1")], "by name, colours kept"
    assert "the domain .. b&t is removed" in words(client.get("/tune", domain=".. b&t"), "#effect")
    assert project.api.check()[0]["domain"] == ".. b&t"
    assert words(client.post("/setup/remove", {"domain": ".. b&t"}), ".domain h2") == "cricket hockey"


def test_a_domain_from_chosen_blocks(client, project):
    with (project.path / "ontocrawl.toml").open("a") as settings:
        settings.write('\n[render]\nbrowser = "no such program"\n')
    example = "<h1>Bees</h1><p>The apiary has a hive. Hives, hives.</p><h1>Shop</h1><p>Voucher, voucher, voucher.</p>"
    document = client.post("/setup/draft", {"name": "bees", "examples": str(project.path / "cricket.csv")})
    assert "not a web address" in error_beside(document, "examples"), "no file of the server's can be named"
    document = client.post(
        "/setup/draft", {"name": "bees", "keywords": "honey"}, {"example-files": ("e.html", example)}
    )
    assert [each.attributes["value"] for each in document.css("[name=block]")] == ["1.1", "1.2"]
    assert not document.css(".pictured")
    client.submit(document, "main form", {"block": "1.1"})
    table = (project.path / "weight_tables/bees.weights.csv").read_text().lower()
    assert ("honey" in table, "hive" in table, "voucher" in table) == (True, True, False)


def test_seeds_are_pasted_uploaded_and_discovered(client, project):
    document = client.post("/setup/seeds?domain=hockey", {"seeds": "a.example.org\r\nnot an address"})
    assert "line 2" in error_beside(document, "seeds")
    assert words(document, "#seeds") == "a.example.org not an address"
    sheet = "name;url\r\nB;http://b.example.org/é\r\n".encode("utf-16")
    document = client.post("/setup/seeds?domain=hockey", {"seeds": "a.example.org"}, {"seed-file": ("s.csv", sheet)})
    assert words(document, "#seed-list li a") == "a.example.org b.example.org/%C3%A9"

    document = client.post("/setup/seeds/discover", {"source": "forward", "address": f"{SITE}/t2", "most": "5"})
    assert [each.attributes["value"] for each in document.css("[name=url]")] == [f"{SITE}/far"]
    client.post("/setup/seeds/review", {"decision": "accept", "url": [f"{SITE}/far", "http://unlisted.example/"]})
    assert (project.path / "seeds/cricket.discovered.txt").read_text().splitlines()[1:] == [f"{SITE}/far  # Far away"]


@pytest.mark.parametrize(
    ("path", "fields", "message"),
    [
        ("/monitor/start", {"more": "-3"}, "whole number"),
        ("/setup/draft", {"name": "cricket", "keywords": "x"}, "already a domain"),
        ("/setup/draft", {"keywords": "???", "name": "new"}, "not a word or phrase"),
        ("/setup/seeds/discover", {"address": "ftp://x", "source": "searxng", "most": "5"}, "not a web address"),
        ("/setup/settings", {"contact": "me"}, "mail address or a web page"),
        ("/setup/settings", {"delay": "nan"}, "number of seconds"),
        ("/setup/settings", {"budget": "0"}, "whole number"),
        ("/setup/settings", {"proxy": "socks5://proxy.invalid"}, "not the address of an HTTP proxy"),
        ("/start/trial", {"more": "many"}, "whole number"),
        ("/explore/export", {"min-score": "nan"}, "Give a number"),
        ("/explore/export", {"since": "last week"}, "not a date"),
        (f"/inspect/label?url={SITE}/", {"tags": "a\x07"}, "not printable"),
    ],
)
def test_a_bad_value_gets_a_message_beside_its_field(client, path, fields, message):
    name, value = next(iter(fields.items()))
    document = client.post(path, fields)
    assert message in error_beside(document, name)
    assert document.css_first("[aria-invalid]").attributes["value"] == value


def test_markdown_is_downloaded_as_a_zip_file_without_reserved_pages(client, project):
    reserve = "UPDATE _page SET reservations = %s WHERE url = %s"
    project.api.sql(reserve, [["noai"], min(project.repository())], write=True)
    try:
        document = client.post("/explore/export", {"format": "markdown", "reserved": "noai"})
    finally:
        project.api.sql(reserve, [[], min(project.repository())], write=True)
    assert f"Exported {len(project.repository()) - 1} pages. Left out 1 page with" in words(document, "main")
    assert words(document, "a[download]") == "Download repository.zip"
    assert words(document, "#reserved option[value=noai]") == "Leave out those marked noai"


def test_an_export_of_changes_offers_the_pages_that_left(client, project):
    url = min(project.repository())
    project.api.label(url, exclude=True)
    try:
        document = client.post("/explore/export", {"format": "csv", "since": "2001-01-01"})
    finally:
        project.api.label(url, exclude=False)
    link = document.css("a[download]")[1]
    assert "that left" in link.text()
    assert f"{url}\texcluded by the curator" in requests.get(client.origin + link.attributes["href"]).text


def test_a_bad_edit_writes_nothing_and_marks_every_fault(client, project):
    changes = {"weight:wicket": "1e99", "limit": "", "new-term": "Wickets", "new-weight": "x", "synonyms:wicket": "ok"}
    document = client.submit(client.get("/tune"), "#edit", changes)
    faults = {
        "weight:wicket": "too large",
        "limit": "Give a number",
        "new-term": "already",
        "new-weight": "not a number",
    }
    assert [name for name, fault in faults.items() if fault not in error_beside(document, name)] == []
    assert (project.path / "cricket.csv").read_text() == "term,weight\nwicket,1\n"


def test_an_edit_never_overwrites_one_made_meanwhile(client, project):
    table = project.path / "cricket.csv"
    table.write_text("term,weight,note\nwicket,1,mine\nbowler,1,\n")
    shown = client.get("/tune")
    table.write_text(theirs := "term,weight,note\nwicket,3,mine\nbowler,4,\nscones,1,\n")
    refused = client.submit(shown, "#edit", {"weight:wicket": "2", "synonyms:wicket": "stumps; sticks"})
    assert "changed elsewhere" in words(refused, "#messages")
    for path in ("/tune/undo", "/tune/apply"):
        assert "changed elsewhere" in words(
            client.post(path, {"digest": shown.css("[name=digest]")[1].attrs["value"]}), "#messages"
        )
    assert table.read_text() == theirs
    assert "the file has 3" in words(refused, ".terms")

    saved = client.submit(refused, "#edit")
    assert table.read_text() == "term,weight,note\nwicket,2.0,mine\nbowler,4,\nscones,1,\n"
    assert (project.path / "weight_tables/cricket.syntable.csv").read_text().split()[1:] == [
        "wicket,stumps",
        "wicket,sticks",
    ]
    assert "1 gained 0 lost" in words(saved, "#effect")
    assert words(saved, "li.gained a") == "Tea"
    assert "Review and apply them under Tune" in words(client.post("/monitor/start"), "#crawl-messages")
    client.submit(saved, "form.undo")
    assert table.read_text() == "term,weight,note\nwicket,1,mine\n"


def test_a_database_failure_is_a_message(client, project):
    with Workspace(project.path).database().open() as connection:
        connection.execute("ALTER TABLE _tally RENAME TO _mislaid")
        try:
            response = requests.get(f"{client.origin}/setup")
        finally:
            connection.execute("ALTER TABLE _mislaid RENAME TO _tally")
    assert (response.status_code, "All that was committed is kept" in response.text) == (503, True)


@pytest.mark.parametrize("limit", [5e-324, -5e-324, 1.7e308, -1.7e308])
def test_any_limit_has_a_histogram(limit):
    assert [bar.pages for bar in charts.histogram([0.0, 0.0], limit, 1).bars] == [2]


def test_no_crawl_starts_once_the_workbench_has_stopped(tmp_path):
    crawls = Crawls(tmp_path)
    crawls.close()
    with pytest.raises(InputError, match="has stopped"):
        crawls.start(None)


def test_a_crawl_that_could_not_resume_is_not_paused(client, served):
    project, web, release = served[0], served[1], threading.Event()
    gone = web.pages[f"{SITE}/gone"]
    web.pages[f"{SITE}/gone"] = lambda _: release.wait(60) and gone
    asked = web.requested().count(f"{SITE}/gone")
    requests.post(f"{client.origin}/monitor/start", {"retry-failed": "on"})
    try:
        wait_until(lambda: web.requested().count(f"{SITE}/gone") > asked)
        (project.path / "cricket.csv").write_text("term,weight\nwicket,2\n")
        for path in ("/monitor/retrain", "/inspect/step"):
            assert "Apply or undo them under Tune" in requests.post(client.origin + path, {"url": f"{SITE}/t2"}).text
    finally:
        release.set()
    assert words(client.get("/monitor"), "#state h2") == "Complete"


def test_only_one_job_changes_things_at_a_time(client, served):
    web, release = served[1], threading.Event()
    web.pages[f"{SITE}/slow"] = lambda _: release.wait(60) and page("honey")
    requests.post(f"{client.origin}/setup/draft", {"name": "bees", "examples": f"{SITE}/slow"})
    try:
        refused = requests.post(f"{client.origin}/inspect/label", {"url": SITE, "mark": "relevant"})
    finally:
        release.set()
    assert "Something else is being changed: Reading the examples" in refused.text
    assert words(client.get("/inspect"), "h2").endswith("0 labels")


@pytest.mark.slow
def test_suggestions_and_retraining(client, project):
    others = [f"{SITE}/t1", f"{SITE}/t2", f"{SITE}/tea", "http://rink.example.in/", HOSTILE]
    for mark, urls in {"relevant": [f"{SITE}/m{n}" for n in range(5)], "irrelevant": others}.items():
        document = client.post("/explore/map?domain=cricket", {"url": urls, "mark": mark})
        assert f"Labelled 5 pages {mark}" in words(document, "#messages")
    document = client.post("/monitor/retrain", {"guide": "on"})
    assert words(document, "#messages").startswith("Trained the classifier of cricket."), words(document, "main")
    assert project.column("SELECT DISTINCT domain FROM page_opinions") == ["cricket"]
    assert (project.path / "ontocrawl.toml").read_text().count("classifier_weight = 0.5") == 1

    document = client.post("/tune/suggestions/find")
    first, second, *_ = (each.attributes["aria-label"] for each in document.css("[role=radiogroup]"))
    client.submit(document, "form[data-guarded]", {f"decision:{first}": "accept", f"decision:{second}": "reject"})
    assert f"\n{first}," in (project.path / "cricket.csv").read_text()
    assert f"{second},rejected" in (project.path / "suggestions.csv").read_text()


@pytest.mark.slow
def test_crawling_backward_fetches_the_links_beyond_the_tolerance(client, project):
    """Last, since it changes the repository."""
    assert "all been tried" in words(client.post("/inspect/step", {"url": f"{SITE}/m0", "way": "forward"}), "#messages")
    assert project.urls()[f"{SITE}/far"].startswith("parked")
    document = client.post("/inspect/step", {"url": f"{SITE}/far", "way": "backward"})
    assert words(document, "#messages").startswith("Crawling 1 new link of 1 page linking there. 1 seed")
    wait_until(lambda: f"{SITE}/far" in project.repository())
