"""`check`: reads the project as a crawl would."""

from crawler.commands.workspace import Workspace
from crawler.core.messages import warn
from crawler.core.results import Rows
from crawler.core.site_requests import site_request
from crawler.engine.plan import read_plan
from crawler.inputs.settings import read_settings


def check(workspace: Workspace) -> Rows:
    plan = read_plan(workspace.path, read_settings(workspace.path), warn, workspace.has_imports)
    workspace.database().check_url()
    for seed in plan.seeds:
        if reason := plan.scope.refusal(seed, depth=0):
            name = f"The search of {request.address}" if (request := site_request(seed)) else f"Seed {seed}"
            warn(f"{name} will be skipped: {reason}.")
    rows = [
        (each.name, len(each.tables.terms), len(each.tables.synonyms), each.scoring, each.rel_lmt, [*each.extensions])
        for each in plan.domains
    ]
    return Rows(["domain", "terms", "synonyms", "scoring", "rel_lmt", "extensions"], rows)
