"""The properties of a PDF or a Word document as Metadata."""

import re
from collections.abc import Mapping
from datetime import date

from crawler.core.records import Metadata

_MAX_LENGTH, _MAX_AUTHORS = 2_000, 100
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufffe\uffff]")
_DATE = re.compile(r"\s*(?:D:)?(\d{4})(?:-?(\d\d)(?:-?(\d\d))?)?(?![/.])")
_EARLIEST = date(1970, 1, 2)  # programs write the start of their clock for "unknown"
_BETWEEN_AUTHORS = re.compile(r";| & |,? and ")
# What programs fill in when nobody has given a name.
_NOBODY = re.compile(
    r"admin(?:istrat[eo]u?r)?|(?:(?:microsoft office|windows) )?user|owner|author|unknown|anonymous|unspecified"
    r"|un-named|python-docx|apache poi",
    re.IGNORECASE,
)


def metadata_of(properties: Mapping[str, str]) -> Metadata:
    """The keys are created, modified, authors and description."""
    values = {name: tidy(value[:_MAX_LENGTH]) for name, value in properties.items()}
    description = values.get("description", "")
    return Metadata(
        published=_date(values.get("created", "")),
        modified=_date(values.get("modified", "")),
        authors=_authors(values.get("authors", "")),
        description=None if _NOBODY.fullmatch(description) else description or None,
    )


def tidy(text: str) -> str:
    return " ".join(_CONTROLS.sub(" ", text).split())


def _date(value: str) -> date | None:
    """In PDF's form or ISO 8601's."""
    if not (match := _DATE.match(value)):
        return None
    try:
        day = date(*(int(part or 1) for part in match.groups()))
    except ValueError:
        return None
    return day if day >= _EARLIEST else None


def _authors(value: str) -> tuple[str, ...]:
    names = []
    groups = _BETWEEN_AUTHORS.split(value)
    if ";" in value or not all(" " in group.strip() for group in groups):  # "Parks and Wildlife" is one
        groups = value.split(";")
    for group in groups:
        parts = [part.strip() for part in group.split(",")]
        names += parts if all(" " in part for part in parts) else [group.strip()]  # "Roe, Ann" is one
    return tuple(dict.fromkeys(name for name in names if name and not _NOBODY.fullmatch(name)))[:_MAX_AUTHORS]
