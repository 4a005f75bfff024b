import pytest

from crawler.web.extract.html import read_html
from crawler.web.extract.markdown import main_markdown, plain_markdown
from crawler.web.fetch.responses import Response

URL = "http://a.org/notes/page"
STORY = [
    "The quokka is a small marsupial that lives on a few islands off the coast, where it feeds at night.",
    "Like the wallaby, it carries a joey in its pouch for half a year, and hops when it is in a hurry.",
    "Rangers count the animals each spring, and have found that their number follows the winter's rain.",
]
ARTICLE = "".join(f"<p>{line}</p>" for line in STORY)
BUSES = "Buses leave the harbour every twenty minutes on weekdays, and once an hour on Sundays. " * 4
LEGAL = "<div>Copyright 2020 the Island Trust. All rights reserved, here and everywhere else.</div>"
LONG_STORY = [f"In year {number} of the survey, {STORY[number % 3]}" for number in range(40)]


def read(markup):
    return read_html(f"<!DOCTYPE html><title>Notes</title><body>{markup}", URL)


def main_lines(markup):
    return read(markup).main_text.split("\n")


def news_page(story, sidebar="<li><a href=/a>Ferry fares rise again</a>"):
    teasers = "".join(
        f"<div class=card><h3><a href=/{n}>Harbour news number {n} of this week</a></h3><span>{n} days ago</span></div>"
        for n in range(6)
    )
    return (
        "<div id=cookie-notice><p>We use cookies to improve this website. By going on you accept our policy.</p></div>"
        "<div><a href=/>Switch site</a> <a href=/g>Guides</a></div><nav><a href=/n>News</a></nav>"
        f"<div class=page><article><h1>Counting quokkas</h1>{story}</article>"
        "<div class=share-tools><a href=/f>Share</a> <a href=/m>Mail</a></div>"
        f"<div class=more-stories-related><h2>Related stories</h2>{teasers}</div></div>"
        f"<aside><ul>{sidebar}</ul></aside>{LEGAL}"
    )


@pytest.mark.parametrize("story", [STORY, LONG_STORY], ids=["by rules", "by the model"])
def test_a_news_page_gives_its_article_whole_and_nothing_else(story):
    first, *rest = (f"<p>{line}</p>" for line in story)
    short = "<h2>Diet</h2><ul><li>Leaves<li>Bark</ul><table><tr><th>Year<th>Count<tr><td>2019<td>412</table>"
    lines = main_lines(news_page(first + short + "".join(rest)))
    assert lines == ["Counting quokkas", story[0], "Diet", "Leaves", "Bark", "Year", "Count", "2019", "412", *story[1:]]


@pytest.mark.parametrize("story", [STORY, LONG_STORY])
@pytest.mark.parametrize("sidebar", ["", f"<li>{BUSES}", f"<li><p>{BUSES}</p>" * 60, "<li><a href=/b>More</a>" * 90])
def test_an_edit_to_a_sidebar_leaves_the_main_text(story, sidebar):
    story = "".join(f"<p>{line}</p>" for line in story)
    assert main_lines(news_page(story, sidebar)) == main_lines(news_page(story))


@pytest.mark.parametrize("story", [STORY, LONG_STORY])
@pytest.mark.parametrize(
    "wrapper",
    [
        '<div class="content right-sidebar"><article>{}</article></div>',
        "<aside><p>Listen live</p><article>{}</article>",
        *(
            f"<{tag}>{{}}</{tag}>"
            for tag in ["nav", "header", "footer", "aside", "form", "dialog", "button", "details"]
        ),
        *(
            f"<div class={name}>{{}}</div>"
            for name in ["sidebar", "cookie-recipe", "comments", "modal", "ad", "hidden"]
        ),
        "<div role=navigation>{}</div>",
        "<nav><div class=footer>{}</div></nav>",
        "<div style='display:none'>{}</div>",
        "<div style='visibility: hidden'><div hidden>{}</div></div>",
        "<span hidden>{}</span>",
        "<h1>Field notes</h1><script type=text/template>x</script><noscript>{}</noscript>",
        "<x-page><template shadowrootmode=open>{}</template></x-page>",
        "<x-a><template shadowrootmode=closed><x-b><template shadowrootmode=open>{}</template></x-b></template></x-a>",
        "<main><!--$?--><template id=B:0></template><p>Loading</p><!--/$--></main><div hidden id=S:0>{}</div>",
    ],
)
def test_no_wrapper_hides_an_article(wrapper, story):
    assert set(story) <= set(main_lines(LEGAL + wrapper.format("".join(f"<p>{line}</p>" for line in story))))


@pytest.mark.parametrize(
    "collapsed",
    [
        "<div hidden=until-found>{}</div>",
        "<div role=tabpanel hidden>{}</div>",
        "<button aria-controls=rest>Go on</button><div id=rest style='display:none'>{}</div>",
        "<div class=read-more-text style='display:none'>{}</div>",
        "<details><summary>More</summary>{}</details>",
        "<a onclick='go()'>Read on</a><div style='display:none'>{}</div>",
        "<div x-show=open style='display: none;'>{}</div>",
        "<ul><li><a href=#two>Two</a></ul><div id=two style='display:none'>{}</div>",
        "<!--$?--><template id=_R_B:0></template>…<!--/$--><div hidden id=_R_S:0>{}</div>",
        "<template id=pl-0></template>Loading<!--pl-0--><template id=0>{}</template>",
        "<div style='opacity:0;transform:translateY(20px)'>{}</div>",
        "<aside class=footnote>{}</aside>",
    ],
)
def test_collapsed_text_counts_beside_visible_text(collapsed):
    assert set(STORY) <= set(main_lines(f"<p>{BUSES}</p>" + collapsed.format(ARTICLE)))


@pytest.mark.parametrize("visible", [BUSES, "Bus times for the week."])
@pytest.mark.parametrize(
    "hidden",
    [
        "<span style='display:none'>{}</span>",
        "<div style='color: red; DISPLAY : none'>{}</div>",
        "<p style='visibility:hidden'>{}</p>",
        "<div style='position:absolute;left:-9999px'>{}</div>",
        "<span style='font-size:0'>{}</span>",
        "<div hidden>{} example.com</div>",
        "<noscript>{}</noscript>",
        "<div class=more-keywords style='display:none'>{}</div>",
        *(
            f"<div style='{style}'><b>{{}}</b></div>"
            for style in [
                "text-indent:-999em",
                "opacity: 0",
                "font-size:1px",
                "height:0;overflow:hidden",
                "color:#FFF; background:#fff",
            ]
        ),
    ],
)
def test_hidden_keywords_are_not_text(visible, hidden):
    assert read(f"<p>{visible} {hidden.format('quokka marsupial wallaby joey pouch ' * 30)}").text == visible.strip()


def test_a_script_shell_stays_empty():
    notice = "This site needs JavaScript. Please turn it on in your browser's settings, and then load this page again."
    consent = "<p>We and our partners use cookies to tailor this website to you, if you accept our policy.</p>" * 9
    document = read(f"<noscript>{notice}</noscript><div id=app></div><div id=consent>{consent}</div><nav>Home</nav>")
    assert document.content_lines() == []


def test_streamed_content_takes_the_place_of_its_fallback():
    shell = "<p>a</p><!--$?--><template id=B:0></template><!--$-->Loading<!--/$-->…<!--/$--><p>d</p>"
    segments = "<div hidden id=S:0><p>b</p><template id=P:1></template></div><div hidden id=S:1><p>c</p></div>"
    assert read(shell + segments).text == "a\nb\nc\nd"


def test_a_shadow_root_shows_its_slots_and_links():
    document = read(
        "<x-a><template shadowrootmode=open><h2><slot name=t>none</slot></h2><slot></slot><p><a href=/b>on</a></p>"
        "</template>body<b slot=t>head</b></x-a>"
    )
    assert (document.text, [link.url for link in document.links]) == ("head\nbody\non", ["http://a.org/b"])


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("quokka<sup><a href=#r12>12</a></sup> and wallaby<sup>3,4</sup>.", "quokka 12 and wallaby 3,4."),
        ("quokka<a href=#n1><sup>1</sup></a>, joey<a href=#n2>2</a>, pouch<sup>a</sup>", "quokka 1, joey 2, pouch a"),
        (
            "quokka<span class=footnote-ref>1</span> joey<a href=n.html#n>iv</a> pouch<sup>A</sup>",
            "quokka 1 joey iv pouch A",
        ),
        ("quokka¹² and <sup>1</sup>Department", "quokka ¹² and 1 Department"),
        ("袋鼠<sup>3</sup> in WA<sup><a href=#n>4</a></sup>", "袋鼠 3 in WA 4"),
        ("4 km<sup>2</sup>, m², 21<sup>st</sup>, M<sup>me</sup>, <sup>14</sup>C", "4 km2, m², 21st, Mme, 14C"),
    ],
)
def test_a_footnote_mark_is_apart_from_its_word(markup, text):
    assert read(markup).text == text


@pytest.mark.parametrize("count", [3, 200])
@pytest.mark.parametrize(
    "line", ["Line {}", "板球是一种由两队各十一人进行对抗比赛的团队运动，第{}段。", "zork blim {} frop gnar tweel"]
)
def test_a_page_without_a_template_is_all_main_text(line, count):
    lines = [line.format(number) for number in range(count)]
    assert main_lines("<p>".join(lines)) == lines


JAPANESE = [f"クオッカは小さな有袋類で、第{number}の島に住み、夜になると草や葉を食べます。" for number in range(9)]
VERSE = [f"The quokka hops {number} times" for number in range(20)]


@pytest.mark.parametrize(
    ("lines", "page"),
    [
        (JAPANESE, "<p>ようこそ</p><noscript>{}</noscript>"),
        (JAPANESE, "<p>ようこそ</p><aside>{}</aside>"),
        (VERSE, "<h1>Our menu</h1><div id=menu>{}</div>"),
        (VERSE, f"<h1>Verse</h1>{{}}<article>{STORY[0]}</article>"),
        (LONG_STORY[:8], f"<div>{BUSES[:230]}</div><aside>{{}}</aside>"),
        (LONG_STORY[:8], f"<div>{BUSES[:230]}</div><div hidden>{{}}</div>"),
        (["In JavaScript, a closure is a function that keeps the scope in which it was made.", *STORY], "{}"),
        (["Copyright protects original works for the life of their author, and then for decades.", *STORY], "{}"),
    ],
)
def test_content_of_any_shape_or_subject_is_kept(lines, page):
    assert set(lines) <= set(main_lines(page.format("".join(f"<p>{line}</p>" for line in lines))))


@pytest.mark.parametrize("heading", ["Related work", "Navigation", "Social behaviour", "Legal status", "Next steps"])
def test_an_id_made_from_a_heading_tells_no_role(heading):
    section = f"<section id={heading.lower().replace(' ', '-')}><h2>{heading}</h2><p>{BUSES[:90].strip()}</section>"
    assert main_lines(f"<main>{ARTICLE}{section}</main>") == [*STORY, heading, BUSES[:90].strip()]


@pytest.mark.parametrize("story", [STORY, LONG_STORY])
def test_linked_headings_cells_and_items_of_the_content_are_kept(story):
    first, *rest = (f"<p>{line}</p>" for line in story)
    links = "<h2><a href=#t>Team</a></h2><table><tr><td>Captain<td><a href=/ann>Ann</a></table>"
    links += "<ul><li><a href=/bo>Bo</a></ul>"
    assert {"Team", "Ann", "Bo"} <= set(main_lines(news_page(first + links + "".join(rest))))


def test_blocks_stay_apart_in_markdown():
    markup = "one<hr>two<div class=clear></div>three<div itemprop=articleBody>four</div><legend>five</legend>"
    assert markdown_of(markup).split("\n\n") == ["one", "two", "three", "four", "five"]


RICH = (
    "<h2>Diet</h2><ul><li>Leaves<li><a href='../bark#top'>Bark</a></ul>"
    "<table><tr><th>Year<th>Count<tr><td><td>412</table>"
    "<pre><span>if x:</span>\n<span>    </span>go()</pre>"
    "<p>It said &lt;b&gt; and <a href='javascript:x()'>left</a> soon<span hidden>secret</span>.</p>"
)


def markdown_of(markup, read_from=None):
    response = Response(URL, 200, ((b"Content-Type", b"text/html"),), markup.encode())
    return main_markdown(response, read_html(read_from or markup, URL))


def test_markdown_has_the_structure_of_the_main_text_alone():
    text = markdown_of(news_page(ARTICLE + RICH.replace("Bark</a>", "Bark</a> of trees")))
    assert text.split("\n\n") == [
        "# Counting quokkas",
        *STORY,
        "## Diet",
        "- Leaves\n- [Bark](http://a.org/bark#top) of trees",
        "| Year | Count |\n| --- | --- |\n|  | 412 |",
        "```\nif x:\n    go()\n```",
        "It said \\<b> and left soon.",
    ]


def test_cells_that_span_several_keep_their_columns():
    table = "<table><tr><th colspan=2 onclick='x()'>a<th>b<tr><td rowspan=2>c<td>d<td>e<tr><td>f<td>g</table>"
    assert markdown_of(table) == "| a |  | b |\n| --- | --- | --- |\n| c | d | e |\n|  | f | g |"


def test_a_table_that_lays_out_the_page_is_no_markdown_table():
    text = markdown_of(f"<table><tr><td><a href=/>Home</a><td><h1>Notes</h1>{ARTICLE}</table>")
    assert text.split("\n\n") == ["# Notes", *STORY]


def test_markdown_of_a_rendered_page_comes_from_its_text():
    rendered = "<nav>Home</nav><p>See <a href=/x>the *laws*</a> of the game.</p><p># not a heading"
    expected = "See [the \\*laws\\*](http://a.org/x) of the game.\n\n\\# not a heading"
    assert markdown_of("<div id=app>Loading</div>", rendered) == plain_markdown(read_html(rendered, URL)) == expected
