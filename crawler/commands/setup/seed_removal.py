"""Takes a seed out of the settings or the seed list that holds it."""

import contextlib
import re
from pathlib import Path
from typing import Any

from crawler.commands.setup.seed_lists import add_entries, added_list, discovered_list, write_list
from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.temporary import temporary_folder
from crawler.inputs.files import project_path, read_bytes, write_whole
from crawler.inputs.seeds import read_seed_list, read_seeds
from crawler.inputs.settings import FILE_NAME, Settings, read_settings
from crawler.inputs.settings_editor import editing_settings


def remove_seed(folder: Path, domain: str | None, url: str) -> None:
    """With no domain, from the seeds of [crawl]. No other domain loses it, even if they share a list."""
    settings = read_settings(folder)
    entries = settings.crawl.seeds if domain is None else settings.domains[domain].seeds
    lists = {entry: read_seeds(entry, folder, FILE_NAME) for entry in entries}
    if not any(url in seeds for seeds in lists.values()):
        raise InputError(f"{url} is no longer a seed here.")
    with editing_settings(folder) as document:
        section = document["crawl"] if domain is None else document["domains"][domain]
        rescued: list[str] = []
        for entry, seeds in lists.items():
            if url not in seeds:
                continue
            rest = [seed for seed in seeds if seed != url]
            may_edit = "://" not in entry and _is_ours_to_edit(folder, settings, entry)
            if rest and may_edit and _drop_lines(project_path(folder, entry), url, rest):
                continue
            _drop_entry(section, entry)
            if rest:
                warn(f"{entry} is left as it is, and is no longer read for these seeds. The others in it are kept.")
                rescued += rest
            elif may_edit and domain and entry in (added_list(domain), discovered_list(domain)):
                (folder / entry).unlink()
        if rescued:
            name = _unused_list(folder, domain)
            add_entries(section, write_list(folder, name, dict.fromkeys(rescued, ""), "Kept from an earlier list"))


def _is_ours_to_edit(folder: Path, settings: Settings, entry: str) -> bool:
    """Whether the list lies in the project, and nothing else in the settings names it."""
    path = project_path(folder, entry).resolve()
    named = [*settings.crawl.seeds, *(each for own in settings.domains.values() for each in own.seeds)]
    uses = sum(project_path(folder, each).resolve() == path for each in named if "://" not in each)
    return uses == 1 and path.is_relative_to(folder.resolve())


def _drop_lines(path: Path, url: str, rest: list[str]) -> bool:
    """Returns whether that could be done and left exactly `rest`. It cannot in a workbook, for one."""

    def names_it(line: bytes) -> bool:
        text = re.sub(r"(?:^|\s)#.*", "", line.decode("utf-8-sig", "replace"))
        words = [*text.split(), *re.split(r"""[\s,;"<>]+""", text)]
        return any(urls.from_typed(word) == url for word in words if "." in word or "://" in word)

    data = b"".join(line for line in read_bytes(path, "seed list").splitlines(keepends=True) if not names_it(line))
    with temporary_folder() as scratch, contextlib.suppress(InputError):
        write_whole(trial := scratch / path.name, data)
        if read_seed_list(trial) == rest:
            write_whole(path, data)
            return True
    return False


def _drop_entry(section: Any, entry: str) -> None:
    if isinstance(section["seeds"], str):
        section["seeds"] = []
    while entry in section["seeds"]:
        section["seeds"].remove(entry)


def _unused_list(folder: Path, domain: str | None) -> str:
    name, number = added_list(domain or "all").replace(".added.txt", ".kept"), 1
    while (folder / (file := f"{name}{f'.{number}' * (number > 1)}.txt")).exists():
        number += 1
    return file
