"""A harvester's arguments and resumption tokens, checked, and the names that it knows pages and domains by."""

import contextlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from crawler.store.repository.oai import Range
from crawler.text.printable import is_printable

TOKEN = "resumptionToken"

_SELECTIVE = ({"metadataPrefix"}, {"from", "until", "set", TOKEN})
_ARGUMENTS: dict[str, tuple[set[str], set[str]]] = {  # required, and optional
    "Identify": (set(), set()),
    "ListMetadataFormats": (set(), {"identifier"}),
    "ListSets": (set(), {TOKEN}),
    "GetRecord": ({"identifier", "metadataPrefix"}, set()),
    "ListIdentifiers": _SELECTIVE,
    "ListRecords": _SELECTIVE,
}
_NAME = r"[A-Za-z0-9_.!~*'()-]+"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9]{2}:[0-9]{2}:[0-9]{2}Z)?"
_SYNTAX = {
    "identifier": r"(?:[A-Za-z0-9_.!~*'();/?:@&=+$,#-]|%[0-9A-Fa-f]{2})+",
    "metadataPrefix": _NAME,
    "set": rf"{_NAME}(?::{_NAME})*",
    "from": _DATE,
    "until": _DATE,
    TOKEN: r"(?s).+",
}
_MAX_LENGTH = 4_000
_LEAST_ID = -(2**63)
_FIRST, _LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_TOKEN_SYNTAX = re.compile(
    rf"([0-9]{{1,18}})_([0-9a-f]{{16}})_([0-9]{{1,18}})_([0-9]{{1,12}})_([0-9]{{1,12}})_({_NAME})?"
)


class OaiError(Exception):
    """One of the protocol's errors, which is an answer like any other."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def checked(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    counts, arguments = Counter(name for name, _ in pairs), dict(pairs)
    if counts["verb"] != 1 or (verb := arguments["verb"]) not in _ARGUMENTS:
        raise OaiError("badVerb", f"Give one verb: {', '.join(_ARGUMENTS)}.")
    required, optional = _ARGUMENTS[verb]
    given = arguments.keys() - {"verb"}
    for name in sorted(given):
        if name not in required | optional:
            raise OaiError("badArgument", f"{verb} takes no argument '{name[:100]}'.")
        if counts[name] > 1:
            raise OaiError("badArgument", f"The argument {name} is repeated.")
        if len(arguments[name]) > _MAX_LENGTH or not re.fullmatch(_SYNTAX[name], arguments[name]):
            cure = " Write YYYY-MM-DD or YYYY-MM-DDThh:mm:ssZ." if name in ("from", "until") else ""
            raise OaiError("badArgument", f"The value of {name} has an illegal syntax.{cure}")
    if TOKEN in given and len(given) > 1:
        raise OaiError("badArgument", f"A {TOKEN} goes with no other argument but the verb.")
    if TOKEN not in given and (missing := required - given):
        raise OaiError("badArgument", f"{verb} needs {' and '.join(sorted(missing))}.")
    _dates(arguments)
    return arguments


def _dates(arguments: Mapping[str, str]) -> tuple[datetime, datetime]:
    """Both bounds are inclusive, so `until` stands for the end of its day or second."""
    start, end = arguments.get("from"), arguments.get("until")
    if start and end and len(start) != len(end):
        raise OaiError("badArgument", "The arguments from and until must have the same granularity.")
    try:
        first = datetime.fromisoformat(start).replace(tzinfo=UTC) if start else _FIRST
        last = datetime.fromisoformat(end if "T" in end else f"{end}T23:59:59Z") if end else _LAST
    except ValueError:
        raise OaiError("badArgument", "There is no such date or time.") from None
    if first > last:
        raise OaiError("badArgument", "The argument from is later than until.")
    return first, last.replace(microsecond=999_999)


def first_range(arguments: Mapping[str, str]) -> Range:
    first, last = _dates(arguments)
    domain = None
    if "set" in arguments and (domain := _domain_of(arguments["set"])) is None:
        raise OaiError("noRecordsMatch", "There is no such set.")
    return Range(first, _LEAST_ID, last, domain)


def set_spec(domain: str) -> str:
    """Percent-encoding, with ~ for the percent sign that a setSpec may not hold."""
    return quote(domain, safe="").replace("~", "%7E").replace("%", "~")


def _domain_of(spec: str) -> str | None:
    name = unquote(spec.replace("~", "%"))
    return name if is_printable(name) and set_spec(name) == spec else None


def identifier(namespace: str, page_id: int) -> str:
    """Not the URL, which a forgotten page's record must not give away."""
    return f"oai:{namespace}:{_hexadecimal(page_id)}"


def page_id_of(namespace: str, text: str) -> int | None:
    found = re.fullmatch(rf"oai:{re.escape(namespace)}:([0-9a-f]{{16}})", text)
    return _from_hexadecimal(found[1]) if found else None


def _hexadecimal(page_id: int) -> str:
    return page_id.to_bytes(8, signed=True).hex()


def _from_hexadecimal(text: str) -> int:
    return int.from_bytes(bytes.fromhex(text), signed=True)


class Place(NamedTuple):
    """How far a list has got. A token holds all of it, so it never expires, and no change can shift it."""

    rest: Range
    cursor: int
    size: int

    def token(self) -> str:
        datestamp, page_id, until, domain = self.rest
        first, last = ((moment - _FIRST) // _TICK for moment in (datestamp, until))
        return f"{first}_{_hexadecimal(page_id)}_{last}_{self.cursor}_{self.size}_{set_spec(domain or '')}"

    @classmethod
    def from_token(cls, token: str) -> Self:
        if found := _TOKEN_SYNTAX.fullmatch(token):
            datestamp, page_id, until, cursor, size, spec = found.groups()
            domain = spec and _domain_of(spec)
            with contextlib.suppress(OverflowError):
                first, last = (_FIRST + int(ticks) * _TICK for ticks in (datestamp, until))
                if domain or not spec:
                    return cls(Range(first, _from_hexadecimal(page_id), last, domain), int(cursor), int(size))
        raise OaiError("badResumptionToken", "This repository did not issue that token.")
