"""A crawl reads its seeds and settings when it starts, so one that is running must be restarted to see a change."""

from collections.abc import Callable

from crawler.store.repository import workbench
from crawler.workbench.jobs import report
from crawler.workbench.request_context import RequestContext


def restarter(context: RequestContext) -> Callable[[], str]:
    """For a job to call after its change. That returns a sentence on the running crawl, or nothing if none runs."""
    crawls, edited = context.app.crawls, context.edited

    def restart() -> str:
        if not crawls.running:
            if context.app.read(workbench.crawl_state).is_crawling:
                return " The crawl that was begun elsewhere goes on without this change until it is started again."
            return ""
        if edited:  # it could not resume
            names = ", ".join(edited)
            return f" The crawl goes on without this change until you apply or undo the edits of {names} under Tune."
        report("Restarting the crawl.")
        with crawls.paused() as pause:
            pass
        return " The crawl was restarted with this change." if pause.resumes else ""

    return restart
