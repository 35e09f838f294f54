"""ComBat (Johnson et al. 2007): each site's shift and spread, shrunk across a modality's features.

No label or other covariate is protected, because the people to be scored have no label. A site that was not
in training is left as it is.
"""

from dataclasses import replace

import numpy as np

from cogcast.features.samples import CLINICAL, Samples, moments

MIN_ROWS = 3
ITERATIONS = 20


def _posterior(values: np.ndarray) -> np.ndarray:
    """A site's shift and standard deviation for each standardised feature, under the parametric priors."""
    count = (~np.isnan(values)).sum(axis=0)
    mean, variance = moments(values)
    usable = (count >= MIN_ROWS) & (variance > 1e-12)
    found = np.stack([np.zeros_like(mean), np.ones_like(mean)])
    if usable.sum() < 2:
        return found
    n, mean, squares = count[usable], mean[usable], (variance * count)[usable]
    spread = squares / (n - 1)
    shift_mean, shift_variance = mean.mean(), mean.var(ddof=1)
    shape = 2 + spread.mean() ** 2 / (spread.var(ddof=1) + 1e-12)  # of the inverse gamma, by its moments
    scale = spread.mean() * (shape - 1)
    for _ in range(ITERATIONS):
        shift = (n * shift_variance * mean + spread * shift_mean) / (n * shift_variance + spread)
        spread = (scale + (squares + n * (mean - shift) ** 2) / 2) / (n / 2 + shape - 1)
    found[:, usable] = shift, np.sqrt(spread)
    return found


def learn(samples: Samples) -> dict[str, np.ndarray]:
    """For each site, the shift and the divisor of each column. Clinical values are left alone."""
    sites = {site: samples.sites == site for site in sorted(set(samples.sites.tolist()) - {""})}
    within = samples.values.copy()
    for rows in sites.values():
        within[rows] -= moments(within[rows])[0]
    pooled = np.sqrt(moments(within)[1]).clip(1e-6)
    learned = {}
    for site, rows in sites.items():
        learned[site] = np.stack([np.zeros(len(pooled)), np.ones(len(pooled))])
        for modality in set(samples.modalities) - {CLINICAL}:
            columns = samples.columns[:, 0] == modality
            learned[site][:, columns] = _posterior(samples.values[rows][:, columns] / pooled[columns])
        learned[site][0] *= pooled
    return learned


def apply(learned: dict[str, np.ndarray], samples: Samples) -> Samples:
    if not learned:
        return samples
    values = samples.values.copy()
    for site, (shift, divisor) in learned.items():
        values[samples.sites == site] = (values[samples.sites == site] - shift) / divisor
    return replace(samples, values=values)
