"""Adds a domain from an ontology file or the starters, and takes a domain out of the settings."""

import contextlib
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from crawler.commands.setup.init import starter_files
from crawler.commands.setup.seed_lists import file_stem
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Tables
from crawler.inputs.files import project_path, read_bytes, write_whole
from crawler.inputs.settings import FILE_NAME, Settings, checked_settings, read_settings, split_share
from crawler.inputs.settings_editor import editing_settings
from crawler.inputs.undo_copies import copy_in, keep_copies
from crawler.ontology.archives import MAX_BYTES
from crawler.ontology.merge import base_of, write_tables


def table_names(name: str) -> dict[str, str]:
    return {kind: f"weight_tables/{file_stem(name)}.{kind}.csv" for kind in ("weights", "syntable")}


def check_new_name(folder: Path, name: str) -> None:
    checked_settings({"domains": {name: table_names(name)}}, "")
    settings = read_settings(folder)
    if name in settings.domains:
        raise InputError(f"There is already a domain '{name}'. Choose another name.")
    _check_unused(folder, settings, [folder / file for file in table_names(name).values()])


def _check_unused(folder: Path, settings: Settings, paths: Iterable[Path]) -> None:
    users = {"the crawl": settings.crawl.seeds} | {
        f"the domain '{name}'": [own.ontology, own.weights, own.syntable, *own.seeds]
        for name, own in settings.domains.items()
    }
    for path in paths:
        for user, files in users.items():
            if any(project_path(folder, file).resolve() == path.resolve() for file in files if file):
                raise InputError(f"{path} belongs to {user}. Choose another name.")


@contextlib.contextmanager
def room_for(folder: Path, name: str, files: Mapping[Path, bytes] | None = None) -> Iterator[None]:
    """Within this a new domain writes its tables. `files` are written for it first.

    What a removed domain left under those names goes to undone/. A failure puts everything back as it was.
    """
    check_new_name(folder, name)
    tables = [folder / file for file in table_names(name).values()]
    new = {path: data for path, data in (files or {}).items() if not _holds(path, data)}
    _check_unused(folder, read_settings(folder), new)
    paths = sorted({*tables, *map(base_of, tables)} - {*(files or ())} | {*new})
    place = keep_copies(folder, left := [path for path in paths if path.exists()])
    copies = {path: copy_in(place, folder, path) for path in left}
    try:
        for path in left:
            path.unlink()
        for path, data in new.items():
            write_whole(path, data)
        yield
    except BaseException:
        for path in paths:
            path.unlink(missing_ok=True)
        for path, copy in copies.items():
            shutil.copy(copy, path)
        shutil.rmtree(place, ignore_errors=True)
        raise
    if left:
        warn(f"The files of an earlier domain of this name are kept in {place}/.")


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and read_bytes(path, "file", MAX_BYTES) == data


def add_starter(folder: Path, name: str) -> None:
    """With its ontology, tables and seeds."""
    with room_for(folder, name, starter_files(folder, name)), editing_settings(folder) as document:
        files = {"ontology": f"ontologies/{name}.owl"} | table_names(name)
        document["domains"][name] = files | {"seeds": [f"seeds/{name}.txt"]}


def add_from_ontology(
    folder: Path, name: str, source: Path, subtree: Sequence[str] = (), languages: Sequence[str] = ()
) -> Tables:
    """Copies the file into the project under the domain's name, and compiles it. A failure leaves no file behind."""
    from crawler.ontology.compiler import Options, compile_tables  # slow to load

    files = {"ontology": f"ontologies/{file_stem(name)}{source.suffix.lower() or '.owl'}"} | table_names(name)
    ontology, weights, syntable = (folder / file for file in files.values())
    with room_for(folder, name, {ontology: read_bytes(source, "ontology", MAX_BYTES)}):  # where imports are looked for
        try:
            tables = compile_tables(ontology, warn, Options(tuple(subtree), ",".join(languages)))
        except InputError as error:
            raise InputError(str(error).replace(str(ontology), source.name)) from None
        write_tables(tables, weights, syntable, warn)
        with editing_settings(folder) as document:
            document["domains"][name] = files
            # Tables do not say which language their terms are in.
            for key, values in [("subtree", subtree), ("language", languages or tables.languages)]:
                if values:
                    document["domains"][name][key] = list(values)
    return tables


def remove_domain(folder: Path, name: str) -> list[str]:
    """Its files stay. Returns the keys of `shares` that named it, which go with it."""
    settings = read_settings(folder)
    keep_copies(folder, [folder / FILE_NAME])  # from which an undo brings back its seeds and shares
    with editing_settings(folder) as document:
        delete_domain(document, settings, name)
    return list(shares_of(settings, name))


def shares_of(settings: Settings, name: str) -> dict[str, float]:
    return {key: share for key, share in settings.crawl.shares.items() if split_share(key)[0] == name}


def delete_domain(document: Any, settings: Settings, name: str) -> None:
    """From a settings file that is being edited."""
    del document["domains"][name]
    for key in shares_of(settings, name):
        del document["crawl"]["shares"][key]
