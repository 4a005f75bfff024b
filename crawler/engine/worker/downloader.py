"""Requests that keep to each host's rate limit."""

import time
from collections.abc import Mapping

from crawler.core.urls import host_of
from crawler.engine.worker.connectivity import ConnectivityCheck, kind_of
from crawler.engine.worker.host_slots import HostSlots, Slot
from crawler.web.fetch.client import Client, FetchError, FinalFetchError, WantsBody
from crawler.web.fetch.content_coding import MAX_BODY_BYTES
from crawler.web.fetch.responses import Response


def backoff(failures: int) -> float:
    return 4.0 ** (failures - 1)


class Downloader:
    def __init__(self, client: Client, slots: HostSlots, connectivity: ConnectivityCheck) -> None:
        self._client, self._slots, self._connectivity = client, slots, connectivity

    async def get(
        self,
        url: str,
        slot: Slot | None,
        wants_body: WantsBody,
        headers: Mapping[str, str] | None = None,
        *,
        limit: int = MAX_BODY_BYTES,
        may_cut: bool = False,
    ) -> Response:
        """One request, in the given slot if that is unused, or else in a new one. It ends the slot."""
        host = host_of(url)
        if slot is None or slot.has_ended:
            slot = await self._slots.acquire(host)
        if slot is None:
            raise FetchError("the host of a redirect stayed busy")
        slot.use()
        started_at = time.monotonic()
        try:
            response = await self._client.get(
                url, wants_body, headers=headers, on_sent=slot.note_sent, limit=limit, may_cut=may_cut
            )
        except FetchError as error:
            self._slots.back_off(host, 0 if isinstance(error, FinalFetchError) else backoff(1), str(error))
            raise
        finally:
            slot.end()
        if kind_of(response) in ("file", "missing"):  # a page may be a portal's
            self._connectivity.note_answer(started_at)
        if not response.is_worth_retrying:
            report = self._slots.report_of(host)
            report.has_answered, report.failures = True, 0
        if response.status >= 400 and response.retry_after:
            self._slots.back_off(host, response.retry_after, f"HTTP {response.status} with Retry-After")
        elif response.status in (429, 503):
            self._slots.back_off(host, backoff(1), f"HTTP {response.status}")
        return response
