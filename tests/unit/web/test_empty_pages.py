import pytest

from crawler.web.extract.documents import read_response
from crawler.web.extract.empty_pages import EmptyPage, examine
from crawler.web.fetch.responses import Response

URL, HOME = "http://a.org/start", "http://a.org/home"


def examined(markup):
    response = Response(URL, 200, ((b"Content-Type", b"text/html; charset=utf-8"),), markup.encode())
    return examine(response, read_response(response)[0])


@pytest.mark.parametrize(
    "code",
    [
        "location.href='/home';",
        'window.location = "home"',
        "top.location.replace( 'http:\\/\\/a.org\\/home' )",
        "<!--\nself.document.location.assign(`/home`)\n//-->",
        "var to = '/home'\n// location = '/old'\nwindow.location.href = to + location.hash",
        "location.href = location.origin + '/home'",
        "setTimeout(function () { location = '/home'; }, 3000);",
        "setTimeout(() => location.replace('/home'), 2 * 1000)",
        "setTimeout(\"location.href='/home'\", 500)",
        "window.onload = function()\n{\n  location.href = '/home'\n}",
        "document.addEventListener('DOMContentLoaded', () => { location.href = '/home' })",
        "$(function(){location='/home'})",
        "(function () { try { location.replace('/home') } catch (e) { location = '/home' } })()",
        "function go() { location = '/home' }\nsetTimeout(go, 100)",
        "const go = () => { location = '/home' }; window.onload = go",
    ],
)
def test_a_script_alone_is_a_redirect(code):
    assert examined(f"<title>Notes</title><script>{code}</script>") == EmptyPage(redirect=HOME)


@pytest.mark.parametrize(
    "markup",
    [
        "<body onload=\"location.href='/home'\">",
        "<script>function go() { location = '/home' }</script><body onload='go()'>Redirecting…",
        "<meta http-equiv=refresh content='0; url=/home'>",
        "<meta http-equiv=refresh content='5;url=home'><p>Kliknij <a href=home>tutaj</a>.",
        "<base href=/><script>location='home'</script><noscript><meta http-equiv=refresh content=0;home></noscript>",
    ],
)
def test_other_redirects(markup):
    assert examined(markup) == EmptyPage(redirect=HOME)


@pytest.mark.parametrize(
    "markup",
    [
        "<script>if (screen.width < 600)\n location = '/home'</script>",
        "<script>if (old) { setTimeout(function () { location = '/home' }, 1) }</script>",
        "<script>setTimeout(function () { location = '/home' }, 30 * 60 * 1000)</script>",
        "<script>function go() { location = '/home' } setTimeout(go, 60000)</script>",
        "<script>var n = 3; setInterval(function () { if (!n--) location = '/home' }, 1000)</script>",
        "<p>Wickets fell.<script>location = '/home'</script>",
        "<p><a href=/other>Other</a><script>location = '/home'</script>",
    ],
)
def test_a_move_in_doubt_or_beside_content_is_a_link(markup):
    assert examined(markup) == EmptyPage(links=(HOME,))


def test_each_branch_gives_a_link():
    found = examined("<script>if (french) { location = '/fr' } else location = '/en'</script>")
    assert found == EmptyPage(links=("http://a.org/fr", "http://a.org/en"))


@pytest.mark.parametrize(
    "markup",
    [
        "<button onclick=\"location.href='/home'\">Go</button><script>var a</script>",
        "<script>function go() { location = '/home' }</script><button onclick='go()'>Go</button>",
        "<script>function go() { location = '/home' } button.onclick = go</script>",
        "<script>$(function () { $('a').click(function () { location = '/home' }) })</script>",
        "<script>onload = () => { b.addEventListener('click', () => location.assign('/home')) }</script>",
        "<script>function a() { b(); location = '/home' } function b() { a() }</script>",
        "<script>/* location = '/home' */ say(\"location = '/home'\"); var location = '/home'</script>",
        "<script>job.location = '/home'; location = '/home' + id; location == '/home'</script>",
        "<script type=text/template>location = '/home'</script>",
        "<script>location = '/start#top'; location = 'javascript:go()'</script>",
        "<p>" + "Wickets fell. " * 20 + "<script>location = '/home'</script>",
        "<p>Back soon.<script src=/jquery.js></script>",
        "<img src=a.jpg><script src=/zoom.js></script>",
        "<p>Back soon.</p><div id=fb-root></div><script src=/sdk.js></script>",
        "<nav><a href=/>Home</a></nav><img src=a.jpg><div id=lightbox></div><script src=/zoom.js></script>",
        "<nav><a href=/>Home</a><ion-icon></ion-icon></nav><script src=/icons.js></script>",
        "<main></main><script src=//www.googletagmanager.com/gtag/js></script>",
        "<div id=root></div><script type=application/ld+json>{}</script>",
    ],
)
def test_pages_with_no_finding(markup):
    assert examined(markup) == EmptyPage()


@pytest.mark.parametrize(
    "markup",
    [
        "<div id=root></div><script type=module src=/app.js></script>",
        "<nav><a href=/>Home</a></nav><main> </main><footer>A club</footer><script src=/app.js></script>",
        "<noscript>You need to enable JavaScript to run this app.</noscript><img src=logo><script src=a></script>",
        "<p>Loading…<script>fetch('/data').then(show)</script>",
        "<my-site></my-site><script src=/app.js></script>",
        "<nav><a href=/>Home</a></nav><my-app></my-app><script type=module src=/a.js></script>",
        "<nav><a href=/>Home</a></nav><h1>Scores</h1><div id=mount></div><script src=/a.js></script>",
        "<nav><img src=logo><a href=/>Home</a></nav><div id=shop> </div><footer>A club</footer><script src=a></script>",
        "<nav><a href=/>Home</a></nav><score-board></score-board><script src=/a.js></script>",
    ],
)
def test_shells_need_rendering(markup):
    assert examined(markup) == EmptyPage(needs_rendering=True)
