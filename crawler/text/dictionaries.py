"""The base forms of words, from simplemma's dictionaries and Snowball's stemmers. Both libraries are pinned."""

import functools
from collections.abc import Callable, Mapping

_DICTIONARY_NAMES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sh": "hbs", "sr": "hbs", "fil": "tl"}
_STEMMER_NAMES = {"nb": "no", "nn": "no", "bs": "sr", "hr": "sr", "sh": "sr"}


def has_dictionary(code: str) -> bool:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return _DICTIONARY_NAMES.get(code, code) in SUPPORTED_LANGUAGES


@functools.cache
def dictionary(code: str) -> Mapping[str, str]:
    """From a word to its base form; empty if there is none for the language. It stays packed, in a few megabytes."""
    from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamDictionaryFactory

    return StreamDictionaryFactory().get_dictionary(_DICTIONARY_NAMES.get(code, code)) if has_dictionary(code) else {}


@functools.cache
def stemmer(code: str) -> Callable[[str], str] | None:
    import Stemmer

    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(_STEMMER_NAMES.get(code, code), 0).stemWord
    except KeyError:
        return None
    return stem
