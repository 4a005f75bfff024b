"""The languages of a domain, as its settings name them."""

import re
from collections.abc import Iterable

from crawler.core.errors import InputError

ENGLISH = "en"
VECTOR_LANGUAGES = ("de", ENGLISH, "es", "fr", "pt")  # those in which word vectors were measured to help

_TAG = re.compile(r"[a-z]{2,3}(?:[-_][a-z0-9]{1,8})*", re.IGNORECASE)
# Withdrawn codes, and countries that ontologies give for their languages.
_ALIASES = {"iw": "he", "in": "id", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk", "jp": "ja", "cn": "zh"}


def tags_in(setting: str) -> list[str]:
    """The tags of "de" or "de-CH, fr", in lower case."""
    tags = setting.replace(",", " ").split()
    for tag in tags:
        if not _TAG.fullmatch(tag):
            raise InputError(f"{tag!r} is not a language tag. Write one like 'de' or 'pt-BR'.")
    return list(dict.fromkeys(tag.lower().replace("_", "-") for tag in tags))


def _code(tag: str) -> str:
    code = tag.partition("-")[0]
    if len(code) == 3:  # deu or ger
        from langcodes.data_dicts import LANGUAGE_REPLACEMENTS  # slow to load

        code = LANGUAGE_REPLACEMENTS.get(code, code).partition("-")[0]
    return _ALIASES.get(code, code)


def codes_of(tags: Iterable[str]) -> tuple[str, ...]:
    """The languages as tables keep them: sorted and without regions. English alone, the default, gives none."""
    codes = tuple(sorted(set(map(_code, tags))))
    return () if codes == (ENGLISH,) else codes
