"""What a strategy is given and what it must answer. Provisional: not yet part of the public interface."""

from abc import ABC, abstractmethod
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


def keep_higher(ranks: dict[str, Rank], url: str, rank: Rank) -> None:
    if url not in ranks or rank.priority > ranks[url].priority:
        ranks[url] = rank


class Strategy(ABC):
    """Orders the frontier. It never decides whether a link is followed; tunnelling does."""

    pools_evidence: ClassVar[bool] = False
    """If true, the priorities that a URL's parents give it add up. If false, the highest counts."""

    def __init__(self, scorer: Scorer) -> None:
        self.judge = Judge(scorer)

    @abstractmethod
    def rank(self, parent: Parent) -> dict[str, Rank]:
        """A rank for each distinct URL among the parent's links, in the page's order."""
