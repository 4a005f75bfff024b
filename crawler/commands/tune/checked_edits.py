"""Edits of a domain's tables and limit that are refused if its files have changed since they were shown."""

import hashlib
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from crawler.commands.setup.domains import table_names
from crawler.core.errors import InputError
from crawler.core.messages import Warn, warn
from crawler.core.records import Synonym, Tables, Term
from crawler.inputs.files import project_path, read_bytes, write_whole
from crawler.inputs.settings import DomainSettings, Settings, choose_domain, read_settings
from crawler.inputs.settings_editor import editing_settings
from crawler.inputs.table_edits import read_tables, replace_rows
from crawler.inputs.tables import TermFinder, synonyms_csv, weights_csv
from crawler.ontology.merge import EDITED, base_of
from crawler.text.languages import codes_of, tags_in


class EditConflictError(InputError):
    """The files are no longer as the curator saw them."""


@dataclass
class Edit:
    """Only what changes. The dictionaries go by term."""

    weights: dict[str, float] = field(default_factory=dict)  # a term that the table lacks is added
    synonyms: dict[str, list[str]] = field(default_factory=dict)  # all of that term's
    removed: set[str] = field(default_factory=set)
    sets_limit: bool = False
    limit: float | None = None  # None: the default

    @property
    def changes_tables(self) -> bool:
        return bool(self.weights or self.synonyms or self.removed)


def digest(folder: Path, settings: Settings, names: Iterable[str]) -> str:
    """Of all that these domains score by. Seeds are no part of that."""
    total = hashlib.sha256()
    for name in sorted(names):
        domain = settings.domains[name]
        total.update(repr((name, domain.model_dump(exclude={"seeds", "classifier_weight"}))).encode())
        for file in filter(None, [domain.weights or domain.ontology, domain.syntable]):
            path = project_path(folder, file)
            total.update(hashlib.sha256(read_bytes(path, "table") if path.is_file() else b"").digest())
    return total.hexdigest()[:32]


def check_unchanged(folder: Path, name: str | None, shown: str) -> None:
    """With no name, of every domain."""
    settings = read_settings(folder)
    if digest(folder, settings, settings.domains if name is None else [choose_domain(settings, name)]) != shown:
        raise EditConflictError(
            f"The tables or limits{f' of {name}' if name else ''} were changed elsewhere after this page was loaded, "
            "so nothing was written. The page now shows them as they are. Check it, and try again."
        )


def save_edit(folder: Path, name: str, edit: Edit, shown: str) -> None:
    """`shown` is the domain's digest at the time."""
    check_unchanged(folder, name, shown)
    if edit.changes_tables and ensure_weight_table(folder, name):
        shown = digest(folder, read_settings(folder), [name])
    domain = read_settings(folder).domains[name]
    with editing_settings(folder) as document:
        section = document["domains"][name]
        if edit.sets_limit and edit.limit is not None:
            section["limit"] = edit.limit
        elif edit.sets_limit and domain.limit is not None:
            if domain.scoring == "classic":
                raise InputError("Classic scoring has no default limit. Give a number.")
            del section["limit"]
        if not edit.changes_tables:
            return
        weights = project_path(folder, domain.weights)
        syntable = project_path(folder, domain.syntable) if domain.syntable else None
        wanted = _edited(read_tables(weights, syntable, lambda _: None, codes_of(tags_in(domain.language))), edit)
        if wanted.synonyms and syntable is None:
            section["syntable"] = file = _free_name(folder, table_names(name)["syntable"])
            syntable = folder / file
        check_unchanged(folder, name, shown)  # again, since a large table takes a while to read
        replace_rows(weights, syntable, wanted)


def ensure_weight_table(folder: Path, name: str) -> bool:
    """Gives a domain that has only an ontology the tables that it scores by, as files. False if it needs none."""
    domain = read_settings(folder).domains[name]
    if domain.weights:
        return False
    tables = _compiled(folder, domain, lambda _: None)
    contents = {"weights": weights_csv(tables.terms)}
    if not domain.syntable:  # one of the curator's own counts instead of the ontology's synonyms
        contents["syntable"] = synonyms_csv(tables.synonyms)
    with editing_settings(folder) as document:
        section = document["domains"][name]
        for kind, content in contents.items():
            section[kind] = file = _free_name(folder, table_names(name)[kind])
            write_whole(folder / file, content)
            write_whole(base_of(folder / file), content)  # so that compiling again keeps the edits
        if tables.languages and not domain.language:
            section["language"] = list(tables.languages)
    return True


def _compiled(folder: Path, domain: DomainSettings, warn: Warn) -> Tables:
    from crawler.ontology.compiler import Options, compile_tables  # slow to load

    options = Options(tuple(domain.subtree), domain.language, domain.reasoning)
    return compile_tables(project_path(folder, domain.ontology), warn, options)


def missing_tables(folder: Path, domain: DomainSettings) -> dict[str, Path]:
    """By kind, the tables that the settings name, that do not exist, and that the ontology could give."""
    named = {"weights": domain.weights, "syntable": domain.syntable} if domain.ontology else {}
    return {kind: path for kind, file in named.items() if file and not (path := project_path(folder, file)).exists()}


def write_missing_tables(folder: Path, name: str) -> int:
    """Returns how many there were. A table that exists stays as it is."""
    domain = read_settings(folder).domains[name]
    if not missing_tables(folder, domain):
        return 0
    tables = _compiled(folder, domain, warn)
    contents = {"weights": weights_csv(tables.terms), "syntable": synonyms_csv(tables.synonyms)}
    missing = missing_tables(folder, domain)  # again, since compiling takes time
    for kind, path in missing.items():
        write_whole(path, contents[kind])
        write_whole(base_of(path), contents[kind])
    return len(missing)


def _free_name(folder: Path, file: str) -> str:
    """A file that no setting names is not active, and is neither taken up nor overwritten."""
    names = (file.replace(".csv", f".{number}.csv") if number > 1 else file for number in itertools.count(1))
    return next(name for name in names if not (folder / name).exists())


def _edited(tables: Tables, edit: Edit) -> Tables:
    terms, find = list(tables.terms), TermFinder(tables.terms, is_english=not tables.languages, exact=tables.exact)
    for name, weight in edit.weights.items():
        if (place := find(name)) is None:
            terms.append(Term(name, weight, EDITED))
        elif terms[place].weight != weight:
            terms[place] = Term(terms[place].term, weight, EDITED)
    find = TermFinder(terms, is_english=not tables.languages)
    gone = {find(name) for name in edit.removed} - {None}
    synonyms = [row for row in tables.synonyms if find(row.term) not in gone]
    for name, words in edit.synonyms.items():
        if (place := find(name)) is None:
            raise InputError(f"'{name}' is no longer a term, so it can have no synonym. Give it a weight.")
        if place < len(tables.terms):  # the page showed no synonyms that were waiting for a new term
            synonyms = [row for row in synonyms if row.synonym in words or find(row.term) != place]
        present = {row.synonym for row in synonyms if find(row.term) == place}
        if place not in gone:
            synonyms += [Synonym(terms[place].term, word) for word in words if word not in present]
    kept = tuple(term for place, term in enumerate(terms) if place not in gone)
    return Tables(kept, tuple(synonyms), languages=tables.languages)
