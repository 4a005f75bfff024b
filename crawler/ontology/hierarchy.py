"""An ontology's concepts and which lie below which, and a project's cache of that."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crawler.core.errors import InputError
from crawler.core.messages import Warn
from crawler.core.records import Broader, Tables
from crawler.inputs.files import project_path
from crawler.inputs.settings import DomainSettings
from crawler.ontology.cache import Cache
from crawler.ontology.dependencies import Dependency
from crawler.ontology.identities import link_terms


class Entry(NamedTuple):
    """A concept in an outline, which is all that a repository keeps of an ontology."""

    iri: str
    label: str  # as the ontology writes it
    names: Sequence[str]  # as a weight table would; the preferred one first
    parents: Sequence[str]  # IRIs in the same outline


def ancestors(outline: Sequence[Entry]) -> Iterator[dict[int, int]]:
    """For each concept: itself and those above it, by their places in the outline, each with the fewest steps to it."""
    places = {entry.iri: place for place, entry in enumerate(outline)}
    parents = [[places[iri] for iri in entry.parents] for entry in outline]
    for start in range(len(outline)):
        distances, waiting = {start: 0}, [start]
        for place in waiting:
            for parent in parents[place]:
                if parent not in distances:
                    distances[parent] = distances[place] + 1
                    waiting.append(parent)
        yield distances


def among(tables: Tables, outline: Sequence[Entry]) -> tuple[Broader, ...]:
    """What the view `hierarchy` would hold, for where there is no repository."""
    links = link_terms(tables, [entry.names for entry in outline])
    terms = {outline[link.concept].iri: tables.terms[link.term].term for link in links if link.is_main}
    parents = {entry.iri: entry.parents for entry in outline}
    found = set()
    for iri, term in terms.items():
        seen, waiting = {iri, *parents[iri]}, list(parents[iri])
        for broader in waiting:
            if broader in terms:
                found.add(Broader(term, terms[broader]))
            else:
                waiting += set(parents[broader]) - seen
                seen.update(parents[broader])
    return tuple(sorted(pair for pair in found if pair.term != pair.broader_term))


def _entry(iri: str, label: str, names: str, parents: str) -> tuple[str, str, str, str]:
    return iri, label, names, parents


class OutlineCache:
    """The digest is kept apart, so that a command which finds the repository up to date never loads the concepts."""

    def __init__(self, folder: Path, domain: DomainSettings) -> None:
        self._folder, self._domain = folder, domain
        self._rows = Cache(folder, domain, "outline", _entry)
        self._digest = Cache(folder, domain, "outline-digest", lambda digest: (digest,))
        self._outline: Sequence[Entry] = ()
        self.digest = ""  # of the outline; empty while there is none
        self.dependencies: Collection[Dependency] = ()  # of the outline last written

    def write(self, outline: Sequence[Entry], dependencies: Collection[Dependency]) -> None:
        rows = [(iri, label, "\0".join(names), "\0".join(parents)) for iri, label, names, parents in outline]
        self._outline, self.digest = outline, hashlib.sha256(json.dumps(rows).encode()).hexdigest()
        self._rows.write(rows, dependencies)
        self._digest.write([(self.digest,)], dependencies)
        self.dependencies = dependencies

    def refresh(self, warn: Warn) -> None:
        """Reads the ontology if it has changed. The tables alone decide scores, so a faulty one stops nothing."""
        kept, is_fresh = self._digest.read()
        self.digest = kept[0][0] if kept else ""
        if not (kept and is_fresh):
            self._read_ontology(warn)

    def load(self, warn: Warn) -> Sequence[Entry]:
        """Call after `refresh`. Empty if neither the ontology nor the cache can be read."""
        if self.digest and not self._outline:
            self._outline = [
                Entry(iri, label, names.split("\0") if names else (), parents.split("\0") if parents else ())
                for iri, label, names, parents in self._rows.read()[0]
            ]
            if not self._outline:
                self._read_ontology(warn)
        return self._outline

    def _read_ontology(self, warn: Warn) -> None:
        from crawler.ontology.compiler import Options, read_selection  # slow to load

        domain = self._domain
        options = Options(tuple(domain.subtree), domain.language, domain.reasoning)
        try:
            selection, loader = read_selection(project_path(self._folder, domain.ontology), warn, options)
        except InputError as error:
            warn(f"{error} Until then, its concepts are those last read, if any.")
        else:
            self.write(selection.outline(), loader.dependencies)


def read_outlines(folder: Path, domains: Mapping[str, DomainSettings], warn: Warn) -> dict[str, OutlineCache]:
    """Of the domains that have an ontology."""
    outlines = {name: OutlineCache(folder, domain) for name, domain in sorted(domains.items()) if domain.ontology}
    for outline in outlines.values():
        outline.refresh(warn)
    return outlines
