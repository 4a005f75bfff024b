"""Where a domain's limit should lie, judged from the stored pages alone.

The constants were chosen on the encyclopedia's corpora. benchmarks.calibrating reports the others as left out.
"""

import math

import numpy as np

from crawler.analysis.fitting import Floats, best_cut
from crawler.scoring import balanced

SECOND_OPINION_PAGES = 1_000  # that are scored again, where the scoring is not balanced

# What is usual under a default limit that is right. Each counts as a few pages, so that a small crawl moves little.
_USUAL_FIT, _FIT_PAGES = 0.2, 8  # of the pages near the limit
_USUAL_HEIGHT, _HEIGHT_PAGES = 1.0, 5  # the mean logarithm of value / limit, of the pages above it
_SHARE_PAGES = 20

_BASE, _BY_FIT, _BY_HEIGHT, _BY_SHARE = 0.1, -0.6, 0.8, -1.4
_WITHOUT_MEANING = 0.5  # of the shift, since the values alone say less


def estimate(values: Floats, factors: Floats, default_limit: float) -> float:
    """For balanced scoring. `factors` are those of the pages' meaning, and 1 where it played no part.

    The default limit is raised if the pages near it are about something else, or if those above it lie far above. It
    is lowered if many pages pass it, since a page of middling value is then likelier to be on the subject.
    """
    if default_limit <= 0:  # no weight is above 0
        return 0.0
    ratios = values / default_limit
    above, is_near = ratios[ratios > 1], (ratios > 0.5) & (ratios < 2) & (factors != 1)
    least, most = balanced.factor(0, 1), balanced.factor(1, 1)
    fits = ((factors[is_near] - least) / (most - least)).clip(0, 1)
    fit = (fits.sum() + _USUAL_FIT * _FIT_PAGES) / (len(fits) + _FIT_PAGES)
    height = (np.log(above) - _USUAL_HEIGHT).sum() / (len(above) + _HEIGHT_PAGES)
    share = len(above) / (len(values) + _SHARE_PAGES)
    shift = _BASE + _BY_FIT * math.log(fit / _USUAL_FIT) + _BY_HEIGHT * height + _BY_SHARE * share
    return default_limit * math.exp(shift if (factors != 1).any() else _WITHOUT_MEANING * shift)


def estimate_by_second_opinion(values: Floats, balanced_values: Floats, balanced_limit: float) -> float:
    """For values on any other scale: the limit that agrees best with balanced scoring of the same pages."""
    is_accepted = balanced_values > balanced_limit
    if not (is_accepted & (values > 0)).any():
        return float(values.max(initial=0))
    return best_cut(values, is_accepted.astype(float), floor=0).limit
