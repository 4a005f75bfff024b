"""Chooses the best pages of a domain or a concept, and describes them by their leading terms."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from crawler.core.messages import count
from crawler.core.records import Document, Domain, Term
from crawler.core.results import Rows
from crawler.scoring.matcher import Matcher
from crawler.store.repository import analyses, collections, concepts, search_index, versions
from crawler.store.repository.reports import snapshot
from crawler.store.server.database import Connection
from crawler.text import words
from crawler.web.extract.fingerprints import NEAR, distance

SIZES = range(20, 51)

_LINK_POWER = 0.1  # ten times the PageRank is worth a quarter more match
_LEADING_TERMS, _PAGE_TERMS = 12, 5
_CHARACTERS, _PROSE, _EXCERPT, _TITLE = 50_000, 80, 280, 200
_PAGE_COLUMNS = ["url", "host", "title", "rel_val", "terms", "excerpt", "fetched_at"]


@dataclass(frozen=True)
class Collection:
    domain: str
    concept: str | None  # its label
    description: str
    terms: Rows  # the leading ones: term, pages
    pages: Rows  # the best first
    candidates: int  # the pages that they were chosen from
    version: int  # of the tables
    made_at: datetime


class _Subject:
    """The terms that a collection goes by: its domain's, and a concept's, which may be of another domain."""

    def __init__(self, domains: Sequence[Domain], name: str, focus_ids: Sequence[int]) -> None:
        self._focus = set(focus_ids)
        self._terms: dict[int, Term] = {}
        self._first_ids, tables = [], []
        for domain, first_id in zip(domains, versions.first_term_ids(domains), strict=False):
            terms = enumerate(domain.tables.terms, first_id)
            wanted = {term_id: term for term_id, term in terms if domain.name == name or term_id in self._focus}
            self._terms |= wanted
            if not self._focus.isdisjoint(wanted) or (wanted and not self._focus):
                self._first_ids.append(first_id)
                tables.append(domain.tables)
        self._matcher = Matcher(tables)
        self.kinds = {self._terms[term_id].term for term_id in self._focus}

    def is_in(self, text: str) -> bool:
        """Whether the text names the concept or, without one, any term."""
        hits = self._matcher.find_with_ends(words.Folded(text))
        return any(not self._focus or self._first_ids[hit.domain] + hit.term in self._focus for hit, _ in hits)

    def contributions(self, page: collections.ChosenPage) -> dict[str, float]:
        """Of the terms that speak for the page."""
        hits = zip(map(self._terms.get, page.term_ids), page.strengths, strict=True)
        return {term.term: term.weight * strength for term, strength in hits if term and term.weight * strength > 0}


def collect(connection: Connection, name: str, concept: str | None, size: int) -> Collection:
    """`name` is a domain in force. It uses the stored PageRanks, as old as they may be."""
    if concept is not None:
        search_index.update_names(connection)
    with snapshot(connection):
        focus = None if concept is None else concepts.focus(connection, concept, name)
        subject = _Subject(versions.domains_in_force(connection), name, focus.term_ids if focus else [])
        candidates = collections.candidates(connection, name, focus.term_ids if focus else None)
        ids = _best(candidates, size)
        chosen = collections.pages(connection, name, ids)
        documents = analyses.openings(connection, ids, _CHARACTERS)
        version, now = collections.moment(connection)

    concept, kinds = focus.label if focus else None, subject.kinds
    contributions = list(map(subject.contributions, chosen))
    rows = []
    for page, document, own in zip(chosen, documents, contributions, strict=True):
        terms = sorted(own, key=lambda term: (term not in kinds, -own[term], term))[:_PAGE_TERMS]
        title, excerpt = _shortened(document.title, _TITLE), _excerpt(document, subject.is_in)
        rows.append((page.url, page.host, title, page.rel_val, terms, excerpt, page.fetched_at))
    pages, leading = Rows(_PAGE_COLUMNS, rows), _leading_terms(contributions, kinds)
    named = [row["term"] for row in leading if not focus or row["term"] not in focus.own_terms]
    description = _description(name, concept, kinds, pages, len(candidates), named)
    return Collection(name, concept, description, leading, pages, len(candidates), version, now)


def _best(candidates: Sequence[collections.Candidate], size: int) -> list[int]:
    """Of pages that are nearly the same, only the best."""
    ids: list[int] = []
    taken: list[int] = []
    for page in sorted(candidates, key=lambda page: -page.match * page.relative_rank**_LINK_POWER):
        if page.fingerprint is not None:
            if any(distance(page.fingerprint, other) <= NEAR for other in taken):
                continue
            taken.append(page.fingerprint)
        ids.append(page.id)
        if len(ids) == size:
            break
    return ids


def _leading_terms(contributions: Sequence[Mapping[str, float]], kinds: set[str]) -> Rows:
    """Each page has one vote, shared among its terms. A concept's own come first, in up to half the places."""
    votes: defaultdict[str, float] = defaultdict(float)
    for page in contributions:
        total = sum(page.values())
        for term, contribution in page.items():
            votes[term] += contribution / total
    ranked = sorted(votes, key=lambda term: (-votes[term], term))
    own = [term for term in ranked if term in kinds][: _LEADING_TERMS // 2]
    leading = list(dict.fromkeys(own + ranked))[:_LEADING_TERMS]
    return Rows(["term", "pages"], [(term, sum(term in page for page in contributions)) for term in leading])


def _excerpt(document: Document, is_on_subject: Callable[[str], bool]) -> str:
    """From the first paragraph that names the concept or, without one, any term."""
    lines = document.main_text.split("\n")
    prose = [line for line in lines if len(line) >= _PROSE] or [" ".join(lines)]
    prose.sort(key=lambda line: not line.endswith((".", "!", "?", "。")))  # tables and captions last

    paragraph = next(filter(is_on_subject, prose), prose[0])
    if not is_on_subject(paragraph[:_EXCERPT]):
        sentences = re.split(r"(?<=[.!?]) ", paragraph)
        first = next((place for place, sentence in enumerate(sentences) if is_on_subject(sentence)), 0)
        paragraph = " ".join(sentences[first:])
    return _shortened(paragraph, _EXCERPT)


def _shortened(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    last_space = text.rfind(" ", length - 30, length)
    return text[: last_space if last_space > 0 else length].rstrip(",;:. ") + "…"


def _description(
    domain: str, concept: str | None, kinds: set[str], pages: Rows, candidates: int, terms: Sequence[str]
) -> str:
    subject = domain.replace("_", " ") if concept is None else f"{concept} in {domain.replace('_', ' ')}"
    if not pages:
        return f"The repository has no page on {subject}."
    sites = len({page["host"] for page in pages})
    text = f"{count(len(pages), 'page')} on {subject}, from {count(sites, 'site')}"
    text += f", chosen from {candidates:,}." if candidates > len(pages) else "."
    own = [term for term in terms if term in kinds]
    others = [term for term in terms if term not in kinds]
    if own:
        text += f" The collection takes in {_listed(own)}."
    if others:
        text += f" It {'deals mainly' if concept is None else 'also deals'} with {_listed(others[:4])}."
    if others[4:] and concept is None:
        text += f" It also covers {_listed(others[4:9])}."
    return text


def _listed(terms: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(terms[:-1]), terms[-1]]))
