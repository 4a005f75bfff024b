"""Which links of a result page are results, and which one leads to the next page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote, unquote_plus, urlsplit

import turbohtml

from crawler.core import urls
from crawler.core.records import Link
from crawler.core.site_requests import SiteRequest, is_at_site
from crawler.web.extract import sitemaps
from crawler.web.extract.tree import links, markup
from crawler.web.site_search.forms import base_of
from crawler.web.site_search.templates import QUERY_FIELDS, SEARCH_WORD, lacks_mode

MOST_RESULTS = 200  # of one page

_MENU = (
    "nav, aside, header, footer, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], "
    "#nav, #navigation, #menu, #sidebar, #header, #footer, #facets, #filters, "
    ".nav, .navbar, .navigation, .menu, .sidebar, .header, .footer, .facets, .filters, .breadcrumb, .pagination, .pager"
)
_ITEM = "li, tr, article, .result, .search-result, .item, .record, .hit, .document"
_RESULT_BOX = "article, .result, .search-result, .record, .hit"  # its own header holds its title
_TITLE = "h1, h2, h3, h4, h5, [class*=title i], [class*=heading i]"
_NEXT = re.compile(
    r"\W*(?:(?:next|older)(?: (?:page|results?|posts|entries|records|items|hits|\d+))*|more results|weiter|vorwärts"
    r"|(?:nächste|weitere)(?: \d+)? (?:seite|treffer|ergebnisse)|nächste(?: \d+)?"
    r"|(?:(?:page|résultats|notices|\d+) )*suivante?s?|(?:página )?(?:siguiente|seguinte)|próxim[ao]|successiv[ao]"
    r"|avanti|volgende|nästa|næste|następna|далее|下一页|次へ|다음)\W*",
    re.IGNORECASE,
)
_MORE = re.compile(r"\W*(?:load |show )?more(?: results)?\W*", re.IGNORECASE)
_NUMBER = re.compile(r"\W*(?:page )?([0-9]{1,3})\W*", re.IGNORECASE)
_PLACE = re.compile(
    r"(?:p|pg|paged?|seite|start|offset|skip|first)(?:_?(?:no|nr|num|number|index|row|record|result))?", re.IGNORECASE
)
_FACETS = "[class*=facet i], [id*=facet i]"
_ACTION = re.compile(r"[?&](?:(?:action|do)=(?:edit|login|add|save)\b|(?:add|save)=)", re.IGNORECASE)
_INDEX = re.compile(r"[/?&=](?:authors?|subjects?|tags?)[/=_&]|/browse\?", re.IGNORECASE)
_SEARCH_ID = re.compile(r"sid|qid|(?:search|query)_?id", re.IGNORECASE)
_ARROWS = ("›", ">", "→", "»", ">>")  # the double ones may mean the last page
_RESULTS_PATH = re.compile(
    r"/(?:[a-z]+[-:])?(?:search|results?|searchresults|find|suche|recherche|buscar)(?:[/.]|$)", re.I
)
_RECORD_PATH = re.compile(r"/(?:record|item|article|detail|doc|wiki|handle)s?/", re.IGNORECASE)
_ECHO_FIELDS = QUERY_FIELDS | {"highlight", "hl", "hilite"}


class Results(NamedTuple):
    targets: list[str]
    next_page: str | None


def read_feed(body: bytes, url: str, request: SiteRequest) -> Results | None:
    """None if the body is no feed. Raises BodyError."""
    if (feed := sitemaps.read_sitemap(body, url)) is None:
        return None
    link = markup.parse(body).select_one("[rel=next][href]")
    target = None if link is None else urls.normalise(link.attr("href") or "", url)
    targets = dict.fromkeys(map(_Search(url, request.query).without_query, feed.pages[:MOST_RESULTS]))
    return Results(list(targets), target if target and is_at_site(target, url) else None)


def read_results(tree: turbohtml.Document, url: str, request: SiteRequest) -> Results:
    """`url` is where the request's redirects ended."""
    base, search = base_of(tree, url), _Search(url, request.query)
    found: dict[turbohtml.Element, str] = {}
    for anchor in tree.select("a[href], link[rel~=next i][href]"):
        resolved: list[Link] = links.resolve([(anchor.attr("href") or "", 0, 0)], base, tree.encoding)
        if resolved and resolved[0].url != url:
            found[anchor] = resolved[0].url

    pager = _pager_links(found, search)
    content = [anchor for anchor in found if anchor.tag == "a" and not _in_menu(anchor)]
    titles = _titles(content)
    candidates = [
        anchor
        for anchor in content
        if (anchor in titles or not (anchor in pager or _ACTION.search(found[anchor])))
        and not search.is_own(found[anchor], is_title=anchor in titles)
        and not _is_home(found[anchor])
        and not sitemaps.is_named_so(found[anchor])
    ]
    results = _without_side_links(candidates, titles, found)
    targets = dict.fromkeys(_without_search_id([search.without_query(found[anchor]) for anchor in results]))

    # A facet has a pager of its own. A box that holds results is no facet, whatever its name.
    holders = {box for anchor in results for box in _enclosing(anchor, _FACETS)} | {None}
    pager = {anchor: texts for anchor, texts in pager.items() if not results or anchor.closest(_FACETS) in holders}
    next_link = _next_link(pager, request.page)
    next_page = search.next_by_address(found[each] for each in pager) if next_link is None else found[next_link]
    return Results(list(targets)[:MOST_RESULTS], next_page)


def _titles(anchors: list[turbohtml.Element]) -> set[turbohtml.Element]:
    """A box that is named for a title may hold the whole result. If it has a title link inside, only that counts."""
    boxes = {anchor: anchor if anchor.select(_TITLE) else anchor.closest(_TITLE) for anchor in anchors}
    outer = {each for box in set(boxes.values()) if box is not None for each in _enclosing(box, _TITLE)}
    return {anchor for anchor, box in boxes.items() if box is not None and box not in outer}


def _without_side_links(
    anchors: list[turbohtml.Element], titles: set[turbohtml.Element], found: dict[turbohtml.Element, str]
) -> list[turbohtml.Element]:
    """Beside its title, a result has links to its authors, subjects and tools."""
    others = [anchor for anchor in anchors if anchor not in titles]
    titled = {anchor.closest(_ITEM) for anchor in titles}
    # The tools may be a list of their own within the result.
    by_title = {each: item for each in others for item in islice(_enclosing(each, _ITEM), 2) if item in titled}

    rows = {anchor: anchor.closest(_ITEM) or anchor.parent for anchor in anchors}
    with_record = {row for anchor, row in rows.items() if not _INDEX.search(found[anchor])}
    by_address = {each: rows[each] for each in others if rows[each] in with_record and _INDEX.search(found[each])}

    # It takes two rows to show a pattern, since a single one may lay out the whole page.
    aside = {anchor for side in (by_title, by_address) if len(set(side.values())) > 1 for anchor in side}
    return [anchor for anchor in anchors if anchor not in aside]


def _without_search_id(targets: list[str]) -> Iterator[str]:
    """A site may number each search. A number that results at several paths share does not name a record."""
    parts = [(address, _pairs(query)) for address, _, query in (each.partition("?") for each in targets)]
    uses = {(pair, address) for address, pairs in parts for pair in pairs if _SEARCH_ID.fullmatch(pair[0])}
    paths = Counter(pair for pair, _ in uses)
    for address, pairs in parts:
        kept = "&".join("".join(pair) for pair in pairs if paths[pair] < 2)
        yield f"{address}?{kept}" if kept else address


def _enclosing(element: turbohtml.Element, selector: str) -> Iterator[turbohtml.Element]:
    """The innermost first."""
    while isinstance(parent := element.parent, turbohtml.Element) and (box := parent.closest(selector)) is not None:
        yield (element := box)


def is_result_page(target: str, request: SiteRequest) -> bool:
    """Whether a query's redirect leads on to its results. Otherwise it leads to its single hit."""
    path, search = urlsplit(target).path, _Search(target, request.query)
    if path.rstrip("/") == urlsplit(request.address).path.rstrip("/"):  # one script may serve both, as /?s=bat, /?p=12
        return bool(search.fields) or not _Search(request.address, request.query).fields
    if _RECORD_PATH.search(path):
        return False
    return bool(_RESULTS_PATH.search(path)) or not QUERY_FIELDS.isdisjoint(search.fields)


def single_hit(target: str, request: SiteRequest) -> list[str]:
    """A site that sends the reader back to its home page has found nothing."""
    return [] if _is_home(target) else [_Search(request.address, request.query).without_query(target)]


def _is_home(url: str) -> bool:
    return url == f"{urls.origin_of(url)}/"


class _Search:
    """The address of a result page, and where the query stands in it."""

    def __init__(self, url: str, query: str) -> None:
        self.url, self._parts, self._query = url, urlsplit(url), query.casefold()
        self.fields = {name for name, _, value in _pairs(self._parts.query) if self._is_query(value)}
        segments = self._parts.path.split("/")
        places = [place for place, segment in enumerate(segments) if self._is_query(segment)]
        self._folder = "/".join(segments[: places[-1]]) + "/" if places and not self.fields else None

    def _is_query(self, value: str) -> bool:
        """Whatever the site's character set, the ASCII characters of the query are there."""
        text = unquote_plus(value).casefold()
        if "\ufffd" not in text:
            return text == self._query
        return re.sub(r"[^ -~]", "", text) == re.sub(r"[^ -~]", "", self._query)

    def is_own(self, url: str, *, is_title: bool = False) -> bool:
        """Whether a link only leads to another view of the search: a page, an order, a facet or another query."""
        ours, theirs = self._parts, urlsplit(url)
        if quote(f"{ours.path}?", safe="") in theirs.query or f"{ours.path}?" in theirs.query:  # a way back here
            return True
        if ours.netloc != theirs.netloc or lacks_mode(self.fields, ours.query, theirs.query):
            return False
        if self._folder:
            return self._folder != "/" and theirs.path.startswith(self._folder)
        has_field = not self.fields.isdisjoint(name for name, _, _ in _pairs(theirs.query))
        if theirs.path == ours.path:
            is_only_a_search = bool(SEARCH_WORD.search(ours.path)) or not self.fields or not theirs.query
            is_record = (is_title or not has_field) and self._names_a_record(theirs.query)
            return (has_field or is_only_a_search) and not is_record
        # As in /search/facets?q=wicket and /page/2/?s=wicket, but not /search/record/12?q=wicket
        return has_field and not is_title and bool(SEARCH_WORD.search(theirs.path) or "/page/" in theirs.path)

    def is_near(self, url: str) -> bool:
        """Whether a link that is labelled as a page of the results could be one."""
        parts = urlsplit(url)
        has_query = any(self._is_query(value) for _, _, value in _pairs(parts.query))
        return has_query or parts.path == self._parts.path or bool(re.search(r"(?:page|start|offset|cursor)[=/]", url))

    def next_by_address(self, targets: Iterable[str]) -> str | None:
        """For a pager with labels such as "11-20", or none: the link to this query with the next page or offset."""
        ours, later = {name: value for name, _, value in _pairs(self._parts.query)}, []
        for target in targets:
            pairs = _pairs(urlsplit(target).query)
            if any(name in self.fields and self._is_query(value) for name, _, value in pairs):
                places = [(name, _number(value)) for name, _, value in pairs if _PLACE.fullmatch(name)]
                later += [(place, len(pairs), target) for name, place in places if place > _number(ours.get(name, "1"))]
        return min(later)[2] if later else None

    def _names_a_record(self, query: str) -> bool:
        pairs = _pairs(query)
        is_same_query = all(self._is_query(value) for name, _, value in pairs if name in self.fields)
        return is_same_query and any(
            re.search(r"^(?:(?:doc|record|item|bib)_?)?id$|^(?:doc|record|item)$", name, re.I) for name, _, _ in pairs
        )

    def without_query(self, url: str) -> str:
        """Sites repeat the query in a result's address to highlight it, which would make each query's copy new."""
        address, _, query = url.partition("?")
        kept = ["".join(pair) for pair in _pairs(query) if not self._is_echo(pair[0], pair[2])]
        return f"{address}?{'&'.join(kept)}" if kept else address

    def _is_echo(self, name: str, value: str) -> bool:
        if SEARCH_WORD.search(name) and self._query in unquote_plus(value).casefold():
            return True
        return (name in self.fields or name in _ECHO_FIELDS) and self._is_query(value)


def _pairs(query: str) -> list[tuple[str, str, str]]:
    return [pair.partition("=") for pair in query.split("&") if pair]


def _number(text: str) -> int:
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else 0


def _in_menu(anchor: turbohtml.Element) -> bool:
    menu = anchor.closest(_MENU)
    if menu is None or menu.tag in ("body", "html") or menu.select_one("main, [role=main]") is not None:
        return False
    return not (menu.matches("header, .header") and menu.closest(f"{_RESULT_BOX}, li") is not None)


def _pager_links(found: dict[turbohtml.Element, str], search: _Search) -> dict[turbohtml.Element, list[str]]:
    """The links that may lead to another page of the results, each with its short labels."""
    pager = {}
    for anchor, target in found.items():
        labels = [anchor.text, anchor.attr("aria-label"), anchor.attr("title")]
        labels += [image.attr("alt") for image in anchor.select("img")]
        texts = [" ".join(label.split()) for label in labels if label and len(label) < 200]
        is_named_so = any(text in _ARROWS or _NEXT.fullmatch(text) or _NUMBER.fullmatch(text) for text in texts)
        is_one = search.is_own(target) or anchor.matches("[rel~=next i]") or (is_named_so and search.is_near(target))
        if is_one and is_at_site(target, search.url):
            pager[anchor] = texts
    return pager


def _next_link(pager: dict[turbohtml.Element, list[str]], page: int) -> turbohtml.Element | None:
    ranks = {}
    for anchor, texts in pager.items():
        signs = [
            anchor.matches("[rel~=next i]"),
            any(map(_NEXT.fullmatch, texts)),
            any((number := _NUMBER.fullmatch(text)) and int(number[1]) == page + 1 for text in texts),
            anchor.closest(".next, [class*=-next], [class*=next-], [class*=__next]") is not None,
            *(arrow in texts for arrow in _ARROWS),
            any(map(_MORE.fullmatch, texts)) and anchor.closest(f"aside, {_FACETS}") is None,
        ]
        if any(signs):
            ranks[anchor] = signs.index(True)
    return min(ranks, key=ranks.__getitem__, default=None)
