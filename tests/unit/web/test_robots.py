import asyncio
import gzip

import pytest

from crawler.inputs.scope import Scope
from crawler.inputs.settings import CrawlSettings
from crawler.web.fetch import robots
from crawler.web.fetch.client import FetchError, FinalFetchError
from crawler.web.fetch.responses import LONGEST_WAIT, Response
from crawler.web.fetch.robots import Robots

RULES = b"User-agent: *\nDisallow: /x\n"


@pytest.mark.parametrize(
    ("body", "refused"),
    [
        ("User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /", {"ai-train"}),
        (
            "User-agent: *\nAllow: /\ncontent-signal: AI-Input = No,search=no, other=no # ai-train=no",
            {"ai-input", "search"},
        ),
        ("Content-Signal: ai-train=no\nUser-agent: other\nDisallow: /", {"ai-train"}),
        ("User-agent: other\nContent-Signal: ai-train=no\n\nUser-agent: *\nAllow: /", set()),
        ("User-agent: *\nContent-Signal: ai-train=no\n\nUser-agent: other\nContent-Signal: search=no", {"ai-train"}),
        (
            "User-agent: *\nContent-Signal: ai-train=no\nAllow: /\nUser-agent: ontocrawl\nContent-Signal: search=no",
            {"search"},
        ),
        ("User-agent: *\nContent-Signal: ai-train=no, search=no\nContent-Signal: /blog/ ai-train=yes", {"search"}),
        ("User-agent: *\nContent-Signal: /shop/ ai-train=no\nContent-Signal: /*/post$ ai-input=no", {"ai-input"}),
        ("User-agent: *\nContent-Signal: ai-train=no\nContent-Signal: / ai-train=yes", {"ai-train"}),
        ("User-agent: *\nContent-Signal:\nContent-Signal: /\nContent-Signal: ai-train=nope", set()),
    ],
)
def test_content_signals(body, refused):
    rules, url = Robots(body.encode()), "http://example.com/blog/post"
    assert rules.reservations(url) == {f"{use}=no" for use in refused}
    assert rules.allows(url)


@pytest.mark.parametrize(
    ("body", "allowed"),
    [
        (b"", True),
        (b"<html>Not found</html>", True),
        (b"Disallow: /", True),
        (RULES, False),
        (b"\xef\xbb\xbf" + RULES, False),
        (RULES.decode().encode("utf-16"), False),
        (RULES.replace(b"\n", b"\r"), False),
        (b"# \xff\0\nuser agent * # all\n\nDISALOW /x # no", False),
        (b"User-agent: OntoCrawl/1.0\nDisallow: /", False),
        (b"User-agent: onto\nUser-agent: ontocrawler\nDisallow: /", True),
        (RULES + b"User-agent: ontocrawl\nDisallow:", True),
        (b"User-agent: ontocrawl\nAllow: /y\nUser-agent: b\nAllow: /\nUser-agent: ontocrawl\nDisallow: /x", False),
        (b"User-agent: ontocrawl\nSitemap: /s\nDisclaimer: none\nUser-agent: b\nDisallow: /", False),
        (b"User-agent: *\nCrawl-delay: 5\n\nUser-agent: badbot\nDisallow: /", False),
        (b"User-agent: ontocrawl\nCrawl-delay: 5\nUser-agent: b\nCrawl-delay: 1\nUser-agent: c\nDisallow: /x", False),
        (b"User-agent: *\nAllow: /y\nCrawl-delay: 5\nUser-agent: b\nDisallow: /", True),
        (b"User-agent: *\nDisallow: /y\x0cUser-agent: b\nDisallow: /x", False),
        (RULES + b"Allow: /x", True),
        (RULES + b"Allow: /", False),
        (b"User-agent: *\nDisallow: /*.html$", True),
        (b"User-agent: *\nDisallow: /*?a=", False),
        (b"User-agent: *\nDisallow: /x/\xc3\xa9", False),
        (b"User-agent: *\nDisallow: /%78/%c3%a9", False),
    ],
)
def test_rules(body, allowed):
    assert Robots(body).allows("http://a.org/x/%C3%A9.html?a=1") is allowed


def test_many_wildcards_do_not_backtrack():
    assert Robots(b"User-agent: *\nDisallow: /" + b"*a" * 500 + b"b").allows("http://a.org/" + "a" * 7_000)


@pytest.mark.parametrize(
    ("line", "seconds"),
    [("Crawl-delay: 2.5", 2.5), ("Crawl delay: 3", 3), ("Crawl-delay: 1e9", LONGEST_WAIT)]
    + [(f"Crawl-delay: {value}", 0) for value in ("nan", "-1", "soon", "")],
)
def test_crawl_delay(line, seconds):
    assert Robots(f"User-agent: b\nCrawl-delay: 9\nUser-agent: *\n{line}".encode()).crawl_delay == seconds


@pytest.mark.parametrize(
    ("lines", "seconds"),
    [
        ("User-agent: *|Crawl-delay: 2|User-agent: b|Crawl-delay: 60|Disallow: /x", 2),
        ("User-agent: b|Crawl-delay: 60|User-agent: *|Disallow: /x", 0),
        ("User-agent: *|User-agent: b|Disallow: /x|Crawl-delay: 3", 3),
    ],
)
def test_a_delay_is_for_the_agents_just_above_it_and_a_rule_for_the_whole_group(lines, seconds):
    rules = Robots(lines.replace("|", "\n").encode())
    assert (rules.crawl_delay, rules.allows("http://a.org/x")) == (seconds, False)


def test_sitemaps_belong_to_no_group():
    body = b"Sitemap: http://a.org/A.xml\nUser-agent: b\nsite-map : /b.xml # c\nSitemap:\nSitemap http://a.org/A.xml"
    assert Robots(body).sitemaps == ["http://a.org/A.xml", "/b.xml"]
    assert Robots(RULES).sitemaps == []


def download(*answers):
    """Each answer is (status, headers, body); nothing is sent anywhere."""
    queue = list(answers)

    async def get(url):
        status, headers, body = queue.pop(0)
        return Response(url, status, tuple(headers.items()), body)

    scope = Scope(CrawlSettings(deny_hosts=["denied.org"]), [], allow_private=False)
    return asyncio.run(robots.download("http://a.org", scope, get))


def test_five_redirects_are_followed():
    hop = (301, {b"Location": b"/next"}, b"")
    assert download(*[hop] * 5, (200, {b"Content-Encoding": b"gzip"}, gzip.compress(RULES))) == RULES
    assert download(*[hop] * 6, (200, {}, RULES)) == b""


@pytest.mark.parametrize("status", [302, 401, 403, 404])
def test_no_file(status):
    assert download((status, {}, RULES)) == b""


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_file_that_cannot_be_read(status):
    with pytest.raises(FetchError, match=f"HTTP {status}"):
        download((status, {}, b""))


def test_a_redirect_obeys_the_deny_list():
    with pytest.raises(FinalFetchError, match="deny_hosts"):
        download((302, {b"location": b"http://denied.org/"}, b""))


@pytest.mark.parametrize("end", [b"\n", b"\r"])
def test_a_long_file_is_cut_between_lines(end):
    start = b"#" * 500 * 1024 + end + RULES.replace(b"\n", end)
    assert download((200, {}, start + b"Allow: /" + b"x" * 20_000)) == start[:-1]


MAINTENANCE_PAGE = b"<title>Down for maintenance</title><h1>Down for maintenance</h1><p>We'll be back soon.</p>"


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ([(200, {b"Content-Type": b"text/html"}, MAINTENANCE_PAGE)], "maintenance"),
        ([(200, {b"Content-Encoding": b"gzip"}, gzip.compress(MAINTENANCE_PAGE))], "maintenance"),
        ([(200, {b"Content-Type": b"text/plain"}, b"The site is down for maintenance.")], "maintenance"),
        ([(302, {b"Location": b"/maintenance.html"}, b""), (200, {}, b"<img src=sorry.png>")], "maintenance"),
        ([(202, {b"x-amzn-waf-action": b"challenge"}, b"")], "challenge"),
    ],
)
def test_a_maintenance_page_or_challenge_is_not_an_empty_file(answers, reason):
    with pytest.raises(FetchError, match=reason) as caught:
        download(*answers)
    assert not isinstance(caught.value, FinalFetchError)


@pytest.mark.parametrize(
    "body",
    [
        b"<title>Cricket</title><h1>Welcome</h1><p>All about wickets.</p>",
        b"<title>Log in</title><h1>Log in</h1><form><input name=user><input type=password></form>",
        b"# Down for maintenance\n",
        b"",
    ],
)
def test_any_other_page_has_no_rules(body):
    assert Robots(download((200, {}, body))).allows("http://a.org/x")


def test_rules_count_whatever_stands_beside_them():
    body = b"The site is down for maintenance.\n" + RULES
    assert download((302, {b"Location": b"/maintenance/robots.txt"}, b""), (200, {}, body)) == body
