"""Functional and Manchester syntax as RDF/XML, by py-horned-owl.

It is native code that can panic or overflow its stack, so it runs in a process of its own.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crawler.core.errors import InputError
from crawler.ontology.graphs import BASE, STANDARD_PREFIXES, invalid, language_tag

MAX_SECONDS = 600
_BATCH_LENGTH = 1 << 22  # characters; py-horned-owl needs tens of times as many bytes


class Syntax(NamedTuple):
    name: str
    code: str


FUNCTIONAL = Syntax("OWL functional syntax", "ofn")
MANCHESTER = Syntax("Manchester syntax", "omn")
OWL_XML = Syntax("OWL/XML", "owx")

_CONVERTER = """
import sys, pyhornedowl
try:
    ontology = pyhornedowl.open_ontology_from_string(sys.stdin.buffer.read().decode(), sys.argv[1])
    sys.stdout.buffer.write(ontology.save_to_string("rdf").encode())
except ValueError as error:
    sys.exit(ascii(error))
"""
_PREFIXES = {"": f"{BASE}#", **STANDARD_PREFIXES}
_TAGGED = re.compile(r"""("(?:[^"\\]++|\\.)*+")(?:@([^\s,()]*+))?|<[^<>\s]*+>|#[^\n]*+""", re.DOTALL)
_STARTS = re.compile(
    r""""(?:[^"\\]++|\\.)*+"|<[^<>\s]*+>|#[^\n]*+|\b(Ontology|Declaration|AnnotationAssertion|SubClassOf)\s*\(""",
    re.DOTALL,
)
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


def functional_batches(text: str) -> Iterator[str]:
    """Ontologies that together have its axioms, each on the line where it was."""
    prefixes, opening, start, line = None, "", 0, 0
    for found in _STARTS.finditer(text) if len(text) > _BATCH_LENGTH else ():
        if found[1] == "Ontology":
            prefixes = text[: found.start()]
        elif found[1] and prefixes is not None and found.start() - start > _BATCH_LENGTH:
            yield f"{opening}{text[start : found.start()]})"
            line += text.count("\n", start, start := found.start())
            opening = f"{prefixes}Ontology(" + "\n" * (line - prefixes.count("\n"))
    yield opening + text[start:]


def to_rdf_xml(text: str, syntax: Syntax, path: Path) -> bytes:
    text = text if syntax == OWL_XML else _with_prefixes(_TAGGED.sub(_with_mended_tag, text), syntax)
    data = text.encode(errors="replace")
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _CONVERTER, syntax.code], input=data, capture_output=True, timeout=MAX_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{path}: reading this {syntax.name} took too long. Save it as RDF/XML or Turtle.") from None
    if done.returncode == 0:
        return _NOT_IN_XML.sub(b" ", done.stdout)
    complaint = done.stderr.decode(errors="replace")
    if "ModuleNotFoundError" in complaint:
        raise InputError(f"{path}: {syntax.name} needs py-horned-owl. Run 'pip install py-horned-owl'.")
    if at := re.search(r"line_col: \w+\(\((\d+), ", complaint):
        raise invalid(path, syntax.name, "something is missing or out of place", int(at[1]))
    if why := re.search(r'ValidityError\("([^"]*)", Byte\w+\((\d+)', complaint):
        raise invalid(path, syntax.name, why[1][:200], data.count(b"\n", 0, int(why[2])) + 1)
    raise invalid(path, syntax.name, "it is garbled or nested too deeply")


def _with_mended_tag(found: re.Match[str]) -> str:
    if found[2] is None:
        return found[0]
    return f"{found[1]}@{tag}" if (tag := language_tag(found[2])) else found[1]


def _with_prefixes(text: str, syntax: Syntax) -> str:
    """Editors take the standard prefixes as given. They join the first line, so that line numbers hold."""
    declared = set(re.findall(r"\bPrefix\s*[(:]\s*([\w.-]*):", text))
    # The imports of an ontology with no name would be lost.
    text = re.sub(r"\bOntology\s*[(:](?=\s*Import\b)", rf"\g<0> <{BASE}> ", text, count=1)
    form = "Prefix({}:=<{}>) " if syntax == FUNCTIONAL else "Prefix: {}: <{}> "
    return "".join(form.format(name, iri) for name, iri in _PREFIXES.items() if name not in declared) + text
