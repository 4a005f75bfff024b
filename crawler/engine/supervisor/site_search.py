"""Decides what to ask the sites in search_hosts. The workers make the requests, like any others.

A search keeps no state of its own. Each run takes it from the start, and passes at once over what has been answered.
"""

from collections.abc import Collection

from crawler.analysis.query_plan import queries_of
from crawler.engine.supervisor.domain_search import DomainSearch
from crawler.engine.supervisor.searched_site import SearchedSite, Steps
from crawler.inputs.settings import CrawlSettings
from crawler.store.frontier import site_searches as store
from crawler.store.frontier.control import Control
from crawler.store.repository.versions import domains_in_force, first_term_ids


class SiteSearches:
    def __init__(self, control: Control, settings: CrawlSettings) -> None:
        self._control, self._settings = control, settings
        self._waiting: dict[Steps[None], Collection[int]] = {}
        self._sites: list[SearchedSite] = []
        self._is_checked = False

    def start(self) -> None:
        """Before any worker does."""
        connection = self._control.connection
        store.clear(connection)
        if self._settings.search_hosts:
            domains = domains_in_force(connection)
            entries, budget = dict.fromkeys(self._settings.search_hosts), self._settings.max_result_pages
            self._sites = [SearchedSite(self._control, entry, budget) for entry in entries]
            searches = [
                DomainSearch(site, domain, place, first_term_id)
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
