"""A page in the form that is scored."""

import functools
import itertools
from collections.abc import Iterator

from crawler.core.records import Document
from crawler.scoring import balanced, meaning
from crawler.text import words


class Layout:
    """A folded page whose first block is the title, and where its content and opening lie."""

    def __init__(self, document: Document) -> None:
        lines = document.text.split("\n")
        # A page of nothing but menus is judged by its menus.
        self.boilerplate = document.boilerplate if len(document.boilerplate) < len(lines) else frozenset()
        self._chunks = words.folded_chunks(document.title)  # of the title and the content
        parts, self._content = ["".join(self._chunks)], []
        self._title_end = offset = len(parts[0])
        self._title_tokens, self.content_tokens = _tokens_in(parts[0]), 0
        self.opening_end = 1 << 62
        # A run of lines is folded in one call, and its chunks then serve both the terms and the meaning.
        for first, end, is_content in _runs(self.boilerplate, len(lines)):
            chunks = words.folded_chunks("\n".join(lines[first:end]))
            parts.append(part := "".join(chunks))
            if is_content:
                tokens, left = _tokens_in(part), balanced.OPENING_TOKENS - self.content_tokens
                if 0 <= left < tokens:
                    self.opening_end = offset + _start_of_token(part, left)
                self.content_tokens += tokens
                self._chunks += chunks
                self._content.append(part)
            offset += len(part)
        self.text = words.Folded(f"{document.title}\n{document.text}", "".join(parts))

    @functools.cached_property
    def page_words(self) -> meaning.PageWords:
        chunks = self._chunks
        if self.content_tokens > meaning.MOST_TOKENS:  # no vectors are wanted for the rest
            content = "".join(self._content)
            tokens = words.without_case(content).split(maxsplit=meaning.MOST_TOKENS)[: meaning.MOST_TOKENS]
            chunks = [self.text.folded[: self._title_end], *map(" ".__add__, tokens)]
        return meaning.PageWords(chunks, self._title_tokens)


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
