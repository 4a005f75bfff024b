"""Domains in other languages, from the settings to search. The sentences are model-written."""

import pytest

from crawler.core.errors import TablesChangedError
from tests.support.servers import page

pytestmark = pytest.mark.slow

SITE = "http://site.example.com"
ONTOLOGY = """@prefix : <urn:x:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:a a skos:Concept ; skos:prefLabel "Impfung"@de . :b a skos:Concept ; skos:prefLabel "erneuerbare Energie"@de .
:c a skos:Concept ; skos:prefLabel "Messe"@de . :d a skos:Concept ; skos:prefLabel "Quokka"@de .
:e a skos:Concept ; skos:prefLabel "Kur"@de . :f a skos:Concept ; skos:prefLabel "Kurs (Lehre)"@de ."""
TEXTS = {
    "plural": "Die Impfungen beginnen heute.",
    "compound": "Die Grippeimpfung beginnt heute.",
    "phrase": "Strom aus erneuerbaren Energien.",
    "apart": "Energien, die erneuerbar sind.",
    "fair": "Auf den Messen gab es Quokkas.",
    "knife": "Ein Messer lag da.",
    "course": "Die Kurse sind voll.",
    "river": "IRMAK TAŞTI.",
    "book": "هذا كِتـــَاب جديد",
}


def test_scoring_explain_and_search_agree_on_the_forms_of_a_term(project, web):
    web.pages |= {f"{SITE}/{name}": page(f"wicket</p><p>{text}") for name, text in TEXTS.items()}
    (project.path / "de.ttl").write_text(ONTOLOGY)
    (project.path / "other.csv").write_text("term,weight\nırmak,1\nكتاب,1\n")
    classic = {"scoring": "classic", "limit": 0}
    project.settings["domains"] |= {
        "de": {"ontology": "de.ttl", **classic},
        "other": {"weights": "other.csv", **classic},
    }
    project.crawl(*web.pages)

    def members(domain):
        urls = project.column("SELECT url FROM repository WHERE domain = %s", domain)
        return {url.rpartition("/")[2] for url in urls}

    assert members("de") == {"plural", "compound", "phrase", "fair", "course"}  # the ontology's own language
    assert members("other") == {"book"}

    project.settings["domains"]["other"]["language"] = ["tr", "ar"]
    with pytest.raises(TablesChangedError, match="other"):
        project.crawl()
    project.api.compile()
    assert 'language = "de"' in (project.path / "ontocrawl.toml").read_text()
    project.api.rescore()
    assert members("de") == {"plural", "compound", "phrase", "fair", "course"}
    assert members("other") == {"book", "river"}
    assert project.api.explain(f"{SITE}/compound").domains[0].terms[0].matches

    def found(query, **options):
        return {row["url"].rpartition("/")[2]: row["snippet"] for row in project.api.search(query, **options)}

    for query, expected in {
        "Impfung": {"plural", "compound"},
        "Impfungen": {"plural", "compound"},
        "Grippeimpfung": {"compound"},
        '"erneuerbaren Energien"': {"phrase"},
        "Kur": set(),
        "Kurs": {"course"},
        "Quokka": {"fair"},
        "heute -Impfung": {"compound"},
        "ırmak": {"river"},
        "الكتاب": {"book"},
    }.items():
        assert set(found(query)) == expected, query
    assert set(found("Impfung", expand=False)) == {"plural"}
    assert [next(iter(found(query))) for query in ("Messe", "Messer")] == ["fair", "knife"]  # they share a stem
    assert set(found("", concept="Kurs")) == {"course"}
    assert not found("", concept="Kur")
    assert "«Grippeimpfung»" in found("Impfung")["compound"]
    assert "«erneuerbaren Energien»" in found("erneuerbare Energie")["phrase"]
    assert set(found("", concept="erneuerbaren Energien")) == {"phrase"}
