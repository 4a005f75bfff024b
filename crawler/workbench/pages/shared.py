"""The figures that several pages show."""

import time
from collections.abc import Hashable
from functools import partial

from crawler.commands.crawl.status import status
from crawler.commands.report.analyse import rank
from crawler.inputs.labels import FILE_NAME
from crawler.workbench.jobs import Figure
from crawler.workbench.request_context import RequestContext

TOP = 10


def crawl_stamp(context: RequestContext) -> Hashable:
    """Hosts come to wait, and errors mount, while no page is stored."""
    return context.crawl_state.run, time.monotonic() // 2 if context.crawl_state.is_crawling else None


def crawl_status(context: RequestContext) -> Figure:
    return context.figure("status", "Counting", lambda: status(context.workspace), crawl_stamp(context))


def hubs(context: RequestContext) -> Figure:
    """This also brings the domain's link analysis up to date."""
    work = partial(rank, context.workspace, context.domain, by="hub", top=TOP)
    return context.figure(("hubs", context.domain), "Analysing the links", work)


def labels_stamp(context: RequestContext) -> Hashable:
    path = context.folder / FILE_NAME
    return path.stat().st_mtime_ns if path.exists() else None


def sample_share(context: RequestContext, most: int) -> float:
    return min(1.0, most / max(context.crawl_state.pages, 1))
