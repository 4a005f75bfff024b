"""Changes many labels at once, in a way that can be undone."""

from collections.abc import Callable, Iterable, Sequence

from crawler.commands.tune.label import label, put_back, set_aside, take_back
from crawler.commands.workspace import Workspace
from crawler.core.errors import OntocrawlError
from crawler.core.messages import count, warn
from crawler.inputs.labels import Label, read_labels
from crawler.workbench.jobs import Done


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


def without_earlier_labels(workspace: Workspace, domain: str, added: Done) -> Done:
    """For a new domain. The labels of a removed one of its name would hide candidates and mislead its limit."""
    try:
        earlier = set_aside(workspace, domain)
    except OntocrawlError as error:  # the domain has been added all the same
        warn(f"Any labels of an earlier domain of this name still count. {error}")
        return added
    if earlier is None:
        return added
    rows, place = earlier
    warn(
        f"It starts without the {count(len(rows), 'label')} of an earlier domain of this name, "
        f"rejected candidates included. A copy is kept in {place}/."
    )
    return added._replace(
        undo=lambda: f"Brought back {count(put_back(workspace, rows), 'label')}.", undo_name="Bring back the labels"
    )
