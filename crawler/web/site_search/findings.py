"""What a worker reads in the answer to a request of a site search, besides its results."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from crawler.web.site_search.templates import Template


class Finding(NamedTuple):
    templates: Sequence[Template] = ()
    descriptions: Sequence[str] = ()
    leads: Sequence[str] = ()
    language: str | None = None
    next_page: str | None = None
    refusal: str | None = None  # the owner's signal that rules a search out

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Finding":
        return cls(**values)._replace(templates=[Template(*each) for each in values["templates"]])
