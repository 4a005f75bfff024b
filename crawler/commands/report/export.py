"""`export`, and the answers to OAI-PMH requests."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from crawler.commands.arguments import Names, PathLike, listed
from crawler.commands.workspace import Workspace
from crawler.core.messages import count, first_and_more, warn
from crawler.core.results import Rows
from crawler.inputs.settings import read_settings


def export(
    workspace: Workspace,
    out: PathLike,
    *,
    format: str | None = None,
    domain: Names = None,
    meta_domain: Names = None,
    min_score: float | None = None,
    since: date | str | None = None,
    tree: str | None = None,
    exclude_reserved: Names = None,
    left: PathLike | None = None,
) -> Rows:
    from crawler.publish.exports import files, left_pages, request
    from crawler.store.repository import exports

    path, settings = Path(out), read_settings(workspace.path)
    form = request.checked_format(format, path, tree)
    left_path = None if left is None else left_pages.checked(Path(left), path, is_incremental=since is not None)

    with (database := workspace.database()).open() as connection, database.open() as recorder:
        known = workspace.known_domains(connection)
        wanted = request.checked_filter(known, listed(domain), listed(meta_domain), min_score, since, tree)
        if names := listed(exclude_reserved):
            wanted = replace(wanted, without=request.checked_reservations(names, exports.reservations(connection)))
        wanted = replace(wanted, needs_response=form in ("warc", "markdown"))
        with exports.snapshot(connection, recorder, wanted) as snapshot:
            forbidden, lacking = snapshot.count_without_response() if form == "warc" else (0, 0)
            left_path = files.write(snapshot, form, path, tree, left_path)
    if snapshot.left and not left_path:
        urls = [url for url, _ in snapshot.left]
        warn(f"These have left: {first_and_more(urls, 10)}. For a list in a file, add --left FILE.")
    if forbidden:
        warn(f"Left out {count(forbidden, 'page')} marked noarchive, since no response of such a page is kept.")
    if lacking:
        first = "" if settings.crawl.keep_responses else "Set [crawl] keep_responses = true, and then "
        warn(
            f"{lacking:,} of {snapshot.size:,} pages {'lacks' if lacking == 1 else 'lack'} a stored response, "
            f"and {'is' if lacking == 1 else 'are'} left out. {first}'ontocrawl crawl --refresh' fetches them."
        )
    missing = forbidden + lacking
    row = {
        "file": os.fspath(out),
        "format": form,
        "pages": snapshot.size - missing,
        "without_response": missing,
        "tables_version": snapshot.version,
        "next_since": snapshot.next_since,
        "reserved": snapshot.reserved,
        "left": len(snapshot.left),
        "left_file": left_path and os.fspath(left_path),
        "is_full": not snapshot.is_incremental,
    }
    return Rows(list(row), [list(row.values())])


def oai_response(workspace: Workspace, arguments: Sequence[tuple[str, str]], base_url: str) -> bytes:
    """The answer to an OAI-PMH request, from its query or its POST form, with empty and repeated arguments kept.

    Send it with status 200 as text/xml; charset=utf-8, the protocol's own errors included.
    """
    from crawler.publish.oai.provider import Provider

    settings = read_settings(workspace.path)
    with workspace.database().open() as connection:
        return Provider(connection, base_url, settings.fetch.contact, settings.oai.namespace).respond(arguments)
