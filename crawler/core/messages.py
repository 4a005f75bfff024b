"""Warnings and notes for the user, and help with wording them."""

import logging
from collections.abc import Callable, Sequence

Warn = Callable[[str], None]
warn = logging.getLogger("crawler").warning
inform = logging.getLogger("crawler").info


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def first_and_more(items: Sequence[object], most: int = 1) -> str:
    """Such as "a, b and 3 more"."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most:,} more" if items[most:] else "")


def some(names: Sequence[str], most: int = 5) -> str:
    """The same, with each name in quotes."""
    return first_and_more([f"'{name}'" for name in names], most)
