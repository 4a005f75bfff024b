"""What passes between a worker and the database in one transaction."""

import hashlib
import struct
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from crawler.core.records import Document
from crawler.core.urls import hash_of, key_of
from crawler.scoring.scorer import Scores

MAX_ATTEMPTS = 3
INTERNAL_ERROR = "internal error"  # begins the reason of a URL that met a bug of ours

State = Literal["fetched", "redirected", "failed", "skipped", "out_of_scope", "listed", "unread", "trapped"]


class LeasedUrl(NamedTuple):
    """It comes with a request slot at its host."""

    url: str
    depth: int
    parent_level: int
    domain: int
    note: float
    attempts: int
    redirects: int
    delay: float
    is_from_repeat: bool  # it continues a chain of alike pages that leads to nothing else
    last_state: State | None  # for a revisit, these four are what the last visit found
    digest: int | None
    etag: str | None
    last_modified: str | None
    lacks_response: bool  # a relevant page that was stored without it
    is_released: bool  # a suspect whose site was found not to be in an outage
    directives: list[str] | None  # of the stored page: its reservations, noindex and nofollow
    is_outdated: bool  # an earlier release read the stored page

    @property
    def is_revisit(self) -> bool:
        return self.last_state is not None

    @property
    def has_content(self) -> bool:
        return self.last_state in ("fetched", "listed", "redirected")

    @property
    def may_be_held(self) -> bool:
        return self.has_content and not self.is_released

    @property
    def is_last_attempt(self) -> bool:
        return self.attempts + 1 >= MAX_ATTEMPTS


class Outcome(NamedTuple):
    """How a URL ended. `tried` says whether it counts against max_pages."""

    url: str
    state: State
    reason: str | None = None
    status: int | None = None
    tried: bool = True
    digest: int | None = None
    etag: str | None = None
    last_modified: str | None = None


class Revisit(NamedTuple):
    """How a revisit ended. If the URL has changed, the batch also has its new outcome."""

    url: str
    has_changed: bool = False
    failure: str | None = None
    etag: str | None = None
    last_modified: str | None = None


class Amendment(NamedTuple):
    """A page that has not changed, though its menus, directives or metadata have. The batch also has its new rows."""

    outcome: Outcome
    has_new_record: bool  # it counts as newly stored, so that harvesters get it again
    has_other_main_text: bool  # since it was read in another way


class Suspect(NamedTuple):
    """A revisit that may be part of an outage of its site, as the columns of _suspect. It changes nothing yet."""

    url: str
    problem: str | None
    text_hash: int | None = None
    old_text_hash: int | None = None
    wording: int | None = None
    old_wording: int | None = None
    final_url: str | None = None
    first_status: int | None = None
    message: bytes | None = None


class SlotGrant(NamedTuple):
    """A host's answer to a request for a slot."""

    delay: float
    backoff: float | None  # if it gives none, the seconds left of its back-off


class Redirect(NamedTuple):
    url: str
    target: str
    refusal: str | None  # why the target is out of scope
    domain: int
    hops: int
    note: float


class Capture(NamedTuple):
    """What an import has taken from an archive. Unless it was dropped, the batch also has its result."""

    url: str
    captured_at: datetime
    precedence: int
    is_page: bool
    is_dropped: bool  # as not relevant


class Requeue(NamedTuple):
    """A lease that returns to the frontier. With a reason, it was a failed attempt."""

    url: str
    wait: float = 0.0
    reason: str | None = None
    status: int | None = None


class LinkEvidence(NamedTuple):
    refusal: str | None
    domain: int
    priority: float
    doubt: int
    note: float


class RobotsFile(NamedTuple):
    body: bytes | None  # None: it could not be read
    problem: str | None = None
    failures: int = 0
    max_failures: int = MAX_ATTEMPTS
    crawl_delay: float | None = None
    answer_kind: str | None = None

    @property
    def is_given_up(self) -> bool:
        return self.failures >= self.max_failures


@dataclass(slots=True)
class HostReport:
    """What has happened to a worker's slots at one host."""

    has_started: bool = False
    ended: int = 0
    ready_at: float = 0.0  # on the monotonic clock
    backoff_reason: str | None = None
    has_answered: bool = False
    failures: int = 0  # URLs whose first attempt failed since the last good answer


class ScoreRow(NamedTuple):
    """A page's scores as the columns of _score and _relevant, with arrays as PostgreSQL literals."""

    rel_vals: str
    term_ids: str
    occurrences: str
    strengths: str
    factors: str
    meanings: str
    summaries: bytes
    relevant_domains: str


class PageRow(NamedTuple):
    url: str
    content_hash: str
    noindex: bool
    nofollow: bool
    title: str
    content_type: str
    language: str | None
    link_ids: str
    link_spans: bytes
    boilerplate: str
    text: str
    response: bytes | None
    pattern: str
    fingerprint: str | None
    published: str | None
    modified: str | None
    authors: str | None
    description: str | None
    site_name: str | None
    canonical_url: str | None
    reservations: str
    canonical_id: str | None


@dataclass(slots=True)
class Batch:
    pools_evidence: bool
    pages: dict[str, tuple[PageRow, ScoreRow]] = field(default_factory=dict)
    responses: dict[str, bytes] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    revisits: list[Revisit] = field(default_factory=list)
    amendments: dict[str, Amendment] = field(default_factory=dict)
    unarchivable: list[str] = field(default_factory=list)  # revisited pages whose earlier responses must go
    suspects: list[Suspect] = field(default_factory=list)
    listings: dict[str, list[str]] = field(default_factory=dict)
    findings: dict[str, str] = field(default_factory=dict)  # of site searches, as JSON
    redirects: list[Redirect] = field(default_factory=list)
    requeued: list[Requeue] = field(default_factory=list)
    links: dict[str, LinkEvidence] = field(default_factory=dict)
    reranked: Mapping[str, float] = field(default_factory=dict)
    captures: list[Capture] = field(default_factory=list)
    robots: dict[str, RobotsFile] = field(default_factory=dict)
    hosts: dict[str, HostReport] = field(default_factory=dict)
    has_answer: bool = False  # from any site
    offline_cause: str | None = None

    def __bool__(self) -> bool:
        return bool(self.outcomes or self.revisits or self.suspects or self.requeued or self.hosts)

    def finish(self, outcome: Outcome) -> None:
        if outcome.url not in self.pages or outcome.state == "fetched":
            self.outcomes[outcome.url] = outcome

    def add_links(self, links: Mapping[str, LinkEvidence]) -> None:
        """Merges a URL's parents within the batch by the rule that the SQL function applies across batches."""
        for url, evidence in links.items():
            known = self.links.get(url)
            if known is None or (known.refusal and not evidence.refusal):
                self.links[url] = evidence
            elif evidence.refusal:
                continue
            elif self.pools_evidence:
                is_same = known.domain == evidence.domain
                _, domain, priority, _, note = known if is_same or known.priority >= evidence.priority else evidence
                priority += evidence.priority * is_same
                self.links[url] = LinkEvidence(None, domain, priority, known.doubt + evidence.doubt, note)
            elif evidence.priority > known.priority:
                self.links[url] = evidence

    def evidence_for(self, link_keys: Collection[int], reranked_keys: Collection[int]) -> "Batch":
        """A batch of only these links and changes of priority."""
        part = Batch(self.pools_evidence)
        if wanted := set(link_keys):
            part.links = {url: evidence for url, evidence in self.links.items() if key_of(url) in wanted}
        if wanted := set(reranked_keys):
            part.reranked = {url: priority for url, priority in self.reranked.items() if key_of(url) in wanted}
        return part

    def take_over_evidence(self, earlier: "Batch") -> None:
        self.add_links(earlier.links)
        if earlier.reranked:
            reranked = dict(earlier.reranked)
            for url, priority in self.reranked.items():
                reranked[url] = priority + (reranked.get(url, 0.0) if self.pools_evidence else 0.0)
            self.reranked = reranked

    def fold_in_reranked(self) -> None:
        """Where evidence is pooled, a change to a vote of this batch needs no write of its own.

        A link without a vote cannot carry one, since votes add up only within a domain and small ones are dropped.
        """
        others = {}
        for url, change in self.reranked.items():
            if (link := self.links.get(url)) and link.priority:
                self.links[url] = LinkEvidence(link.refusal, link.domain, link.priority + change, link.doubt, link.note)
            else:
                others[url] = change
        self.reranked = others


def array_literal(numbers: Sequence[float]) -> str:
    return "{" + ",".join(map(repr, numbers)) + "}"


def _text_array_literal(texts: Sequence[str]) -> str:
    return "{" + ",".join('"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"' for text in texts) + "}"


def score_row(scores: Scores, first_term_ids: Sequence[int]) -> ScoreRow:
    return ScoreRow(
        array_literal(scores.rel_vals),
        array_literal([first_term_ids[count.domain] + count.term for count in scores.counts]),
        array_literal([count.occurrences for count in scores.counts]),
        array_literal([count.strength for count in scores.counts]),
        array_literal(scores.factors),
        array_literal(scores.meanings),
        scores.summaries,
        array_literal([domain for domain, is_relevant in enumerate(scores.relevant) if is_relevant]),
    )


def content_hash(document: Document) -> str:
    """Equal for copies of one page."""
    return hashlib.blake2b(f"{document.title}\0{document.main_text}".encode(), digest_size=16).hexdigest()


def page_digest(page: PageRow) -> int:
    """Changes with anything that is stored of the page."""
    return hash_of(page.text + repr(page._replace(text="", link_spans=b"", response=None)[:]))


def page_row(url: str, document: Document, content_type: str, pattern: int, fingerprint: int | None) -> PageRow:
    places: dict[str, int] = {}
    spans: list[int] = []
    for target, start, end in document.links:
        spans += (places.setdefault(target, len(places)), start, end)
    metadata = document.metadata
    return PageRow(
        url,
        content_hash(document),
        document.noindex,
        document.nofollow,
        document.title,
        content_type,
        document.language,
        array_literal(list(map(key_of, places))),
        struct.pack(f"<{len(spans)}I", *spans),
        array_literal(sorted(document.boilerplate)),
        document.text,
        None,
        str(pattern),
        None if fingerprint is None else str(fingerprint),
        metadata.published.isoformat() if metadata.published else None,
        metadata.modified.isoformat() if metadata.modified else None,
        _text_array_literal(metadata.authors) if metadata.authors else None,
        metadata.description or None,
        metadata.site_name or None,
        metadata.canonical_url or None,
        _text_array_literal(sorted(document.reservations)),
        str(key_of(metadata.canonical_url)) if metadata.canonical_url else None,
    )
