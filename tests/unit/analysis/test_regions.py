"""Regions from the boxes of a page's lines."""

from hypothesis import given
from hypothesis import strategies as st

from crawler.analysis.regions import split_regions
from crawler.commands.setup.draft_blocks import chosen_texts, split_page
from crawler.commands.setup.draft_regions import split_view
from crawler.core.boxes import Box, DrawnLine, Frame, PageView, around
from crawler.core.records import Document


def column(count, left=0, top=0, first=0):
    """Paragraphs with the usual space between them."""
    return [DrawnLine(first + at, Box(left, top + 56 * at, left + 400, top + 56 * at + 40)) for at in range(count)]


def frame(lines, first, last, **looks):
    return Frame(first, last, around(line.box for line in lines[first : last + 1]), **looks)


def starts(lines, *frames, sizes=None):
    return [region.start for region in split_regions(lines, frames, sizes or [30] * len(lines))]


def test_even_paragraphs_are_one_region():
    assert starts([]) == []
    assert starts(column(10)) == [0]


def test_a_faint_separator_cuts_only_a_long_region():
    lines = column(10) + column(10, top=600, first=10)
    assert (starts(lines), starts(lines, sizes=[50] * 20)) == ([0], [0, 10])


def test_a_page_with_no_looks_is_split_by_its_words():
    texts = ["Hives", "A beekeeper opens the hive. " * 4, "Taxes", "A taxpayer files a return. " * 4]
    page = split_view(Document("", "\n".join(texts)), PageView(column(4), [], b"", 1_280, 500))
    assert page.blocks == {1: texts[:2], 2: texts[2:]}
    assert page.boxes[1][0].bottom < page.boxes[2][0].top


def test_columns_are_apart_in_either_direction_however_few_their_words():
    for one, other in [(0, 500), (500, 0)]:
        lines = column(4, left=one) + column(4, left=other, first=4)
        assert starts(lines, frame(lines, 0, 3), frame(lines, 4, 7), sizes=[1] * 8) == [0, 4]


def test_a_background_sets_a_panel_apart_but_not_one_line():
    lines = column(6)
    assert starts(lines, frame(lines, 2, 3, is_painted=True)) == [0, 2, 4]
    assert starts(lines, frame(lines, 2, 2, is_painted=True)) == [0]


def test_a_rule_separates_and_a_border_does_with_some_space():
    lines = column(4)
    assert starts([*lines[:2], lines[2]._replace(follows_rule=True), lines[3]]) == [0, 2]
    spaced = column(2) + column(2, top=140, first=2)
    assert starts(spaced, frame(spaced, 2, 3)) == [0]
    assert starts(spaced, frame(spaced, 2, 3, has_rule_above=True)) == [0, 2]


def test_a_heading_starts_a_region_and_keeps_its_subheading_and_text():
    lines = column(6)
    lines[2:4] = [lines[2]._replace(font_size=28), lines[3]._replace(font_size=20, follows_rule=True)]
    assert starts(lines, sizes=[30, 30, 15, 3, 30, 30]) == [0, 2]


def test_short_sections_are_apart_under_large_headings():
    lines = [line._replace(font_size=16 if line.number % 2 else 24) for line in column(4)]
    assert starts(lines, sizes=[1, 7, 1, 5]) == [0, 2]


def test_text_above_small_print_is_no_heading():
    lines = column(5)
    lines[3] = lines[3]._replace(font_size=12)
    assert starts(lines, sizes=[30, 30, 20, 20, 30]) == [0]


def test_a_striped_table_stays_whole():
    lines = [DrawnLine(at, Box(at % 2 * 200, at // 2 * 40, at % 2 * 200 + 190, at // 2 * 40 + 20)) for at in range(8)]
    rows = [frame(lines, at, at + 1, is_row=True, is_painted=at % 4 == 0, has_rule_above=True) for at in (0, 2, 4, 6)]
    assert starts(lines, *rows) == [0]


def test_a_page_of_many_cards_gets_few_enough_regions_to_choose_among():
    lines = column(200)
    cards = [frame(lines, at, at + 1, is_painted=True) for at in range(0, 200, 2)]
    assert 20 < len(starts(lines, *cards, sizes=[10] * 200)) < 40


@given(st.lists(st.tuples(st.integers(1, 80), st.booleans(), st.booleans(), st.integers(0, 900), st.integers(0, 40))))
def test_each_line_is_in_one_block_and_the_same_text_counts_as_without_a_browser(specs):
    texts = [f"Line{number}" + " word" * words for number, (words, *_) in enumerate(specs)]
    document = Document("Title", "\n".join(texts), frozenset(at for at, spec in enumerate(specs) if spec[1]))
    drawn = [
        DrawnLine(at, Box(left, 90 * at, left + 300, 90 * at + 20), size)
        for at, (_, _, is_drawn, left, size) in enumerate(specs)
        if is_drawn
    ]
    page = split_view(document, PageView(drawn, [], b"", 1_280, 500))
    assert sorted(line for block in page.blocks.values() for line in block) == sorted(texts)
    assert all(0 <= box.top < box.bottom <= 500 for boxes in page.boxes.values() for box in boxes)
    by_layout, by_text = (sorted(chosen_texts([each])[0].split("\n")) for each in (page, split_page(document)))
    assert by_layout == by_text
