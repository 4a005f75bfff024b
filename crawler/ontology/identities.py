"""Which of an ontology's concepts each term of a weight table stands for."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from crawler.core.records import Tables, Term
from crawler.inputs.tables import term_key
from crawler.ontology import labels
from crawler.ontology.reasons import KEY_WORD

_MINTED = "https://ontocrawl.example/domains/"

_Named = tuple[int, str]  # the place of a term or a concept, and one of its names


class Link(NamedTuple):
    term: int  # its place in the weight table
    concept: int
    is_main: bool  # of the concept's terms, the one that best names it


def minted_iri(domain: str, term: str | None = None) -> str:
    """For a domain, or for a term of it that no ontology has."""
    return _MINTED + quote(domain, safe="") + ("" if term is None else f"#{quote(term, safe='')}")


def is_key_word(term: Term) -> bool:
    """True for a word that the compiler found in many labels. It is evidence of the subject, but no concept."""
    return term.reason.startswith(KEY_WORD)


def link_terms(tables: Tables, names: Sequence[Sequence[str]]) -> list[Link]:
    """`names` has each concept's names, the preferred one first. A term with no link names no concept."""
    linker, named = _Linker(tables), [(place, own) for place, own in enumerate(names) if own]
    terms = [(place, term.term) for place, term in enumerate(tables.terms)]
    # The compiler makes terms of all three; a label has the best claim.
    linker.link(terms, ((place, own[0]) for place, own in named))
    linker.link(terms, ((place, synonym) for place, own in named for synonym in own[1:]))
    linker.link(
        [(place, term) for place, term in terms if not is_key_word(tables.terms[place])],
        ((place, part) for place, own in named for part in labels.parts(own[0])),
    )
    # A row that the curator renamed is known by the names that it has kept as synonyms.
    places = {term: place for place, term in terms}
    linker.link(
        [(places[term], synonym) for term, synonym in tables.synonyms if term in places],
        ((place, name) for place, own in named if place not in linker.with_term for name in own),
    )
    return linker.links


class _Linker:
    def __init__(self, tables: Tables) -> None:
        self.links: list[Link] = []
        self.with_term: set[int] = set()
        self._unlinked = set(range(len(tables.terms)))
        self._key = functools.cache(functools.partial(term_key, is_english=not tables.languages))

    def link(self, terms: Sequence[_Named], concepts: Iterable[_Named]) -> None:
        """Links each term that has no concept yet to all that have the same words: in the same case, or else in any."""
        candidates = list(concepts) if self._unlinked else []
        # The exact term "Windows" has the words of "window". A name that a row spells out is that row's alone.
        spelled, own_rows = {text for _, text in terms}, set(terms)
        for key in (self._key, self._key_in_any_case):
            wanted: dict[str, list[int]] = {}
            for term, text in terms:
                if term in self._unlinked:
                    wanted.setdefault(key(text), []).append(term)
            if not wanted:
                return
            pairs = (
                (term, concept)
                for concept, text in candidates
                for term in wanted.get(key(text), ())
                if text not in spelled or (term, text) in own_rows
            )
            for term, concept in dict.fromkeys(pairs):
                self.links.append(Link(term, concept, concept not in self.with_term))
                self.with_term.add(concept)
                self._unlinked.discard(term)

    def _key_in_any_case(self, text: str) -> str:
        return self._key(text) if text.islower() else self._key(text, case_counts=False)
