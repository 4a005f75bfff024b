"""One request: what was asked for, and the ways to answer."""

import contextlib
import functools
import time
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse, Response

from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError, OntocrawlError, suggestion
from crawler.core.records import MATCHING
from crawler.engine.apply_plan import changed_domains
from crawler.inputs.labels import Label, verdicts
from crawler.inputs.settings import Settings, read_settings
from crawler.scoring.balanced import is_outdated
from crawler.store.repository import reports, takedowns, versions, workbench
from crawler.store.server.database import Connection
from crawler.workbench.forms import Shown
from crawler.workbench.jobs import Done, Figure, Job
from crawler.workbench.rendering import link, templates
from crawler.workbench.security import MAX_FORM_MIB
from crawler.workbench.state import AppState, OnFile

_PATIENCE_SECONDS = 0.4  # for all of a page's figures together
_ACTION_SECONDS = 0.6  # a slower action is shown at work
_PULSE_SECONDS = 4  # every page says that a crawl is running, so every page must hear of its end
_MOST_FIELDS, MOST_FILES = 5_000, 20
_Query = Callable[[Connection], Any]


class RequestContext:
    def __init__(self, request: Request, form: FormData, connections: contextlib.ExitStack) -> None:
        self.request, self._form, self._connections = request, form, connections
        self.app: AppState = request.app.state.workbench
        self.workspace: Workspace = self.app.workspace
        self.folder = self.app.folder
        self.job = self.app.actions.get(request.query_params.get("job", ""))
        # Noted before anything is read: a page must not announce the end of a job whose changes it may have missed.
        self._awaits_job = bool(self.job and self.job.is_running)
        self._deadline, self._awaits_figures = time.monotonic() + _PATIENCE_SECONDS, False

    def values(self, name: str) -> list[str]:
        """From the form if it has that field, else from the address."""
        given = self._form.getlist(name) or self.request.query_params.getlist(name)
        return [_storable(each) for each in given if isinstance(each, str)]

    def value(self, name: str) -> str:
        return next(iter(self.values(name)), "").strip()

    def choice(self, name: str, choices: Any) -> Any:
        """The one that was named, or the first."""
        return next((each for each in choices if str(each) == self.value(name)), next(iter(choices)))

    def page_number(self) -> int:
        text = self.value("page")
        return max(1, int(text)) if text.isascii() and text.isdigit() and len(text) < 7 else 1

    def files(self, name: str) -> list[UploadFile]:
        return [each for each in self._form.getlist(name) if isinstance(each, UploadFile) and each.filename]

    @functools.cached_property
    def typed(self) -> dict[str, list[str]]:
        """The form's fields, less those that still equal their twin "was:NAME"."""
        names = [name for name in self._form if not name.startswith("was:")]
        return {name: self.values(name) for name in names if self.values(name) != self.values(f"was:{name}")}

    @functools.cached_property
    def settings(self) -> Settings:
        return read_settings(self.folder)

    @functools.cached_property
    def domains(self) -> list[str]:
        """By name, as the commands list them."""
        return sorted(self.settings.domains)

    @functools.cached_property
    def domain(self) -> str:
        """The one that was named, or the first. With none yet, a page that needs one gives way to the first step."""
        if not self.domains:
            raise HTTPException(303, headers={"location": link("/setup", job=self.job and self.job.id)})
        name = next(iter(self.values("domain")), "") or self.domains[0]
        if name not in self.settings.domains and self._awaits_job:  # which may just have removed it
            return self.domains[0]
        if name not in self.settings.domains:
            raise HTTPException(404, f"There is no domain '{name[:80]}'. {suggestion(name, self.settings.domains)}")
        return name

    @functools.cached_property
    def connection(self) -> Connection:
        """In autocommit mode, until the answer is ready. A job must use `AppState.read`."""
        return self._connections.enter_context(self.workspace.database().open())

    @functools.cached_property
    def crawl_state(self) -> workbench.CrawlState:
        return workbench.crawl_state(self.connection)

    @functools.cached_property
    def limits(self) -> dict[str, float]:
        """Of the active domains."""
        return reports.limits(self.connection)

    @functools.cached_property
    def labels(self) -> list[Label]:
        return self.workspace.labels(self.connection)

    @functools.cached_property
    def verdicts(self) -> dict[str, bool]:
        return verdicts(self.labels, self.domain)

    def on_file(self, name: str) -> OnFile:
        return self.app.on_file(self.settings, name)

    @functools.cached_property
    def edited(self) -> list[str]:
        """The domains whose files differ from what scored the stored pages."""
        if not self.crawl_state.pages:
            return []
        on_file = [self.on_file(name).domain for name in self.settings.domains]
        return changed_domains(versions.domains_in_force(self.connection), [each for each in on_file if each])

    @functools.cached_property
    def outdated(self) -> list[str]:
        """Those of `edited` whose stored scores are by an earlier version. The curator may have edited nothing."""
        active = versions.domains_in_force(self.connection) if self.edited else []
        names = {each.name for each in active if is_outdated(each) or each.tables.matching != MATCHING}
        return [name for name in self.edited if name in names and name in self.domains]

    def figure(self, key: Hashable, title: str, work: Callable[[], Any], stamp: Hashable = None) -> Figure:
        """Worked out again when the repository or `stamp` changes. An older value is shown only under the same key."""
        stamps, patience = (self.crawl_state.stamp, self.crawl_state.pages, stamp), self._deadline - time.monotonic()
        figure = self.app.figures.get(
            (key, self.crawl_state.version), stamps, title, work, patience, is_moving=self.crawl_state.is_crawling
        )
        self._awaits_figures |= figure.is_due
        return figure

    def file_figure(self, key: Hashable, title: str, work: Callable[[], Any], stamp: Hashable) -> Figure:
        """A figure that the repository has no part in."""
        figure = self.app.figures.get(key, stamp, title, work, self._deadline - time.monotonic(), is_moving=False)
        self._awaits_figures |= figure.is_due
        return figure

    def read_figure(self, key: Hashable, title: str, query: _Query, stamp: Hashable = None) -> Figure:
        """A figure that is read from the database."""
        return self.figure(key, title, lambda: self.app.read(query), stamp)

    def link(self, path: str, **parameters: object) -> str:
        """To a page about the same domain."""
        return link(path, domain=self.domain if self.domains else None, **parameters)

    def render(self, template: str, *, poll: float = 0, **values: Any) -> Response:
        """With `poll`, the page's live parts are fetched again after so many seconds."""
        busy = self.app.actions.changing
        is_waiting = self._awaits_figures or busy or self._awaits_job
        frame = {
            "context": self,
            "domain": self.domain if self.domains else "",
            "domains": self.domains,
            "crawl_state": self.crawl_state,
            "job": self.job,
            "awaits_job": self._awaits_job,
            "busy": busy if busy is not self.job else None,
            "form": Shown(self.job),
            "poll": 1 if is_waiting else poll or (_PULSE_SECONDS if self.crawl_state.is_crawling else 0),
            "without_paths": self.app.without_paths,
        }
        return HTMLResponse(templates.get_template(template).render(frame | values))

    def act(self, title: str, back: str, work: Callable[[], Done], *, changes: bool = True) -> Response:
        """Begins a job, and goes to the page that shows it at work or says how it ended."""
        job = Job(title, back=back, form=self.typed)
        if changes:
            self.app.crawls.forget_failure()
        self.app.actions.begin(job, work, changes=changes)
        job.finished.wait(_ACTION_SECONDS)
        return RedirectResponse(address_of(job), 303)

    def refuse_during_a_crawl(self) -> None:
        """For a job that pauses the workbench's own crawl, and can do nothing about another."""
        if not self.app.crawls.running and self.app.read(workbench.crawl_state).is_crawling:
            raise InputError("A crawl that was begun elsewhere is running. Stop it there with Ctrl-C, then try again.")


def address_of(job: Job) -> str:
    return link((job.result and job.result.then) or job.back, job=job.id)


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


async def _form(request: Request) -> AsyncIterator[FormData]:
    if request.method != "POST":
        yield FormData()
        return
    async with request.form(max_fields=_MOST_FIELDS, max_files=MOST_FILES, max_part_size=MAX_FORM_MIB << 20) as form:
        yield form


def _context(request: Request, form: Annotated[FormData, Depends(_form)]) -> Iterator[RequestContext]:
    with contextlib.ExitStack() as connections:  # a page's error passes through them, which translates the driver's
        context = RequestContext(request, form, connections)
        with contextlib.suppress(OntocrawlError):  # a page that needs the database reports it
            context.app.drop_forgotten(takedowns.stamp(context.connection))
        yield context


Context = Annotated[RequestContext, Depends(_context)]
