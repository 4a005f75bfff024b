"""The blocks of example pages, their numbers, and which of them count."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import regex

from crawler.analysis.segments import segment
from crawler.core.boxes import Box, PageView
from crawler.core.errors import InputError
from crawler.core.records import Document
from crawler.core.results import Rows

BOILERPLATE = 0

_OPENING_LENGTH = 90
_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=。)")
# Where a script has no spaces, a word is taken to be one character, or four letters of Thai and its neighbours.
_SIGNS, _LETTERS = r"\p{Han}\p{Hiragana}\p{Katakana}ー", r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_SIGNS}]|[{_LETTERS}]{{1,4}}|[\p{{L}}\p{{N}}][^\s{_SIGNS}{_LETTERS}]*")
_NUMBERS = re.compile(r"(?:(\d{1,6})\.)?(\d{1,6})(?:[-–](?:\1\.)?(\d{1,6}))?")


class ExamplePage(NamedTuple):
    title: str
    blocks: dict[int, list[str]]  # the lines of each, from 1; block 0 is the boilerplate that has no number of its own
    boilerplate: frozenset[int] = frozenset({BOILERPLATE})  # the blocks that count only if they are named
    view: PageView | None = None
    boxes: Mapping[int, list[Box]] = {}  # where each block is in the view's picture


def lines_of(document: Document) -> tuple[list[str], frozenset[int]]:
    """The lines, and the numbers of those that are boilerplate."""
    lines = document.text.split("\n") if document.text else []
    # As in scoring, a page of nothing but menus is judged by its menus.
    return lines, document.boilerplate if len(document.boilerplate) < len(lines) else frozenset()


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def split_page(document: Document, headings: Collection[str] = ()) -> ExamplePage:
    """By its text. The numbers depend on this page alone."""
    lines, boilerplate = lines_of(document)
    content = [line for number, line in enumerate(lines) if number not in boilerplate]
    blocks = {BOILERPLATE: [lines[number] for number in sorted(boilerplate)]} if boilerplate else {}
    for number, span in enumerate(segment(content, headings), start=1):
        blocks[number] = content[span.start : span.stop]
    return ExamplePage(document.title, blocks)


def block_rows(sources: Sequence[str], pages: Sequence[ExamplePage], use: Sequence[str], skip: Sequence[str]) -> Rows:
    rows = []
    for place, (source, page, chosen) in enumerate(zip(sources, pages, choose(pages, use, skip), strict=True), 1):
        for number, lines in page.blocks.items():
            text = " / ".join(lines)
            end = text.rfind(" ", _OPENING_LENGTH // 2, _OPENING_LENGTH)  # Chinese may have no space to end at
            opening = text if len(text) <= _OPENING_LENGTH else text[: end if end > 0 else _OPENING_LENGTH] + "…"
            size = count_words(text)
            rows.append((f"{place}.{number}", source, number in chosen, number in page.boilerplate, size, opening))
    return Rows(["block", "example", "counts", "boilerplate", "words", "opening"], rows)


def chosen_texts(pages: Sequence[ExamplePage], use: Sequence[str] = (), skip: Sequence[str] = ()) -> list[str]:
    """Each page's text that counts. A sentence counts once, or a site's stock ones would pass for the subject."""
    seen: set[str] = set()
    texts = []
    for page, chosen in zip(pages, choose(pages, use, skip), strict=True):
        lines = [line for number in sorted(chosen) for line in page.blocks[number]]
        if chosen >= page.blocks.keys() - page.boilerplate and lines:  # the title speaks of the whole page
            lines.insert(0, _own_title(page, pages))
        sentences = dict.fromkeys(sentence for line in lines for sentence in _SENTENCE_END.split(line))
        texts.append("\n".join(sentence for sentence in sentences if sentence and sentence not in seen))
        seen.update(sentences)
    return texts


def _own_title(page: ExamplePage, pages: Sequence[ExamplePage]) -> str:
    """Without the parts that other titles have too, as the site's name in "Cricket - Wikipedia"."""

    def parts(title: str) -> list[str]:
        return re.split(r" [-–—|·:]+ ", title)

    shared = {part for other in pages if other is not page for part in parts(other.title)}
    return ". ".join(part for part in parts(page.title) if part not in shared)


def choose(pages: Sequence[ExamplePage], use: Sequence[str], skip: Sequence[str]) -> list[set[int]]:
    used, skipped = named_blocks(use, pages, "--use"), named_blocks(skip, pages, "--skip")
    return [
        (wanted or page.blocks.keys() - page.boilerplate) - unwanted
        for page, wanted, unwanted in zip(pages, used, skipped, strict=True)
    ]


def named_blocks(choices: Sequence[str], pages: Sequence[ExamplePage], flag: str) -> list[set[int]]:
    named: list[set[int]] = [set() for _ in pages]
    for choice in (part for each in choices for part in each.replace(",", " ").split()):
        match = _NUMBERS.fullmatch(choice)
        if not match or (match[1] is None and len(pages) > 1) or int(match[3] or match[2]) < int(match[2]):
            raise InputError(
                f"{flag} {choice[:40]}: write a block as --blocks lists it, like 1.3, or a range like 1.3-7."
            )
        example, first, last = int(match[1] or 1), int(match[2]), int(match[3] or match[2])
        if not 1 <= example <= len(pages) or not {first, last} <= pages[example - 1].blocks.keys():
            raise InputError(f"{flag} {choice}: there is no such block. List them with --blocks and the same examples.")
        named[example - 1].update(range(first, last + 1))
    return named
