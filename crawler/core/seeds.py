"""Seed lists: text with a URL on each line, or CSV with a column of them."""

import re
from pathlib import Path

from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.files import read_text
from crawler.core.sheets import find_sheet

_URL_COLUMNS = ("url", "seed", "link", "address")
_NEXT_URL = re.compile(r"""[\s,;|]+["'<]?(?=https?://)""", re.IGNORECASE)


def read_seeds(entry: str, folder: Path, place: str) -> list[str]:
    """The URLs behind one entry of a `seeds` setting, which `place` names in messages."""
    if "://" in entry:
        return [_seed(entry, place)]
    path = project_path(folder, entry)
    if not path.exists() and (url := urls.unmistakable(entry)):
        return [url]
    return read_seed_list(path)


def project_path(folder: Path, name: str) -> Path:
    """A path from the settings file, which may have been written on Windows."""
    path = Path(name.replace("\\", "/"))
    return path.expanduser() if name.startswith("~/") else folder / path


def read_seed_list(path: Path) -> list[str]:
    text = read_text(path, "seed list")
    for column in _URL_COLUMNS:
        if sheet := find_sheet(text, path, [column]):
            cells = [(row.line, _whole_cell(row.cells[column], row.overflow, sheet.delimiter)) for row in sheet.rows]
            if not any("://" in line for line in text.split("\n")[: min((line for line, _ in cells), default=1) - 1]):
                return [_seed(cell, f"{path}, line {line}") for line, cell in cells if cell]
    seeds = []
    for number, line in enumerate(text.split("\n"), start=1):
        line = re.sub(r"(?:^|\s)#.*", "", line.replace("\u200b", "")).strip().rstrip(",;")
        seeds += [_seed(part, f"{path}, line {number}") for part in _split(line) if part]
    return seeds


def _whole_cell(cell: str, overflow: list[str], delimiter: str) -> str:
    """An unquoted URL may itself hold the delimiter."""
    return delimiter.join([cell, *overflow])


def _split(line: str) -> list[str]:
    return _NEXT_URL.split(line.partition("\t")[0])


def _seed(text: str, place: str) -> str:
    url = urls.from_typed(text)
    if url is None:
        shown = re.sub(r"(?<=://)[^/]*@", "", text)[:80]
        raise InputError(f"{place}: '{shown}' is not a web address. Write one like https://example.org/page.")
    return url
