"""The CPU time and peak memory of compiling a generated ontology, and the time of `check` once it is unchanged.

Run it as: python -m benchmarks.compiling [--concepts 20000 200000] [--syntax owl ttl obo json] [--more]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from crawler.text.frequencies import everyday_words

_OBO = "http://purl.obolibrary.org/obo/"
_ENDINGS = ("itis", "osis", "ase", "ine", "oma", "ide", "ia", "al", "ic", "oid")
_SETTINGS = '[crawl]\nseeds = ["https://example.org/"]\n[domains.large]\nontology = "{}"\n'


class Concept(NamedTuple):
    number: int
    label: str
    synonyms: list[str]
    definition: str
    parents: list[int]
    is_obsolete: bool


def concepts(count: int) -> Iterator[Concept]:
    """Like a biomedical ontology's: labels of one to five words, 1.5 synonyms each, and a few have two parents."""
    chance = random.Random(1)
    english = [word for word in everyday_words("en") if word.isascii() and word.isalpha() and len(word) > 3][300:]
    # A larger ontology has more words, and uses a few of them very often.
    jargon = [
        chance.choice(english)[:6] + chance.choice(english)[:3] + chance.choice(_ENDINGS) for _ in range(count // 4)
    ]

    def word() -> str:
        words = jargon if jargon and chance.random() < 0.4 else english
        return words[int(len(words) * chance.random() ** 3)]

    def synonym(words: list[str]) -> str:
        kind = chance.random()
        if kind < 0.1 and len(words) > 2:
            return "".join(each[0] for each in words).upper()
        if kind < 0.25 and len(words) > 1:
            return f"{words[-1]}, {' '.join(words[:-1])}"
        return " ".join([word(), *words[1:]] if kind < 0.7 else [*words[:-1], word()])

    heads: list[list[str]] = []
    for number in range(count):
        parents = (
            {int(number * chance.uniform(0.1, 0.4)) for _ in range(1 + (chance.random() < 0.2))} if number > 9 else ()
        )
        inherited = heads[min(parents)][-chance.randint(1, 2) :] if parents and chance.random() < 0.7 else []
        heads.append(words := [*(word() for _ in range(chance.choice([1, 1, 2, 2, 3]))), *inherited])
        label = " ".join(words) + chance.choices(["", f" type {chance.randint(1, 30)}", f" ({word()})"], [90, 7, 3])[0]
        synonyms = [synonym(words) for _ in range(chance.choice([0, 0, 1, 2, 2, 4]))]
        said = " ".join(word() for _ in range(chance.randint(6, 16)))
        definition = f"A {words[-1]} that is marked by {said}." if chance.random() < 0.7 else ""
        yield Concept(number, label, synonyms, definition, sorted(parents), chance.random() < 0.02)


def as_owl(all_concepts: Iterable[Concept]) -> Iterator[str]:
    yield f"""<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#"
 xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:obo="{_OBO}" xmlns:oio="http://www.geneontology.org/formats/oboInOwl#">
"""
    for each in all_concepts:
        lines = [f"<rdfs:label>{each.label}</rdfs:label>", f"<oio:id>X:{each.number:07}</oio:id>"]
        lines += [f'<rdfs:subClassOf rdf:resource="{_OBO}X_{parent:07}"/>' for parent in each.parents]
        lines += [f"<oio:hasExactSynonym>{name}</oio:hasExactSynonym>" for name in each.synonyms]
        lines += [f"<oio:hasDbXref>Y:{each.number}</oio:hasDbXref>"]
        lines += [f"<obo:IAO_0000115>{each.definition}</obo:IAO_0000115>"] * bool(each.definition)
        lines += ["<owl:deprecated>true</owl:deprecated>"] * each.is_obsolete
        yield (
            "\n        ".join([f'    <owl:Class rdf:about="{_OBO}X_{each.number:07}">', *lines])
            + "\n    </owl:Class>\n"
        )
    yield "</rdf:RDF>\n"


def as_skos(all_concepts: Iterable[Concept]) -> Iterator[str]:
    yield "@prefix : <https://example.org/x/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
    for each in all_concepts:
        lines = [f":c{each.number:07} a skos:Concept", "skos:inScheme :scheme", f'skos:prefLabel "{each.label}"@en']
        lines += [f"skos:broader :c{parent:07}" for parent in each.parents]
        lines += [f'skos:altLabel "{name}"@en' for name in each.synonyms]
        lines += [f'skos:definition "{each.definition}"@en'] * bool(each.definition)
        lines += ["<http://www.w3.org/2002/07/owl#deprecated> true"] * each.is_obsolete
        yield " ;\n    ".join(lines) + " .\n"


def as_obo(all_concepts: Iterable[Concept]) -> Iterator[str]:
    yield "format-version: 1.2\nontology: x\n"
    for each in all_concepts:
        lines = ["", "[Term]", f"id: X:{each.number:07}", f"name: {each.label}", f"xref: Y:{each.number}"]
        lines += [f'def: "{each.definition}" [PMID:{each.number}]'] * bool(each.definition)
        lines += [f'synonym: "{name}" EXACT []' for name in each.synonyms]
        lines += [f"is_a: X:{parent:07} ! its parent" for parent in each.parents]
        lines += ["is_obsolete: true"] * each.is_obsolete
        yield "\n".join(lines) + "\n"


def as_obo_graphs(all_concepts: Iterable[Concept]) -> Iterator[str]:
    edges = []
    yield '{"graphs": [{"nodes": ['
    for each in all_concepts:
        iri, synonyms = (
            f"{_OBO}X_{each.number:07}",
            [{"pred": "hasExactSynonym", "val": name} for name in each.synonyms],
        )
        meta = {"definition": {"val": each.definition}, "synonyms": synonyms, "deprecated": each.is_obsolete}
        yield "," * bool(each.number) + json.dumps({"id": iri, "type": "CLASS", "lbl": each.label, "meta": meta})
        edges += [json.dumps({"sub": iri, "pred": "is_a", "obj": f"{_OBO}X_{parent:07}"}) for parent in each.parents]
    yield f'], "edges": [{",".join(edges)}]}}]}}'


WRITERS: dict[str, Callable[[Iterable[Concept]], Iterator[str]]] = {
    "owl": as_owl,
    "ttl": as_skos,
    "obo": as_obo,
    "json": as_obo_graphs,
}


def write_project(folder: Path, syntax: str, count: int) -> Path:
    path = folder / f"large.{syntax}"
    with path.open("w", encoding="utf-8") as file:
        file.writelines(WRITERS[syntax](concepts(count)))
    (folder / "ontocrawl.toml").write_text(_SETTINGS.format(path.name))
    return path


def run(folder: Path, command: str) -> tuple[float, float]:
    """CPU seconds and peak MB."""
    program = [sys.executable, "-c", "from crawler.cli.main import main; main()", command, "--project", str(folder)]
    with subprocess.Popen(program, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        messages = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(messages)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concepts", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--syntax", nargs="+", choices=WRITERS, default=["owl", "ttl", "obo"])
    parser.add_argument("--more", action="store_true", help="also compile again, and check a domain with no tables")
    arguments = parser.parse_args()
    print("CPU seconds (peak MB).")
    columns = ["compile", "check", *["compile again", "check with no tables", "check again"] * arguments.more]
    print("syntax  concepts  file MB" + "".join(f"{each:>22}" for each in columns))
    for syntax in arguments.syntax:
        for count in arguments.concepts:
            with tempfile.TemporaryDirectory() as name:
                path = write_project(folder := Path(name), syntax, count)
                costs = [run(folder, "compile"), run(folder, "check")]
                if arguments.more:
                    costs.append(run(folder, "compile"))
                    (folder / "ontocrawl.toml").write_text(_SETTINGS.format(path.name))
                    costs += [run(folder, "check"), run(folder, "check")]
                figures = "".join(f"{f'{cpu:.1f} ({peak:,.0f})':>22}" for cpu, peak in costs)
                print(f"{syntax:6}{count:10,}{path.stat().st_size / 1e6:9.0f}{figures}", flush=True)


if __name__ == "__main__":
    main()
