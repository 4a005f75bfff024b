"""What outlasts a request: the project, its jobs and its crawl."""

import contextlib
import logging
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from starlette.datastructures import UploadFile

from crawler.commands.setup.draft_examples import Example
from crawler.commands.tune.checked_edits import digest
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError, OntocrawlError
from crawler.core.messages import inform
from crawler.core.records import Domain
from crawler.core.results import ImportSummary, Rows
from crawler.core.temporary import temporary_folder
from crawler.inputs.settings import Settings, read_settings
from crawler.scoring.domains import read_domain
from crawler.store.server.database import Connection
from crawler.workbench.crawl_process import Crawls
from crawler.workbench.jobs import Actions, Figures, Job, Notes, log
from crawler.workbench.selections import Selections

KEPT_EXPORTS = 10

if TYPE_CHECKING:
    from crawler.ontology.overview import Overview

_Result = TypeVar("_Result")


class OnFile(NamedTuple):
    """A domain as its files now have it. `domain` is None if they cannot be read."""

    digest: str
    domain: Domain | None
    problems: list[str]


class Export(NamedTuple):
    path: Path
    made_at: datetime
    format: str
    holds: str  # its filters, in words
    pages: int
    missing: int  # pages that it should hold, but that have no stored response
    size: int
    left: int  # pages that have left since the date that was given
    left_file: str | None


class Sketch(NamedTuple):
    """A draft whose blocks are still to be chosen."""

    name: str
    keywords: str
    examples: list[Example]
    key: str  # tells it from an earlier one of the same name, whose numbers meant other text


class Upload(NamedTuple):
    """An ontology whose parts are still to be chosen."""

    path: Path
    overview: "Overview"


class AppState:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.folder = workspace, workspace.path
        self.actions, self.figures, self.crawls = Actions(), Figures(), Crawls(workspace.path)
        self.exports: list[Export] = []  # newest first
        self.selections = Selections()
        self.sketches: dict[str, Sketch] = {}  # this and the next three go by domain
        self.suggestions: dict[str, Rows] = {}
        self.candidates: dict[str, Rows] = {}
        self.trained: Mapping[str, object] = {}
        self.uploads: dict[str, Upload] = {}
        self.last_import: ImportSummary | None = None
        self._forget_stamp: object = None
        self._on_file: dict[str, OnFile] = {}
        self._reading, self._exporting, notes = threading.Lock(), threading.Lock(), Notes()
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(log.setLevel, log.level)
        self._cleanup.callback(log.removeFilter, notes)
        self._scratch = self._cleanup.enter_context(temporary_folder())
        self._cleanup.callback(self.crawls.close)
        log.addFilter(notes)
        log.setLevel(min(log.getEffectiveLevel(), logging.INFO))
        with contextlib.suppress(OntocrawlError):  # the first reading loads word lists, which no page should wait for
            settings = read_settings(self.folder)
            for name in settings.domains:
                self.on_file(settings, name)

    def close(self) -> None:
        with self._cleanup:
            if job := self.actions.changing:
                inform(f"Waiting for this to end: {job.title}. Ctrl-C abandons it.")
                job.finished.wait()
            if self.crawls.running:
                inform("Stopping the crawl.")

    def on_file(self, settings: Settings, name: str) -> OnFile:
        now = digest(self.folder, settings, [name])
        with self._reading:
            if name not in self._on_file or self._on_file[name].digest != now:
                job = Job(f"Reading the tables of {name}")
                job.run(lambda: read_domain(self.folder, name, settings.domains[name], log.warning))
                self._on_file[name] = OnFile(now, job.result, [str(job.error)] if job.error else job.warnings)
            return self._on_file[name]

    def read(self, query: Callable[[Connection], _Result]) -> _Result:
        """On a connection of its own, as a job needs."""
        with self.workspace.database().open() as connection:
            return query(connection)

    def drop_forgotten(self, stamp: object) -> None:
        """After a `forget`, drops whatever was made from pages, since it may quote the deleted ones."""
        if stamp == self._forget_stamp:
            return
        self._forget_stamp, self.figures, self.suggestions, self.candidates = stamp, Figures(), {}, {}
        self.selections, self.sketches = Selections(), {}
        with self._exporting:
            self._drop_exports(0)

    def keep_export(self, export: Export) -> None:
        with self._exporting:
            self.exports = [export, *self.exports]
            self._drop_exports(KEPT_EXPORTS)

    def _drop_exports(self, kept: int) -> None:
        self.exports, dropped = self.exports[:kept], self.exports[kept:]
        for export in dropped:
            shutil.rmtree(export.path.parent, ignore_errors=True)

    def new_folder(self) -> Path:
        """It lasts at most as long as the server."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def save(self, upload: UploadFile) -> Path:
        """Under as much of its own name as is safe, since messages show that and readers go by its ending."""
        stem, _, ending = re.split(r"[/\\]", upload.filename or "")[-1].rpartition(".")
        stem, ending = (stem, ending) if stem and re.fullmatch(r"[A-Za-z0-9]{1,8}", ending) else (stem + ending, "")
        path = self.new_folder() / ((re.sub(r"[^\w+-]+", "_", stem)[:50] or "upload") + (ending and f".{ending}"))
        try:
            with path.open("wb") as file:
                shutil.copyfileobj(upload.file, file)
        except OSError as error:
            raise InputError(f"Cannot keep {path.name}: {error.strerror}. Free some space and try again.") from None
        return path

    def without_paths(self, message: str) -> str:
        return re.sub(re.escape(str(self._scratch)) + r"/\w+/", "", message).replace(f"{self.folder}/", "")
