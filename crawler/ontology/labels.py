"""The labels and IRIs of concepts, as the words that a page would use."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

import regex

from crawler.ontology.places import is_place
from crawler.text import plurals
from crawler.text.frequencies import is_english_word
from crawler.text.words import tidy

_WORD_JOIN = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_CODE_PREFIX = re.compile(r"^[A-Z]{1,2}\d{1,3}[a-z]?[ _](?=[A-Z][a-z])")
_BARE_CODE = re.compile(r"(?:[A-Za-z]+[ _:-]?)?\d{3,}|(?:owl)?(?:class|individual|concept).?\d+|\d+", re.IGNORECASE)
_RANDOM_CODE = re.compile(r"(?=(?:\D*\d){3})[A-Za-z\d_-]{20,}")
_LABEL_CODE = re.compile(r"^(?:[A-Z]{1,4}[:_]?\d+[a-z]?|\d+)(?:[.-]\d+)*[.:)]?(?: [-–:])?[ _](?=[^\W\d])")
_BRACKETED = re.compile(r"(.+?) (?:\(([^()]+)\)|\[([^][]+)\])( [^()]+)?")
_JOINT = re.compile(r"(?:, ?| )(?:(?i:and/or|and|or|vs\.?|versus)|&|/|und|oder|et|ou|y|e|och|og|eller|ve|и|και) ")
_VERSUS = re.compile(r" (?:vs\.?|versus) ", re.IGNORECASE)
_PREPOSITION = re.compile(
    r"(?<![^ ])(?:of|in|on|at|by|to|for|from|with|without|between|among|due|after|during|involving"
    r"|von|für|mit|zwischen|de|du|des|del|di|entre|tra) "
)
_NO_NAME = re.compile(
    r"[()\[\]]|^-|-$|^(?:others?|its|their|related|similar|allied|non|andere|sonstige|autres)\b", re.I
)
_DESIGNATION = re.compile(
    r"(?:(?i:type|group|grade|stage|class|variant|subtype|complementation group) \w{1,4}|\d\w{0,3}|[IVX]+[A-Za-z]?)"
)
_NO_QUALIFIER = re.compile(r"(?i:unspecified|not otherwise specified|not elsewhere classified|other)|NOS|NEC|\d{4}-\d*")
_SUFFIX = re.compile(r"(?:Inc|Ltd|LLC|Co|Corp|Jr|Sr|etc)\.?")
_LIST_MARK = re.compile(r"[;|](?![^()\[\]]*[)\]])")  # not within brackets, as in t(9;22)
_JOINED_WORDS = re.compile(r"[A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})+")


class Style(NamedTuple):
    """How an ontology writes its labels."""

    are_identifiers: bool = False  # WicketKeeper
    some_are_joined: bool = False  # WicketKeeper beside leg bye
    have_codes: bool = False  # E10 Transfer of Custody
    are_inverted: bool = False  # Neoplasms, Head and Neck; elsewhere that would be a list


_PLAIN = Style()


def local_name(iri: str) -> str:
    return unquote(re.split(r"[#/:]", iri.rstrip("/#"))[-1])


def from_iri(iri: str) -> str | None:
    """`WicketKeeper` is "wicket keeper"; a code such as `SYMP_0000734` says nothing."""
    name = local_name(iri)
    if _BARE_CODE.fullmatch(name) or (_RANDOM_CODE.fullmatch(name) and not re.search(r"_[A-Za-z]{4}", name)):
        return None
    return _split(_CODE_PREFIX.sub("", name)) or None


def _split(name: str) -> str:
    words = _WORD_JOIN.sub(" ", name.replace("_", " ")).split()
    return tidy(" ".join(word if word.isupper() else word.lower() for word in words))


def style_of(labels: Sequence[str]) -> Style:
    """One "JavaScript" or "B12 deficiency" is a name; the same shape in many labels is the ontology's habit."""
    codes = {found[0] for label in labels if (found := _LABEL_CODE.match(label))}
    has_spaces = any(" " in label for label in labels)
    with_commas = [label for label in labels if ", " in label]
    return Style(
        are_inverted=2 * sum(bool(_JOINT.search(label)) for label in with_commas) < len(with_commas),
        are_identifiers=not has_spaces and 3 * sum(map(_is_camel_case, labels)) >= len(labels),
        some_are_joined=10 * sum(bool(_JOINED_WORDS.fullmatch(label)) for label in labels) >= len(labels),
        have_codes=len(codes) >= 3 and 4 * len(codes) >= len(labels),
    )


def clean(label: str) -> str:
    # Java tools escape a character beyond U+FFFF as two halves, which rdflib leaves apart.
    return tidy(label.encode("utf-16", "surrogatepass").decode("utf-16", "ignore"))


def listed(text: str) -> list[str]:
    """The synonyms in one value. A comma never parts them, since "neuropathy, hereditary, type 2" is one name."""
    if ";" not in text and "|" not in text:
        return [text]
    pieces = _LIST_MARK.split(text)
    return [text] if any(_DESIGNATION.fullmatch(piece.strip()) for piece in pieces) else pieces


def is_heading(name: str) -> bool:
    return bool(_JOINT.search(name))


def parts(name: str) -> list[str]:
    """The whole names that a heading joins: "crime, law and justice" has three.

    Beside a phrase a lone word may share that phrase's words, so "oil and gas industry" gives only "gas industry".
    """
    if not is_heading(name):
        return []
    pieces = [piece.strip(" ,") for each in _JOINT.split(name) for piece in each.split(", ")]
    if len(pieces) == 2 and _VERSUS.search(name):
        return [piece for piece in pieces if len(piece) > 2 and not _NO_NAME.search(piece)]
    if any(map(_PREPOSITION.search, pieces[:-1])):  # "paralysis of arm and leg" joins no names, only their ends
        return []
    has_phrase = any(" " in piece for piece in pieces)
    return [piece for piece in pieces if len(piece) > 2 and (" " in piece) == has_phrase and not _NO_NAME.search(piece)]


def spoken(name: str, style: Style = _PLAIN) -> list[str]:
    """An inverted name in speaking order: "Leukemia, Myeloid, Acute" is "Acute Myeloid Leukemia"."""
    head, *qualifiers = re.split(r"[,;] (?![^()\[\]]*[)\]])", name)
    if not qualifiers or not _is_inverted(head, qualifiers, style):
        return []
    before, designations, after = [], [], []
    for each in qualifiers:
        if _DESIGNATION.fullmatch(each):
            designations.append(each)
        elif _PREPOSITION.match(each.lower()) and not each.lower().startswith(("de novo", "in situ", "in vitro")):
            after.append(each)
        elif not _NO_QUALIFIER.fullmatch(each):
            before.append(each)
    # Catalogues agree that the head comes last, but not on the order of several qualifiers.
    orders = [[*order, head, *designations, *after] for order in (before[::-1], before)]
    if designations and " " in designations[0]:
        orders.append([*designations, *before[::-1], head, *after])
    return list(dict.fromkeys(map(" ".join, orders)))


def _is_inverted(head: str, qualifiers: list[str], style: Style) -> bool:
    """A comma also parts a list, adjectives ("small, conical teeth"), a town from its country, and a firm from Ltd."""
    last = qualifiers[-1]
    if is_place(last) or any(map(_SUFFIX.fullmatch, qualifiers)):
        return False
    if is_heading(f", {last}"):
        return style.are_inverted and not _JOINT.match(f", {last}")
    if " " not in last or _DESIGNATION.fullmatch(last) or _PREPOSITION.match(last.lower()):
        return True
    word = last.rpartition(" ")[2]
    return not _PREPOSITION.search(head) and not (word.islower() and plurals.singular(word) != word)


def names(label: str, style: Style = _PLAIN) -> list[str]:
    """The name in a label, then its other forms: a bracketed acronym, or its words in speaking order."""
    found = _written(label, style)
    if ", " in label or "; " in label:
        found += [form for name in found for form in spoken(name, style)]
    return found


def _written(label: str, style: Style) -> list[str]:
    """Brackets that hold no acronym only qualify the name."""
    label = " ".join(label.split()) if label.isascii() and label.isprintable() else clean(re.sub("[®™]", "", label))
    if style.have_codes:
        label = _LABEL_CODE.sub("", label)
    if style.are_identifiers or ("_" in label and " " not in label):
        label = _split(_CODE_PREFIX.sub("", label))
    elif style.some_are_joined and _JOINED_WORDS.fullmatch(label) and not is_english_word(label):
        return [_split(label), label]
    if ("(" not in label and "[" not in label) or not (bracketed := _BRACKETED.fullmatch(label)):
        return [label] if label else []
    name, remark, rest = bracketed[1], bracketed[2] or bracketed[3], bracketed[4] or ""
    if _abbreviates(remark, name):
        return [name + rest, remark + rest]
    if _abbreviates(name, remark) and " " in remark and name[0].lower() == remark[0].lower():
        return [remark + rest, name + rest]
    return [label] if rest else [name]


def _abbreviates(short: str, name: str) -> bool:
    """The USA of "Cambridge (USA)" is in capitals too, but its letters are not the name's."""
    letters = re.sub(r"\W", "", short.removesuffix("s"))
    if len(letters) < 2 or sum(map(str.isupper, letters)) * 2 <= len(letters):
        return False
    letters, name = letters.lower(), name.lower()
    initials = {word[0] for word in re.findall(r"\w+", name)} | ({"x"} if "ex" in name else set())
    missing = sum(letter not in name for letter in letters if letter.isalpha())
    return (letters[0] in initials or letters[0].isdigit()) and 3 * missing <= len(letters)


def _is_camel_case(label: str) -> bool:
    return " " not in label and bool(_WORD_JOIN.search(label))
