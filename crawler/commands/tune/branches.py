"""A domain's terms on the tree of its ontology, and edits of a whole branch."""

from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

from crawler.commands.tune.checked_edits import Edit
from crawler.core.collector import collector_paused
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Tables, Term
from crawler.inputs.settings import DomainSettings
from crawler.ontology.hierarchy import OutlineCache
from crawler.ontology.identities import link_terms
from crawler.ontology.tree import ConceptTree

# By the outline's digest, while they are in use. A large tree takes seconds to build, and edits leave it as it is.
_trees = WeakValueDictionary[str, ConceptTree]()


class Branches:
    """Concepts go by their places in `tree`."""

    def __init__(self, tree: ConceptTree, tables: Tables) -> None:
        self.tree = tree
        self.terms: dict[int, list[Term]] = {}  # of each concept that has any, its main one first
        self._concepts: dict[Term, list[int]] = {}
        for link in link_terms(tables, [entry.names for entry in tree.entries]):
            self.terms.setdefault(link.concept, []).append(tables.terms[link.term])
            self._concepts.setdefault(tables.terms[link.term], []).append(link.concept)
        self.with_terms = tree.above(self.terms)  # at them or below them
        self.loose_terms = len(tables.terms) - len(self._concepts)  # key words, and the curator's own

    def terms_under(self, head: int) -> tuple[list[Term], list[Term]]:
        """The branch's own terms, and those that also name a concept outside it."""
        inside = self.tree.below([head])
        terms = sorted({term for place in inside for term in self.terms.get(place, ())})
        shared = {term for term in terms if not inside.issuperset(self._concepts[term])}
        return [term for term in terms if term not in shared], sorted(shared)

    def reweighing(self, head: int, new_weight: Callable[[float], float]) -> Edit:
        # Six digits, since 0.7 times 0.1 would be written as 0.06999999999999999.
        weights = {term: float(f"{new_weight(term.weight):.6g}") for term in self.terms_under(head)[0]}
        return Edit(weights={term.term: weight for term, weight in weights.items() if weight != term.weight})

    def dropping(self, head: int) -> Edit:
        return Edit(removed={term.term for term in self.terms_under(head)[0]})


@collector_paused()
def read_branches(folder: Path, domain: DomainSettings, tables: Tables) -> Branches:
    cache, problems = OutlineCache(folder, domain), list[str]()
    cache.refresh(problems.append)
    if (tree := _trees.get(cache.digest)) is None:
        if not (outline := cache.load(problems.append)):
            raise InputError(problems[-1] if problems else "This domain has no ontology.")
        tree = _trees[cache.digest] = ConceptTree(outline)
    for problem in problems:
        warn(problem)
    return Branches(tree, tables)
