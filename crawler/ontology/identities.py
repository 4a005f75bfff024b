"""Which of an ontology's concepts each term of a weight table stands for."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from crawler.core.records import Tables, Term
from crawler.inputs.tables import term_key
from crawler.ontology import labels

_MINTED = "https://ontocrawl.example/domains/"

_Named = list[tuple[int, str]]  # the place of a term or a concept, and one of its names


class Link(NamedTuple):
    term: int  # its place in the weight table
    concept: int
    is_main: bool  # of the concept's terms, the one that best names it


def minted_iri(domain: str, term: str | None = None) -> str:
    """For a domain, or for a term of it that no ontology has."""
    return _MINTED + quote(domain, safe="") + ("" if term is None else f"#{quote(term, safe='')}")


def is_key_word(term: Term) -> bool:
    """True for a word that the compiler found in many labels. It is evidence of the subject, but no concept."""
    return term.reason.startswith("key word")


def link_terms(tables: Tables, names: Sequence[Sequence[str]]) -> list[Link]:
    """`names` has each concept's names, the preferred one first. A term with no link names no concept."""
    links: list[Link] = []
    unlinked, with_term = dict(enumerate(term.term for term in tables.terms)), set[int]()

    def link(terms: Callable[[], _Named], concepts: _Named) -> None:
        for case_counts in (True, False):
            for term, concept in _same_words(terms(), concepts, case_counts=case_counts):
                links.append(Link(term, concept, concept not in with_term))
                with_term.add(concept)
                unlinked.pop(term, None)

    def by_term() -> _Named:
        return list(unlinked.items())

    def by_synonym() -> _Named:
        places = {term: place for place, term in unlinked.items()}
        return [(places[term], synonym) for term, synonym in tables.synonyms if term in places]

    def named(texts: Callable[[Sequence[str]], Iterable[str]], but: Iterable[int] = ()) -> _Named:
        skipped = set(but)
        wanted = ((place, own) for place, own in enumerate(names) if own and place not in skipped)
        return [(place, text) for place, own in wanted for text in texts(own)] if unlinked else []

    # The compiler makes terms of all three; a label has the best claim.
    link(by_term, named(lambda own: own[:1]))
    link(by_term, named(lambda own: own[1:]))
    link(by_term, named(lambda own: labels.parts(own[0])))
    # A row that the curator renamed is known by the names that it has kept as synonyms.
    link(by_synonym, named(lambda own: own, but=with_term))
    return links


def _same_words(terms: _Named, concepts: _Named, *, case_counts: bool) -> list[tuple[int, int]]:
    if not (terms and concepts):
        return []
    keys = {text: term_key(text, case_counts=case_counts) for text in {text for _, text in terms + concepts}}
    wanted: dict[str, list[int]] = {}
    for term, text in terms:
        wanted.setdefault(keys[text], []).append(term)
    return list(dict.fromkeys((term, concept) for concept, text in concepts for term in wanted.get(keys[text], ())))
