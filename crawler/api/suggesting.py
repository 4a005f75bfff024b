"""Suggested terms."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from crawler.api.base import PathLike, ProjectBase, warn
from crawler.core.errors import InputError, suggestion
from crawler.core.results import Rows
from crawler.core.settings import choose_domain, read_settings

_DEFAULT_TOP = 20


class Suggesting(ProjectBase):
    def suggest(
        self,
        domain: str | None = None,
        *,
        kind: Literal["missing", "wordnet", "weak"] | None = None,
        top: int | None = None,
        accept: str | Iterable[str] = (),
        reject: str | Iterable[str] = (),
        weight: float | None = None,
        synonym_of: str | None = None,
        skos: PathLike | None = None,
    ) -> Rows:
        """List the `top` terms of each kind to add to a domain, or to drop from it. That changes nothing.

        `accept` edits the tables, as proposed or by `weight` or `synonym_of`, and `reject` keeps terms off later lists;
        these give one row for each term. `skos` writes the tables to that file instead.
        """
        from crawler.curation.suggest.desk import KINDS, Desk

        accepted, rejected = ([names] if isinstance(names, str) else list(names) for names in (accept, reject))
        if sum([kind is not None or top is not None, bool(accepted or rejected), skos is not None]) > 1:
            raise InputError("Do one at a time: list (--kind, --top), decide (--accept, --reject) or export (--skos).")
        if not accepted and (weight is not None or synonym_of is not None):
            raise InputError("--weight and --synonym-of say how to accept a term. Add --accept TERM.")
        if weight is not None and synonym_of is not None:
            raise InputError("A synonym counts at its term's weight. Give --weight or --synonym-of, not both.")
        if kind is not None and kind not in KINDS:
            raise InputError(f"There is no kind '{kind}'. {suggestion(kind, KINDS)}")
        if top is not None and top < 1:
            raise InputError(f"--top cannot be {top}. Give 1 or more.")

        settings = read_settings(self.path)
        desk = Desk(self.path, settings, choose_domain(settings, domain), warn)
        if skos is not None:
            return desk.export(Path(skos))
        if accepted or rejected:
            return desk.decide(accepted, rejected, weight, synonym_of)
        return desk.listing([kind] if kind else KINDS, top or _DEFAULT_TOP)
