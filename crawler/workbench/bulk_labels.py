"""Labels many pages at once, in a way that can be undone."""

from collections.abc import Callable, Iterable, Sequence

from crawler.commands.tune.label import label, take_back
from crawler.commands.workspace import Workspace
from crawler.core.messages import count
from crawler.inputs.labels import Label, read_labels


def label_all(
    workspace: Workspace, urls: Iterable[str], domain: str, relevant: bool | None, tags: Sequence[str] = ()
) -> Callable[[], str]:
    """Returns the `undo` of a `Done`."""
    before = {(each.url, each.domain): each for each in read_labels(workspace.path)}
    label(workspace, *urls, domain=domain, relevant=relevant, tags=tags)
    changes = [
        (before.get((now.url, domain), Label(now.url, domain)), now)
        for now in read_labels(workspace.path)
        if now.domain == domain and now != before.get((now.url, domain))
    ]
    return lambda: f"Undone. Restored the labels of {count(take_back(workspace, changes), 'page')}."
