"""Decides what to ask the sites in search_hosts. The workers make the requests, like any others.

A search keeps no state of its own. Each run takes it from the start, and passes at once over what has been answered.
"""

import logging
from collections.abc import Callable, Collection, Generator, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from crawler.analysis.query_plan import QueryPlan, Result, queries_of
from crawler.core import urls
from crawler.core.messages import count, some
from crawler.core.records import Domain
from crawler.core.results import SiteSearch
from crawler.core.site_requests import SiteRequest, port_of, root_of
from crawler.inputs.settings import CrawlSettings
from crawler.store.frontier import site_searches as store
from crawler.store.frontier.control import Control
from crawler.store.repository.versions import domains_in_force, first_term_ids
from crawler.web.site_search.findings import Finding
from crawler.web.site_search.templates import Template

log = logging.getLogger(__name__)

_MOST_SEEDS = 2  # in which a search box is sought, besides the home page
_MOST_TEMPLATES = 3
_MOST_FAILURES = 3  # of queries in a row
_MOST_ALIKE = 30  # queries that all give the same links

_T = TypeVar("_T")
_Steps = Generator[Collection[int], None, _T]  # yields the URLs that it waits for, and goes on when any is settled


class _Answer(NamedTuple):
    finding: Finding
    result_ids: list[int]
    problem: str | None
    has_failed: bool  # as against being refused by robots.txt or the scope


class SiteSearches:
    def __init__(self, control: Control, settings: CrawlSettings) -> None:
        self._control, self._settings = control, settings
        self._waiting: dict[_Steps[None], Collection[int]] = {}
        self._sites: list[_Site] = []
        self._is_checked = False

    def start(self) -> None:
        """Before any worker does."""
        connection = self._control.connection
        store.clear(connection)
        if self._settings.search_hosts:
            domains = domains_in_force(connection)
            entries, budget = dict.fromkeys(self._settings.search_hosts), self._settings.max_result_pages
            self._sites = [_Site(self._control, entry, budget) for entry in entries]
            searches = [
                _Search(site, domain, place, first_term_id)
                for site in self._sites
                for place, (domain, first_term_id) in enumerate(zip(domains, first_term_ids(domains), strict=False))
            ]
            self._waiting = {search.steps(): () for search in searches}
            self.advance()

    def advance(self) -> bool:
        """Takes each search as far as the answers allow. Returns whether any has moved on."""
        if not self._waiting:
            return False
        unsettled = store.unsettled(self._control.connection, set().union(*self._waiting.values()))
        ready = [steps for steps, ids in self._waiting.items() if not ids or not unsettled.issuperset(ids)]
        for steps in ready:
            try:
                self._waiting[steps] = next(steps)
            except StopIteration:
                del self._waiting[steps]
        return bool(ready)

    def find_more_work(self) -> bool:
        """For when the frontier has run dry. Whether it is worth another look."""
        if self.advance():
            return True
        if self._waiting or not self._sites:
            return False
        if not self._is_checked:  # a refresh or a retry may have changed answers that had been passed over
            self._is_checked = True
            self.start()
            return True
        domains = domains_in_force(self._control.connection)
        terms = {query.text.casefold() for domain in domains for query in queries_of(domain.tables)}
        while self._sites:
            self._sites.pop().drop_queries_other_than(terms)
        return True


class _Site:
    def __init__(self, control: Control, entry: str, budget: int) -> None:
        self.control, self.entry, self.root, self.budget = control, entry, root_of(entry), budget
        made = store.requests_made(control.connection, self.root)
        self._listed = set(made)
        self._earlier = {each.without_tokens: each for each in made.values()}

    def as_asked_before(self, request: SiteRequest) -> SiteRequest:
        """A new token in a form or a pager does not make a new request, unless the old one has stopped working."""
        earlier = self._earlier.get(request.without_tokens)
        if earlier is None or urls.key_of(request.url) in self._listed:
            return request
        return request if store.has_stopped_working(self.control.connection, earlier.url) else earlier

    def drop_queries_other_than(self, terms: Collection[str]) -> None:
        """A query counts for as long as it is a term, even if new weights would no longer choose it.

        A search that stops early takes a sample of the site. One changed weight gives another sample, and the curator
        must not lose the first.
        """
        made = store.requests_made(self.control.connection, self.root)
        dropped = {key: each.query for key, each in made.items() if each.query and each.query.casefold() not in terms}
        if not dropped:
            return
        with self.control.change():
            lost = store.drop_requests(self.control.connection, self.root, made, dropped)
        if lost:
            named = some(list(dict.fromkeys(dropped.values())))
            log.warning(
                f"The search of {self.entry} found {count(lost, 'relevant page')} only by words that are no longer "
                f"terms: {named}. Unless a link leads to them, they leave the repository until the terms return."
            )

    def ask(
        self, requests: Sequence[SiteRequest], domain: int, meanwhile: Callable[..., None] | None = None
    ) -> _Steps[list[_Answer]]:
        """It also waits for their results to be fetched. `meanwhile` is given the answers so far, by request."""
        connection, by_id = self.control.connection, {urls.key_of(each.url): each.url for each in requests}
        if new := [url for key, url in by_id.items() if key not in self._listed]:
            with self.control.change():
                store.add_requests(connection, self.root, new, domain)
        self._listed.update(by_id)
        while True:
            waiting = store.unsettled(connection, by_id)
            answers = {each: self._answer(each) for each in requests if urls.key_of(each.url) not in waiting}
            waiting |= store.unsettled(connection, [key for each in answers.values() for key in each.result_ids])
            if not waiting:
                return [answers[each] for each in requests]
            if meanwhile:
                meanwhile(answers)
            yield waiting

    def _answer(self, request: SiteRequest) -> _Answer:
        state, reason, finding, result_ids = store.answer(self.control.connection, request.url)
        if state == "listed" and finding:
            return _Answer(Finding.from_json(finding), result_ids, None, False)
        return _Answer(Finding(), [], reason or state, state == "failed")

    def find_search(self) -> _Steps[Finding]:
        """The templates, the best first, or else a `refusal` that says why there are none."""
        (starts, spare), pages, problems = self._starting_pages(), list[Finding](), list[str]()
        for address in starts:
            answer = yield from self._look(address)
            if answer.problem:
                problems.append(f"{address} could not be read: {answer.problem}")
            else:
                pages.append(answer.finding)
            if answer.has_failed and spare and spare not in starts:
                starts.append(spare)
            if _is_enough(answer.finding):
                break
        else:
            for address in [lead for page in pages[-1:] for lead in page.leads if lead not in starts]:
                pages.append((yield from self._look(address)).finding)
                if _is_enough(pages[-1]):
                    break
        if refusal := next((page.refusal for page in pages if page.refusal), None):
            return Finding(refusal=refusal)
        templates = sorted(dict.fromkeys(each for page in pages for each in page.templates), key=lambda t: -t.merit)
        if not templates:
            none = "no search was found (an OpenSearch description, or a GET form with one field for a query)"
            return Finding(refusal=none if pages else "; ".join(problems))
        # A form with no sign of being a search is only a last resort.
        likely = [each for each in templates if each.merit] or templates[:1]
        return Finding(likely[:_MOST_TEMPLATES], language=pages[0].language)

    def _look(self, address: str) -> _Steps[_Answer]:
        """At a page, and at the descriptions that it names."""
        (answer,) = yield from self.ask([SiteRequest(address, "look")], 0)
        finding = answer.finding
        for other in (yield from self.ask([SiteRequest(each, "look") for each in finding.descriptions], 0)):
            templates = [*finding.templates, *other.finding.templates]
            finding = finding._replace(templates=templates, refusal=finding.refusal or other.finding.refusal)
        return answer._replace(finding=finding)

    def _starting_pages(self) -> tuple[list[str], str | None]:
        """The home page comes last. Where nothing tells its scheme, the other one is given as a spare."""
        host, port = urls.host_of(self.root), port_of(self.root)
        pages = [self.entry]
        if "://" not in self.entry:
            site = host.removeprefix("www.")
            seeds = store.seeds_at(self.control.connection, [site, f"www.{site}"])
            pages = [each for each in seeds if port in ("", port_of(each)) and not each.endswith("/robots.txt")]
        if pages:
            return list(dict.fromkeys([*pages[:_MOST_SEEDS], f"{urls.origin_of(pages[0])}/"])), None
        secure, plain = (urls.normalise(f"{scheme}://{self.entry}/") or "" for scheme in ("https", "http"))
        is_local = host == "localhost" or urls.address_of(host) or port not in ("", ":443", ":8443")
        return ([plain], secure) if is_local else ([secure], plain)


def _is_enough(finding: Finding) -> bool:
    return bool(finding.refusal) or any(template.merit for template in finding.templates)


class _Pages:
    """Where each query's next result page is."""

    def __init__(self, template: Template) -> None:
        self._template = template
        self._next: dict[str, str] = {}
        self._shown: dict[str, list[set[int]]] = {}

    def request(self, query: str, number: int) -> SiteRequest:
        return SiteRequest(self._next.pop(query, "") or self._template.address(query) or "", "results", query, number)

    def turn(self, request: SiteRequest, answer: _Answer) -> bool:
        """Returns whether there is another page."""
        ids, earlier = set(answer.result_ids), self._shown.setdefault(request.query, [])
        address = answer.finding.next_page
        if not address and self._template.has_pages and len(ids) >= max(map(len, earlier), default=2):
            shown = len(ids) + sum(map(len, earlier))
            address = self._template.address(request.query, pages_before=request.page, results_before=shown)
        if address and ids.difference(*earlier):  # past the end, some sites repeat their last page
            self._next[request.query] = address
        earlier.append(ids)
        return request.query in self._next


class _Search:
    """Of one site for one domain."""

    def __init__(self, site: _Site, domain: Domain, place: int, first_term_id: int) -> None:
        self._site, self._domain, self._place = site, domain, place
        self._term_ids = range(first_term_id, first_term_id + len(domain.tables.terms))
        self._templates: Sequence[Template] | None = None
        self._report = SiteSearch(site.entry, domain.name, None, 0, 0, 0, 0, None)

    def steps(self) -> _Steps[None]:
        self._save()
        found = yield from self._site.find_search()
        self._templates, ending = found.templates, found.refusal
        for template in found.templates:
            self._save(address=template.shown)
            ending, has_worked = yield from self._query(template, found.language)
            if has_worked or self._report.result_pages >= self._site.budget:
                break
        self._save(ending=ending)

    def _query(self, template: Template, language: str | None) -> _Steps[tuple[str, bool]]:
        """Returns why it ended, and whether the template was of any use."""
        queries = [each for each in queries_of(self._domain.tables, language) if template.address(each.text)]
        plan, before = QueryPlan(queries, self._site.budget - self._report.result_pages), self._report
        pages, failures, kinds = _Pages(template), 0, set[frozenset[int]]()
        seen: dict[Hashable, bool] = {}  # whether each result is relevant
        unread: list[str] = []  # why, for each later page that could not be read
        while requests := [self._site.as_asked_before(pages.request(*each)) for each in plan.next_round()]:
            answers = yield from self._site.ask(requests, self._place, partial(self._show_round, seen))
            for request, answer in zip(requests, answers, strict=True):
                if request.page == 1:
                    failures = failures + 1 if answer.problem else 0
                elif answer.problem:
                    unread.append(answer.problem)
                if answer.has_failed:  # it counts against the budget
                    plan.record(request.query, [], has_more=False)
                elif answer.problem:
                    plan.drop(request.query)
                else:
                    kinds.add(frozenset(answer.result_ids))
                    results = self._results(answer.result_ids)
                    seen.update((each.key, each.is_relevant) for each in results)
                    plan.record(request.query, results, has_more=pages.turn(request, answer))
            self._save(
                queries=before.queries + plan.queries,
                result_pages=before.result_pages + plan.result_pages,
                results=plan.results,
                relevant=plan.relevant,
            )
            if refusal := next((answer.finding.refusal for answer in answers if answer.finding.refusal), None):
                return refusal, True
            problem = next((answer.problem for answer in answers if answer.problem), None)
            if problem and (failures >= _MOST_FAILURES or not kinds):
                return f"its search could not be used: {problem}", bool(plan.relevant)
            if len(kinds) == 1 and plan.queries >= _MOST_ALIKE:
                break
        if self._report.result_pages >= self._site.budget:
            return "it had spent its budget of result pages (max_result_pages)", True
        if len(kinds) == 1 and not plan.relevant and (plan.queries > 1 or not plan.results):
            return "no query gave results of its own; the site has none, or shows them only by scripts", False
        if unread:
            some_queries = "1 query" if len(unread) == 1 else f"{len(unread):,} queries"
            return f"the terms dried up, but {some_queries} had more results than could be read: {unread[0]}", True
        return "the terms dried up", True

    def _show_round(self, seen: dict[Hashable, bool], answers: dict[SiteRequest, _Answer]) -> None:
        """The plan takes only whole rounds, but a run may end in the middle of one."""
        sent = [request for request, answer in answers.items() if answer.has_failed or not answer.problem]
        results = self._results([key for answer in answers.values() for key in answer.result_ids])
        found = seen | {each.key: each.is_relevant for each in results}
        report = replace(
            self._report,
            queries=self._report.queries + sum(request.page == 1 for request in sent),
            result_pages=self._report.result_pages + len(sent),
            results=len(found),
            relevant=sum(found.values()),
        )
        store.save(self._site.control.connection, report, self._templates)

    def _results(self, ids: Sequence[int]) -> list[Result]:
        own = self._term_ids
        return [
            Result(key, is_relevant, [each - own.start for each in term_ids if each in own])
            for key, is_relevant, term_ids in store.results(self._site.control.connection, ids, self._place)
        ]

    def _save(self, **changes: Any) -> None:
        self._report = replace(self._report, **changes)
        store.save(self._site.control.connection, self._report, self._templates)
