"""`score`: scores files and URLs without storing anything."""

import os

from crawler.commands.arguments import PathLike
from crawler.commands.workspace import Workspace, for_fetching
from crawler.core.messages import warn
from crawler.core.results import Rows
from crawler.inputs.settings import read_settings
from crawler.scoring.domains import read_domains
from crawler.scoring.scorer import Scorer


def score(workspace: Workspace, *sources: PathLike) -> Rows:
    settings, given = for_fetching(read_settings(workspace.path)), [os.fspath(source) for source in sources]
    domains = read_domains(workspace.path, settings, warn)
    scorer, rows = Scorer(domains), []
    for source, page in zip(given, workspace.read_given(given, settings, "score"), strict=True):
        scores = scorer.score(page.document, page.url)
        for place, domain in enumerate(domains):
            terms = [
                {"term": part.term, "occurrences": part.occurrences, "contribution": part.contribution}
                for part in scorer.parts(scores, place)
            ]
            rows.append((source, domain.name, scores.rel_vals[place], domain.rel_lmt, scores.relevant[place], terms))
    return Rows(["source", "domain", "rel_val", "rel_lmt", "relevant", "terms"], rows)
