"""What an ontology file offers before it is compiled: the subtrees and the languages that can be chosen."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from crawler.core.collector import collector_paused
from crawler.core.messages import Warn
from crawler.core.steps import step
from crawler.ontology.concepts import Reader
from crawler.ontology.imports import Loader
from crawler.ontology.selection import possible_subtrees
from crawler.ontology.tree import ConceptTree


class Language(NamedTuple):
    code: str
    concepts: int  # that have a name in it
    is_default: bool


class Overview(NamedTuple):
    tree: ConceptTree
    languages: list[Language]  # the default ones first, and then the commonest


@collector_paused()
def read_overview(path: Path, warn: Warn) -> Overview:
    with step(f"{path}: reading the file"):
        own, everything = Loader(path, warn).load()
    with step(f"{path}: finding the concepts and their names"):
        reader = Reader(everything, path, "")
        return Overview(ConceptTree(possible_subtrees(reader, own)), _languages(reader))


def _languages(reader: Reader) -> list[Language]:
    defaults, properties = reader.namer.languages, [*reader.properties.labels, *reader.properties.synonyms]
    counts = Counter[str]()
    for node in reader.nodes:
        if not reader.is_obsolete(node):
            codes = {each.language.partition("-")[0] for each in reader.namer.literals(node, properties)}
            counts.update(codes.union(reader.namer.languages_by_name(node).values()))  # which places untagged names
    commonest = sorted(counts, key=lambda code: (-counts[code], code))
    others = [code for code in commonest if code not in defaults and re.fullmatch("[a-z]{2,3}", code)]
    return [Language(code, counts[code], code in defaults) for code in (*defaults, *others)]
