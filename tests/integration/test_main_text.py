"""Main text, metadata and reservations as they are stored, searched and refreshed."""

from tests.support.servers import reply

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
