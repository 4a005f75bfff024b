"""A document's language: the one that it declares, checked against its text.

The detector compares letter trigrams, and is as sure of code, nonsense and languages that it does not know as of prose.
So its answer counts only if the text also has that language's common words.
"""

import functools
import re

from turbohtml.detect import detect_language

from crawler.text.frequencies import commonest_words

_TAG = re.compile(r"[a-z]{2,3}(?:[-_][a-z0-9]{1,8}){0,4}", re.IGNORECASE)
_NO_LANGUAGE = ("und", "mul", "mis", "zxx", "xx", "zz")


def _pairs(table: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in table.split())


# The detector's ISO 639-3 codes, and the tag for each.
_DETECTED = _pairs("""
    afr:af aka:ak amh:am ara:ar aze:az bel:be ben:bn bul:bg cat:ca ces:cs cmn:zh cym:cy dan:da deu:de ell:el eng:en
    epo:eo est:et fin:fi fra:fr guj:gu heb:he hin:hi hrv:hr hun:hu hye:hy ind:id ita:it jav:jv jpn:ja kan:kn kat:ka
    khm:km kor:ko lat:la lav:lv lit:lt mal:ml mar:mr mkd:mk mya:my nep:ne nld:nl nob:nb ori:or pan:pa pes:fa pol:pl
    por:pt ron:ro rus:ru sin:si slk:sk slv:sl sna:sn spa:es srp:sr swe:sv tam:ta tel:te tgl:tl tha:th tuk:tk tur:tr
    ukr:uk urd:ur uzb:uz vie:vi yid:yi zul:zu
""")
_KNOWN = frozenset(_DETECTED.values())
# Also library codes, withdrawn codes, and countries that are mistaken for their languages.
_ALIASES = _DETECTED | _pairs("""
    ger:de fre:fr dut:nl cze:cs gre:el chi:zh zho:zh per:fa fas:fa rum:ro nor:no iw:he in:id ji:yi
    jp:ja cn:zh cz:cs dk:da ua:uk gr:el vn:vi us:en
""")
# The detector confuses these with each other, or knows only one of them. The page knows better.
_NEIGHBOURS = [
    frozenset(group.split())
    for group in ("no nb nn da", "hr bs sr sh sl", "cs sk", "id ms jv", "nl af", "bg mk", "tl fil", "hi mr ne", "zh ja")
]
_SHARED_SCRIPTS = ("Latin", "Cyrillic", "Arabic")

_LIST_NAMES = {"hr": "sh", "tl": "fil"}
# Function words of the languages for which wordfreq has no list.
_FUNCTION_WORDS = {
    "af": "die nie van het is en vir wat om te word op met sal kan hierdie aan as dit ook",
    "az": "və bir bu ilə üçün də da ki olan edir deyil ya üzrə kimi daha sonra isə olaraq hər çox",
    "be": "не на што для па ад да як гэта або ці калі быў было пры таксама яго які якія але",
    "cy": "yn yr ar ac mae wedi ei gan am ond yw mewn hwn hyn eich gyfer neu nid bod gyda",
    "eo": "la kaj de estas ne en al por kun ke kiu aŭ tiu el sed pri ĉi ĝi povas estis",
    "et": "ja on ei et kui ka või oli see mis ole ning oma kuid aga siis seda selle kas saab",
    "la": "est quod cum quae qui ad autem enim sunt esse atque etiam ab quam erat eius",
    "sr": "је да се на за су од не са из као или који која није ће би што до ако",
    "uz": "va bilan uchun bu bir ham yoki emas edi esa ular kerak mumkin ushbu keyin",
}
# Dutch and Afrikaans share most trigrams and function words, but not these.
_DUTCH = frozenset(["de", "een", "niet", "voor", "zijn", "wij", "zij", "ik", "naar", "wordt", "heeft", "deze", "bij"])
_AFRIKAANS = frozenset(["nie", "vir", "sal", "hierdie", "hulle", "ek", "sy", "jy", "baie", "deur", "wees"])
_ENGLISH_PROSE = frozenset(["the", "and", "that", "with", "this", "are", "from"])
_COMMON_WORDS = 3_000
_WORD = re.compile(r"[^\W\d_]{2,}")
_ASCII_WORD = re.compile(r"[a-z][a-z]+")
_LATIN_WORDS = re.compile(r"[A-Za-z]+")
_OTHER_SCRIPT = re.compile(r"[\u0370-\u1dff\u3040-\ud7af]")
_SYLLABLE = re.compile(r"[\u3040-\ud7af]")  # Chinese, Japanese and Korean signs, each worth about three letters
_KANA = re.compile(r"[\u3041-\u30fa]")

_FEWEST_WORDS = 4
_FEWEST_LETTERS = 12
_FEWEST_TO_OVERRULE = 8  # words
_MANY_KANA = 0.25  # of the signs; Chinese that quotes Japanese has fewer
_ENOUGH = 0.3  # of the words are common in a language, or a quarter of that are its function words


def language_tag(value: str | None) -> str | None:
    """The first of a list of BCP 47 tags, in lower case."""
    if not value or not (match := _TAG.fullmatch(value.partition(",")[0].strip())):
        return None
    code, dash, rest = match[0].lower().replace("_", "-").partition("-")
    return None if code in _NO_LANGUAGE else _ALIASES.get(code, code) + dash + rest


def language_of(declared: str | None, text: str) -> str | None:
    """The declared tag, unless there is none or the text is plainly in another language."""
    tag = language_tag(declared)
    code = (tag or "en").partition("-")[0]
    neighbours = next((group for group in _NEIGHBOURS if code in group), {code})
    if _KNOWN.isdisjoint(neighbours):
        return tag
    if _is_plainly(code, _sample(text, 3, 90)):
        return tag or code
    sample = _sample(text, 8, 120)
    found = code if code == "en" and _is_plainly(code, sample) else _detect(sample, tag and code)
    if found == "ja" != code and len(_KANA.findall(sample)) > _MANY_KANA * len(_SYLLABLE.findall(sample)):
        return found
    return tag if found is None or (tag and found in neighbours) else found


def _sample(text: str, pieces: int, length: int) -> str:
    """From all over the text, so that an abstract, a quotation or a listing does not decide."""
    if len(text) <= pieces * length:
        return text
    step = len(text) // pieces
    starts = range((step - length) // 2, step * pieces, step)
    return "\n".join(text[start : start + length] for start in starts)


def _is_plainly(code: str, sample: str) -> bool:
    """Spares most pages the detector, which costs ten times as much."""
    if code != "en":  # every list has some English words, and many of its neighbours'
        return _share(_WORD.findall(sample.lower()), code) >= 0.6
    if not sample.isascii() and _OTHER_SCRIPT.search(sample):
        return False
    words = _ASCII_WORD.findall(sample.lower())
    return _share(words, code) >= (0.7 if _ENGLISH_PROSE.isdisjoint(words) else 0.45)


def _detect(sample: str, declared: str | None) -> str | None:
    if not sample.isascii() and (letters := len(_OTHER_SCRIPT.findall(sample))):
        letters += 2 * len(_SYLLABLE.findall(sample))
        latin = _LATIN_WORDS.findall(sample.lower())
        weight = 1 if sum(map(_ENGLISH_PROSE.__contains__, latin)) > 0.05 * len(latin) else 0.5
        if letters > weight * sum(map(len, latin)):
            if letters < _FEWEST_LETTERS * (3 if declared else 1):
                return None
            sample = _LATIN_WORDS.sub("", sample)  # names and code, which would outvote the text around them
    match = detect_language(sample)
    found = _DETECTED.get(match.language or "")
    if found is None or match.script not in _SHARED_SCRIPTS:
        return found if len(sample) >= _FEWEST_WORDS else None
    words = _WORD.findall(sample.lower())
    if found in ("nl", "af") and (lead := len(_DUTCH.intersection(words)) - len(_AFRIKAANS.intersection(words))):
        found = "nl" if lead > 0 else "af"
    share, english = _share(words, found), _share(words, "en")
    if english >= share:  # code and tables in English pass for French or Danish
        found, share = "en", english
    if declared and (len(words) < _FEWEST_TO_OVERRULE or share < 1.5 * _share(words, declared)):
        return None
    return found if share >= _ENOUGH else None


def _share(words: list[str], code: str) -> float:
    """The share of the words that are common in a language. A few words that are repeated show nothing."""
    common = list(filter(_common_words(code).__contains__, words))
    if len(set(common)) < _FEWEST_WORDS:
        return 0.0
    return len(common) / len(words) * (4 if code in _FUNCTION_WORDS else 1)


@functools.cache
def _common_words(code: str) -> frozenset[str]:
    if code in _FUNCTION_WORDS:
        return frozenset(_FUNCTION_WORDS[code].split())
    return commonest_words(_LIST_NAMES.get(code, code), _COMMON_WORDS)
