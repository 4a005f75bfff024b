"""Authors' names, one each, from the fields and bylines that hold them."""

import functools
import re
from collections.abc import Iterable

MAX_AUTHORS = 100
MAX_NAME_LENGTH = 200
MAX_FIELD_LENGTH = 5_000

_WRITTEN_BY = (
    r"(?:(?:(?:this (?:post|article) was )?written|posted|published|submitted|started|created|words|story|text|article"
    r"|geschrieben|verfasst|écrit|publié|rédigé|escrito|publicado|scritto|geschreven)"
    r" (?:by|von|par|por|da|door)|by)\b:?"
    r"|(?:authors?|author\(s\)|autor(?:in|en|a|es)?|auteure?s?|autore|автор|作者|著者) ?(?:[:：]|$)"
)
# In another language each of these may be a name or a noun: Von Miller, Door Sensor.
_BY = {"de": "von", "fr": "par", "es": "por", "pt": "por", "it": "di", "nl": "door", "sv": "av", "nb": "av", "da": "af"}
_LEADING_BY = re.compile(rf"(?:{_WRITTEN_BY}|(?:von|par|por)(?= \S+ \S)) ?", re.IGNORECASE)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u200b\ufeff]")
_ADDRESS = re.compile(r"<[^<>]*+>|\([^()]*+\)|(?<!\S)(?:https?://|www\.|/|[^\s@]*+@)\S*+")
_AFTER_NAME = re.compile(r" (?:[|•·»–—/-] |on \w+,? \d|(?:on|am|le|el) \d|(?:last )?(?:updated|published)\b)", re.I)
_PUNCTUATION = " ,:*|/•·»–—<(-"
_AND = re.compile(r",? (?:and|&|und|et|y|e|en|och|og|и|with) ")
_PARTICLES = frozenset("al bin da das de del della den der di do dos du el la le ten ter van von zu".split())  # noqa: SIM905
_SUFFIX = re.compile(r"(?:Jr|Sr|II|III|Inc|Ltd|LLC)\.?")
_NOT_A_PERSON = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|contributor|columnist|expert|director|manager|founder|officer|president"
    r"|specialist|analyst|coordinator|professor|staff|news|press|university|institute|department|ministry|office|agency"
    r"|administration|association|society|council|committee|commission|cent(?:er|re)|foundation|services?|school)s?\b",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"(?:the |about (?:the )?)?(?:admin|administrator|authors?|anonymous|unknown|user|owner|super user|null|none"
    r"|undefined|n/a|guest|default|name|your name|microsoft office user|windows user)|.*(?:\{\{|\$\{|%\w+%|\[object).*",
    re.IGNORECASE,
)


def author_names(fields: Iterable[str], *, one_each: bool = False) -> tuple[str, ...]:
    """Without "By", addresses, job titles or repeats. With `one_each`, a comma is taken as in "Curie, Marie"."""
    names: dict[str, str] = {}
    for count, field in enumerate(fields):
        if count == MAX_AUTHORS:
            break
        text = " ".join(_ADDRESS.sub(" ", _UNPRINTABLE.sub(" ", field[:MAX_FIELD_LENGTH])).split())
        if match := _LEADING_BY.match(text):
            text = text[match.end() :]
        for part in _AFTER_NAME.split(text, 1)[0].split(";"):
            for name in [part] if one_each else _split(part.strip(_PUNCTUATION)):
                name = name.strip(_PUNCTUATION).replace(" ,", ",")
                if _is_usable(name):
                    names.setdefault(name.casefold(), name)
    return tuple(names.values())[:MAX_AUTHORS]


@functools.lru_cache(maxsize=100)
def by_pattern(language: str | None) -> re.Pattern[str]:
    """Matches the words that open a byline."""
    return re.compile(rf"(?:{_WRITTEN_BY}|{_BY.get((language or '')[:2], 'by')}\b:?) ?", re.IGNORECASE)


def is_personal_name(text: str) -> bool:
    words = text.split()
    return (
        2 <= len(words) <= 5
        and all(word in _PARTICLES or (word[0].isalpha() and not word[0].islower()) for word in words)
        and not _NOT_A_PERSON.search(text)
    )


def _split(text: str) -> list[str]:
    """A list is split only where its parts look like people, since "Food and Drug Administration" is one name."""
    names: list[str] = []
    for part in _AND.sub(" & ", text).split(","):
        people = [each.strip() for each in part.split(" & ")]
        if all(map(is_personal_name, people)):
            names += people
        elif not names:
            return [text]
        elif _SUFFIX.fullmatch(people[0]):
            names[-1] += f", {people[0]}"
            names += filter(is_personal_name, people[1:])
        elif " " not in people[0] and not _NOT_A_PERSON.search(part):  # a degree
            names += filter(is_personal_name, people[1:])
    return names


def _is_usable(name: str) -> bool:
    return (
        1 < len(name) <= MAX_NAME_LENGTH
        and any(map(str.isalpha, name))
        and name.count(" ") < 15
        and not _PLACEHOLDER.fullmatch(name)
    )
