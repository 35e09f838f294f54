"""What is learned from the training people before any model: head size, and each feature's mean and scale."""

from dataclasses import replace

import numpy as np

from cogcast.features.samples import Samples

HEAD_SIZE = "icv"
MAX_Z = 10  # so that one absurd value cannot decide a fit or a score

Adjustment = dict[str, np.ndarray]


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each column over its known values; 0 where there are none."""
    known = ~np.isnan(values)
    count = np.maximum(known.sum(axis=0), 1)
    mean = np.where(known, values, 0).sum(axis=0) / count
    return mean, (np.where(known, values - mean, 0) ** 2).sum(axis=0) / count


def _head_sizes(samples: Samples) -> np.ndarray:
    """For each value, the head size of its modality and visit; NaN where that has none."""
    sizes = np.full(samples.values.shape, np.nan)
    for at in np.flatnonzero(samples.columns[:, 2] == HEAD_SIZE):
        sizes[:, (samples.columns[:, :2] == samples.columns[at, :2]).all(axis=1)] = samples.values[:, [at]]
    return sizes


def _line(values: np.ndarray, covariate: np.ndarray) -> np.ndarray:
    """The covariate's mean and the slope of each column on it."""
    mean, variance = moments(np.where(np.isnan(values), np.nan, covariate))
    covariance, _ = moments((covariate - mean) * values)
    return np.stack([mean, np.divide(covariance, variance, out=np.zeros_like(mean), where=variance > 1e-12)])


def _residuals(values: np.ndarray, covariate: np.ndarray, line: np.ndarray) -> np.ndarray:
    return values - np.nan_to_num(covariate - line[0]) * line[1]


def learn(samples: Samples) -> Adjustment:
    sizes = _head_sizes(samples)
    line = _line(samples.values, sizes)
    mean, variance = moments(_residuals(samples.values, sizes, line))
    varies = variance > 1e-16 * (1 + mean**2)
    return {"head_size": line, "mean": mean, "scale": np.where(varies, np.sqrt(variance), np.inf)}


def apply(adjustment: Adjustment, samples: Samples) -> Samples:
    """Standardised samples. Missing values stay missing, and features that did not vary in training are 0."""
    values = _residuals(samples.values, _head_sizes(samples), adjustment["head_size"])
    return replace(samples, values=((values - adjustment["mean"]) / adjustment["scale"]).clip(-MAX_Z, MAX_Z))
