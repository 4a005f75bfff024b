"""Brings a repository into line with a plan: its tables, seeds, limits, scope and shares."""

from collections.abc import Sequence
from dataclasses import replace

from crawler.core.errors import TablesChangedError
from crawler.core.messages import count, warn
from crawler.core.records import MATCHING, Domain
from crawler.engine.plan import Plan
from crawler.scoring.balanced import is_outdated
from crawler.scoring.shares import plan_shares
from crawler.store.frontier.control import Control
from crawler.store.repository import changes, concepts, takedowns, versions
from crawler.store.repository.labels import store_labels
from crawler.store.server.ownership import claim_seeds


def changed_domains(stored: Sequence[Domain], wanted: Sequence[Domain]) -> list[str]:
    """The names of the domains that would score or judge some page differently."""

    def essence(domain: Domain) -> Domain:
        terms = tuple(term._replace(reason="") for term in domain.tables.terms)
        return replace(domain, tables=replace(domain.tables, terms=terms))

    return sorted({domain.name for domain in set(map(essence, stored)) ^ set(map(essence, wanted))})


def _with_todays_rules(domain: Domain) -> Domain:
    return replace(domain, tables=replace(domain.tables, matching=MATCHING))


def apply_plan(control: Control, plan: Plan, *, rescore: bool, retry_failed: bool = False) -> None:
    """Call within `control.change()`, so that a failure or Ctrl-C leaves the repository as it was."""
    connection = control.connection
    claim_seeds(connection, control.database, plan.seeds, may_drop=rescore)
    old = versions.domains_in_force(connection)
    changed = changed_domains(old, plan.domains)
    has_pages = bool(changed) and versions.has_pages(connection)
    if has_pages and not rescore and not changed_domains([_with_todays_rules(each) for each in old], plan.domains):
        # An upgrade, and no edit, is the cause. It must neither stop a scheduled crawl nor change scores unasked.
        warn(f"Stored pages in {', '.join(changed)} have the scores of an earlier version. Run 'ontocrawl rescore'.")
        changed = []
    if changed:
        if has_pages and not rescore and (names := ", ".join(each.name for each in old if is_outdated(each))):
            raise TablesChangedError(
                f"The stored pages of {names} have the scores of an earlier version, on another scale. Preview the new "
                "ones with 'ontocrawl rescore --dry-run'. Then run 'ontocrawl rescore', or crawl with --rescore."
            )
        if has_pages and not rescore:
            raise TablesChangedError(
                f"The tables or limits of {', '.join(changed)} have changed since the stored pages were scored. "
                "Run 'ontocrawl rescore' first, or crawl with --rescore."
            )
        changes.record_if_behind(connection)
        versions.put_in_force(connection, plan.domains)
        if has_pages:
            from crawler.engine.rescoring import rescored  # slow to load

            versions.replace_scores(connection, (batch.rows() for batch in rescored(connection, old, plan.domains)))
    concepts.store(connection, plan.domains, plan.outlines)
    versions.keep_sources(connection, plan.sources)
    store_labels(connection, control.database, plan.labels)
    scope = plan.scope.without(takedowns.forgotten(connection))
    lost = control.apply(plan.settings, plan.seeds, scope, has_new_scores=bool(changed), retry_failed=retry_failed)
    if lost and not rescore:  # which lists them
        warn(
            "The seeds, searched hosts, tolerance or depth have changed, and no longer lead to "
            f"{count(lost, 'relevant page')}. Such pages leave the repository, but stay stored, "
            "and return if you undo the change."
        )
    control.set_shares(plan_shares([domain.name for domain in plan.domains], plan.settings.crawl.shares))
