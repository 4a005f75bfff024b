"""Parquet: the rows of JSON Lines, typed."""

import io
import json
from collections.abc import Iterator
from typing import BinaryIO

from arro3.core import DataType, Field, RecordBatch, RecordBatchReader, Schema
from arro3.io import read_json, write_parquet

from crawler.publish.exports.text import utc_seconds
from crawler.store.repository.exports import ExportedPage, Snapshot

_GROUP_BYTES = 64_000_000  # of text. A row group is held in memory, compressed
_FEWEST_ROWS = 16  # in a group, since each group also adds to the footer
_BATCH_BYTES = 1_000_000


def write(snapshot: Snapshot, file: BinaryIO) -> None:
    kinds = dict.fromkeys(ExportedPage._fields, DataType.string()) | {
        **dict.fromkeys(
            ["domains", "authors", "reservations", "tags"], DataType.list(Field("element", DataType.string()))
        ),
        **dict.fromkeys(["published", "modified"], DataType.date32()),
        "scores": DataType.struct([Field(name, DataType.float64()) for name in snapshot.limits]),
        "labels": DataType.struct([Field(name, DataType.string()) for name in snapshot.limits]),
        "depth": DataType.int32(),
        "fetched_at": DataType.timestamp("us", tz="UTC"),
        "tables_version": DataType.int32(),
    }
    stamp = {"tables_version": str(snapshot.version), "exported_at": utc_seconds(snapshot.taken_at)}
    schema = Schema([Field(name, kind) for name, kind in kinds.items()], metadata=stamp)
    rows = max(_FEWEST_ROWS, snapshot.count_fitting(_GROUP_BYTES))
    # arro3 panics if a write fails, and hides the type of an error in its input. So it writes to a buffer,
    # which is emptied between batches, and any error is raised again once it has returned.
    buffer, errors = io.BytesIO(), list[BaseException]()

    def batches() -> Iterator[RecordBatch]:
        try:
            for lines in _json_batches(snapshot):
                yield from read_json(io.BytesIO(lines), schema)
                file.write(buffer.getvalue())
                buffer.seek(0)
                buffer.truncate()
        except BaseException as error:
            errors.append(error)

    reader = RecordBatchReader.from_batches(schema, batches())
    write_parquet(reader, buffer, compression="zstd(1)", max_row_group_size=rows, key_value_metadata=stamp)
    if errors:
        raise errors[0]
    file.write(buffer.getvalue())


def _json_batches(snapshot: Snapshot) -> Iterator[bytearray]:
    """arro3 makes lists, structs and times from JSON, but not from Python objects."""
    lines = bytearray()
    for page in snapshot.pages():
        lines += json.dumps(page._asdict(), default=lambda moment: moment.isoformat()).encode()
        if len(lines) >= _BATCH_BYTES:
            yield lines
            lines = bytearray()
    yield lines
