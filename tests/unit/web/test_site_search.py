"""Search boxes, OpenSearch descriptions and result pages, in the shapes that catalogue software gives them."""

import pytest

from crawler.core.errors import InputError
from crawler.core.site_requests import SiteRequest, site_request
from crawler.inputs.settings import checked_settings
from crawler.web.extract.tree import markup
from crawler.web.site_search import forms, result_pages
from crawler.web.site_search.opensearch import read_description
from crawler.web.site_search.templates import TERMS, Template

SITE = "https://www.example.org"
PAGE = f"{SITE}/shelf/home?x=1"


def best_address(source, query="café au lait", encoding="utf-8"):
    tree = markup.parse_body(source.encode(encoding), f"text/html; charset={encoding}")
    found = forms.search_forms(tree, PAGE)
    return max(found, key=lambda each: each.merit).address(query).removeprefix(SITE) if found else None


@pytest.mark.parametrize(
    ("source", "address"),
    [
        ("<form><input name=q></form>", "/shelf/home?q=caf%C3%A9+au+lait"),
        ("<base href=/b/><form action=''><input name=x></form>", "/shelf/home?x=caf%C3%A9+au+lait"),
        ("<base href=/b/><form action='go?old=1' method=GET><input name=q></form>", "/b/go?q=caf%C3%A9+au+lait"),
        ("<form accept-charset='x iso-8859-1' action=s><input name=q></form>", "/shelf/s?q=caf%E9+au+lait"),
        (
            "<form action=/s><input type=hidden name=h value='{a} b'><input type=search name=q value='Type here'>"
            "<select name=in><option>title<option selected value=all>All</select><input type=checkbox name=off>"
            "<input type=checkbox name=on checked><input type=submit name=lucky value=Go>"
            "<input type=submit name=do value=Search></form>",
            "/s?h=%7Ba%7D+b&q=caf%C3%A9+au+lait&in=all&on=on&do=Search",
        ),
        ("<table><form action=/s><tr><td><input name=q></td></tr></form></table>", "/s?q=caf%C3%A9+au+lait"),
        ("<form id=f action=/s></form><input form=f name=q>", "/s?q=caf%C3%A9+au+lait"),
        (
            "<form action=/jump><input name=n></form><form action=/mail/search><input name=words></form>"
            "<form role=search action=/s><input name=q placeholder='Search the mail archive'></form>",
            "/s?q=caf%C3%A9+au+lait",
        ),
        ("<form action=//find.example.org/><input name=q></form>", "https://find.example.org/?q=caf%C3%A9+au+lait"),
        ("<form method=post><input type=search name=q></form>", None),
        ("<form><input name=q><button formmethod=post>Search</button></form>", None),
        ("<form><input name=who><input type=password name=word></form>", None),
        ("<form action=/login><input name=q type=search></form>", None),
        ("<form action=/join><input name=email></form><form><input type=email name=q></form>", None),
        ("<form action=/x><input name=address><button>Subscribe</button></form>", None),
        ("<form action=https://example.com/search><input name=q></form>", None),
        ("<form action=https://www.example.org:8443/search><input name=q></form>", None),
        ("<form action=javascript:go()><input name=q></form>", None),
        ("<form><input name=title><input name=author></form>", None),
        ("<form action=/s><input name=query><input name=authors></form>", "/s?query=caf%C3%A9+au+lait&authors="),
        ("<form action=/s><input name=query><input name=place required></form>", None),
        ("<form action=/s><input name=keywords><input name=email></form>", None),
        ("<form action=/s><input name=q><input name=q></form>", None),
    ],
)
def test_forms(source, address):
    assert best_address(source) == address


def test_a_home_page_may_only_send_its_reader_on():
    assert forms.leads(markup.parse('<meta http-equiv=refresh content="0; url=/opac/">'), PAGE) == [f"{SITE}/opac/"]


def test_a_query_is_sent_in_the_encoding_of_the_page():
    assert best_address("<form action=/s><input name=q></form>", "чай", "windows-1251") == "/s?q=%F7%E0%E9"


@pytest.mark.parametrize(
    ("content", "addresses"),
    [
        (
            '<Url type="application/x-suggestions+json" template="/j?q={searchTerms}"/>'
            '<Url type="text/html" rel="self" template="/self?q={searchTerms}"/>'
            '<Url type="text/html" method="POST" template="/post?q={searchTerms}"/>'
            '<Url type="text/html" p:method="post" template="/post?q={searchTerms}"/>'
            '<Url type="text/html" template="/geo?q={searchTerms}&amp;box={geo:box}"/>'
            '<Url type="text/html" template="https://example.com/?q={searchTerms}"/>'
            '<Url type="text/html" template="/s/{searchTerms}?box={geo:box?}&n={count?}&p={startPage}" '
            'pageOffset="0"/>',
            ["/s/caf%C3%A9%20noir?p=1"],
        ),
        (
            '<InputEncoding>ISO-8859-1</InputEncoding><os:Url type="application/atom+xml" indexOffset="0" '
            'template="/f?q={searchTerms}&amp;i={startIndex?}&amp;p={startPage?}&amp;n={count}&amp;l={language}"/>',
            ["/f?q=caf%E9+noir&i=20&n=20&l=*"],
        ),
        (
            '<Url type="text/html" method="get" template="/s"><Param name="q" value="{searchTerms}"/>'
            '<Param name="in" value="a&amp;b"/><p:Parameter name="box" value="{geo:box}" minimum="0"/></Url>',
            ["/s?q=caf%C3%A9+noir&in=a%26b"],
        ),
    ],
)
def test_opensearch(content, addresses):
    body = f'<?xml version="1.0"?><OpenSearchDescription>{content}</OpenSearchDescription>'.encode()
    templates = read_description(body, PAGE).templates
    found = [each.address("café noir", pages_before=1, results_before=20) for each in templates]
    assert found == [SITE + each for each in addresses]


def test_a_description_may_forbid_searches():
    assert read_description(b"<OpenSearchDescription><SyndicationRight>Closed</SyndicationRight>", PAGE).is_closed
    assert read_description(b"<html>", PAGE) is None


@pytest.mark.parametrize(
    ("address", "source", "targets", "next_page"),
    [
        (
            "/?s=bat",
            "<header><a href=/shop>Shop</a></header><main>"
            "<article><header><h2><a href=/?p=1>One</a></h2></header><a href=/tag/x>x</a></article>"
            "<article><h2><a href=/two/>Two</a></h2><a href=/author/y>y</a></article>"
            "<a href='/page/3/?s=bat'>3</a><a class='next' href='/page/2/?s=bat'>Older posts</a></main>"
            "<aside><a href=/recent>Recent</a></aside>",
            ["/?p=1", "/two/"],
            "/page/2/?s=bat",
        ),
        (
            "/catalog?q=bat",
            "<a href=/>Home</a><a href='/catalog?q=bat&sort=year'>Year</a><a href='/catalog?q=ball'>ball?</a>"
            "<div class=facet><a href='/catalog?q=bat&f=1'>more</a></div><a href='/catalog.rss?q=bat'>Feed</a>"
            "<a href='/login?back=%2Fcatalog%3Fq%3Dbat'>Log in</a><p><a href='/catalog/7?q=bat'>1984</a>"
            "<p><a href='/detail?n=8&query_desc=kw%3A+bat'>Next</a><a href='/catalog/page/9?q=bat'>»</a>"
            "<a href='/catalog/page/2?q=bat'>2</a>",
            ["/catalog/7", "/detail?n=8"],
            "/catalog/page/2?q=bat",
        ),
        (
            "/search/bat",
            "<a href=/wiki/Bat>Bat</a><a href='/view?title=Bat'>Bat</a><a href=/search/ball>ball</a>"
            "<a href=/search/bat/2><img alt='Nächste Seite'></a>",
            ["/wiki/Bat", "/view?title=Bat"],
            "/search/bat/2",
        ),
        (
            "/index.php?search=bat",
            "<link rel=next href='?search=bat&from=10'><table><tr><td><h1><a href=/start>Shelf</a></h1>"
            "<a href='?id=4'>Four</a></table>",
            ["/start", "/index.php?id=4"],
            "/index.php?search=bat&from=10",
        ),
        (
            "/search?q=bat",
            "<table><tr><td><h1><a href=/start>Shelf</a></h1><tr><td><h3><a href=/news>News</a></h3>"
            "<td><ul><li><a href=/1>One</a><li><a href=/2>Two</a></ul></table>",
            ["/start", "/news", "/1", "/2"],
            None,
        ),
        ("/search?q=bat", "<p>Nothing found.</p><div id=footer><a href=/about>About</a></div>", [], None),
    ],
)
def test_result_pages(address, source, targets, next_page):
    request = SiteRequest(SITE + address, "results", "bat")
    found = result_pages.read_results(markup.parse(source), request.address, request)
    assert found == ([SITE + each for each in targets], next_page and SITE + next_page)


def results_in(source):
    request = SiteRequest(f"{SITE}/search?q=bat", "results", "bat")
    return result_pages.read_results(markup.parse(source), request.address, request)


@pytest.mark.parametrize(
    ("row", "target"),
    [
        ("<tr><td><div class=title_box><a class=title href=/r/N>Bats</a><a href=/hold/N>Hold</a></div>", "/r/N"),
        ("<tr class=result><td><a class=title href=/r/N>Bats</a><ul><li><a href=/r/N/keep>Keep</a></ul>", "/r/N"),
        ("<tr><td><a href='/browse?value=N'>Lee</a><td><a href=/r/N>Bats</a>", "/r/N"),
        ("<div><a href='/?id=N'>Bats</a> by <a href='/?show=author&id=N'>Lee</a></div>", "/?id=N"),
        ("<tr><td><a href=/r/N>Bats</a><td><a href='/list?add=N'>Keep</a>", "/r/N"),
        ("<div><a href=/r/N><b class=title>Bats</b></a> by <a href=/author/N>Lee</a></div>", "/r/N"),
        ("<li><a href='/r/N?sid=77'>Bats</a>", "/r/N"),
        ("<li><a href='/story?sid=N'>Bats</a>", "/story?sid=N"),
        ("<tr><td><a href=/authors/N>Bat, Lee</a>", "/authors/N"),
    ],
)
def test_a_result_gives_one_lasting_address(row, target):
    source = "<table>" + "".join(row.replace("N", number) for number in "12")
    assert results_in(source).targets == [SITE + target.replace("N", number) for number in "12"]


@pytest.mark.parametrize(
    "label", ["Nächste Treffer &gt;", "weitere 10 Ergebnisse", "Résultats suivants", "Next 10 hits"]
)
def test_the_next_page_is_not_that_of_a_facet(label):
    facet = "<div class=facetBox><a href='?q=bat&authors=1'>next</a></div>"
    rows = f"<a href=/r/1>Bats</a><a href='?q=bat&ab=10'>{label}</a>"
    assert results_in(f"<div class=with-facets>{facet}{rows}</div>").next_page == f"{SITE}/search?q=bat&ab=10"


@pytest.mark.parametrize(
    ("here", "others", "following"),
    [
        ("", ["&start=20", "&start=10&sort=date", "&start=10", "&start=0"], "&start=10"),
        ("&start=10", ["&start=0", "&start=10&sort=date", "&start=20"], "&start=20"),
        ("&pageNo=2", ["&pageNo=1", "&pageNo=3"], "&pageNo=3"),
        ("&page=3", ["&page=1", "&page=2"], None),
        ("", ["&per_page=50", "&year=2", "s&page=2"], None),
    ],
)
def test_a_pager_without_telling_labels(here, others, following):
    address = f"{SITE}/s?q=bat"
    tree = markup.parse("".join(f'<a href="{address}{each}"><img src="x.gif"></a>' for each in others))
    found = result_pages.read_results(tree, address + here, SiteRequest(address + here, "results", "bat"))
    assert found == ([], following and address + following)


def test_one_script_and_one_field_serve_both_the_search_and_the_pages():
    request = SiteRequest(f"{SITE}/doku.php?do=search&id=bat", "results", "bat")
    tree = markup.parse('<a href="?id=willow">Willow</a> <a href="?do=search&id=ball">ball</a>')
    assert result_pages.read_results(tree, request.address, request).targets == [f"{SITE}/doku.php?id=willow"]


@pytest.mark.parametrize(
    ("form", "link", "query"),
    [
        ("/find?q=", "/find/?q=bat", "bat"),
        ("/find?q=", "/en/results.php?q=bat&page=2", "bat"),
        ("/find?q=", "/search/record/12?q=bat", None),
        ("/find?q=", "/research?q=bat", None),
        ("/?s=", "/page/2/?s=bat", "bat"),
        ("/doku.php?do=search&id=", "/doku.php?id=bat&do=search", "bat"),
        ("/doku.php?do=search&id=", "/doku.php?id=bat", None),
    ],
)
def test_which_links_put_a_query(form, link, query):
    assert Template(SITE + form + TERMS, None, 1).query_in(SITE + link) == query


def test_a_feed_names_its_next_page():
    feed = b'<feed><link rel="next" href="?q=bat&amp;p=2"/><entry><link href="/1"/></entry></feed>'
    request = SiteRequest(f"{SITE}/f?q=bat", "results", "bat")
    assert result_pages.read_feed(feed, request.address, request) == ([f"{SITE}/1"], f"{SITE}/f?q=bat&p=2")


@pytest.mark.parametrize(
    ("target", "is_result_page"),
    [
        ("/?s=bat&lang=en", True),
        ("/search/bat/", True),
        ("/results?set=12", True),
        ("/en/list?q=bat", True),
        ("/?p=12", False),
        ("/wiki/Bat", False),
        ("/wiki/Search_and_rescue", False),
        ("/record/12?q=bat", False),
    ],
)
def test_where_a_redirect_leads(target, is_result_page):
    request = SiteRequest(f"{SITE}/?s=bat", "results", "bat")
    assert result_pages.is_result_page(SITE + target, request) == is_result_page


def test_a_request_survives_the_frontier():
    request = SiteRequest(f"{SITE}/s?q=x", "results", "TCP/IP #1 é", 3)
    assert site_request(request.url) == request
    assert site_request(request.address) is None


def test_entries_of_search_hosts():
    typed = [
        "Example.ORG",
        "example.org:8080/",
        "[::1]:80",
        "http://me:secret@example.org/find#top",
        "example.org/find",
    ]
    entries = ["example.org", "example.org:8080", "[::1]:80", "http://example.org/find", "https://example.org/find"]
    for each in (typed, entries):
        assert checked_settings({"crawl": {"search_hosts": each}}, "").crawl.search_hosts == entries
    for bad in ("", "two words", "example.org:port", "example.org:99999", "ftp://example.org/"):
        with pytest.raises(InputError, match=r"search_hosts.*is not a host"):
            checked_settings({"crawl": {"search_hosts": [bad]}}, "")
