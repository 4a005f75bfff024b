"""A part of a page as runs of text, each marked by what the elements around it say that it is."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from turbohtml import Element, Node, Text

# What an element's tag, class, itemprop, rel or address says of the text in it, as bits.
AUTHOR, DATE, PUBLISHED, MODIFIED, OTHERS, SIDEBAR, FOOTER = (1 << bit for bit in range(7))
LINK, HEADING, TIME, ATTRIBUTE = (1 << bit for bit in range(7, 11))
_MARKS = {
    word: marks
    for marks, words in {
        0: "authorit authoris authoriz has-comment with-comment no-comment commentary prevent preview idate",
        AUTHOR: "author byline creator username posted-by postedby autor- -autor auteur",
        DATE: "date datum posted timestamp",
        DATE | PUBLISHED: "publish",
        DATE | MODIFIED: "modifi updated lastupdate last-update",
        SIDEBAR: "sidebar",
        FOOTER: "footer",
        OTHERS: "comment related recent popular trending teaser testimonial review- reviews breadcrumb caption credit"
        " avatar event current-date currentdate today quote dropdown",
    }.items()
    for word in words.split()
}
_MARK_WORDS = re.compile("|".join([r"tag-\S+", r"category-\S+", *sorted(_MARKS, key=len, reverse=True)]))
_TAG_MARKS = {"a": LINK, "time": DATE | TIME, "h1": HEADING, "h2": HEADING, "h3": HEADING, "h4": HEADING}
_TAG_MARKS |= {"aside": SIDEBAR, "footer": FOOTER}
_TAG_MARKS |= dict.fromkeys(
    "script style svg nav button select figcaption blockquote pre code noscript template del ins".split(),  # noqa: SIM905
    OTHERS,
)
_PROFILE = re.compile(r"/(?:authors?|autor(?:en)?|auteurs?|contributors?|writers?|by)/[^/]")
WORDS = re.compile(r"[^\W\d_]{3,}")
LONGEST_PIECE = 600
LONGEST_BYLINE = 160
_LONGEST_NAMES = 120


class Piece(NamedTuple):
    text: str
    marks: int
    node: Node


def pieces_of(nodes: Iterable[Node], most_nodes: int) -> Iterator[Piece]:
    """The runs of text in these nodes. A date in an attribute comes before its element's text."""
    stack = [(iter(nodes), 0)]
    while stack:
        children, marks = stack[-1]
        for node in children:
            if not (most_nodes := most_nodes - 1):
                return
            if type(node) is Text:
                if not (text := node.data).isspace():
                    yield Piece(" ".join(text[:LONGEST_PIECE].split()), marks, node)
            elif type(node) is Element and (own := _TAG_MARKS.get(node.tag, 0)) != OTHERS:
                if names := node.attr("itemprop") or node.attr("id"):
                    own |= marks_of(names[:_LONGEST_NAMES])
                if names := node.attr("class"):
                    own |= marks_of(names[:_LONGEST_NAMES])
                if own & OTHERS:
                    continue
                if own & LINK and (node.attr("rel") == "author" or _PROFILE.search(node.attr("href") or "")):
                    own |= AUTHOR
                if own & DATE and (value := node.attr("datetime") or node.attr("content")):
                    yield Piece(value[:LONGEST_BYLINE], marks | own | TIME | ATTRIBUTE, node)
                elif (marks | own) & AUTHOR and node.tag == "meta" and node.attr("itemprop") in ("name", "author"):
                    yield Piece((node.attr("content") or "")[:LONGEST_BYLINE], AUTHOR, node)
                stack.append((iter(node), marks | own))
                break
        else:
            stack.pop()


def names_of(element: Element) -> str:
    return f"{element.attr('id', '')} {element.attr('class', '')}"[:_LONGEST_NAMES]


@functools.lru_cache(maxsize=10_000)
def marks_of(names: str) -> int:
    marks = 0
    for word in _MARK_WORDS.findall(names.lower()):
        marks |= _MARKS.get(word, 0)  # a blog's tags and categories may be any word
    return marks & ~MODIFIED if marks & PUBLISHED else marks  # blogs mark an unedited post's date as both
