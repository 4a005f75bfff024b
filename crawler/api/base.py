"""What all of `Project`'s methods share. Heavy libraries are imported by the methods that need them."""

import contextlib
import logging
import os
from pathlib import Path
from typing import Any, Self

from crawler.core.settings import FILE_NAME, Settings, read_settings
from crawler.store.database import Database

PathLike = str | os.PathLike[str]

warn = logging.getLogger("crawler").warning


class ProjectBase:
    def __init__(self, path: PathLike = ".") -> None:
        self.path = Path(path).absolute()
        self._uses: list[contextlib.ExitStack] = []

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    def __enter__(self) -> Self:
        use = contextlib.ExitStack()
        if (self.path / FILE_NAME).exists():  # else init or demo is still to come
            use.enter_context(self._database().in_use())
        self._uses.append(use)
        return self

    def __exit__(self, *_: object) -> None:
        self._uses.pop().close()

    def _settings_for_fetching(self, overrides: dict[str, Any] | None = None) -> Settings:
        from crawler.demo import web

        settings = read_settings(self.path, overrides)
        if settings.fetch.proxy != web.PROXY:
            return settings
        return settings.model_copy(update={"fetch": settings.fetch.model_copy(update={"proxy": web.serve()})})

    def _database(self) -> Database:
        return Database(self.path, read_settings(self.path).database)
