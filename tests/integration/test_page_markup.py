"""Pages whose markup hides their article, or shows words that no reader sees."""

from tests.support.servers import reply

ARTICLE = "<p>The wicket fell early, and then a second wicket, as the bowler found the edge on day {}.</p>" * 3
PAGES = {
    "sidebar": '<div class="content right-sidebar"><article>{}</article></div><div>All rights reserved.</div>',
    "aside": "<div>This site uses cookies to work.</div><aside><p>Listen live</p><article>{}</article>",
    "stream": '<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--></main>'
    '<div hidden id="S:0"><article>{}</article></div><script>$RC("B:0","S:0")</script>',
    "noscript": '<h1>Field notes</h1><script type="text/template">x</script><noscript>{}</noscript>',
    "shadow": '<x-page><template shadowrootmode="open">{}<a href="/footnote">more</a></template></x-page>',
}
SITE = "http://site.example.com"


def test_a_crawl_scores_what_a_reader_sees(project, web):
    bodies = {name: page.format(ARTICLE.replace("{}", name)) for name, page in PAGES.items()}
    bodies["hidden"] = '<p>Bus times for the week. <span style="display:none">wicket bowler wicket</span></p>'
    seeds = [f"{SITE}/{name}" for name in bodies]
    bodies["footnote"] = '<p>Seen at the wicket<sup><a href="#r12">12</a></sup> and that wicket<sup>3,4</sup>.</p>'
    web.pages |= {f"{SITE}/{name}": reply(f"<title>Notes</title><body>{body}") for name, body in bodies.items()}
    project.crawl(*seeds)
    hits = dict(project.rows("SELECT url, occurrences FROM term_hits WHERE term = 'wicket'"))
    assert hits == {f"{SITE}/{name}": 6 for name in PAGES} | {f"{SITE}/footnote": 2}
    texts = dict(project.rows("SELECT url, main_text FROM repository"))
    for name in PAGES:
        lines = texts[f"{SITE}/{name}"].split("\n")
        assert sum(line.endswith(f"day {name}.") for line in lines) == 3
        assert not {"All rights reserved.", "This site uses cookies to work.", "Loading", "Listen live"} & set(lines)
