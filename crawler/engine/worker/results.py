"""What processing a leased URL can come to, and how each result enters the next batch."""

from dataclasses import dataclass

from crawler.core.urls import key_of
from crawler.store.frontier.batch import (
    Amendment,
    Batch,
    LeasedUrl,
    LinkEvidence,
    Outcome,
    PageRow,
    Redirect,
    Requeue,
    Revisit,
    ScoreRow,
    State,
    Suspect,
)

_GONE = (404, 410, 451)


@dataclass(slots=True)
class Fetched:
    outcome: Outcome
    page: PageRow
    score: ScoreRow
    links: dict[str, LinkEvidence]
    is_archivable: bool
    amendment: Amendment | None = None  # if a refresh has found no change that counts


@dataclass(slots=True)
class Listed:
    """A sitemap, a feed, or the answer to a request of a site search."""

    outcome: Outcome
    targets: list[str]
    links: dict[str, LinkEvidence]
    finding: str | None = None  # what else a site search needs of it, as JSON


@dataclass(slots=True)
class Unchanged:
    etag: str | None = None
    last_modified: str | None = None
    response: bytes | None = None  # for a page that was stored without it


@dataclass(slots=True)
class Redirected:
    target: str
    status: int
    refusal: str | None  # why the target is out of scope
    end: "Result | None" = None  # what the target gave, if it was requested at once


@dataclass(slots=True)
class Failed:
    """There is no page at this URL. `tried` says whether that counts against max_pages."""

    url: str
    reason: str
    status: int | None = None
    state: State = "failed"
    tried: bool = True
    is_interstitial: bool = False

    @property
    def could_come_from_proxy(self) -> bool:
        return self.is_interstitial or self.status in (401, 403, 407, 511)

    @property
    def replaces_page(self) -> bool:
        """Any other failure says nothing of the page, so a stored one stays."""
        return (self.status in _GONE and not self.is_interstitial) or self.state not in ("failed", "out_of_scope")


@dataclass(slots=True)
class Retry:
    """With a reason, an attempt has failed. Without one, the URL is not at fault."""

    wait: float = 0.0
    reason: str | None = None
    status: int | None = None


Result = Fetched | Listed | Unchanged | Redirected | Failed | Retry | Suspect


class EarlyResult(Exception):
    """Raised by the fetcher when there is no response to read."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


def is_unchanged(leased: LeasedUrl, outcome: Outcome) -> bool:
    return leased.is_revisit and (outcome.url, outcome.digest) == (leased.url, leased.digest)


def outcome_of(leased: LeasedUrl, result: Redirected | Failed) -> Outcome:
    if isinstance(result, Redirected):
        return Outcome(leased.url, "redirected", None, result.status, False, key_of(result.target))
    return Outcome(result.url, result.state, result.reason, result.status, result.tried, key_of(result.reason))


def add_result(batch: Batch, leased: LeasedUrl, result: Result) -> None:
    match result:
        case Fetched():
            batch.pages[result.outcome.url] = (result.page, result.score)
            if result.amendment:
                batch.amendments[leased.url] = result.amendment
                batch.revisits.append(Revisit(leased.url))
            else:
                _finish(batch, leased, result.outcome)
            if leased.is_revisit and not result.is_archivable:
                batch.unarchivable.append(result.outcome.url)
            batch.add_links(result.links)
        case Listed():
            if _finish(batch, leased, result.outcome):
                batch.listings[result.outcome.url] = result.targets
                if result.finding:
                    batch.findings[result.outcome.url] = result.finding
                batch.add_links(result.links)
        case Unchanged():
            batch.revisits.append(Revisit(leased.url, False, None, result.etag, result.last_modified))
            if result.response:
                batch.responses[leased.url] = result.response
        case Redirected():
            if result.end:
                add_result(batch, leased, result.end)
            if _finish(batch, leased, outcome_of(leased, result)):
                hops = leased.redirects + 1
                batch.redirects.append(
                    Redirect(leased.url, result.target, result.refusal, leased.domain, hops, leased.note)
                )
        case Failed() if leased.is_revisit and result.url == leased.url and not result.replaces_page:
            batch.revisits.append(Revisit(leased.url, failure=result.reason))
            if leased.has_content and result.state == "failed":
                batch.suspects.append(Suspect(leased.url, result.reason))
        case Failed():
            _finish(batch, leased, outcome_of(leased, result))
        case Retry():
            batch.requeued.append(Requeue(leased.url, result.wait, result.reason, result.status))
        case Suspect():
            batch.suspects.append(result)


def _finish(batch: Batch, leased: LeasedUrl, outcome: Outcome) -> bool:
    """Returns whether the outcome is news."""
    is_news = not is_unchanged(leased, outcome)
    if leased.is_revisit and outcome.url == leased.url:
        batch.revisits.append(Revisit(leased.url, is_news, None, outcome.etag, outcome.last_modified))
    if is_news:
        batch.finish(outcome)
    return is_news
