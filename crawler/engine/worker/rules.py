"""What a worker goes by: its run's settings and the tables in force, all read from the database."""

from typing import NamedTuple

from crawler.engine.classifier_blend import ClassifierBlend
from crawler.engine.strategy_runner import StrategyRunner
from crawler.inputs.scope import Scope
from crawler.inputs.settings import CrawlSettings, FetchSettings, RenderSettings
from crawler.scoring.scorer import Scorer
from crawler.store.frontier.control import worker_settings
from crawler.store.repository import stored_pages
from crawler.store.repository.takedowns import forgotten
from crawler.store.repository.versions import domains_in_force, with_hierarchy
from crawler.store.server.database import Address, connect


class Rules(NamedTuple):
    crawl: CrawlSettings
    fetch: FetchSettings
    render: RenderSettings
    scope: Scope
    scorer: Scorer
    strategy: StrategyRunner
    blend: ClassifierBlend


def read_rules(address: Address, worker_id: int, proxy: str) -> Rules:
    """The proxy is given, since the database does not hold its login."""
    with connect(address) as connection:
        recorded, seed_hosts = worker_settings(connection, worker_id)
        domains = domains_in_force(connection)
        if recorded["crawl"]["strategy"] != "adaptive":  # it has no use for a hierarchy, which may be large
            domains = with_hierarchy(connection, domains)
        scorer, banned = Scorer(domains), forgotten(connection)
        strategy = StrategyRunner(recorded["crawl"]["strategy"], scorer, recorded["crawl"]["strategy_options"])
        blend = ClassifierBlend(connection, scorer, recorded["classifier_weights"])
        strategy.recall(stored_pages.latest(connection, strategy.recalls))
    crawl, render = CrawlSettings.model_validate(recorded["crawl"]), RenderSettings.model_validate(recorded["render"])
    fetch = FetchSettings.model_validate(recorded["fetch"] | {"proxy": proxy})
    scope = Scope(crawl, seed_hosts, allow_private=fetch.allow_private).without(banned)
    return Rules(crawl, fetch, render, scope, scorer, strategy, blend)
