"""Recognises what a site sends in place of a page: a bot challenge, or a consent, login or maintenance page.

A false alarm loses a page. So only a vendor's own mark counts alone, and otherwise two signs must agree.
"""

import functools
import re
from urllib.parse import unquote, urlsplit

import ahocorasick_rs
import turbohtml
from turbohtml import Element

from crawler.core.records import Document
from crawler.web.extract import documents
from crawler.web.extract import interstitial_signs as signs
from crawler.web.extract.interstitial_signs import CHALLENGE, CONSENT, LOGIN, MAINTENANCE
from crawler.web.extract.tree import markup
from crawler.web.extract.tree.element_kinds import BLOCKS, KINDS_NAMED, ROLE_TAGS, Kind
from crawler.web.extract.tree.visibility import is_hidden
from crawler.web.fetch import content_coding
from crawler.web.fetch.responses import Response

# In characters of text. The longest interstitials are consent pages, which list their purposes.
_LONGEST_WITH_MENUS, _LONGEST_CONSENT_PAGE, _LONGEST, _FEW_WORDS = 20_000, 4_000, 1_200, 150
_PARAGRAPH = 50
_FEW_LINKS = 5
_MARKS = list(signs.MARKS)
_MARK_FINDER = ahocorasick_rs.BytesAhoCorasick(_MARKS)
_MARKUP_BYTES = 256 * 1024
_LOWER_CASE = bytes(range(256)).lower()
_SENTENCE_END = re.compile(r"[.!?…]+(?:\s+|$)|\n")
_TITLE_PARTS = re.compile(r"[.!…]+\s+|\s+(?:[-–—|·•‹›«»/]|::)\s+")
_OVERLAY = re.compile(r"modal|popup|dropdown|widget|banner|sidebar|cookie[-_]", re.IGNORECASE)


def interstitial(response: Response, document: Document | None) -> str | None:
    """Why this response is not the page that was asked for, if it is not.

    Without a document, as for an error status, the body is read here, and may be cut or empty.
    """
    for name, value in response.raw_headers:
        if (vendor := signs.HEADERS.get(name.lower())) and value.strip().lower() in (b"challenge", b"captcha", b"deny"):
            return f"{CHALLENGE} ({vendor})"
    if document is not None and len(document.text) > _LONGEST_WITH_MENUS:
        return None
    document = document or _read_error_page(response)
    lines = document.content_lines()
    if sum(map(len, lines)) > _LONGEST_CONSENT_PAGE:
        return None
    body = _beginning(response)
    return None if documents.is_file(body) else _ShortPage(response, body, document, lines).verdict()


def _beginning(response: Response) -> bytes:
    return content_coding.beginning(response.body, ", ".join(response.headers("content-encoding")), _MARKUP_BYTES)


def _read_error_page(response: Response) -> Document:
    body = _beginning(response)
    try:
        if not documents.is_file(body):
            return documents.read_body(body, response.header("content-type"), response.url)[0]
    except content_coding.BodyError:
        pass
    return Document("", "")


def _folded(text: str) -> str:
    return text.lower().replace("\u2019", "'")


def _squeezed(data: bytes) -> bytes:
    """In lower case and without quotes, so that a mark has one spelling."""
    return data.translate(_LOWER_CASE, b"\"'")


class _ShortPage:
    """The signs on one page. Its markup is parsed only once a cheaper sign has been found."""

    def __init__(self, response: Response, body: bytes, document: Document, lines: list[str]) -> None:
        self._status, self._content_type = response.status, response.header("content-type")
        self._body, self._document = body, document
        self._markup, self._content = _squeezed(body), _folded("\n".join(lines))

    def verdict(self) -> str | None:
        if vendor := self._vendor():
            return f"{CHALLENGE} ({vendor})"
        if len(self._content) <= _LONGEST:
            sentences = _SENTENCE_END.split(self._content)
            for kind, notice in signs.NOTICES.items():
                if self._is_a(kind, [sentence for sentence in sentences if notice.match(sentence)]):
                    return kind
        return CONSENT if self._asks_consent() else None

    def _vendor(self) -> str | None:
        for number in sorted({found[0] for found in _MARK_FINDER.find_matches_as_indexes(self._markup)}):
            # A page about a vendor shows the mark in its text.
            if _MARKS[number] not in _squeezed(self._document.text.encode(errors="replace")):
                return signs.MARKS[_MARKS[number]]
        if b"/_incapsula_resource" in self._markup:  # its script is on ordinary pages too
            is_blank = not (self._document.title or self._document.text or self._document.links)
            if is_blank or self._tree.select_one("iframe[src*=_Incapsula_Resource]"):
                return "Imperva"
        return None

    def _is_a(self, kind: str, notices: list[str]) -> bool:
        control = self._control(kind)
        if not (notices or control or (kind == MAINTENANCE and self._status == 503)):
            return False
        if self._is_headed_as(kind):
            return True
        own = [line for line in self._content.split("\n") if any(notice in line for notice in notices)]
        if control is not None:
            own.append(_text(_form_of(control))[: 2 * _FEW_WORDS])
        if notices and (control or self._status in (401, 403, 429, 503)) and len(self._content) < 2 * _FEW_WORDS:
            return not self._has_article(besides=own)
        return bool(own) and self._is_only(own)

    def _control(self, kind: str) -> Element | None:
        """A password field, or a captcha that guards no comment or contact form, in the main part of the page."""
        if kind == LOGIN and b"type=password" in self._markup:
            return next(iter(self._in_main("input[type=password i]")), None)
        if kind == CHALLENGE and (b"captcha" in self._markup or b"turnstile" in self._markup):
            widgets = self._in_main(signs.CAPTCHAS)
            return next((each for each in widgets if not _form_of(each).select_one(signs.OTHER_FIELDS)), None)
        return None

    def _asks_consent(self) -> bool:
        if not signs.CONSENT_WORDS.search(self._content):
            return False
        buttons = [
            button
            for button in self._in_main("button, input[type=submit i], a")
            if signs.ACCEPT.match(_folded(button.attr("value") or "")) or signs.ACCEPT.match(_text(button))
        ]
        if not buttons:
            return False
        if self._is_headed_as(CONSENT):
            return True
        # Without a form, it is a banner on a page that scripts have yet to fill.
        lines = [line for line in self._content.split("\n") if signs.CONSENT_WORDS.search(line)]
        return any(_form_of(button).tag == "form" for button in buttons) and self._is_only(lines)

    def _is_headed_as(self, kind: str) -> bool:
        """By its title or its only main heading."""
        names = [_folded(self._document.title), *(self._headings if len(self._headings) == 1 else [])]
        parts = (part.strip(" .!?…") for name in names for part in _TITLE_PARTS.split(name))
        return any(signs.HEADINGS[kind].fullmatch(part) for part in parts)

    def _is_only(self, lines: list[str]) -> bool:
        """Whether the page has next to nothing but these lines."""
        return (
            len(self._document.text) - sum(map(len, lines)) < _FEW_WORDS
            and len(self._document.links) <= _FEW_LINKS
            and not self._has_article(besides=lines)
        )

    def _has_article(self, besides: list[str]) -> bool:
        """Whether there is a main heading, and a paragraph that is no part of the notice."""
        others = (line for line in self._content.split("\n") if not any(line in own for own in besides))
        return bool(self._headings) and any(
            len(line) >= _PARAGRAPH and not signs.APOLOGY.search(line) for line in others
        )

    @functools.cached_property
    def _headings(self) -> list[str]:
        return [_text(heading) for heading in self._in_main("h1")]

    def _in_main(self, selector: str) -> list[Element]:
        return [node for node in self._tree.select(selector)[:200] if not _is_aside(node)]

    @functools.cached_property
    def _tree(self) -> turbohtml.Document:
        try:
            return markup.parse_body(self._body, self._content_type)
        except content_coding.BodyError:
            return markup.parse("")


def _text(node: Element) -> str:
    return _folded(" ".join(node.text.split()))


def _is_aside(control: Element) -> bool:
    for node in control.ancestors:
        if not isinstance(node, Element):
            return not isinstance(node, turbohtml.Document)  # in a template
        if node.tag in ("main", "body"):
            break
        names = f"{node.attr('class') or ''} {node.attr('id') or ''}"
        kinds = BLOCKS.get(ROLE_TAGS.get(node.attr("role") or "", node.tag), 0) | KINDS_NAMED[names]
        is_banner = kinds & Kind.BANNER and not node.closest("article, main, section")
        if kinds & Kind.FURNITURE or is_banner or is_hidden(node) or _OVERLAY.search(names):
            return True
    return False


def _form_of(control: Element) -> Element:
    """The form around a control, or else the control."""
    return control.closest("form") or control


def interstitial_redirect(url: str, target: str) -> str | None:
    """Why a redirect from `url` to `target` is not a move, if the target's address shows that."""
    reason = _kind_of_address(target)
    if reason is None or _kind_of_address(url) or signs.SILENT_SIGN_ON.search(target):
        return None
    old, new = urlsplit(url.lower()), urlsplit(target.lower())
    if signs.WAY_BACK.search(new.query):
        return reason
    has_kept_path = old.path != "/" and old.path.rstrip("/") == new.path.rstrip("/")
    last_word = re.split(r"[-_/]", re.sub(r"(?:\.\w+|/)$", "", old.path))[-1]
    was_named_so = reason in signs.PATH_WORDS and re.fullmatch(signs.PATH_WORDS[reason], last_word)
    return None if has_kept_path or was_named_so else reason


def _kind_of_address(url: str) -> str | None:
    address = unquote(url.partition("://")[2]).lower()
    return next((kind for kind, pattern in signs.ADDRESSES.items() if pattern.search(address)), None)
