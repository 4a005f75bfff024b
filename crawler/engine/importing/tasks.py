"""The two passes through the files: one lists their records, and one fetches those that were chosen."""

import contextlib
import itertools
from collections.abc import Callable, Generator, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from crawler.core.errors import CrawlError
from crawler.core.messages import count, warn
from crawler.core.urls import hash_of
from crawler.inputs.scope import Scope
from crawler.store.frontier.imports import NO_SOURCE, Due, LastVisit, RecordList
from crawler.web.archives import captures
from crawler.web.archives.files import Warc
from crawler.web.archives.records import MAX_BLOCK_BYTES, Damage, Record
from crawler.web.fetch.content_coding import TOO_LARGE

MISSING_SEGMENT = "a segment of it is in none of these files"

_FILE_STRIDE = 1 << 40  # a record's place is its number, plus this for each file before its own
_LISTED_AT_ONCE, _BATCH_BYTES = 2_000, 2 << 20
_MOST_WARNINGS = 10


class Task(NamedTuple):
    due: Due
    message: bytes  # of the source's record
    reservations: frozenset[str] = frozenset()
    last_visit: LastVisit = LastVisit()


class Archives:
    def __init__(self, warcs: Sequence[Warc], records: RecordList, on_read: Callable[[], None]) -> None:
        self._warcs, self._records, self._on_read = warcs, records, on_read
        self.size, self.bytes_listed = sum(each.size for each in warcs), 0
        self.damaged = self.lost_bytes = 0

    def list_records(self, scope: Scope) -> None:
        for file in range(len(self._warcs)):
            self._list(file, scope)
        if self.damaged > _MOST_WARNINGS:
            warn(f"{self.damaged - _MOST_WARNINGS:,} more are damaged.", extra={"event": "damaged"})
        self._records.close(captures.NOT_GET)

    def _list(self, file: int, scope: Scope) -> None:
        warc, before = self._warcs[file], self.bytes_listed
        rows: list[tuple[object, ...]] = []
        held = 0  # bytes

        def on_read(place: int) -> None:
            self.bytes_listed = before + place
            self._on_read()

        for number, record in enumerate(warc.records(on_read)):
            entry = captures.entry_of(record) if isinstance(record, Record) else record
            if isinstance(entry, Damage):
                self._note_damage(warc, number, entry)
            elif entry:
                url_id, refusal = (hash_of(entry.url), scope.refusal(entry.url, 0)) if entry.url else (None, None)
                rows.append((file * _FILE_STRIDE + number, url_id, refusal, *entry))
                held += len(entry.message or b"")
            if len(rows) >= _LISTED_AT_ONCE or held >= _BATCH_BYTES:
                self._records.add(rows)
                rows, held = [], 0
        self._records.add(rows)
        self.bytes_listed = before + warc.size

    def _note_damage(self, warc: Warc, number: int, damage: Damage) -> None:
        self.damaged += 1
        if self.damaged <= _MOST_WARNINGS:
            url = f" ({damage.url.strip('<>')[:200]})" if damage.url else ""
            warn(f"{warc.name}: record {number + 1:,}{url} is left out: {damage.problem}.", extra={"event": "damaged"})
        if damage.ends_reading_at is not None:
            self.lost_bytes += (lost := warc.size - damage.ends_reading_at)
            rest = f"its last {count(lost, 'byte')} ({lost / warc.size:.0%})"
            warn(f"{warc.name}: no record can be read from {rest}.", extra={"event": "damaged"})

    def batches(self, most: int, settle: Callable[[dict[int, str]], None]) -> Generator[list[Task], None, None]:
        """Of the captures that are due. `settle` is given the fates of those that no worker need see."""
        batch, size = list[Task](), 0
        for source, dues, record in self._sources():
            message = self._whole_message(source, record) if record else b""
            for due in dues:
                if isinstance(message, str):
                    settle({due.place: message})
                    continue
                own = captures.reservations_of(record) if record else frozenset()
                batch.append(Task(due, message or due.message or b"", own))
                size += len(message)
                if len(batch) >= most or size >= _BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch

    def _sources(self) -> Iterator[tuple[int, Iterator[Due], Record | None]]:
        """A file is read from its start, since a gzip stream or a deflated WACZ allows nothing else."""
        for file, in_file in itertools.groupby(self._records.due(), lambda due: due.source // _FILE_STRIDE):
            if file < 0:
                yield NO_SOURCE, in_file, None
                continue
            with contextlib.closing(self._warcs[file].records(lambda _: self._on_read())) as records:
                numbered = enumerate(records, file * _FILE_STRIDE)
                for (source, precedence), dues in itertools.groupby(in_file, attrgetter("source", "source_precedence")):
                    record = next((record for place, record in numbered if place == source), None)
                    if not isinstance(record, Record) or captures.precedence_of(record) != precedence:
                        raise CrawlError(f"{self._warcs[file].name} changed while it was read. Import it again.")
                    yield source, dues, record

    def _whole_message(self, place: int, record: Record) -> bytes | str:
        """Or else why there is none."""
        if not record.field("warc-segment-number"):
            return captures.message_of(record)
        segments = self._records.later_segments(place, too_large=MAX_BLOCK_BYTES)
        if (length := len(record.block) + sum(each.length for each in segments)) > MAX_BLOCK_BYTES:
            return TOO_LARGE
        if not segments or segments[-1].total_length != length:
            return MISSING_SEGMENT
        return captures.message_of(record) + self._records.joined(segments)
