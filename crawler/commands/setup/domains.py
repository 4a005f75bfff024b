"""Adds a domain from an ontology file, and takes a domain out of the settings."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crawler.commands.setup.seed_lists import file_stem
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Tables
from crawler.inputs.files import read_bytes, write_whole
from crawler.inputs.settings import FILE_NAME, Settings, checked_settings, read_settings, split_share
from crawler.inputs.settings_editor import editing_settings
from crawler.inputs.undo_copies import keep_copies
from crawler.ontology.archives import MAX_BYTES
from crawler.ontology.merge import base_of, write_tables


def table_names(name: str) -> dict[str, str]:
    return {kind: f"weight_tables/{file_stem(name)}.{kind}.csv" for kind in ("weights", "syntable")}


def check_new_name(folder: Path, name: str) -> None:
    checked_settings({"domains": {name: table_names(name)}}, "")
    if name in read_settings(folder).domains:
        raise InputError(f"There is already a domain '{name}'. Choose another name.")
    for file in table_names(name).values():
        if (folder / file).exists():
            raise InputError(f"{folder / file}: this would be overwritten. Move it, or choose another name.")


def add_from_ontology(
    folder: Path, name: str, source: Path, subtree: Sequence[str] = (), languages: Sequence[str] = ()
) -> Tables:
    """Copies the file into the project under the domain's name, and compiles it. A failure leaves no file behind."""
    from crawler.ontology.compiler import Options, compile_tables  # slow to load

    check_new_name(folder, name)
    files = {"ontology": f"ontologies/{file_stem(name)}{source.suffix.lower() or '.owl'}"} | table_names(name)
    ontology, weights, syntable = (folder / file for file in files.values())
    data = read_bytes(source, "ontology", MAX_BYTES)
    if ontology.exists() and read_bytes(ontology, "ontology", MAX_BYTES) != data:
        raise InputError(f"{ontology}: this would be overwritten. Move it, or choose another name.")
    with contextlib.ExitStack() as on_failure:
        for path in [ontology, weights, syntable, base_of(weights), base_of(syntable)]:
            if not path.exists():
                on_failure.callback(path.unlink, missing_ok=True)
        write_whole(ontology, data)  # where its imports are looked for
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
        on_failure.pop_all()
    return tables


def remove_domain(folder: Path, name: str) -> list[str]:
    """Its files stay. Returns the keys of `shares` that named it, which go with it."""
    settings = read_settings(folder)
    if list(settings.domains) == [name]:
        raise InputError("A project needs one domain. Add another before you remove this one.")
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
