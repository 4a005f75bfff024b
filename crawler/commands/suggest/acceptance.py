"""What accepting a suggestion does to a domain's tables."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler.commands.suggest.term_statistics import Suggestion
from crawler.core.errors import InputError
from crawler.core.records import Domain, Synonym, Term
from crawler.inputs.tables import TermFinder, term_key

REASON = "accepted suggestion"


class Change(NamedTuple):
    row: Term | Synonym
    relation: str = ""
    related: str = ""

    @property
    def name(self) -> str:
        return self.row.synonym if isinstance(self.row, Synonym) else self.row.term

    def __str__(self) -> str:
        return f"synonym of {self.row.term}" if isinstance(self.row, Synonym) else f"weight {self.row.weight:g}"


def as_synonym(name: str, owner: str, domain: Domain) -> Change:
    terms, is_english = domain.tables.terms, not domain.tables.languages
    find = TermFinder(terms, is_english=is_english)
    if (place := find(owner)) is None:
        raise InputError(f"'{owner}' is not a term of {domain.name}, so it can have no synonym. Accept it first.")
    if term_key(name, is_english=is_english) in {term_key(term.term, is_english=is_english) for term in terms}:
        raise InputError(f"'{name}' is a term of {domain.name}, and would count as itself. Delete its row first.")
    return Change(Synonym(terms[place].term, name), "synonym", terms[place].term)


def offers_of(name: str, offered: Sequence[Suggestion]) -> list[Suggestion]:
    key = term_key(name, case_counts=False)
    same = [each for each in offered if term_key(each.term, case_counts=False) == key]
    return [each for each in same if term_key(each.term) == term_key(name)] or same  # IT before it


def as_suggested(
    name: str, offered: Sequence[Suggestion], domain: Domain, weight: float | None, *, has_syntable: bool
) -> Change:
    if not (same := offers_of(name, offered)):
        if weight is not None:
            return Change(Term(name, weight, REASON))
        known = [*(term.term for term in domain.tables.terms), *(row.synonym for row in domain.tables.synonyms)]
        if term_key(name, case_counts=False) in {term_key(each, case_counts=False) for each in known}:
            raise InputError(
                f"'{name}' is already in the tables of {domain.name}, and is not weak in the last list of suggestions. "
                "To change its weight, add --weight."
            )
        raise InputError(f"'{name}' is not among the suggestions for {domain.name}. Add --weight or --synonym-of.")

    # A word that is both missing and in WordNet is listed, and so applied, as missing. WordNet still places it.
    first = same[0]
    relation, related = next(((each.relation, each.related or "") for each in same if each.relation), ("", ""))
    if first.relation == "synonym" and weight is None and has_syntable:
        return Change(Synonym(related, first.term), relation, related)
    reason = f"{REASON} ({first.kind}): {first.reason}"
    if first.kind == "weak":
        was = next(term.weight for term in domain.tables.terms if term.term == first.term)
        reason += f"; was {was:g}"
    return Change(Term(first.term, first.weight if weight is None else weight, reason), relation, related)
