"""How often a term turns up in ordinary English."""

import functools
import re

# A phrase is taken to be this much rarer than its rarest word, for each further word.
_PHRASE_RARITY = 0.1


def frequency(term: str) -> float:
    """Occurrences per word of ordinary English; 0 for a term with an unknown word."""
    frequencies = [word_frequency(word) for word in re.split(r"[\s-]+", term) if word]
    return min(frequencies, default=0.0) * _PHRASE_RARITY ** (len(frequencies) - 1)


@functools.lru_cache(maxsize=200_000)
def word_frequency(word: str) -> float:
    import wordfreq  # slow to load, and workers never need it

    return float(wordfreq.word_frequency(word, "en"))
