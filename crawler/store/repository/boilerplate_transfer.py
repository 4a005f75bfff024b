"""Carries the boilerplate marks of one reading of a page over to the text of another, which may differ a little."""

from collections import defaultdict, deque

from crawler.core.records import Document

_PIECE = 10  # characters


def transfer_boilerplate(source: Document, text: str) -> frozenset[int]:
    """The numbers of the lines of `text` that are not in the content of `source`. Spaces are ignored."""
    if text == source.text:
        return source.boilerplate
    marks: dict[str, deque[bool]] = defaultdict(deque)  # a heading may stand in a menu too, so order counts
    for number, line in enumerate(source.text.split("\n")):
        marks[_unspaced(line)].append(number in source.boilerplate)
    boilerplate, unmatched = set(), {}
    for number, line in enumerate(map(_unspaced, text.split("\n"))):
        if line not in marks:
            unmatched[number] = _pieces(line)
        elif not marks[line] or marks[line].popleft():
            boilerplate.add(number)

    # A line that is cut, joined or spelt otherwise is content if at least half of its pieces are.
    content = _unspaced("".join(source.content_lines()))
    sought = {piece for pieces in unmatched.values() for piece in pieces}
    found = sought.intersection(
        content[start : start + length] for length in set(map(len, sought)) for start in range(len(content))
    )
    boilerplate.update(
        number for number, each in unmatched.items() if 2 * sum(map(found.__contains__, each)) < len(each)
    )
    return frozenset(boilerplate)


def _unspaced(line: str) -> str:
    return "".join(line.split())


def _pieces(line: str) -> list[str]:
    return [line[start : start + _PIECE] for start in range(0, len(line) - _PIECE + 1, _PIECE)] or [line]
