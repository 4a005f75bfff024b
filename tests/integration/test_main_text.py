"""Main text, metadata and reservations as they are stored, searched and refreshed."""

from datetime import timedelta

from tests.support.servers import page, redirect, reply
from tests.support.workbench import Client, serving, words

SITE = "http://site.example.com"
STORY = "The last wicket fell at dusk, and the crowd went home by the river path, talking of little else all the way."


def article(text=STORY, menu="Fixtures", *links, head="", headers=()):
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    body = f"<nav><p>{menu}</p>{anchors}</nav><main><p>{text}</p></main><footer>Imprint</footer>"
    return reply(
        f"<!DOCTYPE html><html><head><title>Report</title>{head}</head><body>{body}</body></html>", 200, headers
    )


def test_the_views_show_main_text_beside_the_whole_text(project, web):
    web.pages[f"{SITE}/"] = article()
    project.crawl(SITE)
    assert project.rows("SELECT text, main_text FROM repository") == [(f"Fixtures\n{STORY}\nImprint", STORY)]
    declared = "published, modified, authors, description, site_name, canonical_url, reservations"
    assert project.rows(f"SELECT main_text, {declared} FROM pages") == [(STORY, *[None] * 6, [])]


def test_search_goes_by_main_text(project, web):
    web.pages[f"{SITE}/"] = article(STORY, "Cookies and dusk")
    project.crawl(SITE)
    assert not project.api.search("cookies")
    assert not project.api.search("imprint")
    (found,) = project.api.search("dusk -cookies")
    assert found["snippet"] == STORY.replace("dusk", "«dusk»")


def test_an_edit_to_a_sidebar_is_no_change_but_is_stored_and_followed(project, web):
    web.pages |= {f"{SITE}/": article(), f"{SITE}/new": article(f"{STORY} It was new.")}
    project.crawl(SITE)
    (before,) = project.api.search("dusk")
    stamp, due = "SELECT fetched_at FROM pages WHERE depth = 0", "SELECT due_at - checked_at FROM urls"
    fetched_at = project.column(stamp)

    web.pages[f"{SITE}/"] = article(STORY, "Fixtures: wicket and puck", "/new")
    summary = project.api.crawl(refresh=True)
    assert (summary.pages, summary.revisited, summary.changed) == (1, 1, 0)
    assert project.repository() == {f"{SITE}/", f"{SITE}/new"}
    assert project.column(stamp) == fetched_at
    assert project.column(f"{due} WHERE url = %s", f"{SITE}/") == [timedelta(days=1)]
    assert not project.rows("SELECT FROM history WHERE event = 'changed' UNION ALL SELECT FROM page_versions")
    hits = project.rows("SELECT term, occurrences FROM term_hits WHERE url = %s ORDER BY 1", f"{SITE}/")
    assert hits == [("puck", 1), ("wicket", 2)]
    (after,) = project.api.search("dusk -new", domain="cricket")
    assert (before["rel_val"], after["rel_val"]) == (1, 2)

    author = 'Ann "Nan" Lee'
    head = f"<meta name=citation_author content='{author}'>"
    web.pages[f"{SITE}/"] = article(head=f"{head}<meta name=description content='A close finish.'>")
    web.pages[f"{SITE}/new"] = article(f"{STORY} It was new.", head="<meta name=robots content=noindex>")
    assert project.api.crawl(refresh_all=True).changed == 0
    assert project.repository() == {f"{SITE}/"}
    assert project.rows("SELECT authors, description FROM pages WHERE depth = 0") == [([author], "A close finish.")]
    assert project.column(stamp) > fetched_at  # harvesters need the new record


def test_the_canonical_copy_is_kept(project, web):
    def naming(target, text=STORY, *links, menu="Fixtures"):
        return article(text, menu, *links, head=f'<link rel="canonical" href="{target}">')

    web.pages |= {
        f"{SITE}{path}": naming("/story", menu=f"You are here: {path}")
        for path in ("/story", "/story?from=home", "/news/story")
    }
    web.pages |= {
        f"{SITE}/other": naming("/story", f"{STORY} Another."),
        f"{SITE}/lone": naming("/404", f"{STORY} Alone."),
    }
    # Nothing links to this canonical URL, and it redirects.
    web.pages |= {f"{SITE}/a?ref=1": naming("/a", f"{STORY} First.", "/b"), f"{SITE}/a": redirect("/a/")}
    web.pages |= {f"{SITE}/a/": naming("/a", f"{STORY} First."), f"{SITE}/b": article(f"{STORY} Second.")}
    project.crawl(
        *(f"{SITE}{path}" for path in ("/story", "/story?from=home", "/news/story", "/other", "/lone", "/a?ref=1"))
    )
    roots = {f"{SITE}{path}": None for path in ("/story", "/other", "/lone", "/a/")}
    assert dict(project.rows("SELECT url, parent_url FROM rpat")) == roots | {f"{SITE}/b": f"{SITE}/a/"}
    assert project.column("SELECT pages FROM meta_domains") == [5]
    assert [(row["gained"], row["lost"]) for row in project.api.rescore(dry_run=True)] == [(0, 0), (0, 0)]


def test_reservations_are_recorded_and_a_noarchive_response_is_not_kept(project, web):
    def unchanging(name, headers=()):
        fields = {"ETag": '"1"'} | dict(headers)
        whole = article(f"{STORY} {name}", headers=fields)
        return lambda request: reply(status=304, headers=fields) if "if-none-match" in request.headers else whole

    def signal(lines):
        web.pages[f"{SITE}/robots.txt"] = reply(
            f"User-agent: *\n{lines}\nAllow: /", headers={"Content-Type": "text/plain"}
        )

    def reservations():
        return {url.removeprefix(f"{SITE}/"): each for url, each in project.rows("SELECT url, reservations FROM pages")}

    noarchive = "<meta name=robots content=noarchive>"
    signal("Content-Signal: /private ai-train=no")
    web.pages |= {f"{SITE}/private": article(head=noarchive), f"{SITE}/edited": article(f"{STORY} One.")}
    web.pages |= {f"{SITE}/{name}": unchanging(name) for name in ("header", "signal")}
    project.crawl(*(f"{SITE}/{name}" for name in ("private", "edited", "header", "signal")))
    assert reservations() == {"private": ["ai-train=no", "noarchive"], "edited": [], "header": [], "signal": []}
    assert project.column("SELECT count(*) FROM _response") == [3]

    signal("Content-Signal: /signal search=yes, ai-input=no")
    project.api.sql("UPDATE _robots SET fetched_at = now() - interval '2 days'", write=True)
    web.pages[f"{SITE}/header"] = unchanging("header", {"X-Robots-Tag": "noarchive"})
    web.pages[f"{SITE}/edited"] = article(f"{STORY} Two.", head=noarchive)
    assert project.api.crawl(refresh=True).changed == 1
    assert reservations() == dict.fromkeys(["private", "edited", "header"], ["noarchive"]) | {"signal": ["ai-input=no"]}  # noqa: RUF024
    assert project.column("SELECT url FROM _response JOIN _page USING (id)") == [f"{SITE}/signal"]
    assert project.column("SELECT message FROM _old_page") == [None]
    assert web.requested().count(f"{SITE}/edited") == 3  # a suspect could not hold its answer
    assert project.api.crawl(refresh=True).revisited == 0


def test_inspect_shows_main_text_and_metadata_and_folds_the_rest_away(project, web):
    head = '<meta name="author" content="Ann Lee"><meta name="description" content="A <b>close</b> finish">'
    web.pages[f"{SITE}/"] = page("<nav>Fixtures</nav><main>The last wicket fell at dusk.</main>", head=head)
    project.crawl(SITE)
    with serving(project) as address:
        document = Client(address).get("/inspect/page", url=f"{SITE}/")
    assert words(document, ".reading > p") == "The last wicket fell at dusk."
    assert words(document, ".reading details:not([open]) p") == "Fixtures"
    assert "Author Ann Lee" in words(document, "#about")
    assert not document.css("#about b")
