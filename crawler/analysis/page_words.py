"""The words of a page that a model of its subject can use."""

import sys
from collections import Counter

from crawler.core.records import Document
from crawler.text import words
from crawler.text.frequencies import everyday_words

MAX_TEXT_LENGTH = 50_000
FUNCTION_WORD = 1e-3  # the frequency from which a word says nothing of a subject
LONGEST_WORD = 40


def content_words(text: str, language: str | None) -> list[str]:
    """Folded as terms are, without numbers, punctuation or function words."""
    frequency = everyday_words(language).get
    return [
        sys.intern(word)
        for word in words.without_case(words.fold(text)).split()
        if word[0].isalpha() and len(word) <= LONGEST_WORD and frequency(word, 0.0) < FUNCTION_WORD
    ]


def commonest_words(document: Document, most: int) -> dict[str, int]:
    """With their counts, from the title and the content."""
    text = f"{document.title}\n{document.main_text[:MAX_TEXT_LENGTH]}"
    return dict(Counter(content_words(text, document.language)).most_common(most))
