"""The lines that markup plainly sets apart from a page's content: menus, sidebars, footers and notices.

These rules take no account of how much such a part says, unless it may be the content under a misleading name. So an
edit to a sidebar leaves the main text as it was.
"""

import itertools
import re

from crawler.web.extract.tree.element_kinds import FURNITURE, Kind
from crawler.web.extract.tree.layout import PROSE_LINE, Layout, Section

LITTLE_PROSE = 200  # a copyright line and a notice, say

_BANNER, _CONSENT = Kind.BANNER.value, Kind.CONSENT.value
_MAIN, _ARTICLE, _TITLE = Kind.MAIN.value, (Kind.ARTICLE | Kind.BODY).value, Kind.TITLE.value
_APART, _LANDMARK = FURNITURE | _BANNER | _CONSENT, _MAIN | _ARTICLE | _TITLE
_NOTICE_WORDS = re.compile(
    r"privacy|consent|accept|policy|browser|website|\bsite\b|datenschutz|einwillig|zustimm|akzept|confidentialit"
    r"|privacidad|acept|accett|aceit|toestemming|witryn|сайт"
)
_LEGAL = re.compile(r"©|copyright|rights reserved|trademark|javascript")
_LONGEST_NOTICE = 600


def is_notice(line: str) -> bool:
    """Whether a line speaks of cookies, copyright or JavaScript in the way that sites do on every page."""
    if len(line) > _LONGEST_NOTICE:
        return False
    line = line.lower()
    return bool(_LEGAL.search(line) or ("cookie" in line and _NOTICE_WORDS.search(line)))


def sections_of(layout: Layout, kinds: int) -> list[Section]:
    """The elements of any of these kinds, those of one line too."""
    return [section for section in layout.notable if section[2] & kinds]


def furniture(layout: Layout) -> bytearray:
    """1 for each line that is set apart."""
    marked = sections_of(layout, _APART | _LANDMARK)
    page = _Page(layout, marked)
    suspects = [section for section in marked if section[2] & _APART and page.is_suspect(section)]
    apart = cover(suspects, len(layout.lines))
    outside = sum(page.prose) - sum(itertools.compress(page.prose, apart))
    wrappers = {section for section in suspects if page.is_wrapper(section, outside)}
    return cover([each for each in suspects if each not in wrappers], len(apart)) if wrappers else apart


def cover(sections: list[Section], count: int) -> bytearray:
    covered = bytearray(count)
    for start, end, _ in sections:
        covered[start:end] = b"\1" * (end - start)
    return covered


class _Page:
    def __init__(self, layout: Layout, landmarks: list[Section]) -> None:
        self._lines = layout.lines
        self.prose = layout.prose
        self._prose_before = [0, *itertools.accumulate(self.prose)]
        self._mains = [each for each in landmarks if each[2] & _MAIN][:20]
        self._titles = [each for each in landmarks if each[2] & _TITLE][:20]
        self._articles = [each for each in landmarks if each[2] & _ARTICLE]
        self._in_content = cover(self._mains + self._articles, len(self._lines))
        self._notices = 200  # how many more elements may have their words read

    def is_suspect(self, section: Section) -> bool:
        start, _, kinds = section
        if self._mains and _holds(section, self._mains):  # a layout wrapper can bear any name
            return False
        if kinds & FURNITURE:
            return True
        if kinds & _BANNER and not (self._in_content[start] or self._holds_title(section)):
            return True
        return bool(kinds & _CONSENT) and self._speaks_of_consent(section)

    def is_wrapper(self, section: Section, outside: int) -> bool:
        """Whether this holds the page's content. `outside` is the prose that no rule sets apart."""
        start, end, _ = section
        prose = self._prose_before[end] - self._prose_before[start]
        if prose <= max(outside, PROSE_LINE) or 2 * prose <= self._prose_before[-1]:
            return False
        own = sum(self.prose[number] for number in range(start, end) if not is_notice(self._lines[number]))
        if 2 * own < prose:
            return False
        has_rival = any(not _holds(section, [each]) and self._has_prose(each) for each in self._articles + self._mains)
        if _holds(section, self._articles) or self._holds_title(section):
            return not has_rival or self._holds_title(section) or own > 5 * outside
        is_inside = self._in_content[start]
        return outside < LITTLE_PROSE < own and own > 2 * outside and (bool(is_inside) or not has_rival)

    def _has_prose(self, section: Section) -> bool:
        return self._prose_before[section[1]] > self._prose_before[section[0]]

    def _holds_title(self, section: Section) -> bool:
        return _holds(section, self._titles)

    def _speaks_of_consent(self, section: Section) -> bool:
        """A recipe for cookies and a paper on consent may bear the same names as a notice."""
        if self._holds_title(section):
            return False
        self._notices -= 1
        lines = self._lines[section[0] : min(section[1], section[0] + 20)]
        return self._notices < 0 or not self._has_prose(section) or any(map(is_notice, lines))


def _holds(outer: Section, inner: list[Section]) -> bool:
    return any(outer[0] <= start and end <= outer[1] for start, end, _ in inner)
