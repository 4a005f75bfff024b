"""Which link to fetch next; one file for each strategy."""

from crawler.strategies.adaptive import Adaptive
from crawler.strategies.base import Strategy
from crawler.strategies.best_first import BestFirst
from crawler.strategies.breadth_first import BreadthFirst

STRATEGIES: dict[str, type[Strategy]] = {"adaptive": Adaptive, "best-first": BestFirst, "breadth-first": BreadthFirst}
