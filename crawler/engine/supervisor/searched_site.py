"""One site in search_hosts: where its search is, and the requests that are made of it."""

import logging
from collections.abc import Callable, Collection, Generator, Sequence
from typing import NamedTuple, TypeVar

from crawler.core import urls
from crawler.core.messages import count, some
from crawler.core.site_requests import SiteRequest, port_of, root_of
from crawler.store.frontier import site_searches as store
from crawler.store.frontier.control import Control
from crawler.web.site_search.findings import Finding

log = logging.getLogger(__name__)

_MOST_SEEDS = 2  # in which a search box is sought, besides the home page
_MOST_TEMPLATES = 3

_T = TypeVar("_T")
Steps = Generator[Collection[int], None, _T]  # yields the URLs that it waits for, and goes on when any is settled


class Answer(NamedTuple):
    finding: Finding
    result_ids: list[int]
    problem: str | None
    has_failed: bool  # as against being refused by robots.txt or the scope


class SearchedSite:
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
    ) -> Steps[list[Answer]]:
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

    def _answer(self, request: SiteRequest) -> Answer:
        state, reason, finding, result_ids = store.answer(self.control.connection, request.url)
        if state == "listed" and finding:
            return Answer(Finding.from_json(finding), result_ids, None, False)
        return Answer(Finding(), [], reason or state, state == "failed")

    def find_search(self) -> Steps[Finding]:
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

    def _look(self, address: str) -> Steps[Answer]:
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
