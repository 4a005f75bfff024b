"""A worker's side of site search: it answers the search's requests with listings, which are never stored as pages."""

import contextlib
import json
import time
from collections.abc import Iterable

from crawler.core import urls
from crawler.core.records import Document
from crawler.core.site_requests import SiteRequest, is_at_site, root_of, site_request
from crawler.engine.strategy_runner import BEFORE_ALL_PAGES
from crawler.engine.worker.fetcher import Fetcher
from crawler.engine.worker.host_slots import Slot
from crawler.engine.worker.results import EarlyResult, Failed, Listed, Retry, Unchanged, is_unchanged
from crawler.engine.worker.watchdog import Watchdog
from crawler.inputs.scope import Scope, is_covered
from crawler.store.frontier.batch import LeasedUrl, LinkEvidence, Outcome
from crawler.store.frontier.session import Session
from crawler.web.extract.headers import with_headers
from crawler.web.extract.interstitial_signs import LOGIN
from crawler.web.extract.interstitials import interstitial, interstitial_redirect
from crawler.web.extract.meta_robots import read_robots
from crawler.web.extract.tree import markup
from crawler.web.fetch.client import FetchError
from crawler.web.fetch.content_coding import BodyError
from crawler.web.fetch.responses import Response
from crawler.web.site_search import forms, opensearch, result_pages
from crawler.web.site_search.findings import Finding
from crawler.web.site_search.templates import SEARCH_WORD, Template

_NO_RESULTS = (404, 410)
_PATIENCE = 120  # seconds for which a link that may be a query waits for the site's search to be found


class SiteSearchReader:
    def __init__(
        self, entries: Iterable[str], fetcher: Fetcher, session: Session, scope: Scope, watchdog: Watchdog
    ) -> None:
        self._fetcher, self._session, self._scope, self._watchdog = fetcher, session, scope, watchdog
        self._sites = {entry: [urls.host_of(root_of(entry)).removeprefix("www.")] for entry in entries}
        self._templates: dict[str, list[Template]] = {}
        self._waits_until = time.monotonic() + _PATIENCE

    async def request_in(self, leased: LeasedUrl) -> SiteRequest | None:
        """None for an ordinary URL. A seed may be a query too, but a link that is one is not followed."""
        if request := site_request(leased.url):
            return request
        if leased.is_revisit or not (query := await self.query_in(leased.url)):
            return None
        if leased.depth == 0:
            return SiteRequest(leased.url, "results", query)
        reason = "a link into the site's search; see search_hosts"
        raise EarlyResult(Failed(leased.url, reason, state="out_of_scope", tried=False))

    async def query_in(self, url: str) -> str | None:
        """The query that a URL puts to the search of one of the sites, if it puts one."""
        for entry, names in self._sites.items():
            for template in await self._templates_of(entry, url) if is_covered(urls.host_of(url), names) else ():
                if query := template.query_in(url):
                    return query
        return None

    async def _templates_of(self, entry: str, url: str) -> list[Template]:
        if entry not in self._templates and ("?" in url or SEARCH_WORD.search(url)):
            if (rows := await self._session.search_templates(entry)) is not None:
                self._templates[entry] = [Template(*row) for row in rows]
            elif time.monotonic() < self._waits_until:
                raise EarlyResult(Retry(0.5))
        return self._templates.get(entry, [])

    async def answer(self, leased: LeasedUrl, request: SiteRequest, slot: Slot) -> Listed | Unchanged | Failed:
        """Raises FetchError if another attempt may do better."""
        if request.kind == "root":
            outcome = Outcome(leased.url, "listed", "the start of a site search", tried=False, digest=0)
            return Unchanged() if is_unchanged(leased, outcome) else Listed(outcome, [], {})

        def is_hit(target: str) -> bool:
            return request.kind == "results" and not result_pages.is_result_page(target, request)

        def stops_at(target: str) -> bool:
            return is_hit(target) or not is_at_site(target, request.address)

        response = await self._fetcher.fetch_for_search(leased, request.address, slot, stops_at=stops_at)
        end = (response.is_redirect and response.location) or response.url
        with self._watchdog.reading(leased.url):
            if reason := interstitial_redirect(request.address, end) or _interstitial(response):
                return Failed(leased.url, reason, response.status, is_interstitial=True)
            if response.is_worth_retrying:
                raise FetchError(f"HTTP {response.status}", response.status, may_be_ours=response.is_gateway_error)
            if response.is_redirect and is_hit(end):
                targets, finding = result_pages.single_hit(end, request), Finding()
            elif response.status in _NO_RESULTS and request.kind == "results":
                targets, finding = [], Finding()
            elif not response.is_success:
                reason = f"it redirects to {end}" if response.is_redirect else f"HTTP {response.status}"
                return Failed(leased.url, reason, response.status)
            else:
                try:
                    targets, finding = _results(response, request) if request.kind == "results" else _look(response)
                except BodyError as error:
                    return Failed(leased.url, str(error), response.status)
        return self._listing(leased, request, response, targets, finding)

    def _listing(
        self, leased: LeasedUrl, request: SiteRequest, response: Response, targets: list[str], finding: Finding
    ) -> Listed | Unchanged:
        stored = json.dumps(finding._asdict())
        remark = f"lists {len(targets)} results" if request.kind == "results" else "was read for its search box"
        digest = urls.hash_of("\n".join([*sorted(targets), stored]))
        outcome = Outcome(leased.url, "listed", remark, response.status, True, digest)
        if is_unchanged(leased, outcome):
            return Unchanged()
        # The search waits for them, whatever a strategy would think of a bare title.
        links = {
            url: LinkEvidence(self._scope.refusal(url, 0), leased.domain, BEFORE_ALL_PAGES, 0, 0) for url in targets
        }
        return Listed(outcome, targets, links, stored)


def _interstitial(response: Response) -> str | None:
    """A catalogue's front page, or a page with few results, may hold little but a login form and a search box."""
    reason = interstitial(response, None)
    if reason == LOGIN and response.is_success:
        with contextlib.suppress(BodyError):
            if any(template.merit for template in _look(response)[1].templates):
                return None
    return reason


def _look(response: Response) -> tuple[list[str], Finding]:
    body, url = response.decompressed(), response.url
    if description := opensearch.read_description(body, url):
        refusal = "its OpenSearch description allows no searches (SyndicationRight is closed)"
        return [], Finding(description.templates, refusal=refusal if description.is_closed else None)
    tree = markup.parse_body(body, response.header("content-type"))
    language = ((tree.root and tree.root.attr("lang")) or "").lower().partition("-")[0][:8] or None
    templates, descriptions = forms.search_forms(tree, url), forms.descriptions(tree, url)
    leads = [] if _says_nofollow(response, read_robots(tree)[1]) else forms.leads(tree, url)
    return [], Finding(templates, descriptions, leads, language)


def _results(response: Response, request: SiteRequest) -> tuple[list[str], Finding]:
    body, has_tag = response.decompressed(), False
    if (results := result_pages.read_feed(body, response.url, request)) is None:
        tree = markup.parse_body(body, response.header("content-type"))
        results, has_tag = result_pages.read_results(tree, response.url, request), read_robots(tree)[1]
    if _says_nofollow(response, has_tag) and results.targets:
        return [], Finding(refusal="its result pages say nofollow")
    return results.targets, Finding(next_page=results.next_page)


def _says_nofollow(response: Response, has_tag: bool) -> bool:
    return has_tag or with_headers(Document("", ""), response).nofollow
