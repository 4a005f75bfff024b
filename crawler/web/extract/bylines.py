"""The dates and authors that a page shows its reader: beside its heading, or else marked up further down."""

import functools
import itertools
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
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
_MARK_WORDS = re.compile("|".join([r"tag-\S+", r"category-\S+", *sorted(_MARKS, key=len, reverse=True)]))
_TAG_MARKS = {"a": _LINK, "time": _DATE | _TIME, "h1": _HEADING, "h2": _HEADING, "h3": _HEADING, "h4": _HEADING}
_TAG_MARKS |= {"aside": _SIDEBAR, "footer": _FOOTER}
_TAG_MARKS |= dict.fromkeys(
    "script style svg nav button select figcaption blockquote pre code noscript template del ins".split(),  # noqa: SIM905
    _OTHERS,
)
_PROFILE = re.compile(r"/(?:authors?|autor(?:en)?|auteurs?|contributors?|writers?|by)/[^/]")
_AUTHOR_CLASS = re.compile(r"(?:^|[\s_-])author(?:s|[-_]*(?:name|link|info|text|box|details))?(?:\s|$)", re.IGNORECASE)
_MASTHEADS = ("header", "masthead", "top", "site", "banner")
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
_SEPARATOR = re.compile("[|•·»]")
_BY_LATER = re.compile(r"(?:[\d|•·] (?:[-–—] )?(?:[Bb]y|von|par|por)|\d, (?:by|von|par|por)| written by)(?: |$)")
_BY_ANYWHERE = re.compile(
    r"\n(?:\w++ )?(?:[Bb]y|BY|[Vv]on|[Pp][ao]r|Di|Door|A[vf]|Aut(?:h?or|eur)\w*+|Автор|[作著]者)\b"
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
_NODES_BEFORE, _PIECES_BEFORE = 80, 10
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
    outer = [heading, *itertools.islice(heading.ancestors, _DEEPEST)] if heading else []
    is_hinted = marked or tree.select("time, article")
    if not is_hinted and not _may_hold_byline(_following(tree, outer), _preceding(outer) if is_own else []):
        return
    own = set(outer if is_own else ())
    if pieces := _first_own((each for each in marked if each.attr("itemprop") == "dateModified"), own):
        yield pieces, True
    pieces, is_listing = _opening(_following(tree, outer), words)
    yield pieces, not is_own
    if is_own:
        yield _before(outer), False
    if is_hinted and not is_listing:
        article = next((each for each in outer if isinstance(each, Element) and each.tag == "article"), None)
        for elements in _candidates(tree, marked, article if is_own else None):
            if pieces := _first_own(elements, own):
                yield pieces, False


def _may_hold_byline(after: Iterable[Node], before: Iterable[Node]) -> bool:
    """A quick look at the bare text, which spares most pages the walk over its elements."""
    texts = [""]
    for nodes, most in ((after, _PIECES_AFTER), (before, _PIECES_BEFORE)):
        texts += itertools.islice(itertools.chain.from_iterable(map(_stripped_strings, nodes)), most)
    short = "\n".join([text for text in texts if len(text) <= _LONGEST_BYLINE])
    return bool(has_year(short) or " written by" in short or _BY_ANYWHERE.search(short))


def _following(tree: turbohtml.Document, outer: Sequence[Node]) -> Iterable[Node]:
    """`outer` is the heading and the elements around it, innermost first."""
    if not outer:
        return tree.select("body")
    return itertools.islice(itertools.chain.from_iterable(node.next_siblings for node in outer), _NODES_AFTER)


def _preceding(outer: Sequence[Node]) -> Iterator[Node]:
    """What is just above the heading and in one box with it. Higher up, a masthead may show today's date."""
    for node, parent in itertools.pairwise(outer[:5]):
        if not isinstance(parent, Element) or parent.tag == "body":
            return
        for sibling in itertools.islice(node.previous_siblings, 8):
            if isinstance(sibling, Element) and _is_masthead(sibling, parent):
                return
            yield sibling
        if parent.tag in ("article", "main"):
            return


def _is_masthead(element: Element, parent: Element) -> bool:
    names = (element.attr("id") or element.attr("class") or "").lower()
    return parent.tag != "article" and (element.tag == "header" or names.startswith(_MASTHEADS))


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


def _before(outer: Sequence[Node]) -> list[_Piece]:
    pieces: list[_Piece] = []
    for node in _preceding(outer):
        more = list(itertools.islice(_pieces([node], _NODES_BEFORE), _PIECES_BEFORE + 1))
        if len(pieces) + len(more) > _PIECES_BEFORE:
            break
        pieces = more + pieces
    return pieces


def _candidates(
    tree: turbohtml.Document, marked: list[Element], article: Element | None
) -> Iterator[Iterable[Element]]:
    """Elements that are marked as a date or an author, the surest kind first."""
    yield (each for each in marked if each.attr("itemprop") in ("datePublished", "dateCreated"))
    yield (each for each in marked if each.attr("itemprop") == "author")
    yield tree.select("time[pubdate], time.published, time.entry-date, time.dt-published")
    yield (each for each in marked if _AUTHOR_CLASS.search(each.attr("class") or ""))
    if article is not None and len(dates := article.select("time, .date, .post-date, .published")) < 3:
        yield dates


def _first_own(elements: Iterable[Element], own: set[Node]) -> list[_Piece]:
    for element in itertools.islice(elements, _MOST_CANDIDATES):
        if element not in own and not _is_of_another(element, own):
            return list(itertools.islice(_pieces([element], _NODES_BEFORE), _PIECES_BEFORE))
    return []


def _is_of_another(element: Element, own: set[Node]) -> bool:
    """Whether it is in a comment, a review, a teaser or the site's margins. `own` holds the heading."""
    if element.tag in ("html", "body", "main", "article") or _marks_of(_names(element)) & _OTHERS:
        return True
    in_margin = False
    for outer in itertools.islice(element.ancestors, _DEEPEST):
        if not isinstance(outer, Element) or outer.tag == "body":
            break
        if outer in own or outer.tag == "main":
            return in_margin and outer.tag not in ("article", "main")
        names, kind = _names(outer), outer.attr("itemtype") or ""
        if outer.tag in ("aside", "nav", "blockquote", "li") or kind.endswith(("Comment", "Review", "Answer")):
            return True
        if _marks_of(names) & _OTHERS or _ASIDE.search(names):
            return True
        if outer.tag == "article":
            title = next(outer.iter_elements(("h1", "h2", "h3")), None)
            return title is not None and title.tag != "h1" and title.select_one("a") is not None
        in_margin = in_margin or outer.tag in ("header", "footer")
    return in_margin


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
        marks |= _MARKS.get(word, 0)  # a blog's tags and categories may be any word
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
        if found and marks & _LINK and _is_in_teaser(pieces[:index]):
            continue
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
            elif (
                label.endswith("Start date")
                and marks & _ATTRIBUTE
                and any(each.marks & _AUTHOR for each in pieces[:index])
            ):
                published = published or day  # of a forum's thread
            elif not (published or marks & _HEADING or _SAYS_OTHER.search(label)):
                is_alone = not marks & _FOOTER and (marks & _DATE or (len(found) == 1 and words < 5))
                published = day if is_byline or (is_alone and not needs_cue) else None
    return published, modified


def _is_in_teaser(before: list[_Piece]) -> bool:
    """Whether the link around a date begins with a heading."""
    linked = itertools.takewhile(lambda piece: piece.marks & _LINK, reversed(before))
    return any(piece.marks & (_HEADING | _AUTHOR) == _HEADING for piece in linked)


def _is_in_sentence(node: Node | None) -> bool:
    if not isinstance(node, Element) or node.tag not in ("time", "span", "a", "b", "strong", "em", "i"):
        return False
    around = " ".join(each.data[:200] for each in (node.previous_sibling, node.next_sibling) if isinstance(each, Text))
    if by_pattern(None).match(around.lstrip()) or _SEPARATOR.search(around):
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
