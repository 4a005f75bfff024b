"""Every error that Ontocrawl raises on purpose. Each message names the cause and the cure."""

import difflib
from collections.abc import Iterable


class OntocrawlError(Exception):
    """The base of all Ontocrawl errors."""


class InputError(OntocrawlError):
    """A setting, file, argument or query cannot be used. Nothing was changed."""


class TablesChangedError(InputError):
    """The tables or limits differ from those that scored the stored pages; rescore first."""


class DatabaseError(OntocrawlError):
    """PostgreSQL cannot be started, reached or used."""


class CrawlError(OntocrawlError):
    """A crawl failed while it ran. Committed pages are kept, and the next crawl resumes."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The closing sentence of a message about an unknown name."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}."
