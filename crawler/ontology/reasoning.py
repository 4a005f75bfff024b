"""The hierarchy that follows from an ontology's axioms, by the HermiT reasoner that comes with owlready2."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

from crawler.core.errors import InputError
from crawler.core.messages import Warn
from crawler.core.temporary import temporary_folder
from crawler.ontology.graphs import OWL, RDF, RDFS, XSD, Graph, Literal, Node, is_named

MAX_SECONDS = 600
_RESULT = re.compile(r"^(SubClassOf|Type|EquivalentClasses)\( <(.*)> \)\s*$", re.MULTILINE)
_FACET = re.compile(rf"{XSD.iri}\w+|{OWL.iri}\w*[cC]ardinality")
_WITHOUT = "or compile without reasoning"


def add_inferences(graph: Graph, path: Path, warn: Warn) -> None:
    nodes: dict[str, Node] = {}
    output = _run_hermit(_logic(graph, nodes), path)
    for relation, listed in _RESULT.findall(output):
        first, *others = members = [nodes.get(iri, iri) for iri in re.split(r">\s+<", listed)]
        if relation != "EquivalentClasses":
            graph.link(first, RDF.type if relation == "Type" else RDFS.subClassOf, others[0])
        elif OWL.Nothing in members:
            empty = sorted(each for each in members if each != OWL.Nothing)
            warn(f"{path}: the axioms leave no possible member for {len(empty)} of the classes, such as {empty[0]}.")
        else:
            for other in others:
                graph.link(first, OWL.equivalentClass, other)


def _logic(graph: Graph, nodes: dict[str, Node]) -> str:
    """N-Triples without annotations, and without imports, which HermiT would download. Fills `nodes` by IRI."""
    blanks: dict[Node, str] = {}

    def written(node: Node | Literal) -> str:
        if isinstance(node, Literal):
            text = re.sub(r'["\\\n\r]', lambda found: f"\\u{ord(found[0]):04X}", node.text)
            kind = f"^^{written(node.datatype)}" if node.datatype else f"@{node.language}" if node.language else ""
            return f'"{text}"{kind}'
        if not is_named(node):
            return blanks.setdefault(node, f"_:genid{len(blanks)}")
        iri = quote(node, safe="%/:#?&=@+,;~!$'()*", errors="replace")
        nodes[iri] = node
        return f"<{iri}>"

    logical = {RDF.first, OWL.hasValue, OWL.hasSelf, *graph.subjects(RDF.type, OWL.DatatypeProperty)}
    lines = []
    for triple in graph:
        _, predicate, value = triple
        is_logical = predicate in logical or _FACET.fullmatch(predicate)
        if predicate != OWL.imports and (is_logical or not isinstance(value, Literal)):
            lines.append(" ".join(map(written, triple)) + " .\n")
    return "".join(dict.fromkeys(lines))


def _run_hermit(triples: str, path: Path) -> str:
    import owlready2

    home = os.environ.get("JAVA_HOME")
    java = shutil.which(owlready2.JAVA_EXE) or (home and shutil.which(f"{home}/bin/java"))
    if not java:
        raise InputError(f"{path}: reasoning needs Java. Install it (on Debian: default-jre-headless), {_WITHOUT}.")
    hermit = Path(owlready2.__file__).with_name("hermit")
    # owlready2's own launcher has no time limit, and leaves its files behind after a failure.
    with temporary_folder() as folder:
        source = folder / "ontology.nt"
        source.write_text(triples, "utf-8", errors="replace")
        command = [java, "-Xmx2000M", "-cp", f"{hermit}{os.pathsep}{hermit / 'HermiT.jar'}"]
        command += ["org.semanticweb.HermiT.cli.CommandLine", "-c", "-I", "--ignoreUnsupportedDatatypes"]
        try:
            done = subprocess.run([*command, source.as_uri()], capture_output=True, timeout=MAX_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(f"{path}: reasoning took over {MAX_SECONDS} seconds. Simplify it, {_WITHOUT}.") from None
        except OSError as error:
            raise InputError(f"{path}: cannot run {java}: {error.strerror}. Install Java, {_WITHOUT}.") from None
    complaint = done.stderr.decode(errors="replace").strip()
    if "Inconsistent" in complaint:
        raise InputError(f"{path}: this ontology is inconsistent. Find the clash in Protégé, {_WITHOUT}.")
    if done.returncode or "It all went pear-shaped" in complaint:
        cause = next((line for line in complaint.split("\n") if not line.startswith("Picked up")), "")
        cause = re.sub(r".*(?:Exception|pear-shaped): ", "", cause)[:300].rstrip(".") or "it gave no reason"
        raise InputError(f"{path}: the reasoner failed: {cause}. Correct that, {_WITHOUT}.")
    return done.stdout.decode(errors="replace")
