"""Follows a job to its page, cancels it, or takes back what it did."""

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from crawler.core.errors import InputError
from crawler.workbench.jobs import Done, Job
from crawler.workbench.request_context import Context, address_of

router = APIRouter(prefix="/jobs")

_CANCEL_SECONDS = 0.6  # after which the page shows it as being cancelled


@router.get("/{key}")
def follow(request: Request, key: str) -> Response:
    job = request.app.state.workbench.actions.get(key)
    return RedirectResponse(address_of(job) if job else "/", 303)


def _job(request: Request, key: str) -> Job:
    job: Job | None = request.app.state.workbench.actions.get(key)
    if job is None:
        raise HTTPException(404, "The workbench no longer knows this action. It may have restarted since.")
    return job


@router.post("/{key}/cancel")
def cancel(request: Request, key: str) -> Response:
    job = _job(request, key)
    job.cancellation.ask()
    job.finished.wait(_CANCEL_SECONDS)
    return RedirectResponse(address_of(job), 303)


@router.post("/{key}/undo")
def undo(context: Context, key: str) -> Response:
    job = _job(context.request, key)

    def work() -> Done:
        if not job.can_be_undone:
            raise InputError("That has been undone already.")
        message = job.result.undo()
        job.is_undone = True
        return Done(message)

    return context.act("Undoing the labels", (job.result and job.result.then) or job.back, work)
