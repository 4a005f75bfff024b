"""labels.csv: what the curator says of single pages. It is a project file, so it outlasts a reset."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.files import write_whole
from crawler.core.sheets import Layout, read_sheet, to_csv

FILE_NAME = "labels.csv"
_COLUMNS = ("url", "domain", "relevant", "excluded", "tags")
_ANSWERS: dict[str, bool | None] = {"": None}
_ANSWERS |= dict.fromkeys(["yes", "y", "true", "1", "x", "relevant"], True)
_ANSWERS |= dict.fromkeys(["no", "n", "false", "0", "irrelevant"], False)


class Label(NamedTuple):
    url: str
    domain: str  # empty: every domain
    relevant: bool | None = None
    excluded: bool = False
    tags: tuple[str, ...] = ()
    notes: tuple[tuple[str, str], ...] = ()  # the cells of columns that the curator added

    @property
    def says_something(self) -> bool:
        return self.relevant is not None or self.excluded or bool(self.tags or self.notes)


def read_labels(folder: Path) -> list[Label]:
    path = folder / FILE_NAME
    if not path.exists():
        return []
    labels: dict[tuple[str, str], tuple[Label, int]] = {}
    for row in read_sheet(path, Layout("label file", "labels", _COLUMNS)).rows:
        place = f"{path}, line {row.line}"
        cells = {_column(name): cell for name, cell in row.cells.items()}
        if (url := urls.from_typed(cells["url"])) is None:
            raise InputError(f"{place}: '{cells['url'][:80]}' is not a web address. Correct or delete the row.")
        label = Label(
            url,
            cells.get("domain", ""),
            _answer(cells, "relevant", place),
            bool(_answer(cells, "excluded", place)),
            split_tags([cells.get("tags", ""), *row.overflow]),
            tuple((name, cell) for name, cell in cells.items() if cell and name not in _COLUMNS),
        )
        if label.relevant and not label.domain:
            raise InputError(f"{place}: this page is relevant, but to which domain? Fill in that column.")
        earlier, line = labels.setdefault((url, label.domain), (label, row.line))
        if earlier != label:
            raise InputError(f"{place}: line {line} labels the same page differently. Keep one of the rows.")
    return [label for label, _ in labels.values()]


def _column(name: str) -> str:
    plain = {"tag": "tags", "exclude": "excluded"}.get(name.lower(), name.lower())
    return plain if plain in _COLUMNS else name


def _answer(cells: dict[str, str], column: str, place: str) -> bool | None:
    if (word := cells.get(column, "").lower()) not in _ANSWERS:
        raise InputError(f"{place}: '{word[:40]}' under {column} is neither yes nor no. Write one, or nothing.")
    return _ANSWERS[word]


def split_tags(texts: Iterable[str]) -> tuple[str, ...]:
    tags = (" ".join(tag.split()) for text in texts for tag in text.replace(",", ";").split(";"))
    return tuple(sorted(set(filter(None, tags))))


def write_labels(folder: Path, labels: Iterable[Label]) -> None:
    kept = [label for label in labels if label.says_something]
    added = list(dict.fromkeys(name for label in kept for name, _ in label.notes))
    words = {True: "yes", False: "no", None: ""}
    rows = [
        [url, domain, words[relevant], words[excluded or None], "; ".join(tags), *map(dict(notes).get, added)]
        for url, domain, relevant, excluded, tags, notes in kept
    ]
    write_whole(folder / FILE_NAME, to_csv([[*_COLUMNS, *added], *rows]).encode())


def verdicts(labels: Iterable[Label], domain: str) -> dict[str, bool]:
    """By URL, whether the curator calls the page relevant to this domain. Its own row outweighs one for all."""
    ordered = sorted(labels, key=lambda label: label.domain == domain)
    return {each.url: each.relevant for each in ordered if each.relevant is not None and each.domain in (domain, "")}
