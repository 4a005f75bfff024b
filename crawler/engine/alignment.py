"""Brings a repository into line with a plan: its tables, seeds, limits, scope and shares."""

from collections.abc import Sequence
from dataclasses import replace

from crawler.core.errors import TablesChangedError
from crawler.core.records import Domain
from crawler.engine.plan import Plan
from crawler.scoring.routing import plan_shares
from crawler.scoring.scorer import Scorer
from crawler.store import forgetting, versions
from crawler.store.control import Control


def changed_domains(stored: Sequence[Domain], wanted: Sequence[Domain]) -> list[str]:
    """The names of the domains that would score or judge some page differently."""

    def essence(domain: Domain) -> Domain:
        terms = tuple(term._replace(reason="") for term in domain.tables.terms)
        return replace(domain, tables=replace(domain.tables, terms=terms))

    return sorted({domain.name for domain in set(map(essence, stored)) ^ set(map(essence, wanted))})


def align(control: Control, plan: Plan, *, rescore: bool, retry_failed: bool = False) -> None:
    """Call within `control.change()`, so that a failure or Ctrl-C leaves the repository as it was."""
    connection = control.connection
    changed = changed_domains(versions.domains_in_force(connection), plan.domains)
    if changed:
        if not rescore and versions.has_pages(connection):
            raise TablesChangedError(
                f"The tables or limits of {', '.join(changed)} have changed since the stored pages were scored. "
                "Run 'ontocrawl rescore' first, or crawl with --rescore."
            )
        versions.put_in_force(connection, plan.domains)
        versions.rescore_pages(connection, plan.domains, Scorer(plan.domains).score)
    scope = plan.scope.without(forgetting.forgotten(connection))
    control.apply(plan.settings, plan.seeds, scope, has_new_scores=bool(changed), retry_failed=retry_failed)
    control.set_shares(plan_shares([domain.name for domain in plan.domains], plan.settings.crawl.shares))
