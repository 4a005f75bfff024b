"""The suggestions last shown, so that accepting one is quick and applies what the curator saw.

A new term that the file lacks is worked out again. A weak term is not.
"""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from crawler.commands.suggest.term_statistics import Suggestion
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Domain
from crawler.inputs.files import read_bytes, write_whole
from crawler.inputs.tables import term_key

FILE_NAME = ".suggested.json"

_BY_DOMAIN = TypeAdapter(dict[str, list[Suggestion]])


def _read(folder: Path) -> dict[str, list[Suggestion]]:
    try:
        return _BY_DOMAIN.validate_json(read_bytes(folder / FILE_NAME, "cache"))
    except (InputError, ValidationError):
        return {}


def remember(folder: Path, domain: str, shown: Sequence[Suggestion]) -> None:
    with contextlib.suppress(InputError):  # a read-only project can still be listed
        write_whole(folder / FILE_NAME, _BY_DOMAIN.dump_json(_read(folder) | {domain: list(shown)}))


def discard(folder: Path) -> None:
    """The suggestions are words and phrases from pages, so they must not outlast a forgotten page."""
    try:
        (folder / FILE_NAME).unlink(missing_ok=True)
    except OSError as error:
        warn(f"{folder / FILE_NAME} may hold forgotten words, and cannot be deleted: {error.strerror}. Delete it.")


def still_open(folder: Path, domain: Domain) -> list[Suggestion]:
    """Those that no later edit of the tables has overtaken."""
    weights = {term.term: term.weight for term in domain.tables.terms}
    known = set(map(term_key, [*weights, *(row.synonym for row in domain.tables.synonyms)]))

    def is_open(each: Suggestion) -> bool:
        if each.kind == "weak":
            return weights.get(each.term, 0) > 0
        return term_key(each.term) not in known and (not each.relation or each.related in weights)

    return list(filter(is_open, _read(folder).get(domain.name, [])))
