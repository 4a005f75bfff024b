"""Matching in languages other than English. The sentences are model-written."""

import pytest

from crawler.core.errors import InputError
from crawler.engine.apply_plan import changed_domains
from crawler.inputs.settings import checked_settings
from crawler.scoring.domains import read_domain


def domain_in(folder, language, **files):
    settings = checked_settings({"domains": {"d": {"language": language, **(files or {"weights": "w.csv"})}}}, "")
    return read_domain(folder, "d", settings.domains["d"], print)


def test_a_domain_with_only_tables_takes_one_language_or_several(tmp_path):
    (tmp_path / "w.csv").write_text("term,weight\nImpfung,1\n")
    assert domain_in(tmp_path, "de-AT").tables.languages == ("de",)
    assert domain_in(tmp_path, ["fr", "DE"]).tables.languages == ("de", "fr")
    assert changed_domains([domain_in(tmp_path, "de")], [domain_in(tmp_path, ["de", "fr"])]) == ["d"]
    assert changed_domains([domain_in(tmp_path, "")], [domain_in(tmp_path, "en-GB")]) == []


@pytest.mark.parametrize("language", ["German", 5, ["de", 5]])
def test_what_is_no_language_tag_is_refused(tmp_path, language):
    with pytest.raises(InputError, match=r"\[domains.d\] language: .*tag.*de"):
        domain_in(tmp_path, language)


def test_an_ontology_gives_its_names_in_each_language(tmp_path):
    (tmp_path / "o.ttl").write_text("""
        @prefix : <http://example.org/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        :a a skos:Concept ; skos:prefLabel "Impfung"@de, "vaccination"@fr, "jab"@en .
        :b a skos:Concept ; skos:prefLabel "Masern"@de, "measles"@en .
    """)
    tables = domain_in(tmp_path, ["fr", "de"], ontology="o.ttl").tables
    assert {term.term for term in tables.terms} == {"vaccination", "Masern"}
    assert tables.synonyms == (("vaccination", "Impfung"),)
