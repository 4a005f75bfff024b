"""The way of a page from its response on: extract, score, rank. A crawl and an import share it."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from crawler.core import zstd
from crawler.core.records import NOARCHIVE, Document, Link
from crawler.core.urls import hash_of
from crawler.engine.worker.changes import has_changed, has_new_record
from crawler.engine.worker.extractor import NEEDS_RENDERING, Extracted, Extractor, Moved, join_remarks
from crawler.engine.worker.fetcher import Answer, directives_in_headers
from crawler.engine.worker.link_ranker import LinkRanker
from crawler.engine.worker.results import (
    Failed,
    Fetched,
    Listed,
    Redirected,
    Result,
    Unchanged,
    is_unchanged,
    outcome_of,
)
from crawler.engine.worker.suspects import dead_end, suspect_page
from crawler.engine.worker.watchdog import Watchdog
from crawler.inputs.scope import Scope
from crawler.scoring.scorer import Scorer
from crawler.store.frontier import batch
from crawler.store.frontier.batch import INTERNAL_ERROR, Amendment, LeasedUrl, Outcome, PageRow, Suspect
from crawler.store.frontier.imports import NOT_RELEVANT
from crawler.store.frontier.session import Session, StoredPage
from crawler.store.repository.versions import first_term_ids
from crawler.web.extract import traps
from crawler.web.extract.empty_pages import is_script_shell
from crawler.web.extract.fingerprints import fingerprint
from crawler.web.extract.interstitials import interstitial_redirect
from crawler.web.extract.sitemaps import Sitemap
from crawler.web.fetch.responses import Response

_LONG_PAGE = 100_000  # characters

log = logging.getLogger(__name__)


@dataclass
class PageReader:
    extractor: Extractor
    scorer: Scorer
    ranker: LinkRanker
    session: Session
    scope: Scope
    watchdog: Watchdog
    keeps_responses: bool
    keeps_irrelevant: bool = True  # if not, such a page is kept only where it replaces another

    def __post_init__(self) -> None:
        self._first_term_ids = first_term_ids(self.scorer.domains)
        self._compressor = zstd.ZstdCompressor(level=1)
        self._logged_bugs: set[str] = set()

    async def read(
        self, leased: LeasedUrl, answer: Answer | Sitemap, content_signals: Callable[[str], Awaitable[frozenset[str]]]
    ) -> Result:
        """`content_signals` gives the reservations that robots.txt makes for a URL."""
        if isinstance(answer, Sitemap):
            return self._listing(leased, answer, None)
        response = answer.response
        if response.is_redirect and response.location:
            return await self._unfollowed_redirect(leased, answer, response.location)

        # Extract
        content = await self.extractor.extract(leased, response)
        if isinstance(content, Failed):
            return self._no_page(leased, answer, content)
        if isinstance(content, Moved):
            return await self._unfollowed_redirect(leased, answer, content.target)
        if isinstance(content, Sitemap):
            return self._after_redirects(leased, answer, self._listing(leased, content, response))

        document = _completed(content.document, response.url, await content_signals(response.url))
        is_archivable = NOARCHIVE not in document.reservations

        # Score, unless a refresh finds the page as it was
        with self.watchdog.reading(leased.url):
            row, outcome = _database_rows(response, content._replace(document=document))
            if is_unchanged(leased, outcome):
                message = self._compress(response) if leased.lacks_response else None
                return Unchanged(outcome.etag, outcome.last_modified, message)
        await _wait_for_others(document)
        with self.watchdog.reading(leased.url):
            layout = self.scorer.lay_out(document)
        await _wait_for_others(document)
        with self.watchdog.reading(leased.url):
            scores = self.scorer.score_layout(layout, response.url)
        del layout
        is_relevant = any(scores.relevant)
        if not (is_relevant or self.keeps_irrelevant or leased.has_content):
            return Failed(response.url, NOT_RELEVANT, response.status, "skipped")
        old = await self.session.stored_page(leased.url) if leased.has_content else None
        amendment = _amendment(old, document, outcome) if old and response.url == leased.url else None
        may_be_held = leased.may_be_held and not amendment
        if may_be_held and (suspect := suspect_page(leased.url, old, document, is_relevant=is_relevant)):
            return self._hold(leased, suspect, answer, is_archivable=is_archivable)

        # Rank
        await _wait_for_others(document)
        with self.watchdog.reading(leased.url):
            links = self.ranker.rank_page(leased, response.url, document, scores, int(row.pattern))
        if self.keeps_responses and is_relevant and is_archivable:
            row = row._replace(response=self._compress(response))
        fetched = Fetched(outcome, row, batch.score_row(scores, self._first_term_ids), links, is_archivable, amendment)
        return self._after_redirects(leased, answer, fetched)

    def _listing(self, leased: LeasedUrl, listed: Sitemap, response: Response | None) -> Listed | Unchanged:
        """A sitemap or feed. Without a response, it is the sitemaps that a robots.txt names."""
        targets = listed.sitemaps + listed.pages
        remark, digest = join_remarks(f"lists {len(targets)} URLs", listed.remark), hash_of("\n".join(sorted(targets)))
        outcome = Outcome(leased.url, "listed", remark, tried=False, digest=digest)
        if response:
            outcome = Outcome(response.url, "listed", remark, response.status, True, digest, *response.validators)
        if is_unchanged(leased, outcome):
            return Unchanged(outcome.etag, outcome.last_modified)
        with self.watchdog.reading(leased.url):
            return Listed(outcome, targets, self.ranker.rank_listing(leased, outcome.url, listed))

    async def _unfollowed_redirect(self, leased: LeasedUrl, answer: Answer, target: str) -> Result:
        """The fetcher has left this redirect's target to the frontier."""
        if reason := interstitial_redirect(leased.url, target):
            return Failed(leased.url, reason, answer.first_status, tried=False, is_interstitial=True)
        redirected = Redirected(target, answer.first_status, self.scope.refusal(target, leased.depth))
        if not leased.may_be_held or is_unchanged(leased, outcome_of(leased, redirected)):
            return redirected
        has_no_page = leased.last_state == "fetched" and not await self.session.is_stored(target)
        return self._hold(
            leased, Suspect(leased.url, dead_end(target) if has_no_page else f"a redirect to {target}"), answer
        )

    def _no_page(self, leased: LeasedUrl, answer: Answer, failure: Failed) -> Result:
        if failure.is_interstitial or (leased.has_content and not failure.replaces_page):
            return replace(failure, url=leased.url)
        if leased.may_be_held:
            problem = failure.reason if failure.url == leased.url else dead_end(failure.url)
            return self._hold(leased, Suspect(leased.url, problem), answer)
        return self._after_redirects(leased, answer, failure)

    def _after_redirects(self, leased: LeasedUrl, answer: Answer, result: Result) -> Result:
        """If the fetcher followed redirects, the result is of the URL at their end."""
        if (end := answer.response.url) == leased.url:
            return result
        return Redirected(end, answer.first_status, self.scope.refusal(end, leased.depth), result)

    def _hold(self, leased: LeasedUrl, suspect: Suspect, answer: Answer, *, is_archivable: bool = True) -> Suspect:
        """Where the owner allows, the answer is kept with the suspect, to be applied later with no second request."""
        known = directives_in_headers(answer.response).union(leased.directives or ())
        message = self._compress(answer.response) if is_archivable and NOARCHIVE not in known else None
        return suspect._replace(final_url=answer.response.url, first_status=answer.first_status, message=message)

    def _compress(self, response: Response) -> bytes:
        return self._compressor.compress(response.message(), zstd.ZstdCompressor.FLUSH_FRAME)

    def fail_for_bug(self, leased: LeasedUrl, error: Exception) -> Failed:
        """One odd page must not cost the others. The next crawl tries it again."""
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"{INTERNAL_ERROR}: {type(error).__name__} in {Path(place.filename).name}, line {place.lineno}"
        if reason not in self._logged_bugs:
            self._logged_bugs.add(reason)
            log.warning(
                f"{leased.url} met an {reason}. This is a fault of Ontocrawl; please report it.", exc_info=error
            )
        return Failed(leased.url, reason)


async def _wait_for_others(document: Document) -> None:
    """Pages that arrived together take each step together, while its code and tables are in the processor's cache.

    A long page gains nothing by that, and many at once would take much memory.
    """
    if len(document.text) + 100 * len(document.links) < _LONG_PAGE:
        await asyncio.sleep(0)


def _completed(document: Document, url: str, content_signals: frozenset[str]) -> Document:
    """The canonical URL counts as a link, so that it can become the copy kept even if nothing else leads to it."""
    canonical = document.metadata.canonical_url
    if canonical and canonical != url and all(link.url != canonical for link in document.links):
        document = replace(document, links=[*document.links, Link(canonical, 0, 0)])
    return replace(document, reservations=document.reservations | content_signals) if content_signals else document


def _amendment(old: StoredPage, new: Document, outcome: Outcome) -> Amendment | None:
    if has_changed(old, new):
        return None
    has_other_main_text = (old.document.title, old.document.main_text) != (new.title, new.main_text)
    return Amendment(outcome, has_new_record(old, new), has_other_main_text)


def _database_rows(response: Response, content: Extracted) -> tuple[PageRow, Outcome]:
    document, url = content.document, response.url
    row = batch.page_row(url, document, content.content_type, traps.pattern_of(url, document), fingerprint(document))
    # What scripts make of a page, or will once rendering is on, can change while its validators do not.
    validators = (None, None) if content.rendering or is_script_shell(response, document) else response.validators
    remark = join_remarks(content.rendering, document.remark)
    # The remark must go once rendering is on, even if the page stays as empty as it was.
    digest = batch.page_digest(row) ^ (content.rendering == NEEDS_RENDERING)
    return row, Outcome(url, "fetched", remark, response.status, True, digest, *validators)
