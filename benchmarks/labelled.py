"""Labelled pages, and the domains that are judged on them. A source has the pages, and a corpus is a row of results."""

import functools
import json
import random
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from benchmarks import ontology_f1, scoring_f1
from benchmarks.common import DATA, ROOT, corpus, load_test_web
from benchmarks.scoring_f1 import Page, labels_of, read_pages
from crawler.core.records import Document, Domain, Tables
from crawler.inputs.settings import DomainSettings
from crawler.scoring.domains import default_domain, read_domain

SOURCES = ("news-en", "briefs-en", "news-de", "encyclopedia", "stubs")
CORPORA = {
    "news-en": "English news",
    "briefs-en": "English news",
    "news-de": "German news",
    "four-topics": "four-topics",
    "more-topics": "more-topics",
    "ontologies": "ontologies",
    "stubs": "stubs",  # the first 80 words of the encyclopedia's articles, for all its domains
    "sports": "sports",  # the starter sports, each of which must be told from the others
    "five-terms": "five-terms",  # a few terms drawn from each term list
}  # with the group that is left out of a fit together
_STUB_WORDS = 80


class Case(NamedTuple):
    corpus: str
    domain: Domain
    labels: list[bool]  # for each page of the source


@functools.cache
def pages(source: str) -> list[Page]:
    if source == "stubs":
        return [page._replace(document=_stub(page.document)) for page in pages("encyclopedia")]
    return read_pages(load_test_web().schools() if source == "encyclopedia" else corpus(source))


def _stub(document: Document) -> Document:
    prose = " ".join(line for line in document.content_lines() if line.count(" ") >= 12)
    return Document(document.title, " ".join(prose.split()[:_STUB_WORDS]))


@functools.cache
def cases(source: str) -> list[Case]:
    if source == "stubs":
        own = ("sports", "five-terms")
        return [case if case.corpus in own else case._replace(corpus="stubs") for case in cases("encyclopedia")]
    found = _encyclopedia() if source == "encyclopedia" else _news(source)
    lists = [case for case in found if case.corpus.endswith("-topics") or case.domain.name.endswith("_list")]
    return [*found, *map(_five_terms, lists), *([] if source == "news-de" else _sports(source))]


def _encyclopedia() -> list[Case]:
    ontologies = ontology_f1.compiled(ontology_f1.REPORTED | ontology_f1.DEVELOPMENT)
    corpora = {
        "four-topics": scoring_f1.four_topics(),
        "more-topics": scoring_f1.more_topics(),
        "ontologies": ontologies,
    }
    return [
        Case(name, default_domain(topic, tables), labels_of(pages("encyclopedia"), subjects))
        for name, topics in corpora.items()
        for topic, (subjects, tables) in topics.items()
    ]


def _news(source: str) -> list[Case]:
    sections = json.loads((DATA / "corpora" / "domains.json").read_text())[source]
    labels = {name: labels_of(pages(source), section.pop("subjects")) for name, section in sections.items()}
    return [Case(source, _read(DATA, name, DomainSettings(**each)), labels[name]) for name, each in sections.items()]


def _five_terms(case: Case) -> Case:
    chance, terms = random.Random(case.domain.name), case.domain.tables.terms
    strong, medium = ([term for term in terms if term.weight == weight] for weight in (0.9, 0.5))
    tables = Tables((*chance.sample(strong, 3), *chance.sample(medium, 2)))
    return Case("five-terms", default_domain(case.domain.name, tables), case.labels)


def _sports(source: str) -> list[Case]:
    found = []
    for name, pattern in tomllib.loads(Path(__file__).with_name("sports.toml").read_text()).items():
        files = {key: f"weight_tables/{name}.{key}.csv" for key in ("weights", "syntable")}
        labels = [bool(re.search(pattern, page.document.title)) for page in pages(source)]
        found.append(Case("sports", _read(ROOT, name, DomainSettings.model_validate(files)), labels))
    return found


def _read(folder: Path, name: str, settings: DomainSettings) -> Domain:
    return read_domain(folder, name, settings, lambda _: None)
