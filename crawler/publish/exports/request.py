"""What `export` was asked for, checked before anything is written. `search` takes the same filters."""

import contextlib
import math
from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from crawler.core.errors import InputError, suggestion
from crawler.inputs.settings import split_share
from crawler.store.repository.exports import Filter

SUFFIXES = {
    "jsonl": (".jsonl", ".ndjson"),
    "csv": (".csv",),
    "parquet": (".parquet",),
    "warc": (".warc",),
    "graphml": (".graphml",),
    "rdf": (".ttl", ".nt", ".rdf"),
    "dc": (".xml",),
    "markdown": (".md", ".markdown", ".zip"),
}
STANDARD_OUTPUT = Path("-")
RESERVATIONS = ("noarchive", "noai", "noimageai", "tdm-reservation", "search=no", "ai-input=no", "ai-train=no")


def suffix_of(path: Path) -> str:
    """In lower case, and before any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def is_folder(path: Path) -> bool:
    """Whether Markdown goes into a folder of this name, and not into one file, a pipe or a device."""
    if path != STANDARD_OUTPUT:
        with contextlib.suppress(OSError):  # writing will report it
            return path.is_dir() or not (suffix_of(path) in SUFFIXES["markdown"] or is_gzip(path) or path.exists())
    return False


def checked_format(name: str | None, path: Path, tree: str | None) -> str:
    if name is None:
        name = next((each for each, suffixes in SUFFIXES.items() if suffix_of(path) in suffixes), None)
        if name is None:
            raise InputError(f"{path}: this name does not tell the format. Give --format: {', '.join(SUFFIXES)}.")
    if name not in SUFFIXES:
        raise InputError(f"There is no export format '{name}'. {suggestion(name, SUFFIXES)}")
    if tree is not None and name != "graphml":
        raise InputError("Only GraphML holds an RPaT. Give --format graphml, or --domain in place of --tree.")
    if name == "parquet" and is_gzip(path):
        raise InputError(f"{path}: Parquet is compressed already. Leave out .gz.")
    if name == "markdown" and is_gzip(path) and suffix_of(path) not in (".md", ".markdown"):
        raise InputError(f"{path}: Markdown goes into a folder, or a file whose name ends in .zip, .md or .md.gz.")
    return name


def checked_reservations(names: Sequence[str], stored: Collection[str]) -> list[str]:
    """The reservations whose pages are left out. `stored` are those that any page has."""
    known = {*RESERVATIONS, *stored}
    wanted = [name.strip().lower() for each in names for name in each.split(",")]
    for name in wanted:
        if name != "all" and name not in known:
            raise InputError(f"There is no reservation '{name}'. {suggestion(name, ['all', *known])}")
    return wanted


def checked_filter(
    known: Collection[str],
    domains: Sequence[str],
    meta_domains: Sequence[str],
    min_score: float | None,
    since: date | str | None = None,
    tree: str | None = None,
) -> Filter:
    """Domains and meta-domains add up, but a meta-domain narrows its own domain."""
    narrowed = list(map(_split_meta_domain, meta_domains))
    parts = [*((name, None) for name in domains if name not in dict(narrowed)), *narrowed]
    if tree is not None:
        if other := next((name for name, _ in parts if name != tree), None):
            raise InputError(f"The RPaT of {tree} holds only pages of {tree}. Leave out '{other}'.")
        parts = parts or [(tree, None)]
    for name, _ in parts:
        if name not in known:
            cure = "Give it as a meta-domain." if "/" in name else suggestion(name, known)
            raise InputError(f"The repository has no domain '{name}'. {cure}")
    if min_score is not None and not (isinstance(min_score, int | float) and math.isfinite(min_score)):
        raise InputError(f"The least score cannot be {min_score!r}. Give a number, such as 12.5.")
    return Filter(parts, min_score, None if since is None else moment(since))


def _split_meta_domain(text: str) -> tuple[str, str | None]:
    with contextlib.suppress(ValueError):
        if "/" in text:
            return split_share(text)
    raise InputError(f"'{text}' is not a meta-domain. Write a domain and an extension, such as cricket/in.")


def moment(given: date | str) -> datetime:
    """Local time, unless it names a zone."""
    try:
        return datetime.fromisoformat(str(given).strip().upper().replace(" UTC", "Z")).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"'{given}' is not a date. Write one like 2026-03-31, 2026-03-31T14:30 or 2026-03-31T14:30:00Z."
        ) from None
