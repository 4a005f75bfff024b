"""Puts a project's tables and domain settings back as an earlier version had them."""

from pathlib import Path

from crawler.core.errors import InputError
from crawler.core.files import write_whole
from crawler.core.labels import read_labels
from crawler.core.seeds import project_path
from crawler.core.settings import Settings, read_settings
from crawler.core.settings_editor import editing_settings
from crawler.core.tables import Warn
from crawler.engine.alignment import changed_domains
from crawler.engine.plan import read_all_seeds, read_domains, read_sources
from crawler.store import versions
from crawler.store.database import Connection
from crawler.store.versions import Sources, Version


def restore_files(connection: Connection, folder: Path, number: int | None, inform: Warn) -> Version:
    """With no number, the last edit is undone. What the files say now is first kept as a version."""
    settings, in_force = read_settings(folder), versions.version(connection, None)
    if in_force is None:
        raise InputError("No tables have been in force yet, so there is nothing to go back to.")
    # Whatever would stop the rescore must do so before any file is written.
    read_labels(folder)
    read_all_seeds(folder, settings)
    present = read_sources(folder, settings)
    has_edits = present.files != in_force.sources.files or _has_edits(connection, folder, settings)
    if number is None:
        number = in_force.number if has_edits else in_force.previous
    if number is None:
        raise InputError("There is no edit to undo: these are the first tables.")
    if (target := versions.version(connection, number)) is None:
        raise InputError(f"There is no version {number}. The view versions lists them.")
    _check_paths(folder, settings, target.sources)
    with connection.transaction():
        kept = versions.new_version(connection) if has_edits else in_force.number
        versions.keep_sources(connection, present, kept)
    _write(folder, target.sources)
    files = [name for name, data in target.sources.files.items() if data != present.files.get(name)]
    names = [name for name in files if ".compiled" not in name] + ["[domains]"] * (
        present.domains != target.sources.domains
    )
    inform(
        f"Put back as in version {number}: {', '.join(names) or 'nothing'}. 'rescore --restore {kept}' takes that back."
    )

    wanted = versions.domains_of(connection, number)
    if wanted and (odd := changed_domains(wanted, read_domains(folder, read_settings(folder), lambda _: None))):
        raise InputError(
            f"The tables of {', '.join(odd)} are compiled from an ontology that has changed, and ontologies are not "
            "restored. Nothing was rescored. Put that file back, then run 'ontocrawl rescore'."
        )
    return target


def _has_edits(connection: Connection, folder: Path, settings: Settings) -> bool:
    try:
        wanted = read_domains(folder, settings, lambda _: None)
    except InputError:  # an edit that broke a table is the one most in need of undoing
        return True
    return bool(changed_domains(versions.domains_in_force(connection), wanted))


def _check_paths(folder: Path, settings: Settings, sources: Sources) -> None:
    """Only files whose present content is kept, or that do not exist, may be written."""
    named = read_sources(folder, settings).files
    for name, data in sources.files.items():
        path = project_path(folder, name)
        if name in named or (path.is_file() and path.read_bytes() == data):
            continue
        if path.exists() or not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path}: that version would write this file. Name it in ontocrawl.toml, or move it away.")


def _write(folder: Path, sources: Sources) -> None:
    for name, data in sources.files.items():
        if not (path := project_path(folder, name)).is_file() or path.read_bytes() != data:
            write_whole(path, data)
    current = read_sources(folder, read_settings(folder)).domains
    with editing_settings(folder) as document:
        sections = document["domains"]
        for name, keys in sources.domains.items():
            if name not in sections:
                sections[name] = keys
                continue
            for key in (keys.keys() | current[name].keys()) - {"seeds"}:
                if key not in keys:
                    del sections[name][key]
                elif keys[key] != current[name].get(key):
                    sections[name][key] = keys[key]
        for name in current.keys() - sources.domains.keys():
            del sections[name]
