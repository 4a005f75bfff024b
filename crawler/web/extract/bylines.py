"""The dates and authors that a page shows its reader: beside its heading, or else marked up further down."""

import functools
import itertools
import operator
import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

import turbohtml
from turbohtml import Element, Node, Text

from crawler.web.extract.authors import author_names, by_pattern, is_personal_name
from crawler.web.extract.dates import find_dates, has_year

# What an element's tag, class, itemprop, rel or address says of the text in it, as bits.
_AUTHOR, _DATE, _PUBLISHED, _MODIFIED, _OTHERS, _SIDEBAR, _FOOTER = (1 << bit for bit in range(7))
_LINK, _HEADING, _TIME, _ATTRIBUTE = (1 << bit for bit in range(7, 11))
_MARKS = {
    word: marks
    for marks, words in {
        0: "authorit authoris authoriz has-comment with-comment no-comment commentary prevent preview idate",
        _AUTHOR: "author byline creator username posted-by postedby autor auteur",
        _DATE: "date datum posted timestamp",
        _DATE | _PUBLISHED: "publish",
        _DATE | _MODIFIED: "modifi updated lastupdate last-update",
        _SIDEBAR: "sidebar",
        _FOOTER: "footer",
        _OTHERS: "comment related recent popular trending teaser testimonial review- reviews breadcrumb caption credit"
        " avatar event current-date currentdate today quote dropdown",
    }.items()
    for word in words.split()
}
_MARK_WORDS = re.compile("|".join(sorted(_MARKS, key=len, reverse=True)))
_TAG_MARKS = {"a": _LINK, "time": _DATE | _TIME, "h1": _HEADING, "h2": _HEADING, "h3": _HEADING, "h4": _HEADING}
_TAG_MARKS |= {"aside": _SIDEBAR, "footer": _FOOTER}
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
_BY_ANYWHERE = re.compile(
    r"\n(?:\w++ )?(?:[Bb]y|BY|[Vv]on|[Pp][ao]r|Di|Door|A[vf]|Aut(?:h?or|eur)\w*+|Автор|[作著]者)\b| written by"
)
_COMMENTS = re.compile(r"(?:\d+ )?(?:comments?|repl(?:y|ies)|responses?|komment\w+|comm?enta\w+)\b", re.IGNORECASE)
_LAST_CHANGE = re.compile(
    r"(?:last (?:modified|updated?|edited|revised|changed?)|zuletzt (?:geändert|aktualisiert|bearbeitet)"
    r"|letzte (?:änderung|aktualisierung)|dernière (?:modification|mise à jour)|última (?:modificación|actualización))"
    r"(?! by)"
)
_BY_OTHERS = re.compile(
    r"\b(?:reviewed|edited|checked|photos?|photographs?|images?|sponsored|powered)(?: by)?:?$", re.I
)

_NODES_AFTER, _PIECES_AFTER, _TEXT_AFTER = 300, 30, 600
_NODES_BEFORE, _PIECES_BEFORE = 80, 6
_LONGEST_BYLINE = 160
_MOST_CANDIDATES = 12
_LONGEST_NAMES = 120
_DEEPEST = 40
_stripped_strings = operator.attrgetter("stripped_strings")


class Byline(NamedTuple):
    published: date | None = None
    modified: date | None = None
    authors: tuple[str, ...] = ()


class _Piece(NamedTuple):
    text: str
    marks: int
    node: Node


def read_byline(tree: turbohtml.Document, titles: Iterable[str], language: str | None, known: Byline) -> Byline:
    """Fills in what is not yet `known`. The page's `titles` tell its own heading from the site's."""
    published, modified, authors = known
    for pieces, needs_cue in _places(tree, titles):
        if not published:
            published, changed = _dates(pieces, language, needs_cue=needs_cue)
            modified = modified or changed
        authors = authors or _authors(pieces, language)
        if published and authors:
            break
    return Byline(published, modified, authors)


def last_change(text: str, language: str | None) -> date | None:
    """From a closing line such as "Last modified: 3 May 2004"."""
    end = text[-_TEXT_AFTER:].lower()
    match = _LAST_CHANGE.search(end) if ("last " in end or not (language or "en").startswith("en")) else None
    found = find_dates(" ".join(end[match.end() :].split()), language) if match else []
    return found[0].day if found and found[0].start < 20 else None


def _places(tree: turbohtml.Document, titles: Iterable[str]) -> Iterator[tuple[list[_Piece], bool]]:
    """Where a byline may be, best first, and whether a date there needs words such as "Posted" to count."""
    marked = tree.select("[class*=author], [itemprop]")[:_NODES_AFTER]
    heading, words, is_own = _heading(tree, titles)
    is_listing, is_hinted = False, bool(marked or tree.select("time"))
    if marked and (pieces := _first_own(each for each in marked if each.attr("itemprop") == "dateModified")):
        yield pieces, True
    if is_hinted or _may_hold_byline(_following(tree, heading)):
        pieces, is_listing = _opening(_following(tree, heading), words)
        yield pieces, not is_own
    if heading is not None and is_own and (is_hinted or _may_hold_byline(_preceding(heading))):
        yield _before(heading), False
    if is_hinted and not is_listing:
        for pieces in _marked(tree, marked):
            yield pieces, False


def _may_hold_byline(nodes: Iterable[Node]) -> bool:
    """A quick look at the bare text, which spares most pages the walk over its elements."""
    texts = itertools.islice(itertools.chain.from_iterable(map(_stripped_strings, nodes)), _PIECES_AFTER)
    short = "\n".join([text for text in texts if len(text) <= _LONGEST_BYLINE])
    return bool(has_year(short) or _BY_ANYWHERE.search(f"\n{short}\n"))


def _following(tree: turbohtml.Document, heading: Element | None) -> Iterator[Node]:
    if heading is None:
        return iter(tree.select("body"))
    outer = itertools.chain([heading], itertools.islice(heading.ancestors, _DEEPEST))
    return itertools.islice(itertools.chain.from_iterable(node.next_siblings for node in outer), _NODES_AFTER)


def _preceding(heading: Element) -> Iterator[Node]:
    """What is just above the heading and in one box with it. Higher up, a masthead may show today's date."""
    node = heading
    for _ in range(3):
        if not isinstance(parent := node.parent, Element) or parent.tag == "body":
            return
        for sibling in itertools.islice(node.previous_siblings, 8):
            if isinstance(sibling, Element) and sibling.tag == "header":
                return
            yield sibling
        if parent.tag in ("article", "main"):
            return
        node = parent


def _heading(tree: turbohtml.Document, titles: Iterable[str]) -> tuple[Element | None, set[str], bool]:
    """The heading that a title repeats, or else the first; its words; and whether it seems to be the page's own."""
    title_words = [set(_WORDS.findall(title[:300].lower())) for title in titles]
    in_titles, shortest = set().union(*title_words), min(map(len, title_words), default=0)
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
    pieces, length, has_begun = [], 0, False
    for piece in _pieces(nodes, _NODES_AFTER):
        is_heading = piece.marks & _HEADING
        if (piece.marks & _SIDEBAR and (has_begun or is_heading)) or (is_heading and _COMMENTS.match(piece.text)):
            break
        has_begun = has_begun or (piece.text.endswith(".") and not piece.marks & _SIDEBAR)
        is_headline = piece.marks & (headline | _AUTHOR) == headline and piece.text.count(" ") > 2
        if is_headline and not (heading_words and heading_words.issubset(_WORDS.findall(piece.text.lower()))):
            return pieces, True
        pieces.append(piece)
        length += len(piece.text)
        if length > _TEXT_AFTER or len(pieces) == _PIECES_AFTER:
            break
    return pieces, False


def _before(heading: Element) -> list[_Piece]:
    pieces: list[_Piece] = []
    for node in _preceding(heading):
        more = list(itertools.islice(_pieces([node], _NODES_BEFORE), _PIECES_BEFORE + 1))
        if len(pieces) + len(more) > _PIECES_BEFORE:
            break
        pieces = more + pieces
    return pieces


def _marked(tree: turbohtml.Document, marked: list[Element]) -> Iterator[list[_Piece]]:
    """The first elements that are marked as the author or the date, and do not belong to something else."""
    for elements in (
        (each for each in marked if each.attr("itemprop") in ("datePublished", "dateCreated")),
        (each for each in marked if each.attr("itemprop") == "author"),
        tree.select("time[pubdate], time.published, time.entry-date, time.dt-published"),
        (each for each in marked if _AUTHOR_CLASS.search(each.attr("class") or "")),
    ):
        if pieces := _first_own(elements):
            yield pieces


def _first_own(elements: Iterable[Element]) -> list[_Piece]:
    own = itertools.filterfalse(_is_of_another, itertools.islice(elements, _MOST_CANDIDATES))
    return list(itertools.islice(_pieces(itertools.islice(own, 1), _NODES_BEFORE), _PIECES_BEFORE))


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
            title = next(outer.iter_elements(("h1", "h2", "h3")), None)
            return title is not None and title.tag != "h1" and title.select_one("a") is not None
        in_footer = in_footer or outer.tag == "footer"
    return in_footer


def _pieces(nodes: Iterable[Node], most_nodes: int) -> Iterator[_Piece]:
    """The runs of text in these nodes. A date in an attribute comes before its element's text."""
    stack = [(iter(nodes), 0)]
    while stack:
        children, marks = stack[-1]
        for node in children:
            if not (most_nodes := most_nodes - 1):
                return
            if type(node) is Text:
                if not (text := node.data).isspace():
                    yield _Piece(" ".join(text[:_TEXT_AFTER].split()), marks, node)
            elif type(node) is Element and (own := _TAG_MARKS.get(node.tag, 0)) != _OTHERS:
                if names := node.attr("itemprop") or node.attr("id"):
                    own |= _marks_of(names[:_LONGEST_NAMES])
                if names := node.attr("class"):
                    own |= _marks_of(names[:_LONGEST_NAMES])
                if own & _OTHERS:
                    continue
                if own & _LINK and (node.attr("rel") == "author" or _PROFILE.search(node.attr("href") or "")):
                    own |= _AUTHOR
                if own & _DATE and (value := node.attr("datetime") or node.attr("content")):
                    yield _Piece(value[:_LONGEST_BYLINE], marks | own | _TIME | _ATTRIBUTE, node)
                elif (marks | own) & _AUTHOR and node.tag == "meta" and node.attr("itemprop") in ("name", "author"):
                    yield _Piece((node.attr("content") or "")[:_LONGEST_BYLINE], _AUTHOR, node)
                stack.append((iter(node), marks | own))
                break
        else:
            stack.pop()


def _names(element: Element) -> str:
    return f"{element.attr('id', '')} {element.attr('class', '')}"[:_LONGEST_NAMES]


@functools.lru_cache(maxsize=10_000)
def _marks_of(names: str) -> int:
    marks = 0
    for word in _MARK_WORDS.findall(names.lower()):
        marks |= _MARKS[word]
    return marks & ~_MODIFIED if marks & _PUBLISHED else marks  # blogs mark an unedited post's date as both


def _dates(pieces: list[_Piece], language: str | None, *, needs_cue: bool) -> tuple[date | None, date | None]:
    """The first date of publication and of change. A date in a sentence is neither."""
    published = modified = None
    for index, (text, marks, node) in enumerate(pieces):
        if len(text) > _LONGEST_BYLINE or not has_year(text):
            continue
        words, is_byline = len(_WORDS.findall(text)), marks & _AUTHOR or by_pattern(language).match(text)
        if words > (12 if is_byline or marks & _DATE else 7):
            continue
        found, start = find_dates(text, language), 0
        if found and not is_byline and _is_in_sentence(node if marks & _ATTRIBUTE else node.parent):
            continue
        for day, begin, end in found:
            label, start = text[start:begin], end
            if not _WORDS.search(label):
                label = _label(pieces, index)
            if _SAYS_MODIFIED.search(label) or marks & _MODIFIED:
                modified = modified or day
            elif _SAYS_PUBLISHED.search(label):
                published = published or day
            elif not (published or marks & _HEADING or _SAYS_OTHER.search(label)):
                is_alone = not marks & _FOOTER and (marks & _DATE or (len(found) == 1 and words < 5))
                published = day if is_byline or (is_alone and not needs_cue) else None
    return published, modified


def _is_in_sentence(node: Node | None) -> bool:
    if not isinstance(node, Element) or node.tag not in ("time", "span", "a", "b", "strong", "em", "i"):
        return False
    around = " ".join(each.data[:200] for each in (node.previous_sibling, node.next_sibling) if isinstance(each, Text))
    if by_pattern(None).match(around.lstrip()):
        return False
    return len(_WORDS.findall(around)) > (7 if _SAYS_PUBLISHED.search(around) or _SAYS_MODIFIED.search(around) else 3)


def _label(pieces: list[_Piece], index: int) -> str:
    """The few words that stand before a piece, and those inside a <time> element."""
    label = ""
    for text, _, _ in reversed(pieces[max(0, index - 2) : index]):
        if len(text) > 30 or has_year(text) or _WORDS.search(label):
            break
        label = f"{text} {label}"
    inner = pieces[index + 1 : index + 2] if pieces[index].marks & _ATTRIBUTE else []
    return " ".join([*(text for text, marks, _ in inner if marks & _TIME and not marks & _ATTRIBUTE), label]).strip()


def _authors(pieces: list[_Piece], language: str | None) -> tuple[str, ...]:
    opening = by_pattern(language).match
    for index, (text, marks, _) in enumerate(pieces):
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
