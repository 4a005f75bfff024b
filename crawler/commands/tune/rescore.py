"""`rescore`: applies, previews or undoes an edit of the tables, limits and seeds."""

from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

from crawler.commands.arguments import checked_top
from crawler.commands.tune import rescore_undo
from crawler.commands.tune.rescore_diff import compare, outdated_values
from crawler.commands.tune.rescore_preview import preview
from crawler.commands.tune.rescore_undo import Undo
from crawler.commands.workspace import Workspace
from crawler.core import cancelling
from crawler.core.errors import InputError
from crawler.core.messages import first_and_more, inform, warn
from crawler.core.results import Rows
from crawler.engine.apply_plan import apply_plan, changed_domains
from crawler.engine.old_limits import with_carried_limits, write_limits
from crawler.engine.plan import read_plan
from crawler.inputs.settings import read_settings
from crawler.store.frontier.control import take_control
from crawler.store.repository import bulk, versions
from crawler.store.repository.reports import snapshot
from crawler.store.server.database import Connection


class _Request(NamedTuple):
    workspace: Workspace
    goes_back: bool
    restore: int | None
    domain: str | None
    strict: bool
    top: int | None


def rescore(
    workspace: Workspace,
    *,
    dry_run: bool = False,
    strict: bool = False,
    undo: bool = False,
    restore: int | None = None,
    domain: str | None = None,
    top: int | None = 10,
) -> Rows:
    top, goes_back = checked_top(top), undo or restore is not None
    if (goes_back and strict) or (undo and restore is not None):
        raise InputError("--undo and --restore go without each other, and without --strict.")
    if domain is not None and not undo:
        raise InputError("--domain chooses what --undo takes back. A rescore covers every domain.")
    request = _Request(workspace, goes_back, restore, domain, strict, top)
    return _preview(request) if dry_run else _apply(request)


def _preview(request: _Request) -> Rows:
    workspace, database = request.workspace, request.workspace.database()
    with database.open() as connection, snapshot(connection), bulk.web_meanwhile(connection, database.address) as web:
        back = _announce_undo(connection, request)
        if back and back.leaves_edits:
            return _not_rescored(connection, back, request.top)
        folder = workspace.path
        with rescore_undo.settings_after(folder, back) if back else nullcontext(read_settings(folder)) as settings:
            plan = replace(
                read_plan(folder, settings, warn, workspace.has_imports), labels=workspace.labels(connection)
            )
        plan, _ = with_carried_limits(connection, plan)
        memberships = bulk.membership(connection), preview(connection, plan, web)
        domains = versions.domains_in_force(connection), plan.domains
        rows = compare(
            connection, domains, memberships, outdated_values(connection, domains[0]), plan.labels, request.top
        )
        _report_regressions(rows, strict=request.strict)
    return _with_undone(rows, back)


def _apply(request: _Request) -> Rows:
    workspace = request.workspace
    with take_control(workspace.database()) as control:
        connection = control.connection
        cancelling.check()
        if back := _announce_undo(connection, request):
            inform(rescore_undo.carry_out(connection, workspace.path, back))
            if back.leaves_edits:
                return _not_rescored(connection, back, request.top)
        plan = read_plan(workspace.path, read_settings(workspace.path), warn, workspace.has_imports)
        with control.change():
            # An undo has changed the files by now, so it goes on to the end.
            with nullcontext() if back else cancelling.interruptible(connection.cancel_safe):
                old, before = versions.domains_in_force(connection), bulk.membership(connection)
                outdated = outdated_values(connection, old)
                plan, limits = with_carried_limits(connection, plan)
                apply_plan(control, plan, rescore=True)
            if back and request.restore is None and changed_domains(old, plan.domains):
                # The next undo takes the rest of this edit, or else goes further back.
                versions.set_previous(connection, back.target.number if back.left else back.target.previous)
            control.analyze()
            control.log_membership("rescore")
            memberships, labels = (before, bulk.membership(connection)), workspace.labels(connection)
            rows = compare(connection, (old, plan.domains), memberships, outdated, labels, request.top)
            _report_regressions(rows, strict=request.strict)
            write_limits(workspace.path, limits)
        if queued := bulk.queued(connection):
            inform(f"URLs in the frontier: {queued:,}. 'ontocrawl crawl' fetches them.")
    return _with_undone(rows, back)


def _announce_undo(connection: Connection, request: _Request) -> Undo | None:
    if not request.goes_back:
        return None
    back = rescore_undo.plan_undo(connection, request.workspace.path, request.restore, request.domain)
    inform(rescore_undo.announcement(back, request.top))
    return back


def _not_rescored(connection: Connection, back: Undo, top: int | None) -> Rows:
    inform(f"Nothing is rescored, since that would apply the edits of {', '.join(back.left)}.")
    domains, membership = versions.domains_in_force(connection), bulk.membership(connection)
    return _with_undone(compare(connection, (domains, domains), (membership, membership), {}, [], top), back)


def _with_undone(rows: Rows, undo: Undo | None) -> Rows:
    if undo is None:
        return rows
    values = [[*row.values(), undo.changes.get(row["domain"], [])] for row in rows]
    for name in sorted(undo.changes.keys() - {row["domain"] for row in rows}):  # a domain that was never applied
        values.append([name, 0, 0, 0, None, None, 0, 0, [], [], undo.changes[name]])
    return Rows([*rows.columns, "undone"], values)


def _report_regressions(rows: Rows, *, strict: bool) -> None:
    if spoilt := [f"{url} ({row['domain']})" for row in rows for url in row["regressions"]]:
        message = f"This turns labelled pages from right to wrong: {first_and_more(spoilt, 5)}."
        if strict:
            raise InputError(f"{message} Nothing was applied. Mend it, or take it back with 'rescore --undo'.")
        warn(message)
