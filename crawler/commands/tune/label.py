"""`label`: changes and lists the curator's labels."""

import contextlib
import fcntl
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from crawler.commands.arguments import known_spelling, listed
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.results import Rows
from crawler.inputs.label_marks import Mark, marks_of
from crawler.inputs.labels import FILE_NAME, Label, checked_labels, read_labels, split_tags, write_labels
from crawler.inputs.settings import choose_domain, read_settings
from crawler.inputs.undo_copies import keep_copies
from crawler.store.repository import lookup
from crawler.store.repository.labels import store_labels, with_colleagues
from crawler.store.repository.lookup import final_url
from crawler.store.repository.search_index import update_for_readers
from crawler.store.server.database import Connection, Database


def label(
    workspace: Workspace,
    *urls: str,
    domain: str | None = None,
    relevant: bool | None = None,
    exclude: bool | None = None,
    tags: str | Iterable[str] = (),
    untag: str | Iterable[str] = (),
    clear: bool = False,
) -> Rows:
    if not all(isinstance(url, str) for url in urls) or not {relevant, exclude} <= {None, True, False}:
        raise InputError("Give each URL as an argument of its own, and True or False for relevant and exclude.")
    settings = read_settings(workspace.path)
    name = choose_domain(settings, domain) if domain is not None or relevant is not None else ""
    added, removed = split_tags(listed(tags)), split_tags(listed(untag))
    marks = Marks(relevant, exclude, added, removed, clear)
    if bool(urls) == (marks == Marks(None, None, (), (), clear=False)):
        raise InputError("Give both URLs and a mark, such as --relevant, --exclude or --tag; or neither, to list.")
    with workspace.open_to_change() as connection:
        if urls:
            pages = _mark(connection, workspace.database(), urls, name, marks, list(settings.domains))
            update_for_readers(connection)
            return _listing(connection, workspace.labels(connection), pages)
        labels = store_labels(connection, workspace.database(), checked_labels(workspace.path, settings, warn))
        return _listing(connection, [each for each in labels if name in ("", each.domain)], None)


def take_back(workspace: Workspace, changes: Iterable[tuple[Label, Label]]) -> int:
    """Undoes verdicts and added tags, given each row before and after. Returns how many rows it changed.

    A verdict that has been changed again since stays, and so do other tags.
    """
    with workspace.open_to_change() as connection, _locked(workspace.path):
        on_file, restored = {(each.url, each.domain): each for each in read_labels(workspace.path)}, []
        for before, after in changes:
            if now := on_file.get((after.url, after.domain)):
                relevant = before.relevant if now.relevant == after.relevant else now.relevant
                tags = tuple(tag for tag in now.tags if tag in before.tags or tag not in after.tags)
                if (relevant, tags) != (now.relevant, now.tags):
                    restored.append(now._replace(relevant=relevant, tags=tags))
        write_labels(workspace.path, restored)
        store_labels(connection, workspace.database(), read_labels(workspace.path))
    return len(restored)


def set_aside(workspace: Workspace, domain: str) -> tuple[list[Label], Path] | None:
    """Takes a domain's rows out of the file. Returns them and the folder that has a copy, if there were any."""
    with workspace.open_to_change() as connection, _locked(workspace.path):
        if not (rows := [each for each in read_labels(workspace.path) if each.domain == domain]):
            return None
        place = keep_copies(workspace.path, [workspace.path / FILE_NAME])
        write_labels(workspace.path, [Label(each.url, domain) for each in rows])
        store_labels(connection, workspace.database(), read_labels(workspace.path))
    return rows, place


def put_back(workspace: Workspace, rows: Iterable[Label]) -> int:
    """Undoes `set_aside`, except for pages that have been marked again since. Returns how many rows it wrote."""
    with workspace.open_to_change() as connection, _locked(workspace.path):
        marked = {(each.url, each.domain) for each in read_labels(workspace.path)}
        write_labels(workspace.path, restored := [each for each in rows if (each.url, each.domain) not in marked])
        store_labels(connection, workspace.database(), read_labels(workspace.path))
    return len(restored)


@dataclass(frozen=True)
class Marks:
    """None leaves a mark as it is."""

    relevant: bool | None
    excluded: bool | None
    tags: tuple[str, ...]
    untag: tuple[str, ...]
    clear: bool

    def on(self, label: Label) -> Label:
        label = Label(label.url, label.domain) if self.clear else label
        return label._replace(
            relevant=label.relevant if self.relevant is None else self.relevant,
            excluded=label.excluded if self.excluded is None else self.excluded,
            tags=tuple(sorted({*label.tags, *self.tags} - set(self.untag))),
        )

    def lifting(self) -> "Marks":
        """Only what these marks take away."""
        return Marks(None, False if self.excluded is False else None, (), self.untag, self.clear)

    def naming(self, label: Label) -> list[Mark]:
        """What of the label they take away by name. `clear` names nothing, so it reaches only rows of the file."""
        tags = tuple(tag for tag in label.tags if tag in self.untag)
        return marks_of([Label(label.url, label.domain, None, label.excluded and self.excluded is False, tags)])


def _mark(
    connection: Connection, database: Database, texts: Sequence[str], domain: str, marks: Marks, all_domains: list[str]
) -> list[str]:
    """Returns the pages' URLs. With no domain, what is taken away goes in every domain; with one, only there."""
    pages = list(dict.fromkeys(final_url(connection, known_spelling(connection, text)) for text in texts))
    with _locked(database.project):
        on_file = read_labels(database.project)
        in_force = with_colleagues(connection, database, on_file)
        finals = {url: final_url(connection, url) for url in {each.url for each in on_file + in_force}}
        labels = {(each.url, each.domain): each for each in on_file}
        given, named = set[Mark](), set[Mark]()
        for page in pages:
            rows = [key for key in labels if finals.get(key[0]) == page]
            labels |= {key: marks.lifting().on(labels[key]) for key in rows if not domain}
            for key in [key for key in rows if key[1] == domain] or [(page, domain)]:
                labels[key] = marks.on(labels.get(key, Label(*key)))
                given.update(marks_of([marks.on(Label(*key))]))
            for label in [each for each in in_force if finals[each.url] == page]:
                if domain in ("", label.domain):
                    named.update(marks.naming(label))
                elif not label.domain and (tags := tuple(tag for tag in marks.untag if tag in label.tags)):
                    named.update(marks_of([Label(label.url, "", tags=tags)]))
                    _narrow_tags(labels, label.url, tags, [name for name in all_domains if name != domain])
        write_labels(database.project, labels.values())
        now_on_file = read_labels(database.project)
        lifted = named | ({*marks_of(on_file)} - {*marks_of(now_on_file)})  # a pulled row is a colleague's mark
        now = store_labels(connection, database, now_on_file, given, lifted)
    for each in sorted(lifted & {*marks_of(now)}):
        advice = " Run this again to lift theirs too." if each in named else ""
        warn(f"A colleague has also marked {each}, and that holds.{advice}")
    for each in sorted(lifted - {*marks_of(on_file), *marks_of(now)}):
        warn(f"A colleague had marked {each}. That is now lifted for everyone.")
    for page in pages:
        is_excluded_everywhere = any(finals.get(each.url) == page and each.excluded and not each.domain for each in now)
        if marks.excluded is False and domain and is_excluded_everywhere:
            warn(f"{page} is still excluded from every domain. Give --include without --domain to lift that.")
        if not lookup.scores(connection, page):
            warn(f"{page} is not a stored page. Its label counts once it is.")
    return pages


def _narrow_tags(labels: dict[tuple[str, str], Label], url: str, tags: tuple[str, ...], domains: Sequence[str]) -> None:
    """Moves tags from the page's row for every domain to its rows for these."""
    for name in ["", *domains]:
        change = Marks(None, None, tags if name else (), () if name else tags, clear=False)
        labels[url, name] = change.on(labels.get((url, name), Label(url, name)))


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _listing(connection: Connection, labels: Sequence[Label], pages: Sequence[str] | None) -> Rows:
    """Each label, with the page's relevance value and whether the two agree."""
    rows = []
    for label in labels:
        page = final_url(connection, label.url)
        if pages is None or page in pages:
            score = lookup.scores(connection, page).get(label.domain)
            agrees = None if score is None or label.relevant is None else score.relevant == label.relevant
            rows.append((page, *label[1:4], list(label.tags), score and score.rel_val, agrees))
    return Rows(["url", "domain", "relevant", "excluded", "tags", "rel_val", "agrees"], rows)
