"""The search of one site for one domain: puts the queries of a plan, and reports what came of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from crawler.analysis.query_plan import QueryPlan, Result, queries_of
from crawler.core.messages import count
from crawler.core.records import Domain
from crawler.core.results import SiteSearch
from crawler.core.site_requests import SiteRequest
from crawler.engine.supervisor.searched_site import Answer, SearchedSite, Steps
from crawler.store.frontier import site_searches as store
from crawler.web.site_search.templates import Template

_MOST_FAILURES = 3  # of queries in a row
_MOST_ALIKE = 30  # queries that all give the same links


class _Pages:
    """Where each query's next result page is."""

    def __init__(self, template: Template) -> None:
        self._template = template
        self._next: dict[str, str] = {}
        self._shown: dict[str, list[set[int]]] = {}

    def request(self, query: str, number: int) -> SiteRequest:
        return SiteRequest(self._next.pop(query, "") or self._template.address(query) or "", "results", query, number)

    def turn(self, request: SiteRequest, answer: Answer) -> bool:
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


class DomainSearch:
    """Of one site for one domain."""

    def __init__(self, site: SearchedSite, domain: Domain, place: int, first_term_id: int) -> None:
        self._site, self._domain, self._place = site, domain, place
        self._term_ids = range(first_term_id, first_term_id + len(domain.tables.terms))
        self._templates: Sequence[Template] | None = None
        self._report = SiteSearch(site.entry, domain.name, None, 0, 0, 0, 0, None)

    def steps(self) -> Steps[None]:
        self._save()
        found = yield from self._site.find_search()
        self._templates, ending = found.templates, found.refusal
        for template in found.templates:
            self._save(address=template.shown)
            ending, has_worked = yield from self._query(template, found.language)
            if has_worked or self._report.result_pages >= self._site.budget:
                break
        self._save(ending=ending)

    def _query(self, template: Template, language: str | None) -> Steps[tuple[str, bool]]:
        """Returns why it ended, and whether the template was of any use."""
        queries = [each for each in queries_of(self._domain.tables, language) if template.address(each.text)]
        plan, before = QueryPlan(queries, self._site.budget - self._report.result_pages), self._report
        pages, failures, kinds = _Pages(template), 0, set[frozenset[int]]()
        unread: list[str] = []  # why, for each later page that could not be read
        while requests := [self._site.as_asked_before(pages.request(*each)) for each in plan.next_round()]:
            answers = yield from self._site.ask(requests, self._place, partial(self._show_round, plan))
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
                    plan.record(request.query, self._results(answer.result_ids), has_more=pages.turn(request, answer))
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
            return (
                "no query gave results of its own; nothing matches the terms, or only scripts show the results",
                False,
            )
        if unread:
            some_queries = count(len(unread), "query", "queries")
            return f"the terms dried up, but {some_queries} had more results than could be read: {unread[0]}", True
        return "the terms dried up", True

    def _show_round(self, plan: QueryPlan, answers: dict[SiteRequest, Answer]) -> None:
        """The plan takes only whole rounds, but a run may end in the middle of one."""
        sent = [request for request, answer in answers.items() if answer.has_failed or not answer.problem]
        new = plan.new_among(self._results([key for answer in answers.values() for key in answer.result_ids]))
        report = replace(
            self._report,
            queries=self._report.queries + sum(request.page == 1 for request in sent),
            result_pages=self._report.result_pages + len(sent),
            results=plan.results + len(new),
            relevant=plan.relevant + sum(each.is_relevant for each in new),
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
