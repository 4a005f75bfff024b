"""The pages of an export, as they stood at one moment, read one at a time."""

import contextlib
import struct
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, NamedTuple, cast

from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Document, Link, Metadata
from crawler.store import queries
from crawler.store.repository import changes, reports
from crawler.store.server.database import Connection, one_row

_SQL = queries.beside(__file__)

OPENING_LENGTH = 4_000  # characters of main text; enough to get past a long title
METADATA = (*Metadata._fields, "reservations")


@dataclass(frozen=True)
class Filter:
    """A page is chosen if it meets all of this in one of its domains."""

    parts: Sequence[tuple[str, str | None]] = ()  # any of these domains, each perhaps with an extension; empty: all
    min_score: float | None = None
    since: datetime | None = None
    without: Sequence[str] = ()  # it must have none of these reservations, or with 'all' none at all
    needs_response: bool = False  # a page whose response has been stored since then counts as changed

    def parameters(self) -> dict[str, Any]:
        domains, extensions = [name for name, _ in self.parts], [ending for _, ending in self.parts]
        return {"domains": domains, "extensions": extensions, "least": self.min_score}


class Delta(NamedTuple):
    changed: list[int]
    may_have_left: dict[int, str | None]  # with the reason, if it has left its domain


class Marks(NamedTuple):
    """What the curator says of a page."""

    tags: list[str]  # of all domains
    labels: dict[str, str | None]  # in every domain: 'relevant', 'irrelevant' or None


class ExportedPage(NamedTuple):
    url: str
    title: str
    text: str
    domains: list[str]  # whose repository it is in
    scores: dict[str, float]  # in every domain
    host: str
    extension: str
    content_type: str
    language: str | None
    depth: int
    fetched_at: datetime
    tables_version: int
    main_text: str
    published: date | None
    modified: date | None
    authors: list[str] | None
    description: str | None
    site_name: str | None
    canonical_url: str | None
    reservations: list[str]
    tags: list[str]
    labels: dict[str, str | None]


class TermRow(NamedTuple):
    domain: str
    term: str
    weight: float


class Mention(NamedTuple):
    domain: str
    term: str
    contribution: float


class Description(NamedTuple):
    """What a catalogue says of a page."""

    url: str
    title: str
    opening: str
    content_type: str
    language: str | None
    fetched_at: datetime
    reservations: list[str]
    metadata: Metadata
    domains: list[str]
    mentions: list[Mention]  # of the terms of those domains


def terms_by_id(connection: Connection, version: int, ids: list[int] | None = None) -> dict[int, TermRow]:
    rows = connection.execute(_SQL["terms"], {"version": version, "ids": ids}, prepare=False)
    return {term_id: TermRow(*row) for term_id, *row in rows}


def description(
    facts: Sequence[Any], domains: list[str], ids: list[int], strengths: list[float], terms: Mapping[int, TermRow]
) -> Description:
    """`facts` are the fields up to reservations, and then those of the metadata."""
    hits = zip(map(terms.__getitem__, ids), strengths, strict=True)
    mentions = [Mention(row.domain, row.term, row.weight * strength) for row, strength in hits if row.domain in domains]
    *plain, published, modified, authors, summary, site_name, canonical_url = facts
    metadata = Metadata(published, modified, tuple(authors or ()), summary, site_name, canonical_url)
    return Description._make([*plain, metadata, domains, mentions])


class Snapshot:
    """Finish reading one kind of row before asking for another."""

    def __init__(
        self,
        connection: Connection,
        wanted: Filter,
        delta: Delta | None,
        next_since: datetime,
        streams: contextlib.ExitStack,
    ) -> None:
        self._connection, self._streams, self.next_since = connection, streams, next_since
        version, taken_at = one_row(connection, "SELECT version, now() FROM _crawl")
        self.version: int = version
        self.taken_at: datetime = taken_at.astimezone(UTC)
        self.limits = reports.limits(connection)
        self._marks, self._no_marks = self._read_marks(), Marks([], dict.fromkeys(self.limits))
        connection.execute(_SQL["make_chosen"])
        matching = connection.execute(_SQL["choose"], wanted.parameters()).rowcount
        reserved = {page for (page,) in connection.execute(_SQL["drop_reserved"], {"names": list(wanted.without)})}
        self.size = matching - len(reserved)
        self.is_incremental = delta is not None
        self.left: list[tuple[str, str]] = []  # each page's URL, and the reason
        if delta:
            for page, url in connection.execute(_SQL["not_chosen"], [list(delta.may_have_left)]):
                reason = "reserved" if page in reserved else delta.may_have_left[page] or "below the least score"
                self.left.append((url, reason))
            self.size = connection.execute(_SQL["keep_only"], [delta.changed]).rowcount
            reserved.intersection_update(delta.changed)
        self.reserved = len(reserved)
        connection.execute(_SQL["analyze_chosen"])

    def _read_marks(self) -> dict[str, Marks]:
        found: dict[str, Marks] = {}
        for url, domain, is_relevant, tags in self._connection.execute(_SQL["labels"]):
            marks = found.setdefault(url, Marks([], dict.fromkeys(self.limits)))
            marks.tags[:] = sorted({*marks.tags, *tags})
            for name in self.limits:
                if is_relevant is not None and domain in (name, None):
                    marks.labels[name] = "relevant" if is_relevant else "irrelevant"
        return found

    def marks(self, url: str) -> Marks:
        return self._marks.get(url, self._no_marks)

    def _stream(self, name: str, parameters: Any = None) -> Iterator[tuple[Any, ...]]:
        """Row by row, since even a few of the largest pages are large. Until closed, it holds the connection."""
        rows = self._connection.cursor().stream(_SQL[name], parameters, binary=True)
        return self._streams.enter_context(contextlib.closing(cast(Generator[tuple[Any, ...]], rows)))

    def _scores(self, rel_vals: list[float]) -> dict[str, float]:
        return dict(zip(self.limits, rel_vals, strict=True))

    def _pages(self, *, with_text: bool, with_source: bool) -> Iterator[tuple[ExportedPage, list[Any]]]:
        wanted = {"with_text": with_text, "with_source": with_source, "version": self.version}
        for url, title, text, domains, rel_vals, *rest in self._stream("pages", wanted):
            page = ExportedPage._make([url, title, text, domains, self._scores(rel_vals), *rest[:-4], *self.marks(url)])
            yield page._replace(fetched_at=page.fetched_at.astimezone(UTC)), rest[-4:]

    def pages(self, *, with_text: bool = True) -> Iterator[ExportedPage]:
        return (page for page, _ in self._pages(with_text=with_text, with_source=False))

    def documents(self) -> Iterator[tuple[ExportedPage, Document, bytes | None]]:
        """Each page with its stored text and links, and its compressed response if that is kept."""
        for page, (boilerplate, targets, spans, response) in self._pages(with_text=True, with_source=True):
            places = struct.iter_unpack("<3I", spans)
            links = [Link(targets[place], start, end) for place, start, end in places if targets[place]]
            yield page, Document(page.title, page.text, frozenset(boilerplate), links, page.language), response

    def terms(self) -> dict[int, TermRow]:
        return terms_by_id(self._connection, self.version)

    def concepts(self) -> dict[tuple[str, str], list[str]]:
        """By domain and term: the IRIs of the concepts that it stands for."""
        return {(domain, term): iris for domain, term, iris in self._connection.execute(_SQL["concepts"])}

    def descriptions(self, opening_length: int = OPENING_LENGTH) -> Iterator[tuple[Description, dict[str, float]]]:
        """Each with the page's scores."""
        terms = self.terms()
        for domains, rel_vals, *facts, ids, strengths in self._stream("descriptions", {"length": opening_length}):
            yield description(facts, domains, ids, strengths, terms), self._scores(rel_vals)

    def responses(self) -> Iterator[tuple[str, datetime, list[str], bytes]]:
        """The URL, time, reservations and compressed response of each page whose response may be archived."""
        return self._stream("responses")

    def redirects(self) -> Iterator[tuple[str, datetime, int | None, str]]:
        """The URL, time, status and target of each step of the redirects that end at one of those responses."""
        return self._stream("redirects")

    def lookalike_urls(self) -> Iterator[list[str]]:
        """Groups of pages whose URLs differ only in characters that an IRI must encode, encoded or not."""
        return (urls for (urls,) in self._connection.execute(_SQL["lookalike_urls"]))

    def count_fitting(self, size: int) -> int:
        """How many pages fit in so many bytes, even if they are the longest."""
        return int(one_row(self._connection, _SQL["count_fitting"], [size])[0])

    def count_without_response(self) -> tuple[int, int]:
        """Those whose owners forbid keeping it, and the others."""
        forbidden, others = one_row(self._connection, _SQL["count_without_response"])
        return forbidden, others

    def graph_edges(self) -> Iterator[tuple[str, str, int]]:
        """Those of the RPaG that join two chosen pages, with their hops."""
        self._connection.execute(_SQL["index_chosen"])
        return self._stream("graph_edges")

    def tree_edges(self, domain: str) -> Iterator[tuple[str, str]]:
        """Each parent and child in an RPaT, where both are chosen."""
        self._connection.execute(_SQL["index_chosen"])
        return self._stream("tree_edges", [domain])


def reservations(connection: Connection) -> list[str]:
    """Those that any stored page has."""
    return [name for (name,) in connection.execute(_SQL["reservations"])]


@contextlib.contextmanager
def snapshot(connection: Connection, recorder: Connection, wanted: Filter) -> Iterator[Snapshot]:
    """The second connection records the snapshot as a checkpoint, so that a slow export holds up nobody."""
    with contextlib.ExitStack() as stack:
        with changes.holding_off_others(recorder):
            stack.enter_context(reports.snapshot(connection))
            if one_row(connection, "SELECT version IS NULL FROM _crawl")[0]:
                raise InputError("There is nothing to export yet. Run 'ontocrawl crawl' first.")
            if not changes.record_snapshot(connection, recorder) and changes.is_behind(connection):
                warn(
                    "The repository has changed since its last build, and this role may not record that. If a page "
                    "has entered since then and leaves before the next build, --since will not tell."
                )
            delta, next_since = _delta(recorder, wanted), changes.next_since(recorder)
        yield Snapshot(connection, wanted, delta, next_since, stack)


def _delta(recorder: Connection, wanted: Filter) -> Delta | None:
    if wanted.since is None:
        return None
    if changes.is_broken(recorder, wanted.since):
        warn(
            "The repository has been reset or restored since then, so it cannot tell which pages have left. "
            "This export holds every page: replace what you have with it."
        )
        return None
    changed = changes.changed_since(recorder, wanted.since, with_responses=wanted.needs_response)
    return Delta(changed, dict(changes.may_have_left(recorder, wanted.since, wanted.parameters())))
