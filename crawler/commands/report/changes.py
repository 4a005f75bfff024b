"""`changes`: the pages gained, lost and changed between two builds, versions of the tables or times."""

import re
from datetime import date

from crawler.commands.arguments import Names, listed
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError, suggestion
from crawler.core.messages import inform
from crawler.core.results import Rows
from crawler.publish.exports.request import moment
from crawler.store.repository import changes as log
from crawler.store.repository.reports import snapshot


def changes(
    workspace: Workspace,
    before: int | str | date | None = None,
    after: int | str | date | None = None,
    *,
    domain: Names = None,
    builds: bool = False,
) -> Rows:
    names, ends = listed(domain), (_as_text(before), _as_text(after))
    if builds and (names or ends != (None, None)):
        raise InputError("--builds lists every build. Leave out the other arguments.")
    with workspace.database().open() as connection:
        if builds:
            return log.builds(connection)
        if not (known := log.domains(connection)):
            raise InputError("There is nothing to compare yet. Run 'ontocrawl crawl' first.")
        for name in names:
            if name not in known:
                raise InputError(f"The repository has had no domain '{name}'. {suggestion(name, known)}")
        if after is None:
            log.record_if_behind(connection)
        with snapshot(connection):
            inform("From {} to {}.".format(*map(_described, log.ends(connection, *ends))))
            return log.between(connection, *ends, names)


def _as_text(given: int | str | date | None) -> str | None:
    """A time gets its zone here, since the server's may be another."""
    if given is None:
        return None
    text = re.sub(r"[\x00\ud800-\udfff]", "\ufffd", str(given).strip())
    return moment(text).isoformat() if re.match(r"\d{4}-", text) else text


def _described(point: log.Point) -> str:
    if point.at is None or point.version is None:
        return "the empty repository"
    time = f"{point.at.astimezone():%Y-%m-%d %H:%M:%S}"
    return (
        f"build {point.build} ({time}, tables v{point.version})" if point.build else f"{time} (tables v{point.version})"
    )
