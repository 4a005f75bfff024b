"""Why an HTML page has next to no content: it sends its reader on, or scripts are to fill it."""

import re
from typing import NamedTuple

import turbohtml

from crawler.core import urls
from crawler.core.records import Document
from crawler.inputs.scope import is_covered
from crawler.inputs.settings import RenderSettings
from crawler.web.extract.script_redirects import Move, moves_in
from crawler.web.extract.tree.markup import parse_body
from crawler.web.fetch.responses import Response

NEARLY_EMPTY = 200  # characters outside the boilerplate
_LONGEST_WAIT = 15  # seconds; after that the page is meant to be read
_MAX_BYTES = 500_000  # of markup that is looked at
_MAX_ELEMENTS = 2_000

_MAY_MATTER = re.compile(rb"<script|onload|refresh", re.IGNORECASE)
_SCRIPT_TYPE = re.compile(r"\s*(?:$|module|(?:text|application)/(?:x-)?(?:java|ecma|j)script)", re.IGNORECASE)
_NOTICE = re.compile(
    r"redir|forward|moved|relocated|new (?:address|location|site|website)|click here|please wait|one moment|loading"
    r"|javascript|weiterge?leit|weiterleit|umgezogen|déménagé|reindirizz|doorgestuurd|doorverw|przekierow|перенаправ"
    r"|跳转|跳轉|重定向|リダイレクト|移動|移転",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"javascript|\bloading\b|please wait|chargement|cargando|wird geladen", re.IGNORECASE)
_MOUNT_POINTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #react-root, #app-root, #q-app, #svelte, #application, #main, #content,"
    " main, app-root, [ng-view], [ui-view], [ng-app], [data-reactroot]"
)
_APP_NAME = re.compile(r"(?:^|[-_])(?:app|mount|spa|outlet)(?:$|[-_])", re.IGNORECASE)
_MARGINS = "nav, header, footer, aside"
_NOT_TEXT = "img, svg, video, audio, canvas, iframe, frame, object, embed, form"
_WRITES = re.compile(r"innerHTML|document\.write|insertAdjacent|textContent|innerText|\.append\(|\.html\(|\bfetch\(")
_TRACKER = re.compile(r"google-?(?:analytics|tagmanager)|gtag|matomo|piwik|plausible|analytics|statcounter|beacon")


class EmptyPage(NamedTuple):
    redirect: str | None = None  # where every reader ends up, if the page holds nothing else
    links: tuple[str, ...] = ()  # where its scripts may send a reader
    needs_rendering: bool = False


def is_nearly_empty(document: Document) -> bool:
    content = document.content
    return len(content) - content.count("\n") < NEARLY_EMPTY


def is_script_shell(response: Response, document: Document) -> bool:
    return is_nearly_empty(document) and b"<script" in response.decompressed().lower()


def wants_rendering(settings: RenderSettings, response: Response, document: Document) -> bool:
    """For an HTML page."""
    is_named = is_covered(urls.host_of(response.url), settings.hosts)
    return is_named or (settings.empty_pages and is_script_shell(response, document))


def examine(response: Response, document: Document) -> EmptyPage:
    """For an HTML page. One with content costs next to nothing, and gives no finding. May raise BodyError."""
    if not is_nearly_empty(document) or not _MAY_MATTER.search(body := response.decompressed()[:_MAX_BYTES]):
        return EmptyPage()
    tree = parse_body(body, response.header("content-type"))
    scripts = [each for each in tree.select("script") if _SCRIPT_TYPE.match(each.attr("type") or "")]
    sources = [each.text for each in scripts if not each.attr("src")]
    handlers = [f"onload = () => {{{each.attr('onload')}\n}}" for each in tree.select("body[onload]")]
    moves = moves_in(sources + handlers)
    if refresh := tree.meta_refresh(response.url):
        moves.append(Move(refresh[1], True, refresh[0]))

    base = tree.base_url(response.url)
    targets = [(url, move) for move in moves if (url := urls.normalise(move.reference, base)) and url != response.url]
    links = tuple(dict.fromkeys(url for url, _ in targets))
    is_sent_on = any(move.is_certain and move.seconds <= _LONGEST_WAIT for _, move in targets)
    if is_sent_on and len(links) == 1 and _says_nothing_else(document, links[0]):
        return EmptyPage(redirect=links[0])
    is_shell = not is_sent_on and _is_shell(tree, scripts, document)
    return EmptyPage(links=links, needs_rendering=is_shell and not (links and len(sources) == len(scripts)))


def _says_nothing_else(document: Document, target: str) -> bool:
    if document.nofollow or any(link.url != target for link in document.links):
        return False
    is_anchored = any(link.end > link.start for link in document.links)
    return not document.text or is_anchored or bool(_NOTICE.search(f"{document.title} {document.text}"))


def _is_shell(tree: turbohtml.Document, scripts: list[turbohtml.Element], document: Document) -> bool:
    """A page that is merely short, or is a picture or a form, is none."""
    scripts = [each for each in scripts if not _TRACKER.search(each.attr("src") or each.text[:1_000])]
    if not any(each.attr("src") or _WRITES.search(each.text) or len(each.text) > 1_000 for each in scripts):
        return False
    notices = [*document.content_lines(), *(each.text for each in tree.select("noscript"))]
    if any(_PLACEHOLDER.search(notice) for notice in notices):
        return True
    for each in tree.select(_MOUNT_POINTS)[:20]:
        if not each.text.strip() and not each.select_one("img, video, iframe, form"):
            return True
    # Widgets and dialogs have empty elements too, so one of any other name counts only if the page shows nothing else.
    names = [name for each in tree.select("body *")[:_MAX_ELEMENTS] if (name := _name_if_empty(each))]
    if any(map(_APP_NAME.search, names)):
        return True
    if any(document.content_lines()) or (document.text and not names):
        return False
    return all(each.closest(_MARGINS) and names for each in tree.select(_NOT_TEXT)[:_MAX_ELEMENTS])


def _name_if_empty(element: turbohtml.Element) -> str | None:
    """The tag of a custom element or the id of a <div>, if it is empty and outside the page's margins."""
    name = element.tag if "-" in element.tag else element.attr("id") if element.tag == "div" else None
    is_empty = name and all(isinstance(each, turbohtml.Text) and not each.data.strip() for each in element)
    return name if is_empty and not element.closest(_MARGINS) else None
