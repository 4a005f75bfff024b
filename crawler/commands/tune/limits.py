"""What the stored pages and the labels say of each domain's limit: for `calibrate`, the summary and the workbench."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crawler.analysis import limit_estimate
from crawler.analysis.fitting import Floats
from crawler.analysis.limit_model import Labelled, LimitModel
from crawler.core.records import Domain
from crawler.core.results import LimitProposal
from crawler.core.urls import classify_host, host_of
from crawler.engine.apply_plan import changed_domains
from crawler.engine.rescoring import rescored
from crawler.inputs.labels import Label, verdicts
from crawler.scoring import balanced
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.store.repository import samples, score_samples, versions
from crawler.store.repository.labels import page_ids
from crawler.store.repository.score_samples import ScoreSample
from crawler.store.server.database import Connection

# Before a limit is doubted. A classic one takes more, since pages must be scored again to judge it.
_FEWEST_PAGES = {"balanced": 20, "classic": 100}


@dataclass(frozen=True)
class Evidence:
    """Of one domain. Pages of an extension that it refuses say nothing of its limit, and are left out."""

    domain: Domain
    model: LimitModel
    labelled: Labelled
    truths: dict[int, bool]  # by page, in the order of `labelled`
    unlabelled: list[int]  # in the order of the model's values

    def proposal(self) -> LimitProposal:
        limits = self.domain.rel_lmt, self.model.proposal(self.labelled)
        pages = [self.model.accepted(self.labelled, limit) for limit in limits]
        return LimitProposal(self.domain.name, limits[0], pages[0], limits[1], pages[1], len(self.truths))

    def offers(self, count: int) -> dict[int, float]:
        """The pages to label next, the most informative first, with their values."""
        places = self.model.offers(self.labelled, count)
        return {self.unlabelled[place]: float(self.model.unlabelled[place]) for place in places}


def doubtful_limits(connection: Connection, active: Sequence[Domain], labels: Sequence[Label]) -> list[LimitProposal]:
    """Within a snapshot. `active` are the domains in force. A limit below 0 is meant to keep nearly everything."""
    pages = score_samples.stored_pages(connection)
    judged = [
        each
        for each in active
        if pages >= _FEWEST_PAGES[each.scoring] and each.rel_lmt >= 0 and not balanced.is_outdated(each)
    ]
    found = [(each, each.proposal()) for each in gather(connection, judged, labels, active)]
    return [proposal for each, proposal in found if each.model.looks_wrong(each.labelled, proposal.proposed_limit)]


def gather(
    connection: Connection, domains: Sequence[Domain], labels: Sequence[Label], active: Sequence[Domain] | None = None
) -> list[Evidence]:
    """Within a snapshot. The domains may have been edited since the pages were scored. Empty if none is stored."""
    truths = [_truths(connection, labels, domain.name) for domain in domains]
    sample = score_samples.read_sample(connection, set().union(*truths)) if domains else None
    if sample is None:
        return []
    values, factors = _scores(connection, sample, active or versions.domains_in_force(connection), domains)
    estimates = _estimates(connection, sample, domains, values, factors)
    return [_evidence(sample, *each) for each in zip(domains, values.T, estimates, truths, strict=True)]


def _truths(connection: Connection, labels: Sequence[Label], domain: str) -> dict[int, bool]:
    wanted = verdicts(labels, domain)
    return {page: wanted[url] for url, page in page_ids(connection, list(wanted)).items()}


def _scores(
    connection: Connection, sample: ScoreSample, active: Sequence[Domain], domains: Sequence[Domain]
) -> tuple[Floats, Floats]:
    """The sample's values and factors, with a column for each of `domains`."""
    places = {each.name: place for place, each in enumerate(active)}
    if all(each.name in places and _scores_alike(active[places[each.name]], each) for each in domains):
        columns = [places[each.name] for each in domains]
        return sample.rel_vals[:, columns], sample.factors[:, columns]
    ids, (values, factors) = np.array(sample.ids), np.ones((2, len(sample.ids), len(domains)))
    for batch in rescored(connection, active, domains):
        _, rows, found = np.intersect1d(ids, batch.ids, assume_unique=True, return_indices=True)
        values[rows], factors[rows] = batch.rel_vals[found], batch.factors[found]
    return values, factors


def _scores_alike(was: Domain, now: Domain) -> bool:
    return was is now or not changed_domains([replace(was, rel_lmt=now.rel_lmt, extensions=now.extensions)], [now])


def _estimates(
    connection: Connection, sample: ScoreSample, domains: Sequence[Domain], values: Floats, factors: Floats
) -> list[float]:
    """Where each limit should lie, labels aside. Values on another scale are compared with balanced ones."""
    rows, estimates, others = np.flatnonzero(sample.is_sampled), [0.0] * len(domains), {}
    for place, domain in enumerate(domains):
        if domain.scoring == "balanced" and not balanced.is_outdated(domain):
            estimates[place] = limit_estimate.estimate(values[rows, place], factors[rows, place], _default(domain))
        else:
            others[place] = default_domain(domain.name, domain.tables)
    if others:
        rows, scorer = rows[: limit_estimate.SECOND_OPINION_PAGES], Scorer(list(others.values()))
        pages = samples.shortened_pages(connection, [sample.ids[row] for row in rows.tolist()])
        scores = (scorer.score(document, None) for *_, document in pages)
        opinions = np.array([(each.rel_vals, each.factors) for each in scores]).T
        for (place, domain), (own, own_factors) in zip(others.items(), opinions, strict=True):
            limit = limit_estimate.estimate(own, own_factors, domain.rel_lmt)
            estimates[place] = limit_estimate.estimate_by_second_opinion(values[rows, place], own, limit)
    return estimates


def _default(domain: Domain) -> float:
    """A domain that uses meaning has its default limit at hand, which for a large table takes seconds to find."""
    return (
        domain.meaning.weight if domain.meaning else default_domain(domain.name, domain.tables, meaning=False).rel_lmt
    )


def _evidence(
    sample: ScoreSample, domain: Domain, values: Floats, estimate: float, truths: dict[int, bool]
) -> Evidence:
    rows = [
        row
        for row, url in enumerate(sample.urls)
        if not domain.extensions or classify_host(host_of(url)).is_among(domain.extensions)
    ]
    labelled = sorted((row for row in rows if sample.ids[row] in truths), key=sample.urls.__getitem__)
    # Copies of a page count once, so that nobody is asked about the same text twice.
    distinct = {sample.content_hashes[row]: row for row in rows if sample.is_sampled[row]}
    for row in labelled:
        distinct.pop(sample.content_hashes[row], None)
    unlabelled = list(distinct.values())
    truths = {sample.ids[row]: truths[sample.ids[row]] for row in labelled}
    return Evidence(
        domain,
        LimitModel(values[unlabelled], estimate, domain.rel_lmt, sample.scale),
        Labelled(values[labelled], np.array(list(truths.values()), bool)),
        truths,
        [sample.ids[row] for row in unlabelled],
    )
