"""The stored scores of a sample of the pages. It costs the same in a repository of any size."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.store import queries
from crawler.store.repository.bulk import array_elements
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)

MOST_PAGES = 20_000


class ScoreSample(NamedTuple):
    """In the order of the ids. The matrices have a row for each page and a column for each active domain."""

    ids: Sequence[int]
    urls: Sequence[str]
    content_hashes: Sequence[bytes]
    rel_vals: NDArray[np.float64]
    factors: NDArray[np.float64]  # of the pages' meaning
    is_sampled: Sequence[bool]  # false for a page that is here only because it was asked for
    scale: float  # the stored pages for each one that is sampled


def stored_pages(connection: Connection) -> int:
    return int(one_row(connection, _SQL["pages"])[0])


def read_sample(connection: Connection, also: Collection[int]) -> ScoreSample | None:
    """None if no page is stored."""
    rows = connection.execute(_SQL["sample"], {"most": MOST_PAGES, "also": list(also)}, binary=True).fetchall()
    if not rows:
        return None
    ids, urls, hashes, values, factors, is_sampled = zip(*rows, strict=True)
    rel_vals = array_elements(values, "f8")[0].reshape(len(ids), -1)
    # Pages that an earlier release scored have no factors.
    used = array_elements(factors, "f8")[0].reshape(len(ids), -1) if all(factors) else np.ones_like(rel_vals)
    scale = max(stored_pages(connection) / MOST_PAGES, 1.0)
    return ScoreSample(ids, urls, hashes, rel_vals, used, is_sampled, scale)
