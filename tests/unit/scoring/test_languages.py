"""Matching in languages other than English. The sentences are model-written."""

from dataclasses import replace

import pytest

from crawler.commands.suggest.term_statistics import Evidence
from crawler.core.errors import InputError
from crawler.core.records import Document, Domain, Synonym, Tables, Term
from crawler.engine.apply_plan import changed_domains
from crawler.inputs.settings import checked_settings
from crawler.inputs.table_edits import add_rows
from crawler.ontology.merge import write_tables
from crawler.scoring import inflected
from crawler.scoring.domains import read_domain
from crawler.scoring.scorer import Scorer
from crawler.scoring.spans import spans_in
from crawler.text.frequencies import Commonness
from crawler.text.words import Folded


def domain_in(folder, language, **files):
    settings = checked_settings({"domains": {"d": {"language": language, **(files or {"weights": "w.csv"})}}}, "")
    return read_domain(folder, "d", settings.domains["d"], print)


def test_a_domain_with_only_tables_takes_one_language_or_several(tmp_path):
    (tmp_path / "w.csv").write_text("term,weight\nImpfung,1\n")
    assert domain_in(tmp_path, "de-AT").tables.languages == ("de",)
    assert domain_in(tmp_path, ["fra", "DE"]).tables.languages == ("de", "fr")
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


def table(terms, language="", **more):
    rows = tuple(Term(term, 1) for term in [*terms.split("|"), "filler"])
    return Tables(rows, languages=tuple(language.split()), **more)


def shown(text, tables):
    """The words that count, which scoring and highlighting must agree on."""
    scorer = Scorer([Domain("d", tables, "classic", 1, 0)])
    spans = [line[start:end] for line in text.split("\n") for _, _, start, end in spans_in(line, scorer.matcher)]
    assert scorer.score(Document("", text), None).rel_vals == [len(spans)]
    return spans


# The languages, a term, texts that hold it, and texts that do not.
FORMS = """
de|Impfung|Impfungen,IMPFUNGEN,Grippeimpfung,Grippe-Impfung,Quokkaimpfungen|impfen,Impfstoff,Beschimpfung
de|erneuerbare Energie|erneuerbaren Energien,Erneuerbare Energien,erneuerbarer Energie|erneuerbare. Energie
de|Sport|Sports,Radsport,Schulsport,Skisport|Transport,Warentransport,Sportler,sportlich
de|Spiel|Spiele,Heimspiel,Fußballspielen|Beispiel,Fallbeispiel,Spieler,spielte,spielen
de|Messe|Messen,Buchmesse|Messer,messen,Taschenmesser
de|Haus|Häuser,Hauses,Krankenhäusern|Hau,Hauser
de|Minister|Ministerin,Außenministerinnen|Ministerium
de|Arzt|Ärztin,Zahnärztinnen|ärztlich
de|Term|Terme|Termin
de|Kur|Kuren|Kurs
de|Ringen|ringen|Ring,rang,bringen,Thüringen
de|Wahlen|Wahl,Landtagswahl|Wähler,Auswahl
de|Rat|Räte,Stadtrat|Apparat,Vorrat,Pirat,Demokrat,Gerät,Monatsrate
de|Tanz|Tänze,Volkstanz|Instanz,Distanz
de|Ski|Skiern|Kaminski
de|Serie|Fernsehserien|Karosserien
de|Teilchenphysik|TEILCHENPHYSIK|Teilchenphysiker
de|Fußball|Fussballs,FUSSBALL|Ball
de|Quokka|Quokkas|Quokkaner
de|EU|EU-Kommission|eu
de en|car|cars|Oscar,care,caren
de en|Impfung|Impfungen,Grippeimpfung|impfen
de en|mouse|mice|mousen
nl|fiets|fietsen,bakfiets,racefietsen|fietser
nl|sport|sporten,topsport|transport
nl|auto|auto's,vrachtauto's|automaat
fr|œuf|œufs,oeuf,oeufs|bœuf
fr|coeur|cœur,cœurs|chœur
fr|cheval|chevaux|chevalier
fr|eau|l'eau,d’eau,eaux,L'EAU|beau
fr|organe|organes|organisation
fr|été|l'été,étés|est,être
fr|vitamine D|vitamines D|vitamine d'origine
fr|pollution de l'air|pollutions de l’air|pollution de
es|vacuna|vacunas|vacuno,vacunar,vacunó
es|casa|casas|caso,casar
es|energía eólica|energías eólicas|energía
it|partita|partite|partito,partiti,partire
it|acqua|dell'acqua,acque|acquario
pt|vacinação|vacinações|vacina
ru|солнечная энергия|солнечной энергии,СОЛНЕЧНУЮ ЭНЕРГИЮ|солнечный энергетик
ru|сталь|сталью|стал,стать
ru|квокка|квокки,квоккой|квок
uk|вакцина|вакцини,вакциною|вакцинація
tr|ırmak|Irmak,IRMAK,ırmaklar,IRMAĞI|irmik
tr|istanbul|İSTANBUL,İstanbul'da|istan
tr|kir|KİR|KIR,kır
tr|internet|Internet,İnternet,internette|intern
el|εμβόλιο|εμβολίων,ΕΜΒΟΛΙΟ|έμβολο
ar|كتاب|الكتاب,والكتاب,كِتَابٌ,كتابه|كاتب,مكتب
ar|مدرسة|المدرسة,المدارس|مدرس
ar|تعرفة|التعرفة|تعرفها,تعرفونه
he|ספר|הספר,והספרים,סֵפֶר|מספר
|كتاب|هذا كتـــاب جديد,كِتَابٌ|كاتب
|סֵפֶר|ספר|מספר
|ALL|ALL,children with ALL,AML ALL CML|ALL RIGHTS RESERVED,© Acme. ALL RIGHTS RESERVED. Call us,SEE ALL 3 ITEMS
|DNA|DNA TEST RESULTS|dna
|IT|the US IT sector|JUST DO IT
|A stars|A stars are hot,an A star,the A-stars|a star,A star is born,How To Be A Star,a star's life
|vitamin A|Vitamin A is,vitamin a|one vitamin a day
|A Tale of Two Cities|A tale of two cities|tale of two cities
"""


@pytest.mark.parametrize(("language", "term", "hits", "misses"), [row.split("|") for row in FORMS.strip().split("\n")])
def test_which_forms_a_term_matches(language, term, hits, misses):
    tables = table(term, language)
    assert [text for text in f"{hits},{misses}".split(",") if shown(text, tables)] == hits.split(",")


def test_endings_and_a_compound_in_a_sentence():
    text = "Die Impfungen beginnen heute, auch die Grippeimpfung. Der Strom stammt aus erneuerbaren Energien."
    assert shown(text, table("Impfung|erneuerbare Energie|Energie", "de")) == [
        "Impfungen", "Grippeimpfung", "erneuerbaren Energien",
    ]  # fmt: skip
    assert len(shown("Irmak taştı. IRMAK TAŞTI. Bu ırmak derin.", table("ırmak", "tr"))) == 3


def test_a_word_counts_for_the_nearest_term_and_domains_keep_their_own_rules():
    german, english = table("Wahl|Wahlen|Landtagswahl", "de"), table("Wahl")
    scorer = Scorer([Domain("d", each, "classic", 1, 0) for each in (german, english)])
    assert [hit[1:] for hit in scorer.hits("Wahlen, Landtagswahlen, Stichwahl")] == [(0, 1), (0, 2), (0, 0)]


def test_remembered_words_are_limited(monkeypatch):
    monkeypatch.setattr(inflected, "_MAX_CACHED_WORDS", 50)
    names = inflected.InflectedNames("de")
    names.add("Impfung", None)
    assert len(list(names.find(Folded(" ".join(f"wort{number} Impfungen" for number in range(200)))))) == 200
    assert len(names._known) <= 50


def test_an_exact_name_keeps_its_ending_and_capitals_through_edits_and_compiling(tmp_path):
    weights, syntable = tmp_path / "w.csv", tmp_path / "s.csv"
    compiled = Tables((Term("Windows", 1.0), Term("Linux", 1.0)), (Synonym("Linux", "Mint"),))
    write_tables(compiled, weights, syntable, print)
    weights.write_text("term,weight,reason,Exact\nWindows,1.0,,TRUE\nwindow,-1,,\nLinux,1.0,,no\n")
    syntable.write_text("term,synonym,exact\nLinux,Mint,x\n")
    add_rows(weights, syntable, [Term("window", -2.0), Term("Unix", 1.0)], [])
    write_tables(replace(compiled, terms=(Term("Windows", 0.5), Term("Linux", 1.0))), weights, syntable, print)

    domain = domain_in(tmp_path, "", weights="w.csv", syntable="s.csv")
    assert {term.term: term.weight for term in domain.tables.terms} == {
        "Windows": 0.5,
        "window": -2,
        "Linux": 1,
        "Unix": 1,
    }
    hits = Scorer([domain]).hits("Windows WINDOWS windows Window Mint mint Mints")
    assert [domain.tables.terms[hit.term].term for hit in hits] == ["Windows", "Windows", "window", "window", "Linux"]
    assert shown("Preis, Preise, Kaufpreis", table("Preis", "de", exact=("Preis",))) == ["Preis"]

    weights.write_text("term,weight,exact\nWindows,1,maybe\n")
    with pytest.raises(InputError, match="line 2: the column exact has 'maybe'"):
        domain_in(tmp_path, "")


def test_words_that_only_english_would_join_stay_two_terms(tmp_path):
    (tmp_path / "w.csv").write_text("term,weight\nKurs,1\nKur,1\nkur,1\n")
    assert [term.term for term in domain_in(tmp_path, "de").tables.terms] == ["Kur", "Kurs"]


def test_a_term_is_weighed_in_its_own_language():
    both = Commonness([], ["de", "en"])
    assert [both.language_of(term) for term in ("Regierung", "government")] == ["German", "English"]
    assert both.zipf("Regierung") > 5 < both.zipf("government")
    assert Commonness([], ["fr"]).zipf("l'eau") > 4


def test_key_words_are_counted_across_forms_and_compounds(tmp_path):
    definitions = [
        "Zwei Mannschaften versuchen, andere zu schlagen",
        "Ein Mannschaftssport, den zwei andere versuchen",
        "Zwei andere versuchen es in der Nationalmannschaft",
    ]
    concepts = "".join(
        f':c{number} a skos:Concept ; skos:prefLabel "{name}"@de ; skos:definition "{definitions[number % 3]}"@de .'
        for number, name in enumerate(
            ["Rugby", "Hockey", "Polo", "Curling", "Tennis", "Golf", "Judo", "Karate", "Kricket", "Staaten", "Staat"]
        )
    )
    prefixes = "@prefix : <urn:x:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> ."
    (tmp_path / "o.ttl").write_text(prefixes + concepts)
    terms = {term.term: term for term in domain_in(tmp_path, "de", ontology="o.ttl").tables.terms}
    assert "used by 11 concepts" in terms["Mannschaft"].reason
    assert not {"zwei", "andere", "anderer", "versuchen", "mannschaften"} & set(map(str.lower, terms))
    assert terms["Staaten"].weight == terms["Staat"].weight


def test_suggest_knows_a_term_by_its_forms():
    pages = [("https://example.org/", Document("", text), None) for text in ("Impfungen gegen Viren", "Ein Virus")]
    evidence = Evidence(Domain("d", table("Impfung", "de"), "classic", 1, 0), pages)
    assert evidence.is_known("Grippeimpfungen")
    assert evidence.holders(["Virus", "Impfungen"]) == [[0, 1], []]
