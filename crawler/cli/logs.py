"""Progress, warnings and errors on standard error, as text or as one JSON object a line."""

import datetime
import enum
import json
import logging
import sys
from typing import Any

from crawler.cli.output import note


class LogFormat(enum.StrEnum):
    TEXT = "text"
    JSON = "json"


class _Handler(logging.Handler):
    form = LogFormat.TEXT

    def emit(self, record: logging.LogRecord) -> None:
        level = record.levelname.lower()
        if self.form is LogFormat.JSON:
            event(getattr(record, "event", level), level=level, message=record.getMessage())
        else:
            note(("" if level == "info" else f"{level.capitalize()}: ") + record.getMessage())


_handler = _Handler()
log = logging.getLogger("crawler")


def start() -> None:
    log.addHandler(_handler)
    log.setLevel(logging.INFO)


def choose(form: LogFormat | None) -> None:
    _handler.form = form or _handler.form


def is_json() -> bool:
    return _handler.form is LogFormat.JSON


def event(name: str, level: str = "info", **fields: Any) -> None:
    time = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
    print(json.dumps({"time": time, "level": level, "event": name} | fields), file=sys.stderr)
