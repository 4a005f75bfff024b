"""The balanced formula and its default limit. docs/explanation/scoring.md explains both.

Stored limits are calibrated against these constants: a change of any needs a new FORMULA beside the old one.
"""

import math

from crawler.core.records import Tables
from crawler.text.frequencies import Commonness

FORMULA = 1
OPENING_TOKENS = 150

_PADDING_TOKENS = 200  # so that one match does not make a very short page dense
_OPENING_BONUS = 0.06
_TITLE_BONUS = 0.03
_HALF_STRENGTH_AT = 0.4

_LIMIT_FACTOR = 0.18
_REACH_POWER = 0.4
_FREQUENCY_POWER = 0.35
_TYPICAL_TERM_FREQUENCY = 1e-5
_COMMONEST = 1e-4  # a commoner word adds little more, since its strength levels off
_PHRASE_RARITY = 0.001  # most phrases in an ontology are hardly ever written just so


def strength(in_content: int, in_opening: int, in_title: int, content_tokens: int) -> float:
    """The share of its weight, from 0 to 1, that a term earns on a page."""
    evidence = (
        math.sqrt(in_content / (content_tokens + _PADDING_TOKENS))
        + _OPENING_BONUS * math.sqrt(in_opening)
        + (_TITLE_BONUS if in_title else 0.0)
    )
    return evidence / (evidence + _HALF_STRENGTH_AT)


def default_limit(tables: Tables) -> float:
    """A limit that grows with the scale of the weights, and with how much of the table ordinary text would match."""
    terms = [term for term in tables.terms if term.weight > 0]
    if not terms:
        return 0.0
    weights = sorted((term.weight for term in terms), reverse=True)
    ordinary = Commonness((term.term for term in terms), tables.languages)
    reach = math.fsum(
        term.weight
        * (min(ordinary.frequency(term.term, _PHRASE_RARITY), _COMMONEST) / _TYPICAL_TERM_FREQUENCY) ** _FREQUENCY_POWER
        for term in terms
    )
    reach = max(reach, 0.15 * math.fsum(weights[:40]))  # for tables of words that no frequency list has
    scale = math.fsum(weights[:5]) / len(weights[:5])
    return float(f"{_LIMIT_FACTOR * reach**_REACH_POWER * scale ** (1 - _REACH_POWER):.3g}")
