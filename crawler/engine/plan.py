"""A project's files, read and checked: everything that a crawl goes by."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crawler.core import urls
from crawler.core.errors import InputError
from crawler.core.messages import Warn
from crawler.core.records import Domain
from crawler.core.site_requests import root_of
from crawler.inputs.files import project_path, read_bytes
from crawler.inputs.labels import Label, checked_labels
from crawler.inputs.scope import Scope
from crawler.inputs.seeds import from_each, read_seeds
from crawler.inputs.settings import FILE_NAME, Settings, check_has_domain
from crawler.ontology.hierarchy import OutlineCache, among, read_outlines
from crawler.ontology.merge import bases_of
from crawler.scoring.domains import read_domains
from crawler.scoring.scorer import Scorer
from crawler.store.repository.versions import Sources
from crawler.strategies.registry import new_strategy


@dataclass(frozen=True)
class Plan:
    settings: Settings
    domains: list[Domain]  # in name order
    seeds: dict[str, int]  # each with the domain whose share it starts in
    scope: Scope
    labels: list[Label]
    sources: Sources
    outlines: Mapping[str, OutlineCache]  # of the domains that have an ontology


def read_plan(folder: Path, settings: Settings, warn: Warn, has_imports: Callable[[], bool] = lambda: False) -> Plan:
    """`has_imports` is asked only if there are no seeds, which a project with imported pages does not need."""
    domains, seeds = read_domains(folder, settings, warn), read_all_seeds(folder, settings, has_imports)
    outlines = read_outlines(folder, settings.domains, warn)
    settings = _suited_to_strategy(folder, settings, domains, warn)
    if settings.render.is_wanted:
        from crawler.web.fetch.browser import find_browser

        find_browser(settings.render)
    scope = Scope(settings.crawl, map(urls.host_of, seeds), allow_private=settings.fetch.allow_private)
    labels = checked_labels(folder, settings, warn)
    return Plan(settings, domains, seeds, scope, labels, read_sources(folder, settings), outlines)


def with_hierarchy(plan: Plan, warn: Warn) -> Plan:
    """For strategies that run without a repository, from which a worker would read it."""

    def completed(domain: Domain) -> Domain:
        outline = plan.outlines[domain.name].load(warn) if domain.name in plan.outlines else ()
        return replace(domain, tables=replace(domain.tables, hierarchy=among(domain.tables, outline)))

    return replace(plan, domains=list(map(completed, plan.domains)))


def _suited_to_strategy(folder: Path, settings: Settings, domains: list[Domain], warn: Warn) -> Settings:
    crawl = settings.crawl
    if crawl.strategy == "adaptive" and not crawl.strategy_options:  # nothing to check, and the matcher takes time
        return settings
    try:
        strategy = new_strategy(crawl.strategy, Scorer(domains), crawl.strategy_options)
    except InputError as error:
        raise InputError(f"{folder / FILE_NAME}: [crawl] {error}") from None
    if not strategy.needs_one_worker:
        return settings
    if crawl.workers > 1 and "workers" in crawl.model_fields_set:
        warn(f"The strategy '{crawl.strategy}' runs in one worker, not {crawl.workers}.")
    return settings.model_copy(update={"crawl": crawl.model_copy(update={"workers": 1})})


def read_all_seeds(folder: Path, settings: Settings, has_imports: Callable[[], bool]) -> dict[str, int]:
    check_has_domain(settings)
    file, seeds = folder / FILE_NAME, dict[str, int]()
    domains = sorted(settings.domains.items())
    entries = [(entry, f"domains.{name}", at) for at, (name, each) in enumerate(domains) for entry in each.seeds]

    def read(listed: tuple[str, str, int | None]) -> list[tuple[str, int | None]]:
        entry, section, place = listed
        return [(url, place) for url in read_seeds(entry, folder, f"{file}: [{section}] seeds")]

    for url, place in from_each([*entries, *((entry, "crawl", None) for entry in settings.crawl.seeds)], read):
        seeds.setdefault(url, len(seeds) % len(domains) if place is None else place)
    if not (seeds or settings.crawl.search_hosts or has_imports()):
        raise InputError(
            f'{file}: there are no seeds. Add some under [crawl], such as seeds = ["https://example.org/"]. '
            "A crawl can also start from search_hosts, or from imported pages."
        )
    if settings.crawl.sitemaps:
        seeds |= {f"{urls.origin_of(seed)}/robots.txt": place for seed, place in seeds.items()}
    return seeds | dict.fromkeys(map(root_of, settings.crawl.search_hosts), 0)


def read_sources(folder: Path, settings: Settings) -> Sources:
    sections = {name: domain.model_dump(exclude_unset=True) for name, domain in settings.domains.items()}
    names = [name for domain in settings.domains.values() for name in (domain.weights, domain.syntable) if name]
    names += [name for section in sections.values() for name in base_names(section).values()]
    return Sources(
        sections, {name: read_bytes(path, "table") for name in names if (path := project_path(folder, name)).is_file()}
    )


def base_names(section: Mapping[str, Any]) -> dict[str, str]:
    """For each table that a domain's settings name, by its key: the file in which compile keeps its last output."""
    paths = {key: Path((section.get(key) or key).replace("\\", "/")) for key in ("weights", "syntable")}
    return {key: str(base) for key, base in zip(paths, bases_of(*paths.values()), strict=True) if section.get(key)}
