"""The domains at a glance."""

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from crawler.inputs.labels import verdicts
from crawler.workbench.pages import shared
from crawler.workbench.rendering import link
from crawler.workbench.request_context import Context

router = APIRouter()


@router.get("/")
def home(context: Context) -> Response:
    if not (names := context.settings.domains):
        return RedirectResponse(link("/setup", job=context.value("job")), 303)
    crawl = context.settings.crawl
    return context.render(
        "home.html",
        status=shared.crawl_status(context),
        on_file={name: context.on_file(name) for name in names},
        labelled={name: len(verdicts(context.labels, name)) for name in names},
        has_seeds=bool(crawl.seeds or crawl.search_hosts or any(each.seeds for each in names.values())),
        poll=3 * context.crawl_state.is_crawling,
    )
