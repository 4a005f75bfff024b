"""What the main-text model sees of each line: its own looks, its neighbours' and those of the elements around it.

Sizes are in UTF-8 bytes, which makes a sentence about as long in Chinese as in English. After any change here, fit the
model again.
"""

from itertools import chain

import ahocorasick_rs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from crawler.web.extract.tree.element_kinds import Kind
from crawler.web.extract.tree.layout import Layout

Floats = NDArray[np.floating]
Booleans = NDArray[np.bool_]
Integers = NDArray[np.int64]

_KINDS = Kind.FURNITURE.bit_length() - 1
_LANDMARKS = 3  # the first kinds: main, article and an article's body
_TITLE, _HEADING, _ITEM, _CELL = (kind.bit_length() - 1 for kind in (Kind.TITLE, Kind.HEADING, Kind.ITEM, Kind.CELL))
_AGAINST = slice(Kind.FOOTER.bit_length() - 1, Kind.UNSEEN.bit_length())
_PROSE_BYTES = 80
_MOSTLY = 0.8
# What English sites say around their content, by purpose.
_PHRASES = (
    "subscri|newsletter|sign up|sign in|log in|login|register|your email|inbox|cookie|privacy|terms of|©|copyright|"
    "rights reserved|affiliate|advertis|sponsored|javascript|your browser",
    "related|you may also|you might also|also like|recommended|more from|similar|popular|trending|latest|recent|"
    "read next|see also|leave a|comments|about the author|reviews|frequently bought",
    "share|follow us|read more|learn more|view all|see all|show more|click|add to|contact us|get started|loading",
    " ago\n|posted|published|updated|min read|joined|reply|says:|photo|image|credit|getty|written by|\nby ",
)
_PHRASE_LIST = [(phrase.encode(), group) for group, listed in enumerate(_PHRASES) for phrase in listed.split("|")]
_PHRASE_FINDER = ahocorasick_rs.BytesAhoCorasick(
    [phrase for phrase, _ in _PHRASE_LIST], implementation=ahocorasick_rs.Implementation.DFA
)
_PHRASE_GROUPS = [group for _, group in _PHRASE_LIST]
_LONGEST_WITH_PHRASES = 300  # bytes; a longer line is prose, whatever it mentions
_ENDS = np.zeros((256, 2), np.float32)  # by a line's last byte: whether it ends a sentence, or leads on
_ENDS[list(b'.!")'), 0] = _ENDS[list(b"?:"), 1] = 1
_ENDS[["。".encode()[-1], "”".encode()[-1]], 0] = 1
_NEIGHBOURS = np.array([[-1, -5, 1, 1], [0, 0, 2, 6]])[:, :, None]  # the starts and ends of spans near a line
_GROUPS = 1_021


class Lines:
    """The lines of a layout that are not furniture, and the sections that group them."""

    def __init__(self, layout: Layout, numbers: list[int]) -> None:
        self.count = count = len(numbers)
        self._texts = texts = [layout.lines[number].encode() for number in numbers]
        self.size = np.fromiter(map(len, texts), np.float32, count)
        picked = np.array(numbers)
        linked = [layout.linked[number] / len(layout.lines[number]) for number in numbers]
        self._link_share = np.minimum(np.array(linked, np.float32), 1)
        self._own_kinds = np.array(layout.kinds)[picked]
        self._prose = self.size * (1 - self._link_share) * (self.size >= _PROSE_BYTES)
        sections = np.fromiter(chain(*layout.sections, (0, len(layout.lines), 0)), np.int64).reshape(-1, 3)
        spans = picked.searchsorted(sections[:, :2].T)
        has_lines = spans[0] < spans[1]
        self._spans, self._kinds = spans[:, has_lines], sections[has_lines, 2]
        ancestors = self._find_ancestors()
        # For each line, the spans of its ancestors and of the lines just before and after it.
        near = np.minimum(np.maximum(_NEIGHBOURS + np.arange(count), 0), count)
        self._around = np.concatenate([self._spans.take(ancestors, 1), near], 1)
        # Lines in like elements within like sections, such as the posts of a thread or the cards of a list.
        first, second = self._kinds[ancestors[:2]]
        self._alike = (self._own_kinds + 31 * first + 997 * second) % _GROUPS

    def _find_ancestors(self) -> Integers:
        """For each line: the three nearest sections, and the largest that has under half of the page."""
        starts, ends = self._spans.tolist()
        root, sizes = len(starts) - 1, _sums(self.size, self._spans).tolist()
        nearest, parents, regions = [root] * self.count, [root] * (root + 1), [root] * (root + 1)
        for section in range(root - 1, -1, -1):
            start, end = starts[section], ends[section]
            if 1 < end - start < ends[parent := nearest[start]] - starts[parent]:
                parents[section] = parent
                regions[section] = regions[parent] if 2 * sizes[parent] < sizes[root] else section
                nearest[start:end] = [section] * (end - start)
        first, up = np.array(nearest), np.array(parents)
        return np.array([first, (second := up[first]), up[second], np.array(regions)[first]])

    def features(self) -> Floats:
        """One row a feature, and one column a line."""
        size, link_share, count = self.size, self._link_share, self.count
        kinds, looks, phrases = self._kind_features(), self._looks(), self._phrases()
        total, prose = size.sum(), self._prose.sum() + 1
        sizes, linked, near_prose = _sums(np.array([size, size * link_share, self._prose]), self._around)
        prose_before = (self._prose.cumsum() - self._prose) / prose
        self._is_title = kinds[_TITLE] > 0.5
        may_be_link = kinds[_HEADING] + kinds[_ITEM] + kinds[_CELL] > 0.5
        self._is_plain = (kinds[_AGAINST].max(0) < 0.5) & ((link_share < 0.5) | may_be_link) & (phrases.max(0) < 1)
        from_title = np.arange(count) - self._is_title.argmax()
        own = [
            np.log(size) / 3,
            np.minimum(size / 40, 1),
            np.minimum(size / 200, 1),
            link_share,
            link_share > 0.9,
            np.log(self._sum_of_alike(None)) / 3,
            self._sum_of_alike(size) / total,
            self._sum_of_alike(self._prose) / prose,
            prose_before,
            prose_before > 0.97,
            from_title < 0,
            np.exp(np.abs(from_title) / -8),
        ]
        # A heading such as "Related articles" speaks for the lines that follow it.
        is_heading = (kinds[_TITLE] + kinds[_HEADING] > 0.5) & (link_share < 0.5)
        above = phrases[:2].take(np.maximum.accumulate(np.arange(count) * is_heading), 1)
        lengths = np.maximum(self._around[1] - self._around[0], 1)
        around = [np.log1p(sizes / lengths) / 3, linked / (sizes + 1), near_prose[:4] / prose, np.log(lengths[:4]) / 3]
        page = np.array([np.log1p(total) / 4, prose / total, np.log(count) / 3, *kinds[_KINDS:].max(1)])
        rows: list[ArrayLike] = [kinds, looks, phrases, above, own, *around, page[:, None].repeat(count, 1)]
        return np.concatenate(rows, dtype=np.float32)

    def _sum_of_alike(self, values: Floats | None) -> Floats:
        sums: Floats = np.bincount(self._alike, values).astype(np.float32)[self._alike]
        return sums

    def _kind_features(self) -> Floats:
        """A name counts for less the more of the page bears it, since a wrapper can have any. Landmarks count whole."""
        share = _sums(self._prose + self.size / 4, self._spans)
        section, kind = _bits(self._kinds).nonzero()
        weights = 1 - (share / share[-1])[section] ** 2
        is_landmark = kind < _LANDMARKS
        rows = np.concatenate([kind, kind[is_landmark] + _KINDS]) * (self.count + 1)
        weights = np.concatenate([weights, is_landmark[is_landmark]])
        places = self._spans.take(np.concatenate([section, section[is_landmark]]), 1) + rows
        steps = np.bincount(places.ravel(), np.append(weights, -weights), (_KINDS + _LANDMARKS) * (self.count + 1))
        kinds: Floats = steps.cumsum().reshape(-1, self.count + 1)[:, :-1]
        own = _bits(self._own_kinds).T
        kinds[:_KINDS] += own
        kinds[_KINDS:] += own[:_LANDMARKS]
        return np.minimum(kinds, 1, out=kinds)

    def _looks(self) -> Floats:
        """How each line ends, how often the page has it, and whether it had it before."""
        firsts: dict[bytes, int] = {}
        everyone = range(self.count)
        first = np.fromiter(map(firsts.setdefault, self._texts, everyone), np.int64, self.count)
        ends = _ENDS.take([text[-1] for text in self._texts], 0).T
        return np.concatenate([ends, [np.log(np.bincount(first)[first]) / 2, first < np.arange(self.count)]])

    def _phrases(self) -> Floats:
        texts = [text if len(text) < _LONGEST_WITH_PHRASES else b"" for text in self._texts]
        phrases = np.zeros((len(_PHRASES), self.count), np.float32)
        if matches := _PHRASE_FINDER.find_matches_as_indexes(b"\n".join([b"", *texts, b""]).lower()):
            ends = np.where(self.size < _LONGEST_WITH_PHRASES, self.size + 1, 1).cumsum()
            lines = ends.searchsorted([start for _, start, _ in matches], "right")
            phrases[[_PHRASE_GROUPS[phrase] for phrase, _, _ in matches], lines] = 1
        return np.multiply(phrases, np.sqrt(np.minimum(60 / self.size, 1)), out=phrases)

    def completed(self, kept: Booleans) -> Booleans:
        """Adds the main heading, and the plain lines that lie among the chosen ones, however short they are."""
        chosen, sizes = _sums(np.array([self.size * kept, self.size]), self._around[:, :3])
        is_among = np.max(chosen / sizes, 0) > _MOSTLY
        places = kept.nonzero()[0]
        is_among[: places[0]] = is_among[places[-1] :] = False
        completed: Booleans = kept | (self._is_plain & is_among)
        completed[(self._is_title & (self._link_share < 0.5)).nonzero()[0][:1]] = True
        return completed


def _bits(kinds: Integers) -> NDArray[np.uint8]:
    return np.unpackbits(kinds.astype("<u4").view(np.uint8).reshape(-1, 4), 1, _KINDS, "little")


def _sums(values: Floats, spans: Integers) -> Floats:
    """For each row of values, the sum over each span of lines. `spans` has the starts, and then the ends."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    values.cumsum(-1, float, running[..., 1:])
    sums: Floats = running.take(spans[1], -1) - running.take(spans[0], -1)
    return sums
