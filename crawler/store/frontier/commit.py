"""A batch as the arguments of the SQL that commits it. Each list of rows is passed as parallel arrays, by name."""

import time
from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter
from typing import Any

from crawler.core.urls import classify_host, host_of, key_of
from crawler.store.frontier.batch import Batch
from crawler.web.fetch.responses import MAX_REDIRECTS

Arguments = dict[str, Any]


def bulk_queries(batch: Batch) -> Iterator[tuple[str, Arguments]]:
    """The queries in session.sql that need no lock, in order."""
    if changed := [batch.outcomes[revisit.url] for revisit in batch.revisits if revisit.has_changed]:
        reasons = [None if each.state == "fetched" else each.reason or each.state for each in changed]
        yield "archive_pages", {"ids": _keys(each.url for each in changed), "reasons": reasons}
    if amended := batch.amendments:
        renewed = _keys(url for url, amendment in amended.items() if amendment.has_new_record)
        yield "clear_amended", {"ids": _keys(amended), "renewed": renewed}
    if batch.unarchivable:
        yield "drop_old_responses", {"ids": _keys(batch.unarchivable)}
    if urls := sorted(batch.pages, key=key_of):  # in one order for all workers, against deadlocks
        pages, scores = zip(*(batch.pages[url] for url in urls), strict=True)
        columns = {name: list(map(attrgetter(name), rows)) for rows in (pages, scores) for name in rows[0]._fields}
        yield "store_pages", {"id": _keys(urls), "host_id": _host_keys(urls), "amended": _keys(amended), **columns}
    if batch.findings:
        yield "store_findings", {"ids": _keys(batch.findings), "findings": list(batch.findings.values())}
    if batch.responses:
        yield "store_responses", {"ids": _keys(batch.responses), "messages": list(batch.responses.values())}


def hosts_in(batch: Batch) -> set[str]:
    return set(map(host_of, [*batch.links, *(each.target for each in batch.redirects), *batch.outcomes, *batch.robots]))


def opening_calls(
    batch: Batch, worker: int, new_hosts: Collection[str], topic: str | None
) -> Iterator[tuple[str, Arguments]]:
    """The SQL functions that run before the frontier lock, in order. With a `topic`, new pages are announced there."""
    if roots := [each.url for each in batch.captures if each.is_page]:
        yield "add_roots", {"ids": _keys(roots)}  # it keeps all other workers out, so it cannot come after enter()
    yield "enter", {"worker": worker}
    if pairs := [(url, target) for url, targets in batch.listings.items() for target in targets]:
        yield "add_listings", {"ids": _keys(url for url, _ in pairs), "target_ids": _keys(url for _, url in pairs)}
    if hosts := list(new_hosts):
        classes = _arrays(list(map(classify_host, hosts)), extensions="extension", suffixes="suffix")
        yield "add_hosts", {"ids": _keys(hosts), "hosts": hosts, **classes}
    if batch.pages and topic:
        yield "announce", {"ids": _keys(batch.pages), "channel": topic}


def locked_calls(batch: Batch, worker: int) -> Iterator[tuple[str, Arguments]]:
    """Those that need the lock, in order. If there is an add_links(), it comes first, and takes the lock midway."""
    yield from _link_calls(batch)
    if robots := batch.robots:
        files = _arrays(robots.values(), bodies="body", problems="problem", crawl_delays="crawl_delay")
        files |= _arrays(robots.values(), failure_counts="failures", most="max_failures", answer_kinds="answer_kind")
        yield "save_robots", {"origins": list(robots), "host_ids": _host_keys(robots), **files}
    yield from _revisit_calls(batch, worker)
    yield from _outcome_calls(batch, worker)
    yield from _capture_calls(batch)
    if wave := [url for url in batch.outcomes if url not in batch.pages and url not in batch.listings]:
        yield "propagate_paths", {"wave": _keys(wave)}  # add_links() has seen to the others
    if reports := batch.hosts.values():
        now = time.monotonic()
        slots = _arrays(reports, have_started="has_started", ended="ended", backoff_reasons="backoff_reason")
        answers = _arrays(reports, have_answered="has_answered", failure_counts="failures")
        waits = [max(0.0, report.ready_at - now) for report in reports]
        yield "report_hosts", {"worker": worker, "ids": _keys(batch.hosts), "waits": waits, **slots, **answers}
    if batch.has_answer or batch.offline_cause:
        yield "report_connectivity", {"has_answer": batch.has_answer, "cause": batch.offline_cause}


def _revisit_calls(batch: Batch, worker: int) -> Iterator[tuple[str, Arguments]]:
    if revisits := batch.revisits:
        found = _arrays(revisits, have_changed="has_changed", failures="failure")
        found |= _arrays(revisits, etags="etag", modified_dates="last_modified")
        yield "revisit", {"worker": worker, "ids": _keys(each.url for each in revisits), **found}
    if amended := batch.amendments:
        found = _arrays([each.outcome for each in amended.values()], reasons="reason", digests="digest")
        found |= _arrays([each.outcome for each in amended.values()], etags="etag", modified_dates="last_modified")
        rewritten = _keys(url for url, amendment in amended.items() if amendment.has_other_main_text)
        yield "amend_urls", {"ids": _keys(amended), "rewritten": rewritten, **found}
    if suspects := batch.suspects:
        urls = [each.url for each in suspects]
        found = _arrays(suspects, problems="problem", text_hashes="text_hash", old_text_hashes="old_text_hash")
        found |= _arrays(suspects, wordings="wording", old_wordings="old_wording")
        found |= _arrays(suspects, final_urls="final_url", first_statuses="first_status", messages="message")
        yield "hold", {"worker": worker, "ids": _keys(urls), "host_ids": _host_keys(urls), **found}


def _outcome_calls(batch: Batch, worker: int) -> Iterator[tuple[str, Arguments]]:
    if outcomes := batch.outcomes.values():
        found = _arrays(outcomes, states="state", reasons="reason", statuses="status", were_tried="tried")
        found |= _arrays(outcomes, digests="digest", etags="etag", modified_dates="last_modified")
        yield "finish_urls", {"worker": worker, **_addresses(batch.outcomes), **found}
    if redirects := batch.redirects:
        targets = [each.target for each in redirects]
        found = _arrays(redirects, refusals="refusal", domain_ids="domain", hop_counts="hops", notes="note")
        found |= {"target_ids": _keys(targets), "target_urls": targets, "host_ids": _host_keys(targets)}
        yield "redirect", {"ids": _keys(each.url for each in redirects), "max_hops": MAX_REDIRECTS, **found}
    if requeued := batch.requeued:
        found = _arrays(requeued, waits="wait", reasons="reason", statuses="status")
        yield "requeue", {"ids": _keys(each.url for each in requeued), **found}


def _capture_calls(batch: Batch) -> Iterator[tuple[str, Arguments]]:
    if captures := batch.captures:
        taken = _arrays(captures, precedences="precedence", are_pages="is_page", are_dropped="is_dropped")
        moments = [each.captured_at.isoformat() for each in captures]
        yield "add_captures", {"ids": _keys(each.url for each in captures), "moments": moments, **taken}


def _link_calls(batch: Batch) -> Iterator[tuple[str, Arguments]]:
    targets = {each.target: each.refusal for each in batch.redirects if each.hops <= MAX_REDIRECTS}
    unranked = targets | dict.fromkeys(batch.outcomes)
    links = {url: evidence for url, evidence in batch.links.items() if url not in unranked}
    own = [*unranked, *(each.url for rows in (batch.requeued, batch.revisits, batch.suspects) for each in rows)]
    if links or own or batch.reranked:
        found = _arrays(links.values(), domain_ids="domain", priorities="priority", doubts="doubt", notes="note")
        found["refusals"] = [*(each.refusal for each in links.values()), *unranked.values()]
        found |= {"reranked": _keys(batch.reranked), "new_priorities": list(batch.reranked.values())}
        found |= {"pools_evidence": batch.pools_evidence, "own": _keys(own)}
        found["pages"] = _keys([*batch.pages, *batch.listings])
        yield "add_links", {**_addresses([*links, *unranked]), **found}


def _arrays(rows: Collection[object], **fields: str) -> Arguments:
    """For each argument, that field of every row."""
    return {argument: list(map(attrgetter(field), rows)) for argument, field in fields.items()}


def _addresses(urls: Collection[str]) -> Arguments:
    return {"ids": _keys(urls), "urls": list(urls), "host_ids": _host_keys(urls)}


def _keys(names: Iterable[str]) -> list[int]:
    return list(map(key_of, names))


def _host_keys(urls: Iterable[str]) -> list[int]:
    return _keys(map(host_of, urls))
