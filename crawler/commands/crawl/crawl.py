"""`crawl`: applies the project to the repository, and supervises a run."""

import contextlib
import time
from collections.abc import Callable

from crawler.commands.tune.limits import doubtful_limits
from crawler.commands.workspace import Workspace, for_fetching
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.results import Progress, Summary
from crawler.engine.apply_plan import apply_plan
from crawler.engine.budget import plan_budget
from crawler.engine.classifier_blend import warn_of_untrained
from crawler.engine.old_limits import with_carried_limits, write_limits
from crawler.engine.plan import read_plan
from crawler.engine.remote.dask_cluster import open_cluster
from crawler.engine.supervisor.run import supervise
from crawler.inputs.settings import MOST_PAGES, read_settings
from crawler.store.frontier.control import take_control
from crawler.store.repository import reports
from crawler.store.repository.labels import with_colleagues
from crawler.store.server.database import Database
from crawler.web.fetch.proxies import check_proxies


def crawl(
    workspace: Workspace,
    *,
    max_pages: int | None = None,
    max_new_pages: int | None = None,
    max_time: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    rescore: bool = False,
    retry_failed: bool = False,
    refresh: bool = False,
    refresh_all: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> Summary:
    started = time.monotonic()
    if max_new_pages is not None and not (type(max_new_pages) is int and 0 <= max_new_pages <= MOST_PAGES):
        raise InputError(f"max_new_pages must be a whole number from 0 to {MOST_PAGES:,}, not {max_new_pages!r}.")
    flags = {"max_pages": max_pages, "max_time": max_time, "workers": workers}
    overrides = {key: value for key, value in flags.items() if value is not None}
    settings = for_fetching(read_settings(workspace.path, overrides))
    plan = read_plan(workspace.path, settings, warn, workspace.has_imports)
    check_proxies(settings.fetch.proxy, plan.seeds)
    database = Database(workspace.path, settings.database)
    with (
        contextlib.nullcontext() if scheduler is None else open_cluster(scheduler, plan.settings) as cluster,
        take_control(database) as control,
    ):
        with control.change():
            budget = plan_budget(
                control, settings, max_pages=max_pages, max_new_pages=max_new_pages, is_refresh=refresh or refresh_all
            )
            plan, limits = with_carried_limits(control.connection, plan) if rescore else (plan, {})
            apply_plan(control, plan, rescore=rescore, retry_failed=retry_failed)
            control.retry_what_we_failed()
            if refresh or refresh_all:
                control.queue_revisits(everything=refresh_all)
            write_limits(workspace.path, limits)
        warn_of_untrained(control.connection, settings, warn)
        result = supervise(control, plan.settings, on_progress, budget=budget, cluster=cluster, may_only_watch=True)
        status = reports.status(control.connection, database.place)
        problems = reports.seed_problems(control.connection)
        seconds, doubts = time.monotonic() - started, []
        if result.ending != "interrupted":
            with reports.snapshot(control.connection):
                labels = with_colleagues(control.connection, database, plan.labels)
                doubts = doubtful_limits(control.connection, plan.domains, labels)
        return Summary(*result, seconds, status, problems, budget.max_new_pages, doubts)
