"""Where a term's capitals matter: "ALL" is not in "ALL RIGHTS RESERVED", nor "A stars" in "a star"."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from crawler.text import dictionaries, plurals, words
from crawler.text.frequencies import commonest_words
from crawler.text.languages import ENGLISH
from crawler.text.words import Folded

# Whether the text from one offset to another, which has a name's words, means that name.
Check = Callable[[Folded, int, int], bool]

_EVERYDAY_WORDS = 10_000
_NEIGHBOURS = 4
_LONG_WORD = 5  # letters. Few acronyms of this length are also words


def check_for(name: str, pattern: words.TermPattern, languages: Sequence[str]) -> Check | None:
    """None if the name's words are enough."""
    if pattern.capitals:
        word, codes = name.lower(), tuple(languages or [ENGLISH])
        if any(word in _everyday(code) for code in codes) and (len(word) > 1 or word in "ai"):
            return functools.partial(_is_acronym, word, codes)
    elif "A" in name and len(parts := name.replace("-", " ").split()) > 1:
        if parts[-1] == "A":
            return _ends_in_letter
        is_title = len(parts) > 2 and not " ".join(parts[1:]).islower()  # A Tale of Two Cities
        if parts[0] == "A" and not is_title and plurals.singular(parts[1].lower()) in _everyday(ENGLISH):
            return _begins_with_letter
    return None


def exact_check(name: str) -> Check:
    """The same endings, and a capital wherever the name has one."""
    wanted = list(map(words.without_vowel_marks, words.written_tokens(name)))

    def is_exact(text: Folded, start: int, end: int) -> bool:
        found = map(words.without_vowel_marks, text.written[text.number_at(start) : text.number_at(end)])
        return all(
            ours.casefold().replace("i\u0307", "i") == theirs.casefold().replace("i\u0307", "i")
            and not any(a.isupper() and b.islower() for a, b in zip(ours, theirs, strict=False))
            for ours, theirs in zip(wanted, found, strict=False)
        )

    return is_exact


@functools.cache
def _everyday(code: str) -> frozenset[str]:
    return commonest_words(code, _EVERYDAY_WORDS)


@functools.lru_cache(maxsize=10_000)
def _is_word(word: str, codes: tuple[str, ...]) -> bool:
    """Lists of frequencies have "dna" too, but the dictionary does not."""
    return any(
        word in _everyday(code)
        and (word in (known := dictionaries.dictionary(code)) or (code == "de" and word.capitalize() in known))
        for code in codes
    )


def _is_acronym(word: str, codes: tuple[str, ...], text: Folded, start: int, end: int) -> bool:
    """Not if it is an ordinary word among other ordinary words in capitals."""
    run, is_whole_clause = [], True
    for side in (text.before(start), text.after(end)):
        for token, is_capitals in _words_in(side):
            if not is_capitals:
                is_whole_clause = False
                break
            run.append(token)

    def is_prose(ordinary: list[str]) -> bool:
        return len(ordinary) > 1 or any(is_whole_clause or len(each) >= _LONG_WORD for each in ordinary)

    run = [each for each in run if len(each) > 1]
    # The first test mostly spares loading the dictionary.
    return not (is_prose(run) and is_prose([each for each in run if _is_word(each, codes)]) and _is_word(word, codes))


def _words_in(side: Iterator[tuple[str, bool]]) -> Iterator[tuple[str, bool]]:
    """The nearest few, up to any punctuation, and without numbers."""
    clause = itertools.takewhile(lambda token: token[0][0].isalnum(), itertools.islice(side, _NEIGHBOURS))
    return (token for token in clause if not token[0].isdigit())


def _ends_in_letter(text: Folded, _: int, end: int) -> bool:
    """As in "vitamin A". A small "a" before another word is the article."""
    return next(text.before(end))[1] or not next(text.after(end))[0].isalpha()


def _begins_with_letter(text: Folded, start: int, _: int) -> bool:
    """As in "A star". The article is small, or starts a sentence, or is in a title; and no plural follows it."""
    if not next(text.after(start))[1]:
        return False
    number = text.number_at(start)
    previous, following = text.written[number - 1], text.written[number + 1]
    if plurals.singular(following.lower()) != following.lower():
        return True
    return (previous.isalnum() or previous in ",(/") and not (previous[0].isupper() and following[0].isupper())
