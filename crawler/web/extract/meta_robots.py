"""What a page's owner asks of robots, in <meta> tags and in headers: X-Robots-Tag and TDMRep's tdm-reservation."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import turbohtml

TDM_RESERVATION = "tdm-reservation"

_OUR_NAMES = ("robots", "ontocrawl")
_RESERVATIONS = {"noarchive": "noarchive", "nocache": "noarchive", "noai": "noai", "noimageai": "noimageai"}
_TDM_WAIVED = "tdm-reservation=0"  # stands among a page's reservations only until `settle_tdm` has seen the headers
_SETTING = re.compile(r"(?<![\w-])(?:max-[\w-]++|unavailable_after)\s*+:\s*+[\w-]*+")
_AGENT = re.compile(r"\s*+([a-z*][\w./-]*+)\s*+:")


class Robots(NamedTuple):
    noindex: bool
    nofollow: bool
    reservations: frozenset[str]


def read_robots(tree: turbohtml.Document) -> Robots:
    values, mining = [], set()
    for tag in tree.select("meta[name]"):
        name = (tag.attr("name") or "").strip().lower()
        if name in _OUR_NAMES:
            values.append(tag.attr("content") or "")
        elif name == TDM_RESERVATION:
            mining.add((tag.attr("content") or "").strip())
    robots = robots_directives(values)
    if mining & {"0", "1"}:
        return robots._replace(reservations=robots.reservations | {TDM_RESERVATION if "1" in mining else _TDM_WAIVED})
    return robots


def robots_directives(values: Iterable[str]) -> Robots:
    """What these say to us. A crawler's name and a colon address the rest of a value."""
    words: set[str] = set()
    for value in values:
        is_for_us = True
        for part in _SETTING.sub("", value.lower()).split(","):  # "max-image-preview: none" is not "none"
            if agent := _AGENT.match(part):
                is_for_us = agent[1].partition("/")[0] in (*_OUR_NAMES, "*")
            if is_for_us:
                words.update(re.findall(r"[\w-]+", part))
    reservations = frozenset(_RESERVATIONS[word] for word in words & _RESERVATIONS.keys())
    return Robots(bool(words & {"noindex", "none"}), bool(words & {"nofollow", "none"}), reservations)


def settle_tdm(reservations: frozenset[str], header_values: Iterable[str]) -> frozenset[str]:
    """A page's reservations with that of its tdm-reservation header. By TDMRep, its <meta> supersedes the header."""
    if _TDM_WAIVED in reservations:
        return reservations - {_TDM_WAIVED}
    is_reserved = any(part.strip() == "1" for value in header_values for part in value.split(","))
    return reservations | {TDM_RESERVATION} if is_reserved else reservations
