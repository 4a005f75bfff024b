"""IRIs, as Oxigraph's strict parser judges them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import NamedNode

from crawler.core.urls import normalise
from crawler.publish.exports.iris import valid_iri

PIECES = st.lists(st.sampled_from([*'[]|%#?/:@^`{}\\ "<a5F.', "//", "[::1]", "%7C"]) | st.characters()).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("http://a.org/x[1]|y?a[]=100%&b=%2F", "http://a.org/x%5B1%5D%7Cy?a%5B%5D=100%25&b=%2F"),
        ("http://[::1]:80/[", "http://[::1]:80/%5B"),
        ("http://a.org/café#one two#three", "http://a.org/café#one%20two%23three"),
        ("urn:isbn:0451450523", "urn:isbn:0451450523"),
    ],
)
def test_only_what_is_forbidden_is_encoded(text, expected):
    assert valid_iri(text) == expected


@given(st.sampled_from(["http://a.org/", "http://", "urn:", ""]), PIECES)
def test_any_text_becomes_an_iri_that_then_stays(start, rest):
    for text in filter(None, [start + rest, normalise(start + rest)]):
        iri = valid_iri(text)
        assert NamedNode(iri).value == valid_iri(iri) == iri
