"""`suggest`: lists suggested terms, records decisions on them, and exports the tables."""

import math
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

from crawler.commands.arguments import PathLike, check_choice, checked_top, listed
from crawler.commands.suggest import acceptance, decisions, last_shown
from crawler.commands.suggest.decisions import ACCEPTED, REJECTED, Decision
from crawler.commands.suggest.term_statistics import Suggestion
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.messages import Warn, warn
from crawler.core.records import Synonym, Term
from crawler.core.results import Rows
from crawler.inputs import labels
from crawler.inputs.files import project_path
from crawler.inputs.settings import FILE_NAME, Settings, choose_domain, read_settings
from crawler.inputs.table_edits import add_rows
from crawler.inputs.tables import MAX_TERM_LENGTH, MAX_WEIGHT, term_key
from crawler.scoring.domains import read_domain
from crawler.store.server.database import Database
from crawler.text.words import tidy

KINDS = ("missing", "wordnet", "weak")
_COLUMNS = ("kind", "term", "related", "weight", "score", "relevant_share", "irrelevant_share", "reason")
_DEFAULT_TOP = 20


def suggest(
    workspace: Workspace,
    domain: str | None = None,
    *,
    kind: Literal["missing", "wordnet", "weak"] | None = None,
    top: int | None = _DEFAULT_TOP,
    accept: str | Iterable[str] = (),
    reject: str | Iterable[str] = (),
    weight: float | None = None,
    synonym_of: str | None = None,
    skos: PathLike | None = None,
) -> Rows:
    accepted, rejected = listed(accept), listed(reject)
    if sum([kind is not None or top != _DEFAULT_TOP, bool(accepted or rejected), skos is not None]) > 1:
        raise InputError("Do one at a time: list (--kind, --top), decide (--accept, --reject) or export (--skos).")
    if not accepted and (weight is not None or synonym_of is not None):
        raise InputError("--weight and --synonym-of say how to accept a term. Add --accept TERM.")
    if weight is not None and synonym_of is not None:
        raise InputError("A synonym counts at its term's weight. Give --weight or --synonym-of, not both.")
    check_choice("kind", kind, KINDS)
    top = checked_top(top)

    settings = read_settings(workspace.path)
    suggester = Suggester(workspace.path, settings, choose_domain(settings, domain))
    if skos is not None:
        return suggester.export(Path(skos))
    if accepted or rejected:
        return suggester.decide(accepted, rejected, weight, synonym_of)
    return suggester.listing([kind] if kind else KINDS, top)


class Suggester:
    def __init__(self, folder: Path, settings: Settings, name: str) -> None:
        self._folder, self._settings, self._files = folder, settings, settings.domains[name]
        self._domain = read_domain(folder, name, self._files, warn)
        self._decisions = decisions.read_decisions(folder, name)

    def listing(self, kinds: Collection[str], top: int | None) -> Rows:
        rejected = {_key(each.term) for each in self._decisions if each.decision == REJECTED}
        found = [each for each in self._find(kinds) if _key(each.term) not in rejected]
        shown: dict[str, Suggestion] = {}
        for kind in kinds:
            fresh = [each for each in found if each.kind == kind and term_key(each.term) not in shown]
            shown |= {term_key(each.term): each for each in fresh[:top]}
        last_shown.remember(self._folder, self._domain.name, [each for each in found if term_key(each.term) in shown])
        return Rows(_COLUMNS, [each[: len(_COLUMNS)] for each in shown.values()])

    def _find(self, kinds: Collection[str], warn: Warn = warn) -> list[Suggestion]:
        from crawler.commands.suggest.listing import find_suggestions  # nltk is slow to load

        database = Database(self._folder, self._settings.database)
        return find_suggestions(database, self._domain, labels.read_labels(self._folder), kinds, warn)

    def decide(self, accept: Sequence[str], reject: Sequence[str], weight: float | None, owner: str | None) -> Rows:
        """Everything is checked before anything is written."""
        accept, reject = _checked(accept), _checked(reject)
        if both := [name for name in accept if _key(name) in map(_key, reject)]:
            raise InputError(f"'{both[0]}' is both accepted and rejected. Choose one.")
        changes = self._changes(accept, weight, owner) if accept else []
        if changes:
            add_rows(
                project_path(self._folder, self._files.weights),
                project_path(self._folder, self._files.syntable) if self._files.syntable else None,
                [each.row for each in changes if isinstance(each.row, Term)],
                [each.row for each in changes if isinstance(each.row, Synonym)],
                self._domain.tables.languages,
            )
        domain = self._domain.name
        made = [Decision(each.name, ACCEPTED, domain, each.relation, each.related) for each in changes]
        decisions.record(self._folder, [*made, *(Decision(name, REJECTED, domain) for name in reject)])
        rows = [(each.name, ACCEPTED, str(each)) for each in changes]
        return Rows(["term", "decision", "change"], [*rows, *((name, REJECTED, None) for name in reject)])

    def _changes(self, names: Sequence[str], weight: float | None, owner: str | None) -> list[acceptance.Change]:
        if not self._files.weights:
            raise InputError(
                f"{self._folder / FILE_NAME}: [domains.{self._domain.name}] has no weight table to edit. "
                "Run 'ontocrawl compile' to write one."
            )
        if weight is not None and not (math.isfinite(weight) and abs(weight) <= MAX_WEIGHT):
            raise InputError(f"--weight cannot be {weight}. Give a number within ±{MAX_WEIGHT:,.0f}.")
        if owner is not None:
            return [acceptance.as_synonym(name, tidy(owner), self._domain) for name in names]
        offered = last_shown.still_open(self._folder, self._domain)
        if weight is None and (unlisted := [name for name in names if not acceptance.offers_of(name, offered)]):
            # Not the weak terms: only a suggestion that the curator has seen may lower a weight.
            found = self._find([kind for kind in KINDS if kind != "weak"], lambda _: None)
            offered += [each for name in unlisted for each in acceptance.offers_of(name, found)]
        return [
            acceptance.as_suggested(name, offered, self._domain, weight, has_syntable=bool(self._files.syntable))
            for name in names
        ]

    def export(self, path: Path) -> Rows:
        from crawler.commands.suggest import skos  # rdflib is slow to load

        own = [FILE_NAME, labels.FILE_NAME, decisions.FILE_NAME]
        for each in self._settings.domains.values():
            own += [each.ontology, each.weights, each.syntable]
        if path.resolve() in {project_path(self._folder, name).resolve() for name in own if name}:
            raise InputError(f"{path}: the project uses this file, and the export would replace it. Name another.")
        hierarchy = list(skos.decided_hierarchy(self._decisions))
        if self._files.ontology:
            try:
                ontology = project_path(self._folder, self._files.ontology)
                hierarchy += skos.stated_hierarchy(ontology, self._files.language)
            except InputError as error:
                warn(f"The export lacks the ontology's hierarchy. {error}")
        skos.write_skos(self._domain, hierarchy, self._files.language, path)
        tables = self._domain.tables
        return Rows(["file", "terms", "synonyms"], [(str(path), len(tables.terms), len(tables.synonyms))])


def _key(name: str) -> str:
    return term_key(name, case_counts=False)


def _checked(names: Sequence[str]) -> list[str]:
    for name in map(tidy, names):
        if not _key(name) or len(name) > MAX_TERM_LENGTH or any(map(_is_unwritable, name)):
            raise InputError(f"{name[:40]!r} cannot be a term. Give words of at most {MAX_TERM_LENGTH} characters.")
    return list({_key(name): name for name in map(tidy, names)}.values())


def _is_unwritable(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cs")
