"""Pages that need JavaScript, in a real browser."""

import asyncio

import psutil
import pytest

from crawler import InputError
from crawler.inputs.settings import RenderSettings
from crawler.web.fetch.browser import Browser, find_browser
from crawler.web.fetch.responses import Response
from tests.support.projects import is_gone, wait_until
from tests.support.servers import Web, in_turn, page, redirect, reply

pytestmark = pytest.mark.slow

SITE = "http://site.example.com"


@pytest.fixture(autouse=True)
def _browser():
    try:
        find_browser(RenderSettings())
    except InputError as error:
        pytest.skip(str(error))


def app(script, text=""):
    return page(f"{text}<script>{script}</script>")


def script(code):
    return reply(code, headers={"Content-Type": "text/javascript"})


def test_listed_hosts_and_empty_pages_are_rendered_only_on_request(new_project, web):
    fill = "setTimeout(() => document.body.innerHTML += '<p>wick' + 'et ' + location.host + '<a href=/next></a>', 200)"
    hosts = {"empty": "", "full": "Words. " * 50, "listed": "Words. " * 50}
    web.pages |= {f"http://{name}.example.com/": app(fill, text) for name, text in hosts.items()}
    seeds = list(web.pages)
    assert new_project().crawl(*seeds).status.domains[0].pages == 0

    project = new_project()
    project.crawl(*seeds, render={"hosts": ["listed.example.com"], "empty_pages": True})
    assert project.repository() == {"http://empty.example.com/", "http://listed.example.com/"}
    assert project.urls()["http://empty.example.com/"] == "fetched: rendered"
    assert "http://listed.example.com/next" in web.requested()
    assert web.requested().count("http://empty.example.com/") == 2, "once for each crawl"


def test_a_rendered_page_keeps_what_the_plain_response_declares(project, web):
    head = "<meta name=robots content=noai><meta name=author content='Ann Lee'><meta name=description content=Shell>"
    text = "Der Fluss ist in der Nacht gestiegen, und am Morgen stand das Wasser vor dem alten Rathaus."
    fill = f"document.head.innerHTML = '<meta name=description content=Flood>'; document.body.innerHTML = '{text}'"
    headers = {"TDM-Reservation": "1", "Link": "</flood>; rel=canonical"}
    web.pages[f"{SITE}/"] = page(f"<script>{fill}</script>", head=head, headers=headers)
    project.crawl(f"{SITE}/", render={"hosts": ["site.example.com"]})
    assert project.rows("SELECT language, authors, description, canonical_url, reservations FROM pages") == [
        ("de", ["Ann Lee"], "Flood", f"{SITE}/flood", ["noai", "tdm-reservation"])
    ]


def test_the_browsers_requests_pass_every_check(project, web):
    with Web() as inside:
        tries = [f"{SITE}/private", "http://denied.example.org/", inside.url, "/to-private", "/to-inside", "/to-other"]
        code = f"""
            const show = text => document.body.append(' ' + text);
            for (const url of {[*tries, "http://other.example.com/data"]})
                fetch(url).then(answer => answer.text()).then(show, () => {{}});
            fetch('/data', {{method: 'POST'}}).catch(() => {{}});
            fetch('/data').then(answer => answer.text()).then(show);
            new WebSocket('ws://127.0.0.1:{inside.port}/');
            navigator.sendBeacon('{inside.url}/beacon');
            new Worker(URL.createObjectURL(new Blob(["fetch('{inside.url}/worker')"])));
            window.open('{inside.url}/popup');
        """
        extras = f'<img src="/picture"><link rel="prefetch" href="{inside.url}/p"><iframe src="{inside.url}"></iframe>'
        web.pages |= {
            f"{SITE}/robots.txt": reply("User-agent: *\nDisallow: /private"),
            f"{SITE}/": page(f'{extras}<script src="/app.js"></script>', "/second", headers={"Set-Cookie": "id=7"}),
            f"{SITE}/second": page('<script src="/app.js"></script>'),
            f"{SITE}/app.js": script(code),
            f"{SITE}/data": lambda request: reply(f"wicket {request.headers.get('cookie')}"),
            f"{SITE}/to-private": redirect("/private"),
            f"{SITE}/to-inside": redirect(inside.url),
            f"{SITE}/to-other": redirect("http://other.example.com/data"),
            "http://other.example.com/data": reply("not for this origin"),
        }
        settings = {"render": {"hosts": ["site.example.com"]}, "fetch": {"delay": 0.2, "per_host": 1}}
        project.crawl(SITE, deny_hosts=["example.org"], **settings)
    assert inside.log == web.tunnels == []
    assert {request.host for request in web.log} == {"site.example.com", "other.example.com"}
    assert not {f"{SITE}/private", f"{SITE}/picture"} & set(web.requested())
    assert web.requested().count(f"{SITE}/app.js") == 1
    assert min(web.gaps("site.example.com")) >= 0.2
    assert max(request.in_flight for request in web.log) == 1
    assert all(request.headers["user-agent"].startswith("ontocrawl") for request in web.log)
    assert project.column("SELECT text FROM pages ORDER BY url") == ["link\nwicket id=7", "wicket None"]


def test_a_script_that_moves_is_a_link_and_one_that_spins_costs_only_its_page(project, web):
    web.pages |= {
        f"{SITE}/": app("location.href = '/there'"),
        f"{SITE}/there": page("wicket there"),
        f"{SITE}/spin": app("while (true);", "wicket"),
    }
    assert project.crawl(SITE, f"{SITE}/spin", render={"empty_pages": True, "timeout": 10}).ending == "complete"
    assert project.repository() == {f"{SITE}/there", f"{SITE}/spin"}
    assert project.urls()[f"{SITE}/spin"] == "fetched: not rendered: its scripts were still busy after 10 s"


def test_a_stored_shell_is_rendered_by_a_refresh_and_a_failed_request_is_tried_again(project, web):
    def shell(request):
        code = "<script>fetch('/data').then(answer => answer.text()).then(text => document.body.append(text))</script>"
        return reply(status=304) if "if-none-match" in request.headers else page(code, headers={"ETag": '"1"'})

    web.pages |= {f"{SITE}/": shell, f"{SITE}/data": in_turn(reply(status=500), reply("wicket"))}
    project.crawl(SITE)
    project.set(render={"empty_pages": True}).api.crawl(refresh=True)
    assert project.repository() == {f"{SITE}/"}


def test_requests_past_the_limit_leave_a_remark(monkeypatch):
    monkeypatch.setattr("crawler.web.fetch.browser.MAX_REQUESTS", 1)
    shell = Response(
        f"{SITE}/", 200, ((b"content-type", b"text/html"),), b"<script src=a></script><script src=b></script>"
    )

    async def render():
        async with Browser(RenderSettings(), "test") as browser:
            return await browser.render(shell, lambda *_: asyncio.sleep(0))

    assert "the rest were refused" in asyncio.run(render()).remark


def test_no_browser_outlives_a_killed_crawl(project, web):
    web.pages |= {f"{SITE}/": app("fetch('/slow')"), f"{SITE}/slow": lambda _: web.closing.wait(100) and None}
    crawl = project.set(seeds=[SITE], render={"empty_pages": True}).start("crawl")
    wait_until(lambda: f"{SITE}/slow" in web.requested())
    family = psutil.Process(crawl.pid).children(recursive=True)
    assert len(family) > 2
    family[0].kill()
    crawl.kill()
    wait_until(lambda: all(map(is_gone, family)))


def test_a_missing_browser_is_named_before_the_crawl(project):
    with pytest.raises(InputError, match="'no-such-browser' is not a program"):
        project.crawl(SITE, render={"empty_pages": True, "browser": "no-such-browser"})


def test_the_summarys_advice_fills_the_empty_pages_and_is_then_dropped(project, web):
    web.pages |= {f"{SITE}/{name}": reply(f"<div id=root></div><script src=/{name}.js></script>") for name in "ab"}
    web.pages |= {f"{SITE}/a.js": script("root.append('wicket')"), f"{SITE}/b.js": script("")}
    assert project.crawl(f"{SITE}/a", f"{SITE}/b", max_pages=2).status.diagnosis.needing_rendering == 2
    summary = project.set(render={"empty_pages": True}).api.crawl(refresh_all=True)
    assert (project.repository(), summary.status.diagnosis.needing_rendering) == ({f"{SITE}/a"}, 0)
