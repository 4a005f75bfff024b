"""An ontology's concepts as a tree to browse. A concept with several parents stands under each."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from crawler.ontology.hierarchy import Entry, ancestors


class ConceptTree:
    """Concepts go by their places in `entries`, which is in order of label."""

    def __init__(self, outline: Iterable[Entry]) -> None:
        self.entries = sorted(outline, key=lambda entry: (entry.label.casefold(), entry.iri))
        self.places = {entry.iri: place for place, entry in enumerate(self.entries)}
        self.parents = [[self.places[iri] for iri in entry.parents] for entry in self.entries]
        self.sizes = [0] * len(self.entries)  # of each branch, with its head
        for above in ancestors(self.entries):
            for place in above:
                self.sizes[place] += 1
        self.parents = list(map(self._nearest_parents, range(len(self.entries))))
        self.children: list[list[int]] = [[] for _ in self.entries]
        for place, parents in enumerate(self.parents):
            for parent in parents:
                self.children[parent].append(place)
        self.tops = self._tops()
        self._names = [_plain("\n".join([entry.label, *entry.names])) for entry in self.entries]

    def _nearest_parents(self, place: int) -> list[int]:
        """Not one that lies above another, as a scheme does that holds every concept. Equal sizes mark a cycle."""
        parents, sizes = self.parents[place], self.sizes
        if len(parents) < 2:
            return parents
        largest = max(sizes[parent] for parent in parents)
        lower = [parent for parent in parents if sizes[place] < sizes[parent] < largest]
        implied = {each for parent in lower for each in self.above([parent]) if sizes[each] > sizes[parent]}
        return [parent for parent in parents if parent not in implied]

    def _tops(self) -> list[int]:
        tops = [place for place, parents in enumerate(self.parents) if not parents]
        reached = self.below(tops)
        # A cycle has no top, so one of its concepts stands in.
        for place in sorted(set(range(len(self.entries))) - reached, key=lambda place: (-self.sizes[place], place)):
            if place not in reached:
                tops.append(place)
                reached |= self.below([place])
        return sorted(tops)

    def below(self, heads: Iterable[int]) -> set[int]:
        """These concepts and all under them."""
        return _reached(heads, self.children)

    def above(self, places: Iterable[int]) -> set[int]:
        """These concepts and all over them."""
        return _reached(places, self.parents)

    def path(self, place: int) -> list[int]:
        """A shortest way down from a top to this concept."""
        tops, came_from, waiting = set(self.tops), {place: place}, [place]
        for step in waiting:
            if step in tops:
                break
            for parent in self.parents[step]:
                if parent not in came_from:
                    came_from[parent] = step
                    waiting.append(parent)
        path = [step]
        while path[-1] != place:
            path.append(came_from[path[-1]])
        return path

    def find(self, text: str) -> list[int]:
        """By IRI, or by parts of words in any name. Whole names come first, and large branches before small ones."""
        if (place := self.places.get(text.strip("<> "))) is not None:
            return [place]
        words = _plain(text).split()
        whole = " ".join(words)

        def rank(place: int) -> tuple[bool, bool, bool, int]:
            label, *names = self._names[place].split("\n")
            return label != whole, whole not in names, f" {whole}" not in f" {label}", -self.sizes[place]

        found: Sequence[int] = range(len(self.entries))
        for word in words:
            found = [place for place in found if word in self._names[place]]
        return sorted(found, key=rank)


def _plain(text: str) -> str:
    """Without case and accents."""
    return (
        text.lower()
        if text.isascii()
        else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    )


def _reached(starts: Iterable[int], steps: Sequence[Sequence[int]]) -> set[int]:
    found = set(starts)
    waiting = list(found)
    for place in waiting:
        for other in steps[place]:
            if other not in found:
                found.add(other)
                waiting.append(other)
    return found
