"""What the main-text model sees of each line: its own looks, its neighbours' and those of the elements around it.

Lengths are in UTF-8 bytes, which makes a sentence about as long in Chinese as in English.
"""

from collections import Counter

import ahocorasick_rs
import numpy as np
from numpy.typing import NDArray

from crawler.web.extract.element_kinds import Kind
from crawler.web.extract.layout import Layout

Floats = NDArray[np.float64]
Booleans = NDArray[np.bool_]
Integers = NDArray[np.int64]

_KINDS = Kind.FURNITURE.bit_length() - 1
_BITS = np.arange(_KINDS)
_LANDMARKS = 3  # the first kinds: main, article and an article's body
_TITLE, _HEADING = Kind.TITLE.bit_length() - 1, Kind.HEADING.bit_length() - 1
_AGAINST = slice(Kind.FOOTER.bit_length() - 1, Kind.UNSEEN.bit_length())
_PROSE_BYTES = 80
_MOSTLY = 0.8
# What sites say around their content, by purpose.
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
_PHRASE_GROUPS = np.array([group for _, group in _PHRASE_LIST])
_SAMPLE = 200  # characters of each line in which to look for those, and to count digits and capitals
_CLASSES = np.zeros(256, np.int64)  # four counts in one number, so that one pass sums them all
for _place, _members in enumerate((b"0123456789", bytes(range(65, 91)), b",;", b" ")):
    _CLASSES[list(_members)] = 1 << 16 * _place
_ENDS = dict.fromkeys('.。।!！"”»)', 1) | dict.fromkeys("?？:：", 2) | dict.fromkeys("…]", 3)


class Lines:
    """The lines of a layout that are not furniture, and the sections that group them."""

    def __init__(self, layout: Layout, numbers: list[int], title: str) -> None:
        self._title = title
        self._texts = [layout.lines[number] for number in numbers]
        self.count = len(numbers)
        self.size = np.array([len(text) if text.isascii() else len(text.encode()) for text in self._texts], float)
        length = np.array(list(map(len, self._texts)))
        self.link_share = np.minimum(np.array(layout.linked)[numbers] / length, 1)
        self._link_counts = np.array(layout.link_counts)[numbers]
        self._own_kinds = np.array(layout.kinds)[numbers]
        self._prose = self.size * (1 - self.link_share) * (self.size >= _PROSE_BYTES)
        sections = np.array([*layout.sections, (0, len(layout.lines), 0)])
        self._starts, self._ends = np.searchsorted(numbers, sections[:, :2]).T
        self._kinds = sections[:, 2]
        self._ancestors = self._find_ancestors()
        # Lines in like elements within like sections, such as the posts of a thread or the cards of a list.
        paths = self._own_kinds + (self._kinds[self._ancestors[:2]] * [[0x9E3779B1], [0x85EBCA6B]]).sum(0)
        self._alike = np.unique(paths, return_inverse=True)[1]
        everyone = np.arange(self.count)
        # Spans of lines around each line: its ancestors, and those just before and after it.
        before, after = np.maximum(everyone - [[1], [5]], 0), np.minimum(np.add(everyone, [[2], [6]]), self.count)
        self._from = np.vstack([self._starts[self._ancestors], before, everyone + 1, everyone + 1])
        self._to = np.vstack([self._ends[self._ancestors], everyone, everyone, after])

    def _find_ancestors(self) -> Integers:
        """For each line: the three nearest sections, and the largest that has under half of the page."""
        root = len(self._starts) - 1
        starts, ends = self._starts.tolist(), self._ends.tolist()
        sizes = _sums(self.size, self._starts, self._ends).tolist()
        nearest, parents, regions = [root] * self.count, [root] * (root + 1), [root] * (root + 1)
        for section in range(root - 1, -1, -1):
            start, end = starts[section], ends[section]
            if end - start > 1 and end - start < ends[parent := nearest[start]] - starts[parent]:
                parents[section] = parent
                regions[section] = regions[parent] if 2 * sizes[parent] < sizes[root] else section
                nearest[start:end] = [section] * (end - start)
        first, up = np.array(nearest), np.array(parents)
        return np.array([first, up[first], up[up[first]], np.array(regions)[first]])

    def features(self) -> Floats:
        """One row a feature, and one column a line."""
        kinds, within = self._kind_features()
        total, prose = self.size.sum(), self._prose.sum() + 1
        around = _sums(np.array([self.size, self.size * self.link_share, self._prose]), self._from, self._to)
        spans = self._to - self._from
        prose_before = (np.cumsum(self._prose) - self._prose) / prose
        titles = np.flatnonzero(kinds[_TITLE] > 0.5)
        from_title = np.arange(self.count) - (titles[0] if len(titles) else 0)
        looks = self._looks()
        # A heading such as "Related articles" speaks for the lines that follow it.
        is_heading = (kinds[_HEADING] + kinds[_TITLE] > 0.5) & (self.link_share < 0.5)
        last_heading = np.maximum.accumulate(np.arange(self.count) * is_heading)
        page = [np.log1p(total) / 4, prose / (total + 1), np.log(self.count) / 3, len(titles) > 0, *within.max(1)]
        self._is_title = kinds[_TITLE] > 0.5
        self._is_plain = (kinds[_AGAINST].max(0) < 0.5) & (self.link_share < 0.5) & (looks[-len(_PHRASES) :].max(0) < 1)
        return np.vstack(
            [
                kinds,
                within,
                looks,
                looks[-len(_PHRASES) : 2 - len(_PHRASES), last_heading],
                np.log1p(around[0] / np.maximum(spans, 1)) / 3,
                around[1] / (around[0] + 1),
                around[2, :4] / prose,
                np.log(spans[:4]) / 3,
                np.log(self._sum_of_alike(np.ones(self.count))) / 3,
                self._sum_of_alike(self.size) / total,
                self._sum_of_alike(self._prose) / prose,
                prose_before,
                prose_before > 0.97,
                from_title < 0,
                np.exp(-np.abs(from_title) / 8),
                np.repeat(np.array(page)[:, None], self.count, 1),
            ]
        )

    def _sum_of_alike(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self._alike, values)[self._alike], float)

    def _kind_features(self) -> tuple[Floats, Floats]:
        """A name counts for less the more of the page bears it, since a wrapper can have any. Landmarks count whole."""
        share = _sums(self._prose + self.size / 4, self._starts, self._ends)
        section, kind = np.nonzero(self._kinds[:, None] >> _BITS & 1)
        weights = 1 - (share / share[-1])[section] ** 2
        landmark = kind < _LANDMARKS
        rows = np.concatenate([kind, kind[landmark] + _KINDS]) * (self.count + 1)
        section, weights = np.append(section, section[landmark]), np.append(weights, np.ones(landmark.sum()))
        places = np.concatenate([rows + self._starts[section], rows + self._ends[section]])
        steps = np.bincount(places, np.concatenate([weights, -weights]), (_KINDS + _LANDMARKS) * (self.count + 1))
        inherited = steps.reshape(-1, self.count + 1)[:, :-1].cumsum(1)
        own = self._own_kinds >> _BITS[:, None] & 1
        return np.minimum(inherited[:_KINDS] + own, 1), np.minimum(inherited[_KINDS:] + own[:_LANDMARKS], 1)

    def _looks(self) -> Floats:
        texts = self._texts
        sample = "\n".join(["", *(text[:_SAMPLE] for text in texts), ""]).encode()
        octets = np.frombuffer(sample, np.uint8)
        breaks = np.flatnonzero(octets == 10)
        counts = np.add.reduceat(_CLASSES[octets], breaks[:-1]) >> np.arange(0, 64, 16)[:, None] & 0xFFFF
        phrases = np.zeros((len(_PHRASES), self.count))
        if matches := _PHRASE_FINDER.find_matches_as_indexes(sample.lower()):
            phrase, start, _ = np.array(matches).T
            phrases[_PHRASE_GROUPS[phrase], np.searchsorted(breaks, start, "right") - 1] = 1
        times = Counter(texts)
        repeats = np.array([times[text] for text in texts])
        firsts = dict(zip(reversed(texts), range(self.count - 1, -1, -1), strict=True))
        is_repeat = np.ones(self.count)
        is_repeat[list(firsts.values())] = 0
        ends = np.array([_ENDS.get(text[-1], 0) for text in texts])
        return np.vstack(
            [
                np.log(self.size) / 3,
                np.minimum(self.size, 40) / 40,
                np.minimum(self.size, 200) / 200,
                self.link_share,
                self.link_share > 0.9,
                np.log1p(self._link_counts),
                np.sqrt(counts / np.diff(breaks)) * 2,
                ends == np.array([[1], [2], [3]]),
                np.log(repeats) / 2,
                is_repeat,
                [len(text) > 10 and text in self._title for text in texts],
                phrases * np.minimum(60 / self.size, 1) ** 0.5,
            ]
        )

    def context(self, chances: Floats) -> Floats:
        """Features for a second look, from the chances that the first look gave to each line."""
        weight = np.sqrt(self.size)
        around = _sums(np.array([weight, weight * chances]), self._from, self._to)
        good = self.size * chances
        good_before = (np.cumsum(good) - good) / (good.sum() + 1)
        gains = self.size * (chances - 0.5)
        best = int(np.argmax(_sums(gains, self._starts, self._ends)))
        in_best, in_run = np.zeros((2, self.count))
        in_best[self._starts[best] : self._ends[best]] = 1
        running = np.concatenate([[0], np.cumsum(gains)])
        end = int(np.argmax(running - np.minimum.accumulate(running)))
        in_run[int(np.argmin(running[: end + 1])) : end] = 1
        page = [good.sum() / self.size.sum(), np.log1p(good.sum()) / 4, good @ in_best / (good.sum() + 1)]
        return np.vstack(
            [
                chances,
                around[1] / (around[0] + 0.1),
                _sums(good, self._from[:4], self._to[:4]) / (good.sum() + 1),
                self._sum_of_alike(weight * chances) / self._sum_of_alike(weight),
                chances / max(good @ chances / (good.sum() + 1), 0.05),
                good_before,
                good_before < 0.02,
                good_before > 0.97,
                in_best,
                in_run,
                np.repeat(np.array(page)[:, None], self.count, 1),
            ]
        )

    def completed(self, kept: Booleans) -> Booleans:
        """Adds the main heading, and the plain lines that lie among the chosen ones, however short they are."""
        titles = np.flatnonzero(self._is_title & (self.link_share < 0.5))[:1]
        starts, ends = self._from[:3], self._to[:3]
        is_among = np.max(_sums(self.size * kept, starts, ends) / _sums(self.size, starts, ends), 0) > _MOSTLY
        chosen = np.flatnonzero(kept)
        is_among[: chosen[0]] = is_among[chosen[-1] :] = False
        completed: Booleans = kept | (self._is_plain & is_among)
        completed[titles] = True
        return completed


def _sums(values: Floats, starts: Integers, ends: Integers) -> Floats:
    """The sum over each span of lines, for each row of values."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, -1, out=running[..., 1:])
    sums: Floats = running[..., ends] - running[..., starts]
    return sums
