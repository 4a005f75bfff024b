"""`import`: stores the pages of web archives as if they had been fetched."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from crawler.commands.arguments import PathLike
from crawler.commands.workspace import Workspace
from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.results import ImportProgress, ImportSummary
from crawler.engine.apply_plan import apply_plan
from crawler.engine.importing.run import ImportRun
from crawler.engine.plan import read_plan
from crawler.inputs.scope import Scope
from crawler.inputs.settings import MOST_WORKERS, RenderSettings, read_settings
from crawler.store.frontier.control import take_control
from crawler.store.repository import changes, reports, takedowns
from crawler.store.server.database import Database
from crawler.web.archives.files import find_warcs


def import_archives(
    workspace: Workspace,
    *files: PathLike,
    only_relevant: bool = False,
    workers: int | None = None,
    on_progress: Callable[[ImportProgress], None] | None = None,
) -> ImportSummary:
    started = time.monotonic()
    if not files:
        raise InputError("Name at least one WARC or WACZ file to import.")
    settings = read_settings(workspace.path, {} if workers is None else {"workers": workers})
    settings = settings.model_copy(update={"render": RenderSettings.model_validate({})})  # no browser is needed
    plan = read_plan(workspace.path, settings, warn, has_imports=lambda: True)
    crawl = plan.settings.crawl
    # A crawl's default has a ceiling, since it mostly waits for sites.
    workers = max(crawl.workers, 1) if "workers" in crawl.model_fields_set else min(os.cpu_count() or 1, MOST_WORKERS)
    warcs, database = find_warcs(map(Path, files)), Database(workspace.path, settings.database)
    with take_control(database) as control:
        connection = control.connection
        with control.change():
            is_behind = changes.is_behind(connection)
            apply_plan(control, plan, rescore=False)
        # A private address is refused for fear of the request, so here only the links to one are.
        scope = Scope(crawl, map(urls.host_of, plan.seeds), allow_private=True).without(takedowns.forgotten(connection))
        run = ImportRun(control, plan.settings, warcs, on_progress, only_relevant=only_relevant)
        result = run.run(scope, workers, is_behind=is_behind)
        return ImportSummary(*result, time.monotonic() - started, reports.status(connection, database.place))
