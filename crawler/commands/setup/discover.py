"""`discover`: gathers seed candidates, scores them, and adds those that the curator wants."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from crawler.commands.arguments import known_spelling, listed, typed_url
from crawler.commands.setup import seed_candidates, seed_lists
from crawler.commands.setup.seed_candidates import Candidate
from crawler.commands.workspace import Workspace, for_fetching
from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.messages import first_and_more, warn
from crawler.core.records import Document, Domain
from crawler.core.results import Rows
from crawler.inputs.labels import verdicts
from crawler.inputs.scope import PRIVATE_ADDRESS, Scope
from crawler.inputs.settings import Settings, choose_domain, read_settings
from crawler.scoring.domains import read_domain
from crawler.scoring.scorer import Scorer
from crawler.store.repository import backoffs, neighbours, reports
from crawler.store.repository.takedowns import forgotten
from crawler.store.server.database import Connection
from crawler.web.batch_fetcher import BatchFetcher, refusal
from crawler.web.fetch.client import FetchError
from crawler.web.fetch.responses import Response
from crawler.web.services.json_api import JsonClient, ServiceError
from crawler.web.services.mediawiki import MediaWiki
from crawler.web.services.searxng import Searxng

_COLUMNS = ["url", "title", "rel_val", "rel_lmt", "relevant", "stored", "added", "source", "reason"]
_MOST_PAGES = 1_000
_HUB_LINKS = 3  # relevant pages that a hub links to
_HUBS = 30  # whose links are candidates
_STORED_SHARE = 0.1  # of the candidates, for hubs and for backlinks; a crawl has reached those already
_ACCEPTED = "accepted"


def discover(
    workspace: Workspace,
    domain: str | None = None,
    *,
    searxng: str | None = None,
    mediawiki: str | None = None,
    queries: str | Iterable[str] = (),
    forward: str | Iterable[str] = (),
    backward: str | Iterable[str] = (),
    max_pages: int = 50,
    add: bool = False,
    accept: str | Iterable[str] = (),
) -> Rows:
    settings = for_fetching(read_settings(workspace.path))
    name = choose_domain(settings, domain)
    chosen = read_domain(workspace.path, name, settings.domains[name], warn)
    with workspace.repository_if_any(settings) as connection:

        def pages(given: str | Iterable[str], flag: str) -> list[str]:
            typed = {text: typed_url(text, flag) for text in listed(given)}
            return [known_spelling(connection, text) if connection else url for text, url in typed.items()]

        options = DiscoverOptions(
            None if searxng is None else typed_url(searxng, "--searxng"),
            None if mediawiki is None else typed_url(mediawiki, "--mediawiki"),
            listed(queries),
            pages(forward, "--forward"),
            pages(backward, "--backward"),
            pages(accept, "--accept"),
            add,
            max_pages,
        )
        return Discovery(workspace, settings, chosen, options, connection).run()


@dataclasses.dataclass(frozen=True)
class DiscoverOptions:
    """What the curator asked for, with every URL normalised."""

    searxng: str | None
    mediawiki: str | None
    queries: list[str]
    forward: list[str]
    backward: list[str]
    accept: list[str]
    add: bool
    max_pages: int

    def __post_init__(self) -> None:
        if self.queries and not (self.searxng or self.mediawiki):
            raise InputError("--query needs a service to ask. Add --searxng URL or --mediawiki URL.")
        if not all(query.strip() for query in self.queries):
            raise InputError("--query is empty. Give some words, or leave it out to search for the heaviest terms.")
        if not 1 <= self.max_pages <= _MOST_PAGES:
            raise InputError(f"--max-pages must be from 1 to {_MOST_PAGES}. For more pages, run a crawl.")

    @property
    def names_no_source(self) -> bool:
        return not (self.searxng or self.mediawiki or self.forward or self.backward)


class _Page(NamedTuple):
    url: str  # after any redirects
    document: Document
    is_stored: bool


def _fetched(response: Response, document: Document, _kind: str) -> _Page:
    return _Page(response.url, document, False)


class Discovery:
    """`connection` is None for a project that has no repository yet."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        domain: Domain,
        options: DiscoverOptions,
        connection: Connection | None,
    ) -> None:
        self._folder, self._domain, self._options = workspace.path, domain, options
        self._connection = connection
        self._scorer = Scorer([domain])
        self._seeds = set(seed_lists.project_seeds(workspace.path, settings))
        labels = workspace.labels(connection)
        self._rejected = {url for url, is_relevant in verdicts(labels, domain.name).items() if not is_relevant}
        self._rejected |= {label.url for label in labels if label.excluded and label.domain in ("", domain.name)}
        # A wiki's pages are on its host. A SearXNG's results are not, so its host earns them no trust.
        named = [*self._seeds, *options.forward, *options.accept, *filter(None, [options.mediawiki])]
        self._scope = Scope(settings.crawl, map(urls.host_of, named), allow_private=settings.fetch.allow_private)
        if connection:
            self._scope = self._scope.without(forgotten(connection))
            self._seeds.update(neighbours.final_urls(connection, self._seeds))
            self._rejected.update(neighbours.final_urls(connection, self._rejected))
        self._reader = BatchFetcher(settings.fetch, self._scope, _fetched, self._stored)
        for host, seconds, _ in backoffs.read(connection) if connection else []:
            self._reader.limiter.wait_for(host, seconds)
        self._client = JsonClient(settings.fetch, self._reader.limiter)
        self._failures: list[str] = []  # of whole sources

    def run(self) -> Rows:
        try:
            return self._run()
        finally:
            if self._connection:
                asked = self._reader.limiter.backoffs().items()
                backoffs.record(self._connection, [backoffs.Backoff(*each, "Retry-After") for each in asked])

    def _run(self) -> Rows:
        self._check_named()
        accepted = [Candidate(url, _ACCEPTED, "named with --accept") for url in self._options.accept]
        candidates = self._select(seed_candidates.in_turn(self._sources()))
        if self._failures and not candidates and not accepted:
            raise InputError(" ".join(self._failures))
        for failure in self._failures:
            warn(failure)
        rows = self._judge([*accepted, *candidates])
        if added := {row["url"]: row["title"] for row in rows if row["added"]}:
            seed_lists.add_seeds(self._folder, self._domain.name, added)
        return rows

    def _check_named(self) -> None:
        options = self._options
        for url in filter(None, [options.searxng, options.mediawiki, *options.forward, *options.accept]):
            if (reason := refusal(self._scope, url)) and (url != options.searxng or reason != PRIVATE_ADDRESS):
                raise InputError(f"{url} may not be requested: {reason}. Leave it out, or allow it again.")

    def _stored(self, url: str) -> _Page | None:
        page = neighbours.page(self._connection, url) if self._connection else None
        return _Page(*page, True) if page else None

    def _sources(self) -> list[Iterable[Candidate]]:
        options = self._options
        if options.names_no_source:
            return [] if options.accept and not options.add else self._from_repository()
        sources: list[Iterable[Candidate]] = [*self._forward(), *self._stored_backlinks()]
        if options.searxng:
            search = Searxng(options.searxng, self._client).search
            results = seed_candidates.from_search("searxng", search, self._queries())
            sources.append(self._until_failure(f"SearXNG at {options.searxng}", results))
        if options.mediawiki:
            wiki = MediaWiki(options.mediawiki, self._client)
            asked = [seed_candidates.from_wiki_backlinks(wiki.backlinks, url, self._scorer) for url in options.backward]
            if options.queries or not options.backward:
                asked.append(seed_candidates.from_search("mediawiki", wiki.search, self._queries()))
            sources.append(self._until_failure(f"the wiki at {options.mediawiki}", seed_candidates.in_turn(asked)))
        return sources

    def _queries(self) -> list[str]:
        if queries := self._options.queries or seed_candidates.queries_for(self._domain):
            return queries
        raise InputError(f"The domain {self._domain.name} has no term to search for. Give --query WORDS.")

    def _until_failure(self, service: str, results: Iterable[Candidate]) -> Iterator[Candidate]:
        try:
            yield from results
        except ServiceError as error:
            self._failures.append(f"Cannot use {service}: {error}")

    def _forward(self) -> Iterator[list[Candidate]]:
        for url, page in self._reader.read(self._options.forward).items():
            if isinstance(page, FetchError):
                self._failures.append(f"{url}: cannot step forward from this URL: {page}. Check it.")
            elif page.document.nofollow:
                self._failures.append(f"{url}: this page asks that its links not be followed. Choose another.")
            else:
                linked = seed_candidates.from_page(url, self._linked(page), self._scorer)
                yield [candidate for candidate in linked if candidate.url != page.url]

    def _linked(self, page: _Page, *, only_untried: bool = False) -> Document:
        if not page.is_stored or not self._connection:
            return page.document
        links = neighbours.links(self._connection, page.url, only_untried=only_untried)
        return dataclasses.replace(page.document, links=links)

    def _stored_backlinks(self) -> Iterator[list[Candidate]]:
        most = self._options.max_pages + len(self._seeds) + len(self._rejected)
        for url in self._options.backward:
            pages = neighbours.backlinks(self._connection, url, self._domain.name, most) if self._connection else []
            if not pages and not self._options.mediawiki:
                warn(f"No stored page links to {url}. Add --mediawiki URL to ask a wiki which of its pages do.")
            yield [Candidate(page, "backlink", f"links to {url}") for page in pages]

    def _from_repository(self) -> list[Iterable[Candidate]]:
        name, advice = self._domain.name, "name a source: --searxng URL, --mediawiki URL or --forward URL"
        known = reports.limits(self._connection) if self._connection else {}
        if not self._connection or not known:
            raise InputError(f"There are no stored pages to look through. Run 'ontocrawl crawl', or {advice}.")
        if name not in known:
            raise InputError(f"The stored pages have no scores in {name}. Run 'ontocrawl rescore', or {advice}.")
        share = max(1, round(_STORED_SHARE * self._options.max_pages))
        citing = neighbours.citing(self._connection, name, _HUB_LINKS, _HUBS + share + len(self._seeds))
        if not citing:
            warn(f"No stored page links to a relevant page of {name}. Crawl further, or {advice}.")
        hubs, others = [page for page in citing if page.is_hub], [page for page in citing if not page.is_hub]
        # A young repository has few hubs, and the pages that come nearest to being one stand in.
        voters = [
            (hub, self._linked(page, only_untried=True))
            for hub in [*hubs, *others][:_HUBS]
            if (page := self._stored(hub.url)) and not page.document.nofollow
        ]
        stored = [[page for page in kind if page.url not in self._seeds] for kind in (hubs, others)]
        links = seed_candidates.from_hubs(voters, self._scorer)
        return [links, *(map(seed_candidates.from_citing, kind[:share]) for kind in stored)]

    def _select(self, offered: Iterable[Candidate]) -> list[Candidate]:
        """The first that may be fetched and are news to the curator."""
        chosen, seen = [], self._seeds | self._rejected | set(self._options.accept)
        refused: Counter[str] = Counter()
        for candidate in offered:
            if candidate.url in seen:
                continue
            seen.add(candidate.url)
            if reason := refusal(self._scope, candidate.url, is_link=candidate.is_link):
                refused[reason] += 1
                continue
            chosen.append(candidate)
            if len(chosen) == self._options.max_pages:
                break
        for reason, count in refused.items():
            warn(f"Left out {count} {'URL' if count == 1 else 'URLs'}: {reason}.")
        return chosen

    def _judge(self, candidates: Sequence[Candidate]) -> Rows:
        links = {candidate.url for candidate in candidates if candidate.is_link}
        pages = self._reader.read([candidate.url for candidate in candidates], links)
        rows, seen, contents = [], set(self._seeds), set()
        problems = defaultdict(list)
        for candidate in candidates:
            page, is_accepted = pages[candidate.url], candidate.source == _ACCEPTED
            if isinstance(page, FetchError):
                if is_accepted:
                    warn(f"{candidate.url} was not added: {page}.")
                else:
                    problems[str(page)].append(candidate.url)
                continue
            if is_accepted and self._seeds & {candidate.url, page.url}:
                warn(f"{candidate.url} is a seed already.")
                continue
            content = (page.document.title, page.document.main_text)
            if page.url in seen or (not is_accepted and (page.url in self._rejected or content in contents)):
                continue
            seen.add(page.url)
            contents.add(content)
            scores = self._scorer.score(page.document, page.url)
            verdict = (scores.rel_vals[0], self._domain.rel_lmt, scores.relevant[0])
            is_added = is_accepted or (self._options.add and scores.relevant[0])
            rows.append(
                (page.url, page.document.title, *verdict, page.is_stored, is_added, candidate.source, candidate.reason)
            )
        for problem, failed in problems.items():
            warn(f"{first_and_more(failed)} gave no page: {problem}.")
        return Rows(_COLUMNS, sorted(rows, key=lambda row: (not row[4], -row[2], row[0])))
