"""What commands return. Callers read these; only Ontocrawl makes them, so fields may be added."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from crawler.core.messages import count

Ending = Literal["complete", "partial", "waiting", "interrupted"]
IMPORT = "import"  # the reason of a run that is one, unless it fails or is killed
_MOST_REASONS = 15


class Rows(list[dict[str, Any]]):
    """A list of rows as dictionaries, which knows its columns even when empty."""

    def __init__(self, columns: Sequence[str], values: Iterable[Sequence[Any]] = ()) -> None:
        self.columns: list[str] = []
        for name in columns:  # a join can give two columns one name
            candidates = (name if number == 1 else f"{name}_{number}" for number in range(1, len(columns) + 2))
            self.columns.append(next(each for each in candidates if each not in self.columns))
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in values)


class SearchRows(Rows):
    """What a search found. `suggestion` is the query with its spelling corrected, if it seems to need that."""

    def __init__(self, rows: Rows, suggestion: str | None) -> None:
        super().__init__(rows.columns, (list(row.values()) for row in rows))
        self.suggestion = suggestion


@dataclass(frozen=True)
class Progress:
    """A crawl in flight. A harvest rate is the share of all stored pages that is relevant to a domain."""

    pages: int  # stored by this run
    pages_per_second: float
    frontier: int
    harvest_rates: dict[str, float]


@dataclass(frozen=True)
class DomainStatus:
    domain: str
    rel_lmt: float
    pages: int  # in the repository
    harvest_rate: float
    extensions: dict[str, int]  # repository pages in each meta-domain


@dataclass(frozen=True)
class Run:
    started_at: datetime
    ended_at: datetime | None
    ending: Ending | None  # None while it runs
    reason: str | None
    pages: int

    @property
    def is_import(self) -> bool:
        return self.reason == IMPORT


@dataclass(frozen=True)
class WaitingHost:
    host: str
    queued: int
    seconds: float  # until it is ready
    reason: str


@dataclass(frozen=True)
class Outage:
    """A site most of which went wrong alike at a refresh. What was stored of it is kept."""

    host: str
    urls: int
    since: datetime
    problem: str  # the commonest


@dataclass(frozen=True)
class LongTransaction:
    pid: int
    client: str
    seconds: float | None  # None if the server hides it from this role
    blocks_vacuum: bool


@dataclass(frozen=True)
class Diagnosis:
    """What may be holding a crawl up."""

    hosts_with_work: int
    pace_limit: float | None  # the requests a second that those hosts' delays allow
    waiting_hosts: list[WaitingHost]  # the ten that wait longest
    errors: dict[str, int]  # URLs by reason
    workers: int
    silent_workers: int
    dead_workers: int  # replaced in the last run
    long_transactions: list[LongTransaction]
    outages: list[Outage]  # the ten largest
    needing_rendering: int  # pages that arrived empty, for scripts to fill


@dataclass(frozen=True)
class SiteSearch:
    """How the search of one site for one domain's terms stands, over all runs."""

    site: str  # as search_hosts has it
    domain: str
    address: str | None  # of the result pages, with … for the query; None if no search has been found
    queries: int
    result_pages: int
    results: int  # different ones
    relevant: int  # of those
    ending: str | None  # None while it goes on

    @property
    def in_words(self) -> str:
        if self.ending and not self.result_pages:
            return f"{self.site} was not searched: {self.ending}."
        queries = count(self.queries, "query", "queries")
        return (
            f"Search of {self.site} for {self.domain}: {queries} on {count(self.result_pages, 'result page')} gave "
            f"{count(self.results, 'result')}, {self.relevant:,} of them relevant. "
            + (f"It ended because {self.ending}." if self.ending else "It is not finished.")
        )


@dataclass(frozen=True)
class Status:
    database: str  # the embedded server's data folder, or another server's address
    last_run: Run | None
    urls: dict[str, int]  # by state
    domains: list[DomainStatus]
    diagnosis: Diagnosis
    site_searches: list[SiteSearch] = field(default_factory=list)
    count_age: float = 0.0  # in a large crawl that is running, the seconds since the domains' pages were counted


@dataclass(frozen=True)
class LimitProposal:
    """A domain's limit, and the one that the stored pages and labels speak for. Pages are counted on a sample."""

    domain: str
    rel_lmt: float
    pages: int  # above it
    proposed_limit: float
    proposed_pages: int
    labels: int

    @property
    def in_words(self) -> str:
        way = "high" if self.proposed_limit < self.rel_lmt else "low"
        return (
            f"The limit of {self.domain} looks too {way}. At {self.rel_lmt:g} it accepts {self.pages:,} of the stored "
            f"pages; {self.proposed_limit:g} would suit them better, and accept {self.proposed_pages:,}."
        )


@dataclass(frozen=True)
class Summary:
    """How a run of `crawl` ended."""

    ending: Ending
    reason: str | None
    pages: int  # stored by this run
    revisited: int  # URLs refreshed
    changed: int  # of those
    seconds: float
    status: Status
    warnings: list[str]
    max_new_pages: int | None = None  # the run's own budget; None if max_pages was its limit
    doubtful_limits: list[LimitProposal] = field(default_factory=list)


@dataclass(frozen=True)
class ImportProgress:
    """An import in flight. It lists the records of all its files first, and then reads the captures that it chose."""

    bytes_listed: int
    bytes_in_all: int
    captures_read: int
    captures_chosen: int  # 0 while it lists
    pages: int  # stored by this run

    @property
    def in_words(self) -> str:
        if not self.captures_chosen:
            return f"Listing the records: {self.bytes_listed / max(self.bytes_in_all, 1):.0%}."
        return f"Reading the captures: {self.captures_read:,} of {self.captures_chosen:,}, and {self.pages:,} stored."


@dataclass(frozen=True)
class ImportSummary:
    """How a run of `import` ended."""

    ending: Ending  # complete or interrupted
    pages: int  # stored by this run
    redirects: int
    damaged: int  # records
    lost_bytes: int  # at the ends of files, from damage after which no record could be found
    skipped: dict[str, int]  # the other captures, by reason, the commonest first
    seconds: float
    status: Status

    @property
    def commonest_reasons(self) -> list[tuple[str, int]]:
        reasons = list(self.skipped.items())
        others = sum(number for _, number in reasons[_MOST_REASONS:])
        return reasons[:_MOST_REASONS] + [("other reasons", others)] * bool(others)

    @property
    def in_words(self) -> str:
        stored = f"{count(self.pages, 'page')} and {count(self.redirects, 'redirect')} in {self.seconds:.1f} s"
        damaged = f" Left out {count(self.damaged, 'damaged record')}." if self.damaged else ""
        lost = f" {count(self.lost_bytes, 'byte')} after the damage could not be read." if self.lost_bytes else ""
        return f"Import {self.ending}: {stored}.{damaged}{lost}"


@dataclass(frozen=True)
class Graph:
    """The RPaG. A node has url, title, domains and rel_vals; an edge has source_url, target_url and hops."""

    nodes: Rows
    edges: Rows


@dataclass(frozen=True)
class Match:
    before: str
    text: str
    after: str
    place: str  # title, text or boilerplate


@dataclass(frozen=True)
class TermReasons:
    term: str
    weight: float
    occurrences: int
    contribution: float
    matches: list[Match]  # the first five


@dataclass(frozen=True)
class MeaningReasons:
    fit: float | None  # from 0 to 1; None if the page is not running text in the domain's language
    factor: float  # by which the contributions of the positive terms were multiplied
    contribution: float  # of meaning alone, which stands among the terms as (meaning)
    words: list[str]  # of the page, that did most to earn that contribution

    @property
    def in_words(self) -> str:
        if self.fit is None:
            return "Only spelling counts, since the page has too little running text in the domain's language."
        return (
            f"The page's meaning fits the subject by {self.fit:.0%}, so positive terms count {self.factor:.2f} times."
        )


@dataclass(frozen=True)
class DomainReasons:
    domain: str
    rel_val: float
    rel_lmt: float
    relevant: bool
    excluded: str | None
    version: int
    why: str
    terms: list[TermReasons]  # the largest contribution first
    meaning: MeaningReasons | None = None  # None where word vectors play no part


@dataclass(frozen=True)
class Step:
    url: str
    title: str
    depth: int
    level: int
    domains: list[str]  # to which it is relevant
    is_imported: bool = False


@dataclass(frozen=True)
class Explanation:
    url: str  # after any redirects
    state: str  # as in the view urls, or "unknown"
    why: str
    redirected_from: str | None
    title: str | None
    path: list[Step]  # the pages from a seed or an imported page to here
    domains: list[DomainReasons]  # empty unless it is a stored page
    queries: list[str] = field(default_factory=list)  # of a site search, which found it or the start of its path


@dataclass(frozen=True)
class Calibration:
    domain: str
    relevant: int  # labelled pages of each kind
    irrelevant: int
    proposals: Rows  # "current" and "limit", and "weights" if the labels allow
    recommended: str | None  # None: no page is stored
    weights: Rows  # those that the proposal "weights" changes
    borderline: Rows  # unlabelled pages on either side of the proposed limit, the most informative first


@dataclass(frozen=True)
class Classification:
    domain: str
    method: str
    relevant: int  # labelled pages of each kind
    irrelevant: int
    rel_lmt: float
    quality: Rows  # on the labels: of the classifier, cross-validated, and of REL_VAL
    words: list[str]  # those that speak most for relevance
    pages: int  # judged
    disputed: int  # of those, the pages on which it and REL_VAL disagree
    disagreements: Rows  # the widest first
