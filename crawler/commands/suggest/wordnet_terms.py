"""WordNet's synonyms, hypernyms and hyponyms of a domain's terms, in the sense that fits the domain."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from crawler.commands.suggest.term_statistics import Evidence, Suggestion
from crawler.core.records import Tables, Term
from crawler.inputs.tables import term_key
from crawler.ontology.wordnet import names_of, noun_senses
from crawler.scoring.matcher import Matcher
from crawler.text import words

_MAX_TERMS = 2_000
_MAX_CANDIDATES = 8_000
_CLUES_FROM_PAGES = 200
_NEIGHBOURS = 0.5  # what a matching word counts in a neighbouring sense's definition
_LEAST_FIT = 0.4
_LEAST_LEAD = 1.25  # over the next sense; closer than this, either may be wrong
_LEAST_RATIO = 3
_FEWEST_IN_SUBJECT = 3
_GLOSS_LENGTH = 60
# WordNet's word for each relation, and the share of a term's weight that such a relative deserves.
_RELATIONS = {"synonym": ("synonym", 1.0), "narrower": ("hyponym", 0.8), "broader": ("hypernym", 0.4)}


class _Relative(NamedTuple):
    name: str
    relation: str
    term: Term
    fit: float
    gloss: str
    is_usual_sense: bool


def related_terms(wordnet: Any, evidence: Evidence, missing: Sequence[Suggestion]) -> list[Suggestion]:
    terms = sorted((term for term in evidence.terms if term.weight > 0), key=lambda term: -term.weight)[:_MAX_TERMS]
    senses = _Senses(wordnet, evidence, missing, terms)
    unknown = (each for term in terms for each in senses.relatives(term) if not evidence.is_known(each.name))
    relatives = list(itertools.islice(unknown, _MAX_CANDIDATES))
    best: dict[str, Suggestion] = {}
    for relative, pages in zip(relatives, evidence.holders([each.name for each in relatives]), strict=True):
        if found := _suggestion(relative, pages, evidence):
            key = term_key(found.term, case_counts=False)
            best[key] = max(best.get(key, found), found, key=lambda each: each.score)
    return sorted(best.values(), key=lambda each: (-each.score, each.term))


def _suggestion(relative: _Relative, pages: list[int], evidence: Evidence) -> Suggestion | None:
    spread, rarity = evidence.spread(pages), evidence.rarity(relative.name)
    if spread.of_relevant and spread.irrelevant > 1 and (spread.ratio < _LEAST_RATIO or spread.relevant < 2):
        return None
    # Pages will use the word in its usual sense, unless they have shown otherwise.
    if (not relative.is_usual_sense or rarity < 0.5) and spread.relevant <= max(1, spread.irrelevant / 2):
        return None
    label, share = _RELATIONS[relative.relation]
    share *= min(1.0, relative.term.weight / evidence.scale)
    weight = relative.term.weight if relative.relation == "synonym" else evidence.weight(share * (0.5 + 0.5 * rarity))
    precision = spread.relevant / (len(pages) + 1)
    score = precision + 0.25 * share * min(1.0, relative.fit / 2)
    gloss = relative.gloss if len(relative.gloss) <= _GLOSS_LENGTH else relative.gloss[: _GLOSS_LENGTH - 1] + "…"
    return Suggestion(
        "wordnet",
        relative.name,
        relative.term.term,
        weight,
        round(score, 2),
        *spread.shares,
        f"{label}: {gloss}",
        relative.relation,
    )


def _keys(senses: Iterable[Any]) -> set[str]:
    return {term_key(names_of(sense)[0], case_counts=False) + " " for sense in senses}


def _is_subject(sense: Any) -> bool:
    """Whether WordNet files other senses under it, as it does under cricket and baseball."""
    return len(sense.in_topic_domains()) >= _FEWEST_IN_SUBJECT


class _Senses:
    """Lesk's method: the sense that fits is the one whose definition and neighbours use the domain's words."""

    def __init__(self, wordnet: Any, evidence: Evidence, missing: Sequence[Suggestion], terms: Sequence[Term]) -> None:
        self._wordnet = wordnet
        named = [(term.term, term.weight) for term in evidence.terms]
        named += [(each.term, each.weight / 2) for each in missing[:_CLUES_FROM_PAGES]]
        self._clues = tuple(
            Term(name, max(-1.0, min(1.0, weight / evidence.scale)) * (0.25 + 0.75 * evidence.rarity(name)))
            for name, weight in named
        )
        self._matcher = Matcher([Tables(self._clues, evidence.domain.tables.synonyms)])
        self._fits = {
            term: sorted(
                ((self._fit(sense, term.term), sense) for sense in noun_senses(wordnet, term.term)), reverse=True
            )
            for term in terms
        }
        # Baseball is told in cricket's words, so only its name gives it away. Such rivals are a subject's near kin.
        subjects = {fits[0][1] for fits in self._fits.values() if fits and fits[0][0] >= _LEAST_FIT}
        subjects = set(filter(_is_subject, subjects))
        kin = {each for subject in subjects for parent in subject.hypernyms() for each in parent.hyponyms()} - subjects
        kin |= {each for sibling in kin for each in sibling.hyponyms()}
        self._subjects = _keys(subjects)
        wanted = {term_key(term.term, case_counts=False) + " " for term in terms}
        self._rivals = _keys(filter(_is_subject, kin)) - wanted

    def _is_foreign(self, sense: Any) -> bool:
        named = [sense.definition(), *(name for each in (sense, *sense.topic_domains()) for name in names_of(each))]
        text = words.without_case(words.fold("\n".join(named)))
        return any(key in text for key in self._rivals) and not any(key in text for key in self._subjects)

    def relatives(self, term: Term) -> Iterator[_Relative]:
        fits = [(fit, sense) for fit, sense in self._fits[term] if not self._is_foreign(sense)]
        if not fits or fits[0][0] < max([_LEAST_FIT, *(_LEAST_LEAD * fit for fit, _ in fits[1:])]):
            return
        fit, sense = fits[0]
        groups = {"synonym": [sense], "narrower": sense.hyponyms(), "broader": sense.hypernyms()}
        for relation, senses in groups.items():
            for each in itertools.filterfalse(self._is_foreign, sorted(senses)):
                for name in names_of(each):
                    is_usual = self._wordnet.synsets(name.replace(" ", "_"))[:1] == [each]
                    yield _Relative(name, relation, term, fit, each.definition(), is_usual)

    def _fit(self, sense: Any, name: str) -> float:
        near = [*sense.hypernyms(), *sense.part_holonyms(), *sense.member_holonyms(), *sense.topic_domains()]
        near += [*sorted(sense.hyponyms())[:20], *sorted(sense.in_topic_domains())[:20]]
        own = self._clues_in([sense], *sense.examples(), *(n for e in sense.topic_domains() for n in e.lemma_names()))
        shares = dict.fromkeys(self._clues_in(near), _NEIGHBOURS) | dict.fromkeys(own, 1.0)
        return sum(
            self._clues[at].weight * share for at, share in sorted(shares.items()) if self._clues[at].term != name
        )

    def _clues_in(self, senses: list[Any], *more: str) -> set[int]:
        texts = [text for sense in senses for text in (sense.definition(), *sense.lemma_names())]
        folded = words.Folded("\n".join([*texts, *more]).replace("_", " "))
        return {hit.term for hit in self._matcher.find(folded)}
