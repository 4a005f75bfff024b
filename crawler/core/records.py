"""The records that pass between packages."""

import functools
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

Scoring = Literal["balanced", "classic"]

# What an irrelevant page costs under adaptive tunnelling, in quarter steps so that sums are exact.
# _tunnel_cost in the schema says the same.
NEAR_MISS, STEP, HOPELESS = 2, 4, 6

# Versions of the rules by which terms are matched. Stored scores are stale under any other than their own.
FIRST_MATCHING, MATCHING = 1, 2

MEANING_TERM = "(meaning)"  # stands among the terms for the part of a value that meaning alone earns

NOARCHIVE = "noarchive"  # the reservation under which a response is not kept


class Link(NamedTuple):
    """A link, and the span of its anchor in the page's text."""

    url: str
    start: int
    end: int


class Metadata(NamedTuple):
    """What a page declares about itself."""

    published: date | None = None
    modified: date | None = None
    authors: tuple[str, ...] = ()
    description: str | None = None
    site_name: str | None = None
    canonical_url: str | None = None


@dataclass(frozen=True, slots=True)
class Document:
    """What a response says once its markup is gone."""

    title: str
    text: str  # one block a line
    boilerplate: frozenset[int] = frozenset()  # numbers of the lines that are menus, footers and the like
    links: list[Link] = field(default_factory=list)
    language: str | None = None
    noindex: bool = False
    nofollow: bool = False
    remark: str | None = None  # what a limit left out
    metadata: Metadata = field(default_factory=Metadata)
    reservations: frozenset[str] = frozenset()  # the owner's signals on reuse, such as noarchive

    @property
    def main_text(self) -> str:
        """The text that is scored. A page of nothing but boilerplate, such as a list of links, is taken whole."""
        return self.content or self.text

    @property
    def content(self) -> str:
        """The text without its boilerplate."""
        return _without(self.text, self.boilerplate) if self.boilerplate else self.text

    def content_lines(self) -> list[str]:
        """The lines of the text that are not boilerplate."""
        return _lines_without(self.text, self.boilerplate)


def _lines_without(text: str, numbers: frozenset[int]) -> list[str]:
    return [line for number, line in enumerate(text.split("\n")) if number not in numbers]


@functools.lru_cache(maxsize=1)  # most steps on a page's way ask for it
def _without(text: str, numbers: frozenset[int]) -> str:
    return "\n".join(_lines_without(text, numbers))


class Term(NamedTuple):
    """A row of a weight table."""

    term: str
    weight: float
    reason: str = ""


class Synonym(NamedTuple):
    """A row of a syntable."""

    term: str
    synonym: str


class Broader(NamedTuple):
    """A step up an ontology's hierarchy."""

    term: str
    broader_term: str


@dataclass(frozen=True, slots=True)
class Tables:
    """A domain's weight table and syntable, and the hierarchy among its terms."""

    terms: tuple[Term, ...]
    synonyms: tuple[Synonym, ...] = ()
    hierarchy: tuple[Broader, ...] = field(default=(), compare=False)  # no score depends on it; read when asked for
    is_partial: bool = field(default=False, compare=False)  # compiled without one of the ontology's imports
    languages: tuple[str, ...] = ()  # by whose rules the terms are matched, as `codes_of` gives them; none: English
    exact: tuple[str, ...] = ()  # the terms and synonyms that match only as they are written, sorted
    matching: int = MATCHING


class Meaning(NamedTuple):
    """How word vectors count in a domain. All of it follows from the tables."""

    language: str
    weight: float  # of the part of the value that meaning alone earns
    exponent: float


@dataclass(frozen=True, slots=True)
class Domain:
    """All that decides whether a page is relevant to one subject."""

    name: str
    tables: Tables
    scoring: Scoring
    formula: int  # the version of the scoring's formula
    rel_lmt: float
    extensions: tuple[str, ...] = ()
    meaning: Meaning | None = None
