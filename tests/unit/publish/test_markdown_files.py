"""The front matter and the names of Markdown files."""

import datetime
from pathlib import PurePosixPath

import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crawler.core.urls import normalise
from crawler.publish.exports.markdown import front_matter
from crawler.publish.exports.page_files import file_name
from crawler.store.repository.exports import ExportedPage

BLANK = ExportedPage._make([None] * len(ExportedPage._fields))


@given(st.text(max_size=100), st.floats(-1e9, 1e9))
@example("no", 1e-06)
@example("2020-01-01", 0.0)
@example('a\n---\n"b": \\ #\x7f\x85\u2028\ufeff\uffff🏏 <img src=x> ![a](http://a.org/)', 1.0)
def test_front_matter_holds_any_text_exactly_and_as_text(text, score):
    fields = {"title": text, "authors": [text], "scores": {text: score}, "published": datetime.date(999, 1, 2)}
    written = front_matter(BLANK._replace(**fields))
    read = yaml.safe_load(written.removesuffix("---\n"))
    assert {name: read[name] for name in fields} == fields
    assert not any(tag in MarkdownIt().render(written) for tag in ("<img", "<a "))


def test_file_names_are_short_distinct_and_inside_the_folder():
    paths = ["", "a", "A", "a/", "?a", "..%2F..%2Fa", "a%00", "क" * 500, "क" * 501, "con"]
    urls = [normalise(f"http://{host}/{path}") for host in ("a.org", "a.org:81", "[::1]") for path in paths]
    names = [PurePosixPath(file_name(url)) for url in urls]
    assert len({str(name).casefold() for name in names}) == len(urls)
    assert {str(name.parent) for name in names} == {"a.org", "___1_"}
    assert max(len(name.name.encode()) for name in names) <= 100
