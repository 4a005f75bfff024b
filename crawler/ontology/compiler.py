"""An ontology file to a weight table and a syntable."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from crawler.core import cancelling
from crawler.core.collector import collector_paused
from crawler.core.messages import Warn, count
from crawler.core.records import Tables
from crawler.core.steps import step
from crawler.ontology.concepts import Dropped, Reader
from crawler.ontology.hierarchy import OutlineCache, among
from crawler.ontology.imports import Loader
from crawler.ontology.reasoning import add_inferences
from crawler.ontology.selection import OUTSIDE, PROPERTY, Selection, select
from crawler.ontology.tabulation import SAME_WORDS, tabulate
from crawler.text.languages import codes_of

# Nobody expects a property among the terms, or what lies outside the subtree that they chose; and a namesake's
# words are in the tables.
_NO_SURPRISE = (PROPERTY, OUTSIDE, SAME_WORDS)


@dataclass(frozen=True)
class Options:
    subtree: tuple[str, ...] = ()  # labels or IRIs of the top concepts; empty: all
    language: str = ""  # empty: English, unless another language prevails
    reasoning: bool = False
    download: bool = False
    proxy: str = ""  # for downloads; empty: the usual proxy variables
    with_hierarchy: bool = False  # among the terms, in the result


DEFAULTS = Options()


def compile_tables(path: Path, warn: Warn, options: Options = DEFAULTS, cache: OutlineCache | None = None) -> Tables:
    tables, dropped = compile_with_dropped(path, warn, options, cache)
    warn_of_dropped(path, dropped, warn)
    return tables


def warn_of_dropped(path: Path, dropped: list[Dropped], warn: Warn) -> None:
    if counts := Counter(each.reason for each in dropped if each.reason not in _NO_SURPRISE):
        reasons = ", ".join(f"{reason}: {number:,}" for reason, number in sorted(counts.items()))
        warn(f"{path}: left out {counts.total():,} ({reasons}). 'ontocrawl compile --dropped' lists them.")


@collector_paused()
def compile_with_dropped(
    path: Path, warn: Warn, options: Options, cache: OutlineCache | None = None
) -> tuple[Tables, list[Dropped]]:
    selection, loader = read_selection(path, warn, options)
    cancelling.check()
    if cache:
        cache.write(selection.outline(), loader.dependencies)
    with step(f"{path}: step 3 of 3, weighing {count(len(selection.concepts), 'concept')}"):
        tables, dropped = tabulate(selection, path)
    cancelling.check()
    tables = replace(tables, is_partial=loader.is_partial, languages=codes_of(selection.languages))
    hierarchy = among(tables, selection.outline()) if options.with_hierarchy else ()
    tables = replace(tables, hierarchy=hierarchy)
    return tables, sorted(set(dropped), key=lambda each: (each.reason, each.label.casefold(), each))


@collector_paused()
def read_selection(path: Path, warn: Warn, options: Options) -> tuple[Selection, Loader]:
    """Quicker than compiling, since nothing is weighed. The loader knows which files were read."""
    loader = Loader(path, warn, options.download, options.proxy, whole=options.reasoning)
    with step(f"{path}: step 1 of 3, reading the file"):
        own, everything = loader.load()
    cancelling.check()
    if options.reasoning:
        with step(f"{path}: reasoning"):
            add_inferences(everything, path, warn)
    with step(f"{path}: step 2 of 3, finding the concepts and their names"):
        return select(Reader(everything, path, options.language), own, options.subtree), loader
