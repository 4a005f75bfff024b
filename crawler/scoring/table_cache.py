"""A domain's tables as they were last read, for as long as their files and settings stay the same."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from crawler.core.collector import collector_paused
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs.settings import DomainSettings
from crawler.ontology.cache import CacheFile
from crawler.ontology.dependencies import Dependency
from crawler.scoring.balanced import Profile

_ROWS = {"terms": Term, "synonyms": Synonym}  # kept as columns, which load in half the time
_FOLDER = "\0"  # in a warning, since the project may move


class Reading(NamedTuple):
    tables: Tables
    profile: Profile | None  # only for balanced scoring
    warnings: list[str]  # that hold until a file is mended


class TableCache:
    def __init__(self, folder: Path, domain: DomainSettings) -> None:
        settings = domain.model_dump(exclude={"seeds", "extensions", "limit", "meaning"})
        self._file, self._folder = CacheFile(folder, "tables", settings), f"{folder}/"

    @collector_paused()
    def read(self) -> Reading | None:
        content, is_fresh = self._file.read()
        if not is_fresh:
            return None
        try:
            fields, profile, warnings = content
            tables = Tables(**{name: _restored(name, value) for name, value in fields.items()})
            profile = profile and Profile(*_restored("", profile))
            return Reading(tables, profile, [text.replace(_FOLDER, self._folder) for text in warnings])
        except (TypeError, ValueError, LookupError, AttributeError):
            return None

    @collector_paused()
    def write(self, reading: Reading, dependencies: Iterable[Dependency]) -> None:
        fields = {each.name: getattr(reading.tables, each.name) for each in dataclasses.fields(Tables)}
        fields |= {name: list(map(_packed, zip(*fields[name], strict=True))) for name in _ROWS}
        warnings = [text.replace(self._folder, _FOLDER) for text in reading.warnings]
        self._file.write([fields, reading.profile, warnings], dependencies)


def _packed(column: Sequence[object]) -> list[Sequence[object]]:
    """Where values recur, as weights and reasons do: each of them once, and then their places."""
    places = {value: place for place, value in enumerate(dict.fromkeys(column))}
    return [list(places), list(map(places.__getitem__, column))] if 2 * len(places) < len(column) else [column]


def _unpacked(packed: list[list[Any]]) -> Iterable[object]:
    return map(packed[0].__getitem__, packed[1]) if packed[1:] else packed[0]


def _restored(name: str, value: Any) -> Any:
    if name in _ROWS:
        return tuple(map(tuple.__new__, itertools.repeat(_ROWS[name]), zip(*map(_unpacked, value), strict=True)))
    return tuple(_restored("", each) for each in value) if isinstance(value, list) else value
