"""A process that puts captures through the steps of a fetched page, and commits them. It has no HTTP client.

Its parent writes one line of JSON to standard input, and then pickled lists of tasks. It answers each with their fates,
and says first that it is ready. It ends when its input does.
"""

import asyncio
import json
import os
import pickle
import sys
from dataclasses import replace
from typing import IO, Any

from crawler.core.errors import OntocrawlError
from crawler.engine.importing.tasks import Task
from crawler.engine.worker.extractor import Extractor, join_remarks
from crawler.engine.worker.fetcher import Answer
from crawler.engine.worker.link_ranker import LinkRanker
from crawler.engine.worker.page_reader import PageReader
from crawler.engine.worker.process import log_to, pace_collections
from crawler.engine.worker.results import Failed, Fetched, Redirected, Result, Unchanged, add_result
from crawler.engine.worker.rules import read_rules
from crawler.engine.worker.watchdog import Watchdog
from crawler.store.frontier import imports
from crawler.store.frontier.batch import MAX_ATTEMPTS, Batch, Capture, LeasedUrl
from crawler.store.frontier.imports import TRUNCATED, LastVisit
from crawler.store.frontier.session import open_session
from crawler.store.server.database import Address
from crawler.web.archives.captures import completed, parse_response
from crawler.web.fetch.content_coding import MAX_BODY_BYTES, TOO_LARGE

_AT_ONCE = 16  # pages that take each step together, as those of a crawl do


async def _work(config: dict[str, Any], tasks: IO[bytes], answers: IO[bytes]) -> None:
    address, worker = Address(config["url"], config["schema"]), config["worker"]
    rules = read_rules(address, worker, proxy="")
    watchdog = Watchdog(config["status_file"], rules.fetch.timeout)
    async with open_session(address, worker, shares_pages=False) as session:
        ranker = LinkRanker(rules.scope, rules.scorer, rules.strategy, rules.blend)
        extractor = Extractor(None, watchdog, reads_sitemaps=False)  # what an archived feed lists is no seed
        keeps = (rules.crawl.keep_responses, not config["only_relevant"])
        reader = PageReader(extractor, rules.scorer, ranker, session, rules.scope, watchdog, *keeps)
        pace_collections()
        fates: dict[int, str] = {}
        while True:
            pickle.dump(fates, answers)
            answers.flush()
            batch, given, fates = Batch(rules.strategy.pools_evidence), pickle.load(tasks), {}
            for group in (given[start : start + _AT_ONCE] for start in range(0, len(given), _AT_ONCE)):
                found = await asyncio.gather(*(_take(task, reader, batch) for task in group))
                fates.update(zip((task.due.place for task in group), found, strict=True))
            if batch.outcomes:
                batch.reranked = rules.strategy.rerank()
            await session.commit_and_lease(batch, wanted_urls=0, wanted_hosts=())


async def _take(task: Task, reader: PageReader, batch: Batch) -> str:
    """Adds what the capture gives to the batch, and returns its fate. A failure leaves no trace in the repository."""
    due, last = task.due, task.last_visit
    leased = _as_lease(due.url, last)
    try:
        result = await _read(task, leased, reader)
    except OntocrawlError:
        raise
    except Exception as error:
        result = reader.fail_for_bug(leased, error)

    match result:
        case Fetched():
            fate, result = imports.UNCHANGED if result.amendment else imports.PAGE, _as_imported(result, task)
        case Unchanged():
            fate = imports.UNCHANGED
        case Redirected():
            fate = imports.REDIRECT
        case Failed(reason=imports.NOT_RELEVANT):
            batch.captures.append(Capture(due.url, due.captured_at, due.precedence, False, True))
            return imports.NOT_RELEVANT
        case Failed():
            return result.reason
        case _:
            raise AssertionError(f"no capture gives {result}")
    add_result(batch, leased, result)
    batch.captures.append(Capture(due.url, due.captured_at, due.precedence, fate != imports.REDIRECT, False))
    return fate


async def _read(task: Task, leased: LeasedUrl, reader: PageReader) -> Result:
    async def reservations(_: str) -> frozenset[str]:
        return task.reservations

    due = task.due
    with reader.watchdog.reading(due.url):
        if not (response := parse_response(due.url, task.message)):
            return Failed(due.url, "no HTTP response")
        if due.source != imports.NO_SOURCE:
            response = completed(response, due.message, is_truncated=due.is_truncated)
    if len(response.body) > MAX_BODY_BYTES:
        return Failed(due.url, TOO_LARGE)
    return await reader.read(leased, Answer(response, response.status), reservations)


def _as_lease(url: str, last: LastVisit) -> LeasedUrl:
    """As for a seed. Where something is stored, as for a revisit that no outage puts in doubt."""
    return LeasedUrl(
        url,
        depth=0,
        parent_level=0,
        domain=0,
        note=0.0,
        attempts=MAX_ATTEMPTS - 1,
        redirects=0,
        delay=0.0,
        is_from_repeat=False,
        last_state=last.state,
        digest=last.digest,
        etag=None,
        last_modified=None,
        lacks_response=False,
        is_released=True,
        directives=None,
        is_outdated=False,
    )


def _as_imported(page: Fetched, task: Task) -> Fetched:
    outcome = page.outcome._replace(tried=task.last_visit.was_tried)  # max_pages counts requests
    if task.due.is_truncated:  # a refresh is to fetch all of it, and no export may pass it off as whole
        outcome = outcome._replace(reason=join_remarks(TRUNCATED, outcome.reason), etag=None, last_modified=None)
        page = replace(page, page=page.page._replace(response=None))
    # An amended page takes the capture's time, so it takes its response too.
    amendment = page.amendment and page.amendment._replace(outcome=outcome, has_new_record=True)
    return replace(page, outcome=outcome, amendment=amendment)


def main() -> None:
    tasks, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a strategy prints is no answer
    config = json.loads(tasks.readline())
    log_to(config["log"])
    try:
        asyncio.run(_work(config, tasks, answers))
    except OntocrawlError as error:
        pickle.dump(str(error), answers)
        answers.flush()
    except EOFError:
        pass


if __name__ == "__main__":
    main()
