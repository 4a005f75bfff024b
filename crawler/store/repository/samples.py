"""A sample of the stored pages, of bounded size and the same each time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from crawler.core.records import Document
from crawler.store import queries
from crawler.store.server.database import Connection

_SQL = queries.beside(__file__)

MAX_LABELLED = 500
MAX_RELEVANT = 500
MAX_OTHERS = 1_000
MAX_CHARACTERS = 50_000
_BATCH = 100


class SampledPage(NamedTuple):
    url: str
    document: Document
    verdict: bool | None  # the curator's


def sample_pages(
    connection: Connection, domain: str, verdicts: Mapping[str, bool], left_out: Collection[str]
) -> Iterator[SampledPage]:
    """The labelled pages, and some from each side of the domain's limit. A verdict outweighs `left_out`."""
    found = connection.execute(_SQL["labelled"], [[*verdicts, *left_out]]).fetchall()
    labelled = {page: verdicts[url] for url, page in found if url in verdicts}
    taken = [page for _, page in found]
    sizes = {"domain": domain, "taken": taken, "relevant": MAX_RELEVANT, "others": MAX_OTHERS}
    ids = sorted([*list(labelled)[:MAX_LABELLED], *(row[0] for row in connection.execute(_SQL["strata"], sizes))])
    for page, url, document in shortened_pages(connection, ids):
        yield SampledPage(url, document, labelled.get(page))


def shortened_pages(connection: Connection, ids: Sequence[int]) -> Iterator[tuple[int, str, Document]]:
    """The id, URL and first MAX_CHARACTERS of each. The ids must ascend."""
    for start in range(0, len(ids), _BATCH):
        rows = connection.execute(_SQL["pages"], [MAX_CHARACTERS, ids[start : start + _BATCH]])
        for page, url, title, text, boilerplate in rows:
            lines = text.count("\n") + 1
            yield page, url, Document(title, text, frozenset(line for line in boilerplate if line < lines))


def matched_terms(connection: Connection, domain: str, terms: Collection[str]) -> set[str]:
    """Those of the terms that any stored page matched when it was last scored."""
    return {row[0] for row in connection.execute(_SQL["matched_terms"], [domain, list(terms)])} if terms else set()
