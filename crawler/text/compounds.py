"""Where the head of a compound begins, in languages that write it as one word: a "Grippeimpfung" is an "Impfung"."""

from typing import NamedTuple

from crawler.text import dictionaries
from crawler.text.frequencies import everyday_words

SHORTEST_PART = 3
_UNMISTAKABLE_HEAD = 7  # letters
_COMMON = 5e-6  # occurrences per word of ordinary text


class _Grammar(NamedTuple):
    links: str  # what may stand between the parts
    particles: str  # they make another word, not a kind: a "Beispiel" is no "Spiel"


_SCANDINAVIAN = _Grammar(
    "s e", "for för til till med mot mod over över under opp upp ind inn sam mis miss van und efter etter fram frem"
)
_GRAMMARS = {
    "de": _Grammar(
        "s es n en e er",
        """auf aus bei dar durch ein emp ent fort gegen her hin hinter miss mit nach neben ober rück über unter ver vor
        voran voraus weg wider wieder zer zurück zusammen zwischen nicht
        anti kon pro per inter trans sub dis des ins das der die den""",
    ),
    "nl": _Grammar(
        "s e en er",
        """aan achter bij door her mee met mis neer onder ont over tegen terug toe tussen uit ver voor wan weer niet
        anti con pro per inter trans sub dis""",
    ),
    **dict.fromkeys(["da", "nb", "no", "sv"], _SCANDINAVIAN),
}


class Compounds:
    def __init__(self, code: str) -> None:
        self._links = ["", *_GRAMMARS[code].links.split()]
        self._particles = frozenset(_GRAMMARS[code].particles.split())
        self._dictionary, self._frequencies = dictionaries.dictionary(code), everyday_words(code)
        self._capitalises_nouns = code == "de"

    def is_head(self, word: str, cut: int) -> bool:
        """Whether the word, as it is written, is a kind of what follows the cut."""
        lower = word.lower()
        if self._capitalises_nouns and word.islower() and word in self._dictionary:
            return False
        # A longer head may hide this one: "Warentransport" ends in "Transport", which is no "Sport".
        for start in range(cut - 1, SHORTEST_PART - 1, -1):
            if self._is_everyday_noun(lower[start:]) and self._is_modifier(lower[:start]):
                return self._splits(lower[start:], cut - start)
        return self._splits(lower, cut)

    def split(self, word: str) -> tuple[str, ...]:
        """The modifier and the head of a compound, as far as they are common nouns."""
        lower = word.lower()
        for cut in range(4, len(lower) - 3):
            if self._is_common_noun(lower[cut:]) and self.is_head(word, cut):
                modifiers = filter(self._is_common_noun, self._unlinked(lower[:cut]))
                halves = filter(None, [max(modifiers, key=self._frequency, default=""), lower[cut:]])
                return tuple(map(str.capitalize, halves) if self._capitalises_nouns else halves)
        return ()

    def _is_common_noun(self, lower: str) -> bool:
        return len(lower) > SHORTEST_PART and self._frequency(lower) >= _COMMON and self._is_everyday_noun(lower)

    def _splits(self, lower: str, cut: int) -> bool:
        modifier, head_length, is_listed = lower[:cut], len(lower) - cut, self._is_listed(lower)
        if cut < SHORTEST_PART or modifier in self._particles:
            return False
        if head_length == SHORTEST_PART and not is_listed:  # such as the name "Kaminski"
            return False
        # Two short words meet by chance, as in "Karosserie", so the first must then be a common one.
        least = 0.0 if head_length >= _UNMISTAKABLE_HEAD else _COMMON
        if frequency := self._frequency(lower):  # a word that is commoner than its first part is a word of its own
            return self._is_word(modifier, least) and max(map(self._frequency, self._unlinked(modifier))) >= frequency
        return (head_length >= _UNMISTAKABLE_HEAD and not is_listed) or self._is_modifier(modifier, least)

    def _is_modifier(self, text: str, least: float = 0.0) -> bool:
        """One word, or two."""
        return self._is_word(text, least) or any(
            self._is_word(text[cut:], least) and self._is_word(text[:cut], least) for cut in range(4, len(text) - 3)
        )

    def _is_word(self, text: str, least: float) -> bool:
        """`least` is the frequency that a short word needs. The dictionary has many short oddities."""
        return text not in self._particles and any(
            (self._frequency(each) or self._is_listed(each))
            if len(each) > 5
            else self._frequency(each) > (least if len(each) < 5 else 0) and self._is_listed(each)
            for each in self._unlinked(text)
        )

    def _is_listed(self, lower: str) -> bool:
        return lower in self._dictionary or lower.capitalize() in self._dictionary

    def _unlinked(self, modifier: str) -> list[str]:
        """Also with the e that "Schule" loses in "Schulsport"."""
        found = [modifier.removesuffix(link) for link in self._links if modifier.endswith(link)]
        return [each for each in found if len(each) >= SHORTEST_PART and each not in self._particles] + [modifier + "e"]

    def _is_everyday_noun(self, lower: str) -> bool:
        return bool(self._frequency(lower)) and (
            (lower.capitalize() if self._capitalises_nouns else lower) in self._dictionary
        )

    def _frequency(self, lower: str) -> float:
        return self._frequencies.get(lower.casefold(), 0.0)


def compounds_of(code: str) -> Compounds | None:
    return Compounds(code) if code in _GRAMMARS else None
