import pytest

from crawler.core.records import Document
from crawler.core.urls import key_of
from crawler.engine.worker.changes import has_changed
from crawler.store.frontier.session import StoredPage
from crawler.web.extract.html import read_html

STORY = "The last wicket fell at dusk, and the crowd went home by the river path. " * 4 + "They won by 5"


def document(*lines):
    """A line that starts with ~ is boilerplate."""
    marks = frozenset(number for number, line in enumerate(lines) if line.startswith("~"))
    return Document("Report", "\n".join(line.lstrip("~") for line in lines), marks)


@pytest.mark.parametrize(
    ("before", "now", "has_response", "is_change"),
    [
        (["Menu", STORY], ["~Menu", STORY], False, False),
        (["~Menu", f"{STORY} runs1"], ["~Other menu", f"{STORY} runs 1"], False, False),
        ([STORY, "Cancel reply"], [STORY], False, False),
        ([STORY, "Cancel reply"], [STORY], True, True),
        ([STORY], [f"{STORY}2"], False, True),
        ([STORY], [STORY, "A correction."], False, True),
        (["~Menu", "Closed today"], ["~Menu"], False, True),
        ([STORY], [], False, True),
    ],
)
def test_a_page_that_an_earlier_release_read(before, now, has_response, is_change):
    stored = StoredPage(document(*before), [], "", is_relevant=True, is_outdated=True, has_response=has_response)
    assert has_changed(stored, document(*now)) is is_change


@pytest.mark.parametrize(
    ("markup", "is_change"),
    [
        (f'<nav><a href="/old">Latest</a></nav><main><p>{STORY}</p></main>', False),
        (f'<main><p>{STORY} <a href="/old">runs</a></p></main>', True),
        ('<h1>News</h1><nav><a href="/old">Latest</a></nav>', True),
    ],
)
def test_which_links_count(markup, is_change):
    old, new = (read_html(markup.replace("old", name), "http://example.com/") for name in ("old", "new"))
    links = [(key_of(url), start, end) for url, start, end in old.links]
    stored = StoredPage(old, links, "", is_relevant=True, is_outdated=False, has_response=True)
    assert has_changed(stored, new) is is_change
