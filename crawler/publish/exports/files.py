"""Writes a snapshot in a format, to a file that appears whole or not at all."""

import contextlib
import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from crawler.core.atomic_write import replacing
from crawler.core.errors import InputError
from crawler.publish.exports import (
    csv_table,
    dublin_core,
    graphml,
    jsonl,
    left_pages,
    markdown,
    page_files,
    parquet,
    rdf,
    warc,
)
from crawler.publish.exports.request import STANDARD_OUTPUT, is_folder, is_gzip, suffix_of
from crawler.store.repository.exports import Snapshot

_LINES = {"jsonl": jsonl.lines, "dc": dublin_core.lines, "markdown": markdown.lines}


def write(snapshot: Snapshot, form: str, path: Path, tree: str | None, left: Path | None) -> Path | None:
    """Returns the file that lists the pages that have left, if there is one. By default it is beside the export."""
    usual = left_pages.beside(path)
    needs_list = snapshot.is_incremental and (snapshot.left or not (form == "markdown" and is_folder(path)))
    left = left or (usual if needs_list else None)
    with contextlib.ExitStack() as drafts:  # the list takes its place only once the export has
        if left:
            file = drafts.enter_context(replacing(left))
            file.writelines(map(str.encode, left_pages.lines(snapshot.left, left)))
            file.flush()
        _write_pages(snapshot, form, path, tree)
    if usual and not (left and left.resolve() == usual.resolve()):
        left_pages.remove_earlier(usual)
    return left


def _write_pages(snapshot: Snapshot, form: str, path: Path, tree: str | None) -> None:
    if form == "markdown" and is_folder(path):
        left = [url for url, _ in snapshot.left] if snapshot.is_incremental else None
        page_files.write_folder(markdown.pages(snapshot), path, left)
        return
    with _standard_output() if path == STANDARD_OUTPUT else replacing(path) as file:
        if form in ("parquet", "warc") and file.isatty():
            raise InputError(f"A terminal cannot show {form} safely. Give --out a file, or pipe the output.")
        if form == "parquet":
            parquet.write(snapshot, file)
        elif form == "warc":
            warc.write(snapshot, file, is_compressed=is_gzip(path))
        elif form == "markdown" and suffix_of(path) == ".zip":
            page_files.write_zip(markdown.pages(snapshot), file, snapshot.taken_at)
        else:
            if form == "graphml":
                lines = graphml.lines(snapshot, tree)
            elif form == "csv":
                lines = csv_table.lines(snapshot, for_excel=path.suffix.lower() == ".csv")
            elif form == "rdf":
                lines = rdf.lines(snapshot, suffix_of(path))
            else:
                lines = _LINES[form](snapshot)
            with gzip.GzipFile("", "wb", 3, file, 0) if is_gzip(path) else contextlib.nullcontext(file) as stream:
                stream.writelines(map(str.encode, lines))


@contextlib.contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        raise
    except OSError as error:
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from None
