"""Finds the terms of all domains in a text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import ahocorasick_rs

from crawler.core.collector import collector_paused
from crawler.core.records import FIRST_MATCHING, Tables
from crawler.inputs.tables import TermFinder
from crawler.scoring.inflected import InflectedNames
from crawler.text import words
from crawler.text.capitals import Check, check_for, exact_check
from crawler.text.frequencies import languages_of
from crawler.text.inflection import has_rules
from crawler.text.words import Folded

_MOST_IN_DFA = 60_000


class Hit(NamedTuple):
    start: int  # in the folded text
    domain: int
    term: int  # the place in the domain's weight table


class Name(NamedTuple):
    """A term or a synonym, and how it is matched."""

    text: str
    term: int
    is_synonym: bool
    pattern: words.TermPattern
    check: Check | None
    is_literal: bool  # found by its pattern, which has the English plurals
    inflected_in: tuple[str, ...]  # the other languages by whose rules it is found


class _Meaning(NamedTuple):
    domain: int
    rank: int  # where two of a domain's names match equally well, the lower wins
    term: int
    capitals: tuple[str, ...]
    check: Check | None

    def fits(self, text: Folded, start: int, end: int) -> bool:
        if self.capitals and text.folded[start:end] not in self.capitals:
            return False
        return not self.check or self.check(text, start, end)


class Matcher:
    """Within a domain the leftmost longest match wins; domains do not affect one another."""

    @collector_paused()
    def __init__(self, tables: Sequence[Tables]) -> None:
        literal: dict[str, list[_Meaning]] = {}
        variants: list[tuple[str, _Meaning]] = []  # a name's own spelling comes before another's plural
        self._inflected: dict[str, InflectedNames[_Meaning]] = {}
        for domain, domain_tables in enumerate(tables):
            for rank, name in enumerate(names_of(domain_tables)):
                meaning = _Meaning(domain, rank, name.term, name.pattern.capitals, name.check)
                if name.is_literal:
                    literal.setdefault(name.pattern.spellings[0], []).append(meaning)
                    variants += [(spelling, meaning) for spelling in name.pattern.spellings[1:]]
                for code in name.inflected_in:
                    if code not in self._inflected:
                        self._inflected[code] = InflectedNames(code)
                    self._inflected[code].add(name.text, meaning)
        for spelling, meaning in variants:
            literal.setdefault(spelling, []).append(meaning)
        self._domains = len(tables)
        self._meanings = list(literal.values())
        # A DFA searches twice as fast, but takes some hundred bytes for each character of the patterns.
        kind = ahocorasick_rs.Implementation.DFA if sum(map(len, literal)) <= _MOST_IN_DFA else None
        self._automaton = ahocorasick_rs.AhoCorasick(list(literal), store_patterns=False, implementation=kind)

    def find(self, text: Folded) -> list[Hit]:
        """Hits in order of position."""
        return self._find(text, [])

    def find_with_ends(self, text: Folded) -> list[tuple[Hit, int]]:
        ends: list[int] = []
        return list(zip(self._find(text, ends), ends, strict=True))

    def find_overlapping(self, text: Folded) -> Iterator[tuple[Hit, int]]:
        """With their ends, the hits that each name would have if it were alone in its table."""
        for start, negative_end, _, meanings in self._candidates(text):
            for meaning in meanings:
                if meaning.fits(text, start, -negative_end):
                    yield Hit(start, meaning.domain, meaning.term), -negative_end

    def _candidates(self, text: Folded) -> list[tuple[int, int, int, list[_Meaning]]]:
        """The start, negated end, distance and meanings of each, so that the best sorts first."""
        found = self._automaton.find_matches_as_indexes(text.caseless, overlapping=True)
        # The closing space of a pattern also opens the next word.
        matches = [(start, 1 - end, -1, self._meanings[pattern]) for pattern, start, end in found]
        for names in self._inflected.values():
            matches += [
                (start, -end, distance, [meaning])
                for start, end, distance, meanings in names.find(text)
                for meaning in meanings
            ]
        return matches

    def _find(self, text: Folded, ends: list[int]) -> list[Hit]:
        if not (candidates := self._candidates(text)):
            return []
        candidates.sort()
        free_from = [0] * self._domains
        hits = []
        for start, negative_end, _, meanings in candidates:
            end = -negative_end
            for meaning in meanings:
                domain, _, term, capitals, check = meaning
                if start >= free_from[domain] and (not (capitals or check) or meaning.fits(text, start, end)):
                    free_from[domain] = end
                    hits.append(Hit(start, domain, term))
                    ends.append(end)
        return hits


def with_lines(text: Folded, hits: Iterable[Hit], first: int = 0) -> Iterator[tuple[int, Hit]]:
    """Each hit after the number of its line, counted from `first`. The hits must be in order of position."""
    line, counted, count = first, 0, text.caseless.count
    for hit in hits:
        line, counted = line + count("\n", counted, hit.start), hit.start
        yield line, hit


def signature(tables: Tables) -> object:
    """Equal for tables that give every text the same hits. Weights count only where they may settle a claim."""
    claims: dict[str, list[object]] = {}
    for name in names_of(tables):
        term = tables.terms[name.term].term
        for variant, spelling in enumerate(name.pattern.spellings if name.is_literal else ()):
            claims.setdefault(spelling, []).append((term, variant > 0, name.pattern.capitals, name.check and name.text))
        if name.inflected_in:
            claims.setdefault("", []).append((term, name.text, name.inflected_in))
    return claims, tables.languages, tables.exact, tables.matching


def names_of(tables: Tables) -> list[Name]:
    """The stronger claim first: a term before a synonym, a name with conditions before one without, then by weight."""
    terms = [term.term for term in tables.terms]
    case_counts = not words.all_in_capitals(terms)
    synonym_case_counts = case_counts or not words.all_in_capitals([row.synonym for row in tables.synonyms])
    find_term, exact = TermFinder(tables.terms), set(tables.exact)
    with_rules = set(filter(has_rules, tables.languages))

    def name(text: str, term: int | None, is_synonym: bool, case_counts: bool) -> Name | None:
        pattern = words.term_pattern(text, case_counts=case_counts)
        if pattern is None or term is None:
            return None
        if text in exact:
            return Name(text, term, is_synonym, pattern, exact_check(text), True, ())
        own = languages_of(text, tables.languages) if with_rules and not pattern.capitals else ()
        inflected_in = tuple(code for code in own if code in with_rules)
        is_literal = not own or own != inflected_in
        has_check = case_counts and is_literal and tables.matching != FIRST_MATCHING
        check = check_for(text, pattern, tables.languages) if has_check else None
        return Name(text, term, is_synonym, pattern, check, is_literal, inflected_in)

    found = [name(text, place, False, case_counts) for place, text in enumerate(terms)]
    found += [name(row.synonym, find_term(row.term), True, synonym_case_counts) for row in tables.synonyms]
    return sorted(
        filter(None, found),
        key=lambda each: (
            each.is_synonym,
            each.text not in exact,
            not each.pattern.capitals,
            each.text.casefold() if each.inflected_in else "",  # so that a change of weight seldom changes the hits
            -tables.terms[each.term].weight,
            terms[each.term],
        ),
    )
