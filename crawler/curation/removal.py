"""`forget`: what its arguments name, and what it reports."""

from collections.abc import Sequence

from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.results import Rows
from crawler.core.tables import Warn
from crawler.store import forgetting
from crawler.store.control import Control, final_url


def forget(control: Control, targets: Sequence[str], warn: Warn, *, undo: bool) -> Rows:
    connection, rows = control.connection, []
    with control.change():
        for target in targets:
            name = _name_of(target)
            names = list(dict.fromkeys([name, final_url(connection, name)]))
            if undo:
                if not forgetting.lift(connection, names):
                    raise InputError(f"{name} has not been forgotten. The view forgotten lists what has.")
                rows.append((name, 0))
                continue
            forgetting.remember(connection, names)
            deleted, cut_off = forgetting.purge(connection, names)
            rows.append((names[-1], deleted))
            if cut_off:
                warn(f"Only {name} led to {cut_off:,} other pages. They are kept, and return if a seed leads to them.")
        control.log_membership()
    forgetting.release_space(connection)
    return Rows(["target", "pages_deleted"], rows)


def _name_of(target: str) -> str:
    """A bare name is a host. With a scheme or a path, it is one URL."""
    if "/" in target:
        if url := urls.from_typed(target):
            return url
    elif host := urls.ascii_name(target):
        if host == urls.classify_host(f"x.{host}").suffix and urls.unmistakable(f"x.{host}"):
            raise InputError(f"'{target}' is the ending of many sites' names. Give one host, such as example.{host}.")
        return host
    raise InputError(f"'{target}' is neither a URL nor a host. Write one like https://example.org/page or example.org.")
