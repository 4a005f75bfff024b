"""The pages are model-written."""

import json
from datetime import date

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from crawler.core.records import Metadata
from crawler.web.extract.documents import read_response
from crawler.web.extract.metadata.authors import author_names
from crawler.web.extract.metadata.dates import parse_date
from crawler.web.extract.metadata.declared import read_metadata
from crawler.web.fetch.responses import Response

URL = "http://a.org/news/flood"
DAY, LATER = date(2021, 3, 4), date(2022, 5, 16)
TITLE = "<title>The river floods the town | Gazette</title>"
HEADING = "<h1>The river floods the town</h1>"
PROSE = "<p>The river rose in the night, and by morning the water had reached the doors of the hall.</p>"


def read(head="", body=HEADING + PROSE, language="en", url=URL):
    return read_metadata(turbohtml.parse(f"<html lang={language}><head>{TITLE}{head}</head><body>{body}"), url)


def linked(value):
    return f'<script type="application/ld+json">{value if isinstance(value, str) else json.dumps(value)}</script>'


def tags(*pairs):
    return "".join(f'<meta name="{name}" content="{content}">' for name, content in pairs)


def respond(body, *headers, kind="text/html"):
    raw = tuple((name.encode(), value.encode()) for name, value in (("Content-Type", kind), *headers))
    return read_response(Response(URL, 200, raw, body.encode()))[0]


def test_open_graph_and_plain_tags():
    head = """<meta property="article:published_time" content="2021-03-04T23:30:00-08:00">
        <meta property="article:modified_time" content="2022-05-16"><meta property="og:site_name" content="Gazette">
        <meta property="article:author" content="https://social.example/ann"><meta name="Author" content="By Ann Lee">
        <meta name="description" content=" Rain &amp;amp; <b>wind</b> ">
        <link rel="Canonical" href="/f?utm_source=x#top">"""
    assert respond(head).metadata == Metadata(DAY, LATER, ("Ann Lee",), "Rain & wind", "Gazette", "http://a.org/f")


def test_a_graph_with_references():
    graph = [
        {"@type": "Comment", "datePublished": "2023-01-01", "author": "Troll"},
        {"@type": "WebPage", "datePublished": "2020-01-01"},
        {
            "@type": ["NewsArticle"],
            "datePublished": {"@value": "2021-03-04"},
            "dateModified": "2022-05-16",
            "author": [{"@id": "#ann"}, {"givenName": "Bo", "familyName": "O&#39;Neil"}],
            "publisher": {"@id": "#us"},
            "description": "Rain",
        },
        {"@type": "Person", "@id": "#ann", "name": "Ann Lee"},
        {"@type": "Organization", "@id": "#us", "name": "Gazette"},
    ]
    assert read(linked({"@graph": graph})) == Metadata(DAY, LATER, ("Ann Lee", "Bo O'Neil"), "Rain", "Gazette")


@pytest.mark.parametrize(
    "script",
    [
        '/*<![CDATA[*/ {"@type": "Article", "datePublished": "2021-03-04", "author": ["Ann Lee",],}; /*]]>*/',
        '[{"@type": "Article", "headline": "a\nb", "datePublished": "2021-03-04", "author": "Ann Lee"}]',
        '{"@type": "Article", "headline": "a "b"", "datePublished": "2021-03-04", "author": {"name": "Ann Lee"}}',
    ],
)
def test_broken_json(script):
    assert read(linked(script)) == Metadata(DAY, authors=("Ann Lee",))


def test_the_page_is_told_from_the_articles_that_it_lists():
    others = [{"@type": "Article", "headline": name, "datePublished": "2020-01-01", "author": name} for name in "xyz"]
    own = {"@type": "Article", "headline": "Flood", "datePublished": "2021-03-04", "mainEntityOfPage": {"@id": URL}}
    assert read(linked(others)) == Metadata()
    assert read(linked([*others, own])) == Metadata(DAY)


@pytest.mark.parametrize(
    ("day", "author"),
    [
        ("citation_publication_date", "citation_author"),
        ("cms:publish-date", "citation_author"),
        ("DC.date", "DC.Creator"),
        ("dcterms.issued", "dcterms.creator"),
    ],
)
def test_catalogue_tags(day, author):
    head = tags((day, "2021/03/04"), (author, "de la Cruz, Ana Maria"), (author, "Lee, Ann"))
    assert read(head) == Metadata(DAY, authors=("de la Cruz, Ana Maria", "Lee, Ann"))


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("en", f"{HEADING}<p>By Ann Lee | March 4, 2021</p>{PROSE}"),
        ("en", f"{HEADING}<p>Posted on 4th March 2021 by <a href=/u/1>Ann Lee</a></p>{PROSE}"),
        ("en", f"{HEADING}<p>Reviewed by <a class=author>Bo Li</a><p>By Ann Lee on March 4, 2021{PROSE}"),
        ("en", f"<article><time datetime=2021-03-04>Thursday</time>{HEADING}<a href=/author/1>Ann Lee</a>{PROSE}"),
        ("en", f"{HEADING}<dl><dt>Author:<dd>Ann Lee<dt>Date:<dd>2021-03-04</dl>{PROSE}"),
        ("en", f"{HEADING}{PROSE * 20}<time class=entry-date>4 Mar 2021</time><span class=post-author>Ann Lee</span>"),
        (
            "en",
            f"{HEADING}{PROSE * 20}<meta itemprop=datePublished content=2021-03-04>"
            "<span itemprop=author><meta itemprop=name content='Ann Lee'></span>",
        ),
        ("en", f"<b>Flood</b><br>Written by Ann Lee<br>Published 4 March 2021{PROSE}"),
        ("en", f"<article class=tag-events>{HEADING}<p>By Ann Lee{PROSE * 20}<footer><p class=date>4 March 2021"),
        ("en", f"{HEADING}<a class=username>Ann Lee</a><i>Start date</i><time datetime=2021-03-04>Yesterday</time>"),
        ("en", f"<article><time datetime=2021-03-04>Thursday</time><p>By Ann Lee{PROSE}</article>"),
        ("en", f"{HEADING}<p>2021-03-04 by Ann Lee, Senior Editor for the Eastern Counties{PROSE}"),
        ("de", f"{HEADING}<p>Von Ann Lee</p><p>04.03.2021, 10:15 Uhr</p>{PROSE}"),
        ("fr", f"{HEADING}<p>Publié le 4 mars 2021 par Ann Lee</p>{PROSE}"),
    ],
)
def test_bylines(language, body):
    assert read(body=body, language=language) == Metadata(DAY, authors=("Ann Lee",))


def test_a_byline_with_two_dates_and_two_authors_beats_the_name_of_the_site():
    head = tags(("author", "Gazette"), ("og:site_name", "Gazette"))
    byline = "<p>By <a>Ann Lee</a> and <a>Bo Li</a><p>Updated <b>16 May 2022</b><p>First published 4 March 2021"
    assert read(head, HEADING + byline)[:3] == (DAY, LATER, ("Ann Lee", "Bo Li"))


def test_a_byline_in_noscript():
    page = f"{TITLE}<body><noscript>{HEADING}<p>By Ann Lee, 4 March 2021</p>{PROSE * 20}</noscript>"
    assert respond(page).metadata == Metadata(DAY, authors=("Ann Lee",))


def test_dates_of_last_resort():
    assert read(body=f"{HEADING}<p>Updated May 16, 2022")[:2] == (LATER, LATER)
    assert read(tags(("article:modified_time", "2022-05-16")))[:2] == (None, LATER)
    assert read(url="http://a.org/2021/03/04/flood").published == DAY
    assert respond(f"{HEADING}{PROSE * 20}<address>Last modified: Mon May 16 2022").metadata[:2] == (None, LATER)


@pytest.mark.parametrize(
    "body",
    [
        f"{HEADING}{PROSE}<footer>© 2021 Gazette<p>4 March 2021</footer>",
        f"<header><time datetime=2021-03-04>Thursday</time></header>{HEADING}{PROSE}",
        f"<div><div id=header>Thursday, 4 March 2021</div>{HEADING}{PROSE}</div>",
        f"{HEADING}<a href=/x><h4>Rain</h4>Updated <time datetime=2021-03-04>Thursday</time></a>",
        f"{HEADING}<p>The wall was built at <a href=/x>Ely</a> on 4 March 2021 <a href=/y>after the flood</a> there",
        f"{HEADING}<p>The song about the <a href=/x>flood</a> by <a href=/y>Bo Li</a> was played all over the town",
        f"{HEADING}<table><tr><td>Date<td>2 December 1805</table>",
        f"{HEADING}{PROSE}<aside><time class=published datetime=2021-03-04></time><p class=author>Bo Li</aside>",
        f"{HEADING}{PROSE}<div id=comments><time itemprop=datePublished>2021-03-04</time><b class=author>Bo Li</b>",
        f"{HEADING}{PROSE}<h2>2 Comments</h2><p>Posted by Bo Li on 4 March 2021",
        f"{HEADING}<p>The last flood reached the hall on 4 March 2021 and stayed for a week.",
        f"{HEADING}<p>The last flood reached the hall on <time datetime=2021-03-04>a Thursday</time>.",
        f"{HEADING}<p>Deadline: 4 March 2021<p>By the way, it rained.<p>By Monday it was over",
        "<h1>News</h1>"
        + "<article><h2><a href=/x>Rain stops the match</a></h2><p>By Bo Li, 4 March 2021</article>" * 3,
        f"{HEADING}<p>Photo by Bo Li<p>Door Sensor Kits",
    ],
)
def test_nothing_is_invented(body):
    assert read(body=body, url="http://a.org/2021/03/04/") == Metadata()


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        *(
            (text, None, DAY)
            for text in (
                *("20210304", "D:20210304101500+01'00'", "1614852000", "2021 Mar 4", "Thu, 04 Mar 2021 10:00:00 GMT"),
                *("Thu Mar  4 10:00:00 UTC 2021", "4. März 2021", "4 de marzo de 2021", "4 марта 2021 г.", "4.3.2021"),
                *("2021年3月4日", "2021. március 4.", "4 marca 2021", "04-Mar-2021", "4. maaliskuuta 2021"),
            )
        ),
        ("3/4/2021", "en-us", DAY),
        ("4/3/2021", "en-gb", DAY),
        ("5/16/2022", None, LATER),
        ("4 listopada 2021", "pl", date(2021, 11, 4)),
        ("4. listopada 2021.", "hr", date(2021, 10, 4)),
        ("1905-06-30", None, date(1905, 6, 30)),
        *(
            (text, "en", None)
            for text in ("3/4/2021", "2021", "March 2021", "2021-02-30", "0001-01-01", "1970-01-01", "9999-12-31")
        ),
        *((text, "en", None) for text in ("yesterday", "10.1.2.2021", "4 boats 2021")),
    ],
)
def test_dates(text, language, expected):
    assert parse_date(text, language) == expected


@pytest.mark.parametrize(
    ("field", "names"),
    [
        ("By Ann Lee, Bo Li and Jan van Dijk", ("Ann Lee", "Bo Li", "Jan van Dijk")),
        ("Ann Lee, PhD, Senior Editor", ("Ann Lee",)),
        ("Ann Lee <ann@a.org>; ann lee; Bo Li, Jr. (Gazette)", ("Ann Lee", "Bo Li, Jr.")),
        ("Von Ann Lee und Bo Li", ("Ann Lee", "Bo Li")),
        *((name, (name,)) for name in ("Lee, Ann", "Food and Drug Administration", "Von Miller", "Byron Li", "王伟")),
        *((text, ()) for text in ("admin", "@ann", "https://a.org/ann", "{{ author }}", "123", "x" * 201)),
    ],
)
def test_author_names(field, names):
    assert author_names([field]) == names


def test_the_canonical_url_may_come_from_a_header():
    header = ("Link", '</a,b>; title="x, rel=canonical"; rel=next, </paper?utm_source=x>; rel="canonical"')
    assert respond("text", header, kind="text/plain").metadata.canonical_url == "http://a.org/paper"
    assert respond("<link rel=canonical href=/own>", header).metadata.canonical_url == "http://a.org/own"


@pytest.mark.parametrize("addresses", [["/a", "/b"], [""], ["javascript:x"]])
def test_unusable_canonical_links(addresses):
    assert read("".join(f"<link rel=canonical href='{each}'>" for each in addresses)).canonical_url is None


_KEYS = "@type @id @graph @value name author publisher mainEntity url headline datePublished description".split()  # noqa: SIM905
_ATOMS = st.sampled_from(["Article", "WebSite", "a\0b\ud800c", "&#" + "1" * 5_000, "x " * 3_000, "2021-03-04", 7, None])
_JSON = st.recursive(_ATOMS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS), inner))


@given(st.dictionaries(st.sampled_from(_KEYS), _JSON))
def test_every_field_is_storable_and_bounded(node):
    metadata = read(linked([node | {"@type": "Article"}, node]))
    for text, limit in [
        (metadata.description, 2_000),
        (metadata.site_name, 200),
        *((a, 200) for a in metadata.authors),
    ]:
        assert b"\0" not in (text or "").encode()
        assert len(text or "") <= limit


def test_hostile_markup_is_read_and_left_as_it_was():
    head = linked('{"a":' * 100_000) + linked("[" * 50_000 + "{}" + "]" * 50_000) + tags(("date", "2021-03-04"))
    tree = turbohtml.parse(head + tags(("author", "@x")) * 5_000 + HEADING + "<div class=author>" * 5_000)
    before = tree.html
    assert read_metadata(tree, URL) == Metadata(DAY)
    assert tree.html == before


@pytest.mark.parametrize(
    ("head", "headers", "expected"),
    [
        (tags(("ROBOTS", "index, NoArchive"), ("ontocrawl", "noai noimageai")), [], "noarchive noai noimageai"),
        (tags(("robots", "nocache")), [("X-Robots-Tag", "ontocrawl: noai")], "noarchive noai"),
        (tags(("googlebot", "noarchive")), [("X-Robots-Tag", "bingbot: noarchive, noai")], ""),
        (tags(("tdm-reservation", "1")), [("TDM-Reservation", "0")], "tdm-reservation"),
        (tags(("tdm-reservation", "0")), [("TDM-Reservation", "1")], ""),
        (tags(("tdm-reservation", "maybe")), [("TDM-Reservation", "1")], "tdm-reservation"),
        ("", [("TDM-Reservation", "0"), ("Cache-Control", "no-cache")], ""),
    ],
)
def test_reservations(head, headers, expected):
    assert respond(head + PROSE, *headers).reservations == set(expected.split())


def test_headers_reserve_any_kind_of_document():
    document = respond("text", ("X-Robots-Tag", "noarchive"), ("tdm-reservation", "1"), kind="text/plain")
    assert document.reservations == {"noarchive", "tdm-reservation"}


@pytest.mark.parametrize("separator", [" | ", "|", " · ", " — ", " - ", " / ", ", ", " on "])
def test_two_authors_before_a_date(separator):
    found = read(body=f"{HEADING}<p>By Ann Lee and Robert Chan{separator}March 4, 2021</p>{PROSE}")
    assert (found.published, found.authors) == (DAY, ("Ann Lee", "Robert Chan"))
