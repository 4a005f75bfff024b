"""`explain`: why a page stands where it does, or why a URL was never fetched."""

import itertools

from crawler.commands.arguments import known_spelling
from crawler.commands.workspace import Workspace
from crawler.core import urls
from crawler.core.messages import some
from crawler.core.records import STEP, Document
from crawler.core.results import DomainReasons, Explanation, Match, MeaningReasons, TermReasons
from crawler.inputs.scope import Scope
from crawler.inputs.settings import Settings, read_settings
from crawler.scoring.meaning import languages_of
from crawler.scoring.scorer import Scorer
from crawler.scoring.spans import spans_in
from crawler.store.frontier import site_searches
from crawler.store.repository import lookup, takedowns, versions
from crawler.store.repository.reports import SHOWN_STATES, snapshot
from crawler.store.server.database import Connection
from crawler.text.vectors import tokens_of
from crawler.text.words import written_tokens

MOST_MATCHES = 5  # for each term
_MOST_QUERIES = 3
_CONTEXT = 45
_MOST_CHARACTERS = 200_000  # in which the spellings of the telling words are sought


def explain(workspace: Workspace, url: str) -> Explanation:
    settings = read_settings(workspace.path)
    with workspace.database().open() as connection, snapshot(connection, reads_frontier=True):
        return explain_url(connection, url, settings)


def explain_url(connection: Connection, text: str, settings: Settings, *, with_matches: bool = True) -> Explanation:
    asked = known_spelling(connection, text)
    url = lookup.final_url(connection, asked)
    source = asked if asked != url else None
    known = lookup.known_url(connection, url)
    if (known is None or known.state == "out_of_scope") and (sent := site_searches.queries_sent_to(connection, url)):
        why = f"It is no page: it is result page {sent[0].page} of the site's search for '{sent[0].query}'."
        return Explanation(url, "fetched", why, source, None, [], [])
    if known is None:
        why = "No stored page links to it, and it is no seed."
        scope = Scope(settings.crawl, (), allow_private=True).without(takedowns.forgotten(connection))
        if refusal := scope.refusal(url):
            why += f" It would be skipped: {refusal}."
        return Explanation(url, "unknown", why, None, None, [], [])
    state = SHOWN_STATES.get(known.state, known.state)
    if state == "queued" and not known.is_reached:
        state = "parked"
    page = next(lookup.documents(connection, [urls.key_of(url)]), None)
    domains = _domains(connection, url, page[2], with_matches) if page else []
    why = _verdict(connection, known, domains) if page else _why_no_page(connection, known, state)
    path = lookup.path(connection, url)
    start = path[0].url if path else url
    if queries := list(dict.fromkeys(each.query for each in site_searches.queries_that_found(connection, start))):
        named = some(queries, _MOST_QUERIES)
        why += f" {'It' if start == url else 'The first page of its path'} was found by a site search for {named}."
    return Explanation(url, state, why, source, page and page[2].title, path, domains, queries)


def _verdict(connection: Connection, known: lookup.KnownUrl, domains: list[DomainReasons]) -> str:
    if not known.is_reached:
        return f"It is stored, but no longer reached. {_why_not_followed(connection, known.url)}"
    if members := [each.domain for each in domains if each.relevant and not each.excluded]:
        return f"It is in the repository of {', '.join(members)}."
    if any(each.relevant for each in domains):
        return "It is relevant, but left out of the repository."
    level, tolerance = (known.parent_level or 0) + 1, lookup.rules(connection).tolerance
    side = "within" if _steps(level, known.cost) <= tolerance else "beyond"
    if known.cost is not None:
        return f"It is relevant to no domain. It has {_tunnel(level, known.cost)}, {side} the tolerance of {tolerance}."
    return f"It is relevant to no domain. Its level, {level}, is {side} the tolerance of {tolerance}."


def _steps(level: int, cost: int | None) -> float:
    """What counts against the tolerance."""
    return level if cost is None else cost / STEP


def _tunnel(level: int, cost: int | None) -> str:
    return f"level {level}" + ("" if cost is None else f" and an adaptive tunnelling cost of {cost / STEP:g}")


def _why_no_page(connection: Connection, known: lookup.KnownUrl, state: str) -> str:
    if state == "parked":
        return f"It has not been fetched. {_why_not_followed(connection, known.url)}"
    if state == "queued":
        wait = f" Its host is ready in {seconds:,.0f} s." if (seconds := known.wait.total_seconds()) >= 1 else ""
        retry = f" The last attempt met: {known.reason}." if known.reason else ""
        return f"It is in the frontier, and the crawl has not got to it yet.{retry}{wait}"
    if state == "failed":
        return f"It failed: {known.reason}. crawl --retry-failed tries it again."
    return f"It is no page: it {known.reason}." if state == "fetched" else f"It was skipped: {known.reason}."


def _why_not_followed(connection: Connection, url: str) -> str:
    (linker, has_read_all), rules = lookup.best_linker(connection, url), lookup.rules(connection)
    if linker is None and has_read_all:
        return "No stored page links to it, and it is no seed."
    if linker is None:
        return (
            f"It is no seed, and none of the {lookup.MOST_LINKERS:,} likeliest pages links to it. "
            "The SQL view links covers every page."
        )
    if linker.depth is None or linker.level is None:
        obstacle = "is itself no longer reached"
    elif linker.nofollow:
        obstacle = "says nofollow"
    elif _steps(linker.level, linker.cost) > rules.tolerance:
        obstacle = f"has {_tunnel(linker.level, linker.cost)}, beyond the tolerance of {rules.tolerance}"
    else:
        obstacle = f"has depth {linker.depth}, and max_depth is {rules.max_depth}"
    return f"{'The best' if has_read_all else 'A'} page that links to it, {linker.url}, {obstacle}."


def _domains(connection: Connection, url: str, document: Document, with_matches: bool) -> list[DomainReasons]:
    domains, stored_scores = versions.domains_in_force(connection), lookup.scores(connection, url)
    scorer, parts, reasons = Scorer(domains), lookup.parts(connection, url), []
    matches = _matches(document, scorer) if with_matches else {}
    meanings = _meanings(scorer, document)
    for place, domain in enumerate(domains):
        terms = [
            TermReasons(term, weight, occurrences, round(adds, 9) + 0.0, matches.get((place, term), []))
            for name, term, weight, occurrences, adds in parts
            if name == domain.name
        ]
        terms.sort(key=lambda term: (-abs(term.contribution), term.term))
        score = stored_scores[domain.name]
        reasons.append(DomainReasons(*score[:6], _why(score), terms, meanings.get(place)))
    return sorted(reasons, key=lambda each: (not each.relevant, -each.rel_val / max(each.rel_lmt, 1e-9)))


def _meanings(scorer: Scorer, document: Document) -> dict[int, MeaningReasons]:
    """By the place of each domain that uses meaning."""
    if not scorer.subjects:
        return {}
    layout, found = scorer.lay_out(document), {}
    summaries = scorer.summaries(layout)
    trusts = dict(zip(languages_of(scorer.domains), summaries["trust"][0], strict=True))
    effect = scorer.subjects.effect(summaries)
    written = written_tokens(f"{document.title}\n{document.main_text}"[:_MOST_CHARACTERS])
    spellings = {"".join(tokens_of(word)): word for word in dict.fromkeys(reversed(written))}
    for place, subject in scorer.subjects.items():
        fit, factor, contribution = (each[0, place].item() for each in effect)
        tokens = subject.telling_words(layout.page_words[subject.meaning.language]) if contribution else []
        words = [spellings.get(token, token) for token in tokens]
        fit = round(fit, 3) if trusts[subject.meaning.language] else None
        found[place] = MeaningReasons(fit, factor, round(contribution, 9), words)
    return found


def _why(score: lookup.StoredScore) -> str:
    if score.copy_kept:
        return f"relevant, but a duplicate of {score.copy_kept}"
    if score.excluded:
        return f"relevant, but {'excluded by the curator' if score.excluded == 'curator' else score.excluded}"
    if score.relevant:
        return "in the repository"
    return "above the limit, but of another extension" if score.rel_val > score.rel_lmt else "not above the limit"


def _matches(document: Document, scorer: Scorer) -> dict[tuple[int, str], list[Match]]:
    """The first few of each term, those in boilerplate last."""
    lines = list(enumerate(document.text.split("\n")))
    menus = document.boilerplate if len(document.boilerplate) < len(lines) else frozenset()  # as for main text
    found: dict[tuple[int, str], list[Match]] = {}
    for place, line in itertools.chain(
        [("title", document.title)],
        (("text", line) for number, line in lines if number not in menus),
        (("boilerplate", line) for number, line in lines if number in menus),
    ):
        for domain, term, start, end in spans_in(line, scorer.matcher):
            matches = found.setdefault((domain, scorer.domains[domain].tables.terms[term].term), [])
            if len(matches) < MOST_MATCHES:
                before, after = line[max(0, start - _CONTEXT) : start], line[end : end + _CONTEXT]
                before = "…" + before.split(" ", 1)[-1] if start > _CONTEXT else before
                after = after.rsplit(" ", 1)[0] + "…" if end + _CONTEXT < len(line) else after
                matches.append(Match(before, line[start:end], after, place))
    return found
