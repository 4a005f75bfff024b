"""A page in the form that is scored."""

import itertools
import sys
from collections.abc import Iterator, Sequence

from crawler.core.records import Document
from crawler.scoring import balanced, meaning
from crawler.text import words
from crawler.text.vectors import BLOCK_END_ROW, vectors_for


class Layout:
    """A folded page whose first block is the title, and where its content and opening lie."""

    def __init__(self, document: Document, languages: Sequence[str]) -> None:
        """`languages` are those in which its meaning is wanted."""
        lines = document.text.split("\n")
        # A page of nothing but menus is judged by its menus.
        self.boilerplate = document.boilerplate if len(document.boilerplate) < len(lines) else frozenset()
        wanted = words.folded_chunks(document.title)  # for the meaning: the title, and then the content
        parts, content = ["".join(wanted)], []
        offset, self.content_tokens, self.opening_end = len(parts[0]), 0, sys.maxsize
        # A run of lines is folded in one call, and its chunks then serve both the terms and the meaning.
        for first, end, is_content in _runs(self.boilerplate, len(lines)):
            chunks = words.folded_chunks("\n".join(lines[first:end]))
            parts.append(part := "".join(chunks))
            if is_content:
                tokens, left = _tokens_in(part), balanced.OPENING_TOKENS - self.content_tokens
                if 0 <= left < tokens:
                    self.opening_end = offset + _start_of_token(part, left)
                self.content_tokens += tokens
                wanted += chunks
                content.append(part)
            offset += len(part)
        self.text = words.Folded(f"{document.title}\n{document.text}", "".join(parts))
        if languages and self.content_tokens > meaning.MOST_TOKENS:  # no vectors are wanted for the rest
            first_tokens = words.without_case("".join(content)).split(maxsplit=meaning.MOST_TOKENS)[:-1]
            wanted = [parts[0], *map(" ".__add__, first_tokens)]
        self.page_words = {language: _page_words(wanted, _tokens_in(parts[0]), language) for language in languages}


def _page_words(chunks: list[str], title_tokens: int, language: str) -> meaning.PageWords:
    rows, table = vectors_for(language).read(chunks)
    rows = rows[rows != BLOCK_END_ROW]
    return meaning.PageWords(rows[:title_tokens], rows[title_tokens:], table)


def _runs(boilerplate: frozenset[int], lines: int) -> Iterator[tuple[int, int, bool]]:
    """The first line of each run, the line after its last, and whether it is content."""
    starts = [number for number in boilerplate if number - 1 not in boilerplate]
    ends = [number + 1 for number in boilerplate if number + 1 not in boilerplate]
    for first, end in itertools.pairwise(sorted({0, lines, *(min(edge, lines) for edge in starts + ends)})):
        yield first, end, first not in boilerplate


def _tokens_in(folded: str) -> int:
    return words.without_case(folded).count(" ") - folded.count("\n")


def _start_of_token(folded: str, number: int) -> int:
    """The offset of the separator before the token that has this many before it."""
    # A block's end has a space too, which is hidden here.
    spaced = words.without_case(folded).replace(words.BLOCK_END, "\n\n")
    return len(spaced) - len(spaced.split(" ", number + 1)[-1]) - 1
