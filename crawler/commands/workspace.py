"""A project's folder and its database, which every command starts from."""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.commands.arguments import PathLike
from crawler.inputs.settings import FILE_NAME, Settings, read_settings
from crawler.store.repository import reports
from crawler.store.server.database import Connection, Database

if TYPE_CHECKING:
    from crawler.commands.sources import GivenPage
    from crawler.inputs.labels import Label


class Workspace:
    def __init__(self, path: PathLike = ".") -> None:
        self.path = Path(path).absolute()

    def in_use(self) -> contextlib.AbstractContextManager[object]:
        """Keeps the embedded server up between commands, unless `init` or `demo` is still to come."""
        return self.database().in_use() if (self.path / FILE_NAME).exists() else contextlib.nullcontext()

    def database(self) -> Database:
        return Database(self.path, read_settings(self.path).database)

    @contextlib.contextmanager
    def open_to_change(self) -> Iterator[Connection]:
        """For a change that may go on beside a crawl. Any other needs `take_control`."""
        from crawler.store.server.ownership import claim

        with (database := self.database()).open() as connection:
            claim(connection, database)
            yield connection

    def labels(self, connection: Connection | None) -> "list[Label]":
        """Those of labels.csv, with the colleagues'."""
        from crawler.inputs.labels import read_labels
        from crawler.store.repository.labels import with_colleagues

        labels = read_labels(self.path)
        return with_colleagues(connection, self.database(), labels) if connection else labels

    def known_domains(self, connection: Connection) -> Collection[str]:
        """Those of the repository, or before the first crawl those of the settings."""
        return reports.limits(connection) or read_settings(self.path).domains

    def has_imports(self) -> bool:
        from crawler.store.frontier import imports

        with self.repository_if_any(read_settings(self.path)) as connection:
            return connection is not None and imports.exist(connection)

    def repository_if_any(self, settings: Settings) -> contextlib.AbstractContextManager[Connection | None]:
        """No embedded server is set up just to find it empty."""
        database = Database(self.path, settings.database)
        return contextlib.nullcontext() if database.embedded and not database.embedded.exists else database.open()

    def read_given(
        self, sources: list[str], settings: Settings, verb: str, *, renders: bool = False, views: bool = False
    ) -> "list[GivenPage]":
        """The pages of these files and URLs. What has been forgotten may not be fetched."""
        from crawler.commands.sources import as_url, read_given
        from crawler.store.repository.takedowns import forgotten

        has_urls = any(map(as_url, sources))
        with self.repository_if_any(settings) if has_urls else contextlib.nullcontext() as connection:
            banned = forgotten(connection) if connection else []
        return read_given(sources, settings, verb, banned, renders=renders, views=views)


def for_fetching(settings: Settings) -> Settings:
    """Where the proxy stands for the demo's web, that is started."""
    from crawler.demo import web

    if settings.fetch.proxy != web.PROXY:
        return settings
    return settings.model_copy(update={"fetch": settings.fetch.model_copy(update={"proxy": web.serve()})})
