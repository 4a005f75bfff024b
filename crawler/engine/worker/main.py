"""A worker process: reads its settings from the database, puts its parts together and runs its loop.

Its parent writes one line of JSON to standard input, and later a second line to ask for a stop. If the input
just ends, the parent has died, and the worker stops at once. A fatal error is written to standard output, and
warnings to a file that the parent has open.
"""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from crawler.core.errors import OntocrawlError
from crawler.engine.worker.connectivity import ConnectivityCheck
from crawler.engine.worker.downloader import Downloader
from crawler.engine.worker.extractor import Extractor
from crawler.engine.worker.fetcher import Fetcher
from crawler.engine.worker.heartbeat import FencedClient, Heartbeat
from crawler.engine.worker.host_slots import HostSlots
from crawler.engine.worker.link_ranker import LinkRanker
from crawler.engine.worker.loop import Worker
from crawler.engine.worker.page_reader import PageReader
from crawler.engine.worker.pipeline import PagePipeline
from crawler.engine.worker.process import log_to, pace_collections
from crawler.engine.worker.renderer import Renderer
from crawler.engine.worker.robots_cache import RobotsCache
from crawler.engine.worker.rules import read_rules
from crawler.engine.worker.site_search import SiteSearchReader
from crawler.engine.worker.watchdog import Watchdog
from crawler.inputs.settings import stop_grace
from crawler.store.frontier.remote_workers import RemoteAddress
from crawler.store.frontier.session import WorkerExpiredError, open_session
from crawler.store.server.database import Address, ConnectionLostError
from crawler.web.fetch.browser import Browser
from crawler.web.fetch.client import user_agent


async def _work(address: Address, worker_id: int, proxy: str, status_file: int) -> None:
    crawl, fetch, render, scope, scorer, strategy, blend = read_rules(address, worker_id, proxy)
    # Names are looked up in these threads. With the default few, some slow lookups would hold up every host.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(fetch.concurrency + 8))
    heartbeat = Heartbeat()
    async with (
        open_session(address, worker_id, shares_pages=strategy.recalls != "nothing") as session,
        FencedClient(heartbeat, fetch, scope.may_be_private) as client,
        Browser(render, user_agent(fetch)) as browser,
    ):
        slots = HostSlots(changed := asyncio.Event())
        is_remote = isinstance(address, RemoteAddress)
        # One machine without the web would fail URLs that the others can reach, so it looks into every failure.
        connectivity = ConnectivityCheck(client, session, slots, scope, patience=1 if is_remote else 3)
        downloader = Downloader(client, slots, connectivity)
        robots = RobotsCache(downloader, session, slots, scope, connectivity)
        renderer = Renderer(render, browser, downloader, robots, scope)
        watchdog = Watchdog(status_file, fetch.timeout)
        fetcher = Fetcher(downloader, robots, renderer, session, scope, guards_traps=crawl.max_repeats > 0)
        extractor, ranker = Extractor(renderer, watchdog), LinkRanker(scope, scorer, strategy, blend)
        reader = PageReader(extractor, scorer, ranker, session, scope, watchdog, crawl.keep_responses)
        site_search = SiteSearchReader(crawl.search_hosts, fetcher, session, scope, watchdog)
        pipeline = PagePipeline(fetcher, reader, site_search, slots, connectivity)
        worker = Worker(
            session, pipeline, strategy, slots, robots, connectivity, heartbeat, changed, fetch.concurrency, is_remote
        )

        def heed_parent() -> None:
            if os.read(0, 1):
                worker.stop(stop_grace(fetch, render))
            else:
                asyncio.get_running_loop().remove_reader(0)
                worker.stop(0)

        asyncio.get_running_loop().add_reader(0, heed_parent)
        pace_collections()
        await worker.run(watchdog.beat)


def main() -> int:
    with open(0, "rb", buffering=0, closefd=False) as unbuffered:  # a buffer would swallow the second line
        line = unbuffered.readline()
    if not line:
        return 1
    config = json.loads(line)
    to_parent = os.dup(1)
    os.dup2(2, 1)  # what a strategy prints is no fatal error, and must not fill the pipe
    log_to(config["log"])
    url, schema, worker = config["url"], config["schema"], config["worker"]
    address = RemoteAddress(url, schema, worker) if config["is_remote"] else Address(url, schema)
    try:
        # Not asyncio.run(), which would wait for DNS lookups that hang.
        asyncio.new_event_loop().run_until_complete(_work(address, worker, config["proxy"], config["status_file"]))
    except (WorkerExpiredError, ConnectionLostError) as error:  # a successor may fare better
        print(error, file=sys.stderr)
        return 1
    except OntocrawlError as error:
        os.write(to_parent, str(error).encode()[:2_000])
        return 1
    return 0


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    os._exit(status)
