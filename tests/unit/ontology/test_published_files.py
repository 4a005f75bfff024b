"""Ontology files as publishers ship them: packed, slightly invalid, and with labels in any language or none."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pytest

from crawler import InputError, compile_ontology
from crawler.ontology import archives, horned, owl_xml
from crawler.ontology.compiler import Options, read_selection
from tests.support.projects import SAMPLES
from tests.unit.ontology.test_compiler import ALL_SYNTAXES, PREFIXES, sample
from tests.unit.ontology.test_imports import BASE, catalog, importing

QUOKKA, WALLABY = ':c1 a skos:Concept ; skos:prefLabel "quokka"@en .', ':c2 skos:prefLabel "wallaby"@en .'
BOTH = (PREFIXES + QUOKKA + WALLABY).encode()
RDF_XML = """{}<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xml:base="http://example.org/z"
 xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#">
<owl:Class rdf:about="http://example.org/z#Quokka"/>{}</rdf:RDF>"""


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


@pytest.fixture
def concepts(tmp_path):
    def read(content, language="", name="z.owl"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_selection(tmp_path / name, pytest.fail, Options(language=language))[0].concepts

    return read


@pytest.fixture
def names(concepts):
    return lambda *given: {name for each in concepts(*given) for name in (each.name, *each.synonyms)}


PACKED = {
    "gzip": gzip.compress(BOTH),
    "gzip twice": gzip.compress(gzip.compress(BOTH)),
    "bzip2": bz2.compress(BOTH),
    "xz": lzma.compress(BOTH),
    "zip": zipped({"download.dat": BOTH}),
    "gzip in a zip": zipped({"z.ttl.gz": gzip.compress(BOTH), "LICENSE": "Free"}),
    "tar": tarred({"./z/z.ttl": BOTH, "./z/README.txt": b"Read me"}),
    "a release": zipped(
        {
            "z/": "",
            "z/z.ttl": BOTH,
            "z/z.n3": "twin",
            "__MACOSX/z/._z.ttl": "\0",
            "pom.xml": "<a>",
            "package.json": "{}",
        }
    ),
    "parts": zipped({"a.ttl": PREFIXES + QUOKKA, "more/b.txt": PREFIXES + WALLABY}),
    "with an import": zipped({"z.ttl": PREFIXES + importing(BASE, QUOKKA), "imports/base.ttl": PREFIXES + WALLABY}),
    "with a catalog": zipped(
        {
            "z.ttl": PREFIXES + importing(BASE, QUOKKA),
            "x.ttl": PREFIXES + WALLABY,
            "catalog-v001.xml": catalog(f'<uri name="{BASE}" uri="x.ttl"/>'),
        }
    ),
}


@pytest.mark.parametrize("case", PACKED)
def test_a_packed_file_is_known_by_its_bytes(names, case):
    assert names(PACKED[case]) == {"quokka", "wallaby"}


def test_tables_are_named_after_the_ontology_inside(tmp_path):
    (tmp_path / "z.ttl.gz").write_bytes(PACKED["gzip"])
    compile_ontology(tmp_path / "z.ttl.gz", tmp_path)
    assert (tmp_path / "z.weights.csv").exists()


def test_an_import_in_the_archive_is_no_part_of_the_subject(names):
    own = "".join(f":Own{letter} a owl:Class ." for letter in "ABCDEFGHIJ")
    foreign = "".join(f'<urn:x:{number}> skos:prefLabel "other {number}" .' for number in range(201))
    assert len(names(zipped({"z.ttl": PREFIXES + importing(BASE, own), "base.ttl": PREFIXES + foreign}))) == 10


@pytest.mark.parametrize(
    ("address", "name"),
    [
        (BASE + ".owl", "base.owl.gz"),
        (BASE + ".owl", "base.zip"),
        (BASE + ".owl.gz", "imports/base.owl.gz"),
        (BASE + ".owl.gz", "base.owl"),
        (BASE, "found by its IRI.ttl.gz"),
        (BASE, "found by its IRI.zip"),
    ],
)
def test_an_import_may_be_compressed(tmp_path, names, address, name):
    text = f"{PREFIXES}{f'<{BASE}> a owl:Ontology .' * ('IRI' in name)}{WALLABY}".encode()
    (tmp_path / "imports").mkdir()
    (tmp_path / name).write_bytes({".gz": gzip.compress(text), "zip": zipped({"b.ttl": text})}.get(name[-3:], text))
    assert names(gzip.compress((PREFIXES + importing(address, QUOKKA)).encode())) == {"quokka", "wallaby"}


SPACES = b" " * (3 << 20)
BAD_ARCHIVES = {
    "cut gzip": (PACKED["gzip"][:-20], "cut off or damaged"),
    "cut xz": (PACKED["xz"][:-20], "cut off or damaged"),
    "cut zip": (PACKED["zip"][:-30], "cut off or damaged"),
    "gzip bomb": (gzip.compress(SPACES), "unpacks to over"),
    "zip bomb": (zipped({f"{number}.ttl": SPACES[: 1 << 19] for number in range(9)}), "unpacks to over"),
    "nested": (zipped({"a.zip": zipped({"b.zip": gzip.compress(gzip.compress(PACKED["zip"]))})}), "within archives"),
    "no ontology": (zipped({"a.pdf": "", "b.txt": "Notes"}), "holds no ontology"),
    "workbook": (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "office document"),
    "7z": (b"7z\xbc\xaf\x27\x1c", "Unpack it first"),
    "bad member": (zipped({"a.ttl": BOTH, "b.ttl": ":x :y"}), r"z\.owl/b\.ttl, line 1: .*not valid Turtle"),
}


@pytest.mark.parametrize("case", BAD_ARCHIVES)
def test_a_bad_archive_is_refused(names, monkeypatch, case):
    monkeypatch.setattr(archives, "MAX_BYTES", 2 << 20 if "bomb" in case else 9 << 20)
    content, message = BAD_ARCHIVES[case]
    with pytest.raises(InputError, match=message):
        names(content)


def wallaby(attributes='rdf:about="#c2"', label="", more=""):
    return f"<owl:Class {attributes}><rdfs:label {label}>wallaby</rdfs:label>{more}</owl:Class>"


FORGIVEN = {
    "no tag": RDF_XML.format("", wallaby(label='xml:lang="example.org"')),
    "underscore": RDF_XML.format("", wallaby(label='xml:lang="en_AU"')),
    "three letters": RDF_XML.format("", wallaby(label='xml:lang="eng"')),
    "node id": RDF_XML.format("", wallaby(more='<rdfs:subClassOf rdf:nodeID="1 a:b"/>')),
    "id": RDF_XML.format("", wallaby('rdf:ID="2nd"')),
    "space in an IRI": RDF_XML.format("", wallaby('rdf:about="#a b|c"')),
    "no namespace": RDF_XML.format("", wallaby('about="#c2"', 'xml:lang="e n"', '<rdfs:seeAlso rdf:nodeID="1"/>')),
    "entities": RDF_XML.format("<!DOCTYPE r [<!ENTITY a 'urn:'><!ENTITY b '&a;z'>]>", wallaby('rdf:about="&b;"')),
    "turtle tag": f'{PREFIXES}{QUOKKA} :c2 skos:prefLabel "wallaby"@en_AU; :note "a \\" # b"@example.org .',
    "turtle node id": f"{PREFIXES}{QUOKKA}{WALLABY} :c2 :note _:a:b/c .",
    "turtle prefix": "<urn:Quokka> a owl:Class . <urn:Wallaby> a owl:Class .",
    "trig": f"{PREFIXES} :g {{ {QUOKKA} {WALLABY} }}",
    "n-quads": "\n".join(
        f'<urn:{name}> <http://www.w3.org/2004/02/skos/core#prefLabel> "{name}" <urn:g> .'
        for name in ("quokka", "wallaby")
    ),
    "json-ld": json.dumps(
        {
            "@context": {"@vocab": "http://www.w3.org/2004/02/skos/core#", "@language": "en_AU"},
            "@graph": [{"@id": "a", "prefLabel": "quokka"}, {"@id": "b", "prefLabel": "wallaby"}],
        }
    ),
    "functional": "Ontology(Declaration(Class(:Quokka)) Declaration(Class(:c2)) "
    'AnnotationAssertion(rdfs:label :c2 "wallaby"@en_AU))',
    "obo": '[Term]\nid: Z:1\nname: quokka ! a remark\n\n[Term]\nid: Z:2\nname: wall\\aby {source="x"}\ndef: unquoted\n',
}


@pytest.mark.parametrize("case", FORGIVEN)
def test_what_editors_forgive(names, case):
    assert names(FORGIVEN[case]) == {"quokka", "wallaby"}


def test_runaway_entities_are_never_expanded(names):
    entities = "".join(f'<!ENTITY e{number + 1} "{f"&e{number};" * 10}">' for number in range(12))
    doctype = f'<!DOCTYPE r [<!ENTITY e0 "ha">{entities}]>'
    assert names(RDF_XML.format(doctype, "")) == {"quokka"}
    with pytest.raises(InputError, match="amplification"):
        names(RDF_XML.format(doctype, wallaby(more="<rdfs:comment>&e12;</rdfs:comment>")))


@pytest.mark.parametrize("name", ["cricket.owx", "cricket.ofn"])
def test_a_file_is_the_same_in_batches(monkeypatch, name):
    whole = compile_ontology(SAMPLES / name)
    monkeypatch.setattr(owl_xml, "_BATCH_BYTES", 100)
    monkeypatch.setattr(horned, "_BATCH_LENGTH", 300)
    in_batches = compile_ontology(SAMPLES / name)
    assert (in_batches, in_batches.hierarchy) == (whole, whole.hierarchy)


def test_a_fault_in_a_later_batch_has_its_line(names, monkeypatch):
    monkeypatch.setattr(horned, "_BATCH_LENGTH", 50)
    with pytest.raises(InputError, match="line 7: "):
        names(
            "Prefix(:=<http://example.org/>)\nOntology(\n"
            + "Declaration(Class(:Quokka))\n" * 4
            + "SubClassOf(:Quokka)\n)"
        )


@pytest.mark.parametrize("name", ALL_SYNTAXES)
def test_every_syntax_may_be_compressed(concepts, name):
    assert concepts(gzip.compress(sample(name).encode())) == concepts(sample(name))


def test_obo_graphs_give_what_obo_does(concepts):
    obo = """[Term]\nid: Z:1\nname: quokka\ndef: "It smiles." []\nsynonym: "setonix" EXACT []\nsynonym: "pet" BROAD []
        is_a: Z:2\n[Term]\nid: Z:2\nname: wallaby\n[Term]\nid: Z:3\nname: roo\nis_obsolete: true"""
    one, two, three = (f"http://purl.obolibrary.org/obo/Z_{number}" for number in (1, 2, 3))
    synonyms = [{"pred": "hasExactSynonym", "val": "setonix"}, {"pred": "hasBroadSynonym", "val": "pet"}]
    nodes = [
        {
            "id": one,
            "type": "CLASS",
            "lbl": "quokka",
            "meta": {"definition": {"val": "It smiles."}, "synonyms": synonyms},
        },
        {"id": "Z:2", "lbl": "wallaby"},
        {"id": three, "type": "CLASS", "lbl": "roo", "meta": {"deprecated": True}},
        {"id": "urn:eats", "type": "PROPERTY", "lbl": "eats"},
    ]
    graphs = {"graphs": [{"nodes": nodes, "edges": [{"sub": one, "pred": "is_a", "obj": two}]}]}
    assert concepts(json.dumps(graphs)) == concepts(obo)
    assert next((each.name, each.synonyms, each.parents) for each in concepts(obo)) == ("quokka", ("setonix",), {two})
    with pytest.raises(InputError, match=r"not valid OBO Graphs JSON: .* has no 'id'"):
        concepts('{"graphs": [{"nodes": [{"lbl": "quokka"}]}]}')


SPANISH = """:TabbyCat a owl:Class ; rdfs:label "gato atigrado"@es .
:Sheepdog a owl:Class ; rdfs:label "perro pastor"@es .
:GuineaPig a owl:Class ; rdfs:label "cobaya"@es ."""


@pytest.mark.parametrize(
    ("turtle", "language", "expected"),
    [
        (':c1 skos:prefLabel "kangur" ; skos:altLabel "torbacz" .', "pl", "kangur@pl torbacz@pl"),
        (':c1 skos:prefLabel "pies", "dog"@en ; skos:altLabel "kundel" .', "pl", "pies@pl kundel@pl"),
        (':c1 skos:prefLabel "pies", "dog"@en .', "en, pl", "dog@en pies@pl"),
        (':c1 skos:prefLabel "dog", "Hund"@de ; skos:altLabel "hound" .', "de", "Hund@de"),
        (":Kangur a owl:Class .", "pl", "kangur@pl"),
        (':c1 skos:prefLabel "Setonix"@mul . :c2 skos:prefLabel "wallaby"@und .', "", "Setonix@en wallaby@en"),
        (':c1 skos:prefLabel "Canis"@mul, "Hund"@ger, "dog"@en .', "de", "Hund@de Canis@de"),
        (':c1 skos:prefLabel "Hund"@de, "chien"@fr ; skos:altLabel "Köter"@de .', "fr,de", "chien@fr Hund@de Köter@de"),
        (':Hund a owl:Class ; rdfs:label "Haushund"@de .', "", "Haushund@de"),
        (SPANISH, "en", "guinea pig@en sheepdog@en tabby cat@en"),
        (SPANISH, "es", "cobaya@es perro pastor@es gato atigrado@es"),
        (SPANISH, "", "guinea pig@en cobaya@es sheepdog@en perro pastor@es tabby cat@en gato atigrado@es"),
    ],
)  # fmt: skip
def test_each_name_has_its_language(concepts, turtle, language, expected):
    found = concepts(PREFIXES + turtle, language)
    assert (
        " ".join(f"{name}@{each.language_of(name)}" for each in found for name in (each.name, *each.synonyms))
        == expected
    )


@pytest.mark.parametrize(
    ("fact", "is_kept"),
    [
        (':status "retired"', True),
        (":hasStatus :Withdrawn", True),
        (":retired 2013", True),
        (":replacedBy :Player", True),
        ("a :Retired", True),
        ('rdfs:label "Tendulkar (retired)"', True),
        ("owl:deprecated true", False),
        (':term_status "deprecated"', False),
    ],
)
def test_an_individual_is_obsolete_only_by_an_editors_mark(names, fact, is_kept):
    found = names(f"{PREFIXES} :Player a owl:Class . :Tendulkar a :Player ; {fact} .")
    assert ("tendulkar" in map(str.lower, found)) == is_kept
