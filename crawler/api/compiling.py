"""Compiling ontologies, one at a time or a project's."""

import logging
import os
from pathlib import Path

from crawler.core.errors import InputError
from crawler.core.records import Tables
from crawler.core.results import Rows
from crawler.core.seeds import project_path
from crawler.core.settings import FILE_NAME, Settings
from crawler.ontology.compiler import compile_tables
from crawler.ontology.merge import Compiled, write_tables

warn = logging.getLogger("crawler").warning


def compile_ontology(path: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Tables:
    """Compile an ontology file into `terms` (term, weight, reason) and `synonyms` (term, synonym).

    With `out`, also write STEM.weights.csv and STEM.syntable.csv in that folder, keeping any edits made there.
    """
    tables = compile_tables(Path(path), warn)
    if out is not None:
        write_tables(tables, *_default_files(Path(path), Path(out)), warn)
    return tables


def compile_file(path: Path, out: Path) -> Rows:
    return _report([write_tables(compile_tables(path, warn), *_default_files(path, out), warn)])


def compile_project(folder: Path, settings: Settings, out: Path | None) -> Rows:
    jobs: dict[tuple[Path, Path], Path] = {}
    sources: dict[Path, Path] = {}
    for name, domain in settings.domains.items():
        if not domain.ontology:
            continue
        ontology = project_path(folder, domain.ontology)
        weights, syntable = _default_files(ontology, out or folder / "weight_tables")
        if out is None and domain.weights:
            weights = project_path(folder, domain.weights)
            syntable = _default_files(ontology, weights.parent)[1]
        if out is None and domain.syntable:
            syntable = project_path(folder, domain.syntable)
        if out is None and not (domain.weights and domain.syntable):
            key, unnamed = ("syntable", syntable) if domain.weights else ("weights", weights)
            line = f'{key} = "{os.path.relpath(unnamed, folder)}"'
            warn(f"{unnamed.name} is not in force until [domains.{name}] has the line {line}.")
        jobs[weights, syntable] = ontology
        for table in (weights, syntable):
            if sources.setdefault(table, ontology) != ontology:
                raise InputError(f"{table}: two ontologies would compile into this file. Give each domain its own.")
    if not jobs:
        raise InputError(f"{folder / FILE_NAME}: no domain names an ontology. Add one, or give a file to compile.")
    # Every ontology is read before any table is written, so that a bad one changes nothing.
    compiled = [(compile_tables(ontology, warn), weights, syntable) for (weights, syntable), ontology in jobs.items()]
    return _report([write_tables(*job, warn) for job in compiled])


def _default_files(ontology: Path, out: Path) -> tuple[Path, Path]:
    return out / f"{ontology.stem}.weights.csv", out / f"{ontology.stem}.syntable.csv"


def _report(results: list[Compiled]) -> Rows:
    return Rows(Compiled._fields, [(str(weights), str(syntable), *counts) for weights, syntable, *counts in results])
