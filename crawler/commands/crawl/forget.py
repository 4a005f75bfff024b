"""`forget`: deletes pages at a site owner's request, and bans their URLs."""

from typing import NamedTuple

from crawler.commands.arguments import typed_url
from crawler.commands.suggest import last_shown
from crawler.commands.workspace import Workspace
from crawler.core import spellings, urls
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.results import Rows
from crawler.store.frontier import scratch
from crawler.store.frontier.control import Control, has_urls, take_control
from crawler.store.repository import classifiers, takedowns
from crawler.store.repository.lookup import final_url
from crawler.store.server.database import Connection
from crawler.store.server.erasing import erase_deleted_rows

_MOST_LISTED = 10


class _Target(NamedTuple):
    asked: str
    shown: str
    names: list[str]  # to delete and ban
    warnings: list[str]


def forget(workspace: Workspace, *targets: str, undo: bool = False, missing_ok: bool = False) -> Rows:
    with take_control(database := workspace.database()) as control:
        names = list(map(_name, targets))
        with control.change():
            rows = _allow_again(control.connection, names) if undo else _delete(control, names, missing_ok)
        if not undo:
            last_shown.discard(workspace.path)
            erase_deleted_rows(control.connection, is_own_server=bool(database.embedded))
    return Rows(["target", "pages_deleted"], rows)


def _allow_again(connection: Connection, names: list[str]) -> list[tuple[str, int]]:
    for name in names:
        if not takedowns.lift(connection, name):
            raise InputError(f"{name} has not been forgotten. The view forgotten lists what has.")
    return [(name, 0) for name in names]


def _delete(control: Control, names: list[str], missing_ok: bool) -> list[tuple[str, int]]:
    """Nothing is changed unless every target is found."""
    connection, rows = control.connection, []
    missing_ok = missing_ok or not has_urls(connection)  # before the first crawl, only a ban can be meant
    found = [(_find_page if "/" in name else _find_host)(connection, name, missing_ok) for name in names]
    scratch.drop(connection, control.address.schema)  # what a killed evaluation may have left
    trained = classifiers.trained_domains(connection)
    for target in found:
        takedowns.remember(connection, target.names, asked_as=target.asked)
        purged = takedowns.purge(connection, target.names)
        takedowns.remember(connection, purged.former_urls, asked_as=target.asked)
        rows.append((target.shown, purged.pages))
        _report(target, purged)
    for name in sorted(trained - classifiers.trained_domains(connection)):
        warn(f"The classifier of {name} held forgotten words, and is deleted. 'ontocrawl classify' trains another.")
    control.log_membership("forget")
    return rows


def _report(target: _Target, purged: takedowns.Purged) -> None:
    if not purged.pages:
        warn(f"No page of {target.shown} is stored now. It will not be fetched, and no earlier version is left.")
    for warning in target.warnings:
        warn(warning)
    if purged.copies:
        warn(f"Other pages hold the same text, and are kept until you forget them too: {_listed(purged.copies)}")
    if purged.redirecting:
        warn(
            f"These redirect to {target.shown}, and their earlier versions are kept until you forget them too: "
            + _listed(purged.redirecting)
        )


def _find_host(connection: Connection, host: str, missing_ok: bool) -> _Target:
    if not missing_ok and not takedowns.host_keys(connection, [host]):
        raise _not_found(host, [])
    return _Target(host, host, [host], [])


def _find_page(connection: Connection, url: str, missing_ok: bool) -> _Target:
    known, pages, similar = _spellings(connection, url)
    ends, warnings, wanted = [], [], spellings.address(url)
    # A page that has been taken down often redirects to another, such as the home page, which is not what is meant.
    for source in pages or known:
        if (address := spellings.address(end := final_url(connection, source))) == wanted:
            continue
        is_home = (address.site, address.segments, address.parameters) == (wanted.site, ("",), ())
        if source not in pages and is_home:
            similar.append(end)
        elif source not in pages or takedowns.has_moved(connection, source, end):
            ends.append(end)
        else:
            warnings.append(f"{source} now redirects to {end}, which is kept until you forget it too.")
    if not pages and not any(_spellings(connection, end)[1] for end in ends):
        is_repeated = known and wanted in _forgotten_addresses(connection)
        if not missing_ok and (similar or not known) and not is_repeated:
            raise _not_found(url, similar)
    if pages[1:]:
        warnings.append(f"These are spellings of one address, and all are forgotten: {_listed(pages)}")
    if similar:
        warnings.append(f"Pages at similar addresses are kept until you forget them too: {_listed(similar)}")
    spelt = url if url in (pages or known or [url]) else (pages or known)[0]
    return _Target(url, ends[0] if ends else spelt, [spelt, *ends], warnings)


def _spellings(connection: Connection, url: str) -> tuple[list[str], list[str], list[str]]:
    """The known spellings of the URL, those of them that are or have been pages, and pages at similar addresses."""
    wanted, known, pages, similar = spellings.address(url), [], [], []
    for other, is_page in takedowns.urls_of_sites(connection, [wanted.site]):
        if (address := spellings.address(other)) == wanted:
            known.append(other)
            pages += [other] * is_page
        elif is_page and spellings.is_similar(address, wanted):
            similar.append(other)
    return sorted(known), sorted(pages), sorted(similar)


def _forgotten_addresses(connection: Connection) -> set[spellings.Address]:
    return {spellings.address(name) for name in takedowns.forgotten(connection) if "/" in name}


def _not_found(name: str, similar: list[str]) -> InputError:
    advice = (
        f"Or give one of these similar addresses: {_listed(similar)}" if similar else "Or look it up in the view urls."
    )
    return InputError(
        f"No page is stored for {name}, so nothing was forgotten. To ban it all the same, add --missing-ok. {advice}"
    )


def _listed(addresses: list[str]) -> str:
    more = len(addresses) - _MOST_LISTED
    return " ".join(addresses[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _name(target: str) -> str:
    if "/" in target:
        return typed_url(target)
    if host := urls.ascii_name(target):
        if host == urls.classify_host(f"x.{host}").suffix and urls.unmistakable(f"x.{host}"):
            raise InputError(f"'{target}' is the ending of many sites' names. Give one host, such as example.{host}.")
        return host
    raise InputError(f"'{target}' is neither a URL nor a host. Write one like https://example.org/page or example.org.")
