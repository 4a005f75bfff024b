"""An ontology's concepts and which lie below which, and a project's cache of that."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crawler.core.collector import collector_paused
from crawler.core.errors import InputError
from crawler.core.messages import Warn
from crawler.core.records import Broader, Tables
from crawler.inputs.files import project_path
from crawler.inputs.settings import DomainSettings
from crawler.ontology.cache import CacheFile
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


class OutlineCache:
    """The digest is kept apart, so that a command which finds the repository up to date never loads the concepts."""

    def __init__(self, folder: Path, domain: DomainSettings) -> None:
        self._folder, self._domain = folder, domain
        source = [domain.ontology, domain.subtree, domain.language, domain.reasoning]
        self._entries, self._digest = CacheFile(folder, "outline", source), CacheFile(folder, "outline-digest", source)
        self._outline: Sequence[Entry] = ()
        self.digest = ""  # of the outline; empty while there is none
        self.dependencies: Collection[Dependency] = ()  # of the outline last written

    def write(self, outline: Sequence[Entry], dependencies: Collection[Dependency]) -> None:
        self._outline, self.digest = outline, hashlib.sha256(json.dumps(outline).encode()).hexdigest()
        self._entries.write([self.digest, outline], dependencies)
        self._digest.write(self.digest, dependencies)
        self.dependencies = dependencies

    def refresh(self, warn: Warn) -> None:
        """Reads the ontology if it has changed. The tables alone decide scores, so a faulty one stops nothing."""
        digest, is_fresh = self._digest.read(even_stale=True)
        self.digest = digest or ""
        if not is_fresh:
            self._read_ontology(warn)

    @collector_paused()
    def load(self, warn: Warn) -> Sequence[Entry]:
        """Call after `refresh`. Empty if neither the ontology nor the cache can be read."""
        if self.digest and not self._outline:
            digest, entries = self._entries.read(even_stale=True)[0] or ("", ())
            if digest == self.digest:
                self._outline = list(map(Entry._make, entries))
            else:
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
