"""Text from pages, as exports write it."""

import pytest
from pyoxigraph import Literal

from crawler.publish.exports.text import valid_language


@pytest.mark.parametrize(
    ("declared", "expected"),
    [("zh-hant-tw", "zh-hant-tw"), ("de-ch-1996", "de-ch-1996"), ("en-us-us", "en-us"), ("en-1", "en"), ("fr-x", "fr")],
)
def test_a_language_tag_is_cut_to_its_well_formed_start(declared, expected):
    assert Literal("", language=valid_language(declared)).language == expected
