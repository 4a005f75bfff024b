"""Steers the next crawl to the links of one page, or to those of the stored pages that link to it."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from crawler.commands.setup import seed_lists
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.engine.apply_plan import apply_plan
from crawler.engine.plan import read_plan
from crawler.inputs.settings import read_settings
from crawler.store.frontier import imports
from crawler.store.frontier.control import Control
from crawler.store.repository import neighbours, workbench

MOST_BACKLINKS = 10


class Prioritised(NamedTuple):
    origins: list[str]
    seeds: list[str]  # the origins that had to become seeds
    links: int  # now at the front of the frontier, where max_pages does not hold them back


def prioritise_links(control: Control, folder: Path, domain: str, url: str, *, backward: bool) -> Prioritised:
    """The links stay links, so every rule of scope holds for them. A page becomes a seed if they were out of reach."""
    connection, has_imports = control.connection, partial(imports.exist, control.connection)
    with control.change():  # first, so that edited tables stop this before a seed is written
        apply_plan(control, read_plan(folder, read_settings(folder), warn, has_imports), rescore=False)
    origins = neighbours.backlinks(connection, url, domain, MOST_BACKLINKS) if backward else [url]
    if not origins:
        raise InputError("No stored page links to this one, so there is no way back from it. Crawl forward instead.")
    waiting = {origin: workbench.waiting_links(connection, origin) for origin in origins}
    if not any(map(sum, waiting.values())):
        whose = "the pages that link here" if backward else "this page"
        raise InputError(f"The links of {whose} have all been tried, or may not be followed. Choose another page.")
    seeds = [origin for origin, (_, parked) in waiting.items() if parked]
    if seeds:
        titles = {page.url: page.title for page in workbench.pages(connection, domain, seeds).values()}
        seed_lists.add_seeds(folder, domain, titles, by_hand=True)
    with control.change():
        if seeds:
            apply_plan(control, read_plan(folder, read_settings(folder), lambda _: None), rescore=False)
        links = workbench.hurry_links(connection, origins)
        control.log_membership()
    if not links:
        warn("Even from a seed these links are out of reach. Raise tolerance or max_depth in ontocrawl.toml.")
    return Prioritised(origins, seeds, links)
