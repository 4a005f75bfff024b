"""The labels and IRIs of concepts, as the words that a page would use."""

import re
from urllib.parse import unquote

import regex

from crawler.core.words import tidy

_WORD_JOIN = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_CODE_PREFIX = re.compile(r"^[A-Z]{1,2}\d{1,3}[a-z]?[ _](?=[A-Z][a-z])")
_BARE_CODE = re.compile(r"(?:[A-Za-z]+[ _:-]?)?\d{3,}|(?:owl)?(?:class|individual|concept).?\d+|\d+", re.IGNORECASE)
_RANDOM_CODE = re.compile(r"(?=(?:\D*\d){3})[A-Za-z\d_-]{20,}")
_BRACKETED = re.compile(r"(.+?)\s+\(([^()]+)\)")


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


def names(label: str, *, is_identifier: bool = False) -> list[str]:
    """The name in a label, then the acronym that it brackets, if any. Other brackets only qualify the name."""
    # Java tools escape a character beyond U+FFFF as two halves, which rdflib leaves apart.
    label = tidy(label.encode("utf-16", "surrogatepass").decode("utf-16", "ignore"))
    if is_identifier or ("_" in label and " " not in label):
        label = _split(_CODE_PREFIX.sub("", label))
    bracketed = _BRACKETED.fullmatch(label)
    if not bracketed:
        return [label] if label else []
    name, remark = bracketed.groups()
    return [name, remark] if _abbreviates(remark, name) else [name]


def _abbreviates(short: str, name: str) -> bool:
    letters = re.sub(r"\W", "", short.removesuffix("s"))
    is_capitals = len(letters) > 1 and sum(map(str.isupper, letters)) * 2 > len(letters)
    return is_capitals and letters[0].lower() in name.lower()


def is_camel_case(label: str) -> bool:
    return " " not in label and bool(_WORD_JOIN.search(label))
