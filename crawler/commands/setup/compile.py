"""`compile`: turns one ontology, or all of a project's, into tables."""

import os
from collections.abc import Iterable
from pathlib import Path

from crawler.commands.arguments import PathLike
from crawler.commands.workspace import Workspace
from crawler.core.collector import collector_paused
from crawler.core.errors import InputError
from crawler.core.messages import count, first_and_more, inform, warn
from crawler.core.records import Tables
from crawler.core.results import Rows
from crawler.inputs.files import project_path
from crawler.inputs.settings import FILE_NAME, read_settings
from crawler.inputs.settings_editor import editing_settings
from crawler.ontology.archives import stem_of
from crawler.ontology.compiler import Options, compile_tables, compile_with_dropped
from crawler.ontology.concepts import Dropped
from crawler.ontology.hierarchy import OutlineCache
from crawler.ontology.merge import Change, Compiled, changes_file, write_tables
from crawler.scoring.domains import cache_if_large

_Source = tuple[Path, Options]
_NAMED_CHANGES = 5  # of each kind


def compile_ontology(
    path: PathLike,
    out: PathLike | None = None,
    *,
    subtree: str | Iterable[str] = (),
    language: str = "",
    reasoning: bool = False,
    download: bool = False,
) -> Tables:
    """Compile an ontology file into `terms` (term, weight, reason), `synonyms` (term, synonym) and `hierarchy`.

    With `out`, also write STEM.weights.csv and STEM.syntable.csv in that folder, keeping any edits made there.
    `subtree` gives the labels or IRIs of the top concepts to keep, and `language` a tag such as "de" or "en-US".
    `reasoning` adds the inferred hierarchy, and needs Java. `download` fetches imports that have no local copy.
    """
    tops = (subtree,) if isinstance(subtree, str) else subtree
    options = Options(tuple(filter(None, tops)), language, reasoning, download, with_hierarchy=True)
    tables = compile_tables(Path(path), warn, options)
    if out is not None:
        write_tables(tables, *_files(stem_of(Path(path)), Path(out)), warn)
    return tables


def compile_file(path: Path, out: Path, options: Options, *, dropped: bool = False) -> Rows:
    if dropped:
        return _dropped([(path, options)])
    return _report([write_tables(compile_tables(path, warn, options), *_files(stem_of(path), out), warn)])


@collector_paused()
def compile_project(
    workspace: Workspace, *, out: PathLike | None = None, download: bool = False, dropped: bool = False
) -> Rows:
    folder, settings, out = workspace.path, read_settings(workspace.path), None if out is None else Path(out)
    sources = {
        name: (
            project_path(folder, domain.ontology),
            Options(tuple(domain.subtree), domain.language, domain.reasoning, download, settings.fetch.proxy),
        )
        for name, domain in settings.domains.items()
        if domain.ontology
    }
    if not sources:
        raise InputError(f"{folder / FILE_NAME}: no domain names an ontology. Add one, or give a file to compile.")
    if dropped:
        return _dropped(dict.fromkeys(sources.values()))
    jobs: dict[tuple[Path, Path], tuple[Path, Options, OutlineCache]] = {}
    owners: dict[Path, _Source] = {}
    unnamed: list[tuple[str, str, str]] = []  # the settings to write: domain, key and file
    for name, source in sources.items():
        domain, ontology = settings.domains[name], source[0]
        # Subtrees of one ontology cannot all have its name.
        is_shared = any(other[0] == ontology and other != source for other in sources.values())
        stem = f"{stem_of(ontology)}.{name}" if is_shared else stem_of(ontology)
        weights, syntable = _files(stem, out or folder / "weight_tables")
        if out is None and domain.weights:
            weights = project_path(folder, domain.weights)
            syntable = _files(stem, weights.parent)[1]
        if out is None and domain.syntable:
            syntable = project_path(folder, domain.syntable)
        for key, path in [("weights", weights), ("syntable", syntable)]:
            if out is None and not getattr(domain, key):
                unnamed.append((name, key, os.path.relpath(path, folder)))
        jobs[weights, syntable] = (*source, OutlineCache(folder, domain))
        for table in (weights, syntable):
            if owners.setdefault(table, source) != source:
                raise InputError(f"{table}: two ontologies would compile into this file. Give each domain its own.")
    for name, key, file in unnamed:
        for other, domain in settings.domains.items():
            if not domain.ontology and file in (domain.weights, domain.syntable):
                raise InputError(
                    f"{folder / file}: this table is {other}'s. Set {key} under [domains.{name}] to another."
                )
    # Every ontology is read before any table is written, so that a bad one changes nothing.
    compiled = [(compile_tables(path, warn, options, cache), *files) for files, (path, options, cache) in jobs.items()]
    results = [write_tables(*job, warn) for job in compiled]
    for name, source in sources.items():  # tables do not say which language the ontology's labels were in
        found = next(each.languages for each, weights, _ in compiled if owners[weights] == source)
        if out is None and found and not settings.domains[name].language:
            unnamed.append((name, "language", found[0]))
    if unnamed:
        with editing_settings(folder) as document:
            for name, key, file in unnamed:
                document["domains"][name][key] = file
    for name, key, file in unnamed:
        inform(f'Added {key} = "{file}" to [domains.{name}].')
    if out is None:
        made = {owners[each.weights]: (job[0], each) for job, each in zip(compiled, results, strict=True)}
        for name, domain in read_settings(folder).domains.items():
            if name in sources:
                cache_if_large(folder, domain, *made[sources[name]])
    return _report(results)


def _files(stem: str, out: Path) -> tuple[Path, Path]:
    """CSV files, unless the curator has put a workbook in the place of one."""
    weights, syntable = (
        book if (book := path.with_suffix(".xlsx")).exists() and not path.exists() else path
        for path in (out / f"{stem}.weights.csv", out / f"{stem}.syntable.csv")
    )
    return weights, syntable


def _dropped(sources: Iterable[_Source]) -> Rows:
    rows = [(str(path), *each) for path, options in sources for each in compile_with_dropped(path, warn, options)[1]]
    return Rows(("ontology", *Dropped._fields), rows)


def _report(results: list[Compiled]) -> Rows:
    for result in results:
        _tell_changes(result)
    rows = [(str(weights), str(syntable), *counts) for weights, syntable, *counts, _ in results]
    return Rows(Compiled._fields[:-1], rows)


def _tell_changes(result: Compiled) -> None:
    kinds: dict[tuple[Path, str, str], list[Change]] = {}
    for each in result.changes:
        table, noun = (result.syntable, "synonym") if each.synonym else (result.weights, "term")
        kinds.setdefault((table, each.change, noun), []).append(each)
    for (table, verb, noun), changes in kinds.items():
        changes.sort(key=lambda each: -abs((each.new_weight or 0) - (each.old_weight or 0)))
        named = first_and_more(list(map(_described, changes)), _NAMED_CHANGES)
        inform(f"{table.name}: {verb} {count(len(changes), noun)}: {named}.")
    if any(len(changes) > _NAMED_CHANGES for changes in kinds.values()):
        inform(f"{changes_file(result.weights)} lists every change.")


def _described(change: Change) -> str:
    if change.synonym:
        return f"'{change.synonym}' (of '{change.term}')"
    weights = " to ".join(f"{each:g}" for each in (change.old_weight, change.new_weight) if each is not None)
    return f"'{change.term}' ({weights})"
