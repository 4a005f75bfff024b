"""A page's text in pieces, with a domain's matches marked."""

from collections.abc import Iterator
from typing import NamedTuple

from crawler.core.records import Document, Domain
from crawler.scoring.matcher import Matcher
from crawler.scoring.spans import spans_in

MOST_CHARACTERS, _MOST_LINES = 60_000, 1_500


class Piece(NamedTuple):
    text: str
    term: str | None = None
    weight: float = 0


class Passage(NamedTuple):
    lines: list[list[Piece]]
    is_cut: bool


class Marked(NamedTuple):
    title: list[Piece]
    main: Passage
    rest: Passage  # menus, banners and footers


def marked(document: Document, domain: Domain | None) -> Marked:
    matcher = Matcher([domain.tables]) if domain else None

    def pieces(line: str) -> Iterator[Piece]:
        done = 0
        for _, place, start, end in spans_in(line, matcher) if matcher else ():
            if domain and start >= done:
                yield Piece(line[done:start])
                yield Piece(line[start:end], *domain.tables.terms[place][:2])
                done = end
        yield Piece(line[done:])

    def passage(text: str) -> Passage:
        lines = text[:MOST_CHARACTERS].split("\n") if text else []
        is_cut = len(text) > MOST_CHARACTERS or len(lines) > _MOST_LINES
        return Passage([list(pieces(line)) for line in lines[:_MOST_LINES]], is_cut)

    main, lines = document.main_text, enumerate(document.text.split("\n"))
    rest = [line for number, line in lines if number in document.boilerplate] if main != document.text else []
    return Marked(list(pieces(document.title[:500])), passage(main), passage("\n".join(rest)))
