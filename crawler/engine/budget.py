"""How many URLs a run may try: what is left of max_pages, or a budget of its own."""

from typing import NamedTuple

from crawler.inputs.settings import Settings
from crawler.store.frontier.control import Control, Grant

_DEFAULT_FRACTION, _SMALLEST_DEFAULT = 10, 100


class Budget(NamedTuple):
    most_tried: int  # over all runs
    max_new_pages: int | None = None  # set if this, and not max_pages, is what stops the run
    reserved: int = 0  # until the revisits are done, lest old links use it up before the new ones are found
    grant: Grant | None = None

    @property
    def name(self) -> str:
        return "max_pages" if self.max_new_pages is None else "max_new_pages"


def plan_budget(
    control: Control, settings: Settings, *, max_pages: int | None, max_new_pages: int | None, is_refresh: bool
) -> Budget:
    """`max_pages` and `max_new_pages` are the flags, which win over the settings."""
    lifetime = settings.crawl.max_pages
    wants_own = is_refresh or max_new_pages is not None
    earlier, was_interrupted = control.unfinished_grant()
    if earlier and (was_interrupted if wants_own else max_pages is None):
        grant = earlier if max_new_pages is None else earlier._replace(max_new_pages=max_new_pages)
    elif wants_own:
        grant = Grant(control.count_tried(), max_new_pages)
    else:
        return Budget(lifetime)

    size = settings.refresh.max_new_pages if grant.max_new_pages is None else grant.max_new_pages
    is_default = size is None
    if size is None:
        size = min(lifetime, max(_SMALLEST_DEFAULT, lifetime // _DEFAULT_FRACTION))
    own_end = grant.tried_before + size
    if (is_default and lifetime >= own_end) or (max_pages is not None and (is_default or max_pages < own_end)):
        return Budget(lifetime, None, max(0, min(size, lifetime - grant.tried_before)), grant)
    return Budget(own_end, size, size, grant)
