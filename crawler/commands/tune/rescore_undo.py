"""Takes an edit back. It is worked out in full, and can be shown, before any file is written.

Only what scores depend on goes back: terms, weights, synonyms, limits and the like. Notes and seeds stay.
"""

import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomlkit

from crawler.commands.setup.domains import delete_domain, shares_of, table_names
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.records import MATCHING, Domain
from crawler.core.temporary import temporary_folder
from crawler.engine.apply_plan import changed_domains
from crawler.engine.plan import base_names, read_all_seeds, read_sources
from crawler.inputs import tables, undo_copies
from crawler.inputs.files import project_path, read_bytes, read_text, write_whole
from crawler.inputs.labels import read_labels
from crawler.inputs.logins import scrub_address
from crawler.inputs.settings import FILE_NAME, Settings, checked_settings, read_settings
from crawler.inputs.settings_editor import editing_settings
from crawler.inputs.sheets import xlsx
from crawler.inputs.sheets.reading import sheet_in
from crawler.inputs.table_restore import Restored, restore_rows
from crawler.scoring.balanced import is_outdated
from crawler.scoring.domains import read_domain
from crawler.store.repository import versions
from crawler.store.repository.versions import Version
from crawler.store.server.database import Connection

_LAYOUTS = {"weights": tables.WEIGHT_TABLE, "syntable": tables.SYNTABLE}
_SCORING_KEYS = ("scoring", "limit", "meaning", "extensions")
_ONTOLOGY_KEYS = ("ontology", "subtree", "language", "reasoning")  # they count only where no weight table is named

Section = dict[str, Any]


@dataclass
class Undo:
    """All that going back to a version would do."""

    target: Version
    has_edits: bool  # the files differ from the active version
    left: list[str]  # domains that differ from the target too, but were not asked for
    changes: dict[str, list[str]] = field(default_factory=dict)  # in words, by domain
    sections: dict[str, Section | None] = field(default_factory=dict)  # as they will be; None: removed
    shares: dict[str, float] = field(default_factory=dict)  # those that come back with a domain
    tables: dict[Path, bytes | None] = field(default_factory=dict)  # None: moved to the copies
    bases: dict[Path, bytes | None] = field(default_factory=dict)  # or compile would take the undo for an edit

    @property
    def leaves_edits(self) -> bool:
        """If so, nothing may be rescored: that would apply them."""
        return self.has_edits and bool(self.left)

    def digest(self, domain: str) -> str:
        """Of what is announced for a domain, so that a page can confirm exactly what it showed."""
        return hashlib.sha256(repr((self.target.number, self.changes.get(domain))).encode()).hexdigest()[:32]


def plan_undo(connection: Connection, folder: Path, number: int | None = None, domain: str | None = None) -> Undo:
    """With no number, the last edit is undone; with a domain, only its part in that. Nothing is written."""
    settings, in_force = read_settings(folder), versions.version(connection, None)
    if in_force is None:
        raise InputError("No tables have been in force yet, so there is nothing to go back to.")
    on_file = _readable_domains(folder, settings)

    def differing(domains: list[Domain]) -> list[str]:
        # An edit that broke a table is the one most in need of undoing.
        return sorted({*changed_domains(domains, list(on_file.values())), *settings.domains.keys() - on_file.keys()})

    has_edits = bool(differing(versions.domains_in_force(connection)))
    if number is None and (number := in_force.number if has_edits else in_force.previous) is None:
        raise InputError("There is no edit to undo: these are the first tables.")
    if (target := versions.version(connection, number)) is None:
        raise InputError(f"There is no version {number}. The view versions lists them.")
    wanted = {each.name: each for each in versions.domains_of(connection, number)}  # none if it was never applied
    names = differing(list(wanted.values())) if wanted else sorted({*settings.domains, *target.sources.domains})
    if domain is not None and domain not in names:
        raise InputError(f"The last edit changed {', '.join(names) or 'no domain'}, not {domain}. Nothing was undone.")
    undo = Undo(target, has_edits, [name for name in names if domain not in (None, name)])
    rescaled = {each.name for each in versions.domains_in_force(connection) if not is_outdated(each)}
    planner = _Planner(folder, settings, undo)
    for name in names if domain is None else [domain]:
        planner.take_back(name, wanted.get(name), is_rescaled=name in rescaled)
    planner.clear_away()
    _check(folder, undo, wanted)
    return undo


def _readable_domains(folder: Path, settings: Settings) -> dict[str, Domain]:
    domains = {}
    for name, section in settings.domains.items():
        with contextlib.suppress(InputError):
            domains[name] = read_domain(folder, name, section, lambda _: None)
    return domains


class _Planner:
    def __init__(self, folder: Path, settings: Settings, undo: Undo) -> None:
        self._folder, self._settings, self._undo, self._earlier = folder, settings, undo, undo.target.sources
        self._present = {name: each.model_dump(exclude_unset=True) for name, each in settings.domains.items()}

    def take_back(self, name: str, wanted: Domain | None, *, is_rescaled: bool) -> None:
        old, present = self._earlier.domains.get(name), self._present.get(name)
        said = self._undo.changes[name] = []
        if old is None:
            self._undo.sections[name] = None
            seeds = ", ".join(map(scrub_address, self._settings.domains[name].seeds))
            said.append(f"{FILE_NAME}: the domain {name} is removed" + (f", with its seeds: {seeds}" * bool(seeds)))
            said += [f"{FILE_NAME}: the share '{key}' is removed" for key in shares_of(self._settings, name)]
            return
        if present is None:
            present = self._revived(name, old)
            said.append(f"{FILE_NAME}: the domain {name} comes back")
        section = self._undo.sections[name] = dict(present)
        rows = self._take_back_tables(old, section, wanted)
        for key in _SCORING_KEYS + (() if section.get("weights") else _ONTOLOGY_KEYS):
            _set(section, key, old.get(key))
        if is_rescaled and wanted and is_outdated(wanted) and section.get("limit", 0) > 0:
            _set(section, "limit", present.get("limit"))  # the earlier one is on the scale of an earlier formula
        for key in sorted({*section, *present}):
            if (was := present.get(key)) != (now := section.get(key)):
                change = f"= {was!r} is removed" if now is None else f"goes back to {now!r}"
                said.append(f"{FILE_NAME}: {key} {change}")
        said += rows

    def _revived(self, name: str, old: Section) -> Section:
        """A version's seeds lack their logins, and any seeds added after it. A copy of the settings has both."""
        if (kept := undo_copies.settings_with(self._folder, name)) is None:
            return old
        self._undo.shares |= shares_of(kept, name)
        seeds = kept.domains[name].seeds
        return old | {"seeds": seeds} if seeds and {*old.get("seeds", ())} <= {*map(scrub_address, seeds)} else old

    def _take_back_tables(self, old: Section, section: Section, wanted: Domain | None) -> list[str]:
        earlier = {key: self._earlier.files.get(old.get(key, "")) for key in _LAYOUTS}
        bases = {key: self._earlier.files.get(name) for key, name in base_names(old).items()}
        is_compiled = any(project_path(self._folder, name).exists() for name in base_names(section).values())
        if wanted and is_compiled and not old.get("weights"):
            # Compile has written out what was compiled on the fly. Those tables stay active, less the edit.
            bases["weights"] = earlier["weights"] = tables.weights_csv(wanted.tables.terms)
            if not old.get("syntable"):
                bases["syntable"] = earlier["syntable"] = tables.synonyms_csv(wanted.tables.synonyms)
        said = []
        for key, data in earlier.items():
            if data is None or not (old.get(key) or section.get(key)):
                _set(section, key, old.get(key))
                continue
            section[key], restored = self._restored(key, old.get(key), section.get(key), data)
            said += [f"{section[key]}: {change}" for change in restored.changes]
            if restored.changes:
                self._undo.tables[project_path(self._folder, section[key])] = restored.data
        for key, name in base_names(section).items():
            # The first release kept no base for a workbook, so there its absence says nothing.
            if bases.get(key) is not None or not section[key].lower().endswith(xlsx.SUFFIXES):
                self._undo.bases[project_path(self._folder, name)] = bases.get(key)
        return said

    def _restored(self, key: str, old_name: str | None, name: str | None, earlier: bytes) -> tuple[str, Restored]:
        """The file to name, and its content. A table that has been renamed, or saved as a workbook, stays so."""
        in_old_file = self._in_place(key, old_name, earlier)
        if name and name != old_name and (in_old_file is None or in_old_file.changes):
            is_shared = sum(name == each.get(key) for each in self._present.values()) > 1
            if not (is_shared and old_name) and (in_new_file := self._in_place(key, name, earlier)):
                return name, in_new_file
        name = old_name or name or ""
        if (restored := in_old_file or Restored(earlier, ["the whole file is put back"])).changes:
            self._check_writable(key, name)
        return name, restored

    def _in_place(self, key: str, name: str | None, earlier: bytes) -> Restored | None:
        if name:
            path = project_path(self._folder, name)
            with contextlib.suppress(InputError):
                data = self._undo.tables.get(path) or read_bytes(path, "table")  # a workbook may hold both tables
                return restore_rows(data, earlier, path, _LAYOUTS[key])
        return None

    def _check_writable(self, key: str, name: str) -> None:
        """A version may come from a backup or a colleague, so it may write only tables, and only in the project."""
        path = project_path(self._folder, name)
        if path in self._paths(self._present):
            return
        is_other_file = path.exists() and not sheet_in(read_bytes(path, "table"), path, _LAYOUTS[key])
        if is_other_file or not path.resolve().is_relative_to(self._folder.resolve()):
            raise InputError(f"{path}: that version would write this file. Name it in {FILE_NAME}, or move it away.")

    def clear_away(self) -> None:
        """A table that the edit made, under the name that Ontocrawl gives it, would block the next one of that name."""
        unused = self._paths(self._present) - self._paths(self._present | self._undo.sections)
        for name, said in self._undo.changes.items():
            for file in table_names(name).values():
                if (path := self._folder / file) in unused and path.is_file():
                    self._undo.tables[path] = None
                    said.append(f"{file}: the file moves to {undo_copies.FOLDER}/")

    def _paths(self, sections: dict[str, Any]) -> set[Path]:
        names = [each.get(key) for each in sections.values() if each for key in _LAYOUTS]
        return {project_path(self._folder, name) for name in names if name}


def _set(section: Any, key: str, value: object) -> None:
    if value is not None:
        section[key] = value
    elif key in section:
        del section[key]


def _edit_settings(document: Any, settings: Settings, undo: Undo) -> None:
    for name, section in sorted(undo.sections.items(), key=lambda item: item[1] is None):
        if section is None:
            delete_domain(document, settings, name)
        elif name not in settings.domains:
            document["domains"][name] = section
        else:
            present = settings.domains[name].model_dump(exclude_unset=True)
            for key in sorted({*section, *present}):
                if section.get(key) != present.get(key):
                    _set(document["domains"][name], key, section.get(key))
    for key, share in undo.shares.items():
        document.setdefault("crawl", {}).setdefault("shares", tomlkit.inline_table())[key] = share


@contextlib.contextmanager
def settings_after(folder: Path, undo: Undo) -> Iterator[Settings]:
    """Settings under which the project reads as it will after the undo. They name temporary copies of its tables."""
    document = tomlkit.parse(read_text(folder / FILE_NAME, "settings file"))
    _edit_settings(document, read_settings(folder), undo)
    values = document.unwrap()
    with temporary_folder() as scratch:
        drafts = {path: scratch / f"{number}{path.suffix}" for number, path in enumerate(undo.tables)}
        for path, draft in drafts.items():
            write_whole(draft, undo.tables[path] or b"")
        for section in values["domains"].values():
            for key in section.keys() & _LAYOUTS:
                section[key] = str(drafts.get(project_path(folder, section[key]), section[key]))
        try:
            yield checked_settings(values, f"{folder / FILE_NAME}: after the undo, ")
        except InputError as error:
            message = str(error)
            for path, draft in drafts.items():
                message = message.replace(str(draft), str(path))
            raise InputError(message) from None


def _check(folder: Path, undo: Undo, wanted: dict[str, Domain]) -> None:
    """Whatever would stop the rescore must do so before any file is written."""
    with settings_after(folder, undo) as settings:
        read_labels(folder)
        read_all_seeds(folder, settings, Workspace(folder).has_imports)
        names = [name for name in undo.changes if name in wanted]
        domains = [read_domain(folder, name, settings.domains[name], lambda _: None) for name in names]
    # An undo brings back tables, but never earlier rules of matching or an earlier formula.
    earlier = [replace(wanted[name], tables=replace(wanted[name].tables, matching=MATCHING)) for name in names]
    pairs = zip(earlier, domains, strict=True)
    earlier = [replace(now, tables=was.tables) if is_outdated(was) else was for was, now in pairs]
    if odd := changed_domains(earlier, domains):
        raise InputError(
            f"The tables of {', '.join(odd)} are compiled from an ontology that has changed, and ontologies are not "
            "restored. Nothing was undone. Put that file back first."
        )


def announcement(undo: Undo, most: int | None) -> str:
    """`most` bounds the rows of tables that are listed for each domain."""
    lines = []
    for name, changes in undo.changes.items():
        shown = changes[: None if most is None else most + sum(each.startswith(FILE_NAME) for each in changes)]
        lines += [f"  {name}", *(f"    {each}" for each in shown)] * bool(changes)
        if unlisted := len(changes) - len(shown):
            lines.append(f"    and {unlisted:,} more, which --top 0 lists")
    return "\n".join([f"Going back to version {undo.target.number} changes {'this:' if lines else 'no file.'}", *lines])


def carry_out(connection: Connection, folder: Path, undo: Undo) -> str:
    """What the files say now is first kept, as a version and as copies. Returns a sentence that says where."""
    settings = read_settings(folder)
    with connection.transaction():
        number = versions.new_version(connection) if undo.has_edits else None
        kept = versions.keep_sources(connection, read_sources(folder, settings), number)
    present = {name: each.model_dump(exclude_unset=True) for name, each in settings.domains.items()}
    paths = [path for path in undo.tables if path.exists()]
    if present | undo.sections != present:
        paths.append(folder / FILE_NAME)
    place = undo_copies.keep_copies(folder, paths)
    files = undo.tables | undo.bases
    for path, data in files.items():
        if data is not None and not (path.exists() and read_bytes(path, "table") == data):
            undo_copies.write_table(path, data, place if path in paths else None)
    with editing_settings(folder) as document:
        _edit_settings(document, settings, undo)
    for path, data in files.items():  # last, so that the settings never name a file that is gone
        if data is None:
            path.unlink(missing_ok=True)
    where = f"The files as they were are in {place.relative_to(folder)}/. " if paths else ""
    return f"{where}'rescore --restore {kept}' takes that back."
