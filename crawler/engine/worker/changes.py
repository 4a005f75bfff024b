"""Whether a revisited page has changed, or only what surrounds its main text."""

import bisect
import itertools
import re

from crawler.core.records import Document
from crawler.core.urls import key_of
from crawler.store.frontier.batch import content_hash
from crawler.store.frontier.session import StoredPage

_SENTENCE_BYTES = 50
_NO_WORD = re.compile(r"[\W_]+")
_MOST_HIDDEN = 300  # letters of the earlier main text that today's reader may leave out, such as a form's labels


def has_changed(old: StoredPage, new: Document) -> bool:
    """In its title, its main text or the links in that."""
    if old.document.title != new.title:
        return not (old.is_outdated and old.content_hash == content_hash(new))
    is_same_text = old.document.text == new.text
    if old.is_outdated:
        return not (is_same_text or old.content_hash == content_hash(new) or _reads_alike(old, new))
    if old.document.main_text != new.main_text:
        return not is_same_text
    links = [(key_of(url), start, end) for url, start, end in new.links]
    return _main_links(old.document, old.links) != _main_links(new, links)


def has_new_record(old: StoredPage, new: Document) -> bool:
    """Whether those who have harvested the page need it again. Many sites set the date of change at every build."""
    if old.document.reservations != new.reservations:
        return True
    before, now = (each.metadata._replace(modified=None) for each in (old.document, new))
    return before != now and not old.is_outdated


def _main_links(document: Document, links: list[tuple[int, int, int]]) -> set[int]:
    """A page without a sentence of its own is there for its links, so all of them count."""
    ends = list(itertools.accumulate(len(line) + 1 for line in document.text.split("\n")))
    is_index = all(len(line.encode()) < _SENTENCE_BYTES for line in document.content_lines())
    menus = frozenset() if is_index else document.boilerplate
    return {target for target, start, end in links if end > start and bisect.bisect(ends, start) not in menus}


def _reads_alike(stored: StoredPage, new: Document) -> bool:
    """For two readers, which differ in spaces, in the ends of lines and in what they take for boilerplate or hidden."""
    old = stored.document
    if _letters(old.text) == _letters(new.text) or _letters(old.main_text) == _letters(new.main_text):
        return True
    # From a stored response, content_hash has settled it already. So only without one is there room for doubt.
    most_hidden = 0 if stored.has_response else min(_MOST_HIDDEN, len(old.main_text) // 10)
    return not _missing(new.main_text, old.text) and _missing(old.main_text, new.text) <= most_hidden


def _missing(part: str, whole: str) -> int:
    """The number of letters in those lines of the part that the whole lacks."""
    return sum(map(len, set(map(_letters, part.split("\n"))).difference(map(_letters, whole.split("\n")))))


def _letters(text: str) -> str:
    return _NO_WORD.sub("", text)
