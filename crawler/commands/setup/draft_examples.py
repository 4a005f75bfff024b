"""Reads the examples of a draft and splits them into blocks, by their layout or else by their text."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from crawler.commands.setup import draft_listings
from crawler.commands.setup.draft_blocks import ExamplePage, choose, named_blocks, split_page
from crawler.commands.setup.draft_regions import split_view
from crawler.commands.sources import GivenPage
from crawler.commands.workspace import Workspace
from crawler.core.errors import InputError
from crawler.core.messages import inform, warn
from crawler.core.records import Document
from crawler.inputs.settings import Settings
from crawler.web.extract.empty_pages import examine
from crawler.web.extract.headings import heading_lines
from crawler.web.fetch.browser import find_browser


class Example(NamedTuple):
    source: str
    document: Document
    is_html: bool
    page: ExamplePage


def has_browser(settings: Settings) -> bool:
    try:
        return bool(find_browser(settings.render))
    except InputError:
        return False


def read_examples(workspace: Workspace, sources: list[str], settings: Settings, *, by_layout: bool) -> list[Example]:
    given = workspace.read_given(sources, settings, "use", renders=True, views=by_layout and has_browser(settings))
    return [
        Example(source, page.document, page.html is not None, _split(source, page))
        for source, page in zip(sources, given, strict=True)
    ]


def _split(source: str, given: GivenPage) -> ExamplePage:
    if given.html and examine(given.html, given.document).needs_rendering:
        warn(f"{source} needs rendering: its scripts have not filled it in, so it has little or no text.")
    if isinstance(given.view, tuple) and given.view[0].lines:
        view, remark = given.view
        if remark:
            warn(f"{source} may not look as it should: {remark}.")
        return split_view(given.document, view)
    if given.view is not None and given.document.text:
        cause = "the browser drew none of its text" if isinstance(given.view, tuple) else given.view
        warn(f"{source} has no picture, and is split by its text alone: {cause}.")
    html = given.html
    return split_page(given.document, heading_lines(html.decompressed(), html.header("content-type")) if html else ())


@contextlib.contextmanager
def listing_examples(
    workspace: Workspace, sources: list[str], settings: Settings, *, by_layout: bool
) -> Iterator[list[Example]]:
    """For a listing whose numbers a later command will be given. Without a browser, those never vary.

    A listing that fails shows no numbers, so it leaves the earlier ones in force.
    """
    may_vary = has_browser(settings)
    is_kept = may_vary and draft_listings.can_remember()
    if by_layout and may_vary and not is_kept:
        warn(
            "The examples are split by their text alone, since the numbers of regions cannot be kept for the next "
            "command. Set XDG_CACHE_HOME to a folder that you can write to."
        )
    examples = read_examples(workspace, sources, settings, by_layout=by_layout and is_kept)
    yield examples
    for example in examples:
        if is_kept and example.is_html:
            draft_listings.remember(example.source, example.page)
        else:
            draft_listings.drop(example.source)


def as_listed(
    examples: Sequence[Example], use: Sequence[str], skip: Sequence[str], settings: Settings
) -> list[Example]:
    """Each example that `use` or `skip` names gets the blocks of its latest listing."""
    recalled = [draft_listings.recall(each.source, each.document) for each in examples]
    pages = [listing.page if listing else each.page for each, listing in zip(examples, recalled, strict=True)]
    used, skipped = named_blocks(use, pages, "--use"), named_blocks(skip, pages, "--skip")
    result = list(examples)
    for place, (example, listing, chosen) in enumerate(zip(examples, recalled, choose(pages, use, skip), strict=True)):
        if not (used[place] or skipped[place]):
            continue
        if listing is None:
            if example.is_html and has_browser(settings):
                warn(f"{example.source} has no kept listing, so its numbers are those that --text-blocks lists.")
            continue
        if changed := listing.changed & used[place] & chosen:
            raise InputError(
                f"{example.source}: block {place + 1}.{min(changed)} has changed since it was listed. List the blocks "
                "again with --blocks. If the page keeps changing, save it and give the file."
            )
        if not used[place] and (listing.has_new_text or listing.changed & chosen):
            warn(f"{example.source} has changed since it was listed. Only the listed text that is still there counts.")
        result[place] = example._replace(page=listing.page)
    return result


def picture_paths(path: Path, examples: int) -> list[Path]:
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: the picture's name must end in .png.")
    return [path] if examples == 1 else [path.with_stem(f"{path.stem}-{place + 1}") for place in range(examples)]


def save_pictures(examples: Sequence[Example], paths: Sequence[Path], chosen: Sequence[set[int]]) -> None:
    from crawler.publish.numbered_page import draw_blocks  # slow to load

    for place, (example, path, counted) in enumerate(zip(examples, paths, chosen, strict=True), start=1):
        source, page = example.source, example.page
        if page.view is None:
            warn(f"{path} was not written, since {source} {'has no picture' if example.is_html else 'is not HTML'}.")
            continue
        draw_blocks(
            page.view, [(f"{place}.{number}", number in counted, boxes) for number, boxes in page.boxes.items()], path
        )
        inform(f"Drew example {place} in {path}.")
        if page.view.is_cut:
            warn(f"{path} shows only the top of {source}, which is very long. The listing has all of its blocks.")
