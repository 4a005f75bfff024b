"""Puts the pages together, and turns errors into pages."""

from pathlib import Path

from fastapi import FastAPI, Request
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles

from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError, OntocrawlError
from crawler.workbench.pages import (
    explore,
    export,
    home,
    imports,
    inspect,
    job_controls,
    monitor,
    oai,
    ontology_concepts,
    ontology_upload,
    search,
    seeds,
    settings,
    setup,
    start,
    suggestions,
    tune,
)
from crawler.workbench.rendering import templates
from crawler.workbench.state import AppState


def oai_app(workspace: Workspace) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.workspace = workspace
    app.include_router(oai.router)
    return app


def workbench_app(workbench: AppState) -> FastAPI:
    app = oai_app(workbench.workspace)
    app.state.workbench = workbench
    for module in (
        home,
        start,
        setup,
        settings,
        ontology_upload,
        seeds,
        imports,
        monitor,
        tune,
        ontology_concepts,
        suggestions,
        inspect,
        search,
        explore,
    ):
        app.include_router(module.router)
    app.include_router(export.router)
    app.include_router(job_controls.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (OntocrawlError, HTTPException):
        app.add_exception_handler(kind, _problem)

    for name in templates.list_templates():  # compiling one takes longer than a page should
        templates.get_template(name)
    return app


def _problem(request: Request, error: Exception) -> Response:
    """This needs neither the settings nor the database, since they may be the problem."""
    if isinstance(error, HTTPException) and error.status_code == 303:
        return Response(None, 303, error.headers)
    if isinstance(error, HTTPException):
        status, text = error.status_code, "There is no such page." if error.detail == "Not Found" else error.detail
    else:
        status, text = 400 if isinstance(error, InputError) else 503, str(error)
    page = templates.get_template("problem.html")
    return HTMLResponse(page.render(text=text, without_paths=request.app.state.workbench.without_paths), status)
