"""The properties of a PDF or a Word document as Metadata."""

import re
from collections.abc import Mapping

from crawler.core.records import Metadata
from crawler.web.extract.metadata.authors import author_names
from crawler.web.extract.metadata.dates import parse_date

_MAX_LENGTH = 2_000
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufffe\uffff]")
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
        published=parse_date(values.get("created", "")),
        modified=parse_date(values.get("modified", "")),
        authors=author_names(
            name for name in values.get("authors", "").split(";") if not _NOBODY.fullmatch(name.strip())
        ),
        description=None if _NOBODY.fullmatch(description) else description or None,
    )


def tidy(text: str) -> str:
    return " ".join(_CONTROLS.sub(" ", text).split())
