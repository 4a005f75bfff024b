"""`evaluate`: runs strategies side by side, over the stored crawl or live."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from crawler.commands.arguments import PathLike, listed
from crawler.commands.evaluate.comparison import Comparison
from crawler.commands.evaluate.measures import last_points
from crawler.commands.evaluate.similarity import Examples
from crawler.commands.workspace import Workspace, for_fetching
from crawler.core.errors import InputError, suggestion
from crawler.core.messages import warn
from crawler.core.results import Progress, Rows
from crawler.core.temporary import temporary_folder
from crawler.engine.plan import read_plan, with_hierarchy
from crawler.inputs.files import read_bytes
from crawler.inputs.labels import FILE_NAME, Label, read_labels, verdicts
from crawler.inputs.settings import read_settings
from crawler.store.frontier.control import take_control

_MOST_REPEATS = 100


def evaluate(
    workspace: Workspace,
    *strategies: str,
    max_pages: int | None = None,
    live: bool = False,
    labels: PathLike | None = None,
    examples: PathLike | Iterable[PathLike] = (),
    repeat: int = 1,
    curves: bool = False,
    out: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Rows:
    if not all(isinstance(name, str) for name in strategies):
        raise InputError("Give each strategy's name as an argument of its own.")
    if not isinstance(repeat, int) or not 1 <= repeat <= _MOST_REPEATS:
        raise InputError(f"repeat should be a whole number from 1 to {_MOST_REPEATS}, not {repeat!r:.40}.")
    if out is not None:
        _check_picture(Path(out))
    settings = for_fetching(read_settings(workspace.path, {} if max_pages is None else {"max_pages": max_pages}))
    plan = with_hierarchy(read_plan(workspace.path, settings, warn), warn)
    with workspace.repository_if_any(settings) as connection:
        plan = replace(plan, labels=workspace.labels(connection))
    judged = plan.labels if labels is None else _read_label_file(Path(labels), sorted(settings.domains))
    models = None
    if sources := listed(examples):
        pages = workspace.read_given(sources, settings, "use")
        models = Examples({source: page.document for source, page in zip(sources, pages, strict=True)})
    comparison = Comparison(plan, settings, strategies, max_pages, repeat, judged, models)
    if live:
        with take_control(workspace.database()) as owner:
            rows = comparison.live(owner, workspace.path, on_progress)
    else:
        with workspace.repository_if_any(settings) as connection:
            rows = comparison.replayed(connection)
    if out is not None:
        from crawler.publish.plots import plot_curves

        plot_curves(rows, Path(out), "live" if live else "replayed over the stored crawl")
    return rows if curves else last_points(rows)


def _read_label_file(path: Path, domains: Sequence[str]) -> list[Label]:
    """A file like labels.csv, under any name."""
    with temporary_folder() as folder:
        copy = folder / FILE_NAME
        copy.write_bytes(read_bytes(path, "label file"))
        try:
            labels = read_labels(copy.parent)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(path))) from None
    if not any(verdicts(labels, name) for name in domains):
        raise InputError(
            f"{path}: no row judges a page for {' or '.join(domains)}. Fill in the columns url, domain and relevant."
        )
    for name in sorted({label.domain for label in labels} - {"", *domains}):
        warn(f"{path}: there is no domain '{name}'. {suggestion(name, domains)}")
    return labels


def _check_picture(path: Path) -> None:
    """Before the runs, which may take long."""
    from crawler.publish.pictures import format_of

    format_of(path)
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: the picture cannot be written there. Choose another place.")
