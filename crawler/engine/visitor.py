"""One leased URL, from its turn at the host to its place in the next batch."""

import logging

import zstandard

from crawler.core.scope import Scope
from crawler.core.urls import host_of
from crawler.engine.outbox import Outbox, Turn
from crawler.engine.requester import MAX_ATTEMPTS, Requester, RobotsUnreadableError, backoff
from crawler.scoring.scorer import Scorer
from crawler.store.batch import GivenBack, Job, LinkEvidence, Outcome, Redirect, State, page_row, score_row
from crawler.store.channel import Channel
from crawler.store.versions import first_term_ids
from crawler.strategies.base import Parent, Strategy
from crawler.web import documents
from crawler.web.bodies import BodyError
from crawler.web.client import FetchError, FinalFetchError, PrivateAddressError
from crawler.web.cookies import Cookies
from crawler.web.responses import MAX_REDIRECTS, Response
from crawler.web.robots import DISALLOWED

_BAD_REDIRECT = "redirect has no web address as its target"
_ROBOTS_PATIENCE = 0.25  # seconds; stops a spin while another visit fetches robots.txt

log = logging.getLogger(__name__)


class Visitor:
    def __init__(
        self, requester: Requester, channel: Channel, outbox: Outbox, scope: Scope, scorer: Scorer, strategy: Strategy
    ) -> None:
        self._requester, self._channel, self._outbox, self._scope = requester, channel, outbox, scope
        self._scorer, self._strategy = scorer, strategy
        self._first_term_ids = first_term_ids(scorer.domains)
        self._compressor = zstandard.ZstdCompressor(level=1)

    async def visit(self, job: Job, turn: Turn) -> None:
        """Settles the job or gives it back. Only a fault of the proxy or the database is raised."""
        try:
            rules = await self._requester.robots_for(job.url, turn)
            if not rules.allows(job.url):
                self._settle(job.url, "skipped", DISALLOWED, tried=False)
            elif turn.has_ended:  # robots.txt used it
                self._outbox.batch.given_back.append(GivenBack(job.url))
            else:
                response = await self._requester.get(job.url, turn, documents.is_readable)
                if response.is_redirect and response.headers("set-cookie"):
                    await self._follow_with_cookies(job, response)
                else:
                    self._record(job, response)
        except RobotsUnreadableError as error:
            if error.is_final:
                self._settle(job.url, "failed", str(error), tried=False)
            else:
                self._outbox.rest(host_of(job.url), _ROBOTS_PATIENCE)
                self._outbox.batch.given_back.append(GivenBack(job.url))
        except PrivateAddressError as error:
            self._settle(job.url, "out_of_scope", str(error), tried=False)
        except FinalFetchError as error:
            self._settle(job.url, "failed", str(error))
        except FetchError as error:
            self._retry(job, str(error))

    async def _follow_with_cookies(self, job: Job, response: Response) -> None:
        """Other redirects hand their target to the frontier. Where this one leads may depend on its cookies."""
        cookies, status = Cookies(), response.status
        for _ in range(MAX_REDIRECTS):
            target = response.location if response.is_redirect else None
            if target is None:
                break
            cookies.keep(response)
            if self._scope.refusal(target, job.depth) or not await self._may_continue_to(target):
                self._redirect(job, target, status)
                return
            response = await self._requester.get(target, None, documents.is_readable, cookies.header_for(target))
        if response.is_redirect:
            self._settle(
                job.url, "failed", "too many redirects" if response.location else _BAD_REDIRECT, response.status
            )
            return
        self._record(job, response)
        if response.url != job.url and not response.is_worth_retrying:
            self._redirect(job, response.url, status)

    async def _may_continue_to(self, url: str) -> bool:
        """If not, the frontier takes the URL over and records why."""
        try:
            return not await self._channel.is_stored(url) and (await self._requester.robots_for(url, None)).allows(url)
        except (RobotsUnreadableError, PrivateAddressError):
            return False

    def _record(self, job: Job, response: Response) -> None:
        url, status = response.url, response.status
        if response.is_redirect:
            if response.location:
                self._redirect(job, response.location, status)
            else:
                self._settle(url, "failed", _BAD_REDIRECT, status)
        elif response.is_worth_retrying:
            self._retry(job, f"HTTP {status}", status)
        elif not response.is_success or status in (204, 205, 206):
            self._settle(url, "failed", f"HTTP {status}", status)
        elif not documents.is_readable(content_type := response.header("content-type")):
            self._settle(url, "skipped", f"content type {documents.media_type(content_type)[:100]}", status)
        else:
            try:
                self._store(job, response)
            except BodyError as error:
                self._settle(url, "failed", str(error), status)
            except Exception as error:  # one odd page must not cost the others
                log.exception("Could not read %s", url)
                self._settle(url, "failed", f"page could not be read: {type(error).__name__}", status)

    def _store(self, job: Job, response: Response) -> None:
        url, batch = response.url, self._outbox.batch
        document, content_type = documents.read_response(response)
        scores = self._scorer.score(document, url)
        ranks = self._strategy.rank(Parent(url, document, scores, job.depth, job.domain))
        message = self._compressor.compress(response.message()) if any(scores.relevant) else None
        batch.pages[url] = (page_row(url, document, content_type, message), score_row(scores, self._first_term_ids))
        self._settle(url, "fetched", None, response.status)
        for target, (domain, priority) in ranks.items():
            evidence = LinkEvidence(self._scope.refusal(target), domain, priority)
            batch.add_link(target, evidence, pools=self._strategy.pools_evidence)

    def _redirect(self, job: Job, target: str, status: int) -> None:
        self._settle(job.url, "redirected", None, status, tried=False)
        refusal = self._scope.refusal(target, job.depth)
        self._outbox.batch.redirects.append(Redirect(job.url, target, refusal, job.domain, job.redirects + 1))

    def _retry(self, job: Job, reason: str, status: int | None = None) -> None:
        if job.attempts + 1 >= MAX_ATTEMPTS:
            self._settle(job.url, "failed", reason, status)
        else:
            self._outbox.batch.given_back.append(GivenBack(job.url, backoff(job.attempts + 1), reason, status))

    def _settle(
        self, url: str, state: State, reason: str | None, status: int | None = None, *, tried: bool = True
    ) -> None:
        self._outbox.batch.settle(Outcome(url, state, reason, status, tried))
