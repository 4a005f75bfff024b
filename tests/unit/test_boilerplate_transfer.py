from crawler.core.records import Document
from crawler.store.repository.boilerplate_transfer import transfer_boilerplate


def test_marks_follow_lines_that_are_spaced_cut_or_spelt_otherwise():
    today = ["Flood", "Home About", "Flood", "The river rose at night [1] and reached the hall.", "It fell. We left."]
    stored = ["Flood", "HomeAbout", "cheap hidden keywords", "Flood"]
    stored += ["The river rose at night1 and reached the hall.", "It fell.", "We left."]
    assert transfer_boilerplate(Document("", "\n".join(today), frozenset({0, 1})), "\n".join(stored)) == {0, 1, 2}
