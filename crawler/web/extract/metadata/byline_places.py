"""Where a page may have its byline: beside its own heading, or else in elements that are marked as one."""

import itertools
import operator
import re
from collections.abc import Iterable, Iterator, Sequence

import turbohtml
from turbohtml import Element, Node

from crawler.web.extract.metadata.byline_pieces import (
    AUTHOR,
    HEADING,
    LINK,
    LONGEST_BYLINE,
    OTHERS,
    SIDEBAR,
    WORDS,
    Piece,
    marks_of,
    names_of,
    pieces_of,
)
from crawler.web.extract.metadata.dates import has_year

_AUTHOR_CLASS = re.compile(r"(?:^|[\s_-])author(?:s|[-_]*(?:name|link|info|text|box|details))?(?:\s|$)", re.IGNORECASE)
_MASTHEADS = ("header", "masthead", "top", "site", "banner")
_ASIDE = re.compile(r"sidebar|footer|widget|card")
_BY_ANYWHERE = re.compile(
    r"\n(?:\w++ )?(?:[Bb]y|BY|[Vv]on|[Pp][ao]r|Di|Door|A[vf]|Aut(?:h?or|eur)\w*+|Автор|[作著]者)\b"
)
_COMMENTS = re.compile(r"(?:\d+ )?(?:comments?|repl(?:y|ies)|responses?|komment\w+|comm?enta\w+)\b", re.IGNORECASE)

_NODES_AFTER, _PIECES_AFTER, _TEXT_AFTER = 300, 30, 600
_NODES_BEFORE, _PIECES_BEFORE = 80, 10
_MOST_CANDIDATES = 12
_DEEPEST = 40
_stripped_strings = operator.attrgetter("stripped_strings")


def places(tree: turbohtml.Document, titles: Iterable[str]) -> Iterator[tuple[list[Piece], bool]]:
    """Where a byline may be, best first, and whether a date there needs words such as "Posted" to count."""
    marked = tree.select("[class*=author], [itemprop]")[:_NODES_AFTER]
    heading, words, is_own = _heading(tree, titles)
    outer = [heading, *itertools.islice(heading.ancestors, _DEEPEST)] if heading else []
    is_hinted = marked or tree.select("time") or tree.select("article")  # single tags are looked up in an index
    if not is_hinted and not _may_hold_byline(_following(tree, outer), _preceding(outer) if is_own else []):
        return
    own = set[Node](outer if is_own else ())
    if pieces := _first_own((each for each in marked if each.attr("itemprop") == "dateModified"), own):
        yield pieces, True
    pieces, is_listing = _opening(_following(tree, outer), words)
    yield pieces, not is_own
    if is_own:
        yield _before(outer), False
    if is_hinted and not is_listing:
        articles = tree.select("article")[:_NODES_AFTER]
        article = articles[0] if len(articles) == 1 else next(filter(own.__contains__, reversed(articles)), None)
        for elements in _candidates(tree, marked, article):
            if pieces := _first_own(elements, own):
                yield pieces, False


def _may_hold_byline(after: Iterable[Node], before: Iterable[Node]) -> bool:
    """A quick look at the bare text, which spares most pages the walk over its elements."""
    texts = [""]
    for nodes, most in ((after, _PIECES_AFTER // 2), (before, _PIECES_BEFORE // 2)):
        texts += itertools.islice(itertools.chain.from_iterable(map(_stripped_strings, nodes)), most)
    short = "\n".join([text for text in texts if len(text) <= LONGEST_BYLINE])
    return bool(has_year(short) or "was written by" in short or _BY_ANYWHERE.search(short))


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
    title_words = [set(WORDS.findall(title[:300].lower())) for title in titles]
    in_titles, shortest = set().union(*title_words), min(map(len, title_words), default=0)
    best, best_words, most = None, set[str](), -1
    for tag in ("h1", "h2"):
        for heading in tree.select(tag)[:_MOST_CANDIDATES]:
            words = set(WORDS.findall(" ".join(itertools.islice(heading.strings, 20))[:300].lower()))
            shared = len(words & in_titles)
            if words and (shared := shared if 2 * shared > len(words) else 0) > most:
                best, best_words, most = heading, words, shared
        if most > 0 and 2 * most >= shortest:
            return best, best_words, True
    return best, best_words, best is not None and best.tag == "h1" and not most and best.select_one("a") is None


def _opening(nodes: Iterable[Node], heading_words: set[str]) -> tuple[list[Piece], bool]:
    """The text up to the first paragraphs, and whether the headline of another page came first."""
    # Under a short heading, such as "Technology", a headline need not be a link to be another page's.
    headline = HEADING | LINK if len(heading_words) > 3 else HEADING
    pieces: list[Piece] = []
    length, has_begun = 0, False
    for piece in pieces_of(nodes, _NODES_AFTER):
        is_heading = piece.marks & HEADING
        if (piece.marks & SIDEBAR and (has_begun or is_heading)) or (is_heading and _COMMENTS.match(piece.text)):
            break
        has_begun = has_begun or (piece.text.endswith(".") and not piece.marks & SIDEBAR)
        is_headline = piece.marks & (headline | AUTHOR) == headline and piece.text.count(" ") > 2
        if is_headline and not (heading_words and heading_words.issubset(WORDS.findall(piece.text.lower()))):
            return pieces, True
        pieces.append(piece)
        length += len(piece.text)
        if length > _TEXT_AFTER or len(pieces) == _PIECES_AFTER:
            break
    return pieces, False


def _before(outer: Sequence[Node]) -> list[Piece]:
    pieces: list[Piece] = []
    for node in _preceding(outer):
        more = list(itertools.islice(pieces_of([node], _NODES_BEFORE), _PIECES_BEFORE + 1))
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


def _first_own(elements: Iterable[Element], own: set[Node]) -> list[Piece]:
    for element in itertools.islice(elements, _MOST_CANDIDATES):
        if element not in own and not _is_of_another(element, own):
            return list(itertools.islice(pieces_of([element], _NODES_BEFORE), _PIECES_BEFORE))
    return []


def _is_of_another(element: Element, own: set[Node]) -> bool:
    """Whether it is in a comment, a review, a teaser or the site's margins. `own` holds the heading."""
    if element.tag in ("html", "body", "main", "article") or marks_of(names_of(element)) & OTHERS:
        return True
    in_margin = False
    for outer in itertools.islice(element.ancestors, _DEEPEST):
        if not isinstance(outer, Element) or outer.tag == "body":
            break
        if outer in own or outer.tag == "main":
            return in_margin and outer.tag not in ("article", "main")
        names, kind = names_of(outer), outer.attr("itemtype") or ""
        if outer.tag in ("aside", "nav", "blockquote", "li") or kind.endswith(("Comment", "Review", "Answer")):
            return True
        if marks_of(names) & OTHERS or _ASIDE.search(names):
            return True
        if outer.tag == "article":
            title = next(outer.iter_elements(("h1", "h2", "h3")), None)
            return title is not None and title.tag != "h1" and title.select_one("a") is not None
        in_margin = in_margin or outer.tag in ("header", "footer")
    return in_margin
