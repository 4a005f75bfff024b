"""Which changes a refresh holds back as suspects, until the rest of the site shows whether it is in an outage."""

import re
from urllib.parse import unquote

from crawler.core.records import Document
from crawler.core.urls import hash_of, host_of
from crawler.store.frontier.batch import Suspect
from crawler.store.frontier.session import StoredPage

_WORD = re.compile(r"\w+")


def suspect_page(url: str, old: StoredPage | None, new: Document, *, is_relevant: bool) -> Suspect | None:
    """None if the page says what it said before, but for figures, menus and links."""
    problem = None
    if not new.text:
        problem = "an empty page"
    elif old is None:
        problem = "a page in place of a redirect, sitemap or feed"
    elif old.is_relevant and not is_relevant:
        problem = "an irrelevant page"
    wording, old_wording = _wording(url, new), _wording(url, old.document) if old else None
    if problem is None and wording == old_wording:
        return None
    return Suspect(url, problem, hash_of(new.text), hash_of(old.document.text) if old else None, wording, old_wording)


def dead_end(target: str) -> str:
    """The same for every target at a host, since each may hold the address that was asked for."""
    return f"a redirect to {host_of(target)} that leads to no page"


def _wording(url: str, document: Document) -> int:
    """A hash of the main text, without the figures and the URL that an error page may quote."""
    quoted = set(_WORD.findall(unquote(url).lower()))
    words = _WORD.findall(document.main_text.lower())
    return hash_of(" ".join(word for word in words if word not in quoted and not any(map(str.isdigit, word))))
