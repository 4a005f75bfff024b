"""Adds seeds to a project on a curator's behalf."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from crawler.inputs.files import project_path, read_text, write_whole
from crawler.inputs.seeds import read_seeds
from crawler.inputs.settings import FILE_NAME, Settings, read_settings
from crawler.inputs.settings_editor import editing_settings
from crawler.inputs.undo_copies import keep_copies

_HEADER = "# {}. Delete a line to drop that seed.\n"
# A list's reader would take these for two URLs, or for punctuation after one.
_UNFIT_FOR_A_LIST = re.compile(r"""[,;|]["'<]?https?://|[,;]$""", re.IGNORECASE)


def file_stem(domain: str) -> str:
    return re.sub(r"[^\w+-]+", "_", domain.strip())[:60]


def _list_stem(domain: str) -> str:
    """Lists are appended to, so names with one stem, such as `a b` and `a_b`, must not meet in one."""
    stem = file_stem(domain)
    return stem if stem == domain else f"{stem}.{hashlib.sha256(domain.encode()).hexdigest()[:6]}"


def discovered_list(domain: str) -> str:
    """A list of our own: the curator's may be bookmarks or a workbook, or serve several domains."""
    return f"seeds/{_list_stem(domain)}.discovered.txt"


def added_list(domain: str) -> str:
    return f"seeds/{_list_stem(domain)}.added.txt"


def project_seeds(folder: Path, settings: Settings) -> list[str]:
    """Unlike a crawl, this does not mind if there are none."""
    sections = {"crawl": settings.crawl.seeds} | {
        f"domains.{name}": own.seeds for name, own in settings.domains.items()
    }
    return [
        url
        for section, entries in sections.items()
        for entry in entries
        for url in read_seeds(entry, folder, f"{folder / FILE_NAME}: [{section}] seeds")
    ]


def add_entries(section: Any, entries: Iterable[str]) -> None:
    """Extends `seeds` in a section of a settings file that is being edited."""
    present = section.get("seeds", [])
    present = [present] if isinstance(present, str) else present
    if not (new := [entry for entry in dict.fromkeys(entries) if entry not in present]):
        return
    if not isinstance(section.get("seeds"), list) or not present:
        section["seeds"] = tomlkit.array().multiline(len(present) + len(new) > 1)
        new = [*present, *new]
    section["seeds"].extend(new)


def add_seeds(folder: Path, domain: str, titles: Mapping[str, str], *, by_hand: bool = False) -> None:
    """`titles` has the URLs as keys."""
    name = added_list(domain) if by_hand else discovered_list(domain)
    origin = "Added in the workbench" if by_hand else "Found by ontocrawl discover"
    if (folder / name).exists() and not _is_named(folder, name):  # a removed domain's, whose seeds must not return
        keep_copies(folder, [folder / name])
        (folder / name).unlink()
    with editing_settings(folder) as file:
        add_entries(file["domains"][domain], write_list(folder, name, titles, origin))


def _is_named(folder: Path, name: str) -> bool:
    settings = read_settings(folder)
    entries = [*settings.crawl.seeds, *(entry for own in settings.domains.values() for entry in own.seeds)]
    return any(project_path(folder, entry) == folder / name for entry in entries)


def write_list(folder: Path, name: str, titles: Mapping[str, str], origin: str) -> list[str]:
    """Appends to that list. Returns the entries that the settings need: its name, and URLs that it cannot hold."""
    unfit = [url for url in titles if _UNFIT_FOR_A_LIST.search(url)]
    if not (lines := [_line(url, title) for url, title in titles.items() if not _UNFIT_FOR_A_LIST.search(url)]):
        return unfit
    path = folder / name
    before = read_text(path, "seed list").rstrip("\n") + "\n" if path.exists() else _HEADER.format(origin)
    present = {line.split()[0] for line in before.split("\n") if line.strip()}
    write_whole(path, "".join([before, *(line for line in lines if line.split()[0] not in present)]).encode())
    return [name, *unfit]


def _line(url: str, title: str) -> str:
    remark = " ".join("".join(each if each.isprintable() else " " for each in title[:80]).split())
    return f"{url}  # {remark}\n" if remark else f"{url}\n"
