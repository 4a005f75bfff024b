"""Which pages mention an ontology's concepts, themselves or by a narrower one, as in the view `page_concepts`."""

from typing import NamedTuple

from crawler.store import queries
from crawler.store.repository.workbench import ListedPage
from crawler.store.server.database import Connection

_SQL = queries.beside(__file__)


class Mention(NamedTuple):
    iri: str
    label: str
    occurrences: int
    is_direct: bool


def counts(connection: Connection, domain: str) -> dict[str, int]:
    """By IRI, the pages of the domain's repository. A concept with none is left out."""
    return dict(connection.execute(_SQL["counts"], {"domain": domain}, prepare=False).fetchall())


def best_pages(connection: Connection, domain: str, iri: str, most: int) -> list[ListedPage]:
    """Of the domain's repository."""
    rows = connection.execute(_SQL["best_pages"], {"domain": domain, "iri": iri, "most": most}, prepare=False)
    return list(map(ListedPage._make, rows))


def of_page(connection: Connection, domain: str, page_id: int) -> list[Mention]:
    """The commonest first."""
    return list(map(Mention._make, connection.execute(_SQL["of_page"], {"domain": domain, "id": page_id})))
