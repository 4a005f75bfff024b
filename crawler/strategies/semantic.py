"""The semantic crawler of Batsakis, Petrakis and Milios ("Improving the performance of focused web crawlers", 2009).

A text's likeness to the topic is Σ weight × frequency × similarity over all pairs of a term and a word, divided by
Σ weight × frequency. Similarity is 1 for the term and its synonyms, and 0.5 for its hypernyms and hyponyms. A link has
the mean of its page's and its anchor's likeness.

Departures: relatives come from the ontology, and the cosine of word vectors stands in for the paper's WordNet, which
takes seconds to load. The option `wordnet` uses that instead, where it is installed. Of a term's senses in WordNet,
only the one whose definition uses most of the domain's other terms counts.
"""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from crawler.core.errors import InputError
from crawler.core.records import Domain, Tables, Term
from crawler.inputs.tables import term_key
from crawler.scoring import balanced, meaning
from crawler.scoring.matcher import Matcher
from crawler.scoring.scorer import Scorer
from crawler.strategies.best_first import BestFirst
from crawler.strategies.parts.link_relevance import Evidence, LinkScorer, blend
from crawler.strategies.parts.similarity import Cosine
from crawler.text.languages import VECTOR_LANGUAGES
from crawler.text.vectors import Floats, tokens_of, vectors_for

_SAME, _RELATED = 1.0, 0.5
_ALIKE = 5e-5  # a rare word's vector is about 400 long, so its cosine counts about as much as one term of 50
_MAX_LOOKUPS = 2_000  # the heaviest terms of a domain

_Relative = tuple[int, str, float]  # the place of a term, a relative's name, and their similarity
_Topic = tuple[int, str, Floats]  # the place of a domain, its language, and the vector of its terms


class Semantic(BestFirst):
    defaults: ClassVar = {"wordnet": False}

    def set_up(self) -> None:
        domains = self.scorer.domains
        relatives = [list(_in_ontology(domain.tables)) for domain in domains]
        if self.options["wordnet"]:
            from crawler.ontology.wordnet import open_wordnet  # slow to load

            with contextlib.suppress(InputError), open_wordnet() as wordnet:
                for domain, found in enumerate(relatives):
                    found += _in_wordnet(wordnet, self.scorer, domain)
        expanded = [_expanded(domain.tables, found) for domain, found in zip(domains, relatives, strict=True)]
        topics = [] if self.options["wordnet"] else list(_topics(domains))
        self.similarity = _SemanticSimilarity(self.scorer, self.link_scorer, expanded, topics)


def _topics(domains: Sequence[Domain]) -> Iterator[_Topic]:
    """Of the domains whose language has vectors, however they are scored."""
    for place, domain in enumerate(domains):
        languages = [domain.meaning.language] if domain.meaning else balanced.profile_of(domain.tables).languages
        if len(languages) == 1 and languages[0] in VECTOR_LANGUAGES:
            yield place, languages[0], meaning.vector_of(domain.tables.terms, languages[0])


class _SemanticSimilarity(Cosine):
    def __init__(self, scorer: Scorer, link_scorer: LinkScorer, expanded: list[Tables], topics: list[_Topic]) -> None:
        super().__init__(scorer, link_scorer)
        self._topics = topics
        self._matcher = Matcher(expanded)
        self._values = [[term.weight for term in tables.terms] for tables in expanded]

    def _length(self, vector: Iterable[float]) -> float:
        return sum(map(abs, vector))

    def _of_text(self, text: str, language: str | None) -> Evidence:
        counts = Counter(filter(str.isalpha, tokens_of(text)[: meaning.MOST_TOKENS]))
        shares = np.array(list(counts.values())) / max(counts.total(), 1)
        means = {
            each: shares @ vectors_for(each).of_tokens(list(counts)) for each in {each for _, each, _ in self._topics}
        }
        alike = {domain: cosine for domain, each, vector in self._topics if (cosine := float(means[each] @ vector)) > 0}
        return blend((1.0, super()._of_text(text, language)), (_ALIKE, alike))


def _expanded(tables: Tables, relatives: Iterable[_Relative]) -> Tables:
    """The terms and their relatives, each weighing the sum of weight × similarity over all the terms."""
    names = [term.term for term in tables.terms]
    exact = {name: place for place, name in enumerate(names)}
    known = [*((row.synonym, exact[row.term]) for row in tables.synonyms if row.term in exact), *exact.items()]
    places = {term_key(name, case_counts=False): place for name, place in known}
    similarities = {(place, place): _SAME for place in range(len(names))}
    for term, name, similarity in relatives:
        place = exact[name] if name in exact else places.setdefault(term_key(name, case_counts=False), len(names))
        if place == len(names):
            names.append(name)
        similarities[term, place] = max(similarity, similarities.get((term, place), 0.0))
    values = [0.0] * len(names)
    for (term, place), similarity in similarities.items():
        values[place] += tables.terms[term].weight * similarity
    return replace(tables, terms=tuple(map(Term, names, values)), hierarchy=())


def _in_ontology(tables: Tables) -> Iterator[_Relative]:
    places = {term.term: place for place, term in enumerate(tables.terms)}
    for narrower, broader in tables.hierarchy:
        yield places[narrower], broader, _RELATED
        yield places[broader], narrower, _RELATED


def _in_wordnet(wordnet: Any, scorer: Scorer, domain: int) -> Iterator[_Relative]:
    from crawler.ontology.wordnet import names_of, noun_senses

    def fit(sense: Any, term: int) -> float:
        near = [sense, *sense.hypernyms(), *sense.topic_domains()]
        text = "\n".join([sense.definition(), *(name for each in near for name in names_of(each))])
        features = {hit.term for hit in scorer.hits(text) if hit.domain == domain} - {term}
        return sum(scorer.weights[domain][feature] for feature in sorted(features))

    heaviest = sorted(enumerate(scorer.domains[domain].tables.terms), key=lambda each: -each[1].weight)[:_MAX_LOOKUPS]
    for place, term in heaviest:
        if term.weight > 0 and (senses := noun_senses(wordnet, term.term)):
            fits = [fit(sense, place) for sense in senses]
            sense = senses[fits.index(max(fits))]
            yield from ((place, name, _SAME) for name in names_of(sense))
            for relative in sorted([*sense.hypernyms(), *sense.hyponyms()]):
                yield from ((place, name, _RELATED) for name in names_of(relative))
