"""The layout of the RPaT, the RPaG and the map. A large repository is cut down to its best pages, to stay legible."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from crawler.core.results import Step
from crawler.publish import trees
from crawler.store.repository import lookup, workbench
from crawler.store.repository.reports import snapshot
from crawler.store.server.database import Connection

RADIUS = 230
_DEEPEST_LEVEL = 100  # browsers nest lists only so far


class TreeNode(NamedTuple):
    page: workbench.Branch
    level: int  # of indentation
    hops: int  # from its parent
    way_in: list[Step]  # for a root that is no seed: the pages before it, from the seed on
    is_imported: bool


class GraphNode(NamedTuple):
    page: workbench.ListedPage
    domains: list[str]
    degrees: float
    targets: list[int]  # the nodes that it links to, numbered from 1
    sources: list[int]


class Chord(NamedTuple):
    source: int
    target: int
    hops: int
    path: str


class Circle(NamedTuple):
    nodes: list[GraphNode]
    chords: list[Chord]


def tree(connection: Connection, domain: str, most: int) -> list[TreeNode]:
    """The best pages, each with its path to a root, one on a line."""
    kept: dict[str, workbench.Branch] = {}
    with snapshot(connection):
        for page in workbench.best_pages(connection, domain, most):
            path: dict[str, workbench.Branch] = {}
            url: str | None = page.url
            while url and url not in kept and url not in path and (row := workbench.branch(connection, domain, url)):
                path[url], url = row, row.parent_url
            if kept and len(kept) + len(path) > most:
                break
            kept |= path
        paths = {url: lookup.path(connection, url) for url, row in kept.items() if not row.parent_url}
    rows = [row._asdict() | {"domain": domain} for row in sorted(kept.values(), key=lambda row: -row.rel_val)]
    nodes = []
    for each, ancestry in trees.walk(rows):
        row, parent = kept[each["url"]], kept.get(each["parent_url"])
        hops = row.depth - parent.depth if parent else 0
        steps, level = paths.get(row.url, []), min(len(ancestry) - 1, _DEEPEST_LEVEL)
        nodes.append(TreeNode(row, level, hops, steps[:-1], bool(steps) and steps[-1].is_imported))
    return nodes


def circle(connection: Connection, domains: Sequence[str], most: int) -> Circle:
    """The best pages stand on a circle, grouped by domain, and edges cross it."""
    with snapshot(connection):
        best = [
            [{"page": page, "in": name} for page in workbench.best_pages(connection, name, most)] for name in domains
        ]
        homes: dict[int, tuple[workbench.ListedPage, list[str]]] = {}
        for each in trees.take_turns(best):
            page: Any = each["page"]
            if page.id in homes or len(homes) < most:
                homes.setdefault(page.id, (page, []))[1].append(str(each["in"]))
        edges = workbench.edges_among(connection, list(homes))
    shown = sorted(homes.values(), key=lambda home: domains.index(home[1][0]))
    groups = list(dict.fromkeys(names[0] for _, names in shown))
    nodes = [  # with a gap after each domain
        GraphNode(
            page, names, round(360 * (place + 1 + groups.index(names[0])) / (len(shown) + len(groups)) - 90, 2), [], []
        )
        for place, (page, names) in enumerate(shown)
    ]
    places = {node.page.url: place for place, node in enumerate(nodes)}
    ends = [(places[edge.source_url], places[edge.target_url], edge.hops) for edge in edges]
    for source, target, _ in sorted(ends):
        nodes[source].targets.append(target + 1)
        nodes[target].sources.append(source + 1)
    return Circle(nodes, [Chord(a, b, hops, _curve(nodes[a].degrees, nodes[b].degrees)) for a, b, hops in ends])


def _curve(*degrees: float) -> str:
    """Neighbours bow in a little, and opposites cross the middle."""
    first, last = ((RADIUS - 6) * complex(math.cos(each), math.sin(each)) for each in map(math.radians, degrees))
    bend = (first + last) / 2 * 0.85 * (1 - abs(first - last) / (2 * RADIUS)) ** 2
    return "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(
        *(v for z in (first, bend, last) for v in (z.real, z.imag))
    )


def spread(values: Sequence[float]) -> list[float]:
    """Places in percent, with a margin."""
    low, high = min(values), max(values)
    return [round(4 + 92 * (value - low) / (high - low), 2) if high > low else 50.0 for value in values]
