"""The rules of tunnelling over stored links, for questions that must not change the repository."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

UNREACHED = 2**40


class LinkGraph(NamedTuple):
    """Pages are numbered from 0. Page n may lead to targets[starts[n] : starts[n + 1]]."""

    starts: Integers
    targets: Integers
    seeds: Integers


def depths(graph: LinkGraph, is_relevant: Mask, tolerance: int, max_depth: int) -> Integers:
    """Each page's depth, or UNREACHED."""
    depth = np.full(len(is_relevant), UNREACHED)
    parent_level = depth.copy()
    wave = graph.seeds
    depth[wave] = parent_level[wave] = 0
    while len(wave):
        level = np.where(is_relevant[wave], 0, parent_level[wave] + 1)
        is_followed = (level <= tolerance) & (depth[wave] < max_depth)
        wave, level = wave[is_followed], level[is_followed]
        counts = graph.starts[wave + 1] - graph.starts[wave]
        places = np.arange(counts.sum()) + np.repeat(graph.starts[wave] - (counts.cumsum() - counts), counts)
        targets, new_depth, new_level = graph.targets[places], (depth[wave] + 1).repeat(counts), level.repeat(counts)
        is_better = (new_depth < depth[targets]) | (new_level < parent_level[targets])
        targets = targets[is_better]
        np.minimum.at(depth, targets, new_depth[is_better])
        np.minimum.at(parent_level, targets, new_level[is_better])
        # Sorting is slow for a large wave, and a pass over all pages for each small one.
        is_large = len(targets) > len(depth) // 16
        wave = np.flatnonzero(np.bincount(targets)) if is_large else np.unique(targets)
    return depth
