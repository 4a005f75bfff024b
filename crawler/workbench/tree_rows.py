"""The rows of a concept tree that are in sight, so that a page is small however large the ontology is."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from crawler.ontology.tree import ConceptTree
from crawler.workbench.request_context import RequestContext

AT_A_TIME = 50  # of one concept's children
_ROOT = "top"
_DEEPEST = 100


class TreeRow(NamedTuple):
    key: str  # the way down to it, since a concept may stand in several places
    place: int
    children: "Listing | None"  # None while it is closed


class Listing(NamedTuple):
    key: str
    rows: list[TreeRow]
    hidden: int  # further rows


class Unfolded:
    """The fields `open` and `more` hold what is unfolded. The buttons `toggle` and `more` change it."""

    def __init__(self, context: RequestContext, tree: ConceptTree) -> None:
        self._tree = tree
        self.open = set(context.values("open")) ^ set(context.values("toggle"))
        self.more = Counter(context.values("more"))
        self.is_fresh = not context.value("browsed")
        self._revealed: set[str] = set()

    def reveal(self, path: Sequence[int]) -> None:
        """Keeps this way down in sight, and opens it on a first visit."""
        keys = [".".join([_ROOT, *map(str, path[:end])]) for end in range(1, len(path) + 1)]
        self._revealed.update(keys)
        if self.is_fresh:
            self.open.update(keys)

    def listing(self, heads: Sequence[int], order: Callable[[Sequence[int]], Sequence[int]]) -> Listing:
        """`order` sorts the children of each open concept."""
        if self.is_fresh and len(heads) == 1:
            self.open.add(f"{_ROOT}.{heads[0]}")

        def under(key: str, places: Sequence[int]) -> Listing:
            most, rows = AT_A_TIME * (1 + self.more[key]), []
            for number, place in enumerate(places):
                own = f"{key}.{place}"
                if number < most or own in self.open or own in self._revealed:
                    children = self._tree.children[place]
                    is_open = children and own in self.open and own.count(".") < _DEEPEST
                    rows.append(TreeRow(own, place, under(own, order(children)) if is_open else None))
            return Listing(key, rows, len(places) - len(rows))

        return under(_ROOT, heads)


def rows_in(listing: Listing) -> Iterator[TreeRow]:
    for row in listing.rows:
        yield row
        if row.children:
            yield from rows_in(row.children)
