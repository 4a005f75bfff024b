"""`draft`: makes a new domain from keywords and example pages."""

import re
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from crawler.analysis.centroid import draft_terms
from crawler.commands.arguments import PathLike, listed
from crawler.commands.setup.draft_blocks import block_rows, choose, chosen_texts
from crawler.commands.setup.draft_examples import (
    Example,
    as_listed,
    has_browser,
    listing_examples,
    picture_paths,
    read_examples,
    save_pictures,
)
from crawler.commands.setup.init import blank_settings
from crawler.commands.setup.seed_lists import add_entries, file_stem
from crawler.commands.sources import as_url
from crawler.commands.workspace import Workspace, for_fetching
from crawler.core.errors import InputError
from crawler.core.messages import warn
from crawler.core.records import Document, Tables, Term
from crawler.core.results import Rows
from crawler.inputs import tables
from crawler.inputs.files import project_path, read_bytes, write_whole
from crawler.inputs.settings import FILE_NAME, Settings, checked_settings, read_settings
from crawler.inputs.settings_editor import editing_settings
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.text.printable import is_printable
from crawler.text.words import tidy

_LONGEST_PHRASE = 2  # words; a longer keyword may well be meant as several


def draft(
    workspace: Workspace,
    name: str,
    *,
    keywords: str | Iterable[str] = (),
    examples: PathLike | Iterable[PathLike] = (),
    blocks: bool = False,
    use: str | Iterable[str] = (),
    skip: str | Iterable[str] = (),
    replace: bool = False,
    picture: PathLike | None = None,
    text_blocks: bool = False,
) -> Rows:
    """Everything is checked before anything is written."""
    new, sources, used, skipped = _NewDomain(workspace.path, name), listed(examples), listed(use), listed(skip)
    settings = for_fetching(new.settings)
    if blocks or picture is not None or text_blocks:
        return _list_blocks(workspace, settings, sources, used, skipped, picture, text_blocks)
    names = _keywords(listed(keywords))
    if not names and not sources:
        raise InputError("There is nothing to draft from. Give --keyword WORDS or --example FILE_OR_URL.")
    path = new.table_path(replace)
    read = read_examples(workspace, sources, settings, by_layout=False)
    return _write(new, path, names, as_listed(read, used, skipped, settings), used, skipped)


def examples_to_pick_from(workspace: Workspace, name: str, sources: list[str]) -> list[Example]:
    """For a caller that shows the blocks itself, and then calls `draft_from_picked`."""
    return read_examples(workspace, sources, for_fetching(_NewDomain(workspace.path, name).settings), by_layout=True)


def draft_from_picked(
    workspace: Workspace, name: str, keywords: str, examples: Sequence[Example], picked: Container[str]
) -> Rows:
    """Only the picked blocks count. No example is read again, so they hold the text that was shown."""
    new = _NewDomain(workspace.path, name)
    blocks = [f"{place}.{number}" for place, each in enumerate(examples, 1) for number in each.page.blocks]
    use, skip = ([block for block in blocks if (block in picked) == kind] for kind in (True, False))
    return _write(new, new.table_path(replace=False), _keywords([keywords]), examples, use, skip)


def _list_blocks(
    workspace: Workspace,
    settings: Settings,
    sources: list[str],
    use: list[str],
    skip: list[str],
    picture: PathLike | None,
    text_blocks: bool,
) -> Rows:
    if not sources:
        raise InputError("--blocks lists the blocks of example pages. Give one with --example.")
    paths = [] if picture is None else picture_paths(Path(picture), len(sources))
    if paths and text_blocks:
        raise InputError("--text-blocks uses no browser, so it cannot draw a --picture. Leave out one of them.")
    if paths and not has_browser(settings):
        raise InputError(
            "--picture needs Playwright and Chromium. In Ontocrawl's clone, run: pip install '.[render]'. "
            "Then install Chromium, or name it in [render] browser."
        )
    with listing_examples(workspace, sources, settings, by_layout=not text_blocks) as examples:
        pages = [example.page for example in examples]
        rows = block_rows(sources, pages, use, skip)
        if paths:
            save_pictures(examples, paths, choose(pages, use, skip))
    for example in examples:
        if not example.page.blocks:
            warn(f"{example.source} has no text, and so no blocks.")
    return rows


def _write(
    new: "_NewDomain", path: Path, keywords: list[str], examples: Sequence[Example], use: list[str], skip: list[str]
) -> Rows:
    texts = chosen_texts([example.page for example in examples], use, skip)
    terms = draft_terms(keywords, list(filter(None, texts)))
    if not terms:
        raise InputError(
            "No word stands out in the text that counts. Give other examples or blocks, or add --keyword WORDS."
        )
    new.save(path, terms, [url for example in examples if (url := as_url(example.source))])
    for example, text in zip(examples, texts, strict=True):
        if not text:
            warn(f"{example.source} adds no text: it is empty, skipped or a copy of an earlier example.")
    new.advise(
        keywords, terms, {each.source: each.document for each, text in zip(examples, texts, strict=True) if text}
    )
    return Rows(["term", "weight", "reason"], terms)


class _NewDomain:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._weights = f"weight_tables/{file_stem(name)}.weights.csv"
        checked_settings({"domains": {name: {"weights": self._weights}}}, "")
        self._has_project = (folder / FILE_NAME).exists()
        self.settings = read_settings(folder) if self._has_project else checked_settings({}, "")
        self._domains = self.settings.domains

    def table_path(self, replace: bool) -> Path:
        file, own = self._folder / FILE_NAME, self._domains.get(self._name)
        if own and own.ontology:
            raise InputError(f"{file}: the domain '{self._name}' exists, and has an ontology. Choose another name.")
        if own and not replace:
            raise InputError(
                f"{file}: the domain '{self._name}' exists. Choose another name, or add --replace to overwrite its "
                "weight table."
            )
        path = project_path(self._folder, own.weights if own else self._weights)
        for name, other in self._domains.items():
            if name != self._name and project_path(self._folder, other.weights).resolve() == path.resolve():
                raise InputError(f"{path}: this is the weight table of the domain '{name}'. Choose another name.")
        if path.suffix.lower() != ".csv":
            raise InputError(f"{path}: a draft can replace only a CSV file. Choose another name.")
        if path.exists() and not replace:
            raise InputError(f"{path}: this would be overwritten. Move it, choose another name or add --replace.")
        return path

    def save(self, path: Path, terms: list[Term], seeds: list[str]) -> None:
        before = read_bytes(path, "weight table") if path.exists() else None
        write_whole(path, tables.weights_csv(terms))
        try:
            if not self._has_project:
                write_whole(self._folder / FILE_NAME, blank_settings().encode())
            with editing_settings(self._folder) as file:
                if self._name not in file["domains"]:
                    file["domains"][self._name] = {"weights": self._weights, "seeds": []}
                add_entries(file["domains"][self._name], seeds)
        except BaseException:
            path.unlink() if before is None else write_whole(path, before)
            raise

    def advise(self, keywords: list[str], terms: list[Term], examples: dict[str, Document]) -> None:
        own = self._domains.get(self._name)
        table = Tables(tuple(terms))
        scorer = Scorer([default_domain(self._name, table)])
        scores = {source: scorer.score(document, None) for source, document in examples.items()}
        matched = {terms[count.term].term for each in scores.values() for count in each.counts}
        for keyword in keywords:
            if len(keyword.split()) > _LONGEST_PHRASE and keyword not in matched:
                warn(f"The keyword '{keyword}' matches only as that whole phrase. Put commas between keywords.")
        if own and own.limit is not None:
            warn(f"The domain keeps limit = {own.limit:g}, which was set for its old table.")
            return
        for source, each in scores.items():
            if not each.relevant[0]:
                warn(
                    f"{source} scores {each.rel_vals[0]:.3g}, not above the limit of {scorer.domains[0].rel_lmt:g}. "
                    "It may have little in common with the other examples."
                )


def _keywords(given: Sequence[str]) -> list[str]:
    """One for each set of words that would be matched."""
    keywords: dict[str, str] = {}
    for entry in given:
        if "://" in entry:
            raise InputError(f"--keyword {entry[:80]}: this is a web address. Give it with --example.")
        parts = [tidy(part).strip('"“”') for part in re.split(r"[;\n，、]|(?<!\d),|,(?!\d)", entry)]
        for keyword in filter(None, parts):
            if not any(map(str.isalnum, keyword)) or not is_printable(keyword):
                raise InputError(
                    f"--keyword {keyword[:40]!r}: this is not a word or phrase. Correct it or leave it out."
                )
            keywords.setdefault(tables.term_key(tables.checked_term(keyword, "--keyword")), keyword)
    return list(keywords.values())
