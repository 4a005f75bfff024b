"""The dates and authors that a page shows its reader."""

import functools
import itertools
import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

import turbohtml
from turbohtml import Element, Node, Text

from crawler.web.extract.metadata.authors import author_names, by_pattern, is_personal_name
from crawler.web.extract.metadata.byline_pieces import (
    ATTRIBUTE,
    AUTHOR,
    DATE,
    FOOTER,
    HEADING,
    LINK,
    LONGEST_BYLINE,
    LONGEST_PIECE,
    MODIFIED,
    TIME,
    WORDS,
    Piece,
)
from crawler.web.extract.metadata.byline_places import places
from crawler.web.extract.metadata.dates import find_dates, has_year

_INLINE = frozenset(
    ["a", "abbr", "b", "code", "em", "font", "i", "small", "span", "strong", "sub", "sup", "time", "tt"]
)

_SAYS_PUBLISHED = re.compile(
    r"\b(?:publi|pubblic|posted|posté|written|created|submitted|asked|veröffentlicht|erstellt|erschienen|gepubliceerd"
    r"|geplaatst|opublikowan|опубликован)|发布|發布|公開|投稿|입력",
    re.IGNORECASE,
)
_SAYS_MODIFIED = re.compile(
    r"\b(?:updat|modifi|edited|revised|last (?:change|review)|aktualis|geändert|stand:|mise? à jour|actualiza|atualiza"
    r"|aggiorna|bijgewerkt|uppdaterad|opdateret|oppdatert|z?aktualiz|обновлен)|更新|수정",
    re.IGNORECASE,
)
_SAYS_OTHER = re.compile(
    r"\b(?:joined|registered|since|born|died|deadline|until|expires?|ends?|starts?|due|from|when|today|effective"
    r"|release|accessed|retrieved|received|copyright|heute|bis|termin|epoch)\b|©|\(\s*$"
    r"|(?<!date)(?<!datum)(?<!fecha)(?<!data):\s*$",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    r"\b(?:by|min|read|share|follow|posts?|comments?|updated?|published|posted|written|reviewed|edited|view|more|about"
    r"|subscribe|home|blog|categor\w+|date|ago|in|on|our|your|this|you|to|contents|authors?)\b|[:?!©]|\d\d\d\d\b",
    re.IGNORECASE,
)
_SEPARATOR = re.compile("[|•·»]")
_BY_LATER = re.compile(r"(?:[\d|•·] (?:[-–—] )?(?:[Bb]y|von|par|por)|\d, (?:by|von|par|por))(?: |$)")
_LAST_CHANGE = re.compile(
    r"(?:last (?:modified|updated?|edited|revised|changed?)|zuletzt (?:geändert|aktualisiert|bearbeitet)"
    r"|letzte (?:änderung|aktualisierung)|dernière (?:modification|mise à jour)|última (?:modificación|actualización))"
    r"(?! by)"
)
_BY_OTHERS = re.compile(
    r"\b(?:reviewed|edited|checked|photos?|photographs?|images?|sponsored|powered)(?: by)?:?$", re.I
)
_CLOSING_TEXT = 600
_FIRST_WEB_YEAR = 1991  # a bare date before that is the subject's


class Byline(NamedTuple):
    published: date | None = None
    modified: date | None = None
    authors: tuple[str, ...] = ()


def read_byline(tree: turbohtml.Document, titles: Iterable[str], language: str | None, known: Byline) -> Byline:
    """Fills in what is not yet `known`. The page's `titles` tell its own heading from the site's."""
    published, modified, authors = known
    for pieces, needs_cue in places(tree, titles):
        if not published:
            published, changed = _dates(pieces, language, needs_cue=needs_cue)
            modified = modified or changed
        authors = authors or _authors(pieces, language)
        if published and authors:
            break
    return Byline(published, modified, authors)


def last_change(text: str, language: str | None) -> date | None:
    """From a closing line such as "Last modified: 3 May 2004"."""
    end = text[-_CLOSING_TEXT:].lower()
    match = _LAST_CHANGE.search(end) if ("last " in end or not (language or "en").startswith("en")) else None
    return _date_at_start(end[match.end() : match.end() + 70], language) if match else None


@functools.lru_cache(maxsize=1_000)  # a site's pages often end alike
def _date_at_start(text: str, language: str | None) -> date | None:
    found = find_dates(" ".join(text.split()), language)
    return found[0].day if found and found[0].start < 20 else None


def _dates(pieces: list[Piece], language: str | None, *, needs_cue: bool) -> tuple[date | None, date | None]:
    """The first date of publication and of change. A date in a sentence is neither."""
    published = modified = None
    for index, (text, marks, node) in enumerate(pieces):
        if len(text) > LONGEST_BYLINE or not has_year(text):
            continue
        words, is_byline = len(WORDS.findall(text)), bool(marks & AUTHOR or by_pattern(language).match(text))
        if words > (12 if is_byline or marks & DATE or _BY_LATER.search(text) else 7):
            continue
        found, start = find_dates(text, language), 0
        if found and marks & LINK and _is_in_teaser(pieces[:index]):
            continue
        if found and not marks & AUTHOR and _is_in_prose(node, language):
            continue
        is_byline = is_byline or bool(found and _BY_LATER.search(text, found[0].end - 1, found[0].end + 10))
        for day, begin, end in found:
            label, start = text[start:begin], end
            if not WORDS.search(label):
                label = _label(pieces, index)
            if _SAYS_MODIFIED.search(label) or marks & MODIFIED:
                modified = modified or day
            elif _SAYS_PUBLISHED.search(label):
                published = published or day
            elif (
                label.endswith("Start date")
                and marks & ATTRIBUTE
                and any(each.marks & AUTHOR for each in pieces[:index])
            ):
                published = published or day  # of a forum's thread
            elif not (published or marks & HEADING or _SAYS_OTHER.search(label)):
                is_alone = not marks & FOOTER and (marks & DATE or (len(found) == 1 and words < 5))
                published = day if is_byline or (is_alone and not needs_cue and day.year >= _FIRST_WEB_YEAR) else None
    return published, modified


def _is_in_teaser(before: list[Piece]) -> bool:
    """Whether the link around a date begins with a heading."""
    linked = itertools.takewhile(lambda piece: piece.marks & LINK, reversed(before))
    return any(piece.marks & (HEADING | AUTHOR) == HEADING for piece in linked)


def _is_in_prose(node: Node, language: str | None) -> bool:
    """Whether the line that holds this node is a sentence or a row of facts, and no byline."""
    for outer in itertools.islice(node.ancestors, 4):
        if not (isinstance(outer, Element) and outer.tag in _INLINE):
            break
        node = outer
    before, after = (
        [each.text[:LONGEST_PIECE] for each in itertools.takewhile(_is_inline, itertools.islice(siblings, 8))]
        for siblings in (node.previous_siblings, node.next_siblings)
    )
    own = [node.text[:LONGEST_PIECE]] if _is_inline(node) else []
    line = " ".join(" ".join([*reversed(before), *own, *after]).split())
    start = line[:20]
    if by_pattern(language).match(line) or _SAYS_PUBLISHED.search(start) or _SAYS_MODIFIED.search(start):
        return len(line) > 2 * LONGEST_BYLINE
    if (dates := find_dates(line, language)) and not dates[0].start and _BY_LATER.search(line[: dates[0].end + 10]):
        return False
    if not any(text.strip() for text in map(_bare_text, itertools.islice(node.parent or (), 20))):
        return False  # boxes side by side, as in a row of author, date and category
    return len(WORDS.findall(line)) > (16 if _SEPARATOR.search(line) else 6)


def _is_inline(node: Node) -> bool:
    return not isinstance(node, Element) or node.tag in _INLINE


def _bare_text(node: Node) -> str:
    return node.data if isinstance(node, Text) else ""


def _label(pieces: list[Piece], index: int) -> str:
    """The few words that stand before a piece, and those inside a <time> element."""
    label = ""
    for text, _, _ in reversed(pieces[max(0, index - 2) : index]):
        if len(text) > 30 or has_year(text) or WORDS.search(label):
            break
        label = f"{text} {label}"
    inner = pieces[index + 1 : index + 2] if pieces[index].marks & ATTRIBUTE else []
    return " ".join([*(text for text, marks, _ in inner if marks & TIME and not marks & ATTRIBUTE), label]).strip()


def _authors(pieces: list[Piece], language: str | None) -> tuple[str, ...]:
    opening = by_pattern(language).match
    for index, (text, marks, node) in enumerate(pieces):
        if len(text) > LONGEST_BYLINE or marks & TIME:
            continue
        if match := opening(text) or (has_year(text) and _BY_LATER.search(text)):
            if not marks & AUTHOR and _is_in_prose(node, language):
                continue
            if match[0].lower().startswith("by") and index and _BY_OTHERS.search(pieces[index - 1].text[-30:]):
                continue
            text = text[match.end() :]
            while text in ("", ":") and index + 1 < len(pieces):
                index += 1
                text = pieces[index].text
        elif not marks & AUTHOR or (index and _BY_OTHERS.search(pieces[index - 1].text[-30:])):
            continue
        if found := find_dates(text, language):
            text = text[: found[0].start].removesuffix(" on ")
        if names := [name for name in author_names([text]) if _may_be_name(name)]:
            return author_names(names + _further_names(pieces[index + 1 :]), one_each=True)
    return ()


def _further_names(pieces: list[Piece]) -> list[str]:
    names = []
    for joint, name in zip(pieces[::2], pieces[1::2], strict=False):
        if joint.text not in (",", "and", ", and", "&", "und", "et", "y") or not is_personal_name(name.text):
            break
        names.append(name.text)
    return names


def _may_be_name(text: str) -> bool:
    words = text.split()
    if _NOT_A_NAME.search(text):
        return False
    if len(words) == 1:
        return len(text) > 2 and not text.endswith(".") and text not in ("the", "and", "using", "default")
    return len(words) <= 6 and not words[0].islower() and not words[-1].islower()
