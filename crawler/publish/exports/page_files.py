"""One Markdown file for each page, in a folder or a zip file."""

import json
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from crawler.core.errors import InputError
from crawler.core.messages import count, warn
from crawler.core.temporary import temporary_folder
from crawler.core.urls import MAX_URL_LENGTH, hash_of, host_of, origin_of

Pages = Iterable[tuple[str, str]]  # each one's URL and Markdown

_MAX_WORD_BYTES = 80
_START = re.compile(rb'---\nurl: (".*")\n')


def file_name(url: str) -> str:
    """HOST/WORDS-HASH.md. The hash tells apart the URLs that have the same words, or differ only in case."""
    words = "-".join(re.findall(r"[^\W_]+", unquote(url.removeprefix(origin_of(url))).lower()))
    stem = words.encode()[:_MAX_WORD_BYTES].decode(errors="ignore").rstrip("-") or "index"
    return f"{re.sub(r'[^a-z0-9.-]', '_', host_of(url))}/{stem}-{hash_of(url).to_bytes(8, signed=True).hex()}.md"


def write_zip(pages: Pages, file: BinaryIO, moment: datetime) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for url, text in pages:
            entry = zipfile.ZipInfo(file_name(url), moment.astimezone().timetuple()[:6])
            entry.external_attr = 0o100644 << 16  # a plain file that anyone may read
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED, compresslevel=3)


def write_folder(pages: Pages, folder: Path, left: Iterable[str] | None) -> None:
    """The folder changes only once every page is written. Files that no export wrote stay in it.

    `left` has the URLs whose files go. If it is None, all go that this export lacks.
    """
    try:
        target = folder.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        is_new = not target.exists()
        with temporary_folder(target.parent if is_new else target) as private:
            (draft := private / "draft").mkdir()
            for url, text in pages:
                (path := draft / file_name(url)).parent.mkdir(exist_ok=True)
                path.write_bytes(text.encode())
            if is_new:
                draft.rename(target)
                return
            earlier = _files_in(target) if left is None else map(file_name, left)
            if (removed := _remove_earlier(target, earlier, draft)) and left is None:
                warn(f"Removed {count(removed, 'page')} that an earlier export wrote to {folder} and this one lacks.")
            for name in _files_in(draft):
                (target / name).parent.mkdir(exist_ok=True)
                (draft / name).replace(target / name)
    except OSError as error:
        raise InputError(f"{folder}: cannot write this folder: {error.strerror}.") from None


def _remove_earlier(folder: Path, names: Iterable[str], draft: Path) -> int:
    """Else a page that has been forgotten, or filtered out, would stay in the corpus."""
    removed = 0
    for name in names:
        if not (draft / name).exists() and _is_exported(folder, name):
            (folder / name).unlink()
            removed += 1
    return removed


def _files_in(folder: Path) -> Iterator[str]:
    with os.scandir(folder) as hosts:
        for host in hosts:
            if host.is_dir(follow_symlinks=False) and os.access(host, os.R_OK):
                with os.scandir(host) as files:
                    yield from (f"{host.name}/{file.name}" for file in files if file.is_file(follow_symlinks=False))


def _is_exported(folder: Path, name: str) -> bool:
    """Whether the file has the name that an export gives to the URL in its front matter."""
    try:
        with (folder / name).open("rb") as file:
            start = _START.match(file.read(3 * MAX_URL_LENGTH))
        return start is not None and file_name(json.loads(start[1])) == name
    except (OSError, ValueError, IndexError):
        return False
