"""The quick ways of reading a page give what the plain definitions do."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.core.records import Document
from crawler.scoring import balanced, meaning
from crawler.scoring.layout import Layout
from crawler.scoring.scorer import Scorer
from crawler.strategies.parts.link_relevance import LinkScorer
from crawler.text import vectors, words
from tests.unit.scoring.test_meaning import domain_of

WORDS = ["the", "Doctors", "doctor,", "DNS", "(heart)", "attack.", "x-ray", "42", "C++", "Ärzte", "врач", "医生", "-"]
LINES = st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(LINES, st.lists(st.tuples(LINES, st.booleans()), min_size=1, max_size=8))
def test_the_opening_and_the_meaning_are_those_of_the_lines_outside_the_boilerplate(title, lines):
    apart = frozenset(number for number, (_, is_apart) in enumerate(lines) if is_apart)
    document = Document(title, "\n".join(line for line, _ in lines), apart)
    kept = [number for number in range(len(lines)) if number not in apart or len(apart) == len(lines)]
    content = [token for number in kept for token in vectors.tokens_of(lines[number][0])]
    starts, offset = [], len(words.fold(title))
    for number, (line, _) in enumerate(lines):
        for token in vectors.tokens_of(line):
            starts += [offset] * (number in kept)
            offset += len(token) + 1
        offset += len(words.BLOCK_END)
    counted = [*Counter(content[:12]).items(), *Counter(content[:5]).items()]
    counted += [(token, 1) for token in vectors.tokens_of(title)[:5]]
    expected = sum(
        round(16 * math.sqrt(count)) * vectors.vectors_for("en").of_tokens([token])[0].astype(int)
        for token, count in counted
    )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(balanced, "OPENING_TOKENS", 5)
        patch.setattr(meaning, "MOST_TOKENS", 12)
        layout = Layout(document, ["en"])
        page = layout.page_words["en"]
        rows, weights = page.weighed()

    assert layout.text.folded == words.fold(f"{title}\n{document.text}")
    assert layout.content_tokens == len(content)
    assert [start for start in starts if start < layout.opening_end] == starts[:5]
    assert np.array_equal(weights @ page.table.vectors(rows), np.zeros(vectors.DIMENSIONS) + expected)


def test_a_table_of_words_grows_for_a_text_that_has_more_than_it_has_room_for(monkeypatch):
    tokens = ["doctor", "heart", "attack", "wicket", "bowler", "innings"]
    expected = vectors.vectors_for("en").of_tokens(tokens)
    monkeypatch.setattr(vectors, "_ROWS", 5)
    assert np.array_equal(vectors.WordVectors("en").of_tokens(tokens), expected)


def test_link_texts_that_are_matched_together_keep_their_own_terms():
    scorer = Scorer([domain_of("heart attack, doctor, vitamin A"), domain_of("wicket, attack")])
    texts = ["heart", "attack", "", "the\nwicket\n", "doctor", "vitamin a", "day", "heart attack", "doctor"]
    alone = [LinkScorer(scorer).of_hits(scorer.hits(text)) for text in texts]
    assert LinkScorer(scorer).of_texts(texts) == alone
    assert [sorted(each) for each in alone] == [[], [1], [], [1], [0], [0], [], [0, 1], [0]]
