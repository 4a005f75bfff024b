"""Chooses the best pages of a domain or a concept, and describes them by their leading terms."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from crawler.core.errors import InputError, suggestion
from crawler.core.messages import count
from crawler.core.records import Document, Domain, Tables
from crawler.core.results import Rows
from crawler.scoring.matcher import Matcher
from crawler.store.repository import analyses, collections, versions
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
    concept: str | None  # as the weight table spells it
    description: str
    terms: Rows  # the leading ones: term, pages
    pages: Rows  # the best first
    candidates: int  # the pages that they were chosen from
    version: int  # of the tables
    made_at: datetime


def collect(connection: Connection, name: str, concept: str | None, size: int) -> Collection:
    """`name` is a domain in force. It uses the stored PageRanks, as old as they may be."""
    with snapshot(connection):
        domains = versions.domains_in_force(connection)
        place = [each.name for each in domains].index(name)
        tables, first_id = domains[place].tables, versions.first_term_ids(domains)[place]
        matcher = Matcher([tables])
        concept = None if concept is None else _term_for(concept, domains[place], matcher)
        kinds = set() if concept is None else _with_kinds(concept, tables)
        focus = {number for number, term in enumerate(tables.terms) if term.term in kinds}
        candidates = collections.candidates(connection, name, [first_id + number for number in focus] or None)
        ids = _best(candidates, size)
        chosen = collections.pages(connection, name, ids)
        documents = analyses.openings(connection, ids, _CHARACTERS)
        version, now = collections.moment(connection)

    contributions = [_contributions(page, tables, first_id) for page in chosen]
    rows = []
    for page, document, own in zip(chosen, documents, contributions, strict=True):
        terms = sorted(own, key=lambda term: (term not in kinds, -own[term], term))[:_PAGE_TERMS]
        title, excerpt = _shortened(document.title, _TITLE), _excerpt(document, matcher, focus)
        rows.append((page.url, page.host, title, page.rel_val, terms, excerpt, page.fetched_at))
    pages, leading = Rows(_PAGE_COLUMNS, rows), _leading_terms(contributions, kinds)
    description = _description(name, concept, kinds, pages, len(candidates), [row["term"] for row in leading])
    return Collection(name, concept, description, leading, pages, len(candidates), version, now)


def _term_for(concept: str, domain: Domain, matcher: Matcher) -> str:
    """A concept may be named by a synonym, in the plural, or in any case."""
    tables, typed = domain.tables, words.tidy(concept)
    for spelling in (typed, typed.upper()):
        folded = words.fold(spelling)
        for hit, end in matcher.find_with_ends(folded):
            if hit.start == 0 and not folded[end:].strip():
                return tables.terms[hit.term].term
    hint = suggestion(typed[:80], (term.term for term in tables.terms))
    if len(hint) > 200:
        hint = "The view weight_table lists its terms."
    raise InputError(f"'{typed[:80]}' is neither a term nor a synonym of {domain.name}. {hint}")


def _with_kinds(concept: str, tables: Tables) -> set[str]:
    found, newest = {concept}, {concept}
    while newest := {term for term, broader in tables.hierarchy if broader in newest} - found:
        found |= newest
    return found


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


def _contributions(page: collections.ChosenPage, tables: Tables, first_id: int) -> dict[str, float]:
    """Of the domain's terms that speak for the page."""
    hits = (
        (tables.terms[term_id - first_id], strength)
        for term_id, strength in zip(page.term_ids, page.strengths, strict=True)
        if 0 <= term_id - first_id < len(tables.terms)
    )
    return {term.term: term.weight * strength for term, strength in hits if term.weight * strength > 0}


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


def _excerpt(document: Document, matcher: Matcher, focus: set[int]) -> str:
    """From the first paragraph that names the concept or, without one, any term."""
    lines = document.main_text.split("\n")
    prose = [line for line in lines if len(line) >= _PROSE] or [" ".join(lines)]
    prose.sort(key=lambda line: not line.endswith((".", "!", "?", "。")))  # tables and captions last

    def is_on_subject(text: str) -> bool:
        return any(not focus or hit.term in focus for hit, _ in matcher.find_with_ends(words.fold(text)))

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
    own = [term for term in terms if term in kinds and term != concept]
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
