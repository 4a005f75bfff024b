"""The lines that markup plainly sets apart from a page's content: menus, sidebars, footers and notices.

These rules take no account of how much such a part says, unless it may be the content under a misleading name. So an
edit to a sidebar leaves the main text as it was.
"""

import re
from itertools import accumulate, compress

from crawler.web.extract.tree.element_kinds import FURNITURE, Kind
from crawler.web.extract.tree.layout import Layout, Section

_LITTLE_TEXT = 200  # a copyright line and a notice, say
_SOME_TEXT = 500  # a few sentences about the site
_FEW_LINKS = 0.2  # of the characters
_MOST_LANDMARKS, _MOST_NOTICES = 20, 200

_BANNER, _CONSENT, _CONTROL = Kind.BANNER.value, Kind.CONSENT.value, Kind.CONTROL.value
_MAIN, _ARTICLE, _TITLE = Kind.MAIN.value, (Kind.ARTICLE | Kind.BODY).value, Kind.TITLE.value
_HEADING = Kind.HEADING.value
_APART, _LANDMARK = FURNITURE | _BANNER | _CONSENT, _MAIN | _ARTICLE | _TITLE
_CONSENT_WORDS = re.compile(
    r"privacy|consent|accept|policy|website|\bsite\b|datenschutz|einwillig|zustimm|akzept|confidentialit"
    r"|privacidad|acept|accett|aceit|toestemming|witryn|сайт"
)
_SCRIPT_WORDS = re.compile(r"enabl|disabl|turn|requires? java|needs? java|is required|a[ck]tiv|your browser")
_COPYRIGHT = re.compile(r"©|(?:copyright|\(c\)) \d{4}|all rights reserved|registered trademark")
_LONGEST_NOTICE = 600
_OPPOSITE = bytes.maketrans(b"\0\1", b"\1\0")


def is_notice(line: str) -> bool:
    """Whether a line speaks of cookies, copyright or JavaScript in the way that sites do on every page."""
    if len(line) > _LONGEST_NOTICE:
        return False
    line = line.lower()
    return bool(
        _COPYRIGHT.search(line)
        or ("cookie" in line and _CONSENT_WORDS.search(line))
        or ("javascript" in line and _SCRIPT_WORDS.search(line))
    )


def sections_of(layout: Layout, kinds: int) -> list[Section]:
    """The elements of any of these kinds, those of one line too."""
    return [section for section in layout.notable if section[2] & kinds]


def cover(sections: list[Section], count: int) -> bytearray:
    """1 for each line in any of the sections."""
    covered = bytearray(count)
    for start, end, _ in sections:
        covered[start:end] = b"\1" * (end - start)
    return covered


def opposite(marks: bytearray) -> bytearray:
    return marks.translate(_OPPOSITE)


def text_outside(layout: Layout, apart: bytearray) -> int:
    return sum(compress(layout.unlinked, opposite(apart)))


def outweighs(own: int, shown: int) -> bool:
    """Whether a part that its markup disowns says so much more than the rest that it must be the page."""
    return (shown < _LITTLE_TEXT and own > 2 * shown) or (shown < _SOME_TEXT and own > 3 * shown)


def furniture(layout: Layout) -> bytearray:
    """1 for each line that is set apart."""
    marked = sections_of(layout, _APART | _LANDMARK)
    page = _Page(layout, marked)
    suspects = [section for section in marked if section[2] & _APART and page.is_suspect(section)]
    apart = cover(suspects, len(layout.lines))
    outside = text_outside(layout, apart)
    wrappers = {section for section in suspects if page.is_wrapper(section, outside)}
    return cover([each for each in suspects if each not in wrappers], len(apart)) if wrappers else apart


class _Page:
    def __init__(self, layout: Layout, landmarks: list[Section]) -> None:
        self._layout = layout
        self._text_before = [0, *accumulate(layout.unlinked)]
        self._mains = [each for each in landmarks if each[2] & _MAIN][:_MOST_LANDMARKS]
        self._titles = [each for each in landmarks if each[2] & _TITLE][:_MOST_LANDMARKS]
        self._articles = [each for each in landmarks if each[2] & _ARTICLE]
        self._in_content = cover(self._mains + self._articles, len(layout.lines))
        self._notices_left = _MOST_NOTICES

    def is_suspect(self, section: Section) -> bool:
        start, end, kinds = section
        if self._mains and _holds(section, self._mains):  # a layout wrapper can bear any name
            return False
        if kinds & FURNITURE:
            return True
        if kinds & _BANNER and not (self._in_content[start] or _holds(section, self._titles)):
            # A site's header has links. Without any, one that opens with a heading is the page's own.
            return not self._layout.kinds[start] & _HEADING or any(self._layout.linked[start:end])
        return bool(kinds & _CONSENT) and self._speaks_of_consent(section)

    def is_wrapper(self, section: Section, outside: int) -> bool:
        """Whether this holds the page's content. `outside` is the text that no rule sets apart."""
        start, end, _ = section
        if 2 * (self._text_before[end] - self._text_before[start]) <= self._text_before[-1]:
            return False
        own = self._own_text(section)
        if own <= outside:
            return False
        if _holds(section, self._titles):
            return True
        has_rival = any(not _holds(section, [each]) and self._has_prose(each) for each in self._articles + self._mains)
        if _holds(section, self._articles):
            return not has_rival or outweighs(own, outside)
        return own > _LITTLE_TEXT and outweighs(own, outside) and (bool(self._in_content[start]) or not has_rival)

    def _own_text(self, section: Section) -> int:
        """Short lines, as of verse or a bill of fare, count only where there are few links. Notices never do."""
        layout, (start, end, _) = self._layout, section
        has_few_links = sum(layout.linked[start:end]) < _FEW_LINKS * sum(layout.unlinked[start:end])
        lengths = layout.unlinked if has_few_links else layout.prose
        numbers = (number for number in range(start, end) if lengths[number] and not layout.kinds[number] & _CONTROL)
        own = sum(lengths[number] for number in numbers if not is_notice(layout.lines[number]))
        return own if 2 * own > sum(lengths[start:end]) else 0

    def _has_prose(self, section: Section) -> bool:
        return any(self._layout.prose[section[0] : section[1]])

    def _speaks_of_consent(self, section: Section) -> bool:
        """A recipe for cookies and a paper on consent may bear the same names as a notice."""
        if _holds(section, self._titles):
            return False
        self._notices_left -= 1
        lines = self._layout.lines[section[0] : min(section[1], section[0] + 20)]
        return self._notices_left < 0 or not self._has_prose(section) or any(map(is_notice, lines))


def _holds(outer: Section, inner: list[Section]) -> bool:
    return any(outer[0] <= start and end <= outer[1] for start, end, _ in inner)
