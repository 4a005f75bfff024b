"""Limits from made-up values whose true curve is known."""

import numpy as np
import pytest

from crawler.analysis import fitting, limit_estimate
from crawler.analysis.limit_model import Labelled, LimitModel
from crawler.scoring import balanced

NO_LABELS = Labelled(np.zeros(0), np.zeros(0, bool))


def pages(seed=0):
    """Half have no term. Relevance sets in at about 1."""
    chance = np.random.default_rng(seed)
    values = np.append(np.zeros(1000), np.exp(chance.normal(-1, 1.3, 1000))).round(6)
    return values, chance.random(len(values)) < values**3.5 / (1 + values**3.5)


def labels(relevant, irrelevant):
    return Labelled(np.array([*relevant, *irrelevant], float), np.arange(len(relevant + irrelevant)) < len(relevant))


@pytest.mark.parametrize(("rounds", "estimate"), [([20], 1), ([5] * 4, 1), ([5] * 4, 5), ([5] * 4, 0.2)])
def test_twenty_offered_labels_find_a_good_limit(rounds, estimate):
    losses = []
    for values, truth in map(pages, range(6)):
        is_labelled = np.zeros(len(values), bool)
        for count in [*rounds, 0]:
            model = LimitModel(values[~is_labelled], estimate, 30)
            labelled = Labelled(values[is_labelled], truth[is_labelled])
            is_labelled[np.flatnonzero(~is_labelled)[model.offers(labelled, count)]] = True
        assert is_labelled.sum() == 20
        found = fitting.quality(values > model.proposal(labelled), truth).f1
        losses.append(fitting.best_cut(values, truth * 1.0).f1 - found)
    assert np.mean(losses) < 0.03


def test_the_first_offers_lie_on_either_side_and_do_not_depend_on_how_many_follow():
    values, _ = pages()
    model = LimitModel(values, 1, 1)
    assert model.offers(NO_LABELS, 40)[:5] == model.offers(NO_LABELS, 5)
    assert 0.4 < values[model.offers(NO_LABELS, 4)].min() < 1 < values[model.offers(NO_LABELS, 4)].max() < 2.5
    assert sorted(LimitModel(np.zeros(3), 0, 0).offers(NO_LABELS, 10)) == [0, 1, 2]


def test_with_every_page_labelled_the_limit_is_the_best_one():
    values, truth = (column[900:1200] for column in pages())
    limit = LimitModel(np.zeros(0), 7, 7).proposal(Labelled(values, truth))
    assert fitting.quality(values > limit, truth).f1 == pytest.approx(fitting.best_cut(values, truth * 1.0).f1)


def test_labels_that_a_limit_can_separate_are_separated():
    assert 8 <= LimitModel(pages()[0], 1, 1).proposal(labels([9, 10, 12], [0, 7, 8])) < 9
    assert -3 <= LimitModel(-pages()[0], 0, -9).proposal(labels([0, -1, -2], [-3, -4, -5])) < -2


@pytest.mark.parametrize("labelled", [labels([], [15]), labels([0], []), labels([0.01, 3], [12, 0.2])])
def test_a_stray_label_does_not_carry_the_limit_away(labelled):
    model = LimitModel(pages()[0], 1, 1)
    assert 0.5 < model.proposal(labelled) < 2


def test_a_limit_is_doubted_only_when_far_out_and_not_vouched_for():
    usual, _ = pages()

    def is_doubted(limit, labelled=NO_LABELS, values=usual):
        model = LimitModel(values, 1, limit)
        return model.looks_wrong(labelled, model.proposal(labelled))

    assert list(map(is_doubted, [0, 0.15, 0.6, 1, 1.8, 6, 1e300])) == [True, True, False, False, False, True, True]
    assert not is_doubted(6, labels([7, 8, 9], [2, 4, 5]))
    assert not is_doubted(6, values=np.repeat([0.0, 2.0, 9.0], [100, 2, 50])), "hardly a page is in dispute"


def test_the_estimate_follows_the_meaning_of_the_pages_near_the_default():
    values, _ = pages()

    def estimate(fit, scale=1):
        return limit_estimate.estimate(values * scale, np.full(len(values), balanced.factor(fit, 1)), scale)

    assert estimate(0.9) < 0.6 < estimate(0.15) < 1.5 < estimate(0.01)
    assert estimate(0.15, scale=100) == pytest.approx(100 * estimate(0.15))
    assert 0.9 < limit_estimate.estimate(np.zeros(500), np.ones(500), 1) < 1.5, "no page gives a reason to move"


def test_a_second_opinion_carries_a_limit_to_another_scale():
    classic, second = np.array([0.0, 3, 10, 40, 60]), np.array([0, 0.2, 0.4, 2, 1.5])
    assert 10 < limit_estimate.estimate_by_second_opinion(classic, second, 1) < 40
    assert limit_estimate.estimate_by_second_opinion(classic, second, 5) == 60


def test_cross_validation_is_not_fooled_by_noise():
    chance = np.random.default_rng(0)
    strengths, truth = (chance.random((80, 200)) < 0.1) * 0.3, chance.random(80) < 0.5
    start = fitting.Rule(np.ones(200), 6.0, has_offset=True)
    fitted = fitting.fit_weights(strengths, truth, start)
    assert fitting.quality(fitted.predict(strengths), truth).f1 > 0.85
    assert fitted.weights[-1] == 1
    assert fitting.cross_validated_f1(fitting.fit_weights, strengths, truth, start) < 0.7


def test_a_fitted_limit_does_not_accept_the_pages_that_have_no_term():
    strengths = np.array([[1.0], [0.0], [0.0], [0.0], [0.0], [0.0]])
    truth = np.array([True, True, True, True, False, False])
    assert fitting.fit_weights(strengths, truth, fitting.Rule(np.ones(1), 2.0)).limit == 0.5
