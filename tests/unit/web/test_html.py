import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.core.urls import normalise
from crawler.web.extract.html import read_html

URL = "http://a.org/dir/page?q=1"


def targets(markup, url=URL):
    return [link.url.removeprefix("http://a.org") for link in read_html(markup, url).links]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>one<p>two", "one\ntwo"),
        ("<table><tr><td>a<td>b<tr><th>c</table>d", "a\nb\nc\nd"),
        ("<ul><li>a<li>b</ul><dl><dt>c<dd>d</dl>e<br>f<hr>g", "a\nb\nc\nd\ne\nf\ng"),
        ("<select><option>a<option>b</select>", "a\nb"),
        ("<select><button><selectedcontent></selectedcontent></button><option>once</select>", "once"),
        ("a<listing>b</listing>c<plaintext>d", "a\nb\nc\nd"),
        ("cr<b>ick</b><a href=x>e</a><wbr><!-- -->t", "cricket"),
        ("a <a href=x> b </a> c", "a b c"),
        ("<p> a \n\t b&nbsp;c &amp; &eacute;", "a b c & é"),
        ("<img alt=no><p title=no>yes<input value=no>", "yes"),
        ("<script>no</script><style>no</style>yes<template><p>no</template><noscript>no</noscript>", "yes"),
        ("<head><noscript><p>Enable scripts</p></noscript></head>yes", "yes"),
        ("<p>yes<noscript><div>no</div></noscript>", "yes"),
        ("<div hidden><p>no<b hidden>no</b></div><span HIDDEN=''>no</span><x-y hidden>no</x-y>yes", "yes"),
        ("<body hidden>shown later by a script", "shown later by a script"),
        ("<iframe>no</iframe><svg><title>no</title><text>yes</text></svg>", "yes"),
        ("<ruby>漢<rt>kan</rt>字<rp>(</rp></ruby>", "漢字"),
        ("</html>after the end", "after the end"),
        ("<frameset></frameset>", ""),
        ("", ""),
    ],
)
def test_visible_text(markup, text):
    assert read_html(markup, URL).text == text


def test_title_and_language():
    document = read_html(
        "<html lang=en_GB><svg><title>icon</title></svg><title> A\n&amp; B </title><title>C</title>", URL
    )
    assert (document.title, document.text, document.language) == ("A & B", "", "en-gb")
    assert read_html("<meta http-equiv=Content-Language content='de, en'>", URL).language == "de"
    assert read_html("<html lang='{{ lang }}'>", URL).language is None
    assert len(read_html("<title>" + "x" * 5_000, URL).title) == 1_000


def test_boilerplate():
    document = read_html(
        "<nav>menu</nav><div class=sidebar><main><article><header>heading</header>story</article></main></div>"
        "<p><a href=a>Home</a> | <a href=b>Help</a><p><a href=c>A long headline is real content</a>"
        "<div style='display: none'><a href=t>tab</a></div><div id=site-footer>legal</div>",
        URL,
    )
    lines = document.text.split("\n")
    assert [lines[number] for number in sorted(document.boilerplate)] == ["menu", "Home | Help", "tab", "legal"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "<a href=x></a><a href='?y'></a><a href=' ?z'></a><a href=#top></a><a></a>",
            ["/dir/x", "/dir/page?y", "/dir/page?z"],
        ),
        ("<a href=x></a><base href=/b/><base href=/c/>", ["/b/x"]),
        ("<base target=_top><base href='http://['><a href=x>", ["/dir/x"]),
        ("<map><area href=/m></map><iframe src=/i></iframe>", ["/m", "/i"]),
        ("<frameset><frame src=/f><noframes><a href=/n>n</a></noframes></frameset>", ["/f", "/n"]),
        ("<noscript><a href=/n>n</a></noscript><a hidden href=/h>h</a>", ["/h", "/n"]),
        ("<noscript><meta http-equiv=refresh content='0;url=/plain'></noscript>", ["/plain"]),
        ("<a href='http://['></a><a href=mailto:x></a><a href=/ok></a>", ["/ok"]),
        ("<a href='/?a=1&amp;b=2&copy=3'>", ["/?a=1&b=2&copy=3"]),
        ("<a href=//bücher.example>", ["http://xn--bcher-kva.example/"]),
        ("<!-- <a href=/c> --><template><a href=/t></a></template><link href=/s><img src=/i>", []),
    ],
)
def test_links(markup, expected):
    assert targets(markup) == expected


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(
    st.sampled_from(["", "/", "//", "http://", "https://B.org", "http://b.org./", "http://0x7f.1/", "http://-/"]),
    st.text("aZ0/./~_-", max_size=8),
    st.sampled_from([URL, "https://a.org:8443/", "http://a/b/c?d=/e"]),
)
def test_plain_addresses_resolve_as_the_url_parser_resolves_them(start, rest, base):
    expected = normalise(start + rest, base) if start + rest else None
    assert [link.url for link in read_html(f"<a href='{start}{rest}'>", base).links] == [expected] * bool(expected)


def test_pages_of_one_folder_keep_their_own_queries():
    assert [targets("<a href=?x>", f"http://a.org/{page}") for page in "ab"] == [["/a?x"], ["/b?x"]]


@pytest.mark.parametrize("content", ["0;url=/r", "5 ; URL = '/r' ", "0,/r", "1.5 /r", "0; url=/r "])
def test_meta_refresh_is_a_link(content):
    assert targets(f'<meta http-equiv=Refresh content="{content}">') == ["/r"]


@pytest.mark.parametrize("content", ["30", "30; ", "0; url=", "soon; url=/r"])
def test_a_refresh_without_a_target_is_no_link(content):
    assert targets(f'<meta http-equiv=refresh content="{content}">') == []


def test_link_spans():
    document = read_html("<p>See <a href=a>the <b>laws</b></a>.</p><a href=b><div>last block</div></a>", URL)
    assert [document.text[link.start : link.end].strip() for link in document.links] == ["the laws", "last block"]
    assert document.links[-1].end == len(document.text)


def test_repeated_links_crowd_out_no_other():
    document = read_html("<a href=/x></a>" * 20_001 + "<a href=/last></a>", URL)
    assert (document.links[-1].url.endswith("/last"), len(document.links), document.remark) == (True, 20_001, None)


@pytest.mark.parametrize(("count", "remark"), [(20_000, None), (20_003, "the last 3 were left out")])
def test_links_past_the_limit_are_counted_in_a_remark(count, remark):
    document = read_html("".join(f"<a href=/{number}></a>" for number in range(count)), URL)
    assert len(document.links) == 20_000
    assert document.remark == (remark and f"links to more than 20,000 URLs; {remark}")


@pytest.mark.parametrize(
    ("markup", "remark"),
    [
        (f"<title>{'a' * 1_001}</title>", "title cut at 1,000 characters"),
        (f"<a href=/{'a' * 8_001}>", "links longer than 8,000 characters were left out: 1"),
        (f"<a href=/{'食' * 1_000}>", "links longer than 8,000 characters were left out: 1"),
        (f"<a href=data:,{'a' * 9_000}></a><a href=/p#{'a' * 9_000}></a><a href=/{'a' * 7_000}>", None),
    ],
    ids=["title", "address", "escaped address", "nothing lost"],
)
def test_other_limits_leave_a_remark(markup, remark):
    assert read_html(markup, URL).remark == remark


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("ROBOTS", "NoIndex, follow", (True, False)),
        ("ontocrawl", "nofollow", (False, True)),
        ("robots", "none", (True, True)),
        ("robots", "noindex nofollow max-snippet:0", (True, True)),
        ("robots", "max-image-preview: none, noimageindex", (False, False)),
        ("googlebot", "none", (False, False)),
    ],
)
def test_meta_robots(name, content, expected):
    document = read_html(f"<meta name=robots content=all><meta name={name} content='{content}'>", URL)
    assert (document.noindex, document.nofollow) == expected


TAGS = "a b p div nav main table tr td select option svg math title textarea noscript template frameset plaintext html"
SOUP = [form.format(tag) for tag in TAGS.split() for form in ("<{}>", "</{}>", "<{} href=x>", "<{} hidden>")]
SOUP += ["\0", "\0|", "\0<1:", "\0>", "\ud800", "&#0;", "&#xD800;", "word", " ", "<![CDATA[\0]]>", "<!--", "<", "\x85"]
SOUP += ["<a href='/\0'>", "<html lang='\0'>", "<foreignObject>", "<mi>", "<iframe src=x>"]


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.lists(st.sampled_from(SOUP), max_size=25).map("".join))
def test_any_markup_gives_a_storable_document(markup):
    document = read_html(markup, URL)
    fields = [document.title, document.text, document.language or "", *(link.url for link in document.links)]
    assert b"\0" not in "".join(fields).encode()
    lines = document.text.split("\n") if document.text else []
    assert all(line and line == " ".join(line.split()) for line in lines)
    assert document.boilerplate <= set(range(len(lines)))
    assert all(0 <= link.start <= link.end <= len(document.text) for link in document.links)
