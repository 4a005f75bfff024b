"""The way of a leased URL: it is fetched and then read. A failure on the way becomes a result too."""

import time
from dataclasses import dataclass

from crawler.core.errors import OntocrawlError
from crawler.core.urls import host_of
from crawler.engine.worker.connectivity import ConnectivityCheck
from crawler.engine.worker.downloader import backoff
from crawler.engine.worker.fetcher import Fetcher
from crawler.engine.worker.heartbeat import CutOffError
from crawler.engine.worker.host_slots import HostBackoffError, HostSlots, Slot
from crawler.engine.worker.page_reader import PageReader
from crawler.engine.worker.results import EarlyResult, Failed, Result, Retry
from crawler.engine.worker.robots_cache import RobotsUnreadableError
from crawler.engine.worker.site_search import SiteSearchReader
from crawler.store.frontier.batch import LeasedUrl
from crawler.web.fetch.client import FetchError, FinalFetchError, PrivateAddressError, ProxyError

_ROBOTS_PATIENCE = 0.25  # seconds; stops a spin while robots.txt is fetched for another URL


@dataclass
class PagePipeline:
    fetcher: Fetcher
    reader: PageReader
    site_search: SiteSearchReader
    slots: HostSlots
    connectivity: ConnectivityCheck

    async def process(self, leased: LeasedUrl, slot: Slot) -> Result:
        """Only a fault of this machine's network, its browser, the strategy or the database is raised."""
        started_at = time.monotonic()
        try:
            result = await self._process(leased, slot)
        except EarlyResult as error:
            result = error.result
        except RobotsUnreadableError as error:
            if error.is_final:
                return Failed(leased.url, str(error), tried=False)
            self.slots.back_off(host_of(leased.url), _ROBOTS_PATIENCE)
            return Retry()
        except HostBackoffError as error:
            return Retry(error.seconds)
        except PrivateAddressError as error:
            return Failed(leased.url, str(error), state="out_of_scope", tried=False)
        except FetchError as error:
            return await self._retry_or_fail(leased, error, started_at)
        except (OntocrawlError, ProxyError, CutOffError):
            raise
        except Exception as error:
            return self.reader.fail_for_bug(leased, error)

        if not isinstance(result, Failed | Retry):
            self.connectivity.note_answer(started_at)
        elif isinstance(result, Failed) and result.could_come_from_proxy:
            await self.connectivity.confirm(result.reason, started_at, is_final=True, apart_from=host_of(leased.url))
        return result

    async def _process(self, leased: LeasedUrl, slot: Slot) -> Result:
        if request := await self.site_search.request_in(leased):
            return await self.site_search.answer(leased, request, slot)
        answer = await self.fetcher.fetch(leased, slot, self.site_search.query_in)
        return await self.reader.read(leased, answer, self.fetcher.content_signals)

    async def _retry_or_fail(self, leased: LeasedUrl, error: FetchError, started_at: float) -> Failed | Retry:
        host, is_final = host_of(leased.url), isinstance(error, FinalFetchError)
        await self.connectivity.confirm_failure(error, host, started_at, is_final=is_final or leased.is_last_attempt)
        if not is_final and leased.attempts == 0:
            self.slots.report_of(host).failures += 1
        if is_final or leased.is_last_attempt:
            return Failed(leased.url, str(error), error.status)
        return Retry(backoff(leased.attempts + 1), str(error), error.status)
