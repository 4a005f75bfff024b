"""The dates and authors that a page shows its reader: beside its heading, or else marked up further down."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

import turbohtml
from turbohtml import Element, Node, Text

from crawler.web.extract.authors import author_names, by_pattern, is_personal_name
from crawler.web.extract.dates import find_dates, has_year

# What an element's tag, class, itemprop, rel or address says of the text in it, as bits.
_AUTHOR, _DATE, _MODIFIED, _OTHERS, _LINK, _HEADING, _TIME, _ATTRIBUTE = (1 << bit for bit in range(8))
_MARKS = {
    _AUTHOR: re.compile(r"author(?!i[tsz])|byline|creator|username|posted-?by|autor\b|auteur"),
    _DATE: re.compile(r"(?<![a-z])date|publish|posted|timestamp|datum"),
    _MODIFIED: re.compile(r"modif|updated|last-?update"),
    _OTHERS: re.compile(
        r"(?<!has-)(?<!with-)(?<!no-)comment(?!ary)|related|recent|popular|trending|teaser|testimonial|reviews?[-_ ]"
        r"|breadcrumb|caption|credit|avatar|(?<![a-z])events?\b|current-?date|today|quote|dropdown"
    ),
}
_TAG_MARKS = {"a": _LINK, "time": _DATE | _TIME, "h1": _HEADING, "h2": _HEADING, "h3": _HEADING, "h4": _HEADING}
_TAG_MARKS |= dict.fromkeys(
    "script style svg nav button select figcaption blockquote pre code noscript template del ins".split(),  # noqa: SIM905
    _OTHERS,
)
_PROFILE = re.compile(r"/(?:authors?|autor(?:en)?|auteurs?|contributors?|writers?|by)/[^/]")
_AUTHOR_CLASS = re.compile(r"(?:^|[\s_-])author(?:s|[-_]*(?:name|link|info|text|box|details))?(?:\s|$)", re.IGNORECASE)
_ASIDE = re.compile(r"sidebar|footer|widget|card")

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
    r"|release|accessed|retrieved|received|copyright|heute|bis|termin)\b|©|(?<!date)(?<!datum)(?<!fecha)(?<!data):\s*$",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    r"\b(?:by|min|read|share|follow|posts?|comments?|updated?|published|posted|written|reviewed|edited|view|more|about"
    r"|subscribe|home|blog|categor\w+|date|ago|in|on|our|your|this|you|to|contents|authors?)\b|[:?!©]|\d\d\d\d\b",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[^\W\d_]{3,}")
_BY_LATER = re.compile(r"(?:[\d|•·] (?:[-–—] )?(?:[Bb]y|von|par|por)|\d, (?:by|von|par|por)| written by)(?: |$)")
_BY_OTHERS = re.compile(
    r"\b(?:reviewed|edited|checked|photos?|photographs?|images?|sponsored|powered)(?: by)?:?$", re.I
)

_NODES_AFTER, _PIECES_AFTER, _TEXT_AFTER = 600, 45, 700
_NODES_BEFORE, _PIECES_BEFORE = 80, 6
_LONGEST_BYLINE = 160
_MOST_CANDIDATES = 12
_DEEPEST = 40


class Byline(NamedTuple):
    published: date | None = None
    modified: date | None = None
    authors: tuple[str, ...] = ()


class _Piece(NamedTuple):
    text: str
    marks: int


def read_byline(tree: turbohtml.Document, titles: Iterable[str], language: str | None) -> Byline:
    """The page's `titles` tell its own heading from the site's."""
    found = Byline()
    for pieces, needs_cue in _places(tree, [set(_WORDS.findall(title[:300].lower())) for title in titles]):
        published, modified = _dates(pieces, language, needs_cue=needs_cue)
        authors = found.authors or _authors(pieces, language)
        found = Byline(found.published or published, found.modified or modified, authors)
        if found.published and found.authors:
            break
    return found


def _places(tree: turbohtml.Document, titles: list[set[str]]) -> Iterator[tuple[list[_Piece], bool]]:
    """Where a byline may be, best first, and whether a date there needs words such as "Posted" to count."""
    heading, words, is_own = _heading(tree, titles)
    if heading is None:
        pieces, is_listing = _opening(tree.select("body"), set())
    else:
        outer = itertools.islice(itertools.chain([heading], heading.ancestors), _DEEPEST)
        pieces, is_listing = _opening((sibling for node in outer for sibling in node.next_siblings), words)
    yield pieces, not is_own
    if heading is not None and is_own:
        yield _before(heading), False
    if not is_listing:
        for pieces in _marked(tree):
            yield pieces, False


def _heading(tree: turbohtml.Document, titles: list[set[str]]) -> tuple[Element | None, set[str], bool]:
    """The heading that a title repeats, or else the first; its words; and whether it seems to be the page's own."""
    in_titles, shortest = set().union(*titles), min(map(len, titles), default=0)
    best, best_words, most = None, set[str](), -1
    for tag in ("h1", "h2"):
        for heading in tree.select(tag)[:_MOST_CANDIDATES]:
            words = set(_WORDS.findall(" ".join(itertools.islice(heading.strings, 20))[:300].lower()))
            shared = len(words & in_titles)
            if words and (shared := shared if 2 * shared > len(words) else 0) > most:
                best, best_words, most = heading, words, shared
        if most > 0 and 2 * most >= shortest:
            return best, best_words, True
    return best, best_words, best is not None and best.tag == "h1" and not most and best.select_one("a") is None


def _opening(nodes: Iterable[Node], heading_words: set[str]) -> tuple[list[_Piece], bool]:
    """The text up to the first paragraphs, and whether the headline of another page came first."""
    # Under a short heading, such as "Technology", a headline need not be a link to be another page's.
    headline = _HEADING | _LINK if len(heading_words) > 3 else _HEADING
    pieces, length = [], 0
    for piece in _pieces(nodes, _NODES_AFTER):
        is_headline = piece.marks & (headline | _AUTHOR) == headline and piece.text.count(" ") > 2
        if is_headline and not (heading_words and heading_words.issubset(_WORDS.findall(piece.text.lower()))):
            return pieces, True
        pieces.append(piece)
        length += len(piece.text)
        if length > _TEXT_AFTER or len(pieces) == _PIECES_AFTER:
            break
    return pieces, False


def _before(heading: Element) -> list[_Piece]:
    """The text just above the heading and in one box with it. Higher up, a masthead may show today's date."""
    pieces: list[_Piece] = []
    for node in itertools.islice(itertools.chain([heading], heading.ancestors), 3):
        if not isinstance(parent := node.parent, Element) or parent.tag == "body":
            break
        for sibling in itertools.islice(node.previous_siblings, 8):
            if isinstance(sibling, Element) and sibling.tag == "header":
                return pieces
            more = list(_pieces([sibling], _NODES_BEFORE))
            if len(pieces) + len(more) > _PIECES_BEFORE:
                return pieces
            pieces = more + pieces
        if parent.tag in ("article", "main"):
            break
    return pieces


def _marked(tree: turbohtml.Document) -> Iterator[list[_Piece]]:
    """The first few elements that are marked as the author or the date, and do not belong to something else."""
    microdata = tree.select("[itemprop]")[:_NODES_AFTER]
    for elements in (
        (each for each in microdata if each.attr("itemprop") in ("datePublished", "dateCreated")),
        (each for each in microdata if each.attr("itemprop") == "author"),
        tree.select("time:is([pubdate], .published, .entry-date, .dt-published)"),
        (each for each in tree.select("[class*=author]") if _AUTHOR_CLASS.search(each.attr("class") or "")),
    ):
        candidates = itertools.islice(elements, _MOST_CANDIDATES)
        if (element := next(itertools.filterfalse(_is_of_another, candidates), None)) is not None:
            yield list(itertools.islice(_pieces([element], _NODES_BEFORE), _PIECES_BEFORE))


def _is_of_another(element: Element) -> bool:
    """Whether it is in a comment, a review, a teaser or the site's margins."""
    if element.tag in ("html", "body", "main", "article") or _marks_of(_names(element)) & _OTHERS:
        return True
    in_footer = False
    for outer in itertools.islice(element.ancestors, _DEEPEST):
        if not isinstance(outer, Element) or outer.tag in ("body", "main"):
            break
        names = _names(outer)
        kind = outer.attr("itemtype") or ""
        if outer.tag in ("aside", "nav", "blockquote", "li") or kind.endswith(("Comment", "Review", "Answer")):
            return True
        if _marks_of(names) & _OTHERS or _ASIDE.search(names):
            return True
        if outer.tag == "article":
            return outer.select_one("h2 a, h3 a") is not None and outer.select_one("h1") is None
        in_footer = in_footer or outer.tag == "footer"
    return in_footer


def _pieces(nodes: Iterable[Node], most_nodes: int) -> Iterator[_Piece]:
    """The runs of text in these nodes. A date in an attribute comes before its element's text."""
    stack = [(iter(nodes), 0)]
    for _ in range(most_nodes):
        children, marks = stack[-1]
        node = next(children, None)
        if isinstance(node, Text):
            if not (text := node.data).isspace():
                yield _Piece(" ".join(text[:_TEXT_AFTER].split()), marks)
        elif isinstance(node, Element):
            own = _TAG_MARKS.get(node.tag, 0)
            if node.attrs:
                own |= _marks_of(_names(node))
                if own & _LINK and (node.attr("rel") == "author" or _PROFILE.search(node.attr("href") or "")):
                    own |= _AUTHOR
            if not own & _OTHERS:
                if own & _DATE and (value := node.attr("datetime") or node.attr("content")):
                    yield _Piece(value[:_LONGEST_BYLINE], marks | own | _TIME | _ATTRIBUTE)
                stack.append((iter(node), marks | own))
        elif node is None:
            stack.pop()
            if not stack:
                return


def _names(element: Element) -> str:
    return f"{element.attr('class', '')} {element.attr('itemprop', '')}"[:300]


@functools.lru_cache(maxsize=10_000)
def _marks_of(names: str) -> int:
    names = names.lower()
    marks = sum(mark for mark, pattern in _MARKS.items() if pattern.search(names))
    if marks & _MODIFIED:
        marks = marks & ~_MODIFIED if "published" in names else marks | _DATE
    return marks


def _dates(pieces: list[_Piece], language: str | None, *, needs_cue: bool) -> tuple[date | None, date | None]:
    """The first date of publication and of change. A date in a sentence is neither."""
    published = modified = None
    for index, (text, marks) in enumerate(pieces):
        if len(text) > _LONGEST_BYLINE or not has_year(text):
            continue
        words, is_byline = len(_WORDS.findall(text)), marks & _AUTHOR or by_pattern(language).match(text)
        if words > (12 if is_byline or marks & _DATE else 7):
            continue
        found, start = find_dates(text, language), 0
        for day, begin, end in found:
            label, start = text[start:begin], end
            if not _WORDS.search(label):
                label = _label(pieces, index)
            if _SAYS_MODIFIED.search(label) or marks & _MODIFIED:
                modified = modified or day
            elif _SAYS_PUBLISHED.search(label):
                published = published or day
            elif not (published or marks & _HEADING or _SAYS_OTHER.search(label)):
                is_alone = marks & _DATE or (len(found) == 1 and words < 5)
                published = day if is_byline or (is_alone and not needs_cue) else None
    return published, modified


def _label(pieces: list[_Piece], index: int) -> str:
    """The few words that stand before a piece, and those inside a <time> element."""
    label = ""
    for text, _ in reversed(pieces[max(0, index - 2) : index]):
        if len(text) > 30 or has_year(text) or _WORDS.search(label):
            break
        label = f"{text} {label}"
    inner = pieces[index + 1 : index + 2] if pieces[index].marks & _ATTRIBUTE else []
    return " ".join([*(text for text, marks in inner if marks & _TIME and not marks & _ATTRIBUTE), label]).strip()


def _authors(pieces: list[_Piece], language: str | None) -> tuple[str, ...]:
    opening = by_pattern(language).match
    for index, (text, marks) in enumerate(pieces):
        if len(text) > _LONGEST_BYLINE or marks & _TIME:
            continue
        if match := opening(text) or (("y" in text or has_year(text)) and _BY_LATER.search(text)):
            if match[0].lower().startswith("by") and index and _BY_OTHERS.search(pieces[index - 1].text[-30:]):
                continue
            text = text[match.end() :]
            while text in ("", ":") and index + 1 < len(pieces):
                index += 1
                text = pieces[index].text
        elif not marks & _AUTHOR or (index and _BY_OTHERS.search(pieces[index - 1].text[-30:])):
            continue
        if found := find_dates(text, language):
            text = text[: found[0].start].removesuffix(" on ")
        if names := [name for name in author_names([text]) if _may_be_name(name)]:
            return author_names(names + _further_names(pieces[index + 1 :]), one_each=True)
    return ()


def _further_names(pieces: list[_Piece]) -> list[str]:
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
        return len(text) > 2 and not text.endswith(".")
    return len(words) <= 6 and not words[0].islower() and not words[-1].islower()
