"""What a strategy is given and what it must answer. Provisional: not yet part of the public interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from crawler.core.records import Document
from crawler.scoring.scorer import Scorer, Scores
from crawler.strategies.evidence import Judge


@dataclass(frozen=True, slots=True)
class Parent:
    """A page that has just been scored."""

    url: str
    document: Document
    scores: Scores
    depth: int
    domain: int  # the domain for whose sake it was fetched
    repeats: int = 0  # pages of its host seen lately that say the same but for numbers and dates


class Rank(NamedTuple):
    domain: int  # whose share of the effort the link draws on
    priority: float  # within that share, higher goes first; ties go in order of discovery
    doubt: int = 0  # counts only where evidence is pooled


def keep_higher(ranks: dict[str, Rank], url: str, rank: Rank) -> None:
    if url not in ranks or rank.priority > ranks[url].priority:
        ranks[url] = rank


class Strategy(ABC):
    """Orders the frontier. It never decides whether a link is followed; tunnelling does."""

    pools_evidence: ClassVar[bool] = False
    """If true, a URL's priority is the sum of its parents' priorities, over one more than the sum of their doubts.
    If false, the highest counts."""

    learns: ClassVar[bool] = False
    """If true, a worker that starts first passes the latest stored pages to `learn`."""

    def __init__(self, scorer: Scorer) -> None:
        self.judge = Judge(scorer)

    def learn(self, url: str, title: str, domains: Sequence[int]) -> None:  # noqa: B027
        """Called for each page with the domains that it is relevant to, before its links are ranked."""

    @abstractmethod
    def rank(self, parent: Parent) -> dict[str, Rank]:
        """A rank for each distinct URL among the parent's links, in the page's order."""
